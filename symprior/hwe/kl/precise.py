"""The few quantities that doubles round too coarsely, in 128 bits."""

from collections.abc import Sequence
from typing import Any

import gmpy2
import numpy as np

from symprior.hwe.kl.quadrature import Floats, Indices

BITS = 128


def log_beta(*arguments: Any) -> Any:
    """The log of the beta function of any number of arguments."""
    with gmpy2.context(precision=BITS):
        return sum(map(gmpy2.lngamma, arguments)) - gmpy2.lngamma(gmpy2.fsum(arguments))


def departure(hom_a: Any, het: Any, hom_b: Any) -> Any:
    """About how many heterozygotes are too many or too few, for numbers or columns."""
    return abs(het * het - 4 * hom_a * hom_b) / (2 * (hom_a + het + hom_b) + 1)


def doubtful(counts: Sequence[Floats], log_bayes_factors: Floats) -> Indices:
    """The rows whose error in doubles could near 1e-10 of max(1, |log B01|).

    That error is under 1e-15 for each unit of `departure`. So these are rows of
    millions of people, whose departure from equilibrium happens to leave B01 near 1.
    """
    return np.flatnonzero(departure(*counts) > 3e4 * np.maximum(1, np.abs(log_bayes_factors)))


def log_bf01_given(
    counts: Sequence[float], dirichlet: Sequence[float], a: float, b: float
) -> float:
    """The ratio of the two marginal likelihoods, as it is defined."""
    with gmpy2.context(precision=BITS):
        hom_a, het, hom_b = exact = [gmpy2.mpfr(count) for count in counts]
        submodel = log_beta(a + 2 * hom_a + het, b + 2 * hom_b + het) - log_beta(a, b)
        posterior = [m + count for m, count in zip(dirichlet, exact, strict=True)]
        full = log_beta(*posterior) - log_beta(*dirichlet)
        return float(het * gmpy2.const_log2() + submodel - full)
