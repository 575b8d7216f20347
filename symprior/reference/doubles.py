"""What the numerical integrals in double precision share."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from symprior.errors import UnsupportedError

Array: TypeAlias = Any  # a NumPy array
LogFunction: TypeAlias = Callable[[Array], Array]
# Rows of points -> the log of the integrand, and its own relative error.
Integrand: TypeAlias = Callable[[Array], tuple[Array, Array]]


@dataclass(frozen=True)
class Integral:
    log: float
    error: float  # relative
    route: str
    points: Array
    weights: Array  # of the normalised integrand at the points


@dataclass(frozen=True)
class LogMean:
    """The log of a likelihood's prior mean, and its error."""

    log: Any
    error: float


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


def crossing(is_below: Callable[[Array], Any], middle: Array, reach: float, finest: float) -> Array:
    """Bisect, within `reach` of each `middle`, for where `is_below` turns false."""
    place, step = middle, reach / 2
    while step > finest:
        place = place + np.where(is_below(place), step, -step)
        step /= 2
    return place


@contextmanager
def in_batches(function: Callable[[Array], Any], size: int) -> Iterator[Callable[[Array], Any]]:
    """Apply `function` to so many rows at a time, and show progress on a terminal if it is slow."""
    from tqdm import tqdm

    def batched(rows: Array) -> tuple[Array, ...]:
        parts = []
        for batch in np.array_split(rows, -(-len(rows) // size)):
            parts.append(function(batch))
            progress.update(len(batch))
        return tuple(map(np.concatenate, zip(*parts, strict=True)))

    with tqdm(desc="integrating", unit=" points", delay=2, leave=False, disable=None) as progress:
        yield batched


def log_error(relative: float) -> float:
    """Turn an integral's relative error into that of its logarithm, if it leaves anything known."""
    if not relative < 0.7:
        raise UnsupportedError("the integral does not converge numerically at these values")
    return -math.log1p(-relative)
