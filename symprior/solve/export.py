"""Collecting what the generator turns into code."""

from collections.abc import Iterable, Sequence

import sympy as sp

from symprior.derive.closed_form import ClosedForm, Formula
from symprior.errors import UndefinedPriorError
from symprior.model.declaration import Declaration
from symprior.model.nesting import Nested
from symprior.solve.solver import Solver


def closed_forms(solvers: Iterable[Solver]) -> tuple[ClosedForm, ...]:
    found = []
    for solver in solvers:
        try:
            found += [solver.solution.form] if solver.solution else []
        except UndefinedPriorError:
            continue
    return tuple(found)


def formula(
    d: Declaration, parts: Sequence[Nested], labels: Iterable[sp.Symbol], value: sp.Matrix
) -> Formula:
    """Make a function of every parameter, and of whichever data and constants `value` needs."""
    used = value.free_symbols
    arguments = (*d.parameters, *(symbol for symbol in d.arguments() if symbol in used))
    conditions = [c for statement in d.prior for c in statement.conditions if c.test != "zero"]
    conditions += [c for nested in parts for c in nested.valid]
    known = set(arguments)
    valid = tuple(c for c in conditions if set() < c.expression.free_symbols <= known)
    return Formula(arguments, valid, tuple(p.name for p in labels), sp.ImmutableMatrix(value))
