"""A derivation that one can follow, and its rendering as text, Markdown or LaTeX."""

import textwrap
from collections.abc import Callable
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, Literal, TypeAlias

import sympy as sp

from symprior.algebra.deadline import bounded
from symprior.algebra.printing import escape_latex, escape_markdown, latex, text
from symprior.errors import InputError
from symprior.model.declaration import Statement
from symprior.model.values import listing

FORMATS = ("text", "latex", "markdown")
_PAGE_WIDTH = 58  # characters of a formula, about


@dataclass(frozen=True)
class Label:
    """A symbol of the exposition, as opposed to one of the user's."""

    text: str
    latex: str


@dataclass(frozen=True)
class Equation:
    left: Any
    right: Any
    sign: Literal["=", "∝"] = "="


@dataclass(frozen=True)
class Relations:
    """Relations that belong on one line."""

    items: tuple[sp.Rel, ...]


Line: TypeAlias = Equation | Statement | Relations | sp.Rel


@dataclass(frozen=True)
class Step:
    words: str
    lines: tuple[Line, ...] = ()
    about: tuple[sp.Symbol, ...] = ()  # for the {} in the words

    def prose(self, escape: Callable[[str], str], show: Callable[[sp.Symbol], str]) -> str:
        before, _, after = self.words.partition("{}")
        return escape(before) + listing(list(map(show, self.about))) + escape(after)


@dataclass(frozen=True)
class Section:
    title: str
    steps: tuple[Step, ...]


@dataclass(frozen=True, repr=False)
class Derivation:
    """Prints as text, and shows as mathematics in Jupyter."""

    title: str
    sections: tuple[Section, ...]

    @bounded
    def render(self, format: str = "text") -> str:
        """Return the derivation as "text", "markdown" or "latex" (a fragment, for amsmath)."""
        if format not in FORMATS:
            raise InputError(f"{format} is not a format; there are {', '.join(FORMATS)}")
        heading, step = {
            "text": (_text_heading, _text_step),
            "markdown": (_markdown_heading, _markdown_step),
            "latex": (_latex_heading, _latex_step),
        }[format]
        pieces = [heading(" ".join(self.title.split()), 1)]
        for section in self.sections:
            pieces += [heading(section.title, 2), *map(step, section.steps)]
        return "\n\n".join(pieces)

    def __repr__(self) -> str:
        return self.render()

    def _repr_markdown_(self) -> str:
        return self.render("markdown")


def line_text(line: Line) -> str:
    if isinstance(line, Relations):
        return ",  ".join(map(text, line.items))
    if not isinstance(line, Equation):
        return str(line) if isinstance(line, Statement) else text(line)
    left = line.left.text if isinstance(line.left, Label) else text(line.left)
    start = f"{left} {line.sign} "
    if isinstance(line.right, sp.MatrixBase):
        rows = [[text(entry) for entry in row] for row in line.right.tolist()]
        width = max(len(entry) for row in rows for entry in row) if len(rows) < 4 else 0
        shown = (f"[{',  '.join(entry.ljust(width) for entry in row)}]" for row in rows)
        return start + ("\n" + " " * len(start)).join(shown)
    if isinstance(line.right, sp.Piecewise):
        indent = " " * len(start)
        cases = [
            f"{text(x)}\n{indent}    {'otherwise' if c is sp.true else f'if {text(c)}'}"
            for x, c in line.right.args
        ]
        return start + f"\n{indent}".join(cases)
    top, bottom = sp.fraction(line.right) if line.right.is_Mul else (line.right, sp.S.One)
    if bottom != 1 and len(start + text(line.right)) > 92:
        above, below = (f"({text(x)})" if x.is_Add else text(x) for x in (top, bottom))
        return f"{start}{above}\n{' ' * len(left)} / {f'({below})' if bottom.is_Mul else below}"
    return start + text(line.right)


def line_latex(line: Line) -> str:
    def show(item: Any) -> str:
        if isinstance(item, tuple):
            return latex(sp.Matrix(item))
        return item.latex if isinstance(item, Label) else latex(item)

    if isinstance(line, Statement):
        left, arguments = (r",\ ".join(map(show, side)) for side in (line.left, line.arguments))
        return rf"{left} \sim \mathrm{{{escape_latex(line.family.name)}}}\left({arguments}\right)"
    if isinstance(line, Equation):
        sign = r"\propto" if line.sign == "∝" else "="
        rows = _latex_rows(line.right)
        if len(rows) == 1:
            return f"{show(line.left)} {sign} {rows[0]}"
        joined = r" \\ &\quad\times ".join(rows)
        return rf"\begin{{aligned}} {show(line.left)} &{sign} {joined} \end{{aligned}}"
    return r",\quad ".join(map(latex, line.items if isinstance(line, Relations) else [line]))


def _latex_rows(product: sp.Expr) -> list[str]:
    """Break a long product into fractions that each fit a page."""
    if not getattr(product, "is_Mul", False):
        return [latex(product)]
    sides = []
    for side in sp.fraction(product):
        rows, width = [sp.S.One], 0
        for factor in side.as_ordered_factors():
            own = len(text(factor).replace("gamma", "G").replace("*", ""))
            if width and width + own > _PAGE_WIDTH:
                rows, width = [*rows, sp.S.One], 0
            rows[-1], width = rows[-1] * factor, width + own
        sides.append(rows)
    if max(map(len, sides)) == 1:
        return [latex(product)]
    pairs = zip_longest(*sides, fillvalue=sp.S.One)
    return [
        latex(top)
        if bottom == 1 and not top.is_Add
        else rf"\frac{{{latex(top)}}}{{{latex(bottom)}}}"
        for top, bottom in pairs
    ]


def _inline(symbol: sp.Symbol) -> str:
    return f"${latex(symbol)}$"


def _text_heading(title: str, level: int) -> str:
    return f"{title}\n{'=-'[level - 1] * len(title)}"


def _text_step(step: Step) -> str:
    lines = (textwrap.indent(line_text(line), "    ") for line in step.lines)
    return "\n".join([textwrap.fill(step.prose(str, text), 96), *lines])


def _markdown_heading(title: str, level: int) -> str:
    return f"{'#' * level} {escape_markdown(title)}"


def _markdown_step(step: Step) -> str:
    return "\n\n".join(
        [step.prose(escape_markdown, _inline), *(f"$${line_latex(x)}$$" for x in step.lines)]
    )


def _latex_heading(title: str, level: int) -> str:
    return f"\\{'sub' * (level - 1)}section*{{{escape_latex(title)}}}"


def _latex_step(step: Step) -> str:
    body = " \\\\\n".join(f"  {line_latex(line)}" for line in step.lines)
    return step.prose(
        escape_latex, _inline
    ) + f"\n\\begin{{gather*}}\n{body}\n\\end{{gather*}}" * bool(body)
