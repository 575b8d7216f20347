"""Evaluation without trust in rounding: an exact rational, or an interval that holds the value."""

import math
from collections.abc import Callable, Mapping
from functools import partial, reduce
from typing import Any, NamedTuple, TypeAlias

import gmpy2
import sympy as sp
from gmpy2 import mpq
from mpmath import libmp as mp

from symprior.exact import Rational
from symprior.verify.facts import ANY_SIGN, Signs
from symprior.verify.functions import Binomial, Gamma, LogGamma, PolyGamma

_EXACT_BITS = 100_000  # Past this, rationals give way to intervals.
_MAGNITUDE_BITS = 2_000  # exp and sin of anything larger would need that many bits of log 2 or pi.
_GUARD_BITS = 40
_ZERO, _ONE = mpq(0), mpq(1)


class Interval(NamedTuple):
    """Both ends are mpmath's raw floats, whose arithmetic has no global precision."""

    low: Any
    high: Any


Value: TypeAlias = Any  # an exact Rational, or an Interval


class NoValue(ArithmeticError):
    """No enclosure: a pole, an overflow, or too few bits to stay clear of one."""


class NotReal(NoValue):
    """A logarithm or root is certainly taken of a negative number."""


def enclose(expression: sp.Expr, values: Mapping[sp.Expr, Value], bits: int) -> Value:
    """Evaluate `expression`; raise NoValue where it has no real value that can be enclosed."""
    known = dict(values)

    def visit(part: sp.Expr) -> Value:
        if part.is_Rational:
            return mpq(part.p, part.q)
        if part not in known:
            rule = _RULES.get(part.func)
            if rule is None:
                raise NoValue
            known[part] = rule(bits, *map(visit, part.args))
        return known[part]

    return visit(expression)


def signs(value: Value) -> Signs:
    """Return the signs that the enclosed number may have."""
    if not isinstance(value, Interval):
        return frozenset({gmpy2.sign(value)})
    if mp.fnan in value:
        return ANY_SIGN
    return frozenset(range(mp.mpf_sign(value.low), mp.mpf_sign(value.high) + 1))


def interval(value: Value, bits: int) -> Interval:
    if isinstance(value, Interval):
        return value
    return Interval(*(mp.from_rational(value.numerator, value.denominator, bits, r) for r in "fc"))


def ends(value: Value) -> tuple[Rational, Rational]:
    """Return rational bounds, for a value of moderate size."""
    if not isinstance(value, Interval):
        return value, value
    if any(_is_infinite(end) or abs(end[2]) > _EXACT_BITS for end in value):
        raise NoValue
    return mpq(*mp.to_rational(value.low)), mpq(*mp.to_rational(value.high))


def magnitude(value: Value) -> int:
    """Return about log2 of the largest number enclosed; very negative for zero."""
    bounds = interval(value, 8)
    if any(map(_is_infinite, bounds)):
        return 1 << _MAGNITUDE_BITS
    return int(max(end[2] + end[3] if end[1] else -(1 << 2 * _MAGNITUDE_BITS) for end in bounds))


def decimal(value: Value, digits: int = 15, scientific: bool = False) -> str:
    """Write the middle of an enclosure; in scientific form, with all of its `digits`."""
    middle = mp.libmpi.mpi_mid(interval(value, 4 * digits + 20), 4 * digits + 20)
    if scientific:
        return str(mp.to_str(middle, digits, strip_zeros=False, min_fixed=0, max_fixed=0))
    return str(mp.to_str(middle, digits)).removesuffix(".0")


def _is_infinite(end: Any) -> bool:
    return end in (mp.finf, mp.fninf, mp.fnan)


def _size(number: Rational) -> int:
    return int(max(number.numerator.bit_length(), number.denominator.bit_length()))


def _whole(value: Value) -> bool:
    return not isinstance(value, Interval) and value.denominator == 1


def _fold(exact: Callable[..., Value], rounded: Callable[..., Any]) -> Callable[..., Value]:
    def pair(bits: int, a: Value, b: Value) -> Value:
        if isinstance(a, Interval) or isinstance(b, Interval) or _size(a) > _EXACT_BITS:
            result = Interval(*rounded(interval(a, bits), interval(b, bits), bits))
            return _ZERO if result.low == result.high == mp.fzero else result
        return exact(a, b)

    return lambda bits, *terms: reduce(partial(pair, bits), terms)


_add = _fold(lambda a, b: a + b, mp.mpi_add)
_multiply = _fold(lambda a, b: a * b, mp.mpi_mul)


def _widened(low: Any, high: Any, bits: int, absolute: bool = False) -> Interval:
    """Allow for the error of a special function that was computed with guard bits."""

    def slack(end: Any) -> Any:
        size = mp.mpf_add(mp.mpf_abs(end), mp.fone if absolute else mp.fzero, 20, "u")
        return mp.fzero if _is_infinite(end) else mp.mpf_shift(size, -bits)

    return Interval(
        mp.mpf_sub(low, slack(low), bits, "f"), mp.mpf_add(high, slack(high), bits, "c")
    )


def _increasing(function: Callable[..., Any], bits: int, x: Value, **how: bool) -> Interval:
    low, high = interval(x, bits)
    first = function(low, bits + _GUARD_BITS)
    return _widened(
        first, first if low == high else function(high, bits + _GUARD_BITS), bits, **how
    )


def _require_positive(x: Value, or_zero: bool = False) -> None:
    possible = signs(x)
    if possible == {-1}:
        raise NotReal
    if -1 in possible or (0 in possible and not or_zero):
        raise NoValue


def _require_moderate(x: Value, bits: int = _MAGNITUDE_BITS) -> None:
    if magnitude(x) >= bits:
        raise NoValue


def _exp(bits: int, x: Value) -> Value:
    if x == 0:
        return _ONE
    if not isinstance(x, Interval) or not any(map(_is_infinite, x)):
        _require_moderate(x)
    return _increasing(mp.mpf_exp, bits, x)


def _log(bits: int, x: Value) -> Value:
    _require_positive(x)
    return _ZERO if x == 1 else _increasing(mp.mpf_log, bits, x)


def _power(bits: int, base: Value, exponent: Value) -> Value:
    exact = not isinstance(base, Interval)
    if _whole(exponent):
        if exponent < 0 and 0 in signs(base):
            raise NoValue
        if exact and base in (-1, 0, 1):
            return base ** (2 - int(exponent) % 2) if exponent else _ONE
        if exact and abs(exponent) * _size(base) < _EXACT_BITS:
            return base ** int(exponent)
        _require_moderate(exponent, 200)
        return Interval(*mp.libmpi.mpi_pow_int(interval(base, bits), int(exponent), bits))
    if base == 1 or (base == 0 and signs(exponent) == {1}):
        return base
    if isinstance(exponent, Interval):
        if signs(base) != {1}:
            raise NoValue  # The exponent may yet be whole.
    else:
        _require_positive(base, or_zero=exponent > 0)
        if exact and exponent.denominator < 1000:
            order = int(exponent.denominator)
            top, bottom = (gmpy2.iroot(n, order) for n in (base.numerator, base.denominator))
            if top[1] and bottom[1]:
                return _power(bits, mpq(top[0], bottom[0]), mpq(exponent.numerator))
    return _exp(bits, _multiply(bits, exponent, _increasing(mp.mpf_log, bits, base)))


def _polygamma(bits: int, order: Value, x: Value) -> Value:
    if not (_whole(order) and 0 <= order <= 20):
        raise NoValue
    _require_moderate(x)
    n, sign = int(order), mpq((-1) ** (int(order) + 1))
    if signs(_add(bits, x, -_ONE)) != {1}:
        _require_moderate(x, 7)
        step = _multiply(bits, sign * math.factorial(n), _power(bits, x, -order - 1))
        return _add(bits, _polygamma(bits, order, _add(bits, x, _ONE)), step)
    if n == 0:
        return _increasing(mp.mpf_psi0, bits, x, absolute=True)
    rising = _increasing(
        lambda end, precision: mp.mpf_mul_int(mp.mpf_psi(n, end, precision), -int(sign), precision),
        bits,
        x,
        absolute=True,
    )
    return _multiply(bits, -sign, rising)


def _loggamma(bits: int, x: Value) -> Value:
    _require_positive(x)
    _require_moderate(x)
    if x in (1, 2):
        return _ZERO
    if signs(_add(bits, x, mpq(-3, 2))) == {1}:  # It increases from 1.4616 on.
        return _increasing(mp.mpf_loggamma, bits, x, absolute=True)
    above = _loggamma(bits, _add(bits, x, _ONE))
    return _add(bits, above, _multiply(bits, -_ONE, _log(bits, x)))


def _gamma(bits: int, x: Value) -> Value:
    if _whole(x) and x <= 0:
        raise NoValue
    if _whole(x) and x <= 3000:
        return mpq(gmpy2.fac(int(x) - 1))
    if signs(x) == {1}:
        return _exp(bits, _loggamma(bits, x))
    mirror = _add(bits, _ONE, _multiply(bits, -_ONE, x))
    if signs(mirror) != {1}:
        raise NoValue
    pi = _RULES[type(sp.pi)](bits)
    sine = _wave(mp.mpi_sin, bits, _multiply(bits, pi, x))
    return _multiply(bits, pi, _power(bits, _multiply(bits, sine, _gamma(bits, mirror)), -_ONE))


def _binomial(bits: int, n: Value, k: Value) -> Value:
    if _whole(k) and not isinstance(n, Interval):
        if k < 0 or (_whole(n) and 0 <= n < k):
            return _ZERO
        if k <= 200:
            return _multiply(bits, _ONE, *((n - j) / (j + 1) for j in range(int(k))))
    symbols = sp.symbols("n k")
    return enclose(Binomial(*symbols).as_gammas(), dict(zip(symbols, (n, k), strict=True)), bits)


def _wave(function: Callable[..., Any], bits: int, x: Value) -> Value:
    _require_moderate(x)
    low, high = function(interval(x, bits), bits + _GUARD_BITS)
    return _widened(low, high, bits)


def _odd(function: Callable[..., Any]) -> Callable[..., Value]:
    return lambda bits, x: _ZERO if x == 0 else _increasing(function, bits, x)


def _asin(bits: int, x: Value) -> Value:
    _require_positive(_add(bits, _ONE, _multiply(bits, -_ONE, _abs(bits, x))), or_zero=True)
    return _odd(mp.mpf_asin)(bits, x)


def _abs(bits: int, x: Value) -> Value:
    return Interval(*mp.mpi_abs(x, bits)) if isinstance(x, Interval) else abs(x)


def _steps(function: Callable[[Rational], Any]) -> Callable[..., Value]:
    def rule(bits: int, x: Value) -> Value:
        low, high = (mpq(function(end)) for end in ends(x))
        return low if low == high else Interval(interval(low, bits).low, interval(high, bits).high)

    return rule


def _constant(function: Callable[..., Any]) -> Callable[..., Value]:
    return lambda bits: Interval(function(bits, "f"), function(bits, "c"))


_RULES: dict[type, Callable[..., Value]] = {
    sp.Add: _add,
    sp.Mul: _multiply,
    sp.Pow: _power,
    sp.exp: _exp,
    sp.log: _log,
    Gamma: _gamma,
    LogGamma: _loggamma,
    PolyGamma: _polygamma,
    Binomial: _binomial,
    sp.sin: lambda bits, x: _ZERO if x == 0 else _wave(mp.mpi_sin, bits, x),
    sp.cos: lambda bits, x: _ONE if x == 0 else _wave(mp.mpi_cos, bits, x),
    sp.atan: _odd(mp.mpf_atan),
    sp.asin: _asin,
    sp.erf: _odd(mp.mpf_erf),
    sp.Abs: _abs,
    sp.sign: _steps(gmpy2.sign),
    sp.floor: _steps(math.floor),
    sp.ceiling: _steps(math.ceil),
    type(sp.pi): _constant(mp.mpf_pi),
    type(sp.E): _constant(mp.mpf_e),
    type(sp.EulerGamma): _constant(mp.mpf_euler),
}
