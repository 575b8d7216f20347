"""Stan: functions to `#include` in a `functions` block."""

import re
from collections.abc import Sequence
from dataclasses import replace

from symprior.codegen import names, printer
from symprior.codegen.ir import Function
from symprior.codegen.layout import fill, indented, joined, listed
from symprior.codegen.output import MARK
from symprior.codegen.printer import Syntax
from symprior.codegen.program import Entry, Program
from symprior.codegen.targets import c

_FUNCTIONS = {
    **{
        name: f"{name}({{}})"
        for name in ("abs", "digamma", "exp", "floor", "log", "sqrt", "trigamma")
    },
    "fast_log": "log({})",
    "gamma": "tgamma({})",
    "log1p": "({0} < -1.0 ? not_a_number() : log1p({0}))",  # Stan's own would raise.
    "log_gamma": "lgamma({})",
    "pow": "pow({}, {})",
    "rounded": "fmax({}, 0.0)",
    "where": "(({}) ? {} : {})",
}
_KEYWORDS = """
    array cholesky_factor_corr cholesky_factor_cov column_stochastic_matrix complex_matrix
    complex_row_vector complex_vector corr_matrix cov_matrix data fatal_error functions fvar
    generated get_lp in increment_log_prob jacobian lower matrix model multiplier offset ordered
    parameters positive_ordered print profile quantities real reject repeat row_stochastic_matrix
    row_vector simplex sum_to_zero_matrix sum_to_zero_vector target then transformed tuple
    unit_vector until upper var vector
    fmax lgamma tgamma not_a_number positive_infinity rep_matrix rep_vector to_matrix
    Eigen stan std
"""
_RESERVED = {*_KEYWORDS.split(), *c.KEYWORDS.split(), *_FUNCTIONS}
_SUFFIX = re.compile(r".*_(lu?p[dm]f|l?c?cdf|lp|log|rng|jacobian)")


def render(program: Program) -> dict[str, str]:
    stem = names.module_name(program.name, ascii_only=True)
    own = {f"{stem}_{entry.function.name}" for entry in program.entries}
    syntax = Syntax(
        "stan",
        _FUNCTIONS,
        lambda x: x in _RESERVED or x in own or c.is_macro(x) or bool(_SUFFIX.fullmatch(x)),
        infinity="positive_infinity()",
        nan="not_a_number()",
        end=";",
        declarations=("real ", "int "),
        connectives=("&&", "||"),
        # A prefix lets one program include several models. Some endings have a meaning to Stan.
        recipe_name=f"{stem}_{{}}_of",
        indent="  ",
    )
    functions = [entry.function for entry in program.distinct]
    blocks = [[f"// {MARK}", "//", *indented(printer.prose(program.summary, syntax), "// ")]]
    for helper in printer.helpers(functions, syntax):
        own.add(syntax.recipe_name.format(helper.name))
        blocks.append(_define(stem, Entry(replace(helper, name=f"{helper.name}_of")), syntax))
    for entry in program.entries:
        blocks.append(_define(stem, entry, syntax))
        if entry.variates:
            blocks.append(_density(stem, entry.function, entry.variates, syntax))
    return {f"{stem}.stanfunctions": joined(blocks) + "\n"}


def _block(summary: Sequence[str], head: str, parameters: list[str], body: list[str]) -> list[str]:
    signature = listed(f"{head}(", parameters, ") {", "    ")
    return [*indented(summary, "// "), *signature, *indented(body, "  "), "}"]


def _define(stem: str, entry: Entry, syntax: Syntax) -> list[str]:
    function, size = entry.function, len(entry.function.results)
    # Stan's functions raise on an argument outside their domain, so an invalid row leaves early.
    body = printer.listing(function, syntax, masked=False)
    kind, nan = "real", syntax.nan
    if entry.shape == "number":
        ending = fill("return ", body.results[0], ";", "  ")
    elif entry.shape == "vector":
        kind, nan = "vector", f"rep_vector({nan}, {size})"
        ending = listed("return [", body.results, "]';", "  ") if size else [f"return {nan};"]
    else:
        sides = f"{entry.side}, {entry.side}"
        kind, nan = "matrix", f"rep_matrix({nan}, {sides})"
        ending = listed("return to_matrix([", body.results, f"], {sides});", "  ")
    guard = [f"if (!{body.valid}) return {nan};"] if body.valid else []
    lines = [*body.checks, *guard, *body.statements, *ending]
    if entry.same_as:
        lines = listed(f"return {stem}_{entry.same_as}(", body.arguments, ");", "  ")
    parameters = [f"real {x}" for x in body.arguments]
    return _block(body.summary, f"{kind} {stem}_{function.name}", parameters, lines)


def _density(stem: str, function: Function, variates: int, syntax: Syntax) -> list[str]:
    """The log prior under the name that a `~` statement needs."""
    head = printer.heading(function, syntax)
    values, constants = list(head.arguments[:variates]), head.arguments[variates:]
    summary = [f"The same, as a distribution of {', '.join(values)}."]
    first = f"real {values[0]}"
    if variates > 1:
        vector = head.namer.fresh("theta")
        first, values = f"vector {vector}", [f"{vector}[{k + 1}]" for k in range(variates)]
    return _block(
        printer.prose(summary, syntax),
        f"real {stem}_{function.name.removeprefix('log_')}_lpdf",
        [first, *(f"real {x}" for x in constants)],
        listed(f"return {stem}_{function.name}(", [*values, *constants], ");", "  "),
    )
