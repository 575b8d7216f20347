"""The intermediate representation: straight-line arithmetic on doubles, in a stated order.

It has no loops, branches, arrays or assignments to repeat, so every target can express it and a
compiler can vectorise it. Unlike a SymPy expression, a node is never reordered or expanded.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeAlias
from weakref import WeakValueDictionary

Operand: TypeAlias = "Node | float"


@dataclass(frozen=True, eq=False)
class Node:
    """An operation on earlier nodes. Equal nodes are one object, so sharing is by identity.

    `operation` is number, integer, argument, named, an operator (+ * / neg < <= == & |), or the
    name of a function, which a target either has or takes from a recipe.
    """

    operation: str
    operands: tuple["Node", ...] = ()
    value: float = 0.0  # of a number or an integer
    label: str = ""  # of an argument or a named intermediate

    def __add__(self, other: Operand) -> "Node":
        return total((self, other))

    def __radd__(self, other: float) -> "Node":
        return total((other, self))

    def __sub__(self, other: Operand) -> "Node":
        return self + -other

    def __rsub__(self, other: float) -> "Node":
        return other + -self

    def __mul__(self, other: Operand) -> "Node":
        return product((self, other))

    def __rmul__(self, other: float) -> "Node":
        return product((other, self))

    def __truediv__(self, other: Operand) -> "Node":
        return self if _node(other) is ONE else apply("/", self, other)

    def __rtruediv__(self, other: float) -> "Node":
        return apply("/", other, self)

    def __neg__(self) -> "Node":
        if self.operation == "number":
            return number(-self.value)
        return self.operands[0] if self.operation == "neg" else apply("neg", self)


@dataclass(frozen=True)
class Function:
    """Results computed from arguments. Where `valid` is false, every result is NaN."""

    name: str
    summary: str
    arguments: tuple[Node, ...]
    results: tuple[Node, ...]
    valid: Node | None = None

    @property
    def roots(self) -> tuple[Node, ...]:
        """What has to be computed, in order."""
        return (self.valid, *self.results) if self.valid and self.results else self.results


_NODES: WeakValueDictionary[tuple[object, ...], Node] = WeakValueDictionary()


def _intern(
    operation: str, operands: tuple[Node, ...] = (), value: float = 0.0, label: str = ""
) -> Node:
    key = (operation, operands, repr(value), label)
    return _NODES.setdefault(key, Node(operation, operands, value, label))


def _node(operand: Operand) -> Node:
    return operand if isinstance(operand, Node) else number(operand)


def number(value: float) -> Node:
    return _intern("number", value=float(value) + 0.0)


def integer(value: int) -> Node:
    """Only the indices of look-up tables are integers."""
    return _intern("integer", value=value)


def argument(name: str) -> Node:
    return _intern("argument", label=name)


def named(label: str, node: Node) -> Node:
    """Ask for `node` to have a statement of its own, under a name like `label`."""
    has_name = node.operation == "named" or not node.operands
    return node if has_name else _intern("named", (node,), label=label)


def apply(operation: str, *operands: Operand) -> Node:
    return _intern(operation, tuple(map(_node, operands)))


ZERO, ONE, INFINITY, NAN = number(0), number(1), number(math.inf), number(math.nan)

# Python's compiler recurses over a chain of operators, and R's parser too.
_LONGEST_CHAIN = 32


def _chain(operation: str, operands: list[Node]) -> Node:
    if operands[0].operation == operation:
        operands = [*operands[0].operands, *operands[1:]]
    if len(operands) > _LONGEST_CHAIN:
        starts = range(0, len(operands), _LONGEST_CHAIN)
        parts = (_chain(operation, operands[i : i + _LONGEST_CHAIN]) for i in starts)
        return _chain(operation, [named("part", part) for part in parts])
    return operands[0] if len(operands) == 1 else apply(operation, *operands)


def total(terms: Iterable[Operand]) -> Node:
    """The sum, from left to right."""
    return _chain("+", [term for term in map(_node, terms) if term is not ZERO] or [ZERO])


def product(factors: Iterable[Operand]) -> Node:
    """The product, from left to right."""
    kept = [factor for factor in map(_node, factors) if factor is not ONE]
    return ZERO if ZERO in kept else _chain("*", kept or [ONE])


def all_of(tests: Iterable[Node]) -> Node | None:
    distinct = list(dict.fromkeys(tests))
    return _chain("&", distinct) if distinct else None


def any_of(tests: Iterable[Node]) -> Node:
    return _chain("|", list(tests))


def where(test: Node, if_true: Operand, if_false: Operand) -> Node:
    """A choice between two values, both of which are computed."""
    return apply("where", test, if_true, if_false)


def walk(roots: Iterable[Node]) -> Iterator[Node]:
    """Yield each node once, after its operands."""
    seen: set[Node] = set()
    stack = [(root, False) for root in reversed(list(roots))]
    while stack:
        node, ready = stack.pop()
        if ready:
            yield node
        elif node not in seen:
            seen.add(node)
            stack.append((node, True))
            stack.extend((operand, False) for operand in reversed(node.operands))


def arguments_of(roots: Iterable[Node]) -> set[Node]:
    return {node for node in walk(roots) if node.operation == "argument"}
