"""Adaptive quadrature of many integrands at once, for those with kinks or jumps."""

from collections.abc import Callable

import numpy as np
from numpy.polynomial import chebyshev
from numpy.typing import NDArray

Doubles = NDArray[np.floating]


def _clenshaw_curtis(order: int) -> tuple[Doubles, Doubles]:
    nodes = chebyshev.chebpts2(order + 1)
    moments = [2 / (1 - k * k) if k % 2 == 0 else 0.0 for k in range(order + 1)]
    return nodes, np.linalg.solve(chebyshev.chebvander(nodes, order).T, moments)


def bisect(
    f: Callable[[NDArray[np.int_], Doubles], Doubles], edges: Doubles, tolerances: Doubles
) -> tuple[Doubles, Doubles]:
    """Integrate f(row, x) over `edges` for each row. Return the integrals and their errors.

    The rule includes each interval's ends, so that no jump can hide between a node and an end.
    """
    (nodes, fine), (_, coarse) = _clenshaw_curtis(16), _clenshaw_curtis(8)
    count = len(tolerances)
    rows = np.repeat(np.arange(count), len(edges) - 1)
    middles, halves = (np.tile(x / 2, count) for x in (edges[1:] + edges[:-1], np.diff(edges)))
    totals, errors = np.zeros(count), np.zeros(count)
    while len(rows):
        values = f(rows, middles[:, None] + np.outer(halves, nodes))
        sums = values @ fine * halves
        gaps = 2 * np.abs(sums - values[:, ::2] @ coarse * halves)
        crowded = (
            np.bincount(rows, minlength=count)[rows] > 60
        )  # Noise, which splitting cannot cure.
        split = (gaps > tolerances[rows]) & (halves > 1e-10) & ~crowded
        totals += np.bincount(rows[~split], sums[~split], count)
        errors += np.bincount(rows[~split], gaps[~split], count)
        rows, halves = np.tile(rows[split], 2), np.tile(halves[split] / 2, 2)
        middles = np.tile(middles[split], 2) + halves * np.repeat([-1, 1], len(rows) // 2)
    return totals, errors
