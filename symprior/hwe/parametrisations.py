"""Coordinates for genotype probabilities in which one measures the departure from equilibrium.

Each is defined in one direction, as in the paper's (15), (17) and (19). The other direction, the
ranges and the constraint are derived from that definition.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import sympy as sp

from symprior.algebra import printing
from symprior.algebra.parse import parse_expression
from symprior.errors import InputError, suggestion
from symprior.inference.change import inverses
from symprior.inference.kernels import simplified
from symprior.inference.ranges import surely
from symprior.verify import read
from symprior.verify.facts import Region, Statement
from symprior.verify.functions import is_undefined, substitute
from symprior.verify.sample import zeros

CELLS = p1, p2, p3 = sp.symbols("p1 p2 p3")
_BY_CELLS = {
    "D": ("p^2 + D", "2*p*(1 - p) - 2*D", "(1 - p)^2 + D"),
    "f": ("p^2 + p*(1 - p)*f", "2*p*(1 - p)*(1 - f)", "(1 - p)^2 + p*(1 - p)*f"),
}
_LINDLEY = {"beta": "log(p1/p3)/2", "alpha": "log(4*p1*p3/p2^2)/2"}


@dataclass(frozen=True)
class Parametrisation:
    """A `position` along the equilibrium curve, and a `departure` that is zero on it.

    Attributes:
        cells: p1, p2 and p3 in terms of the two coordinates.
        coordinates: The position and the departure in terms of p1, p2 and p3.
    """

    position: sp.Symbol
    departure: sp.Symbol
    cells: tuple[sp.Expr, ...]
    coordinates: tuple[sp.Expr, ...]

    @property
    def constraint(self) -> str:
        """Equilibrium as an equation in the cells, for `load(constraint=...)`."""
        return f"{printing.text(self.coordinates[1])} = 0"

    @property
    def jacobian(self) -> sp.Expr:
        """The determinant of (p1, p2) with respect to (position, departure)."""
        matrix = sp.Matrix(self.cells[:2]).jacobian([self.position, self.departure])
        return simplified(matrix.det(method="berkowitz"), Region())

    def range(self, position: object = None) -> tuple[sp.Expr, sp.Expr]:
        """Return the least and greatest departure, in general or at one position."""
        inside = Region((Statement(self.position, ">"), Statement(1 - self.position, ">")))
        lows, highs = [-sp.oo], [sp.oo]
        for cell in self.cells:
            if not surely(cell, ">", Region()):
                rising = surely(cell.diff(self.departure), ">", inside)
                (lows if rising else highs).extend(map(sp.factor, zeros(cell, self.departure)))
        if position is not None and len(lows) > 1:
            at = {self.position: read.expression(position)}
            if any(surely(-substitute(edge, at), ">=", Region()) for edge, _ in inside.facts):
                raise InputError(f"{self.position} is {position}, but must lie between 0 and 1")
            lows, highs = ([end.xreplace(at) for end in ends] for ends in (lows, highs))
        return sp.Max(*lows), sp.Min(*highs)

    def to_cells(self, position: object, departure: object) -> tuple[sp.Expr, ...]:
        """Return the exact genotype probabilities at a point, which must be within range."""
        at = {self.position: read.expression(position), self.departure: read.expression(departure)}
        cells = tuple(substitute(cell, at) for cell in self.cells)
        if any(cell.is_negative for cell in cells):
            low, high = self.range(position)
            raise InputError(
                f"{self.departure} is {departure}, but at {self.position} = {position} "
                f"must lie from {low} to {high}"
            )
        return cells

    def from_cells(self, cells: Sequence[object]) -> tuple[sp.Expr, ...]:
        """Return the position and the departure of genotype probabilities, or of counts."""
        values = [read.expression(cell) for cell in cells]
        if len(values) != 3 or any(value.is_negative for value in values) or sum(values) == 0:
            raise InputError(
                "give three genotype probabilities or counts, not negative nor all zero"
            )
        at = {cell: value / sum(values) for cell, value in zip(CELLS, values, strict=True)}
        point = tuple(substitute(coordinate, at) for coordinate in self.coordinates)
        if is_undefined(sp.Tuple(*point)):
            raise InputError(f"{self.departure} is not defined at {tuple(cells)}, on the boundary")
        return point

    def _repr_latex_(self) -> str:
        rows = (f"p_{i} &= {printing.latex(cell)}" for i, cell in enumerate(self.cells, 1))
        return r"$$\begin{aligned}" + r" \\ ".join(rows) + r"\end{aligned}$$"


@cache
def parametrisation(name: str) -> Parametrisation:
    """Return the coordinates (p, D), (p, f) or (beta, alpha), by the name of the departure."""
    if name in _BY_CELLS:
        point = sp.Symbol("p"), sp.Symbol(name)
        cells = tuple(map(parse_expression, _BY_CELLS[name]))
        # The frequency of allele A does not involve the departure, and gives the position.
        equations = [sp.expand(cells[0] + cells[1] / 2 - p1 - p2 / 2), cells[0] - p1]
        solved = next(inverses(equations, list(point)))
        return Parametrisation(*point, cells, tuple(solved[x] for x in point))
    if name != "alpha":
        mend = suggestion(name, [*_BY_CELLS, "alpha"])
        raise InputError(f"the parametrisations are D, f and alpha, not {name}{mend}")
    point = sp.Symbol("beta"), sp.Symbol("alpha")
    coordinates = tuple(map(parse_expression, _LINDLEY.values()))
    # The coordinates are linear in the logarithms of the cells, which are fixed up to a constant.
    logs = {sp.log(cell): sp.Dummy() for cell in (p1, p3)} | {sp.log(p2): sp.S.Zero}
    linear = [
        sp.expand_log(c, force=True).xreplace(logs) - x
        for c, x in zip(coordinates, point, strict=True)
    ]
    solved = sp.solve(linear, [logs[sp.log(p1)], logs[sp.log(p3)]])
    odds = [2 * sp.exp(logs[sp.log(cell)].xreplace(solved)) for cell in CELLS]
    return Parametrisation(*point, tuple(part / sp.Add(*odds) for part in odds), coordinates)
