"""Integrating over the real line to many digits."""

from collections.abc import Callable, Sequence

from symprior.algebra.precision import Context, Real
from symprior.errors import UnsupportedError

Function = Callable[[Real], Real]
_MOST_NODES = 6_000


def find_peaks(log_f: Function, mp: Context, reach: int) -> list[tuple[Real, Real]]:
    """Return the place and width of each local maximum that a grid reveals."""
    near = [k / 4 + 0.05 for k in range(-32, 33)]
    far = [8 * 1.1**k for k in range(1, 99) if 8 * 1.1**k < reach]
    grid = [mp.mpf(y) for y in sorted([*near, *far, *(-y for y in far)])]

    def height(y: Real) -> Real:
        return value if mp.isfinite(value := log_f(y)) else mp.ninf

    heights, peaks = [mp.ninf, *map(height, grid), mp.ninf], []
    grid = [grid[0] - 1, *grid, grid[-1] + 1]
    for k in range(1, len(grid) - 1):
        if not heights[k - 1] < heights[k] >= heights[k + 1]:
            continue
        places, values = grid[k - 1 : k + 2], heights[k - 1 : k + 2]
        for _ in range(mp.prec):  # Halve the bracket until it is about as wide as the peak.
            if values[1] - min(values) < 0.5:
                break
            middles = [(places[0] + places[1]) / 2, (places[1] + places[2]) / 2]
            places = [places[0], middles[0], places[1], middles[1], places[2]]
            values = [values[0], height(middles[0]), values[1], height(middles[1]), values[2]]
            best = max((2, 1, 3), key=values.__getitem__)
            places, values = places[best - 1 : best + 2], values[best - 1 : best + 2]
        peaks.append((values[1], places[1], 4 * (places[2] - places[0])))
    if not peaks:
        raise UnsupportedError("the integrand is nowhere finite at these values")
    top = max(peaks)[0]
    return [(place, width) for value, place, width in peaks if top - value < mp.prec]


def integrate_line(
    f: Function, peaks: Sequence[tuple[Real, Real]], mp: Context, tolerance: Real
) -> tuple[Real, Real]:
    """Return the integral of f and its error.

    This is the trapezoidal rule in s = sum(asinh((y - place)/width)), which crowds nodes at each
    peak. Halving the step about doubles the digits, so the last change bounds the error.
    """

    def stretch(y: Real) -> Real:
        return mp.fsum(mp.asinh((y - place) / width) for place, width in peaks)

    def density(y: Real) -> Real:
        return mp.fsum(1 / mp.hypot(y - place, width) for place, width in peaks)

    def term(s: Real) -> Real:
        ends = [place + width * mp.sinh(s / len(peaks)) for place, width in peaks]
        low, high = min(ends), max(ends)
        y = low
        for _ in range(4 * mp.prec if low < high else 0):  # Newton's method, kept in its bracket.
            excess = stretch(y) - s
            if abs(excess) < tolerance / 2**20:
                break
            low, high = (low, y) if excess > 0 else (y, high)
            y -= excess / density(y)
            y = y if low < y < high else (low + high) / 2
        return f(y) / density(y)

    step, centres = mp.mpf(0.5), [stretch(place) for place, _ in peaks]
    first, last = int(min(centres) / step) - 1, int(max(centres) / step) + 1
    total = mp.fsum(term(k * step) for k in range(first, last + 1))
    ends = {-1: first, 1: last}
    for side in ends:
        while abs(ends[side]) < 200 * len(peaks):
            ends[side] += side
            total += (latest := term(ends[side] * step))
            if not abs(latest) > abs(total) * tolerance / 2**10:
                break
    first, last, total = ends[-1], ends[1], total * step
    changes = []
    while True:
        first, last, step, before = 2 * first, 2 * last, step / 2, total
        total = total / 2 + step * mp.fsum(term(k * step) for k in range(first + 1, last, 2))
        changes.append(abs(total - before))
        if not mp.isfinite(total):
            raise UnsupportedError("the integrand is not finite at these values")
        if len(changes) > 1 and changes[-1] <= tolerance * abs(total):
            return total, tolerance * abs(total)
        if last - first > _MOST_NODES:
            return total, 4 * max(changes[-2:])
