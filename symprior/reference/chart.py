"""Functions on the submodel's range, in coordinates that run over the whole real line."""

from collections.abc import Callable, Iterable, Sequence
from functools import cache

import numpy as np
import sympy as sp

from symprior.algebra.evaluate import arrays, multiprecision, record
from symprior.algebra.forms import tidy
from symprior.algebra.precision import Context, Real
from symprior.model.domain import Domain
from symprior.reference.doubles import Array
from symprior.reference.problem import Problem

REACH = 40.0  # Beyond this coordinate, doubles cannot be trusted to tell a point from the edge.


class Chart:
    """A coordinate is the log odds of a variable in its range, or on the real line its asinh."""

    def __init__(self, domain: Domain, problem: Problem) -> None:
        self.values = problem.values
        self.unbounded = [r.lower is None and r.upper is None for r in domain.ranges]
        self.symbols = sp.symbols(f"s:{len(domain.ranges)}", cls=sp.Dummy)
        self.placed: dict[sp.Symbol, sp.Expr] = {}
        for r, symbol, unbounded in zip(domain.ranges, self.symbols, self.unbounded, strict=True):
            place = symbol if unbounded else tidy(r.at(symbol).xreplace(self.placed))
            self.placed[r.variable] = place

    def form(self, expression: sp.Expr) -> sp.Expr:
        """Change to the chart's symbols. In odds, a factored 1 - p no longer cancels."""
        if expression.free_symbols.isdisjoint(self.placed):
            return expression
        if expression.is_Symbol or (expression.is_Add and not expression.has(sp.log)):
            return tidy(expression.xreplace(self.placed), 300)
        return expression.func(*map(self.form, expression.args))

    def slopes(self, formed: sp.Expr) -> list[sp.Expr]:
        """Differentiate with respect to the chart's coordinates."""
        return [
            tidy(formed.diff(symbol), 300) * (sp.sqrt(1 + symbol**2) if unbounded else symbol)
            for symbol, unbounded in zip(self.symbols, self.unbounded, strict=True)
        ]

    def rates(self, formed: Iterable[sp.Expr]) -> list[float | None]:
        """For each symbol, the slowest rate at which it enters an exponent, if it enters one."""
        powers = {x.exp for expression in formed for x in expression.atoms(sp.exp, sp.Pow)}
        slopes = ([x.diff(s) for x in powers if x.has(s)] for s in self.symbols)
        return [
            min((abs(float(x)) if x.is_number else 1.0 for x in own), default=None)
            for own in slopes
        ]

    def on_arrays(self, formed: Iterable[sp.Expr]) -> Callable[[Array], Array]:
        """Return a function from rows of coordinates to rows of values."""
        arithmetic = arrays()
        evaluate = record([*self.symbols, *self.values], formed).over(arithmetic)
        constants = [arithmetic.number(x) for x in self.values.values()]

        def function(points: Array) -> Array:
            pairs = zip(points.T, self.unbounded, strict=True)
            results = evaluate(
                [*(np.sinh(y) if real else np.exp(y) for y, real in pairs), *constants]
            )
            table = np.empty((len(points), len(results)), order="F")
            for k, column in enumerate(results):
                table[:, k] = column
            return table

        return function

    def on_numbers(
        self, formed: Iterable[sp.Expr]
    ) -> Callable[[Sequence[Real], Context], list[Real]]:
        tape = record([*self.symbols, *self.values], formed)

        @cache
        def prepared(mp: Context) -> tuple[Callable[..., list[Real]], list[Real]]:
            arithmetic = multiprecision(mp)
            return tape.over(arithmetic), [arithmetic.number(x) for x in self.values.values()]

        def function(point: Sequence[Real], mp: Context) -> list[Real]:
            evaluate, constants = prepared(mp)
            pairs = zip(point, self.unbounded, strict=True)
            return evaluate([*(mp.sinh(y) if real else mp.exp(y) for y, real in pairs), *constants])

        return function
