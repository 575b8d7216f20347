"""The search for a counterexample. One is accepted only when enclosures leave no doubt."""

import math
import random
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, pairwise

import sympy as sp
from gmpy2 import mpq

from symprior.algebra.deadline import TooLarge
from symprior.algebra.size import is_small
from symprior.exact import Rational
from symprior.verify.cells import points_where_positive, simplest_between
from symprior.verify.enclose import NotReal, NoValue, Value, enclose, ends, magnitude, signs
from symprior.verify.facts import SIGNS, Fact, Region, Relation, Statement, ordered, symbolic
from symprior.verify.functions import BROKEN, GAMMAS, substitute
from symprior.verify.principal import differ_as_complex
from symprior.verify.prove import prove
from symprior.verify.sample import SIMPLE, Point, Sampler, bit_size, charts, holds

_AGREEMENT_BITS = 170  # Two sides agree if they are within 1e-51 of their size.
_EXACT_ATTEMPTS = 40


@dataclass(frozen=True)
class Counterexample:
    """A point, and each side's value there; None for a side that is not real."""

    point: dict[sp.Symbol, sp.Expr]
    left: Value | None
    right: Value | None
    difference: Value | None


class Search:
    """Looks for a point of `region` at which `left - right` breaks `relation`."""

    def __init__(self, left: sp.Expr, right: sp.Expr, relation: Relation, region: Region) -> None:
        self.sides, self.relation, self.region = (left, right), relation, region
        self.difference = left - right
        self.agreements = 0
        self.found: Counterexample | None = None
        self.near_miss: Counterexample | None = None  # The sides agree there to all bits tried.
        whole = sp.Tuple(left, right, *(fact.expression for fact in region.facts))
        self._symbols = whole.free_symbols
        self._most_bits = 2_500 if whole.has(*GAMMAS, sp.erf) else 100_000
        self._bits = 256 + 2 * bit_size(whole.atoms(sp.Rational))
        self._attempts = _EXACT_ATTEMPTS
        self._margins: list[tuple[Rational, Sampler, Point]] = []
        self._seen: set[object] = set()

    def quick(self) -> None:
        """Try simple and ordinary points."""
        for sampler in self._samplers:
            self._visit(sampler, sampler.grid(), 12)
            self._visit(sampler, sampler.draws(60), 12)

    def thorough(self) -> None:
        """Try special points, extremes, narrow cells, finer precision and local minima."""
        for sampler in self._samplers:
            self._visit(sampler, sampler.grid(), 100)
            self._visit(sampler, sampler.draws(120), 60)
            self._visit(sampler, sampler.draws(300, wild=True), 200)
        for marks in self._special():
            special = self.region.where(*(Statement(mark, "=") for mark in marks))
            for sampler in self._samplers_of(special):
                self._visit(sampler, chain(islice(sampler.grid(), 30), sampler.draws(10)), 8)
        for sampler in self._samplers:
            with suppress(TooLarge):
                self._visit(sampler, self._cells(sampler), 200)
        self._margins.sort(key=lambda entry: entry[0])
        for _, sampler, point in self._margins[:1] + self._margins[1:40:8]:
            self._descend(sampler, point)
        self._bits, self._seen = min(self._most_bits, 20_000), set()
        for sampler in self._samplers:
            self._visit(sampler, chain(sampler.grid(), sampler.draws(10)), 4)

    @property
    def _done(self) -> bool:
        return self.found is not None and self.found.difference is not None

    @cached_property
    def _samplers(self) -> list[Sampler]:
        return self._samplers_of(self.region)

    def _samplers_of(self, region: Region) -> list[Sampler]:
        samplers = []
        for solved in islice(charts(region), 4):
            with suppress(TooLarge):
                samplers.append(Sampler(region, self._symbols, solved, self._landmarks))
        return samplers

    @cached_property
    def _landmarks(self) -> list[sp.Expr]:
        """Expressions near whose zeros a claim tends to break."""
        calls = ordered(self.difference.atoms(sp.Function))
        marks = [self.difference, *(call.args[-1] for call in calls)]
        marks += ordered(self.difference.atoms(sp.Add))
        return [*dict.fromkeys(marks)][:30] + self._slopes

    @cached_property
    def _slopes(self) -> list[sp.Expr]:
        if self.relation == "=" or self.difference.has(*BROKEN) or not is_small(self.difference):
            return []
        return [self.difference.diff(x) for x in ordered(self.difference.free_symbols)[:4]]

    def _special(self) -> Iterator[list[sp.Expr]]:
        """Yield equations for places that random points never hit: edges, diagonals, extrema."""
        edges = [expression for expression, relation in self.region.facts if relation == ">="]
        diagonals = [x - y for x, y in pairwise(ordered(self._symbols))]
        singles = [*self._slopes, *edges, *diagonals[:3], *self._landmarks[:12]]
        for marks in [diagonals, self._slopes, *([mark] for mark in singles)]:
            if any(mark.free_symbols for mark in marks) and not self._done:
                yield marks

    def _cells(self, sampler: Sampler) -> Iterator[Point]:
        """Yield a point of each cell where the polynomial assumptions hold and the claim fails."""
        wanted = [e for e, relation in self.region.facts if relation in (">", ">=")]
        wanted += [-self.difference] * (self.relation in (">", ">="))
        wanted = [substitute(e, sampler.solved) for e in wanted]
        cleared = [sp.Mul(*sp.together(e).as_numer_denom()) for e in wanted]
        usable = [e for e in cleared if is_small(e) and _is_rational_polynomial(e)]
        if usable and len(sp.Tuple(*usable).free_symbols) <= 4 and not self._done:
            for cell in points_where_positive(usable):
                yield {
                    x: mpq(cell.get(x, sp.S.One).p, cell.get(x, sp.S.One).q) for x in sampler.free
                }

    def _visit(self, sampler: Sampler, points: Iterable[Point], most: int) -> None:
        if self._done:
            return
        for point in points:
            key = (id(sampler), *point.values())
            if key in self._seen:
                continue
            self._seen.add(key)
            before = self.agreements
            found = self._examine(sampler, point)
            if found and (self.found is None or found.difference is not None):
                self.found = found
                self._simplify(sampler, point)
            most -= self.agreements - before
            if self._done or most <= 0:
                return

    def _examine(self, sampler: Sampler, point: Point) -> Counterexample | None:
        bits = min(self._bits + 3 * bit_size(point.values()), self._most_bits)
        if (values := sampler.values(point, bits)) is None:
            return None
        sides: list[Value | None] = []
        try:
            for side in self.sides:
                try:
                    sides.append(enclose(side, values, bits))
                except NotReal:
                    sides.append(None)
            real = [side for side in sides if side is not None]
            difference = enclose(self.difference, values, bits) if len(real) == 2 else None
        except NoValue:
            return None
        exact = {x: symbolic(value) for x, value in point.items()}
        if difference is None:
            if not (real and self.relation == "=" and differ_as_complex(self.sides, values)):
                return None
        elif (possible := signs(difference)) <= SIGNS[self.relation]:
            self.agreements += 1
            self._note_margin(sampler, point, values, bits)
            return None
        elif possible & SIGNS[self.relation]:
            if 0 in SIGNS[self.relation]:
                scale = max(0, *map(magnitude, real))
                self.agreements += magnitude(difference) < scale - _AGREEMENT_BITS
                if self.near_miss is None:
                    self.near_miss = self._confirmed(sampler, exact, values, bits, sides, None)
                return None
            if not self._exactly(Statement(self.difference, "="), sampler, exact):
                return None
            difference = mpq(0)
        return self._confirmed(sampler, exact, values, bits, sides, difference)

    def _confirmed(
        self,
        sampler: Sampler,
        exact: dict[sp.Symbol, sp.Expr],
        values: dict[sp.Symbol, Value],
        bits: int,
        sides: list[Value | None],
        difference: Value | None,
    ) -> Counterexample | None:
        """Complete a point, if it certainly meets every assumption."""
        unsure = [fact for fact in self.region.facts if holds(fact, values, bits) is None]
        with suppress(TooLarge):
            if all(self._exactly(fact, sampler, exact) for fact in unsure):
                point = exact | {x: substitute(e, exact) for x, e in sampler.solved.items()}
                return Counterexample(
                    {x: point[x] for x in ordered(point)}, sides[0], sides[1], difference
                )
        return None

    def _exactly(self, fact: Fact, sampler: Sampler, point: dict[sp.Symbol, sp.Expr]) -> bool:
        """Settle by algebra what no enclosure can: that something is exactly zero."""
        self._attempts -= 1
        with suppress(TooLarge):
            if self._attempts >= 0:
                number = substitute(substitute(fact.expression, sampler.solved), point)
                return prove(Statement(number, fact.relation), Region(), depth=0)
        return False

    def _simplify(self, sampler: Sampler, point: Point) -> None:
        """Trade each coordinate for the simplest that still breaks the claim."""
        for x in [*point, *point]:
            value = point[x]
            options = dict.fromkeys([*SIMPLE, *_roundings(value), *point.values()])
            for option in sorted(options, key=_complexity):
                if _complexity(option) >= _complexity(value):
                    break
                found = self._examine(sampler, point | {x: option})
                if found and (found.difference is not None or not self._done):
                    self.found, point = found, point | {x: option}
                    break

    def _margin(self, values: dict[sp.Symbol, Value], bits: int) -> Rational:
        """The difference, relative to the size of its terms."""
        terms = [ends(enclose(term, values, bits))[0] for term in sp.Add.make_args(self.difference)]
        size = sum(map(abs, terms)) if len(terms) > 1 else 1
        return sum(terms) / size if size else mpq(0)

    def _note_margin(
        self, sampler: Sampler, point: Point, values: dict[sp.Symbol, Value], bits: int
    ) -> None:
        if self.relation in (">", ">=") and point and bit_size(point.values()) < 30:
            with suppress(NoValue):
                self._margins.append((self._margin(values, bits), sampler, point))

    def _descend(self, sampler: Sampler, point: Point) -> None:
        """Walk downhill, with a step that doubles on success and shrinks on failure."""
        pick, best, step, failures = random.Random(0), None, mpq(1, 4), 0
        moves = dict.fromkeys(point, mpq(0))
        for _ in range(0 if self._done else 300):
            trial, margin = {x: value + moves[x] for x, value in point.items()}, None
            with suppress(NoValue):
                if (values := sampler.values(trial, 320)) is not None:
                    margin = self._margin(values, min(self._bits + 64, self._most_bits))
            if margin is not None and (best is None or margin < best):
                point, best, step, failures = trial, margin, min(2 * step, mpq(1, 2)), 0
                if margin < 0:
                    break
            elif (failures := failures + 1) % 2:
                moves = {x: -move for x, move in moves.items()}
                continue
            elif failures % (2 * len(point)) == 0:
                step /= 4
            for x, value in point.items():
                moves[x] = pick.randint(-8, 8) * step / 8 * mpq(2) ** magnitude(value or mpq(1))
        self._visit(sampler, [point], 1)


def _roundings(value: Rational) -> Iterator[Rational]:
    """Yield shorter fractions and decimals near `value`."""
    yield from (mpq(10) ** k for k in (-6, -3, -2, -1, 1, 2, 3, 6))
    if value:
        decade = math.floor(magnitude(value) * math.log10(2))
        for digits in (-1, 0, 1, 2, 3, 4, 6, 9, 13, 20, 30, 45, 70):
            unit = mpq(10) ** (decade - digits)
            yield from (unit * math.floor(value / unit), unit * math.ceil(value / unit))
            yield simplest_between(value - unit, value + unit)


def _complexity(value: Rational) -> tuple[int, Rational]:
    """Count the digits that a reader must take in, a run of zeros as one."""
    digits = re.sub("0+", "0", f"{abs(value.numerator)}.{value.denominator}".removesuffix(".1"))
    return 2 * len(digits.replace(".", "")) + (value < 0), abs(value.numerator) + value.denominator


def _is_rational_polynomial(expression: sp.Expr) -> bool:
    parts = sp.preorder_traversal(expression)
    return all(
        p.is_Add
        or p.is_Mul
        or p.is_Symbol
        or p.is_Rational
        or (p.is_Pow and p.exp.is_Integer and p.exp > 0)
        for p in parts
    )
