"""The report on one marker."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from typing import Any

import numpy as np

from symprior.errors import ImproperPriorError, UndefinedPriorError, UnsupportedError
from symprior.hwe import evidence, haldane, inbreeding, kernel
from symprior.hwe.counts import Counts
from symprior.hwe.dirichlets import equilibrium_shares
from symprior.hwe.kl.precise import departure
from symprior.hwe.priors import ORIGINS, Priors

_REFUSALS = {ImproperPriorError: "improper", UndefinedPriorError: "undefined"}


@dataclass(frozen=True)
class _Estimate:
    """A natural log, and a bound on its error."""

    log: Decimal
    error: Decimal

    @classmethod
    def of_double(cls, log: float, size: float = 0) -> "_Estimate":
        """`size` is that of the terms which cancelled to leave `log`."""
        return cls(Decimal(log), Decimal(1e-10 + 3e-15 * (abs(log) + size)))

    @property
    def digits(self) -> int:
        """How many significant digits of exp(log) the error supports."""
        return -self.error.adjusted() - 1

    def value(self, digits: int) -> str:
        """Write exp(log), however far it is beyond a double."""
        context = Context(prec=max(1, min(digits, self.digits)), Emin=MIN_EMIN, Emax=MAX_EMAX)
        value = context.exp(self.log)
        if self.digits < 1:
            return f"10^{float(self.log) / math.log(10):.12g}"
        plain = -5 < value.adjusted() < context.prec
        return f"{value:f}" if plain else f"{value:e}".replace("e+", "e")


def report(counts: Counts, priors: Priors, methods: Sequence[str], digits: int = 4) -> str:
    """Return the report, with each B01 to `digits` significant digits."""
    rows = [["method", "B01", "log10", "evidence", "prior under equilibrium"]]
    notes = []
    for method in methods:
        try:
            estimate = _bayes_factor(counts, priors, method, digits)
        except (ImproperPriorError, UndefinedPriorError, UnsupportedError) as error:
            if len(methods) == 1 or isinstance(error, UndefinedPriorError):
                raise
            rows.append(
                [method, _REFUSALS.get(type(error), "unsupported"), "", "", ORIGINS[method]]
            )
            notes.append(f"{error}.")
            continue
        log10 = float(estimate.log) / math.log(10)
        words = (
            evidence.in_words(log10).replace(" evidence", ",")
            if all(counts.alleles)
            else "no class"
        )
        rows.append(
            [
                method,
                estimate.value(digits),
                f"{log10:z.2f}",
                words,
                priors.submodel_title(method, counts),
            ]
        )
        if estimate.digits < digits:
            notes.append(f"{method} is shown to the digits that its numerical error supports.")
    if not all(counts.alleles):
        what = "is monomorphic" if counts.people else "has no data"
        notes.append(f"The marker {what}, so B01 says nothing about equilibrium.")
    heading = [
        "B01 above 1 favours equilibrium, and below 1 the full model.",
        f"Prior under the full model: {priors.title(counts)}",
    ]
    sections = _observed(counts), heading, _aligned(rows, "<>><<"), _measures(counts, priors), notes
    return "\n\n".join("\n".join(lines) for lines in sections if lines)


def _bayes_factor(counts: Counts, priors: Priors, method: str, digits: int) -> _Estimate:
    """Use doubles if they give the digits. Only otherwise is SymPy loaded."""
    if method not in kernel.METHODS:
        return _from_engine(counts, priors, method, digits)
    columns = [np.array([count]) for count in counts]
    log = kernel.log_bayes_factors(columns, method, priors.doubles(method, counts))[0]
    size = departure(*counts) + 10 * math.sqrt(counts.people)
    size += 30 * float(priors.weight + sum(priors.beta))
    estimate = _Estimate.of_double(float(log), size)
    if estimate.digits <= digits:
        with suppress(UnsupportedError):
            return min(
                estimate, _from_engine(counts, priors, method, digits), key=lambda e: e.error
            )
    return estimate


def _from_engine(counts: Counts, priors: Priors, method: str, digits: int) -> _Estimate:
    from symprior import load

    given = ["p ~ Beta({}, {})".format(*priors.beta)]
    values = zip(
        ("x1", "x2", "x3", "m1", "m2", "m3"), counts + priors.dirichlet(counts), strict=True
    )
    comparison = load("hardy_weinberg", submodel_prior=given)
    # The log has digits of its own before the point, which B01 spends on its exponent.
    result = comparison.bayes_factor(method, dict(values), digits=digits + 16)
    # Digits beyond those asked for are of no use, and an exact result has error 0.
    error = max(_decimal(result.error, 3), Decimal(1).scaleb(-digits - 2))
    return _Estimate(_decimal(result.log, digits + 20), error)


def _decimal(number: Any, digits: int) -> Decimal:
    from mpmath import nstr

    return Decimal(nstr(number, digits))


def _observed(counts: Counts) -> list[str]:
    a, b = counts.alleles
    if not counts.people:
        return ["Hardy-Weinberg equilibrium in 0 people"]
    expected = (share / (4 * counts.people) for share in equilibrium_shares(a, b))
    rows = [
        ["", "AA", "AB", "BB"],
        ["observed", *map(str, counts)],
        ["expected", *(f"{count:.2f}" for count in expected)],
    ]
    rare = min(a, b) / (a + b)
    places = 3 - math.floor(math.log10(rare)) if rare else 0
    people = f"{counts.people:,} {'person' if counts.people == 1 else 'people'}"
    title = (
        f"Hardy-Weinberg equilibrium in {people}; allele A has frequency {a / (a + b):.{places}f}"
    )
    return [title, "", *_aligned(rows, "<>>>")]


def _measures(counts: Counts, priors: Priors) -> list[str]:
    if not all(counts.alleles):
        return []
    low, high = inbreeding.credible_interval(counts, [float(m) for m in priors.dirichlet(counts)])
    # The last place shown is worth between 1% and 10% of the width, well above the error.
    places = min(15, 1 - math.floor(math.log10(max(high - low, 1e-15) / 1.0001)))
    f, low_end, high_end = (
        f"{x:z.{places}f}" for x in (inbreeding.coefficient(*counts), low, high)
    )
    p_value = _Estimate.of_double(haldane.log_p_value(counts)).value(4)
    return [
        f"Inbreeding coefficient: f = {f}, 95% credible interval {low_end} to {high_end}",
        f"Haldane's exact test: p = {p_value}",
    ]


def _aligned(rows: list[list[str]], sides: str) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    layout = "  ".join(f"{{:{side}{width}}}" for side, width in zip(sides, widths, strict=True))
    return [f"  {layout.format(*row)}".rstrip() for row in rows]
