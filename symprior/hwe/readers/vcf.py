"""Counting genotypes in a VCF or BCF.

Calls are taken in BCF's encoding, which cyvcf2 hands over ten times as fast as its decoded forms:
2 * (allele + 1), plus 1 if phased. So 0 and 1 are missing, and a negative value pads a short call.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import cycle
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from symprior.errors import InputError
from symprior.hwe.readers import htslib
from symprior.hwe.readers.markers import (
    COUNTS,
    PLACE,
    PROBLEM,
    Marker,
    Markers,
    Options,
    position_id,
    site_markers,
    with_sites,
)
from symprior.hwe.readers.sex import read_sexes
from symprior.hwe.readers.source import Source

_CALLS = 2**16  # counted together, in the processor's cache
_BATCH_CALLS, _BATCH_SITES = 2**25, 2**16
_SITE = {
    "chrom": pl.String,
    "pos": pl.Int64,
    "id": pl.String,
    "allele_a": pl.String,
    "allele_b": pl.String,
}


def read_vcf(source: Source, options: Options) -> Markers:
    """Open the file, and return its markers."""
    file = htslib.open_vcf(source)
    if not file.samples:
        raise InputError("has no samples, and so no genotypes to count")
    description = f"VCF with {len(file.samples):,} samples"
    females = None
    if options.sex:
        females, unknown = read_sexes(options.sex, file.samples)
        description += f", of whom {len(females):,} are female and {unknown:,} of unknown sex"
    contigs = {name.removeprefix("chr") for name in htslib.contigs(file)}
    reader = _Reader(options, females, human=contigs.isdisjoint({"X", "Z", "27"}))
    return Markers(
        description, "record", reader.batches(htslib.records(source, file), len(file.samples))
    )


@dataclass
class _Batch:
    """Sites as they arrive. Those with two alleles wait, to be counted many at a time."""

    first_record: int
    # The fields of _SITE, site after site: a tuple for each would slow Polars and the collector.
    sites: list[Any] = field(default_factory=list)
    counts: list[tuple[list[int], NDArray[Any]]] = field(default_factory=list)
    markers: dict[int, list[Marker]] = field(default_factory=dict)
    flags: dict[int, str] = field(default_factory=dict)
    problems: dict[int, str] = field(default_factory=dict)
    waiting: dict[int, NDArray[np.int32]] = field(default_factory=dict)

    def count_waiting(self) -> None:
        """Count the waiting sites, whose calls all have one shape."""
        if not self.waiting:
            return
        rows, calls = list(self.waiting), np.array(list(self.waiting.values()))
        self.waiting.clear()
        pairs = (calls.astype(np.uint8) >> 1).view(np.uint16)[:, :, 0]
        same = [pairs == 0x0101, (pairs == 0x0102) | (pairs == 0x0201), pairs == 0x0202]
        self.counts.append((rows, np.bitwise_count(np.packbits(same, axis=2)).sum(axis=2)))
        # Seen as unsigned, padding is as large as an allele that the site lacks.
        for odd in np.flatnonzero(calls.view(np.uint32).max(axis=(1, 2), initial=0) > 5):
            self.count_one(rows[odd], calls[odd])

    def count_one(self, row: int, calls: NDArray[np.int32]) -> None:
        """Count a site of any kind."""
        *_, reference, others = self.sites[row * len(_SITE) : (row + 1) * len(_SITE)]
        alleles = [reference, *(others.split(",") if others != "." else [])]
        codes = calls >> 1
        if codes.max(initial=0) > len(alleles):
            return self.fail(row, f"a call has allele {codes.max() - 1}, which ALT does not list")
        called = codes[(codes[:, 0] > 0) & (codes != 0).all(axis=1)]
        diploid = (called > 0).sum(axis=1) == 2
        if not diploid.all():
            self.flags.setdefault(row, "not-diploid")
        pairs = called[diploid, :2].reshape(-1, 2).astype(np.int64) - 1
        kinds, people = np.unique(pairs @ [len(alleles), 1], return_counts=True)
        genotypes = {
            divmod(int(k), len(alleles)): int(n) for k, n in zip(kinds, people, strict=True)
        }
        self.markers[row] = site_markers(alleles, genotypes)
        return None

    def fail(self, row: int, problem: str) -> None:
        self.flags[row], self.problems[row] = "invalid", problem

    def table(self) -> pl.DataFrame:
        self.count_waiting()
        columns = {name: self.sites[i :: len(_SITE)] for i, name in enumerate(_SITE)}
        table = pl.DataFrame(columns, schema=_SITE)
        counts = np.zeros((len(COUNTS), len(table)), np.int64)
        for rows, counted in self.counts:
            counts[:, rows] = counted
        table = table.with_columns(
            *(
                pl.Series(name, column).scatter(list(self.problems), None)
                for name, column in zip(COUNTS, counts, strict=True)
            ),
            _sparse("flag", self.flags, len(table)),
            _sparse(PROBLEM, self.problems, len(table)),
            pl.col("id").fill_null(position_id()),
            (pl.int_range(pl.len()) + self.first_record).alias(PLACE),
        )
        return with_sites(table, self.markers)


def _sparse(name: str, values: dict[int, str], size: int) -> pl.Series:
    if not values:
        return pl.Series(name, dtype=pl.String).clear(size)
    return pl.Series(name, list(map(values.get, range(size))), pl.String)


@dataclass(frozen=True)
class _Reader:
    options: Options
    females: list[int] | None
    human: bool

    def batches(self, records: Iterator[Any], samples: int) -> Iterator[pl.DataFrame]:
        together = 1 + _CALLS // samples
        size = min(_BATCH_SITES, 1 + _BATCH_CALLS // samples)
        batch, chromosome = _Batch(1), None
        for row, record in zip(cycle(range(size)), records):
            if not row and batch.sites:
                yield batch.table()
                batch = _Batch(batch.first_record + size)
            if record is None:
                batch.sites += [None] * len(_SITE)
                batch.fail(row, "has too few columns, or a bad position or genotype")
                continue
            if chromosome != record.CHROM:
                batch.count_waiting()
                chromosome = record.CHROM
                flag, chosen = self._rule(chromosome)
            others = record.ALT
            batch.sites += chromosome, record.POS, record.ID, record.REF, ",".join(others) or "."
            if flag:
                batch.flags[row] = flag
            if (calls := htslib.calls(record)) is None:
                if "GT" in record.FORMAT:
                    batch.fail(row, "GT must be the first field of FORMAT, and of type String")
                continue
            if chosen is not None:
                calls = calls[chosen]
            if len(others) == 1 and calls.shape[1] == 2:
                batch.waiting[row] = calls
                if len(batch.waiting) == together:
                    batch.count_waiting()
            else:
                batch.count_one(row, calls)
        yield batch.table()

    def _rule(self, chromosome: str) -> tuple[str | None, NDArray[np.intp] | None]:
        """A chromosome's flag, and its samples if not all of them count."""
        flag = self.options.chromosome_flag(chromosome, human=self.human)
        if flag == "sex-unknown" and self.females is not None:
            return None, np.array(self.females, np.intp)
        return flag, None
