"""The conjugate structure of a model.

A block is a simplex or a rate. Its log likelihood is a sum of counts times *atoms*: the logs of a
simplex's cells, or log(r) and -r. Its prior has the same form, with hyperparameters for counts,
against the measure that is flat in log ratios. Normal means are kept apart, as rows of a weighted
least-squares problem.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import sympy as sp

from symprior.algebra.forms import symbols_of
from symprior.algebra.linear import decompose
from symprior.algebra.monomials import Basis

Vector = tuple[sp.Expr, ...]


@dataclass(frozen=True)
class Sample:
    """Counts on a block's atoms, of which the design fixes one, or (None) their sum."""

    counts: Vector
    fixed: int | None

    @property
    def size(self) -> sp.Expr:
        return sp.Add(*self.counts) if self.fixed is None else self.counts[self.fixed]


@dataclass(frozen=True)
class Block:
    shape: Literal["simplex", "rate"]
    coordinates: Vector  # the cells, or the rate alone, in terms of parameters
    hyperparameters: Vector = ()
    samples: tuple[Sample, ...] = ()  # at most one for each design

    @cached_property
    def atoms(self) -> Vector:
        if self.shape == "rate":
            return sp.log(self.coordinates[0]), -self.coordinates[0]
        return tuple(map(sp.log, self.coordinates))

    @property
    def dimension(self) -> int:
        return len(self.coordinates) - (self.shape == "simplex")

    @cached_property
    def counts(self) -> Vector:
        columns = zip(*(sample.counts for sample in self.samples), strict=True)
        return tuple(sp.Add(*column) for column in columns)

    def expected(self, fixed: int | None) -> Vector:
        """Return the expected counts of a sample of size one, at which the score is zero."""
        rates = (*self.coordinates, sp.S.One) if self.shape == "rate" else self.coordinates
        return rates if fixed is None else tuple(rate / rates[fixed] for rate in rates)

    def natural(self, fixed: int | None) -> Vector:
        atoms = self.atoms
        if fixed is None:
            return tuple(atom - atoms[-1] for atom in atoms[:-1])
        return (*atoms[:fixed], *atoms[fixed + 1 :])

    @property
    def log_ratios(self) -> Vector:
        """The unbounded coordinates, in which the prior is exp(hyperparameters . atoms)."""
        return self.natural(None if self.shape == "simplex" else 1)

    @property
    def generic(self) -> "Block":
        """The same block on bare symbols, with a simplex's last cell in terms of the others."""
        free = sp.symbols(f"c:{self.dimension}", cls=sp.Dummy)
        last = (1 - sp.Add(*free),) if self.shape == "simplex" else ()
        return replace(self, coordinates=(*free, *last))


@dataclass(frozen=True)
class Row:
    """observed ~ Normal(design . means, variance)."""

    observed: sp.Expr
    design: Vector
    variance: sp.Expr

    def mean(self, means: Sequence[sp.Expr]) -> sp.Expr:
        return dot(self.design, means)

    def restricted(self, design: sp.Matrix, offset: sp.Matrix) -> "Row":
        """Rewrite the row for means that are `design` times other means, plus `offset`."""
        columns = (self.mean(design[:, k]) for k in range(design.cols))
        return Row(self.observed - self.mean(offset), tuple(columns), self.variance)


def dot(left: Iterable[sp.Expr], right: Iterable[sp.Expr]) -> sp.Expr:
    return sp.Add(*(x * y for x, y in zip(left, right, strict=True)))


@dataclass(frozen=True)
class Observation:
    """observed ~ MultivariateNormal(design means, covariance), as declared."""

    observed: Vector
    design: sp.ImmutableMatrix
    covariance: sp.ImmutableMatrix


@dataclass(frozen=True)
class Gaussian:
    """All normal means, with their joint prior and the independent rows that observe them."""

    coordinates: Vector = ()
    mean: Vector = ()
    covariance: sp.ImmutableMatrix = sp.ImmutableMatrix(0, 0, [])  # noqa: RUF009
    rows: tuple[Row, ...] = ()
    observations: tuple[Observation, ...] = ()  # the rows before they were decorrelated

    @property
    def prior_rows(self) -> tuple[Row, ...]:
        return independent_rows(self.mean, sp.eye(len(self.mean)), self.covariance)


@dataclass(frozen=True)
class Conjugate:
    """Independent blocks and normal means."""

    blocks: tuple[Block, ...]
    gaussian: Gaussian
    dependent: tuple[tuple[sp.Symbol, sp.Expr], ...] = ()  # each Dirichlet's last cell

    @property
    def coordinates(self) -> Vector:
        return (
            *(c for block in self.blocks for c in block.coordinates),
            *self.gaussian.coordinates,
        )

    @property
    def log_ratios(self) -> Vector:
        return (*(z for block in self.blocks for z in block.log_ratios), *self.gaussian.coordinates)

    @property
    def natural(self) -> Vector:
        own = (x for b in self.blocks for sample in b.samples for x in b.natural(sample.fixed))
        return (*own, *self.gaussian.coordinates)

    @property
    def dimension(self) -> int:
        return sum(block.dimension for block in self.blocks) + len(self.gaussian.coordinates)

    def log_kernel(self, exponents: Iterable[Vector], rows: Iterable[Row]) -> sp.Expr:
        """Sum exponents times atoms over the blocks, and the log kernels of normal rows."""
        means = self.gaussian.coordinates
        return sp.Add(
            *(dot(own, block.atoms) for own, block in zip(exponents, self.blocks, strict=True)),
            *(-((row.observed - row.mean(means)) ** 2) / row.variance / 2 for row in rows),
        )

    @property
    def log_likelihood(self) -> sp.Expr:
        return self.log_kernel((block.counts for block in self.blocks), self.gaussian.rows)

    @cached_property
    def places(self) -> tuple[tuple[int, int], ...]:
        """For each coordinate of a block: the block's index, and its own within the block."""
        return tuple((b, j) for b, x in enumerate(self.blocks) for j in range(len(x.coordinates)))

    @cached_property
    def basis(self) -> Basis:
        bases = dict(enumerate(self.coordinates[: len(self.places)]))
        return Basis(bases, symbols_of(self.coordinates), dict(self.dependent))

    def substituted(self, values: dict[sp.Symbol, sp.Expr]) -> "Conjugate":
        """Return the same structure with its coordinates in terms of other parameters."""
        blocks = tuple(
            replace(block, coordinates=tuple(c.xreplace(values) for c in block.coordinates))
            for block in self.blocks
        )
        means = tuple(c.xreplace(values) for c in self.gaussian.coordinates)
        return Conjugate(blocks, replace(self.gaussian, coordinates=means))


def independent_rows(observed: Vector, design: sp.Matrix, covariance: sp.Matrix) -> tuple[Row, ...]:
    """Decorrelate observations of design . means."""
    if not observed:
        return ()
    whitening, variances = decompose(covariance)
    values, rows = whitening * sp.Matrix(observed), (whitening * design).tolist()
    return tuple(Row(y, tuple(x), v) for y, x, v in zip(values, rows, variances, strict=True))
