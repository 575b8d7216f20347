"""The outcome of checking one claim."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, Literal, TypeAlias

from symprior.algebra.printing import escape_markdown

Outcome: TypeAlias = Literal["proved", "consistent", "refuted", "undecided"]

_WEAKEST_FIRST = ("refuted", "undecided", "consistent", "proved")


@dataclass(frozen=True)
class Verdict:
    """What was claimed, whether it is true, and on what grounds.

    Attributes:
        verdict: "proved", "consistent" (agrees numerically, no proof), "refuted" or "undecided".
        claim: The claim as text.
        reason: The grounds, in a sentence.
        counterexample: For a refuted claim, the exact value of each name. It can be indexed
            by a name or by a SymPy symbol.
        truncated: Whether a refuted printed number was cut off instead of rounded.
        correct: For a printed number, the value rounded as it was printed.
        latex: The claim as LaTeX, if it is a formula.
    """

    verdict: Outcome
    claim: str
    reason: str
    counterexample: dict[str, Any] | None = None
    truncated: bool = False
    correct: str | None = None
    latex: str | None = None

    @property
    def holds(self) -> bool:
        return self.verdict in ("proved", "consistent")

    def __bool__(self) -> bool:
        return self.holds

    def __str__(self) -> str:
        return f"{self.verdict}: {self.claim}\n  {self.reason}"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(str(self))

    def _repr_markdown_(self) -> str:
        # SymPy collects terms as it reads, so the typeset claim is not quite the written one.
        claim = (
            f"`{self.claim}`, that is ${self.latex}$" if self.latex else escape_markdown(self.claim)
        )
        return f"**{self.verdict}**: {claim}. {escape_markdown(self.reason)}"

    def about(self, subject: str) -> "Verdict":
        """Return this verdict with its claim introduced by what it concerns."""
        return replace(self, claim=f"{subject}: {self.claim}", latex=None)

    def record(self) -> dict[str, object]:
        """Return this verdict in a form that JSON can hold."""
        record: dict[str, object] = {
            "verdict": self.verdict,
            "claim": self.claim,
            "reason": self.reason,
        }
        if self.counterexample is not None:
            record["counterexample"] = {name: str(x) for name, x in self.counterexample.items()}
        if self.verdict == "refuted" and self.correct:
            record |= {"correct": self.correct, "truncated": self.truncated}
        return record


class Values(dict[str, Any]):
    """Values by name, which a SymPy symbol finds as well as its name does."""

    def __missing__(self, key: object) -> Any:
        if isinstance(key, str):
            raise KeyError(key)
        return self[str(key)]


def weakest(verdicts: Iterable[Verdict]) -> Verdict:
    """Return the verdict that decides a conjunction."""
    return min(verdicts, key=lambda verdict: _WEAKEST_FIRST.index(verdict.verdict))
