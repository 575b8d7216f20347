"""Finding a table's count columns, by their names or as the user gives them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from math import isqrt
from string import ascii_uppercase

from symprior.errors import InputError, suggestion

_HOM = r"hom(?:o|oz|ozyg(?:ous|otes?))?"
_FIRST = r"ref(?:erence)?|r|a|a1|1|maj(?:or)?|common|dom(?:inant)?|wt|wild(?:type)?"
_SECOND = (
    r"alt(?:ernat(?:e|ive))?|nonref|b|a2|2|min(?:or)?|rare|rec(?:essive)?|var(?:iant)?|mut(?:ant)?"
)
# The words for AA, AB and BB, matched without case or punctuation.
_WORDS = (
    rf"{_HOM}(?:{_FIRST})|(?:{_FIRST}){_HOM}|refref|a1a1|wt|wildtype|(?:n|g|geno)0|x1",
    r"het(?:s|ero|erozyg(?:ous|otes?))?|hetrefalt|refalt|a1a2|(?:n|g|geno)1|x2",
    rf"{_HOM}(?:{_SECOND})|(?:{_SECOND}){_HOM}|altalt|a2a2|(?:n|g|geno)2|x3",
)
_FILLER = r"(?:n|no|num|number|counts?|cts?|obs|observed)?"
# A genotype's two alleles, perhaps within a label that its fellows share: AB, mAB, n_Aa, 0/1 count.
_GENOTYPE = re.compile(r"(|.*?[\W_]|.*?[a-z](?=[A-Z\d]))([^\W_])[/|]?([^\W_])(|[\W_].*)", re.DOTALL)
_ID = re.compile(r"(?:marker|snp|variant|rs|locus|site|population|pop)?(?:id|name)?")
_NOT_ID = re.compile(r"chr(?:om(?:osome)?)?|ref|alt|(?:a|allele)[12ab]")


@dataclass(frozen=True)
class Genotypes:
    """The columns to add up for each genotype, in the order 11, 12, ..., 1k, 22, ..."""

    alleles: Sequence[str]
    columns: Sequence[Sequence[int]]

    @property
    def pairs(self) -> list[tuple[int, int]]:
        return list(combinations_with_replacement(range(len(self.alleles)), 2))

    @property
    def used(self) -> list[int]:
        return [column for group in self.columns for column in group]

    def option(self, header: Sequence[str]) -> str:
        """The value of --columns that chooses these."""
        plain = all(header.count(header[i]) == 1 and "," not in header[i] for i in self.used)
        names = header if plain else [str(i + 1) for i in range(len(header))]
        return ",".join("+".join(names[i] for i in group) for group in self.columns)


def recognised(header: Sequence[str]) -> Genotypes | None:
    """The count columns that a header names, if any. More than one possibility is an error."""
    found = _by_alleles(header) or _by_alleles([name.upper() for name in header])
    words = [
        [
            i
            for i, name in enumerate(header)
            if re.fullmatch(f"{_FILLER}(?:{word}){_FILLER}", _bare(name))
        ]
        for word in _WORDS
    ]
    found += _choices("AB", words)
    if len(found) < 2:
        return found[0] if found else None
    options = [f"--columns '{genotypes.option(header)}'" for genotypes in found[:4]]
    if len({len(genotypes.columns) for genotypes in found}) == 1:
        together = zip(*(genotypes.columns for genotypes in found), strict=True)
        pooled = Genotypes(
            found[0].alleles, [sorted({i for g in gs for i in g}) for gs in together]
        )
        options.append(f"pool them with --columns '{pooled.option(header)}'")
    raise InputError(f"the count columns are ambiguous: choose {' or '.join(options)}")


def chosen(header: Sequence[str], option: str) -> Genotypes:
    """The columns that --columns gives, by name or by number from 1."""
    groups = [
        [name.strip()] if name.strip() in header else name.split("+") for name in option.split(",")
    ]
    size = isqrt(2 * len(groups))
    if not 2 <= size <= len(ascii_uppercase) or size * (size + 1) != 2 * len(groups):
        raise InputError(
            f"--columns takes 3 columns (AA,AB,BB), or 6, 10, ... for more alleles, not {option}"
        )
    by_number = numbered(header, option)
    columns = [
        [int(name) - 1 if by_number else _column(header, name.strip()) for name in group]
        for group in groups
    ]
    genotypes = Genotypes(ascii_uppercase[:size], columns)
    if len(set(genotypes.used)) < len(genotypes.used):
        raise InputError(f"--columns {option} uses a column twice")
    return genotypes


def numbered(header: Sequence[str], option: str) -> bool:
    """Whether --columns gives positions. Digits that cannot be, as in 0,1,2, are names."""
    names = [name.strip() for name in re.split("[,+]", option)]
    return all(name.isdecimal() and 0 < float(name) <= len(header) for name in names)


def id_column(
    header: Sequence[str], rows: Sequence[Sequence[str]], used: Sequence[int]
) -> int | None:
    """The column that names the markers: by its title, or else the first that holds words."""
    cells = {
        i: [row[i] for row in rows if i < len(row) and row[i]]
        for i in range(len(header))
        if i not in used
    }
    titled = [i for i in cells if _bare(header[i]) and _ID.fullmatch(_bare(header[i]))]
    worded = [i for i in cells if any(re.search(r"[^\W\d]", cell) for cell in cells[i])]
    worded = [i for i in worded if not _NOT_ID.fullmatch(_bare(header[i]))]
    untitled = [i for i in cells if cells[i] and not header[i] and i < min(used)]
    titled.sort(key=lambda i: _bare(header[i]).startswith("pop"))
    return next(iter(titled + worded + untitled), None)


def _column(header: Sequence[str], name: str) -> int:
    matches = [i for i, title in enumerate(header) if title == name] or [
        i for i, title in enumerate(header) if title.lower() == name.lower()
    ]
    if len(matches) > 1:
        numbers = " and ".join(str(i + 1) for i in matches)
        raise InputError(f"columns {numbers} are all called {name}; give --columns numbers instead")
    if not matches:
        hint = suggestion(name, header) or f" among {listing(header)}"
        raise InputError(f"there is no column {name}{hint}")
    return matches[0]


def listing(header: Sequence[str]) -> str:
    """The first few names, for a message."""
    return ", ".join(repr(name[:30]) for name in header[:8]) + (", ..." if header[8:] else "")


def _by_alleles(header: Sequence[str]) -> list[Genotypes]:
    labelled: dict[tuple[str, str], dict[frozenset[str], list[int]]] = defaultdict(dict)
    for column, name in enumerate(header):
        if (match := _GENOTYPE.fullmatch(name)) and not re.fullmatch(r"[-+\d.,]+", name):
            before, first, second, after = match.groups()
            labelled[before, after].setdefault(frozenset((first, second)), []).append(column)
    found = []
    for genotypes in labelled.values():
        homozygous = sorted(min(pair) for pair in genotypes if len(pair) == 1)
        # RR, RA and AA are the reference, the heterozygote and the alternative.
        alleles = ["R", "A"] if homozygous == ["A", "R"] else homozygous
        pairs = [frozenset(pair) for pair in combinations_with_replacement(alleles, 2)]
        # A third allele that lacks a column must not pass for a table of two.
        strays = any(len(pair & set(alleles)) == 1 < len(pair) for pair in genotypes)
        if len(alleles) > 1 and all(pair in genotypes for pair in pairs):
            if strays and alleles[0].isdigit():
                continue  # s10, s11, s12, ... are merely numbered.
            if strays:
                raise InputError(
                    f"{listing([header[columns[0]] for columns in genotypes.values()])} may be"
                    " genotypes of more than two alleles, with some left out; choose with --columns"
                )
            found += _choices(alleles, [genotypes[pair] for pair in pairs])
    return found


def _choices(alleles: Sequence[str], columns: Sequence[Sequence[int]]) -> list[Genotypes]:
    """Where names repeat, the first of each make one choice, the second another, and so on."""
    repeats = max(map(len, columns)) if all(columns) else 0
    return [
        Genotypes(alleles, [[same[min(turn, len(same) - 1)]] for same in columns])
        for turn in range(repeats)
    ]


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name).lower()
