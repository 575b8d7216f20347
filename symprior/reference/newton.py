"""Maximising many weighted sums of the same few functions at once, one for each row."""

from collections.abc import Callable, Sequence

import numpy as np
import sympy as sp

from symprior.reference.chart import REACH, Chart
from symprior.reference.doubles import Array, finite

# (points, which rows they stand for) -> values, gradients, and minus the Hessians
Local = Callable[[Array, Array], tuple[Array, Array, Array]]


class WeightedSums:
    """Finds maxima in a chart: the best point of a grid, then Newton's method.

    Derivatives are symbolic, since near an edge differences would be all rounding.
    """

    def __init__(self, chart: Chart, functions: Sequence[sp.Expr]) -> None:
        values = list(map(chart.form, functions))
        slopes = [x for value in values for x in chart.slopes(value)]
        bends = [y for x in slopes for y in chart.slopes(x)]
        self._evaluate, self.size = chart.on_arrays([*values, *slopes, *bends]), len(values)
        grid = _grid(len(chart.symbols))
        on_grid = self._evaluate(grid)[:, : self.size]
        usable = np.abs(on_grid).max(axis=1) < 1e30
        self.grid, self.on_grid = grid[usable], on_grid[usable]

    def _local(self, weights: Array) -> Local:
        def local(points: Array, rows: Array) -> tuple[Array, Array, Array]:
            dimension, own = points.shape[1], weights[rows]
            parts = np.split(self._evaluate(points), [self.size, self.size * (1 + dimension)], 1)
            values, slopes, bends = (
                np.einsum("nk,nkj->nj", own, x.reshape(len(own), self.size, -1)) for x in parts
            )
            return values[:, 0], slopes, -bends.reshape(-1, dimension, dimension)

        return local

    def maxima(self, weights: Array) -> Array:
        heights, local = weights @ self.on_grid.T, self._local(weights)
        best = np.argmax(heights, axis=1)
        points = _maximise(local, self.grid[best])
        if points.shape[1] > 1:
            return points
        # Where the grid shows a second summit, only climbing both can rank them.
        summits = np.ones(heights.shape, bool)
        rising = heights[:, 1:] > heights[:, :-1]
        summits[:, 1:] &= rising
        summits[:, :-1] &= ~rising
        summits[np.arange(len(best)), best] = False
        if len(torn := np.flatnonzero(summits.any(axis=1))):
            second = np.argmax(np.where(summits[torn], heights[torn], -np.inf), axis=1)
            rivals = _maximise(self._local(weights[torn]), self.grid[second])
            higher = local(rivals, torn)[0] > local(points[torn], torn)[0]
            points[torn[higher]] = rivals[higher]
        return points


def _grid(dimension: int) -> Array:
    if dimension > 3:
        return np.random.default_rng(3).normal(size=(600, dimension)) * 1.5
    axis = 1.5 * np.sinh(np.linspace(-2.7, 2.7, {1: 81, 2: 21, 3: 9}[dimension]) + 0.01)
    return np.stack(np.meshgrid(*[axis] * dimension), axis=-1).reshape(-1, dimension)


def _maximise(local: Local, start: Array) -> Array:
    """Run Newton's method within a trust region, in a chart. A maximum may lie at an edge."""
    points, rows, radius = start.copy(), np.arange(len(start)), np.ones(len(start))
    values, slopes, bends = local(points, rows)
    for _ in range(80):
        move = _newton_step(slopes, bends)
        length = np.abs(move).max(axis=1)
        # Near an edge each full step is one unit long, so there the trust region sets the pace.
        outward = (np.abs(np.abs(move) - 1) < 1e-3) & (move * points[rows] > 6)
        move = np.where(outward, move * radius[:, None], move)
        move *= np.minimum(1, radius / (length + 1e-300))[:, None]
        trial = np.clip(points[rows] + move, -REACH, REACH)
        taken = np.abs(trial - points[rows]).max(axis=1)
        last = taken < 1e-6  # Convergence is quadratic, so this step is as good as exact.
        points[rows[last]] = trial[last]
        rows, trial, taken, radius, values, slopes, bends = (
            x[~last] for x in (rows, trial, taken, radius, values, slopes, bends)
        )
        if not len(rows):
            break
        reached = local(trial, rows)
        gain, noise = finite(reached[0]) - values, 1e-14 * np.abs(values)
        # Where rounding hides the gain, the slopes at the two ends still tell its sign.
        rising = ((slopes + reached[1]) * (trial - points[rows])).sum(axis=1) > 0
        better = np.where(np.abs(gain) > noise, gain > 0, rising)
        points[rows[better]] = trial[better]
        for old, new in zip((values, slopes, bends), reached, strict=True):
            old[better] = new[better]
        radius = np.where(better, np.minimum(2 * radius, 16), taken / 4)
    return points


def _newton_step(slopes: Array, bends: Array) -> Array:
    """Take curvatures as positive, after scaling each axis, so that the step always climbs."""
    scales = np.nan_to_num(np.abs(np.diagonal(bends, axis1=1, axis2=2)) ** 0.5, posinf=0) + 1e-100
    if slopes.shape[1] == 1:
        return np.nan_to_num(slopes / scales**2)
    scaled = np.nan_to_num(bends / scales[:, :, None] / scales[:, None, :], posinf=0, neginf=0)
    sizes, axes = np.linalg.eigh(scaled)
    along = np.einsum("nij,ni->nj", axes, slopes / scales) / np.maximum(np.abs(sizes), 1e-12)
    return np.nan_to_num(np.einsum("nij,nj->ni", axes, along) / scales)
