"""From a comparison's formulas to the functions that every target defines."""

import math
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

import sympy as sp

from symprior.algebra.printing import text
from symprior.codegen import ir, stabilise
from symprior.codegen.cancel import cancel
from symprior.codegen.ir import Function, Node
from symprior.codegen.lower import Lowering, below
from symprior.codegen.tables import Tables, tabulate
from symprior.derive.closed_form import ClosedForm, Condition, Formula, Formulas, Update
from symprior.errors import UnsupportedError


@dataclass(frozen=True)
class Entry:
    """A public function, and what a target may use to present it or to speed it up."""

    function: Function
    shape: Literal["number", "vector", "matrix"] = "number"
    labels: tuple[str, ...] = ()  # of a vector's elements
    vectorised: bool = False  # whether speed on many rows is worth more code
    tables: Tables | None = None
    shared: frozenset[Node] = frozenset()  # arguments that are often the same in every row
    variates: int = 0  # of a log density: how many leading arguments it is the density of
    same_as: str = ""  # the name of an earlier function that computes the same

    @property
    def implementation(self) -> str:
        return self.same_as or self.function.name

    @property
    def compact(self) -> tuple[Function, list[int]]:
        """The function with each repeated element of a matrix once, and where each element is."""
        results = self.function.results
        if self.shape != "matrix":
            return self.function, []
        position = {node: k for k, node in enumerate(dict.fromkeys(results))}
        return replace(self.function, results=tuple(position)), [position[x] for x in results]

    @property
    def side(self) -> int:
        """The number of rows of a matrix, which is square."""
        return math.isqrt(len(self.function.results))


@dataclass(frozen=True)
class Program:
    name: str  # the user's text
    summary: tuple[str, ...]
    entries: tuple[Entry, ...]

    @property
    def distinct(self) -> list[Entry]:
        return [entry for entry in self.entries if not entry.same_as]


def build(formulas: Formulas) -> Program:
    entries = []
    for form in formulas.closed_forms:
        lower = Lowering(form.definitions)
        entries += [make(form, lower) for make in (_bayes_factor, _hyperparameters, _log_prior)]
    if projection := formulas.kl_projection:
        summary = f"The KL projection onto the submodel: {_listing(projection.labels)}."
        function = _formula("kl_projection", summary, projection)
        entries.append(Entry(function, "vector", projection.labels))
    information = formulas.fisher_information
    summary = f"The Fisher information of the observation, for {_listing(information.labels)}."
    entries.append(Entry(_formula("fisher_information", summary, information), "matrix"))
    return Program(formulas.name, _describe(formulas), tuple(_without_repeats(entries)))


def _without_repeats(entries: list[Entry]) -> Iterator[Entry]:
    """Several methods often give one prior, as all do for a point null."""
    first: dict[tuple[str, Function], str] = {}
    for entry in entries:
        name = entry.function.name
        earlier = first.setdefault(
            (entry.shape, replace(entry.function, name="", summary="")), name
        )
        yield entry if earlier == name else replace(entry, same_as=earlier)


def bayes_factor_only(formulas: Formulas, method: str) -> Program:
    forms = {form.method: form for form in formulas.closed_forms}
    if method not in forms:
        others = f"; these have one: {', '.join(forms)}" if forms else ""
        raise UnsupportedError(f"{method} has no closed form for {formulas.name}{others}")
    entry = _bayes_factor(forms[method], Lowering(forms[method].definitions))
    return Program("model", _describe(formulas), (entry,))


def _describe(formulas: Formulas) -> tuple[str, ...]:
    return (
        f"{(formulas.title or formulas.name).rstrip('.')}.",
        "",
        *(f"    {_short(statement)}" for statement in formulas.declaration[:40]),
        *["    ..."] * (len(formulas.declaration) > 40),
        "",
        "A row with invalid values, or with an improper or undefined prior, gives NaN.",
    )


def _bayes_factor(form: ClosedForm, lower: Lowering) -> Entry:
    arguments = tuple(map(lower, form.arguments))
    tests = _tests(form, lower, set(arguments))
    tests += [*below(stabilise.LARGEST, arguments, tests), *stabilise.within_range(form, lower)]
    bounded = {test.operands[1] for test in tests if test.operands[0].value == stabilise.SMALLEST}
    implied = {ir.apply("<", 0, node) for node in bounded}
    observed, reduced = _observed(form, lower), cancel(form, lower)
    # Tests on the prior go first, so that they combine once and not in every row.
    tests.sort(key=lambda test: not observed.isdisjoint(ir.walk([test])))
    function = Function(
        _name("log_bf01", form),
        f"The natural log of the Bayes factor for the submodel, by {form.method}.\n\n"
        f"{_prior_text(form)}\n{_bayes_factor_text(form)}",
        arguments,
        (stabilise.log_bayes_factor(reduced, lower),),
        ir.all_of(test for test in tests if test not in implied),
    )
    tables = tabulate(reduced, lower, function)
    varying = observed.difference(tables.steps.arguments if tables else ())
    shared = frozenset(arguments) - varying
    return Entry(function, vectorised=bool(arguments), tables=tables, shared=shared)


def _observed(form: ClosedForm, lower: Lowering) -> set[Node]:
    """The arguments that are likely to change from row to row. Only speed depends on this."""
    observed = ir.arguments_of(map(lower, form.whole_numbers))
    for update in form.full:
        if update.shape == "rate" and observed.isdisjoint(ir.walk([lower(update.counts[0])])):
            observed |= ir.arguments_of([lower(update.counts[1])])
    prior = ir.arguments_of(lower(value) for _, value in form.hyperparameters)
    return observed | (ir.arguments_of([lower(form.gaussian)]) - prior)


def _hyperparameters(form: ClosedForm, lower: Lowering) -> Entry:
    values = tuple(ir.named(name, lower(value)) for name, value in form.hyperparameters)
    labels = tuple(name for name, _ in form.hyperparameters)
    summary = f"The hyperparameters of the {form.method} prior: {_listing(labels)}."
    return Entry(_of_prior("hyperparameters", summary, form, lower, (), values), "vector", labels)


def _log_prior(form: ClosedForm, lower: Lowering) -> Entry:
    parameters = tuple(map(lower, form.parameters))
    density = lower(form.log_prior)
    # On the boundary the density takes its limit.
    outside = [ir.apply("<", lower(c.expression), 0) for c in form.support if c.test != "zero"]
    if outside:
        beyond = ir.named("outside", ir.any_of(outside))
        density = ir.where(beyond, -ir.INFINITY, ir.named("log_density", density))
    summary = f"The log density of the {form.method} prior; minus infinity outside its support."
    function = _of_prior("log_prior", summary, form, lower, parameters, (density,))
    return Entry(function, variates=len(parameters))


def _of_prior(
    stem: str,
    summary: str,
    form: ClosedForm,
    lower: Lowering,
    parameters: tuple[Node, ...],
    results: tuple[Node, ...],
) -> Function:
    """A function of `parameters`, then of those arguments on which the prior depends."""
    prior = [
        *(value for _, value in form.hyperparameters),
        *(condition.expression for condition in (*form.defined, *form.proper)),
    ]
    needed = ir.arguments_of((*results, *map(lower, prior)))
    arguments = (*parameters, *(x for x in map(lower, form.arguments) if x in needed))
    tests = _tests(form, lower, needed)
    tests += below(math.inf, arguments, tests)
    summary += f"\n\n{_prior_text(form)}"
    return Function(_name(stem, form), summary, arguments, results, ir.all_of(tests))


def _formula(name: str, summary: str, formula: Formula) -> Function:
    lower = Lowering()
    arguments = tuple(map(lower, formula.arguments))
    tests = list(lower.holds(formula.valid))
    tests += below(math.inf, arguments, tests)
    values = formula.value.flat()
    labels = formula.labels if len(formula.labels) == len(values) else ["entry"] * len(values)
    results = tuple(map(ir.named, labels, map(lower, values)))
    if len(values) <= 9:
        summary += "\n" + "".join(f"\n    {_short(text(value))}" for value in values)
    return Function(name, summary, arguments, results, ir.all_of(tests))


def _tests(form: ClosedForm, lower: Lowering, available: set[Node]) -> list[Node]:
    def can_test(condition: Condition) -> bool:
        return ir.arguments_of([lower(condition.expression)]) <= available

    return [
        *lower.holds(filter(can_test, form.valid)),
        *lower.holds((*form.defined, *form.proper), strictly=True),
    ]


def _name(stem: str, form: ClosedForm) -> str:
    return f"{stem}_{form.method.replace('-', '_')}"


def _prior_text(form: ClosedForm) -> str:
    """The submodel's prior, with its hyperparameters spelt out unless that would be long."""
    needed = {symbol for _, value in form.hyperparameters for symbol in value.free_symbols}
    used = []
    for symbol, value in reversed(form.definitions):
        if symbol in needed:
            used.append((symbol, value))
            needed |= value.free_symbols
    spelt = (f"{symbol.name} = {_plain(value)}" for symbol, value in reversed(used))
    lines = [form.description, *(spelt if len(used) <= 12 else ())]
    return "\n".join(f"    {_short(line)}" for line in lines)


def _bayes_factor_text(form: ClosedForm) -> str:
    def marginal(update: Update) -> str:
        prior, data = (_listing(map(_plain, x)) for x in (update.hyperparameters, update.counts))
        return f"{'D' if update.shape == 'simplex' else 'G'}({prior}; {data})"

    above = [_plain(sp.Pow(base, exponent, evaluate=False)) for base, exponent in form.powers]
    above += [f"exp({_plain(form.exposure)})"] * (form.exposure != 0)
    above += ["(ratio of normal marginal densities)"] * (form.gaussian != 0)
    formula = " * ".join([*above, *map(marginal, form.null)]) or "1"
    formula = " / ".join([formula, *map(marginal, form.full)])
    keys = {
        "simplex": "D(m; x) = B(m + x) / B(m), where B is the multivariate beta function.",
        "rate": "G(a, b; k, t) = b^a Gamma(a + k) / (Gamma(a) (b + t)^(a + k)).",
    }
    shapes = {update.shape for update in (*form.null, *form.full)}
    lines = [f"    B01 = {_short(formula)}", *[""] * bool(shapes)]
    return "\n".join(lines + [key for shape, key in keys.items() if shape in shapes])


def _plain(expression: sp.Expr) -> str:
    return text(expression.xreplace({d: sp.Symbol(d.name) for d in expression.atoms(sp.Dummy)}))


def _listing(items: Iterable[str]) -> str:
    return _short(", ".join(items)) or "none"


def _short(line: str) -> str:
    return textwrap.shorten(line, 400, placeholder=" ...")
