"""Reading a model's conjugate structure off the log densities of its statements."""

from collections.abc import Iterator, Sequence, Set
from dataclasses import replace

import sympy as sp

from symprior.algebra.forms import shorter
from symprior.algebra.monomials import Monomial
from symprior.algebra.printing import text
from symprior.errors import ModelError, UnsupportedError
from symprior.model.blocks import (
    Block,
    Conjugate,
    Gaussian,
    Observation,
    Row,
    Sample,
    Vector,
    independent_rows,
)
from symprior.model.conditions import Condition
from symprior.model.declaration import Statement


def read_priors(statements: Sequence[Statement]) -> Conjugate:
    """Recognise each prior from its support and the terms of its log density."""
    means: list[sp.Expr] = []
    centres: list[sp.Expr] = []
    blocks, dependent, covariances = [], [], []
    for statement in statements:
        left = statement.left
        support = {c.expression for c in statement.conditions if c.expression.has_free(left[0])}
        if statement.family.discrete:
            raise UnsupportedError(f"'{statement}' is not supported: a prior must be continuous")
        if not support and (normal := _normal_form(statement, left[0])):
            means += left
            centres += normal[0]
            covariances.append(normal[1])
            continue
        blocks.append(_prior_block(statement, support))
        if len(left) > 1 and left[-1].is_Symbol:
            dependent.append((left[-1], 1 - sp.Add(*left[:-1])))
    covariance = sp.ImmutableMatrix(sp.diag(*covariances))
    gaussian = Gaussian(tuple(means), tuple(centres), covariance)
    return Conjugate(tuple(blocks), gaussian, tuple(dependent))


def _prior_block(statement: Statement, support: set[sp.Expr]) -> Block:
    x = statement.left[0]
    candidates = []
    if len(statement.left) > 1:
        candidates = [Block("simplex", statement.left)]
    elif support == {x, 1 - x}:
        candidates = [Block("simplex", (x, 1 - x))]
    elif support == {x}:
        candidates = [Block("rate", (x,)), Block("rate", (1 / x,))]
    for block in candidates:
        try:
            counts = _split(statement, Conjugate((block,), Gaussian()))[0].get(0)
        except UnsupportedError:
            continue
        # dx is the flat measure in log ratios times the product of the cells, or times x.
        shift = [1] * len(block.atoms) if block.shape == "simplex" else [1, 0]
        if block.coordinates == (1 / x,):
            shift = [-1, 0]
        counts = counts or [sp.S.Zero] * len(shift)
        return replace(block, hyperparameters=tuple(map(sp.Add, counts, shift)))
    raise UnsupportedError(f"'{statement}' is not supported: it is no family's conjugate prior")


def _normal_form(statement: Statement, unknown: sp.Expr) -> tuple[Vector, sp.Matrix] | None:
    """If the density is normal in `unknown` or its vector, give its peak and covariance."""
    if isinstance(statement.arguments[-1] if statement.arguments else None, tuple):
        peak = statement.arguments[0] if unknown in statement.left else statement.left
        return peak, sp.Matrix(statement.arguments[1])
    z = sp.Dummy()
    left, arguments = (
        tuple(z if item == unknown else item for item in side)
        for side in (statement.left, statement.arguments)
    )
    slope = statement.family.log_density(left, arguments).diff(z)
    curvature = slope.diff(z)
    if curvature == 0 or z in curvature.free_symbols:
        return None
    peak = shorter(-slope.xreplace({z: sp.S.Zero}) / curvature)
    return (peak,), sp.Matrix([[-1 / curvature]])


def observe(priors: Conjugate, statements: Sequence[Statement]) -> tuple[Conjugate, sp.Expr]:
    """Attach the data to their priors. Also return the log likelihood's parameter-free part."""
    samples: list[dict[int | None, Vector]] = [{} for _ in priors.blocks]
    rows: list[Row] = []
    carrier, observations = [], []
    for statement in statements:
        if not statement.argument_symbols.isdisjoint(priors.gaussian.coordinates):
            observations.append(seen := _observe_means(statement, priors))
            new = independent_rows(seen.observed, seen.design, seen.covariance)
            rows += new
            squares = (row.observed**2 / row.variance / 2 for row in new)
            at_zero = dict.fromkeys(priors.gaussian.coordinates, sp.S.Zero)
            carrier.append(shorter(sp.Add(statement.log_density, *squares).xreplace(at_zero)))
            continue
        counts, rest = _split(statement, priors)
        carrier.append(rest)
        for index, own in counts.items():
            fixed = _design(statement, priors.blocks[index], own)
            before = samples[index].get(fixed, (0,) * len(own))
            samples[index][fixed] = tuple(map(sp.Add, before, own))
    blocks = tuple(
        replace(block, samples=tuple(Sample(counts, fixed) for fixed, counts in own.items()))
        for block, own in zip(priors.blocks, samples, strict=True)
    )
    if unseen := [block for block in blocks if not block.samples]:
        raise ModelError(f"model: the data say nothing of {text(unseen[0].coordinates[0])}")
    gaussian = replace(priors.gaussian, rows=tuple(rows), observations=tuple(observations))
    return Conjugate(blocks, gaussian, priors.dependent), sp.Add(*carrier)


def _observe_means(statement: Statement, priors: Conjugate) -> Observation:
    means, parameters = priors.gaussian.coordinates, priors.basis.variables
    holders = [a for a in statement.arguments if sp.Tuple(a).free_symbols & parameters]
    if len(holders) > 1:
        raise UnsupportedError(
            f"'{statement}' is not supported: a mean and a variance or shape are both unknown"
        )
    normal = _normal_form(statement, holders[0])
    location = sp.Matrix(holders[0] if isinstance(holders[0], tuple) else holders)
    if normal is None or location.cols > 1 or normal[1].free_symbols & parameters:
        raise _not_conjugate(statement, sp.Tuple(holders[0])[0])
    design = location.jacobian(means)
    offset = location.xreplace(dict.fromkeys(means, sp.S.Zero))
    if (design.free_symbols | offset.free_symbols) & parameters:
        raise _not_conjugate(statement, sp.Tuple(holders[0])[0])
    return Observation(
        tuple(sp.Matrix(normal[0]) - offset), design.as_immutable(), normal[1].as_immutable()
    )


def _not_conjugate(statement: Statement, piece: sp.Expr) -> UnsupportedError:
    return UnsupportedError(
        f"'{statement}' is not supported: the prior is not conjugate, because of {text(piece)}"
    )


def _terms(expression: sp.Expr, variables: set[sp.Symbol]) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """Yield (coefficient, function of the variables) pairs whose products sum to `expression`."""
    for term in sp.Add.make_args(expression):
        own = term.free_symbols & variables
        coefficient, function = term.as_independent(*own, as_Add=False) if own else (term, sp.S.One)
        if function.is_Add:
            yield from ((coefficient * c, f) for c, f in _terms(function, variables))
        else:
            yield coefficient, function


def _without_recurrences(log_density: sp.Expr, variables: Set[sp.Symbol]) -> sp.Expr:
    """Rewrite loggamma(z + 1) by loggamma(z), so that the two cancel, as in data ~ Beta(z, 1)."""
    lowered = {
        call: call.func(call.args[0] - 1) + sp.log(call.args[0] - 1)
        for call in log_density.atoms(sp.loggamma)
        if call.args[0].as_coeff_Add()[0] == 1 and not call.free_symbols.isdisjoint(variables)
    }
    return log_density.xreplace(lowered)


def _split(statement: Statement, priors: Conjugate) -> tuple[dict[int, list[sp.Expr]], sp.Expr]:
    """Write a log density as counts on the atoms of each block, and a rest without parameters."""
    basis, counts, rest = priors.basis, {}, []

    def add(index: int, offset: int, amount: sp.Expr) -> None:
        block, cell = priors.places[index]
        if block not in counts:
            counts[block] = [sp.S.Zero] * len(priors.blocks[block].atoms)
        counts[block][cell + offset] += amount

    log_density = _without_recurrences(statement.log_density, basis.variables)
    for coefficient, function in _terms(log_density, set(basis.variables)):
        is_log = isinstance(function, sp.log)
        monomial = basis.monomial(function.args[0] if is_log else function)
        if monomial is None:
            raise _not_conjugate(statement, function)
        if is_log:
            rest.append(coefficient * sp.log(monomial.constant))
            for index, power in monomial.powers:
                add(index, 0, coefficient * power)
        elif not monomial.powers:
            rest.append(coefficient * monomial.constant)
        elif monomial.powers[0][1] == len(monomial.powers) == 1 and _is_rate(priors, monomial):
            add(monomial.powers[0][0], 1, -coefficient * monomial.constant)
        else:
            raise _not_conjugate(statement, function)
    return counts, sp.Add(*rest)


def _is_rate(priors: Conjugate, monomial: Monomial) -> bool:
    return priors.blocks[priors.places[monomial.powers[0][0]][0]].shape == "rate"


def _design(statement: Statement, block: Block, counts: Sequence[sp.Expr]) -> int | None:
    """Find what the design fixes: a count, or their sum, that does not vary with the data."""
    data = set(statement.left)
    total = sp.Add(*counts)
    slopes = {total.diff(x) for x in data} if total != sp.Add(*data) else {0}
    if block.shape == "simplex" and (slopes == {0} or len(data) > len(slopes) == 1):
        return None  # A multinomial's total is its sample size.
    fixed = [k for k, count in enumerate(counts) if data.isdisjoint(count.free_symbols)]
    if len(counts) == 2 and len(fixed) == 1 and counts[fixed[0]] != 0:
        return fixed[0]
    raise UnsupportedError(
        f"'{statement}' is not supported: it observes {text(block.coordinates[0])} a random"
        " number of times"
    )


def requirements(statements: Sequence[Statement], priors: Conjugate) -> Iterator[Condition]:
    """Yield what the statements require of data and constants, whatever the parameters are."""
    basis = priors.basis
    for statement in statements:
        for condition in statement.conditions:
            if condition.expression.free_symbols.isdisjoint(basis.variables):
                yield condition
                continue
            monomial = basis.monomial(condition.expression)
            if condition.test == "zero" and (monomial is None or monomial.powers):
                raise ModelError(f"'{statement}': {condition.reason}")
            if monomial is None or condition.test == "count":
                raise _not_conjugate(statement, condition.expression)
            yield replace(condition, expression=monomial.constant)
