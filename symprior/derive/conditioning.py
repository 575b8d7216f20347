"""Priors by conditioning: Jeffreys conditioning, equation (11), and usual conditioning.

Both divide the prior by a measure on the model and multiply by its counterpart on the submodel.
Where priors and measures are all conjugate, that is a subtraction and an addition of exponents.
"""

from collections.abc import Callable
from dataclasses import replace

import sympy as sp

from symprior.algebra.forms import Names
from symprior.algebra.linear import log_volume, row_basis, small_rational
from symprior.algebra.printing import text
from symprior.derive import normal
from symprior.derive.constraint import constraint_gradients
from symprior.derive.embedding import ConjugatePrior, Embedding
from symprior.derive.geometry import is_flat, recognise
from symprior.derive.information import (
    block_determinant,
    information_metric,
    jeffreys_measure,
    natural_measure,
)
from symprior.derive.kernel import Kernel
from symprior.derive.marginal import laws
from symprior.errors import UndefinedPriorError
from symprior.model.blocks import Block, Vector
from symprior.model.conditions import Condition
from symprior.model.nesting import Nested

Measure = Callable[[Block], Vector]


def _less(block: Block, measure: Measure) -> Vector:
    return tuple(a - b for a, b in zip(block.hyperparameters, measure(block), strict=True))


def _no_measure(block: Block) -> Vector:
    return (sp.S.Zero,) * len(block.atoms)


def _conditioned(
    embedding: Embedding, removed: Measure, added: list[Vector], names: Names
) -> ConjugatePrior:
    pulled = embedding.pull([_less(block, removed) for block in embedding.full.blocks])
    sums = tuple(tuple(map(sp.Add, *pair)) for pair in zip(pulled, added, strict=True))
    prior = ConjugatePrior(embedding, sums, *normal.conditioned(embedding, names))
    proper = []
    for law, own in zip(laws(prior), sums, strict=False):
        shown = str(law) if len(own) == 2 else f"the {law.family.name}"
        # The model's own hyperparameters are positive, so only a subtraction can do harm.
        proper += [
            Condition(x, "positive", f"{shown} integrates only if {text(x)} > 0")
            for x in own
            if x == 0 or any(term.could_extract_minus_sign() for term in sp.Add.make_args(x))
        ]
    return replace(prior, proper=tuple(proper))


def jeffreys_conditioning(nested: Nested, names: Names) -> ConjugatePrior | None:
    if (embedding := recognise(nested)) is None:
        return None
    added = [jeffreys_measure(block) for block in embedding.null.blocks]
    return _conditioned(embedding, jeffreys_measure, added, names)


def jeffreys_kernel(nested: Nested) -> Kernel:
    model = nested.restricted
    exponents, mixed = [], []
    for block in model.blocks:
        if len(block.samples) == 1:
            exponents.append(_less(block, jeffreys_measure))
        else:  # With two designs the Jeffreys prior is no longer conjugate.
            exponents.append(block.hyperparameters)
            mixed.append(sp.log(block_determinant(block) * sp.Mul(*block.coordinates) ** 2) / 2)
    log_density = model.log_kernel(exponents, model.gaussian.prior_rows) - sp.Add(*mixed)
    return Kernel(nested.domain, log_density, information_metric(model))


def usual_conditioning(nested: Nested, names: Names) -> ConjugatePrior | None:
    embedding = recognise(nested)
    constrained = bool(nested.declaration.constraint)
    if embedding is None:
        if not constrained:
            _require_affine(nested)
        return None
    if not constrained:
        natural = [natural_measure(block) for block in embedding.null.blocks]
        return _conditioned(embedding, natural_measure, natural, names)
    added = _constraint_measure(nested, embedding)
    return None if added is None else _conditioned(embedding, _no_measure, added, names)


def _require_affine(nested: Nested) -> None:
    if any(len(block.samples) > 1 for block in nested.full.blocks) or not is_flat(nested):
        raise UndefinedPriorError(
            "the submodel is curved, so no affine constraint on the natural parameters defines it;"
            " give uc a constraint"
        )


def _constraint_measure(nested: Nested, embedding: Embedding) -> list[Vector] | None:
    """Write the density of the constraint's level set in the submodel's atoms, if it can be.

    By the coarea formula it is one over the volume that the constraint's gradients span.
    """
    probe, mp, blocks = nested.probe, nested.probe.mp, embedding.null.blocks
    atoms = [atom for block in blocks for atom in block.atoms]
    points = probe.points(len(atoms) + 4)
    gradients = [probe.evaluator(row) for row in constraint_gradients(nested)]
    target = [-log_volume(mp, [gradient(point) for gradient in gradients]) for point in points]
    chosen, recipes = row_basis(mp, [*probe.values(atoms, points), [mp.one] * len(points), target])
    exponents = [small_rational(mp, x) for x in recipes[-1][: len(atoms)]]
    if chosen != list(range(len(atoms) + 1)) or None in exponents:
        return None
    remaining = iter(exponents)
    return [tuple(next(remaining) for _ in block.atoms) for block in blocks]


def usual_kernel(nested: Nested) -> Kernel:
    model, constrained = nested.restricted, bool(nested.declaration.constraint)
    exponents = [_less(b, _no_measure if constrained else natural_measure) for b in model.blocks]
    return Kernel(
        nested.domain,
        model.log_kernel(exponents, model.gaussian.prior_rows),
        tuple((sp.S.One, x) for x in (model.log_ratios if constrained else model.natural)),
        constraint_gradients(nested) if constrained else (),
    )
