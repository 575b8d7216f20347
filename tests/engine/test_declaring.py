"""Reading models and values, and refusing bad ones with the place and the mend."""

import os
import random
import subprocess
import sys

import pytest
import sympy as sp

import symprior
from symprior import Comparison, InputError, ModelError, SympriorError, UnsupportedError, catalogue
from symprior.algebra.parse import parse_expression
from symprior.model import families
from tests.engine.fuzzing import exercise_expression, exercise_model
from tests.engine.test_laws import fields

SOURCE = catalogue.path("hardy_weinberg").read_text(encoding="utf-8")
VALUES = dict(x=(6, 22, 72), m=2)
EXPECTED = symprior.load("hardy_weinberg").bayes_factor("jc", VALUES).exact


def test_a_name_is_only_ever_the_users():
    e, i, n, beta, p = sp.symbols("E I N beta p")
    assert parse_expression("E*p + I*I + N*p + (beta + 1)") == e * p + i**2 + n * p + beta + 1
    assert parse_expression("gamma*gamma(gamma)").free_symbols == {sp.Symbol("gamma")}
    assert parse_expression("0.1 + 2^-1**2 - p²") == sp.Rational(3, 5) - p**2
    assert parse_expression("-p^2") == -(p**2)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("len('abc')", "column 1: len is not a function"),
        ("x.real", "column 2"),
        ("__import__('os')", "column 1"),
        ("9^9^9^9", "limit"),
        ("(" * 10_000 + "1" + ")" * 9_000, "column 41: nested"),
        ("-" * 5_000 + "1", "nested"),
        ("1e999999999", "digits"),
        ("exp(9^9*log(9))", "limit"),
        ("((x^999)^999)", "exponent"),
        ("exp(exp(exp(99)))", "limit"),
        ("sqrt(10^5000 + 1)", "root of over"),
        ("exp(loggamma(-998))", "pole"),
        ("exp(x - gamma(1e-300 - 999))", "pole"),
        ("2p", r"write a product with \*"),
        ("1/(1 - 1)", "division by zero"),
        ("sqrt(-1)", "not a finite real"),
        ("Log(x)", "did you mean log"),
    ],
    ids=lambda text: text[:20],
)
def test_bad_expressions_are_refused_with_the_place(text, message):
    with pytest.raises(InputError, match=message):
        parse_expression(text)


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        (
            dict(prior="p1, p2, p3 ~ Dirichelt(m1, m2, m3)"),
            ModelError,
            "prior: Dirichelt.*did you mean Dirichlet",
        ),
        (dict(prior="p1, p2, p3 ~ Dirichlet(m1, m2)"), ModelError, "does not have the form"),
        (dict(prior="p1, p2, p3 ~ Dirichlet(0, 1, 1)"), ModelError, "needs 0 > 0"),
        (dict(prior="p1, p2, p3 ~ Dirichlet(x1, 1, 1)"), ModelError, "x1 is data"),
        (dict(model="x1, x2 ~ Multinomial(p1, p2)"), ModelError, "sum to one"),
        (dict(model="x1, x1, x3 ~ Multinomial(p1, p2, p3)"), ModelError, "x1 is declared twice"),
        (dict(model="x1 ~ Binomial(n, p1)"), UnsupportedError, "not conjugate, because of 1 - p1"),
        (
            dict(submodel=["p1 = p^2", "p2 = p*(1 - p)", "p3 = (1 - p)^2"]),
            ModelError,
            "sum to .* at p =",
        ),
        (dict(submodel=["p1 = p^2", "p22 = p"]), ModelError, "did you mean p2"),
        (dict(submodel=["p1 = p", "p1 = p^2"]), ModelError, "assigned twice"),
        (dict(submodel=["p1 = p*p2", "p2 = p1"]), ModelError, "circle"),
        (dict(submodel=["p1 = p", "p2 = 0", "p3 = 1 - p"]), ModelError, "needs p2 > 0"),
        (dict(submodel=["p1 = x1*p"]), ModelError, "x1 is data"),
        (dict(assume=["0 < p < 1.001"]), ModelError, "p2 is -.* at p = 1.00"),
        (dict(assume=[]), ModelError, "give a narrower range in assume"),
        (dict(assume=["1 < p < 0"]), ModelError, "no value of p"),
        (
            dict(assume=["0 < p < 1", "mm1 > 0"]),
            ModelError,
            "mm1 appears nowhere else: did you mean m1",
        ),
        (dict(free=["p", "q"]), ModelError, "never uses q"),
        (
            dict(
                submodel=["p1 = a*b/2", "p2 = a*b/2"],
                free=["a", "b"],
                assume=["0 < a < 1", "0 < b < 1"],
            ),
            ModelError,
            "not identifiable",
        ),
        (
            dict(submodel=["p1 = (1 + p^2)/4", "p2 = (1 + p^2)/4"], assume=["-1 < p < 1"]),
            ModelError,
            "same distribution",
        ),
        (dict(constraint="p1 = p3"), ModelError, "not zero on the submodel"),
        (dict(constraint="(4*p1*p3 - p2^2)^2 = 0"), ModelError, "gradient that does not vanish"),
        (dict(constraint=["4*p1*p3 = p2^2", "log(4*p1*p3/p2^2) = 0"]), ModelError, "keep 1"),
        (dict(submodel_prior="q ~ Beta(1, 1)"), ModelError, "q is not a parameter of the submodel"),
        (dict(submodel_prior="p ~ Gamma(1, 1)"), ModelError, "mass outside"),
    ],
    ids=str,
)
def test_a_bad_declaration_is_refused(change, error, message):
    with pytest.raises(error, match=message):
        Comparison(**fields("hardy_weinberg") | change)


@pytest.mark.parametrize(
    ("model", "prior", "message"),
    [
        (["x ~ Normal(a, s)"], ["a ~ Normal(0, 1)", "s ~ Gamma(1, 1)"], "both unknown"),
        (["x ~ Gamma(a, s)"], ["a ~ Gamma(1, 1)", "s ~ Gamma(1, 1)"], "not conjugate"),
        (["x ~ Poisson(a)"], ["a ~ Beta(1, 1)"], "not conjugate, because of a"),
        (["x ~ Poisson(a)"], ["a ~ Normal(1, 1)"], "not conjugate, because of a"),
        (["x ~ Normal(a^2, 1)"], ["a ~ Normal(1, 1)"], r"because of a\*\*2"),
        (["x ~ Binomial(3, a/2)"], ["a ~ Beta(1, 1)"], "not conjugate"),
        (["x ~ Poisson(a)"], ["a ~ Gamma(1, s)", "s ~ Gamma(1, 1)"], "hierarchical"),
        (["n ~ Poisson(3)", "x ~ Binomial(n, a)"], ["a ~ Beta(1, 1)"], "independent"),
    ],
)
def test_a_model_outside_the_class_is_refused(model, prior, message):
    with pytest.raises(UnsupportedError, match=message):
        Comparison(model, prior, ["a = 1/2"])


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (dict(x=(1, 2, 3), m=0), "needs m1 > 0, but m1 = 0"),
        (dict(x=(1, -2, 3), m=1), "x2 = -2"),
        (dict(x=(0.25, 0.5, 0.25), m=1), "whole number"),
        (dict(x=(1, 2), m=1), "x has 2 values, but needs 3"),
        (dict(x=1), "no value is given for m1, m2, m3"),
        (dict(x=1, M1=1), "did you mean m1"),
        (dict(x=1, M=1), "did you mean m[?]"),
        (dict(x=1, m="1,5"), "m has 2 values"),
        (dict(x=1, m=float("nan")), "not a number"),
        (dict(x=1, m="1/0"), "not a number"),
    ],
)
@pytest.mark.parametrize("method", ["jc", "kl"])
def test_a_bad_value_is_bad_input(values, message, method):
    with pytest.raises(InputError, match=message):
        symprior.load("hardy_weinberg").bayes_factor(method, values)


@pytest.mark.parametrize("method", ["jc", "kl"])
def test_constants_must_keep_the_submodel_inside_the_model(method):
    model = Comparison(**fields("two_proportions") | dict(submodel=["p1 = p", "p2 = c*p"]))
    values = dict(x=1, n=3, a=2, b=2)
    equal = symprior.load("two_proportions").bayes_factor(method, values)
    assert model.bayes_factor(method, values | dict(c=1)).log_text() == equal.log_text()
    with pytest.raises(InputError, match="needs p2 < 1"):
        model.bayes_factor(method, values | dict(c=2))


def test_large_numbers_in_a_model_are_not_expanded():
    model = Comparison(
        ["x ~ Binomial(10^12, p)", "k1 ~ Poisson(r1)", "k2 ~ Poisson(3*r2)"],
        ["p ~ Beta(10^9, 1e60)", "r1 ~ Gamma(10^9, 7)", "r2 ~ Gamma(10^9, 5)"],
        ["p = 1/3", "r1 = r2"],
    )
    assert "B01 =" in model.derivation().render()
    assert model.compatible_prior("klca", dict(x=1, k=1)).density is not None
    assert model.bayes_factor("klca", dict(x=10**11, k=10**8)).error < 1e-15
    with pytest.raises(ModelError, match="give it a name"):
        Comparison("x ~ Binomial(9, p)", "p ~ Beta(1e300, 1)", "p = 1/2")


@pytest.mark.parametrize(
    ("p", "assume"),
    [
        ("(1 + t)/2", "t^2 < 1"),
        ("exp(t)", "exp(t) < 1"),
        ("t", "log(t) < 0"),
        ("t", "t*(1 - t) > 0"),
        ("1/t", "0 < 1/t < 1"),
    ],
)
def test_a_range_need_not_be_linear(p, assume):
    change = dict(submodel=[f"p1 = ({p})^2", f"p3 = (1 - {p})^2"], free="t", assume=assume)
    assert (
        Comparison(**fields("hardy_weinberg") | change).bayes_factor("jc", VALUES).exact == EXPECTED
    )


def test_algebra_that_runs_too_long_is_stopped(monkeypatch):
    monkeypatch.setattr(symprior.limits, "DERIVATION_SECONDS", 0.01)
    with pytest.raises(UnsupportedError, match=r"takes over 0\.01 seconds"):
        symprior.load("hardy_weinberg", alleles=40)


def test_a_parameter_left_out_of_free_is_pointed_at():
    with pytest.raises(InputError, match="if p is a parameter of the submodel, list it in free"):
        Comparison(**fields("hardy_weinberg") | dict(free=[])).bayes_factor("jc", VALUES)


def test_results_show_as_mathematics_in_jupyter():
    model = symprior.load("hardy_weinberg")
    assert r"\times 10^{-" in model.bayes_factor("jc", dict(x=(0, 2000, 0), m=1))._repr_latex_()
    assert model.kl_projection()._repr_latex_() == r"$p = p_{1} + \frac{p_{2}}{2}$"
    assert r"\mathrm{Beta}" in model.compatible_prior("jc")._repr_latex_()
    assert r"\sim" in model._repr_markdown_()


def test_greek_names_need_no_unicode_in_latex():
    model = Comparison("x_ctl ~ Binomial(nα, θ2)", "θ2 ~ Beta(1, 1)", "θ2 = 1/2", title="θ")
    assert model.derivation().render("latex").isascii()


def test_sympy_objects_declare_the_same_comparison():
    x, m, cells = sp.symbols("x1:4", integer=True), sp.symbols("m1:4"), sp.symbols("p1:4")
    p, same_name = sp.Symbol("p", positive=True), sp.Symbol("p", real=True)
    submodel = dict(zip(cells, (p**2, 2.0 * same_name * (1 - p), (1 - p) ** 2), strict=True))
    model = Comparison(
        [(x, "Multinomial", cells)], [(cells, "Dirichlet", m)], submodel, [p], [p < 1]
    )
    assert model.bayes_factor("jc", VALUES).exact == EXPECTED
    assert model.kl_projection() == {sp.Symbol("p"): cells[0] + cells[1] / 2}


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + SOURCE.replace("\n", "\r\n"),
        SOURCE.replace("-", "−").replace("*", " × ").replace("^2", "²").replace(", p", ",\u00a0p"),
        SOURCE.replace('["p"]', '"p"').replace('"0 < p < 1"', '"1 ≥ p", "p >= 0",'),
        SOURCE.replace(', "p3 = (1 - p)^2"', "").replace("p1 =", "p1 =="),
    ],
    ids=["windows", "typeset", "bare", "last cell implied"],
)
def test_a_file_as_people_save_it(saved, tmp_path):
    (path := tmp_path / "my model.toml").write_bytes(saved.encode())
    assert symprior.load(path).bayes_factor("jc", VALUES).exact == EXPECTED
    assert symprior.load(str(path)).name == "my model"


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        (SOURCE.encode("utf-16"), "save it as UTF-8"),
        (SOURCE.replace('"p"', "“p”").encode(), "line 6.*straight quotes"),
        (SOURCE.replace("assume", "asume").encode(), "did you mean assume"),
        (b"", "model is missing"),
        (b"model = " + b"[" * 5000, "not valid TOML"),
        (b"#" * 2_000_000, "limit"),
    ],
    ids=lambda x: x if isinstance(x, str) else "",
)
def test_an_unreadable_file_is_named(saved, message, tmp_path):
    (path := tmp_path / "bad.toml").write_bytes(saved)
    with pytest.raises(ModelError, match=f"bad.toml: .*{message}"):
        symprior.load(path)


def test_a_new_family_is_one_declaration(monkeypatch):
    monkeypatch.setitem(families.FAMILIES, "Geometric", None)
    symprior.define_family("k ~ Geometric(p)", "log(p) + k*log(1 - p)", ["0 < p < 1"], counts=["k"])
    rest, values = (["p1 ~ Beta(3, 2)", "p2 ~ Beta(4, 1)"], ["p1 = p2"]), dict(k=(2, 5))
    own = Comparison(["k1 ~ Geometric(p1)", "k2 ~ Geometric(p2)"], *rest)
    built_in = Comparison(["k1 ~ NegativeBinomial(1, p1)", "k2 ~ NegativeBinomial(1, p2)"], *rest)
    assert own.bayes_factor("klca", values).exact == built_in.bayes_factor("klca", values).exact


def test_users_text_stays_text_in_latex():
    model = Comparison(
        "x_hat ~ Binomial(n__1, that)", "that ~ Beta(1, 1)", "that = 1/2", title=r"50% & \input{x}"
    )
    shown = model.derivation("jc").render("latex")
    assert r"50\% \& \textbackslash{}input\{x\}" in shown
    assert r"\mathit{that}" in shown
    assert r"\hat" not in shown


def test_derivations_do_not_depend_on_the_hash_seed():
    command = [sys.executable, "-m", "symprior", "derive", "hardy_weinberg_x"]
    outputs = {
        subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": seed}) for seed in "12"
    }
    assert len(outputs) == 1


def test_fuzzed_input_gives_a_result_or_a_clear_error(tmp_path):
    chance = random.Random(0)
    outcomes = [exercise_expression(chance) for _ in range(2_000)]
    outcomes += [exercise_model(chance, tmp_path / "fuzzed.toml") for _ in range(150)]
    refused = sum(isinstance(outcome, SympriorError) for outcome in outcomes)
    assert 0.1 < refused / len(outcomes) < 0.9
