"""Checking that the submodel lies in the model, and parametrising it."""

import random
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import sympy as sp

from symprior import limits
from symprior.algebra.evaluate import constant_value
from symprior.algebra.forms import symbols_of, tidy
from symprior.algebra.precision import Real
from symprior.algebra.printing import text
from symprior.algebra.size import expanded_terms
from symprior.errors import ModelError, UnsupportedError
from symprior.model.blocks import Conjugate
from symprior.model.conditions import Condition, from_relation
from symprior.model.conditions import positive as must_be_positive
from symprior.model.conjugacy import observe, read_priors, requirements
from symprior.model.declaration import Declaration, Statement
from symprior.model.domain import Domain, essential, solve_domain
from symprior.model.probe import Probe

Substitution = dict[sp.Symbol, sp.Expr]


@dataclass(frozen=True, eq=False)
class Nested:
    """One independent part of a comparison, checked."""

    declaration: Declaration
    full: Conjugate
    carrier: sp.Expr  # the log likelihood less `full.log_likelihood`
    restriction: Substitution  # every parameter of either model, in the domain's variables
    probe: Probe
    valid: tuple[Condition, ...]  # on data and constants

    @property
    def domain(self) -> Domain:
        return self.probe.domain

    @cached_property
    def variables(self) -> tuple[sp.Symbol, ...]:
        """The submodel's parameters in the user's order, without those that the others fix."""
        return tuple(p for p in self.declaration.submodel_parameters if p in self.domain.variables)

    @cached_property
    def restricted(self) -> Conjugate:
        return self.full.substituted(self.restriction)


def nest(declaration: Declaration) -> Nested:
    d = declaration
    priors = read_priors(d.prior)
    valid = list(requirements((*d.model, *d.prior), priors))
    full, carrier = observe(priors, d.model)
    restriction, stated, on_constants = _parametrise(d)
    valid += on_constants
    variables = [p for p in d.submodel_parameters if restriction[p] == p]
    positive = {c.expression for c in valid if c.test == "positive"}
    implied, sums = _shared_simplices(d, restriction, positive | set(stated))
    on_constants = [
        must_be_positive(f, "the submodel") for f in implied if f.free_symbols.isdisjoint(variables)
    ]
    valid += on_constants
    positive |= {c.expression for c in on_constants}
    try:
        implied = [f for f in implied if f not in positive]
        domain = solve_domain(variables, [*stated, *implied], positive)
    except UnsupportedError:  # They may follow from the others, which is checked below.
        domain = solve_domain(variables, [*stated, *sums], positive)
    valid += [
        Condition(f, "positive", f"the submodel's range is empty unless {text(f)} > 0")
        for f in domain.nonempty
    ]
    for condition in valid:
        if condition.expression.is_number and not condition.holds(
            constant_value(condition.expression)
        ):
            raise ModelError(condition.reason)
    valid = [condition for condition in valid if not condition.expression.is_number]
    probe = _find_probe(d, full, restriction, domain, valid)
    return Nested(d, full, carrier, restriction, probe, tuple(valid))


def _resolved(d: Declaration) -> Substitution:
    """Follow assignments that refer to one another."""
    pending = dict(d.submodel)
    resolved = {p: p for p in d.submodel_parameters}
    while pending:
        ready = [p for p, value in pending.items() if pending.keys().isdisjoint(value.free_symbols)]
        if not ready:
            raise ModelError(f"submodel: {', '.join(map(str, pending))} are assigned in a circle")
        for p in ready:
            resolved[p] = pending.pop(p).xreplace(resolved)
            if expanded_terms(resolved[p]) > limits.EXPANDED_TERMS:
                raise UnsupportedError(f"submodel: {p} has too many terms, multiplied out")
    return resolved


def _solved(equation: sp.Expr, candidates: Sequence[sp.Symbol]) -> Substitution:
    """Solve equation = 0 for the last candidate in which it is linear, if there is one."""
    for x in reversed(candidates):
        slope = equation.diff(x)
        if slope != 0 and x not in slope.free_symbols:
            return {x: tidy(-equation.xreplace({x: sp.S.Zero}) / slope)}
    return {}


def _parametrise(
    d: Declaration,
) -> tuple[Substitution, list[sp.Expr], list[Condition]]:
    """Eliminate what equations fix. Return the restriction, its range, and terms on constants."""
    restriction, own = _resolved(d), d.submodel_parameters
    assigned = dict(d.submodel)
    support = [
        c for s in d.prior for c in s.conditions if not c.expression.free_symbols.isdisjoint(s.left)
    ]
    known = {c.expression for c in support}
    assumed = [from_relation(r, "the model") for r in d.assume if not isinstance(r, sp.Ne)]
    assumed += [
        from_relation(r, "the model")
        for r in d.assume
        if isinstance(r, sp.Ne) and r.free_symbols.isdisjoint(restriction)
    ]
    on_constants = [c for c in assumed if c.expression.free_symbols.isdisjoint(restriction)]
    ranges = [c for c in assumed if c not in on_constants and c.expression not in known]
    for condition in (*ranges, *support):
        if condition.test != "zero":
            continue
        equation = condition.expression.xreplace(restriction)
        candidates = [p for p in own if p in condition.expression.free_symbols]
        equation = tidy(equation) if candidates or equation.free_symbols - set(own) else equation
        if solution := _solved(equation, candidates):
            restriction = {p: value.xreplace(solution) for p, value in restriction.items()}
        elif equation.free_symbols and equation.free_symbols.isdisjoint(own):
            on_constants.append(replace(condition, expression=equation))
        elif equation != 0 and (candidates or condition in ranges):
            raise UnsupportedError(f"cannot solve {text(equation)} = 0 for a parameter")
    stated = [c.expression.xreplace(restriction) for c in ranges if c.test != "zero"]
    shared = [c.expression for c in support if c.test != "zero"]
    shared = [f for f in shared if assigned.keys().isdisjoint(f.free_symbols)]
    stated += [
        f.xreplace(restriction)
        for f in shared
        if f.xreplace(restriction) == f or not _is_cell(f, d)
    ]
    return restriction, stated, on_constants


def _is_cell(symbol: sp.Expr, d: Declaration) -> bool:
    return any(symbol in statement.left and len(statement.left) > 1 for statement in d.prior)


def _shared_simplices(
    d: Declaration, restriction: Substitution, positive: set[sp.Expr]
) -> tuple[list[sp.Expr], list[sp.Expr]]:
    """Cells that the submodel shares range over wherever all cells of their simplex are positive.

    Return those inequalities, and the weaker one that the shared cells sum to less than one.
    """
    implied, sums, assigned = [], [], dict(d.submodel)
    for statement in d.prior:
        cells = statement.left
        if assigned.keys() >= set(cells) or all(c.test != "zero" for c in statement.conditions):
            continue
        kept = [p for p in cells if restriction[p] == p]
        for p in cells:
            variables = restriction[p].free_symbols & restriction.keys()
            if p not in kept and (p not in assigned or set() < variables <= set(kept)):
                implied.append(essential(restriction[p], positive))
        sums += [1 - sp.Add(*kept)] * bool(kept)
    return [f for f in implied if f.free_symbols], sums


def _find_probe(
    d: Declaration,
    full: Conjugate,
    restriction: Substitution,
    domain: Domain,
    valid: Sequence[Condition],
) -> Probe:
    """Find generic constants for which the submodel lies in the model, or say where it does not."""
    shaping = [*restriction.values(), *domain.inequalities, *d.constraint]
    shaping += [x for row in full.gaussian.rows for x in row.design]
    wanted = symbols_of(shaping) - set(restriction)
    constants = [symbol for symbol in d.order if symbol in wanted]
    conditions = [c for c in valid if c.expression.free_symbols <= wanted]
    fault = None
    for values in _generic_constants(constants, conditions):
        probe = Probe(domain, values)
        if (found := support_fault(d.prior, restriction, probe)) is None:
            return probe
        fault = fault or found
    raise ModelError(
        f"submodel: {fault}"
        if fault
        else f"assume: found no valid {', '.join(map(str, constants))}"
    )


def _generic_constants(
    constants: Sequence[sp.Symbol], conditions: Sequence[Condition]
) -> Iterator[tuple[tuple[sp.Symbol, sp.Expr], ...]]:
    """Yield valid values, found by redrawing one constant of a broken condition at a time."""
    chance = random.Random(2)
    solved: Substitution = {}
    for condition in conditions:
        if condition.test == "zero":
            solved |= _solved(condition.expression.xreplace(solved), constants)
    open_ = [c for c in conditions if c.test != "zero"]
    whole = {c.expression for c in open_ if c.test == "count"}

    def draw(symbol: sp.Symbol, effort: int) -> sp.Expr:
        if symbol in whole:
            return sp.Integer(chance.randint(1, 30))
        near = [
            float(x)
            for c in open_
            if c.expression.has(symbol)
            for x in c.expression.atoms(sp.Rational)
        ]
        value = chance.random() * 10 ** chance.uniform(-effort / 12, effort / 12)
        if effort > 2 and chance.random() < 0.6:
            value = chance.choice([-1, 1]) * (value + chance.choice([0, *near]))
        return sp.Rational(value)

    for attempt in range(40 if constants else 1):
        values = {symbol: draw(symbol, attempt) for symbol in constants}
        for effort in range(200):
            probe = Probe(Domain((), ()), tuple((values | solved).items()))
            results = probe.evaluator(c.expression for c in open_)(())
            broken = [c for c, x in zip(open_, results, strict=True) if not c.holds(x)]
            if not broken:
                yield probe.constants
                break
            involved = chance.choice(broken).expression.xreplace(solved).free_symbols
            symbol = chance.choice([s for s in constants if s in involved] or constants)
            values[symbol] = draw(symbol, effort % 40)


def support_fault(
    statements: Sequence[Statement], restriction: Substitution, probe: Probe
) -> str | None:
    """Say where the restricted parameters leave the support of the statements, if they do."""
    conditions = [
        condition
        for statement in statements
        for condition in statement.conditions
        if not condition.expression.free_symbols.isdisjoint(statement.left)
    ]
    unbounded = [p for p in restriction if any(p in statement.left for statement in statements)]
    expressions = [c.expression.xreplace(restriction) for c in conditions]
    evaluate = probe.evaluator([*expressions, *(restriction[p] for p in unbounded)])
    few = probe.dimension <= 4
    central = probe.points(24 if few else 4, 3) if probe.dimension else [[]]
    if probe.dimension == 1:
        central += [[k / 8 + 0.01] for k in range(-40, 41)]
    corners = probe.points(16, 30) if few else []
    for k, point in enumerate([*central, *probe.faces(25, 4 if few else 1), *corners]):
        values, at_edge = evaluate(point), k >= len(central)
        for condition, value in zip(conditions, values, strict=False):
            # At the edge, rounding may reach the boundary itself.
            at_zero = probe.negligible([value])
            if at_zero if condition.test == "zero" else value > 0 or (at_edge and at_zero):
                continue
            return _fault(condition, value, probe, point)
        for p, value in zip(unbounded, values[len(conditions) :], strict=True):
            if not probe.mp.isfinite(value) and not at_edge:
                return f"{p} is not a real number at {probe.shown(point)}; check assume"
    return None


def _fault(condition: Condition, value: Real, probe: Probe, point: Sequence[float]) -> str:
    where = f" at {shown}" if (shown := probe.shown(point)) else ""
    if condition.test == "zero":
        return f"{condition.reason}, but they sum to {probe.mp.nstr(1 + value, 9)}{where}"
    found = probe.mp.nstr(value, 3) if probe.mp.isfinite(value) else "not a real number"
    mend = "; give a narrower range in assume" if probe.dimension else ""
    return f"{condition.reason}, but {text(condition.expression)} is {found}{where}{mend}"
