"""Integrating a positive function over all of R^n, in doubles, with an error estimate.

Up to four dimensions this is the trapezoidal rule in stretched coordinates, which converges
exponentially for smooth integrands. Beyond, it is importance sampling on scrambled Sobol points.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from symprior.errors import UnsupportedError
from symprior.reference.bisection import bisect
from symprior.reference.doubles import (
    Array,
    Integral,
    Integrand,
    finite,
    in_batches,
    log_sum,
)
from symprior.reference.peaks import Peak
from symprior.reference.sampling import (
    importance_sampled,
)

_NEGLIGIBLE = 27.0  # in log units below the peak


def integrate(
    integrand: Integrand, peaks: Sequence[Peak], budget: int, smooth: bool = True
) -> Integral:
    """Integrate with about `budget` evaluations at most."""

    def cleaned(points: Array) -> tuple[Array, Array]:
        logs, errors = integrand(points)
        return finite(logs), np.nan_to_num(errors, posinf=1)

    dimension = len(peaks[0].centre)
    if not dimension:
        (log,), (error,) = cleaned(np.zeros((1, 0)))
        result = Integral(log, error, "quadrature", np.zeros((1, 0)), np.ones(1))
    elif smooth and len(peaks) == 1 and dimension <= 4 and 14**dimension <= budget:
        with in_batches(cleaned, max(64, budget // 64)) as batched:
            result = _trapezoid(batched, peaks[0], budget)
    else:
        result = importance_sampled(cleaned, peaks, budget)
    return result if result.log > -math.inf else replace(result, log=-math.inf, error=0.0)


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
        fresh = np.searchsorted(seen, keys) == np.searchsorted(seen, keys, "right")
        nodes = nodes[first[fresh]]
        if not len(nodes):
            break
        seen = np.sort(np.append(seen, keys[fresh]), kind="stable")  # merges two sorted runs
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
