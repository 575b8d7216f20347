"""Log gammas that stay quick at thousands of digits."""

from collections import Counter
from fractions import Fraction
from math import isqrt
from typing import Any

import gmpy2
from mpmath import libmp

from symprior.algebra.precision import Context, Real
from symprior.exact import Rational

# From this precision on, mpmath first builds tables that take from seconds to a minute, unless the
# argument is large.
_SERIES_BITS = 4_000
_LARGE_PER_BIT = 30
_SHORT_BITS = 1_000  # of a denominator for which exact products beat rounded ones
_BLOCK = 32


def log_gamma(x: Real, mp: Context) -> Real:
    """Return loggamma(x) for x > 0, taking x for a short fraction if it is one within rounding."""
    if mp.prec <= _SERIES_BITS or abs(mp.mag(x)) > _SHORT_BITS:
        return mp.loggamma(x)
    taken = _shortest(x._mpf_, (x + mp.ldexp(x, 6 - mp.prec))._mpf_)
    return +mp.make_mpf(_at_fraction(int(taken.numerator), int(taken.denominator), mp.prec))


def log_gammas(terms: list[tuple[Rational, int]], iv: Context) -> Real:
    """Enclose the sum of `times * loggamma(x)`, evaluating each once where intervals take two."""
    merged: Counter[Rational] = Counter()
    for argument, times in terms:
        merged[argument] += times
    total, size = libmp.fzero, 0
    for x, times in merged.items():
        if times:
            p, q = int(x.numerator), int(x.denominator)
            value = _at_fraction(p, q, iv.prec)
            total = libmp.mpf_add(total, libmp.mpf_mul(value, libmp.from_int(times)))
            # This bounds both the log gamma, and its change for a unit of relative error in x.
            size += abs(times) * (p // q + 1) * (p.bit_length() + q.bit_length() + 1)
    radius = libmp.from_man_exp(size, 4 - iv.prec)
    return iv.make_mpf((libmp.mpf_sub(total, radius), libmp.mpf_add(total, radius)))


def enclosed_log_gamma(x: Real, iv: Context) -> Real:
    """Enclose loggamma over an interval of positive numbers."""
    narrow = x.delta < x.a / 2 and 2.0**-_SHORT_BITS < x.a <= x.b < _LARGE_PER_BIT * iv.prec
    if iv.prec <= _SERIES_BITS or not narrow:
        return iv.loggamma(x)
    steepest = 2 * (1 / x.a + 1 + x.b)  # bounds |digamma|, in and just below the interval
    return log_gammas([(_shortest(*x._mpi_), 1)], iv) + iv.mpf([-2, 2]) * steepest * x.delta


def _shortest(start: Any, end: Any) -> Rational:
    """Return a short fraction if one is as near to `start` as `end` is, and otherwise `start`."""
    low, high = (Fraction(*map(int, libmp.to_rational(x))) for x in (start, end))
    short = low.limit_denominator(2**_SHORT_BITS - 1)
    return gmpy2.mpq(short if abs(short - low) <= high - low else low)


def _at_fraction(p: int, q: int, bits: int) -> Any:
    if bits <= _SERIES_BITS or not 0 < p < _LARGE_PER_BIT * bits * q:
        return libmp.mpf_loggamma(libmp.from_rational(p, q, bits), bits)
    with gmpy2.context(precision=bits + 64):
        top, bottom = (p, q) if q.bit_length() <= _SHORT_BITS else (gmpy2.mpfr(p) / q, 1)
        mantissa, exponent = _by_series(top, bottom, bits + 64).as_mantissa_exp()
    return libmp.from_man_exp(mantissa, int(exponent))


def _by_series(p: Any, q: int, bits: int) -> Any:
    """Return loggamma(x) at x = p/q, from the gamma integral up to `cut`, which is

        cut^x exp(-cut)/x * (1 + cut/(x + 1) * (1 + cut/(x + 2) * (1 + ...))).

    As shares of the whole, the rest of the integral is P(Gamma(x) > cut), and the terms left out
    are P(Gamma(x + terms) < cut). Chernoff's bounds put each below exp(-nats).
    """
    nats, whole = bits * 7 // 10 + 1, int(p // q) + 1
    cut = whole + isqrt(2 * whole * nats) + nats + 1
    terms = cut - whole + isqrt(nats * (nats + 2 * cut)) + nats + 2
    step = cut * q
    power, total = step**_BLOCK, gmpy2.mpfr(0)
    # For a short fraction a block is in exact integers, and touches the long total once. Nothing
    # is negative, so each rounding adds only one unit of relative error.
    for start in reversed(range(0, terms, _BLOCK)):
        top, bottom = 0, 1
        for k in range(start + _BLOCK, start, -1):
            bottom *= p + k * q
            top = bottom + step * top
        total = (top + power * total) / bottom
    return gmpy2.log(cut) * p / q - cut + gmpy2.log(total * q / p)
