"""Expressions as text and as LaTeX. A user's name stays a name in both."""

import re
from typing import Any

import sympy as sp
from sympy.printing.latex import LatexPrinter, greek_letters_set, tex_greek_dictionary
from sympy.printing.str import StrPrinter

_LATEX_SPECIALS = {character: "\\" + character for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
}
_GREEK = dict(
    zip(
        "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ",
        "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "  # noqa: SIM905
        "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega".split(),
        strict=True,
    )
)


def _ordered_terms(total: sp.Add) -> list[sp.Expr]:
    """Put positive terms first. SymPy's own order is quadratic, and has x1_10 before x1_2."""

    def by_name(term: sp.Expr) -> tuple[bool, list[str]]:
        names = (re.sub("[0-9]+", lambda n: n[0].zfill(6), s.name) for s in term.free_symbols)
        return term.is_number, sorted(names)

    terms = total.as_ordered_terms() if len(total.args) <= 12 else sorted(total.args, key=by_name)
    return sorted(terms, key=lambda term: term.could_extract_minus_sign())


class _Text(StrPrinter):  # type: ignore[misc]
    def _print_Dummy(self, symbol: sp.Dummy) -> str:
        return str(symbol.name)

    def _print_Relational(self, relation: sp.Rel) -> str:
        sign = "=" if relation.rel_op == "==" else relation.rel_op
        return f"{self._print(relation.lhs)} {sign} {self._print(relation.rhs)}"

    def _as_ordered_terms(self, total: sp.Add, order: Any = None) -> list[sp.Expr]:
        return _ordered_terms(total)


class _Latex(LatexPrinter):  # type: ignore[misc]
    def _print_Symbol(self, symbol: sp.Symbol, style: str = "plain") -> str:
        # SymPy would read "that" as t with a hat, and pass underscores through.
        match = re.fullmatch(r"(.+?)(?:_?((?:[0-9]+_)*[0-9]+)|_([^\W_]+))?", symbol.name, re.DOTALL)
        stem, index, word = match.groups() if match else (symbol.name, None, None)
        if word:
            index = rf"\mathrm{{{_in_mathematics(word)}}}"
        stem = _GREEK.get(stem, stem)
        if stem in greek_letters_set - {"omicron"} or stem in _GREEK.values():
            stem = tex_greek_dictionary.get(stem, "\\" + stem)
        elif len(stem) > 1 or not stem.isalpha():
            stem = rf"\mathit{{{_in_mathematics(stem)}}}"
        return f"{stem}_{{{index.replace('_', ',')}}}" if index else stem

    _print_Dummy = _print_Symbol

    def _as_ordered_terms(self, total: sp.Add, order: Any = None) -> list[sp.Expr]:
        return _ordered_terms(total)


def text(expression: Any) -> str:
    return str(_Text().doprint(expression))


def latex(expression: Any) -> str:
    return str(_Latex({"mul_symbol": r"\,"}).doprint(expression))


def escape_latex(words: str) -> str:
    greek = {letter: f"$\\{name}$" for letter, name in _GREEK.items()}
    return words.translate(str.maketrans(_LATEX_SPECIALS | greek))


def _in_mathematics(name: str) -> str:
    greek = {letter: f"\\{own} " for letter, own in _GREEK.items()}
    return name.translate(str.maketrans(_LATEX_SPECIALS | greek))


def escape_markdown(words: str) -> str:
    return re.sub(r"([\\`*_$<>\[\]|#&~])", r"\\\1", words)
