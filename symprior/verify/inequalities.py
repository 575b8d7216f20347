"""Classical bounds on the transcendental functions, which proofs may take for granted."""

from typing import NamedTuple

import sympy as sp

from symprior.verify.facts import Fact, Statement
from symprior.verify.functions import LogGamma, PolyGamma


class Bound(NamedTuple):
    side: int  # 1 for a lower bound, -1 for an upper one
    value: sp.Expr
    condition: Fact
    gap: sp.Expr  # The bound is strict wherever this is not zero.


def bounds(call: sp.Expr) -> list[Bound]:
    """Return bounds on a function call, the plainest first."""
    x, one = call.args[-1], sp.S.One
    always, positive = Statement(one, ">"), Statement(x, ">")

    def between(low: sp.Expr, high: sp.Expr, condition: Fact, gap: sp.Expr = one) -> list[Bound]:
        return [Bound(1, low, condition, gap), Bound(-1, high, condition, gap)]

    if isinstance(call, sp.log):
        near, far = 2 * (x - 1) / (x + 1), (x - 1) / sp.sqrt(x)
        return [
            *between(1 - 1 / x, x - 1, always, x - 1),
            *between(near, far, Statement(x - 1, ">="), x - 1),
            *between(far, near, Statement(1 - x, ">="), x - 1),
        ]
    if isinstance(call, sp.exp):
        return [Bound(1, 1 + x, always, x), Bound(-1, 1 / (1 - x), Statement(1 - x, ">"), x)]
    if isinstance(call, LogGamma):
        stirling = (x - one / 2) * sp.log(x) - x + sp.log(2 * sp.pi) / 2
        return between(stirling, stirling + 1 / (12 * x), positive)
    if isinstance(call, PolyGamma) and call.args[0] == 0:
        main = sp.log(x) - 1 / (2 * x)
        return [
            *between(sp.log(x) - 1 / x, main, positive),
            Bound(1, main - 1 / (12 * x**2), positive, one),
        ]
    if isinstance(call, PolyGamma) and call.args[0].is_Integer and 0 < call.args[0] <= 20:
        n = call.args[0]
        first, second = sp.factorial(n - 1) / x**n, sp.factorial(n) / x ** (n + 1)
        low, high = first + second / 2, first + second
        return between(low, high, positive) if n % 2 else between(-high, -low, positive)
    if isinstance(call, sp.sin | sp.cos):
        return between(-one, one, always, sp.S.Zero)
    if isinstance(call, sp.erf):
        return between(-one, one, always)
    if isinstance(call, sp.atan):
        return between(-sp.pi / 2, sp.pi / 2, always)
    return []
