"""Lowering SymPy expressions and conditions to the intermediate representation."""

import math
import sys
from collections.abc import Iterable, Iterator
from fractions import Fraction

import sympy as sp

from symprior.codegen import ir, recipes
from symprior.codegen.ir import Node, apply
from symprior.derive.closed_form import Condition, Definitions
from symprior.errors import UnsupportedError

_FUNCTIONS = {sp.exp: "exp", sp.gamma: "gamma", sp.loggamma: "log_gamma", sp.Abs: "abs"}
_RELATIONS = {sp.Lt: "<", sp.Le: "<=", sp.Eq: "=="}
_CONNECTIVES = {sp.And: "&", sp.Or: "|"}
# Up to here a power is written as a product, which needs no library call.
_LARGEST_PRODUCT = 8
# A sum is zero within rounding if it is below this part of the sum of its terms' sizes.
_ROUNDING = 4 * sys.float_info.epsilon


class Lowering:
    """Turns expressions in the arguments and definitions of one formula into nodes."""

    def __init__(self, definitions: Definitions = ()) -> None:
        self._definitions = dict(definitions)
        self._nodes: dict[sp.Basic, Node] = {}
        for symbol, expression in definitions:
            # In order, so that a long chain of definitions does not recurse.
            self._nodes[symbol] = ir.named(symbol.name, self(expression))

    def __call__(self, expression: sp.Basic) -> Node:
        if expression not in self._nodes:
            self._nodes[expression] = self._lower(sp.sympify(expression, strict=True))
        return self._nodes[expression]

    def written_out(self, expression: sp.Expr) -> sp.Expr:
        """`expression` in the arguments alone."""
        while not expression.free_symbols.isdisjoint(self._definitions):
            expression = expression.xreplace(self._definitions)
        return expression

    def holds(self, conditions: Iterable[Condition], strictly: bool = False) -> Iterator[Node]:
        """The tests for `conditions`. Strictly, a sum within rounding of zero is not positive."""
        for condition in conditions:
            expression, test = condition.expression, condition.test
            if test == "positive" and strictly:
                yield from self._clearly_positive(expression)
            elif test == "zero":
                yield apply("<=", apply("abs", self(expression)), self._rounding(expression))
            else:
                yield apply("<" if test == "positive" else "<=", 0, self(expression))
            if test == "count":
                yield apply("==", apply("floor", self(expression)), self(expression))

    def _clearly_positive(self, expression: sp.Expr) -> Iterator[Node]:
        if expression.is_Add and any(term.could_extract_minus_sign() for term in expression.args):
            yield apply("<", self._rounding(expression), self(expression))
            return
        yield apply("<", 0, self(expression))
        for factor in expression.args if expression.is_Mul else ():
            if factor.is_Add and any(term.could_extract_minus_sign() for term in factor.args):
                yield apply("<", self._rounding(factor), apply("abs", self(factor)))

    def _rounding(self, expression: sp.Expr) -> Node:
        sizes = (
            self(abs(term)) if term.is_number else apply("abs", self(term))
            for term in _terms(expression)
        )
        return _ROUNDING * ir.total(sizes)

    def _lower(self, expression: sp.Basic) -> Node:
        kind, operands = type(expression), expression.args
        if expression.is_Symbol:
            return ir.argument(expression.name)
        if expression.is_Atom and expression.is_number:
            return _literal(expression)
        if kind is sp.Add:
            return ir.total(map(self, _terms(expression)))
        if kind in (sp.Mul, sp.Pow):
            return self._product(expression)
        if kind is sp.log:
            constant, rest = operands[0].as_coeff_Add()
            return apply("log1p", self(rest)) if constant == 1 else recipes.log(self(operands[0]))
        if kind is sp.Piecewise:
            value = ir.NAN
            for branch, test in reversed(operands):
                value = (
                    self(branch) if test == sp.true else ir.where(self(test), self(branch), value)
                )
            return value
        if kind in (sp.Gt, sp.Ge):
            return self(expression.reversed)
        if kind is sp.Ne:
            left, right = map(self, operands)
            return apply("|", apply("<", left, right), apply("<", right, left))
        if kind is sp.polygamma and operands[0] in (0, 1):
            return apply(("digamma", "trigamma")[operands[0]], self(operands[1]))
        # A function that no target has is refused by the printer, which knows the target's name.
        operation = (_FUNCTIONS | _RELATIONS | _CONNECTIVES).get(kind, kind.__name__)
        return apply(operation, *map(self, operands))

    def _product(self, expression: sp.Expr) -> Node:
        if expression.is_Mul and expression.args[0].is_Number and expression.args[0] < 0:
            return -self._product(sp.Mul(-expression.args[0], *expression.args[1:], evaluate=False))
        above: list[Node] = []
        below: list[Node] = []
        logarithms = []
        for factor in sp.Mul.make_args(expression):
            base, exponent = factor.args if factor.is_Pow else (factor, sp.S.One)
            if factor.is_Rational and max(factor.p, factor.q) < 2**53:
                above.append(ir.number(factor.p))
                below.append(ir.number(factor.q))
            elif isinstance(factor, sp.log) and not factor.is_number:
                logarithms.append(self(factor))
            elif exponent.is_Number and exponent < 0:
                below.append(power(self(base), -exponent, self))
            else:
                above.append(power(self(base), exponent, self))
        value = ir.product((*above, *logarithms[1:]))
        if logarithms:
            constant = value.operation == "number"
            value = value * logarithms[0] if constant else recipes.times_log(value, logarithms[0])
        return value / ir.product(below)


def power(base: Node, exponent: sp.Expr, lower: Lowering) -> Node:
    if exponent.is_Integer and 0 <= exponent <= _LARGEST_PRODUCT:
        return base if exponent == 1 else ir.product([ir.named("base", base)] * int(exponent))
    return apply("sqrt", base) if exponent == sp.S.Half else apply("pow", base, lower(exponent))


def below(limit: float, arguments: Iterable[Node], tests: list[Node]) -> Iterator[Node]:
    """Test the size of each argument. `tests` may already say that it is not negative."""
    known = set(tests)
    for node in arguments:
        signed = known.isdisjoint((apply("<", 0, node), apply("<=", 0, node)))
        yield apply("<", apply("abs", node) if signed else node, limit)


def _terms(expression: sp.Expr) -> list[sp.Expr]:
    """The terms of a sum as one would write them: by name, with subtractions and numbers last."""
    terms = sp.Add.make_args(expression)
    if len(terms) <= 12:  # Sorting is slow, and nobody reads a longer sum.
        terms = sorted(terms, key=lambda term: term.as_coeff_Mul()[1].sort_key())
    return sorted(terms, key=lambda term: (term.could_extract_minus_sign(), term.is_Number))


def _literal(value: sp.Expr) -> Node:
    if value is sp.nan:
        return ir.NAN
    if value.is_Rational and value and not 1e-300 < abs(value) < 1e300:
        raise UnsupportedError(f"the number {sp.Float(value, 3)} is beyond the range of a double")
    if not value.is_extended_real:
        return ir.number(math.nan)
    return ir.number(float(Fraction(value.p, value.q) if value.is_Rational else value))
