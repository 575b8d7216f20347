"""Fisher information, its determinant, and the invariant measures of a block."""

from collections.abc import Sequence
from functools import cache

import sympy as sp

from symprior.algebra.forms import derivatives, shorter, symbols_of, tidy
from symprior.algebra.linear import determinant
from symprior.algebra.monomials import Basis
from symprior.algebra.printing import text
from symprior.algebra.products import varying
from symprior.derive.geometry import recognise
from symprior.errors import ModelError
from symprior.model.blocks import Block, Conjugate, Sample, Vector, dot
from symprior.model.nesting import Nested
from symprior.model.probe import Probe

Metric = tuple[tuple[sp.Expr, sp.Expr], ...]  # (w, f): the sum of w * grad(f) grad(f)'


def expected_counts(block: Block) -> Vector:
    sizes = [sample.size for sample in block.samples]
    units = zip(*(block.expected(sample.fixed) for sample in block.samples), strict=True)
    return tuple(dot(sizes, unit) for unit in units)


def information_metric(model: Conjugate) -> Metric:
    """Return the Fisher information in a form that holds in every parametrisation."""
    terms = [
        (count, sp.log(coordinate))
        for block in model.blocks
        for count, coordinate in zip(expected_counts(block), block.coordinates, strict=False)
    ]
    means = model.gaussian.coordinates
    return (*terms, *((1 / row.variance, row.mean(means)) for row in model.gaussian.rows))


def metric_matrix(metric: Metric, variables: Sequence[sp.Symbol]) -> sp.Matrix:
    entries: dict[tuple[int, int], list[sp.Expr]] = {}
    for weight, function in metric:
        slopes = [(i, x) for i, x in enumerate(derivatives(function, variables)) if x != 0]
        product = cache(lambda x, y, weight=weight: weight * x * y)
        for i, x in slopes:
            for j, y in slopes:
                entries.setdefault((i, j), []).append(product(x, y))
    total = cache(lambda terms: shorter(sp.Add(*terms)))
    return sp.Matrix(
        len(variables), len(variables), lambda i, j: total(tuple(entries.get((i, j), ())))
    )


def variables(nested: Nested, submodel: bool) -> tuple[sp.Symbol, ...]:
    """List one model's parameters, without those that the others fix."""
    dependent = dict(nested.full.dependent)
    own = (p for p in nested.declaration.parameters if p not in dependent)
    return nested.variables if submodel else tuple(own)


def _side(nested: Nested, submodel: bool) -> Conjugate:
    if not submodel:
        return nested.full.substituted(dict(nested.full.dependent))
    return embedding.observed if (embedding := recognise(nested)) else nested.restricted


def fisher_information(nested: Nested, submodel: bool) -> sp.Matrix:
    return metric_matrix(information_metric(_side(nested, submodel)), variables(nested, submodel))


def block_determinant(block: Block) -> sp.Expr:
    """Return the determinant of the information about a block's own coordinates.

    A simplex's is diag(w) + w_last 1 1', whose determinant is prod(w) sum(1/w).
    """
    scale, generic = sp.S.One, block.generic
    if len(block.samples) == 1:
        scale, counts = (
            block.samples[0].size ** block.dimension,
            generic.expected(block.samples[0].fixed),
        )
    else:
        counts = expected_counts(generic)
    weights = [count / c**2 for count, c in zip(counts, generic.coordinates, strict=False)]
    rest = tidy(sp.Add(*(1 / w for w in weights))) if block.shape == "simplex" else 1
    own = dict(zip(reversed(generic.coordinates), reversed(block.coordinates), strict=True))
    return scale * (sp.Mul(*weights) * rest).xreplace(own)


def volume(model: Conjugate, variables: Sequence[sp.Symbol]) -> sp.Expr:
    """Return the Jacobian determinant, up to sign, from `variables` to the model's coordinates."""
    own = [c for block in model.blocks for c in block.coordinates[: block.dimension]]
    if {*own, *model.gaussian.coordinates} == set(variables):
        return sp.S.One
    # Log ratios keep the matrix sparse when a simplex is written in odds or logits.
    slopes = [[tidy(x) for x in derivatives(z, variables)] for z in model.log_ratios]
    cells = (c for block in model.blocks for c in block.coordinates)
    return tidy(determinant(sp.Matrix(slopes)) * sp.Mul(*cells))


def means_determinant(model: Conjugate) -> sp.Expr:
    means = sp.symbols(f"mean:{len(model.gaussian.coordinates)}", cls=sp.Dummy)
    metric = tuple((1 / row.variance, row.mean(means)) for row in model.gaussian.rows)
    return determinant(metric_matrix(metric, means))


def check_observable(nested: Nested) -> None:
    """Refuse normal means that the data cannot tell apart, since they have no Jeffreys prior."""
    gaussian, probe = nested.full.gaussian, nested.probe
    point = probe.points(1)[0]
    rank = probe.rank([probe.evaluator(row.design)(point) for row in gaussian.rows])
    if rank < len(gaussian.coordinates):
        names = ", ".join(map(text, gaussian.coordinates))
        raise ModelError(f"model: the data cannot tell {names} apart, so they are not identifiable")


def fisher_determinant(nested: Nested, submodel: bool) -> sp.Expr:
    model = _side(nested, submodel)
    if submodel and recognise(nested) is None:
        return determinant(fisher_information(nested, submodel))
    blocks = sp.Mul(*map(block_determinant, model.blocks))
    return blocks * means_determinant(model) * volume(model, variables(nested, submodel)) ** 2


def positive_root(square: sp.Expr, probe: Probe) -> sp.Expr:
    """Take a product's square root factor by factor, dropping those that are constant."""
    factors, points = [], [*probe.points(12, 3), *probe.faces(9, 1)]
    for factor in sp.Mul.make_args(varying(square, probe.domain.variables)):
        base, power = factor.as_base_exp()
        known = {*probe.domain.variables, *dict(probe.constants)}
        sizes = dict.fromkeys(base.free_symbols - known, sp.S.One)
        signs = {x > 0 for x in probe.values([base.xreplace(sizes)], points)[0]}
        factors.append(
            (abs(base) if len(signs) > 1 else base if True in signs else -base) ** (power / 2)
        )
    return sp.Mul(*factors)


def jeffreys_prior(nested: Nested, submodel: bool) -> sp.Expr:
    """Return the root of the Fisher determinant, up to a constant."""
    if submodel:
        return positive_root(fisher_determinant(nested, submodel), nested.probe)
    powers = varying(fisher_determinant(nested, submodel), nested.declaration.parameters)
    return sp.Mul(*(base ** (sp.S.Half * power) for base, power in powers.as_powers_dict().items()))


def _measure(block: Block, squared_density: sp.Expr) -> Vector:
    """Return the hyperparameters of a measure, given its squared density on a generic block."""
    cells = block.coordinates
    monomial = Basis(dict(enumerate(cells)), symbols_of(cells), {}).monomial(squared_density)
    assert monomial is not None  # It is one for every design.
    powers = dict(monomial.powers)
    own = tuple(powers.get(k, sp.S.Zero) / 2 + 1 for k in range(len(cells)))
    return own if block.shape == "simplex" else (*own, sp.S.Zero)


def _unit(block: Block) -> Block:
    ones = (sp.S.One,) * len(block.atoms)
    return Block(
        block.shape, block.coordinates, (), (Sample(ones, block.samples[0].fixed),)
    ).generic


def jeffreys_measure(block: Block) -> Vector:
    """Return the Jeffreys prior of a block with one design, as (maybe improper) hyperparameters."""
    unit = _unit(block)
    return _measure(unit, block_determinant(unit))


def natural_measure(block: Block) -> Vector:
    """Return, likewise, the measure that is flat in the natural parameter."""
    fixed = block.samples[0].fixed
    if fixed is None:  # A multinomial's natural parameters are its log ratios.
        return (sp.S.Zero,) * len(block.atoms)
    unit = _unit(block)
    return _measure(unit, unit.natural(fixed)[0].diff(unit.coordinates[0]) ** 2)
