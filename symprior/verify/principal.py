"""Complex principal values, for points at which only one side of an identity is real."""

import cmath
from contextlib import suppress

import sympy as sp

from symprior.algebra import precision
from symprior.verify.enclose import NotReal, NoValue, Value, enclose, ends
from symprior.verify.functions import Gamma, LogGamma, PolyGamma


def differ_as_complex(sides: tuple[sp.Expr, sp.Expr], values: dict[sp.Symbol, Value]) -> bool:
    """Say whether the principal values differ too, so that no reading makes the sides equal."""
    context = precision.context(200)
    rules = {sp.Add: lambda *x: context.fsum(x), sp.Mul: lambda *x: context.fprod(x)}
    rules |= {sp.Pow: context.power, sp.exp: context.exp, sp.log: context.log, sp.Abs: abs}
    rules |= {Gamma: context.gamma, LogGamma: context.loggamma, PolyGamma: context.psi}

    def value(part: sp.Expr) -> precision.Real:
        try:
            number = ends(enclose(part, values, 200))[0]
            return context.mpf(int(number.numerator)) / int(number.denominator)
        except NotReal:
            arguments = [value(argument) for argument in part.args]
            if max(map(abs, arguments)) > 1e6:
                raise NoValue from None
            return rules[part.func](*arguments)

    with suppress(ArithmeticError, KeyError, ValueError):
        left, right = (complex(value(side)) for side in sides)
        return cmath.isfinite(left - right) and not cmath.isclose(left, right, abs_tol=1e-9)
    return False
