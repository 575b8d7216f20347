"""Bayes factors under a prior that is known up to a constant."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
import sympy as sp

from symprior.algebra.forms import tidy
from symprior.algebra.linear import log_volume
from symprior.algebra.precision import Context, Real, context
from symprior.algebra.size import degree
from symprior.derive.kernel import Kernel
from symprior.model.domain import Domain, Range
from symprior.reference.chart import REACH, Chart
from symprior.reference.cubature import integrate
from symprior.reference.doubles import Array, Integral, LogFunction, finite, log_error, quiet
from symprior.reference.line import find_peaks, integrate_line
from symprior.reference.peaks import Peak, find_peak
from symprior.reference.problem import Problem
from symprior.reference.propriety import LogDensity, require_proper
from symprior.reference.result import Estimate

MOST_DIGITS = 200


class Density:
    """A kernel in the chart of its domain."""

    def __init__(self, kernel: Kernel, problem: Problem) -> None:
        self.chart = chart = Chart(kernel.domain, problem.with_no_empty_sample())
        self.dimension, self.rows, self.normals = (
            len(chart.symbols),
            len(kernel.metric),
            len(kernel.normals),
        )
        tangents = [
            [sp.sqrt(chart.form(w)) * x for x in chart.slopes(chart.form(f))]
            for w, f in kernel.metric
        ]
        self.formed = [
            chart.form(kernel.log_density),
            *(x for column in zip(*tangents, strict=True) for x in column),
            *(chart.form(x) for normal in kernel.normals for x in normal),
        ]
        self._numbers = chart.on_numbers(self.formed)

    def __call__(self, point: Sequence[Real], mp: Context) -> Real:
        log, *rest = self._numbers(point, mp)
        split = self.dimension * self.rows
        tangents, normals = (
            _chunks(rest[:split], self.dimension),
            _chunks(rest[split:], self.normals),
        )
        return log + log_volume(mp, tangents) - log_volume(mp, normals)

    def on_arrays(self) -> LogFunction:
        evaluate, split = self.chart.on_arrays(self.formed), 1 + self.dimension * self.rows

        def log_density(points: Array) -> Array:
            table = evaluate(points)
            tangents, normals = table[:, 1:split], table[:, split:]
            return (
                table[:, 0]
                + _log_volumes(tangents, self.dimension)
                - _log_volumes(normals, self.normals)
            )

        return log_density


def _chunks(items: list[Real], count: int) -> list[list[Real]]:
    return [items[k * len(items) // count : (k + 1) * len(items) // count] for k in range(count)]


def _log_volumes(table: Array, count: int) -> Array:
    if not count:
        return np.zeros(len(table))
    # With the largest rows first, QR keeps the small directions that a Gram matrix would lose.
    matrices = table.reshape(len(table), count, -1).transpose(0, 2, 1)
    order = np.argsort(-np.abs(matrices).max(axis=2), axis=1)
    triangles = np.linalg.qr(np.take_along_axis(matrices, order[:, :, None], axis=1), mode="r")
    return np.log(np.abs(np.diagonal(triangles, axis1=1, axis2=2))).sum(axis=1)


def proper_densities(kernel: Kernel, problem: Problem) -> list[tuple[Domain, Density]]:
    """Cut the domain where the density is not smooth, and check that each piece integrates."""
    pieces = [(d, Density(replace(kernel, domain=d), problem)) for d in _smooth_pieces(kernel)]
    for domain, density in pieces:
        require_proper(density, domain, density.chart.rates(density.formed))
    return pieces


def _smooth_pieces(kernel: Kernel) -> list[Domain]:
    if len(kernel.domain.ranges) != 1 or len(kernel.normals) > 4:
        return [kernel.domain]
    (whole,), roots = kernel.domain.ranges, set()
    x = whole.variable
    slopes = [[f.diff(x) for _, f in kernel.metric]]
    sizes = [sp.Add(*(entry**2 for entry in row)) for row in slopes] + [kernel.across()]
    for size in sizes:
        for part in tidy(size).as_numer_denom():
            if part.free_symbols == {x} and part.is_polynomial(x) and degree(part) <= 30:
                polynomial = sp.Poly(part, x)
                roots |= (
                    set(polynomial.real_roots())
                    if polynomial.domain.is_QQ or polynomial.domain.is_ZZ
                    else set()
                )
    low = -sp.oo if whole.lower is None else whole.lower
    high = sp.oo if whole.upper is None else whole.upper
    cuts = sorted(
        r if r.is_Rational else sp.Rational(r.evalf(400)) for r in roots if low < r < high
    )
    ends = pairwise([whole.lower, *cuts, whole.upper])
    return [Domain((Range(x, lower, upper),), ()) for lower, upper in ends]


def kernel_bayes_factor(pieces: Sequence[tuple[Domain, Density]], problem: Problem) -> Estimate:
    domain, density = pieces[0]
    if density.dimension > 1:
        return many_dimensional(density.on_arrays(), Chart(domain, problem), problem)
    digits = min(problem.digits, MOST_DIGITS) + 4
    mp = problem.context(digits)
    totals, errors = [mp.zero, mp.zero], [mp.zero, mp.zero]
    for domain, density in pieces:
        both: list[LogDensity] = [
            density,
            _times_likelihood(density, Chart(domain, problem), problem),
        ]
        for k, log_f in enumerate(both):
            value, error = _on_line(log_f, mp, digits)
            totals[k], errors[k] = totals[k] + value, errors[k] + error
    error = errors[0] / totals[0] + errors[1] / totals[1]
    log = mp.log(totals[1] / totals[0]) - problem.log_full_evidence(mp)
    return Estimate(log, 2 * error + log_error(error) * (error > 0.01), "quadrature")


def _times_likelihood(density: LogDensity, chart: Chart, problem: Problem) -> LogDensity:
    data = chart.on_numbers([chart.form(problem.nested.restricted.log_likelihood)])
    return lambda point, mp: density(point, mp) + data(point, mp)[0]


def _on_line(log_f: LogDensity, mp: Context, digits: int) -> tuple[Real, Real]:
    reach = 5 * digits + 40

    def log_at(y: Real) -> Real:
        if abs(y) > reach:  # Out here the log density is a straight line, or far below one.
            end = mp.sign(y) * reach
            last = log_at(end)
            return last + (last - log_at(end - mp.sign(y))) * (abs(y) - reach)
        # The distance to the edge is exp(-|y|), and must survive being subtracted from one.
        return mp.convert(log_f([y], context(mp.prec + 6 * int(abs(y)))))

    def f(y: Real) -> Real:
        log = log_at(y)
        return mp.zero if abs(y) > 8 and not mp.isfinite(log) else mp.exp(max(log, -(10**100)))

    return integrate_line(f, find_peaks(log_at, mp, reach), mp, mp.mpf(10) ** -digits)


def many_dimensional(log_prior: LogFunction, chart: Chart, problem: Problem) -> Estimate:
    """Return log B01 in doubles, for an unnormalised prior in a chart."""
    likelihood = problem.nested.restricted.log_likelihood
    terms = chart.on_arrays(map(chart.form, sp.Add.make_args(likelihood)))
    dimension, mp = len(chart.symbols), problem.context(20)
    with quiet():
        prior = chart_integral(log_prior, dimension)
        posterior = chart_integral(lambda y: log_prior(y) + terms(y).sum(axis=1), dimension)
        best = posterior.points[[np.argmax(posterior.weights)]]
        rounding = 2e-15 * (np.abs(terms(best)).sum() + 4 * abs(prior.log))
    error = mp.mpf(log_error(prior.error) + log_error(posterior.error) + rounding)
    return Estimate(
        mp.mpf(posterior.log) - prior.log - problem.log_full_evidence(mp), error, posterior.route
    )


def chart_integral(log_f: LogFunction, dimension: int) -> Integral:
    """Integrate over a chart, from every peak that scattered starts can find."""

    def reachable(points: Array) -> Array:
        return np.where(np.abs(points).max(axis=1) < 2 * REACH, finite(log_f(points)), -np.inf)

    scatter = np.random.default_rng(1).normal(size=(8, 200, dimension)) * 2
    scatter += np.random.default_rng(2).normal(size=(8, 1, dimension)) * 2
    starts = [group[np.argmax(reachable(group))] for group in scatter]
    peaks: list[Peak] = []
    found = [find_peak(reachable, Peak(start, np.eye(dimension) / 2)) for start in starts]
    heights = reachable(np.array([peak.centre for peak in found]))
    for k in np.argsort(-heights):
        gaps = (np.linalg.solve(peak.root, found[k].centre - peak.centre) for peak in peaks)
        if not peaks or (heights[k] > heights.max() - 25 and all(gap @ gap > 9 for gap in gaps)):
            peaks.append(found[k])
    result = integrate(lambda y: (reachable(y), np.zeros(len(y))), peaks, 400_000)
    # Tails are exponential, so what lies beyond the reach is about the square of its outer half.
    outer = result.weights[np.abs(result.points).max(axis=1) > REACH].sum()
    return replace(result, error=result.error + 8 * outer**2 + outer / 1e3)
