"""What the NumPy, Numba and JAX targets share."""

import hashlib
import keyword
import re
from collections.abc import Callable, Mapping
from dataclasses import replace

from symprior.codegen import layout, names, printer, recipes
from symprior.codegen.ir import Function
from symprior.codegen.layout import fill, indented, listed
from symprior.codegen.output import MARK
from symprior.codegen.printer import Syntax
from symprior.codegen.program import Entry, Program
from symprior.codegen.targets import template

HEADER = f"# {MARK}\n# fmt: off\n# isort: skip_file\n"
_FROM_SUPPORT = {
    *("Block", "Whole"),
    *("Kernel", "Real", "Result", "Tables", "as_matrix", "at", "inline", "add_entries", "store"),
    *("where", "whole", "within", "exponent", "floor", "mantissa", "rounded"),
}
_RESERVED = {*keyword.kwlist, *_FROM_SUPPORT, "abs", "len", "range", "out", "row", "tables"}
_RESERVED |= {
    "counts",
    "indices",
    "length",
    "jax",
    "jnp",
    "math",
    "np",
    "offset",
    "special",
    "unit",
}


def syntax(target: str, module: str, functions: Mapping[str, str]) -> Syntax:
    """Python with the NumPy-like `module`, and further `functions`."""
    common = {name: f"{module}.{name}({{}})" for name in ("exp", "floor", "log1p", "sqrt")}
    common |= {"abs": "abs({})", "pow": f"{module}.power({{}}, {{}})", "where": "where({}, {}, {})"}
    return Syntax(
        target,
        common | dict(functions),
        _RESERVED.__contains__,
        infinity=f"{module}.inf",
        nan=f"{module}.nan",
        ascii_only=False,
    )


def docstring(lines: tuple[str, ...]) -> list[str]:
    return [f'"""{lines[0]}"""'] if len(lines) == 1 else [f'"""{lines[0]}', *lines[1:], '"""']


def as_tuple(before: str, items: list[str]) -> list[str]:
    return listed(f"{before}(", items, ",)" if len(items) == 1 else ")")


def define(
    function: Function, syntax: Syntax, decorator: str, number: str = "Real", single: bool = True
) -> list[str]:
    """A function of one row, or of arrays that broadcast."""
    body = printer.listing(function, syntax)
    returns = number if single else f"tuple[{number}, ...]"
    parameters = [f"{name}: {number}" for name in body.arguments]
    results = list(body.results)
    ending = fill("return ", results[0]) if single else as_tuple("return ", results)
    return [
        *filter(None, [decorator]),
        *listed(f"def {function.name}(", parameters, f") -> {returns}:"),
        *indented(docstring(body.summary) if function.summary else []),
        *indented((*body.checks, *body.statements, *ending)),
    ]


def row_function(entry: Entry) -> Function:
    """The private function behind an entry."""
    return replace(entry.compact[0], name=f"_{entry.function.name}", summary="")


def public(entry: Entry, syntax: Syntax, call: str, result: str) -> list[str]:
    """The documented function. `call` opens a call that takes the arguments."""
    function = entry.function
    head = printer.heading(function, syntax)
    arguments = list(head.arguments)
    if not function.results:
        body = ["return ()"]
    elif entry.shape == "matrix":
        values, layout = map(head.namer.fresh, ("entries", "layout"))
        body = [
            *listed(f"{values} = {call}", arguments, ")"),
            *as_tuple(f"{layout} = ", list(map(str, entry.compact[1]))),
            f"return as_matrix({values}, {layout})",
        ]
    else:
        body = listed(f"return {call}", arguments, ")")
    returns = f"tuple[{result}, ...]" if entry.shape == "vector" else result
    parameters = [f"{name}: ArrayLike" for name in arguments]
    return [
        *listed(f"def {function.name}(", parameters, f") -> {returns}:"),
        *indented((*docstring(head.summary), *body)),
    ]


def joined(blocks: list[list[str]]) -> str:
    return layout.joined(blocks, blank_lines=2)


def render_with_support(
    program: Program,
    syntax: Syntax,
    decorator: str,
    kernel: Callable[[Entry], tuple[list[list[str]], list[str], list[str]]],
) -> dict[str, str]:
    """A module of kernels, and the support file that all models of the target share.

    `kernel` gives an entry's further definitions, and the target's own arguments of its Kernel
    and its Tables.
    """
    blocks = [
        public(entry, syntax, f"_{entry.implementation.upper()}{_method(entry)}(", "Result")
        for entry in program.entries
    ]
    for entry in program.distinct:
        function, tables = row_function(entry), entry.tables
        if not function.results:
            continue
        blocks.append(define(function, syntax, decorator, single=entry.shape == "number"))
        more, options, table_options = kernel(entry)
        options = [function.name, str(len(function.results)), *options]
        statements = []
        if tables:
            steps = replace(tables.steps, name=f"_{tables.steps.name}")
            indices = replace(tables.indices, name=f"_{tables.indices.name}")
            blocks.append(define(steps, syntax, decorator, single=False))
            blocks.append(define(indices, syntax, decorator, "Whole", single=False))
            shared, counts = (
                ", ".join(str(function.arguments.index(node)) for node in nodes)
                for nodes in (steps.arguments[1:], indices.arguments)
            )
            table_options += [f"shared=[{shared}]", f"counts=[{counts}]", f"depth={tables.depth}"]
            statements = listed(f"{function.name.upper()}_TABLES = Tables(", table_options, ")")
            options.append(f"tables={function.name.upper()}_TABLES")
        statements += listed(f"{function.name.upper()} = Kernel(", options, ")")
        blocks += [*more, statements]
    body = joined(blocks)

    support = f"symprior_{syntax.target}"
    every_recipe = [recipes.definition(name) for name in recipes.RECIPES]
    helpers = joined([define(f, syntax, decorator) for f in every_recipe if _needed(f, syntax)])
    fixed = template(f"{syntax.target}.py", kernel=template("kernel.py"), recipes=helpers)
    version = hashlib.sha256(fixed.encode()).hexdigest()[:16]
    module = template(
        "module.py",
        summary="\n".join(docstring(printer.prose(program.summary, syntax))),
        imports=_imports(body, syntax, support),
        body=body,
    )
    return {
        f"{names.module_name(program.name, ascii_only=False)}.py": HEADER + module,
        f"{support}.py": HEADER + fixed.replace("{version}", version),
    }


def _method(entry: Entry) -> str:
    return ".one" if entry.shape == "number" else ".several"


def _needed(recipe: Function, syntax: Syntax) -> bool:
    return recipe.name not in syntax.functions


def _imports(body: str, syntax: Syntax, support: str) -> str:
    code = re.sub(r'""".*?"""', "", body, flags=re.DOTALL)
    words = set(re.findall(r"(?<![.\w])\w+(?![=\w])", code))
    offered = {*_FROM_SUPPORT, *recipes.RECIPES}
    wanted = sorted(words & offered, key=lambda word: (word.islower(), word))
    lines = ["import math"] * ("math." in code) + ["from typing import TYPE_CHECKING", ""]
    lines += ["import numpy as np"] * ("np." in code)
    lines += ["from numpy.typing import ArrayLike"] * ("ArrayLike" in words)
    lines += ["from scipy import special"] * ("special." in code)
    lines += ["", "# As part of a package, or with this file's folder on the path."]
    for test, dot in (("if TYPE_CHECKING or __package__:", "."), ("else:", "")):
        lines += [test, *indented(listed(f"from {dot}{support} import (", wanted, ")"))]
    return "\n".join(lines)
