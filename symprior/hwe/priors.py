"""The priors that a user chooses for a report or a scan, and their names."""

from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from symprior.errors import InputError, suggestion
from symprior.hwe import dirichlets, kernel
from symprior.hwe.counts import Counts
from symprior.hwe.dirichlets import Dirichlet, positive
from symprior.hwe.kl.quadrature import Floats

_NOBODY = Counts(0, 0, 0)
_TITLES = {"jeffreys": "Jeffreys ", "symmetric": "symmetric ", "hw": "HW-", "gm": "GM-"}
ORIGINS = {
    "kl": "the exact law of p1 + p2/2",
    "klca": "by moments",
    "jc": "Jeffreys conditioning",
    "uc": "usual conditioning",
    "given": "as given",
    "klca-exact": "the Beta nearest to the law of p1 + p2/2",
    "delta": "the law of the intrinsic-discrepancy projection",
    "predictive": "the Beta that predicts best",
}


@dataclass(frozen=True)
class Priors:
    """A family of Dirichlets from the paper's section 4.1, or one typed out, and a given Beta."""

    family: str | Dirichlet = "jeffreys"
    weight: Fraction = Fraction(3, 2)
    beta: tuple[Fraction, ...] = (Fraction(1), Fraction(1))

    @classmethod
    def read(cls, dirichlet: str | None, weight: str | None, beta: str | None) -> "Priors":
        """Read the options --dirichlet, --weight and --beta."""
        given = cls.beta if beta is None else _numbers(beta, "--beta", 2)
        name = (dirichlet or ("jeffreys" if weight is None else "symmetric")).lower()
        typed = not name[:1].isalpha()
        if not typed and name not in _TITLES:
            hint = suggestion(name, _TITLES) or f"; use {', '.join(_TITLES)} or three numbers"
            raise InputError(f"--dirichlet {dirichlet} is not known{hint}")
        if weight is not None and (typed or name == "jeffreys"):
            raise InputError(f"--dirichlet {name} takes no --weight; symmetric, hw and gm do")
        if typed:
            m1, m2, m3 = _numbers(name, "--dirichlet", 3)
            return cls((m1, m2, m3), m1 + m2 + m3, given)
        return cls(
            name, cls.weight if weight is None else _hyperparameter(weight, "--weight"), given
        )

    @property
    def depends_on_counts(self) -> bool:
        return self.family in ("hw", "gm")

    def dirichlet(self, counts: Counts) -> Dirichlet:
        """The full model's prior for a marker."""
        if self.family == "hw":
            return dirichlets.equilibrium(counts, self.weight)
        if self.family == "gm":
            return dirichlets.empirical(counts, self.weight)
        if isinstance(self.family, str):
            return dirichlets.symmetric(self.weight)
        m1, m2, m3 = (m * self.weight / sum(self.family) for m in self.family)
        return m1, m2, m3

    def dirichlets(self, counts: Sequence[Floats]) -> Floats:
        """A prior that depends on the counts, for columns of them. A zero makes it undefined."""
        hom_a, het, hom_b = shares = np.array(counts, np.float64)
        if self.family == "hw":
            shares = np.array(dirichlets.equilibrium_shares(2 * hom_a + het, 2 * hom_b + het))
        return np.asarray(float(self.weight) * shares / shares.sum(axis=0))

    def doubles(self, method: str, counts: Counts = _NOBODY) -> list[float]:
        """The hyperparameters as the kernel takes them, once it has accepted them."""
        exact = *self.dirichlet(counts), *(self.beta if method == "given" else ())
        priors = [kernel.as_double(value) for value in exact]
        kernel.check_prior(method, priors)
        return priors

    def title(self, counts: Counts | None = None) -> str:
        """Name the full model's prior, for one marker or for any."""
        family = _TITLES[self.family] if isinstance(self.family, str) else ""
        if counts is None and self.depends_on_counts:
            return f"each marker's own {family}Dirichlet, of weight {_brief(self.weight)}"
        return family + named("Dirichlet", self.dirichlet(counts or _NOBODY))

    def submodel_beta(self, method: str, counts: Counts) -> Sequence[Fraction | float]:
        """The hyperparameters of a closed-form method's Beta."""
        if method == "given":
            return self.beta
        derive = getattr(kernel.generated(), f"hyperparameters_{method}")
        return [float(value) for value in derive(*self.doubles(method, counts))]

    def submodel_title(self, method: str, counts: Counts | None = None) -> str:
        """Name the prior under equilibrium, for one marker or for any."""
        varies = counts is None and self.depends_on_counts and method != "given"
        if method == "kl" or method in kernel.ENGINE_METHODS or varies:
            return ORIGINS[method]
        return f"{named('Beta', self.submodel_beta(method, counts or _NOBODY))}, {ORIGINS[method]}"


def named(family: str, hyperparameters: Sequence[Fraction | float]) -> str:
    """Write a distribution, such as Beta(1/2, 1.251)."""
    return f"{family}({', '.join(map(_brief, hyperparameters))})"


def _brief(number: Fraction | float) -> str:
    if isinstance(number, Fraction) and number.denominator < 10 and number < 10**6:
        return str(number)
    return f"{float(number):.6g}"


def _numbers(text: str, option: str, size: int) -> tuple[Fraction, ...]:
    values = text.strip("() ").split(",")
    if len(values) != size:
        example = ",".join(["1/2"] * size)
        raise InputError(f"{option} takes {size} numbers, as in {option} {example}, not {text}")
    return tuple(_hyperparameter(value, f"a value of {option}") for value in values)


def _hyperparameter(text: str, name: str) -> Fraction:
    value = positive(text, name)
    kernel.as_double(value)
    return value
