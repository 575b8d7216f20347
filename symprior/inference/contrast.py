"""The law of a contrast among the logarithms of Dirichlet probabilities, and its HPD interval.

A contrast is a weighted sum of independent log-gamma variables. So its characteristic function is
a product of gamma functions, which the midpoint rule inverts with exponentially small error, and
its density is log-concave, which makes the highest-density region one interval.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import digamma, log1p, loggamma, polygamma

from symprior.errors import InputError, UnsupportedError
from symprior.exact import rational

_NODES = 200_000
_STIRLING = (1 / 12, -1 / 360, 1 / 1260, -1 / 1680)


@dataclass(frozen=True)
class CredibleInterval:
    """The shortest interval of probability `level`; `error` estimates that of its ends."""

    low: float
    high: float
    level: float
    error: float

    def __contains__(self, value: float) -> bool:
        return self.low <= value <= self.high


class LogContrast:
    """offset + sum(weights[i] * log p[i]) where p ~ Dirichlet(shapes); the weights sum to zero."""

    def __init__(
        self, weights: Sequence[object], shapes: Sequence[object], offset: float = 0.0
    ) -> None:
        exact = [rational(weight, "a weight") for weight in weights]
        if len(exact) != len(shapes) or sum(exact) != 0 or not any(exact):
            raise InputError(
                "a contrast has a weight for each cell, not all zero, that sum to zero"
            )
        pairs = [
            (float(c), float(rational(a, "a shape"))) for c, a in zip(exact, shapes, strict=True)
        ]
        if min(a for _, a in pairs) <= 0:
            raise InputError("the shapes of a Dirichlet must be above 0")
        self._weights, self._shapes = np.array([pair for pair in pairs if pair[0]]).T
        c, a = self._weights, self._shapes
        self.mean = offset + float(c @ digamma(a))
        self.sd = math.sqrt(c**2 @ polygamma(1, a))
        self._centre = offset + float(c @ np.log(a))
        # The tails are normal for large shapes, and exponential with rate a / |c| for small.
        self._reach = 10 * self.sd + 40 * float(np.max(np.abs(c) / a))
        self._rule = self._nodes(self._reach)

    def pdf(self, x: float) -> float:
        return self._density(x, self._rule)

    def cdf(self, x: float) -> float:
        return self._probability(x, self._rule)

    def hpd(self, level: object = 0.95) -> CredibleInterval:
        """Return the highest-density interval of probability `level`."""
        mass = float(rational(level, "the level"))
        if not 0.001 <= mass <= 1 - 1e-6:
            raise InputError(f"the level is {level}, but must be from 0.001 to 0.999999")
        ends = self._shortest(mass, self._rule)
        finer = self._shortest(mass, self._nodes(1.7 * self._reach))
        error = float(np.max(np.abs(np.subtract(ends, finer)))) + 1e-13 * (
            self.sd / (1 - mass) / mass + abs(self.mean)
        )
        return CredibleInterval(*finer, mass, error)

    def _nodes(self, reach: float) -> tuple[Any, Any]:
        """Return frequencies, and the characteristic function at them times the step over pi."""
        top = 1 / self.sd
        while self._log_characteristic(np.array([top]))[0].real > -42:
            top *= 1.3
        step = math.pi / reach
        if top / step > _NODES:
            raise UnsupportedError("the shapes are too small or too unequal to invert the law")
        t = np.arange(step / 2, top, step)
        return t, np.exp(self._log_characteristic(t)) * step / math.pi

    def _log_characteristic(self, t: Any) -> Any:
        total = 0
        for c, a in zip(self._weights, self._shapes, strict=True):
            z = 1j * c * t
            if a < 30:
                total += loggamma(a + z) - loggamma(a) - z * math.log(a)
            else:  # Stirling's series, arranged so that nothing of size a log a cancels.
                tail = sum(
                    b * ((a + z) ** (-2 * k - 1) - a ** (-2 * k - 1))
                    for k, b in enumerate(_STIRLING)
                )
                total += (a + z - 0.5) * log1p(z / a) - z + tail
        return total

    def _density(self, x: float, rule: tuple[Any, Any]) -> float:
        t, values = rule
        inside = abs(x - self.mean) < self._reach
        return (
            max(0.0, float((values @ np.exp(-1j * t * (x - self._centre))).real)) if inside else 0.0
        )

    def _probability(self, x: float, rule: tuple[Any, Any]) -> float:
        t, values = rule
        if abs(x - self.mean) >= self._reach:
            return float(x > self.mean)
        return min(
            1.0, max(0.0, 0.5 - float(((values / t) @ np.exp(-1j * t * (x - self._centre))).imag))
        )

    def _shortest(self, mass: float, rule: tuple[Any, Any]) -> tuple[float, float]:
        def quantile(p: float) -> float:
            bracket = self.mean - self._reach, self.mean + self._reach
            return float(
                brentq(lambda x: self._probability(x, rule) - p, *bracket, xtol=1e-14 * self.sd)
            )

        def tilt(below: float) -> float:
            return self._density(quantile(below), rule) - self._density(
                quantile(below + mass), rule
            )

        below = brentq(tilt, 1e-13, 1 - mass - 1e-13, xtol=1e-16)
        return quantile(below), quantile(below + mass)
