"""A comparison as the user declared it, and the role of each name in it."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import sympy as sp

from symprior import limits
from symprior.algebra.forms import symbols_of
from symprior.algebra.printing import text
from symprior.errors import ModelError, UnsupportedError, suggestion
from symprior.model.conditions import Condition
from symprior.model.families import Family
from symprior.model.values import listing


def flatten(items: Iterable[Any]) -> Iterator[Any]:
    for item in items:
        if isinstance(item, tuple | list):
            yield from flatten(item)
        else:
            yield item


def map_nested(function: Any, items: Iterable[Any]) -> tuple[Any, ...]:
    return tuple(
        map_nested(function, item) if isinstance(item, tuple | list) else function(item)
        for item in items
    )


@dataclass(frozen=True)
class Statement:
    """`left ~ family(*arguments)`."""

    left: tuple[sp.Expr, ...]
    family: Family
    arguments: tuple[Any, ...]

    def __str__(self) -> str:
        def show(item: Any) -> str:
            return f"[{', '.join(map(show, item))}]" if isinstance(item, tuple) else text(item)

        left, arguments = (", ".join(map(show, side)) for side in (self.left, self.arguments))
        return f"{left} ~ {self.family.name}({arguments})"

    @cached_property
    def log_density(self) -> sp.Expr:
        return self.family.log_density(self.left, self.arguments)

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        return tuple(self.family.conditions(self.left, self.arguments))

    @cached_property
    def argument_symbols(self) -> set[sp.Symbol]:
        return symbols_of(flatten(self.arguments))

    @property
    def symbols(self) -> set[sp.Symbol]:
        return self.argument_symbols | symbols_of(self.left)


@dataclass(frozen=True)
class Declaration:
    """The contents of a model file."""

    model: tuple[Statement, ...]
    prior: tuple[Statement, ...]
    submodel: tuple[tuple[sp.Symbol, sp.Expr], ...]
    free: tuple[sp.Symbol, ...]
    assume: tuple[sp.Rel, ...]
    constraint: tuple[sp.Expr, ...]  # each is zero on the submodel
    submodel_prior: tuple[Statement, ...]
    order: tuple[sp.Symbol, ...] = field(compare=False)  # every name, as first written

    @cached_property
    def data(self) -> tuple[sp.Symbol, ...]:
        return tuple(x for statement in self.model for x in statement.left)

    @cached_property
    def parameters(self) -> tuple[sp.Symbol, ...]:
        return tuple(p for statement in self.prior for p in statement.left)

    @cached_property
    def submodel_parameters(self) -> tuple[sp.Symbol, ...]:
        assigned = dict(self.submodel)
        return (*self.free, *(p for p in self.parameters if p not in assigned))

    def constants(self, method: str | None = None) -> tuple[sp.Symbol, ...]:
        """List the constants that `method` needs, or without one those that all need."""
        used = symbols_of(value for _, value in self.submodel)
        used = used.union(*(statement.symbols for statement in (*self.model, *self.prior)))
        own = {
            "given": set().union(*(statement.symbols for statement in self.submodel_prior)),
            "uc": symbols_of(self.constraint),
        }
        used |= symbols_of(self.assume).difference(*own.values()) | own.get(method or "", set())
        used -= {*self.data, *self.parameters, *self.free}
        return tuple(symbol for symbol in self.order if symbol in used)

    def arguments(self, method: str | None = None) -> tuple[sp.Symbol, ...]:
        return (*self.data, *self.constants(method))

    def lines(self) -> tuple[str, ...]:
        return (
            *map(str, (*self.model, *self.prior)),
            *(f"{text(parameter)} = {text(value)}" for parameter, value in self.submodel),
        )


def check_names(declaration: Declaration) -> None:
    """Refuse a declaration in which a name has two roles, or none."""
    d = declaration
    for key, statements in (("model", d.model), ("prior", d.prior)):
        if not statements:
            raise ModelError(f"{key} has no statement")
        for statement in statements:
            if not all(x.is_Symbol for x in statement.left):
                raise ModelError(f"{key}: the left side of '{statement}' must hold only names")
    if max(len(d.data), len(d.parameters), len(d.free)) > limits.CELLS:
        raise UnsupportedError(f"more than {limits.CELLS:,} data or parameters, the limit")
    for name, times in Counter((*d.data, *d.parameters, *d.free)).items():
        if times > 1:
            raise ModelError(f"{name} is declared twice among the data, the parameters and free")
    data, parameters, free = set(d.data), set(d.parameters), set(d.free)
    for statement in d.model:
        _forbid(statement.argument_symbols, free, statement, "belongs to the submodel alone")
        _unsupported(statement, data, "is data, and statements must be independent")
    for statement in d.prior:
        _forbid(statement.argument_symbols, free, statement, "belongs to the submodel alone")
        _forbid(statement.argument_symbols, data, statement, "is data; give a prior constants")
    for statement in (*d.prior, *d.submodel_prior):
        _unsupported(statement, parameters | free, "is a parameter, so the prior is hierarchical")
    observed = set().union(*(statement.argument_symbols for statement in d.model))
    for statement in d.prior:
        if observed.isdisjoint(statement.left):
            name = str(statement.left[0])
            mend = suggestion(name, map(str, observed - parameters))
            raise ModelError(f"prior: no statement of model depends on {name}{mend}")
    _check_submodel(d)


def _check_submodel(d: Declaration) -> None:
    data, parameters = set(d.data), set(d.parameters)
    if not d.submodel:
        raise ModelError("submodel assigns no parameter, so it is the full model")
    for parameter, times in Counter(parameter for parameter, _ in d.submodel).items():
        if parameter not in parameters:
            mend = suggestion(str(parameter), map(str, parameters))
            mend = mend or f"; the parameters are {listing(d.parameters)}"
            raise ModelError(f"submodel: {parameter} has no prior, so it is no parameter{mend}")
        if times > 1:
            raise ModelError(f"submodel: {parameter} is assigned twice")
    used = symbols_of(value for _, value in d.submodel)
    _forbid(used, data, "submodel", "is data")
    _forbid(symbols_of(d.constraint), data | set(d.free), "constraint", "is not the full model's")
    for name in d.free:
        if name not in used:
            mend = suggestion(str(name), map(str, used - parameters - set(d.free)))
            raise ModelError(f"free: submodel never uses {name}{mend}")
    known = used.union(
        symbols_of(d.constraint), *(s.symbols for s in (*d.model, *d.prior, *d.submodel_prior))
    )
    known |= symbols_of(r for r in d.assume if not known.isdisjoint(r.free_symbols))
    for relation in d.assume:
        if relation.free_symbols and known.isdisjoint(relation.free_symbols):
            name = min(map(str, relation.free_symbols))
            mend = suggestion(name, map(str, known))
            raise ModelError(f"assume: {name} appears nowhere else{mend}")
        if relation.free_symbols & (parameters | set(d.free)):
            _forbid(relation.free_symbols, data, "assume", "is data, and cannot bound a parameter")
    for statement in d.submodel_prior:
        _forbid(statement.symbols, data, statement, "is data")
        if unknown := symbols_of(statement.left) - set(d.submodel_parameters):
            name = min(map(str, unknown))
            mend = suggestion(name, map(str, d.submodel_parameters))
            raise ModelError(f"submodel_prior: {name} is not a parameter of the submodel{mend}")


def _forbid(used: set[sp.Symbol], banned: set[sp.Symbol], place: object, problem: str) -> None:
    if found := used & banned:
        raise ModelError(f"{place}: {min(map(str, found))} {problem}")


def _unsupported(statement: Statement, banned: set[sp.Symbol], problem: str) -> None:
    if found := statement.argument_symbols & banned:
        raise UnsupportedError(f"'{statement}' is not supported: {min(map(str, found))} {problem}")


def independent_parts(declaration: Declaration) -> tuple[Declaration, ...]:
    """Split a comparison into parts that share no parameter. Their Bayes factors multiply."""
    d = declaration
    unknowns = {*d.parameters, *d.free}
    symbols: dict[str, Any] = {
        "model": lambda statement: statement.symbols,
        "prior": lambda statement: statement.symbols,
        "submodel_prior": lambda statement: statement.symbols,
        "submodel": symbols_of,
    }

    def reach(key: str, item: Any) -> set[sp.Symbol]:
        return unknowns.intersection(symbols[key](item) if key in symbols else item.free_symbols)

    keys = (*symbols, "free", "assume", "constraint")
    groups: list[set[sp.Symbol]] = []
    for key in keys:
        for item in getattr(d, key):
            if linked := reach(key, item):
                met = [group for group in groups if not group.isdisjoint(linked)]
                groups = [group for group in groups if group not in met] + [linked.union(*met)]
    groups.sort(key=lambda group: next(i for i, p in enumerate(d.parameters) if p in group))

    def belongs(key: str, item: Any, group: set[sp.Symbol]) -> bool:
        # What holds no parameter goes to the first part, but ranges of constants go to all.
        linked = reach(key, item)
        return linked <= group if linked else key == "assume" or group is groups[0]

    return tuple(
        replace(d, **{k: tuple(x for x in getattr(d, k) if belongs(k, x, group)) for k in keys})
        for group in groups
    )


def with_constants(declaration: Declaration, values: Mapping[sp.Symbol, sp.Expr]) -> Declaration:
    """Put numbers for constants in the submodel, its range and its constraint."""
    d = declaration
    unknowns = {*d.parameters, *d.free}
    return replace(
        d,
        submodel=tuple((parameter, value.xreplace(values)) for parameter, value in d.submodel),
        assume=tuple(
            relation.func(*(side.xreplace(values) for side in relation.args), evaluate=False)
            for relation in d.assume
            if relation.free_symbols & unknowns
        ),
        constraint=tuple(expression.xreplace(values) for expression in d.constraint),
    )
