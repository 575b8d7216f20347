"""The log Bayes factor, rearranged so that no large terms cancel.

Each model is evaluated at its own posterior mean, after SHIFT is added to the hyperparameters:

    log B01 = log(submodel's likelihood / full model's likelihood)
              + (log Occam factor of the submodel) - (log Occam factor of the full model).

With log Gamma(z) = (z - 1/2) log(z + SHIFT) - z - log gamma_factor(z) + constant, each of these is
a sum of terms `count * log(ratio)`. From each we take `expected * (ratio - 1)`. What is taken sums
to zero over a simplex, and it cancels both the term's bulk and the rounding of the ratio.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import sympy as sp

from symprior.codegen import ir
from symprior.codegen.ir import Node, apply, named
from symprior.codegen.lower import Lowering, power
from symprior.codegen.recipes import SHIFT, fast_log, gamma_factor, log, log_ratio, times_log
from symprior.derive.closed_form import ClosedForm, Update

# Within this range, a product of _GROUP values or gamma factors is a normal double.
SMALLEST, LARGEST, _GROUP = 1e-70, 1e70, 4


@dataclass(frozen=True)
class _Cell:
    """One coordinate at its posterior mean, where the likelihood has `count * log(mean)`."""

    coordinate: sp.Symbol
    mean: Node
    count: Node
    expected: Node


@dataclass(frozen=True)
class _Fit:
    """One update's log Occam factor is `occam` + log(prod(above) / prod(below))."""

    cells: tuple[_Cell, ...]
    occam: Node
    above: tuple[Node, ...]
    below: tuple[Node, ...]


def log_bayes_factor(form: ClosedForm, lower: Lowering) -> Node:
    null = [_fit(update, lower, "null") for update in form.null]
    full = [_fit(update, lower, "full") for update in form.full]
    means = {cell.coordinate: cell.mean for fit in null for cell in fit.cells}
    embedding = dict(form.embedding)
    likelihood = ir.total(
        _likelihood_ratio(cell, embedding[cell.coordinate], means, lower)
        for fit in full
        for cell in fit.cells
    )
    above = [*(f for fit in null for f in fit.above), *(f for fit in full for f in fit.below)]
    below = [*(f for fit in null for f in fit.below), *(f for fit in full for f in fit.above)]
    value = ir.total(
        (
            named("log_likelihood_ratio", likelihood),
            *(fit.occam for fit in null),
            *(-fit.occam for fit in full),
            *_log_quotient(above, below),
        )
    )
    data = ir.total(lower(count) for update in form.full for count in update.counts)
    if data.operation != "number":
        # With no data the terms cancel only to within rounding.
        value = ir.where(apply("==", data, 0), 0, named("log_bayes_factor", value))
    elif data is ir.ZERO:
        value = ir.ZERO
    return value + lower(form.gaussian)


def within_range(form: ClosedForm, lower: Lowering) -> Iterator[Node]:
    """Tests that the hyperparameters are such that nothing in `log_bayes_factor` overflows."""
    for update in (*form.full, *form.null):
        for node in map(lower, update.hyperparameters):
            if not (node.operation == "number" and SMALLEST < node.value < LARGEST):
                yield apply("<", SMALLEST, node)
                yield apply("<", node, LARGEST)


def _fit(update: Update, lower: Lowering, side: str) -> _Fit:
    weights = [named(f"{side}_weight", lower(value)) for value in update.hyperparameters]
    counts = [named(f"{side}_count", lower(value)) for value in update.counts]
    fit = _fit_simplex if update.shape == "simplex" else _fit_rate
    return fit(update.coordinates, weights, counts, side)


def _fit_simplex(
    coordinates: tuple[sp.Symbol, ...], weights: list[Node], counts: list[Node], side: str
) -> _Fit:
    shift = SHIFT * len(weights)
    prior_total = named(f"{side}_prior_total", ir.total(weights))
    size = named(f"{side}_size", ir.total(counts))
    posterior_total = named(f"{side}_posterior_total", prior_total + size)
    scale = named(f"{side}_scale", 1 / (posterior_total + shift))
    cells, terms, above, below = [], [], [], []
    for coordinate, weight, count in zip(coordinates, weights, counts, strict=True):
        posterior = named(f"{side}_posterior_{coordinate.name}", weight + count)
        mean = named(f"{side}_{coordinate.name}", (posterior + SHIFT) * scale)
        cells.append(_Cell(coordinate, mean, count, size * mean))
        # The second factor is the same in every row that shares a prior.
        ratio = mean * ((prior_total + shift) / (weight + SHIFT))
        terms.append(log_ratio(weight - 0.5, weight + SHIFT, ratio))
        above.append(gamma_factor(weight))
        below.append(gamma_factor(posterior))

    def reshift(z: Node) -> Node:
        """A total is expanded about z + SHIFT, but its cells add up to z + shift."""
        return log_ratio(z - 0.5, z + SHIFT, (z + shift) / (z + SHIFT))

    terms += [reshift(posterior_total), -reshift(prior_total)]
    terms.append((len(weights) - 1) / 2 * fast_log((prior_total + shift) * scale))
    return _Fit(
        tuple(cells),
        named(f"{side}_occam", ir.total(terms)),
        (*above, gamma_factor(posterior_total)),
        (*below, gamma_factor(prior_total)),
    )


def _fit_rate(
    coordinates: tuple[sp.Symbol, ...], weights: list[Node], counts: list[Node], side: str
) -> _Fit:
    (coordinate,), (shape, rate), (events, exposure) = coordinates, weights, counts
    posterior = named(f"{side}_posterior_{coordinate.name}", shape + events)
    mean = named(f"{side}_{coordinate.name}", (posterior + SHIFT) * (1 / (rate + exposure)))
    occam = log_ratio(shape, shape + SHIFT, mean * (rate / (shape + SHIFT)))
    # The square root of the ratio of the shifted shapes joins the gamma factors.
    above, below = (gamma_factor(z) * apply("sqrt", z + SHIFT) for z in (shape, posterior))
    cell = _Cell(coordinate, mean, events, exposure * mean)
    return _Fit((cell,), named(f"{side}_occam", occam), (above,), (below,))


def _likelihood_ratio(
    cell: _Cell, monomial: sp.Expr, means: dict[sp.Symbol, Node], lower: Lowering
) -> Node:
    """The cell's share of the log likelihood ratio. `monomial` is its value in the submodel."""
    constant, factors, degree = [], [], 0
    for factor in sp.Mul.make_args(monomial):
        base, exponent = factor.as_base_exp()
        if base in means:
            factors.append(power(means[base], exponent, lower))
            degree += abs(exponent) if exponent.is_Number else _GROUP + 1
        else:
            constant.append(factor)
    scale = sp.Mul(*constant)
    ratio = ir.product((lower(scale), *factors)) / cell.mean
    if scale.is_Rational and 1e-9 < scale < 1e9 and degree <= _GROUP:
        return log_ratio(cell.count, cell.expected, ratio)
    # The submodel may give this cell no probability at all.
    ratio = named(f"ratio_{cell.coordinate.name}", ratio)
    return times_log(cell.count, log(ratio)) - (ratio - 1) * cell.expected


def _log_quotient(above: list[Node], below: list[Node]) -> Iterator[Node]:
    """Terms of log(prod(above) / prod(below)), with one logarithm for several factors."""
    for start in range(0, len(above), _GROUP):
        top, bottom = (ir.product(side[start : start + _GROUP]) for side in (above, below))
        yield fast_log(named("gamma_factors", top) / named("gamma_divisors", bottom))
