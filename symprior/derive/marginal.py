"""Marginal likelihoods and the Bayes factor under conjugate priors."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import starmap

import sympy as sp

from symprior.algebra.forms import Names, symbols_of
from symprior.algebra.printing import text
from symprior.algebra.products import exponential, log_gamma, power
from symprior.derive import normal
from symprior.derive.closed_form import ClosedForm, Update
from symprior.derive.embedding import ConjugatePrior
from symprior.derive.information import volume
from symprior.model.blocks import Block, Conjugate, Vector
from symprior.model.conditions import Condition
from symprior.model.declaration import Statement, flatten
from symprior.model.families import FAMILIES
from symprior.model.nesting import Nested

Part = tuple[Nested, ConjugatePrior]


def laws(prior: ConjugatePrior) -> tuple[Statement, ...]:
    """Name the distributions that make up a conjugate prior."""
    null, found = prior.embedding.null, []
    for block, own in zip(null.blocks, prior.hyperparameters, strict=True):
        left, family = block.coordinates, "Dirichlet"
        if block.shape == "rate":
            inverse = (1 / left[0]).is_Symbol
            left, family = ((1 / left[0],), "InverseGamma") if inverse else (left, "Gamma")
        elif len(left) == 2:
            left, family = left[:1], "Beta"
        found.append(Statement(left, FAMILIES[family], own))
    if means := null.gaussian.coordinates:
        found.append(_normal_law(means, prior.mean, prior.covariance))
    return tuple(found)


def _normal_law(left: Vector, mean: Vector, covariance: sp.Matrix) -> Statement:
    if len(left) == 1:
        return Statement(left, FAMILIES["Normal"], (*mean, sp.sqrt(covariance[0])))
    rows = tuple(map(tuple, covariance.tolist()))
    return Statement(left, FAMILIES["MultivariateNormal"], (mean, rows))


def normal_predictions(prior: ConjugatePrior) -> list[Statement]:
    """Return the law of the normal data under the submodel, then under the full model."""
    embedding, full = prior.embedding, prior.embedding.full.gaussian
    observed = tuple(y for own in full.observations for y in own.observed)
    design = sp.Matrix.vstack(*(own.design for own in full.observations))
    noise = sp.diag(*(own.covariance for own in full.observations))
    centre = embedding.design * sp.Matrix(len(prior.mean), 1, prior.mean) + embedding.offset
    spread = embedding.design * prior.covariance * embedding.design.T
    return [
        _normal_law(observed, tuple(design * sp.Matrix(mean)), noise + design * own * design.T)
        for mean, own in ((centre, spread), (full.mean, full.covariance))
    ]


def log_prior(nested: Nested, prior: ConjugatePrior) -> sp.Expr:
    """Return the prior's log density in the user's own parameters."""
    null, statements = prior.embedding.null, laws(prior)
    jacobian = volume(null, nested.variables)
    for block, statement in zip(null.blocks, statements, strict=False):
        if statement.family.name == "InverseGamma":
            jacobian /= block.coordinates[0] ** 2
    sign = nested.probe.mp.sign(nested.probe.evaluator([jacobian])(nested.probe.points(1)[0])[0])
    return sp.Add(*(s.log_density for s in statements), sp.log(int(sign) * jacobian))


def named(prior: ConjugatePrior, names: Names) -> ConjugatePrior:
    """Give each hyperparameter a name of its own."""

    def stems(block: Block) -> Sequence[str]:
        if block.shape == "rate":
            return "shape", "rate"
        return "ab" if block.dimension == 1 else [f"a{k + 1}" for k in range(block.dimension + 1)]

    pairs = zip(prior.embedding.null.blocks, prior.hyperparameters, strict=True)
    size = len(prior.mean)
    index = [str(i + 1) * (size > 1) for i in range(size)]
    hyperparameters = tuple(tuple(map(names.define, stems(block), own)) for block, own in pairs)
    mean = tuple(names.define(f"mean{index[i]}", x) for i, x in enumerate(prior.mean))
    lower = {
        (i, j): names.define(
            f"variance{index[i]}" if i == j else f"covariance{index[j]}{index[i]}",
            prior.covariance[i, j],
        )
        for i in range(size)
        for j in range(i + 1)
    }
    covariance = sp.ImmutableMatrix(size, size, lambda i, j: lower[max(i, j), min(i, j)])
    return replace(prior, hyperparameters=hyperparameters, mean=mean, covariance=covariance)


def _updates(model: Conjugate, hyperparameters: Sequence[Vector]) -> list[Update]:
    return [
        Update(
            block.shape,
            tuple(sp.Dummy(c.name if c.is_Symbol else block.shape[0]) for c in block.coordinates),
            own,
            block.counts,
        )
        for block, own in zip(model.blocks, hyperparameters, strict=True)
    ]


def closed_form(
    method: str,
    parts: Sequence[Part],
    names: Names,
    arguments: tuple[sp.Symbol, ...],
    valid: Sequence[Condition],
) -> ClosedForm:
    """Assemble the Bayes factor of independent parts, each with a `named` conjugate prior."""
    null, full, embedding, gaussian = [], [], [], []
    for nested, prior in parts:
        model = nested.full
        own = _updates(prior.embedding.observed, prior.hyperparameters)
        theirs = _updates(model, [block.hyperparameters for block in model.blocks])
        coordinates = [c for update in own for c in update.coordinates]
        for (b, k), cell in zip(model.places, prior.embedding.cells, strict=True):
            monomial = sp.Mul(*(coordinates[j] ** times for j, times in cell.powers))
            embedding.append((theirs[b].coordinates[k], cell.constant * monomial))
        null += own
        full += theirs
        if (means := model.gaussian).coordinates:
            rows = prior.embedding.observed.gaussian.rows
            gaussian.append(normal.log_evidence((prior.mean, prior.covariance), rows, names))
            gaussian.append(-normal.log_evidence((means.mean, means.covariance), means.rows, names))
    symbols = flatten((p.hyperparameters, p.mean, list(p.covariance)) for _, p in parts)
    valid = [*valid, *(condition for part in parts for condition in _staying_inside(*part))]
    return ClosedForm(
        method=method,
        arguments=arguments,
        definitions=tuple(names.definitions.items()),
        valid=tuple({(c.expression, c.test): c for c in reversed(valid)}.values())[::-1],
        defined=tuple(condition for _, prior in parts for condition in prior.defined),
        proper=tuple(condition for _, prior in parts for condition in prior.proper),
        null=tuple(null),
        full=tuple(full),
        embedding=tuple(embedding),
        powers=tuple(pair for _, prior in parts for pair in prior.embedding.powers),
        exposure=sp.Add(*(prior.embedding.exposure for _, prior in parts)),
        gaussian=sp.Add(*gaussian),
        hyperparameters=tuple((symbol.name, symbol) for symbol in dict.fromkeys(symbols)),
        log_prior=sp.Add(*(log_prior(*part) for part in parts)),
        parameters=tuple(variable for nested, _ in parts for variable in nested.variables),
        support=tuple(condition for part in parts for condition in _support(*part)),
        description="; ".join(str(law) for _, p in parts for law in laws(p)) or "a point mass",
    )


def _staying_inside(nested: Nested, prior: ConjugatePrior) -> list[Condition]:
    """What constants must satisfy for the submodel's cells and rates to be positive."""
    cells = [c for block in prior.embedding.null.blocks for c in block.coordinates]
    shaped = [c for c in cells if c.free_symbols - set(nested.variables)]
    centre = nested.domain.centre() if shaped else {}
    return [
        *prior.embedding.valid,
        *(
            Condition(c.xreplace(centre), "positive", f"the submodel needs {text(c)} > 0")
            for c in shaped
        ),
    ]


def _support(nested: Nested, prior: ConjugatePrior) -> list[Condition]:
    cells = [c for block in prior.embedding.null.blocks for c in block.coordinates]
    inequalities = dict.fromkeys([*nested.domain.inequalities, *cells])
    varying = (f for f in inequalities if not symbols_of([f]).isdisjoint(nested.variables))
    return [Condition(f, "positive", f"the prior needs {text(f)} > 0") for f in varying]


def log_evidence(update: Update) -> sp.Expr:
    """Return the log prior mean of an update's likelihood: a ratio of the prior's normalisers."""

    def log_normaliser(a: Sequence[sp.Expr]) -> sp.Expr:
        if update.shape == "rate":
            return log_gamma(a[0]) - a[0] * sp.log(a[1], evaluate=False)
        return sp.Add(*map(log_gamma, a)) - log_gamma(sp.Add(*a))

    updated = list(map(sp.Add, update.hyperparameters, update.counts))
    return log_normaliser(updated) - log_normaliser(update.hyperparameters)


def evidence(update: Update) -> sp.Expr:
    return exponential(log_evidence(update))


def submodel_factor(form: ClosedForm) -> sp.Expr:
    """The submodel's marginal likelihood, without normal means and what both models share."""
    powers = starmap(power, form.powers)
    return sp.Mul(*powers, *map(evidence, form.null), sp.exp(form.exposure))


def model_factor(form: ClosedForm) -> sp.Expr:
    return sp.Mul(*map(evidence, form.full))


def bayes_factor(form: ClosedForm) -> sp.Expr:
    """Return B01, in terms of the form's named intermediates."""
    return submodel_factor(form) / model_factor(form) * sp.exp(form.gaussian)


def log_full_evidence(model: Conjugate, names: Names) -> sp.Expr:
    """Return the log prior mean of exp(`model.log_likelihood`)."""
    updates, means = _updates(model, [b.hyperparameters for b in model.blocks]), model.gaussian
    gaussian = normal.log_evidence((means.mean, means.covariance), means.rows, names)
    return sp.Add(gaussian, *map(log_evidence, updates))


def full_marginal(nested: Nested, names: Names) -> sp.Expr:
    """Return the full model's marginal likelihood."""
    return exponential(nested.carrier + log_full_evidence(nested.full, names))
