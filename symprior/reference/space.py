"""A conjugate model in doubles, on rows of log ratios.

Normal means are taken in units in which their prior is standard. Each normal observation, and each
such unit, is a standardised residual v with the atoms v and -v^2/2.
"""

from dataclasses import dataclass

import numpy as np

from symprior.model.blocks import Block, Conjugate
from symprior.model.declaration import flatten
from symprior.reference.doubles import Array
from symprior.reference.problem import Problem

Designs = tuple[tuple[int | None, float], ...]  # what each sample fixes, and its size


@dataclass(frozen=True)
class Evidence:
    """Counts on the atoms, and the designs behind them: the data, or the prior as if data."""

    counts: Array
    designs: tuple[Designs, ...]  # for each block
    residuals: Array  # one where a residual is observed


class Space:
    def __init__(self, model: Conjugate, problem: Problem) -> None:
        blocks, gaussian = model.blocks, model.gaussian
        self.is_simplex = [block.shape == "simplex" for block in blocks]
        self.columns = _slices([block.dimension for block in blocks])
        self.cells = _slices([len(block.atoms) for block in blocks])
        self.dimension, size = model.dimension, len(gaussian.coordinates)
        self.first_mean = self.dimension - size
        self.first_residual = sum(len(block.atoms) for block in blocks)

        self.is_shape = np.array(
            [b.shape == "simplex" or k == 0 for b in blocks for k in range(len(b.atoms))], bool
        )
        self.mean = np.array(problem.floats(gaussian.mean))
        self.root = np.linalg.cholesky(
            np.reshape(problem.floats(gaussian.covariance), (size, size))
        )
        rows = [(r.mean(gaussian.mean) - r.observed, r.variance, *r.design) for r in gaussian.rows]
        table = np.reshape(problem.floats(flatten(rows)), (len(rows), size + 2))
        deviations = np.sqrt(table[:, 1])
        self.design = np.concatenate([table[:, 2:] @ self.root / deviations[:, None], np.eye(size)])
        self.offset = np.append(table[:, 0] / deviations, np.zeros(size))
        observed = np.append(np.ones(len(rows)), np.zeros(size))

        def evidence(counts: list[float], designs: list[Designs], seen: Array) -> Evidence:
            return Evidence(np.concatenate([counts, 0 * seen, seen]), tuple(designs), seen)

        sized = problem.with_no_empty_sample()
        counts = problem.floats(flatten(block.counts for block in blocks))
        self.data = evidence(counts, [_designs(block, sized) for block in blocks], observed)
        own = [
            problem.floats(block.hyperparameters) or [1.0] * len(block.atoms) for block in blocks
        ]
        as_if: list[Designs] = [
            ((None, sum(a)),) if simplex else ((1, a[1]),)
            for a, simplex in zip(own, self.is_simplex, strict=True)
        ]
        self.prior = evidence(list(flatten(own)), as_if, 1 - observed)

    def atoms(self, points: Array) -> Array:
        found = np.empty((len(points), len(self.data.counts)), order="F")
        for simplex, columns, cells in zip(self.is_simplex, self.columns, self.cells, strict=True):
            z, own = points[:, columns], found[:, cells]
            own[:, :-1] = z
            if simplex and z.shape[1] == 1:
                # A negative binomial can expect a vast count on an atom that is nearly zero.
                own[:] = np.minimum(z * [1, -1], 0) - np.log1p(np.exp(-np.abs(z)))
            elif simplex:
                own[:, -1] = 0
                own -= own.max(axis=1, keepdims=True)
                own -= np.log(np.exp(own).sum(axis=1, keepdims=True))
            else:
                own[:, -1:] = -np.exp(z)
        if len(self.offset):
            residuals = points[:, self.first_mean :] @ self.design.T + self.offset
            found[:, self.first_residual :] = np.hstack([residuals, -(residuals**2) / 2])
        return found

    def expected(self, atoms: Array, evidence: Evidence) -> Array:
        """Return the counts that the evidence's designs expect, where the atoms are as given."""
        found = np.zeros_like(atoms)
        for simplex, cells, designs in zip(
            self.is_simplex, self.cells, evidence.designs, strict=True
        ):
            logs = atoms[:, cells] if simplex else atoms[:, cells][:, :1] * [1, 0]
            for fixed, size in designs:
                found[:, cells] += size * np.exp(logs if fixed is None else logs - logs[:, [fixed]])
        middle = self.first_residual + len(self.offset)
        found[:, self.first_residual : middle] = (
            atoms[:, self.first_residual : middle] * evidence.residuals
        )
        found[:, middle:] = evidence.residuals
        return found

    def standardised(self, log_ratios: Array) -> Array:
        """Convert rows of the model's own log ratios, whose last entries are plain means."""
        if len(self.mean):
            means = log_ratios[:, self.first_mean :]
            means[:] = (means - self.mean) @ np.linalg.inv(self.root).T
        return log_ratios

    def matching(self, counts: Array) -> Array:
        """Return the points that expect these counts, leaving any means at the prior's."""
        points = np.zeros((len(counts), self.dimension), order="F")
        for columns, cells in zip(self.columns, self.cells, strict=True):
            logs = np.log(counts[:, cells])
            points[:, columns] = logs[:, :-1] - logs[:, -1:]
        return points


def _slices(sizes: list[int]) -> list[slice]:
    return [
        slice(end - size, end) for end, size in zip(np.cumsum(sizes).tolist(), sizes, strict=True)
    ]


def _designs(block: Block, problem: Problem) -> Designs:
    sizes = problem.floats(sample.size for sample in block.samples)
    return tuple((sample.fixed, size) for sample, size in zip(block.samples, sizes, strict=True))
