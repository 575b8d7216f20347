"""Testing every marker of a file."""

import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import polars as pl
from tqdm import tqdm

from symprior.errors import InputError
from symprior.hwe import evidence, inbreeding, kernel, readers, writers
from symprior.hwe.kl.quadrature import Floats
from symprior.hwe.priors import Priors
from symprior.hwe.readers.markers import (
    COUNTS,
    FLAGS,
    IDENTITY,
    PLACE,
    PROBLEM,
    PROBLEMS_SHOWN,
    RESULTS,
    Options,
)
from symprior.hwe.readers.source import opened


@dataclass
class Summary:
    """What a scan read, and how its rows came out."""

    heading: list[str]
    outcomes: Counter[str] = field(default_factory=Counter)  # by evidence class or flag
    problems: list[str] = field(default_factory=list)

    def add(self, table: pl.DataFrame, unit: str) -> None:
        outcomes = table.select(pl.coalesce("flag", "evidence_against")).to_series()
        self.outcomes.update(dict(outcomes.value_counts().rows()))
        unread = table.select(PLACE, PROBLEM).drop_nulls().head(PROBLEMS_SHOWN - len(self.problems))
        self.problems += [f"{unit} {place}: {problem}" for place, problem in unread.rows()]

    def __str__(self) -> str:
        def line(outcome: str, meaning: str = "") -> str:
            return f"  {self.outcomes[outcome]:>{len(total)},}  {outcome}{meaning}"

        total = f"{self.outcomes.total():,}"
        lines = [*self.heading, f"Evidence against equilibrium, in {total} rows:"]
        lines += map(line, evidence.CLASSES)
        if flagged := [line(flag, f": {FLAGS[flag]}") for flag in FLAGS if self.outcomes[flag]]:
            lines += ["Flagged, and given no evidence class:", *flagged]
        return "\n".join(lines + [f"    {problem}" for problem in self.problems])


def scan(
    path: Path,
    out: Path | None,
    method: str,
    priors: Priors,
    options: Options,
    observe: Callable[[pl.DataFrame], None] = lambda table: None,
) -> Summary:
    """Write the table of results for the file at `path`, showing each batch to `observe`."""
    kernel.check_method(method)
    if not priors.depends_on_counts:
        priors.doubles(method)  # Refuse a bad prior before any output.
    summary = Summary([f"Prior under the full model: {priors.title()}"])
    summary.heading.append(f"Prior under equilibrium ({method}): {priors.submodel_title(method)}")

    def tables() -> Iterator[pl.DataFrame]:
        with opened(path) as source, _progress(source.size, out) as progress:
            markers = readers.read(source, options)
            summary.heading.insert(0, f"Read {path}: {markers.description}")
            for batch in markers.batches:
                table = _tested(batch, method, priors)
                summary.add(table, markers.unit)
                observe(table)
                first = [name for name in IDENTITY if name in table.columns] + [*COUNTS, *RESULTS]
                yield table.select(*first, pl.exclude(*first, PLACE, PROBLEM))
                progress.update(source.position - progress.n)
        if set(summary.outcomes) == {"invalid"}:
            raise InputError(f"no row could be read; {summary.problems[0]}")

    try:
        writers.write(tables(), out)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return summary


def _progress(size: int, out: Path | None) -> tqdm:
    # A bar would be mixed up with a table that goes to the same terminal.
    shown = sys.stderr.isatty() and (out is not None or not sys.stdout.isatty())
    return tqdm(total=size, unit="B", unit_scale=True, leave=False, disable=not shown)


def _tested(batch: pl.DataFrame, method: str, priors: Priors) -> pl.DataFrame:
    hom_a, het, hom_b = (pl.col(name).cast(pl.Float64) for name in COUNTS)
    a, b = 2 * hom_a + het, 2 * hom_b + het
    batch = batch.with_columns(flag=_flagging(a + b == 0, "missing"))
    wanted = batch["flag"].is_null()
    logs = np.full(len(batch), np.nan)
    counts = [column.to_numpy() for column in batch.select(COUNTS).filter(wanted)]
    logs[wanted.to_numpy()] = _log_bayes_factors(counts, method, priors)
    log10, clear = pl.col("log10_bf01"), pl.col("flag").is_null()
    strength = np.searchsorted(evidence.BOUNDS, -logs / np.log(10)).clip(max=len(evidence.BOUNDS))
    return (
        batch.with_columns(
            freq_a=pl.when(clear).then(a / (a + b)),
            f=pl.when(clear & (a * b > 0)).then(inbreeding.coefficient(hom_a, het, hom_b)),
            # The last bits depend on which other markers there are, and mean nothing.
            log10_bf01=pl.Series(logs / np.log(10), nan_to_null=True).round(12),
            flag=_flagging(a * b == 0, "monomorphic"),
        )
        .with_columns(flag=_flagging(log10.is_null(), "no-prior"))
        .with_columns(evidence_against=pl.when(clear).then(pl.Series(evidence.CLASSES)[strength]))
    )


def _flagging(condition: pl.Expr, flag: str) -> pl.Expr:
    """A row keeps its first flag."""
    return pl.coalesce("flag", pl.when(condition).then(pl.lit(flag)))


def _log_bayes_factors(counts: list[Floats], method: str, priors: Priors) -> Floats:
    """Reading and writing cost more than NumPy's kernel, so loading Numba would not pay."""
    if not priors.depends_on_counts:
        return kernel.log_bayes_factors(counts, method, priors.doubles(method))
    dirichlet = priors.dirichlets(counts)
    defined = (dirichlet > 0).all(axis=0)
    columns = [*dirichlet[:, defined], *(map(float, priors.beta) if method == "given" else ())]
    kernel.check_prior(method, columns)
    logs = np.full(len(counts[0]), np.nan)
    logs[defined] = kernel.log_bayes_factors(
        [column[defined] for column in counts], method, columns
    )
    return logs
