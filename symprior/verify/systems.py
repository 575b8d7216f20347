"""Systems of polynomial conditions: factoring them, tidying them and taking them apart."""

import math
from collections.abc import Iterable
from functools import lru_cache
from itertools import product
from typing import TypeAlias

import sympy as sp

from symprior.verify.certificate import Condition, Polynomial, total_degree
from symprior.verify.facts import ANY_SIGN, SIGNS, Signs, Statement

System: TypeAlias = tuple[Condition, ...]

_FACTORED_TERMS = 400
_RELATIONS = {signs: relation for relation, signs in SIGNS.items()}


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
        small = ring.clone(symbols=tuple(x.as_expr() for x in variables_of([polynomial])))
        factors = [(f.set_ring(ring), k) for f, k in polynomial.set_ring(small).factor_list()[1]]
    factors = [(f.monic().clear_denoms()[1], k) for f, k in factors]
    return sp.QQ.to_sympy(constant / math.prod(f.LC**k for f, k in factors)), factors


def variables_of(polynomials: Iterable[Polynomial]) -> list[Polynomial]:
    used = {p.ring.gens[i]: i for p in polynomials for i, k in enumerate(p.degrees()) if k > 0}
    return sorted(used, key=used.__getitem__)


def _is_bound(polynomial: Polynomial) -> bool:
    return total_degree(polynomial) == 1 and len(variables_of([polynomial])) == 1


def components(system: System) -> list[System]:
    groups: list[tuple[set[Polynomial], System]] = []
    for condition in system:
        variables = set(variables_of([condition.expression]))
        members: System = (condition,)
        for group in [group for group in groups if group[0] & variables]:
            groups.remove(group)
            variables, members = variables | group[0], (*group[1], *members)
        groups.append((variables, members))
    return [members for _, members in reversed(groups)]


def tidy(conditions: list[Condition]) -> System | None:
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
            evident = evident_signs(factor, bounds)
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
            key = math.prod((f**power for f, power, _ in kept), start=polynomial.ring.one).monic()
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


def evident_signs(polynomial: Polynomial, system: System) -> Signs:
    """Read signs off the coefficients, once each bounded variable is measured from its bound."""
    bounds: dict[Polynomial, Condition] = {}
    for bound in system:
        p = bound.expression
        if bound.relation in (">", ">=") and _is_bound(p):
            (x,) = variables_of([p])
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


def coefficients(polynomial: Polynomial, x: Polynomial, degree: int) -> list[Polynomial]:
    return [polynomial.coeff_wrt(x, k) for k in range(degree, -1, -1)]
