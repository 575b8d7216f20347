"""Every feature at three sizes, from Python and the shell: python -m benchmarks.interfaces

Python times are CPU times with libraries imported, and include loading the model. Command times
are by the clock, and include starting Python.
"""

import contextlib
import io
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.algebra import cold
from benchmarks.timing import command_seconds, duration, table
from symprior.cli import main as run

Job = tuple[str, Callable[[int], list[object]], tuple[int, int, int]]


def _genotypes(people: int, method: str, *more: object) -> list[object]:
    counts = f"x={people // 16},{people * 6 // 16},{people * 9 // 16}"
    return ["bayes-factor", "hardy_weinberg", counts, "m=1/2", "--method", method, *more]


def _claims(folder: Path, count: int) -> Path:
    lines = ["from symprior.verify import Claims", "paper = Claims('Powers')"]
    lines += [
        f"paper.holds('{k}', '', 'log((x + {k})^2) = 2*log(x + {k})', assume='x > 0')"
        for k in range(count)
    ]
    (path := folder / f"claims{count}.py").write_text("\n".join(lines))
    return path


def _markers(folder: Path, count: int) -> Path:
    chance = np.random.default_rng(count)
    p = chance.random(count)
    counts = chance.multinomial(2504, np.column_stack([p * p, 2 * p * (1 - p), (1 - p) ** 2]))
    np.savetxt(path := folder / f"{count}.csv", counts, "%d", ",", header="AA,AB,BB", comments="")
    return path


def jobs(folder: Path) -> list[Job]:
    def alleles(k: int) -> list[object]:
        return ["hardy_weinberg", "--alleles", k]

    def linkage(n: int, method: str) -> list[object]:
        return ["bayes-factor", "linkage", f"x={6 * n},{n},{n},{2 * n}", "m=1", "--method", method]

    def proportions(k: int) -> list[object]:
        values = ["x=3000", "n=10000", "a=1", "b=1"]
        return ["bayes-factor", "two_proportions", "--groups", k, *values, "--method=kl"]

    people, cells = (100, 10**5, 10**6), (2, 6, 20)
    return [
        ("`derive`; alleles", lambda k: ["derive", *alleles(k)], cells),
        (
            "`generate` C; alleles",
            lambda k: ["generate", *alleles(k), "--target=c", "--out", folder],
            cells,
        ),
        ("`klca`; people", lambda n: _genotypes(n, "klca"), people),
        (
            "`klca`, 10^9 people; digits",
            lambda n: _genotypes(10**9, "klca", "--digits", n),
            (15, 200, 10_000),
        ),
        *(
            (f"`{m}`; people", lambda n, m=m: _genotypes(n, m), people)
            for m in ("kl", "klca-exact", "predictive", "delta")
        ),
        (
            "`kl`; alleles",
            lambda k: ["bayes-factor", *alleles(k), "x=5", "m=1", "--method=kl"],
            (3, 4, 13),
        ),
        ("`kl`, equal proportions; groups", proportions, (2, 6, 60)),
        *(
            (f"`{m}`, linkage; tens of offspring", lambda n, m=m: linkage(n, m), (2, 100, 1000))
            for m in ("jc", "kl")
        ),
        (
            "`check`; degree",
            lambda n: ["check", f"(x + 1)^{n}*(x - 1)^{n} = (x^2 - 1)^{n}"],
            (2, 10, 100),
        ),
        ("`verify`; claims", lambda n: ["verify", _claims(folder, n)], (5, 100, 1000)),
        ("`hwe`; people", lambda n: ["hwe", n // 4, n // 2, n // 4], people),
        (
            "`hwe FILE`; markers",
            lambda n: ["hwe", _markers(folder, n), "--out", folder / "out.tsv"],
            (1000, 10**5, 10**6),
        ),
    ]


def _both(arguments: list[object]) -> str:
    words = list(map(str, arguments))
    command = command_seconds(sys.executable, "-m", "symprior", *words, repeats=1)
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
        python = cold(lambda: run(words), repeats=2 if command < 3 else 1)
    return f"{duration(python)} / {duration(command)}"


def start_up() -> Iterator[list[object]]:
    unit = command_seconds(sys.executable, "-c", "import sympy", repeats=5)
    yield ["`import sympy`", duration(unit), "1"]
    for line in ("--help", "derive hardy_weinberg", "hwe 31 38 31"):
        own = command_seconds(sys.executable, "-m", "symprior", *line.split(), repeats=5)
        yield [f"`symprior {line}`", duration(own), f"{own / unit:.2g}"]


def main() -> None:
    table("Starting", ["Command", "Time", "Against `import sympy`"], start_up())
    with tempfile.TemporaryDirectory() as folder:
        rows = (
            [name, ", ".join(map(str, sizes)), *(_both(arguments(size)) for size in sizes)]
            for name, arguments, sizes in jobs(Path(folder))
        )
        table("Python / command", ["Job; what grows", "Sizes", "Small", "Usual", "Large"], rows)


if __name__ == "__main__":
    main()
