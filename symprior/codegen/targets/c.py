"""C99: a function of numbers, and an `_array` form whose loops a compiler can vectorise."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

from symprior.codegen import ir, names, printer
from symprior.codegen.ir import Function, Node
from symprior.codegen.layout import fill, indented, joined, listed
from symprior.codegen.output import MARK
from symprior.codegen.printer import Syntax
from symprior.codegen.program import Entry, Program
from symprior.codegen.tables import Tables
from symprior.codegen.targets import template

# The header may be read by a C++ compiler, and Stan becomes C++.
KEYWORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t
    char32_t class co_await co_return co_yield compl complex concept const const_cast consteval
    constexpr constinit continue decltype default delete do double dynamic_cast else enum explicit
    export extern false float for friend goto if imaginary inline int long mutable namespace new
    noexcept noreturn not not_eq nullptr operator or or_eq private protected public register
    reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast
    struct switch template this thread_local throw true try typedef typeid typename typeof union
    unsigned using virtual void volatile wchar_t while xor xor_eq
    errno i386 linux math_errhandling stderr stdin stdout sun unix I
"""
_FUNCTIONS = {
    **{name: f"{name}({{}})" for name in ("exp", "floor", "log1p", "sqrt")},
    **{name: f"symprior_{name}({{}})" for name in ("exponent", "mantissa", "rounded")},
    "abs": "fabs({})",
    "gamma": "tgamma({})",
    "pow": "pow({}, {})",
    "where": "symprior_where({}, {}, {})",
}
_RESERVED = {*KEYWORDS.split(), *_FUNCTIONS, "fabs", "tgamma", "rows", "row", "out"}
_RESERVED |= {"columns", "buffer", "kernel", "in", "counts", "indices", "tables", "bits", "sum"}
_RESERVED |= {"entries", "layout", "places"}
_OWN = re.compile(r"symprior\w+(?<!_)|\w+_(step|row|each|shared|indices|look_up|steps_at)")
# Beyond this many arguments, inlining everything costs GCC minutes.
_WIDEST_VECTORISED = 80
_LOOP_PARAMETERS = ("size_t rows", "const double *const *in", "double *restrict out")


def is_macro(name: str) -> bool:
    """Whether a header may have defined `name`, as with NAN, M_PI, size_t and PRId64."""
    return bool(re.fullmatch(r"[A-Z]{3}\w*(?<!_)|(M|FP|R)_[A-Z0-9]\w*(?<!_)|\w\w+_t", name))


SYNTAX = Syntax(
    "c",
    _FUNCTIONS,
    lambda name: name in _RESERVED or is_macro(name) or bool(_OWN.fullmatch(name)),
    infinity="INFINITY",
    nan="NAN",
    end=";",
    declarations=("double ", "int "),
    recipe_name="symprior_{}",
)


def render(program: Program) -> dict[str, str]:
    stem = names.module_name(program.name, ascii_only=True)
    tables = [entry.tables for entry in program.distinct if entry.tables]
    functions = [*(entry.function for entry in program.distinct), *(t.steps for t in tables)]
    blocks = [
        _inline(replace(helper, name=f"symprior_{helper.name}"))
        for helper in printer.helpers(functions, SYNTAX)
    ]
    declarations = []
    for entry in program.entries:
        function, single = entry.function, entry.shape == "number"
        head = printer.heading(function, SYNTAX)
        scalar, array = _signatures(f"{stem}_{function.name}", head, single)
        size = [
            f"`out` has {len(function.results)} values{', row by row' * (entry.shape == 'matrix')}."
        ]
        declarations.append(
            [
                *_comment((*head.summary, *([] if single else ["", *size]))),
                *(line for lines in (scalar, array) for line in (*lines[:-1], f"{lines[-1]};")),
            ]
        )
        if entry.same_as:
            callee = f"{stem}_{entry.same_as}"
            passed = ["rows", *(f"{x}, {x}_step" for x in head.arguments), "out"]
            blocks.append(_block(array, listed(f"{callee}_array(", passed, ");")))
        else:
            callee = f"{function.name}_row"
            compact, layout = entry.compact
            blocks.append(_inline(replace(compact, name=callee, summary=""), single, layout=layout))
            blocks += _array_form(entry, head.arguments, array)
        passed = [*head.arguments, *["out"] * (not single)]
        blocks.append(_block(scalar, listed(f"{'return ' * single}{callee}(", passed, ");")))
    widest = max(len(function.arguments) for function in functions)
    fields = {
        "mark": MARK,
        "stem": stem,
        "guard": f"SYMPRIOR_{stem}_H".upper(),
        "summary": "\n".join(_comment(printer.prose(program.summary, SYNTAX))),
        "vectorise": str(int(widest <= _WIDEST_VECTORISED)),
        "block": str(max(8, min(256, 8192 // max(widest, 1) // 8 * 8))),
    }
    return {
        f"{stem}.c": template("source.c", body=joined(blocks), **fields),
        f"{stem}.h": template("header.h", body=joined(declarations), **fields),
    }


def _comment(lines: Sequence[str]) -> list[str]:
    if len(lines) < 2:
        return [f"/* {line} */" for line in lines]
    return [f"/* {lines[0]}", *indented(lines[1:], " * "), " */"]


def _block(head: Sequence[str], body: Sequence[str]) -> list[str]:
    return [*head, "{", *indented(body), "}"]


def _inline(
    function: Function, single: bool = True, number: str = "double", layout: Sequence[int] = ()
) -> list[str]:
    body = printer.listing(function, replace(SYNTAX, declarations=(f"{number} ", "int ")))
    parameters = [f"{number} {name}" for name in body.arguments]
    parameters += [f"{number} *out"] * (not single)
    if single:
        ending = fill("return ", body.results[0], ";")
    elif layout:
        ending = [
            *listed("const double entries[] = {", body.results, "};"),
            *listed("static const int layout[] = {", list(map(str, layout)), "};"),
            f"for (int row = 0; row < {len(layout)}; row++) out[row] = entries[layout[row]];",
        ]
    else:
        ending = [f"out[{k}] = {result};" for k, result in enumerate(body.results)]
    used = ir.arguments_of(function.roots)
    unused = [
        x for x, node in zip(body.arguments, function.arguments, strict=True) if node not in used
    ]
    unused += ["out"] * (not function.results)
    statements = [*(f"(void){x};" for x in unused), *body.checks, *body.statements, *ending]
    opening = f"SYMPRIOR_INLINE {number if single else 'void'} {function.name}("
    return _block(
        [*_comment(body.summary), *listed(opening, parameters or ["void"], ")")], statements
    )


def _signatures(name: str, head: printer.Listing, single: bool) -> tuple[list[str], list[str]]:
    scalar = [f"double {x}" for x in head.arguments] + ["double *out"] * (not single)
    array = [f"const double *{x}, ptrdiff_t {x}_step" for x in head.arguments]
    return (
        listed(f"{'double' if single else 'void'} {name}(", scalar or ["void"], ")"),
        listed(f"void {name}_array(", ["size_t rows", *array, "double *out"], ")"),
    )


def _array_form(entry: Entry, arguments: Sequence[str], signature: list[str]) -> list[list[str]]:
    function = entry.function
    name, width = function.name, len(arguments)
    if not entry.vectorised:
        values = [f"{x}[(ptrdiff_t)row * {x}_step]" for x in arguments]
        if entry.shape == "number":
            call = listed(f"out[row] = {name}_row(", values, ");")
        else:
            call = listed(f"{name}_row(", [*values, f"out + row * {len(function.results)}"], ");")
        return [_block(signature, ["for (size_t row = 0; row < rows; row++)", *indented(call)])]

    blocks = [_loop(function, "each", frozenset()), _loop(function, "shared", entry.shared)]
    fields = [f".width = {width}", f".each = {name}_each", f".shared = {name}_shared"]
    fields.append(f'.shares = "{_flags(function, entry.shared)}"')
    if tables := entry.tables:
        blocks += _table_functions(function, tables)
        fields += [f".steps = {name}_steps_at", f".look_up = {name}_look_up"]
        fields += [f".tables = {len(tables.indices.results)}", f".depth = {tables.depth}"]
        fields.append(f'.tables_share = "{_flags(function, frozenset(tables.steps.arguments))}"')
    body = [
        *listed("static const symprior_kernel kernel = {", fields, "};"),
        *listed(
            "const symprior_column columns[] = {", [f"{{{x}, {x}_step}}" for x in arguments], "};"
        ),
        f"double buffer[{width}][SYMPRIOR_BLOCK];",
        f"const double *in[{width}];",
        "symprior_run(&kernel, rows, columns, buffer, in, out);",
    ]
    return [*blocks, _block(signature, body)]


def _flags(function: Function, chosen: frozenset[Node]) -> str:
    return "".join("1" if node in chosen else "0" for node in function.arguments)


def _unpacked(
    function: Function, wanted: Sequence[Node], shared: Collection[Node]
) -> tuple[list[str], list[str]]:
    """Declarations that take the `wanted` arguments from `in`, and their values in a row."""
    name = dict(zip(function.arguments, printer.heading(function, SYNTAX).arguments, strict=True))
    declarations = [
        f"const double {name[x]} = in[{k}][0];"
        if x in shared
        else f"const double *{name[x]} = in[{k}];"
        for k, x in enumerate(function.arguments)
        if x in wanted
    ]
    return declarations, [name[x] + "[row]" * (x not in shared) for x in wanted]


def _loop(function: Function, suffix: str, shared: frozenset[Node]) -> list[str]:
    """A block of rows, with the `shared` arguments read once so that their terms are hoisted."""
    declarations, values = _unpacked(function, function.arguments, shared)
    return _block(
        [
            "SYMPRIOR_CLONES",
            *listed(f"static void {function.name}_{suffix}(", _LOOP_PARAMETERS, ")"),
        ],
        [
            *declarations,
            "for (size_t row = 0; row < rows; row++)",
            *indented(listed(f"out[row] = {function.name}_row(", values, ");")),
        ],
    )


def _table_functions(function: Function, tables: Tables) -> list[list[str]]:
    name, steps, indices = function.name, tables.steps, tables.indices
    shared = [f"columns[{function.arguments.index(x)}].values[0]" for x in steps.arguments[1:]]
    declarations, values = _unpacked(function, indices.arguments, steps.arguments)
    counts = [f"symprior_whole({value})" for value in values]
    ahead = [f"SYMPRIOR_PREFETCH(&{value});" for value in values if value.endswith("]")]
    count, index = (
        [f"{array}[{k}]" for k in range(len(nodes))]
        for array, nodes in (("counts", indices.arguments), ("indices", indices.results))
    )
    entries = [
        f"tables.entries[{k} * SYMPRIOR_STRIDE + places[{k}][row]]" for k in range(len(index))
    ]
    # Two loops, since the first can be vectorised and the second has time to fetch the next block.
    locate = [
        *listed("const uint64_t counts[] = {", counts, "};"),
        f"uint64_t indices[{len(index)}];",
        *listed(f"{indices.name}(", [*count, "indices"], ");"),
        *fill("bits |= ", " | ".join(count + index), ";"),
        *(f"places[{k}][row] = (uint32_t){i};" for k, i in enumerate(index)),
    ]
    add = [
        *ahead,
        *fill("uint64_t sum = ", " + ".join(entries), ";"),
        "out[row] = tables.offset + tables.unit * (double)(int64_t)sum;",
    ]
    steps_parameters = ["double position", "const symprior_column *columns", "double *out"]
    look_up_parameters = ["symprior_tables tables", *_LOOP_PARAMETERS]
    return [
        _inline(steps, single=False),
        _inline(indices, single=False, number="uint64_t"),
        _block(
            ["SYMPRIOR_CLONES", *listed(f"static void {name}_steps_at(", steps_parameters, ")")],
            ["(void)columns;"] * (not shared)
            + listed(f"{steps.name}(", ["position", *shared, "out"], ");"),
        ),
        _block(
            ["SYMPRIOR_CLONES", *listed(f"static int {name}_look_up(", look_up_parameters, ")")],
            [
                *declarations,
                f"uint32_t places[{len(index)}][SYMPRIOR_BLOCK];",
                "uint64_t bits = 0;",
                "for (size_t row = 0; row < rows; row++) {",
                *indented(locate),
                "}",
                "if (bits >= tables.length) return 0;",
                "for (size_t row = 0; row < rows; row++) {",
                *indented(add),
                "}",
                "return 1;",
            ],
        ),
    ]
