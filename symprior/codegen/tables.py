"""The look-up-table pass.

When all rows share one prior, the log Bayes factor is a constant plus a few functions of one
integer each, such as log Gamma(a + 2 x1 + x2). This pass finds those integers, and the step of
each function from one integer to the next. A target adds the steps up in 64-bit fixed point,
where the large entries cancel exactly, and then needs one load a table for each row.
"""

from collections import defaultdict
from dataclasses import dataclass, field, replace

import sympy as sp

from symprior.codegen import ir, recipes
from symprior.codegen.ir import Function, Node
from symprior.codegen.lower import Lowering
from symprior.codegen.stabilise import log_bayes_factor
from symprior.derive.closed_form import ClosedForm, Update

# The table of c times an index is folded into the table of that index, up to this c.
_LARGEST_MULTIPLE = 4
# A table takes up to 0.8 MB while it is built.
_MOST_TABLES = 96


@dataclass(frozen=True)
class Tables:
    """log B01 = offset + sum over k of (steps of table k at positions 0 ... index k - 1).

    This holds in a row whose counts are whole, and whose counts and indices are not negative.
    """

    indices: Function  # of the counts, in integers
    steps: Function  # of a position and the shared arguments: the offset, then a step a table
    depth: int  # no row adds up more steps than this many times the length of a table


@dataclass
class _Step:
    """The logarithm of prod(above) / prod(below)."""

    above: list[Node] = field(default_factory=list)
    below: list[Node] = field(default_factory=list)


def tabulate(form: ClosedForm, lower: Lowering, function: Function) -> Tables | None:
    """Tables for `function`, the log Bayes factor of `form`, if any count can vary by row."""
    counts = {x for x in form.whole_numbers if x.is_Symbol}
    ones = {q: sp.S.One for update in form.null for q in update.coordinates}
    constants = {p: lower(monomial.xreplace(ones)) for p, monomial in form.embedding}
    full_wholes = {
        p: _whole_part(lower.written_out(count), counts)
        for update in form.full
        for p, count in zip(update.coordinates, update.counts, strict=False)
    }
    null_wholes = dict.fromkeys(ones, sp.S.Zero)
    for p, monomial in form.embedding:
        for base, exponent in monomial.as_powers_dict().items():
            if base in ones:
                if not (sp.S(exponent).is_Integer and exponent > 0):
                    return None
                null_wholes[base] += exponent * full_wholes[p]
    steps: defaultdict[sp.Expr, _Step] = defaultdict(_Step)
    depth = 0
    position = ir.argument("position")
    while position in function.arguments:
        position = ir.argument(f"table_{position.label}")

    def add(whole: sp.Expr, start: Node, scale: Node, in_numerator: bool) -> int:
        """Tabulate the rising factorial of `start` over `whole`, divided by scale^whole."""
        if whole == 0:
            return 0
        multiple, index = whole.as_content_primitive()
        if whole.is_number or multiple > _LARGEST_MULTIPLE:
            multiple, index = 1, whole
        step = steps[index]
        top, bottom = (step.above, step.below) if in_numerator else (step.below, step.above)
        for within in range(multiple):
            top.append(start + (int(multiple) * position + within))
            bottom.append(scale)
        return int(multiple)

    def without_counts(update: Update, in_null: bool) -> Update:
        nonlocal depth
        wholes = [(null_wholes if in_null else full_wholes)[p] for p in update.coordinates]
        rests = tuple(lower.written_out(c) - w for c, w in zip(update.counts, wholes, strict=False))
        starts = [lower(h) + lower(r) for h, r in zip(update.hyperparameters, rests, strict=False)]
        scales = [ir.ONE if in_null else constants[p] for p in update.coordinates]
        if update.shape == "rate":
            rate = lower(update.hyperparameters[1]) + lower(update.counts[1])
            depth += add(wholes[0], starts[0], rate * scales[0], in_null)
            return replace(update, counts=(rests[0], update.counts[1]))
        for whole, start, scale in zip(wholes, starts, scales, strict=True):
            add(whole, start, scale, in_null)
        depth += 1 + add(sp.Add(*wholes), ir.total(starts), ir.ONE, not in_null)
        return replace(update, counts=rests)

    rest = replace(
        form,
        null=tuple(without_counts(update, True) for update in form.null),
        full=tuple(without_counts(update, False) for update in form.full),
    )
    if not 0 < len(steps) <= _MOST_TABLES:
        return None
    results = [
        ir.named("offset", log_bayes_factor(rest, lower)),
        *(
            ir.named("step", recipes.log(ir.product(step.above) / ir.product(step.below)))
            for step in steps.values()
        ),
    ]
    indexed = [x for x in form.arguments if x in counts]
    valid = ir.all_of(_other_tests(function, [*indexed, *steps], lower))
    shared = ir.arguments_of([*results, *filter(None, [valid])])
    if all(lower(x) in shared for x in indexed):
        return None
    return Tables(
        Function(
            f"{function.name}_indices",
            "The row's index into each look-up table.",
            tuple(map(lower, indexed)),
            tuple(_integer_form(index, indexed) for index in steps),
        ),
        Function(
            f"{function.name}_steps",
            "The value at zero counts, then each look-up table's step at a position.",
            (position, *(node for node in function.arguments if node in shared)),
            tuple(results),
            valid,
        ),
        depth,
    )


def _whole_part(count: sp.Expr, counts: set[sp.Symbol]) -> sp.Expr:
    """The part of `count` that is a whole number whenever the `counts` are."""
    whole = sp.Add(
        *(
            coefficient * term
            for term, coefficient in count.as_coefficients_dict().items()
            if (term in counts or term == 1) and coefficient.is_Integer and abs(coefficient) < 2**15
        )
    )
    return sp.S.Zero if whole.is_number else whole


def _other_tests(function: Function, in_range: list[sp.Expr], lower: Lowering) -> list[Node]:
    """The tests of `function` that whole, small and non-negative values do not pass anyway."""
    nodes = set(map(lower, in_range))

    def implied(test: Node) -> bool:
        left, right = test.operands[0], test.operands[-1]
        if test.operation == "<":
            return left in nodes and right.operation == "number" and right.value > 2**31
        whole = test.operation == "==" and left is ir.apply("floor", right)
        return right in nodes and (whole or (test.operation == "<=" and left is ir.ZERO))

    return [test for test in _conjuncts(function.valid) if not implied(test)]


def _conjuncts(test: Node | None) -> list[Node]:
    if test is None:
        return []
    if test.operation in ("&", "named"):
        return [part for operand in test.operands for part in _conjuncts(operand)]
    return [test]


def _integer_form(index: sp.Expr, counts: list[sp.Symbol]) -> Node:
    coefficients = index.as_coefficients_dict()
    terms = []
    for term in (*counts, sp.S.One):
        if coefficient := int(coefficients.get(term, 0)):
            size = ir.integer(abs(coefficient))
            if term != 1:
                size = (size if abs(coefficient) > 1 else 1) * ir.argument(term.name)
            terms.append(size if coefficient > 0 else -size)
    return ir.total(sorted(terms, key=lambda node: node.operation == "neg"))
