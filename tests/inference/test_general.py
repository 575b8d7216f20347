"""Hypotheses, calibration, contrasts and operating characteristics, away from genetics."""

import random
from fractions import Fraction
from itertools import product

import mpmath
import numpy as np
import pytest
from scipy import special, stats

import symprior
from symprior.inference import calibrate, model_probabilities, posterior
from symprior.inference.contrast import LogContrast
from symprior.inference.operating import class_probabilities


def test_updating_twice_is_updating_once_on_both():
    pick = random.Random(0)
    for _ in range(20):
        prior, first, second = (
            {h: Fraction(pick.randint(1, 9), 10) for h in "abc"} for _ in range(3)
        )
        both = posterior(prior, {h: first[h] * second[h] for h in prior})
        step = posterior(prior, first)
        assert dict(posterior(step, second)) == dict(both)
        assert step.marginal * posterior(step, second).marginal == both.marginal
        assert sum(both.values()) == 1


@pytest.mark.parametrize(
    ("prior", "likelihood", "message"),
    [
        ({"a": 1}, {"b": 1}, "a has no likelihood"),
        ({"a": -1}, {"a": 1}, "negative"),
        ({"a": 0}, {"a": 1}, "no weight"),
        ({"a": 1}, {"a": 0}, "impossible"),
    ],
)
def test_bad_hypotheses_are_refused(prior, likelihood, message):
    with pytest.raises(symprior.SympriorError, match=message):
        posterior(prior, likelihood)


def test_model_probabilities_do_not_underflow():
    model = symprior.load("hardy_weinberg", submodel_prior=["p ~ Beta(1, 1)"])
    result = model.bayes_factor("given", {"x": (111000, 378000, 511000), "m": 1})
    found = model_probabilities({"null": result, "full": 1}, {"null": "2/3", "full": "1/3"})
    assert mpmath.nstr(found["null"] / 2, 4) == "1.449e-2124"
    assert found["full"] == 1


def test_calibration_of_another_model():
    model = symprior.load("two_proportions")
    sample = dict.fromkeys(map(str, model.data), 0) | {"n1": 1, "n2": 1}
    shapes = [str(c) for c in model.constants if str(c) not in sample]
    formula = model.bayes_factor_formula("uc")
    (weight,) = calibrate(formula, sample | dict.fromkeys(shapes, "M/2"), target="1.1")
    found = model.bayes_factor("uc", sample | dict.fromkeys(shapes, weight / 2))
    assert found.exact == Fraction(11, 10)


@pytest.mark.parametrize(("a", "b"), [(0.05, 2), (1, 1), (7, 40), (1e6, 3e6)])
def test_a_log_odds_has_the_law_of_a_transformed_beta(a, b):
    law, beta = LogContrast((1, -1), (a, b)), stats.beta(a, b)
    found = law.hpd(0.9)
    ends = special.expit([found.low, found.high])
    assert np.diff(beta.cdf(ends))[0] == pytest.approx(0.9, abs=1e-9)
    heights = beta.pdf(ends) * ends * (1 - ends)
    assert [law.pdf(found.low), law.pdf(found.high)] == pytest.approx(heights, rel=1e-7)
    assert heights[0] == pytest.approx(heights[1], rel=1e-7)


def test_enumeration_agrees_with_a_plain_sum_and_with_simulation():
    cells, size, bounds = (0.1, 0.2, 0.3, 0.4), 9, (-1, 2)

    def statistic(a, b, c, d):
        return a * d - b * c

    expected = np.zeros(3)
    for counts in product(range(size + 1), repeat=4):
        if sum(counts) == size:
            value = statistic(*counts)
            expected[(value > -1) + (value > 2)] += stats.multinomial.pmf(counts, size, cells)
    exact = class_probabilities(statistic, cells, size, bounds)
    assert np.all(np.abs(exact.probabilities - expected) <= exact.errors)
    drawn = class_probabilities(statistic, cells, size, bounds, simulations=20_000, seed=1)
    assert np.all(np.abs(drawn.probabilities - expected) < 4 * np.array(drawn.errors))
    assert drawn == class_probabilities(statistic, cells, size, bounds, simulations=20_000, seed=1)


def test_a_statistic_without_a_value_is_never_counted():
    with pytest.raises(symprior.UndefinedPriorError, match=r"\(0, 3\)"):
        class_probabilities(lambda a, b: np.where(a == 0, np.nan, a), (0.5, 0.5), 3, [1])
