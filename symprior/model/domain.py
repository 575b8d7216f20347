"""The range of the submodel's parameters, as bounds on each in terms of those before it."""

from collections.abc import Sequence, Set
from dataclasses import dataclass
from itertools import pairwise

import sympy as sp

from symprior.algebra.evaluate import constant_value
from symprior.algebra.forms import tidy
from symprior.algebra.printing import text
from symprior.algebra.roots import roots
from symprior.algebra.size import is_small
from symprior.errors import ModelError, UnsupportedError


@dataclass(frozen=True)
class Range:
    """lower < variable < upper, where None is no bound."""

    variable: sp.Symbol
    lower: sp.Expr | None
    upper: sp.Expr | None

    def at(self, odds: sp.Expr) -> sp.Expr:
        """Return the point that `odds` stands for: all positive odds cover the range once."""
        if self.lower is None:
            return (odds - 1 / odds) / 2 if self.upper is None else self.upper - 1 / odds
        if self.upper is None:
            return self.lower + odds
        return self.lower + (self.upper - self.lower) * odds / (1 + odds)


@dataclass(frozen=True)
class Domain:
    ranges: tuple[Range, ...]
    nonempty: tuple[sp.Expr, ...]  # expressions in constants that must be positive

    @property
    def variables(self) -> tuple[sp.Symbol, ...]:
        return tuple(r.variable for r in self.ranges)

    @property
    def inequalities(self) -> tuple[sp.Expr, ...]:
        """Expressions that are positive exactly on the domain."""
        found = []
        for r in self.ranges:
            found += [r.variable - bound for bound in _members(r.lower, sp.Max)]
            found += [bound - r.variable for bound in _members(r.upper, sp.Min)]
        return tuple(found)

    def centre(self) -> dict[sp.Symbol, sp.Expr]:
        """Return a simple point inside."""
        point: dict[sp.Symbol, sp.Expr] = {}
        for r in self.ranges:
            point[r.variable] = r.at(sp.S(2)).xreplace(point)
        return point

    def chart(self, odds: Sequence[sp.Expr]) -> tuple[tuple[sp.Symbol, sp.Expr], ...]:
        """Define each variable from its odds and the variables before it."""
        return tuple((r.variable, r.at(o)) for r, o in zip(self.ranges, odds, strict=True))


def _members(bound: sp.Expr | None, kind: type[sp.Expr]) -> tuple[sp.Expr, ...]:
    return () if bound is None else tuple(bound.args) if isinstance(bound, kind) else (bound,)


def solve_domain(
    variables: Sequence[sp.Symbol], inequalities: Sequence[sp.Expr], positive: Set[sp.Symbol]
) -> Domain:
    """Describe where every inequality is positive, by Fourier-Motzkin elimination.

    `positive` holds expressions in constants that are known to be so.
    """
    pending = list(dict.fromkeys(inequalities))
    signs = {f: sp.Dummy(positive=True) for f in (*positive, *pending) if f.free_symbols}
    signs |= {-f: -stand_in for f, stand_in in signs.items()}
    remaining, ranges = list(variables), []
    while remaining:
        for variable in reversed(remaining):
            own = [f for f in pending if variable in f.free_symbols]
            if (bounds := _bounds(variable, own, signs)) is not None:
                break
        else:
            shown = ", ".join(f"{text(f)} > 0" for f in own)
            raise UnsupportedError(
                f"assume: cannot solve {shown} for one interval of {variable}; give its bounds"
            )
        lower, upper = _tightest(bounds[0], 1, signs), _tightest(bounds[1], -1, signs)
        pending = [f for f in pending if f not in own] + bounds[2]
        pending = list(dict.fromkeys(pending + [high - low for low in lower for high in upper]))
        if len(pending) > 4 * len(inequalities) + 100:
            raise UnsupportedError("assume: too many inequalities are linked to one another")
        remaining.remove(variable)
        ends = _extreme(sp.Max, lower), _extreme(sp.Min, upper)
        ranges.append(Range(variable, *ends))
    if any(f.is_number and not constant_value(f) > 0 for f in pending):
        raise ModelError(f"assume: no value of {', '.join(map(str, variables))} is in range")
    return Domain(tuple(reversed(ranges)), tuple(f for f in pending if not f.is_number))


Signs = dict[sp.Expr, sp.Expr]  # what has a known sign -> a symbol with that sign
Bounds = tuple[list[sp.Expr], list[sp.Expr], list[sp.Expr]]  # lower, upper, further inequalities


def essential(inequality: sp.Expr, positive: Set[sp.Expr]) -> sp.Expr:
    """Drop the factors of an inequality that are positive wherever the symbols listed are."""
    signs = {x: sp.Dummy(positive=True) for x in positive if x.is_Symbol}
    factors = (1 / f if f.is_Pow and f.exp == -1 else f for f in sp.Mul.make_args(tidy(inequality)))
    return sp.Mul(*(_sign(factor, signs) or factor for factor in factors))


def _sign(expression: sp.Expr, signs: Signs) -> int:
    signed = expression.xreplace(signs)
    return 1 if signed.is_positive else -1 if signed.is_negative else 0


def _extreme(kind: type[sp.Expr], bounds: list[sp.Expr]) -> sp.Expr | None:
    return kind(*bounds, evaluate=False) if len(bounds) > 1 else next(iter(bounds), None)


def _tightest(bounds: list[sp.Expr], direction: int, signs: Signs) -> list[sp.Expr]:
    bounds = list(dict.fromkeys(bounds))
    return [b for b in bounds if not any(_sign(o - b, signs) == direction for o in bounds)]


def _bounds(variable: sp.Symbol, inequalities: list[sp.Expr], signs: Signs) -> Bounds | None:
    lower: list[sp.Expr] = []
    upper: list[sp.Expr] = []
    further, curved = [], []
    for f in inequalities:
        top, bottom = f.as_numer_denom()
        top *= _sign(bottom, signs)
        slope = top.diff(variable)
        curvature = slope.diff(variable) if is_small(top) else variable
        rest = top.xreplace({variable: sp.S.Zero})
        if variable not in slope.free_symbols and (side := _sign(slope, signs)):
            (lower if side > 0 else upper).append(-rest / slope)
        elif _sign(f, {x: sign for x, sign in signs.items() if x.is_Symbol}) > 0:
            continue
        elif f.free_symbols == {variable}:
            curved.append(f)
        elif variable not in curvature.free_symbols and _sign(curvature, signs) < 0:
            centre = -slope.xreplace({variable: sp.S.Zero}) / curvature
            further.append(tidy(centre**2 - 2 * rest / curvature))
            lower.append(centre - sp.sqrt(further[-1]))
            upper.append(centre + sp.sqrt(further[-1]))
        else:
            return None
    for f in curved:
        low = max((b for b in lower if b.is_number), key=constant_value, default=None)
        high = min((b for b in upper if b.is_number), key=constant_value, default=None)
        if (found := _positive_interval(f, Range(variable, low, high))) is None:
            return None
        lower += [found.lower] * (found.lower is not None)
        upper += [found.upper] * (found.upper is not None)
    return lower, upper, further


def _positive_interval(f: sp.Expr, within: Range) -> Range | None:
    """Return the one interval on which f is positive, if its ends are easy roots or poles."""
    x = within.variable

    def is_inside(cut: sp.Expr) -> bool:
        value, ends = constant_value(cut), ((within.lower, 1), (within.upper, -1))
        gaps = (side * (value - constant_value(end)) for end, side in ends if end is not None)
        return bool(value == value and all(gap > 0 for gap in gaps))

    cuts = sorted(
        filter(is_inside, {*roots(f, x), *roots(1 / f, x), sp.S.Zero}), key=constant_value
    )
    pieces = [Range(x, *ends) for ends in pairwise([within.lower, *cuts, within.upper])]
    odds, signs = [sp.Rational(3, 2) ** k for k in range(-30, 31)], []
    for piece in pieces:
        places = (((x, piece.at(o)),) for o in odds)
        signs.append({constant_value(f, place) > 0 for place in places})
    kept = [k for k, sign in enumerate(signs) if sign == {True}]
    if not kept or kept[-1] - kept[0] >= len(kept) or {True, False} in signs:
        return None
    return Range(x, pieces[kept[0]].lower, pieces[kept[-1]].upper)
