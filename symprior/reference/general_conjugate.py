"""Conjugate approximations for an exponential family of no standard form, such as a logistic trend.

Its conjugate priors are still exp(pseudo-counts . atoms) against the natural parameter, (6), but
their normalisers and moments need quadrature.
"""

import math
from collections.abc import Sequence

import numpy as np
import sympy as sp

from symprior.derive.embedding import Source
from symprior.derive.kernel import Kernel
from symprior.derive.moments import source_moments
from symprior.errors import UndefinedPriorError, UnsupportedError
from symprior.reference.chart import Chart
from symprior.reference.checker import Checker
from symprior.reference.cubature import integrate
from symprior.reference.doubles import Array, Integral, LogFunction, quiet
from symprior.reference.peaks import Peak, find_peak
from symprior.reference.problem import Problem
from symprior.reference.projector import Search
from symprior.reference.quadrature import Density, chart_integral, many_dimensional
from symprior.reference.result import Estimate

_MOST_DIMENSIONS = 3


class _Family:
    def __init__(self, problem: Problem) -> None:
        nested, self.problem = problem.nested, problem
        if len(nested.variables) > _MOST_DIMENSIONS:
            raise UnsupportedError(
                f"the submodel has no standard conjugate family, and more than {_MOST_DIMENSIONS}"
                " parameters for a numerical one; use kl"
            )
        self.search = Search(nested.restricted, problem)
        self.dimension = self.search.dimension
        metric = tuple((sp.S.One, x) for x in nested.restricted.natural)
        self.log_measure = Density(Kernel(nested.domain, sp.S.Zero, metric), problem).on_arrays()
        if self._splits():
            raise UnsupportedError(
                "the submodel splits into blocks, not all with a standard conjugate family; give"
                " each block its own parameters, or use kl"
            )

    def slopes(self, point: Array) -> tuple[Array, Array]:
        """Return the derivatives of the atoms and of the expected counts, one row an axis."""
        search, steps = self.search, 1e-5 * np.eye(self.dimension)
        ahead, behind = search.atoms(point + steps), search.atoms(point - steps)
        return (ahead - behind) / 2e-5, (search.expected(ahead) - search.expected(behind)) / 2e-5

    def _splits(self) -> bool:
        """Blocks exist if some projection matrix commutes with all ratios of informations."""
        identity, points = (
            np.eye(self.dimension),
            np.random.default_rng(5).normal(size=(4, self.dimension)),
        )
        tangent, informations = self.slopes(points[0])[0], []
        for point in points:
            atoms, counts = self.slopes(point)
            means = tangent @ counts.T
            informations.append(means @ np.linalg.solve(atoms @ counts.T, means.T))
        relative = [np.linalg.solve(informations[0], own) for own in informations[1:]]
        rules = [
            (np.kron(m, identity) - np.kron(identity, m.T)) / np.abs(m).max() for m in relative
        ]
        return int((np.linalg.svd(np.vstack(rules))[1] < 1e-7).sum()) > 1

    def log_prior(self, counts: Array) -> LogFunction:
        return lambda y: self.search.atoms(y) @ counts + self.log_measure(y)

    def bayes_factor(self, best: Array, rough: Array) -> Estimate:
        chart = Chart(self.problem.nested.domain, self.problem)
        first, second = (
            many_dimensional(self.log_prior(c), chart, self.problem) for c in (best, rough)
        )
        return Estimate(
            first.log, first.error + 4 * abs(first.log - second.log), "fitted by quadrature"
        )


def _prior_moments(family: _Family) -> tuple[Array, Array]:
    """Return the prior mean and covariance of the full model's expected counts."""
    problem, space = family.problem.with_no_empty_sample(), family.search.space
    mean = family.search.expected(space.atoms(space.matching(space.prior.counts[None])))[0]
    covariance = np.zeros((len(mean), len(mean)))
    for index, (block, cells) in enumerate(
        zip(problem.nested.full.blocks, space.cells, strict=True)
    ):
        fixed, own, (size,) = (
            block.samples[0].fixed,
            mean[cells],
            problem.floats([block.samples[0].size]),
        )
        if fixed is None:
            spread = size * np.diag(own) - np.outer(own, own)
            covariance[cells, cells] = spread / (space.prior.counts[cells].sum() + 1)
            continue
        whole = Source(index, block, {k: {k: sp.S.One} for k in (0, 1)})
        moments, k = source_moments(whole, 1 - fixed), cells.start + 1 - fixed
        Checker(list(problem.values), [(moments.exist, UndefinedPriorError)])(
            list(problem.values.values())
        )
        mean[k], covariance[k, k] = np.multiply(
            [size, size**2], problem.floats([moments.mean, moments.variance])
        )
    residuals = slice(space.first_residual, space.first_residual + len(space.offset))
    design = space.design * space.data.residuals[:, None]
    covariance[residuals, residuals] = design @ design.T
    return mean, covariance


def moment_bayes_factor(problem: Problem) -> Estimate:
    """Any weight on the mean counts matches the mean; the trace then fixes the weight."""
    from scipy.optimize import brentq

    with quiet():
        family = _Family(problem)
        search, (mean, covariance) = family.search, _prior_moments(family)
        tangent, growth = family.slopes(search.best_for(mean[None])[0])
        whitened = np.linalg.solve(np.linalg.cholesky(tangent @ growth.T), tangent)
        target, errors = np.trace(whitened @ covariance @ whitened.T), []

        def excess(log_weight: float) -> float:
            log_prior = family.log_prior(math.exp(log_weight) * mean)

            def weighted(y: Array) -> Array:
                gaps = (search.expected(search.atoms(y)) - mean) @ whitened.T
                return log_prior(y) + np.log1p((gaps**2).sum(axis=1) / target)

            top, bottom = (chart_integral(f, family.dimension) for f in (weighted, log_prior))
            errors.append(top.error + bottom.error)
            return top.log - bottom.log - math.log(2)

        low = high = math.log(family.dimension / target)
        while excess(high) > 0 and high < low + 30:
            high += 1
        low = high - 0.5
        while excess(low) < 0 and low > high - 12:
            low -= 0.5
        if excess(low) * excess(high) > 0:
            raise UndefinedPriorError("no conjugate prior is as diffuse as the projection prior")
        root = brentq(excess, low, high, xtol=1e-9)
        return family.bayes_factor(
            math.exp(root) * mean, math.exp(root + 1e-8 + 10 * errors[-1]) * mean
        )


def closest_bayes_factor(problem: Problem) -> Estimate:
    with quiet():
        family = _Family(problem)
        fits = [
            _with_mean_atoms(family, _projected_mean(family, stretch)) for stretch in (1.0, 1.4)
        ]
        return family.bayes_factor(*fits)


def _projected_mean(family: _Family, stretch: float) -> tuple[Array, Array]:
    """Average the atoms at the projection over the prior. Also return typical expected counts."""
    search, space = family.search, family.search.space
    origin = space.matching(space.prior.counts[None])

    def size(points: Array) -> Array:
        return np.sqrt(1 + (search.forward(space.atoms(points)) ** 2).sum(axis=1))

    def log_prior(points: Array) -> Array:
        return space.atoms(points) @ space.prior.counts

    # The rule is refined for the prior times the atoms' size, and then has that factor taken out.
    peak = find_peak(log_prior, Peak(origin[0], np.eye(space.dimension)))
    peaks = [Peak(peak.centre, stretch * peak.root)]
    rule = integrate(
        lambda z: (log_prior(z) + np.log(size(z)), np.zeros(len(z))),
        peaks,
        200_000 // family.dimension**2,
    )
    points, weights = _significant(rule)
    weights = weights / size(points)
    typical = search.expected(search.forward(space.atoms(origin)))[0]
    return weights @ search.forward(space.atoms(points)) / weights.sum(), typical


def _significant(rule: Integral) -> Sequence[Array]:
    return rule.points[rule.weights > 1e-16], rule.weights[rule.weights > 1e-16]


def _with_mean_atoms(family: _Family, wanted: tuple[Array, Array]) -> Array:
    """Solve (7) by Newton's method, among pseudo-counts that the submodel itself could expect."""
    search, (target, typical) = family.search, wanted
    expected = search.expected(
        search.atoms(np.random.default_rng(6).normal(size=(12, family.dimension)))
    )
    gains = search.atoms(np.random.default_rng(7).normal(size=(12, family.dimension)))
    # The family has one more hyperparameter than the submodel has parameters.
    basis = np.linalg.svd((gains - gains[0]) @ expected.T)[2][: family.dimension + 1] @ expected
    peak = search.atoms(search.best_for(typical[None]))[0]
    counts = typical * family.dimension / (2 * typical @ (peak - target))
    for _ in range(40):
        points, weights = _significant(chart_integral(family.log_prior(counts), family.dimension))
        statistics = (search.atoms(points) - target) @ basis.T
        gap = weights @ statistics
        step = np.linalg.solve(((statistics - gap).T * weights) @ (statistics - gap), gap)
        counts = counts - step @ basis / (1 + math.sqrt(step @ gap))
        if step @ gap < 1e-16:
            return counts
    raise UnsupportedError("the equations for the hyperparameters do not converge at these values")


def predictive_bayes_factor(problem: Problem) -> Estimate:
    raise UnsupportedError(
        "predictive needs a submodel with a standard conjugate family; klca-exact is its limit"
    )
