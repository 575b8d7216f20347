"""The best predictive prior, against a direct maximisation over SciPy's compound distributions."""

import numpy as np
import pytest
from scipy import optimize, special, stats

import symprior
from symprior import Comparison, UndefinedPriorError


def best(utility):
    found = optimize.minimize(
        lambda x: -utility(*np.exp(x)),
        [1, 1],
        method="Nelder-Mead",
        options=dict(xatol=1e-7, fatol=1e-14),
    )
    return pytest.approx(np.exp(found.x), rel=2e-4)


def fitted(model, **values):
    return [float(x) for x in model.compatible_prior("predictive", values).hyperparameters]


def total(first, second, reach):
    k = np.arange(reach)
    return k, np.convolve(first.pmf(k), second.pmf(k))[:reach]


def test_proportions():
    k, chance = total(stats.betabinom(12, 2, 3), stats.betabinom(9, 1, 0.5), 22)
    expected = best(lambda a, b: chance @ stats.betabinom.logpmf(k, 21, a, b))
    assert fitted(symprior.load("two_proportions"), n=(12, 9), a=(2, 1), b=(3, 0.5)) == expected


def test_poisson_rates():
    k, chance = total(stats.nbinom(2, 1 / 4), stats.nbinom(0.5, 0.25 / 1.25), 400)
    expected = best(lambda a, b: chance @ stats.nbinom.logpmf(k, a, b / (b + 4)))
    assert fitted(symprior.load("poisson_rates"), t=(3, 1), a=(2, 0.5), b=(1, 0.25)) == expected


def test_negative_binomials():
    model = Comparison(
        ["x1 ~ NegativeBinomial(2, p1)", "x2 ~ NegativeBinomial(3, p2)"],
        ["p1 ~ Beta(5, 2)", "p2 ~ Beta(6, 7)"],
        "p1 = p2",
    )
    k, chance = total(stats.betanbinom(2, 5, 2), stats.betanbinom(3, 6, 7), 3000)
    assert fitted(model) == best(lambda a, b: chance @ stats.betanbinom.logpmf(k, 5, a, b))


def test_exponential_rates():
    t = np.linspace(-2.8, 2.8, 141)
    u = special.expit(np.pi * np.sinh(t))
    weights = np.outer(*[u * (1 - u) * np.cosh(t)] * 2)
    y = np.add.outer(stats.betaprime.ppf(u, 4, 3, scale=2), stats.betaprime.ppf(u, 2, 1.5, scale=5))
    expected = best(
        lambda a, b: (weights * stats.betaprime.logpdf(y, 6, a, scale=b)).sum() / weights.sum()
    )
    assert fitted(symprior.load("exponential_rates"), n=(4, 2), a=(3, 1.5), b=(2, 5)) == expected


def test_data_less_dispersed_than_any_mixture_have_no_best_prior():
    with pytest.raises(UndefinedPriorError, match="keeps rising"):
        symprior.load("hardy_weinberg").bayes_factor("predictive", dict(x=(0, 2, 0), m=(1, 30, 1)))
