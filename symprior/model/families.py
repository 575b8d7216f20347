"""Families of distributions. Each states its log density and where that holds; nothing more.

Conjugacy, sufficient statistics and the Fisher information are all read off the log density.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import sympy as sp

from symprior.algebra.forms import shorter, symbols_of
from symprior.algebra.linear import decompose
from symprior.algebra.parse import parse_expression, parse_relations, parse_statement
from symprior.algebra.printing import text
from symprior.algebra.products import log_gamma
from symprior.errors import ModelError
from symprior.model.conditions import Condition, count, from_relation, positive

Variables = Sequence[sp.Expr]
Arguments = Sequence[Any]  # expressions, or tuples of them


@dataclass(frozen=True)
class Family:
    """A family of distributions, as functions of the left side and the arguments of a statement."""

    name: str
    usage: str
    discrete: bool
    fits: Callable[[Variables, Arguments], bool]
    log_density: Callable[[Variables, Arguments], sp.Expr]
    conditions: Callable[[Variables, Arguments], Sequence[Condition]]


FAMILIES: dict[str, Family] = {}


def scalar_family(
    statement: str, log_density: str, assume: Sequence[str] = (), counts: Sequence[str] = ()
) -> Family:
    """Build a family of one variable; see `define_family`."""
    left, name, arguments = parse_statement(statement)
    names = (*left, *arguments)
    if len(left) != 1 or len(set(names)) < len(names) or not all(_is_name(x) for x in names):
        raise ModelError(f"{statement!r} must read like 'x ~ Rayleigh(scale)', in distinct names")
    density = parse_expression(log_density)
    if sp.Symbol("pi") not in names:
        density = density.xreplace({sp.Symbol("pi"): sp.pi})
    relations = [relation for line in assume for relation in parse_relations(line)]
    whole = [parse_expression(line) for line in counts]
    if unknown := symbols_of([density, *relations, *whole]) - set(names):
        raise ModelError(f"family {name} uses {min(map(str, unknown))}, which {statement!r} lacks")

    def at(expression: sp.Expr, x: Variables, given: Arguments) -> sp.Expr:
        values = dict(zip(names, (*x, *given), strict=True))
        if isinstance(expression, sp.loggamma):  # SymPy would expand a large factorial.
            return log_gamma(at(expression.args[0], x, given))
        if expression.is_Relational:
            return expression.func(*(at(e, x, given) for e in expression.args), evaluate=False)
        if expression.args:
            return expression.func(*(at(e, x, given) for e in expression.args))
        return values.get(expression, expression)

    return Family(
        name,
        statement,
        left[0] in whole,
        lambda x, given: len(x) == 1 and _is_vector(given, len(arguments)),
        lambda x, given: at(density, x, given),
        lambda x, given: [
            *(count(at(expression, x, given), name) for expression in whole),
            *(from_relation(at(relation, x, given), name) for relation in relations),
        ],
    )


def define_family(
    statement: str, log_density: str, assume: Sequence[str] = (), counts: Sequence[str] = ()
) -> Family:
    """Add a family of one variable, for use in every model declared afterwards.

    `statement` names the variable and the arguments, as in "x ~ Rayleigh(scale)". `assume` holds
    their ranges, and `counts` lists those that are whole numbers.
    """
    family = scalar_family(statement, log_density, assume, counts)
    if family.name in _BUILT_IN:
        raise ModelError(f"{family.name} is built in; give the new family another name")
    FAMILIES[family.name] = family
    return family


def _is_name(item: Any) -> bool:
    return isinstance(item, sp.Symbol)


def _is_vector(items: Any, size: int) -> bool:
    sized = isinstance(items, tuple | list) and len(items) == size
    return sized and all(isinstance(item, sp.Expr) for item in items)


def _one_argument_each(x: Variables, arguments: Arguments) -> bool:
    return len(x) > 1 and _is_vector(arguments, len(x))


def _on_simplex(cells: Variables, source: str) -> list[Condition]:
    reason = f"{source} needs {', '.join(map(text, cells))} to sum to one"
    return [*(positive(p, source) for p in cells), Condition(sp.Add(*cells) - 1, "zero", reason)]


def _multinomial(x: Variables, p: Arguments) -> sp.Expr:
    cells = (k * sp.log(chance) - log_gamma(k + 1) for k, chance in zip(x, p, strict=True))
    return sp.Add(log_gamma(sp.Add(*x) + 1), *cells)


def _dirichlet(p: Variables, m: Arguments) -> sp.Expr:
    cells = ((a - 1) * sp.log(chance) - log_gamma(a) for chance, a in zip(p, m, strict=True))
    return sp.Add(log_gamma(sp.Add(*m)), *cells)


def _normal_fits(x: Variables, arguments: Arguments) -> bool:
    if len(arguments) != 2 or not isinstance(arguments[1], tuple) or len(arguments[1]) != len(x):
        return False
    return all(_is_vector(row, len(x)) for row in (arguments[0], *arguments[1]))


def _normal(x: Variables, arguments: Arguments) -> sp.Expr:
    whitening, variances = decompose(sp.Matrix(arguments[1]))
    residuals = whitening * (sp.Matrix(x) - sp.Matrix(arguments[0]))
    terms = zip(residuals, variances, strict=True)
    return sp.Add(*(-(r**2) / v / 2 - sp.log(2 * sp.pi * v) / 2 for r, v in terms))


def _normal_conditions(x: Variables, arguments: Arguments) -> list[Condition]:
    covariance = sp.Matrix(arguments[1])
    need = f"the covariance of {', '.join(map(text, x))} must be"
    minor, conditions = sp.S.One, []
    for difference in covariance - covariance.T:
        if difference != 0:
            conditions.append(Condition(difference, "zero", f"{need} symmetric"))
    for pivot in decompose(covariance)[1]:
        if pivot.has(sp.nan, sp.zoo):
            break  # The pivot before it was zero, and has failed.
        minor = shorter(minor * pivot)
        conditions.append(Condition(minor, "positive", f"{need} positive definite"))
    return conditions


_BUILT_IN = {
    family.name: family
    for family in (
        Family(
            "Multinomial",
            "x1, x2, x3 ~ Multinomial(p1, p2, p3)",
            True,
            _one_argument_each,
            _multinomial,
            lambda x, p: [*(count(k, "Multinomial") for k in x), *_on_simplex(p, "Multinomial")],
        ),
        scalar_family(
            "x ~ Binomial(n, p)",
            "loggamma(n + 1) - loggamma(x + 1) - loggamma(n - x + 1)"
            " + x*log(p) + (n - x)*log(1 - p)",
            ["x <= n", "0 < p < 1"],
            counts=["x", "n"],
        ),
        scalar_family(
            "x ~ NegativeBinomial(r, p)",
            "loggamma(x + r) - loggamma(r) - loggamma(x + 1) + r*log(p) + x*log(1 - p)",
            ["r > 0", "0 < p < 1"],
            counts=["x"],
        ),
        scalar_family(
            "x ~ Poisson(mean)", "x*log(mean) - mean - loggamma(x + 1)", ["mean > 0"], counts=["x"]
        ),
        scalar_family("x ~ Exponential(rate)", "log(rate) - rate*x", ["x >= 0", "rate > 0"]),
        scalar_family(
            "x ~ Gamma(shape, rate)",
            "shape*log(rate) + (shape - 1)*log(x) - rate*x - loggamma(shape)",
            ["x > 0", "shape > 0", "rate > 0"],
        ),
        scalar_family(
            "x ~ InverseGamma(shape, scale)",
            "shape*log(scale) - (shape + 1)*log(x) - scale/x - loggamma(shape)",
            ["x > 0", "shape > 0", "scale > 0"],
        ),
        scalar_family(
            "x ~ Normal(mean, sd)", "-(x - mean)^2/(2*sd^2) - log(sd) - log(2*pi)/2", ["sd > 0"]
        ),
        Family(
            "MultivariateNormal",
            "x1, x2 ~ MultivariateNormal([mu1, mu2], [[s11, s12], [s12, s22]])",
            False,
            _normal_fits,
            _normal,
            _normal_conditions,
        ),
        scalar_family(
            "x ~ Beta(a, b)",
            "(a - 1)*log(x) + (b - 1)*log(1 - x) + loggamma(a + b) - loggamma(a) - loggamma(b)",
            ["0 < x < 1", "a > 0", "b > 0"],
        ),
        Family(
            "Dirichlet",
            "p1, p2, p3 ~ Dirichlet(m1, m2, m3)",
            False,
            _one_argument_each,
            _dirichlet,
            lambda p, m: [*_on_simplex(p, "Dirichlet"), *(positive(a, "Dirichlet") for a in m)],
        ),
    )
}
FAMILIES.update(_BUILT_IN)
