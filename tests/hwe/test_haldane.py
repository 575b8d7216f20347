import math
from fractions import Fraction
from itertools import product

import pytest
from scipy.stats import chi2

from symprior.hwe import haldane


def enumerated(x1, x2, x3):
    a, b = 2 * x1 + x2, 2 * x3 + x2
    weights = {
        het: Fraction(2**het, math.prod(map(math.factorial, [(a - het) // 2, het, (b - het) // 2])))
        for het in range(a % 2, min(a, b) + 1, 2)
    }
    return sum(w for w in weights.values() if w <= weights[x2]) / sum(weights.values())


def test_every_small_sample_matches_enumeration_ties_included():
    for counts in [*product(range(9), repeat=3), (300, 500, 250), (200, 610, 190)]:
        assert haldane.p_value(counts) == pytest.approx(float(enumerated(*counts)), rel=1e-12)


def test_a_p_value_below_the_smallest_double_has_a_log():
    exact = enumerated(0, 2000, 0)
    expected = math.log(exact.numerator) - math.log(exact.denominator)
    assert haldane.log_p_value((0, 2000, 0)) == pytest.approx(expected, rel=1e-13)


def test_a_huge_sample_agrees_with_chi_square():
    quarter, shift = 10**11, 300_000
    counts = (quarter + shift, 2 * quarter - 2 * shift, quarter + shift)
    assert haldane.p_value(counts) == pytest.approx(chi2.sf(4 * shift**2 / quarter, 1), rel=1e-4)
