"""Haldane's exact test: the law of the heterozygote count, given the allele counts.

That law is log-concave, so the outcomes no likelier than the observed one form two tails. Each is
found by bisection and summed outwards until its terms vanish, in time of order sqrt(n).
"""

import math
from bisect import bisect_left
from collections.abc import Sequence
from typing import Any

import gmpy2
import numpy as np

from symprior.hwe.counts import Counts

# Log factorials near 10^14 must still tell a tie from a near miss.
_BITS = 192
_TIE = 1e-35


def p_value(counts: Sequence[object]) -> float:
    """The probability of an outcome no likelier than `counts`. It can underflow; its log cannot."""
    return math.exp(log_p_value(counts))


def log_p_value(counts: Sequence[object]) -> float:
    """The natural log of the two-sided p-value."""
    observed = Counts.read(counts)
    rare, common = sorted(observed.alleles)
    outcomes = range(rare % 2, rare + 1, 2)
    # The first outcome that is at least as likely as the next.
    mode = bisect_left(
        outcomes, True, key=lambda het: (rare - het) * (common - het) <= (het + 1) * (het + 2)
    )
    with gmpy2.context(precision=_BITS):
        threshold = _log_probability(observed.het, rare, common)

        def as_extreme(het: int) -> bool:
            return bool(_log_probability(het, rare, common) <= threshold + _TIE)

        if as_extreme(outcomes[mode]):
            return 0.0
        total = 0.0
        for side in outcomes[mode::-1], outcomes[mode:]:
            if tail := side[bisect_left(side, True, key=as_extreme) :]:
                first = _log_probability(tail[0], rare, common)
                total += math.exp(first - threshold) * _relative_mass(tail, rare, common)
        return min(0.0, float(threshold + math.log(total)))


def _log_probability(het: int, rare: int, common: int) -> Any:
    above = ((rare + common) // 2, rare, common)
    below = (rare + common, (rare - het) // 2, het, (common - het) // 2)
    return (
        het * gmpy2.const_log2()
        + sum(gmpy2.lngamma(count + 1) for count in above)
        - sum(gmpy2.lngamma(count + 1) for count in below)
    )


def _relative_mass(tail: range, rare: int, common: int) -> float:
    """The tail's probability over that of its first outcome."""
    total = term = 1.0
    size = 64
    while len(tail) > 1 and term > 1e-22:
        steps, tail = tail[1 : size + 1], tail[size:]
        het = np.arange(steps.start, steps.stop, steps.step, dtype=np.float64)
        lower = het - 2 if steps.step > 0 else het
        rise = (rare - lower) * (common - lower) / ((lower + 1) * (lower + 2))
        terms = term * np.cumprod(rise if steps.step > 0 else 1 / rise)
        total, term, size = total + float(terms.sum()), float(terms[-1]), min(2 * size, 2**16)
    return total
