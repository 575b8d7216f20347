"""Whether a positive function is integrable at an end of its range, from its rate of change."""

from typing import NamedTuple

import sympy as sp

from symprior.errors import UnsupportedError
from symprior.inference.kernels import log_slope
from symprior.inference.ranges import Span, surely
from symprior.verify.facts import Region
from symprior.verify.functions import familiar, substitute


class Tail(NamedTuple):
    """The integral is finite at `place` if `margin` is above zero, and infinite if below.

    If `sharp`, it is infinite at zero too.
    """

    place: str
    margin: sp.Expr
    sharp: bool


def tails(integrand: sp.Expr, span: Span) -> list[Tail]:
    """Examine both ends, in a coordinate t that falls to zero at each."""
    t, found = sp.Dummy("t", positive=True), []
    for end, inward in ((span.low, 1), (span.high, -1)):
        x, stretch = (-inward / t, -2) if end.is_infinite else (end + inward * t, 0)
        # f(t) dt is integrable at 0 if t f(t) falls like a power, or like 1/|log t|^(1 + e).
        slope = substitute(log_slope(integrand, span.x), {span.x: x}) * x.diff(t)
        power = t * slope + stretch + 1
        place = f"{span.x} = {str(end).replace('oo', 'infinity')}"
        found.append(Tail(place, *_margin(familiar(power), t, span.outside, place)))
    return found


def _margin(power: sp.Expr, t: sp.Symbol, outside: Region, place: str) -> tuple[sp.Expr, bool]:
    if power.is_rational_function(t):
        top, bottom = (sp.Poly(p, t) for p in sp.cancel(power).as_numer_denom())
        if top.is_zero:
            return sp.S.Zero, True
        ((above,), first), ((below,), second) = top.terms()[-1], bottom.terms()[-1]
        if not surely(substitute(second, {}), "!=", outside):
            raise UnsupportedError(f"the behaviour at {place} depends on whether {second} is zero")
        if above > below:
            return sp.S.Zero, True
        return substitute(sp.factor(first / second), {}), above == below
    signed = {
        x: sp.Dummy(x.name, positive=True)
        if surely(x, ">", outside)
        else sp.Dummy(x.name, real=True)
        for x in power.free_symbols - {t}
    }
    power, plain = power.xreplace(signed), {new: old for old, new in signed.items()}
    for scale in (-sp.log(t), sp.log(-sp.log(t)), None):
        try:
            power = sp.cancel(sp.expand_log(power))
            limit = sp.limit(power, t, 0, "+")
        except (NotImplementedError, ValueError, TypeError, sp.PoleError):
            break
        if limit.is_infinite and limit.is_Atom and limit is not sp.zoo:
            return sp.sign(limit), True
        if limit.has(sp.oo, -sp.oo, sp.zoo, sp.nan, sp.Limit, sp.AccumBounds):
            break
        if limit != 0:
            return substitute(limit.xreplace(plain), {}), False
        if scale is not None:
            power = power * scale - 1
    raise UnsupportedError(f"cannot tell how the density behaves at {place}")
