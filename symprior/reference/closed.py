"""Closed forms to any number of digits: as exact rationals where cheap, else by enclosure."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from typing import Any

import mpmath
import sympy as sp
from gmpy2 import mpq, mpz

from symprior.algebra.evaluate import EXACT, IrrationalError, Tape, intervals, record
from symprior.algebra.precision import Context, Real, bits_for, context, interval_context
from symprior.derive.closed_form import ClosedForm
from symprior.errors import (
    ImproperPriorError,
    InputError,
    SympriorError,
    UndefinedPriorError,
    UnsupportedError,
)
from symprior.exact import Rational
from symprior.model.conditions import Condition
from symprior.reference.result import Estimate, log_of_rational

ROUTE = "closed form"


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
    long = max(value.numerator.bit_length(), value.denominator.bit_length()) > 60
    return str(
        mpmath.nstr(context(64).mpf(value.numerator) / value.denominator, 8) if long else value
    )


def _value(tape: Tape, values: Sequence[Rational]) -> Any:
    """Evaluate exactly if possible, or else well enough to tell the sign; None if undefined."""
    try:
        return tape.over(EXACT)(values)[0]
    except ZeroDivisionError:
        return None
    except IrrationalError:
        iv = interval_context(2 * _size(values) + 400)
        try:
            (enclosure,) = _enclose(tape, values, iv)
        except (ValueError, ArithmeticError):
            return None
        return 0 if 0 in enclosure else mpmath.mp.make_mpf(enclosure._mpi_[0])


def _enclose(tape: Tape, values: Sequence[Rational], iv: Context) -> list[Real]:
    arithmetic = intervals(iv)
    return tape.over(arithmetic)([arithmetic.number(value) for value in values])


def _size(values: Sequence[Rational]) -> int:
    return sum(x.numerator.bit_length() + x.denominator.bit_length() for x in values)


class Evaluator:
    """A closed form, prepared for evaluating many times."""

    def __init__(self, form: ClosedForm) -> None:
        groups = (form.valid, InputError), (form.defined, UndefinedPriorError)
        self.check = Checker(form.arguments, (*groups, (form.proper, ImproperPriorError)))
        # B01 is a product of rising factorials (start, length), powers, and an exponential.
        rising: Counter[tuple[sp.Expr, sp.Expr]] = Counter()
        powers = list(form.powers)
        for sign, updates in ((1, form.null), (-1, form.full)):
            for update in updates:
                start, counts = update.hyperparameters, update.counts
                if update.shape == "rate":
                    rising[start[0], counts[0]] += sign
                    powers.append((start[1] / (start[1] + counts[1]), sign * start[0]))
                    powers.append((start[1] + counts[1], -sign * counts[0]))
                    continue
                rising[sp.Add(*start), sp.Add(*counts)] -= sign
                for pair in zip(start, counts, strict=True):
                    rising[pair] += sign
        self.signs = [sign for sign in rising.values() if sign]
        pairs = [*(pair for pair, sign in rising.items() if sign), *powers]
        outputs = [x for pair in pairs for x in pair]
        self.factors = record(form.arguments, outputs, form.definitions)
        self.exact_factors = self.factors.over(EXACT)
        self.remainder = record(form.arguments, [form.exposure + form.gaussian], form.definitions)
        self.exact_remainder = self.remainder.over(EXACT)

    def __call__(
        self, values: Sequence[Rational], digits: int
    ) -> tuple[Rational | None, Callable[[], Estimate]]:
        """Return B01 if it is a cheap rational, and a function that gives its logarithm."""
        self.check(values)
        bits = bits_for(digits)
        try:
            factors = self.exact_factors(values)
        except IrrationalError:
            factors = None
        except ZeroDivisionError:
            raise UndefinedPriorError(
                "at these constants the data cannot tell the parameters apart"
            ) from None
        ratio = None if factors is None else self._rational(factors, values, bits)
        if ratio is not None:
            return ratio, lambda: log_of_rational(ratio, bits, ROUTE)
        estimate = self._enclosed(factors, values, bits)
        return None, lambda: estimate

    def _rational(self, factors: list[Rational], values: Sequence[Rational], bits: int) -> Any:
        top, bottom, budget = 1, 1, 200_000 + 400 * bits
        pairs = iter(factors)
        signs = iter(self.signs)
        for base, exponent in zip(pairs, pairs, strict=True):
            p, q, length, sign = (
                base.numerator,
                base.denominator,
                exponent.numerator,
                next(signs, 0),
            )
            if not length or (not sign and p == q):
                continue
            budget -= abs(length) * (p + q * abs(length)).bit_length()
            if exponent.denominator != 1 or budget < 0:
                return None
            if sign:
                upper, lower = _product(int(p), int(q), int(length)), q**length
            else:
                upper, lower, sign = p, q, length
            if sign < 0:
                upper, lower, sign = lower, upper, -sign
            top *= upper if sign == 1 else upper**sign
            bottom *= lower if sign == 1 else lower**sign
        try:
            return None if self.exact_remainder(values)[0] else mpq(top, bottom)
        except ArithmeticError:
            return None

    def _enclosed(
        self, factors: list[Rational] | None, values: Sequence[Rational], bits: int
    ) -> Estimate:
        """Raise the precision until an enclosure of log B01 is tight, absolutely and relatively."""
        working, ceiling = bits + 64, 2 * bits + 8 * _size(values) + 2_000
        while True:
            iv = interval_context(working)
            try:
                total = _enclose(self.remainder, values, iv)[0] + self._log_factors(
                    factors, values, iv
                )
            except OverflowError:
                raise UnsupportedError("a number in the calculation is too large") from None
            except (
                ValueError,
                ZeroDivisionError,
            ):  # An enclosure strayed out of a function's domain.
                total = iv.mpf(["-inf", "inf"])
            mp = context(iv.prec + 8)
            low, high = (mp.make_mpf(end) for end in total._mpi_)
            scale = min(1, abs(low), abs(high)) if low * high > 0 else 0
            if high - low <= mp.ldexp(scale, -bits):
                return Estimate((low + high) / 2, high - low, ROUTE)
            if working >= ceiling:
                if high - low < mp.ldexp(
                    1, -bits
                ):  # B01 is one, as far as any input this long can show.
                    return Estimate(mp.zero, 2 * max(abs(low), abs(high)), ROUTE)
                raise UndefinedPriorError("the Bayes factor is not defined at these values")
            lost = mp.mag((high - low) / scale) + bits + 32 if scale else working
            working += int(min(lost, ceiling))

    def _log_factors(
        self, factors: list[Rational] | None, values: Sequence[Rational], iv: Context
    ) -> Real:
        arithmetic = intervals(iv)
        numbers = _enclose(self.factors, values, iv) if factors is None else factors
        lift = (lambda x: x) if factors is None else arithmetic.number
        gammas: list[tuple[Any, int]] = []
        total, pairs, signs = iv.zero, iter(numbers), iter(self.signs)
        for base, exponent in zip(pairs, pairs, strict=True):
            if sign := next(signs, 0):
                gammas += [(base + exponent, sign), (base, -sign)]
            elif exponent != 0:
                total += lift(exponent) * arithmetic.functions["log"](lift(base), None)
        if factors is not None:  # Equal rationals cancel; equal enclosures need not.
            merged: Counter[Rational] = Counter()
            for argument, times in gammas:
                merged[argument] += times
            gammas = [pair for pair in merged.items() if pair[1]]
        log_gamma = arithmetic.functions["loggamma"]
        return total + sum(times * log_gamma(lift(argument), None) for argument, times in gammas)


def _product(start: int, step: int, length: int) -> Any:
    """Multiply an arithmetic progression, by halves so that the operands stay balanced."""
    if length <= 64:
        return mpz(math.prod(range(start, start + step * length, step)))
    half = length // 2
    return _product(start, step, half) * _product(start + step * half, step, length - half)
