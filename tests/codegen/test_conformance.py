"""What every target must do. The reference is the engine's evaluation with guaranteed digits."""

import functools
import json
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
import sympy as sp
from scipy import stats

from symprior.algebra.forms import written_out
from symprior.codegen import TARGETS
from tests.codegen import cases
from tests.codegen.models import IN_CI, comparison, each_target, formulas, models_for

ROWS = 100 if IN_CI else 30
ANSWERS = Path(__file__).parents[1] / "data" / "models"
# Its hyperparameters are expressions, which the hard cases cannot aim at.
AWKWARD = "awkward names"

PAIRS = [
    pytest.param(target, model, marks=pytest.mark.xdist_group(f"codegen-{target}"))
    for target in TARGETS
    for model in models_for(target)
]
every_target = pytest.mark.parametrize("target", each_target())


@functools.cache
def _hard_cases(model, method, function, estimator):
    """The rows of all four promises together, each with its expected value and tolerance."""
    form = comparison(model).closed_form(method)
    estimate = functools.partial(estimator, model, function)
    columns = np.hstack([cases.hard_cases(form, estimate, *key, ROWS) for key in cases.PROMISED])
    tolerance = np.repeat(list(cases.PROMISED.values()), ROWS)
    return columns, cases.reference(comparison(model), form, columns), tolerance


@pytest.mark.parametrize(
    ("target", "model"), [pair for pair in PAIRS if pair.values[1] not in (AWKWARD, "linkage")]
)
def test_the_promised_accuracy_holds_on_hard_cases(runners, target, model):
    for form, function in cases.distinct_forms(formulas(model)):
        columns, expected, tolerance = _hard_cases(model, form.method, function, runners("numpy"))
        assert np.mean(np.abs(expected) < 3) > 0.2, "the cases are not near B01 = 1"
        errors = cases.errors(runners(target)(model, function, *columns), expected)
        worst = np.argmax(errors / tolerance)
        assert errors[worst] <= tolerance[worst], (function, columns[:, worst].tolist())


@pytest.mark.parametrize(
    ("target", "model"),
    [p for p in PAIRS if (ANSWERS / f"{p.values[1]}.json").exists() and p.values[1] != "linkage"],
)
def test_answers_found_by_brute_force_are_reproduced(runners, target, model):
    answers = json.loads((ANSWERS / f"{model}.json").read_text())["cases"]
    checked = 0
    for form in formulas(model).closed_forms:
        known = [case for case in answers if form.method in case["log_bf01"]]
        if not known:
            continue
        columns = [[float(Fraction(c["values"][x.name])) for c in known] for x in form.arguments]
        values = runners(target)(model, f"log_bf01_{form.method.replace('-', '_')}", *columns)
        texts = [case["log_bf01"][form.method] for case in known]
        expected = np.array([np.nan if text.isalpha() else float(text) for text in texts])
        assert cases.errors(values, expected).max() < 2e-11
        checked += len(known)
    assert checked


def _at(expression, point):
    return float(sp.sympify(expression).xreplace(point).evalf(30))


@pytest.mark.parametrize("model", ["hardy_weinberg", "poisson_rates", AWKWARD])
@every_target
def test_the_other_functions_agree_with_their_formulas(runners, target, model):
    run, all_formulas = runners(target), formulas(model)
    form = comparison(model).closed_form("klca")
    declared = comparison(model)
    point = {x: sp.Integer(3 + k) for k, x in enumerate(form.arguments)}
    point |= {x: sp.Rational(1, 10**20) for x in form.arguments if x.name == "NAN"}
    point |= dict(zip(declared.parameters, map(sp.Rational, ("1/4", "3/4", "1/2")), strict=False))
    if model == "hardy_weinberg":
        point[declared.parameters[1]] = sp.Rational(1, 4)
    point |= dict.fromkeys(form.parameters, sp.Rational(3, 10))
    expected = {
        "hyperparameters_klca": [value for _, value in form.hyperparameters],
        "log_prior_klca": [form.log_prior],
        "log_bf01_klca": [sp.log(declared.bayes_factor_formula("klca"))],
        "kl_projection": all_formulas.kl_projection.value,
        "fisher_information": all_formulas.fisher_information.value,
    }
    by_name = {symbol.name: float(value) for symbol, value in point.items()}
    for name, expressions in expected.items():
        nodes = run.entries(model)[name].function.arguments
        values = run(model, name, *([by_name[node.label]] * 2 for node in nodes))
        wanted = [_at(written_out(e, form.definitions), point) for e in expressions]
        np.testing.assert_allclose(
            values.reshape(-1, 2).T, [wanted] * 2, 1e-12, 1e-12, err_msg=name
        )


@every_target
def test_a_bad_row_gives_nan_and_leaves_the_others_alone(runners, target):
    good = [6, 22, 72, 1, 1, 1]
    changes = [
        (0, -1),
        (1, 0.5),
        (2, np.nan),
        (2, np.inf),
        (3, 0),
        (4, -1),
        (5, np.inf),
        (5, 1e-300),
    ]
    rows = [good, *([*good[:k], bad, *good[k + 1 :]] for k, bad in changes)]
    rows += [
        [*counts, *m] for counts in ([6, 22, 72], [0, 0, 0]) for m in ([0.4, 0.2, 0.4], [0.1] * 3)
    ]
    values = runners(target)("hardy_weinberg", "log_bf01_jc", *np.transpose(rows))
    assert np.isfinite(values[0])
    assert np.isnan(values[1:]).all()


@every_target
def test_no_data_give_exactly_zero(runners, target):
    prior = np.random.default_rng(0).uniform(0.5, 1e3, (3, 50))
    assert not runners(target)("hardy_weinberg", "log_bf01_klca", *np.zeros((3, 50)), *prior).any()


@every_target
def test_extreme_priors_and_bayes_factors_stay_finite_and_right(runners, target):
    rows = [
        [111000, 378000, 511000, 1, 1, 1],
        [0, 2000, 0, 1, 1, 1],
        [0, 0, 5, 1e-60, 1e-60, 1e-60],
        [7, 1, 5, 1e-60, 1e-60, 1e-60],
        [7, 1, 5, 1e60, 1e60, 1e60],
        [7, 1, 5, 1e-30, 1, 1e30],
    ]
    model = comparison("hardy_weinberg")
    columns = np.transpose(rows)
    values = runners(target)("hardy_weinberg", "log_bf01_klca", *columns)
    expected = cases.reference(model, model.closed_form("klca"), columns)
    assert cases.errors(values, expected).max() < 1e-12


@pytest.mark.parametrize("method", ["jc", "klca"])
@every_target
def test_rates_far_above_their_light_priors_keep_their_digits(runners, target, method):
    """Each marginal likelihood has a term as large as the counts, and the two cancel."""
    exposures, rates = [1, 2.5, 0.1], [1, 0.3, 1e3]
    columns = [[1e9] * 3, [1e9 + 5e4] * 3, exposures, exposures, [1, 1.3, 700], rates, 2, rates]
    model = comparison("poisson_rates")
    values = runners(target)("poisson_rates", f"log_bf01_{method}", *np.broadcast_arrays(*columns))
    expected = cases.reference(model, model.closed_form(method), columns)
    assert cases.errors(values, expected).max() < 3e-10


@every_target
def test_the_log_prior_takes_its_limit_on_the_boundary(runners, target):
    """Under jc, m = (1/2, 1, 1) gives Beta(1, 2), whose density at 0 has 0 log 0 in it."""
    p = np.array([0, 0.3, 1, -0.1, 1.1])
    values = runners(target)("hardy_weinberg", "log_prior_jc", p, 0.5, 1, 1)
    np.testing.assert_allclose(values, stats.beta(1, 2).logpdf(p), atol=1e-14)


@every_target
def test_a_constant_result_has_the_shape_of_the_arguments(runners, target):
    """The information about two rates is diagonal."""
    values = runners(target)("poisson_rates", "fisher_information", [1, 2, 4], 1, 4, 5)
    np.testing.assert_array_equal(values, [[4, 2, 1], [0, 0, 0], [0, 0, 0], [5, 5, 5]])
