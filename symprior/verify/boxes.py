"""Proof of an inequality by interval arithmetic, on ever smaller pieces of a bounded box."""

from contextlib import suppress
from functools import lru_cache

import sympy as sp
from gmpy2 import mpq

from symprior.exact import Rational
from symprior.verify.enclose import Interval, NoValue, enclose, interval, signs
from symprior.verify.facts import SIGNS, Fact, Region, ordered

_PIECES = 600
_BITS = 80


@lru_cache(maxsize=1024)
def holds_on_box(fact: Fact, region: Region) -> bool:
    symbols = ordered(fact.expression.free_symbols)
    ranges = [_range(x, region) for x in symbols]
    if not 0 < len(symbols) <= 3 or None in ranges:
        return False
    facts = [f for f in region.facts if f.expression.free_symbols <= set(symbols)]
    boxes = [([r for r in ranges if r is not None], 0)]
    for _ in range(_PIECES):
        box, depth = boxes.pop()
        values = {
            x: Interval(interval(low, _BITS).low, interval(high, _BITS).high)
            for x, (low, high) in zip(symbols, box, strict=True)
        }
        if not _settled(fact, facts, values):
            if depth > 16 * len(box):
                return False
            low, high = box[axis := depth % len(box)]
            for half in ((low, (low + high) / 2), ((low + high) / 2, high)):
                boxes.append(([*box[:axis], half, *box[axis + 1 :]], depth + 1))
        if not boxes:
            return True
    return False


def _settled(goal: Fact, facts: list[Fact], values: dict[sp.Symbol, Interval]) -> bool:
    for expression, relation in facts:
        with suppress(NoValue):
            if not signs(enclose(expression, values, _BITS)) & SIGNS[relation]:
                return True
    with suppress(NoValue):
        return signs(enclose(goal.expression, values, _BITS)) <= SIGNS[goal.relation]
    return False


def _range(x: sp.Symbol, region: Region) -> tuple[Rational, Rational] | None:
    lows: list[Rational] = []
    highs: list[Rational] = []
    for expression, relation in region.facts:
        constant, rest = expression.as_coeff_Add()
        slope, variable = rest.as_coeff_Mul()
        if variable == x and relation in (">", ">="):
            edge = -constant / slope
            (lows if slope > 0 else highs).append(mpq(edge.p, edge.q))
    return (max(lows), min(highs)) if lows and highs and max(lows) <= min(highs) else None
