"""The numerical helpers of the support files, against mpmath."""

import mpmath
import numpy as np
import pytest
from symprior_generated.numba import symprior_numba
from symprior_generated.numpy import symprior_numpy

mp = mpmath.MPContext()
mp.dps = 60
RNG = np.random.default_rng(0)
POSITIVE = np.r_[10 ** RNG.uniform(-12, 15, 300), RNG.uniform(0, 20, 300)]


def _exact(function, *columns):
    return np.array([float(function(*map(mp.mpf, row))) for row in zip(*columns, strict=True)])


def test_the_vectorisable_logarithm_is_right_to_two_units_in_the_last_place():
    near_one = 1 + RNG.choice([-1, 1], 300) * 10 ** RNG.uniform(-16, -0.3, 300)
    x = np.r_[POSITIVE, near_one, 2**0.5, 0.5**0.5, 1, 5e-324, 1e-310, 1.7e308]
    values = [symprior_numba.log(value) for value in x]
    np.testing.assert_array_max_ulp(values, _exact(mp.log, x), maxulp=2)
    special = [symprior_numba.log(value) for value in (0.0, -1.0, np.inf)]
    np.testing.assert_array_equal(special, [-np.inf, np.nan, np.inf])


@pytest.mark.parametrize(
    ("name", "definition"),
    [
        ("log_gamma", mp.loggamma),
        (
            "stirling_remainder",
            lambda z: mp.loggamma(z) - (z - 0.5) * mp.log(z) + z - mp.log(2 * mp.pi) / 2,
        ),
    ],
)
def test_gamma_recipes(name, definition):
    values = getattr(symprior_numpy, name)(POSITIVE)
    np.testing.assert_allclose(values, _exact(definition, POSITIVE), rtol=1e-15, atol=1e-14)


def test_the_deviance_loses_nothing_to_the_size_of_its_arguments():
    expected = POSITIVE + np.sqrt(POSITIVE)
    exact = _exact(lambda x, e: x * mp.log(x / e) + e - x, POSITIVE, expected)
    errors = np.abs(symprior_numpy.deviance(POSITIVE, expected) - exact)
    assert (errors < 1e-15 * (expected - POSITIVE)).all()
    assert symprior_numpy.deviance(np.array([0.0, 1.0]), 1.0).tolist() == [1, 0]
