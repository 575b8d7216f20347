"""The conjugate prior whose predictions are closest to the full model's: equation (12)."""

import math
from collections.abc import Callable, Sequence

from symprior.algebra.forms import Names
from symprior.algebra.precision import Real
from symprior.derive.embedding import Source
from symprior.derive.moments import shares, source_moments
from symprior.errors import UndefinedPriorError
from symprior.model.blocks import Block, dot
from symprior.reference.problem import Problem
from symprior.reference.transforms import Transform, terms_of


def match_predictions(
    block: Block, sources: Sequence[Source], problem: Problem
) -> tuple[list[Real], list[Real]]:
    """Maximise the mean log marginal likelihood of data drawn from the full model, (12)."""
    fixed, (size,) = block.samples[0].fixed, problem.floats([block.samples[0].size])
    if fixed is None and size <= 1:  # One trial fixes the mean alone, and B01 depends on no more.
        return _match_mean(block, sources, problem)
    found = []
    for level, noise in ((1, 0.0), (0, 1e-12)):
        atoms = (atom for atom in range(len(block.atoms)) if atom != fixed)
        own = {atom: Transform(terms_of(sources, atom, problem), level) for atom in atoms}
        profile = _simplex_profile if block.shape == "simplex" else _rate_profile
        found.append(_stationary(lambda weight: profile(own, fixed, size, weight), noise))  # noqa: B023
    return found[0], found[1]


def _match_mean(
    block: Block, sources: Sequence[Source], problem: Problem
) -> tuple[list[Real], list[Real]]:
    names, mp = Names(problem.nested.declaration.order), problem.context(problem.digits)
    weights = shares(sources, names)
    means = (
        dot(weights, (source_moments(s, j).mean for s in sources)) for j in range(len(block.atoms))
    )
    found = problem.numbers(means, mp, names)
    return found, found


def _digamma_growth(start: float, count: float) -> float:
    from scipy.special import digamma

    return float(digamma(start + count) - digamma(start))


def _root(function: Callable[[float], float], low: float = -300, high: float = 300) -> float:
    """Return a function's positive root, searching in its logarithm; NaN if the signs agree."""
    from scipy.optimize import brentq

    if not function(math.exp(low)) * function(math.exp(high)) <= 0:
        return math.nan
    return math.exp(brentq(lambda x: function(math.exp(x)), low, high, xtol=1e-14))


def _simplex_profile(
    counts: dict[int, Transform], fixed: int | None, size: float, weight: float
) -> tuple[list[float], float]:
    """Zero the slope in each cell at a given total weight; the cells should then sum to it."""
    common = _digamma_growth(weight, size)
    if fixed is not None:
        common += counts[1 - fixed].digamma_growth(weight + size)
    cells = {k: _root(lambda a: own.digamma_growth(a) - common) for k, own in counts.items()}  # noqa: B023
    if fixed is not None:
        cells[fixed] = _root(lambda a: _digamma_growth(a, size) - common)
    return [cells[k] for k in sorted(cells)], sum(cells.values()) / weight - 1


def _rate_profile(
    counts: dict[int, Transform], fixed: int | None, size: float, shape: float
) -> tuple[list[float], float]:
    """Zero one slope by the choice of rate at a given shape, and return the other."""
    if fixed == 1:
        rate = size / math.expm1(counts[0].digamma_growth(shape))
        return [shape, rate], counts[0].poisson_mean * rate / (shape * size) - 1
    total = counts[1]
    rate = _root(lambda b: total.log_growth(b) - _digamma_growth(shape, size))
    return [shape, rate], (shape + size) * total.mean_inverse(rate) * rate / shape - 1


def _stationary(profile: Callable[[float], tuple[list[float], float]], noise: float) -> list[Real]:
    """Find the weight at which the profile's residual changes sign."""
    logs = range(-6, 17)
    residuals = [profile(math.exp(k))[1] for k in logs]
    for k, before, after in zip(logs, residuals, residuals[1:], strict=False):
        if before * after <= 0 and abs(before - after) > 1e-9:
            found = profile(_root(lambda x: profile(x)[1] - noise, k - 0.01, k + 1.01))[0]
            if all(map(math.isfinite, found)):
                return found
    raise UndefinedPriorError(
        "no conjugate prior of weight up to 10^7 maximises the expected utility at this sample"
        " size: the utility keeps rising as the prior narrows"
    )
