from fractions import Fraction

import pytest
import sympy as sp

import symprior
from symprior.hwe import calibration, log_bayes_factor


def test_likelihood_ratios_of_two_people():
    assert calibration.most_supportive() == [(0, 0, 2), (2, 0, 0)]
    assert calibration.likelihood_ratio((0, 1, 1)) == Fraction(27, 32)
    assert calibration.likelihood_ratio((1, 0, 1)) == Fraction(1, 4)


def test_the_papers_weights():
    assert calibration.calibrate("klca") == [sp.Rational(5, 21)]
    (weight,) = calibration.calibrate("jc")  # The cubic's other roots are negative.
    assert str(weight.evalf(25)) == "2.247892076789696608392030"


@pytest.mark.parametrize("method", ["uc", "jc", "klca"])
@pytest.mark.parametrize(("sample", "target"), [((2, 0, 0), 1), ((3, 0, 0), "0.8")])
def test_the_weight_gives_the_target(method, sample, target):
    (weight,) = calibration.calibrate(method, sample, target)
    found = log_bayes_factor(*sample, method, (float(weight) / 3,) * 3)
    assert found == pytest.approx(float(sp.log(sp.Rational(target))), abs=1e-10)


def test_a_method_without_a_formula_is_refused():
    with pytest.raises(symprior.UnsupportedError):
        calibration.calibrate("klca-exact")
