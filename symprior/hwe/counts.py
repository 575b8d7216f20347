"""The genotype counts of one marker."""

from collections.abc import Sequence
from typing import NamedTuple

from symprior import limits
from symprior.errors import InputError
from symprior.exact import rational


class Counts(NamedTuple):
    """How many people have genotypes AA, AB and BB."""

    hom_a: int
    het: int
    hom_b: int

    @classmethod
    def read(cls, values: Sequence[object]) -> "Counts":
        """Return three whole numbers that are not negative, or say which value is not one."""
        if len(values) != 3:
            raise InputError(f"a marker has three counts (AA, AB, BB), not {len(values)}")
        return cls(*map(count, values, cls._fields))

    @property
    def people(self) -> int:
        return self.hom_a + self.het + self.hom_b

    @property
    def alleles(self) -> tuple[int, int]:
        """The copies of A and of B: the paper's T and 2n - T."""
        return 2 * self.hom_a + self.het, 2 * self.hom_b + self.het


def count(value: object, name: str) -> int:
    """Return a number of people, or say why `value` is not one."""
    number = rational(value, name)
    if number < 0 or number.denominator != 1:
        raise InputError(
            f"{name} is {value}, but counts are whole and not negative: give numbers of people"
        )
    if number > limits.GENOTYPE_COUNT:
        raise InputError(f"{name} is above {limits.GENOTYPE_COUNT:,}, the limit for a count")
    return int(number)
