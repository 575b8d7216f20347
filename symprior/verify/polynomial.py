"""Showing that polynomial conditions have no real solution. False only means that none was shown."""

import math
import random
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import product
from typing import TypeAlias

import sympy as sp

from symprior.verify.cells import points_where_positive, real_roots
from symprior.verify.certificate import Condition, Polynomial, has_certificate, total_degree
from symprior.verify.deadline import TooLarge
from symprior.verify.facts import ANY_SIGN, SIGNS, Fact, Signs, Statement, ordered

System: TypeAlias = tuple[Condition, ...]

_CELL_VARIABLES = 4
_FACTORED_TERMS = 400
_RELATIONS = {signs: relation for relation, signs in SIGNS.items()}


def contradictory(facts: Iterable[Fact]) -> bool:
    """Say whether facts about polynomials with rational coefficients exclude every real point."""
    facts = list(facts)
    symbols = ordered(symbol for fact in facts for symbol in fact.expression.free_symbols)
    ring = sp.ring(symbols or "x", sp.QQ)[0]
    return _impossible(Statement(ring(expression), relation) for expression, relation in facts)


@lru_cache(maxsize=4096)
def factorise(polynomial: Polynomial) -> tuple[sp.Rational, list[tuple[Polynomial, int]]]:
    """Return a constant and irreducible factors; a very large polynomial is left whole."""
    ring, constant = polynomial.ring, polynomial.LC
    if polynomial.is_ground:
        return sp.QQ.to_sympy(constant), []
    factors = [(polynomial, 1)]
    degree = total_degree(polynomial)
    if polynomial.is_term:
        factors = [(x, k) for x, k in zip(ring.gens, polynomial.LM, strict=True) if k]
    elif 1 < degree <= 80 and len(polynomial) <= _FACTORED_TERMS:
        small = ring.clone(symbols=tuple(x.as_expr() for x in _variables([polynomial])))
        factors = [(f.set_ring(ring), k) for f, k in polynomial.set_ring(small).factor_list()[1]]
    factors = [(f.monic().clear_denoms()[1], k) for f, k in factors]
    return sp.QQ.to_sympy(constant / math.prod(f.LC**k for f, k in factors)), factors


def _variables(polynomials: Iterable[Polynomial]) -> list[Polynomial]:
    used = {p.ring.gens[i]: i for p in polynomials for i, k in enumerate(p.degrees()) if k > 0}
    return sorted(used, key=used.__getitem__)


def _is_bound(polynomial: Polynomial) -> bool:
    return total_degree(polynomial) == 1 and len(_variables([polynomial])) == 1


def _impossible(conditions: Iterable[Condition]) -> bool:
    system = _tidy(list(conditions))
    return system is None or any(map(_impossible_component, _components(system)))


def _components(system: System) -> list[System]:
    groups: list[tuple[set[Polynomial], System]] = []
    for condition in system:
        variables, members = set(_variables([condition.expression])), (condition,)
        for group in [group for group in groups if group[0] & variables]:
            groups.remove(group)
            variables, members = variables | group[0], (*group[1], *members)  # type: ignore[assignment]
        groups.append((variables, members))
    return [members for _, members in reversed(groups)]


def _tidy(conditions: list[Condition]) -> System | None:
    """Merge conditions and divide out factors of evident sign. None stands for a contradiction."""
    allowed: dict[Polynomial, Signs] = {}
    for polynomial, relation in conditions:
        if _is_bound(polynomial):
            key, flip = polynomial.monic(), 1 if polynomial.LC > 0 else -1
            allowed[key] = allowed.get(key, ANY_SIGN) & {flip * sign for sign in SIGNS[relation]}
    if not all(allowed.values()):
        return None
    bounds = _conditions(allowed)
    for polynomial, relation in conditions:
        if _is_bound(polynomial):
            continue
        constant, factors = factorise(polynomial)
        flip, kept = int(sp.sign(constant)), []
        for factor, power in factors:
            evident = _evident_signs(factor, bounds)
            if len(evident) == 1:
                flip *= min(evident) ** power
            else:
                kept.append((factor, 2 - power % 2, evident))
        wanted = frozenset(sign for sign in ANY_SIGN if flip * sign in SIGNS[relation])
        if 0 not in wanted:
            for factor, _, _ in kept:
                allowed[factor.monic()] = allowed.get(factor.monic(), ANY_SIGN) & SIGNS["!="]
            kept = [entry for entry in kept if entry[1] == 1]
        options = product(*({sign**power for sign in evident} for _, power, evident in kept))
        possible = set(map(math.prod, options)) if len(kept) < 6 else set(ANY_SIGN)
        if not possible & wanted:
            return None
        if not possible <= wanted:
            key = math.prod(factor**power for factor, power, _ in kept).monic()  # type: ignore[attr-defined]
            wanted = SIGNS["="] if possible & wanted == {0} else wanted
            allowed[key] = allowed.get(key, ANY_SIGN) & wanted
    return _conditions(allowed) if all(allowed.values()) else None


def _conditions(allowed: dict[Polynomial, Signs]) -> System:
    return tuple(
        Statement(p, _RELATIONS[signs])
        if signs in _RELATIONS
        else Statement(-p, _RELATIONS[frozenset(-sign for sign in signs)])
        for p, signs in allowed.items()
        if signs != ANY_SIGN
    )


def _evident_signs(polynomial: Polynomial, system: System) -> Signs:
    """Read signs off the coefficients, once each bounded variable is measured from its bound."""
    bounds: dict[Polynomial, Condition] = {}
    for bound in system:
        p = bound.expression
        if bound.relation in (">", ">=") and _is_bound(p):
            (x,) = _variables([p])
            old = bounds.get(x, bound).expression
            if (p.LC > 0, -p.coeff(1) / abs(p.LC)) >= (old.LC > 0, -old.coeff(1) / abs(old.LC)):
                bounds[x] = bound
    for x, (p, _) in bounds.items():
        if p != x and polynomial.degree(x) > 0:
            polynomial = polynomial.compose(x, (x - p.coeff(1)) / p.LC)
    signs, strict = set(), False
    for monomial, coefficient in polynomial.items():
        powers = [(x, k) for x, k in zip(polynomial.ring.gens, monomial, strict=True) if k]
        if any(k % 2 and x not in bounds for x, k in powers):
            return ANY_SIGN
        signs.add(1 if coefficient > 0 else -1)
        strict |= all(x in bounds and bounds[x].relation == ">" for x, _ in powers)
    return ANY_SIGN if len(signs) > 1 else frozenset(signs if strict else signs | {0})


@lru_cache(maxsize=8192)
def _impossible_component(system: System) -> bool:
    variables = _variables(p for p, _ in system)
    degree = max(total_degree(p) for p, _ in system)
    equations = [p for p, relation in system if relation == "="]
    if len(variables) == 1:
        return _impossible_on_a_line(system, variables[0])
    if not equations and _has_simple_solution(system):
        return False
    solvable = any(p.diff(x).is_ground for p in equations for x in _variables([p]))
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


def _coefficients(polynomial: Polynomial, x: Polynomial, degree: int) -> list[Polynomial]:
    return [polynomial.coeff_wrt(x, k) for k in range(degree, -1, -1)]


def _without_linear(system: System, x: Polynomial) -> list[Condition] | None:
    """Eliminate `x` by pairing its lower and upper bounds, if it occurs in nothing else."""
    rest, lower, upper = [], [], []
    for condition in system:
        p = condition.expression
        if p.degree(x) == 0:
            rest.append(condition)
            continue
        slope = _evident_signs(p.diff(x), system)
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
            a, b, c = _coefficients(p, x, 2)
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
        ((p, x) for p in equations for x in _variables([p])),
        key=lambda pair: (
            k := pair[0].degree(pair[1]),
            total_degree(pair[0].coeff_wrt(pair[1], k)),
        ),
    )
    rest, degree = [condition for condition in system if condition.expression != p], p.degree(x)
    if degree > 2:
        return _impossible(rest) or _impossible_to_touch(rest, p, x)
    lead = p.coeff_wrt(x, degree)
    branches = _at_roots(rest, p, x)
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


def _at_roots(system: list[Condition], p: Polynomial, x: Polynomial) -> Iterator[list[Condition]]:
    """Yield systems free of `x` that between them say that `system` holds at a root of `p`."""
    one, zero = p.ring.one, p.ring.zero
    if p.degree(x) == 1:
        a, b = _coefficients(p, x, 1)
        roots, square = [(-b, zero, a)], zero
    else:
        a, b, c = _coefficients(p, x, 2)
        roots, square = [(-b, one, 2 * a), (-b, -one, 2 * a)], b**2 - 4 * a * c
    for u, v, w in roots:  # x = (u + v sqrt(square)) / w
        options = []
        for q, relation in system:
            plain, surd, scale = zero, zero, one
            for coefficient in _coefficients(q, x, q.degree(x) + q.degree(x) % 2):
                plain, surd = (
                    plain * u + surd * v * square + coefficient * scale,
                    plain * v + surd * u,
                )
                scale *= w
            options.append(_without_surd(Statement(plain, relation), surd, square))
        for choice in product(*options):
            yield [Statement(square, ">="), *(condition for part in choice for condition in part)]


def _without_surd(condition: Condition, b: Polynomial, square: Polynomial) -> list[list[Condition]]:
    """Restate a condition on a + b sqrt(square) as alternatives without the root."""
    a, relation = condition
    if not b:
        return [[condition]]
    norm = a**2 - b**2 * square
    if relation == "=":
        return [[Statement(-a * b, ">="), Statement(norm, "=")]]
    if relation == "!=":
        return [[Statement(a * b, ">")], [Statement(norm, "!=")]]
    return [
        [Statement(a, relation), Statement(norm, relation)],
        [Statement(b, relation), Statement(-norm, relation)],
        *[[Statement(a, ">"), Statement(b, ">")]] * (relation == ">"),
    ]
