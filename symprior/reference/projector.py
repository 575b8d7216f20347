"""Projecting many points of the full model onto the submodel at once."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import sympy as sp
from gmpy2 import mpq

from symprior.algebra.forms import symbols_of
from symprior.derive.embedding import Embedding
from symprior.errors import InputError
from symprior.model.blocks import Block, Conjugate, Sample, dot
from symprior.model.nesting import Nested
from symprior.model.values import read_values
from symprior.reference.chart import Chart
from symprior.reference.checker import Checker
from symprior.reference.cubature import Array, quiet
from symprior.reference.newton import by_differences, maximise
from symprior.reference.problem import Problem
from symprior.reference.space import Space


@dataclass(frozen=True)
class Projector:
    full: Space
    target: Space  # whose atoms the projections are given in
    project: Callable[[Array], Array]  # atoms of `full` -> atoms of `target`
    tangent: Array  # the submodel's directions in `full`, one a column
    log_constant: sp.Expr  # the log likelihood less its value in `target`
    cost: int  # of one projection, against one in closed form


def explicit_projector(embedding: Embedding, problem: Problem) -> Projector:
    """Project by matching expected counts, for a conjugate submodel without normal means."""
    full, null = Space(embedding.full, problem), Space(embedding.observed, problem)
    loadings = np.zeros((len(full.data.counts), len(null.data.counts)))
    for cells, sources in zip(null.cells, embedding.sources, strict=True):
        for source in sources:
            entries = [(j, k, w) for j, row in source.loadings.items() for k, w in row.items()]
            for (j, k, _), w in zip(entries, problem.floats(e[2] for e in entries), strict=True):
                loadings[full.cells[source.index].start + k, cells.start + j] = w
    moves = np.hstack([loadings[:, cells][:, :-1] for cells in null.cells])
    tangent = np.vstack([moves[cells][:-1] - moves[cells][-1] for cells in full.cells])

    def project(atoms: Array) -> Array:
        return null.atoms(null.matching(full.expected(atoms, full.data) @ loadings))

    return Projector(full, null, project, tangent, embedding.log_constant, 1)


def pooled(nested: Nested) -> tuple[Conjugate, sp.Expr]:
    """Pool cells whose ratio the submodel fixes, since the KL projection sees only their sum."""
    probe, blocks, constant = nested.probe, [], sp.S.Zero
    centre = probe.evaluator(nested.variables)(probe.points(1)[0])
    place = {v: sp.Rational(float(x)) for v, x in zip(nested.variables, centre, strict=True)}
    for block in nested.restricted.blocks:
        changes = probe.changes(block.atoms, 2)
        groups: dict[int, list[int]] = {}
        for k, row in enumerate(changes):
            alike = (j for j in groups if probe.negligible(map(probe.mp.fsub, row, changes[j])))
            groups.setdefault(next(alike, k), []).append(k)
        if not 1 < len(groups) < len(changes):
            blocks.append(block)
            continue
        cells, hyperparameters, counts = (
            tuple(sp.Add(*(vector[k] for k in group)) for group in groups.values())
            for vector in (block.coordinates, block.hyperparameters, block.counts)
        )
        blocks.append(Block("simplex", cells, hyperparameters, (Sample(counts, None),)))
        constant += (dot(block.counts, block.atoms) - dot(counts, blocks[-1].atoms)).xreplace(place)
    return replace(nested.restricted, blocks=tuple(blocks)), constant


class Search:
    """Projects by minimising the divergence: the best of a grid, then Newton's method."""

    def __init__(self, restricted: Conjugate, problem: Problem) -> None:
        chart = Chart(problem.nested.domain, problem)
        self.space, self.dimension = Space(restricted, problem), len(chart.symbols)
        self._log_ratios = chart.on_arrays(map(chart.form, restricted.log_ratios))
        # The atoms that data can count on, differentiated symbolically to stay exact near an edge.
        means = restricted.gaussian.coordinates
        residuals = [
            (r.mean(means) - r.observed) / sp.sqrt(r.variance) for r in restricted.gaussian.rows
        ]
        atoms = [
            *(x for b in restricted.blocks for x in b.atoms),
            *residuals,
            *(-(v**2) / 2 for v in residuals),
        ]
        start, seen = self.space.first_residual, np.flatnonzero(self.space.data.residuals)
        self._counted = np.concatenate(
            [np.arange(start), start + seen, start + len(self.space.offset) + seen]
        )
        values = list(map(chart.form, atoms))
        slopes = [x for value in values for x in chart.slopes(value)]
        self._local = chart.on_arrays(
            [*values, *slopes, *(y for x in slopes for y in chart.slopes(x))]
        )
        side = {1: 81, 2: 21, 3: 9}.get(self.dimension)
        if side:
            axes = np.meshgrid(
                *[1.5 * np.sinh(np.linspace(-2.7, 2.7, side) + 0.01)] * self.dimension
            )
            grid = np.stack(axes, axis=-1).reshape(-1, self.dimension)
        else:
            grid = np.random.default_rng(3).normal(size=(600, self.dimension)) * 1.5
        on_grid = self.atoms(grid)
        usable = np.abs(on_grid).max(axis=1) < 1e30
        self.grid, self.grid_atoms = grid[usable], on_grid[usable]

    def log_ratios(self, points: Array) -> Array:
        return self.space.standardised(self._log_ratios(points))

    def atoms(self, points: Array) -> Array:
        return self.space.atoms(self.log_ratios(points))

    def expected(self, atoms: Array) -> Array:
        return self.space.expected(atoms, self.space.data)

    def best_for(self, counts: Array) -> Array:
        """Return the points of the chart where each row of counts is most likely."""
        heights = counts @ self.grid_atoms.T
        counts, size, dimension = counts[:, self._counted], len(self._counted), self.dimension

        def local(points: Array, rows: Array) -> tuple[Array, Array, Array]:
            own, table = counts[rows], self._local(points)
            values, slopes, bends = (
                np.einsum("nk,nkj->nj", own, part.reshape(len(own), size, -1))
                for part in np.split(table, [size, size * (1 + dimension)], axis=1)
            )
            return values[:, 0], slopes, -bends.reshape(-1, dimension, dimension)

        best = np.argmax(heights, axis=1)
        points = maximise(local, self.grid[best])
        if (
            dimension == 1
        ):  # Where the grid shows a second summit, only climbing both can rank them.
            padded = np.pad(heights, ((0, 0), (1, 1)), constant_values=-np.inf)
            summits = (heights > padded[:, :-2]) & (heights >= padded[:, 2:])
            summits[np.arange(len(best)), best] = False
            if len(torn := np.flatnonzero(summits.any(axis=1))):
                start = self.grid[np.argmax(np.where(summits, heights, -np.inf)[torn], axis=1)]
                rivals = maximise(lambda y, rows: local(y, torn[rows]), start)
                higher = local(rivals, torn)[0] > local(points[torn], torn)[0]
                points[torn[higher]] = rivals[higher]
        return points

    def forward(self, atoms: Array) -> Array:
        return self.atoms(self.best_for(self.expected(atoms)))

    def reverse(self, atoms: Array) -> Array:
        counts = self.expected(self.grid_atoms)
        start = self.grid[np.argmax(atoms @ counts.T - _rowwise(counts, self.grid_atoms), axis=1)]
        return self.atoms(
            maximise(
                by_differences(lambda y, rows: -self.divergence(self.atoms(y), atoms[rows])), start
            )
        )

    def divergence(self, truth: Array, other: Array) -> Array:
        return _rowwise(self.expected(truth), truth - other)

    def projector(self, project: Callable[[Array], Array], log_constant: sp.Expr) -> Projector:
        # The tangent is taken where data and prior together put the submodel.
        space = self.space
        usual = self.expected(space.atoms(space.matching(space.prior.counts[None])))
        centre = np.clip(
            self.best_for(space.data.counts + usual / (1 + usual.sum()) ** 0.5), -12, 12
        )
        steps = 1e-5 * np.eye(self.dimension)
        tangent = (self.log_ratios(centre + steps) - self.log_ratios(centre - steps)).T
        return Projector(space, space, project, tangent, log_constant, 4 + 3 * self.dimension**2)


def project_point(
    nested: Nested, values: Mapping[Any, Any], known: Sequence[str]
) -> dict[sp.Symbol, float]:
    """Return the KL projection of one point, for the parameters and sizes among `values`."""
    full, d = nested.full, nested.declaration
    if not d.submodel_parameters:
        return {}
    sizes = [sample.size for block in full.blocks for sample in block.samples]
    shaping = [x for row in full.gaussian.rows for x in (*row.design, row.variance)]
    shaping += [*(sizes if len(sizes) + len(shaping) > 1 else ()), *nested.restriction.values()]
    needed = symbols_of([*shaping, *nested.domain.inequalities]) - set(d.free) | set(d.parameters)
    symbols = [symbol for symbol in d.order if symbol in needed]
    given = dict(zip(symbols, read_values(values, [s.name for s in symbols], known), strict=True))
    conditions = [c for statement in d.prior for c in statement.conditions] + list(nested.valid)
    own = [c for c in conditions if c.expression.free_symbols <= needed and c.test != "zero"]
    Checker(symbols, [(own, InputError)])(list(given.values()))
    point = {p: given.pop(p) for p in d.parameters}
    # The projection depends on neither the prior nor the data, so any will do for the rest.
    problem = Problem(nested, dict.fromkeys(d.arguments(), mpq(1)) | given, 15)
    size = len(full.gaussian.mean)
    plain = replace(full.gaussian, mean=(sp.S.Zero,) * size, covariance=sp.eye(size))
    gaussian = replace(plain, coordinates=nested.restricted.gaussian.coordinates)
    with quiet():
        search, chart = (
            Search(replace(nested.restricted, gaussian=gaussian), problem),
            Chart(nested.domain, problem),
        )
        ratios = np.array([replace(problem, values=point).floats(full.log_ratios)])
        best = search.best_for(search.expected(search.space.atoms(ratios)))
        found = chart.on_arrays(chart.form(nested.restriction[p]) for p in d.submodel_parameters)(
            best
        )
    return {p: float(f"{x:.9g}") for p, x in zip(d.submodel_parameters, found[0], strict=True)}


def _rowwise(left: Array, right: Array) -> Array:
    return np.einsum("ij,ij->i", left, right)
