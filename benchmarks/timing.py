"""Timing and printing, shared by the benchmarks."""

import subprocess
import time
from collections.abc import Callable, Iterable, Sequence


def seconds(
    call: Callable[[], object], repeats: int = 3, clock: Callable[[], float] = time.process_time
) -> float:
    """Return the best of several timings, by default of the process's CPU time."""
    timings = []
    for _ in range(repeats):
        start = clock()
        call()
        timings.append(clock() - start)
    return min(timings)


def command_seconds(*command: object, repeats: int = 3) -> float:
    """Time a whole process by the clock."""
    words = list(map(str, command))
    return seconds(
        lambda: subprocess.run(words, check=True, capture_output=True), repeats, time.perf_counter
    )


def duration(value: float) -> str:
    scale, unit = next(pair for pair in ((1, "s"), (1e-3, "ms"), (0, "µs")) if value >= pair[0])
    return f"{value / (scale or 1e-6):.3g} {unit}"


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def heading(title: str, *header: str) -> None:
    print(f"\n### {title}\n")
    row(*header)
    print("|" + "---|" * len(header))


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, each row as soon as it is measured."""
    heading(title, *header)
    for cells in rows:
        row(*cells)
