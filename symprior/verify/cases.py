"""Verdicts on what a script has computed for itself: lists of cases, and numerical results."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from symprior.errors import InputError
from symprior.verify.verdict import Values, Verdict

Case = TypeVar("Case")


def check_each(
    claim: str, cases: Iterable[Case], test: Callable[[Case], object], *, complete: bool = True
) -> Verdict:
    """Check that `test(case)` is true of every case.

    The claim is "proved" if the cases are all that it speaks of. With `complete=False` they are a
    sample, such as a grid, and it is at best "consistent".
    """
    results = [(case, bool(test(case))) for case in cases]
    if not results:
        raise InputError(f"there is no case on which to check that {claim}")
    total = len(results)
    if failures := [case for case, passed in results if not passed]:
        shown = ", ".join(map(_label, failures[:4])) + " and others" * (len(failures) > 4)
        reason = (
            f"It fails in {len(failures)} of {total} cases: {shown}."
            if total > 1
            else f"It fails for {shown}."
        )
        return Verdict("refuted", claim, reason, Values(case=_label(failures[0])))
    which = f"in all {total} cases" if total > 1 else f"for {_label(results[0][0])}"
    if complete:
        return Verdict("proved", claim, f"It holds {which}.")
    return Verdict("consistent", claim, f"It holds {which}{' tried' * (total > 1)}.")


def check_close(claim: str, first: Any, second: Any, tolerance: float = 1e-10) -> Verdict:
    """Compare two numerical results. `tolerance` is relative, and must cover both their errors."""
    gap, size = abs(first - second), max(abs(first), abs(second))
    if not gap < float("inf"):
        raise InputError(f"{claim}: the results {first} and {second} are not both finite")
    if gap <= tolerance * size:
        return Verdict(
            "consistent", claim, f"Both are {float(first):.6g}, to within {tolerance:g}."
        )
    reason = f"They are {float(first):.12g} and {float(second):.12g}."
    return Verdict("refuted", claim, reason, Values(first=first, second=second))


def _label(case: object) -> str:
    return f"({', '.join(map(_label, case))})" if isinstance(case, tuple) else str(case)
