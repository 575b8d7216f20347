"""The inbreeding coefficient f: the share of the heterozygotes of equilibrium that is lacking."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from symprior.hwe.counts import Counts

_DRAWS = 400_000  # Each end of the interval then has a standard error near 0.1% of its width.


def coefficient(hom_a: Any, het: Any, hom_b: Any) -> Any:
    """f of genotype counts or frequencies, as numbers or columns."""
    return (4 * hom_a * hom_b - het * het) / ((2 * hom_a + het) * (2 * hom_b + het))


def credible_interval(counts: Counts, dirichlet: Sequence[float]) -> tuple[float, float]:
    """The central 95% of f's posterior under the full model, by seeded simulation."""
    generator = np.random.default_rng(0)
    draws = [
        generator.standard_gamma(x + m, _DRAWS) for x, m in zip(counts, dirichlet, strict=True)
    ]
    low, high = np.quantile(coefficient(*draws), [0.025, 0.975])
    return float(low), float(high)
