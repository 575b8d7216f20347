"""The object that users hold: a thin front on the derivations, the evaluator and the generator."""

import operator
from collections.abc import Callable, Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import sympy as sp

from symprior import catalogue, limits
from symprior.algebra.deadline import bounded
from symprior.algebra.forms import Names, written_out
from symprior.algebra.printing import latex
from symprior.derive import information, marginal, narrative, projection
from symprior.derive.closed_form import ClosedForm, Formulas
from symprior.derive.steps import Derivation, Section
from symprior.errors import (
    InputError,
    ModelError,
    SympriorError,
    UnsupportedError,
    suggestion,
)
from symprior.model.declare import declare
from symprior.model.families import Family
from symprior.model.nesting import Nested
from symprior.model.reader import read_model_file
from symprior.reference.point import project_point
from symprior.reference.result import BayesFactor
from symprior.solve import explain, export
from symprior.solve.describe import describe, describe_full
from symprior.solve.factors import factors_at, symbolic_factors
from symprior.solve.methods import METHODS
from symprior.solve.prior import Prior
from symprior.solve.solver import Solution, Solver, analyse

Values = Mapping[Any, Any]


class Point(dict[sp.Symbol, Any]):
    """A dict from parameters to values, which Jupyter shows as equations."""

    def _repr_latex_(self) -> str:
        return "$" + r",\quad ".join(f"{latex(p)} = {latex(x)}" for p, x in self.items()) + "$"


class Comparison:
    """A model with its prior, and a submodel within it.

    The arguments are the keys of a model file. Each item may be text, as there, or SymPy objects:
    `(variables, family name, arguments)` for a statement, `{parameter: expression}` for the
    submodel, relations for `assume`, and equations or expressions that vanish for `constraint`.
    """

    @bounded
    def __init__(
        self,
        model: Any,
        prior: Any,
        submodel: Any,
        free: Any = (),
        assume: Any = (),
        constraint: Any = (),
        submodel_prior: Any = (),
        *,
        name: str = "model",
        title: str = "",
        families: Iterable[Family] = (),
    ) -> None:
        self.name, self.title = name, title or name
        self.declaration = declare(
            model, prior, submodel, free, assume, constraint, submodel_prior, families
        )
        self._parts = analyse(self.declaration)
        self._solvers: dict[str, Solver] = {}
        own = (self.declaration.arguments(method) for method in ("uc", "given"))
        self._known = list(dict.fromkeys(symbol.name for symbols in own for symbol in symbols))

    @property
    def data(self) -> tuple[sp.Symbol, ...]:
        return self.declaration.data

    @property
    def parameters(self) -> tuple[sp.Symbol, ...]:
        return self.declaration.parameters

    @property
    def submodel_parameters(self) -> tuple[sp.Symbol, ...]:
        return self.declaration.submodel_parameters

    @property
    def constants(self) -> tuple[sp.Symbol, ...]:
        return tuple(map(sp.Symbol, self._known[len(self.data) :]))

    @property
    def methods(self) -> tuple[str, ...]:
        """The methods that are shown side by side when none is named."""
        return ("kl", "klca", "jc", "uc", *["given"] * bool(self.declaration.submodel_prior))

    def __repr__(self) -> str:
        return "\n  ".join([self.title, *self.declaration.lines()])

    def _repr_markdown_(self) -> str:
        return Derivation(self.title, (self._declared(),)).render("markdown")

    def _declared(self) -> Section:
        return Section("Declaration", tuple(narrative.declared(self.declaration)))

    def _solver(self, method: str) -> Solver:
        if method not in self._solvers:
            self._solvers[method] = Solver(method, self._parts, self.declaration.arguments(method))
        return self._solvers[method]

    def _solution(self, method: str) -> Solution:
        if (solution := self._solver(method).solution) is None:
            raise UnsupportedError(
                f"{method} has no closed form for {self.name}; bayes_factor computes it"
            )
        return solution

    def _variables(self, submodel: bool) -> tuple[sp.Symbol, ...]:
        """List one model's parameters, without those that the others fix."""
        own = {p for nested in self._parts for p in information.variables(nested, submodel)}
        return tuple(
            p for p in (self.submodel_parameters if submodel else self.parameters) if p in own
        )

    @bounded
    def fisher_information(self, submodel: bool = False) -> sp.Matrix:
        """Return the whole observation's information, without each simplex's last coordinate."""
        blocks = (information.fisher_information(nested, submodel) for nested in self._parts)
        by_part = [p for nested in self._parts for p in information.variables(nested, submodel)]
        order = list(map(by_part.index, self._variables(submodel)))
        return sp.diag(*blocks).extract(order, order)

    @bounded
    def fisher_determinant(self, submodel: bool = False) -> sp.Expr:
        """Return the determinant of `fisher_information`, factored."""
        return sp.Mul(*(information.fisher_determinant(nested, submodel) for nested in self._parts))

    @bounded
    def jeffreys_prior(self, submodel: bool = False) -> sp.Expr:
        """Return the Jeffreys prior's density, up to a constant."""
        return sp.Mul(*(information.jeffreys_prior(nested, submodel) for nested in self._parts))

    @bounded
    def _projection(
        self, kind: str, project: Callable[[Nested], projection.Projection | None]
    ) -> projection.Projection:
        found: projection.Projection = {}
        for nested in self._parts:
            if (point := project(nested)) is None:
                mend = "; kl_projection(values) finds it numerically" * (kind == "KL")
                raise UnsupportedError(
                    f"the {kind} projection of {self.name} has no closed form{mend}"
                )
            found |= point
        return Point({p: found[p] for p in self.submodel_parameters})

    def kl_projection(self, values: Values | None = None) -> dict[sp.Symbol, Any]:
        """Return the point of the submodel nearest to the full model's parameters.

        It is symbolic, or given values for the parameters and any sample sizes, found numerically.
        """
        if values is None:
            return self._projection("KL", projection.kl_projection)
        known = [*self._known, *(p.name for p in self.parameters)]
        return self._projection("KL", lambda nested: project_point(nested, values, known))

    def reverse_projection(self) -> dict[sp.Symbol, sp.Expr]:
        """Return the nearest point when the divergence is averaged under the submodel."""
        return self._projection("reverse", projection.reverse_projection)

    def delta_projection(self) -> dict[sp.Symbol, sp.Expr]:
        """Return the intrinsic-discrepancy projection: the nearer of the two directed ones."""
        return self._projection("intrinsic-discrepancy", projection.delta_projection)

    def projection_density(self) -> sp.Expr:
        """Return the density of the exact `kl` prior, where it has a closed form."""
        if (density := self.compatible_prior("kl").density) is None:
            raise UnsupportedError(f"the projection prior of {self.name} has no closed form")
        return density

    @bounded
    def compatible_prior(
        self, method: str, values: Values | None = None, digits: int = 15
    ) -> Prior:
        """Return the submodel's prior: symbolic, or for given constants and sample sizes."""
        solver = self._solver(method)
        if values is None:
            factors = symbolic_factors(solver)
        else:
            factors = factors_at(solver, values, self._known, _checked(digits))
        return Prior(method, self._variables(True), tuple(factors), lambda: self.derivation(method))

    def describe_prior(self, method: str | None, values: Values) -> str:
        """Name, with numbers, the submodel's prior under `method` or else the full model's."""
        solver = self._solver(method or "kl")
        numbers = solver.read(values, self._known)
        return describe(solver, numbers) if method else describe_full(solver, numbers)

    @bounded
    def bayes_factor_formula(self, method: str) -> sp.Expr:
        """Return B01 as an expression in the data and constants."""
        form = self._solution(method).form
        return written_out(marginal.bayes_factor(form), form.definitions)

    @bounded
    def marginal_likelihood_formula(self, method: str | None = None) -> sp.Expr:
        """Return the full model's marginal likelihood, or the submodel's under `method`."""
        names = Names(self.declaration.order)
        full = sp.Mul(*(marginal.full_marginal(nested, names) for nested in self._parts))
        full = written_out(full, names.definitions.items())
        return full if method is None else full * self.bayes_factor_formula(method)

    def bayes_factor(self, method: str, values: Values, digits: int = 15) -> BayesFactor:
        """Return B01 at exact values. A closed form is right to `digits` significant digits."""
        solver = self._solver(method)
        return solver.bayes_factor(solver.read(values, self._known), _checked(digits))

    @bounded
    def derivation(self, *methods: str) -> Derivation:
        """Derive the given methods step by step, or without any those of `self.methods`."""
        solvers = [self._solver(method) for method in methods or self.methods]
        common = explain.common_sections(solvers[0], self._parts)
        return Derivation(
            self.title, (self._declared(), *common, *map(explain.method_section, solvers))
        )

    def closed_form(self, method: str) -> ClosedForm:
        return self._solution(method).form

    @bounded
    def formulas(self, *methods: str) -> Formulas:
        """Collect what the generator turns into code, by default for every method."""
        d = self.declaration
        has_given = d.submodel_prior or not self.submodel_parameters
        wanted = methods or [method for method in METHODS if method != "given" or has_given]
        forms = export.closed_forms(map(self._solver, wanted))
        try:
            point = self.kl_projection()
            nearest = export.formula(
                d, self._parts, point, sp.Matrix(len(point), 1, [*point.values()])
            )
        except UnsupportedError:
            nearest = None
        fisher = export.formula(d, self._parts, self._variables(False), self.fisher_information())
        return Formulas(self.name, self.title, d.lines(), forms, nearest, fisher)

    def compile(self, method: str) -> Callable[..., Any]:
        """Return the fastest generated `log_bf01` for `method`, ready to call on arrays."""
        from symprior.codegen import compile_function

        self._solution(method)
        return compile_function(self.formulas(method), method)

    def generate(self, target: str, out: str | PathLike[str]) -> tuple[Path, ...]:
        """Write code for `target` into the folder `out`, and return the files written."""
        from symprior.codegen import generate

        return generate(self.formulas(), target, Path(out))


def _checked(digits: int) -> int:
    try:
        if 1 <= operator.index(digits) <= limits.DIGITS:
            return operator.index(digits)
    except TypeError:
        pass
    raise InputError(f"digits must be a whole number from 1 to {limits.DIGITS:,}, not {digits!r}")


def load(
    model: str | PathLike[str],
    *,
    alleles: int | None = None,
    rows: int | None = None,
    columns: int | None = None,
    groups: int | None = None,
    constraint: Any = None,
    submodel_prior: Any = None,
) -> Comparison:
    """Load a catalogue model by name, at any size that it takes, or a model file by path.

    `constraint` and `submodel_prior` replace the file's own.
    """
    listed = catalogue.path(model) if isinstance(model, str) else None
    path = listed or Path(model)
    if not path.exists():
        nearby = [file.name for file in path.parent.glob("*.toml") if file.stem == path.name]
        mend = f": did you mean {nearby[0]}?" if nearby else ""
        mend = mend or suggestion(path.stem, catalogue.names()) or "; see 'symprior models'"
        raise ModelError(f"{model} is neither a file nor a catalogue model{mend}")
    sizes = {"alleles": alleles, "rows": rows, "columns": columns, "groups": groups}
    wanted = {size: value for size, value in sizes.items() if value is not None}
    resized = catalogue.resized(str(model), wanted)
    changes = {"constraint": constraint, "submodel_prior": submodel_prior}
    try:
        fields = resized or read_model_file(path)
        fields |= {key: value for key, value in changes.items() if value is not None}
        return Comparison(**fields, name=Path(model).stem)
    except SympriorError as error:
        raise type(error)(f"{model}: {error}") from None
