"""Finding where a function peaks, and how wide the peak is."""

from dataclasses import dataclass

import numpy as np

from symprior.reference.doubles import Array, LogFunction, finite


@dataclass(frozen=True)
class Peak:
    centre: Array
    root: Array  # root root' is the covariance


def _stencil(dimension: int) -> Array:
    """Offsets from which `_curvature` estimates a Hessian."""
    axes = np.eye(dimension)
    rows, columns = np.triu_indices(dimension, 1)
    steps = np.concatenate([axes, axes[rows] + axes[columns]])
    return np.concatenate([np.zeros((1, dimension)), steps, -steps])


def _curvature(values: Array, dimension: int) -> Array:
    """Return minus the second differences, from values along the last axis at the stencil."""
    ahead, behind = np.split(values[..., 1:], 2, axis=-1)
    bends = 2 * values[..., :1] - ahead - behind
    own, (rows, columns) = bends[..., :dimension], np.triu_indices(dimension, 1)
    matrix = own[..., None] * np.eye(dimension)
    mixed = (bends[..., dimension:] - own[..., rows] - own[..., columns]) / 2
    matrix[..., rows, columns] = matrix[..., columns, rows] = mixed
    return matrix


def find_peak(log_f: LogFunction, start: Peak) -> Peak:
    """Climb by Newton's method on coarse differences, which a little noise does not upset."""
    centre, root, dimension = start.centre, start.root, len(start.centre)
    offsets, step, lengths = _stencil(dimension), 0.25, np.append(0, 2.0 ** np.arange(-9, 4))
    for _ in range(80 if dimension else 0):
        values = finite(log_f(centre + step * offsets @ root.T))
        if not np.isfinite(values).all():
            root = root / 4
            continue
        ahead, behind = np.split(values[1:], 2)
        slope = (ahead - behind)[:dimension] / (2 * step)
        bends, axes = np.linalg.eigh(_curvature(values, dimension) / step**2)
        scales = np.clip(np.abs(bends), 1 / 9, 1e8) ** -0.5
        root, move = root @ axes * scales, slope @ axes * scales
        trials = centre + np.outer(lengths, root @ move)
        heights = finite(log_f(trials))
        centre = trials[np.argmax(heights)]
        if heights.max() - values[0] < 0.01 and (np.abs(np.log(scales)) < 0.4).all():
            break
    return Peak(centre, root)
