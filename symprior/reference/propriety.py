"""Whether a density integrates, decided from how it behaves towards each edge and corner.

In log odds, a power of the distance to an edge is linear. So far out the log density is piecewise
linear, and the density integrates exactly if it falls along every ray. Its pieces meet along rays
of small whole slopes, and those are the ones to try.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations, product

from symprior.algebra.precision import Context, Real, context
from symprior.algebra.printing import text
from symprior.errors import ImproperPriorError
from symprior.model.domain import Domain

LogDensity = Callable[[Sequence[Real], Context], Real]

_BITS = 2_500


def _directions(dimension: int) -> Iterator[tuple[int, ...]]:
    largest = {1: 1, 2: 4, 3: 2}.get(dimension, 1)
    steps = [k for k in range(-largest, largest + 1) if k]
    for size in range(1, dimension + 1 if dimension <= 5 else 3):
        for axes, own in product(combinations(range(dimension), size), product(steps, repeat=size)):
            if math.gcd(*own) == 1:
                yield tuple(dict(zip(axes, own, strict=True)).get(k, 0) for k in range(dimension))
    if dimension > 5:
        yield from ((side,) * dimension for side in (-1, 1))


def require_proper(log_density: LogDensity, domain: Domain, rates: Sequence[float | None]) -> None:
    """Raise ImproperPriorError unless the density, in the chart of `domain`, integrates.

    A variable that enters as exp(rate * variable) is a log odds already, and has its rate listed.
    """

    def height(direction: Sequence[int], distance: Real, mp: Context) -> Real:
        point, stretch = [], mp.zero
        for k, r, rate in zip(direction, domain.ranges, rates, strict=True):
            y = mp.mpf(k * distance)
            if rate and r.lower is None and r.upper is None:
                y = mp.asinh(y / rate)
                stretch += mp.log(mp.cosh(y))
            elif rate and k and (r.upper if k > 0 else r.lower) is None:
                y = mp.sign(k) * mp.log(abs(y) / rate)
                stretch += abs(y)
            point.append(y)
        return log_density(point, mp) - stretch

    for direction in _directions(len(rates)):
        if not _falls(partial(height, direction), 256 / max(map(abs, direction))):
            raise ImproperPriorError(f"the prior does not integrate as {_limit(domain, direction)}")


def _falls(height: Callable[[Real, Context], Real], distance: float) -> bool:
    mp = context(_BITS)
    # Go as far as the precision allows, which is where more of it changes nothing.
    while not abs(
        (far := height(distance, mp)) - height(distance, context(_BITS + 500))
    ) < 1e-20 * (1 + abs(far)):
        if (distance := distance / 2) < 0.1:
            return False
    middle, near = height(distance / 2, mp), height(distance / 4, mp)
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
