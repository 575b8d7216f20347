"""Reading delimited text: a user's count table, or a report of PLINK or vcftools."""

from collections.abc import Iterator, Sequence

import polars as pl

from symprior.hwe.readers import cells, columns
from symprior.hwe.readers.columns import Genotypes
from symprior.hwe.readers.header import Header, find_header
from symprior.hwe.readers.markers import (
    COUNTS,
    PLACE,
    PROBLEM,
    PROBLEMS_SHOWN,
    RESULTS,
    Markers,
    Options,
    position_id,
    site_markers,
    with_sites,
)
from symprior.hwe.readers.source import Source
from symprior.hwe.readers.tools import Report, listed_sites

_HEAD = 2**18  # characters
_ABSENT = ["", ".", "NA", "N/A", "#N/A", "NaN", "nan"]
_TOTALS = ["Total", "TOTAL", "total", "Totals", "Grand Total", "Sum", "SUM"]
_TAKEN = {"id", "allele_a", "allele_b", *COUNTS, *RESULTS}


def read_table(source: Source, options: Options) -> Markers:
    """Find the header, and return the markers under it."""
    text = source.text()
    lines = (text.read(_HEAD) + text.readline(_HEAD)).split("\n")
    header = find_header(lines, options.columns)

    def batches() -> Iterator[pl.DataFrame]:
        line, rows = header.lines + 1, 0
        for block in cells.blocks("\n".join(lines[header.lines :]), text):
            table = cells.table(block, header.separator, len(header.names), line)
            if isinstance(header.counts, Report):
                yield _from_report(table, header, header.counts, options)
            else:
                yield _from_count_table(table, header, header.counts, rows)
            line, rows = line + block.count("\n"), rows + len(table)

    unused = " (already counted, so --sex is not used)" if options.sex else ""
    return Markers(_description(header) + unused, "line", batches())


def _description(header: Header) -> str:
    counts = header.counts
    if isinstance(counts, Report):
        return f"{counts.title}, with hom_a, het, hom_b from {', '.join(counts.counts)}"
    groups = counts.option(header.names).split(",")
    if len(groups) > len(COUNTS):
        return f"a table of {len(counts.alleles)} alleles, in columns {', '.join(groups)}"
    return "a count table, with " + ", ".join(map("{} = {}".format, COUNTS, groups))


def _from_count_table(
    table: pl.DataFrame, header: Header, genotypes: Genotypes, rows_before: int
) -> pl.DataFrame:
    text = [table[str(i)].alias(header.names[i] or f"column {i + 1}") for i in genotypes.used]
    counts, status = _counted(table, header, text)
    by_column = dict(zip(genotypes.used, counts, strict=True))
    totals = [sum((by_column[i] for i in rest), by_column[i]) for i, *rest in genotypes.columns]
    numbers = (pl.int_range(pl.len()) + rows_before + 1).cast(pl.String)
    batch = table.select(PLACE, **{"id": numbers} | _carried(header)).with_columns(status)
    total = pl.when(pl.col("id").is_in(_TOTALS)).then(pl.lit("total"))
    batch = batch.with_columns(flag=pl.coalesce("flag", total))
    if len(genotypes.alleles) == 2:
        return batch.with_columns(**dict(zip(COUNTS, totals, strict=True)))
    sites = {
        row: site_markers(genotypes.alleles, dict(zip(genotypes.pairs, people, strict=True)))
        for row, people in enumerate(zip(*totals, strict=True))
        if None not in people
    }
    batch = batch.with_columns(
        **dict.fromkeys(COUNTS, pl.lit(None, pl.Int64)),
        **dict.fromkeys(("allele_a", "allele_b"), pl.lit(None, pl.String)),
    )
    return with_sites(batch, sites)


def _carried(header: Header) -> dict[str, pl.Expr]:
    """The id, and the user's other columns under names that clash with nothing."""
    key = columns.id_column(header.names, header.rows, header.used)
    carried = {} if key is None else {"id": pl.col(str(key))}
    for i, name in enumerate(header.names):
        if name and i != key and i not in header.used:
            # Polars reads a name that starts with ^ or * as a pattern.
            while name in _TAKEN or name in carried or name[0] in "_^*":
                name = f"input_{name}"
            carried[name] = pl.col(str(i))
    # An empty text would be written with quotes.
    return {name: pl.when(column != "").then(column) for name, column in carried.items()}


def _from_report(
    table: pl.DataFrame, header: Header, report: Report, options: Options
) -> pl.DataFrame:
    identity = {name: pl.col(str(i)) for name, i in report.identity(header.names).items()}
    batch = table.select(PLACE, **identity)
    text = [table[str(i)].alias(header.names[i]) for i in header.used]
    if len(text) == 1:
        parts = (
            text[0]
            .str.splitn("," if text[0].name == "GCOUNTS" else "/", 3)
            .struct.rename_fields(COUNTS)
        )
        text = parts.struct.unnest().fill_null("").get_columns()
    sites = listed_sites(batch, text) if report.lists_alleles else {}
    if sites:
        text = [column.clone().scatter(list(sites), "0") for column in text]
    counts, status = _counted(table, header, text)
    batch = batch.with_columns(status).with_columns(**dict(zip(COUNTS, counts, strict=True)))
    if "chrom" in identity:
        flags = {name: report.flag(name, options) for name in batch["chrom"].unique()}
        untested = pl.col("chrom").replace_strict(flags, default=None, return_dtype=pl.String)
        batch = batch.with_columns(flag=pl.coalesce("flag", untested))
    if "id" not in identity:
        batch = batch.with_columns(id=position_id())
    if "pos" in identity:
        batch = batch.with_columns(pl.col("pos").cast(pl.Int64, strict=False))
    return with_sites(batch, sites)


def _counted(
    table: pl.DataFrame, header: Header, text: Sequence[pl.Series]
) -> tuple[list[pl.Series], list[pl.Series]]:
    """The counts in columns of text, null in rows that cannot be trusted; then flag and PROBLEM."""
    notation, width = header.notation, len(header.names)
    counts = [notation.counts(column) for column in text]
    long = table[str(width)] != ""
    # Where no cell can be empty, a short row has lost one, and the others may have moved.
    short = table[str(width - 1)] == "" if header.is_dense else long & False
    bad = pl.select(pl.any_horizontal(long, short, *(c.is_null() for c in counts))).to_series()
    flag, problem = (
        pl.Series(name, dtype=pl.String).clear(len(table)) for name in ("flag", PROBLEM)
    )
    if not bad.any():
        return counts, [flag, problem]
    absent = pl.select(
        pl.all_horizontal(~long, ~short, *(c.is_in(_ABSENT) for c in text))
    ).to_series()
    for row in (bad & ~absent).arg_true()[:PROBLEMS_SHOWN]:
        if long[row] or short[row]:
            problem[row] = f"has {'more' if long[row] else 'fewer'} cells than the header's {width}"
        else:
            column = next(t for t, count in zip(text, counts, strict=True) if count[row] is None)
            problem[row] = f"{column.name} {notation.read(column[row])}"
    flag = flag.set(bad, "invalid").set(absent, "missing")
    return [column.set(bad, None) for column in counts], [flag, problem]
