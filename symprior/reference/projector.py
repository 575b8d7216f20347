"""Projecting many points of the full model onto the submodel at once."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import sympy as sp

from symprior.derive.embedding import Embedding
from symprior.derive.information import expected_counts
from symprior.model.blocks import Block, Conjugate, Sample, dot
from symprior.model.nesting import Nested
from symprior.reference.chart import Chart
from symprior.reference.doubles import Array
from symprior.reference.newton import WeightedSums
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
    """Projects by minimising the divergence numerically, in a chart of the submodel."""

    def __init__(self, restricted: Conjugate, problem: Problem) -> None:
        self.chart = chart = Chart(problem.nested.domain, problem.with_no_empty_sample())
        self.space, self.dimension = Space(restricted, problem), len(chart.symbols)
        self._log_ratios = chart.on_arrays(map(chart.form, restricted.log_ratios))
        means, rows = restricted.gaussian.coordinates, restricted.gaussian.rows
        residuals = [(row.mean(means) - row.observed) / sp.sqrt(row.variance) for row in rows]
        # The atoms that data bear on, their expected counts, and their columns in the space.
        self._atoms = [x for block in restricted.blocks for x in block.atoms]
        self._atoms += [*residuals, *(-(v**2) / 2 for v in residuals)]
        self._counts = [x for block in restricted.blocks for x in expected_counts(block)]
        self._counts += [*residuals, *[sp.S.One] * len(rows)]
        start, seen = self.space.first_residual, np.arange(len(rows))
        self._columns = np.r_[:start, start + seen, start + len(self.space.offset) + seen]
        self._likelihoods = WeightedSums(chart, self._atoms)

    @cached_property
    def _closeness(self) -> WeightedSums:
        """Minus the reverse divergence, which is linear in the full model's atoms."""
        return WeightedSums(self.chart, [*self._counts, -dot(self._counts, self._atoms)])

    def log_ratios(self, points: Array) -> Array:
        return self.space.standardised(self._log_ratios(points))

    def atoms(self, points: Array) -> Array:
        return self.space.atoms(self.log_ratios(points))

    def expected(self, atoms: Array) -> Array:
        return self.space.expected(atoms, self.space.data)

    def best_for(self, counts: Array) -> Array:
        """Return the points of the chart where each row of counts is most likely."""
        return self._likelihoods.maxima(counts[:, self._columns])

    def forward(self, atoms: Array) -> Array:
        return self.atoms(self.best_for(self.expected(atoms)))

    def reverse(self, atoms: Array) -> Array:
        weights = np.column_stack([atoms[:, self._columns], np.ones(len(atoms))])
        return self.atoms(self._closeness.maxima(weights))

    def divergence(self, truth: Array, other: Array) -> Array:
        return (self.expected(truth) * (truth - other)).sum(axis=1)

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
