"""Interpolating a costly function of a Beta's (alpha, beta) wherever many rows ask for it.

The coordinates are size = alpha + beta and tilt = (beta - alpha) / size. The function is analytic
except near size 0 and, on the scale 1/sqrt(size), tilt 0. So a cell is a fixed fraction of an
octave in each, and the leading bits of the two doubles name it. A cell gets a polynomial once it
has been asked for as many rows as the fit costs. If the series has not converged, the cell's rows
try cells of half its sides, and so on, until they are few enough to compute directly.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from symprior.hwe.kl.chebyshev import rule
from symprior.hwe.kl.quadrature import Floats

TILT_TERMS, SIZE_TERMS = 14, 8
_LEVELS = 8
_TOLERANCE = 4e-12
_ROWS = 2048  # a matrix product this small stays in the cache and on one thread
_ONE = 1023 << 52  # the bits of 1.0


class Patch(NamedTuple):
    """A polynomial in the tilt and size, each scaled to (-1, 1) by its middle and radius."""

    tilt: tuple[float, float]
    size: tuple[float, float]
    powers: Floats

    def __call__(self, tilt: Floats, size: Floats) -> Floats:
        x, y = (tilt - self.tilt[0]) / self.tilt[1], (size - self.size[0]) / self.size[1]
        rising = np.ones((TILT_TERMS, len(x)))
        for degree in range(1, TILT_TERMS):
            np.multiply(rising[degree - 1], x, out=rising[degree])
        value, *lower = self.powers[::-1] @ rising
        for coefficient in lower:
            value *= y
            value += coefficient
        return np.asarray(value)


def cell_name(tilt_bits: Any, size_bits: Any, level: int) -> Any:
    """Number the cell of each point, from the bits of its doubles. The size is at least 1.

    Written for arrays and for single integers alike, since Numba compiles it too.
    """
    band = (size_bits - _ONE) >> (49 - level)
    # Half-octaves down from 1. Every tilt below about 1/sqrt(size) shares the last.
    depth = np.maximum(_ONE - 1 - (tilt_bits & (2**63 - 1)), 0) >> (51 - level)
    depth = np.minimum(depth, _last_depth(band, level))
    return (((band << (6 + level)) + depth) << 1) - (tilt_bits >> 63)


def _last_depth(band: Any, level: int) -> Any:
    return ((band >> (4 + level)) + 1 + level) << (1 + level)


def _cell(name: int, level: int) -> tuple[tuple[float, float], tuple[float, float]]:
    """The middle and radius of the tilts, and of the sizes, that `cell_name` gives this name."""
    band, depth = divmod(name >> 1, 1 << (6 + level))
    least, most = np.array([_ONE + ((band + i) << (49 - level)) for i in (0, 1)]).view(float)
    inner, outer = np.array([_ONE - ((depth + i) << (51 - level)) for i in (1, 0)]).view(float)
    if depth == _last_depth(band, level):
        inner = 0.0
    tilt = (-1) ** (name & 1) * (outer + inner) / 2, (outer - inner) / 2
    return tilt, ((most + least) / 2, (most - least) / 2)


@dataclass
class Patches:
    """`function`, with a memory. `symmetric` says that it ignores the order of its arguments."""

    function: Callable[[Floats, Floats], Floats]
    symmetric: bool
    fitted: dict[tuple[int, int], Patch | None] = field(default_factory=dict)  # by name and level
    asked: Counter[tuple[int, int]] = field(default_factory=Counter)

    def __call__(self, alpha: Floats, beta: Floats, level: int = 0) -> Floats:
        size = alpha + beta
        tilt = (beta - alpha) / size
        if self.symmetric:
            np.abs(tilt, out=tilt)
        names = cell_name(tilt.view(np.int64), size.view(np.int64), level)
        # NumPy sorts 16-bit keys in linear time.
        order = np.argsort(names.astype(np.min_scalar_type(names.max())), kind="stable")
        names = names.take(order)
        result = np.empty_like(size)
        direct, finer = [], []
        starts = np.flatnonzero(names[1:] != names[:-1]) + 1
        for name, rows in zip(names[[0, *starts]].tolist(), np.split(order, starts), strict=True):
            key = name, level
            if key not in self.fitted:
                self.asked[key] += len(rows)
                if self.asked[key] < TILT_TERMS * SIZE_TERMS or level == _LEVELS:
                    direct.append(rows)
                    continue
                self.fitted[key] = self._fit(*_cell(name, level))
            if (patch := self.fitted[key]) is None:
                finer.append(rows)
                continue
            for start in range(0, len(rows), _ROWS):
                block = rows[start : start + _ROWS]
                result[block] = patch(tilt.take(block), size.take(block))
        if finer:
            rows = np.concatenate(finer)
            result[rows] = self(alpha[rows], beta[rows], level + 1)
        if direct:
            rows = np.concatenate(direct)
            pairs, inverse = np.unique(alpha[rows] + 1j * beta[rows], return_inverse=True)
            result[rows] = self.function(pairs.real, pairs.imag)[inverse]
        return result

    def _fit(self, tilts: tuple[float, float], sizes: tuple[float, float]) -> Patch | None:
        across, across_series, across_powers = rule(TILT_TERMS)
        down, down_series, down_powers = rule(SIZE_TERMS)
        tilt, size = np.meshgrid(tilts[0] + tilts[1] * across, sizes[0] + sizes[1] * down)
        values = self.function((size * (1 - tilt) / 2).ravel(), (size * (1 + tilt) / 2).ravel())
        mean = values.mean()
        series = down_series @ (values - mean).reshape(tilt.shape) @ across_series.T
        if not max(np.abs(series[-1]).max(), np.abs(series[:, -1]).max()) < _TOLERANCE:
            return None
        series[0, 0] += mean
        return Patch(tilts, sizes, down_powers @ series @ across_powers.T)
