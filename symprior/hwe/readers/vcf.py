"""Counting genotypes in a VCF or BCF.

Calls are taken in BCF's encoding, which cyvcf2 hands over ten times as fast as its decoded forms:
2 * (allele + 1), plus 1 if phased. So 0 and 1 are missing, and a negative value pads a short call.
"""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import cyvcf2
import numpy as np
import polars as pl
from numpy.typing import NDArray

from symprior.errors import InputError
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
# Damaged compressed data fails for ever, whereas a bad record fails once.
_FAILURES_IN_A_ROW = 10_000
_BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")
_SITE = {
    "chrom": pl.String,
    "pos": pl.Int64,
    "id": pl.String,
    "allele_a": pl.String,
    "allele_b": pl.String,
}


def read_vcf(source: Source, options: Options) -> Markers:
    """Open the file, and return its markers."""
    _check_ending(source)
    os.lseek(source.descriptor, 0, os.SEEK_SET)
    cyvcf2.cyvcf2.set_htslib_log_level(0)
    try:
        # A duplicate shares the position, which shows progress.
        file = cyvcf2.VCF(os.dup(source.descriptor))
    except Exception:  # cyvcf2 raises nothing narrower.
        raise InputError(
            "has a VCF header that cannot be read; its last line must be #CHROM, POS, ...,"
            " FORMAT and distinct sample names, separated by tabs"
        ) from None
    if not file.samples:
        raise InputError("has no samples, and so no genotypes to count")
    description = f"VCF with {len(file.samples):,} samples"
    females = None
    if options.sex:
        females, unknown = read_sexes(options.sex, file.samples)
        description += f", of whom {len(females):,} are female and {unknown:,} of unknown sex"
    contigs = {
        line["ID"].removeprefix("chr") for line in file.header_iter() if line.type == "CONTIG"
    }
    reader = _Reader(options, females, human=contigs.isdisjoint({"X", "Z", "27"}))
    return Markers(description, "record", reader.batches(file))


def _check_ending(source: Source) -> None:
    """Blocked gzip ends with a marker. Without it, the file may have been cut between records."""
    size = len(_BGZF_END)
    start = os.pread(source.descriptor, size, 0)
    if start[:4] + start[12:14] == _BGZF_END[:4] + _BGZF_END[12:14]:
        if os.pread(source.descriptor, size, max(0, source.size - size)) != _BGZF_END:
            raise InputError("is cut short (it lacks bgzip's end marker); fetch it again")


@dataclass
class _Batch:
    """Sites as they arrive. Those with two alleles wait, to be counted many at a time."""

    first_record: int
    sites: list[tuple[Any, ...]] = field(default_factory=list)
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
        *_, reference, others = self.sites[row]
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
        counts = np.zeros((len(COUNTS), len(self.sites)), np.int64)
        for rows, counted in self.counts:
            counts[:, rows] = counted
        table = pl.DataFrame(self.sites, schema=_SITE, orient="row").with_columns(
            *(
                pl.Series(name, column).scatter(list(self.problems), None)
                for name, column in zip(COUNTS, counts, strict=True)
            ),
            self._sparse("flag", self.flags),
            self._sparse(PROBLEM, self.problems),
            pl.col("id").fill_null(position_id()),
            (pl.int_range(pl.len()) + self.first_record).alias(PLACE),
        )
        return with_sites(table, self.markers)

    def _sparse(self, name: str, values: dict[int, str]) -> pl.Series:
        return pl.Series(name, list(map(values.get, range(len(self.sites)))), pl.String)


@dataclass(frozen=True)
class _Reader:
    options: Options
    females: list[int] | None
    human: bool

    def batches(self, file: Any) -> Iterator[pl.DataFrame]:
        together = 1 + _CALLS // len(file.samples)
        size = min(_BATCH_SITES, 1 + _BATCH_CALLS // len(file.samples))
        batch, chromosome = _Batch(1), None
        for record in _records(file):
            row = len(batch.sites)
            if row == size:
                yield batch.table()
                batch, row = _Batch(batch.first_record + size), 0
            # A line without alleles has no length, and reading its REF would crash cyvcf2.
            if record is None or record.end <= record.start:
                if record is None or record.CHROM.strip():
                    batch.sites.append((None,) * len(_SITE))
                    batch.fail(
                        row,
                        "has the wrong number of columns, or a position or genotype that is not valid",
                    )
                continue
            if chromosome != record.CHROM:
                batch.count_waiting()
                chromosome = record.CHROM
                flag, chosen = self._rule(chromosome)
            others = record.ALT
            batch.sites.append(
                (chromosome, record.POS, record.ID, record.REF, ",".join(others) or ".")
            )
            if flag:
                batch.flags[row] = flag
            if (calls := record.format("GT", int)) is None:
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


def _records(file: Any) -> Iterator[Any]:
    """Yield each record, or None for one that cannot be parsed."""
    failures = 0
    while failures < _FAILURES_IN_A_ROW:
        try:
            for record in file:
                if failures:
                    yield from [None] * failures
                    failures = 0
                yield record
        except Exception:  # cyvcf2 raises nothing narrower.
            failures += 1
        else:
            yield from [None] * failures
            return
    raise InputError(f"is cut short or damaged: {failures:,} records in a row cannot be read")
