"""Base R, vectorised."""

from collections.abc import Sequence

from symprior.codegen import names, printer
from symprior.codegen.ir import Function
from symprior.codegen.layout import fill, indented, joined, listed
from symprior.codegen.output import MARK
from symprior.codegen.printer import Syntax
from symprior.codegen.program import Entry, Program
from symprior.codegen.targets import template

_FUNCTIONS = {
    **{
        name: f"{name}({{}})"
        for name in ("abs", "digamma", "exp", "floor", "gamma", "log", "log1p", "sqrt", "trigamma")
    },
    "fast_log": "log({})",
    "log_gamma": "lgamma({})",
    "pow": "({})^({})",
    "rounded": "{}",
    "where": ".symprior_where({}, {}, {})",
}
# A variable does not hide a function from a call, so only the language's own words are reserved.
_RESERVED = """
    break else for function if in next repeat while FALSE TRUE NULL Inf NaN
    NA NA_character_ NA_complex_ NA_integer_ NA_real_
"""
SYNTAX = Syntax(
    "r",
    _FUNCTIONS,
    frozenset(_RESERVED.split()).__contains__,
    infinity="Inf",
    nan="NaN",
    assign="<-",
    recipe_name=".symprior_{}",
    indent="  ",
)


def render(program: Program) -> dict[str, str]:
    functions = [entry.function for entry in program.distinct]
    blocks = [*map(_public, program.entries), *map(_helper, printer.helpers(functions, SYNTAX))]
    source = template(
        "source.R",
        mark=MARK,
        summary="\n".join(indented(printer.prose(program.summary, SYNTAX), "# ")),
        body=joined(blocks),
    )
    return {f"{names.module_name(program.name, ascii_only=False)}.R": source}


def _define(name: str, body: printer.Listing, lines: Sequence[str]) -> list[str]:
    return [
        *indented(body.summary, "# "),
        *listed(f"{name} <- function(", body.arguments, ") {", SYNTAX.indent),
        *indented(lines, SYNTAX.indent),
        "}",
    ]


def _helper(function: Function) -> list[str]:
    body = printer.listing(function, SYNTAX)
    name = SYNTAX.recipe_name.format(function.name)
    return _define(name, body, [*body.statements, *fill("", body.results[0], "", "  ")])


def _public(entry: Entry) -> list[str]:
    body = printer.listing(entry.function, SYNTAX)
    if entry.same_as:
        call = listed(f"{entry.same_as}(", body.arguments, ")", SYNTAX.indent)
        return _define(entry.function.name, body, call)
    results = list(body.results)
    if entry.shape == "vector":
        labels = (names.identifier(label, ascii_only=True) for label in entry.labels)
        results = [f"`{label}` = {result}" for label, result in zip(labels, results, strict=True)]
    lines = [
        *body.checks,
        *body.statements,
        *listed("list(", results, ")", SYNTAX.indent),
    ]
    opening = f".symprior_{entry.shape}(environment(), {{"
    return _define(entry.function.name, body, [opening, *indented(lines, SYNTAX.indent), "})"])
