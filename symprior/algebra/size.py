"""Size estimates, taken before SymPy is asked to do anything that might not end."""

import math

import sympy as sp

from symprior import limits


def expanded_terms(expression: sp.Basic) -> float:
    """Bound the number of terms in `expression` once multiplied out over one denominator."""
    return max(_terms(expression))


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


def _terms(expression: sp.Basic) -> tuple[float, float]:
    """Bound the terms of the numerator and of the denominator."""
    if expression.is_Atom:
        return 1.0, 1.0
    parts = [_terms(argument) for argument in expression.args]
    if expression.is_Add:
        below = math.prod(bottom for _, bottom in parts)
        return sum(top * (below / bottom) for top, bottom in parts if bottom < math.inf), below
    if expression.is_Mul:
        return math.prod(top for top, _ in parts), math.prod(bottom for _, bottom in parts)
    if expression.is_Pow and expression.exp.is_Rational:
        power = _capped(int(sp.ceiling(abs(expression.exp))))
        top, bottom = (_monomials(terms, power) for terms in parts[0])
        return (top, bottom) if expression.exp > 0 else (bottom, top)
    return max((max(part) for part in parts), default=1.0), 1.0


def _monomials(terms: float, power: float) -> float:
    if terms > 1e12:
        return math.inf
    logarithm = math.lgamma(terms + power) - math.lgamma(terms) - math.lgamma(power + 1)
    return float(round(math.exp(logarithm))) if logarithm < 100 else math.inf
