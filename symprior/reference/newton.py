"""Maximising many small functions at once, one for each row."""

from collections.abc import Callable

import numpy as np

from symprior.reference.chart import REACH
from symprior.reference.cubature import Array, curvature, finite, stencil

# (points, which rows they stand for) -> values, gradients, and minus the Hessians
Local = Callable[[Array, Array], tuple[Array, Array, Array]]


def by_differences(objective: Callable[[Array, Array], Array]) -> Local:
    def local(points: Array, rows: Array) -> tuple[Array, Array, Array]:
        dimension, step = points.shape[1], 1e-4
        values = np.stack([objective(points + step * h, rows) for h in stencil(dimension)], axis=1)
        ahead, behind = np.split(values[:, 1:], 2, axis=1)
        slopes = (ahead - behind)[:, :dimension] / (2 * step)
        return values[:, 0], slopes, curvature(values, dimension) / step**2

    return local


def maximise(local: Local, start: Array) -> Array:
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
