"""The functions that a claim may use, in forms that SymPy will not expand, and their domains."""

from collections.abc import Callable, Iterator, Mapping

import sympy as sp

from symprior.algebra.deadline import TooLarge
from symprior.verify.facts import Fact, Statement, ordered

_EXPONENT = 20_000
_NUMBER_BITS = 400_000


# SymPy's own gamma functions evaluate on construction, and gamma(10**9) never returns.
class Gamma(sp.Function):  # type: ignore[misc]
    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return self * PolyGamma(0, self.args[0])


class LogGamma(sp.Function):  # type: ignore[misc]
    def fdiff(self, argindex: int = 1) -> sp.Expr:
        return PolyGamma(0, self.args[0])


class PolyGamma(sp.Function):  # type: ignore[misc]
    def fdiff(self, argindex: int = 2) -> sp.Expr:
        return PolyGamma(self.args[0] + 1, self.args[1])


class Binomial(sp.Function):  # type: ignore[misc]
    def as_gammas(self) -> sp.Expr:
        n, k = self.args
        return Gamma(n + 1) / (Gamma(k + 1) * Gamma(n - k + 1))


GAMMAS = (Gamma, LogGamma, PolyGamma)
SMOOTH = (sp.exp, sp.log, sp.sin, sp.cos, sp.atan, sp.asin, sp.erf, *GAMMAS)
BROKEN = (sp.Abs, sp.sign, sp.floor, sp.ceiling, Binomial)

_DEFINITIONS: dict[type, Callable[..., sp.Expr]] = {
    sp.gamma: Gamma,
    sp.loggamma: LogGamma,
    sp.polygamma: PolyGamma,
    sp.digamma: lambda x: PolyGamma(0, x),
    sp.trigamma: lambda x: PolyGamma(1, x),
    sp.binomial: Binomial,
    sp.factorial: lambda x: Gamma(x + 1),
    sp.beta: lambda a, b: Gamma(a) * Gamma(b) / Gamma(a + b),
    sp.RisingFactorial: lambda x, k: Gamma(x + k) / Gamma(x),
    sp.tan: lambda x: sp.sin(x) / sp.cos(x),
    sp.cot: lambda x: sp.cos(x) / sp.sin(x),
    sp.acos: lambda x: sp.pi / 2 - sp.asin(x),
    sp.erfc: lambda x: 1 - sp.erf(x),
    sp.sinh: lambda x: (sp.exp(x) - sp.exp(-x)) / 2,
    sp.cosh: lambda x: (sp.exp(x) + sp.exp(-x)) / 2,
    sp.tanh: lambda x: (sp.exp(2 * x) - 1) / (sp.exp(2 * x) + 1),
    sp.Max: lambda a, *rest: _extreme(1, a, *rest),
    sp.Min: lambda a, *rest: _extreme(-1, a, *rest),
}
KNOWN = (*SMOOTH, *BROKEN, *_DEFINITIONS)


def _extreme(direction: int, first: sp.Expr, *rest: sp.Expr) -> sp.Expr:
    for other in rest:
        first = (first + other + direction * sp.Abs(first - other, evaluate=False)) / 2
    return first


def substitute(expression: sp.Expr, values: Mapping[sp.Expr, sp.Expr]) -> sp.Expr:
    """Put in `values` and write every function by the basic ones, computing no huge number."""
    if expression in values:
        return values[expression]
    if not expression.args:
        return expression
    function = _DEFINITIONS.get(expression.func, expression.func)
    arguments = tuple(substitute(argument, values) for argument in expression.args)
    if function is expression.func and arguments == expression.args:
        return expression
    if function is sp.Pow:
        return raised(arguments[0], arguments[1])
    if function is sp.exp:
        return exp_of(arguments[0])
    if function is sp.Abs:  # SymPy would split a plain symbol into real and imaginary parts.
        return sp.Abs(*arguments, evaluate=bool(arguments[0].is_Rational))
    return function(*arguments)


def raised(base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
    """Return the power, unless SymPy might work out an enormous number, which nothing can stop."""
    _require_modest(base, sp.S(exponent))
    return base**exponent


def exp_of(exponent: sp.Expr) -> sp.Expr:
    """Return the exponential, likewise: SymPy turns exp(k log x) into a power."""
    for term in sp.Add.make_args(exponent):
        for call in term.atoms(sp.log):
            _require_modest(call.args[0], term.xreplace({call: sp.S.One}))
    return sp.exp(exponent)


def _require_modest(base: sp.Expr, exponent: sp.Expr) -> None:
    numbers = exponent.atoms(sp.Rational)
    size = max(map(abs, numbers), default=1)
    # A root of order q is taken by raising the base's factors to powers of up to q.
    order = max((number.q for number in numbers), default=1)
    coefficients = base.atoms(sp.Rational) - {sp.S.One, sp.S.NegativeOne}
    bits = max((max(abs(n.p), n.q).bit_length() for n in coefficients), default=0)
    if size > _EXPONENT or bits * max(size, order) > _NUMBER_BITS:
        raise TooLarge


def is_undefined(expression: sp.Expr) -> bool:
    return bool(expression.has(sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I))


def is_algebraic(expression: sp.Expr) -> bool:
    powers = expression.atoms(sp.Pow)
    return not expression.has(sp.Function) and all(power.exp.is_Rational for power in powers)


def domain(expression: sp.Expr) -> list[Fact]:
    """Return facts that hold wherever every part of `expression` is real and finite."""
    return list(dict.fromkeys(_conditions(expression, smooth=False)))


def smooth_domain(expression: sp.Expr) -> list[Fact]:
    """Return facts under which `expression` is continuous, and smooth if they hold strictly."""
    return list(dict.fromkeys(_conditions(expression, smooth=True)))


def _conditions(expression: sp.Expr, smooth: bool) -> Iterator[Fact]:
    for part in ordered(expression.atoms(sp.Pow, sp.Function)):
        if part.is_Pow and part.exp.is_Integer:
            if part.exp < 0:
                yield Statement(part.base, "!=")
        elif part.is_Pow and part.exp.is_Rational:
            yield Statement(part.base, ">=" if part.exp > 0 else ">")
        elif isinstance(part, sp.log | LogGamma):
            yield Statement(part.args[0], ">")
        elif isinstance(part, GAMMAS):
            yield Statement(part.args[-1], ">" if smooth else "!=")
        elif isinstance(part, sp.asin):
            yield Statement(1 - part.args[0] ** 2, ">=")
        elif smooth and part.is_Pow:
            yield Statement(part.base, ">")
        elif smooth and not isinstance(part, SMOOTH):
            yield Statement(sp.S.Zero, ">")


def familiar(expression: sp.Expr, evaluate: bool = False) -> sp.Expr:
    """Return `expression` in SymPy's own functions, which evaluate only if asked, and small."""
    own = {Gamma: sp.gamma, LogGamma: sp.loggamma, PolyGamma: sp.polygamma, Binomial: sp.binomial}

    def convert(call: sp.Expr) -> sp.Expr:
        small = all(max(abs(n), n.q) <= 200 for n in call.atoms(sp.Rational))
        return own[call.func](*call.args, evaluate=small and evaluate)

    return expression.replace(lambda part: part.func in own, convert)
