"""The projection's mean parameter, and its moments under the prior.

By Proposition 1 the KL projection matches expected counts. So the mean parameter of a block of the
submodel is a weighted average, over its sources, of linear functions of their expected counts.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import sympy as sp

from symprior.algebra.forms import Names, symbols_of, tidy
from symprior.algebra.monomials import Basis
from symprior.algebra.printing import text
from symprior.derive.embedding import Source
from symprior.model.blocks import Block, Vector, dot
from symprior.model.conditions import Condition


def shares(sources: Sequence[Source], names: Names) -> Vector:
    """Return each source's share of the sample size."""
    if len(sources) == 1:
        return (sp.S.One,)
    sizes = [
        source.degree * names.short(f"n{k + 1}", source.block.samples[0].size)
        for k, source in enumerate(sources)
    ]
    total = names.short("n", sp.Add(*sizes))
    if sources[0].block.samples[0].fixed is None and not total.is_number:
        # With no data any shares give B01 = 1, but 0/0 must not arise.
        empty = names.define("empty", sp.Piecewise((1, sp.Eq(total, 0, evaluate=False)), (0, True)))
        sizes, total = [size + empty for size in sizes], total + len(sizes) * empty
    return tuple(names.short(f"w{k + 1}", size / total) for k, size in enumerate(sizes))


def coefficients(source: Source, atom: int) -> dict[int, sp.Expr]:
    """The weights on a source's expected counts that give one mean parameter of the submodel."""
    return {k: weight / source.degree for k, weight in source.loadings.get(atom, {}).items()}


def mean_parameter(sources: Sequence[Source], weights: Vector, atom: int) -> sp.Expr:
    """Return the projection's expected count on `atom`, for a sample of size one."""
    parts = []
    for source in sources:
        own, expected = (
            coefficients(source, atom),
            source.block.expected(source.block.samples[0].fixed),
        )
        parts.append(dot(own.values(), (expected[k] for k in own)))
    return dot(weights, parts)


def from_mean_parameters(block: Block, means: Sequence[sp.Expr]) -> Vector:
    """Invert `Block.expected`."""
    if block.shape == "rate":
        return (means[0] / means[1],)
    return tuple(means) if block.samples[0].fixed is None else tuple(m / sum(means) for m in means)


def power_moment(block: Block, powers: dict[int, sp.Expr]) -> sp.Expr:
    """Return the prior mean of a monomial in a block's coordinates, a ratio of normalisers."""
    rising = sp.Mul(*(sp.rf(block.hyperparameters[k], power) for k, power in powers.items()))
    total = sum(powers.values())
    if block.shape == "rate":
        return rising / block.hyperparameters[1] ** total
    return rising / sp.rf(sp.Add(*block.hyperparameters), total)


@dataclass(frozen=True)
class Moments:
    mean: sp.Expr
    variance: sp.Expr
    exist: tuple[Condition, ...] = ()


def source_moments(source: Source, atom: int) -> Moments:
    """Return the prior moments of a source's part in one mean parameter."""
    block, own = source.block, coefficients(source, atom)
    fixed = block.samples[0].fixed
    if fixed is None:
        return _linear_moments(block.hyperparameters, own)
    ((k, scale),) = own.items()
    if k == fixed:
        return Moments(scale, sp.S.Zero)
    stand_ins = sp.symbols("h:2", cls=sp.Dummy)
    generic = replace(block.generic, hyperparameters=stand_ins)
    basis = Basis(dict(enumerate(generic.coordinates)), symbols_of(generic.coordinates), {})
    count = basis.monomial(generic.expected(fixed)[k])
    assert count is not None
    first, second = (power_moment(generic, dict((count**order).powers)) for order in (1, 2))
    actual = dict(zip(stand_ins, block.hyperparameters, strict=True))
    margins = (block.hyperparameters[j] + 2 * power for j, power in count.powers if power < 0)
    reason = f"{text(block.expected(fixed)[k])} has no finite prior variance unless"
    return Moments(
        scale * first.xreplace(actual),
        scale**2 * tidy(second - first**2).xreplace(actual),
        tuple(Condition(margin, "positive", f"{reason} {text(margin)} > 0") for margin in margins),
    )


def levels(
    hyperparameters: Sequence[sp.Expr], weights: dict[int, sp.Expr]
) -> dict[sp.Expr, sp.Expr]:
    """Merge a Dirichlet's cells that have the same weight in a linear function."""
    cells: dict[sp.Expr, list[sp.Expr]] = {}
    for k, hyperparameter in enumerate(hyperparameters):
        cells.setdefault(weights.get(k, sp.S.Zero), []).append(hyperparameter)
    return {weight: sp.Add(*own) for weight, own in cells.items()}


def _linear_moments(hyperparameters: Vector, weights: dict[int, sp.Expr]) -> Moments:
    """The variance is summed over pairs of cells, all positive, where E[q^2] - E[q]^2 cancels."""
    merged, total = levels(hyperparameters, weights), sp.Add(*hyperparameters)
    pairs = ((u - v) ** 2 * merged[u] * merged[v] for u, v in combinations(merged, 2))
    return Moments(dot(merged, merged.values()) / total, sp.Add(*pairs) / total**2 / (total + 1))


def variance_function(block: Block) -> sp.Lambda:
    """Return a count's variance as a function of its mean, for a sample of size one."""
    fixed = block.samples[0].fixed
    unit = replace(block, coordinates=block.coordinates[:2]).generic
    free, mean, x = 1 if fixed == 0 else 0, sp.Dummy("mean"), unit.coordinates[0]
    variance = unit.expected(fixed)[free].diff(x) / unit.natural(fixed)[0].diff(x)
    other = 1 - mean if fixed is None else sp.S.One
    point = from_mean_parameters(unit, (other, mean) if free else (mean, other))[0]
    return sp.Lambda(mean, tidy(variance.xreplace({x: point})))
