"""Breaking generated code into lines. Lines break only inside brackets, as every target allows."""

import re
from collections.abc import Iterable, Sequence

# Leaves room, within 100 columns, for the indentation of a function's body.
WIDTH = 92
# Where to break, in order of preference.
_BREAKS = (r"(?<=,) ", r" (?=[&|]+ )", r" (?=[-+] )", r" (?=[*/] )")


def fill(before: str, value: str, after: str = "", indent: str = "    ") -> list[str]:
    """A statement around an expression, which goes in brackets over several lines if it is long."""
    if len(before + value + after) <= WIDTH:
        return [before + value + after]
    return [f"{before}(", *_broken(value, indent, indent), f"){after}"]


def listed(before: str, items: Sequence[str], after: str, indent: str = "    ") -> list[str]:
    """A list with commas, such as a signature or a call, on as many lines as it needs."""
    line = before + ", ".join(items) + after
    if len(line) <= WIDTH or not items:
        return [line]
    return [before, *_packed([*(f"{x}," for x in items[:-1]), items[-1]], indent, indent), after]


def indented(lines: Iterable[str], indent: str = "    ") -> list[str]:
    return [(indent + line).rstrip() for line in lines]


def joined(blocks: Iterable[Sequence[str]], blank_lines: int = 1) -> str:
    return ("\n" * (blank_lines + 1)).join("\n".join(block) for block in blocks)


def _broken(text: str, margin: str, indent: str) -> list[str]:
    if len(margin + text) <= WIDTH:
        return [margin + text]
    for pattern in _BREAKS:
        if len(pieces := _split(text, pattern)) > 1:
            return _packed(pieces, margin, indent)
    head, bracket, rest = text.partition("(")
    if not bracket:
        return [margin + text]
    inside, *tail = _split(rest, r"(?=\))", joint="")
    body = _broken(inside, margin + indent, indent)
    return [margin + head + bracket, *body, margin + "".join(tail)]


def _packed(pieces: Sequence[str], margin: str, indent: str) -> list[str]:
    """Short pieces share lines. If any is long, each has its own."""
    share = max(map(len, pieces)) <= WIDTH // 2
    lines: list[str] = []
    for piece in pieces:
        if share and lines and len(f"{lines[-1]} {piece}") <= WIDTH:
            lines[-1] += f" {piece}"
        else:
            lines += _broken(piece, margin, indent)
    return lines


def _split(text: str, pattern: str, joint: str = " ") -> list[str]:
    """Split where `pattern` matches and no bracket is open."""
    pieces: list[str] = []
    depth = 0
    for piece in re.split(pattern, text):
        if depth > 0:
            pieces[-1] += joint + piece
        else:
            pieces.append(piece)
        depth += piece.count("(") - piece.count(")")
    return pieces
