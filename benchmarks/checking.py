"""The checker against SymPy's simplify, and its other features: python -m benchmarks.checking"""

import sys
import time
from collections.abc import Callable, Iterator
from statistics import median

import sympy as sp
from sympy.core.cache import clear_cache

from benchmarks.timing import command_seconds, duration, seconds, table
from symprior.algebra.deadline import within
from symprior.hwe import hpd, operating
from symprior.inference import density
from symprior.verify import check, check_number, read
from tests.verify.corpus import FALSE, IDENTITIES, INEQUALITIES


def by_sympy(claim: str, assume: list[str]) -> bool:
    """Simplify, with those assumptions that a SymPy symbol can carry."""
    region = read.region(assume)
    traits: dict[sp.Expr, dict[str, bool]] = {n: {"integer": True} for n in region.integers}
    for expression, relation in region.facts:
        for side, names in ((1, ("positive", "nonnegative")), (-1, ("negative", "nonpositive"))):
            if (side * expression).is_Symbol and relation in (">", ">="):
                traits.setdefault(side * expression, {})[names[relation == ">="]] = True
    for left, sign, right in read.links(claim):
        gap = left - right
        gap = gap.xreplace(
            {x: sp.Symbol(x.name, real=True, **traits.get(x, {})) for x in gap.free_symbols}
        )
        if sp.Rel(sp.simplify(gap), 0, "==" if sign == "=" else sign) is not sp.true:
            return False
    return True


def score(
    decide: Callable[[str, list[str]], object], rows: list[tuple[str, list[str]]]
) -> list[str]:
    right, times = 0, []
    for claim, assume in rows:
        clear_cache()
        start = time.process_time()
        right += bool(decide(claim, assume))
        times.append(time.process_time() - start)
    return [f"{right} of {len(rows)}", duration(median(times)), duration(max(times))]


def claims() -> Iterator[list[object]]:
    # SymPy would expand the factorial of 10^9, and cannot be interrupted while it does.
    identities = [row for row in IDENTITIES if "10^9" not in row[0]]
    for name, rows in (("Identities", identities), ("Inequalities", INEQUALITIES)):
        yield [name, "`check`", *score(lambda c, a: check(c, assume=a).verdict == "proved", rows)]
        yield [name, "`simplify`", *score(lambda c, a: within(3, lambda: by_sympy(c, a)), rows)]
    yield [
        "False claims",
        "`check`",
        *score(lambda c, a: check(c, assume=a).verdict == "refuted", FALSE),
    ]


def features() -> Iterator[list[object]]:
    calls: dict[str, Callable[[], object]] = {
        "`check_number`": lambda: check_number("6.4e-6", 6.44e-6),
        "HPD interval for α": lambda: hpd.interval((2, 6, 92)),
        "Operating characteristics, n = 100": lambda: operating.characteristics(0.17, 0, 100, "uc"),
        "The same, n = 1,000": lambda: operating.characteristics(0.17, 0, 1000, "uc"),
        "The same, n = 6,000": lambda: operating.characteristics(0.17, 0, 6000, "uc"),
        "The same, n = 500,000, simulated": lambda: operating.characteristics(
            0.17, 0, 500_000, "uc"
        ),
    }
    for name, call in calls.items():
        yield [name, duration(seconds(call))]
    flat = density("1/s", "mu s", "s > 0").joint("1 ~ Normal(mu, s)", "3 ~ Normal(mu, s)")
    yield ["Propriety in two variables", duration(seconds(flat.propriety, repeats=1))]
    program = (sys.executable, "-m", "symprior")
    yield ["`symprior check`", duration(command_seconds(*program, "check", "exp(x) >= 1 + x"))]
    whole = command_seconds(*program, "verify", "derivations", repeats=1)
    yield ["`symprior verify derivations`", duration(whole)]


def main() -> None:
    table("Claims", ["Claims", "Tool", "Proved or refuted", "Median", "Slowest"], claims())
    table("Other features", ["Feature", "Time"], features())


if __name__ == "__main__":
    main()
