"""What a derivation hands to the evaluator and to the code generator."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

import sympy as sp

from symprior.model.conditions import Condition

__all__ = ["ClosedForm", "Condition", "Definitions", "Formula", "Formulas", "Update"]

# Named intermediates, each in terms of the arguments and of earlier ones. The only functions in
# them are powers, log, exp, the gamma functions (if the user wrote them) and Piecewise.
Definitions: TypeAlias = tuple[tuple[sp.Symbol, sp.Expr], ...]


@dataclass(frozen=True)
class Update:
    """A conjugate prior, and what the data add to its hyperparameters.

    simplex: the prior is Dirichlet(hyperparameters), the likelihood prod(coordinate^count).
    rate: the prior is Gamma(*hyperparameters), the likelihood r^counts[0] exp(-counts[1] r).
    """

    shape: Literal["simplex", "rate"]
    coordinates: tuple[sp.Symbol, ...]
    hyperparameters: tuple[sp.Expr, ...]
    counts: tuple[sp.Expr, ...]


@dataclass(frozen=True)
class ClosedForm:
    """A Bayes factor in closed form.

    log B01 = sum(log E[likelihood] over null) - sum(log E[likelihood] over full)
              + sum(exponent * log(base) over powers) + remainder.

    `embedding` gives each coordinate of `full` as a constant times powers of the coordinates of
    `null`. Under it the likelihoods of `full` multiply to those of `null` times the `powers` and
    exp(`exposure`). The remainder is `exposure + gaussian`.
    """

    method: str
    arguments: tuple[sp.Symbol, ...]  # data, then constants, in the order of generated code
    definitions: Definitions
    valid: tuple[Condition, ...]  # on the arguments alone; breaking one is bad input
    defined: tuple[Condition, ...]  # on the arguments alone; the prior exists
    proper: tuple[Condition, ...]  # the prior integrates; expressions are written out in full
    null: tuple[Update, ...]
    full: tuple[Update, ...]
    embedding: tuple[tuple[sp.Symbol, sp.Expr], ...]
    powers: tuple[tuple[sp.Expr, sp.Expr], ...]  # (base, exponent)
    exposure: sp.Expr  # -counts[1] * rate, for each rate that the submodel fixes
    gaussian: sp.Expr  # all that normal means contribute to log B01
    hyperparameters: tuple[tuple[str, sp.Expr], ...]  # of the submodel's prior, by name
    log_prior: sp.Expr  # its log density in `parameters`, the user's own; may use definitions
    parameters: tuple[sp.Symbol, ...]
    support: tuple[Condition, ...]  # on `parameters`: where that density is positive
    description: str  # the submodel's prior as text, such as "p ~ Beta(a, b)"

    @property
    def whole_numbers(self) -> set[sp.Expr]:
        """The arguments, or expressions in them, that must be counts."""
        return {condition.expression for condition in self.valid if condition.test == "count"}


@dataclass(frozen=True)
class Formula:
    """A vector or matrix of expressions, such as the KL projection or the Fisher information."""

    arguments: tuple[sp.Symbol, ...]
    valid: tuple[Condition, ...]
    labels: tuple[str, ...]  # of the rows
    value: sp.ImmutableMatrix


@dataclass(frozen=True)
class Formulas:
    """Everything about one comparison that can be turned into code."""

    name: str  # the user's text, not necessarily an identifier
    title: str
    declaration: tuple[str, ...]  # its statements, for a docstring
    closed_forms: tuple[ClosedForm, ...]  # one for each method that has one
    kl_projection: Formula | None  # None if it has no closed form
    fisher_information: Formula
