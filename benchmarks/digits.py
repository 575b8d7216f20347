"""Reference values against the formula typed into mpmath and Arb: python -m benchmarks.digits"""

import random
from collections.abc import Callable, Iterator
from fractions import Fraction
from itertools import product
from typing import Any

import flint
import mpmath

import symprior
from benchmarks.timing import duration, seconds, table

Case = dict[str, Any]
_CHANCE = random.Random(1)


def unseen(count: int, people: int) -> list[Case]:
    """Counts and priors like Table 1's. No two runs share an input, so no cache can help."""
    cases = []
    for _ in range(count):
        x1 = _CHANCE.randint(0, people // 3)
        x2 = _CHANCE.randint(0, people // 2)
        m = {f"m{k}": Fraction(_CHANCE.randint(100, 20_000), 300) for k in (1, 2, 3)}
        cases.append({"x1": x1, "x2": x2, "x3": people - x1 - x2, **m})
    return cases


def typed(case: Case, number: Callable[[int], Any], gamma: Callable[[Any], Any]) -> Any:
    """The paper's B01 under klca, as a user would type it."""
    x1, x2, x3 = case["x1"], case["x2"], case["x3"]
    m1, m2, m3 = (number(case[k].numerator) / case[k].denominator for k in ("m1", "m2", "m3"))
    k = (m2 * (m2 + 2 * m1 + 1 + 2 * m3) + 4 * m1 * m3) / (2 * (m1 * m2 + 4 * m1 * m3 + m2 * m3))
    a, b, weight, n = k * (2 * m1 + m2), k * (2 * m3 + m2), m1 + m2 + m3, x1 + x2 + x3
    above = weight + n, a + 2 * x1 + x2, b + 2 * x3 + x2, a + b, m1, m2, m3
    below = weight, a, b, a + b + 2 * n, m1 + x1, m2 + x2, m3 + x3
    value = number(2) ** x2
    for top, bottom in zip(above, below, strict=True):
        value = value * gamma(top) / gamma(bottom)
    return value


def rows() -> Iterator[list[object]]:
    model = symprior.load("hardy_weinberg")
    for people, (digits, count) in product((100, 10**9), ((50, 300), (1_000, 20))):

        def each(call: Callable[[Case], Any], people: int = people, count: int = count) -> float:
            batches = iter([unseen(count, people) for _ in range(4)])
            return seconds(lambda: list(map(call, next(batches))), 4) / count

        def ours(case: Case, digits: int = digits) -> Any:
            result = model.bayes_factor("klca", case, digits)
            return result.value, result.log

        with mpmath.workdps(digits + 5), flint.ctx.workdps(digits + 5):
            (check,) = unseen(1, people)
            assert abs(ours(check)[0] / typed(check, mpmath.mpf, mpmath.gamma) - 1) < 1e-35
            own = each(ours)
            peers = [
                each(lambda case: typed(case, mpmath.mpf, mpmath.gamma)),
                each(lambda case: typed(case, flint.arb, flint.arb.gamma)),
            ]
        yield [
            f"{people:,}",
            digits,
            duration(own),
            *(f"{duration(t)} ({t / own:.2g}×)" for t in peers),
        ]


def main() -> None:
    header = ["People", "Digits", "symprior, value and log", "mpmath, value", "Arb, value"]
    table("One Bayes factor", header, rows())


if __name__ == "__main__":
    main()
