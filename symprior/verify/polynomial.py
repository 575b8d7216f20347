"""Showing that polynomial conditions have no real solution. False only means "not shown"."""

import math
import random
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from itertools import product

import sympy as sp

from symprior.algebra.deadline import TooLarge
from symprior.verify.cells import points_where_positive, real_roots
from symprior.verify.certificate import Condition, Polynomial, has_certificate, total_degree
from symprior.verify.facts import SIGNS, Fact, Statement, ordered
from symprior.verify.surds import at_roots
from symprior.verify.systems import (
    System,
    coefficients,
    components,
    evident_signs,
    factorise,
    tidy,
    variables_of,
)

_CELL_VARIABLES = 4


def contradictory(facts: Iterable[Fact]) -> bool:
    """Say whether facts about polynomials with rational coefficients exclude every real point."""
    facts = list(facts)
    symbols = ordered(symbol for fact in facts for symbol in fact.expression.free_symbols)
    ring = sp.ring(symbols or "x", sp.QQ)[0]
    return _impossible(Statement(ring(expression), relation) for expression, relation in facts)


def _impossible(conditions: Iterable[Condition]) -> bool:
    system = tidy(list(conditions))
    return system is None or any(map(_impossible_component, components(system)))


@lru_cache(maxsize=8192)
def _impossible_component(system: System) -> bool:
    variables = variables_of(p for p, _ in system)
    degree = max(total_degree(p) for p, _ in system)
    equations = [p for p, relation in system if relation == "="]
    if len(variables) == 1:
        return _impossible_on_a_line(system, variables[0])
    if not equations and _has_simple_solution(system):
        return False
    solvable = any(p.diff(x).is_ground for p in equations for x in variables_of([p]))
    if (
        degree > 1
        and len(variables) > 2
        and not solvable
        and has_certificate(system, min(degree, 6))
    ):
        return True
    if equations:
        return _impossible_with_equation(system, equations)
    if degree == 1:
        if has_certificate(system, 1):
            return True
        return any(
            all(has_certificate((*system, Statement(side, ">")), 1) for side in (p, -p))
            for p, relation in system
            if relation == "!="
        )
    for x in variables:
        if (shadow := _without_linear(system, x)) is not None:
            return _impossible(shadow)
    if len(variables) > 2 and _impossible_by_discriminant(system, variables):
        return True
    if len(variables) <= _CELL_VARIABLES:
        with suppress(TooLarge):
            return not _has_interior(system) and _impossible_on_boundaries(system)
    return degree < 4 and has_certificate(system, degree + 1)


def _has_simple_solution(system: System) -> bool:
    """Most questions about a sign have the answer no, which one lucky point shows at once."""
    ring, pick = system[0].expression.ring, random.Random(0)
    positive = {p for p, relation in system if relation != "!=" and p.is_generator}
    for _ in range(60):
        point = [
            sp.QQ(pick.randint(1 if x in positive else -9, 9), pick.choice((1, 7, 40)))
            for x in ring.gens
        ]
        values = (
            (sum(c * math.prod(map(pow, point, m)) for m, c in p.items()), relation)
            for p, relation in system
        )
        if all((value > 0) - (value < 0) in SIGNS[relation] for value, relation in values):
            return True
    return False


def _impossible_on_a_line(system: System, x: Polynomial) -> bool:
    polynomials = [sp.Poly(p.as_expr(), x.as_expr(), domain=sp.QQ) for p, _ in system]
    roots = real_roots(polynomials)
    places = [(root.low, root.polynomial) for root in roots]
    edges = [end for root in roots for end in (root.low, root.high)] or [0, 0]
    edges = [edges[0] - 1, *edges, edges[-1] + 1]
    places += [(sp.S(a + b) / 2, None) for a, b in zip(edges[::2], edges[1::2], strict=True)]
    return not any(
        all(
            (0 if factor is not None and p.rem(factor).is_zero else int(sp.sign(p.eval(place))))
            in SIGNS[condition.relation]
            for p, condition in zip(polynomials, system, strict=True)
        )
        for place, factor in places
    )


def _has_interior(system: System) -> bool:
    inequalities = [p.as_expr() for p, relation in system if relation in (">", ">=")]
    return next(points_where_positive(inequalities), None) is not None


def _impossible_on_boundaries(system: System) -> bool:
    """Rule out the points at which a weak inequality is an equation, given an empty interior."""
    flat = [Statement(p, ">") for p, r in system if r == ">=" and total_degree(p) == 1]
    weak = [p for p, relation in system if relation == ">="]
    # A solution can be nudged into a solid polyhedron without breaking any strict inequality.
    if len(flat) == len(weak) and not (flat and has_certificate(flat, 1)):
        return True
    return all(
        _impossible((*system, *(Statement(q, ">") for q in weak[:i]), Statement(p, "=")))
        for i, p in enumerate(weak)
    )


def _without_linear(system: System, x: Polynomial) -> list[Condition] | None:
    """Eliminate `x` by pairing its lower and upper bounds, if it occurs in nothing else."""
    rest: list[Condition] = []
    lower: list[Condition] = []
    upper: list[Condition] = []
    for condition in system:
        p = condition.expression
        if p.degree(x) == 0:
            rest.append(condition)
            continue
        slope = evident_signs(p.diff(x), system)
        if p.degree(x) > 1 or len(slope) > 1:
            return None
        if condition.relation == "!=":
            if any(r == ">=" and q.degree(x) > 0 for q, r in system):
                return None
        else:
            (lower if slope == {1} else upper).append(condition)
    if len(lower) * len(upper) > 12:
        return None
    return rest + [
        Statement(q * p.diff(x) - p * q.diff(x), ">" if ">" in (r, s) else ">=")
        for (p, r), (q, s) in product(lower, upper)
    ]


def _impossible_by_discriminant(system: System, variables: list[Polynomial]) -> bool:
    """A quadratic that opens downwards reaches zero only if its discriminant allows."""
    for (p, relation), x in product(system, variables):
        if relation != "!=" and p.degree(x) == 2:
            a, b, c = coefficients(p, x, 2)
            rest = [condition for condition in system if condition.expression.degree(x) == 0]
            if _impossible((*rest, Statement(a, ">"))):
                flat = [Statement(a, "="), Statement(c, relation)]
                return _impossible((*rest, Statement(b**2 - 4 * a * c, relation))) and (
                    _impossible((*rest, *flat))
                )
    return False


def _impossible_with_equation(system: System, equations: list[Polynomial]) -> bool:
    for p in equations:
        factors = factorise(p)[1]
        if len(factors) > 1 or factors[0][1] > 1:
            rest = [condition for condition in system if condition.expression != p]
            return all(_impossible((*rest, Statement(f, "="))) for f, _ in factors)
    p, x = min(
        ((p, x) for p in equations for x in variables_of([p])),
        key=lambda pair: (
            k := pair[0].degree(pair[1]),
            total_degree(pair[0].coeff_wrt(pair[1], k)),
        ),
    )
    rest, degree = [condition for condition in system if condition.expression != p], p.degree(x)
    if degree > 2:
        return _impossible(rest) or _impossible_to_touch(rest, p, x)
    lead = p.coeff_wrt(x, degree)
    branches = at_roots(rest, p, x)
    return all(_impossible((*branch, Statement(lead, "!="))) for branch in branches) and (
        _impossible((*rest, Statement(lead, "="), Statement(p - lead * x**degree, "=")))
    )


def _impossible_to_touch(rest: list[Condition], p: Polynomial, x: Polynomial) -> bool:
    """If `p` keeps one sign on an open set, its zeros there are multiple roots."""
    inside = [condition for condition in rest if condition.relation in (">", "!=")]
    if not any(_impossible((*inside, Statement(side, ">"))) for side in (p, -p)):
        return False
    shadow = p.ring(sp.resultant(p.as_expr(), p.diff(x).as_expr(), x.as_expr()))
    others = [condition for condition in rest if condition.expression.degree(x) == 0]
    return _impossible((*others, Statement(shadow, "=")))
