"""The functional equations of the gamma and polygamma functions."""

from collections.abc import Iterable
from functools import reduce

import sympy as sp

from symprior.verify.functions import GAMMAS, Binomial, Gamma, PolyGamma, raised, substitute

STEPS = 200
_MULTIPLE = 12


def calls_in(expressions: Iterable[sp.Expr]) -> set[sp.Expr]:
    """Collect the gamma functions that occur, binomial coefficients as if written out."""
    whole = sp.Tuple(*expressions)
    hidden = (call.as_gammas().atoms(Gamma) for call in whole.atoms(Binomial))
    return set(whole.atoms(*GAMMAS)).union(*hidden)


def _slope(argument: sp.Expr) -> tuple[sp.Rational, sp.Expr]:
    varying = sp.expand(argument).as_coeff_Add()[1]
    return varying.primitive() if varying != 0 else (sp.S.Zero, varying)


def shifted(call: sp.Expr, steps: int) -> sp.Expr:
    """Write the function at its argument plus `steps` in terms of `call`."""
    x, direction = call.args[-1], 1 if steps > 0 else -1
    between = [x + k for k in range(min(steps, 0), max(steps, 0))]
    if isinstance(call, Gamma):
        return call * sp.Mul(*between) ** direction
    order = call.args[0]
    scale = direction * (-1) ** order * sp.factorial(order)
    return call + scale * sp.Add(*(y ** (-order - 1) for y in between))


def expand(call: sp.Expr, calls: set[sp.Expr]) -> sp.Expr | None:
    """Return `call` by a known value, reflection or the multiplication formula, if one applies."""
    x = call.args[-1]
    if x.is_Rational:
        return _at_rational(call, x)
    slope, direction = _slope(x)
    parallel = [s for s, d in (_slope(other.args[-1]) for other in calls) if d == direction]
    times = slope / reduce(sp.gcd, parallel, slope) if slope else sp.S.One
    if not (times.is_Integer and 1 < times <= _MULTIPLE):
        # Reflection brings in no new pole if its mirror image is there already.
        mirrored = Gamma(1 - x) in calls and direction.could_extract_minus_sign()
        return _reflected(x) if mirrored and isinstance(call, Gamma) else None
    arguments = [sp.expand((x + k) / times) for k in range(times)]
    if isinstance(call, Gamma):
        scale = (2 * sp.pi) ** ((1 - times) / 2) * raised(times, x - sp.S.Half)
        return scale * sp.Mul(*map(Gamma, arguments))
    order = call.args[0]
    mean = sp.Add(*(PolyGamma(order, y) for y in arguments)) / times ** (order + 1)
    return mean + sp.log(times) * int(order == 0)


def _at_rational(call: sp.Expr, x: sp.Rational) -> sp.Expr | None:
    steps = int(sp.ceiling(x)) - 1
    if abs(steps) > STEPS or (x.is_Integer and x <= 0):
        return None
    if steps:
        return shifted(call.func(*call.args[:-1], x - steps), steps)
    if isinstance(call, Gamma):
        if x.q <= 2:
            return sp.gamma(x)
        if 2 * x > 1:
            return _reflected(x)
        if x.q % 4 == 2 or (x.q % 4 == 0 and 4 * x > 1):  # Duplication leads to simpler fractions.
            return 2 ** (1 - 2 * x) * sp.sqrt(sp.pi) * Gamma(2 * x) / Gamma(x + sp.S.Half)
        return None
    if call.args[0] == 0 and x.q in (1, 2, 3, 4, 6):
        return substitute(sp.expand_func(sp.polygamma(0, x)), {})
    if call.args[0] == 1 and x.q <= 2:
        return sp.polygamma(1, x)
    return None


def _reflected(x: sp.Expr) -> sp.Expr:
    return sp.pi / (sp.sin(sp.expand(sp.pi * x)) * Gamma(1 - x))
