"""Many one-dimensional integrals at once, each with a peak or two at known places."""

import math
from collections.abc import Callable

import numpy as np

from symprior.reference.bisection import bisect
from symprior.reference.doubles import Array, log_sum

# (which integrals, a row of points for each) -> logs of the integrands there
Lines = Callable[[Array, Array], Array]


def sweep(
    log_f: Lines, centres: Array, widths: Array, floor: float, tolerance: float
) -> tuple[Array, Array]:
    """Return the log of each integral and its relative error.

    `centres` and `widths` have a column for each of two peaks, which may be the same one. An
    integral whose log is below `floor` needs that much less than `tolerance`.
    """
    count = len(centres)
    apart = np.flatnonzero(np.abs(centres[:, 0] - centres[:, 1]) > 2 * widths.min(axis=1))
    owners, paired = np.append(np.arange(count), apart), np.isin(np.arange(count), apart)
    centres, widths = (np.concatenate([x, x[apart, ::-1]]) for x in (centres, widths))

    def terms(rows: Array, nodes: Array) -> Array:
        points = centres[rows, :1] + widths[rows, :1] * 2 * np.sinh(nodes / 2)
        spacing = widths[rows, :1] * np.cosh(nodes / 2)
        logs = log_f(owners[rows], points) + np.log(spacing)
        # Two rules share an integrand, each taking nearly all of it where its nodes are closer.
        shared = paired[owners[rows]]
        other = np.hypot(widths[rows[shared], 1:], (points[shared] - centres[rows[shared], 1:]) / 2)
        logs[shared] -= np.log1p((spacing[shared] / other) ** 4)
        return logs

    logs, errors = _refined(terms, len(owners), floor, tolerance)
    totals = logs[:count].copy()
    totals[apart] = np.logaddexp(totals[apart], logs[count:])
    return totals, np.bincount(owners, np.nan_to_num(errors * np.exp(logs - totals[owners])))


def _refined(terms: Lines, count: int, floor: float, tolerance: float) -> tuple[Array, Array]:
    """Apply the trapezoidal rule, halving its step where that still matters."""
    rows, nodes, step = np.arange(count), np.arange(-16.0, 17.0), 1.0
    first = terms(rows, nodes)
    totals, errors, changes = log_sum(first, axis=1), np.ones(count), np.zeros(count)
    floor = max(floor, totals.max())
    live = nodes[(first > np.maximum(totals, floor - 10)[:, None] - 28).any(axis=0)]
    low, high = live.min(initial=0) - 1, live.max(initial=0) + 1
    tails = np.exp(np.maximum(first[:, 0], first[:, -1]) - totals)
    while len(rows) and step > 1 / 8:
        step /= 2
        added = log_sum(terms(rows, np.arange(low + step, high, 2 * step)), axis=1)
        refined = np.logaddexp(totals[rows] - math.log(2), added + math.log(step))
        change = np.abs(np.expm1(refined - totals[rows]))
        totals[rows], errors[rows] = refined, 3 * np.maximum(change, changes[rows] ** 1.5)
        changes[rows] = change
        rows = rows[errors[rows] > tolerance * np.exp(np.minimum(floor - refined, 50))]
    if len(rows):  # A projection that stops at an edge or leaps has left a kink or a jump.

        def relative(own: Array, nodes: Array) -> Array:
            # A narrow peak that the first rules missed can be higher than doubles can say.
            return np.exp(np.minimum(terms(rows[own], nodes) - scales[own, None], 600))

        scales = np.maximum(totals[rows], floor - 100)
        edges = np.linspace(low, high, int(high - low) // 2 + 2)
        factors, gaps = bisect(relative, edges, tolerance / 4 * np.exp(floor - scales))
        totals[rows], errors[rows] = scales + np.log(factors), np.minimum(gaps / factors, 2)
    return totals, errors + tails
