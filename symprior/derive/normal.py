"""Weighted least squares, which is all that normal means need."""

from collections.abc import Sequence
from functools import partial

import sympy as sp

from symprior.algebra.forms import Names, shorter
from symprior.algebra.linear import decompose, inverse
from symprior.algebra.size import is_small
from symprior.derive.embedding import Embedding
from symprior.model.blocks import Row, Vector, dot, independent_rows

Moments = tuple[Vector, sp.ImmutableMatrix]


def _index(size: int, *places: int) -> str:
    return "".join(str(place + 1) for place in places) * (size > 1)


def _precision(rows: Sequence[Row], size: int, names: Names) -> sp.Matrix:
    def entry(i: int, j: int) -> sp.Expr:
        terms = (row.design[i] * row.design[j] / row.variance for row in rows)
        return names.short(f"precision{_index(size, *sorted((i, j)))}", shorter(sp.Add(*terms)))

    return sp.Matrix(size, size, entry)


def _gain(rows: Sequence[Row], size: int, names: Names) -> tuple[sp.Matrix, sp.ImmutableMatrix]:
    """Return the matrix that takes observations to their least-squares fit, and its covariance."""
    covariance = inverse(_precision(rows, size, names), partial(names.short, "c"))
    weights = sp.Matrix(size, len(rows), lambda i, r: rows[r].design[i] / rows[r].variance)
    return covariance * weights, covariance


def conditioned(embedding: Embedding, names: Names) -> Moments:
    """Restrict the prior's density to the submodel."""
    design, offset = embedding.design, embedding.offset
    rows = [row.restricted(design, offset) for row in embedding.full.gaussian.prior_rows]
    gain, covariance = _gain(rows, design.cols, names)
    observed = [row.observed for row in rows]
    return tuple(dot(gain[i, :], observed) for i in range(design.cols)), covariance


def projector(embedding: Embedding, names: Names) -> sp.Matrix:
    """Return W, for which the KL projection of the means is W (means - offset)."""
    own, size = embedding.full.gaussian.rows, len(embedding.full.gaussian.coordinates)
    gain, _ = _gain(embedding.observed.gaussian.rows, embedding.design.cols, names)
    weights = gain * sp.Matrix(len(own), size, lambda r, k: own[r].design[k])
    return sp.Matrix(
        weights.rows,
        size,
        lambda i, k: names.short(f"w{_index(weights.rows, i)}{k + 1}", shorter(weights[i, k])),
    )


def projected(embedding: Embedding, names: Names) -> Moments:
    """Return the law of the projection, which is normal."""
    prior, weights = embedding.full.gaussian, projector(embedding, names)
    mean = weights * (sp.Matrix(len(prior.mean), 1, prior.mean) - embedding.offset)
    return tuple(mean), sp.ImmutableMatrix(weights * prior.covariance * weights.T)


def log_evidence(moments: Moments, rows: Sequence[Row], names: Names) -> sp.Expr:
    """Return the log of the prior mean of exp(-sum(residual^2 / variance) / 2).

    It is a sum of squares at the posterior mean, so no large terms cancel, and the rounding of
    that mean matters only to second order.
    """
    mean, covariance = moments
    size = len(mean)
    prior = independent_rows((sp.S.Zero,) * size, sp.eye(size), covariance)
    both = [*rows, *prior]
    gain, _ = _gain(both, size, names)
    centred = [names.short("residual", _residual(row, mean, names)) for row in rows]
    fit = [
        names.define(f"fit{_index(size, i)}", mean[i] + dot(gain[i, : len(rows)], centred))
        for i in range(size)
    ]
    shift = [names.short("shift", f - m) for f, m in zip(fit, mean, strict=True)]
    squares = [_residual(row, fit, names) ** 2 / row.variance for row in rows]
    squares += [row.mean(shift) ** 2 / row.variance for row in prior]
    pivots = decompose(_precision(both, size, names), partial(names.short, "c"))[1]
    logs = (sp.log(pivot * row.variance) for pivot, row in zip(pivots, prior, strict=True))
    return -sp.Add(*squares, *logs) / 2


def _residual(row: Row, means: Sequence[sp.Expr], names: Names) -> sp.Expr:
    """Subtract before scaling, as in (x2 - mean) - c*(x1 - mean): near doubles subtract exactly."""
    residual = row.observed - row.mean(means)
    if not is_small(residual):
        return residual
    scales = sp.Tuple(row.variance, *row.design).free_symbols
    groups: dict[sp.Expr, sp.Expr] = {}
    for term in sp.Add.make_args(sp.expand_mul(residual)):
        number, rest = term.as_coeff_Mul()
        location, scale = rest.as_independent(*scales, as_Add=False)
        groups[scale] = groups.get(scale, 0) + number * location
    return sp.Add(*(scale * names.short("gap", gap) for scale, gap in groups.items()))
