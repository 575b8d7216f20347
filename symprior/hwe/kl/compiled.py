"""Evaluating fitted patches row by row in Numba, which needs no sorting and no temporaries."""

from collections.abc import Sequence
from functools import cache, partial
from typing import Any

import numpy as np
from numba import njit
from numba.extending import register_jitable
from numpy.typing import NDArray

from symprior.hwe.kl import patches
from symprior.hwe.kl.patches import SIZE_TERMS, TILT_TERMS, Patches, cell_name
from symprior.hwe.kl.quadrature import Floats, Indices

_ROWS = 512

register_jitable(cell_name)
register_jitable(patches._last_depth)


def add_fitted(
    known: Patches, counts: Sequence[Floats], a: float, b: float, result: Floats
) -> Indices:
    """Add to `result` where a coarsest cell has a patch. Return the other rows that have data."""
    fitted = {name: p for (name, level), p in known.fitted.copy().items() if p and not level}
    place = np.full(max(fitted, default=0) + 2, -1, np.int32)
    place[list(fitted)] = range(len(fitted))
    table = np.empty((len(fitted), 4 + TILT_TERMS * SIZE_TERMS))
    for row, (tilt, size, powers) in zip(table, fitted.values(), strict=True):
        row[:4] = tilt[0], 1 / tilt[1], size[0], 1 / size[1]
        row[4:] = powers[::-1, ::-1].T.ravel()
    missed: Indices = _compiled()(*counts, a, b, known.symmetric, place, table, result)
    return missed


@cache
def _compiled() -> Any:
    """Compile for one signature only, so that processes sharing the cache write the same files."""
    column, number = "f8[::1]", "f8"
    kinds = [column] * 3 + [number] * 2 + ["b1", "i4[::1]", "f8[:, ::1]", column]
    options = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}
    jit = partial(njit, [f"({', '.join(kinds)})"], **options)
    try:
        return jit(cache=True)(_add)
    except (OSError, RuntimeError):  # There is nowhere to write, or the disk is full.
        return jit()(_add)


def _add(
    hom_a: Floats,
    het: Floats,
    hom_b: Floats,
    a: float,
    b: float,
    symmetric: bool,
    place: NDArray[np.int32],
    table: Floats,
    result: Floats,
) -> Indices:
    missed, count = np.empty(len(result), np.intp), 0
    tilts, sizes, names = np.empty(_ROWS), np.empty(_ROWS), np.empty(_ROWS, np.int64)
    for start in range(0, len(result), _ROWS):
        x1, x2, x3, out = hom_a[start:], het[start:], hom_b[start:], result[start : start + _ROWS]
        # This loop is apart so that it is vectorised, and the next does not wait on a division.
        for i in range(len(out)):
            people = x1[i] + x2[i] + x3[i]
            size = 2 * people + (a + b)
            tilt = (2 * (x3[i] - x1[i]) + (b - a)) / size
            tilt = abs(tilt) if symmetric else tilt
            name = cell_name(np.float64(tilt).view(np.int64), np.float64(size).view(np.int64), 0)
            tilts[i], sizes[i] = tilt, size
            names[i] = name if people > 0 else -1
        for i in range(len(out)):
            if names[i] < 0:
                continue
            found = place[min(names[i], len(place) - 1)]
            if found < 0:
                missed[count] = start + i
                count += 1
                continue
            cell = np.uintp(found)
            x = (tilts[i] - table[cell, 0]) * table[cell, 1]
            y = (sizes[i] - table[cell, 2]) * table[cell, 3]
            value = 0.0
            for j in range(4, 4 + TILT_TERMS * SIZE_TERMS, SIZE_TERMS):
                down = table[cell, j]
                for k in range(1, SIZE_TERMS):
                    down = down * y + table[cell, j + k]
                value = value * x + down
            out[i] += value
    return missed[:count]
