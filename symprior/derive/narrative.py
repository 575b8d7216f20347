"""The steps of each derivation, in words and formulas."""

from collections.abc import Sequence

import sympy as sp

from symprior.algebra.forms import Names, shorter, written_out
from symprior.algebra.printing import latex, text
from symprior.algebra.products import exponential, varying
from symprior.derive import marginal
from symprior.derive.closed_form import ClosedForm
from symprior.derive.conditioning import usual_kernel
from symprior.derive.geometry import is_flat, reaches_edges, recognise
from symprior.derive.information import (
    fisher_determinant,
    fisher_information,
    jeffreys_prior,
    variables,
)
from symprior.derive.moments import mean_parameter, shares, source_moments
from symprior.derive.projection import Projection, kl_projection, reverse_projection
from symprior.derive.projection_density import projection_density
from symprior.derive.steps import Equation, Label, Line, Relations, Step
from symprior.model.blocks import dot
from symprior.model.declaration import Declaration
from symprior.model.nesting import Nested

PRIOR = Label("prior", r"\pi_0")
_SHOWN_MATRIX = 5  # rows


def _marked(expression: sp.Expr, words: str, pattern: str) -> Label:
    return Label(words.format(text(expression)), pattern.replace("#", latex(expression)))


def declared(d: Declaration) -> list[Step]:
    lines: list[Line] = [Equation(parameter, value) for parameter, value in d.submodel]
    steps = [
        Step("The full model and its prior:", (*d.model, *d.prior)),
        Step("The submodel:", tuple(lines)),
    ]
    ranges = tuple(Relations(d.assume[k : k + 4]) for k in range(0, len(d.assume), 4))
    return steps + [Step("Ranges:", ranges)] * bool(d.assume)


def structure(nested: Nested) -> list[Step]:
    """What kind of family the submodel is."""
    embedding = recognise(nested)
    if not nested.variables:
        return [Step("The submodel fixes {}.", about=nested.declaration.parameters)]
    if embedding is None:
        whole = reaches_edges(nested.restricted, nested.probe)
        kind = (
            "an exponential family of no standard form"
            if whole
            else "part of an exponential family"
        )
        kind = kind if is_flat(nested) else "a curved family"
        return [Step(f"In {{}} the submodel is {kind}.", about=nested.variables)]
    kernel = varying(exponential(embedding.observed.log_likelihood), nested.variables)
    words = "In {} the submodel is an exponential family, with the likelihood"
    return [Step(words, (Equation(Label("L0", "L_0"), kernel, "∝"),), nested.variables)]


def information(nested: Nested) -> list[Step]:
    steps = []
    for submodel in (False, True):
        symbols = variables(nested, submodel)
        if not symbols or (submodel and len(symbols) > 4 and recognise(nested) is None):
            continue
        own, index = ("0", "_0") if submodel else ("", "")
        lines = [
            Equation(Label(f"det I{own}", rf"\det I{index}"), fisher_determinant(nested, submodel)),
            Equation(Label(f"j{own}", f"j{index}"), jeffreys_prior(nested, submodel), "∝"),
        ]
        if len(symbols) <= _SHOWN_MATRIX:
            matrix = fisher_information(nested, submodel)
            lines.insert(0, Equation(Label(f"I{own}", f"I{index}"), matrix))
        whose = "submodel" if submodel else "full model"
        words = f"The {whose}'s information about {{}}, and its Jeffreys prior:"
        steps.append(Step(words, tuple(lines), symbols))
    return steps


def _projected(point: Projection, words: str, pattern: str) -> tuple[Line, ...]:
    return tuple(Equation(_marked(p, words, pattern), value) for p, value in point.items())


def projection(nested: Nested) -> list[Step]:
    if not nested.variables:
        return []
    steps, embedding, point = [], recognise(nested), kl_projection(nested)
    if embedding and embedding.null.blocks:
        names, lines = Names(nested.declaration.order), []
        for block, sources in zip(embedding.observed.blocks, embedding.sources, strict=True):
            sample, weights = block.samples[0], shares(sources, names)
            free = range(block.dimension) if sample.fixed is None else [1 - sample.fixed]
            for j in free:
                theirs = sample.size * mean_parameter(sources, weights, j)
                theirs = shorter(written_out(theirs, names.definitions.items()))
                label = _marked(sample.counts[j], "E[{}]", r"E\left[#\right]")
                lines.append(Equation(label, theirs))
                label = _marked(sample.counts[j], "E0[{}]", r"E_0\left[#\right]")
                lines.append(
                    Equation(label, shorter(sample.size * block.expected(sample.fixed)[j]))
                )
        steps.append(
            Step("The submodel's statistics have these means under the two models:", tuple(lines))
        )
    if point is None:
        return [*steps, Step("The projection has no closed form, and is found numerically.")]
    how = "Equating the means of the statistics" if embedding else "Minimising the KL divergence"
    return [*steps, Step(f"{how} gives the projection:", _projected(point, "{}*", r"{#}^{\perp}"))]


def _restricted_prior(nested: Nested) -> Equation:
    log = sp.Add(*(statement.log_density for statement in nested.declaration.prior))
    density = varying(exponential(log.xreplace(nested.restriction)), nested.variables)
    return Equation(Label("density", r"\mathrm{density}"), density, "∝")


def jeffreys_conditioning(nested: Nested) -> list[Step]:
    if len(nested.variables) > 4 and recognise(nested) is None:
        return []
    full = sp.Add(
        *(n * sp.log(b) for b, n in jeffreys_prior(nested, False).as_powers_dict().items())
    )
    dependent = {value: nested.restriction[p] for p, value in nested.full.dependent}
    on_submodel = exponential(full.xreplace(dependent | nested.restriction))
    ratio = varying(jeffreys_prior(nested, True) / on_submodel, nested.variables)
    lines = _restricted_prior(nested), Equation(Label("j0/j", "j_0/j"), ratio, "∝")
    return [Step("On the submodel, the prior's density and that ratio are", lines)]


def usual_conditioning(nested: Nested) -> list[Step]:
    constraint = nested.declaration.constraint
    lines: list[Line] = [sp.Eq(t, 0, evaluate=False) for t in constraint]
    steps = [Step("The constraint:", tuple(lines))] * bool(constraint)
    if len(nested.variables) <= 2 and len(constraint) <= 2 and recognise(nested):
        density = usual_kernel(nested).density(nested.probe)
        if nested.full.dimension <= 4:
            words = "In coordinates that include the constraint, setting it to zero leaves"
            steps.append(Step(words, (Equation(PRIOR, density, "∝"),)))
    return steps


def moment_approximation(nested: Nested) -> list[Step]:
    embedding, lines = recognise(nested), []
    if embedding is None or not embedding.null.blocks:
        return []
    names = Names(nested.declaration.order)
    for block, sources in zip(embedding.null.blocks, embedding.sources, strict=True):
        fixed, weights = block.samples[0].fixed, shares(sources, names)
        free = range(block.dimension + (block.dimension > 1)) if fixed is None else [1 - fixed]
        for j in free:
            own, mean = [source_moments(source, j) for source in sources], block.expected(fixed)[j]
            variance = dot((w**2 for w in weights), (x.variance for x in own))
            lines += [
                Equation(
                    _marked(mean, "E[{}]", r"E\left[#\right]"),
                    shorter(dot(weights, (x.mean for x in own))),
                ),
                Equation(
                    _marked(mean, "Var[{}]", r"\mathrm{Var}\left[#\right]"), shorter(variance)
                ),
            ]
    shown = [
        Equation(line.left, written_out(line.right, names.definitions.items())) for line in lines
    ]
    return [Step("At the projection, the mean parameter has the prior moments", tuple(shown))]


def projection_prior(nested: Nested) -> list[Step]:
    density = projection_density(nested)
    return [] if density is None else [Step("Its density is", (Equation(PRIOR, density),))]


def discrepancy_prior(nested: Nested) -> list[Step]:
    if (point := reverse_projection(nested)) is None:
        return []
    return [Step("The reverse projection is", _projected(point, "{}**", r"{#}^{*}"))]


def conclusion(parts: Sequence[marginal.Part], form: ClosedForm) -> list[Step]:
    """The conjugate prior that a method arrives at, its conditions, and the Bayes factor."""
    emptiness = [(symbol, value) for symbol, value in form.definitions if value.is_Piecewise]
    values = {s: written_out(v, emptiness) for s, v in form.definitions if not v.is_Piecewise}
    own = [symbol for _, symbol in form.hyperparameters]

    needed = set(own)
    for symbol in reversed(values):
        needed |= values[symbol].free_symbols if symbol in needed else set()
    where = [Equation(symbol, value) for symbol, value in values.items() if symbol in needed]
    laws = [law for _, prior in parts for law in marginal.laws(prior)]
    steps = [Step("So the prior is", (*laws, *where)) if laws else Step("It is a point mass.")]
    for words, conditions in (("It exists if", form.defined), ("It is proper if", form.proper)):
        steps += [Step(words, tuple(dict.fromkeys(c.relation for c in conditions)))] * bool(
            conditions
        )
    factor = marginal.submodel_factor(form) / marginal.model_factor(form)
    normal = [marginal.normal_predictions(p) for n, p in parts if n.full.gaussian.coordinates]
    if normal:
        null, full = zip(*normal, strict=True)
        steps.append(Step("Under the submodel, the normal data have the density N0 of", null))
        steps.append(Step("Under the full model they have the density N1 of", full))
        factor *= sp.Dummy("N0") / sp.Dummy("N1")
    shown = Equation(Label("B01", "B_{01}"), factor)
    return [*steps, Step("The ratio of the marginal likelihoods is", (shown,))]


def marginal_likelihood(parts: Sequence[Nested], names: Names) -> list[Step]:
    """Normal data are left to the conclusion, which gives their law in both models."""
    plain = [nested for nested in parts if not nested.full.gaussian.coordinates]
    value = sp.Mul(*(marginal.full_marginal(nested, names) for nested in plain))
    data = tuple(x for nested in plain for x in nested.declaration.data)
    shown = Equation(Label("marginal", r"\mathrm{marginal}"), value)
    return [Step("The full model's marginal likelihood of {}:", (shown,), data)] * bool(plain)
