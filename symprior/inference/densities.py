"""A density written as a formula: its propriety, its change of variables and its posterior."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import sympy as sp

from symprior import limits
from symprior.algebra import printing
from symprior.algebra.deadline import within
from symprior.algebra.parse import parse_statement
from symprior.errors import ImproperPriorError, InputError, UnsupportedError, suggestion
from symprior.inference.change import Piece, pushed_forward
from symprior.inference.integral import Integral, integrate, total
from symprior.inference.kernels import exponential, simplified
from symprior.model.families import FAMILIES
from symprior.verify import read
from symprior.verify.facts import Fact, Region, Relation, Statement
from symprior.verify.functions import domain, familiar, substitute
from symprior.verify.prove import is_empty
from symprior.verify.search import Search

T = TypeVar("T")
_RELATIONS: dict[str, Relation] = {"positive": ">", "zero": "="}


@dataclass(frozen=True)
class Propriety:
    """Whether a density integrates.

    Attributes:
        proper: True or False; None if that depends on constants, as `conditions` say.
        mass: The integral: `oo` if improper, and an unevaluated Integral if it has no closed form.
        conditions: Relations under which it is proper, beyond those assumed.
        reason: The finding, in words.
    """

    proper: bool | None
    mass: sp.Expr
    conditions: tuple[sp.Rel, ...]
    reason: str

    def __bool__(self) -> bool:
        return self.proper is True

    def __str__(self) -> str:
        return self.reason


@dataclass(frozen=True)
class Density:
    """A density, not necessarily normalised or proper. Build one with `density`."""

    variables: tuple[sp.Symbol, ...]
    pieces: tuple[Piece, ...]  # They add up, each being zero outside its region.
    scale: sp.Expr = sp.S.One  # kept apart, as it may hold an unevaluated integral

    @property
    def expression(self) -> sp.Expr:
        """The density on its support; with several pieces, a sum of Piecewise terms."""
        if len(self.pieces) == 1:
            return _shown(self.scale * self.pieces[0].formula)
        terms = (
            sp.Piecewise(
                (_shown(self.scale * formula), sp.And(*map(_relation, region.facts))), (0, True)
            )
            for formula, region in self.pieces
        )
        return sp.Add(*terms)

    @property
    def support(self) -> sp.Basic:
        """Where the variables range, as a SymPy condition."""
        return sp.Or(*(sp.And(*map(_relation, self._limits(piece))) for piece in self.pieces))

    def propriety(self) -> Propriety:
        """Decide whether the density integrates, from its behaviour at the edges of its support."""
        integral = self._integral()
        if integral.diverges:
            return Propriety(
                False, sp.oo, (), f"improper: its integral diverges at {integral.diverges}"
            )
        conditions = tuple(_relation(Statement(margin, ">")) for margin in integral.conditions)
        reason = "proper" + " if " * bool(conditions) + " and ".join(map(printing.text, conditions))
        return Propriety(None if conditions else True, _shown(integral.value), conditions, reason)

    def normalised(self, name: str = "the density") -> "Density":
        """Return the density scaled to integrate to one; raise ImproperPriorError if none does."""
        if (mass := self._finite(name)) == 0:
            raise InputError(f"{name} is zero everywhere")
        if mass.has(sp.Integral):
            return replace(self, scale=self.scale / mass)
        pieces = _timed(
            lambda: [Piece(simplified(self.scale * f / mass, r), r) for f, r in self.pieces]
        )
        return Density(self.variables, tuple(pieces))

    def probability(self, *events: object) -> sp.Expr:
        """Return the probability that all of some inequalities hold, such as "h2 < 1/2"."""
        mass, facts = self._finite("the density"), read.region(events).facts
        _require_solid(facts, self.variables)
        inside = replace(self, pieces=tuple(Piece(f, r.where(*facts)) for f, r in self.pieces))
        return _shown(_timed(partial(_ratio, inside._integral().value, mass, self._constants)))

    def transformed(self, *definitions: object) -> "Density":
        """Return the density of new variables, one for each old, each given as in "u = h2^2"."""
        links = [link for definition in definitions for link in read.links(definition)]
        names = {symbol for piece in self.pieces for symbol in piece.symbols} | set(self.variables)
        if any(link.sign != "=" or not link.left.is_Symbol or link.left in names for link in links):
            raise InputError(
                'a change of variables gives each new name by the old, as in "u = x^2"'
            )
        mapping = {link.left: substitute(link.right, {}) for link in links}
        if len(mapping) != len(self.variables):
            raise InputError(
                f"the density has {len(self.variables)} variables, the change {len(mapping)}"
            )
        pieces = _timed(
            lambda: [
                new for old in self.pieces for new in pushed_forward(old, self.variables, mapping)
            ]
        )
        return Density(tuple(mapping), tuple(pieces), self.scale)

    def marginal(self, *likelihood: object) -> sp.Expr:
        """Return the integral of likelihood times density; an arbitrary constant stays in it."""
        return _shown(self.joint(*likelihood)._finite("the posterior"))

    def posterior(self, *likelihood: object) -> "Density":
        """Return the posterior under this prior; raise ImproperPriorError if it is improper."""
        return self.joint(*likelihood).normalised("the posterior")

    def joint(self, *likelihood: object) -> "Density":
        """Multiply by formulas, or by the densities of statements such as "y ~ Normal(mu, 1)"."""
        factor, facts = _product(likelihood, self.variables)
        return replace(
            self, pieces=tuple(Piece(f * factor, r.where(*facts)) for f, r in self.pieces)
        )

    @property
    def _constants(self) -> Region:
        first = self.pieces[0]
        return Region((), first.region.integers).where(
            *(
                f
                for f in first.region.facts
                if f not in self._limits(first) and all(f in r.facts for _, r in self.pieces)
            )
        )

    def _limits(self, piece: Piece) -> list[Fact]:
        return [f for f in piece.region.facts if f.expression.free_symbols & set(self.variables)]

    def _integral(self) -> Integral:
        def work() -> Integral:
            whole = total([integrate(f, self.variables, region) for f, region in self.pieces])
            return replace(whole, value=_ratio(whole.value, 1 / self.scale, self._constants))

        return _timed(work)

    def _finite(self, name: str) -> sp.Expr:
        integral = self._integral()
        if integral.diverges:
            raise ImproperPriorError(
                f"{name} is improper: its integral diverges at {integral.diverges}"
            )
        if integral.conditions:
            needed = " and ".join(
                printing.text(_relation(Statement(c, ">"))) for c in integral.conditions
            )
            raise ImproperPriorError(f"{name} may be improper; add the assumption that {needed}")
        return integral.value

    def __str__(self) -> str:
        where = "all reals" if self.support is sp.true else printing.text(self.support)
        return f"{printing.text(self.expression)} on {where}"

    def _repr_latex_(self) -> str:
        names = ", ".join(map(printing.latex, self.variables))
        where = "" if self.support is sp.true else rf",\qquad {printing.latex(self.support)}"
        return f"$$f({names}) = {printing.latex(self.expression)}{where}$$"


def density(
    formula: object, over: str | Iterable[object] = (), assume: Iterable[object] | str = ()
) -> Density:
    """Read a density.

    Args:
        formula: An expression, or a statement such as "p ~ Beta(a, b)".
        over: The names of its variables, which a statement gives itself.
        assume: Their ranges, and those of any constants. A variable is otherwise any real number.

    >>> print(density("1", over="h2", assume="0 < h2 < 1").transformed("h4 = h2^2").expression)
    1/(2*sqrt(h4))
    """
    names = over.replace(",", " ").split() if isinstance(over, str) else read.listed(over)
    variables = tuple(dict.fromkeys(map(read.expression, names)))
    region = read.region(read.listed(assume), (formula, *names))
    if isinstance(formula, str) and "~" in formula:
        expression, facts, own = _statement(formula)
        variables, region = variables or own, region.where(*facts)
    else:
        expression = substitute(read.expression(formula), {})
    if not variables or not all(x.is_Symbol for x in variables):
        raise InputError('name the variables of the density, as in over="mu"')
    _require_solid(region.facts, variables)
    if region.integers & set(variables):
        raise InputError("a density's variables are continuous; use posterior() for discrete ones")
    # The constants must let the formula be real, and so must the variables.
    needs = [need for need in domain(expression) if need.relation != "!="]
    region = region.where(*(need for need in needs if not need.expression.has(*variables)))
    if _timed(lambda: is_empty(region)):
        raise InputError("the assumptions contradict each other, so the density has no support")
    for need in (*needs, Statement(expression, ">=")):
        search = Search(need.expression, sp.S.Zero, ">=", region)
        within(1, search.quick)
        if search.found:
            place = ", ".join(f"{x} = {value}" for x, value in search.found.point.items())
            raise InputError(
                f"the density is negative or not real at {place or 'every point'};"
                " give the ranges in assume"
            )
    return Density(variables, (Piece(expression, region),))


def bayes_factor(
    null: tuple[object, Density | None], full: tuple[object, Density | None]
) -> sp.Expr:
    """Return the ratio of two marginal likelihoods, each model a pair of likelihood and prior.

    A model without parameters has None for its prior. Priors are normalised first. An improper one
    is refused: it has no normalising constant, so the ratio could be made any number at all.
    """
    marginals = []
    for name, (likelihood, prior) in (("null", null), ("full", full)):
        factors = read.listed(likelihood)
        if prior is None:
            marginals.append(_product(factors, ())[0])
            continue
        try:
            proper = prior.normalised(f"the prior of the {name} model")
        except ImproperPriorError as error:
            reason = "A Bayes factor would depend on the arbitrary constant in that prior"
            raise ImproperPriorError(f"{error}. {reason}") from None
        marginals.append(proper.joint(*factors)._finite("the posterior"))
    facts = [fact for _, prior in (null, full) if prior for fact in prior._constants.facts]
    return _shown(_timed(lambda: _ratio(marginals[0], marginals[1], Region().where(*facts))))


def _product(
    factors: Iterable[object], variables: tuple[sp.Symbol, ...]
) -> tuple[sp.Expr, list[Fact]]:
    parts = [
        _statement(f)[:2]
        if isinstance(f, str) and "~" in f
        else (substitute(read.expression(f), {}), [])
        for f in factors
    ]
    return math.prod((f for f, _ in parts), start=sp.S.One), [
        f for _, facts in parts for f in facts
    ]


def _statement(text: str) -> tuple[sp.Expr, list[Fact], tuple[sp.Expr, ...]]:
    """Return a statement's density, what it requires, and its variables, less a simplex's last."""
    left, name, arguments = parse_statement(text)
    if name not in FAMILIES:
        raise InputError(f"{name} is not a family{suggestion(name, FAMILIES)}")
    family = FAMILIES[name]
    if not family.fits(left, arguments):
        raise InputError(f"{text!r} must read like {family.usage!r}")
    last: dict[sp.Expr, sp.Expr] = {}
    conditions = family.conditions(left, arguments)
    if left[-1].is_Symbol and any(
        c.test == "zero" and c.expression == sp.Add(*left) - 1 for c in conditions
    ):
        last = {left[-1]: 1 - sp.Add(*left[:-1])}
    facts: list[Fact] = []
    for condition in conditions:
        if (value := sp.expand(substitute(condition.expression, last))).free_symbols:
            facts.append(Statement(value, _RELATIONS.get(condition.test, ">=")))
        elif not condition.holds(value):
            raise InputError(f"{text}: {condition.reason}")
    formula = _timed(lambda: exponential(substitute(family.log_density(left, arguments), last)))
    return formula, facts, left[: len(left) - len(last)]


def _require_solid(facts: Iterable[Fact], variables: tuple[sp.Symbol, ...]) -> None:
    for fact in facts:
        if fact.relation == "=" and fact.expression.has(*variables):
            raise InputError(
                "an equation leaves no volume; write a simplex without its last coordinate"
            )


def _ratio(top: sp.Expr, bottom: sp.Expr, region: Region) -> sp.Expr:
    ratio = top / bottom
    return ratio if ratio.has(sp.Integral) or ratio == 0 else simplified(ratio, region)


def _timed(work: Callable[[], T]) -> T:
    if (result := within(limits.CHECK_SECONDS, lambda: [work()])) is None:
        raise UnsupportedError(
            f"the density has a power past 20,000, or takes over {limits.CHECK_SECONDS} s"
        )
    return result[0]


def _shown(expression: sp.Expr) -> sp.Expr:
    return familiar(expression, evaluate=True)


def _relation(fact: Fact) -> sp.Rel:
    constant, rest = sp.expand_mul(_shown(fact.expression)).as_coeff_Add()
    return sp.Rel(rest, -constant, "==" if fact.relation == "=" else fact.relation).canonical
