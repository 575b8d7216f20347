"""Checking a simulated frequency against its Monte Carlo error."""

import math

from gmpy2 import mpq

from symprior.errors import InputError, UnsupportedError
from symprior.exact import rational
from symprior.verify.enclose import (
    ends,
)
from symprior.verify.printed import Printed, enclosed
from symprior.verify.verdict import Values, Verdict


def check_simulated(
    printed: object, probability: object, trials: int, level: float = 0.001
) -> Verdict:
    """Check that a printed frequency could have come from `trials` draws with this probability.

    It is "refuted" if counts that round to it, or more extreme ones, have a two-sided binomial
    probability under `level`, and otherwise "consistent". A simulation is never "proved".
    """
    from scipy.special import betainc

    number, chance = Printed.read(printed), float(ends(enclosed(probability))[0])
    if not (0 <= chance <= 1 and 0 < level < 1):
        raise InputError("the probability and the level must lie between 0 and 1")
    if (size := rational(trials, "trials")) < 1 or size.denominator != 1:
        raise InputError(f"trials is {trials}, but must be a whole number above 0")
    if abs(number.place) > 100:
        raise UnsupportedError(f"{printed} is not on the scale of a frequency")
    n = int(size)
    low, high = (edge * mpq(10) ** number.place * n for edge in number.window())
    least, most = max(0, math.ceil(low)), min(n, math.floor(high))
    claim = f"{printed} in {n:,} simulations"
    centre, spread = 100 * chance, 100 * math.sqrt(chance * (1 - chance) / n)
    reason = f"The probability is {centre:.4g}%, with a standard error of {spread:.2g} points"
    if least > most:
        return Verdict(
            "refuted", claim, f"No count out of {n:,} rounds to it.", Values(probability=chance)
        )
    upper = betainc(float(least), float(n - least + 1), chance) if least else 1.0
    lower = betainc(float(n - most), float(most + 1), 1 - chance) if most < n else 1.0
    if (tail := 2 * min(upper, lower)) < level:
        reason += f"; a result so far out has probability {max(tail, 1e-300):.1g} or less."
        return Verdict("refuted", claim, reason, Values(probability=chance))
    return Verdict("consistent", claim, f"{reason}.")
