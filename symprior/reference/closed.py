"""Closed forms to any number of digits: as exact rationals where cheap, else by enclosure."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import reduce
from operator import imul
from typing import Any

import sympy as sp
from gmpy2 import mpz, xmpz

from symprior.algebra.evaluate import EXACT, IrrationalError, intervals, record
from symprior.algebra.log_gamma import log_gammas
from symprior.algebra.precision import Context, Real, bits_for, context, interval_context
from symprior.derive.closed_form import ClosedForm
from symprior.errors import (
    ImproperPriorError,
    InputError,
    UndefinedPriorError,
    UnsupportedError,
)
from symprior.exact import Rational
from symprior.reference.checker import Checker, bit_length, enclose
from symprior.reference.result import Estimate, Ratio, log_of_rational

ROUTE = "closed form"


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
        self.signs = [sign for sign in rising.values() if sign] + [0] * len(powers)  # 0: a power
        pairs = [*(pair for pair, sign in rising.items() if sign), *powers]
        outputs = [x for pair in pairs for x in pair]
        self.factors = record(form.arguments, outputs, form.definitions)
        self.exact_factors = self.factors.over(EXACT)
        self.remainder = record(form.arguments, [form.exposure + form.gaussian], form.definitions)
        self.exact_remainder = self.remainder.over(EXACT)

    def __call__(
        self, values: Sequence[Rational], digits: int
    ) -> tuple[Ratio | None, Callable[[], Estimate]]:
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

    def _rational(
        self, factors: list[Rational], values: Sequence[Rational], bits: int
    ) -> Ratio | None:
        """Multiply out, unless the integers would be longer than log gammas are slow."""
        powers: dict[Any, int] = {}
        budget = 60_000 + 400 * bits
        for sign, base, exponent in zip(self.signs, factors[::2], factors[1::2], strict=True):
            p, q, length = int(base.numerator), int(base.denominator), int(exponent.numerator)
            if not length or (not sign and p == q):
                continue
            budget -= abs(length) * (p + q * (length if sign else 1)).bit_length()
            if exponent.denominator != 1 or budget < 0:
                return None
            top = _product(p, q, length) if sign else p
            powers[top] = powers.get(top, 0) + (sign or length)
            # Hyperparameters mostly share a denominator, whose powers then cancel here.
            powers[q] = powers.get(q, 0) - (sign or 1) * length
        sides = [mpz(1), mpz(1)]
        for base, power in powers.items():
            sides[power < 0] *= base if abs(power) == 1 else mpz(base) ** abs(power)
        return None if self._has_remainder(values) else (sides[0], sides[1])

    def _has_remainder(self, values: Sequence[Rational]) -> bool:
        try:
            return bool(self.exact_remainder(values)[0])
        except ArithmeticError:
            return True

    def _enclosed(
        self, factors: list[Rational] | None, values: Sequence[Rational], bits: int
    ) -> Estimate:
        """Raise the precision until an enclosure of log B01 is tight, absolutely and relatively."""
        largest = max((int(abs(x)).bit_length() for x in values), default=0)
        working, ceiling = bits + largest + 24, 2 * bits + 8 * bit_length(values) + 2_000
        has_remainder = self._has_remainder(values)
        while True:
            iv = interval_context(working)
            try:
                total = self._log_factors(factors, values, iv)
                if has_remainder:
                    total += enclose(self.remainder, values, iv)[0]
            except OverflowError:
                raise UnsupportedError("a number in the calculation is too large") from None
            except (ValueError, ZeroDivisionError):
                # An enclosure strayed out of a function's domain.
                total = iv.mpf(["-inf", "inf"])
            mp = context(iv.prec + 8)
            low, high = (mp.make_mpf(end) for end in total._mpi_)
            scale = min(1, abs(low), abs(high)) if low * high > 0 else 0
            if high - low <= mp.ldexp(scale, -bits):
                return Estimate((low + high) / 2, high - low, ROUTE)
            if working >= ceiling:
                if high - low < mp.ldexp(1, -bits):
                    # B01 is one, as far as any input of this length can show.
                    return Estimate(mp.zero, 2 * max(abs(low), abs(high)), ROUTE)
                raise UndefinedPriorError("the Bayes factor is not defined at these values")
            lost = mp.mag((high - low) / scale) + bits + 32 if scale else working
            working += int(min(lost, ceiling))

    def _log_factors(
        self, factors: list[Rational] | None, values: Sequence[Rational], iv: Context
    ) -> Real:
        arithmetic = intervals(iv)
        numbers = enclose(self.factors, values, iv) if factors is None else factors
        lift: Callable[[Any], Real] = iv.convert if factors is None else arithmetic.number
        gammas: list[tuple[Any, int]] = []
        total = iv.zero
        for sign, base, exponent in zip(self.signs, numbers[::2], numbers[1::2], strict=True):
            if sign:
                gammas += [(base + exponent, sign), (base, -sign)]
            elif exponent != 0:
                total += lift(exponent) * arithmetic.functions["log"](lift(base), None)
        if factors is not None:
            return total + log_gammas(gammas, iv)
        log_gamma = arithmetic.functions["loggamma"]
        return total + sum(times * log_gamma(argument, None) for argument, times in gammas)


def _product(start: int, step: int, length: int) -> Any:
    """Multiply an arithmetic progression, by halves so that the operands stay balanced."""
    if length <= 100:
        return mpz(reduce(imul, range(start, start + step * length, step), xmpz(1)))
    half = length // 2
    return _product(start, step, half) * _product(start + step * half, step, length - half)
