"""Checking an identity or an inequality: look for a counterexample, and look for a proof."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import TypeVar
from dataclasses import replace

import sympy as sp
from gmpy2 import mpz
from sympy.polys.polyerrors import BasePolynomialError

from symprior import limits
from symprior.algebra import printing
from symprior.errors import InputError, UnsupportedError
from symprior.verify import read
from symprior.verify.deadline import within
from symprior.verify.enclose import decimal
from symprior.verify.facts import Region, Statement
from symprior.verify.functions import domain, familiar
from symprior.verify.prove import is_empty, prove
from symprior.verify.search import Counterexample, Search
from symprior.verify.verdict import Values, Verdict, weakest

T = TypeVar("T")

_LATEX_SIGNS = {"<=": r"\le", ">=": r"\ge", "!=": r"\ne"}
_CONSTANTS = {"pi": "acos(-1)", "π": "acos(-1)", "e": "exp(1)"}


def check(
    left: object,
    right: object = None,
    assume: Iterable[object] | str = (),
    *,
    relation: str = "=",
    seconds: float = limits.CHECK_SECONDS,
) -> Verdict:
    """Check an identity or an inequality at every real point that the assumptions allow.

    Args:
        left: One side, as text, a number or a SymPy expression; or the whole claim, such as
            "0 < p*(1 - p) <= 1/4".
        right: The other side, unless `left` is the whole claim.
        assume: Relations such as "a > 0" or "p + q = 1", and "n integer".
        relation: What is claimed of `left` and `right`: one of = != < <= > >=.
        seconds: The processor time after which the checker settles for what it has.

    >>> check("loggamma(a + 1) - loggamma(a)", "log(a)", assume=["a > 0"]).verdict
    'proved'
    >>> check("sqrt(x^2) = x").counterexample
    {'x': -1}
    """
    if relation not in ("=", "==", "!=", "<", "<=", ">", ">="):
        raise InputError(f"the relation is {relation!r}; it must be one of = != < <= > >=")
    if not 0 < seconds < float("inf"):
        raise InputError(f"the time limit is {seconds}; it must be a positive number of seconds")
    assumptions = read.listed(assume)

    def reading() -> tuple[list[read.Link], Region, Verdict]:
        if right is None:
            links, text = read.links(left), _text(left)
        else:
            sign = relation.replace("==", "=")
            links = [read.Link(read.expression(left), sign, read.expression(right))]
            text = f"{_text(left)} {sign} {_text(right)}"
        region, latex = read.region(assumptions, (left, right)), _latex(links)
        if assumptions:
            text += ", for " + ", ".join(map(_text, assumptions))
            latex += r"\quad\text{for }" + _latex_region(region)
        return links, region, Verdict("undecided", text, "", latex=latex)

    if (claim := within(max(seconds, 2), reading)) is None:
        raise UnsupportedError("the claim holds a number or an expression too large to work with")
    links, region, blank = claim
    verdicts = []
    for link in links:
        verdicts.append(_decide(link, region, blank, seconds / len(links)))
        if verdicts[-1].verdict == "refuted":
            break
    return weakest(verdicts)


def _attempt(seconds: float, work: Callable[[], T]) -> T | None:
    """SymPy raises on some degenerate expressions; that step then finds nothing, as any may."""
    with suppress(ArithmeticError, BasePolynomialError, NotImplementedError, TypeError, ValueError):
        return within(seconds, work)
    return None


def _decide(link: read.Link, region: Region, blank: Verdict, seconds: float) -> Verdict:
    if (sides := _attempt(seconds / 4, link.oriented)) is None:
        return replace(blank, reason="It holds a number too large to work with.")
    left, right, relation = sides
    region = region.where(*(need for fact in region.facts for need in domain(fact.expression)))
    needs = domain(left) + domain(right)
    goal, defined = Statement(left - right, relation), region.where(*needs)
    search = Search(left, right, relation, region)
    _attempt(seconds / 6, search.quick)
    if not (search.found or search.agreements):
        if _attempt(seconds / 8, lambda: is_empty(region)):
            raise InputError("the assumptions contradict each other, so they allow no point")
        if _attempt(seconds / 8, lambda: is_empty(defined)):
            return replace(blank, reason="Its sides are nowhere both real under the assumptions.")

    def everywhere_real() -> bool:
        roots = [
            power.base for power in goal.expression.atoms(sp.Pow) if not region.is_whole(power.exp)
        ]
        branches = [need for need in needs if need.relation != "!="]
        branches += [Statement(base, ">=") for base in roots]
        return all(prove(need, region, depth=1) for need in branches)

    def proof(depth: int, share: float) -> bool:
        return not search.found and bool(
            _attempt(seconds * share, lambda: prove(goal, defined, depth))
        )

    proved = proof(1, 1 / 6)
    real = not search.found and _attempt(seconds / 12, everywhere_real)
    if not (proved and real):
        _attempt(seconds / 3, search.thorough)
    proved = proved or proof(4, 1 / 3)
    if search.found:
        return _refutation(search.found, link, blank)
    if proved:
        where = "at every point assumed" if real else "wherever both sides are real"
        how = "The sides are equal" if relation == "=" else "It holds"
        reason = (
            f"{how} {where}." if goal.expression.free_symbols or region.facts else f"{how} exactly."
        )
        return replace(blank, verdict="proved", reason=reason)
    if search.agreements:
        points = f"all {search.agreements} points tried" if search.agreements > 2 else "50 digits"
        agrees = "It holds at" if search.agreements > 2 else "It holds to"
        return replace(
            blank, verdict="consistent", reason=f"{agrees} {points}, but no proof was found."
        )
    return replace(blank, reason="No proof was found, nor any point at which to compare the sides.")


def _refutation(found: Counterexample, link: read.Link, blank: Verdict) -> Verdict:
    sides = [found.left, found.right][:: -1 if link.sign in ("<", "<=") else 1]
    left, right = ("not real" if side is None else decimal(side) for side in sides)
    point = Values({str(x): familiar(value) for x, value in found.point.items()})
    place = ", ".join(f"{name} = {_text(value)}" for name, value in point.items())
    reason = f"At {place} the left" if place else "The left"
    reason += f" side is {left} and the right side is {right}"
    if left == right and found.difference is not None:
        gap = decimal(found.difference, 3).lstrip("-")
        reason += ", exactly the same" if gap == "0" else f"; they differ by {gap}"
    reason += "."
    for name in sorted(point.keys() & _CONSTANTS.keys()):
        reason += (
            f" Here {name} is a variable; for the constant, assume {name} = {_CONSTANTS[name]}."
        )
    return replace(blank, verdict="refuted", reason=reason, counterexample=point)


def _text(value: object) -> str:
    if isinstance(value, sp.Rational) and max(abs(value.p), value.q) > 10**15:
        return _long_number(value)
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


def _latex(links: list[read.Link]) -> str:
    return r",\; ".join(
        f"{_formula(link.left)} {_LATEX_SIGNS.get(link.sign, link.sign)} {_formula(link.right)}"
        for link in links
    )


def _latex_region(region: Region) -> str:
    parts = []
    for expression, relation in region.facts:
        terms = sp.Add.make_args(expression)
        smaller = -sp.Add(*(term for term in terms if term.could_extract_minus_sign()))
        parts.append(_latex([read.Link(expression + smaller, relation, smaller)]))
    parts += [rf"{_formula(n)} \in \mathbb{{Z}}" for n in sorted(region.integers, key=str)]
    return r",\; ".join(parts)


def _formula(expression: sp.Expr) -> str:
    if any(max(abs(n.p), n.q).bit_length() > 10_000 for n in expression.atoms(sp.Rational)):
        return r"\cdots"
    return printing.latex(familiar(expression))
