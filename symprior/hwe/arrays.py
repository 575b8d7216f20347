"""The Bayes factor on whatever holds a user's counts: numbers, NumPy, pandas or Dask."""

import sys
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symprior import limits
from symprior.errors import InputError
from symprior.hwe import kernel
from symprior.hwe.counts import Counts, count
from symprior.hwe.dirichlets import positive

# Loading Numba takes half a second, which a small array would never repay.
_COMPILED_ROWS = 50_000


def log_bayes_factor(
    hom_a: Any,
    het: Any,
    hom_b: Any,
    method: str = "kl",
    dirichlet: Sequence[Any] = (0.5, 0.5, 0.5),
    beta: Sequence[Any] = (1, 1),
) -> Any:
    """Return the natural log of B01, which is positive when the counts favour equilibrium.

    Parameters
    ----------
    hom_a, het, hom_b
        People with genotypes AA, AB and BB: numbers, or arrays that broadcast. A missing count
        (NaN) gives NaN. A negative or fractional one raises `InputError`.
    method
        How equilibrium gets its prior for the frequency of A: "kl", "klca", "jc", "uc" or "given".
    dirichlet
        The full model's prior. Its three values may be arrays, for a prior that varies by marker.
    beta
        The prior under equilibrium, for "given".

    Returns
    -------
    A float for numbers, a Series for pandas, a lazy array for Dask, and otherwise a NumPy array.
    An improper prior raises `ImproperPriorError`, or gives NaN where the prior varies by marker.
    """
    kernel.check_method(method)
    priors = _hyperparameters(dirichlet, "dirichlet", 3)
    given = _hyperparameters(beta, "beta", 2)
    if method == "given":
        priors += given
    elif any(np.any(value != 1) for value in given):
        raise InputError(f'beta is a prior for method="given", but the method is "{method}"')
    kernel.check_prior(method, priors)
    values = [hom_a, het, hom_b, *priors]
    dask = sys.modules.get("dask.array")
    if dask and any(isinstance(value, dask.Array) for value in values):
        return dask.core.elemwise(partial(_evaluate, method), *values, dtype=np.float64)
    result = _evaluate(method, *values)
    if (pandas := sys.modules.get("pandas")) and result.ndim == 1:
        columns = hom_a, het, hom_b, *dirichlet, *beta
        if indices := [column.index for column in columns if isinstance(column, pandas.Series)]:
            if not all(index.equals(indices[0]) for index in indices):
                raise InputError("the Series have different indices; align them first")
            return pandas.Series(result, indices[0], name="log_bf01", copy=False)
    return result if result.ndim else float(result)


def _evaluate(method: str, *values: Any) -> NDArray[np.float64]:
    counts = list(map(_counts, values, Counts._fields))
    shapes = [np.shape(value) for value in (*counts, *values[3:])]
    try:
        shape = np.broadcast_shapes(*shapes)
    except ValueError:
        listing = ", ".join(str(shape) for shape in shapes if shape)
        raise InputError(f"the arrays have shapes {listing}, which do not match") from None
    rows = [np.broadcast_to(column, shape).reshape(-1) for column in counts]
    priors = [np.broadcast_to(m, shape).reshape(-1) if np.ndim(m) else m for m in values[3:]]
    compiled = len(rows[0]) >= _COMPILED_ROWS
    return kernel.log_bayes_factors(rows, method, priors, compiled=compiled).reshape(shape)


def _counts(values: Any, name: str) -> NDArray[Any]:
    """Return an array of integers, or of whole doubles and NaN."""
    if np.ndim(values) == 0 and not isinstance(values, float | np.floating | np.ndarray):
        return np.asarray(count(values, name))
    array = _numbers(values, name)
    if array.dtype.kind == "f":
        bad = (array < 0) | (array > limits.GENOTYPE_COUNT) | (np.floor(array) < array)
    elif array.size and (array.min() < 0 or int(array.max()) > limits.GENOTYPE_COUNT):
        bad = (array < 0) | (array > limits.GENOTYPE_COUNT)
    else:
        return array
    if bad.any():
        place = np.argwhere(bad)[0]
        count(array[tuple(place)], f"{name}{place.tolist() or ''}")  # Raises, with the reason.
    return array


def _hyperparameters(values: Sequence[Any], name: str, size: int) -> list[Any]:
    if isinstance(values, str) or not hasattr(values, "__len__") or len(values) != size:
        raise InputError(f"{name} is {values!r:.60}, but must be {size} positive numbers")
    return [_hyperparameter(value, f"{name}[{i}]") for i, value in enumerate(values)]


def _hyperparameter(value: Any, name: str) -> Any:
    if np.ndim(value) == 0:
        return kernel.as_double(positive(np.asarray(value).item(), name))
    array = _numbers(value, name).astype(np.float64, copy=False)
    for extreme in (array.min(), array.max()) if array.size else ():
        _hyperparameter(extreme, f"a value of {name}")
    return array


def _numbers(values: Any, name: str) -> NDArray[Any]:
    if isinstance(values, np.ma.MaskedArray):
        values = np.ma.filled(values.astype(np.float64), np.nan)
    try:
        array = np.asarray(values)
        if array.dtype.kind in "iu":
            return array
        if array.dtype.kind in "fO":
            return array.astype(np.float64, copy=False)
    except (TypeError, ValueError, OverflowError):
        pass
    raise InputError(f"{name} must hold numbers only")
