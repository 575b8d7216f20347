"""The prior that the user typed for the submodel."""

from dataclasses import replace
from functools import lru_cache

import sympy as sp

from symprior.algebra.forms import Names, symbols_of
from symprior.algebra.printing import text
from symprior.derive.embedding import ConjugatePrior, Embedding
from symprior.derive.kernel import Kernel
from symprior.errors import ModelError, UnsupportedError
from symprior.model.blocks import Sample
from symprior.model.conditions import Condition
from symprior.model.conjugacy import read_priors
from symprior.model.declaration import Statement
from symprior.model.domain import Domain, solve_domain
from symprior.model.nesting import Nested


def _marginal(statement: Statement, wanted: set[sp.Symbol]) -> list[Statement]:
    """Return a prior's part for the wanted parameters: all of it, or some of a normal vector."""
    kept = [k for k, p in enumerate(statement.left) if p in wanted]
    if len(kept) == len(statement.left):
        return [statement]
    if not kept or not isinstance(statement.arguments[-1], tuple):
        return []
    left, mean, *rows = (
        tuple(vector[k] for k in kept)
        for vector in (statement.left, statement.arguments[0], *statement.arguments[1])
    )
    return [replace(statement, left=left, arguments=(mean, tuple(rows[k] for k in kept)))]


@lru_cache(maxsize=64)
def given_statements(nested: Nested) -> tuple[Statement, ...]:
    """Return the typed priors, and the full model's for shared parameters that have none."""
    d = nested.declaration
    typed = symbols_of(x for statement in d.submodel_prior for x in statement.left)
    untouched = set(d.submodel_parameters) - typed
    statements = (*d.submodel_prior, *(s for full in d.prior for s in _marginal(full, untouched)))
    statements = tuple(
        replace(s, left=tuple(x.xreplace(nested.restriction) for x in s.left)) for s in statements
    )
    covered = [x for s in statements for x in dict.fromkeys(symbols_of(s.left))]
    for variable in nested.variables:
        if covered.count(variable) != 1:
            problem = "more than one prior"
            if variable not in covered:
                problem = (
                    f'no prior; give one in the file, or as --submodel-prior "{variable} ~ ..."'
                )
            raise ModelError(f"submodel_prior: {variable} has {problem}")
    for statement in statements:
        cells = sum(c.test == "zero" and c.expression == 0 for c in statement.conditions)
        if (
            statement.family.discrete
            or len(symbols_of(statement.left)) != len(statement.left) - cells
        ):
            raise ModelError(f"submodel_prior: '{statement}' is not a density for its left side")
    return statements


def given_conditions(nested: Nested) -> tuple[Condition, ...]:
    """What the typed priors require of their constants."""
    conditions = (c for statement in given_statements(nested) for c in statement.conditions)
    return tuple(c for c in conditions if c.expression.free_symbols.isdisjoint(nested.variables))


@lru_cache(maxsize=64)
def given_support(nested: Nested) -> Domain:
    """Return the typed prior's support, which must lie within the submodel's range."""
    statements, own = given_statements(nested), given_conditions(nested)
    for condition in own:
        if condition.expression.is_number and not condition.holds(condition.expression):
            raise ModelError(f"submodel_prior: {condition.reason}")
    conditions = [c for statement in statements for c in statement.conditions if c not in own]
    if unequal := [c for c in conditions if c.test == "zero"]:
        raise ModelError(
            f"submodel_prior: {unequal[0].reason}; give the last cell as one minus the rest"
        )
    logged = [call.args[0] for s in statements for x in s.left for call in x.atoms(sp.log)]
    support = solve_domain(nested.variables, [*logged, *(c.expression for c in conditions)], set())
    if symbols_of(support.inequalities) - set(nested.variables):
        raise UnsupportedError("submodel_prior: its support may not depend on constants")
    probe, ranges = nested.probe.on(support), nested.domain.inequalities
    points = [*probe.points(8, 3), *probe.faces(25, 2)]
    for inequality, row in zip(ranges, probe.values(ranges, points), strict=True):
        for point, value in zip(points, row, strict=True):
            if not value > 0:
                raise ModelError(
                    f"submodel_prior: it has mass outside the submodel's range, where"
                    f" {text(inequality)} > 0, as at {probe.shown(point)}"
                )
    return support


def given_prior(nested: Nested, names: Names) -> ConjugatePrior | None:
    """Return the typed prior with the likelihood written in its atoms, if it is conjugate."""
    statements = given_statements(nested)
    if not all(symbols_of(s.left) <= set(s.left) for s in statements):
        return None
    try:
        null = read_priors([_symbols_first(statement) for statement in statements])
    except UnsupportedError:
        return None
    restricted, cells = nested.restricted, []
    for (b, _), coordinate in zip(restricted.places, restricted.coordinates, strict=False):
        cell, shape = null.basis.monomial(coordinate), restricted.blocks[b].shape
        if cell is None or (
            shape == "rate" and [power for _, power in cell.powers] not in ([], [1])
        ):
            return None
        for place, power in cell.powers:
            if null.blocks[null.places[place][0]].shape != shape or not power.is_positive:
                return None
        cells.append(cell)
    own, means = null.gaussian.coordinates, restricted.gaussian.coordinates
    design = sp.ImmutableMatrix(len(means), len(own), lambda i, k: means[i].diff(own[k]))
    offset = sp.ImmutableMatrix(len(means), 1, means).xreplace(dict.fromkeys(own, sp.S.Zero))
    if not (design.free_symbols | offset.free_symbols).isdisjoint(nested.variables) or offset.has(
        sp.zoo, sp.nan
    ):
        return None
    blocks = tuple(replace(block, samples=(Sample((), None),)) for block in null.blocks)
    embedding = Embedding(nested.full, replace(null, blocks=blocks), tuple(cells), design, offset)
    hyperparameters = tuple(block.hyperparameters for block in blocks)
    return ConjugatePrior(embedding, hyperparameters, null.gaussian.mean, null.gaussian.covariance)


def _symbols_first(statement: Statement) -> Statement:
    """Put last the cell of a Dirichlet that the others fix."""
    if all(x.is_Symbol for x in statement.left[:-1]):
        return statement
    pairs = sorted(zip(statement.left, statement.arguments, strict=True), key=lambda p: p[0].is_Add)
    return replace(statement, left=tuple(p[0] for p in pairs), arguments=tuple(p[1] for p in pairs))


def given_kernel(nested: Nested) -> Kernel:
    statements = given_statements(nested)
    free = [x for s in statements for x in s.left[: len(symbols_of(s.left))]]
    log_density = sp.Add(*(statement.log_density for statement in statements))
    return Kernel(given_support(nested), log_density, tuple((sp.S.One, x) for x in free))
