"""Assembling a derivation from the steps of each method."""

from collections.abc import Callable, Iterable, Sequence

from symprior.derive import narrative
from symprior.derive.steps import Equation, Section, Step
from symprior.errors import UndefinedPriorError
from symprior.model.nesting import Nested
from symprior.solve.solver import Solver

_SHOWN_DENSITY = 3  # dimensions


def _each(parts: Iterable[Nested], steps: Callable[[Nested], list[Step]]) -> list[Step]:
    return [step for nested in parts for step in steps(nested)]


def common_sections(solver: Solver, parts: Sequence[Nested]) -> list[Section]:
    """What every method builds on."""
    kinds = [
        *_each(parts, narrative.structure),
        *narrative.marginal_likelihood(parts, solver.names()),
    ]
    sections = [
        Section("Likelihoods", tuple(kinds)),
        Section("Fisher information", tuple(_each(parts, narrative.information))),
        Section("KL projection", tuple(_each(parts, narrative.projection))),
    ]
    return [section for section in sections if section.steps]


def method_section(solver: Solver) -> Section:
    method = solver.method
    title, steps = f"{solver.name}: {method.title}", [Step(method.summary)]
    try:
        solution = solver.solution
    except UndefinedPriorError as error:
        return Section(title, (*steps, Step(f"It is undefined: {error}.")))
    varying = [nested for nested in solver.parts if nested.variables]
    steps += _each(varying, method.explain)
    if solution is not None:
        return Section(title, (*steps, *narrative.conclusion(solution.parts, solution.form)))
    for nested in varying:
        if method.kernel is not None and len(nested.variables) <= _SHOWN_DENSITY:
            density = Equation(narrative.PRIOR, method.kernel(nested).density(nested.probe), "∝")
            steps.append(Step("So the prior's density is", (density,)))
    decided = ", as is whether the prior is proper" * (method.kernel is not None)
    return Section(title, (*steps, Step(f"The Bayes factor is found numerically{decided}.")))
