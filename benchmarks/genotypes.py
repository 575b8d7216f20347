"""Hardy-Weinberg testing against the alternatives, on one thread: python -m benchmarks.genotypes"""

import os
import subprocess
import sys
from collections.abc import Sequence
from functools import partial
from inspect import getsource
from pathlib import Path
from tempfile import TemporaryDirectory

import cyvcf2
import exact_tests
import numba
import numpy as np
import polars as pl
from scipy.special import betaln, gammaln

from benchmarks.timing import seconds, table
from symprior import hwe

ONE_THREAD = dict.fromkeys(("POLARS_MAX_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
SYMPRIOR = [sys.executable, "-m", "symprior", "hwe"]
PANDAS = """
import sys, numpy as np, pandas as pd
from scipy.special import betaln, gammaln
{formula}
table = pd.read_csv(sys.argv[1])
x1, x2, x3 = (table[name].to_numpy() for name in ("AA", "AB", "BB"))
table["freq_a"] = p = (x1 + x2 / 2) / (x1 + x2 + x3)
table["f"] = 1 - x2 / (x1 + x2 + x3) / (2 * p * (1 - p))
table["log10_bf01"] = plain_formula(x1, x2, x3) / np.log(10)
table["evidence"] = pd.cut(-table["log10_bf01"], [-np.inf, 0.5, 1, 2, np.inf], labels=False)
table.to_csv(sys.argv[2], sep="\\t", index=False)
"""
CYVCF2 = "import sys, cyvcf2\nfor site in cyvcf2.VCF(sys.argv[1]): {}"
# The peak of the process's own memory; getrusage would report its parent's, from before the exec.
MEMORY = """
import sys
from symprior.cli import main
main(["hwe", *sys.argv[1:]])
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def plain_formula(x1, x2, x3, m=0.5, a=1.375):
    """log B01 for Beta(a, a) against Dirichlet(m, m, m), with its constants hoisted."""
    n = x1 + x2 + x3
    constant = 3 * gammaln(m) - gammaln(3 * m) - betaln(a, a)
    submodel = gammaln(a + 2 * x1 + x2) + gammaln(a + 2 * x3 + x2) - gammaln(2 * a + 2 * n)
    full = gammaln(m + x1) + gammaln(m + x2) + gammaln(m + x3) - gammaln(3 * m + n)
    return x2 * np.log(2) + submodel - full + constant


def markers(size: int, people: int, missing: float = 0.0) -> np.ndarray:
    """Genotype counts in equilibrium, at uniform allele frequencies."""
    random = np.random.default_rng(people)
    p = random.random(size)
    called = people - random.binomial(people, random.exponential(missing, size).clip(max=1))
    return random.multinomial(called, np.stack([p * p, 2 * p * (1 - p), (1 - p) ** 2], 1)).T.copy()


def run(*command: object) -> bytes:
    words = list(map(str, command))
    return subprocess.run(
        words, env=os.environ | ONE_THREAD, check=True, capture_output=True
    ).stdout


def process_seconds(*command: object) -> float:
    """The least processor time of a few runs, start-up included."""
    return seconds(partial(run, *command), clock=lambda: sum(os.times()[2:4]))


def kernel() -> None:
    def p_values(rows: list[list[int]]) -> list[float]:
        return [exact_tests.snphwe(het, hom_a, hom_b) for hom_a, het, hom_b in rows]

    threads = numba.get_num_threads()
    numba.set_num_threads(1)
    hwe.log_bayes_factor(*markers(10**5, 10))  # Load the compiled code.
    rows = []
    for people, missing in (2504, 0), (2504, 0.02), (500_000, 0), (500_000, 0.02), (10**9, 0):
        counts = markers(2 * 10**6, people, missing)
        ours = partial(hwe.log_bayes_factor, *counts)
        first = seconds(ours, repeats=1)
        times = [first, seconds(ours), seconds(partial(plain_formula, *counts))]
        times = [each / counts.shape[1] for each in times]
        sample = counts.T[: 50_000 if people < 10**9 else 2_000].tolist()
        times.append(seconds(partial(p_values, sample)) / len(sample))
        rows.append([f"{people:,}", f"{missing:.0%}", *(f"{each * 1e9:,.0f}" for each in times)])
    numba.set_num_threads(threads)
    header = ["People", "Missing", "`kl`, first call", "`kl`", "SciPy, Beta prior", "`exact-tests`"]
    table("The kernel, in nanoseconds a marker", header, rows)


def write_table(path: Path, millions: int, people: int) -> None:
    counts = pl.DataFrame(markers(10**6, people, 0.02), ["AA", "AB", "BB"], orient="col")
    with path.open("wb") as file:
        for part in range(millions):
            name = pl.format("rs{}", pl.int_range(pl.len()) + part * 10**6)
            counts.select(name.alias("id"), pl.all()).write_csv(file, include_header=not part)


def write_vcf(path: Path, sites: int, people: int) -> None:
    random = np.random.default_rng(0)
    calls = np.array([b"\t0|0", b"\t0|1", b"\t1|0", b"\t1|1"])
    samples = "\t".join(f"s{i}" for i in range(people))
    with path.with_suffix("").open("w") as file:
        print("##fileformat=VCFv4.2\n##contig=<ID=1>", file=file)
        print('##FORMAT=<ID=GT,Number=1,Type=String,Description="Genotype">', file=file)
        print(f"#CHROM\tPOS\tID\tREF\tALT\tQUAL\tFILTER\tINFO\tFORMAT\t{samples}", file=file)
        for site in range(1, sites + 1):
            genotypes = calls[[2, 1] @ (random.random((2, people)) < random.random() ** 3)]
            print(
                f"1\t{site}\trs{site}\tA\tG\t.\t.\t.\tGT{genotypes.tobytes().decode()}", file=file
            )
    plain = cyvcf2.VCF(path.with_suffix(""))
    packed = cyvcf2.Writer(str(path), plain, mode="wz1")
    for record in plain:
        packed.write_record(record)
    packed.close()
    path.with_suffix("").unlink()


def files(folder: Path) -> None:
    csv, vcf, out = folder / "counts.csv", folder / "calls.vcf.gz", folder / "out.tsv"
    python = [sys.executable, "-c"]
    rows = []

    def compare(job: str, ours: Sequence[object], rival: str, theirs: Sequence[object]) -> None:
        mine, other = process_seconds(*SYMPRIOR, *ours), process_seconds(*python, *theirs)
        rows.append([job, f"{mine:.2f}", rival, f"{other:.2f}", f"{mine / other:.2f}"])

    compare("`hwe 31 38 31`", [31, 38, 31], "`import sympy`", ["import sympy"])
    script = PANDAS.format(formula=getsource(plain_formula))
    for people in 2504, 500_000:
        write_table(csv, 1, people)
        job = f"Table, 10^6 markers of {people:,} people"
        compare(job, [csv, "--out", out], "pandas and SciPy", [script, csv, out])
    for sites, people in (50_000, 2504), (500_000, 100):
        write_vcf(vcf, sites, people)
        job = f"VCF, {sites:,} sites of {people:,} people"
        for rival, body in ("reading genotypes", "site.gt_types"), ("empty loop", "pass"):
            compare(job, [vcf, "--out", out], f"cyvcf2, {rival}", [CYVCF2.format(body), vcf])
    table("Whole commands, in seconds", ["Job", "symprior", "Other", "Its time", "Ratio"], rows)

    if sys.platform == "linux":
        write_table(csv, 10, 2504)
        peaks = [
            [kind, int(run(*python, MEMORY, csv, "--out", out.with_suffix(kind))) // 1000]
            for kind in (".tsv", ".parquet")
        ]
        table("Peak memory at 10^7 markers", ["Output", "MB"], peaks)


def false_alarms() -> None:
    rows = []
    for people in 2504, 500_000:
        random = np.random.default_rng(0)
        p = np.exp(random.uniform(np.log(0.5 / people), np.log(0.5), 400_000))
        counts = random.multinomial(people, np.stack([p * p, 2 * p * (1 - p), (1 - p) ** 2], 1)).T
        counts = counts[:, counts[2] < people]
        logs = (hwe.log_bayes_factor(*counts, method=name) for name in ("kl", "klca", "jc", "uc"))
        rows.append([f"{people:,}", *(f"{np.mean(log < -np.log(10) / 2):.2%}" for log in logs)])
    table("Markers in equilibrium with B01 < 10^-1/2", ["People", "kl", "klca", "jc", "uc"], rows)


def main() -> None:
    kernel()
    with TemporaryDirectory() as folder:
        files(Path(folder))
    false_alarms()


if __name__ == "__main__":
    main()
