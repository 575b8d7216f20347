"""Bayes factors from their definitions, on SciPy's distributions. Nothing here uses symprior."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import stats
from scipy.special import expit, xlogy
from scipy.stats import qmc


@dataclass
class Law:
    """A family at given data: its log likelihood, and the KL divergence between two members."""

    log_likelihood: Callable
    divergence: Callable


def multinomial(*counts):
    return Law(
        lambda p: sum(xlogy(x, own) for x, own in zip(counts, p, strict=True)),
        lambda p, q: sum(counts) * sum(xlogy(a, a / b) for a, b in zip(p, q, strict=True)),
    )


def binomial(x, n):
    law = multinomial(x, n - x)
    return Law(
        lambda p: law.log_likelihood((p, 1 - p)),
        lambda p, q: law.divergence((p, 1 - p), (q, 1 - q)),
    )


def negative_binomial(x, r):
    return Law(
        lambda p: stats.nbinom.logpmf(x, r, p),
        lambda p, q: r * np.log(p / q) + r * (1 - p) / p * np.log((1 - p) / (1 - q)),
    )


def poisson(x):
    return Law(lambda m: stats.poisson.logpmf(x, m), lambda m, k: m * np.log(m / k) + k - m)


def gamma(y, shape):
    return Law(
        lambda r: stats.gamma.logpdf(y, shape, scale=1 / r),
        lambda r, s: shape * (np.log(r / s) + s / r - 1),
    )


def normal_mean(x, sd):
    return Law(lambda m: stats.norm.logpdf(x, m, sd), lambda m, k: (m - k) ** 2 / (2 * sd**2))


def normal_variance(x):
    return Law(
        lambda v: stats.norm.logpdf(x, 0, v**0.5), lambda v, w: (v / w - 1 - np.log(v / w)) / 2
    )


def sticks(*m):
    """A Dirichlet, as the independent shares that break a stick into its cells."""
    return [stats.beta(m[k], sum(m[k + 1 :])) for k in range(len(m) - 1)]


def cells(shares):
    found, rest = [], 1.0
    for share in shares:
        found.append(rest * share)
        rest = rest * (1 - share)
    return [*found, rest]


def shares(p):
    return [p[k] / sum(p[k:]) for k in range(len(p) - 1)]


def cube(dimension, reach=2.6):
    """Nodes and weights on the unit cube: tanh-sinh in few dimensions, else Sobol points."""
    if dimension > 3:
        return qmc.Sobol(dimension, rng=1).random(2**14).T, np.full(2**14, 2.0**-14)
    t = np.linspace(-reach, reach, {1: 301, 2: 121, 3: 33}[dimension])
    u = expit(np.pi * np.sinh(t))
    nodes, weights = (
        np.array(np.meshgrid(*[x] * dimension)).reshape(dimension, -1)
        for x in (u, u * (1 - u) * np.cosh(t))
    )
    return nodes, weights.prod(axis=0) / weights.prod(axis=0).sum()


@dataclass
class BruteForce:
    priors: list  # independent SciPy distributions
    laws: list[Law]
    arguments: Callable  # parameters -> what each law takes
    embed: Callable  # a point of the unit cube -> parameters
    dimension: int = 1

    def likelihood(self, theta):
        pairs = zip(self.laws, self.arguments(*theta), strict=True)
        return np.exp(sum(law.log_likelihood(x) for law, x in pairs))

    def divergence(self, truth, other):
        triples = zip(self.laws, self.arguments(*truth), self.arguments(*other), strict=True)
        return sum(law.divergence(a, b) for law, a, b in triples)

    def prior_nodes(self):
        u, weights = cube(len(self.priors))
        return [prior.ppf(own) for prior, own in zip(self.priors, u, strict=True)], weights

    def log_bayes_factor(self, points, weights):
        """Under the prior that has these weights at these points of the submodel."""
        theta, own = self.prior_nodes()
        null = weights @ self.likelihood(self.embed(*points)) / weights.sum()
        return np.log(null / (own @ self.likelihood(theta)))

    def _root_information(self, place, points, steps):
        """The divergence to a nearby point is half the information's quadratic form."""
        size, truth = len(points), place(points)

        def form(direction):
            shift = np.array(direction)[:, None] * steps
            return self.divergence(truth, place(points + shift)) + self.divergence(
                truth, place(points - shift)
            )

        axes = np.eye(size)
        matrix = np.array([[form(a + b) - form(a - b) for a in axes] for b in axes]) / 4
        return np.abs(np.linalg.det(matrix.transpose(2, 0, 1))) ** 0.5 / steps.prod(axis=0)

    def jc(self):
        u, weights = cube(self.dimension, 1.9)
        theta = np.array(np.broadcast_arrays(*self.embed(*u)))
        room = np.array(
            [
                np.minimum(np.minimum(x - p.support()[0], p.support()[1] - x), 1 + abs(x))
                for x, p in zip(theta, self.priors, strict=True)
            ]
        )
        full = self._root_information(lambda x: x, theta, 1e-3 * room)
        own = self._root_information(lambda x: self.embed(*x), u, 1e-3 * u * (1 - u))
        density = np.prod([p.pdf(x) for x, p in zip(theta, self.priors, strict=True)], axis=0)
        return self.log_bayes_factor(u, np.nan_to_num(weights * density * own / full, posinf=0))

    def _minimised(self, loss, size):
        """Search each coordinate on a grid, then by golden sections, round after round."""
        point = np.zeros((self.dimension, size))
        for turn in range(1 if self.dimension == 1 else 10):
            for k in range(self.dimension):

                def at(y, k=k):
                    return np.nan_to_num(
                        loss(expit(np.where(np.arange(self.dimension)[:, None] == k, y, point))),
                        nan=np.inf,
                    )

                if not turn:
                    grid = np.sinh(np.linspace(-3.8, 3.8, 39))
                    best = np.argmin([at(y) for y in grid], axis=0)
                    low, high = grid[np.maximum(best - 1, 0)], grid[np.minimum(best + 1, 38)]
                else:
                    low, high = point[k] - 2 / turn, point[k] + 2 / turn
                for _ in range(36 if self.dimension == 1 else 14):
                    left, right = high - 0.618 * (high - low), low + 0.618 * (high - low)
                    lower = at(left) < at(right)
                    low, high = np.where(lower, low, left), np.where(lower, right, high)
                point[k] = (low + high) / 2
        return expit(point)

    def projections(self, either_way=False):
        theta, weights = self.prior_nodes()
        forward = self._minimised(lambda u: self.divergence(theta, self.embed(*u)), len(weights))
        if not either_way:
            return forward, weights
        reverse = self._minimised(lambda u: self.divergence(self.embed(*u), theta), len(weights))
        closer = self.divergence(theta, self.embed(*forward)) <= self.divergence(
            self.embed(*reverse), theta
        )
        return np.where(closer, forward, reverse), weights

    def kl(self):
        return self.log_bayes_factor(*self.projections())

    def delta(self):
        return self.log_bayes_factor(*self.projections(either_way=True))

    def matched(self, log_density, statistics, start):
        """Under the member of a one-dimensional family that gives two statistics their kl means."""
        from scipy.optimize import least_squares

        (projected, weights), (u, own) = self.projections(), cube(1)
        target = np.array(statistics(*projected)) @ weights

        def prior(hyperparameters):
            logs = log_density(*u, *np.exp(hyperparameters))
            return own * np.exp(logs - logs.max()) / (own @ np.exp(logs - logs.max()))

        found = least_squares(
            lambda h: np.array(statistics(*u)) @ prior(h) / target - 1,
            np.log(start),
            gtol=1e-15,
            xtol=1e-15,
        ).x
        return self.log_bayes_factor(u, prior(found))
