"""Size estimates, taken before SymPy is asked to do anything that might not end."""

import math
from functools import lru_cache

import sympy as sp

from symprior import limits


def expanded_terms(expression: sp.Basic) -> float:
    """Bound the number of terms in `expression` once multiplied out over one denominator."""
    top, bottom = _fraction(expression)
    return max(top, _product(bottom))


def is_small(expression: sp.Basic, terms: int = 2_000) -> bool:
    """Say whether expanding or factoring `expression` is certain to be quick."""
    return expanded_terms(expression) <= terms and degree(expression) <= 60


def degree(expression: sp.Basic) -> float:
    """Bound the total degree of `expression`, counting a function as its argument."""
    if expression.is_Atom:
        return float(expression.is_Symbol)
    if expression.is_Pow and expression.exp.is_Rational:
        return degree(expression.base) * _capped(max(abs(expression.exp.p), expression.exp.q))
    if isinstance(expression, sp.exp):  # SymPy's polynomials see exp(50*x) as exp(x)**50.
        return max((_capped(abs(n.p)) for n in expression.atoms(sp.Rational)), default=1.0)
    degrees = [degree(argument) for argument in expression.args]
    return sum(degrees) if expression.is_Mul else max(degrees, default=0.0)


def _capped(number: int) -> float:
    return float(min(number, limits.EXPANDED_TERMS**2))


# The factors of a denominator, each with its power and its own number of terms.
Denominator = dict[sp.Basic, tuple[float, float]]


def _product(factors: Denominator) -> float:
    return math.prod(_monomials(terms, power) for power, terms in factors.values())


@lru_cache(maxsize=4096)
def _fraction(expression: sp.Basic) -> tuple[float, Denominator]:
    """Bound the terms of the numerator, over the least common denominator."""
    parts = [_fraction(argument) for argument in expression.args]
    if expression.is_Pow and expression.exp.is_Rational:
        power, (top, bottom) = _capped(int(sp.ceiling(abs(expression.exp)))), parts[0]
        if expression.exp < 0:
            return _monomials(_product(bottom), power), {expression.base: (power, top)}
        return _monomials(top, power), {f: (n * power, k) for f, (n, k) in bottom.items()}
    if not (expression.is_Add or expression.is_Mul):
        return max((max(top, _product(bottom)) for top, bottom in parts), default=1.0), {}
    common: Denominator = {}
    for _, bottom in parts:
        for factor, (power, terms) in bottom.items():
            before = common.get(factor, (0.0,))[0]
            common[factor] = (power + before if expression.is_Mul else max(power, before)), terms
    if expression.is_Mul:
        return math.prod(top for top, _ in parts), common
    missing = (
        {f: (power - bottom.get(f, (0.0,))[0], terms) for f, (power, terms) in common.items()}
        for _, bottom in parts
    )
    return sum(top * _product(own) for (top, _), own in zip(parts, missing, strict=True)), common


def _monomials(terms: float, power: float) -> float:
    if terms > 1e12:
        return math.inf
    logarithm = math.lgamma(terms + power) - math.lgamma(terms) - math.lgamma(power + 1)
    return float(round(math.exp(logarithm))) if logarithm < 100 else math.inf
