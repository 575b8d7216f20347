"""Operating characteristics: how often a statistic of multinomial counts falls in each class."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, xlogy

from symprior import limits
from symprior.errors import InputError, UndefinedPriorError, UnsupportedError
from symprior.exact import rational

Counts: TypeAlias = NDArray[np.int64]
Statistic: TypeAlias = Callable[..., Any]

_BLOCK = 1 << 17


@dataclass(frozen=True)
class Characteristics:
    """The probability of each class, and its error: a bound if exact, else a standard error."""

    probabilities: tuple[float, ...]
    errors: tuple[float, ...]
    method: Literal["enumeration", "simulation"]


def class_probabilities(
    statistic: Statistic,
    cells: Sequence[object],
    size: int,
    bounds: Sequence[float],
    *,
    simulations: int | None = None,
    seed: int = 0,
) -> Characteristics:
    """Return the law of `statistic` over the classes (-inf, b1], (b1, b2], ..., (bk, inf).

    Args:
        statistic: A function of one array of counts for each cell, such as a compiled Bayes factor.
        cells: The true probabilities of the cells.
        size: The number of observations in a sample.
        simulations: How many samples to draw. By default every outcome is enumerated, or if there
            are more than `limits.OUTCOMES`, 200,000 are drawn.
    """
    exact = [rational(p, "a cell's probability") for p in cells]
    if len(exact) < 2 or min(exact) < 0 or abs(sum(exact) - 1) > 1e-12:
        raise InputError(
            "the cells' probabilities must be two or more, not negative, and sum to one"
        )
    if list(bounds) != sorted(bounds):
        raise InputError("the bounds of the classes must be in increasing order")
    n, chances = _whole(size, "the sample size", 0, 10**12), np.array([float(p) for p in exact])

    def tally(counts: Counts, weights: NDArray[np.float64] | None) -> NDArray[np.float64]:
        values = np.broadcast_to(statistic(*counts), counts.shape[1:])
        if np.isnan(values).any():
            where = tuple(map(int, counts[:, np.isnan(values).argmax()]))
            raise UndefinedPriorError(f"the statistic has no value at the counts {where}")
        return np.bincount(np.searchsorted(bounds, values), weights, len(bounds) + 1).astype(float)

    totals = np.zeros(len(bounds) + 1)
    if simulations is None and math.comb(n + len(exact) - 1, len(exact) - 1) <= limits.OUTCOMES:
        factorials = gammaln(np.arange(n + 1) + 1.0)
        logs = xlogy(np.arange(n + 1), chances[:, None]) - factorials
        for counts in _outcomes(n, len(exact)):
            weights = np.exp(
                factorials[n] + sum(row[k] for row, k in zip(logs, counts, strict=True))
            )
            totals += tally(counts[:, weights > 0], weights[weights > 0])
        # Each weight is the exponential of a few sums as large as log n!, or as underflow allows.
        errors = totals * 8 * len(exact) * np.finfo(float).eps * (factorials[n] + 745)
        return Characteristics(
            tuple(np.minimum(totals, 1).tolist()), tuple(errors.tolist()), "enumeration"
        )
    draws = _whole(200_000 if simulations is None else simulations, "simulations", 1, 10**9)
    generator = np.random.default_rng(_whole(seed, "the seed", 0, 2**64))
    for start in range(0, draws, _BLOCK):
        totals += tally(generator.multinomial(n, chances, min(_BLOCK, draws - start)).T, None)
    smoothed = (totals + 1) / (draws + 2)  # A class that was never drawn is not known to be empty.
    errors = np.sqrt(smoothed * (1 - smoothed) / draws)
    return Characteristics(tuple((totals / draws).tolist()), tuple(errors.tolist()), "simulation")


def _whole(value: object, name: str, least: int, most: int) -> int:
    number = rational(value, name)
    if number < least or number.denominator != 1:
        raise InputError(f"{name} is {value}, but must be a whole number, at least {least}")
    if number > most:
        raise UnsupportedError(f"{name} is above {most:,}, the limit")
    return int(number)


def _outcomes(size: int, cells: int) -> Iterator[Counts]:
    """Yield every way to share `size` among the cells, an outcome a column, in blocks."""
    pending = [np.array([[size]])]  # The last row is what is still to be shared.
    while pending:
        counts = pending.pop()
        widths = counts[-1] + 1
        if len(counts) == cells:
            yield counts
        elif widths.sum() > _BLOCK and len(widths) > 1:
            pending += np.array_split(counts, 2, axis=1)
        else:
            counts = np.repeat(counts, widths, axis=1)
            share = np.arange(counts.shape[1]) - np.repeat(np.cumsum(widths) - widths, widths)
            pending.append(np.vstack([counts[:-1], share, counts[-1] - share]))
