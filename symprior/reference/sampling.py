"""Importance sampling on scrambled Sobol points, whose replicates give the error."""

import math
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from symprior.reference.doubles import (
    Array,
    Integral,
    Integrand,
    in_batches,
    log_sum,
)
from symprior.reference.peaks import Peak

Sample: TypeAlias = tuple[Array, Array, Array]  # points, log weights, and their relative errors
_REPLICATES = 16
_PROMISED = 0.0095  # an error worth going over budget for
_FREEDOM = 5  # of the Student t proposal, whose tails outlast any exponential ones


def importance_sampled(integrand: Integrand, peaks: Sequence[Peak], budget: int) -> Integral:
    dimension = len(peaks[0].centre)

    def draw(uniform: Array) -> Sample:
        student = student_t(uniform)
        points = np.hstack([peak.centre + student @ peak.root.T for peak in peaks]).reshape(
            -1, dimension
        )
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
    rounds, size = [], 0
    with in_batches(draw, 8_192) as batched:
        while True:
            rounds.append(batched(np.concatenate([engine(size or 256) for engine in engines])))
            size = 2 * size or 256
            points, logs, errors = map(np.concatenate, zip(*rounds, strict=True))
            log = float(log_sum(logs))
            weights = np.exp(logs - log)
            shares = sum(
                np.exp(own[1] - log).reshape(_REPLICATES, -1).sum(axis=1) for own in rounds
            )
            # Five standard errors, and the one point that a slightly different draw might lack.
            error = 5 * np.std(shares, ddof=1) * math.sqrt(_REPLICATES) + weights.max()
            within_reach = _PROMISED < error < 2 * _PROMISED
            if not error > 2e-4 or 2 * len(points) > budget * (4 if within_reach else 1):
                log -= math.log(size * _REPLICATES)
                return Integral(log, error + weights @ errors, "quasi-Monte Carlo", points, weights)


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
