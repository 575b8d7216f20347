"""Numba: a function of one row, inlined into a loop that LLVM vectorises.

The loop is compiled for each mix of numbers and arrays, so what depends on the numbers alone
leaves the loop.
"""

from symprior.codegen import printer
from symprior.codegen.ir import Function
from symprior.codegen.layout import indented, listed
from symprior.codegen.program import Entry, Program
from symprior.codegen.targets import python

SYNTAX = python.syntax(
    "numba",
    "np",
    {
        **{name: f"{name}({{}})" for name in ("exponent", "mantissa", "rounded")},
        "gamma": "math.gamma({})",
        "floor": "floor({})",
    },
)


def render(program: Program) -> dict[str, str]:
    return python.render_with_support(program, SYNTAX, "@inline", _kernel)


def _kernel(entry: Entry) -> tuple[list[list[str]], list[str], list[str]]:
    function = entry.function
    blocks = [_loop(function, single=entry.shape == "number")]
    options = [f"_{function.name}_loop"]
    if not entry.tables:
        return blocks, options, []
    steps, indices = entry.tables.steps, entry.tables.indices
    blocks += [_loop(steps, single=False), _look_up(indices)]
    kernel = f"Kernel(_{steps.name}, {len(steps.results)}, _{steps.name}_loop)"
    return blocks, options, [kernel, f"_{indices.name}_loop"]


def _loop(function: Function, single: bool) -> list[str]:
    arguments = printer.heading(function, SYNTAX).arguments
    values = [f"at({name}, row)" for name in arguments]
    if single:
        body = listed(f"out[0, row] = _{function.name}(", values, ")")
    else:
        body = listed(f"store(out, row, _{function.name}(", values, "))")
    parameters = [f"{name}: Block" for name in ("out", *arguments)]
    return [
        *listed(f"def _{function.name}_loop(", parameters, ") -> None:"),
        "    for row in range(out.shape[1]):",
        *indented(body, " " * 8),
    ]


def _look_up(indices: Function) -> list[str]:
    arguments = printer.heading(indices, SYNTAX).arguments
    parameters = ["out: Block", "tables: Block", "length: float", "unit: float", "offset: float"]
    parameters += [f"{name}: Block" for name in arguments]
    body = [
        *python.as_tuple("counts = ", [f"whole({name}, row)" for name in arguments]),
        f"indices = _{indices.name}(*counts)",
        "if not within(length, counts, indices):",
        "    return False",
        "out[0, row] = offset + unit * add_entries(tables, indices)",
    ]
    return [
        *listed(f"def _{indices.name}_loop(", parameters, ") -> bool:"),
        "    for row in range(out.shape[1]):",
        *indented(body, " " * 8),
        "    return True",
    ]
