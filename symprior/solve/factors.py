"""Writing out the submodel's prior, symbolically or at given values."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import sympy as sp
from gmpy2 import mpq

from symprior.algebra.forms import as_sympy, shorter, symbols_of, written_out
from symprior.algebra.printing import text
from symprior.algebra.products import exponential, substituted
from symprior.derive import marginal
from symprior.derive.closed_form import Definitions
from symprior.derive.embedding import ConjugatePrior
from symprior.derive.moments import power_moment
from symprior.errors import ImproperPriorError, InputError, UndefinedPriorError
from symprior.model.blocks import Block
from symprior.model.declaration import Statement, flatten, map_nested
from symprior.model.nesting import Nested
from symprior.reference.checker import Checker
from symprior.reference.problem import Problem
from symprior.reference.quadrature import proper_densities
from symprior.solve.describe import title_for
from symprior.solve.methods import Method
from symprior.solve.prior import Factor, Moments
from symprior.solve.solver import Solution, Solver


def conjugate_factor(
    part: marginal.Part, definitions: Definitions, finish: Callable[[sp.Expr], sp.Expr] = shorter
) -> Factor:
    """Write out a conjugate prior in the model's own constants."""
    nested, prior = part
    own = list(flatten([prior.hyperparameters, prior.mean, list(prior.covariance)]))
    values = dict(
        zip(own, map(finish, written_out(sp.Tuple(*own), definitions, factor=True)), strict=True)
    )
    laws = tuple(
        Statement(law.left, law.family, map_nested(lambda x: x.xreplace(values), law.arguments))
        for law in marginal.laws(prior)
    )
    mean, variance = (
        {x: shorter(value.xreplace(values)) for x, value in moments.items()}
        for moments in _moments(prior)
    )
    conditions = tuple(condition.relation for condition in (*prior.defined, *prior.proper))
    density = substituted(exponential(marginal.log_prior(nested, prior)), values)
    return Factor(laws, density, True, mean, variance, conditions)


def _moments(prior: ConjugatePrior) -> tuple[Moments, Moments]:
    null, mean, variance = prior.embedding.null, {}, {}
    for block, own in zip(null.blocks, prior.hyperparameters, strict=True):
        shown: Sequence[sp.Expr] = block.coordinates[: 1 if block.dimension == 1 else None]
        sign = -1 if block.shape == "rate" and (1 / shown[0]).is_Symbol else 1
        for k, x in enumerate(shown):
            first, second = (
                power_moment(Block(block.shape, (), own), {k: sign * n}) for n in (1, 2)
            )
            mean[x**sign], variance[x**sign] = first, shorter(second - first**2)
    for k, x in enumerate(null.gaussian.coordinates):
        mean[x], variance[x] = prior.mean[k], prior.covariance[k, k]
    return mean, variance


def symbolic_factors(solver: Solver) -> list[Factor]:
    if solver.solution is not None:
        return [
            conjugate_factor(part, solver.solution.form.definitions)
            for part in solver.solution.parts
        ]
    if len(solver.parts) > 1:
        parts = (Solver(solver.name, [nested], solver.arguments) for nested in solver.parts)
        return [factor for part in parts for factor in symbolic_factors(part)]
    return [_unnamed_factor(solver, {})]


def factors_at(
    solver: Solver, values: Mapping[Any, Any], known: Sequence[str], digits: int
) -> list[Factor]:
    """Return the prior at values. Data are needed only where they give a sample's size."""
    spare = [x.name for nested in solver.parts for x in _spare_data(nested, solver.method)]
    found = solver.read(values, known, optional=spare)
    given = {s: x for s, x in zip(solver.arguments, found, strict=True) if x is not None}
    numbers = [given.get(symbol, mpq(1)) for symbol in solver.arguments]
    valid = [c for c in solver.valid if c.expression.free_symbols <= given.keys()]
    Checker(solver.arguments, [(valid, InputError)])(numbers)
    exact = {symbol: as_sympy(x) for symbol, x in given.items()}
    parts = solver.specialised(numbers)
    return [_factor_at(part, part.problem(numbers, digits), exact) for part in parts]


def _spare_data(nested: Nested, method: Method) -> set[sp.Symbol]:
    sizes = [sample.size for block in nested.full.blocks for sample in block.samples]
    matter = method.fit is not None or len(sizes) + len(nested.full.gaussian.rows) > 1
    return set(nested.declaration.data) - symbols_of(sizes if matter else ())


def _factor_at(part: Solver, problem: Problem, exact: Moments) -> Factor:
    fitted = [] if part.solution else part.fitted(problem)
    if solution := part.solution or next(iter(fitted), None):
        form = solution.form
        groups = (form.defined, UndefinedPriorError), (form.proper, ImproperPriorError)
        Checker(form.arguments, groups)(list(problem.values.values()))
        definitions = (*exact.items(), *form.definitions)
        return conjugate_factor(solution.parts[0], definitions, _rounding(fitted, problem.digits))
    if part.method.kernel is not None:
        proper_densities(part.method.kernel(problem.nested), problem)
    return _unnamed_factor(part, exact)


def _unnamed_factor(part: Solver, values: Moments) -> Factor:
    (nested,), method = part.parts, part.method
    if method.kernel is not None:
        kernel = substituted(method.kernel(nested).density(nested.probe), values)
        return Factor(
            density=kernel, normalised=False, description=f"proportional to {text(kernel)}"
        )
    density = method.density and method.density(nested)
    return Factor(density=density and substituted(density, values), description=title_for(part))


def _rounding(fitted: Sequence[Solution], digits: int) -> Callable[[sp.Expr], sp.Expr]:
    """Show numerically fitted hyperparameters to the digits on which two fits agree."""
    if not fitted:
        return shorter
    values = dict(fitted[1].form.definitions)
    best, rough = ([values[x] for x in flatten(s.parts[0][1].hyperparameters)] for s in fitted)
    gap = max(abs(x / y - 1) for x, y in zip(best, rough, strict=True) if x.is_number)
    shown = digits if gap == 0 else max(1, min(digits, int(-sp.log(8 * gap.evalf(), 10).evalf())))
    return lambda x: x.evalf(shown)
