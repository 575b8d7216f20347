"""The integral of a function that is not negative: whether it is finite, and what it is."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import sympy as sp

from symprior.algebra.printing import text
from symprior.errors import UnsupportedError
from symprior.inference.kernels import closed_form, simplified
from symprior.inference.ranges import Span, spans, surely
from symprior.inference.tails import tails
from symprior.verify.facts import Region, Statement, ordered
from symprior.verify.functions import GAMMAS, SMOOTH, Binomial, domain, familiar
from symprior.verify.prove import is_empty


@dataclass(frozen=True)
class Integral:
    """An integral that is finite wherever all `conditions` are positive, unless it `diverges`."""

    value: sp.Expr = sp.S.Zero  # holds a SymPy Integral where there is no closed form
    conditions: tuple[sp.Expr, ...] = ()
    diverges: str = ""  # where, in words


def integrate(integrand: sp.Expr, variables: Sequence[sp.Symbol], region: Region) -> Integral:
    """Integrate one variable at a time, which Tonelli's theorem allows, in any order that works."""
    if not variables or integrand == 0:
        return Integral(simplified(integrand, region))
    failure = None
    for x in reversed(variables):
        rest = [y for y in variables if y != x]
        try:
            parts = [_over(integrand, span, rest) for span in spans(x, region, _cuts(integrand, x))]
        except UnsupportedError as error:
            failure = failure or error
            continue
        return total(parts)
    assert failure is not None
    raise failure


def total(parts: Sequence[Integral]) -> Integral:
    for part in parts:
        if part.diverges:
            return part
    conditions = dict.fromkeys(condition for part in parts for condition in part.conditions)
    return Integral(sp.Add(*(part.value for part in parts)), tuple(conditions))


def _cuts(integrand: sp.Expr, x: sp.Symbol) -> tuple[sp.Expr, ...]:
    """Return what must not vanish for the integrand to be smooth and bounded."""
    for call in integrand.atoms(sp.Function):
        allowed = isinstance(call, (*SMOOTH, sp.Abs, Binomial)) and not isinstance(
            call, sp.sin | sp.cos
        )
        if call.has(x) and not allowed:
            raise UnsupportedError(f"cannot integrate over {x} a density with {call.func} in it")
    cuts = [need.expression for need in domain(integrand)]
    cuts += [power.base for power in ordered(integrand.atoms(sp.Pow)) if not power.exp.is_Integer]
    cuts += [call.args[0] for call in ordered(integrand.atoms(sp.Abs))]
    return tuple(cut for cut in dict.fromkeys(cuts) if cut.has(x))


def _over(integrand: sp.Expr, span: Span, rest: list[sp.Symbol]) -> Integral:
    x, outside = span.x, span.outside
    if not (span.low.is_infinite or span.high.is_infinite):
        outside = outside.where(Statement(span.high - span.low, ">"))
    for call in ordered(integrand.atoms(sp.Abs)):
        for side in (side for side in (call.args[0], -call.args[0]) if call.has(x)):
            if surely(side, ">=", span.region):
                integrand = integrand.xreplace({call: side})
    for call in integrand.atoms(*GAMMAS):
        if call.has(x) and not surely(call.args[-1], ">", span.region):
            raise UnsupportedError(f"{text(familiar(call))} may have poles in the range of {x}")
    conditions = []
    for place, margin, sharp in tails(integrand, span._replace(outside=outside)):
        if surely(-margin, ">=" if sharp else ">", outside):
            return Integral(diverges=place)
        if not surely(margin, ">", outside):
            if margin.free_symbols & set(rest) or is_empty(outside.where(Statement(margin, ">"))):
                raise UnsupportedError(f"cannot tell whether the integral is finite at {place}")
            conditions.append(margin)
    outside = outside.where(*(Statement(margin, ">") for margin in conditions))
    span = span._replace(outside=outside)
    if (inner := closed_form(integrand, span)) is not None:
        result = integrate(simplified(inner, outside), rest, outside)
    else:
        # Only a factor that stands apart from the other variables can be left unevaluated.
        others, own = integrand.as_independent(x, as_Add=False)
        if sp.Tuple(own, span.low, span.high).free_symbols & set(rest):
            raise UnsupportedError(f"the integral over {x} has no closed form that is known here")
        result = integrate(others, rest, outside)
        result = replace(result, value=result.value * sp.Integral(own, (x, span.low, span.high)))
    return replace(result, conditions=tuple(dict.fromkeys((*conditions, *result.conditions))))
