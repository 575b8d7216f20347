"""The constraint that usual conditioning holds at zero."""

from functools import lru_cache

import sympy as sp

from symprior import limits
from symprior.algebra.forms import derivatives
from symprior.algebra.linear import row_basis
from symprior.algebra.printing import text
from symprior.errors import ModelError, UnsupportedError
from symprior.model.blocks import Conjugate, Vector, dot
from symprior.model.nesting import Nested


def _gradient(function: sp.Expr, full: Conjugate) -> Vector:
    """Differentiate with respect to the model's log ratios."""
    slopes = []
    for block in full.blocks:
        cells = block.coordinates
        if block.shape == "simplex" and cells[-1].is_Symbol:
            own = derivatives(function, cells)
            average = dot(cells, own)
            slopes += [
                cell * (slope - average) for cell, slope in zip(cells[:-1], own, strict=False)
            ]
        else:
            (parameter,) = cells[0].free_symbols
            slopes.append(function.diff(parameter) * sp.Mul(*cells) / cells[0].diff(parameter))
    return (*slopes, *derivatives(function, full.gaussian.coordinates))


@lru_cache(maxsize=64)
def constraint_gradients(nested: Nested) -> tuple[Vector, ...]:
    """Check that the constraint defines the submodel; return independent gradients along it."""
    probe, constraint = nested.probe, nested.declaration.constraint
    if len(constraint) > limits.CONSTRAINTS:
        raise UnsupportedError(f"constraint: more than {limits.CONSTRAINTS} equations, the limit")
    points = probe.points(3)
    values = probe.values((t.xreplace(nested.restriction) for t in constraint), points)
    for t, row in zip(constraint, values, strict=True):
        if not probe.negligible(row):
            where = f", as at {shown}" if (shown := probe.shown(points[0])) else ""
            raise ModelError(f"constraint: {text(t)} is not zero on the submodel{where}")
    if not probe.dimension:
        return ()
    gradients = [_gradient(t, nested.full) for t in constraint]
    restricted = [tuple(x.xreplace(nested.restriction) for x in row) for row in gradients]
    slopes = [probe.values(row, points) for row in restricted]
    needed = nested.full.dimension - probe.dimension
    chosen = row_basis(probe.mp, [[x[0] for x in row] for row in slopes])[0]
    if len(chosen) < needed:
        names = ", ".join(map(str, nested.declaration.parameters))
        raise ModelError(
            f"constraint: the submodel needs {needed} independent equations in {names:.80}, each"
            f" with a gradient that does not vanish on it; these give {len(chosen)}"
        )
    if probe.rank([[y for x in row for y in x] for row in slopes]) > needed:
        raise ModelError(
            f"constraint: {needed} equations define the submodel, and the conditional prior depends"
            f" on which of these {len(constraint)} are kept; keep {needed}"
        )
    return tuple(restricted[k] for k in chosen)
