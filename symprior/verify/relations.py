"""Checking an identity or an inequality: look for a counterexample, and look for a proof."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from typing import TypeVar

import sympy as sp
from sympy.polys.polyerrors import BasePolynomialError

from symprior import limits
from symprior.algebra.deadline import within
from symprior.errors import InputError, UnsupportedError
from symprior.verify import read, wording
from symprior.verify.facts import Fact, Region, Statement, negation
from symprior.verify.functions import GAMMAS, domain
from symprior.verify.prove import DEPTH, is_empty, prove
from symprior.verify.search import Search
from symprior.verify.verdict import Verdict, weakest

T = TypeVar("T")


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
            links, text = read.links(left), wording.text(left)
        else:
            sign = relation.replace("==", "=")
            links = [read.Link(read.expression(left), sign, read.expression(right))]
            text = f"{wording.text(left)} {sign} {wording.text(right)}"
        region, latex = read.region(assumptions, (left, right)), wording.latex(links)
        if assumptions:
            text += ", for " + ", ".join(map(wording.text, assumptions))
            latex += r"\quad\text{for }" + wording.latex_region(region)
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
    """Alternate search and proof, cheap before costly, each within a share of the time."""
    if (sides := _attempt(seconds / 4, link.oriented)) is None:
        return replace(blank, reason="It holds a number too large to work with.")
    left, right, relation = sides
    region = region.where(*(need for fact in region.facts for need in domain(fact.expression)))
    goal, defined = Statement(left - right, relation), region.where(*domain(sp.Tuple(left, right)))
    search = Search(left, right, relation, region)

    def proof(fact: Fact, depth: int, share: float) -> bool:
        return not search.found and bool(
            _attempt(seconds * share, lambda: prove(fact, defined, depth))
        )

    _attempt(seconds / 8, search.quick)
    if not (search.found or search.agreements):
        if _attempt(seconds / 16, lambda: is_empty(region)):
            raise InputError("the assumptions contradict each other, so they allow no point")
        if _attempt(seconds / 16, lambda: is_empty(defined)):
            return replace(blank, reason="Its sides are nowhere both real under the assumptions.")
    proved = proof(goal, 1, 1 / 6)
    scope = None if search.found else _attempt(seconds / 16, lambda: _scope(left, right, region))
    # A proof says nothing of points where only one side is real, so those are searched for.
    if not (proved and scope):
        _attempt(seconds / 4, search.thorough)
    proved = proved or proof(goal, DEPTH, 1 / 3)
    if not proved and search.near_miss and proof(negation(goal), 1, 1 / 16):
        search.found = search.near_miss
    if search.found:
        return wording.refutation(search.found, link, blank)
    general = bool(goal.expression.free_symbols or region.facts or left.free_symbols)
    if proved:
        where = (scope or "wherever both sides are real") if general else "exactly"
        reason = f"{'The sides are equal' if relation == '=' else 'It holds'} {where}."
        return replace(blank, verdict="proved", reason=reason)
    if search.agreements:
        extent = "at every point tried" if general else "to 50 digits"
        return replace(
            blank, verdict="consistent", reason=f"It holds {extent}, but no proof was found."
        )
    return replace(blank, reason="No proof was found, nor any point at which to compare the sides.")


def _scope(left: sp.Expr, right: sp.Expr, region: Region) -> str | None:
    """Say where a proof applies, if no logarithm or root can leave the reals in the region."""
    sides = sp.Tuple(left, right)
    branches = [need for need in domain(sides) if need.relation != "!="]
    branches += [Statement(p.base, ">=") for p in sides.atoms(sp.Pow) if not region.is_whole(p.exp)]
    if not all(prove(need, region, depth=1) for need in branches):
        return None
    poles = [need for need in domain(sides) if need.relation == "!="]
    poles += [Statement(call.args[-1], ">") for call in sides.atoms(*GAMMAS)]
    finite = all(prove(need, region, depth=0) for need in poles)
    return "at every point assumed" + ", apart from any poles" * (not finite)
