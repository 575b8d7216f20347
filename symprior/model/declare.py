"""Building a declaration from text, from SymPy objects, or from a mixture."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import sympy as sp

from symprior import limits
from symprior.algebra.evaluate import constant_value
from symprior.algebra.forms import as_sympy, symbols_of
from symprior.algebra.parse import names_in, parse_expression, parse_relations, parse_statement
from symprior.algebra.printing import text
from symprior.algebra.size import expanded_terms
from symprior.errors import InputError, ModelError, UnsupportedError, suggestion
from symprior.exact import rational
from symprior.model.declaration import Declaration, Statement, check_names, flatten, map_nested
from symprior.model.families import FAMILIES, Family

_SPECIAL_CASES = {
    "Bernoulli": "Binomial(1, p)",
    "Geometric": "NegativeBinomial(1, p)",
    "Uniform": "Beta(1, 1) for the range 0 to 1",
}
_FUNCTIONS = (sp.exp, sp.log, sp.gamma, sp.loggamma, sp.polygamma)


def declare(
    model: Any,
    prior: Any,
    submodel: Any,
    free: Any = (),
    assume: Any = (),
    constraint: Any = (),
    submodel_prior: Any = (),
    families: Iterable[Family] = (),
) -> Declaration:
    """Check and assemble a declaration; `Comparison` documents the arguments."""
    builder = _Builder({**FAMILIES, **{family.name: family for family in families}})
    if isinstance(submodel, Mapping):
        submodel = list(submodel.items())
    parts: dict[str, Any] = {}
    for key, items, read in (
        ("model", model, builder.statement),
        ("prior", prior, builder.statement),
        ("submodel", submodel, builder.assignment),
        ("submodel_prior", submodel_prior, builder.statement),
        ("constraint", constraint, builder.constraint),
        ("free", free, builder.names),
        ("assume", assume, builder.relations),
    ):
        with _naming(key):
            parts[key] = tuple(result for item in _listed(items) for result in read(item))
    parts["assume"] += tuple(
        relation for symbol, relation in builder.implied.items() if symbol in parts["free"]
    )
    declaration = Declaration(**parts, order=tuple(builder.order))
    given = tuple(_completed(statement, declaration) for statement in declaration.submodel_prior)
    declaration = replace(declaration, submodel_prior=given)
    for key in ("model", "prior", "submodel_prior"):
        for statement in getattr(declaration, key):
            _check_shape(key, statement)
    check_names(declaration)
    return declaration


@contextmanager
def _naming(key: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise ModelError(f"{key}: {error}") from None


def _listed(items: Any) -> Sequence[Any]:
    if items is None:
        return ()
    return items if isinstance(items, list | tuple) else (items,)


def _with_tame_numbers(expression: sp.Expr) -> sp.Expr:
    """Refuse numbers that are not real, or that SymPy could not carry through a derivation."""
    largest = 10**limits.LITERAL_DIGITS
    for part in sp.postorder_traversal(expression):
        if not part.is_number or part.is_NumberSymbol:
            continue
        value = max(abs(part.p), part.q) if part.is_Rational else abs(constant_value(part))
        if value != value:
            raise InputError(
                f"{text(part):.60} is not a real number, or has a negative gamma argument"
            )
        huge = (
            isinstance(part, (sp.exp, *_FUNCTIONS[2:])) and abs(constant_value(part.args[-1])) > 200
        )
        if huge or not (part.is_Rational or value * largest > 1) or value > largest:
            raise InputError(
                f"a number is past the limit of {limits.LITERAL_DIGITS} digits, or of 200 inside"
                " exp or a gamma function; give it a name, and its value at evaluation"
            )
    return expression


def _check_shape(key: str, statement: Statement) -> None:
    family = statement.family
    if not family.fits(statement.left, statement.arguments):
        raise ModelError(f"{key}: '{statement}' does not have the form '{family.usage}'")
    if any(isinstance(argument, tuple) for argument in statement.arguments):
        covariance = statement.arguments[-1]
        coupled = [x for i, row in enumerate(covariance) for x in row[:i] if x != 0]
        if len(coupled) > limits.COVARIANCES and symbols_of(flatten(covariance)):
            raise UnsupportedError(
                f"{key}: the covariance of {text(statement.left[0])} is symbolic, and has more"
                f" than {limits.COVARIANCES} entries below its diagonal, the limit"
            )


def _completed(statement: Statement, declaration: Declaration) -> Statement:
    """Spell out a Dirichlet on the submodel, whose last cell has no name of its own."""
    if statement.family.name != "Dirichlet":
        return statement
    known, left, arguments = declaration.submodel_parameters, statement.left, statement.arguments
    stem = re.compile(re.escape(str(left[0])) + "[0-9_]+")
    if len(left) == 1 and left[0] not in known:  # q ~ Dirichlet(...) for q1, q2, ...
        left = tuple(p for p in known if stem.fullmatch(p.name)) or left
        if len(arguments) == 1:
            whole = any(set(left) == set(full.left) for full in declaration.prior)
            arguments *= len(left) + (not whole)
    elif left[-1].is_Symbol and left[-1] not in known:
        left = left[:-1]
    if len(arguments) == len(left) + 1:
        left = (*left, 1 - sp.Add(*left))
    return replace(statement, left=left, arguments=arguments)


class _Builder:
    """Reads items one by one, and remembers the order in which names appear."""

    def __init__(self, families: Mapping[str, Family]) -> None:
        self.families = families
        self.order: dict[sp.Symbol, None] = {}
        self.implied: dict[sp.Symbol, sp.Rel] = {}

    def note(self, line: str) -> str:
        self.order.update(dict.fromkeys(map(sp.Symbol, names_in(line))))
        return line

    def expression(self, item: Any) -> sp.Expr:
        if isinstance(item, str):
            item = parse_expression(self.note(item))
        elif not isinstance(item, sp.Basic) or item.is_Float:
            item = as_sympy(rational(float(item) if isinstance(item, sp.Float) else item))
        if not isinstance(item, sp.Expr) or item.has(sp.I, sp.oo, -sp.oo, sp.zoo, sp.nan):
            raise InputError(f"{item} is not a finite real expression")
        for call in item.atoms(sp.Function):
            if not isinstance(call, _FUNCTIONS):
                raise UnsupportedError(f"the function {call.func} in {item} is not supported")
        if expanded_terms(item) > limits.EXPANDED_TERMS:
            raise UnsupportedError(
                f"{text(item):.80} expands to over {limits.EXPANDED_TERMS:,} terms, the limit"
            )
        plain = {number: self.expression(number) for number in item.atoms(sp.Float)}
        for symbol in sorted(item.free_symbols, key=str):  # One name is one symbol.
            plain[symbol] = name = sp.Symbol(symbol.name)
            self.order.setdefault(name)
            if symbol.is_nonnegative:
                self.implied[name] = name > 0
        return _with_tame_numbers(
            item.xreplace({old: new for old, new in plain.items() if old != new})
        )

    def statement(self, item: Any) -> list[Statement]:
        if isinstance(item, str):
            item = parse_statement(self.note(item))
        if not isinstance(item, tuple | list) or len(item) != 3:
            raise InputError(f"{item!r:.60} is neither text nor (variables, family, arguments)")
        left, family, arguments = item
        if not isinstance(family, Family):
            if family not in self.families:
                mend = (
                    suggestion(family, self.families) or f"; there are {', '.join(self.families)}"
                )
                if family in _SPECIAL_CASES:
                    mend = f"; write {_SPECIAL_CASES[family]}"
                raise InputError(f"{family} is not a family{mend}")
            family = self.families[family]
        left, arguments = (map_nested(self.expression, _listed(x)) for x in (left, arguments))
        return [Statement(left, family, arguments)]

    def relations(self, item: Any) -> list[sp.Rel]:
        if item is sp.true or item is True:
            return []
        if isinstance(item, sp.And):
            return [relation for part in item.args for relation in self.relations(part)]
        if not isinstance(item, str | sp.Rel):
            raise InputError(f"{item!r:.60} is not a relation")
        found = parse_relations(self.note(item)) if isinstance(item, str) else (item,)
        return [r.func(*map(self.expression, r.args), evaluate=False) for r in found]

    def equations(self, item: Any) -> list[sp.Eq]:
        relations = self.relations(item)
        if not all(isinstance(relation, sp.Eq) for relation in relations):
            raise InputError(f"'{item}' is not an equation; ranges belong in assume")
        return relations

    def assignment(self, item: Any) -> list[tuple[sp.Symbol, sp.Expr]]:
        if isinstance(item, tuple) and len(item) == 2:
            sides = [self.expression(side) for side in item]
        else:  # A chain, p1 = p2 = p, assigns its last member to the others.
            equations = self.equations(item)
            sides = [equation.lhs for equation in equations] + [e.rhs for e in equations[-1:]]
        if not all(side.is_Symbol for side in sides[:-1]):
            raise InputError(f"the left side of '{item}' must be one parameter")
        return [(parameter, sides[-1]) for parameter in sides[:-1]]

    def constraint(self, item: Any) -> list[sp.Expr]:
        if isinstance(item, sp.Expr):
            return [self.expression(item)]
        return [equation.lhs - equation.rhs for equation in self.equations(item)]

    def names(self, item: Any) -> list[sp.Symbol]:
        names = [self.expression(x) for x in (item.split(",") if isinstance(item, str) else [item])]
        if not all(name.is_Symbol for name in names):
            raise InputError(f"'{item}' is not a name")
        return names
