"""The change of variables in a density, one branch of the inverse at a time."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import sympy as sp

from symprior.errors import InputError, UnsupportedError
from symprior.inference.kernels import simplified
from symprior.inference.ranges import spans, surely
from symprior.verify.facts import Region, Statement
from symprior.verify.functions import domain, is_undefined, substitute
from symprior.verify.prove import is_empty
from symprior.verify.sample import zeros


class Piece(NamedTuple):
    formula: sp.Expr
    region: Region

    @property
    def symbols(self) -> set[sp.Symbol]:
        return {*self.formula.free_symbols, *self.region.symbols}


def pushed_forward(
    piece: Piece, old: Sequence[sp.Symbol], mapping: Mapping[sp.Symbol, sp.Expr]
) -> list[Piece]:
    """Return the density of the new variables, a piece for each part that is mapped one to one."""
    forward = sp.Matrix(list(mapping.values()))
    determinant = sp.factor(forward.jacobian(old).det(method="berkowitz"))
    if surely(determinant, "=", piece.region):
        raise InputError(
            "the new variables are not free to vary independently, so they have no density"
        )
    parts = [piece.region]
    if len(old) == 1:  # Between its turning points a function is one to one.
        cuts = (determinant, *(need.expression for need in domain(forward[0])))
        parts = [
            span.region
            for span in spans(old[0], piece.region, tuple(c for c in cuts if c.has(*old)))
        ]
    pieces = [_on_branch(piece._replace(region=part), old, mapping) for part in parts]
    merged: dict[Region, sp.Expr] = {}
    for formula, region in (new for branch in pieces for new in branch):
        merged[region] = merged.get(region, 0) + formula
    return [Piece(formula, region) for region, formula in merged.items()]


def _on_branch(
    piece: Piece, old: Sequence[sp.Symbol], mapping: Mapping[sp.Symbol, sp.Expr]
) -> list[Piece]:
    needs = [need for value in mapping.values() for need in domain(value) if need.relation != "!="]
    if not all(surely(need.expression, ">=", piece.region) for need in needs):
        raise InputError("the new variables are not real throughout the support")
    signs = [
        Statement(side * u, ">")
        for u, value in mapping.items()
        for side in (1, -1)
        if surely(side * value, ">=", piece.region)
    ]
    for inverse in inverses([value - u for u, value in mapping.items()], list(old)):
        if not all(surely(substitute(inverse[x], mapping) - x, "=", piece.region) for x in old):
            continue
        facts = [Statement(substitute(e, inverse), r) for e, r in piece.region.facts]
        facts += [need for value in inverse.values() for need in domain(value)]
        region = Region((), piece.region.integers).where(*signs, *facts)
        # Only if the inverse also undoes the map in that direction is this region the image.
        if all(surely(substitute(value, inverse) - u, "=", region) for u, value in mapping.items()):
            stretch = (
                sp.Matrix([inverse[x] for x in old]).jacobian(list(mapping)).det(method="berkowitz")
            )
            formula = substitute(piece.formula, inverse) * sp.Abs(stretch, evaluate=False)
            images = (
                [s.region for s in spans(next(iter(mapping)), region)]
                if len(old) == 1
                else [_lean(region)]
            )
            return [Piece(simplified(formula, image), image) for image in images]
    raise UnsupportedError("cannot invert the change of variables on the whole support")


def inverses(
    equations: list[sp.Expr], unknowns: list[sp.Symbol]
) -> Iterator[dict[sp.Symbol, sp.Expr]]:
    if not equations:
        yield {}
    for equation in sorted(equations, key=sp.count_ops):
        for x in unknowns:
            for value in zeros(equation, x):
                rest = [sp.together(substitute(e, {x: value})) for e in equations if e != equation]
                for solved in inverses(rest, [y for y in unknowns if y != x]):
                    if not is_undefined(own := sp.factor(substitute(value, solved))):
                        yield solved | {x: own}


def _lean(region: Region) -> Region:
    """Drop the facts that the others imply, the longest first."""
    for fact in sorted(region.facts, key=lambda fact: -sp.count_ops(fact.expression)):
        rest = Region(tuple(f for f in region.facts if f != fact), region.integers)
        if fact.relation == "!=" or (surely(*fact, rest) and not is_empty(rest)):
            region = rest
    return region
