"""Integrals in closed form, recognised from the derivative of the integrand's logarithm."""

from collections.abc import Iterator
from contextlib import suppress

import sympy as sp

from symprior.inference.ranges import Span, surely
from symprior.verify.facts import Region, ordered
from symprior.verify.functions import Gamma, LogGamma, exp_of, raised, substitute
from symprior.verify.normal import Algebra, Split

_MARK = sp.Dummy("mark")


def simplified(expression: sp.Expr, region: Region) -> sp.Expr:
    """Return `expression` or its factored normal form in the region, whichever is shorter."""
    with suppress(Split):
        algebra = Algebra(region, expression)
        constant, factors = algebra.factors(algebra.form(expression))
        product, exponent = constant, sp.S.Zero
        for factor, power in factors:
            side = -1 if factor.is_Add and algebra.sign(factor) < 0 else 1
            base = algebra.restore(side * factor).replace(_is_power_of_exp, _one_exp)
            if isinstance(base, sp.exp):
                exponent += power * base.args[0]
            else:
                product *= sp.S(side) ** power * base**power
        return min(sp.powsimp(product * exponential(exponent)), expression, key=sp.count_ops)
    return expression


def _is_power_of_exp(part: sp.Expr) -> bool:
    return bool(part.is_Pow) and isinstance(part.base, sp.exp)


def _one_exp(power: sp.Expr) -> sp.Expr:
    return sp.exp(power.base.args[0] * power.exp)


def exponential(exponent: sp.Expr) -> sp.Expr:
    """Return exp(exponent), with exp(k log x) written as x^k."""
    product = sp.S.One
    for call in reversed(ordered(exponent.atoms(sp.log, LogGamma))):
        if not (power := sp.cancel(exponent.xreplace({call: _MARK}).diff(_MARK))).has(
            _MARK, sp.log
        ):
            base = Gamma(*call.args) if isinstance(call, LogGamma) else call.args[0]
            product *= raised(base, power)
            exponent = exponent.xreplace({call: sp.S.Zero})
    return product * exp_of(min(exponent, sp.factor(exponent), key=sp.count_ops))


def log_slope(expression: sp.Expr, x: sp.Symbol) -> sp.Expr:
    """Differentiate log(expression), factor by factor."""
    if not expression.has(x):
        return sp.S.Zero
    if expression.is_Mul:
        return sp.Add(*(log_slope(factor, x) for factor in expression.args))
    if expression.is_Pow and not expression.exp.has(x):
        return expression.exp * log_slope(expression.base, x)
    if isinstance(expression, sp.exp):
        return expression.args[0].diff(x)
    if isinstance(expression, sp.Abs):
        return log_slope(expression.args[0], x)
    return expression.diff(x) / expression


def closed_form(integrand: sp.Expr, span: Span) -> sp.Expr | None:
    """Integrate over a span on which the integral is known to be finite, if a rule applies."""
    x, slope = span.x, log_slope(integrand, span.x)
    if slope.is_rational_function(x):
        for kernel, area in _kernels(sp.cancel(slope), span):
            if sp.cancel(slope - log_slope(kernel, x)) == 0:
                return area * substitute(integrand / kernel, {x: span.middle})
    if (
        integrand.is_polynomial(x)
        and span.low.is_finite is not False
        and span.high.is_finite is not False
    ):
        primitive = sp.Poly(integrand, x).integrate().as_expr()
        return substitute(primitive, {x: span.high}) - substitute(primitive, {x: span.low})
    return None


def _kernels(slope: sp.Expr, span: Span) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """Yield functions that the integrand may be a multiple of, with their integrals."""
    x, low, high, outside = span
    curvature = sp.factor(-slope.diff(x))
    if not curvature.has(x) and surely(curvature, ">", outside):
        centre, root = (
            sp.factor(substitute(slope, {x: sp.S.Zero}) / curvature),
            sp.sqrt(curvature / 2),
        )
        top, bottom = (
            sp.sign(e) if e.is_infinite else sp.erf(root * (e - centre)) for e in (high, low)
        )
        yield (
            sp.exp(-curvature * (x - centre) ** 2 / 2),
            sp.sqrt(sp.pi) * (top - bottom) / (2 * root),
        )
    if not slope.has(x) and surely(slope, "!=", outside):
        top, bottom = (0 if e.is_infinite else exp_of(slope * e) for e in (high, low))
        yield sp.exp(slope * x), (top - bottom) / slope
    yield from _powers(slope, span)
    if low.is_infinite and high.is_infinite:
        yield from _student(slope, x)
    elif low.is_infinite or high.is_infinite:
        yield from _on_half_line(slope, x, *((high, -1) if low.is_infinite else (low, 1)))
    else:
        a, b = _order(slope, x, low) + 1, _order(slope, x, high) + 1
        if not sp.Tuple(a, b).has(sp.zoo, sp.nan):
            yield (
                (x - low) ** (a - 1) * (high - x) ** (b - 1),
                _beta(a, b) * raised(high - low, a + b - 1),
            )


def _beta(a: sp.Expr, b: sp.Expr) -> sp.Expr:
    return Gamma(a) * Gamma(b) / Gamma(sp.expand(a + b))


def _order(slope: sp.Expr, x: sp.Symbol, place: sp.Expr) -> sp.Expr:
    """Return the power of (x - place) in the integrand."""
    return sp.expand(substitute(sp.cancel(slope * (x - place)), {x: place}))


def _powers(slope: sp.Expr, span: Span) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """One power of a linear function, between any ends."""
    x, low, high, outside = span
    if slope != 0 and not (rate := sp.cancel((1 / slope).diff(x))).has(x) and rate != 0:
        power, base = 1 / rate + 1, sp.cancel(1 / (slope * rate))
        for side in (1, -1):
            if surely(side * base, ">", span.region):
                ends = [substitute(side * base, {x: end}) for end in (high, low)]
                if power == 0:
                    yield 1 / (side * base), side * sp.log(ends[0] / ends[1])
                elif surely(power, "!=", outside):
                    top, bottom = (0 if e == 0 or e.has(sp.oo) else raised(e, power) for e in ends)
                    yield (side * base) ** (power - 1), side * (top - bottom) / power


def _student(slope: sp.Expr, x: sp.Symbol) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    quadratic = sp.Poly(sp.denom(slope), x)
    if quadratic.degree() == 2:
        a, b, c = quadratic.all_coeffs()
        centre, width = -b / (2 * a), sp.factor(c / a - (b / (2 * a)) ** 2)
        base = (x - centre) ** 2 + width
        if not (power := sp.cancel(-slope * base / base.diff(x))).has(x):
            yield (
                base**-power,
                _beta(sp.S.Half, power - sp.S.Half) * raised(width, sp.S.Half - power),
            )


def _on_half_line(
    slope: sp.Expr, x: sp.Symbol, edge: sp.Expr, side: int
) -> Iterator[tuple[sp.Expr, sp.Expr]]:
    """t^(a-1) exp(-b t^k) and t^(a-1) (1 + b t^k)^-c, where t is the distance from the edge."""
    t, distance = sp.Dummy("t"), side * (x - edge)
    elasticity = sp.cancel(substitute(slope * (x - edge), {x: edge + side * t}))
    if sp.denom(elasticity).as_poly(t).is_monomial:
        terms = sp.collect(sp.expand(elasticity), t, evaluate=False)
        a = sp.expand(terms.pop(sp.S.One, 0) + 1)
        for monomial, coefficient in terms.items():
            k = monomial.as_base_exp()[1]
            b = sp.factor(-coefficient / k)
            yield (
                distance ** (a - 1) * sp.exp(-b * distance**k),
                Gamma(a / k) / (abs(k) * raised(b, a / k)),
            )
        return
    below = sp.Poly(sp.denom(elasticity), t)
    if len(below.terms()) == 2 and below.TC() != 0:
        k, b = below.degree(), below.LC() / below.TC()
        a = sp.expand(substitute(elasticity, {t: sp.S.Zero}) + 1)
        if not (c := sp.cancel((a - 1 - elasticity) * (1 + b * t**k) / (b * k * t**k))).has(t):
            area = _beta(a / k, sp.expand(c - a / k)) / (k * raised(b, a / k))
            yield distance ** (a - 1) * (1 + b * distance**k) ** -c, area
