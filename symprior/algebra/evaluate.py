"""Evaluating expressions in exact, multiprecision, interval or array arithmetic.

SymPy's own `subs` and `evalf` expand gamma functions of large integers, and `lambdify` executes
text. Here an expression becomes a list of two-operand steps, with shared parts computed once.
"""

import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache, reduce
from typing import Any, TypeAlias

import sympy as sp
from gmpy2 import mpq

from symprior.algebra.log_gamma import enclosed_log_gamma, log_gamma
from symprior.algebra.precision import Context, Real, context
from symprior.errors import UnsupportedError
from symprior.exact import Rational

Evaluator: TypeAlias = Callable[[Sequence[Any]], list[Any]]


class IrrationalError(ArithmeticError):
    """Exact arithmetic met a value that may not be rational."""


@dataclass(frozen=True)
class Arithmetic:
    """How to make a number from a rational, and functions of two operands by name."""

    number: Callable[[Rational], Any]
    functions: Mapping[str, Callable[[Any, Any], Any]]


@dataclass(frozen=True)
class Tape:
    """Steps over a row of values: the inputs, then the literals, then each step's result."""

    literals: tuple[tuple[Rational, bool], ...]  # true for a whole exponent, which stays an int
    steps: tuple[tuple[str, int, int], ...]
    outputs: tuple[int, ...]

    def over(self, arithmetic: Arithmetic) -> Evaluator:
        """Return a function from the list of inputs to the list of outputs."""
        functions = {**_OPERATORS, **arithmetic.functions}
        literals = [int(x) if whole else arithmetic.number(x) for x, whole in self.literals]
        steps = [(functions.get(name, _irrational), i, j) for name, i, j in self.steps]
        outputs = self.outputs

        def evaluate(inputs: Sequence[Any]) -> list[Any]:
            row = [*inputs, *literals]
            push = row.append
            for function, i, j in steps:
                push(function(row[i], row[j]))
            return [row[i] for i in outputs]

        return evaluate


_OPERATORS = {
    "Add": operator.add,
    "Mul": operator.mul,
    "divide": operator.truediv,
    "whole_power": operator.pow,
}
_FUNCTIONS = {"exp", "log", "gamma", "loggamma", "Abs", "sign", "Max", "Min", "Heaviside"}


def record(
    inputs: Sequence[sp.Symbol],
    outputs: Iterable[sp.Expr],
    definitions: Iterable[tuple[sp.Symbol, sp.Expr]] = (),
) -> Tape:
    """Record how to compute `outputs` from `inputs`."""
    defined = dict(definitions)
    places: dict[Any, tuple[int, int]] = {symbol: (0, i) for i, symbol in enumerate(inputs)}
    literals: dict[tuple[Rational, bool], int] = {}
    steps: dict[tuple[str, tuple[int, int], tuple[int, int]], int] = {}

    def literal(number: sp.Expr, whole: bool = False) -> tuple[int, int]:
        return 1, literals.setdefault((mpq(number.p, number.q), whole), len(literals))

    def step(name: str, left: tuple[int, int], right: tuple[int, int]) -> tuple[int, int]:
        return 2, steps.setdefault((name, left, right), len(steps))

    def fold(name: str, operands: Sequence[sp.Expr]) -> tuple[int, int]:
        return reduce(lambda left, right: step(name, left, right), map(visit, operands))

    def visit(node: sp.Expr) -> tuple[int, int]:
        if node not in places:
            places[node] = place(node)
        return places[node]

    def place(node: sp.Expr) -> tuple[int, int]:
        name = type(node).__name__
        if node.is_Symbol:
            return visit(defined[node])
        if node.is_Rational:
            return literal(node)
        if node.is_Add or node.is_Mul or name in ("Max", "Min"):
            return fold(name, node.args)
        if node.is_Pow and node.exp.is_Integer:
            power = visit(node.base)
            if abs(node.exp) != 1:
                power = step("whole_power", power, literal(abs(node.exp), whole=True))
            return power if node.exp > 0 else step("divide", literal(sp.S.One), power)
        if node.is_Pow:
            return fold("Pow", node.args)
        if node in (sp.I, sp.nan, sp.zoo, sp.oo, -sp.oo):
            return step("divide", literal(sp.S.One), literal(sp.S.Zero))
        if node in (sp.E, sp.pi):
            return step("exp" if node is sp.E else "pi", *[literal(sp.S.One)] * 2)
        if name == "polygamma":
            return step(name, visit(node.args[1]), literal(node.args[0], whole=True))
        if name == "Piecewise" and isinstance(test := node.args[0].cond, sp.Eq):
            return fold("equal", test.args)  # Only ever the indicator of an empty sample.
        if name in _FUNCTIONS:
            return step(name, *[visit(node.args[0])] * 2)
        raise UnsupportedError(f"cannot evaluate {name} in {node}")

    results = [visit(sp.sympify(output, strict=True)) for output in outputs]
    starts = 0, len(inputs), len(inputs) + len(literals)
    return Tape(
        tuple(literals),
        tuple((name, starts[a[0]] + a[1], starts[b[0]] + b[1]) for name, a, b in steps),
        tuple(starts[kind] + index for kind, index in results),
    )


def _irrational(_left: Any, _right: Any) -> Any:
    raise IrrationalError


def _exact_power(base: Rational, exponent: Rational) -> Rational:
    size = max(base.numerator.bit_length(), base.denominator.bit_length())
    if exponent.denominator != 1 or size * abs(exponent) > 10**6:
        raise IrrationalError
    return base ** int(exponent)


EXACT = Arithmetic(
    mpq,
    {"Pow": _exact_power, "equal": lambda x, y: mpq(int(x == y)), "Max": max, "Min": min},
)

# Past this, an exponential's own exponent has more digits than any calculation can use.
_LARGEST_EXPONENT = 10**200


def multiprecision(mp: Context) -> Arithmetic:
    """Real arithmetic in `mp`. Whatever is not a real number becomes NaN."""

    def exp(x: Real, _: Real = None) -> Real:
        return mp.exp(x) if abs(x) < _LARGEST_EXPONENT else mp.nan

    def log(x: Real, _: Real = None) -> Real:
        return mp.log(x) if x >= 0 else mp.nan

    def power(x: Real, y: Real) -> Real:
        return mp.sqrt(x) if x >= 0 and y == 0.5 else exp(y * log(x))

    return Arithmetic(
        lambda x: mp.mpf(x.numerator) / x.denominator,
        {
            "divide": lambda x, y: x / y if y else mp.nan,
            "Pow": power,
            "exp": exp,
            "log": log,
            "gamma": lambda x, _: exp(log_gamma(x, mp)) if x > 0 else mp.nan,
            "loggamma": lambda x, _: log_gamma(x, mp) if x > 0 else mp.nan,
            "polygamma": lambda x, order: mp.psi(order, x) if x > 0 else mp.nan,
            "pi": lambda *_: +mp.pi,
            "Abs": lambda x, _: abs(x),
            "sign": lambda x, _: mp.sign(x),
            "Heaviside": lambda x, _: (mp.sign(x) + 1) / 2,
            "Max": max,
            "Min": min,
            "equal": lambda x, y: mp.mpf(x == y),
        },
    )


def constant_value(
    expression: sp.Expr, definitions: Iterable[tuple[sp.Symbol, sp.Expr]] = ()
) -> Real:
    """Evaluate an expression without symbols; NaN if it is not real. Unlike `evalf`, this ends."""
    return record((), [expression], definitions).over(multiprecision(context(800)))(())[0]


@lru_cache(maxsize=16)
def intervals(iv: Context) -> Arithmetic:
    """Arithmetic in `iv`, whose results enclose the true values."""
    slack = 1 + iv.mpf([-1, 1]) * iv.ldexp(1, 4 - iv.prec)

    def widened(function: Callable[[Real], Real]) -> Callable[[Real, Real], Real]:
        # mpmath computes these with guard bits but does not prove the direction of rounding.
        return lambda x, _: function(x) * slack

    def exp(x: Real, _: Real = None) -> Real:
        if not abs(x).b < iv.ldexp(1, 100_000):
            raise OverflowError
        return iv.exp(x) * slack

    def positive(x: Real) -> Real:
        if not x.a > 0:
            raise ValueError("outside the domain")
        return x

    def digamma(x: Real, _: Real) -> Real:
        mp = context(iv.prec + 64)
        ends = iv.mpf([mp.digamma(mp.make_mpf(end)) for end in positive(x)._mpi_])
        return ends * slack + (slack - 1)

    return Arithmetic(
        lambda x: iv.mpf(int(x.numerator)) / int(x.denominator),
        {
            "Pow": lambda x, y: iv.sqrt(x) if y == 0.5 else exp(y * iv.ln(x)),
            "exp": exp,
            "log": widened(lambda x: iv.ln(positive(x))),
            "gamma": lambda x, _: exp(enclosed_log_gamma(positive(x), iv) * slack),
            "loggamma": widened(lambda x: enclosed_log_gamma(positive(x), iv)),
            "polygamma": digamma,
            "pi": lambda *_: +iv.pi,
            "Max": lambda x, y: (x + y + abs(x - y)) / 2,
            "Min": lambda x, y: (x + y - abs(x - y)) / 2,
            "equal": lambda x, y: iv.mpf(int(x == y)),
        },
    )


def arrays() -> Arithmetic:
    """Double-precision arithmetic on NumPy arrays."""
    import numpy as np

    def special(name: str) -> Any:
        import scipy.special

        return getattr(scipy.special, name)

    return Arithmetic(
        lambda x: np.float64(float(x)),
        {
            "Pow": np.power,
            "exp": lambda x, _: np.exp(x),
            "log": lambda x, _: np.log(x),
            "gamma": lambda x, _: special("gamma")(x),
            "loggamma": lambda x, _: special("gammaln")(x),
            "polygamma": lambda x, order: special("polygamma")(order, x),
            "pi": lambda *_: np.pi,
            "Abs": lambda x, _: np.abs(x),
            "sign": lambda x, _: np.sign(x),
            "Heaviside": lambda x, _: np.heaviside(x, 0.5),
            "Max": np.maximum,
            "Min": np.minimum,
            "equal": lambda x, y: 1.0 * (x == y),
        },
    )
