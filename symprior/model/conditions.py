"""Requirements on values."""

from dataclasses import dataclass
from typing import Any, Literal

import sympy as sp

from symprior.algebra.printing import text


@dataclass(frozen=True)
class Condition:
    """A requirement on values, and what to tell a user who breaks it."""

    expression: sp.Expr
    test: Literal["positive", "nonnegative", "zero", "count"]  # count: whole and not negative
    reason: str

    def holds(self, value: Any) -> bool:
        """Say whether the expression may take this value."""
        if self.test == "positive":
            return bool(value > 0)
        if self.test == "count":
            return bool(value >= 0 and value % 1 == 0)
        return bool(value == 0 if self.test == "zero" else value >= 0)

    @property
    def relation(self) -> sp.Rel:
        kind = {"positive": sp.Gt, "zero": sp.Eq}.get(self.test, sp.Ge)
        return kind(self.expression, 0, evaluate=False)


def from_relation(relation: sp.Rel, source: str) -> Condition:
    """Turn `a < b` into the condition that b - a is positive, and so on."""
    reason = f"{source} needs {text(relation)}"
    if isinstance(relation, sp.Eq):
        return Condition(relation.lhs - relation.rhs, "zero", reason)
    if isinstance(relation, sp.Ne):
        return Condition((relation.lhs - relation.rhs) ** 2, "positive", reason)
    strict = isinstance(relation, sp.Lt | sp.Gt)
    return Condition(relation.gts - relation.lts, "positive" if strict else "nonnegative", reason)


def positive(expression: sp.Expr, source: str) -> Condition:
    return Condition(expression, "positive", f"{source} needs {text(expression)} > 0")


def count(expression: sp.Expr, source: str) -> Condition:
    reason = f"{source} needs {text(expression)} to be a whole number, and not negative"
    return Condition(expression, "count", reason)
