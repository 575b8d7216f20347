"""Testing conditions on exact values."""

from collections.abc import Sequence
from typing import Any

import mpmath
import sympy as sp

from symprior.algebra.evaluate import EXACT, IrrationalError, Tape, intervals, record
from symprior.algebra.precision import Context, Real, context, interval_context
from symprior.errors import (
    SympriorError,
)
from symprior.exact import Rational
from symprior.model.conditions import Condition


class Checker:
    """Tests conditions on exact values."""

    def __init__(
        self,
        arguments: Sequence[sp.Symbol],
        groups: Sequence[tuple[Sequence[Condition], type[SympriorError]]],
    ) -> None:
        self.arguments = arguments
        self.conditions = [(c, error) for conditions, error in groups for c in conditions]
        self.tapes = [record(arguments, [c.expression]) for c, _ in self.conditions]
        self.together = record(arguments, [c.expression for c, _ in self.conditions]).over(EXACT)

    def __call__(self, values: Sequence[Rational]) -> None:
        try:
            results = self.together(values)
        except ArithmeticError:
            results = [_value(tape, values) for tape in self.tapes]
        for (condition, error), result in zip(self.conditions, results, strict=True):
            if result is None or not condition.holds(result):
                given = dict(zip(self.arguments, values, strict=True))
                own = [s for s in self.arguments if s in condition.expression.free_symbols]
                shown = ", ".join(f"{s} = {_brief(given[s])}" for s in own[:6])
                raise error(
                    condition.reason + f", but {shown}{', ...' * (len(own) > 6)}" * bool(own)
                )


def _brief(value: Rational) -> str:
    """Write a value as it was most likely typed: a whole number, a decimal or a fraction."""
    short = max(value.numerator.bit_length(), value.denominator.bit_length()) < 60
    if short and (value.denominator == 1 or 10**9 % value.denominator):
        return str(value)
    return str(mpmath.nstr(context(64).mpf(value.numerator) / value.denominator, 12))


def _value(tape: Tape, values: Sequence[Rational]) -> Any:
    """Evaluate exactly if possible, or else well enough to tell the sign; None if undefined."""
    try:
        return tape.over(EXACT)(values)[0]
    except ZeroDivisionError:
        return None
    except IrrationalError:
        iv = interval_context(2 * bit_length(values) + 400)
        try:
            (enclosure,) = enclose(tape, values, iv)
        except (ValueError, ArithmeticError):
            return None
        return 0 if 0 in enclosure else mpmath.mp.make_mpf(enclosure._mpi_[0])


def enclose(tape: Tape, values: Sequence[Rational], iv: Context) -> list[Real]:
    arithmetic = intervals(iv)
    return tape.over(arithmetic)([arithmetic.number(value) for value in values])


def bit_length(values: Sequence[Rational]) -> int:
    return sum(x.numerator.bit_length() + x.denominator.bit_length() for x in values)
