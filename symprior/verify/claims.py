"""The claims of one source, as a script records them."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, TypeAlias

from symprior.errors import InputError
from symprior.verify.relations import check
from symprior.verify.verdict import Outcome, Verdict, weakest

# A verdict, a relation to be checked, or any nesting of these.
Evidence: TypeAlias = "Verdict | str | Iterable[Evidence]"


@dataclass(frozen=True)
class Claim:
    """One statement of a source, the checks made of it, and what they were expected to say."""

    id: str
    text: str
    source: str
    section: str
    checks: tuple[Verdict, ...]
    expected: tuple[Outcome, ...]
    note: str = ""
    condition: str = ""
    without: tuple[Verdict, ...] = ()  # show that the condition is needed
    correction: str = ""
    corrected: tuple[Verdict, ...] = ()
    example: bool = False  # The checks cover an instance of the claim, and cannot prove it all.

    @property
    def verdict(self) -> Outcome | Literal["not checked"]:
        outcome = weakest(self.checks).verdict if self.checks else "not checked"
        return "consistent" if self.example and outcome == "proved" else outcome

    @property
    def is_erratum(self) -> bool:
        return self.expected == ("refuted",)

    @property
    def surprise(self) -> str:
        """Say how the outcome differs from what the script records; empty if it does not."""
        if self.checks and self.verdict not in self.expected:
            return f"it is {self.verdict}, but was recorded as {' or '.join(self.expected)}"
        if not all(self.corrected):
            return f"its correction is {weakest(self.corrected).verdict}"
        if any(verdict.verdict != "refuted" for verdict in self.without):
            return "it is not refuted without its condition"
        return ""


@dataclass(repr=False)
class Claims:
    """Records the claims of a paper in order, for `symprior verify` to report.

    Wherever a method takes checks, each is a verdict, a list of them, or the text of a relation,
    which is checked under `assume`.
    """

    title: str
    claims: list[Claim] = field(default_factory=list)
    exhibits: list[tuple[str, str]] = field(default_factory=list)
    _section: str = ""

    def __repr__(self) -> str:
        return f"Claims({self.title!r}), with {len(self.claims)} recorded"

    def section(self, name: str) -> None:
        """File the claims that follow under this heading."""
        self._section = name

    def holds(
        self,
        id: str,
        text: str,
        *checks: Evidence,
        assume: Iterable[str] | str = (),
        condition: str = "",
        without: Evidence = (),
        note: str = "",
        example: bool = False,
        expect: Literal["proved", "consistent"] | None = None,
    ) -> Claim:
        """Record a claim that should stand.

        Args:
            condition: What the claim needs and the source leaves unsaid; `checks` assume it.
            without: Checks made without that condition, which should be refuted.
            example: The checks cover only an instance, so the claim is at best "consistent".
            expect: The verdict to insist on. By default, either of the two will do.
        """
        if expect not in (None, "proved", "consistent"):
            raise InputError(f"{id}: expect is {expect!r}, but must be 'proved' or 'consistent'")
        expected: tuple[Outcome, ...] = (expect,) if expect else ("proved", "consistent")
        found, needed = _verdicts(id, checks, assume), tuple(_flattened(without, ()))
        claim = Claim(id, text, self.title, self._section, found, expected, note, condition, needed)
        return self._add(replace(claim, example=example))

    def erratum(
        self,
        id: str,
        text: str,
        *checks: Evidence,
        correction: str,
        corrected: Evidence,
        assume: Iterable[str] | str = (),
        note: str = "",
    ) -> Claim:
        """Record a known error: `checks` should refute it, and `corrected` should all hold."""
        found, mended = _verdicts(id, checks, assume), _verdicts(id, corrected, assume)
        claim = Claim(id, text, self.title, self._section, found, ("refuted",), note)
        return self._add(replace(claim, correction=correction, corrected=mended))

    def unchecked(self, id: str, text: str, why: str) -> Claim:
        """List a claim that no computation here settles."""
        return self._add(Claim(id, text, self.title, self._section, (), (), why))

    def exhibit(self, title: str, markdown: str) -> None:
        """Add a table or a figure to the Markdown report."""
        self.exhibits.append((title, markdown))

    def _add(self, claim: Claim) -> Claim:
        if any(other.id == claim.id for other in self.claims):
            raise InputError(f"two claims have the id {claim.id}")
        self.claims.append(claim)
        return claim


def _verdicts(id: str, evidence: Evidence, assume: Iterable[str] | str) -> tuple[Verdict, ...]:
    verdicts = tuple(_flattened(evidence, assume if isinstance(assume, str) else list(assume)))
    if not verdicts:
        raise InputError(f"{id} has nothing to check; list it with unchecked()")
    return verdicts


def _flattened(evidence: Evidence, assume: Iterable[str] | str) -> Iterator[Verdict]:
    if isinstance(evidence, Verdict):
        yield evidence
    elif isinstance(evidence, str):
        yield check(evidence, assume=assume)
    elif isinstance(evidence, Iterable):
        for part in evidence:
            yield from _flattened(part, assume)
    else:
        raise InputError(f"expected a verdict or the text of a relation, not {evidence!r:.60}")
