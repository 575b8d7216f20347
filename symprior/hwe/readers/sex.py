"""Reading which samples are female."""

import re
from collections.abc import Sequence
from pathlib import Path

from symprior.errors import InputError
from symprior.hwe.readers.cells import SEPARATORS, split
from symprior.hwe.readers.source import opened

_FEMALE = {"2", "f", "female"}
_MALE = {"1", "m", "male"}
_UNKNOWN = {"0", "-9", "na", "n/a", "u", "unknown", ".", ""}
_FAM_COLUMNS = 6


def read_sexes(path: Path, samples: Sequence[str]) -> tuple[list[int], int]:
    """Return the indices of the female samples, and how many samples have no known sex."""
    try:
        with opened(path) as source:
            sexes = _sexes(source.text().read().split("\n"))
    except InputError as error:
        raise InputError(f"--sex {path}: {error}") from None
    codes = [sexes.get(sample, "") for sample in samples]
    if not any(sample in sexes for sample in samples):
        raise InputError(f"--sex {path} names none of the samples, such as {samples[0]}")
    if "0" in codes and _FEMALE.isdisjoint(codes):
        raise InputError(f"--sex {path} has 0 but no females; write 1 for male and 2 for female")
    females = [index for index, code in enumerate(codes) if code in _FEMALE]
    return females, sum(code in _UNKNOWN for code in codes)


def _sexes(lines: Sequence[str]) -> dict[str, str]:
    filled = {n: line for n, line in enumerate(lines, 1) if re.search(r"\w", line)}
    separator = next((s for s in SEPARATORS if s in "".join(list(filled.values())[-1:])), " ")
    rows = {n: split(line, separator) for n, line in filled.items()}
    # Without a header: SAMPLE SEX, or FID IID SEX, or a .fam file.
    width = max((sum(map(bool, row)) for row in rows.values()), default=2)
    sample, sex = (0, 1) if width < 3 else (1, 4 if width == _FAM_COLUMNS else 2)
    for number, row in rows.items():
        titles = [re.sub(r"[\W_]", "", cell).lower() for cell in row]
        if found := [i for i, title in enumerate(titles) if title in ("sex", "gender")]:
            named = (titles.index(t) for t in ("iid", "sample", "sampleid", "id") if t in titles)
            sample, sex = next(named, int(found[0] == 0)), found[0]
            rows = {n: row for n, row in rows.items() if n > number}
            break
    sexes: dict[str, str] = {}
    for number, row in rows.items():
        if row[0].startswith("#"):
            continue
        if len(row) <= max(sample, sex) or row[sex].lower() not in _FEMALE | _MALE | _UNKNOWN:
            raise InputError(
                f"line {number} is {lines[number - 1][:60]!r}, but column {sex + 1} should be"
                " 1 or M for male, 2 or F for female, or 0 if unknown"
            )
        code = row[sex].lower()
        if (sexes.setdefault(row[sample], code) in _FEMALE) != (code in _FEMALE):
            raise InputError(f"line {number} gives {row[sample]} a second, different sex")
        if sample == 1:
            sexes.setdefault(f"{row[0]}_{row[1]}", code)  # as PLINK names samples in a VCF
    return sexes
