"""Getting records out of cyvcf2, which crashes on some that htslib could only half parse."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import cyvcf2

from symprior.errors import InputError
from symprior.hwe.readers.source import Source

# Damaged compressed data fails for ever, whereas a bad record fails once.
_FAILURES_IN_A_ROW = 10_000
_CHROMOSOME = re.compile(rb"[^#\s\0,<>\"][^\s\0,<>\"]*(?=\t)")
_ABSENT = "symprior_absent"
_BGZF_END = bytes.fromhex("1f8b08040000000000ff0600424302001b0003000000000000000000")


def open_vcf(source: Source) -> Any:
    """Read the header. Records are unpacked only on demand, so that a bad one can be left alone."""
    _check_ending(source)
    os.lseek(source.descriptor, 0, os.SEEK_SET)
    cyvcf2.cyvcf2.set_htslib_log_level(0)
    try:
        # A duplicate shares the position, which shows progress.
        file = cyvcf2.VCF(os.dup(source.descriptor), lazy=True)
        file.add_to_header(f'##FORMAT=<ID={_ABSENT},Number=1,Type=Integer,Description="">')
    except Exception:  # cyvcf2 raises nothing narrower.
        raise InputError(
            "has a VCF header that cannot be read; its last line must be #CHROM, POS, ...,"
            " FORMAT and distinct sample names, separated by tabs"
        ) from None
    return file


def calls(record: Any) -> Any:
    """A record's genotypes in BCF's encoding, or None. VCF requires them to be the first field."""
    # Asking for any field unpacks FORMAT. Asking for a misplaced GT can end the process.
    record.format(_ABSENT, int)
    return record.format("GT", int) if record.FORMAT[:1] == ["GT"] else None


def contigs(file: Any) -> set[str]:
    """The chromosomes that the header declares."""
    return {line["ID"] for line in file.header_iter() if line.type == "CONTIG"}


def records(source: Source, file: Any) -> Iterator[Any]:
    """Yield each record that is safe to use, and None for each that is not."""
    declared, done = contigs(file), 0
    for record in _parsed(file):
        if record is not None and record.CHROM not in declared:
            break
        yield record
        done += 1
    else:
        return
    # cyvcf2 ignores errors in the first record of an undeclared chromosome. So declare them all.
    names = {match[0] for match in map(_CHROMOSOME.match, source.stream()) if match}
    file = open_vcf(source)
    for name in {name.decode(errors="replace") for name in names} - declared:
        with suppress(Exception):  # The rows under a name that is refused are flagged below.
            file.add_to_header(f"##contig=<ID={name}>")
    declared = contigs(file)
    for record in islice(_parsed(file), done, None):
        yield record if record is not None and record.CHROM in declared else None


def _parsed(file: Any) -> Iterator[Any]:
    failures = 0
    while failures < _FAILURES_IN_A_ROW:
        try:
            record = next(file, None)
        except Exception:  # cyvcf2 raises nothing narrower.
            failures += 1
            continue
        if failures:
            yield from [None] * failures
            failures = 0
        if record is None:
            return
        # A line without alleles has no length, and no REF to read.
        if record.end > record.start:
            yield record
        elif record.CHROM.strip():
            yield None
    raise InputError(f"is cut short or damaged: {failures:,} records in a row cannot be read")


def _check_ending(source: Source) -> None:
    """Blocked gzip ends with a marker. Without it, the file may have been cut between records."""
    size = len(_BGZF_END)
    start, end = (os.pread(source.descriptor, size, at) for at in (0, max(0, source.size - size)))
    if start[:4] + start[12:14] == _BGZF_END[:4] + _BGZF_END[12:14] and end != _BGZF_END:
        raise InputError("is cut short (it lacks bgzip's end marker); fetch it again")
