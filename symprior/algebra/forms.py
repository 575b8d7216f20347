"""Putting expressions into useful forms, in bounded time."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import chain, count

import sympy as sp

from symprior.algebra.size import degree, is_small
from symprior.exact import Rational


@lru_cache(maxsize=4096)
def tidy(expression: sp.Expr, terms: int = 2_000) -> sp.Expr:
    """Factor `expression` if that is sure to be quick, writing 1 - p rather than -(p - 1)."""
    expression = sp.sympify(expression, strict=True)
    if expression.is_Atom or len(expression.free_symbols) > 14 or not is_small(expression, terms):
        return expression
    # Factoring needs a prime beyond any coefficient, which for long numbers takes too long to find.
    numbers = expression.atoms(sp.Rational)
    if (bits := sum((abs(x.p) * x.q).bit_length() for x in numbers) * degree(expression)) > 4_000:
        return expression
    factored = sp.factor(expression) if bits < 600 else sp.factor_terms(sp.cancel(expression))
    number, rest = factored.as_coeff_Mul()
    powers = [factor.as_base_exp() for factor in sp.Mul.make_args(rest)]
    sums = [k for k, (base, exponent) in enumerate(powers) if base.is_Add and exponent.is_Integer]
    flips = {k for k in sums if _reads_better_negated(powers[k][0])}
    # Where a minus sign would be left in front, one difference takes it in.
    if number * (-1) ** sum(abs(powers[k][1]) for k in flips) < 0:
        differences = [k for k in sums if powers[k][1] % 2 and _is_difference(powers[k][0])]
        flips ^= set(sorted(differences, key=flips.__contains__)[:1])
    signs = [-1 if k in flips else 1 for k in range(len(powers))]
    number *= (-1) ** sum(abs(powers[k][1]) for k in flips)
    return number * sp.Mul(*((s * b) ** n for s, (b, n) in zip(signs, powers, strict=True)))


def _is_difference(total: sp.Add) -> bool:
    return any(term.could_extract_minus_sign() for term in total.args)


def _reads_better_negated(total: sp.Add) -> bool:
    constant, rest = total.as_coeff_Add()
    return bool(constant == -1 and all(term.is_Symbol for term in sp.Add.make_args(rest)))


def shorter(expression: sp.Expr) -> sp.Expr:
    """Return `expression` factored, unless that makes it longer."""
    factored = tidy(expression, 400)
    return (
        factored if factored != expression and _size(factored) <= _size(expression) else expression
    )


def _size(expression: sp.Expr) -> int:
    return sum(1 for _ in sp.preorder_traversal(expression))


def as_sympy(number: Rational) -> sp.Rational:
    return sp.Rational(int(number.numerator), int(number.denominator))


def symbols_of(expressions: Iterable[sp.Basic]) -> set[sp.Symbol]:
    return {symbol for expression in expressions for symbol in expression.free_symbols}


def written_out(
    expression: sp.Basic, definitions: Iterable[tuple[sp.Symbol, sp.Expr]], factor: bool = False
) -> sp.Basic:
    """Replace named intermediates by their values, taking no sample to be empty."""
    values: dict[sp.Symbol, sp.Expr] = {}
    for symbol, value in definitions:
        value = sp.S.Zero if value.is_Piecewise else value.xreplace(values)
        values[symbol] = shorter(value) if factor else value
    return expression.xreplace(values)


class Names:
    """Collects named intermediates, whose names clash neither with the user's nor each other."""

    def __init__(self, taken: Iterable[sp.Symbol]) -> None:
        self.taken = {symbol.name for symbol in taken}
        self.definitions: dict[sp.Symbol, sp.Expr] = {}
        self._by_value: dict[sp.Expr, sp.Symbol] = {}

    def fresh(self, stem: str) -> sp.Symbol:
        joint = "_" * stem[-1].isdigit()
        options = chain([stem], (f"{stem}{joint}{k}" for k in count()))
        name = next(option for option in options if option not in self.taken)
        self.taken.add(name)
        return sp.Symbol(name)

    def define(self, stem: str, value: sp.Expr) -> sp.Symbol:
        symbol = self._by_value[value] = self.fresh(stem)
        self.definitions[symbol] = value
        return symbol

    def short(self, stem: str, value: sp.Expr) -> sp.Expr:
        """Name `value`, unless it has a name or is too short to need one."""
        if all(part.is_Atom for part in value.args) and len(value.args) < 3:
            return value
        return self._by_value.get(value) or self.define(stem, value)


def derivatives(expression: sp.Expr, variables: Iterable[sp.Symbol]) -> list[sp.Expr]:
    present = expression.free_symbols
    return [expression.diff(x) if x in present else sp.S.Zero for x in variables]
