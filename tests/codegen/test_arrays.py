"""The NumPy and Numba code on arguments of every kind."""

import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import numpy as np
import pytest

from tests.codegen.models import each_target

PRIOR = (2.5, 4.0, 1.75)


@pytest.fixture(params=each_target(("numpy", "numba")))
def module(request, runners):
    return runners(request.param).loaded("hardy_weinberg")[0]


def _one_by_one(module, *arguments):
    rows = np.broadcast(*arguments)
    return np.reshape([module.log_bf01_klca(*map(float, row)) for row in rows], rows.shape)


@pytest.mark.parametrize(
    ("dtype", "counts"),
    [
        *((dtype, (90_000_000, 420_000_000, 490_000_000)) for dtype in ("i4", "u4", "u8", ">i8")),
        *((dtype, (200, 250, 255)) for dtype in ("u1", "i2", "f2", "f4", "g", "O")),
        ("?", (1, 0, 1)),
    ],
)
def test_any_dtype_gives_what_python_integers_give(module, dtype, counts):
    expected = module.log_bf01_klca(*counts, *PRIOR)
    assert isinstance(expected, float)
    values = module.log_bf01_klca(*(np.array([x, x], dtype) for x in counts), *PRIOR)
    assert values.dtype == np.float64
    np.testing.assert_allclose(values, expected, atol=1e-11)
    numbers = (np.array([x], dtype)[0] for x in counts)
    assert module.log_bf01_klca(*numbers, *PRIOR) == pytest.approx(expected, abs=1e-11)


def test_strided_and_broadcast_arrays_give_each_rows_own_value(module):
    table = np.random.default_rng(0).integers(0, 99, (6, 4, 3))
    table.flags.writeable = False
    arguments = (table[::-2, :, 0], np.asfortranarray(table[:3, :, 1]), table[0, :, 2], *PRIOR)
    np.testing.assert_allclose(module.log_bf01_klca(*arguments), _one_by_one(module, *arguments))


def test_large_broadcast_arrays_are_cut_into_blocks_correctly(module):
    x1, x2 = np.arange(3).reshape(3, 1, 1), np.arange(2).reshape(2, 1)
    x3 = np.arange(140_001) % 5000
    values = module.log_bf01_klca(x1, x2, x3, *PRIOR)
    assert values.shape == (3, 2, 140_001)
    some = np.s_[..., ::20_000]
    np.testing.assert_allclose(
        values[some], _one_by_one(module, x1, x2, x3[some], *PRIOR), atol=1e-11
    )


@pytest.mark.parametrize("shape", [(), (0,), (1,), (2, 0), (1, 1)])
def test_empty_and_single_arrays_keep_their_shape(module, shape):
    assert np.shape(module.log_bf01_klca(np.ones(shape, int), 2, 3, *PRIOR)) == shape
    assert module.fisher_information(0.2, 0.3, 0.5, np.ones(shape), 1, 1).shape == (*shape, 2, 2)


def test_other_containers_and_numbers_are_read(module):
    expected = module.log_bf01_klca(1, 2, 3, *PRIOR)
    assert module.log_bf01_klca(
        x3=3, x1=1, x2=2, m1=Fraction(5, 2), m2=4, m3=1.75
    ) == pytest.approx(expected)
    assert np.isfinite(module.log_bf01_klca(10**20, 2, 3, *PRIOR))
    masked = module.log_bf01_klca(np.ma.array([1, 1], mask=[False, True]), [2, 2], (3, 3), *PRIOR)
    np.testing.assert_allclose(masked, [expected, np.nan])
    for bad in ("1", 1j):
        with pytest.raises(TypeError, match="real numbers"):
            module.log_bf01_klca(bad, 2, 3, *PRIOR)
    with pytest.raises(ValueError, match="shape"):
        module.log_bf01_klca([1, 2], [1, 2, 3], 3, *PRIOR)


def test_threads_agree_and_memory_does_not_grow_with_the_rows(module):
    counts = np.random.default_rng(0).integers(0, 30_000, (1_200_000, 3), dtype="u2").T
    expected = module.log_bf01_klca(*counts, *PRIOR)
    tracemalloc.start()
    try:
        module.log_bf01_klca(*counts, *PRIOR)
        assert tracemalloc.get_traced_memory()[1] - expected.nbytes < 20e6
    finally:
        tracemalloc.stop()
    with ThreadPoolExecutor(2) as pool:
        for values in pool.map(lambda _: module.log_bf01_klca(*counts, *PRIOR), range(2)):
            np.testing.assert_array_equal(values, expected)


def test_functions_pickle_by_name(module):
    assert pickle.loads(pickle.dumps(module.log_bf01_jc)) is module.log_bf01_jc
