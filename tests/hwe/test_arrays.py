"""What `hwe.log_bayes_factor` takes, returns and refuses."""

import dask.array as da
import numpy as np
import pandas as pd
import pytest

from symprior import ImproperPriorError, InputError, UnsupportedError, hwe

COUNTS = np.array([(31, 38, 31), (6, 22, 72), (200, 6, 92), (0, 0, 0)]).T


def one_by_one(**options):
    return pytest.approx([hwe.log_bayes_factor(*row, **options) for row in COUNTS.T.tolist()])


@pytest.mark.parametrize("dtype", [np.uint8, np.int32, np.uint64, np.float32, object])
@pytest.mark.parametrize("method", ["kl", "jc"])
def test_any_dtype_gives_what_numbers_give(dtype, method):
    assert hwe.log_bayes_factor(*COUNTS.astype(dtype), method) == one_by_one(method=method)


def test_numbers_give_a_float_and_no_data_gives_zero():
    assert type(hwe.log_bayes_factor(31, 38.0, np.int16(31))) is float
    assert hwe.log_bayes_factor(0, 0, 0, dirichlet=(0.05, 0.05, "1/20")) == 0


def test_arrays_broadcast_and_may_be_empty():
    grid = hwe.log_bayes_factor([[6], [31]], [22, 38, 5], 31)
    assert grid.shape == (2, 3)
    assert grid[1, 1] == pytest.approx(hwe.log_bayes_factor(31, 38, 31))
    assert hwe.log_bayes_factor([], [], []).shape == (0,)


@pytest.mark.parametrize("rows", [1, 30_000])
def test_a_missing_count_gives_nan_in_its_row_alone(rows):
    masked = np.ma.masked_equal(np.tile([31, -9], rows), -9)
    for column in masked, masked.astype(float).filled(np.nan), pd.array([31, None] * rows):
        assert np.isnan(hwe.log_bayes_factor(column, 38, 31)).tolist() == [False, True] * rows


def test_pandas_keeps_its_index():
    table = pd.DataFrame(COUNTS.T, index=list("wxyz"))
    result = hwe.log_bayes_factor(table[0], table[1], table[2])
    assert list(result.index) == list("wxyz")
    assert result.to_numpy() == one_by_one()
    with pytest.raises(InputError, match="different indices"):
        hwe.log_bayes_factor(table[0], table[1][::-1], table[2])


def test_dask_stays_lazy():
    result = hwe.log_bayes_factor(
        da.from_array(COUNTS[0], 3), da.from_array(COUNTS[1], 2), COUNTS[2]
    )
    assert isinstance(result, da.Array)
    assert result.compute() == one_by_one()


def test_a_prior_for_each_marker():
    weights = np.array([0.2, 3, 0.2])
    expected = [hwe.log_bayes_factor(6, 22, 72, dirichlet=(m, m, 1)) for m in weights]
    assert hwe.log_bayes_factor(6, 22, 72, dirichlet=(weights, weights, 1)) == pytest.approx(
        expected
    )
    improper = np.isnan(hwe.log_bayes_factor(6, 22, 72, "jc", (weights, weights, 1)))
    assert improper.tolist() == [True, False, True]


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ((0.25, 0.5, 0.25), InputError, "hom_a is 0.25, but counts are whole"),
        ((1, [3, -2], 1), InputError, r"het\[1\] is -2"),
        ((1, 1, [np.inf]), InputError, "hom_b"),
        ((1, 1, 10**400), InputError, "limit"),
        ((["a"], 1, 1), InputError, "numbers only"),
        (([1, 2], [1, 2, 3], 1), InputError, "shapes"),
        ((1, 1, 1, "klac"), InputError, "did you mean klca"),
        ((1, 1, 1, "delta"), UnsupportedError, "one marker"),
        ((1, 1, 1, "kl", (1, 0, 1)), InputError, "above 0"),
        ((1, 1, 1, "kl", (1, [1, np.nan], 1)), InputError, r"dirichlet\[1\]"),
        ((1, 1, 1, "kl", (1, 1)), InputError, "3 positive"),
        ((1, 1, 1, "kl", (1, 1e6, 1)), UnsupportedError, "use klca"),
        ((1, 1, 1, "kl", (1, np.arange(1, 5000), 1)), UnsupportedError, "different priors"),
        ((1, 1, 1, "kl", (1, 1, 1), (2, 2)), InputError, "given"),
        ((1, 1, 1, "jc", (0.4, 0.2, 0.4)), ImproperPriorError, "improper"),
    ],
)
def test_refusals(arguments, error, message):
    with pytest.raises(error, match=message):
        hwe.log_bayes_factor(*arguments)
