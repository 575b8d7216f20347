"""Applying one method to a comparison: in closed form where there is one, else numerically."""

from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import mpmath
import sympy as sp
from numpy.linalg import LinAlgError

from symprior.algebra.deadline import bounded
from symprior.algebra.forms import Names, as_sympy, symbols_of
from symprior.algebra.precision import MPMATH_LOCK
from symprior.derive import marginal
from symprior.derive.closed_form import ClosedForm
from symprior.derive.constraint import constraint_gradients
from symprior.derive.embedding import ConjugatePrior
from symprior.derive.geometry import check_identifiable, recognise
from symprior.derive.given import given_conditions, given_support
from symprior.derive.information import check_observable
from symprior.errors import InputError, UndefinedPriorError, UnsupportedError
from symprior.exact import Rational
from symprior.model.conditions import Condition
from symprior.model.declaration import Declaration, independent_parts, with_constants
from symprior.model.nesting import Nested, nest
from symprior.model.values import MissingValueError, read_values
from symprior.reference.checker import Checker
from symprior.reference.closed import Evaluator
from symprior.reference.fitting import fitted_priors
from symprior.reference.problem import Problem
from symprior.reference.quadrature import kernel_bayes_factor, proper_densities
from symprior.reference.result import BayesFactor, Estimate, combined
from symprior.solve.methods import method_named


def analyse(declaration: Declaration) -> tuple[Nested, ...]:
    """Split a declaration into independent parts, and check each."""
    parts = tuple(map(nest, independent_parts(declaration)))
    for nested in parts:
        check_observable(nested)
        check_identifiable(nested)
        if declaration.constraint:
            constraint_gradients(nested)
        if declaration.submodel_prior:
            given_support(nested)
    return parts


@dataclass(frozen=True)
class Solution:
    """A conjugate prior for every part, with named hyperparameters, and the Bayes factor."""

    parts: tuple[marginal.Part, ...]
    form: ClosedForm


class Solver:
    def __init__(
        self, name: str, parts: Sequence[Nested], arguments: tuple[sp.Symbol, ...]
    ) -> None:
        self.name, self.method = name, method_named(name)
        self.parts, self.arguments = parts, arguments
        self.argument_names = [symbol.name for symbol in arguments]

    def read(
        self, values: Mapping[Any, Any], known: Sequence[str], optional: Container[str] = ()
    ) -> list[Rational]:
        try:
            return read_values(values, self.argument_names, known, optional)
        except MissingValueError as error:
            own = symbols_of(x for nested in self.parts for _, x in nested.declaration.submodel)
            if forgotten := [name for name in error.names if sp.Symbol(name) in own]:
                mend = f"; if {forgotten[0]} is a parameter of the submodel, list it in free"
                raise InputError(f"{error}{mend}") from None
            raise

    @cached_property
    def valid(self) -> list[Condition]:
        found = [condition for nested in self.parts for condition in nested.valid]
        if self.name == "given":
            found += [condition for nested in self.parts for condition in given_conditions(nested)]
        known = set(self.arguments)
        return [
            c for c in found if c.expression.free_symbols and c.expression.free_symbols <= known
        ]

    def names(self) -> Names:
        return Names(self.parts[0].declaration.order)

    def assembled(self, parts: Sequence[marginal.Part], names: Names) -> Solution:
        named = tuple((nested, marginal.named(prior, names)) for nested, prior in parts)
        return Solution(
            named, marginal.closed_form(self.name, named, names, self.arguments, self.valid)
        )

    @cached_property
    @bounded
    def solution(self) -> Solution | None:
        """The closed form, if every part has one. A prior that is undefined raises."""
        names, parts = self.names(), []
        for nested in self.parts:
            if (prior := self.method.conjugate(nested, names)) is None:
                return None
            parts.append((nested, prior))
        return self.assembled(parts, names)

    @cached_property
    def evaluator(self) -> Evaluator | None:
        try:
            return Evaluator(self.solution.form) if self.solution else None
        except UndefinedPriorError:
            return None  # Particular constants may yet make a curved submodel flat.

    @cached_property
    def is_generic(self) -> bool:
        """Whether one closed form is right for all valid constants.

        It may not be if constants shape the submodel's coordinates, its range or its constraint.
        """
        if self.evaluator is None or self.solution is None:
            return False
        shaping: set[sp.Symbol] = set()
        for nested, prior in self.solution.parts:
            shaping |= prior.embedding.depends_on | symbols_of(nested.domain.inequalities)
            shaping |= symbols_of(nested.declaration.constraint)
        return shaping.isdisjoint(self.arguments)

    @cached_property
    def check(self) -> Checker:
        return Checker(self.arguments, [(self.valid, InputError)])

    def bayes_factor(self, values: Sequence[Rational], digits: int) -> BayesFactor:
        with MPMATH_LOCK:
            if self.is_generic:
                return self._closed(values, digits)
            self.check(values)
            parts = self.specialised(values)
            if len(parts) == 1 and parts[0].solution is not None:
                return parts[0]._closed(values, digits)
            try:
                estimate = combined([part.estimate(values, digits) for part in parts])
            except (OverflowError, LinAlgError) as error:
                raise UnsupportedError(
                    f"{self.name} is numerical here, and these values are beyond double precision"
                ) from error
        return BayesFactor(self.name, digits, None, lambda: estimate)

    def _closed(self, values: Sequence[Rational], digits: int) -> BayesFactor:
        assert self.evaluator is not None
        return BayesFactor(self.name, digits, *self.evaluator(values, digits))

    def specialised(self, values: Sequence[Rational]) -> list["Solver"]:
        """Return a solver for each part, with numbers for the constants that shape its submodel."""
        solvers = []
        for nested in self.parts:
            d = nested.declaration
            shaping = symbols_of(
                [*nested.restriction.values(), *nested.domain.inequalities, *d.constraint]
            )
            numbers = tuple(
                (s, x) for s, x in zip(self.arguments, values, strict=True) if s in shaping
            )
            solvers.append(_part_solver(self.name, nested, self.arguments, numbers))
        return solvers

    def problem(self, values: Sequence[Rational], digits: int) -> Problem:
        (nested,) = self.parts
        return Problem(nested, dict(zip(self.arguments, values, strict=True)), digits)

    def fitted(self, problem: Problem) -> list[Solution]:
        """Fit a conjugate prior numerically, if the method does; see `fitted_priors`."""
        embedding, fit = recognise(problem.nested), self.method.fit
        if embedding is None or fit is None:
            return []
        names = self.names()
        priors: list[ConjugatePrior] = fitted_priors(fit, embedding, problem, names)
        return [self.assembled([(problem.nested, prior)], names) for prior in priors]

    def estimate(self, values: Sequence[Rational], digits: int) -> Estimate:
        """Return log B01 for a single part."""
        if self.solution is not None:
            return self._closed(values, digits + 10).compute()
        problem, method = self.problem(values, digits), self.method
        kernel = method.kernel and method.kernel(problem.nested)
        densities = proper_densities(kernel, problem) if kernel else []
        if not problem.has_data:
            return Estimate(mpmath.mpf(0), mpmath.mpf(0), "no data")
        if densities:
            return kernel_bayes_factor(densities, problem)
        if solutions := self.fitted(problem):
            best, rough = (Evaluator(s.form)(values, digits + 4)[1]() for s in solutions)
            gap = abs(mpmath.fsub(best.log, rough.log, prec=53))
            return Estimate(best.log, 4 * gap + best.error, "fitted by quadrature")
        assert method.numerical is not None
        return method.numerical(problem)


@lru_cache(maxsize=64)
def _part_solver(
    name: str,
    nested: Nested,
    arguments: tuple[sp.Symbol, ...],
    numbers: tuple[tuple[sp.Symbol, Rational], ...],
) -> Solver:
    if numbers:
        exact = {symbol: as_sympy(x) for symbol, x in numbers}
        nested = nest(with_constants(nested.declaration, exact))
        check_identifiable(nested)
    return Solver(name, [nested], arguments)
