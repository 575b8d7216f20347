"""Dropping what both models' marginal likelihoods have in common, before any is computed."""

from dataclasses import replace
from itertools import product

import sympy as sp

from symprior.codegen.lower import Lowering
from symprior.derive.closed_form import ClosedForm, Update

_Cells = list[int]


def cancel(form: ClosedForm, lower: Lowering) -> ClosedForm:
    """A form with the same Bayes factor, and without the cells that the submodel leaves alone."""
    null, full, embedding = list(form.null), list(form.full), dict(form.embedding)

    def agree(first: Update, own: _Cells, second: Update, theirs: _Cells) -> bool:
        """Whether two sets of cells have the same total count and prior weight."""
        pairs = zip(_totals(first, own), _totals(second, theirs), strict=True)
        return all(sp.expand_mul(lower.written_out(a - b), deep=False) == 0 for a, b in pairs)

    for (j, own), (i, theirs) in product(enumerate(form.null), enumerate(form.full)):
        if null[j] is not own or full[i] is not theirs or own.shape != theirs.shape:
            continue
        position = {q: k for k, q in enumerate(own.coordinates)}
        same = {
            position[embedding[p]]: k
            for k, p in enumerate(theirs.coordinates)
            if embedding[p] in position and agree(own, [position[embedding[p]]], theirs, [k])
        }
        rest = [k for k in position.values() if k not in same]
        others = [k for k in range(len(theirs.coordinates)) if k not in same.values()]
        if not same or (own.shape == "rate" and not agree(own, [1], theirs, [1])):
            continue
        monomials = (embedding[theirs.coordinates[k]].as_powers_dict() for k in others)
        linear = all(sum(powers[q] for q in position) == 1 for powers in monomials)
        if linear and agree(own, rest, theirs, others):
            # A Dirichlet's other cells, divided by their total, are Dirichlet too.
            null[j], full[i] = _kept(own, rest, []), _kept(theirs, others, [])
        else:
            null[j] = _kept(own, rest, list(same))
            full[i] = _kept(theirs, others, list(same.values()))

    # A simplex of one cell is the number one.
    ones = {u.coordinates[0]: sp.S.One for u in null if len(u.counts) == 1}
    full = [update for update in full if len(update.counts) > 1]
    return replace(
        form,
        null=tuple(update for update in null if len(update.counts) > 1),
        full=tuple(full),
        embedding=tuple((p, embedding[p].xreplace(ones)) for u in full for p in u.coordinates),
    )


def _totals(update: Update, cells: _Cells) -> list[sp.Expr]:
    return [sp.Add(*(row[k] for k in cells)) for row in (update.counts, update.hyperparameters)]


def _kept(update: Update, cells: _Cells, merged: _Cells) -> Update:
    """The update with only `cells`, and one more cell for all of `merged`."""
    groups = [[k] for k in cells] + [merged] * bool(merged)
    totals = [_totals(update, group) for group in groups]
    return Update(
        update.shape,
        tuple(update.coordinates[group[0]] for group in groups),
        hyperparameters=tuple(weight for _, weight in totals),
        counts=tuple(count for count, _ in totals),
    )
