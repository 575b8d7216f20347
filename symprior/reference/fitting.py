"""Conjugate priors whose hyperparameters solve equations, and the equations of Theorem 1."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import sympy as sp

from symprior.algebra.forms import Names
from symprior.algebra.precision import Context, Real
from symprior.derive import normal
from symprior.derive.approximation import aggregated
from symprior.derive.embedding import ConjugatePrior, Embedding, Source
from symprior.derive.moments import coefficients, levels, shares, source_moments
from symprior.errors import UnsupportedError
from symprior.model.blocks import Block, dot
from symprior.reference.doubles import quiet
from symprior.reference.line import integrate_line
from symprior.reference.problem import Problem
from symprior.reference.quadrature import MOST_DIGITS
from symprior.reference.transforms import Transform, terms_of

# Gives a block's hyperparameters twice: as well as it can, and as they would be at its error.
Fit = Callable[[Block, Sequence[Source], Problem], tuple[list[Real], list[Real]]]


def fitted_priors(
    fit: Fit, embedding: Embedding, problem: Problem, names: Names
) -> list[ConjugatePrior]:
    """Fit each block. The gap between the two priors returned measures the error of the first."""
    pairs = []
    for block, sources in zip(embedding.observed.blocks, embedding.sources, strict=True):
        if (exact := aggregated(block, sources)) is not None:
            pairs.append((exact, exact))
            continue
        with quiet():
            found = fit(block, sources, problem.with_no_empty_sample())
        pairs.append((tuple(map(_rational, found[0])), tuple(map(_rational, found[1]))))
    prior = ConjugatePrior(embedding, (), *normal.projected(embedding, names))
    return [replace(prior, hyperparameters=tuple(pair[k] for pair in pairs)) for k in (0, 1)]


def _rational(number: Real) -> sp.Rational:
    if isinstance(number, float):
        return sp.Rational(number)
    return sp.Integer(int(number.man)) * sp.Integer(2) ** int(number.exp)


def match_expectations(
    block: Block, sources: Sequence[Source], problem: Problem
) -> tuple[list[Real], list[Real]]:
    """Theorem 1: give the atoms the means that they have under the projection prior."""
    digits = min(problem.digits, MOST_DIGITS) + 4
    mp, fixed = problem.context(digits + 10), block.samples[0].fixed
    if (block.shape, fixed) == ("rate", 1) or (fixed is None and len(sources) == 1):
        means, error = _means_from_gammas(block, sources, problem, mp, digits)
        rough = means
    else:
        (means, error), (rough, _) = (
            _means_in_doubles(block, sources, problem, level) for level in (1, 0)
        )
    # Lowering the mean logs widens the prior, which is the direction in which it is least certain.
    rough = [
        mp.convert(x) - (error if k == 0 or block.shape == "simplex" else 0)
        for k, x in enumerate(rough)
    ]
    solve = _dirichlet_with if block.shape == "simplex" else _gamma_with
    return solve([mp.convert(x) for x in means], mp), solve(rough, mp)


def _means_from_gammas(
    block: Block, sources: Sequence[Source], problem: Problem, mp: Context, digits: int
) -> tuple[list[Real], Real]:
    """A sum of gammas has an elementary transform, and a Dirichlet is gammas over their sum."""
    names = Names(problem.nested.declaration.order)
    if block.shape == "rate":
        weights = shares(sources, names)
        shapes = [source.block.hyperparameters[0] for source in sources]
        scales = [
            w * source_moments(s, 0).mean / a
            for w, s, a in zip(weights, sources, shapes, strict=True)
        ]
        sums = [(shapes, scales)]
        extra = [-problem.numbers([dot(shapes, scales)], mp, names)[0]]
        shift = mp.zero
    else:
        own = sources[0].block.hyperparameters
        merged = [levels(own, coefficients(sources[0], atom)) for atom in range(len(block.atoms))]
        sums = [(list(level.values()), list(level)) for level in merged]
        extra, shift = [], mp.digamma(mp.fsum(problem.numbers(own, mp)))
    found = [
        _mean_log_of_gammas(
            problem.numbers(a, mp, names), problem.numbers(b, mp, names), mp, digits
        )
        for a, b in sums
    ]
    return [value - shift for value, _ in found] + extra, max(error for _, error in found)


def _mean_log_of_gammas(
    shapes: list[Real], scales: list[Real], mp: Context, digits: int
) -> tuple[Real, Real]:
    mean = mp.fdot(shapes, scales)

    def gap(t: Real) -> Real:  # Frullani's integral for log(mean) - E log
        s = mp.exp(t) / mean
        log = -mp.fdot(shapes, [mp.log1p(scale * s) for scale in scales])
        if t > 0:
            return mp.exp(log) - (mp.exp(-s * mean) if t < 20 else 0)
        return mp.exp(-s * mean) * mp.expm1(log + s * mean)

    value, error = integrate_line(gap, [(mp.one, mp.mpf(2))], mp, mp.mpf(10) ** -digits)
    return mp.log(mean) - value, error


def _means_in_doubles(
    block: Block, sources: Sequence[Source], problem: Problem, level: int
) -> tuple[list[Real], Real]:
    fixed, (size,) = block.samples[0].fixed, problem.floats([block.samples[0].size])
    atoms = [atom for atom in range(len(block.atoms)) if atom != fixed]
    own = [Transform(terms_of(sources, atom, problem), level, size) for atom in atoms]
    means = [transform.mean_log() for transform in own]
    if block.shape == "rate":  # The rate is one over the mean parameter.
        means = [-means[0], -own[0].mean_inverse()]
    elif fixed is not None:  # The cells are 1 and the mean parameter, over their sum.
        total = own[0].log_growth(1.0)
        means = [(0 if atom == fixed else means[0]) - total for atom in (0, 1)]
    return means, 1e-12 + max(transform.truncation for transform in own)


def _gamma_with(means: list[Real], mp: Context) -> list[Real]:
    gap = mp.log(-means[1]) - means[0]
    _require_spread(gap)
    # log(a) - digamma(a) is convex and above 1/2a, so Newton's method rises to the root.
    shape = 1 / (2 * gap)
    for _ in range(200):
        step = (mp.log(shape) - mp.digamma(shape) - gap) / (mp.psi(1, shape) - 1 / shape)
        shape += step
        if abs(step) < shape * mp.sqrt(mp.eps):
            break
    return [shape, -shape / means[1]]


def _dirichlet_with(means: list[Real], mp: Context) -> list[Real]:
    centre = [mp.exp(x) for x in means]
    gap = -mp.log(mp.fsum(centre))
    _require_spread(gap)
    a = [x * (len(means) - 1) / (2 * gap) - 1 / mp.log(x / 8) for x in centre]
    for _ in range(500):  # Newton's method; the Hessian is diagonal plus a constant.
        total = mp.fsum(a)
        slopes = [x + mp.digamma(total) - mp.digamma(own) for x, own in zip(means, a, strict=True)]
        inverse = [1 / mp.psi(1, own) for own in a]
        common = mp.fdot(slopes, inverse) / (1 / mp.psi(1, total) - mp.fsum(inverse))
        steps = [(x + common) * y / own for x, y, own in zip(slopes, inverse, a, strict=True)]
        length = 1 / max(1, -2 * min(steps))
        a = [own * (1 + length * step) for own, step in zip(a, steps, strict=True)]
        if max(map(abs, steps)) < mp.sqrt(mp.eps):
            return a
    raise UnsupportedError("the equations for the hyperparameters do not converge at these values")


def _require_spread(gap: Real) -> None:
    if not gap > 0:
        raise UnsupportedError(
            "the prior is too concentrated for its spread to be measured; use klca"
        )
