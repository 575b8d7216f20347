"""Statements about the sign of an expression, and the regions that they carve out."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Generic, Literal, NamedTuple, TypeAlias, TypeVar

import sympy as sp

from symprior.exact import Rational

Relation: TypeAlias = Literal[">", ">=", "=", "!="]
Signs: TypeAlias = frozenset[int]
T = TypeVar("T")

ANY_SIGN: Signs = frozenset({-1, 0, 1})
SIGNS: dict[Relation, Signs] = {
    ">": frozenset({1}),
    ">=": frozenset({0, 1}),
    "=": frozenset({0}),
    "!=": frozenset({-1, 1}),
}
_OPPOSITE: dict[Relation, Relation] = {">": ">=", ">=": ">", "=": "!=", "!=": "="}


class Statement(NamedTuple, Generic[T]):
    """`expression` stands in `relation` to zero."""

    expression: T
    relation: Relation


Fact: TypeAlias = Statement[sp.Expr]


def negation(fact: Fact) -> Fact:
    return Statement(-fact.expression, _OPPOSITE[fact.relation])


def trichotomy(expression: sp.Expr) -> tuple[Fact, ...]:
    return Statement(expression, ">"), Statement(-expression, ">"), Statement(expression, "=")


def symbolic(number: Rational) -> sp.Rational:
    return sp.Rational(int(number.numerator), int(number.denominator))


def ordered(expressions: Iterable[sp.Basic]) -> list[sp.Expr]:
    """Sort, small before large, so that no verdict depends on the order of a set."""
    return list(sp.ordered(set(expressions)))


@dataclass(frozen=True)
class Region:
    """The real points at which every fact holds and every one of `integers` is whole."""

    facts: tuple[Fact, ...] = ()
    integers: frozenset[sp.Expr] = frozenset()

    def where(self, *facts: Fact) -> "Region":
        return replace(self, facts=tuple(dict.fromkeys((*self.facts, *facts))))

    @property
    def symbols(self) -> set[sp.Symbol]:
        parts = (*(fact.expression for fact in self.facts), *self.integers)
        return {symbol for part in parts for symbol in part.free_symbols}

    def is_whole(self, expression: sp.Expr) -> bool:
        """Say whether `expression` is certainly an integer throughout the region."""
        if expression.is_Integer or expression in self.integers:
            return True
        if expression.is_Pow:
            power = expression.exp
            return bool(power.is_Integer and power > 0) and self.is_whole(expression.base)
        if expression.is_Add or expression.is_Mul:
            return all(map(self.is_whole, expression.args))
        return isinstance(expression, sp.floor | sp.ceiling)
