"""Guaranteed digits, against Arb."""

import random
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import flint
import mpmath
import numpy as np
import pytest
from gmpy2 import mpq

import symprior
from symprior import InputError
from symprior.algebra.log_gamma import log_gammas
from symprior.algebra.precision import interval_context

HW = symprior.load("hardy_weinberg", submodel_prior="p ~ Beta(a, b)")


def ball(x):
    return flint.arb(flint.fmpq(x.numerator, x.denominator))


def in_arb(x, m, a, b):
    def rising(start, length):
        return ball(start + length).lgamma() - ball(start).lgamma()

    null = rising(a, 2 * x[0] + x[1]) + rising(b, 2 * x[2] + x[1]) - rising(a + b, 2 * sum(x))
    return x[1] * flint.arb(2).log() + null + rising(sum(m), sum(x)) - sum(map(rising, m, x))


def exactly(raw):
    sign, mantissa, exponent, _ = raw
    return flint.arb(((-1) ** sign * int(mantissa), int(exponent)))


def assert_digits(result, log, digits):
    def gap(number, truth):
        return abs(exactly(number._mpf_) - truth)

    unit = flint.arb(10) ** -digits / 2
    assert gap(result.log, log) < unit * abs(log)
    assert gap(result.value, log.exp()) < unit * log.exp()
    assert gap(result.log, log) <= abs(gap(result.error, flint.arb(0)))


@pytest.mark.parametrize("seed", range(40))
def test_every_digit_is_right_whatever_cancels(seed):
    chance = random.Random(seed)
    digits, n = chance.choice([1, 15, 50, 300]), 10 ** chance.choice([1, 2, 6, 12])
    weight, p = Fraction(10) ** chance.choice([-30, 0, 3, 60]), Fraction(chance.randint(1, 9), 10)
    chances = p * p, 2 * p * (1 - p), (1 - p) ** 2
    x, m = [int(n * c) + chance.randint(0, 3) for c in chances], [weight * c for c in chances]
    a, b = 2 * m[0] + m[1], 2 * m[2] + m[1]
    with flint.ctx.workdps(digits + 300):
        assert_digits(HW.bayes_factor("uc", dict(x=x, m=m), digits), in_arb(x, m, a, b), digits)


@pytest.mark.parametrize(("scale", "digits"), [(1, 10_000), (10**10, 2_000), (10**8, 10_000)])
def test_thousands_of_digits(scale, digits):
    x, m = [31 * scale, 38 * scale, 31 * scale], [Fraction(1, 3)] * 3
    result = HW.bayes_factor("given", dict(x=x, m=m, a="2/7", b=1), digits)
    with flint.ctx.workdps(3 * digits // 2):
        assert_digits(result, in_arb(x, m, Fraction(2, 7), Fraction(1)), digits)
    assert len(result.log_text().lstrip("-0.").replace(".", "")) == digits


@pytest.mark.parametrize("seed", range(20))
def test_a_log_gamma_is_enclosed_tightly_at_high_precision(seed):
    chance = random.Random(seed)
    bottom = chance.choice([1, 2, 301, 10**40 + 1, 3**2000])
    x = Fraction(chance.randint(1, chance.choice([3, bottom, 50 * bottom, 10**5 * bottom])), bottom)
    iv = interval_context(chance.randint(4_001, 6_000))
    with flint.ctx.workprec(iv.prec + 200):
        low, high = map(exactly, log_gammas([(mpq(x), 1)], iv)._mpi_)
        assert low < ball(x).lgamma() < high
        assert high - low < flint.arb(2) ** (40 - iv.prec)


@pytest.mark.parametrize("m", [Fraction(2, 7), Fraction(10**700 + 1, 10**700)])
def test_a_finite_sum_has_thousands_of_digits(m):
    # With one person, q = p1 + p2/2 gives B01 = E[q^2]/E[p1], from the Dirichlet's moments.
    expected = 3 * (m * (m + 1) * 5 / 4 + m * m) / (3 * m * (3 * m + 1))
    result = HW.bayes_factor("kl", dict(x=(1, 0, 0), m=m), 1_500)
    with flint.ctx.workdps(2_500):
        assert_digits(result, ball(expected).log(), 1_500)


@pytest.mark.parametrize("digits", [60, 1_500])
def test_irrational_constants_in_a_model(digits):
    model = symprior.Comparison("x ~ Binomial(n, p)", "p ~ Beta(sqrt(a), exp(1))", "p = 1/sqrt(3)")
    result = model.bayes_factor("jc", dict(x=7, n=10**6, a=2), digits)
    with flint.ctx.workdps(2 * digits):
        a, b, p, rest = flint.arb(2).sqrt(), flint.arb(1).exp(), 1 / flint.arb(3).sqrt(), 10**6 - 7
        full = a.rising(7) * b.rising(rest) / (a + b).rising(10**6)
        assert_digits(result, 7 * p.log() + rest * (1 - p).log() - full.log(), digits)


@pytest.mark.parametrize(
    "tenth", ["1/10", "0.1", 0.1, "1e-1", np.float32(0.1), Fraction(1, 10), "10^-1"]
)
def test_a_value_is_exact_however_it_is_given(tenth):
    expected = HW.bayes_factor("klca", dict(x=(1, 2, 3), m=Fraction(1, 10))).exact
    assert HW.bayes_factor("klca", dict(x=np.array([1, 2, 3], np.uint8), m=tenth)).exact == expected


def test_the_callers_precision_is_neither_used_nor_changed():
    def digits_of(k):
        result = HW.bayes_factor(
            "jc", dict(x=(10**6, 2 * 10**6 + k % 2, 10**6), m="2/3"), 40 + 30 * (k % 3)
        )
        return result.log_text(), result.value_text()

    expected = list(map(digits_of, range(24)))
    with mpmath.workdps(5), ThreadPoolExecutor(4) as pool:
        assert list(pool.map(digits_of, range(24))) == expected
        assert mpmath.mp.dps == 5


def test_no_digit_is_printed_that_the_error_does_not_support():
    result = symprior.load("exponential_rates").bayes_factor(
        "kl", dict(y=(3, 6), n=5, a=3, b=2), 40
    )
    assert result.is_approximate
    assert 10.0 ** -len(result.log_text().split(".")[1]) >= 2 * result.error
    assert "±" in repr(result)


@pytest.mark.parametrize("digits", [0, -1, 10_001, 2.5, "9"])
def test_digits_out_of_range_are_refused(digits):
    with pytest.raises(InputError, match="digits must be"):
        HW.bayes_factor("jc", dict(x=1, m=1), digits)
