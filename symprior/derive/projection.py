"""The KL projection, its reverse, and the intrinsic-discrepancy projection, in closed form."""

import random
from collections.abc import Sequence

import sympy as sp

from symprior.algebra.evaluate import multiprecision, record
from symprior.algebra.forms import Names, shorter, symbols_of, written_out
from symprior.algebra.precision import Real
from symprior.algebra.roots import solve_equations
from symprior.derive import normal
from symprior.derive.embedding import Embedding
from symprior.derive.geometry import recognise
from symprior.derive.information import expected_counts
from symprior.derive.moments import from_mean_parameters, mean_parameter, shares
from symprior.model.blocks import Conjugate, Vector, dot
from symprior.model.nesting import Nested

Projection = dict[sp.Symbol, sp.Expr]


def divergence(truth: Conjugate, other: Conjugate) -> sp.Expr:
    """Return the KL divergence, in expectation under `truth`, between two points of one model."""
    terms = [
        dot(expected_counts(mine), (x - y for x, y in zip(mine.atoms, theirs.atoms, strict=True)))
        for mine, theirs in zip(truth.blocks, other.blocks, strict=True)
    ]
    for row in truth.gaussian.rows:
        gap = row.mean(truth.gaussian.coordinates) - row.mean(other.gaussian.coordinates)
        terms.append(gap**2 / row.variance / 2)
    return sp.Add(*terms)


def projected_coordinates(nested: Nested, embedding: Embedding) -> Vector:
    """Return the projection in the submodel's conjugate coordinates."""
    names = Names(nested.declaration.order)
    found: list[sp.Expr] = []
    for block, sources in zip(embedding.null.blocks, embedding.sources, strict=True):
        weights, fixed = shares(sources, names), block.samples[0].fixed
        atoms = range(len(block.atoms))
        means = [sp.S.One if j == fixed else mean_parameter(sources, weights, j) for j in atoms]
        found += from_mean_parameters(block, means)
    return _with_means(found, embedding, names)


def _with_means(found: list[sp.Expr], embedding: Embedding, names: Names) -> Vector:
    means = sp.Matrix(embedding.offset.rows, 1, embedding.full.gaussian.coordinates)
    found = [*found, *(normal.projector(embedding, names) * (means - embedding.offset))]
    # A multinomial's total stays whole while the rest is factored.
    totals = {s: value for s, value in names.definitions.items() if value in _sizes(embedding)}
    rest = [(s, value) for s, value in names.definitions.items() if s not in totals]
    return tuple(
        shorter(x).xreplace(totals) for x in written_out(sp.Tuple(*found), rest, factor=True)
    )


def _sizes(embedding: Embedding) -> list[sp.Expr]:
    return [sample.size for block in embedding.full.blocks for sample in block.samples]


def kl_projection(nested: Nested) -> Projection | None:
    if (embedding := recognise(nested)) is None:
        return _stationary_point(nested)
    return _in_parameters(nested, embedding, projected_coordinates(nested, embedding))


def reverse_projection(nested: Nested) -> Projection | None:
    """Minimise the divergence under the submodel. It averages natural parameters, not means.

    That is explicit when each cell is constant, or proportional to one coordinate of the submodel.
    """
    embedding = recognise(nested)
    if embedding is None or any(sum(h for _, h in cell.powers) > 1 for cell in embedding.cells):
        return None
    constants = dict(zip(nested.full.places, (c.constant for c in embedding.cells), strict=True))
    names = Names(nested.declaration.order)
    found: list[sp.Expr] = []
    for block, sources in zip(embedding.null.blocks, embedding.sources, strict=True):
        weights, fixed = shares(sources, names), block.samples[0].fixed
        # For each atom: the full model's coordinates over their constants, with their weights.
        terms = [
            [
                (source.block.coordinates[k] / constants[source.index, k], share, source.index, k)
                for source, share in zip(sources, weights, strict=True)
                for k in source.loadings[j]
            ]
            for j in range(len(block.coordinates))
        ]
        if block.shape == "rate":
            averaged = (x**w for x, w, *_ in terms[0]), (x * w for x, w, *_ in terms[0])
            found.append(sp.Mul(*averaged[0]) if fixed == 1 else sp.Add(*averaged[1]))
            continue
        cells = [sp.Mul(*(x ** (w * constants[b, k]) for x, w, b, k in own)) for own in terms]
        if fixed is None:
            found += [cell / sp.Add(*cells) for cell in cells]
        else:
            found += [1 - cells[1 - fixed] if j == fixed else cells[j] for j in range(2)]
    return _in_parameters(nested, embedding, _with_means(found, embedding, names))


def delta_projection(nested: Nested) -> Projection | None:
    """Take whichever directed projection attains the smaller divergence."""
    forward, reverse = kl_projection(nested), reverse_projection(nested)
    if forward is None or reverse is None or forward == reverse:
        return reverse and forward
    ahead, behind = (nested.restricted.substituted(point) for point in (forward, reverse))
    closer = sp.Le(divergence(nested.full, ahead), divergence(behind, nested.full), evaluate=False)
    return {
        p: sp.Piecewise((forward[p], closer), (reverse[p], True), evaluate=False) for p in forward
    }


def _completed(nested: Nested, point: Projection) -> Projection:
    parameters = nested.declaration.submodel_parameters
    return {p: nested.restriction[p].xreplace(point) for p in parameters}


def _in_parameters(nested: Nested, embedding: Embedding, target: Vector) -> Projection | None:
    """Solve for the user's parameters, given the conjugate coordinates."""
    null, probe, variables = embedding.null, nested.probe, nested.variables
    point = dict(zip(null.coordinates, target, strict=True))
    if set(variables) <= set(point):
        return _completed(nested, point) | {p: x for p, x in point.items() if p.is_Symbol}
    stand_ins = {c: sp.Dummy() for c in null.coordinates}
    equations = [c - x for c, x in stand_ins.items()]
    for block in null.blocks:
        for top in block.coordinates:
            bottoms = (c for c in block.coordinates if c != top)
            equations += [shorter(top / c) - stand_ins[top] / stand_ins[c] for c in bottoms]
    back = {x: c for c, x in stand_ins.items()}

    def is_inverse(variable: sp.Symbol, root: sp.Expr) -> bool:
        (errors,) = probe.values([root.xreplace(back) - variable], probe.points(6, 3))
        return probe.negligible(errors)

    solution = solve_equations(equations, variables, is_inverse)
    values = {x: point[c] for c, x in stand_ins.items()}
    if solution is None:
        return None
    return _completed(nested, {v: shorter(x.xreplace(values)) for v, x in solution.items()})


def _stationary_point(nested: Nested) -> Projection | None:
    """Solve the score equations of a curved submodel, if they have one root and it is in range."""
    unknowns = {variable: sp.Dummy() for variable in nested.variables}
    truth = nested.full.substituted(dict(nested.full.dependent))
    objective = divergence(truth, nested.restricted.substituted(unknowns))
    trials = _trial_points(nested, objective.free_symbols - set(unknowns.values()))
    ranges = [f.xreplace(unknowns) for f in nested.domain.inequalities]

    def all_positive(expressions: Sequence[sp.Expr]) -> bool:
        return all(x > 0 for row in _values(nested, expressions, trials) for x in row)

    def inside(unknown: sp.Symbol, root: sp.Expr) -> bool:
        own = [f for f in ranges if f.free_symbols & set(unknowns.values()) == {unknown}]
        return all_positive([root**2 + 1, *(f.xreplace({unknown: root}) for f in own)])

    scores = [objective.diff(x) for x in unknowns.values()]
    solution = solve_equations(scores, list(unknowns.values()), inside)
    if solution is None:
        return None
    # A stationary point is the minimum only if no other point, near an edge say, is lower.
    least = objective.xreplace(solution)
    gaps = [objective.xreplace(rival) - least for rival in _rivals(nested, unknowns)]
    if not all_positive([*gaps, *(f.xreplace(solution) for f in ranges)]):
        return None
    return _completed(nested, {v: solution[x] for v, x in unknowns.items()})


def _rivals(nested: Nested, unknowns: Projection) -> list[Projection]:
    probe = nested.probe
    evaluate = probe.evaluator(unknowns)
    places = map(evaluate, [*probe.points(2), *probe.faces(8, 1)])
    return [
        {x: sp.Rational(float(value)) for x, value in zip(unknowns.values(), place, strict=True)}
        for place in places
    ]


def _trial_points(nested: Nested, symbols: set[sp.Symbol]) -> list[dict[sp.Symbol, Real]]:
    """Draw points from all over the full model, with positive sample sizes."""
    chance, mp, full = random.Random(4), nested.probe.mp, nested.full
    known = dict(nested.probe.constants)
    trials = []
    for _ in range(40):
        point = {s: mp.mpf(chance.uniform(1, 9)) for s in sorted(symbols - set(known), key=str)}
        point |= {mean: mp.mpf(chance.gauss(0, 4)) for mean in full.gaussian.coordinates}
        for block in full.blocks:
            draws = [mp.exp(chance.gauss(0, 3)) for _ in block.atoms]
            own = [x / sum(draws) for x in draws] if block.shape == "simplex" else draws
            pairs = zip(block.coordinates, own, strict=False)
            point |= {c.free_symbols.pop(): x for c, x in pairs if c.is_Symbol or c.is_Pow}
        trials.append(point)
    return trials


def _values(
    nested: Nested, expressions: Sequence[sp.Expr], trials: Sequence[dict[sp.Symbol, Real]]
) -> list[list[Real]]:
    inputs = list(symbols_of(expressions) & set(trials[0]))
    tape = record(inputs, expressions, nested.probe.constants)
    evaluate = tape.over(multiprecision(nested.probe.mp))
    return [evaluate([trial[symbol] for symbol in inputs]) for trial in trials]
