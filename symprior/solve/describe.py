"""Naming both priors briefly, with numbers, for a report."""

from collections.abc import Sequence

from symprior.algebra.evaluate import multiprecision, record
from symprior.algebra.precision import context
from symprior.algebra.printing import text
from symprior.derive import marginal
from symprior.derive.closed_form import Definitions
from symprior.exact import Rational
from symprior.model.declaration import Statement, flatten
from symprior.model.values import listing
from symprior.solve.solver import Solver


def title_for(part: Solver) -> str:
    return f"{part.method.title} for {listing(part.parts[0].variables)}"


def describe(solver: Solver, values: Sequence[Rational]) -> str:
    """Name the submodel's prior briefly, without repeating any numerical work."""
    found = []
    for part in solver.specialised(values):
        if part.solution is None:
            found.append(title_for(part))
            continue
        laws = [law for _, prior in part.solution.parts for law in marginal.laws(prior)]
        found += _with_numbers(laws, part.solution.form.definitions, solver, values)
    return "; ".join(found) or "a point mass"


def describe_full(solver: Solver, values: Sequence[Rational]) -> str:
    laws = [law for nested in solver.parts for law in nested.declaration.prior]
    return "; ".join(_with_numbers(laws, (), solver, values))


def _with_numbers(
    laws: Sequence[Statement], definitions: Definitions, solver: Solver, values: Sequence[Rational]
) -> list[str]:
    mp, found = context(200), []
    arithmetic = multiprecision(mp)
    for law in laws:
        evaluate = record(solver.arguments, flatten(law.arguments), definitions).over(arithmetic)
        numbers = [
            mp.nstr(x, 6).removesuffix(".0") for x in evaluate(list(map(arithmetic.number, values)))
        ]
        found.append(
            f"{listing([text(x) for x in law.left])} ~ {law.family.name}({listing(numbers)})"
        )
    return found
