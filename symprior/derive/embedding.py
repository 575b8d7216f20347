"""How a submodel that is itself conjugate sits in the full model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import sympy as sp

from symprior.algebra.forms import shorter, symbols_of
from symprior.algebra.monomials import Monomial
from symprior.model.blocks import Block, Conjugate, Vector, dot
from symprior.model.conditions import Condition

Loadings = dict[int, dict[int, sp.Expr]]  # atom of the submodel -> atom of the model -> weight


@dataclass(frozen=True)
class Source:
    """A block of the full model whose data bear on a block of the submodel."""

    index: int
    block: Block
    loadings: Loadings

    def pull(self, vector: Vector, atoms: int) -> Vector:
        """Turn coefficients on the full block's atoms into coefficients on the submodel's."""
        rows = (self.loadings.get(j, {}) for j in range(atoms))
        return tuple(dot(row.values(), (vector[k] for k in row)) for row in rows)

    @property
    def degree(self) -> sp.Expr:
        """The submodel's sample size for each unit of this block's."""
        atom = self.block.samples[0].fixed or 0
        return sp.Add(*(row.get(atom, 0) for row in self.loadings.values()))


@dataclass(frozen=True)
class Embedding:
    """Each cell and rate of `full` as a monomial in those of `null`, and its means as affine."""

    full: Conjugate
    null: Conjugate
    cells: tuple[Monomial, ...]
    design: sp.ImmutableMatrix
    offset: sp.ImmutableMatrix

    @cached_property
    def sources(self) -> tuple[tuple[Source, ...], ...]:
        """For each block of the submodel, the blocks of the full model that feed it."""
        found: list[dict[int, Loadings]] = [{} for _ in self.null.blocks]
        for (b, k), cell in zip(self.full.places, self.cells, strict=True):
            for place, power in cell.powers:
                target, j = self.null.places[place]
                loadings = found[target].setdefault(b, {})
                loadings.setdefault(j, {})[k] = power
                if self.full.blocks[b].shape == "rate":
                    loadings[1] = {1: cell.constant}
        return tuple(
            tuple(Source(b, self.full.blocks[b], loadings) for b, loadings in own.items())
            for own in found
        )

    def pull(self, vectors: Sequence[Vector]) -> tuple[Vector, ...]:
        """Restrict a sum of coefficients times atoms to the submodel, up to a constant."""
        pulled = []
        for block, sources in zip(self.null.blocks, self.sources, strict=True):
            atoms = len(block.atoms)
            parts = [(sp.S.Zero,) * atoms, *(s.pull(vectors[s.index], atoms) for s in sources)]
            pulled.append(tuple(sp.Add(*column) for column in zip(*parts, strict=True)))
        return tuple(pulled)

    @cached_property
    def observed(self) -> Conjugate:
        """The submodel with the data attached."""
        counts = self.pull([block.counts for block in self.full.blocks])
        blocks = tuple(
            replace(block, samples=(replace(block.samples[0], counts=own),))
            for block, own in zip(self.null.blocks, counts, strict=True)
        )
        rows = tuple(row.restricted(self.design, self.offset) for row in self.full.gaussian.rows)
        return replace(self.null, blocks=blocks, gaussian=replace(self.null.gaussian, rows=rows))

    @cached_property
    def powers(self) -> tuple[tuple[sp.Expr, sp.Expr], ...]:
        """The monomials' constants, each with the count to which the likelihood raises it."""
        counts = [block.counts for block in self.full.blocks]
        found: dict[sp.Expr, list[sp.Expr]] = {}
        for (b, k), cell in zip(self.full.places, self.cells, strict=True):
            found.setdefault(cell.constant, []).append(counts[b][k])
        return tuple((base, sp.Add(*own)) for base, own in found.items() if base != 1)

    @property
    def exposure(self) -> sp.Expr:
        """The rest of the log likelihood of rates that the submodel fixes."""
        pairs = zip((self.full.blocks[b] for b, _ in self.full.places), self.cells, strict=True)
        fixed = (
            (block, cell) for block, cell in pairs if block.shape == "rate" and not cell.powers
        )
        return -sp.Add(*(block.counts[1] * cell.constant for block, cell in fixed))

    @property
    def log_constant(self) -> sp.Expr:
        return sp.Add(self.exposure, *(count * sp.log(base) for base, count in self.powers))

    @property
    def depends_on(self) -> set[sp.Symbol]:
        """The names in the submodel's own coordinates."""
        return symbols_of(self.null.coordinates)

    @property
    def valid(self) -> tuple[Condition, ...]:
        """What constants must satisfy for the submodel to stay inside the model."""
        return tuple(
            Condition(shorter(cell.constant), "positive", f"the submodel needs {name} > 0")
            for name, cell in zip(self.full.coordinates, self.cells, strict=False)
            if not cell.constant.is_number
        )


@dataclass(frozen=True)
class ConjugatePrior:
    """A conjugate prior for the submodel."""

    embedding: Embedding
    hyperparameters: tuple[Vector, ...]  # for each block
    mean: Vector
    covariance: sp.ImmutableMatrix
    defined: tuple[Condition, ...] = ()
    proper: tuple[Condition, ...] = ()
