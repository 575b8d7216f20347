"""The KL projection of one point, found numerically."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import sympy as sp
from gmpy2 import mpq

from symprior.algebra.forms import symbols_of
from symprior.errors import InputError
from symprior.model.nesting import Nested
from symprior.model.values import read_values
from symprior.reference.chart import Chart
from symprior.reference.checker import Checker
from symprior.reference.doubles import quiet
from symprior.reference.problem import Problem
from symprior.reference.projector import Search


def project_point(
    nested: Nested, values: Mapping[Any, Any], known: Sequence[str]
) -> dict[sp.Symbol, float]:
    """Return the KL projection of one point, for the parameters and sizes among `values`."""
    full, d = nested.full, nested.declaration
    if not d.submodel_parameters:
        return {}
    sizes = [sample.size for block in full.blocks for sample in block.samples]
    shaping = [x for row in full.gaussian.rows for x in (*row.design, row.variance)]
    shaping += [*(sizes if len(sizes) + len(shaping) > 1 else ()), *nested.restriction.values()]
    needed = symbols_of([*shaping, *nested.domain.inequalities]) - set(d.free) | set(d.parameters)
    symbols = [symbol for symbol in d.order if symbol in needed]
    given = dict(zip(symbols, read_values(values, [s.name for s in symbols], known), strict=True))
    conditions = [c for statement in d.prior for c in statement.conditions] + list(nested.valid)
    own = [c for c in conditions if c.expression.free_symbols <= needed and c.test != "zero"]
    Checker(symbols, [(own, InputError)])(list(given.values()))
    point = {p: given.pop(p) for p in d.parameters}
    # The projection depends on neither the prior nor the data, so any will do for the rest.
    problem = Problem(nested, dict.fromkeys(d.arguments(), mpq(1)) | given, 15)
    size = len(full.gaussian.mean)
    plain = replace(full.gaussian, mean=(sp.S.Zero,) * size, covariance=sp.eye(size))
    gaussian = replace(plain, coordinates=nested.restricted.gaussian.coordinates)
    with quiet():
        search, chart = (
            Search(replace(nested.restricted, gaussian=gaussian), problem),
            Chart(nested.domain, problem),
        )
        ratios = np.array([replace(problem, values=point).floats(full.log_ratios)])
        best = search.best_for(search.expected(search.space.atoms(ratios)))
        found = chart.on_arrays(chart.form(nested.restriction[p]) for p in d.submodel_parameters)(
            best
        )
    return {p: float(f"{x:.9g}") for p, x in zip(d.submodel_parameters, found[0], strict=True)}
