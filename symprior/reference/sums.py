"""The exact projection prior's Bayes factor, where it is a finite sum.

The projection is linear in Dirichlet or gamma variables, and the likelihood polynomial in it. Its
moments are coefficients of prod((1 - L_i)^-m_i), the L_i being linear in one variable for each
count. That series F obeys |k| F_k = sum(m_i G_ik), where G_i = L_i (F + G_i).
"""

import math
from collections.abc import Sequence

import numpy as np

from symprior.algebra.precision import Context, Real, context
from symprior.derive.embedding import Embedding
from symprior.derive.moments import coefficients, levels
from symprior.reference.problem import Problem
from symprior.reference.result import Estimate


def finite_sum(embedding: Embedding, problem: Problem) -> Estimate | None:
    """Return log B01 under `kl` if a sum gives it in about a second."""
    blocks, sources = embedding.observed.blocks, embedding.sources
    kinds = {(block.shape, block.samples[0].fixed) for block in blocks}
    mp = problem.context(problem.digits + 20)
    if embedding.full.gaussian.coordinates:
        return None
    if kinds == {("rate", 1)} and len(blocks) == 1:
        value = _poisson(embedding, problem, mp)
    elif kinds == {("simplex", None)} and embedding.null.dimension == 1:
        value = _binomial(embedding, problem, mp)
    elif kinds == {("simplex", None)} and len({s.index for own in sources for s in own}) == 1:
        value = _multinomial(embedding, problem, mp)
    else:
        return None
    if value is None:
        return None
    log = problem.log_bayes_factor(embedding, mp.log(value), mp)
    return Estimate(log, mp.mpf(10) ** -(problem.digits + 12), "finite sum")


def _series(slopes: Sequence[Real], weights: Sequence[Real], order: int, mp: Context) -> list[Real]:
    """Return the coefficients of prod((1 - slope z)^-weight) up to z^order."""
    series, tails = [mp.one], [mp.zero] * len(slopes)
    for k in range(1, order + 1):
        tails = [slope * (series[-1] + tail) for slope, tail in zip(slopes, tails, strict=True)]
        series.append(mp.fdot(weights, tails) / k)
    return series


def _affordable(operations: float, bits: int) -> bool:
    return operations * (1 + math.pow(bits / 1500, 1.5)) < 3e5


def _poisson(embedding: Embedding, problem: Problem, mp: Context) -> Real | None:
    """exp(-exposure * rate) shifts each gamma's rate; what is left is a moment of their sum."""
    count, exposure = problem.numbers(embedding.observed.blocks[0].counts, mp)
    if not _affordable(count * 3 * len(embedding.sources[0]), mp.prec):
        return None
    scale, slopes, shapes = mp.one, [], []
    for source in embedding.sources[0]:
        shape, rate, own = problem.numbers(
            [*source.block.hyperparameters, source.block.counts[1]], mp
        )
        scale *= (rate / (rate + own)) ** shape
        slopes.append(own / exposure / (rate + own))
        shapes.append(shape)
    return scale * mp.factorial(count) * _series(slopes, shapes, int(count), mp)[-1]


def _binomial(embedding: Embedding, problem: Problem, mp: Context) -> Real | None:
    """Expand E[q^T (1 - q)^U] in the moments of q, with bits to spare for the alternating signs."""
    counts, sources = (
        [int(x) for x in problem.numbers(embedding.observed.blocks[0].counts, mp)],
        embedding.sources[0],
    )
    atom, order = int(counts[1] > counts[0]), sum(counts)
    most, fewest = counts[atom], counts[1 - atom]
    spare = 2 * order + 32
    while _affordable(
        order * 8 * len(sources) + (len(sources) - 1) * order**2 / 8, mp.prec + spare
    ):
        wide = context(mp.prec + spare)
        product: list[Real] = []
        for source in sources:
            merged = levels(source.block.hyperparameters, coefficients(source, atom))
            (size,) = problem.numbers([source.degree * source.block.samples[0].size], wide)
            slopes = [x * size / order for x in problem.numbers(merged, wide)]
            weights = problem.numbers(merged.values(), wide)
            # Dividing by (M)_k turns the series into the exponential one of the source's part in q.
            own, rising, total = _series(slopes, weights, order, wide), wide.one, wide.fsum(weights)
            for k in range(1, order + 1):
                rising *= total + k - 1
                own[k] /= rising
            product = (
                [wide.fdot(product[: k + 1], own[k::-1]) for k in range(order + 1)]
                if product
                else own
            )
        terms, factor = [], wide.factorial(most)
        for j in range(fewest + 1):
            terms.append(factor * product[most + j])
            factor = -factor * (fewest - j) * (most + j + 1) / (j + 1)
        value = wide.fsum(terms)
        if value > wide.ldexp(wide.fsum(terms, absolute=True), -spare):
            return mp.convert(value)
        spare *= 3
    return None


def _multinomial(embedding: Embedding, problem: Problem, mp: Context) -> Real | None:
    """Run the recurrence over the box of all counts up to the observed ones, in integers."""
    blocks, full = embedding.observed.blocks, embedding.sources[0][0].block
    counts = [int(x) for block in blocks for x in problem.numbers(block.counts, mp)]
    total, weights = sum(counts), problem.rationals(full.hyperparameters)
    if weights is None:
        return None
    scale = math.lcm(*(int(weight.denominator) for weight in weights))
    box, bits = math.prod(k + 1 for k in counts), total * (total * scale).bit_length()
    if box * len(weights) * (1 + bits / 2000) > 1.2e6:
        return None
    slopes = [
        (own[0], j)
        for block, own in zip(blocks, embedding.sources, strict=True)
        for j in range(len(block.atoms))
    ]
    grid = np.indices([k + 1 for k in counts]).reshape(len(counts), -1)
    strides = [math.prod(k + 1 for k in counts[j + 1 :]) for j in range(len(counts))]
    # Entry k holds (F + G_i) |k|! scale^|k|. The last stays zero, for steps out of the box.
    sums = np.zeros((len(weights), box + 1), object)
    sums[:, 0], depth = 1, grid.sum(axis=0)
    for level in range(1, total + 1):
        here = np.flatnonzero(depth == level)
        tails = np.zeros((len(weights), len(here)), object)
        for axis, (source, j) in enumerate(slopes):
            before = np.where(grid[axis, here] > 0, here - strides[axis], box)
            for i, power in source.loadings[j].items():
                tails[i] += sums[i, before] * int(power)
        series = np.array([int(weight * scale) for weight in weights], object) @ tails
        sums[:, here] = series + tails * (level * scale)
    value = mp.mpf(series[0]) / mp.factorial(total) / mp.mpf(scale) ** total
    for count, (source, _) in zip(counts, slopes, strict=True):
        value *= mp.factorial(count) / mp.mpf(int(source.degree)) ** count
    weight = mp.fsum(problem.numbers(full.hyperparameters, mp))
    return value / mp.fprod(weight + k for k in range(total))
