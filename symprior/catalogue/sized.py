"""The catalogue's models that come in any size, as the fields of a model file."""

from itertools import combinations_with_replacement, product
from typing import Any

Fields = dict[str, Any]


def _simplex(stem: str, size: int) -> tuple[list[str], list[str], list[str]]:
    """Return a simplex's cells, its free names and their ranges."""
    free = [f"{stem}{i}" for i in range(1, size)] if size > 2 else [stem]
    cells = [*free, f"(1 - {' - '.join(free)})"]
    return cells, free, [*(f"{name} > 0" for name in free), f"{' + '.join(free)} < 1"]


def _table(
    title: str, cells: dict[tuple[int, int], str], free: list[str], assume: list[str]
) -> Fields:
    joint = "_" if max(map(max, cells)) > 9 else ""
    x, p, m = ([f"{stem}{i}{joint}{j}" for i, j in cells] for stem in "xpm")
    return {
        "title": title,
        "model": [f"{', '.join(x)} ~ Multinomial({', '.join(p)})"],
        "prior": [f"{', '.join(p)} ~ Dirichlet({', '.join(m)})"],
        "submodel": [f"{name} = {value}" for name, value in zip(p, cells.values(), strict=True)],
        "free": free,
        "assume": assume,
    }


def hardy_weinberg(alleles: int = 2) -> Fields:
    q, free, assume = _simplex("q", alleles)
    cells = {
        (i + 1, j + 1): f"{q[i]}^2" if i == j else f"2*{q[i]}*{q[j]}"
        for i, j in combinations_with_replacement(range(alleles), 2)
    }
    return _table(f"Hardy–Weinberg equilibrium with {alleles} alleles", cells, free, assume)


def independence(rows: int = 2, columns: int = 3) -> Fields:
    (r, *by_row), (c, *by_column) = _simplex("r", rows), _simplex("c", columns)
    cells = {(i + 1, j + 1): f"{r[i]}*{c[j]}" for i, j in product(range(rows), range(columns))}
    free, assume = (first + second for first, second in zip(by_row, by_column, strict=True))
    return _table(f"Independence in a {rows}×{columns} table", cells, free, assume)


def _groups(title: str, groups: int, free: str, assume: list[str], **lines: str) -> Fields:
    def each(line: str) -> list[str]:
        return [line.replace("#", str(k + 1)) for k in range(groups)]

    fields: Fields = {key: each(line) for key, line in lines.items()}
    ranges = dict.fromkeys(own for line in assume for own in each(line))
    return fields | {"title": f"Equality of {groups} {title}", "free": [free], "assume": [*ranges]}


def proportions(groups: int = 2) -> Fields:
    lines = {"model": "x# ~ Binomial(n#, p#)", "prior": "p# ~ Beta(a#, b#)", "submodel": "p# = p"}
    return _groups("proportions", groups, "p", ["0 < p < 1"], **lines)


def _rates(title: str, groups: int, model: str, size: str) -> Fields:
    lines = {"model": model, "prior": "r# ~ Gamma(a#, b#)", "submodel": "r# = rate"}
    return _groups(title, groups, "rate", ["rate > 0", f"{size}# > 0"], **lines)


def poisson_rates(groups: int = 2) -> Fields:
    return _rates("Poisson rates", groups, "x# ~ Poisson(t#*r#)", "t")


def exponential_rates(groups: int = 2) -> Fields:
    return _rates("exponential rates", groups, "y# ~ Gamma(n#, r#)", "n")
