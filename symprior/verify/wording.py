"""Claims and counterexamples, put into words and into LaTeX."""

from dataclasses import replace
from fractions import Fraction

import sympy as sp
from gmpy2 import mpz

from symprior.algebra import printing
from symprior.verify import read
from symprior.verify.enclose import decimal
from symprior.verify.facts import Region
from symprior.verify.functions import familiar
from symprior.verify.search import Counterexample
from symprior.verify.verdict import Values, Verdict

_LATEX_SIGNS = {"<=": r"\le", ">=": r"\ge", "!=": r"\ne"}
_CONSTANTS = {"pi": "acos(-1)", "π": "acos(-1)", "e": "exp(1)"}


def refutation(found: Counterexample, link: read.Link, blank: Verdict) -> Verdict:
    sides = [found.left, found.right][:: -1 if link.sign in ("<", "<=") else 1]
    left, right = ("not real" if side is None else decimal(side) for side in sides)
    point = Values({str(x): familiar(value) for x, value in found.point.items()})
    place = ", ".join(f"{name} = {text(value)}" for name, value in point.items())
    reason = f"At {place} the left" if place else "The left"
    reason += f" side is {left} and the right side is {right}"
    if left == right and found.difference is None:
        reason += "; algebra shows that they differ, by too little to compute"
    elif left == right:
        gap = decimal(found.difference, 3).lstrip("-")
        reason += ", exactly the same" if gap == "0" else f"; they differ by {gap}"
    reason += "."
    for name in sorted(point.keys() & _CONSTANTS.keys()):
        reason += (
            f" Here {name} is a variable; for the constant, assume {name} = {_CONSTANTS[name]}."
        )
    return replace(blank, verdict="refuted", reason=reason, counterexample=point)


def text(value: object) -> str:
    if isinstance(value, int | Fraction) and not isinstance(value, bool):
        value = sp.Rational(value)
    if isinstance(value, sp.Rational) and max(abs(value.p), value.q) > 10**15:
        return _long_number(value)
    if isinstance(value, sp.Basic) and _is_unprintable(value):
        return "(an expression with very long numbers)"
    if isinstance(value, sp.Basic):
        return printing.text(familiar(value)).replace("**", "^")
    return str(value).strip()


def _long_number(value: sp.Rational) -> str:
    """Write 1/1000000000000000000 as 1e-18, and other long numbers in full."""
    top, bottom = (str(mpz(number)) for number in (value.p, value.q))
    if bottom.rstrip("0") != "1":
        scale = mpz(10) ** value.q.bit_length()
        if scale % value.q:
            return f"{top}/{bottom}"
        top, bottom = str(value.p * scale // value.q), str(scale)
    digits = top.rstrip("0")
    power = len(top) - len(digits) - len(bottom) + 1
    if -len(digits.lstrip("-")) < power < 0:
        return f"{digits[:power]}.{digits[power:]}"
    return f"{digits}e{power}" if power else digits


def latex(links: list[read.Link]) -> str:
    return r",\; ".join(
        f"{_formula(link.left)} {_LATEX_SIGNS.get(link.sign, link.sign)} {_formula(link.right)}"
        for link in links
    )


def latex_region(region: Region) -> str:
    parts = []
    for expression, relation in region.facts:
        terms = sp.Add.make_args(expression)
        smaller = -sp.Add(*(term for term in terms if term.could_extract_minus_sign()))
        parts.append(latex([read.Link(expression + smaller, relation, smaller)]))
    parts += [rf"{_formula(n)} \in \mathbb{{Z}}" for n in sorted(region.integers, key=str)]
    return r",\; ".join(parts)


def _formula(expression: sp.Expr) -> str:
    if _is_unprintable(expression):
        return r"\cdots"
    return printing.latex(familiar(expression))


def _is_unprintable(expression: sp.Basic) -> bool:
    """Python refuses to print an integer of over 4,300 digits."""
    return any(max(abs(n.p), n.q).bit_length() > 10_000 for n in expression.atoms(sp.Rational))
