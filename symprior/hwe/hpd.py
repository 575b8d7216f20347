"""The posterior of Lindley's alpha = log(4 p1 p3 / p2^2) / 2, which is zero at equilibrium."""

from collections.abc import Sequence

import sympy as sp

from symprior.errors import ImproperPriorError, InputError
from symprior.exact import rational
from symprior.hwe.counts import Counts
from symprior.hwe.parametrisations import CELLS, parametrisation
from symprior.inference.contrast import CredibleInterval, LogContrast


def posterior(counts: Sequence[object], dirichlet: Sequence[object] = (0, 0, 0)) -> LogContrast:
    """Return the posterior of alpha, with `pdf`, `cdf` and `hpd`.

    The default prior is flat in (alpha, beta). That is the improper Dirichlet(0, 0, 0), whose
    posterior is proper only if every genotype has been observed.
    """
    weights = [rational(m, "a value of dirichlet") for m in dirichlet]
    if len(weights) != 3 or min(weights) < 0:
        raise InputError("dirichlet must be three numbers, none of them negative")
    shapes = [x + m for x, m in zip(Counts.read(counts), weights, strict=True)]
    if not all(shapes):
        raise ImproperPriorError(
            "the posterior of alpha is improper: a genotype has neither a count nor prior weight;"
            " give a proper prior, such as dirichlet=(0.5, 0.5, 0.5)"
        )
    alpha = sp.expand_log(parametrisation("alpha").coordinates[1], force=True).expand()
    offset = alpha.xreplace(dict.fromkeys(CELLS, sp.S.One))
    return LogContrast([alpha.coeff(sp.log(cell)) for cell in CELLS], shapes, float(offset))


def interval(
    counts: Sequence[object], level: object = 0.95, dirichlet: Sequence[object] = (0, 0, 0)
) -> CredibleInterval:
    """Return the HPD interval for alpha. Equilibrium is rejected if `0 not in` it."""
    return posterior(counts, dirichlet).hpd(level)
