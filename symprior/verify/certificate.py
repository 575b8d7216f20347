"""Contradictions of one form: products of the hypotheses, one of them positive, sum to zero."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, TypeAlias

from gmpy2 import mpq

from symprior.verify.facts import Statement

Polynomial: TypeAlias = Any  # a sparse SymPy PolyElement over the rationals
Condition: TypeAlias = Statement[Polynomial]

_PRODUCTS = 700
_TABLEAU = 60_000


def total_degree(polynomial: Polynomial) -> int:
    return int(max(map(sum, polynomial), default=0))


def has_certificate(conditions: Sequence[Condition], degree: int) -> bool:
    """Say whether products up to `degree` of the conditions and of squares contradict them."""
    ring = conditions[0].expression.ring
    blocks = [(p, relation == ">") for p, relation in conditions if relation != "!="]
    blocks += [(-p, False) for p, relation in conditions if relation == "="]
    if degree > 1:
        used = [x for x in ring.gens if any(p.degree(x) > 0 for p, _ in conditions)]
        blocks += [(p**2, True) for p, relation in conditions if relation == "!="]
        blocks += [(x**2, False) for x in used]
        blocks += [((x - y) ** 2, False) for x, y in combinations(used, 2)]
    products = {ring.one: True}
    for block, strict in blocks:
        room, frontier = degree - total_degree(block), products
        while frontier and len(products) < _PRODUCTS:
            frontier = {
                p * block: s and strict for p, s in frontier.items() if total_degree(p) <= room
            }
            products = products | {p: s or products.get(p, False) for p, s in frontier.items()}
    monomials = sorted({monomial for product in products for monomial in product})
    if len(monomials) * len(products) > _TABLEAU:
        return False
    columns = [
        {m: mpq(int(c.numerator), int(c.denominator)) for m, c in p.items()} for p in products
    ]
    rows = [[column.get(monomial, 0) for column in columns] for monomial in monomials]
    return _has_positive_null_vector(rows, [mpq(int(strict)) for strict in products.values()])


def _has_positive_null_vector(rows: list[list[Any]], gain: list[Any]) -> bool:
    """Say whether some x >= 0 has rows x = 0 and gain x > 0: the simplex method, exactly."""
    basis: dict[int, int] = {}

    def pivot(row: int, column: int) -> None:
        basis[row] = column
        entries = [(j, entry / rows[row][column]) for j, entry in enumerate(rows[row]) if entry]
        for other in (*rows, gain):
            if factor := other[column] - (other is rows[row]):
                for j, entry in entries:
                    other[j] -= factor * entry

    for row, entries in enumerate(rows):
        if any(entries):
            pivot(row, next(j for j, entry in enumerate(entries) if entry))
    while True:  # Bland's rule, which cannot cycle.
        column = next((j for j, entry in enumerate(gain) if entry > 0), None)
        if column is None:
            return False
        blocking = [row for row in basis if rows[row][column] > 0]
        if not blocking:
            return True
        pivot(min(blocking, key=basis.__getitem__), column)
