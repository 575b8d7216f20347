"""Integrating a positive function over all of R^n, in doubles, with an error estimate.

Up to four dimensions this is the trapezoidal rule in stretched coordinates, which converges
exponentially for smooth integrands. Beyond, it is importance sampling on scrambled Sobol points.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from symprior.errors import UnsupportedError
from symprior.reference.bisection import bisect

Array: TypeAlias = Any  # a NumPy array
LogFunction: TypeAlias = Callable[[Array], Array]
# Rows of points -> the log of the integrand, and its own relative error.
Integrand: TypeAlias = Callable[[Array], tuple[Array, Array]]

Sample: TypeAlias = tuple[Array, Array, Array]  # points, log weights, and their relative errors

_NEGLIGIBLE = 27.0  # in log units below the peak
_REPLICATES = 16
_FREEDOM = 5  # of the Student t proposal, whose tails outlast any exponential ones


@dataclass(frozen=True)
class Peak:
    centre: Array
    root: Array  # root root' is the covariance


@dataclass(frozen=True)
class Integral:
    log: float
    error: float  # relative
    route: str
    points: Array
    weights: Array  # of the normalised integrand at the points


@contextmanager
def quiet() -> Iterator[None]:
    """Far from a peak overflow is expected, and what is not finite is given no weight."""
    with np.errstate(all="ignore"):
        yield


def finite(values: Array) -> Array:
    return np.where(np.isfinite(values), values, -np.inf)


def log_sum(values: Array, axis: int | None = None) -> Any:
    top = np.nan_to_num(np.max(values, axis=axis, keepdims=True), neginf=0.0)
    return np.log(np.exp(values - top).sum(axis=axis)) + np.squeeze(top, axis=axis)


def stencil(dimension: int) -> Array:
    """Offsets from which `curvature` estimates a Hessian."""
    axes = np.eye(dimension)
    rows, columns = np.triu_indices(dimension, 1)
    steps = np.concatenate([axes, axes[rows] + axes[columns]])
    return np.concatenate([np.zeros((1, dimension)), steps, -steps])


def curvature(values: Array, dimension: int) -> Array:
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
    offsets, step, lengths = stencil(dimension), 0.25, np.append(0, 2.0 ** np.arange(-9, 4))
    for _ in range(80 if dimension else 0):
        values = finite(log_f(centre + step * offsets @ root.T))
        if not np.isfinite(values).all():
            root = root / 4
            continue
        ahead, behind = np.split(values[1:], 2)
        slope = (ahead - behind)[:dimension] / (2 * step)
        bends, axes = np.linalg.eigh(curvature(values, dimension) / step**2)
        scales = np.clip(np.abs(bends), 1 / 9, 1e8) ** -0.5
        root, move = root @ axes * scales, slope @ axes * scales
        trials = centre + np.outer(lengths, root @ move)
        heights = finite(log_f(trials))
        centre = trials[np.argmax(heights)]
        if heights.max() - values[0] < 0.01 and (np.abs(np.log(scales)) < 0.4).all():
            break
    return Peak(centre, root)


def integrate(
    integrand: Integrand, peaks: Sequence[Peak], budget: int, smooth: bool = True
) -> Integral:
    """Integrate with about `budget` evaluations at most."""
    from tqdm import tqdm

    def counted(points: Array) -> tuple[Array, Array]:
        parts = []
        for chunk in np.array_split(points, -(-len(points) // max(64, budget // 64))):
            parts.append(integrand(chunk))
            progress.update(len(chunk))
        logs, errors = map(np.concatenate, zip(*parts, strict=True))
        return finite(logs), np.nan_to_num(errors, posinf=1)

    dimension = len(peaks[0].centre)
    with tqdm(desc="integrating", unit=" points", delay=2, leave=False, disable=None) as progress:
        if not dimension:
            (log,), (error,) = counted(np.zeros((1, 0)))
            result = Integral(log, error, "quadrature", np.zeros((1, 0)), np.ones(1))
        elif smooth and len(peaks) == 1 and dimension <= 4 and 14**dimension <= budget:
            result = _trapezoid(counted, peaks[0], budget)
        else:
            result = _sampled(counted, peaks, budget)
    return result if result.log > -math.inf else replace(result, log=-math.inf, error=0.0)


def log_error(relative: float) -> float:
    """Turn an integral's relative error into that of its logarithm, if it leaves anything known."""
    if not relative < 0.7:
        raise UnsupportedError("the integral does not converge numerically at these values")
    return -math.log1p(-relative)


def _trapezoid(integrand: Integrand, peak: Peak, budget: int) -> Integral:
    dimension, step, spent = len(peak.centre), 1.2, 0
    seeds, logs = np.zeros((1, dimension), int), []
    while True:
        nodes, points, values, errors = _flood(integrand, peak, step, seeds, 4 * budget)
        logs.append(float(log_sum(values)))
        weights, spent = np.exp(values - logs[-1]), spent + len(nodes)
        changes = np.abs(np.diff(logs[-3:]))
        # The change before last guards against two rules that agree by chance.
        error = max(3 * changes[-1], changes[0] / 10) if len(logs) > 2 else math.inf
        own = float(weights @ errors)
        if len(logs) > 2 and (
            error < max(3e-10, own) or spent + len(nodes) * 1.5**dimension > budget
        ):
            result = Integral(logs[-1], error + own + 1e-10, "quadrature", points, weights)
            rough = dimension == 1 and error > max(1e-7, own)
            return _bisected(integrand, peak, step * nodes, result, own) if rough else result
        seeds = np.rint(1.5 * nodes[values > values.max() - _NEGLIGIBLE + 2]).astype(int)
        step /= 1.5


def _bisected(
    integrand: Integrand, peak: Peak, span: Array, rough: Integral, noise: float
) -> Integral:
    def f(_: Array, s: Array) -> Array:
        logs, _ = integrand(peak.centre + 2 * np.sinh(s.reshape(-1, 1) / 2) * peak.root)
        return np.exp(logs.reshape(s.shape) - rough.log) * np.cosh(s / 2) * abs(peak.root[0, 0])

    edges = np.linspace(span.min(), span.max(), 9)
    (factor,), (gap,) = bisect(f, edges, np.array([max(2e-8, noise)]))
    return replace(rough, log=rough.log + math.log(factor), error=gap + 2 * noise + 1e-10)


def _flood(integrand: Integrand, peak: Peak, step: float, seeds: Array, limit: int) -> list[Array]:
    """Evaluate a lattice outwards from the seeds, until all around the values are negligible."""
    dimension = len(peak.centre)
    digits = (1 << (60 // dimension)) ** np.arange(dimension)
    moves = np.concatenate([np.eye(dimension, dtype=int), -np.eye(dimension, dtype=int)])
    if dimension == 1:
        moves = np.arange(-8, 9)[:, None]
    seen, top, found, frontier = np.zeros(0, int), -np.inf, [], seeds
    while len(frontier) and len(seen) < limit:
        nodes = np.concatenate([frontier, (frontier[:, None] + moves).reshape(-1, dimension)])
        keys, first = np.unique(nodes @ digits, return_index=True)
        nodes = nodes[first[~np.isin(keys, seen)]]
        if not len(nodes):
            break
        seen = np.union1d(seen, keys)
        points = peak.centre + 2 * np.sinh(nodes * step / 2) @ peak.root.T
        logs, errors = integrand(points)
        logs = (
            logs
            + np.log(step * np.cosh(nodes * step / 2)).sum(axis=1)
            + np.linalg.slogdet(peak.root)[1]
        )
        top = max(top, logs.max())
        found.append((nodes, points, logs, errors))
        frontier = nodes[logs > top - _NEGLIGIBLE]
    if len(seen) >= limit:
        raise UnsupportedError("the integrand is too diffuse to integrate at these values")
    return [np.concatenate(column) for column in zip(*found, strict=True)]


def _sampled(integrand: Integrand, peaks: Sequence[Peak], budget: int) -> Integral:
    dimension = len(peaks[0].centre)

    def draw(uniform: Array) -> Sample:
        student = student_t(uniform)
        points = np.concatenate([peak.centre + student @ peak.root.T for peak in peaks])
        logs, errors = integrand(points)
        mixture = log_sum(np.array([log_student_t(points, peak) for peak in peaks]), axis=0)
        return points, logs - mixture, errors

    pilot = 1 << int(math.log2(min(max(budget // 16, 256), 1 << 13)))
    for seed in range(3 if len(peaks) == 1 else 0):
        points, logs, _ = draw(_sobol(dimension + 1, seed)(pilot))
        peaks = [_refitted(peaks[0], points, logs)]
    return quasi_monte_carlo(draw, dimension + 1, budget)


def _sobol(dimension: int, seed: int) -> Callable[[int], Array]:
    from scipy.stats import qmc

    engine = qmc.Sobol(dimension, rng=seed)
    return lambda size: np.clip(engine.random(size), 1e-12, 1 - 1e-12)


def student_t(uniform: Array) -> Array:
    """Turn uniform rows into standard Student t ones, which are one column shorter."""
    from scipy import special

    radius = np.sqrt(_FREEDOM / 2 / special.gammaincinv(_FREEDOM / 2, uniform[:, -1:]))
    return special.ndtri(uniform[:, :-1]) * radius


def quasi_monte_carlo(draw: Callable[[Array], Sample], width: int, budget: int) -> Integral:
    """Average the weights that `draw` makes of uniform rows, over independent scramblings."""
    engines = [_sobol(width, 100 + seed) for seed in range(_REPLICATES)]
    batches: list[list[Sample]] = [[] for _ in engines]
    size = 0
    while True:
        for engine, own in zip(engines, batches, strict=True):
            own.append(draw(engine(size or 256)))
        size = 2 * size or 256
        points, logs, errors = (
            np.concatenate([b[k] for own in batches for b in own]) for k in range(3)
        )
        log = float(log_sum(logs))
        weights = np.exp(logs - log)
        shares = weights.reshape(_REPLICATES, -1).sum(axis=1) * _REPLICATES
        # Five standard errors, and the one point that a slightly different draw might lack.
        error = 5 * shares.std(ddof=1) / math.sqrt(_REPLICATES) + weights.max()
        if not error > 2e-4 or 2 * len(points) > budget:
            error += weights @ errors
            return Integral(
                log - math.log(size * _REPLICATES), error, "quasi-Monte Carlo", points, weights
            )


def log_student_t(points: Array, peak: Peak) -> Array:
    dimension, half = len(peak.centre), (_FREEDOM + len(peak.centre)) / 2
    squares = (((points - peak.centre) @ np.linalg.inv(peak.root).T) ** 2).sum(axis=1)
    scale = np.linalg.slogdet(peak.root)[1] + dimension / 2 * math.log(_FREEDOM * math.pi)
    constant = math.lgamma(half) - math.lgamma(_FREEDOM / 2) - scale
    return constant - half * np.log1p(squares / _FREEDOM)


def _refitted(peak: Peak, points: Array, logs: Array) -> Peak:
    """Move the proposal towards the weighted moments, as far as the sample's worth allows."""
    weights = np.exp(logs - log_sum(logs))
    if not np.isfinite(weights).all():
        return peak
    weights = np.minimum(weights, np.sqrt(1 / len(weights)))
    weights /= weights.sum()
    worth = 1 / (weights @ weights)
    trust = worth / (worth + 4 * len(peak.centre))
    mean = weights @ points
    local = (points - mean) @ np.linalg.inv(peak.root).T
    covariance = 0.85 * (local.T * weights) @ local
    blend = trust * covariance + (1 - trust) * np.eye(len(mean))
    return Peak(mean if worth > 10 else peak.centre, peak.root @ np.linalg.cholesky(blend))
