"""log B01 under kl by two routes that share nothing with the kernel but the definition."""

from fractions import Fraction
from itertools import accumulate, pairwise
from math import comb
from operator import mul

from flint import arb, ctx, fmpq


def finite_sum(counts, dirichlet):
    """Expand (p1 + p2/2)^T (p3 + p2/2)^U, and take each term's Dirichlet moment."""
    x1, x2, x3 = counts
    t, u = 2 * x1 + x2, 2 * x3 + x2
    with ctx.workprec(200):
        m = [_ball(value) for value in dirichlet]
        first, second, third = (
            list(accumulate((value + k for k in range(t + u)), mul, initial=arb(1))) for value in m
        )
        total = sum(
            comb(t, i) * comb(u, j) * first[t - i] * second[i + j] * third[u - j] / 2 ** (i + j)
            for i in range(t + 1)
            for j in range(u + 1)
        )
        return float((total / sum(m).rising(t + u)).log() + _rest(counts, m))


def quadrature(counts, dirichlet):
    """Integrate the hypergeometric density against the likelihood, with 30 digits."""
    x1, x2, x3 = counts
    t, u = 2 * x1 + x2, 2 * x3 + x2
    with ctx.workprec(200):
        m = [_ball(value) for value in dirichlet]
        halves = _half(t, u, *m) + _half(u, t, *m[::-1])
        return float(halves.log() + _rest(counts, m))


def _ball(value):
    return arb(fmpq(*Fraction(value).as_integer_ratio()))


def _rest(counts, m):
    """log of 2^x2 over the full model's marginal, less the multinomial coefficient."""
    rising = [
        (a + x).lgamma() - a.lgamma()
        for a, x in zip([*m, sum(m)], [*counts, sum(counts)], strict=True)
    ]
    return counts[1] * arb(2).log() + rising[3] - sum(rising[:3])


def _half(t, u, m1, m2, m3):
    """The integral over q < 1/2, in s = log(z / (1 - z)) with z = q / (1 - q)."""
    constant = m2 * arb(2).log() + (m1 + m2 + m3).lgamma() - (m1 + m2).lgamma() - m3.lgamma()

    def log_integrand(s):
        bits = 200
        while True:
            with ctx.workprec(bits + 2 * int(max(float(s), 0))):
                z = 1 / (1 + (-arb(s)).exp())
                powers = (t + m1 + m2) * z.log() - (t + u + m1 + m2 + m3) * (1 + z).log()
                value = powers + (1 - z).log() + z.hypgeom_2f1(1 - m3, m2, m1 + m2).log()
            if value.rad() < 1e-30:
                return value.mid()
            bits *= 2

    low, high = -40.0, 40.0
    for _ in range(55):
        left, right = (2 * low + high) / 3, (low + 2 * high) / 3
        low, high = (left, high) if log_integrand(left) < log_integrand(right) else (low, right)
    top, width = log_integrand(low), 2.0
    while min(log_integrand(low - width), log_integrand(low + width)) < top - 3:
        width /= 2
    edges = [low]
    for step in -width, width:
        edge = low
        while log_integrand(edge) > top - 45:
            edge, step = edge + step, step * 1.5
            edges.append(edge)
    rule = [arb.legendre_p_root(20, k, weight=True) for k in range(20)]
    total = sum(
        weight
        * (arb(b) - a)
        / 2
        * (log_integrand((arb(a) + b + (arb(b) - a) * node) / 2) - top).exp()
        for a, b in pairwise(sorted(edges))
        for node, weight in rule
    )
    return total * (constant + top).exp()
