"""A rational point in every open cell that some polynomials cut out of real space.

This is the full-dimensional part of a cylindrical decomposition. Over a cell on which no leading
coefficient, discriminant or resultant vanishes, the real roots keep their number and order, so
one point speaks for the cell.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, pairwise
from math import floor

import sympy as sp
from gmpy2 import mpq

from symprior.algebra.deadline import TooLarge
from symprior.exact import Rational
from symprior.verify.facts import ordered, symbolic

_DEGREE = 1_000
_POLYNOMIALS = 40
_PROJECTED_TERMS = 12_000


@dataclass
class Root:
    """The one root of an irreducible polynomial between two rationals."""

    polynomial: sp.Poly
    low: sp.Rational
    high: sp.Rational

    def halve(self) -> None:
        middle = (self.low + self.high) / 2
        if self.polynomial.eval(middle) * self.polynomial.eval(self.low) > 0:
            self.low = middle
        else:
            self.high = middle


def real_roots(polynomials: Iterable[sp.Poly]) -> list[Root]:
    """Return the distinct real roots of polynomials in one variable, in disjoint intervals."""
    roots = []
    for factor in _irreducibles(polynomials):
        if factor.degree() == 1:
            roots.append(Root(factor, -factor.TC(), -factor.TC()))
        else:
            roots += [Root(factor, *ends) for ends in factor.intervals(sqf=True, fast=True)]
    while True:
        roots.sort(key=lambda root: root.low)
        touching = [pair for pair in pairwise(roots) if pair[0].high >= pair[1].low]
        if not touching:
            return roots
        for pair in touching:
            for root in pair:
                root.halve()


def simplest_between(low: Rational | None, high: Rational | None) -> Rational:
    """Return the fraction with the smallest terms strictly between two ends; None is no end."""
    if (low is None or low < 0) and (high is None or high > 0):
        return mpq(0)
    if low is None or low < 0:
        assert high is not None
        return -simplest_between(-high, None if low is None else -low)
    terms = []  # The continued fraction that the two ends share.
    while high is not None and floor(low) + 1 >= high:
        terms.append(whole := floor(low))
        low, high = 1 / (high - whole), None if low == whole else 1 / (low - whole)
    result = mpq(floor(low) + 1)
    for whole in reversed(terms):
        result = whole + 1 / result
    return result


def points_where_positive(expressions: Sequence[sp.Expr]) -> Iterator[dict[sp.Symbol, sp.Expr]]:
    """Yield a point of each cell where all the polynomials are positive; none if there is none."""
    symbols = ordered(symbol for expression in expressions for symbol in expression.free_symbols)
    if not symbols:
        yield from [{}] * all(expression > 0 for expression in expressions)
        return
    given = [sp.Poly(expression, *symbols, domain=sp.QQ) for expression in expressions]
    symbols.sort(key=lambda symbol: sorted((p.degree(symbol) for p in given), reverse=True))
    given = [polynomial.reorder(*symbols) for polynomial in given]
    levels = [_irreducibles(given)]
    for _ in symbols[1:]:
        levels.append(_project(levels[-1]))

    def lift(level: int, point: dict[sp.Symbol, sp.Expr]) -> Iterator[dict[sp.Symbol, sp.Expr]]:
        remaining = [polynomial.eval(point) if point else polynomial for polynomial in given]
        if level < 0:
            yield from [point] * all(value > 0 for value in remaining)
        elif all(p.LC() > 0 for p in remaining if p.is_ground):
            roots = real_roots(p.eval(point) if point else p for p in levels[level])
            lows = [None, *(mpq(root.high.p, root.high.q) for root in roots)]
            highs = [*(mpq(root.low.p, root.low.q) for root in roots), None]
            for gap in zip(lows, highs, strict=True):
                value = symbolic(simplest_between(*gap))
                yield from lift(level - 1, {**point, symbols[level]: value})

    yield from lift(len(symbols) - 1, {})


@lru_cache(maxsize=4096)
def _factors(polynomial: sp.Poly) -> list[sp.Poly]:
    if polynomial.total_degree() > _DEGREE:
        raise TooLarge
    if polynomial.total_degree() < 2:
        return [] if polynomial.is_ground else [polynomial.monic()]
    return [factor.monic() for factor, _ in polynomial.factor_list()[1]]


def _irreducibles(polynomials: Iterable[sp.Poly]) -> list[sp.Poly]:
    return list(dict.fromkeys(factor for p in polynomials for factor in _factors(p)))


def _project(polynomials: list[sp.Poly]) -> list[sp.Poly]:
    """Eliminate the first variable."""
    active = [p for p in polynomials if p.degree() > 0]
    for p in active:
        degree, rest = 2 * p.degree() * p.total_degree(), len(p.free_symbols) - 1
        if len(active) > _POLYNOMIALS or sp.binomial(degree + rest, rest) > _PROJECTED_TERMS:
            raise TooLarge
    shadows = [sp.Poly(p.eject(*p.gens[1:]).LC(), *p.gens[1:], domain=sp.QQ) for p in polynomials]
    shadows += [p.discriminant() for p in active if p.degree() > 1]
    shadows += [p.resultant(q) for p, q in combinations(active, 2)]
    return _irreducibles(shadows)
