"""What every reader yields, and the rules that they share."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import polars as pl

from symprior.hwe.counts import Counts

COUNTS = Counts._fields
IDENTITY = ("id", "chrom", "pos", "group", "allele_a", "allele_b")
RESULTS = ("freq_a", "f", "log10_bf01", "evidence_against", "flag")
# A reader's own columns: where a row stands in the file, and why it could not be read.
PLACE, PROBLEM = "_place", "_problem"
PROBLEMS_SHOWN = 5
FLAGS = {
    "monomorphic": "one allele only, so B01 says nothing about equilibrium",
    "missing": "nobody has a genotype",
    "sex-unknown": "on X, where males would look like inbreeding; a VCF with --sex tests females",
    "not-diploid": "on Y or MT, or with calls that do not have two alleles",
    "total": "a spreadsheet's sum of other rows",
    "no-prior": "the prior is improper or undefined for these counts",
    "invalid": "the row could not be read",
}
_X = re.compile(r"(chr)?X|NC_000023\.\d+", re.IGNORECASE)
_HAPLOID = re.compile(r"(chr)?(Y|M|MT)|NC_000024\.\d+|NC_012920\.\d+", re.IGNORECASE)


@dataclass(frozen=True)
class Options:
    """What a user may tell a reader."""

    columns: str | None = None
    sex: Path | None = None
    x_chromosome: str | None = None

    def chromosome_flag(self, name: str, *, human: bool = True) -> str | None:
        """Why a chromosome's pooled genotypes cannot be tested. For people, 23 is X and 24 is Y."""
        if self.x_chromosome is None:
            if human:
                name = {"23": "X", "24": "Y", "26": "MT"}.get(name.removeprefix("chr"), name)
            if _X.fullmatch(name):
                return "sex-unknown"
        elif name == self.x_chromosome:
            return "sex-unknown"
        return "not-diploid" if _HAPLOID.fullmatch(name) else None


@dataclass(frozen=True)
class Markers:
    """A file's markers, in at least one batch.

    A batch has id and any more of IDENTITY, then COUNTS, flag, PLACE and PROBLEM. Its other columns
    are the user's own, to be carried through.
    """

    description: str
    unit: str  # what PLACE counts
    batches: Iterator[pl.DataFrame]


class Marker(NamedTuple):
    """One allele of a site against another, or against the rest."""

    allele_a: str
    allele_b: str
    hom_a: int
    het: int
    hom_b: int


def site_markers(alleles: Sequence[str], genotypes: Mapping[tuple[int, int], int]) -> list[Marker]:
    """One marker if at most two alleles were observed, and otherwise one for each of them."""
    observed = sorted({allele for pair, people in genotypes.items() if people for allele in pair})
    if len(observed) <= 2:
        alleles = [*alleles, "."]
        spare = [allele for allele in range(len(alleles)) if allele not in observed]
        first, second = sorted([*observed, *spare][:2])
        contrasts = {first: [second]}
    else:
        contrasts = {one: [other for other in observed if other != one] for one in observed}
    markers = []
    for one, rest in contrasts.items():
        copies = [0, 0, 0]
        for pair, people in genotypes.items():
            copies[2 - pair.count(one)] += people
        markers.append(Marker(alleles[one], ",".join(alleles[other] for other in rest), *copies))
    return markers


def with_sites(batch: pl.DataFrame, sites: Mapping[int, Sequence[Marker]]) -> pl.DataFrame:
    """Replace some rows of a batch, given by number, with their markers."""
    if not sites:
        return batch
    numbered = batch.with_row_index("_row")
    values = pl.DataFrame(
        [marker for markers in sites.values() for marker in markers],
        schema={name: batch.schema[name] for name in Marker._fields},
        orient="row",
    )
    split = numbered[[row for row, markers in sites.items() for _ in markers]].with_columns(values)
    kept = numbered.filter(~pl.col("_row").is_in(list(sites)))
    return pl.concat([kept, split]).sort("_row", maintain_order=True).drop("_row")


def position_id() -> pl.Expr:
    """A name for a site that has none."""
    return pl.format("{}:{}", "chrom", "pos")
