"""The report on some claims, with surprises and errata first: as text, Markdown or JSON."""

import json
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from symprior.algebra.printing import escape_markdown
from symprior.verify.claims import Claim, Claims
from symprior.verify.verdict import Verdict

_WIDTH = 100
_ORDER = ("proved", "consistent", "refuted", "undecided", "not checked")


@dataclass(frozen=True)
class Report:
    sources: tuple[Claims, ...]

    @property
    def claims(self) -> list[Claim]:
        """Every claim, in the order of the report."""
        return [claim for _, group in self._groups() for claim in group]

    @property
    def passed(self) -> bool:
        """Whether every verdict is the one that its script records."""
        return not any(claim.surprise for claim in self.claims)

    def __getitem__(self, id: str) -> Claim:
        return {claim.id: claim for claim in self.claims}[id]

    def summary(self) -> str:
        claims = self.claims
        counts = Counter(str(claim.verdict) for claim in claims)
        parts = ", ".join(f"{counts[name]} {name}" for name in _ORDER if counts[name])
        surprises = sum(bool(claim.surprise) for claim in claims)
        ending = f"{surprises} not as recorded." if surprises else "All are as recorded."
        return f"{len(claims)} claim{'s' * (len(claims) != 1)}: {parts}. {ending}"

    def _groups(self) -> list[tuple[str, list[Claim]]]:
        claims = [claim for source in self.sources for claim in source.claims]
        expected = [claim for claim in claims if not claim.surprise]
        standing = [claim for claim in expected if claim.checks and not claim.is_erratum]
        groups = [
            ("Not as recorded", [claim for claim in claims if claim.surprise]),
            ("Errata", [claim for claim in expected if claim.is_erratum]),
            *((heading, list(group)) for heading, group in groupby(standing, _heading)),
            ("Not checked", [claim for claim in claims if not claim.checks]),
        ]
        return [(heading, group) for heading, group in groups if group]

    def text(self, details: bool = False) -> str:
        """The report for a terminal. It shows the checks of false claims, or with `details` all."""
        lines, margin = [], max((len(claim.id) for claim in self.claims), default=0) + 2
        for heading, group in self._groups():
            lines.append(heading)
            for claim in group:
                label = f"  {claim.id:{margin}}{claim.verdict:13}"
                shown = details or claim.is_erratum or bool(claim.surprise)
                for i, line in enumerate([claim.text, *_remarks(claim, shown)]):
                    indent = " " * len(label)
                    lines += textwrap.wrap(
                        line,
                        _WIDTH,
                        initial_indent=indent if i else label,
                        subsequent_indent=indent + "  " * bool(i),
                        break_long_words=False,
                    )
            lines.append("")
        return "\n".join([*lines, self.summary()])

    def markdown(self) -> str:
        lines = ["# Report on the claims", "", self.summary(), ""]
        for heading, group in self._groups():
            lines += [f"## {escape_markdown(heading)}", ""]
            for claim in group:
                lines += _markdown(claim)
        for source in self.sources:
            for title, body in source.exhibits:
                lines += [f"## {escape_markdown(title)}", "", body, ""]
        return "\n".join(lines).rstrip()

    def json(self) -> str:
        return json.dumps(list(map(_record, self.claims)), indent=2, ensure_ascii=False)

    def __str__(self) -> str:
        return self.text()

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(self.text())

    def _repr_markdown_(self) -> str:
        return self.markdown()


def _heading(claim: Claim) -> str:
    return ": ".join(filter(None, (claim.source, claim.section)))


def _parts(claim: Claim) -> Iterator[tuple[str, str, tuple[Verdict, ...]]]:
    """Yield what there is to say of a claim: a label, its words and its checks."""
    if claim.surprise:
        yield "Unexpected", f"{claim.surprise}.", ()
    if claim.condition:
        yield "Condition", claim.condition, ()
    yield "Checked on an example" * claim.example, "", claim.checks
    if claim.without:
        yield "Without the condition", "", claim.without
    if claim.correction:
        yield "Correction", claim.correction, claim.corrected
    if claim.note:
        yield "Note" if claim.checks else "Why", claim.note, ()


def _remarks(claim: Claim, shown: bool) -> Iterator[str]:
    for label, words, checks in _parts(claim):
        if words or (label and shown):
            yield f"{label}: {words}"
        for verdict in checks if shown else ():
            yield f"- {verdict.verdict}: {verdict.claim}. {verdict.reason}"


def _markdown(claim: Claim) -> Iterator[str]:
    place = f" ({claim.section})" if claim.section and (claim.is_erratum or claim.surprise) else ""
    words = escape_markdown(f"{place}. {claim.text}")
    yield f"**{escape_markdown(claim.id)}, {claim.verdict}**{words}"
    yield ""
    for label, words, checks in _parts(claim):
        if label:
            yield from (f"*{label}:* {escape_markdown(words)}".rstrip(), "")
        if checks:
            yield from (f"- {verdict._repr_markdown_()}" for verdict in checks)
            yield ""


def _record(claim: Claim) -> dict[str, object]:
    words = ("id", "verdict", "text", "source", "section", "condition", "correction", "note")
    record: dict[str, object] = {
        name: getattr(claim, name) for name in words if getattr(claim, name)
    }
    record["as_recorded"] = not claim.surprise
    for name in ("checks", "without", "corrected"):
        if verdicts := getattr(claim, name):
            record[name] = [verdict.record() for verdict in verdicts]
    return record
