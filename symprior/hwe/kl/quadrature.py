"""Adaptive Gauss-Legendre quadrature of many peaked integrands at once, in logarithms."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.polynomial import legendre
from numpy.typing import NDArray

from symprior.errors import UnsupportedError

Floats: TypeAlias = NDArray[np.float64]
Indices: TypeAlias = NDArray[np.intp]

_ORDER = 33  # Odd, so that the middle node is an end of both halves of a panel.
_NODES, _WEIGHTS = legendre.leggauss(_ORDER)
# Takes the values at the nodes to their interpolant's values at the two ends.
_TO_ENDS = legendre.legvander([-1, 1], _ORDER - 1) @ np.linalg.inv(
    legendre.legvander(_NODES, _ORDER - 1)
)
# This bounds the interpolant's error. The rule has twice its degree, and is far closer.
_TOLERANCE = np.log(1e-9)
NEGLIGIBLE = np.log(1e-15)
_ROUNDS = 200


def log_integrals(integrand: Callable[[Indices, Floats], Floats], edges: Floats) -> Floats:
    """Return log ∫ exp(integrand(row, t)) dt for each row of `edges`, from first edge to last.

    `integrand` gets a column of row numbers and a row of points for each. It should have one peak,
    or several with shallow valleys. Edges near the peak save time, but are not needed to find it.
    """
    rows = np.arange(len(edges))
    at_edges = integrand(rows[:, None], edges)
    total = np.full(len(edges), -np.inf)
    # A running underestimate of each integral, against which a panel's mass and error are judged.
    floor = at_edges.max(axis=1) + np.log(np.diff(edges).min(axis=1)) - 3
    row = np.repeat(rows, edges.shape[1] - 1)
    ends, at_ends = (np.stack([x[:, :-1].ravel(), x[:, 1:].ravel()]) for x in (edges, at_edges))
    inside = at_ends[0]  # the greatest value seen so far between a panel's ends
    for _ in range(_ROUNDS):
        height = np.maximum(at_ends.max(axis=0), inside)
        live = height + np.log(ends[1] - ends[0]) > floor[row] + NEGLIGIBLE
        if not live.any():
            return total
        row, ends, at_ends = row[live], ends[:, live], at_ends[:, live]
        middle, radius = (ends[0] + ends[1]) / 2, (ends[1] - ends[0]) / 2
        logs = integrand(row[:, None], middle[:, None] + radius[:, None] * _NODES)
        top = np.maximum(logs.max(axis=1), at_ends.max(axis=0))
        # Clipping avoids subnormal numbers, which are slow, and the log of zero.
        values = np.exp(np.maximum(logs - top[:, None], -300))
        scale = top + np.log(radius)
        under = np.minimum(logs[:, 1:], logs[:, :-1]) + np.log(np.diff(_NODES))
        np.maximum.at(floor, row, under.max(axis=1) + np.log(radius))
        misfit = np.einsum("ej,ij->ei", _TO_ENDS, values) - np.exp(at_ends - top)
        done = scale + np.log(np.abs(misfit).max(axis=0) + 1e-300) < floor[row] + _TOLERANCE
        mass = scale + np.log(np.einsum("ij,j", values, _WEIGHTS))
        np.logaddexp.at(total, row[done], mass[done])
        row = np.tile(row[~done], 2)
        ends = halves(ends[:, ~done], middle[~done])
        at_ends = halves(at_ends[:, ~done], logs[~done, _ORDER // 2])
        inside = np.concatenate([x.max(axis=1) for x in np.array_split(logs[~done], 2, axis=1)])
    raise UnsupportedError("the integral over the exact projection prior did not converge")


def halves(ends: Floats, middle: Floats) -> Floats:
    """Split panels, given as a row of left ends over a row of right ends."""
    return np.block([[ends[0], middle], [middle, ends[1]]])
