"""Putting expressions into useful forms, in bounded time."""

from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass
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
    factors = []
    for factor in sp.Mul.make_args(rest):
        base, exponent = factor.as_base_exp()
        if base.is_Add and exponent.is_Integer and _reads_better_negated(base):
            number, factor = number * (-1) ** exponent, (-base) ** exponent
        factors.append(factor)
    return number * sp.Mul(*factors)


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


def powers_of(logarithm: sp.Expr) -> dict[sp.Expr, sp.Expr]:
    """Return the bases and exponents of exp(logarithm), whose logs are of positive products."""
    powers: dict[sp.Expr, sp.Expr] = {}
    for term in sp.Add.make_args(logarithm):
        logs = [f for f in sp.Mul.make_args(term) if isinstance(f, sp.log | sp.loggamma)]
        if len(logs) != 1:
            powers[sp.E] = powers.get(sp.E, 0) + term
            continue
        (argument,), power = logs[0].args, term / logs[0]
        if isinstance(logs[0], sp.loggamma):
            argument = sp.gamma(argument, evaluate=bool(argument.is_Integer and argument < 20))
        signed = argument.could_extract_minus_sign() and argument.is_Mul
        for base, own in {argument: 1}.items() if signed else argument.as_powers_dict().items():
            for factor in base.primitive() if base.is_Add else (base,):
                powers[factor] = powers.get(factor, 0) + power * own
    return powers


def exponential(logarithm: sp.Expr) -> sp.Expr:
    """Return exp(logarithm) as a product of powers."""
    return sp.Mul(*(base**power for base, power in powers_of(logarithm).items()))


def varying(product: sp.Expr, variables: Iterable[sp.Symbol]) -> sp.Expr:
    """Drop the factors that are constant in `variables`."""
    own = set(variables)
    return sp.Mul(*(f for f in sp.Mul.make_args(product) if f.free_symbols & own))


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


@dataclass(frozen=True)
class Monomial:
    """constant * prod(base[index] ** power), over some list of bases."""

    constant: sp.Expr
    powers: tuple[tuple[int, sp.Expr], ...] = ()

    def __mul__(self, other: "Monomial") -> "Monomial":
        powers = dict(self.powers)
        for index, power in other.powers:
            powers[index] = powers.get(index, 0) + power
        kept = sorted((index, power) for index, power in powers.items() if power != 0)
        return Monomial(self.constant * other.constant, tuple(kept))

    def __pow__(self, exponent: sp.Expr) -> "Monomial":
        powers = tuple((index, power * exponent) for index, power in self.powers)
        return Monomial(self.constant**exponent, powers)


class Basis:
    """Positive expressions in `variables`, as products of whose powers others can be written.

    `dependent` eliminates the variables that others fix, such as the last cell of a simplex.
    """

    def __init__(
        self,
        bases: Mapping[int, sp.Expr],
        variables: Set[sp.Symbol],
        dependent: Mapping[sp.Symbol, sp.Expr],
    ) -> None:
        self.variables, self.dependent = variables, dependent
        self.known: dict[sp.Expr, Monomial] = {}
        for index, expression in bases.items():
            base, power = expression.as_base_exp()
            self.known[base] = Monomial(sp.S.One, ((index, 1 / power),))
        self.sums = {base.xreplace(dependent): value for base, value in self.known.items()}

    def monomial(self, expression: sp.Expr) -> Monomial | None:
        """Write `expression` as a monomial in the bases, if it is one."""
        if expression in self.known:
            return self.known[expression]
        if expression.free_symbols.isdisjoint(self.variables):
            return Monomial(expression)
        if expression.is_Mul:
            product = Monomial(sp.S.One)
            for factor in expression.args:
                if (part := self.monomial(factor)) is None:
                    return None
                product *= part
            return product
        if expression.is_Pow and expression.exp.free_symbols.isdisjoint(self.variables):
            base = self.monomial(expression.base)
            return None if base is None else base**expression.exp
        return self._of_sum(expression) if expression.is_Add else None

    def _of_sum(self, total: sp.Add) -> Monomial | None:
        reduced = total.xreplace(self.dependent)
        for sign in (1, -1):
            if sign * reduced in self.sums:
                return Monomial(sp.Integer(sign)) * self.sums[sign * reduced]
        factored = tidy(reduced)
        if not factored.is_Add:
            return self.monomial(factored)
        content, primitive = factored.primitive()
        if content == 1 and factored == total:
            return None
        rest = self._of_sum(primitive) if primitive != total else None
        return None if rest is None else Monomial(content) * rest
