"""Checking printed numbers, each at the precision to which it was printed."""

import math
import re
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal

import mpmath
import sympy as sp
from gmpy2 import mpq, mpz
from mpmath.libmp import fnone, fone

from symprior import limits
from symprior.algebra.deadline import within
from symprior.errors import InputError
from symprior.exact import DASHES, Rational
from symprior.verify import read
from symprior.verify.enclose import (
    Interval,
    NoValue,
    Value,
    decimal,
    enclose,
    ends,
    magnitude,
    signs,
)
from symprior.verify.facts import Region, Statement, symbolic
from symprior.verify.functions import substitute
from symprior.verify.prove import prove
from symprior.verify.verdict import Values, Verdict

_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺", "0123456789-+")
_PRINTED = re.compile(
    r"(?P<sign>[-+]?)\s*(?=\.?[0-9])(?P<whole>[1-9][0-9]{0,2}(?:[,\s][0-9]{3})+|[0-9]*)"
    r"(?:\.(?P<fraction>[0-9]*))?"
    r"(?:\s*(?:[eE]|(?:[x×*·⋅]|\\times|\\cdot)\s*10\s*(?:\^|\*\*))\s*[({]?"
    r"(?P<power>[-+]?[0-9]{1,18})[)}]?)?\s*(?P<percent>\\?%)?"
)
_HALF = mpq(1, 2)
_VALUE, _SPREAD = sp.symbols("#value #spread")


@dataclass(frozen=True)
class Printed:
    """A number as it stands on the page: `units` in its last place."""

    units: int
    decimals: int
    power: int | None  # of ten, in scientific notation
    percent: bool

    @classmethod
    def read(cls, printed: object) -> "Printed":
        if not isinstance(printed, str | int | Decimal) or isinstance(printed, bool):
            raise InputError(f"give the printed number {printed!r:.60} as text, to keep its digits")
        text = re.sub("(?<=10)(?=[⁰¹²³⁴⁵⁶⁷⁸⁹⁻⁺])", "^", str(printed))
        match = _PRINTED.fullmatch(text.translate(DASHES).translate(_SUPERSCRIPTS).strip())
        if match is None or len(text) > limits.NUMBER_DIGITS:
            raise InputError(f"{text!r:.60} is not a printed number such as 0.310, 6.4e-6 or 90%")
        fraction = match["fraction"] or ""
        units = mpz(re.sub(r"[,\s]", "", match["whole"]) + fraction, 10)
        power = int(match["power"]) if match["power"] else None
        return cls(
            -units if match["sign"] == "-" else units, len(fraction), power, bool(match["percent"])
        )

    @property
    def place(self) -> int:
        """The power of ten that one unit stands for."""
        return (self.power or 0) - self.decimals - 2 * self.percent

    def window(self) -> tuple[Rational, Rational]:
        """The values, in units, that round to this. A tie may go either way."""
        # Just under 1.0e-5 the digits are ten times finer: 9.6e-6 does not round to it.
        first = self.power is not None and abs(self.units) == 10**self.decimals
        inward = _HALF / 10 if first else _HALF
        below, above = (inward, _HALF) if self.units > 0 else (_HALF, inward)
        return self.units - below, self.units + above

    def restyled(self, value: Value) -> str:
        """Write `value` the way that this number is written."""
        shown = enclose(_VALUE * 100**self.percent, {_VALUE: value}, 4 * self.decimals + 200)
        if self.power is not None or (shown != 0 and abs(magnitude(shown)) > 10_000):
            digits = len(str(abs(self.units)))
            mantissa, _, power = decimal(shown, digits, scientific=True).partition("e")
            text = f"{mantissa.removesuffix('.')}e{int(power or 0)}"
        else:
            units = math.floor(abs(low := ends(shown)[0]) * 10**self.decimals + _HALF)
            whole, fraction = divmod(mpz(units), mpz(10) ** self.decimals)
            text = "-" * (low < 0 < units) + str(whole)
            text += f".{str(fraction).zfill(self.decimals)}" * (self.decimals > 0)
        return text + "%" * self.percent


def check_number(printed: object, value: object, *, error: object = 0) -> Verdict:
    """Check that `printed` is `value`, correctly rounded to the last digit printed.

    Args:
        printed: Text such as "0.310", "6.4e-6", "6.4 × 10⁻⁶", "90%" or "−0.15".
        value: A number, an expression without variables, or a Bayes factor from `bayes_factor`.
        error: A bound on the absolute error of `value`. If that blurs the rounding, the verdict
            is "undecided".

    >>> check_number("2.24", "2.2479").truncated
    True
    """
    number = Printed.read(printed)
    verdict = within(limits.CHECK_SECONDS, lambda: _compare(number, str(printed), value, error))
    if verdict is None:
        return Verdict("undecided", str(printed), "The value took too long to compute.")
    return verdict


def _compare(number: Printed, claim: str, value: object, error: object) -> Verdict:
    formula, known = _as_formula(value, error)
    scaled = sp.Mul(formula, sp.Pow(10, -number.place, evaluate=False), evaluate=False)
    low, high = number.window()
    start = 128 + 2 * int(number.units).bit_length()
    reason = "The value is not a finite real number, or is too large."
    for bits in (start, 4 * start, 4 * start + 2_000):
        with suppress(NoValue):
            exact = enclose(formula, known, bits)
            least, most = _clamped(enclose(scaled, known, bits), bits)
            digits = max(6, len(str(abs(number.units))) + 3)
            shown = decimal(enclose(_VALUE * 100**number.percent, {_VALUE: exact}, bits), digits)
            reason = f"The value is {shown}{'%' * number.percent}"
            if low <= least and most <= high:
                return Verdict("proved", claim, f"{reason}.", correct=claim)
            if most < low or least > high:
                if most - least > (abs(least) + 1) / 1000 and bits == start:
                    continue
                correct = number.restyled(exact)
                inner = least if number.units > 0 or least > 0 else -most
                cut = abs(number.units) <= inner and inner + most - least < abs(number.units) + 1
                cut &= number.units * least >= 0
                reason += f", which rounds to {correct}" + "; it was truncated" * cut + "."
                return Verdict("refuted", claim, reason, Values(value=shown), cut, correct)
            reason += ", too close to a rounding boundary for its error."
    if not known and abs(number.place) < limits.NUMBER_DIGITS:
        for edge in (low, high):
            if prove(
                Statement(formula - symbolic(edge * mpq(10) ** number.place), "="), Region(), 0
            ):
                return Verdict(
                    "proved", claim, "The value is exactly half a unit away.", correct=claim
                )
    return Verdict("undecided", claim, reason)


def _clamped(value: Value, bits: int) -> tuple[Rational, Rational]:
    """Return rational bounds, or stand-ins for a value far smaller or larger than any window."""
    if isinstance(value, Interval) and magnitude(value) < -4 * bits:
        return -mpq(1, 2**bits), mpq(1, 2**bits)
    if isinstance(value, Interval) and magnitude(value) > 4 * bits:
        return min(signs(value)) * mpq(2**bits), max(signs(value)) * mpq(2**bits)
    return ends(value)


def _as_formula(value: object, error: object) -> tuple[sp.Expr, dict[sp.Expr, Value]]:
    """Return an expression for `value`, and intervals for the symbols in it."""
    known: dict[sp.Expr, Value] = {}
    spread = _SPREAD * substitute(read.expression(str(error)), {})
    if hasattr(value, "log") and hasattr(value, "error"):  # A Bayes factor; its error is in logs.
        if (exact := getattr(value, "exact", None)) is not None:
            return _as_formula(exact, error)
        known[_VALUE] = _binary(value.log)
        formula = sp.exp(_VALUE + _SPREAD * read.expression(str(value.error))) + spread
    elif isinstance(value, sp.CRootOf) and value.is_real:
        width = sp.Rational(1, 10**100)
        centre = value.eval_rational(width)
        return centre + width * _SPREAD + spread, {_SPREAD: Interval(fnone, fone)}
    elif hasattr(value, "_mpf_") and not isinstance(value, sp.Basic):
        if not mpmath.isfinite(value):
            raise InputError(f"the value is {value}, which is not a finite number")
        known[_VALUE], formula = _binary(value), _VALUE + spread
    else:
        formula = substitute(read.expression(value), {})
        if formula.free_symbols:
            names = ", ".join(sorted(map(str, formula.free_symbols)))
            raise InputError(
                f"the value must be a number, but it depends on {names}; for the constants pi and e"
                " write acos(-1) and exp(1)"
            )
        formula += spread
    if formula.has(_SPREAD):
        known[_SPREAD] = Interval(fnone, fone)
    return formula, known


def _binary(number: mpmath.mpf) -> Value:
    point = Interval(number._mpf_, number._mpf_)
    return ends(point)[0] if abs(number._mpf_[2]) < 50_000 else point


def enclosed(value: object) -> Value:
    try:
        return enclose(*_as_formula(value, 0), 256)
    except NoValue:
        raise InputError(f"{value!r:.60} is not a finite real number") from None
