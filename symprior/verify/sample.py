"""Seeded points of a region: simple ones, extreme ones, and ones beside its landmarks."""

import math
import random
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import combinations, islice, product
from typing import TypeAlias

import sympy as sp
from gmpy2 import mpq

from symprior.algebra.deadline import TooLarge
from symprior.algebra.size import degree, is_small
from symprior.exact import Rational
from symprior.verify.cells import real_roots, simplest_between
from symprior.verify.enclose import NoValue, Value, enclose, ends, signs
from symprior.verify.facts import SIGNS, Fact, Region, Statement, ordered
from symprior.verify.functions import exp_of, is_undefined, raised, substitute

Point: TypeAlias = dict[sp.Symbol, Rational]

SIMPLE = tuple(map(mpq, ("1", "0", "2", "-1", "1/2", "3", "-2", "1/3", "-1/2", "1/4", "10")))
_EXPONENTS = (1, 2, 3, 4, 6, 9, 13, 20, 30, 45, 70, 120, 320)
_MARKS = 14


def holds(fact: Fact, values: dict[sp.Symbol, Value], bits: int = 128) -> bool | None:
    """Say whether `fact` is true at a point, or None if the enclosure cannot tell."""
    try:
        possible = signs(enclose(fact.expression, values, bits))
    except NoValue:
        return False
    allowed = possible & SIGNS[fact.relation]
    return None if allowed and allowed != possible else bool(allowed)


def bit_size(numbers: Iterable[Rational]) -> int:
    return max((int(max(abs(n.numerator), n.denominator)).bit_length() for n in numbers), default=1)


@lru_cache(maxsize=4096)
def zeros(expression: sp.Expr, x: sp.Symbol, approximate: bool = False) -> tuple[sp.Expr, ...]:
    """Return values of `x` at which `expression` may vanish: those that are easy to find."""
    if not expression.has(x):
        return ()
    if expression.is_Mul or expression.is_Pow:
        parts = expression.args if expression.is_Mul else [expression.base]
        return tuple(dict.fromkeys(z for part in parts for z in zeros(part, x, approximate)))
    if expression.is_polynomial(x) and not (slope := expression.diff(x)).has(x):
        return (-substitute(expression, {x: sp.S.Zero}) / slope,) if slope != 0 else ()
    if expression.is_rational_function(x):
        if not is_small(expression, 200):
            return ()
        top = sp.Poly(sp.together(expression).as_numer_denom()[0], x)
        factors = top.factor_list()[1] if top.degree() > 1 and top.domain != sp.EX else [(top, 1)]
        return tuple(z for factor, _ in factors for z in _roots(factor, approximate))
    with suppress(TooLarge):
        return tuple(z for z in _zeros_through(expression, x, approximate) if not is_undefined(z))
    return ()


def _zeros_through(expression: sp.Expr, x: sp.Symbol, approximate: bool) -> list[sp.Expr]:
    """Solve for a function of `x` first, and then undo that function."""
    unknown = sp.Symbol(f"#{x.name}")
    parts = [p for p in expression.atoms(sp.Function, sp.Pow) if not p.is_rational_function(x)]
    logs = expression.as_independent(x, as_Add=True)[1].as_coefficients_dict()
    if len(logs) > 1 and all(isinstance(t, sp.log) and abs(c) <= 4 for t, c in logs.items()):
        joined = sp.Mul(*(raised(term.args[0], c) for term, c in logs.items()))
        return list(zeros(joined - exp_of(-expression.as_independent(x)[0]), x, approximate))
    for part in ordered(part for part in parts if part.has(x)):
        outer = substitute(expression, {part: unknown})
        if part.is_Pow and part.base == x and part.exp.is_Rational:
            root = sp.Symbol(unknown.name, positive=True)
            outer = substitute(expression, {x: raised(root, part.exp.q)}).xreplace({root: unknown})
            if outer.is_rational_function(unknown):
                return [raised(z, part.exp.q) for z in zeros(outer, unknown, approximate)]
        elif not outer.has(x) and outer != unknown:
            undone = [e for z in zeros(outer, unknown, approximate) for e in _undo(part, z)]
            return [z for e in undone if not is_undefined(e) for z in zeros(e, x, approximate)]
        elif outer == unknown:
            return [z for e in _undo(part, sp.S.Zero) if not is_undefined(e) for z in zeros(e, x)]
    return []


def _roots(polynomial: sp.Poly, approximate: bool) -> tuple[sp.Expr, ...]:
    order, terms = polynomial.degree(), polynomial.all_coeffs()
    if order < 2:
        return (-terms[1] / terms[0],) if order == 1 else ()
    if order == 2:
        a, b, c = terms
        roots = [(-b + s * sp.sqrt(sp.expand(b**2 - 4 * a * c))) / (2 * a) for s in (1, -1)]
    elif not any(terms[1:-1]):
        ratio, power = terms[-1] / terms[0], sp.Rational(1, order)
        roots = [(-ratio) ** power, -((ratio if order % 2 else -ratio) ** power)]
    elif approximate and all(term.is_Rational for term in terms):
        isolated = real_roots([polynomial.to_field()])
        for root, _ in product(isolated, range(60)):
            root.halve()
        roots = [root.low for root in isolated]
    else:
        roots = []
    return tuple(root for root in roots if not is_undefined(root))


def _undo(part: sp.Expr, value: sp.Expr) -> list[sp.Expr]:
    """Return expressions that vanish where `part` equals `value`."""
    inner = part.args[0]
    if isinstance(part, sp.log):
        return [inner - exp_of(value)]
    if isinstance(part, sp.exp):
        return [inner - sp.log(value)]
    if isinstance(part, sp.Abs):
        return [inner - value, inner + value]
    if part.is_Pow and part.exp.is_Rational:
        return [inner - raised(value, 1 / part.exp)]
    if part.is_Pow:
        return [part.exp * sp.log(inner) - sp.log(value)]
    return [inner]


def charts(
    region: Region, solved: dict[sp.Symbol, sp.Expr] | None = None
) -> Iterator[dict[sp.Symbol, sp.Expr]]:
    """Yield ways to satisfy the region's equations, each giving some variables by the others."""
    solved = solved or {}
    equations = [substitute(e, solved) for e, relation in region.facts if relation == "="]
    equations = sorted((e for e in equations if e.free_symbols), key=degree)
    if not equations:
        yield solved
        return
    first, rest = (
        equations[0],
        Region(tuple(Statement(e, "=") for e in equations[1:]), region.integers),
    )
    options = [
        (x, value) for x in reversed(ordered(first.free_symbols)) for value in zeros(first, x)
    ]
    options.sort(
        key=lambda o: (
            o[0] in region.integers,
            not o[1].is_rational_function(),
            len(zeros(first, o[0])),
        )
    )
    if not options:
        yield from charts(rest, solved)
    for x, value in options:
        with suppress(TooLarge):
            yield from charts(
                rest, {y: substitute(e, {x: value}) for y, e in solved.items()} | {x: value}
            )


class Sampler:
    """Draws the free variables of a chart one by one, each within the bounds known so far."""

    def __init__(
        self,
        region: Region,
        symbols: Iterable[sp.Symbol],
        solved: dict[sp.Symbol, sp.Expr],
        landmarks: Iterable[sp.Expr] = (),
    ) -> None:
        self.region, self.solved = region, solved
        self.free = ordered({*symbols, *region.symbols} - set(solved))
        self._random = random.Random(0)
        self._facts: dict[sp.Symbol, list[Fact]] = {}
        self._marks: dict[sp.Symbol, list[sp.Expr]] = {}
        facts = [Statement(substitute(e, solved), r) for e, r in region.facts if r != "="]
        marks = [substitute(mark, solved) for mark in landmarks]
        for x in reversed(self.free):
            own = self._facts[x] = [fact for fact in facts if fact.expression.has(x)]
            facts = [fact for fact in facts if fact not in own] + _shadows(own, x)
            edges = [z for fact in own for z in zeros(fact.expression, x, True)]
            inside = [z for mark in marks for z in zeros(mark, x, True)]
            self._marks[x] = list(dict.fromkeys(edges + inside))[: 2 * _MARKS]
            meetings = [a - b for a, b in combinations(self._marks[x], 2)]
            meetings += [p.base for z in self._marks[x] for p in ordered(z.atoms(sp.Pow))]
            meetings = [m for m in dict.fromkeys(meetings) if m.free_symbols and is_small(m, 30)]
            marks = [mark for mark in marks if not mark.has(x)] + meetings[:_MARKS]

    def values(self, point: Point, bits: int) -> dict[sp.Symbol, Value] | None:
        """Complete a point with the solved variables; return None if it is outside the region."""
        try:
            values = point | {x: enclose(e, point, bits) for x, e in self.solved.items()}
            wholes = [ends(enclose(e, values, bits)) for e in self.region.integers]
        except NoValue:
            return None
        if any(low != high or low.denominator != 1 for low, high in wholes):
            return None
        return None if any(holds(f, values, bits) is False for f in self.region.facts) else values

    def grid(self) -> Iterator[Point]:
        """Yield the points with the simplest coordinates first, inside the region or not."""
        width = max(2, min(len(SIMPLE), int(400 ** (1 / max(len(self.free), 1)))))
        indices = islice(product(range(width), repeat=len(self.free)), 400)
        for index in sorted(indices, key=sum):
            yield {x: SIMPLE[i] for x, i in zip(self.free, index, strict=True)}

    def draws(self, count: int, wild: bool = False) -> Iterator[Point]:
        """Yield up to `count` random points; wild ones go to extremes and crowd the landmarks."""
        for _ in range(count if self.free else 1):
            point: Point = {}
            for x in self.free:
                marks = sorted(set(self._marks_at(x, point)))
                for _ in range(30):
                    value = self._candidate(marks, wild and self._random.random() < 0.7)
                    if x in self.region.integers:
                        value = mpq(self._random.choice((math.floor, math.ceil))(value))
                    point[x] = value
                    bits = 64 + 2 * bit_size(point.values())
                    if all(holds(fact, point, bits) is not False for fact in self._facts[x]):
                        break
                else:
                    break
            else:
                yield point

    def _marks_at(self, x: sp.Symbol, point: Point) -> Iterator[Rational]:
        for mark in self._marks[x]:
            with suppress(NoValue):
                low, high = ends(enclose(mark, point, 256))
                value = low if low == high else simplest_between(low, high)
                if bit_size([value]) < 45_000:
                    yield value

    def _candidate(self, marks: Sequence[Rational], wild: bool) -> Rational:
        pick = self._random
        kind, gap = pick.random(), pick.randrange(len(marks) + 1)
        low = marks[gap - 1] if gap else None
        high = marks[gap] if gap < len(marks) else None
        fraction = mpq(pick.randrange(1, 1000), 1000)
        if wild and kind < 0.6:
            centre = pick.choice([mpq(0), *marks])
            size = mpq(10) ** (pick.choice((-1, 1)) * pick.choice(_EXPONENTS))
            size *= pick.choice((1, 1, abs(centre) or 1)) * pick.choice((1, 1, fraction))
            return centre + pick.choice((-1, 1)) * size
        if kind < 0.15:
            return pick.choice(SIMPLE)
        if kind < 0.25 or kind > 0.9:
            return pick.choice(marks) if marks and kind < 0.25 else simplest_between(low, high)
        if low is not None and high is not None:
            width = (high - low) / 2000
            middle = low + (high - low) * fraction
            return simplest_between(middle - width, middle + width)
        edge = low if low is not None else high
        step = fraction * pick.choice((1, 3, 10, 30, max(1, abs(edge or 0))))
        if edge is None:
            return pick.choice((-1, 1)) * step
        return edge + (step if low is not None else -step)


def _shadows(facts: list[Fact], x: sp.Symbol) -> list[Fact]:
    """Return what the linear bounds on `x` demand of the other variables."""
    slopes = {fact: fact.expression.diff(x) for fact in facts if fact.expression.is_polynomial(x)}
    slopes = {
        fact: s for fact, s in slopes.items() if s.is_Rational and s and fact.relation != "!="
    }
    pairs = [(f, g) for f, g in product(slopes, slopes) if slopes[f] > 0 > slopes[g]]
    return [
        Statement(
            sp.expand(f.expression / slopes[f] - g.expression / slopes[g]),
            ">" if ">" in (f.relation, g.relation) else ">=",
        )
        for f, g in pairs[:_MARKS]
    ]
