"""Products of powers and gamma functions, built without SymPy expanding large numbers."""

from collections.abc import Callable, Iterable, Mapping
from itertools import starmap

import sympy as sp


def log_gamma(x: sp.Expr) -> sp.Expr:
    return sp.loggamma(x, evaluate=x in (1, 2))


def gamma(x: sp.Expr) -> sp.Expr:
    """Return gamma(x). Of a large number it is a 60-digit float: SymPy would expand a factorial."""
    if x.is_Rational and abs(x) > 1_000:
        return sp.gamma(sp.Float(x, 60 + len(str(x.p))))
    return sp.gamma(x, evaluate=x in (1, 2))


def power(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    """Return base**exponent, likewise as a float where it would be a very long integer."""
    number = base.as_coeff_Mul()[0]
    if exponent.is_Rational and number.is_Rational and abs(number) != 1:
        length = (abs(number.p) * number.q).bit_length()
        if max(abs(exponent), exponent.q) * length > 4_000:
            return base ** sp.Float(exponent, 60 + len(str(exponent.p)))
    return base**exponent


_BUILDERS: dict[type, Callable[..., sp.Expr]] = {sp.gamma: gamma, sp.Pow: power}


def substituted(expression: sp.Expr, values: Mapping[sp.Expr, sp.Expr]) -> sp.Expr:
    """Like `xreplace`, but safe for large numbers."""
    if expression in values or not expression.args:
        return values.get(expression, expression)
    build = _BUILDERS.get(expression.func, expression.func)
    return build(*(substituted(part, values) for part in expression.args))


def powers_of(logarithm: sp.Expr) -> dict[sp.Expr, sp.Expr]:
    """Return the bases and exponents of exp(logarithm), whose logs are of positive products."""
    powers: dict[sp.Expr, sp.Expr] = {}
    for term in sp.Add.make_args(logarithm):
        logs = [f for f in sp.Mul.make_args(term) if isinstance(f, sp.log | sp.loggamma)]
        if len(logs) != 1:
            powers[sp.E] = powers.get(sp.E, sp.S.Zero) + term
            continue
        (argument,), times = logs[0].args, term / logs[0]
        if isinstance(logs[0], sp.loggamma):
            argument = gamma(argument)
        signed = argument.could_extract_minus_sign() and argument.is_Mul
        for base, own in {argument: 1}.items() if signed else argument.as_powers_dict().items():
            for factor in base.primitive() if base.is_Add else (base,):
                powers[factor] = powers.get(factor, 0) + times * own
    return powers


def exponential(logarithm: sp.Expr) -> sp.Expr:
    """Return exp(logarithm) as a product of powers."""
    return sp.Mul(*starmap(power, powers_of(logarithm).items()))


def varying(product: sp.Expr, variables: Iterable[sp.Symbol]) -> sp.Expr:
    """Drop the factors that are constant in `variables`."""
    own = set(variables)
    return sp.Mul(*(f for f in sp.Mul.make_args(product) if f.free_symbols & own))
