"""Laplace transforms of a projection's mean parameter, and of the counts that it predicts.

Both are sums over independent sources, so their transforms are products. The means of log and
digamma that conjugate fits need are then single integrals, however many sources there are.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from symprior.derive.embedding import Source
from symprior.derive.moments import coefficients, levels
from symprior.errors import UnsupportedError
from symprior.reference.doubles import Array
from symprior.reference.problem import Problem

_STEP = 0.25  # in log s; the integrands are analytic within pi/2 of the real line


@dataclass(frozen=True)
class Term:
    """One source's part in a count of the submodel: `size` trials, each adding one of `values`."""

    shape: str
    fixed: int | None
    hyperparameters: Array  # with cells of equal value merged
    values: Array
    size: float


def terms_of(sources: Sequence[Source], atom: int, problem: Problem) -> list[Term]:
    found = []
    for source in sources:
        block, sample = source.block, source.block.samples[0]
        weights = {k: w * source.degree for k, w in coefficients(source, atom).items()}
        merged = levels(block.hyperparameters, weights)
        own = merged.values() if sample.fixed is None else block.hyperparameters
        values = merged if sample.fixed is None else weights.values()
        first, second, size = (np.array(problem.floats(x)) for x in (own, values, [sample.size]))
        found.append(Term(block.shape, sample.fixed, first, second, size[0]))
    return [term for term in found if term.size]


class Transform:
    """E exp(-s Y) on a grid that is uniform in log s.

    Y is a count, or with `limit` its expectation given the parameters, divided by that number.
    `level` refines the integrals over the parameters.
    """

    def __init__(self, terms: Sequence[Term], level: int, limit: float | None = None) -> None:
        slowest = min(1.0, *(term.hyperparameters.min() for term in terms))
        reach = min(36 / slowest, 600) + 24 + max(abs(np.log(_scale(term))) for term in terms)
        self.s = np.exp(np.arange(-reach, reach, _STEP))
        self.values = np.prod([_transform(term, self.s, level, limit) for term in terms], axis=0)
        self.poisson_mean = sum(t.size * np.divide(*t.hyperparameters[:2]) for t in terms)
        self.truncation = float(np.exp(-slowest * (reach - 24)) / slowest)

    def integral(self, integrand: Array) -> float:
        """Integrate against ds/s."""
        return float(integrand.sum() * _STEP)

    def mean_log(self) -> float:
        return self.integral(np.exp(-self.s) - self.values)

    def mean_inverse(self, shift: float = 0.0) -> float:
        return self.integral(self.s * np.exp(-shift * self.s) * self.values)

    def log_growth(self, start: float) -> float:
        """Return E log(start + Y) - log(start)."""
        return self.integral(np.exp(-start * self.s) * (1 - self.values))

    def digamma_growth(self, start: float) -> float:
        """Return E digamma(start + Y) - digamma(start)."""
        return self.integral(
            np.exp(-start * self.s) * (1 - self.values) * self.s / -np.expm1(-self.s)
        )


def _scale(term: Term) -> float:
    return float(
        term.size * term.values.max() * term.hyperparameters.max() / term.hyperparameters.min()
    )


def _nodes(shape: str, a: float, b: float, step: float) -> tuple[Array, Array]:
    """Return log ratios and weights for a Beta(a, b) or Gamma(a, b) variable."""
    width = min(np.sqrt(1 / a + (shape == "simplex") / b), 1.5)
    s = np.arange(-9, 9, step)
    z = width * np.sinh(s)
    if shape == "simplex":
        logs = (
            a * z
            - (a + b) * np.log1p(a / (a + b) * np.expm1(np.minimum(z, 700)))
            - (a + b) * np.maximum(z - 700, 0)
        )
    else:
        logs = a * (z - np.expm1(z))
    weights = np.exp(logs) * np.cosh(s)
    kept = weights > 1e-17
    return np.clip(z[kept] + np.log(a / b), -690, 690), weights[kept] / weights[kept].sum()


def _cells(hyperparameters: Array, level: int) -> tuple[Array, Array]:
    """Return points and weights for a Dirichlet, by breaking a stick."""
    breaks = len(hyperparameters) - 1
    if breaks > 3:
        raise UnsupportedError(
            "this fit needs an integral over more than four kinds of cell at once"
        )
    step = {1: 0.06, 2: 0.2, 3: 0.5}[breaks] / 1.5**level
    cells, weights = np.ones((1, 1)), np.ones(1)
    for k in range(breaks):
        z, own = _nodes("simplex", hyperparameters[k], hyperparameters[k + 1 :].sum(), step)
        cells = np.repeat(cells, len(z), axis=0)
        pieces = np.tile(1 / (1 + np.exp(np.outer(z, [-1, 1]))), (len(weights), 1))
        cells, weights = (
            np.hstack([cells[:, :-1], cells[:, -1:] * pieces]),
            np.outer(weights, own).ravel(),
        )
        cells, weights = cells[weights > 1e-18], weights[weights > 1e-18]
    return cells, weights


def _transform(term: Term, s: Array, level: int, limit: float | None) -> Array:
    n, values = term.size, term.values
    if term.fixed is None and limit is None and n <= 3000:
        return _polya(term, s)
    if term.fixed is None:
        unit, weights = _cells(term.hyperparameters, level)
    else:
        z, weights = _nodes(
            term.shape, term.hyperparameters[0], term.hyperparameters[1], 0.06 / 1.5**level
        )
        unit = np.exp(z if term.fixed == 1 else -z)[:, None]

    def log_given_parameters(s: Array) -> Array:
        steps = np.outer(values, s)
        if limit is not None:
            return -n / limit * unit @ steps
        if (term.shape, term.fixed) == ("rate", 0):  # a gamma total
            return -n * np.log1p(unit @ steps)
        gained = unit @ np.expm1(-steps)
        if term.shape == "rate":  # a Poisson count
            return n * gained
        return (
            n * np.log1p(np.maximum(gained, -1)) if term.fixed is None else -n * np.log1p(-gained)
        )

    chunks = np.array_split(s, 1 + len(s) * len(weights) // 500_000)
    return np.concatenate([weights @ np.exp(log_given_parameters(chunk)) for chunk in chunks])


def _polya(term: Term, s: Array) -> Array:
    """Average over a Dirichlet exactly, one trial at a time; `sums` explains the recurrence."""
    slopes, total = np.exp(-np.outer(term.values, s)), term.hyperparameters.sum()
    mean, tails = np.ones(len(s)), np.zeros_like(slopes)
    for k in range(1, round(term.size) + 1):
        tails = slopes * (mean + tails) * (k / (total + k - 1))
        mean = term.hyperparameters @ tails / k
    return mean
