"""Writing an expression as a product of powers of given bases."""

from collections.abc import Mapping, Set
from dataclasses import dataclass

import sympy as sp

from symprior.algebra.forms import tidy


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
