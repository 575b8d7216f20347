"""The Dirichlet priors of the paper's section 4.1, exactly. `weight` is the paper's M."""

from collections.abc import Sequence
from fractions import Fraction
from typing import Any, TypeAlias

from symprior.errors import InputError, UndefinedPriorError
from symprior.exact import rational
from symprior.hwe.counts import Counts

Dirichlet: TypeAlias = tuple[Fraction, Fraction, Fraction]


def jeffreys() -> Dirichlet:
    """The Jeffreys prior of the trinomial."""
    return symmetric(Fraction(3, 2))


def symmetric(weight: object) -> Dirichlet:
    """The Dirichlet that gives each genotype a third of the weight."""
    return _shared(weight, 1, 1, 1)


def equilibrium(counts: Sequence[object], weight: object) -> Dirichlet:
    """The HW-Dirichlet (20), whose mean is equilibrium at the observed allele frequency."""
    a, b = Counts.read(counts).alleles
    if not a or not b:
        raise UndefinedPriorError("the HW-Dirichlet needs both alleles to have been observed")
    return _shared(weight, *equilibrium_shares(a, b))


def equilibrium_shares(a: Any, b: Any) -> tuple[Any, Any, Any]:
    """The proportions of AA, AB and BB in equilibrium, where A and B are as `a` to `b`."""
    return a * a, 2 * a * b, b * b


def empirical(counts: Sequence[object], weight: object) -> Dirichlet:
    """The GM-Dirichlet, whose mean is the observed genotype frequencies."""
    observed = Counts.read(counts)
    if not all(observed):
        raise UndefinedPriorError("the GM-Dirichlet needs every genotype to have been observed")
    return _shared(weight, *observed)


def positive(value: object, name: str) -> Fraction:
    """Return a hyperparameter exactly, refusing one that is not above zero."""
    number = rational(value, name)
    if number <= 0:
        raise InputError(f"{name} is {value}, but must be above 0")
    return Fraction(int(number.numerator), int(number.denominator))


def _shared(weight: object, first: int, second: int, third: int) -> Dirichlet:
    unit = positive(weight, "the weight") / (first + second + third)
    return unit * first, unit * second, unit * third
