"""The log Bayes factor, rearranged so that no large terms cancel.

Each model is evaluated at its own posterior mean, after SHIFT is added to the hyperparameters:

    log B01 = log(submodel's likelihood / full model's likelihood)
              + (log Occam factor of the submodel) - (log Occam factor of the full model).

With log Gamma(z) = (z - 1/2) log(z + SHIFT) - z - log gamma_factor(z) + constant, each of these is
a sum of terms `count * log(ratio)`. From each we take `expected * (ratio - 1)`. What is taken sums
to zero, or to a small known term, and it cancels both the bulk and the rounding of the ratio.
"""

import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TypeAlias

import sympy as sp

from symprior.codegen import ir
from symprior.codegen.ir import Node, apply, named
from symprior.codegen.lower import Lowering, power
from symprior.codegen.recipes import (
    SHIFT,
    fast_log,
    gamma_factor,
    log,
    log_ratio,
    times_log,
    without_value,
)
from symprior.derive.closed_form import ClosedForm, Update

# Within this range, a product of _GROUP values or gamma factors is a normal double.
SMALLEST, LARGEST, _GROUP = 1e-70, 1e70, 4

_Name: TypeAlias = Callable[[str, Node], Node]
_Quotient: TypeAlias = tuple[Sequence[Node], Sequence[Node]]  # factors above and below


@dataclass(frozen=True)
class _Cell:
    """One coordinate at its posterior mean, where the likelihood has `count * log(mean)`."""

    coordinate: sp.Symbol
    mean: Node
    count: Node
    expected: Node


@dataclass(frozen=True)
class _Fit:
    """One update's log Occam factor is occam + log(prior * posterior * sqrt(roots))."""

    cells: tuple[_Cell, ...]
    occam: Node
    prior: _Quotient
    posterior: _Quotient
    roots: _Quotient
    surplus: Node = ir.ZERO  # of the sum of a simplex's means over one


@dataclass(frozen=True)
class _Pool:
    """A rate of the submodel, and then the full model's rates that are multiples of it.

    Under a light prior with too low a mean, each model pays (prior rate) * (posterior mean), which
    is as large as the counts. Where the submodel's prior rate is the sum of the full model's, as
    with conditioning or with equal priors, these terms cancel and are left out.
    """

    coordinates: tuple[sp.Symbol, ...]
    applies: Node
    excess: Node  # of the full model's prior rates over the submodel's


def log_bayes_factor(form: ClosedForm, lower: Lowering) -> Node:
    pools = [pool for update in form.null if (pool := _pool(update, form, lower))]
    pooled = {coordinate: pool.applies for pool in pools for coordinate in pool.coordinates}
    sources = [_sources(update, form) for update in form.full]
    whole = form.whole_numbers

    def fitted(update: Update, side: str) -> _Fit:
        def name(role: str, node: Node) -> Node:
            return named(f"{side}_{role}", node)

        if update.shape == "simplex":
            return _fit_simplex(update, lower, name, side == "null" and None in sources)
        counted = not whole.isdisjoint(update.counts[0].free_symbols)
        return _fit_rate(update, lower, name, pooled.get(update.coordinates[0]), counted)

    null = [fitted(update, "null") for update in form.null]
    full = [fitted(update, "full") for update in form.full]
    means = {cell.coordinate: cell.mean for fit in null for cell in fit.cells}
    embedding = dict(form.embedding)
    likelihood = ir.total(
        _likelihood_ratio(cell, embedding[cell.coordinate], means, lower)
        for fit in full
        for cell in fit.cells
    )
    leftovers = (
        _size(update, lower) * null[pair[0]].surplus * null[pair[1]].surplus
        for update, pair in zip(form.full, sources, strict=True)
        if pair and len(pair) == 2
    )
    value = ir.total(
        (
            named("log_likelihood_ratio", likelihood),
            *(fit.occam for fit in null),
            *(-fit.occam for fit in full),
            *leftovers,
            _log_quotient("prior", [f.prior for f in null], [f.prior for f in full]),
            _log_quotient("posterior", [f.posterior for f in null], [f.posterior for f in full]),
            0.5 * _log_quotient("sizes", [f.roots for f in null], [f.roots for f in full]),
            *(ir.where(p.applies, means[p.coordinates[0]] * p.excess, 0) for p in pools),
        )
    )
    data = ir.total(_size(update, lower) for update in form.full)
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


def _pool(null: Update, form: ClosedForm, lower: Lowering) -> _Pool | None:
    embedding, rate = dict(form.embedding), null.coordinates[0]
    members = [update for update in form.full if embedding[update.coordinates[0]].has(rate)]
    multiples = [embedding[update.coordinates[0]] / rate for update in members]
    others = [q for update in form.null for q in update.coordinates]
    if null.shape != "rate" or any(multiple.has(*others) for multiple in multiples):
        return None
    shapes, rates = zip(*(update.hyperparameters for update in members), strict=True)
    own = lower(null.hyperparameters[1])
    excess = named("excess", lower(sp.Add(*map(sp.Mul, multiples, rates))) - own)
    equal = apply("<=", apply("abs", excess), (8 + len(members)) * sys.float_info.epsilon * own)
    light = apply("<", lower(sp.Add(*shapes)), lower(null.counts[0]))
    coordinates = (rate, *(update.coordinates[0] for update in members))
    return _Pool(coordinates, named("pooled", apply("&", equal, light)), without_value(excess))


def _sources(full: Update, form: ClosedForm) -> tuple[int, ...] | None:
    """The submodel's simplices, two at most, from which every cell of `full` takes one factor each.

    The submodel's means then need no normalising: with surpluses d and e, the linear terms leave
    size * ((1 + d) (1 + e) - 1 - d - e). If cells differ or have more factors, this is None.
    """
    embedding, found = dict(form.embedding), set()
    simplex = {q: k for k, u in enumerate(form.null) if u.shape == "simplex" for q in u.coordinates}
    for p in full.coordinates:
        powers = [(simplex[q], e) for q, e in embedding[p].as_powers_dict().items() if q in simplex]
        if any(exponent not in (1, 2) for _, exponent in powers):
            return None
        found.add(tuple(sorted(k for k, exponent in powers for _ in range(exponent))))
    first, *others = found
    return None if others or len(first) > (2 if full.shape == "simplex" else 0) else first


def _fit_simplex(update: Update, lower: Lowering, name: _Name, normalised: bool) -> _Fit:
    """Each cell has a shift and their total only one, so the means add up to a little over one.

    The surplus cancels between likelihood and Occam factor. Means that are `normalised` instead
    cost one more logarithm.
    """
    weights = list(map(lower, update.hyperparameters))
    size = name("size", _size(update, lower))
    prior_total = name("prior_total", ir.total(weights))
    posterior_total = name("posterior_total", prior_total + size)
    prior_centre = name("prior_centre", prior_total + SHIFT)
    centre = divisor = name("centre", posterior_total + SHIFT)
    cells, terms, posteriors = [], [], []
    if normalised:
        divisor = name("posterior_sum", posterior_total + SHIFT * len(weights))
        terms.append(log_ratio(posterior_total - len(weights) / 2, centre, divisor / centre))
    scale = name("scale", 1 / divisor)
    for coordinate, weight, value in zip(update.coordinates, weights, update.counts, strict=True):
        count = name(f"count_{coordinate.name}", lower(value))
        posterior = name(f"posterior_{coordinate.name}", weight + count)
        mean = name(coordinate.name, (posterior + SHIFT) * scale)
        cells.append(_Cell(coordinate, mean, count, size * mean))
        shifted = name(f"prior_{coordinate.name}", weight + SHIFT)
        # The second factor is the same in every row that shares a prior.
        terms.append(log_ratio(weight - 0.5, shifted, mean * (prior_centre / shifted)))
        posteriors.append(posterior)
    dimension = roots = len(weights) - 1
    if roots >= _GROUP:
        terms.append(roots / 2 * fast_log(prior_centre / centre))
        roots = 0
    return _Fit(
        tuple(cells),
        name("occam", ir.total(terms)),
        prior=(list(map(gamma_factor, weights)), [gamma_factor(prior_total)]),
        posterior=([gamma_factor(posterior_total)], list(map(gamma_factor, posteriors))),
        roots=([prior_centre] * roots, [centre] * roots),
        surplus=ir.ZERO if normalised else name("surplus", SHIFT * dimension * scale),
    )


def _size(update: Update, lower: Lowering) -> Node:
    """The total count, added up symbolically: in x + (n - x), only n matters."""
    return lower(sp.Add(*update.counts))


def _fit_rate(
    update: Update, lower: Lowering, name: _Name, pooled: Node | None, counted: bool
) -> _Fit:
    (coordinate,), (shape, rate) = update.coordinates, map(lower, update.hyperparameters)
    events, exposure = map(name, ("events", "exposure"), map(lower, update.counts))
    posterior = name(f"posterior_{coordinate.name}", shape + events)
    shifted = name(f"prior_{coordinate.name}", shape + SHIFT)
    centre = name(f"centre_{coordinate.name}", posterior + SHIFT)
    mean = name(coordinate.name, centre * (1 / (rate + exposure)))
    expected, kept, dropped = exposure * mean, shifted, ir.ZERO
    if pooled:
        expected = ir.where(pooled, centre, expected)
        dropped = name(f"dropped_{coordinate.name}", ir.where(pooled, shifted, 0))
        kept = shifted - dropped
    ratio = mean * (rate / shifted)
    # The square root is taken of what stays the same from row to row: the exposure or the events.
    if counted:
        occam = log_ratio(shape - 0.5, kept, ratio) + 0.5 * fast_log(rate / (rate + exposure))
    else:
        occam = log_ratio(shape, kept, ratio)
    return _Fit(
        (_Cell(coordinate, mean, events, expected),),
        name("occam", occam + dropped),
        prior=([gamma_factor(shape)], []),
        posterior=([], [gamma_factor(posterior)]),
        roots=([], []) if counted else ([shifted], [centre]),
    )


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


def _log_quotient(label: str, null: list[_Quotient], full: list[_Quotient]) -> Node:
    """The log of the null's quotients over the full model's, with one logarithm for several.

    The null's totals come last, so that a logarithm of fixed sample sizes can leave a loop.
    """
    above = list(chain(*(q[1] for q in full), *(q[0] for q in null)))
    below = list(chain(*(q[1] for q in null), *(q[0] for q in full)))
    terms = []
    for start in range(0, max(len(above), len(below)), _GROUP):
        top, bottom = (ir.product(side[start : start + _GROUP]) for side in (above, below))
        terms.append(fast_log(named(f"{label}_above", top) / named(f"{label}_below", bottom)))
    return ir.total(terms)
