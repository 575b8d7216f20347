"""Derivations against SymPy's general routines: python -m benchmarks.algebra"""

import math
from collections.abc import Callable, Iterator

import sympy as sp
from sympy.core.cache import clear_cache

import symprior
from benchmarks.timing import duration, seconds, table
from symprior.algebra.forms import tidy


def cold(call: Callable[[], object], repeats: int = 3) -> float:
    """Time a call that may reuse nothing from an earlier one."""
    return seconds(lambda: (clear_cache(), tidy.cache_clear(), call()), repeats)


def determinant() -> Iterator[list[object]]:
    model = symprior.load("hardy_weinberg_3")
    cells, n = model.parameters[:-1], sp.Symbol("n")
    matrix = n * (sp.diag(*(1 / p for p in cells)) + sp.ones(len(cells)) / (1 - sum(cells)))
    ours = cold(lambda: symprior.load("hardy_weinberg_3").fisher_determinant())
    theirs = cold(lambda: sp.factor(matrix.det()), repeats=1)
    yield [duration(ours), duration(theirs), f"{theirs / ours:.0f}×"]


def growth() -> Iterator[list[object]]:
    before = None
    for alleles in (3, 5, 10, 15, 20):

        def derive(alleles: int = alleles) -> None:
            model = symprior.load("hardy_weinberg", alleles=alleles)
            for method in ("uc", "jc", "klca"):
                model.closed_form(method)

        now = alleles * (alleles + 1) // 2, cold(derive)
        power = before and math.log(now[1] / before[1]) / math.log(now[0] / before[0])
        yield [alleles, now[0], duration(now[1]), f"{power:.2f}" if before else ""]
        before = now


def main() -> None:
    header = ["symprior, loading included", "`factor(Matrix.det())`", "Ratio"]
    table("The three-allele Fisher determinant", header, determinant())
    table("Deriving uc, jc and klca", ["Alleles", "Cells", "Time", "Power of the cells"], growth())


if __name__ == "__main__":
    main()
