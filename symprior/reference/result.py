"""A Bayes factor with its error."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from typing import Any

import mpmath
from gmpy2 import mpq
from mpmath import libmp

from symprior.algebra.precision import MPMATH_LOCK, Real, bits_for, context, public

Ratio = tuple[Any, Any]  # Two integers. Reducing them would cost more than all the rest.

_SMALL_RATIONAL_BITS = 14_000  # Python refuses to print an integer of over 4,300 digits.


@dataclass(frozen=True)
class Estimate:
    """log B01 and a bound on its error. Only a numerical route's bound is itself an estimate."""

    log: Real
    error: Real
    route: str


def combined(estimates: Sequence[Estimate]) -> Estimate:
    """Multiply the Bayes factors of independent parts."""
    log, error = mpmath.mpf(0), mpmath.mpf(0)
    for estimate in estimates:
        log = mpmath.fadd(log, estimate.log, exact=True)
        error = mpmath.fadd(error, estimate.error, prec=53, rounding="u")
    routes = dict.fromkeys(estimate.route for estimate in estimates)
    return Estimate(log, error, " and ".join(routes))


def log_of_rational(ratio: Ratio, bits: int, route: str) -> Estimate:
    """Return the log to `bits` significant bits, however near to one the ratio is."""
    top, bottom = ratio
    extra = max(0, bottom.bit_length() - abs(top - bottom).bit_length()) + 8
    log = libmp.mpf_log(libmp.from_rational(top, bottom, bits + extra, "n"), bits + 8, "n")
    error = libmp.mpf_shift(libmp.mpf_abs(log, 53, "u"), -bits)
    return Estimate(mpmath.mp.make_mpf(log), mpmath.mp.make_mpf(error), route)


@dataclass(frozen=True, repr=False)
class BayesFactor:
    """B01, the submodel's marginal likelihood over the full model's.

    `value` and `log` are mpmath numbers, and `error` bounds the error of `log`. `exact` is a
    Fraction where B01 is a rational of printable size, and otherwise None.
    """

    method: str
    digits: int
    ratio: Ratio | None
    compute: Callable[[], Estimate] = field(compare=False)

    @cached_property
    def _estimate(self) -> Estimate:
        with MPMATH_LOCK:
            return self.compute()

    @property
    def log(self) -> Real:
        return public(self._estimate.log)

    @property
    def error(self) -> Real:
        return public(self._estimate.error)

    @property
    def route(self) -> str:
        """How the number was reached, such as "closed form" or "quadrature"."""
        return self._estimate.route

    @property
    def value(self) -> Real:
        bits = bits_for(self.digits) + 16
        if self.ratio is None:
            with MPMATH_LOCK:
                return mpmath.mp.make_mpf(libmp.mpf_exp(self.log._mpf_, bits, "n"))
        quotient = libmp.from_rational(*self.ratio, bits, "n")
        return mpmath.mp.make_mpf(quotient)

    @property
    def exact(self) -> Fraction | None:
        if self.ratio is None:
            return None
        top, bottom = map(int, mpq(*self.ratio).as_integer_ratio())
        return (
            Fraction(top, bottom) if max(top, bottom).bit_length() < _SMALL_RATIONAL_BITS else None
        )

    def __float__(self) -> float:
        return float(self.value)

    @property
    def favours(self) -> str:
        if abs(self.log) <= self.error:
            return "neither model"
        return "the submodel" if self.log > 0 else "the full model"

    @property
    def is_approximate(self) -> bool:
        """Whether the error leaves fewer digits than were asked for."""
        return bool(self.log) and self._digits(self.log, self.error) < self.digits

    def value_text(self) -> str:
        """B01, in no more digits than were asked for or than the error supports."""
        mp, value = context(64), self.value
        return _decimal(value, self._digits(value, mp.expm1(self.error) * value))

    def log_text(self, base: int | None = None) -> str:
        """Likewise its logarithm, natural unless a base is given."""
        mp = context(bits_for(self.digits) + 16)
        log, error = (mp.convert(x) / (mp.log(base) if base else 1) for x in (self.log, self.error))
        if (digits := self._digits(log, error)) < 1 or not log:
            places = min(int(-mp.ceil(mp.log10(2 * error))), self.digits) if log else 0
            return f"{float(log):.{max(places, 0)}f}"
        return _decimal(log, digits)

    def error_text(self) -> str:
        """The error of log B01 as printed, so with its rounding where the result is approximate."""
        mp = context(bits_for(self.digits) + 16)
        rounding = abs(mp.mpf(self.log_text()) - self.log) if self.is_approximate else 0
        return str(
            libmp.to_str(((mp.convert(self.error) + rounding) * 1.05)._mpf_, 2, min_fixed=-3)
        )

    def _digits(self, number: Real, error: Real) -> int:
        """Count the significant digits whose last is worth at least twice the error."""
        mp = context(64)
        if not error or not number:
            return self.digits
        leading = mp.floor(mp.log10(abs(mp.convert(number))))
        return min(self.digits, int(leading - mp.ceil(mp.log10(2 * mp.convert(error)))) + 1)

    def _repr_latex_(self) -> str:
        error = rf" \pm {_typeset(self.error_text())}" * self.is_approximate
        return (
            rf"$B_{{01}} = {_typeset(self.value_text())},\quad"
            rf" \log B_{{01}} = {_typeset(self.log_text())}{error}"
            rf"\quad\text{{({self.method}; favours {self.favours})}}$"
        )

    def __repr__(self) -> str:
        error = f" ± {self.error_text()}" * self.is_approximate
        return (
            f"B01 = {self.value_text()} under {self.method}, which favours {self.favours}"
            f" (log B01 = {self.log_text()}{error}, {self.route})"
        )


def _typeset(number: str) -> str:
    return re.sub(r"e\+?(.*)", r" \\times 10^{\1}", number)


def _decimal(number: Real, digits: int) -> str:
    shown = libmp.to_str(
        number._mpf_, max(digits, 1), strip_zeros=False, min_fixed=-5, max_fixed=digits + 1
    )
    return str(shown).replace(".e", "e").removesuffix(".")
