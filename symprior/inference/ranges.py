"""The limits of one variable within a region, so that integrals can be taken one at a time."""

from collections.abc import Iterator
from itertools import combinations, pairwise
from typing import NamedTuple

import sympy as sp

from symprior.errors import UnsupportedError
from symprior.verify.facts import Fact, Region, Relation, Statement, ordered
from symprior.verify.functions import domain
from symprior.verify.prove import is_empty, prove
from symprior.verify.sample import zeros


class Span(NamedTuple):
    """The open interval of `x` from `low` to `high`, at each point of the region `outside`."""

    x: sp.Symbol
    low: sp.Expr
    high: sp.Expr
    outside: Region

    @property
    def region(self) -> Region:
        sides = (self.x - self.low, self.high - self.x)
        return self.outside.where(*(Statement(s, ">") for s in sides if not s.has(sp.oo, -sp.oo)))

    @property
    def middle(self) -> sp.Expr:
        if self.low is -sp.oo:
            return sp.S.Zero if self.high is sp.oo else self.high - 1
        return self.low + 1 if self.high is sp.oo else (self.low + self.high) / 2


def surely(expression: sp.Expr, relation: Relation, region: Region) -> bool:
    return prove(Statement(expression, relation), region, depth=1)


def spans(x: sp.Symbol, region: Region, cuts: tuple[sp.Expr, ...] = ()) -> list[Span]:
    """Cover the region, but for a null set, by intervals of `x` in which no cut is zero."""
    own = [fact for fact in region.facts if fact.expression.has(x) and fact.relation != "!="]
    needs = [*(need for fact in own for need in domain(fact.expression)), *own]
    outside = Region(tuple(f for f in region.facts if not f.expression.has(x)), region.integers)
    marks = ordered(z for e in (*(need.expression for need in needs), *cuts) for z in zeros(e, x))
    found = []
    for part, edges in _arrangements(marks, outside):
        for low, high in pairwise([-sp.oo, *edges, sp.oo]):
            span = Span(x, low, high, part)
            if not is_empty(span.region) and _is_inside(span, needs):
                for cut in cuts:
                    if not surely(cut, "!=", span.region):
                        raise UnsupportedError(f"cannot find every {x} at which {cut} is zero")
                found.append(span)
    return found


def _arrangements(marks: list[sp.Expr], region: Region) -> Iterator[tuple[Region, list[sp.Expr]]]:
    """Split the region until the marks that are real keep one order, and yield them in it."""
    needs = {mark: domain(mark) for mark in marks}
    unsure = [e for own in needs.values() for e, _ in own if not _has_sign(e, region)]
    if not unsure:
        marks = [mark for mark in marks if all(surely(*need, region) for need in needs[mark])]
        unsure = [a - b for a, b in combinations(marks, 2) if not _has_sign(a - b, region)]
    if not unsure:
        rank = {a: sum(surely(a - b, ">=", region) for b in marks) for a in marks}
        yield region, sorted(marks, key=rank.__getitem__)
        return
    for side in (unsure[0], -unsure[0]):
        if (half := region.where(Statement(side, ">"))) == region:
            raise UnsupportedError(f"cannot tell the sign of {side}")
        if not is_empty(half):
            yield from _arrangements(marks, half)


def _is_inside(span: Span, needs: list[Fact]) -> bool:
    """Say whether the needs hold throughout the span or nowhere in it; nothing else will do."""
    for expression, relation in needs:
        if not surely(expression, relation, span.region):
            if surely(-expression, ">=", span.region):
                return False
            raise UnsupportedError(f"cannot find every {span.x} with {expression} {relation} 0")
    return True


def _has_sign(expression: sp.Expr, region: Region) -> bool:
    return any(surely(side, ">=", region) for side in (expression, -expression))
