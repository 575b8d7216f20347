"""Putting the root of a linear or quadratic equation into conditions, without a square root."""

from collections.abc import Iterator
from itertools import product

from symprior.verify.certificate import Condition, Polynomial
from symprior.verify.facts import Statement
from symprior.verify.systems import coefficients


def at_roots(system: list[Condition], p: Polynomial, x: Polynomial) -> Iterator[list[Condition]]:
    """Yield systems free of `x` that between them say that `system` holds at a root of `p`."""
    one, zero = p.ring.one, p.ring.zero
    if p.degree(x) == 1:
        a, b = coefficients(p, x, 1)
        roots, square = [(-b, zero, a)], zero
    else:
        a, b, c = coefficients(p, x, 2)
        roots, square = [(-b, one, 2 * a), (-b, -one, 2 * a)], b**2 - 4 * a * c
    for u, v, w in roots:  # x = (u + v sqrt(square)) / w
        options = []
        for q, relation in system:
            plain, surd, scale = zero, zero, one
            for coefficient in coefficients(q, x, q.degree(x) + q.degree(x) % 2):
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
