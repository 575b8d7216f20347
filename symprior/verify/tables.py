"""Checking a whole printed table."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from symprior.errors import ImproperPriorError, InputError, UndefinedPriorError
from symprior.exact import DASHES
from symprior.verify.enclose import (
    decimal,
)
from symprior.verify.printed import check_number, enclosed
from symprior.verify.verdict import Values, Verdict, weakest

Cell = TypeVar("Cell")


def check_table(printed: Mapping[Cell, str], compute: Callable[[Cell], object]) -> Verdict:
    """Check every cell of a table against `compute(label)`.

    A dash claims that there is no value: that `compute` returns None, or finds the prior improper
    or undefined. The counterexample of a refuted table has the right entry for each wrong cell.
    """
    if not printed:
        raise InputError("the table has no cells")
    verdicts = {}
    for cell, text in printed.items():
        try:
            value = compute(cell)
        except (ImproperPriorError, UndefinedPriorError):
            value = None
        if str(text).translate(DASHES).strip() in ("-", "--", "_"):
            right = None if value is None else decimal(enclosed(value), 4)
            verdicts[cell] = Verdict(
                "refuted" if right else "proved", text, "", correct=right or "-"
            )
        elif value is None:
            verdicts[cell] = Verdict("refuted", text, "", correct="-")
        else:
            verdicts[cell] = check_number(text, value)
    outcome, claim = weakest(verdicts.values()).verdict, f"a table of {len(verdicts)} cells"
    if outcome == "proved":
        dashes = sum(verdict.correct == "-" for verdict in verdicts.values())
        reason = f"{len(verdicts) - dashes} numbers are correctly rounded"
        return Verdict(
            outcome, claim, reason + f", and {dashes} dashes have no value" * (dashes > 0) + "."
        )
    faults = {cell: verdict for cell, verdict in verdicts.items() if not verdict.holds}
    notes = [
        f"{cell} is printed {v.claim}"
        + (f" for {v.correct}" if v.correct else ", undecided")
        + " (truncated)" * v.truncated
        for cell, v in faults.items()
    ]
    wrong = Values({str(cell): v.correct for cell, v in faults.items() if v.verdict == "refuted"})
    return Verdict(outcome, claim, "; ".join(notes) + ".", wrong or None)
