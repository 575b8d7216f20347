"""Recognising a submodel as independent simplices, rates and means, however it is written."""

import math
import random
from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations

import numpy as np
import sympy as sp

from symprior.algebra.forms import symbols_of, tidy
from symprior.algebra.linear import row_basis
from symprior.algebra.monomials import Monomial
from symprior.algebra.precision import Real
from symprior.derive.embedding import Embedding
from symprior.errors import ModelError
from symprior.model.blocks import Block, Conjugate, Gaussian, Sample, dot
from symprior.model.nesting import Nested
from symprior.model.probe import Probe

Powers = dict[tuple[int, int], dict[sp.Expr, int]]  # (block, cell) -> coordinate -> power


def is_flat(nested: Nested) -> bool:
    """Say whether the natural parameters stay in an affine space of the submodel's dimension."""
    probe = nested.probe
    changes = probe.changes(nested.restricted.natural, probe.dimension + 2)
    return probe.rank(changes) == probe.dimension


def check_identifiable(nested: Nested) -> None:
    probe = nested.probe
    if recognise(nested) is None:
        rank = probe.rank(probe.jacobian(nested.restricted.log_ratios, probe.points(1)[0]))
        if rank < probe.dimension:
            names = ", ".join(map(str, nested.variables))
            raise ModelError(
                f"submodel: its parameters ({names}) are not identifiable: they move the model in"
                f" only {rank} independent directions"
            )


@lru_cache(maxsize=256)
def recognise(nested: Nested) -> Embedding | None:
    """Return the submodel's conjugate structure, if it is a whole exponential family with one."""
    probe, restricted = nested.probe, nested.restricted
    moving = {
        b: block
        for b, block in enumerate(restricted.blocks)
        if not probe.negligible(x for row in probe.changes(block.log_ratios, 2) for x in row)
    }
    if any(len(block.samples) > 1 for block in moving.values()):
        return None
    categorical = {b: block for b, block in moving.items() if block.samples[0].fixed is None}
    simplices = _simplices(categorical, nested)
    means = _means(restricted.gaussian, nested)
    if simplices is None or means is None:
        return None
    scalars = _scalars({b: x for b, x in moving.items() if b not in categorical}, probe)
    blocks = sorted([*simplices[0], *scalars[0]], key=lambda block: _rank(block, nested))
    null = Conjugate(tuple(blocks), means[0])
    cells = _cells(restricted, null, simplices[1] | scalars[1], probe)
    if cells is None or null.dimension != probe.dimension or not _covers(null, nested):
        return None
    return Embedding(nested.full, null, cells, means[1], means[2])


def _rank(block: Block, nested: Nested) -> int:
    used = symbols_of(block.coordinates)
    return next(k for k, variable in enumerate(nested.variables) if variable in used)


def _scalars(blocks: dict[int, Block], probe: Probe) -> tuple[list[Block], Powers]:
    """Group rates that are proportional, and negative binomial chances that are equal."""
    found: list[tuple[Block, list[Real]]] = []
    powers: Powers = {}
    for b, block in blocks.items():
        fixed, order = block.samples[0].fixed, list(range(len(block.coordinates)))
        coordinates = tuple(map(tidy, block.coordinates))
        if block.shape == "rate":
            coordinates = (coordinates[0].as_independent(*probe.domain.variables, as_Add=False)[1],)
            if not probe.values(coordinates, probe.points(1))[0][0] > 0:
                coordinates = block.coordinates
        elif coordinates[1].is_Symbol:
            order.reverse()
            fixed = order.index(fixed or 0)
        own = Block(block.shape, tuple(coordinates[k] for k in order), (), (Sample((), fixed),))
        shape = [x for row in probe.changes(map(sp.log, own.coordinates), 2) for x in row]
        for other, other_shape in found:
            same_kind = (other.shape, other.samples) == (own.shape, own.samples)
            if same_kind and probe.negligible(
                x - y for x, y in zip(shape, other_shape, strict=True)
            ):
                own = other
                break
        else:
            found.append((own, shape))
        powers |= {(b, k): {c: 1} for k, c in zip(order, own.coordinates, strict=True)}
    return [block for block, _ in found], powers


def _simplices(blocks: dict[int, Block], nested: Nested) -> tuple[list[Block], Powers] | None:
    """Find simplices of whose cells the cells of multinomial blocks may be monomials.

    Each cell has a sufficient statistic. If the submodel is a product of simplices, so is the hull
    of those statistics, and a cell's powers are its distances from the hull's facets.
    """
    probe = nested.probe
    places = [(b, k) for b, block in blocks.items() for k in range(len(block.coordinates))]
    logs = [sp.log(blocks[b].coordinates[k]) for b, k in places]
    changes = dict(zip(places, probe.changes(logs, probe.dimension + 1), strict=True))
    ratios = [[x - y for x, y in zip(changes[b, k], changes[b, 0], strict=True)] for b, k in places]
    axes, statistics = row_basis(probe.mp, ratios)
    if len(axes) > probe.dimension:
        return None
    owner = np.array([b for b, _ in places])
    heights = _from_corner(np.array(statistics, float), owner) if places else np.zeros((0, 0), int)
    if heights is None:
        return None
    found = []
    powers: Powers = {place: {} for place in places}
    for group in _axis_groups(heights, owner):
        own = heights[:, group]
        degrees = {b: int(own[owner == b].sum(axis=1).max()) for b in blocks}
        last = np.array([degrees[b] for b in owner]) - own.sum(axis=1)
        facets = sorted([*own.T.tolist(), last.tolist()], reverse=True)
        b = next(b for b in blocks if degrees[b])
        weights = [[sp.Rational(h, degrees[b]) for h in np.array(f)[owner == b]] for f in facets]
        # A multinomial's mean statistic, over its total, is the simplex's own point.
        cells = _plainest([dot(row, blocks[b].coordinates) for row in weights], nested)
        for cell, facet in zip(cells, facets, strict=True):
            for place, height in zip(places, facet, strict=True):
                if height:
                    powers[place][cell] = height
        order = {variable: k for k, variable in enumerate(nested.variables)}
        cells.sort(key=lambda cell: order.get(cell, len(order)))
        found.append(Block("simplex", tuple(cells), (), (Sample((), None),)))
    return found, powers


def _from_corner(statistics: np.ndarray, owner: np.ndarray) -> np.ndarray | None:
    """Return whole coordinates along the edges at one corner of the hull, if it is simple there."""
    chance, dimension = random.Random(3), statistics.shape[1]
    slope = np.array([chance.uniform(1, 2) for _ in range(dimension)])
    steps = statistics.copy()
    for b in set(owner.tolist()):
        own = statistics[owner == b]
        steps[owner == b] -= own[np.argmin(own @ slope)]
    steps[np.abs(steps) < 1e-12] = 0
    moved = steps[steps.any(axis=1)]
    # Scaled to one height the steps fill a simplex, whose longest vector is always a vertex.
    rest, edges = moved / (moved @ slope)[:, None], []
    for _ in range(dimension):
        longest = int(np.argmax(np.linalg.norm(rest, axis=1)))
        edges.append(moved[longest])
        rest = rest - np.outer(rest @ rest[longest], rest[longest]) / (
            rest[longest] @ rest[longest]
        )
    heights = np.linalg.solve(np.array(edges).T, steps.T).T
    heights /= np.where(heights > 1e-9, heights, np.inf).min(axis=0)
    whole = np.rint(heights)
    simple = np.abs(heights - whole).max() < 1e-7 and 0 <= whole.min() <= whole.max() < 1e4
    return whole.astype(int) if simple else None


def _axis_groups(heights: np.ndarray, owner: np.ndarray) -> list[list[int]]:
    """Two edges belong to one simplex if no cell is at the far end of both."""
    groups = [[j] for j in range(heights.shape[1])]
    for b in set(owner.tolist()):
        own = heights[owner == b]
        reach = own.max(axis=0)
        for i, j in combinations(np.flatnonzero(reach), 2):
            if (own[:, i] + own[:, j]).max() < reach[i] + reach[j]:
                joined = [group for group in groups if i in group or j in group]
                groups = [g for g in groups if g not in joined] + [[k for g in joined for k in g]]
    return groups


def _plainest(cells: Sequence[sp.Expr], nested: Nested) -> list[sp.Expr]:
    """Simplify a simplex's cells, most often to the user's own symbols, without expanding them."""
    probe, variables = nested.probe, nested.variables
    values = [row[0] for row in probe.values([*cells, *variables], probe.points(1))]
    named = [
        next(
            (
                v
                for v, y in zip(variables, values[len(cells) :], strict=True)
                if probe.negligible([x - y])
            ),
            None,
        )
        for x in values[: len(cells)]
    ]
    if named.count(None) == 1:
        rest = 1 - sp.Add(*(v for v in named if v is not None))
        return [rest if v is None else v for v in named]
    return [tidy(cell) if v is None else v for v, cell in zip(named, cells, strict=True)]


def _means(
    gaussian: Gaussian, nested: Nested
) -> tuple[Gaussian, sp.ImmutableMatrix, sp.ImmutableMatrix] | None:
    """Write the normal means as design * (the submodel's means) + offset."""
    probe, means = nested.probe, sp.Matrix(len(gaussian.coordinates), 1, gaussian.coordinates)
    used = [v for v in nested.variables if v in means.free_symbols]
    slopes = means.jacobian(used) if used else sp.zeros(means.rows, 0)
    pivots = row_basis(probe.mp, probe.changes(means, probe.dimension + 1))[0]
    if len(pivots) > len(used):
        return None
    if len(pivots) == len(used) and slopes.free_symbols.isdisjoint(used):
        own, design = used, slopes
    else:
        own = [means[k] for k in pivots]
        kept = _independent_columns(slopes[pivots, :], probe)
        if len(kept) < len(pivots) or len(kept) > 4:
            return None
        design = slopes[:, kept] * slopes[pivots, kept].adjugate() / slopes[pivots, kept].det()
        design = design.applyfunc(lambda entry: _constant(entry, probe))
    offset = (means - design * sp.Matrix(len(own), 1, own)).applyfunc(lambda x: _constant(x, probe))
    return Gaussian(tuple(own)), sp.ImmutableMatrix(design), sp.ImmutableMatrix(offset)


def _independent_columns(matrix: sp.Matrix, probe: Probe) -> list[int]:
    evaluate, point = probe.evaluator(matrix.T), probe.points(1)[0]
    values = evaluate(point)
    rows = [values[k * matrix.rows : (k + 1) * matrix.rows] for k in range(matrix.cols)]
    return row_basis(probe.mp, rows)[0]


def _constant(expression: sp.Expr, probe: Probe) -> sp.Expr:
    if expression.free_symbols.isdisjoint(probe.domain.variables):
        return expression
    return probe.constant(expression, probe.evaluator([expression])(probe.points(1)[0])[0])


def _cells(
    restricted: Conjugate, null: Conjugate, powers: Powers, probe: Probe
) -> tuple[Monomial, ...] | None:
    """Confirm that each cell and rate is a constant times its monomial, and find the constant."""
    index = {c: k for k, c in enumerate(null.coordinates[: len(null.places)])}
    if len(index) < len(null.places):
        return None
    own = [powers.get(place, {}) for place in restricted.places]
    ratios = [
        cell / sp.Mul(*(c**h for c, h in monomial.items()))
        for cell, monomial in zip(restricted.coordinates, own, strict=False)
    ]
    cells = []
    for ratio, row, monomial in zip(
        ratios, probe.values(ratios, probe.points(3)), own, strict=True
    ):
        if not probe.negligible(value / row[0] - 1 for value in row[1:]):
            return None
        fixed = ratio.free_symbols.isdisjoint(probe.domain.variables)
        exponents = sorted((index[c], sp.Integer(h)) for c, h in monomial.items())
        cells.append(Monomial(ratio if fixed else probe.constant(ratio, row[0]), tuple(exponents)))
    return tuple(cells)


def reaches_edges(model: Conjugate, probe: Probe) -> bool:
    """Say whether every edge of the user's range is an edge of the model, and not a cut in it."""
    evaluate, each = probe.evaluator(model.log_ratios), 8 if probe.dimension <= 4 else 1
    # Towards a true edge the coordinates never settle; they may also overflow.
    return not any(
        all(abs(x - y) < 1e-3 for x, y in zip(evaluate(near), evaluate(far), strict=True))
        for near, far in zip(probe.faces(20, each), probe.faces(40, each), strict=True)
    )


def _covers(null: Conjugate, nested: Nested) -> bool:
    """Say whether the user's range maps onto the whole family: edges to edges, with no fold."""
    probe, mp = nested.probe, nested.probe.mp
    if not probe.dimension:
        return True
    if not reaches_edges(null, probe):
        return False
    signs = set()
    plain = set(nested.variables) <= set(null.coordinates)
    for point in probe.points(1 if plain else 24 // math.isqrt(probe.dimension), 3):
        jacobian = probe.jacobian(null.log_ratios, point)
        if not all(mp.isfinite(x) for row in jacobian for x in row):
            return False
        if probe.rank(jacobian) == probe.dimension:
            signs.add(np.linalg.slogdet(np.array(jacobian, float))[0])
    if len(signs) > 1:
        names = ", ".join(map(str, nested.variables))
        raise ModelError(
            f"submodel: different values of {names} give the same distribution; narrow assume"
        )
    return bool(signs)
