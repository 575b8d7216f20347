"""log B01 in double precision, on columns of valid counts.

`priors` is always m1, m2, m3 and then, for "given", a and b: each a float or a column.
"""

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from importlib import import_module
from types import ModuleType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from symprior import limits
from symprior.errors import ImproperPriorError, InputError, UnsupportedError, suggestion
from symprior.hwe.kl import precise
from symprior.hwe.kl.patches import Patches
from symprior.hwe.kl.projection import Projection
from symprior.hwe.kl.quadrature import Floats

METHODS = ("kl", "klca", "jc", "uc", "given")
ENGINE_METHODS = ("klca-exact", "delta", "predictive")  # These have no generated code.
_CHUNK = 2**17
_MILLIONS = 10**6


def generated(compiled: bool = False) -> ModuleType:
    """The generated closed forms, for Numba or for NumPy."""
    return import_module(f"symprior_generated.{'numba' if compiled else 'numpy'}.hardy_weinberg")


def check_method(method: str) -> None:
    """Refuse a method that cannot be run on many markers."""
    listing = ", ".join(METHODS)
    if method in ENGINE_METHODS:
        raise UnsupportedError(f"{method} is for one marker at a time; for many, use {listing}")
    if method not in METHODS:
        hint = suggestion(str(method), METHODS + ENGINE_METHODS) or f"; use one of {listing}"
        raise InputError(f"{method} is not a method{hint}")


def as_double(hyperparameter: Fraction) -> float:
    """Round a hyperparameter, refusing one so extreme that its products would not fit a double."""
    least, most = limits.GENOTYPE_HYPERPARAMETERS
    if not least / 2 < hyperparameter <= most:
        raise UnsupportedError(
            f"hyperparameters must lie between {least:g} and {most:g} here;"
            " symprior bayes-factor takes any"
        )
    return float(hyperparameter)


def check_prior(method: str, priors: Sequence[Any]) -> None:
    """Refuse a prior that is past a limit, or that all markers share and is improper."""
    if method == "kl" and any(np.any(m > limits.KL_HYPERPARAMETER) for m in priors):
        raise UnsupportedError(
            f"kl takes hyperparameters up to {limits.KL_HYPERPARAMETER:,.0f}; use klca for more"
        )
    shared = not any(np.ndim(m) for m in priors)
    if method == "jc" and shared and np.isnan(generated().log_bf01_jc(1, 1, 1, *priors)):
        m1, m2, m3 = priors
        raise ImproperPriorError(
            f"jc is improper under Dirichlet({m1:g}, {m2:g}, {m3:g}):"
            " it needs 2 m1 + m2 > 1 and 2 m3 + m2 > 1"
        )


def log_bayes_factors(
    counts: Sequence[NDArray[Any]], method: str, priors: Sequence[Any], *, compiled: bool = False
) -> Floats:
    """Return log B01 for each row; `compiled` loads Numba, and is several times as fast."""
    if method != "kl":
        return np.asarray(getattr(generated(compiled), f"log_bf01_{method}")(*counts, *priors))
    if not any(np.ndim(m) for m in priors):
        return _exact(counts, tuple(priors), compiled)
    table = np.column_stack(np.broadcast_arrays(*priors))
    distinct, which = np.unique(table, axis=0, return_inverse=True)
    if len(distinct) > limits.KL_DISTINCT_PRIORS:
        raise UnsupportedError(
            f"kl takes at most {limits.KL_DISTINCT_PRIORS:,} different priors at once;"
            " use klca, or one Dirichlet for all markers"
        )
    result = np.empty(len(table))
    for index, dirichlet in enumerate(distinct.tolist()):
        rows = np.flatnonzero(which == index)
        result[rows] = _exact([column[rows] for column in counts], tuple(dirichlet), False)
    return result


@lru_cache(maxsize=32)
def projection(m1: float, m2: float, m3: float) -> tuple[Projection, Patches]:
    """The exact prior, and all that has been interpolated under it so far."""
    prior = Projection.of(m1, m2, m3)
    return prior, Patches(prior.log_mean_ratio, symmetric=m1 == m3)


def _exact(counts: Sequence[NDArray[Any]], dirichlet: tuple[float, ...], compiled: bool) -> Floats:
    prior, patches = projection(*dirichlet)
    result = np.asarray(generated(compiled).log_bf01_given(*counts, *dirichlet, prior.a, prior.b))
    for start in range(0, len(result), _CHUNK):
        part = result[start : start + _CHUNK]
        columns = [column[start : start + _CHUNK].astype(np.float64) for column in counts]
        if compiled:
            from symprior.hwe.kl.compiled import add_fitted

            rows = add_fitted(patches, columns, prior.a, prior.b, part)
        else:
            rows = np.flatnonzero(columns[0] + columns[1] + columns[2] > 0)
        if len(rows):
            part[rows] += patches(*prior.posterior(*(column[rows] for column in columns)))
        if any(np.fmax.reduce(column) > _MILLIONS for column in columns):
            rows = precise.doubtful(columns, part)
            columns = [column[rows] for column in columns]
            part[rows] = prior.log_mean_ratio(*prior.posterior(*columns)) + [
                precise.log_bf01_given(marker, dirichlet, prior.a, prior.b)
                for marker in zip(*columns, strict=True)
            ]
    return result
