"""Generic points of a submodel, at high precision.

The functions in a model are analytic, so a linear relation that holds to forty digits at random
points holds everywhere. Testing there finds structure that does not depend on how it was written,
which no amount of symbolic simplification can promise.
"""

import random
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import sympy as sp

from symprior.algebra.evaluate import Evaluator, multiprecision, record
from symprior.algebra.forms import shorter, tidy
from symprior.algebra.linear import row_basis, small_rational
from symprior.algebra.precision import Context, Real, context
from symprior.model.domain import Domain

Point = Sequence[float]  # the log odds of each variable within its range

_BITS = 400


@dataclass(frozen=True)
class Probe:
    domain: Domain
    constants: tuple[tuple[sp.Symbol, sp.Expr], ...]  # generic valid values

    @property
    def mp(self) -> Context:
        return context(_BITS)

    @property
    def dimension(self) -> int:
        return len(self.domain.ranges)

    def points(self, count: int, spread: float = 1.5) -> list[list[float]]:
        chance = random.Random(1)
        return [[chance.uniform(-spread, spread) for _ in self.domain.ranges] for _ in range(count)]

    def faces(self, distance: float, each: int) -> list[list[float]]:
        """Return `each` points at `distance` towards each face of the domain."""
        return [
            [*point[:k], side * distance, *point[k + 1 :]]
            for k in range(self.dimension)
            for side in (-1, 1)
            for point in self.points(each, 3)
        ]

    def evaluator(self, expressions: Iterable[sp.Expr]) -> Evaluator:
        odds = sp.symbols(f"odds:{self.dimension}", cls=sp.Dummy)
        mp = self.mp
        tape = record(odds, expressions, (*self.constants, *self.domain.chart(odds)))
        evaluate = tape.over(multiprecision(mp))
        return lambda point: evaluate([mp.exp(y) for y in point])

    def values(self, expressions: Iterable[sp.Expr], points: Sequence[Point]) -> list[list[Real]]:
        """Return one row for each expression, with its value at each point."""
        evaluate = self.evaluator(expressions)
        return [list(row) for row in zip(*map(evaluate, points), strict=True)]

    def changes(self, expressions: Iterable[sp.Expr], count: int) -> list[list[Real]]:
        """Return each expression's changes from one point to `count` others."""
        rows = self.values(expressions, self.points(count + 1))
        return [[value - row[0] for value in row[1:]] for row in rows]

    def jacobian(self, expressions: Iterable[sp.Expr], point: Point) -> list[list[Real]]:
        step = self.mp.ldexp(1, -_BITS // 2)
        moved = [[*point[:k], point[k] + step, *point[k + 1 :]] for k in range(self.dimension)]
        rows = self.values(expressions, [point, *moved])
        return [[(value - row[0]) / step for value in row[1:]] for row in rows]

    def rank(self, rows: Sequence[Sequence[Real]]) -> int:
        return len(row_basis(self.mp, rows)[0])

    def negligible(self, values: Iterable[Real]) -> bool:
        tolerance = self.mp.ldexp(1, -_BITS // 3)
        return all(abs(value) < tolerance for value in values)

    def constant(self, expression: sp.Expr, value: Real) -> sp.Expr:
        """Rid `expression`, which is known to be `value` everywhere, of the domain's variables."""
        number = small_rational(self.mp, value)
        if number is not None and (number != 0 or not expression.is_Mul):
            return number
        return shorter(sp.expand_log(tidy(expression).xreplace(self.domain.centre())))

    def shown(self, point: Point) -> str:
        """Name a point for a message, with the constants that go with it."""
        symbols = (*self.domain.variables, *(symbol for symbol, _ in self.constants))
        values = self.evaluator(symbols)(point)
        return ", ".join(
            f"{s} = {self.mp.nstr(x, 9)}" for s, x in zip(symbols, values, strict=True)
        )

    def on(self, domain: Domain) -> "Probe":
        return replace(self, domain=domain)
