"""The submodel's prior, as a user sees it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import sympy as sp

from symprior.derive.narrative import PRIOR
from symprior.derive.steps import Derivation, Equation, line_latex
from symprior.model.declaration import Statement, flatten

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
