"""Numerical recipes, written once in the intermediate representation.

A target prints a recipe as a helper function, unless it has a function of that name itself.
The polynomials are fitted here, so no coefficient is typed in.
"""

import inspect
import math
import sys
from collections.abc import Callable
from functools import cache
from typing import Any, ParamSpec

import mpmath

from symprior.codegen.ir import (
    INFINITY,
    NAN,
    Function,
    Node,
    Operand,
    apply,
    argument,
    named,
    number,
    where,
)

# log Gamma(z) is expanded about z + SHIFT, which is never small.
SHIFT = 3

_Operands = ParamSpec("_Operands")
RECIPES: dict[str, Callable[..., Node]] = {}


def _recipe(body: Callable[_Operands, Node]) -> Callable[_Operands, Node]:
    """Register `body`, and return a function that builds a call to it."""
    RECIPES[body.__name__] = body

    def call(*operands: Any, **_: Any) -> Node:
        return apply(body.__name__, *operands)

    return call


@cache
def definition(name: str) -> Function:
    body = RECIPES[name]
    arguments = tuple(map(argument, inspect.signature(body).parameters))
    return Function(name, inspect.getdoc(body) or "", arguments, (body(*arguments),))


def _fitted(function: Callable[[Any, Any], Any], end: float, terms: int, x: Node) -> Node:
    """The Chebyshev fit to `function` on (0, end), evaluated at `x`."""
    context = mpmath.MPContext()
    context.dps = 30
    fit = context.chebyfit(lambda t: function(context, t), [0, end], terms)
    value, *others = map(number, fit)
    # Horner's rule on pairs of an odd number of terms is half as long a chain to wait for.
    square = named("square", x * x)
    for high, low in zip(others[::2], others[1::2], strict=True):
        value = named("series", value * square + (high * x + low))
    return value


@_recipe
def fast_log(x: Node) -> Node:
    """log(x) for a positive normal double, without a call or a branch, so that loops vectorise."""
    m = named("m", apply("mantissa", x))
    f = named("f", m - 1)
    s = named("s", f / (m + 1))
    t = named("t", s * s)
    # log(m) = 2 atanh(s) = 2 s + s^3 series(s^2), and 2 s rounds less as f - s f.
    series = _fitted(lambda mp, t: 2 * (mp.atanh(mp.sqrt(t)) / mp.sqrt(t) - 1) / t, 0.0295, 7, t)
    return math.log(2) * apply("exponent", x) + (f - s * (f - t * series))


@_recipe
def log(x: Node) -> Node:
    """log(x) for any double, by fast_log."""
    small = named("small", apply("<", x, sys.float_info.min))
    scaled = fast_log(x * where(small, 2.0**64, 1)) - where(small, 64 * math.log(2), 0)
    finite = named("finite", where(apply("<", x, INFINITY), named("scaled", scaled), x))
    return where(apply("<", 0, x), finite, where(apply("==", x, 0), -INFINITY, NAN))


@_recipe
def times_log(x: Node, logarithm: Node) -> Node:
    """x times a logarithm, with 0 log 0 = 0."""
    void = named("void", apply("&", apply("==", x, 0), apply("==", logarithm, -INFINITY)))
    return x * where(void, 0, logarithm)


@_recipe
def without_value(x: Node) -> Node:
    """Zero, but with the derivative of x: a rounding error that a gradient still has to see."""
    return x - apply("floor", x * 2.0**400) * 2.0**-400


@_recipe
def log_ratio(count: Operand, expected: Operand, ratio: Node) -> Node:
    """count log(ratio) - expected (ratio - 1), the log of a ratio of Poisson likelihoods.

    The rounding of `ratio` enters both terms, and cancels where count is near expected.
    """
    # A compiler must not fuse the caller's multiplication into one of the two terms.
    stored = named("stored", apply("rounded", ratio))
    return fast_log(stored) * count - (stored - 1) * expected


@_recipe
def deviance(x: Node, expected: Node) -> Node:
    """x log(x / expected) + expected - x, for x >= 0 and expected > 0."""
    positive = named("positive", apply("<", 0, x))
    ratio = named("ratio", expected / where(positive, x, expected))
    return where(positive, -log_ratio(x, x, ratio), expected)


@_recipe
def gamma_factor(z: Node) -> Node:
    """The h in (0, 1) with Gamma(z) = sqrt(2 pi) (z + 3)^(z - 1/2) exp(-z - 3) / h, for z > 0."""

    def smooth_part(mp: Any, w: Any) -> Any:
        shifted = 1 / w
        exponent = (shifted - SHIFT + 0.5) * mp.log(shifted) - shifted
        return mp.sqrt(2 * mp.pi) * mp.exp(exponent - mp.loggamma(shifted - SHIFT + 1))

    w = named("w", 1 / (z + SHIFT))
    return z * w * _fitted(smooth_part, 1 / SHIFT, 11, w)


@_recipe
def stirling_remainder(z: Node) -> Node:
    """log Gamma(z) - (z - 1/2) log(z) + z - log(2 pi) / 2 for z > 0, to about 5e-15."""
    return log_ratio(z - 0.5, z, (z + SHIFT) / z) - fast_log(gamma_factor(z))


@_recipe
def log_gamma(z: Node) -> Node:
    """log Gamma(z) for z > 0."""
    shifted = named("shifted", z + SHIFT)
    stirling = named("stirling", (z - 0.5) * log(shifted) - shifted + math.log(2 * math.pi) / 2)
    return where(apply("<", 0, z), stirling - log(gamma_factor(z)), NAN)
