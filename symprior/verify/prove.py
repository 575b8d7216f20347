"""Proofs: split into cases, normalise, and reduce what is not algebra to something that is.

A goal is proved at every point of its region where it is real. Each reduction below replaces a
goal by others that imply it. Numbers only choose which reductions to try; they prove nothing.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import chain, islice, product
from typing import NamedTuple, TypeAlias

import sympy as sp

from symprior.algebra.deadline import TooLarge
from symprior.verify.boxes import holds_on_box
from symprior.verify.enclose import NoValue, Value, enclose, signs
from symprior.verify.facts import (
    SIGNS,
    Fact,
    Region,
    Relation,
    Statement,
    negation,
    ordered,
    trichotomy,
)
from symprior.verify.functions import (
    Gamma,
    domain,
    is_algebraic,
    is_undefined,
    raised,
    smooth_domain,
    substitute,
)
from symprior.verify.inequalities import bounds
from symprior.verify.normal import Algebra, Split
from symprior.verify.sample import Sampler, charts, zeros

DEPTH = 4
_ENUMERATED = 64


class Goal(NamedTuple):
    expression: sp.Expr
    relation: Relation
    region: Region


Reduction: TypeAlias = list[Goal]


def prove(fact: Fact, region: Region, depth: int = DEPTH) -> bool:
    """Try to prove `fact`, with up to `depth` nested steps beyond algebra."""
    return any(_prove(Goal(*fact, region), level) for level in range(depth + 1))


def is_empty(region: Region) -> bool:
    return _prove(Goal(sp.S.Zero, ">", region), 0)


@lru_cache(maxsize=4096)
def _prove(goal: Goal, depth: int) -> bool:
    if depth and _prove(goal, 0):
        return True
    try:
        if (cases := _without_equation(goal)) is not None:
            return all(_prove(case, depth) for case in cases)
        return _prove_case(goal, depth)
    except Split as split:
        splits = {fact: goal.region.where(fact) for fact in trichotomy(split.expression)}
        return goal.region not in splits.values() and all(
            is_empty(region)
            or _prove(goal._replace(region=region), depth)
            or (depth > 0 and _prove(Goal(*negation(fact), goal.region), depth))
            for fact, region in splits.items()
        )
    except TooLarge:
        return False


def _prove_case(goal: Goal, depth: int) -> bool:
    expression, relation, region = goal
    if not expression.free_symbols:
        with suppress(NoValue):
            if signs(enclose(expression, {}, 512)) <= SIGNS[relation]:
                return True
    if relation == ">=" and _is_square_sum(expression):
        return True
    algebra = Algebra(region, expression)
    form = algebra.form(expression)
    if depth == 0:
        product = algebra.exponentiated(form) if algebra.logarithm_of else None
        return any(f is not None and algebra.implies(f, relation) for f in (form, product))
    if relation in (">", ">=") and holds_on_box(Statement(expression, relation), region):
        return True
    reductions = chain(
        _by_integer_cases(goal),
        _by_factors(goal, algebra, form),
        _by_logarithms(goal, algebra, form),
        _by_known_bounds(goal, algebra, form),
        _by_derivative(goal, algebra, form),
    )
    return any(
        all(map(_plausible, reduction)) and all(_prove(part, depth - 1) for part in reduction)
        for reduction in reductions
    )


def _is_square_sum(expression: sp.Expr) -> bool:
    """See a sum of even powers for what it is, without multiplying it out."""
    if expression.is_Add or expression.is_Mul:
        return all(map(_is_square_sum, expression.args))
    if expression.is_Pow:
        return bool(expression.exp.is_Integer and expression.exp.is_even)
    return bool(expression.is_Rational and expression >= 0)


@lru_cache(maxsize=1024)
def _witnesses(region: Region, symbols: frozenset[sp.Symbol]) -> list[dict[sp.Symbol, Value]]:
    sampler = Sampler(region, symbols, next(charts(region), {}))
    completed = (sampler.values(point, 128) for point in sampler.draws(24))
    return list(islice((values for values in completed if values is not None), 12))


def _plausible(goal: Goal) -> bool:
    for values in _witnesses(goal.region, frozenset(goal.expression.free_symbols)):
        with suppress(NoValue):
            if not signs(enclose(goal.expression, values, 128)) & SIGNS[goal.relation]:
                return False
    return True


def _plainly(expression: sp.Expr, relation: Relation, region: Region) -> bool:
    return _prove(Goal(expression, relation, region), 0)


def _at(goal: Goal, x: sp.Symbol, value: sp.Expr) -> Reduction:
    """Return the goal with `value` for `x`; nothing is left to prove where it is undefined."""
    facts = [Statement(substitute(e, {x: value}), r) for e, r in goal.region.facts]
    integers = frozenset(substitute(e, {x: value}) for e in goal.region.integers)
    expression = substitute(goal.expression, {x: value})
    if any(map(is_undefined, (expression, *(fact.expression for fact in facts)))):
        return []
    if any(e.is_Rational and not e.is_Integer for e in integers):
        return []
    if any(e.is_Rational and int(sp.sign(e)) not in SIGNS[r] for e, r in facts):
        return []
    facts = [fact for fact in facts if not fact.expression.is_Rational]
    return [Goal(expression, goal.relation, Region((), integers).where(*facts))]


def _without_equation(goal: Goal) -> Reduction | None:
    """Use up one assumed equation, by solving it for a variable or by taking its factors."""
    for fact in goal.region.facts:
        if fact.relation != "=" or not fact.expression.free_symbols:
            continue
        rest = Region(tuple(f for f in goal.region.facts if f != fact), goal.region.integers)
        top = sp.together(fact.expression).as_numer_denom()[0]
        linear = [
            x for x in ordered(top.free_symbols) if top.is_polynomial(x) and sp.degree(top, x) == 1
        ]
        slopes = {x: sp.expand(top.diff(x)) for x in reversed(linear)}
        for x in sorted(slopes, key=lambda x: (x in rest.integers, not slopes[x].is_Rational)):
            if slopes[x].is_Rational or _plainly(slopes[x], "!=", rest):
                return _at(
                    goal._replace(region=rest), x, -substitute(top, {x: sp.S.Zero}) / slopes[x]
                )
        for call in ordered(top.atoms(sp.exp)):
            other, own = top.as_independent(call, as_Add=True)
            slope, (exponent,) = own / call, call.args
            if slope.is_Rational and exponent.is_Symbol and not other.has(exponent):
                region = rest.where(Statement(-other / slope, ">"))
                return _at(goal._replace(region=region), exponent, sp.log(-other / slope))
        quadratic = top.as_poly(*top.free_symbols) if len(top.free_symbols) == 1 else None
        if quadratic and quadratic.degree() == 2 and quadratic.domain in (sp.ZZ, sp.QQ):
            roots = sp.roots(quadratic)
            return [c for z in roots for c in _at(goal._replace(region=rest), quadratic.gen, z)]
        with suppress(Split):
            algebra = Algebra(rest, top)
            form = algebra.form(top)
            simpler = algebra.exponentiated(form)
            constant, factors = algebra.factors(form if simpler is None else simpler)
            pieces = [algebra.restore(f) for f, power in factors if power > 0]
            if constant and (simpler is not None or sum(k for _, k in factors if k > 0) > 1):
                return [goal._replace(region=rest.where(Statement(p, "="))) for p in pieces]
    return None


def _by_integer_cases(goal: Goal) -> Iterator[Reduction]:
    """Take an integer's values near a landmark one by one, and the ranges on either side whole."""
    region = goal.region
    for n in ordered(goal.expression.free_symbols & region.integers):
        own = [e for e, _ in region.facts if e.free_symbols == {n}]
        edges = [z for e in own for z in zeros(e, n) if z.is_Rational] or [sp.S.Zero]
        marks = [z for z in zeros(goal.expression, n, True) if z.is_Rational]
        low, high = math.floor(min(edges + marks)), math.ceil(max(edges + marks))
        for margin in (1, 5) if high - low <= _ENUMERATED else ():
            cases = [Statement(n - k, "=") for k in range(low - margin + 1, high + margin)]
            cases += [Statement(low - margin - n, ">="), Statement(n - high - margin, ">=")]
            regions = [r for r in map(region.where, cases) if not is_empty(r)]
            if len(regions) > 1:
                yield [goal._replace(region=r) for r in regions]


def _by_factors(goal: Goal, algebra: Algebra, form: sp.Expr) -> Iterator[Reduction]:
    """Settle the sign of each factor apart."""
    expression, relation, region = goal
    if relation == "!=":
        yield from ([Goal(side, ">", region)] for side in (expression, -expression))
    if relation not in (">", ">="):
        return
    constant, factors = algebra.factors(form)
    if constant and 1 < len(factors) < 8:
        options = [
            [
                (s**k, g)
                for s in (1, -1)
                if _plausible(g := Goal(s * algebra.restore(f), relation, region))
            ]
            for f, k in factors
            if k % 2 or (relation == ">" and k > 0)
        ]
        for choice in islice(product(*options), 4):
            if constant * math.prod(sign for sign, _ in choice) > 0:
                yield [part for _, part in choice]
        for f, _ in factors:
            if is_algebraic(plain := algebra.restore(f)) and not algebra.sign(f):
                yield [goal._replace(region=region.where(fact)) for fact in trichotomy(plain)]


def _by_logarithms(goal: Goal, algebra: Algebra, form: sp.Expr) -> Iterator[Reduction]:
    """Compare the logarithms of two positive sides."""
    for meaning in algebra.meaning.values():
        if meaning.free_symbols and meaning.has(sp.exp, Gamma):
            break
    else:
        return
    top, bottom = sp.together(form).as_numer_denom()
    if not (flip := algebra.sign(bottom)):
        return
    terms = sp.Add.make_args(algebra.numerator(flip * top))
    groups: dict[sp.Expr, sp.Expr] = {}
    for term in terms:
        rest = term.as_independent(*algebra.meaning, as_Add=False)[1]
        groups[rest] = groups.get(rest, 0) + term
    if len(groups) == 2:
        for plus, minus in (sides := list(groups.values()), sides[::-1]):
            above, below = algebra.restore(plus), -algebra.restore(minus)
            if _plainly(above, ">", goal.region):
                region = goal.region.where(Statement(below, ">"))
                yield [Goal(sp.log(above) - sp.log(below), goal.relation, region)] + (
                    [Goal(below, ">", goal.region)] if goal.relation == "=" else []
                )


def _gathered(algebra: Algebra, form: sp.Expr) -> Iterator[sp.Expr]:
    """Yield the form with proportional logarithms joined, as its author may have had them."""
    with suppress(sp.PolynomialError, TooLarge):
        logs = [g for g in algebra.logarithm_of if form.has(g)]
        if logs and (linear := sp.Poly(form, *logs)).total_degree() == 1:
            groups: dict[sp.Expr, sp.Expr] = {}
            for g in logs:
                weight, shape = sp.factor(linear.coeff_monomial(g)).as_content_primitive()
                if shape.could_extract_minus_sign():
                    weight, shape = -weight, -shape
                groups[shape] = groups.get(shape, 1) * raised(algebra.logarithm_of[g], weight)
            joined = (shape * sp.log(argument) for shape, argument in groups.items() if shape)
            yield algebra.restore(sp.Add(linear.coeff_monomial(1), *joined))


def _by_known_bounds(goal: Goal, algebra: Algebra, form: sp.Expr) -> Iterator[Reduction]:
    """Replace a function, in which the goal is linear, by a classical bound on it."""
    if goal.relation not in (">", ">="):
        return
    unknown, region = sp.Symbol("#f"), goal.region
    for expression in dict.fromkeys([goal.expression, *_gathered(algebra, form)]):
        lowered: dict[sp.Expr, sp.Expr] = {}
        for call in ordered(call for call in expression.atoms(sp.Function) if call.free_symbols):
            shape = substitute(expression, {call: unknown})
            slope = shape.diff(unknown)
            if not shape.is_polynomial(unknown) or slope.has(unknown):
                continue
            for side, bound, condition, gap in bounds(call):
                if not _plainly(side * slope, ">=", region) or not _plainly(*condition, region):
                    continue
                replaced = substitute(shape, {unknown: bound})
                if is_algebraic(slope):
                    lowered.setdefault(call, bound)
                yield [Goal(replaced, goal.relation, region)]
                if goal.relation == ">":
                    yield [Goal(gap * slope, "!=", region), Goal(replaced, ">=", region)]
        # Many logarithms at once, as in Gibbs's inequality, would run out of depth one by one.
        if len(lowered) > 2 and all(len(c.atoms(sp.Function)) == 1 for c in lowered):
            yield [Goal(substitute(expression, lowered), goal.relation, region)]


def _by_derivative(goal: Goal, algebra: Algebra, form: sp.Expr) -> Iterator[Reduction]:
    """Check the goal at an anchor, and that it only improves on the way from there."""
    if is_algebraic(algebra.restore(form)) or goal.relation == "!=":
        return
    shapes = [algebra.restore(form)]
    for g, meaning in algebra.meaning.items():  # A lone logarithm differentiates away.
        slope = sp.factor(form.diff(g)) if meaning.free_symbols else sp.S.Zero
        if slope.free_symbols and not slope.has(g) and (flip := algebra.sign(slope, ">")):
            shapes.append(algebra.restore(sp.apart(form / (flip * slope), g)))
    for shape in dict.fromkeys([*shapes[1:], goal.expression, shapes[0]]):
        for x in ordered(shape.free_symbols):
            for anchor in _anchors(shape, x, goal.region):
                with suppress(TooLarge):
                    if reduction := _from_anchor(goal._replace(expression=shape), x, anchor):
                        yield reduction


def _anchors(expression: sp.Expr, x: sp.Symbol, region: Region) -> list[sp.Expr]:
    if expression.has(sp.Abs, sp.sign, sp.floor, sp.ceiling):
        return []
    logs = [call.args[0] - 1 for call in ordered(expression.atoms(sp.log))]
    marks = [expression.diff(x), *(e for e, relation in region.facts if relation != "!="), *logs]
    found = [z for mark in marks for z in zeros(mark, x)]
    found += [z + 1 for z in found if x in region.integers and z.is_Integer]
    others = ordered(expression.free_symbols - {x})
    return list(dict.fromkeys([*found, *others, sp.S.Zero, sp.S.One]))[:8]


def _from_anchor(goal: Goal, x: sp.Symbol, anchor: sp.Expr) -> Reduction | None:
    expression, relation, region = goal
    start = substitute(expression, {x: anchor})
    needs = smooth_domain(expression)
    at_anchor = [Statement(substitute(e, {x: anchor}), r) for e, r in needs] + smooth_domain(anchor)
    if is_undefined(sp.Tuple(start, *(e for e, _ in at_anchor))):
        return None
    weak: Relation = "=" if relation == "=" else ">="
    if not _plausible(Goal(start, weak, region)):
        return None
    if not all(_plainly(*need, region) for need in at_anchor):
        return None
    strict_start = relation == ">" and _plausible(Goal(start, ">", region))
    reduction = [Goal(start, ">" if strict_start else weak, region)]
    if relation == ">" and not strict_start:
        reduction.append(Goal(x - anchor, "!=", region))
    for side in (1, -1):
        beyond = Statement(side * (x - anchor), ">")
        if is_empty(half := region.where(beyond)):
            continue
        kept = [fact for fact in region.facts if _holds_on_the_way(fact, x, anchor, half)]
        way = Region((*kept, beyond), frozenset(n for n in region.integers if not n.has(x)))
        if not all(_plainly(e, "!=" if r == "!=" else ">", way) for e, r in needs if e.has(x)):
            return None
        slope = side * expression.diff(x)
        reduction.append(Goal(slope, weak if strict_start else relation, way.where(*domain(slope))))
    return reduction


def _holds_on_the_way(fact: Fact, x: sp.Symbol, anchor: sp.Expr, region: Region) -> bool:
    """Say whether a fact that holds at `x` also holds between there and the anchor."""
    e = fact.expression
    if not e.has(x):
        return True
    if fact.relation not in (">", ">=") or not e.is_polynomial(x) or sp.degree(e, x) > 1:
        return False
    return _plainly(substitute(e, {x: anchor}), ">=", region)
