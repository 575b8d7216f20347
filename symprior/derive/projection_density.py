"""The density of a projection that is a linear function with one variable to integrate out."""

from itertools import starmap

import sympy as sp

from symprior.algebra.forms import Names, shorter, written_out
from symprior.algebra.products import gamma, power, powers_of
from symprior.derive.geometry import recognise
from symprior.derive.information import volume
from symprior.derive.moments import coefficients, levels, shares
from symprior.model.blocks import Block, Vector
from symprior.model.families import FAMILIES
from symprior.model.nesting import Nested

_SHARE, _VALUE = sp.Dummy("u", positive=True), sp.Dummy("q", positive=True)


def projection_density(nested: Nested) -> sp.Expr | None:
    """Return it for a Dirichlet with three kinds of cell, or a sum of two gamma rates."""
    embedding = recognise(nested)
    if embedding is None or embedding.null.dimension != 1 or not embedding.null.blocks:
        return None
    (block,), (sources,) = embedding.null.blocks, embedding.sources
    fixed = block.samples[0].fixed
    if (block.shape, fixed, len(sources)) == ("rate", 1, 2):
        names = Names(nested.declaration.order)
        pairs = zip(shares(sources, names), sources, strict=True)
        weights = [written_out(w / s.degree, names.definitions.items()) for w, s in pairs]
        density = _two_gammas([source.block for source in sources], weights)
    elif fixed is None and len(sources) == 1:
        merged = levels(sources[0].block.hyperparameters, coefficients(sources[0], 0))
        if len(merged) != 3:
            return None
        low, middle, high = sorted(merged)
        below = _three_cells((merged[high], merged[middle], merged[low]), middle)
        above = _three_cells((merged[low], merged[middle], merged[high]), 1 - middle)
        density = sp.Piecewise(
            (below, sp.Le(_VALUE, middle)), (above.xreplace({_VALUE: 1 - _VALUE}), True)
        )
    else:
        return None
    jacobian = volume(embedding.null, nested.variables)
    return density.xreplace({_VALUE: block.coordinates[0]}) * (
        1 if jacobian == 1 else abs(jacobian)
    )


def _two_gammas(blocks: list[Block], weights: list[sp.Expr]) -> sp.Expr:
    """Split the value into the shares u and 1 - u."""
    rates = (_VALUE * _SHARE / weights[0], _VALUE * (1 - _SHARE) / weights[1])
    law = FAMILIES["Gamma"].log_density
    log = sp.Add(*(law([r], b.hyperparameters) for r, b in zip(rates, blocks, strict=True)))
    return _euler_integral(log + sp.log(_VALUE / weights[0] / weights[1]))


def _three_cells(hyperparameters: Vector, weight: sp.Expr) -> sp.Expr:
    """For a value p1 + weight p2 below `weight`, let the middle cell supply the share u of it."""
    reach = (1 - weight) / weight * _VALUE / (1 - _VALUE)
    cells = (
        _VALUE * (1 - _SHARE),
        _VALUE * _SHARE / weight,
        sp.Mul(1 - _VALUE, 1 - reach * _SHARE),
    )
    return _euler_integral(
        FAMILIES["Dirichlet"].log_density(cells, hyperparameters) + sp.log(_VALUE / weight)
    )


def _euler_integral(log_integrand: sp.Expr) -> sp.Expr:
    """Integrate u^(b-1) (1-u)^(c-b-1) times exp(z u) or (1 - z u)^-a over 0 < u < 1."""
    powers = powers_of(log_integrand)
    b, rest = powers.pop(_SHARE, 0) + sp.S.One, powers.pop(1 - _SHARE, 0) + sp.S.One
    exponent = powers.pop(sp.E, sp.S.Zero)
    powers[sp.E] = exponent.xreplace({_SHARE: sp.S.Zero})
    series = sp.hyper([b], [b + rest], shorter(exponent.diff(_SHARE)))
    for base in [base for base in powers if base.has(_SHARE)]:
        series = sp.hyper([-powers.pop(base), b], [b + rest], -base.diff(_SHARE))
    beta = gamma(b) * gamma(rest) / gamma(b + rest)
    return sp.Mul(beta, series, *starmap(power, powers.items()))
