"""Bayes factors under the exact law of a projection, `kl` or `delta`."""

from collections.abc import Sequence

import sympy as sp

from symprior.derive.embedding import Embedding
from symprior.derive.geometry import recognise
from symprior.reference.convolution import convolved
from symprior.reference.doubles import Array, log_error, quiet
from symprior.reference.problem import Problem
from symprior.reference.projector import Search, explicit_projector, pooled
from symprior.reference.result import Estimate
from symprior.reference.ridge import Ridge
from symprior.reference.score_law import ScoreLaw
from symprior.reference.sums import finite_sum

_GOOD_ENOUGH = 1e-6
_TRUSTED = 1e-3  # Beyond this an error is a guess, since the grid has not found every feature.


def kl_bayes_factor(problem: Problem) -> Estimate:
    embedding = recognise(problem.nested)
    if embedding and (estimate := finite_sum(embedding, problem)):
        return estimate
    with quiet():
        direct = _one_parameter(embedding, problem)
        if direct and direct.error < _GOOD_ENOUGH:
            return direct
        general = _over_full_model(embedding, problem)
    return direct if direct and direct.error < general.error else general


def _one_parameter(embedding: Embedding | None, problem: Problem) -> Estimate | None:
    """Use the law of a single projected parameter, whose cost does not explode with dimension."""
    restricted, mp = problem.nested.restricted, problem.context(20)
    if problem.nested.probe.dimension > 1 or restricted.gaussian.coordinates:
        return None
    if embedding and (mean := convolved(embedding, problem)):
        log = problem.log_bayes_factor(embedding, mean.log, mp)
    elif [sample.fixed for block in restricted.blocks for sample in block.samples] == [None]:
        law = ScoreLaw(restricted.blocks[0], problem)
        if not law.applies:
            return None
        mean = law.log_mean()
        log = mp.mpf(mean.log) - problem.log_full_evidence(mp)
    else:
        return None
    if not mean.error < _TRUSTED:
        return None
    return Estimate(log, mp.mpf(log_error(mean.error)), "quadrature")


def _over_full_model(embedding: Embedding | None, problem: Problem) -> Estimate:
    if embedding and not embedding.full.gaussian.coordinates:
        projector = explicit_projector(embedding, problem)
    else:
        restricted, constant = pooled(problem.nested)
        search = Search(restricted, problem)
        projector = search.projector(search.forward, constant)
    return _total([Ridge(projector)], problem)


def delta_bayes_factor(problem: Problem) -> Estimate:
    """Each directed projection has its own ridge, and counts where it is the nearer."""

    def forward_wins(atoms: Array, forward: Array, reverse: Array) -> Array:
        return search.divergence(atoms, forward) <= search.divergence(reverse, atoms) * (1 + 1e-9)

    with quiet():
        search = Search(problem.nested.restricted, problem)
        ahead, behind = (
            search.projector(way, sp.S.Zero) for way in (search.forward, search.reverse)
        )
        ridges = [
            Ridge(ahead, lambda atoms, own: forward_wins(atoms, own, search.reverse(atoms))),
            Ridge(behind, lambda atoms, own: ~forward_wins(atoms, search.forward(atoms), own)),
        ]
        return _total(ridges, problem)


def _total(ridges: Sequence[Ridge], problem: Problem) -> Estimate:
    mp = problem.context(20)
    integrals = [ridge.integral() for ridge in ridges]
    masses = [
        mp.exp(x.log - ridge.log_normaliser(mp)) for x, ridge in zip(integrals, ridges, strict=True)
    ]
    total = mp.fsum(masses)
    error = mp.fdot(masses, [x.error for x in integrals]) / total if total else mp.inf
    (constant,) = problem.numbers([ridges[0].projector.log_constant], mp)
    log = mp.log(total) + constant - problem.log_full_evidence(mp)
    return Estimate(log, mp.mpf(log_error(error) + ridges[0].rounding()), integrals[0].route)
