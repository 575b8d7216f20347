"""Conjugate forms of the projection prior: exact where it is conjugate, else by moments."""

from collections.abc import Sequence

import sympy as sp

from symprior.algebra.forms import Names, tidy
from symprior.derive import normal
from symprior.derive.embedding import ConjugatePrior, Embedding, Source
from symprior.derive.geometry import is_flat, reaches_edges, recognise
from symprior.derive.information import natural_measure
from symprior.derive.moments import coefficients, shares, source_moments, variance_function
from symprior.errors import UndefinedPriorError
from symprior.model.blocks import Block, Vector, dot
from symprior.model.conditions import Condition
from symprior.model.nesting import Nested


def conjugate_family(nested: Nested) -> Embedding | None:
    """Like `recognise`, but a curved submodel is an error: it has no conjugate family."""
    embedding = recognise(nested)
    if embedding is None and not is_flat(nested):
        raise UndefinedPriorError(
            "the submodel is a curved exponential family, so it has no conjugate prior to match"
        )
    if embedding is None and not reaches_edges(nested.restricted, nested.probe):
        raise UndefinedPriorError(
            "the submodel's range is only part of an exponential family, so it has no conjugate"
            " prior to match"
        )
    return embedding


def moment_approximation(nested: Nested, names: Names) -> ConjugatePrior | None:
    if (embedding := conjugate_family(nested)) is None:
        return None
    pairs = zip(embedding.null.blocks, embedding.sources, strict=True)
    matched = [_match_moments(block, sources, names) for block, sources in pairs]
    return ConjugatePrior(
        embedding,
        tuple(hyperparameters for hyperparameters, _ in matched),
        *normal.projected(embedding, names),
        defined=tuple(dict.fromkeys(c for _, conditions in matched for c in conditions)),
    )


def _match_moments(
    block: Block, sources: Sequence[Source], names: Names
) -> tuple[Vector, list[Condition]]:
    """Match the mean of the mean parameter, and the trace of its covariance over its variance.

    With weight k, the standard conjugate prior of a family whose variance function V is quadratic
    with leading coefficient v has the covariance V(mean)/(k - v). That is inverted for k.
    """
    fixed, atoms = block.samples[0].fixed, range(len(block.atoms))
    moments = [[source_moments(source, atom) for source in sources] for atom in atoms]
    conditions = [condition for row in moments for own in row for condition in own.exist]
    if (exact := aggregated(block, sources)) is not None:
        return exact, conditions
    weights = shares(sources, names)
    means = [sp.S.One if j == fixed else dot(weights, (x.mean for x in moments[j])) for j in atoms]
    variances = [dot((w**2 for w in weights), (x.variance for x in row)) for row in moments]
    function, dimension = variance_function(block), block.dimension
    leading = function.expr.diff(*function.variables, 2) / 2
    if len(sources) == 1 and dimension == 1:
        # Small enough to factor whole, which clears every subtraction.
        means = [tidy(mean) for mean in means]
        weight = tidy(leading + means[0] * means[1] / variances[0])
        if not weight.is_Add:
            common = sp.gcd_terms(means[0] * weight) / sp.numer(means[0])
            factor = names.short("K", sp.Mul(*sp.Mul.make_args(tidy(common))))
            return tuple(factor * tidy(mean * sp.denom(means[0])) for mean in means), conditions
    free = [j for j in atoms if j != fixed]
    for j in free:
        means[j] = names.short("mean" if len(free) == 1 else f"mean{j + 1}", means[j])
    if dimension == 1:
        variance = names.short("variance", variances[free[0]])
        spread = means[0] * means[1] if fixed is None else function(means[free[0]])
        trace = variance / spread
    else:  # On a simplex, the inverse variance function is diag(1/mean).
        trace = names.short(
            "trace", sp.Add(*(v / m for v, m in zip(variances, means, strict=True)))
        )
    weight = names.short("weight", leading + dimension / trace)
    flat = natural_measure(block)
    return tuple(weight * mean + shift for mean, shift in zip(means, flat, strict=True)), conditions


def aggregated(block: Block, sources: Sequence[Source]) -> Vector | None:
    """If a block's projection only rescales one rate, or pools cells, its law is conjugate."""
    source, atoms = sources[0], range(len(block.atoms))
    pools = all(w == 1 for j in atoms for w in coefficients(source, j).values())
    if len(sources) > 1 or (block.shape == "simplex" and not pools):
        return None
    scale = source.degree if block.shape == "simplex" else 1
    return tuple(x / scale for x in source.pull(source.block.hyperparameters, len(atoms)))


def exact_approximation(nested: Nested, names: Names) -> ConjugatePrior | None:
    """Where each block's projection has a conjugate law, any best conjugate fit is that law."""
    if (embedding := conjugate_family(nested)) is None:
        return None
    laws = list(map(aggregated, embedding.null.blocks, embedding.sources))
    found = tuple(law for law in laws if law is not None)
    if len(found) < len(laws):
        return None
    return ConjugatePrior(embedding, found, *normal.projected(embedding, names))


def projection_law(nested: Nested, names: Names) -> ConjugatePrior | None:
    """Return the law of the KL projection if it is conjugate, its blocks being independent too."""
    if (embedding := recognise(nested)) is None:
        return None
    used = [source.index for sources in embedding.sources for source in sources]
    return exact_approximation(nested, names) if len(set(used)) == len(used) else None


def discrepancy_law(nested: Nested, names: Names) -> ConjugatePrior | None:
    """The two directed projections agree for normal means, and where nothing is left to choose."""
    embedding = recognise(nested)
    if embedding is None:
        return None
    pairs = zip(embedding.null.blocks, embedding.sources, strict=True)
    whole = all(block.dimension == sources[0].block.dimension for block, sources in pairs)
    return projection_law(nested, names) if whole else None
