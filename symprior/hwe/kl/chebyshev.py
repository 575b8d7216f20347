"""Chebyshev interpolation of a costly smooth function of one variable."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.polynomial import chebyshev

from symprior.errors import UnsupportedError
from symprior.hwe.kl.quadrature import Floats, halves

_TERMS = 16
_PIECES = 2_000


@cache
def rule(terms: int) -> tuple[Floats, Floats, Floats]:
    """Nodes in (-1, 1), and matrices from values there to a Chebyshev series, then to powers."""
    nodes = chebyshev.chebpts1(terms)
    to_powers = np.zeros((terms, terms))
    for degree, unit in enumerate(np.eye(terms)):
        to_powers[: degree + 1, degree] = chebyshev.cheb2poly(unit)
    to_series = np.linalg.inv(chebyshev.chebvander(nodes, terms - 1))
    return nodes, to_series.astype(np.float64), to_powers


@dataclass(frozen=True)
class Piecewise:
    """A polynomial on each of some adjoining intervals."""

    ends: Floats
    powers: Floats

    @classmethod
    def fit(
        cls, function: Callable[[Floats], Floats], edges: Floats, tolerance: float
    ) -> "Piecewise":
        """Halve the intervals between `edges` until each series ends below `tolerance`."""
        nodes, to_series, to_powers = rule(_TERMS)
        ends = np.stack([edges[:-1], edges[1:]])
        pieces = []
        while ends.size:
            if ends.shape[1] > _PIECES:
                raise UnsupportedError("the exact projection prior could not be tabulated")
            middle, radius = (ends[0] + ends[1]) / 2, (ends[1] - ends[0]) / 2
            points = middle + radius * nodes[:, None]
            values = function(points.ravel()).reshape(points.shape)
            # Without their mean, large values round no worse than their differences.
            mean = values.mean(axis=0)
            series = to_series @ (values - mean)
            series[0] += mean
            done = np.abs(series[-2:]).max(axis=0) < tolerance + 1e-15 * np.abs(mean)
            pieces.append(np.vstack([ends, to_powers @ series])[:, done])
            ends = halves(ends[:, ~done], middle[~done])
        table = np.hstack(pieces)
        table = np.ascontiguousarray(table[:, np.argsort(table[0])])
        return cls(table[:2], table[2:])

    def __call__(self, points: Floats) -> Floats:
        """Evaluate at `points`. Beyond its ends the function is constant."""
        left, right = self.ends
        points = points.clip(left[0], right[-1])
        piece = np.searchsorted(right, points)
        x = (points - ((left + right) / 2).take(piece)) * (2 / (right - left)).take(piece)
        value: Floats = self.powers[-1].take(piece)
        for coefficient in self.powers[-2::-1]:
            value *= x
            value += coefficient.take(piece)
        return value
