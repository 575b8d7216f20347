"""Writing a scan's table batch by batch, so that a file appears whole or not at all."""

import gzip
import io
import sys
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from symprior.errors import InputError
from symprior.files import replacing


def check_format(path: Path) -> None:
    """Refuse a name that promises a format which is not written."""
    if _suffix(path) in (".xlsx", ".xls", ".json", ".vcf", ".bcf", ".zip", ".zst", ".bz2", ".xz"):
        raise InputError(f"--out {path}: the formats are .tsv, .csv (either with .gz) and .parquet")


def write(tables: Iterable[pl.DataFrame], path: Path | None) -> None:
    """Write to standard output as TSV, or to `path` in the format that its name gives."""
    if path is None:
        _write_text(tables, sys.stdout.buffer, "\t")
        sys.stdout.flush()
        return
    separator = "," if _suffix(path) == ".csv" else "\t"
    with replacing(path) as scratch, scratch.open("wb") as file:
        if _suffix(path) in (".parquet", ".pq"):
            _write_parquet(tables, file, scratch.parent)
        elif path.suffix == ".gz":
            with gzip.GzipFile("", "wb", 1, file, mtime=0) as packed:
                _write_text(tables, packed, separator)
        else:
            _write_text(tables, file, separator)


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _write_text(tables: Iterable[pl.DataFrame], file: Any, separator: str) -> None:
    for index, table in enumerate(tables):
        # Python does the writing, since Polars hides which error the system gave.
        table.write_csv(text := io.BytesIO(), include_header=not index, separator=separator)
        rest = text.getbuffer()
        while rest:  # Unbuffered output may take only a part, and fail on the next.
            rest = rest[file.write(rest) :]


def _write_parquet(tables: Iterable[pl.DataFrame], file: Any, folder: Path) -> None:
    # Polars cannot append to a Parquet file, but can stream many into one.
    with TemporaryDirectory(prefix=".symprior-", dir=folder) as parts:
        paths = []
        for index, table in enumerate(tables):
            table.write_parquet(part := io.BytesIO(), compression="lz4")
            paths.append(Path(parts, f"{index}.parquet"))
            paths[-1].write_bytes(part.getbuffer())
        try:
            pl.scan_parquet(paths, glob=False, hive_partitioning=False).sink_parquet(file)
        except (pl.exceptions.PolarsError, OSError) as error:
            raise OSError(None, str(error).splitlines()[0]) from None
