"""Jeffreys's scale of evidence, as in the paper's section 4.3."""

from bisect import bisect_left

# Upper ends, inclusive, of the first three classes of log10 B10 = -log10 B01.
BOUNDS = (0.5, 1.0, 2.0)
CLASSES = ("none", "substantial", "strong", "decisive")


def against(log10_bf01: float) -> int:
    """Return the index in CLASSES of the evidence against equilibrium: the paper's class less 1."""
    return bisect_left(BOUNDS, -log10_bf01)


def in_words(log10_bf01: float) -> str:
    """Say which model a Bayes factor favours, and how strongly."""
    if log10_bf01 == 0:
        return "favours neither model"
    strength = against(-abs(log10_bf01))
    side = "for" if log10_bf01 > 0 else "against"
    return f"{CLASSES[strength] if strength else 'negligible'} evidence {side} equilibrium"
