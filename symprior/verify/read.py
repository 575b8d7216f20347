"""Reading claims and assumptions, given as text or as SymPy objects."""

import numbers
import re
from collections.abc import Iterable
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import sympy as sp

from symprior.algebra import parse
from symprior.errors import InputError, UnsupportedError
from symprior.exact import rational
from symprior.verify.facts import Fact, Region, Relation, Statement, ordered, symbolic
from symprior.verify.functions import KNOWN, is_undefined, substitute

_HELD = {
    "abs": sp.Abs,
    "sign": sp.sign,
    "floor": sp.floor,
    "ceiling": sp.ceiling,
    "factorial": sp.factorial,
    "trigamma": partial(sp.polygamma, 1),
}
_PLAIN = ("sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh", "erf", "erfc")
_PAIRS = {"beta": sp.beta, "binomial": sp.binomial, "max": sp.Max, "min": sp.Min}
_FUNCTIONS = {
    **parse.FUNCTIONS,
    "ln": sp.log,
    **{name: partial(function, evaluate=False) for name, function in (_HELD | _PAIRS).items()},
    **{name: getattr(sp, name) for name in _PLAIN},
}
_SIGNS = ("=", "!=", "<", "<=", ">", ">=")
_NAMES = rf"{parse.NAME.pattern}(?:\s*,\s*{parse.NAME.pattern})*"
_WORDS = re.compile(
    rf"({_NAMES})(?:\s*:\s*|\s+(?:(?:is|are|in)\s+)?(?:an?\s+)?)(positive|negative|non-?negative|nonzero)?"
    r"\s*(integers?|whole|real|[ZℤRℝ])?"
)
_BY_WORD: dict[str, tuple[int, Relation]] = {
    "positive": (1, ">"),
    "negative": (-1, ">"),
    "nonnegative": (1, ">="),
    "nonpositive": (-1, ">="),
    "nonzero": (1, "!="),
}


class Link(NamedTuple):
    """One relation of a chain, as it was written."""

    left: sp.Expr
    sign: str
    right: sp.Expr

    def oriented(self) -> tuple[sp.Expr, sp.Expr, Relation]:
        """Return the sides, the larger first, in the basic functions."""
        left, right = substitute(self.left, {}), substitute(self.right, {})
        if self.sign in ("<", "<="):
            return right, left, ">" if self.sign == "<" else ">="
        return left, right, self.sign  # type: ignore[return-value]

    def fact(self) -> Fact:
        left, right, relation = self.oriented()
        return Statement(left - right, relation)


class _Reader(parse.Reader):
    """The expression reader, with functions of two arguments and lists of relations."""

    def __init__(self, text: str) -> None:
        super().__init__(text, _FUNCTIONS)

    def call(self, name: parse.Token) -> sp.Expr:
        if name.text not in _PAIRS:
            return super().call(name)
        arguments = self.arguments(")")
        if len(arguments) != 2 or any(isinstance(argument, tuple) for argument in arguments):
            self.fail(f"{name.text} takes two arguments", name)
        return _PAIRS[name.text](*arguments, evaluate=False)

    def links(self) -> list[Link]:
        """Read `0 < p < 1`, `a, b > 0` or `a > 0, b > 1`."""
        groups, signs = [[self.expression()]], []
        while self.accept(","):
            groups[0].append(self.expression())
        while self.token.text in _SIGNS:
            signs.append(self.advance().text)
            groups.append([self.expression()])
        if not signs:
            self.unexpected("expected one of = != < <= > >=")
        links = [
            Link(left, sign, right)
            for sign, pair in zip(signs, pairwise(groups), strict=True)
            for left in pair[0]
            for right in pair[1]
        ]
        if self.accept(",") or self.accept("and"):
            return links + self.links()
        self.finish()
        return links


def expression(value: object) -> sp.Expr:
    """Return text, a number or a SymPy expression in plain symbols and exact numbers."""
    if isinstance(value, str):
        reader = _Reader(value)
        result = reader.expression()
        reader.finish()
        return result
    if not isinstance(value, sp.Expr) or isinstance(value, sp.MatrixBase):
        return symbolic(rational(value, "a side of the claim"))
    if is_undefined(value):
        raise InputError(f"{value} is not a finite real expression")
    for part in sp.preorder_traversal(value):
        if not (part.is_Atom or isinstance(part, (sp.Add, sp.Mul, sp.Pow, *KNOWN))):
            raise UnsupportedError(f"the checker does not know the function {part.func.__name__}")
    plain = {x: sp.Symbol(x.name) for x in value.free_symbols if x != sp.Symbol(x.name)}
    plain |= {x: expression(float(x) if x._prec <= 53 else str(x)) for x in value.atoms(sp.Float)}
    return substitute(value, plain)


def links(claim: object) -> list[Link]:
    """Read a relation or a chain of them."""
    if isinstance(claim, str):
        return _Reader(claim).links()
    if isinstance(claim, sp.And):
        return [link for part in claim.args for link in links(part)]
    if isinstance(claim, sp.Rel):
        return [Link(expression(claim.lhs), claim.rel_op.replace("==", "="), expression(claim.rhs))]
    if claim is sp.true or claim is sp.false:
        return [Link(sp.S.Zero, "=" if claim else "!=", sp.S.Zero)]
    raise InputError(f"expected a relation such as 'a > 0', not {claim!r:.60}")


def region(assumptions: Iterable[object], objects: Iterable[object] = ()) -> Region:
    """Read assumptions, and add those that the symbols of SymPy objects carry themselves."""
    facts: list[Fact] = []
    integers: set[sp.Expr] = set()

    def describe(x: sp.Symbol, words: Iterable[str | None]) -> None:
        for word in words:
            if word in _BY_WORD:
                facts.append(Statement(_BY_WORD[word][0] * x, _BY_WORD[word][1]))
            elif word in ("integer", "integers", "whole", "Z", "ℤ"):
                integers.add(x)

    assumptions = list(assumptions)
    for item in (*assumptions, *objects):
        for x in ordered(item.free_symbols) if isinstance(item, sp.Basic) else ():
            describe(sp.Symbol(x.name), (word for word, is_so in x.assumptions0.items() if is_so))
    for item in assumptions:
        text = (
            re.sub(r"^integer\((.*)\)$", r"\1 integer", item.strip())
            if isinstance(item, str)
            else ""
        )
        if (words := _WORDS.fullmatch(text.replace("∈", " in "))) and (words[2] or words[3]):
            for name in words[1].split(","):
                describe(expression(name), ((words[2] or "").replace("-", ""), words[3]))
        else:
            facts += [link.fact() for link in links(item)]
    return Region((), frozenset(integers)).where(*facts)


def listed(assume: object) -> list[object]:
    """Accept one assumption where a list of them is expected."""
    if assume is None:
        return []
    single = isinstance(assume, str | sp.Basic | numbers.Number) or not isinstance(assume, Iterable)
    return [assume] if single else list(assume)  # type: ignore[call-overload]
