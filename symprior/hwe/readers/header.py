"""Finding the header of a delimited file, below any titles, and with it the separator."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from symprior.errors import InputError
from symprior.hwe.readers import columns, tools
from symprior.hwe.readers.cells import SEPARATORS, Notation, split
from symprior.hwe.readers.columns import Genotypes
from symprior.hwe.readers.tools import Report

_SAMPLE_ROWS = 50
_TITLE_LINES = 200
_NUMERIC = re.compile(r"[-+]?\d[-+\d.,/eE'’\s]*")


@dataclass(frozen=True)
class Header:
    """A file's layout, with the first few rows that follow it."""

    lines: int  # before the first row
    separator: str
    names: Sequence[str]
    counts: Genotypes | Report
    rows: Sequence[Sequence[str]] = ()

    @property
    def used(self) -> list[int]:
        if isinstance(self.counts, Genotypes):
            return self.counts.used
        return [[title.upper() for title in self.names].index(name) for name in self.counts.counts]

    @property
    def is_dense(self) -> bool:
        """Whether every row should fill every column."""
        return self.separator == " " or (isinstance(self.counts, Report) and bool(self.names[-1]))

    @property
    def notation(self) -> Notation:
        sample = (row[i] for row in self.rows for i in self.used if i < len(row))
        return Notation(self.separator, any(map(str.isdecimal, sample)))

    def has_counts(self, row: Sequence[str]) -> bool:
        return all(i < len(row) and _NUMERIC.fullmatch(row[i]) for i in self.used)


def find_header(lines: Sequence[str], option: str | None) -> Header:
    """The first line that names count columns with counts under them; `option` is --columns."""
    empty = None
    failures = []
    for index, separator, names in _candidates(lines):
        try:
            header = _header(lines, index, separator, names, option)
        except InputError as error:
            failures.append((-len(names), index, str(error)))
            continue
        if header and any(map(header.has_counts, header.rows)):
            return header
        empty = empty or header
    if empty and not (failures and not option):
        return empty
    if failures:
        _, index, reason = min(failures)
        raise InputError(f"line {index + 1}: {reason}")
    raise InputError(_no_header(lines))


def _candidates(lines: Sequence[str]) -> Iterator[tuple[int, str, list[str]]]:
    for index, line in enumerate(lines[:_TITLE_LINES]):
        # A separator that yields more cells is the likelier, but spaces also occur within names.
        for separator in sorted(SEPARATORS, key=lambda s: (s == " ", -line.count(s))):
            names = [name.lstrip("#") or name for name in split(line.lstrip("#"), separator)]
            if sum(map(bool, names)) >= 3:
                yield index, separator, names
                if separator != " ":
                    break


def _header(
    lines: Sequence[str], index: int, separator: str, names: list[str], option: str | None
) -> Header | None:
    counts = (
        columns.chosen(names, option)
        if option
        else columns.recognised(names) or tools.recognised(names)
    )
    if counts is None:
        return None
    rows = [split(line, separator) for line in lines[index + 1 : index + 1 + _SAMPLE_ROWS]]
    header = Header(index + 1, separator, names, counts, [row for row in rows if any(row)])
    if option and columns.numbered(names, option) and header.has_counts(names):  # It is a row.
        numbered = [f"column {i + 1}" for i in range(len(names))]
        return replace(header, lines=index, names=numbered, rows=[names, *header.rows])
    longer = sum(len(row) == len(names) + 1 and bool(row[-1]) for row in header.rows)
    if isinstance(counts, Genotypes) and longer > 0.9 * len(header.rows):
        # R's write.table gives the row names no title.
        names = ["", *names]
        counts = columns.chosen(names, option) if option else columns.recognised(names) or counts
        return replace(header, names=names, counts=counts)
    return header


def _no_header(lines: Sequence[str]) -> str:
    if not any(line.strip() for line in lines):
        return "is empty"
    if any(line.startswith(("#CHROM\tPOS", "#CHROM POS", "##fileformat")) for line in lines):
        return "looks like a VCF, but does not begin with ##fileformat=VCF in plain UTF-8"
    _, _, names = max(_candidates(lines[:20]), key=lambda c: len(c[2]), default=(0, "", lines[:1]))
    return (
        f"no genotype count columns (such as AA, AB, BB) are among {columns.listing(names)};"
        " give their names or numbers with --columns. A table with a row for each person is not"
        " supported: count its genotypes first, or convert it to VCF"
    )
