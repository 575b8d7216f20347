"""The expression reader. It builds SymPy objects from an allow-list and never evaluates text."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import NoReturn, TypeAlias

import sympy as sp

from symprior import limits
from symprior.algebra.evaluate import constant_value
from symprior.algebra.forms import as_sympy
from symprior.errors import InputError, UnsupportedError, suggestion
from symprior.exact import DASHES, rational

Argument: TypeAlias = "sp.Expr | tuple[Argument, ...]"
Functions: TypeAlias = Mapping[str, Callable[[sp.Expr], sp.Expr]]

_SUPERSCRIPTS = "⁰¹²³⁴⁵⁶⁷⁸⁹⁻"
_PLAIN_POWER = str.maketrans(_SUPERSCRIPTS, "0123456789-")
_SPELLINGS = {"**": "^", "×": "*", "·": "*", "⋅": "*", "∗": "*", "÷": "/", "==": "="}
_SPELLINGS |= {"≤": "<=", "≥": ">=", "≠": "!=", "∼": "~"}
NAME = re.compile(rf"[^\W\d{_SUPERSCRIPTS}¼-¾⅐-⅞][^\W{_SUPERSCRIPTS}]*")
_TOKEN = re.compile(
    rf"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)|(?P<name>{NAME.pattern})"
    rf"|(?P<power>⁻?[{_SUPERSCRIPTS[:-1]}]+)|(?P<sign>\*\*|[<>=!]=|\S)"
)
_MENDS = {
    "in": "write a range as 0 < p < 1",
    "!": "write n! as gamma(n + 1)",
    "=": "arguments go in order, without names",
}
_RELATIONS = {"=": sp.Eq, "!=": sp.Ne, "<": sp.Lt, "<=": sp.Le, ">": sp.Gt, ">=": sp.Ge}


def _held_when_large(function: Callable[..., sp.Expr]) -> Callable[[sp.Expr], sp.Expr]:
    """SymPy would expand gamma(10**9) into a factorial."""
    return lambda x: function(x, evaluate=bool(x.is_Rational and max(abs(x), x.q) <= 200))


def _digamma(x: sp.Expr, evaluate: bool) -> sp.Expr:
    return sp.polygamma(0, x, evaluate=evaluate)


FUNCTIONS: Functions = {
    "sqrt": sp.sqrt,
    "exp": sp.exp,
    "log": sp.log,
    "gamma": _held_when_large(sp.gamma),
    "loggamma": _held_when_large(sp.loggamma),
    "digamma": _held_when_large(_digamma),
}


def parse_expression(text: str, functions: Functions = FUNCTIONS) -> sp.Expr:
    """Read an expression. Every name becomes a plain symbol, and every number is exact."""
    reader = Reader(text, functions)
    expression = reader.expression()
    reader.finish()
    return expression


def parse_relations(text: str, functions: Functions = FUNCTIONS) -> tuple[sp.Rel, ...]:
    """Read a relation, or a chain such as `0 < p < 1`, as unevaluated SymPy relations."""
    reader = Reader(text, functions)
    sides, signs = [reader.expression()], []
    while reader.token.text in _RELATIONS:
        signs.append(reader.advance().text)
        sides.append(reader.expression())
    if not signs and reader.token.kind == "end":
        reader.fail("expected one of = < <= > >=")
    reader.finish()
    return tuple(
        _RELATIONS[sign](left, right, evaluate=False)
        for sign, (left, right) in zip(signs, pairwise(sides), strict=True)
    )


def parse_statement(text: str) -> tuple[tuple[sp.Expr, ...], str, tuple[Argument, ...]]:
    """Read `x, y ~ Family(arguments)` as its left side, family name and arguments."""
    reader = Reader(text, FUNCTIONS)
    left = [reader.expression()]
    while reader.accept(","):
        left.append(reader.expression())
    reader.expect("~")
    if reader.token.kind != "name":
        reader.fail("expected a family, as in Beta(a, b)")
    family = reader.advance().text
    reader.expect("(")
    arguments = reader.arguments(")")
    reader.finish()
    return tuple(left), family, arguments


@dataclass(frozen=True)
class Token:
    kind: str
    text: str
    column: int


class Reader:
    """Recursive descent over the tokens of one line."""

    def __init__(self, text: str, functions: Functions) -> None:
        if not isinstance(text, str):
            raise InputError(f"expected text, not {text!r:.60}")
        if len(text) > limits.EXPRESSION_CHARACTERS:
            raise InputError(
                f"{text[:30]!r}... is {len(text):,} characters long;"
                f" the limit is {limits.EXPRESSION_CHARACTERS:,}"
            )
        self.text = unicodedata.normalize("NFC", text).translate(DASHES)
        self.functions = functions
        self.depth = 0
        self.tokens = (
            Token(str(match.lastgroup), _SPELLINGS.get(match[0], match[0]), match.start())
            for match in _TOKEN.finditer(self.text)
        )
        self.token = Token("start", "", 0)
        self.advance()

    def fail(self, problem: str, token: Token | None = None) -> NoReturn:
        column = (token or self.token).column
        start = max(0, column - 40)
        shown = "..." * (start > 0) + self.text[start : column + 40]
        shown += "..." * (column + 40 < len(self.text))
        raise InputError(f"{shown!r}, column {column + 1}: {problem}")

    def advance(self) -> Token:
        token, self.token = self.token, next(self.tokens, Token("end", "", len(self.text)))
        return token

    def accept(self, sign: str) -> bool:
        found = self.token.text == sign
        if found:
            self.advance()
        return found

    def expect(self, sign: str) -> None:
        if not self.accept(sign):
            self.unexpected(f"expected {sign!r}")

    def finish(self) -> None:
        if self.token.kind != "end":
            self.unexpected("expected the end")

    def unexpected(self, wanted: str) -> NoReturn:
        found = "the end" if self.token.kind == "end" else repr(self.token.text[:20])
        product = self.token.kind in ("name", "number") or self.token.text == "("
        mend = _MENDS.get(self.token.text, "write a product with *" * product)
        self.fail(f"{wanted}, found {found}" + f" ({mend})" * bool(mend))

    def descend(self) -> None:
        self.depth += 1
        if self.depth > limits.NESTING_DEPTH:
            self.fail(f"nested more than {limits.NESTING_DEPTH} deep, the limit")

    def arguments(self, closing: str) -> tuple[Argument, ...]:
        self.descend()
        items: list[Argument] = []
        while not self.accept(closing):
            items.append(self.arguments("]") if self.accept("[") else self.expression())
            if self.token.text != closing and not self.accept(","):
                self.unexpected(f"expected ',' or {closing!r}")
        self.depth -= 1
        return tuple(items)

    def expression(self) -> sp.Expr:
        start, terms = self.token, [self.product()]
        while self.token.text in ("+", "-"):
            terms.append(self.product() if self.advance().text == "+" else -self.product())
        self.check_digits(sum(_digits(term.as_coeff_Mul()[0].q) for term in set(terms)), start)
        return self.checked(sp.Add(*terms), start)

    def product(self) -> sp.Expr:
        start, factors = self.token, [self.signed()]
        while self.token.text in ("*", "/"):
            sign, factor = self.advance(), self.signed()
            if sign.text == "/" and factor == 0:
                self.fail("division by zero", sign)
            factors.append(factor if sign.text == "*" else 1 / factor)
        self.check_digits(sum(map(_number_digits, factors)) / 2, start)
        return sp.Mul(*factors)

    def signed(self) -> sp.Expr:
        self.descend()
        if self.token.text in ("+", "-"):
            value = self.signed() if self.advance().text == "+" else -self.signed()
        else:
            value, token = self.atom(), self.token
            if token.kind == "power":
                exponent = self.number(self.advance().text.translate(_PLAIN_POWER), token)
                value = self.power(value, exponent, token)
            elif self.accept("^"):
                value = self.power(value, self.signed(), token)
        self.depth -= 1
        return value

    def power(self, base: sp.Expr, exponent: sp.Expr, token: Token) -> sp.Expr:
        size = _largest_number(exponent)
        if not (base.is_Rational and exponent.is_Integer):
            inner = max((_largest_number(power.exp) for power in base.atoms(sp.Pow)), default=1)
            if size * max(inner, 1) > limits.EXPONENT:
                self.fail(f"the exponent is past the limit of {limits.EXPONENT:,}", token)
        root = max((number.q for number in exponent.atoms(sp.Rational)), default=1)
        # SymPy takes whole powers out of a root, which can raise the base to the root's order.
        self.check_digits(_number_digits(base) * float(min(max(size, root), 10**9)), token)
        if root > 1 and _number_digits(base) > limits.RADICAND_DIGITS:
            self.fail(f"a root of over {limits.RADICAND_DIGITS} digits, the limit", token)
        self.check_growth(exponent, token)
        try:
            value = base if base == 1 else base**exponent
        except (ValueError, RecursionError):
            # SymPy fails on some powers, such as the root of a long number with two close factors.
            self.fail("SymPy cannot take this power; write its base as a name", token)
        return self.checked(value, token)

    def atom(self) -> sp.Expr:
        token = self.token
        if token.kind == "number":
            return self.number(self.advance().text, token)
        if token.kind == "name":
            self.advance()
            return self.call(token) if self.accept("(") else sp.Symbol(token.text)
        if not self.accept("("):
            self.unexpected("expected a number, a name or '('")
        value = self.expression()
        self.expect(")")
        return value

    def number(self, text: str, token: Token) -> sp.Expr:
        try:
            value = rational(text, "the number")
        except InputError as error:
            self.fail(str(error), token)
        return as_sympy(value)

    def call(self, name: Token) -> sp.Expr:
        if name.text not in self.functions:
            mend = suggestion(name.text, self.functions) or (
                f". The functions are {', '.join(self.functions)}; write a product with *"
            )
            self.fail(f"{name.text} is not a function{mend}", name)
        argument = self.expression()
        self.expect(")")
        if name.text == "sqrt":
            return self.power(argument, sp.S.Half, name)
        if name.text.endswith("gamma") and _is_at_pole(argument):
            self.fail(f"{name.text} has a pole here, or too near to tell", name)
        if name.text in ("exp", "gamma"):
            self.check_growth(argument, name)
        if name.text == "exp":  # SymPy turns exp(n*log(x)) into a power at once.
            for term in sp.Add.make_args(argument):
                for logarithm in term.atoms(sp.log):
                    self.power(logarithm.args[0], _largest_number(term / logarithm), name)
        return self.checked(self.functions[name.text](argument), name)

    def check_growth(self, argument: sp.Expr, token: Token) -> None:
        """SymPy finds signs by evaluating, which a tower such as exp(exp(99)) defeats."""
        for term in sp.Add.make_args(argument):
            with suppress(UnsupportedError):  # a function that only claims may use
                if term.is_number and abs(constant_value(term)) > limits.GROWING_ARGUMENT:
                    self.fail(
                        f"the argument is over {limits.GROWING_ARGUMENT:.0e}, the limit", token
                    )

    def check_digits(self, digits: float, token: Token) -> None:
        if digits > limits.NUMBER_DIGITS:
            self.fail(f"a number has more than {limits.NUMBER_DIGITS:,} digits, the limit", token)

    def checked(self, value: sp.Expr, token: Token) -> sp.Expr:
        if value.has(sp.nan, sp.zoo, sp.oo, -sp.oo, sp.I):
            self.fail("this is not a finite real number", token)
        return value


def _is_at_pole(argument: sp.Expr) -> bool:
    """SymPy finds signs in a few digits, and fails where that rounds to a pole of gamma."""
    with suppress(UnsupportedError):
        if argument.is_number and (x := constant_value(argument)) <= 0:
            return bool(abs(x - x.context.nint(x)) <= abs(x) * 1e-5)
    return False


def _largest_number(expression: sp.Expr) -> sp.Rational:
    return max((abs(number) for number in expression.atoms(sp.Rational)), default=sp.S.One)


def _digits(number: int) -> float:
    return (abs(number) - 1).bit_length() * 0.25 if number else 0.0


def _number_digits(expression: sp.Expr) -> float:
    numbers = expression.atoms(sp.Rational)
    return max((_digits(max(abs(number.p), number.q)) for number in numbers), default=0.0)


def names_in(text: str) -> list[str]:
    """List the names in `text` as they appear, which a SymPy expression does not remember."""
    tokens = list(_TOKEN.finditer(unicodedata.normalize("NFC", text) + " ."))
    return [this[0] for this, after in pairwise(tokens) if this["name"] and after[0] != "("]
