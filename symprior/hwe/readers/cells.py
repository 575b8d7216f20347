"""Cutting delimited text into cells, and reading cells as counts."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import IO

import numpy as np
import polars as pl

from symprior import limits
from symprior.errors import InputError
from symprior.hwe.readers.markers import PLACE

SEPARATORS = "\t,;| "  # The last stands for any run of spaces and tabs.
BLOCK = 2**22  # characters
_CELL_LINES = 100
_NUMBER = re.compile(r"[-+]?(?:\d{1,30}\.?\d{0,30}|\.\d{1,30})(?:[eE][-+]?\d{1,3})?")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,'’\s])\d{3}(?:\1\d{3})*")


def split(line: str, separator: str) -> list[str]:
    """The trimmed cells of one line."""
    if separator == " ":
        line = line.replace("\t", " ").strip()
    return [cell.strip() for _, cells in _records([line], separator) for cell in cells]


def blocks(start: str, rest: IO[str]) -> Iterator[str]:
    """Yield `start` and then `rest`, in one or more blocks of whole rows."""
    block = start + rest.read(BLOCK)
    while True:
        block += (last := rest.readline(BLOCK))
        if len(last) == BLOCK:
            raise InputError(f"has a line of more than {BLOCK:,} characters, the limit")
        # A quoted cell may hold line ends.
        quotes = block.count('"')
        for _ in range(_CELL_LINES):
            if quotes % 2 == 0:
                break
            block += (last := rest.readline(BLOCK))
            quotes += last.count('"')
        yield block if block.endswith("\n") else block + "\n"
        if not (block := rest.read(BLOCK)):
            return


def table(block: str, separator: str, width: int, first_line: int) -> pl.DataFrame:
    """The rows of a block that are not blank, as PLACE and text columns "0" to str(width).

    The last column should be empty; it catches a row that has too many cells.
    """
    names = [str(column) for column in range(width + 1)]
    data = _squeezed(block.encode()) if separator == " " else block.encode()
    try:
        cells = pl.read_csv(
            separator.join(names).encode() + b"\n" + data,
            separator=separator,
            infer_schema=False,
            truncate_ragged_lines=True,
        ).with_row_index(PLACE)
        regular = len(cells) == block.count("\n") and not (
            '"' in block and f'{separator} "' in block
        )
    except pl.exceptions.PolarsError:
        regular = False
    if not regular:
        # Polars would let a stray quote swallow the rows after it.
        records = _records(data.decode().split("\n"), separator)
        rows = [(line, *(row + [""] * len(names))[: len(names)]) for line, row in records]
        schema = {PLACE: pl.UInt32} | dict.fromkeys(names, pl.String)
        cells = pl.DataFrame(rows, schema=schema, orient="row")
    cells = cells.select(
        pl.col(PLACE).cast(pl.Int64) + first_line, pl.col(names).str.strip_chars().fill_null("")
    )
    return cells.filter(pl.any_horizontal(pl.col(names) != ""))


def _records(lines: Sequence[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    """Yield each row with its first line's index. A quote that is not closed properly is text."""
    index = 0
    while index < len(lines):
        following = (line + "\n" for line in lines[index : index + _CELL_LINES])
        reader = csv.reader(following, delimiter=separator, skipinitialspace=True, strict=True)
        try:
            yield index, next(reader)
            index += reader.line_num
        except csv.Error:
            yield index, [cell.strip().strip('"') for cell in lines[index].split(separator)]
            index += 1


def _squeezed(data: bytes) -> bytes:
    """Leave one space between the cells of padded text, and none before the first."""
    characters = np.frombuffer(b"\n" + data.replace(b"\t", b" "), np.uint8)
    space = characters == ord(" ")
    padding = space[1:] & (space[:-1] | (characters[:-1] == ord("\n")))
    return bytes(characters[1:][~padding].data)


@dataclass(frozen=True)
class Notation:
    """How a file writes numbers, which settles whether 1,000 and 1.000 are one or a thousand."""

    separator: str
    bare: bool  # Some counts are plain digits, so counts are not all padded with decimals.

    def counts(self, cells: pl.Series) -> pl.Series:
        """Read a column. A cell that is not a count becomes null."""
        counts = cells.cast(pl.Int64, strict=False)
        if counts.has_nulls():
            counts = cells.str.strip_suffix(".0").cast(pl.Int64, strict=False)
        if counts.has_nulls():
            others = cells.filter(counts.is_null()).drop_nulls().unique()
            known = {cell: count for cell in others if isinstance(count := self.read(cell), int)}
            counts = counts.fill_null(
                cells.replace_strict(known, default=None, return_dtype=pl.Int64)
            )
        return counts.set(~counts.is_between(0, limits.GENOTYPE_COUNT), None)

    def read(self, cell: str) -> int | str:
        """Return the count in a cell, or else what is wrong with it."""
        if match := _GROUPED.fullmatch(cell):
            mark = match[1]
            thousands = mark == ("." if self.separator == ";" else ",")
            if mark not in ".," or cell.count(mark) > 1:
                thousands = True
            elif self.separator != "," and thousands != self.bare:
                return f"is {cell}, where {mark} may mark thousands or decimals; write digits only"
            if thousands:
                cell = cell.replace(mark, "")
        if not _NUMBER.fullmatch(text := cell.replace(",", ".")):
            return f"is {cell[:40]!r}, not a number" if cell else "is empty; write 0 for nobody"
        number = Decimal(text)
        if number < 0 or number != int(number):
            return f"is {cell}, but counts are whole and not negative"
        if number > limits.GENOTYPE_COUNT:
            return f"is above {limits.GENOTYPE_COUNT:,}, the limit for a count"
        return int(number)
