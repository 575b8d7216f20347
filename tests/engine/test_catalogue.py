"""The catalogue, against values computed apart from symprior and against published ones."""

import csv
import json
from fractions import Fraction
from functools import cache
from pathlib import Path

import mpmath
import pytest
import sympy as sp

import symprior
from symprior import ImproperPriorError, UndefinedPriorError, catalogue
from symprior.reference import projection_prior

DATA = Path(__file__).parents[1] / "data"
ANSWERS = {
    name: json.loads((DATA / "models" / f"{name}.json").read_text()) for name in catalogue.names()
}
CASES = [
    pytest.param(name, case, method, id=f"{name}-{k}-{method}")
    for name, answers in ANSWERS.items()
    for k, case in enumerate(answers["cases"])
    for method in case["log_bf01"]
]
mp = mpmath.mp.clone()
mp.dps = 50
load = cache(symprior.load)
m1, m2, m3, p = sp.symbols("m1 m2 m3 p")


def rows(name):
    return list(csv.DictReader((DATA / name).read_text().splitlines()))


@pytest.mark.parametrize(("name", "case", "method"), CASES)
def test_reference_answer(name, case, method):
    expected = case["log_bf01"][method]
    if expected in ("improper", "undefined"):
        with pytest.raises(ImproperPriorError if expected == "improper" else UndefinedPriorError):
            load(name).bayes_factor(method, case["values"])
        return
    result, expected = load(name).bayes_factor(method, case["values"], digits=26), mp.mpf(expected)
    assert abs(expected - result.log) <= result.error + abs(expected) / 10 ** case["digits"][method]
    assert result.error < (1e-24 if result.route == "closed form" else 1e-6)


@pytest.mark.parametrize(
    "name",
    ["hardy_weinberg", "hardy_weinberg_x", "hardy_weinberg_3", "independence_2x3", "poisson_rates"],
)
def test_integration_agrees_with_the_finite_sum(name, monkeypatch):
    monkeypatch.setattr(projection_prior, "finite_sum", lambda *_: None)
    case = ANSWERS[name]["cases"][3]
    result = load(name).bayes_factor("kl", case["values"])
    bound = 1e-6 if len(load(name).submodel_parameters) == 1 else 1e-2
    assert abs(mp.mpf(case["log_bf01"]["kl"]) - result.log) <= result.error < bound


@pytest.mark.parametrize("name", ANSWERS)
def test_projection(name):
    for case in ANSWERS[name]["projection"]:
        at = {sp.Symbol(key): sp.Rational(value) for key, value in case["at"].items()}
        symbolic, numerical = load(name).kl_projection(), load(name).kl_projection(case["at"])
        assert set(map(str, symbolic)) == set(case["is"])
        for symbol, value in symbolic.items():
            expected = sp.Float(case["is"][symbol.name], 30)
            assert abs(value.subs(at).evalf(30) - expected) < 1e-23
            assert abs(numerical[symbol] - expected) < 1e-8


def test_the_moment_approximation_is_the_papers():
    a, b = load("hardy_weinberg").compatible_prior("klca").hyperparameters
    below = 2 * (m1 * m2 + 4 * m1 * m3 + m2 * m3)
    printed_a = (2 * m1 + m2) * (m2**2 + 2 * m1 * m2 + m2 + 2 * m2 * m3 + 4 * m1 * m3) / below
    printed_b = 8 * m1 * m3**2 + 8 * m1 * m2 * m3 + 2 * m1 * m2**2 + m2**2 + 2 * m2 * m3
    printed_b = (printed_b + 4 * m2 * m3**2 + m2**3 + 4 * m2**2 * m3) / below
    assert sp.cancel(a - printed_a) == sp.cancel(b - printed_b) == 0
    assert 2 * m1 + m2 in a.args


@pytest.mark.parametrize(
    ("constraint", "lowered"),
    [
        (None, 0),
        ("log(4*p1*p3/p2^2)/2 = 0", 0),
        ("1 - p2/(2*(p1 + p2/2)*(p3 + p2/2)) = 0", 1),
        ("p1 - (p1 + p2/2)^2 = 0", 2),
        (["p1 = (p1 + p2/2)^2", "p3 = (p3 + p2/2)^2"], 2),
    ],
)
def test_conditioning_on_alpha_f_and_d_gives_three_betas(constraint, lowered):
    prior = symprior.load("hardy_weinberg", constraint=constraint).compatible_prior("uc")
    assert prior.hyperparameters == (2 * m1 + m2 - lowered, 2 * m3 + m2 - lowered)
    assert len(prior.conditions) == 2 * (lowered > 0)


def test_conditioning_means_on_their_ratio_weights_the_prior_by_their_size():
    values = dict(x1=1, x2=0.5, s11=1, s12=0, s22=2, m1=0.5, m2=0, v11=1, v12=0, v22=3)
    normal = mp.npdf

    def prior(t):
        return abs(t) * normal(t, 0.5, 1) * normal(t, 0, mp.sqrt(3))

    line = [-20, -3, 0, 3, 20]
    null = mp.quad(lambda t: prior(t) * normal(1, t, 1) * normal(0.5, t, mp.sqrt(2)), line)
    full = normal(1, 0.5, mp.sqrt(2)) * normal(0.5, 0, mp.sqrt(5)) * mp.quad(prior, line)
    result = symprior.load("normal_means", constraint="mu1/mu2 = 1").bayes_factor("uc", values, 30)
    assert abs(null / full / result.value - 1) < 1e-29
    with pytest.raises(ImproperPriorError, match="mu -> 0"):
        symprior.load("normal_means", constraint="mu1^2 = mu2^2").bayes_factor("uc", values)


@pytest.mark.parametrize(
    "row", rows("beyond.csv"), ids=lambda row: "-".join(list(row.values())[:5])
)
def test_beyond_the_paper(row):
    method = {
        "kl_exact": "kl",
        "klca_moment": "klca",
        "klca_theorem1": "klca-exact",
        "decision": "predictive",
    }[row["method"]]
    values = {name: row[name] for name in ("x1", "x2", "x3", "m1", "m2", "m3")}
    if row["n_design"] == "10":
        prior = load("hardy_weinberg").compatible_prior(method, values | dict(x1=10, x2=0, x3=0))
        assert list(prior.hyperparameters) == pytest.approx(
            [float(row["a"]), float(row["b"])], rel=1e-7
        )
        return
    result = load("hardy_weinberg").bayes_factor(method, values, digits=25)
    assert abs(mp.log(row["B01"]) - result.log) <= result.error + 1e-23
    assert result.error < (1e-6 if method == "predictive" else 1e-23)


def test_projection_density_of_genotypes():
    density = load("hardy_weinberg").projection_density()
    known = [
        row
        for row in rows("beyond_density.csv")
        if row["quantity"] == "density" and row["p"] != "0.5"
    ]
    for row in known:
        value = density.subs({s: sp.Rational(row[s.name]) for s in (m1, m2, m3, p)}).evalf(25)
        assert abs(value / sp.Float(row["value"], 25) - 1) < 1e-20
    assert known


def test_projection_density_of_rates_gives_the_kl_bayes_factor():
    case, model = ANSWERS["poisson_rates"]["cases"][3], load("poisson_rates")
    at = {sp.Symbol(key): sp.Rational(value) for key, value in case["values"].items()}
    density = sp.lambdify(sp.Symbol("rate"), model.projection_density().subs(at), "mpmath")
    poisson = mpmath.mpf(2.5) ** 9 * 4**6 / mpmath.factorial(9) / mpmath.factorial(6)
    null = mpmath.quad(lambda r: density(r) * poisson * r**15 * mpmath.exp(-6.5 * r), [0, 2, 5, 30])
    full = float(model.marginal_likelihood_formula().subs(at))
    assert mpmath.log(null / full) == pytest.approx(float(case["log_bf01"]["kl"]), abs=1e-9)


def test_the_directed_projections_of_example_2():
    model, (r1, r2, rate) = load("poisson_rates"), sp.symbols("r1 r2 rate")
    equal = dict.fromkeys(sp.symbols("t1 t2"), 1)
    assert model.reverse_projection()[rate].subs(equal) == sp.sqrt(r1) * sp.sqrt(r2)
    assert model.delta_projection()[rate].subs(equal | {r1: 1, r2: 9}) == 5


@pytest.mark.parametrize(
    "name", ["two_proportions", "exponential_rates", "mcnemar", "normal_means"]
)
def test_the_reverse_projection_is_stationary(name):
    from symprior.derive.projection import divergence

    (nested,), at = load(name)._parts, ANSWERS[name]["projection"][0]["at"]
    at = dict.fromkeys(load(name).data, 2) | {sp.Symbol(k): sp.Rational(v) for k, v in at.items()}
    point = {key: value.subs(at) for key, value in load(name).reverse_projection().items()}
    loss = divergence(nested.restricted, nested.full).subs(at)
    assert all(abs(loss.diff(x).subs(point).evalf()) < 1e-12 for x in point)


def test_wakefields_four_alleles():
    """Wakefield (2010), Biometrics 66: 0.074."""
    model = symprior.load(
        "hardy_weinberg", alleles=4, submodel_prior="q1, q2, q3, q4 ~ Dirichlet(1, 1, 1, 1)"
    )
    result = model.bayes_factor("given", dict(x=[0, 3, 5, 3, 1, 18, 7, 1, 5, 2], m=1), digits=24)
    assert result.value_text() == "0.0740955365065095065682018"


def test_the_rhesus_table():
    """Guo and Thompson (1992), Biometrics 48, by the rows of its lower triangle."""
    triangle = [
        1236,
        120,
        3,
        18,
        0,
        0,
        982,
        55,
        7,
        249,
        32,
        1,
        0,
        12,
        0,
        2582,
        132,
        20,
        1162,
        29,
        1312,
        6,
        0,
        0,
        4,
        0,
        4,
        0,
        2,
        0,
        0,
        0,
        0,
        0,
        0,
        0,
        115,
        5,
        2,
        53,
        1,
        149,
        0,
        0,
        4,
    ]
    values = dict(x=[triangle[j * (j + 1) // 2 + i] for i in range(9) for j in range(i, 9)], m=1)
    model = symprior.load("hardy_weinberg", alleles=9, submodel_prior="q ~ Dirichlet(1)")
    flat = model.bayes_factor("given", values, digits=30).value
    assert abs(mp.mpf("6.770801425951221298249758e-66") * flat - 1) < 1e-24
    assert model.bayes_factor("uc", values, digits=2).log_text(10) == "1.2"


@pytest.mark.parametrize(
    ("a", "log_bf10"), [(1, "0.9828947039802081182103938"), (2.5, "0.8391997249082310312027776")]
)
def test_gunel_and_dickeys_joint_table(a, log_bf10):
    """The dolls data of the R package BayesFactor, conditioned on every cell's difference."""
    differences = [f"p{i}{j} = (p{i}1 + p{i}2)*(p1{j} + p2{j})" for i in (1, 2) for j in (1, 2)]
    model = symprior.load("independence", rows=2, columns=2, constraint=differences)
    result = model.bayes_factor("uc", dict(x=[[50, 48], [21, 41]], m=a), digits=30)
    assert abs(mp.mpf(log_bf10) + result.log) < 1e-24


@pytest.mark.parametrize(
    ("counts", "value"),
    [
        ((111000, 378000, 511000), "1.449e-2124"),
        ((0, 2000, 0), "3.457e-598"),
        ((111 * 10**6, 378 * 10**6, 511 * 10**6), "2.541e-2126480"),
    ],
)
def test_a_tiny_bayes_factor_does_not_underflow(counts, value):
    model = symprior.load("hardy_weinberg", submodel_prior="p ~ Beta(1, 1)")
    assert model.bayes_factor("given", dict(x=counts, m=1), digits=4).value_text() == value


@pytest.mark.parametrize(
    ("name", "builder", "size"),
    [
        ("hardy_weinberg_3", "hardy_weinberg", dict(alleles=3)),
        ("independence_2x3", "independence", {}),
        ("two_proportions", "proportions", {}),
        ("poisson_rates", "poisson_rates", {}),
        ("exponential_rates", "exponential_rates", {}),
    ],
)
def test_a_sized_model_agrees_with_the_file_of_its_size(name, builder, size):
    built, values = (
        symprior.Comparison(**getattr(catalogue.sized, builder)(**size)),
        ANSWERS[name]["cases"][0]["values"],
    )
    assert built.bayes_factor("klca", values).log == load(name).bayes_factor("klca", values).log


def test_the_imaginary_sample_gives_an_exact_fraction():
    assert load("hardy_weinberg").bayes_factor(
        "klca", dict(x=(2, 0, 0), m="1/3")
    ).exact == Fraction(9, 10)
