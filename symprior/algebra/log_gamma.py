"""Log gammas that stay quick at thousands of digits."""

from collections import Counter
from fractions import Fraction
from math import isqrt
from typing import Any

from gmpy2 import mpz
from mpmath import libmp

from symprior.algebra.precision import Context, Real
from symprior.exact import Rational

# From this precision on, mpmath first needs Bernoulli numbers or Taylor coefficients that take from
# seconds to a minute, unless the argument is large.
_SERIES_BITS = 4_000
_SERIES_ARGUMENT_PER_BIT = 30
_SERIES_DENOMINATOR_BITS = 2_000
_BLOCK = 32


def log_gamma(x: Real, mp: Context) -> Real:
    """Return loggamma(x), taking x for a short fraction if it is one within rounding."""
    if mp.prec > _SERIES_BITS and abs(mp.mag(x)) < _SERIES_DENOMINATOR_BITS:
        exact = Fraction(*map(int, libmp.to_rational(x._mpf_)))
        p, q = exact.limit_denominator(1 << _SERIES_DENOMINATOR_BITS // 2).as_integer_ratio()
        if _series_pays(p, q, mp.prec) and abs(x * q - p) <= mp.ldexp(p, 6 - mp.prec):
            return +mp.make_mpf(_by_series(p, q, mp.prec + 64))
    return mp.loggamma(x)


def log_gammas(terms: list[tuple[Rational, int]], iv: Context) -> Real:
    """Enclose the sum of `times * loggamma(x)`, evaluating each once where intervals take two."""
    merged: Counter[Rational] = Counter()
    for argument, times in terms:
        merged[argument] += times
    total, size = libmp.fzero, 0
    for x, times in merged.items():
        if times:
            p, q = int(x.numerator), int(x.denominator)
            if _series_pays(p, q, iv.prec):
                value = _by_series(p, q, iv.prec + 64)
            else:
                value = libmp.mpf_loggamma(libmp.from_rational(p, q, iv.prec), iv.prec)
            total = libmp.mpf_add(total, libmp.mpf_mul(value, libmp.from_int(times)))
            # This bounds both the log gamma, and its change for a unit of relative error in x.
            size += abs(times) * (p // q + 1) * (p.bit_length() + q.bit_length() + 1)
    radius = libmp.from_man_exp(size, 4 - iv.prec)
    return iv.make_mpf((libmp.mpf_sub(total, radius), libmp.mpf_add(total, radius)))


def _series_pays(p: int, q: int, bits: int) -> bool:
    return (
        bits > _SERIES_BITS
        and 0 < p < _SERIES_ARGUMENT_PER_BIT * bits * q
        and q.bit_length() < _SERIES_DENOMINATOR_BITS
    )


def _by_series(p: int, q: int, bits: int) -> Any:
    """Return loggamma(x) at x = p/q, from the gamma integral up to `cut`, which is

        cut^x exp(-cut)/x * (1 + cut/(x + 1) * (1 + cut/(x + 2) * (1 + ...))).

    As shares of the whole, the rest of the integral is P(Gamma(x) > cut), and the terms left out
    are P(Gamma(x + terms) < cut). Chernoff's bounds put each below exp(-nats).
    """
    nats, whole = bits * 7 // 10 + 1, p // q + 1
    cut = whole + isqrt(2 * whole * nats) + nats + 1
    terms = cut - whole + isqrt(nats * (nats + 2 * cut)) + nats + 2
    step = cut * q
    power, total = mpz(step) ** _BLOCK, mpz(0)
    # A block's terms are short exact integers, so the long total is touched once a block. Nothing
    # is negative, so each division adds only one unit of relative error.
    for first in reversed(range(p, p + terms * q, _BLOCK * q)):
        top, bottom = 0, 1
        for factor in range(first + _BLOCK * q, first, -q):
            bottom *= factor
            top = bottom + step * top
        total = ((mpz(top) << bits) + power * total) // bottom
    log_sum = libmp.mpf_log(libmp.from_rational(total * q, mpz(p) << bits, bits), bits)
    log_cut = libmp.mpf_log(libmp.from_int(cut), bits)
    log_power = libmp.mpf_mul(libmp.from_rational(p, q, bits), log_cut, bits)
    return libmp.mpf_sum([log_power, libmp.from_int(-cut), log_sum], bits)
