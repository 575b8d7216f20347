"""The models, data sets and priors that the scripts on the paper share."""

from functools import cache

import sympy as sp

import symprior
from symprior.hwe import dirichlets
from symprior.verify import expression

PAPER = "Consonni, Gutiérrez-Peña and Veronese (2007)"
DATA = {"D1": (31, 38, 31), "D2": (6, 22, 72), "D3": (2, 6, 92), "D4": (1, 8, 91)}
METHODS = ("uc", "jc", "klca")
DIRICHLETS = {
    "jeffreys": lambda counts, weight: dirichlets.jeffreys(),
    "hw": dirichlets.equilibrium,
    "gm": dirichlets.empirical,
    "symmetric": lambda counts, weight: dirichlets.symmetric(weight),
}
POSITIVE_M = "m1, m2, m3 > 0"

hardy_weinberg = symprior.load("hardy_weinberg")


@cache
def bayes_factor(data, dirichlet, weight, method, digits=20):
    """B01 for one cell of Table 1, or for any other weight; None if the prior is improper."""
    values = {"x": DATA[data], "m": DIRICHLETS[dirichlet](DATA[data], weight)}
    try:
        return hardy_weinberg.bayes_factor(method, values, digits=digits)
    except symprior.ImproperPriorError:
        return None


def at(formula, **values):
    """Put values, as numbers, text or expressions, into an expression."""
    given = {sp.Symbol(name): expression(v) for name, v in values.items()}
    return formula.subs(given, simultaneous=True)


def only(projection):
    """The expression of a projection onto one parameter."""
    (value,) = projection.values()
    return value
