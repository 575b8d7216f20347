"""What all targets share: ordering nodes into statements, and printing them in infix."""

import math
import textwrap
from collections import Counter
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace

from symprior.codegen import ir, names, recipes
from symprior.codegen.ir import Function, Node
from symprior.codegen.layout import WIDTH, fill
from symprior.errors import UnsupportedError

# & and | bind tighter than a comparison in Python and looser elsewhere, so they always bracket.
_PRECEDENCE = {"|": 0, "&": 0, "<": 1, "<=": 1, "==": 1, "+": 2, "neg": 3, "*": 3, "/": 3}
_ATOM = 4
_NAME_FOR = {"+": "total", "*": "product", "/": "quotient", "neg": "negated"}


@dataclass(frozen=True)
class Syntax:
    """How one target spells things."""

    target: str
    functions: Mapping[str, str]  # operation: format of a call, for those that the target has
    is_reserved: Callable[[str], bool]
    infinity: str
    nan: str
    assign: str = "="
    end: str = ""  # of a statement
    declarations: tuple[str, str] = ("", "")  # what comes before a new number, and a new test
    connectives: tuple[str, str] = ("&", "|")
    recipe_name: str = "{}"
    ascii_only: bool = True
    indent: str = "    "


@dataclass(frozen=True)
class Listing:
    """A function's body as text."""

    arguments: tuple[str, ...]
    summary: tuple[str, ...]  # lines, safe in a comment
    checks: tuple[str, ...]  # lines, up to the one that says whether the row is valid
    valid: str | None
    statements: tuple[str, ...]  # the remaining lines
    results: tuple[str, ...]  # expressions
    namer: names.Namer  # for any further local names


def helpers(functions: Iterable[Function], syntax: Syntax) -> list[Function]:
    """The recipes that `functions` need in this target, each after those that it calls."""
    found: dict[str, Function] = {}

    def visit(function: Function) -> None:
        for node in ir.walk(function.roots):
            name = node.operation
            if name in recipes.RECIPES and name not in syntax.functions and name not in found:
                visit(recipes.definition(name))
                found[name] = recipes.definition(name)

    for function in functions:
        visit(function)
    return list(found.values())


def listing(function: Function, syntax: Syntax, masked: bool = True) -> Listing:
    """Print `function`. Unless `masked`, the target returns early from a row that is not valid."""
    namer = names.Namer(
        lambda name: syntax.is_reserved(name) or name in recipes.RECIPES, syntax.ascii_only
    )
    renamed = namer.keep(node.label for node in function.arguments)
    variables = {node: renamed[node.label] for node in function.arguments}
    valid = ir.named("valid", function.valid) if function.valid and function.results else None
    results = function.results
    if valid and masked:
        results = tuple(ir.where(valid, ir.named("value", result), ir.NAN) for result in results)

    order = list(ir.walk([valid, *results] if valid else results))
    uses = Counter(operand for node in order for operand in node.operands)
    uses.update(results)
    labels: dict[Node, str] = {}
    for node in order:
        if node.operation == "named":
            labels.setdefault(node.operands[0], node.label)

    lines: list[str] = []
    checks = 0
    spelling = _Spelling(syntax, variables)
    for node in order:
        if node.operation == "named":
            variables[node] = variables[node.operands[0]]
        elif node in labels or (uses[node] > 1 and not _is_trivial(node)):
            value = spelling.text(node)
            is_test = _PRECEDENCE.get(node.operation, _ATOM) < 2
            label = labels.get(node) or _NAME_FOR.get(node.operation, "test" if is_test else "term")
            # A running value, as in Horner's rule, keeps one name.
            earlier = _running(node, label, uses)
            variables[node] = variables[earlier] if earlier else namer.fresh(label)
            prefix = "" if earlier else syntax.declarations[is_test]
            lines += fill(
                f"{prefix}{variables[node]} {syntax.assign} ", value, syntax.end, syntax.indent
            )
        if node is valid:
            checks = len(lines)

    changes = [f"{new} is the model's {old}." for old, new in renamed.items() if old != new]
    summary = (*function.summary.splitlines(), *(["", *changes] if changes else []))
    return Listing(
        tuple(renamed[node.label] for node in function.arguments),
        prose(summary, syntax),
        tuple(lines[:checks]),
        variables[valid] if valid else None,
        tuple(lines[checks:]),
        tuple(map(spelling.text, results)),
        namer,
    )


def heading(function: Function, syntax: Syntax) -> Listing:
    """The names of the arguments and the summary, as in `listing`, without a body."""
    return listing(replace(function, results=()), syntax)


def prose(lines: Iterable[str], syntax: Syntax) -> tuple[str, ...]:
    """Wrap a user's text for a comment or a docstring."""
    return tuple(
        part
        for line in lines
        for part in textwrap.wrap(
            names.comment(line, syntax.ascii_only),
            WIDTH - 2,
            subsequent_indent=" " * 8 * line.startswith(" "),
        )
        or [""]
    )


def _is_trivial(node: Node) -> bool:
    """Whether repeating the node reads better than naming it."""
    leaves = all(operand.operation == "named" or not operand.operands for operand in node.operands)
    scaled = node.operation == "*" and node.operands[0].operation in ("number", "integer")
    simple = node.operation == "neg" or (scaled and len(node.operands) == 2)
    return not node.operands or (leaves and simple)


def _running(node: Node, label: str, uses: Counter[Node]) -> Node | None:
    """The intermediate of the same label that `node` starts with, if nothing else needs it."""
    first = node.operands[0]
    while uses[first] == 1 and first.operation in ("+", "*"):
        first = first.operands[0]
    reusable = first.operation == "named" and first.label == label and uses[first] == 1
    return first if reusable and uses[first.operands[0]] == 1 else None


@dataclass(frozen=True)
class _Spelling:
    syntax: Syntax
    variables: Mapping[Node, str]

    def text(self, node: Node, context: int = 0) -> str:
        """The node's text, in brackets if it binds less tightly than `context`."""
        if node in self.variables:
            return self.variables[node]
        operation, syntax = node.operation, self.syntax
        if operation in ("number", "integer"):
            return self._number(node)
        if operation in _PRECEDENCE:
            text = self._infix(node)
            return f"({text})" if _PRECEDENCE[operation] < context else text
        operands = [self.text(operand) for operand in node.operands]
        if operation in syntax.functions:
            return syntax.functions[operation].format(*operands)
        if operation in recipes.RECIPES:
            return f"{syntax.recipe_name.format(operation)}({', '.join(operands)})"
        what = node.label or f"the function {operation}"
        raise UnsupportedError(f"this model needs {what}, which the {syntax.target} target lacks")

    def _number(self, node: Node) -> str:
        if node.operation == "integer":
            return str(int(node.value))
        if math.isnan(node.value):
            return self.syntax.nan
        return repr(node.value).replace("inf", self.syntax.infinity)

    def _infix(self, node: Node) -> str:
        operation, (first, *rest) = node.operation, node.operands
        level = _PRECEDENCE[operation]
        if operation == "neg":
            return f"-{self.text(first, level)}"
        if level == 0:
            sign = self.syntax.connectives[operation == "|"]
            return f" {sign} ".join(self.text(operand, _ATOM) for operand in node.operands)
        if level == 1 and first.operation == "number":
            return f"{self.text(rest[0])} {operation.replace('<', '>')} {self.text(first)}"
        parts = [self.text(first, level)]
        for operand in rest:
            negative = operand.operation == "neg" or operand.value < 0
            if operation == "+" and negative and operand not in self.variables:
                parts.append(f"- {self.text(-operand, level + 1)}")
            else:
                parts.append(f"{operation} {self.text(operand, level + 1)}")
        return " ".join(parts)
