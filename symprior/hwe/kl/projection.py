"""The law of q = p1 + p2/2 under Dirichlet(m1, m2, m3), relative to a reference Beta.

Below 1/2 its density is

    2^m2 Γ(M) / (Γ(m1 + m2) Γ(m3)) q^(m1 + m2 - 1) (1 - q)^(m3 - 1) E[(1 - u q/(1 - q))^(m3 - 1)]

with u ~ Beta(m2, m1), and above 1/2 it is the mirror image with m1 and m3 exchanged. The reference
Beta(m1 + m2, m3 + m2) has the same powers at 0 and 1. Each half is written in t = logit(2q), which
turns the singularities at 0 and 1/2 into exponential tails. Every sum has positive terms only.
"""

import math
from dataclasses import dataclass
from functools import partial

import gmpy2
import numpy as np
from symprior_generated.numpy.symprior_numpy import stirling_remainder

from symprior.hwe.kl.chebyshev import Piecewise
from symprior.hwe.kl.precise import BITS, log_beta
from symprior.hwe.kl.quadrature import NEGLIGIBLE, Floats, Indices, log_integrals

# Outside this range of t, the log of the ratio to the reference is linear to within rounding.
_EDGES = np.array([-64.0, -32, -16, -8, -4, -2, 0, 2, 4, 8, 16, 32, 64, 128])
# An exponential tail is cut after falling by this much in the log.
_TAIL = 50
_ROWS = 256  # integrated together, so that their nodes stay in the processor's cache


@dataclass(frozen=True)
class _Half:
    """The prior on 0 < q < 1/2, as a density in t over the reference's q^a (1 - q)^b / B(a, b)."""

    table: Piecewise
    decay: float

    @classmethod
    def of(cls, m1: float, m2: float, m3: float) -> "_Half":
        noise = 1e-13 + 1e-15 * (m1 + m2 + m3)
        return cls(Piecewise.fit(partial(_log_ratio, m1, m2, m3), _EDGES, noise), min(1, m1 + m3))

    def log_ratio(self, t: Floats) -> Floats:
        return np.asarray(self.table(t) - self.decay * np.maximum(t - _EDGES[-1], 0))

    def log_mean(self, alpha: Floats, beta: Floats) -> Floats:
        """This half's part of the ratio's mean under Beta(alpha, beta)."""

        def integrand(row: Indices, t: Floats) -> Floats:
            return _log_kernel(t, alpha[row], beta[row]) + self.log_ratio(t)

        # The peak and its width, were the ratio as flat as it is for a light prior.
        root = np.sqrt((beta - alpha) ** 2 + 4 * (alpha + beta + 1))
        odds = 4 * alpha / (beta - alpha + 2 + root)
        width = (1 + odds) / np.sqrt(alpha + beta * (odds / (2 + odds)) ** 2 + odds**2)
        near = np.log(odds)[:, None] + np.minimum(width, 1)[:, None] * [-36, -9, 0, 9, 36]
        first = np.minimum(near[:, 0], _EDGES[0]) - 1 - _TAIL / alpha
        last = np.full_like(first, _EDGES[-1] + _TAIL / self.decay)
        return log_integrals(integrand, np.column_stack([first, near, last]))


@dataclass(frozen=True)
class Projection:
    """The exact projection prior of one Dirichlet."""

    a: float
    b: float
    halves: tuple[_Half, _Half]

    @classmethod
    def of(cls, m1: float, m2: float, m3: float) -> "Projection":
        lower = _Half.of(m1, m2, m3)
        return cls(m1 + m2, m3 + m2, (lower, lower if m1 == m3 else _Half.of(m3, m2, m1)))

    def posterior(self, hom_a: Floats, het: Floats, hom_b: Floats) -> tuple[Floats, Floats]:
        """The reference Beta, updated by genotype counts."""
        return 2 * hom_a + het + self.a, 2 * hom_b + het + self.b

    def log_density(self, q: Floats) -> Floats:
        """The log of the prior's density, for 0 < q < 1 other than 1/2."""
        minor = np.minimum(q, 1 - q)
        t = np.log(2 * minor / (1 - 2 * minor))
        ratio = np.where(q < 0.5, *(half.log_ratio(t) for half in self.halves))
        reference = self.a * np.log(q) + self.b * np.log1p(-q) - float(log_beta(self.a, self.b))
        return np.asarray(ratio + reference - np.log(minor * (1 - 2 * minor)))

    def log_mean_ratio(self, alpha: Floats, beta: Floats) -> Floats:
        """The log of the mean of prior / reference, under the reference's posterior Beta."""
        result = np.empty_like(alpha)
        lower = alpha - self.a <= beta - self.b
        for side, (near, far) in zip(
            (lower, ~lower), (self.halves, self.halves[::-1]), strict=True
        ):
            minor, major, prior = (alpha, beta, self.b) if side is lower else (beta, alpha, self.a)
            rows = np.flatnonzero(side)
            for start in range(0, len(rows), _ROWS):
                block = rows[start : start + _ROWS]
                result[block] = self._log_mean(near, far, minor[block], major[block], prior)
        return result + _log_kernel_peak(alpha, beta)

    def _log_mean(
        self, near: _Half, far: _Half, minor: Floats, major: Floats, prior: float
    ) -> Floats:
        total = near.log_mean(minor, major)
        # On the far half the likelihood is greatest at 1/2, and the prior's mass is at most 1.
        bound = _log_kernel(_EDGES[-1:], minor, major) + (self.a + self.b) * math.log(2)
        needed = (bound + float(log_beta(self.a, self.b)) > total + NEGLIGIBLE) | (major < prior)
        if needed.any():
            total[needed] = np.logaddexp(total[needed], far.log_mean(major[needed], minor[needed]))
        return total


def _log_ratio(m1: float, m2: float, m3: float, t: Floats) -> Floats:
    """What `_Half` tabulates, by integrating over s = logit u."""
    log_major = np.log1p(-np.exp(_log_logistic(t)) / 2)  # log(1 - q)
    log_gap = _log_logistic(-t) - log_major  # log(1 - q/(1 - q))

    def integrand(row: Indices, s: Floats) -> Floats:
        log_u, log_v = _log_logistic(s), _log_logistic(-s)
        return m2 * log_u + m1 * log_v + (m3 - 1) * np.logaddexp(log_v, log_u + log_gap[row])

    inner = [-_TAIL / m2 - 64, -32, -8, 0, 8, 32, 160, 192 + _TAIL / m1]
    integral = log_integrals(integrand, np.tile(inner, (len(t), 1)))
    with gmpy2.context(precision=BITS):
        a, b = gmpy2.mpfr(m1) + m2, gmpy2.mpfr(m3) + m2
        constant = m2 * gmpy2.const_log2() + log_beta(a, b) - log_beta(a, m3) - log_beta(m1, m2)
    return np.asarray(float(constant) + integral - m2 * log_major + log_gap)


def _log_kernel(t: Floats, alpha: Floats, beta: Floats) -> Floats:
    """log q^alpha (1 - q)^beta less its maximum, with the linear terms cancelled beforehand."""
    size = alpha + beta
    small = np.exp(-np.minimum(np.abs(t), 300))
    to_end = small / (2 + 2 * small)  # from q to the nearer of 0 and 1/2
    shift = np.where(t < 0, size * to_end - alpha, (beta - alpha) / 2 - size * to_end)
    rise, fall = shift / alpha, -shift / beta
    log_rise = np.where(
        rise > -0.5,
        np.log1p(np.maximum(rise, -0.5)),
        np.minimum(t, 0) + np.log(size / alpha / (2 + 2 * small)),
    )
    return np.asarray(alpha * (log_rise - rise) + beta * (np.log1p(fall) - fall))


def _log_kernel_peak(alpha: Floats, beta: Floats) -> Floats:
    """The maximum of log q^alpha (1 - q)^beta / B(alpha, beta)."""
    size = alpha + beta
    remainder = stirling_remainder(size) - stirling_remainder(alpha) - stirling_remainder(beta)
    return np.asarray(np.log(alpha * beta / (2 * np.pi * size)) / 2 + remainder)


def _log_logistic(t: Floats) -> Floats:
    return np.asarray(np.minimum(t, 0) - np.log1p(np.exp(-np.minimum(np.abs(t), 300))))
