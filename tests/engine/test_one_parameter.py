"""`kl` for one parameter inside a model of many, where quadrature over the model is hopeless."""

import itertools
import math
import random

import numpy as np
import pytest
from scipy import special, stats

import symprior
from symprior.reference import projection_prior


def one_multinomial(cells):
    x, p, m = (", ".join(f"{name}{k + 1}" for k in range(len(cells))) for name in "xpm")
    return symprior.Comparison(
        f"{x} ~ Multinomial({p})",
        f"{p} ~ Dirichlet({m})",
        [f"p{k + 1} = {cell}" for k, cell in enumerate(cells)],
        free=["t"],
        assume=["0 < t < 1"],
    )


BINOMIAL = one_multinomial([f"{math.comb(6, k)}*t^{k}*(1 - t)^{6 - k}" for k in range(7)])
GEOMETRIC = one_multinomial([*(f"t*(1 - t)^{k}" for k in range(5)), "(1 - t)^5"])
PROPORTIONS = symprior.load("two_proportions", groups=6)
RATES = symprior.load("poisson_rates", groups=7)
WAITS = symprior.Comparison(
    ["x1 ~ NegativeBinomial(r1, p1)", "x2 ~ NegativeBinomial(r2, p2)"],
    ["p1 ~ Beta(a1, b1)", "p2 ~ Beta(a2, b2)"],
    "p2 = p1",
)


def drawn(seed):
    chance = random.Random(seed)
    weight = chance.choice([0.3, 1, 40, 10**4])

    def some(count, low, high, kind=float):
        return [kind(round(chance.uniform(low, high), 2)) for _ in range(count)]

    a, b = some(7, weight / 2, 2 * weight), some(7, 0.4, 3)
    return [
        (BINOMIAL, dict(x=some(7, 0, 30, int), m=a)),
        (PROPORTIONS, dict(x=some(6, 1, 9, int), n=some(6, 9, 30, int), a=a[:6], b=b[:6])),
        (RATES, dict(x=some(7, 0, 90, int), t=some(7, 0.1, 9), a=a, b=b)),
    ][seed % 3]


def without(monkeypatch, route):
    monkeypatch.setattr(projection_prior, route, lambda *_: None)


@pytest.mark.parametrize("seed", range(18))
def test_quadrature_matches_the_finite_sum(seed, monkeypatch):
    model, values = drawn(seed)
    exact = model.bayes_factor("kl", values)
    without(monkeypatch, "finite_sum")
    result = model.bayes_factor("kl", values)
    assert (exact.route, result.route) == ("finite sum", "quadrature")
    assert abs(result.log - exact.log) <= result.error < 1e-6


@pytest.mark.parametrize(
    ("model", "values"),
    [
        (BINOMIAL, dict(x=[3_000, 10**4, 25_000, 30_000, 20_000, 9_000, 2_000], m=1)),
        (GEOMETRIC, dict(x=[3 * 10**5, 2 * 10**5, 10**5, 9 * 10**4, 7 * 10**4, 10**5], m="1/2")),
        (PROPORTIONS, dict(x=[30_000, 31_000, 29_000] * 2, n=10**5, a="1/2", b="1/2")),
        (RATES, dict(x=3 * 10**5, t=1_000, a=0.01, b=0.01)),
        (symprior.load("exponential_rates", groups=6), dict(y=900, n=700, a=2, b=1)),
    ],
)
def test_large_samples_keep_six_digits(model, values):
    assert model.bayes_factor("kl", values).error < 1e-6


def test_a_curved_submodel_matches_simulation():
    x, m = np.array([9, 4, 5, 1, 2, 3]), [2, 1, 0.5, 1, 3, 1]
    p = stats.dirichlet(m).rvs(400_000, random_state=1)
    # The best fit to a censored geometric law is the successes over the trials.
    t = (1 - p[:, 5]) / (1 - p[:, 5] + p @ np.arange(6))
    likelihoods = t ** x[:5].sum() * (1 - t) ** (x @ np.arange(6))
    full = np.prod(special.poch(m, x)) / special.poch(sum(m), x.sum())
    result = GEOMETRIC.bayes_factor("kl", dict(x=x, m=m))
    assert abs(float(result) * full - likelihoods.mean()) < 4 * stats.sem(likelihoods)


def test_a_curved_submodel_predicts_with_total_chance_one():
    m, total = [2, 1, 0.5, 1, 3, 1], 0
    for pair in itertools.combinations_with_replacement(range(6), 2):
        x = np.bincount(pair, minlength=6)
        full = stats.dirichlet_multinomial(m, 2).pmf(x)
        total += full * float(GEOMETRIC.bayes_factor("kl", dict(x=x, m=m)))
    assert total == pytest.approx(1, abs=1e-7)


def test_a_likelihood_with_two_summits_is_projected_onto_the_higher():
    # An arc around the centre of the triangle, whose two ends compete for points between them.
    model = one_multinomial(
        ["1/20 + 9*t^4/10", "9*(1 - t^4 - (1 - t)^4)/10", "1/20 + 9*(1 - t)^4/10"]
    )
    x, t = np.array([5, 2, 4]), np.linspace(1e-4, 1 - 1e-4, 400)
    logs = np.log([0.05 + 0.9 * t**4, 0.9 * (1 - t**4 - (1 - t) ** 4), 0.05 + 0.9 * (1 - t) ** 4])
    p = stats.dirichlet([1, 1, 1]).rvs(40_000, random_state=2)
    likelihoods = np.exp(x @ logs)[np.argmax(p @ logs, axis=1)]
    full = np.prod(special.poch(1, x)) / special.poch(3, x.sum())
    result = model.bayes_factor("kl", dict(x=x, m=1))
    assert abs(float(result) * full - likelihoods.mean()) < 4 * stats.sem(likelihoods)


@pytest.mark.parametrize(
    ("model", "values"),
    [
        (WAITS, dict(x=(83, 43), r=(886_568, 456_252), a=(0.13, 8.3), b=(0.112, 0.252))),
        (WAITS, dict(x=(18, 13), r=(30, 20), a=(0.0265, 0.0352), b=(0.022, 0.0343))),
        (
            symprior.load("poisson_rates"),
            dict(x=(330_743, 767_289), t=(389_483, 902_557), a=(0.0104, 0.0305), b=0.7),
        ),
        (symprior.load("exponential_rates"), dict(y=(3, 9), n=(4, 6), a=2, b=1)),
    ],
)
def test_convolution_and_cubature_agree_under_vague_priors(model, values, monkeypatch):
    monkeypatch.setattr(projection_prior, "_GOOD_ENOUGH", 1e-5)
    first = model.bayes_factor("kl", values)
    without(monkeypatch, "convolved")
    second = model.bayes_factor("kl", values)
    assert 0 < abs(first.log - second.log) <= first.error + second.error < 1e-5
