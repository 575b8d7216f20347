"""Fixing the weight M of a symmetric Dirichlet by an imaginary sample, as in the paper's (22)."""

import math
from collections.abc import Sequence
from fractions import Fraction
from functools import cache

import sympy as sp

from symprior import inference
from symprior.comparison import Comparison, load
from symprior.errors import InputError
from symprior.hwe.counts import Counts
from symprior.inference.calibration import in_terms_of_weight

_PEOPLE = 200


def likelihood_ratio(counts: Sequence[object]) -> Fraction:
    """Return the maximised likelihood under equilibrium over that under the full model."""
    observed = Counts.read(counts)
    if not 0 < (n := observed.people) <= _PEOPLE:
        raise InputError(f"an imaginary sample has from 1 to {_PEOPLE} people, not {n}")
    null = 2**observed.het * math.prod(Fraction(k, 2 * n) ** k for k in observed.alleles)
    return Fraction(null) / math.prod(Fraction(k, n) ** k for k in observed)


def most_supportive(people: int = 2) -> list[Counts]:
    """Return the samples of this size whose likelihood ratio most favours equilibrium."""
    likelihood_ratio((people, 0, 0))  # Refuses a size that makes no sense.
    samples = [
        Counts(a, b, people - a - b) for a in range(people + 1) for b in range(people - a + 1)
    ]
    ratios = list(map(likelihood_ratio, samples))
    best = max(ratios)
    return [sample for sample, ratio in zip(samples, ratios, strict=True) if ratio == best]


def bayes_factor(method: str = "klca", sample: Sequence[object] | None = None) -> sp.Expr:
    """Return the imaginary sample's Bayes factor as a function of M."""
    return in_terms_of_weight(_model().bayes_factor_formula(method), _values(sample))


def calibrate(
    method: str = "klca", sample: Sequence[object] | None = None, target: object = 1
) -> list[sp.Expr]:
    """Return each M at which the prior is proper and the sample's Bayes factor is `target`.

    The sample is by default the smallest that can support equilibrium fully: two people.

    >>> calibrate("klca")
    [5/21]
    """
    formula, prior = _model().bayes_factor_formula(method), _model().compatible_prior(method)
    return inference.calibrate(formula, _values(sample), prior.conditions, target=target)


@cache
def _model() -> Comparison:
    return load("hardy_weinberg")


def _values(sample: Sequence[object] | None) -> dict[str, object]:
    counts = most_supportive()[0] if sample is None else Counts.read(sample)
    return {f"x{i}": x for i, x in enumerate(counts, 1)} | {f"m{i}": "M/3" for i in (1, 2, 3)}
