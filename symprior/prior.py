"""The submodel's prior, as a user sees it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import sympy as sp
from gmpy2 import mpq

from symprior.algebra.evaluate import multiprecision, record
from symprior.algebra.forms import exponential, shorter, symbols_of, written_out
from symprior.algebra.precision import context
from symprior.algebra.printing import text
from symprior.derive import marginal
from symprior.derive.closed_form import Definitions
from symprior.derive.embedding import ConjugatePrior
from symprior.derive.geometry import recognise
from symprior.derive.moments import power_moment
from symprior.derive.narrative import PRIOR
from symprior.derive.projection_density import projection_density
from symprior.derive.steps import Derivation, Equation, line_latex
from symprior.errors import ImproperPriorError, InputError, UndefinedPriorError
from symprior.exact import Rational
from symprior.model.blocks import Block
from symprior.model.declaration import Statement, flatten, map_nested
from symprior.model.values import listing, read_values
from symprior.reference.closed import Checker
from symprior.reference.quadrature import proper_densities
from symprior.solver import Solution, Solver

Moments = dict[sp.Expr, sp.Expr]


@dataclass(frozen=True)
class Factor:
    """The prior of one independent part of a comparison."""

    laws: tuple[Statement, ...] = ()
    density: sp.Expr | None = None
    normalised: bool = True
    mean: Moments = field(default_factory=dict)
    variance: Moments = field(default_factory=dict)
    conditions: tuple[sp.Rel, ...] = ()
    description: str = ""  # where there is no named law


@dataclass(frozen=True, repr=False)
class Prior:
    """A prior for the submodel's parameters.

    Where it is made of named distributions, `laws` holds them, with `hyperparameters`, `mean` and
    `variance`. `density` is None if it has no closed form, and lacks its constant unless
    `normalised`. The prior exists and is proper where all `conditions` hold.
    """

    method: str
    parameters: tuple[sp.Symbol, ...]
    factors: tuple[Factor, ...]
    explain: Callable[[], Derivation] = field(compare=False)

    @property
    def laws(self) -> tuple[Statement, ...]:
        return tuple(law for factor in self.factors for law in factor.laws)

    @property
    def hyperparameters(self) -> tuple[sp.Expr, ...]:
        return tuple(flatten(law.arguments for law in self.laws))

    @property
    def density(self) -> sp.Expr | None:
        densities = [factor.density for factor in self.factors]
        return None if None in densities else sp.Mul(*densities)

    @property
    def normalised(self) -> bool:
        return all(factor.normalised for factor in self.factors)

    @property
    def mean(self) -> Moments:
        return {x: value for factor in self.factors for x, value in factor.mean.items()}

    @property
    def variance(self) -> Moments:
        return {x: value for factor in self.factors for x, value in factor.variance.items()}

    @property
    def conditions(self) -> tuple[sp.Rel, ...]:
        return tuple(condition for factor in self.factors for condition in factor.conditions)

    @cached_property
    def steps(self) -> Derivation:
        return self.explain()

    def __repr__(self) -> str:
        laws = self.laws
        shown = [*map(str, laws), *(f.description for f in self.factors if f.description)]
        if len(shown) == len(laws) == 1 and laws[0].left[: len(self.parameters)] == self.parameters:
            return shown[0].split(" ~ ")[1]
        return "; ".join(shown) or "point mass"

    def _repr_latex_(self) -> str | None:
        if self.laws and not any(factor.description for factor in self.factors):
            return "$" + r";\quad ".join(map(line_latex, self.laws)) + "$"
        if self.density is None or not self.parameters:
            return None
        return f"${line_latex(Equation(PRIOR, self.density, '=' if self.normalised else '∝'))}$"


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
    density = _held(exponential(marginal.log_prior(nested, prior)), values)
    return Factor(laws, density, True, mean, variance, conditions)


def _held(expression: sp.Expr, values: Moments) -> sp.Expr:
    """Substitute, without SymPy expanding a gamma function of a large number."""
    held = {
        g: sp.gamma(g.args[0].xreplace(values), evaluate=False) for g in expression.atoms(sp.gamma)
    }
    return expression.xreplace(values | held)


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
    (nested,), method = solver.parts, solver.method
    if method.kernel is not None:
        density = method.kernel(nested).density(nested.probe)
        return [
            Factor(
                density=density, normalised=False, description=f"proportional to {text(density)}"
            )
        ]
    embedding = recognise(nested)
    density = embedding and solver.name == "kl" and projection_density(nested, embedding)
    return [
        Factor(
            density=density or None,
            description=f"{method.title} of {', '.join(map(str, nested.variables))}",
        )
    ]


def factors_at(
    solver: Solver, values: Mapping[Any, Any], known: Sequence[str], digits: int
) -> list[Factor]:
    """Return the prior at values. Data are needed only where they give a sample's size."""
    sizes = [
        s.size for nested in solver.parts for block in nested.full.blocks for s in block.samples
    ]
    sized = solver.method.fit is not None or len(sizes) > 1
    data = [x for nested in solver.parts for x in nested.declaration.data]
    spare = [x.name for x in data if not sized or x not in symbols_of(sizes)]
    numbers = read_values(values, solver.argument_names, known, optional=spare)
    given = {s: x for s, x in zip(solver.arguments, numbers, strict=True) if x is not None}
    numbers = [given.get(symbol, mpq(1)) for symbol in solver.arguments]
    valid = [c for c in solver.valid if c.expression.free_symbols <= given.keys()]
    Checker(solver.arguments, [(valid, InputError)])(numbers)
    exact = {
        symbol: sp.Rational(int(x.numerator), int(x.denominator)) for symbol, x in given.items()
    }
    factors = []
    for part in solver.specialised(numbers):
        problem = part.problem(numbers, digits)
        fitted = [] if part.solution else part.fitted(problem)
        if solution := part.solution or next(iter(fitted), None):
            form = solution.form
            Checker(
                form.arguments,
                [(form.defined, UndefinedPriorError), (form.proper, ImproperPriorError)],
            )(numbers)
            definitions = (*exact.items(), *form.definitions)
            factors.append(
                conjugate_factor(solution.parts[0], definitions, _rounding(fitted, digits))
            )
            continue
        if part.method.kernel is not None:
            proper_densities(part.method.kernel(problem.nested), problem)
        for factor in symbolic_factors(part):
            density = factor.density and _held(factor.density, exact)
            own = factor.description if factor.normalised else f"proportional to {text(density)}"
            factors.append(replace(factor, density=density, description=own))
    return factors


def _rounding(fitted: Sequence[Solution], digits: int) -> Callable[[sp.Expr], sp.Expr]:
    """Show numerically fitted hyperparameters to the digits on which two fits agree."""
    if not fitted:
        return shorter
    values = dict(fitted[1].form.definitions)
    best, rough = ([values[x] for x in flatten(s.parts[0][1].hyperparameters)] for s in fitted)
    gap = max(abs(x / y - 1) for x, y in zip(best, rough, strict=True) if x.is_number)
    shown = digits if gap == 0 else max(1, min(digits, int(-sp.log(8 * gap.evalf(), 10).evalf())))
    return lambda x: x.evalf(shown)


def describe(solver: Solver, values: Sequence[Rational]) -> str:
    """Name the submodel's prior briefly, without repeating any numerical work."""
    found = []
    for part in solver.specialised(values):
        if part.solution is None:
            found.append(f"{part.method.title} for {listing(part.parts[0].variables)}")
            continue
        laws = [law for _, prior in part.solution.parts for law in marginal.laws(prior)]
        found += _with_numbers(laws, part.solution.form.definitions, solver, values)
    return "; ".join(found) or "a point mass"


def describe_full(solver: Solver, values: Sequence[Rational]) -> str:
    laws = [law for nested in solver.parts for law in nested.declaration.prior]
    return "; ".join(_with_numbers(laws, (), solver, values))


def _with_numbers(
    laws: Sequence[Statement], definitions: Definitions, solver: Solver, values: Sequence[Rational]
) -> list[str]:
    mp, found = context(200), []
    arithmetic = multiprecision(mp)
    for law in laws:
        evaluate = record(solver.arguments, flatten(law.arguments), definitions).over(arithmetic)
        numbers = [
            mp.nstr(x, 6).removesuffix(".0") for x in evaluate(list(map(arithmetic.number, values)))
        ]
        found.append(
            f"{listing([text(x) for x in law.left])} ~ {law.family.name}({listing(numbers)})"
        )
    return found
