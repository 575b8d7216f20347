"""The chance that a weighted sum of independent gamma variables is positive, however small."""

import math

import numpy as np

from symprior.reference.doubles import Array, crossing

_FARTHEST = 340  # in asinh of the frequency; its square must not overflow
_FINEST_STEP = 1 / 200


def log_chances(weights: Array, shapes: Array) -> tuple[Array, Array, Array]:
    """For each row of weights, return log P(sum > 0) and log P(sum <= 0).

    The third array is the relative error of the smaller chance.
    """
    mostly_positive = weights @ shapes > 0
    signed = np.where(mostly_positive[:, None], -weights, weights)
    possible = signed.max(axis=1) > 1e-100 * np.abs(signed).max(axis=1)
    rare, errors = np.full(len(weights), -np.inf), np.zeros(len(weights))
    if possible.any():
        rare[possible], errors[possible] = _upper_tail(signed[possible], shapes)
    usual = np.log1p(-np.exp(rare))
    return np.where(mostly_positive, usual, rare), np.where(mostly_positive, rare, usual), errors


def _upper_tail(weights: Array, shapes: Array) -> tuple[Array, Array]:
    """Integrate E[exp(z*sum)]/z up the line through its saddle point, where it barely cancels."""
    weights = weights / weights.max(axis=1, keepdims=True)
    saddle = _saddle(weights, shapes)
    logs = np.log1p(-saddle * weights)
    # Along the line, the integrand is its value at the saddle times prod((1 - i*w*rate)^-power).
    rates, powers = np.hstack([weights / (1 - saddle * weights), -1 / saddle]), np.append(shapes, 1)
    widths = np.minimum((rates**2 @ powers) ** -0.5, 1 / np.abs(rates).max(axis=1))
    areas, errors = _line_integrals(rates * widths[:, None], powers)
    log = np.log(areas * widths / saddle[:, 0] / math.pi) - logs @ shapes
    return np.minimum(log, 0), errors / np.abs(areas) + 4e-16 * (np.abs(logs) @ shapes)


def _saddle(weights: Array, shapes: Array) -> Array:
    """Bisect in log odds, between the pole at zero and the branch point at one."""

    def is_below(log_odds: Array) -> Array:
        z = 1 / (1 + np.exp(-log_odds))
        return (z * weights / (1 - z * weights) @ shapes < 1)[:, None]

    log_odds = crossing(is_below, np.full((len(weights), 1), -110.0), 140, 1e-9)
    return 1 / (1 + np.exp(-log_odds))


def _line_integrals(rates: Array, powers: Array) -> tuple[Array, Array]:
    """Apply the trapezoidal rule in asinh(w), halving its step for the rows that need it."""

    def terms(rows: Array, nodes: Array) -> tuple[Array, Array]:
        sizes, phases = np.zeros((2, len(rows), len(nodes)))
        for rate, power in zip(rates[rows].T, powers, strict=True):
            tangent = np.outer(rate, np.sinh(nodes))
            sizes -= power / 2 * np.log1p(tangent**2)
            phases += power * np.arctan(tangent)
        return np.exp(sizes) * np.cosh(nodes), np.cos(phases)

    rows, reach, step = np.arange(len(rates)), 4.0, 1 / 3
    while (beyond := terms(rows, np.array([reach]))[0][:, 0]).max() > 1e-15 and reach < _FARTHEST:
        reach = min(1.25 * reach, _FARTHEST)
    sizes, cosines = terms(rows, np.arange(step, reach, step))
    totals, changes = step * (0.5 + (sizes * cosines).sum(axis=1)), np.zeros(len(rates))
    while len(rows) and step > _FINEST_STEP:
        sizes, cosines = terms(rows, np.arange(step / 2, reach, step))
        step /= 2
        refined = totals[rows] / 2 + step * (sizes * cosines).sum(axis=1)
        changes[rows], totals[rows] = np.abs(refined - totals[rows]), refined
        rows = rows[changes[rows] > 1e-13 * np.abs(refined)]
    return totals, 2 * changes + reach * beyond + 1e-15
