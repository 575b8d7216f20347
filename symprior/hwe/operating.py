"""How often each class of evidence against equilibrium comes up: the paper's section 5."""

import math
from collections.abc import Sequence
from typing import Any

from symprior.errors import InputError
from symprior.hwe import evidence
from symprior.hwe.arrays import log_bayes_factor
from symprior.hwe.parametrisations import parametrisation
from symprior.inference.operating import Characteristics, class_probabilities


def characteristics(
    p: object,
    f: object,
    people: int,
    method: str = "kl",
    dirichlet: Sequence[Any] = (0.5, 0.5, 0.5),
    beta: Sequence[Any] = (1, 1),
    *,
    simulations: int | None = None,
    seed: int = 0,
) -> Characteristics:
    """Return the probabilities of Jeffreys's four classes, from no evidence to decisive.

    Genotypes are drawn with allele frequency `p` and inbreeding coefficient `f`. The result is
    exact up to about 6,000 people, and simulated beyond that or if `simulations` is given. The
    method and priors are those of `log_bayes_factor`.
    """
    cells = parametrisation("f").to_cells(p, f)
    if not all(cell.is_Rational for cell in cells):
        raise InputError("p and f must be numbers such as 0.17 or 1/3")

    def against(hom_a: Any, het: Any, hom_b: Any) -> Any:
        return -log_bayes_factor(hom_a, het, hom_b, method, dirichlet, beta) / math.log(10)

    return class_probabilities(
        against, cells, people, evidence.BOUNDS, simulations=simulations, seed=seed
    )
