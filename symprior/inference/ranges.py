"""The limits of one variable within a region, so that integrals can be taken one at a time."""

from functools import cmp_to_key
from itertools import pairwise
from typing import NamedTuple

import sympy as sp

from symprior.errors import UnsupportedError
from symprior.verify.facts import Region, Statement, ordered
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


def surely(expression: sp.Expr, relation: str, region: Region) -> bool:
    return prove(Statement(expression, relation), region, depth=1)  # type: ignore[arg-type]


def spans(x: sp.Symbol, region: Region, cuts: tuple[sp.Expr, ...] = ()) -> list[Span]:
    """Cover the region, but for a null set, by intervals of `x` in which no cut is zero."""
    own = [fact for fact in region.facts if fact.expression.has(x) and fact.relation != "!="]
    outside = Region(tuple(f for f in region.facts if not f.expression.has(x)), region.integers)
    edges = [need.expression for fact in own for need in domain(fact.expression)]
    marks = [z for e in (*(fact.expression for fact in own), *edges, *cuts) for z in zeros(e, x)]
    return _between(x, ordered(marks), Region(tuple(own)), outside, cuts)


def _between(
    x: sp.Symbol, marks: list[sp.Expr], own: Region, outside: Region, cuts: tuple[sp.Expr, ...]
) -> list[Span]:
    for i, a in enumerate(marks):  # Where the order of two marks varies, take each order in turn.
        unsure = [
            need.expression
            for need in domain(a)
            if not surely(need.expression, "!=", outside) or not surely(*need, outside)
        ]
        unsure = [e for e in unsure if not _has_sign(e, outside)]
        if not unsure and not all(surely(*need, outside) for need in domain(a)):
            return _between(x, marks[:i] + marks[i + 1 :], own, outside, cuts)
        unsure += [a - b for b in marks[:i] if not unsure and not _has_sign(a - b, outside)]
        for gap in unsure[:1]:
            halves = (outside.where(Statement(side, ">")) for side in (gap, -gap))
            return [
                s
                for half in halves
                if half != outside and not is_empty(half)
                for s in _between(x, marks, own, half, cuts)
            ]
    marks = sorted(marks, key=cmp_to_key(lambda a, b: 1 if surely(a - b, ">=", outside) else -1))
    found = []
    for low, high in pairwise([-sp.oo, *marks, sp.oo]):
        span = Span(x, low, high, outside)
        needs = [*(need for fact in own.facts for need in domain(fact.expression)), *own.facts]
        for i, need in enumerate(needs):
            if not surely(*need, span.region):
                if not is_empty(span.region.where(*needs[: i + 1])) and not surely(
                    -need.expression, ">=", span.region
                ):
                    raise UnsupportedError(
                        f"cannot find the range of {x} in which {need.expression} {need.relation} 0"
                    )
                break
        else:
            if is_empty(span.region):
                continue
            for cut in cuts:
                if not surely(cut, "!=", span.region):
                    raise UnsupportedError(f"cannot find the values of {x} at which {cut} is zero")
            found.append(span)
    return found


def _has_sign(expression: sp.Expr, region: Region) -> bool:
    return any(surely(side, ">=", region) for side in (expression, -expression))
