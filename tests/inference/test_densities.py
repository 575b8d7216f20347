import math

import pytest
import sympy as sp
from scipy import integrate, stats

import symprior
from symprior import check
from symprior.inference import bayes_factor, density

SIMPLEX = ["p1, p2 > 0", "p1 + p2 < 1"]


@pytest.mark.parametrize(
    ("formula", "over", "assume", "proper"),
    [
        ("k", "x", "k > 0", False),
        ("1", "x", "0 < x < 1", True),
        ("1/x", "x", "x > 1", False),
        ("x^(-1.000001)", "x", "x > 1", True),
        ("1/(x*log(x))", "x", "x > 2", False),
        ("1/(x*log(x)^2)", "x", "x > 2", True),
        ("1/x^2", "x", "-1 < x < 1", False),
        ("1/sqrt(abs(x - 1/3))", "x", "-1 < x < 1", True),
        ("exp(-1/x)/x", "x", "x > 0", False),
        ("exp(x)/(1 + exp(x))^2", "x", (), True),
        ("1/(x + y)", "x y", ["0 < x < 1", "0 < y < 1"], True),
        ("1/(x + y)^2", "x y", ["0 < x < 1", "0 < y < 1"], False),
        ("exp(-(x - y)^2)", "x y", (), False),
        ("1/sqrt(p1*p2*(1 - p1 - p2))", "p1 p2", SIMPLEX, True),
        ("1/(1 - p1 - p2)", "p1 p2", SIMPLEX, False),
        ("p^(a - 1)", "p", "0 < p < 1", None),
    ],
)
def test_propriety(formula, over, assume, proper):
    assert density(formula, over, assume).propriety().proper is proper


@pytest.mark.parametrize(
    ("formula", "low", "high"),
    [
        ("exp(-3*x^2 + x)", -math.inf, math.inf),
        ("exp(-x^2)", 1, 2),
        ("exp(-2*abs(x - 1))", -math.inf, math.inf),
        ("(x^2 + x + 2)^(-3/2)", -math.inf, math.inf),
        ("(x - 1)^(1/2)*exp(-2*x)", 1, math.inf),
        ("x^(-3)*exp(-2/x)", 0, math.inf),
        ("x*exp(-x^3)", 0, math.inf),
        ("x^(1/2)/(2 + x)^3", 0, math.inf),
        ("(x - 1)^(1/3)*(4 - x)^(1/2)", 1, 4),
        ("1/(3 - 2*x)", -1, 1),
        ("(1 - x)^(-5/2)", -math.inf, 0),
        ("1 + x + x^4", 0, 2),
        ("exp(-x^4)/(1 + x^2)", -math.inf, math.inf),
    ],
)
def test_masses_agree_with_quadrature(formula, low, high):
    limits = [f"x > {low}"] * math.isfinite(low) + [f"x < {high}"] * math.isfinite(high)
    found = density(formula, "x", limits)
    expected = integrate.quad(sp.lambdify("x", found.expression), low, high)[0]
    assert float(found.propriety().mass.evalf()) == pytest.approx(expected, rel=1e-7)


def test_conditions_are_reported_and_no_number_is_given_without_them():
    joint = density("1/(p*(1 - p))", "p", "0 < p < 1").joint("x ~ Binomial(n, p)")
    assert str(joint.propriety()) == "proper if x > 0 and n - x > 0"
    with pytest.raises(symprior.ImproperPriorError, match="x > 0"):
        joint.normalised()


def test_the_scale_prior_needs_two_observations():
    prior = density("1/s", "mu s", "s > 0")
    with pytest.raises(symprior.ImproperPriorError, match="posterior is improper"):
        prior.posterior("1 ~ Normal(mu, s)")
    assert prior.marginal("1 ~ Normal(mu, s)", "3 ~ Normal(mu, s)") == sp.Rational(1, 4)


@pytest.mark.parametrize(
    ("statement", "change", "law", "place"),
    [
        ("x ~ Normal(0, 1)", "u = x^2", stats.chi2(1), 0.7),
        ("x ~ Normal(0, 1)", "u = exp(x)", stats.lognorm(1), 0.7),
        ("x ~ Gamma(3, 2)", "u = 1/x", stats.invgamma(3, scale=2), 0.7),
        ("x ~ Beta(1, 1)", "u = log(x/(1 - x))", stats.logistic(), -0.7),
        ("x ~ Beta(2, 3)", "u = x/(1 - x)", stats.betaprime(2, 3), 1.7),
        ("x ~ Exponential(1)", "u = sqrt(x)", stats.weibull_min(2), 0.7),
    ],
)
def test_changes_of_variable_give_known_laws(statement, change, law, place):
    new = density(statement).transformed(change)
    assert float(new.expression.subs("u", place)) == pytest.approx(law.pdf(place))


def test_branches_that_overlap_in_part_add_up():
    square = density("1/3", "x", "-1 < x < 2").transformed("u = x^2")
    assert square.propriety().mass == 1
    assert square.probability("u < 1") == sp.Rational(2, 3)


def test_a_change_of_two_variables():
    pair = density("exp(-x - y)", "x y", "x, y > 0").transformed("t = x + y", "w = x/(x + y)")
    assert check(pair.expression, "t*exp(-t)", ["t > 0", "0 < w < 1"]).verdict == "proved"
    assert pair.probability("w < 1/3") == sp.Rational(1, 3)


def test_a_bayes_factor_normalises_its_priors_and_refuses_improper_ones():
    null, likelihood = ("7 ~ Binomial(10, 1/2)", None), "7 ~ Binomial(10, p)"
    assert bayes_factor(null, (likelihood, density("5", "p", "0 < p < 1"))) == sp.Rational(165, 128)
    with pytest.raises(symprior.ImproperPriorError, match="arbitrary constant"):
        bayes_factor(null, (likelihood, density("1/p", "p", "0 < p < 1")))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: density("x", "x"), "negative"),
        (lambda: density("1"), "name the variables"),
        (lambda: density("x ~ Normel(0, 1)"), "did you mean Normal"),
        (lambda: density("x ~ Normal(0, -1)"), "needs"),
        (lambda: density("1", "x y", "x + y = 1"), "no volume"),
        (lambda: density("1", "x", "1 < x < 0"), "contradict"),
        (lambda: density("sin(x)^2", "x").propriety(), "sin"),
        (lambda: density("1", "x", "0 < x < 1").transformed("u = 2"), "no density"),
        (lambda: density("1", "x", "0 < x < 1").transformed("u = x + exp(x)"), "invert"),
        (lambda: density("x ~ Normal(0, 1)").transformed("u = log(x)"), "not real"),
        (lambda: density("1", "x").probability("x > 0"), "improper"),
    ],
)
def test_refusals_name_the_cause(call, message):
    with pytest.raises(symprior.SympriorError, match=message):
        call()
