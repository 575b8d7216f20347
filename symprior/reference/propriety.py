"""Whether a density integrates, decided from how it behaves towards each edge and corner.

In log odds, a power of the distance to an edge is linear. So far out the log density is piecewise
linear, and the density integrates exactly if it falls along every ray. Its pieces meet along rays
of small whole slopes, and those are the ones to try.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, product

from symprior.algebra.precision import Context, Real, context
from symprior.algebra.printing import text
from symprior.errors import ImproperPriorError
from symprior.model.domain import Domain

LogDensity = Callable[[Sequence[Real], Context], Real]


def _directions(dimension: int) -> Iterator[tuple[int, ...]]:
    largest = {1: 1, 2: 4, 3: 2}.get(dimension, 1)
    steps = [k for k in range(-largest, largest + 1) if k]
    for size in range(1, dimension + 1 if dimension <= 5 else 3):
        for axes, own in product(combinations(range(dimension), size), product(steps, repeat=size)):
            if math.gcd(*own) == 1:
                yield tuple(dict(zip(axes, own, strict=True)).get(k, 0) for k in range(dimension))
    if dimension > 5:
        yield from ((side,) * dimension for side in (-1, 1))


def require_proper(log_density: LogDensity, domain: Domain) -> None:
    """Raise ImproperPriorError unless the density, in a chart of `domain`, integrates."""
    mp = context(2_500)
    real = [r.lower is None and r.upper is None for r in domain.ranges]

    def along(direction: Sequence[int], distance: Real) -> Real:
        return log_density([k * distance for k in direction], mp)

    def straight(direction: Sequence[int], distance: Real) -> Real:
        # An unbounded variable may itself be a log odds; then rays are straight in it, not its asinh.
        point = [
            mp.asinh(k * distance) if own else k * distance
            for k, own in zip(direction, real, strict=True)
        ]
        stretch = mp.fsum(mp.log(mp.cosh(y)) for y, own in zip(point, real, strict=True) if own)
        return log_density(point, mp) - stretch

    for direction in _directions(len(real)):
        mixed = len(real) > 1 and any(k and own for k, own in zip(direction, real, strict=True))
        for path in (along, straight) if mixed else (along,):
            if not _falls(lambda distance: path(direction, distance), direction, mp):  # noqa: B023
                raise ImproperPriorError(
                    f"the prior does not integrate as {_limit(domain, direction)}"
                )


def _falls(height: Callable[[Real], Real], direction: Sequence[int], mp: Context) -> bool:
    distance = mp.mpf(256) / max(map(abs, direction))
    while not mp.isfinite(far := height(distance)) and distance > 1:
        distance /= 2
    middle, near = height(distance / 2), height(distance / 4)
    drop, drop_before = middle - far, near - middle
    linear = abs(drop - 2 * drop_before) < 1e-4 * abs(drop)
    # What is not linear must at least beat 1/distance, which drops by log 2.
    return bool(drop > (1e-12 if linear else 0.7))


def _limit(domain: Domain, direction: Sequence[int]) -> str:
    limits = []
    for r, k in zip(domain.ranges, direction, strict=True):
        if k:
            bound = r.upper if k > 0 else r.lower
            end = ("-" * (k < 0) + "infinity") if bound is None else f"{text(bound):.30}"
            limits.append(f"{r.variable} -> {end}")
    return " and ".join(limits)
