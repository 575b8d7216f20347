"""The look-up tables, which serve many rows of small counts under one prior."""

import numpy as np
import pytest

from symprior.codegen import program
from tests.codegen import cases
from tests.codegen.models import comparison, each_target, formulas, models_for

TARGETS = ("numpy", "numba", "c")
ROWS = 2**19  # enough for tables of full length in every target


def _tabulated(model):
    return [entry for entry in program.build(formulas(model)).distinct if entry.tables]


def _arguments(model, entry, weight, seed=0):
    """A few hard rows of counts, with the first row's values for all that the tables share."""
    method = entry.function.name.removeprefix("log_bf01_").replace("_", "-")
    form = comparison(model).closed_form(method)
    columns = cases.hard_cases(form, lambda *x: np.ones(32), weight, 5e3, 32, seed)
    shared = [node in entry.tables.steps.arguments for node in entry.function.arguments]
    columns = [column[0] if one else column for column, one in zip(columns, shared, strict=True)]
    return form, columns


@pytest.mark.parametrize(
    ("target", "model"),
    [
        pytest.param(target, model, marks=pytest.mark.xdist_group(f"codegen-{target}"))
        for target in TARGETS
        for model in models_for(target)
        if model not in ("awkward names", "exponential_rates", "linkage", "normal_means")
    ],
)
def test_tables_are_used_and_keep_the_promised_accuracy(runners, target, model):
    entry = _tabulated(model)[-1]
    differences = 0
    for seed, weight in enumerate((1e3, 1e3, 1e12)):
        form, columns = _arguments(model, entry, weight, seed)
        direct = runners(target)(model, entry.function.name, *columns)
        keep = np.flatnonzero(~np.isnan(direct))
        if not keep.size:
            continue
        columns = [column[keep] if np.ndim(column) else column for column in columns]
        many = [np.resize(column, ROWS) if np.ndim(column) else column for column in columns]
        values = runners(target)(model, entry.function.name, *many)[: keep.size]
        expected = cases.reference(comparison(model), form, columns)
        assert cases.errors(values, expected).max() < cases.PROMISED[weight, 1e6]
        differences += np.count_nonzero(values != direct[keep])
    assert differences, "the tables round differently, so they cannot have been used"


@pytest.mark.parametrize("target", each_target(TARGETS))
def test_rows_that_are_in_no_table_are_still_right(runners, target):
    counts = np.random.default_rng(0).integers(0, 3000, (3, ROWS)).astype(float)
    odd = [-1, 0.5, 5e-324, np.nan, np.inf, -np.inf, 2**15, 2**15 - 1, 2**32, 2**52, 2**63, -0.0]
    for k, value in enumerate(odd):
        column = counts.copy()
        column[k % 3, -7] = value
        values = runners(target)("hardy_weinberg", "log_bf01_klca", *column, 2.5, 4, 1.75)
        alone = runners(target)("hardy_weinberg", "log_bf01_klca", *column[:, -9:], 2.5, 4, 1.75)
        assert cases.errors(values[-9:], alone).max() < 2e-11, value


@pytest.mark.parametrize("target", each_target(TARGETS))
def test_an_improper_prior_gets_no_table(runners, target):
    counts = np.ones((3, ROWS))
    assert np.isnan(runners(target)("hardy_weinberg", "log_bf01_jc", *counts, 0.4, 0.2, 0.4)).all()


def test_more_successes_than_trials_are_in_no_table(runners):
    successes = np.arange(ROWS) % 12
    values = runners("numpy")("point_null", "log_bf01_jc", successes, 10, 1, 1)
    np.testing.assert_array_equal(np.isnan(values), successes > 10)


def test_tables_need_counts_and_share_what_the_prior_depends_on():
    assert not _tabulated("exponential_rates")
    (entry,) = (e for e in _tabulated("two_proportions") if e.function.name == "log_bf01_klca")
    assert {"n1", "n2"} < {node.label for node in entry.tables.steps.arguments}
