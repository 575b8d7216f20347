"""Rewriting an expression as a ratio of polynomials in as few generators as possible.

Logarithms are split over irreducible factors, exponentials are expressed in a basis of their
exponents, and gamma functions are moved to shared arguments. Every rule is valid at each point of
the region where the expression is real, so a form that is zero proves an identity there.
"""

from contextlib import suppress
from functools import reduce
from typing import TypeAlias

import sympy as sp

from symprior.algebra.deadline import TooLarge
from symprior.verify import gammas
from symprior.verify.cells import simplest_between
from symprior.verify.enclose import NoValue, enclose, ends, signs
from symprior.verify.facts import (
    SIGNS,
    Fact,
    Region,
    Relation,
    Statement,
    negation,
    ordered,
    symbolic,
)
from symprior.verify.functions import (
    GAMMAS,
    Binomial,
    Gamma,
    LogGamma,
    exp_of,
    is_undefined,
    raised,
    substitute,
)
from symprior.verify.polynomial import contradictory
from symprior.verify.systems import factorise

Factors: TypeAlias = list[tuple[sp.Expr, int]]

_ORDER = 60  # of a root; a finer one becomes a generator of its own
_POWER = 2_000


class Split(Exception):
    """The form depends on the sign of `expression`, which the region leaves open."""

    def __init__(self, expression: sp.Expr) -> None:
        self.expression = expression


class Algebra:
    """The generators met so far in one region, what they stand for, and what is known of them."""

    def __init__(self, region: Region, goal: sp.Expr) -> None:
        self.region = region
        self.meaning: dict[sp.Symbol, sp.Expr] = {}
        self.logarithm_of: dict[sp.Symbol, sp.Expr] = {}
        self._facts: list[Fact] = []
        self._forms: dict[sp.Expr, sp.Expr] = {}
        self._logs: dict[sp.Expr, sp.Expr] = {}
        self._exponentials: list[tuple[sp.Expr, sp.Expr]] = []  # an exponent and its exp
        self._roots: dict[sp.Expr, tuple[sp.Symbol, int]] = {}  # radicand: root and order
        self._opaque: dict[tuple[object, ...], sp.Symbol] = {}
        self._circles: list[sp.Expr] = []
        self._anchors: dict[object, list[sp.Expr]] = {}
        self._calls = gammas.calls_in([goal, *(fact.expression for fact in region.facts)])
        for fact in sorted(region.facts, key=lambda fact: _difficulty(fact.expression)):
            with suppress(Split):  # A proof may always do without a hypothesis.
                self._assume(fact)
        for root in ordered(goal.atoms(sp.Pow)):  # Roots change how other things factorise.
            if root.exp.is_Rational and not root.exp.is_Integer:
                self.form(root)

    def form(self, expression: sp.Expr) -> sp.Expr:
        """Return `expression` as a rational function of symbols and generators."""
        if expression.is_Rational or expression.is_Symbol:
            return expression
        if expression not in self._forms:
            if is_undefined(form := self._rewrite(expression)):
                raise TooLarge  # It divides by something that vanishes throughout the region.
            self._forms[expression] = form
        return self._forms[expression]

    def restore(self, form: sp.Expr) -> sp.Expr:
        return substitute(form, self.meaning)

    def numerator(self, form: sp.Expr) -> sp.Expr:
        return self._reduce(sp.together(form).as_numer_denom()[0]).as_expr()

    def factors(self, form: sp.Expr) -> tuple[sp.Rational, Factors]:
        constant, powers = sp.S.One, dict[sp.Expr, int]()
        for piece in sp.Mul.make_args(sp.together(form)):
            base, exponent = piece.as_base_exp()
            for part, power in zip(base.as_numer_denom(), (exponent, -exponent), strict=True):
                number, factors = factorise(self._reduce(part))
                constant *= raised(number, power)
                for factor, multiplicity in factors:
                    key = factor.as_expr()
                    powers[key] = powers.get(key, 0) + multiplicity * int(power)
        if not constant.is_Rational:
            raise TooLarge  # A denominator vanishes throughout the region.
        return constant, [(factor, power) for factor, power in powers.items() if power]

    def implies(self, form: sp.Expr, relation: Relation) -> bool:
        """Say whether the hypotheses, as polynomials in the generators, force the relation."""
        if relation == "=" and self.numerator(form) == 0:
            return True
        if form != 0 and not self.restore(form).free_symbols:
            with suppress(NoValue):
                if len(value := signs(enclose(self.restore(form), {}, 256))) == 1:
                    return value <= SIGNS[relation]
        return contradictory(
            [*self._hypotheses(), *self._cleared(negation(Statement(form, relation)))]
        )

    def sign(self, form: sp.Expr, relation: Relation = ">=") -> int:
        """Return 1 or -1 if `form` times that stands in `relation` to zero, and else 0."""
        return next((sign for sign in (1, -1) if self.implies(sign * form, relation)), 0)

    def exponentiated(self, form: sp.Expr) -> sp.Expr | None:
        """If `form` is linear in logarithms, return a form of the same sign without them."""
        logs = [generator for generator in self.logarithm_of if form.has(generator)]
        slopes = [sp.cancel(form.diff(generator)) for generator in logs]
        if not any(slopes) or not all(slope.is_Rational for slope in slopes):
            return None
        scale = abs(reduce(sp.gcd, slopes))
        rest = self._canonical(form.xreplace(dict.fromkeys(logs, sp.S.Zero)) / scale)
        only_logs = len(self._exponentials) == len(self.logarithm_of)
        if max(map(abs, slopes)) > _ORDER * scale or (rest != 0 and only_logs):
            return None
        powers = (self.logarithm_of[g] ** (s / scale) for g, s in zip(logs, slopes, strict=True))
        return sp.Mul(*powers, self._exp(rest)) - 1

    def _assume(self, fact: Fact) -> None:
        expression, relation = fact
        if relation == ">" and self.region.is_whole(expression):
            expression, relation = expression - 1, ">="
        form = self.form(expression)
        self._facts += self._cleared(Statement(form, relation))
        if self.logarithm_of and (product := self.exponentiated(form)) is not None:
            self._facts += self._cleared(Statement(product, relation))

    def _cleared(self, fact: Fact) -> list[Fact]:
        top, bottom = sp.together(fact.expression).as_numer_denom()
        if bottom.is_Rational:
            return [Statement(top * bottom, fact.relation)]
        ordering = fact.relation in (">", ">=")
        return [
            Statement(top * bottom if ordering else top, fact.relation),
            Statement(bottom, "!="),
        ]

    def _hypotheses(self) -> list[Fact]:
        roots = [root**order - radicand for radicand, (root, order) in self._roots.items()]
        return [*self._facts, *(Statement(p, "=") for p in (*roots, *self._circles))]

    def _reduce(self, polynomial: sp.Expr) -> sp.Expr:
        """Return a sparse polynomial in which no root reaches its order."""
        relations = list(self._circles)
        for radicand, (root, order) in self._roots.items():
            relations.append(root**order - radicand)
        for radicand, (root, order) in self._roots.items():
            if radicand.is_Symbol:  # x becomes r^2, so that x - 1 factorises.
                polynomial, *relations = (
                    p.xreplace({radicand: root**order}) for p in (polynomial, *relations)
                )
        relations = [relation for relation in relations if relation != 0]
        used = sp.Tuple(polynomial, *relations).free_symbols
        leading = [root for radicand, (root, _) in self._roots.items() if not radicand.is_Symbol]
        symbols = [*reversed(leading), *reversed(self.meaning), *ordered(used)]
        ring = sp.ring([x for x in dict.fromkeys(symbols) if x in used] or "x", sp.QQ)[0]
        return ring(polynomial).rem([ring(p) for p in relations]) if relations else ring(polynomial)

    def _generator(self, meaning: sp.Expr, relation: Relation | None = None) -> sp.Symbol:
        generator = sp.Symbol(f"#{len(self.meaning)}")
        self.meaning[generator] = meaning
        if relation:
            self._facts.append(Statement(generator, relation))
        if not meaning.free_symbols:
            with suppress(NoValue):
                low, high = ends(enclose(meaning, {}, 64))
                margin = (abs(low) + abs(high)) / 2**40 + high - low
                if margin:
                    below = symbolic(simplest_between(low - margin, low))
                    above = symbolic(simplest_between(high, high + margin))
                    self._facts += [
                        Statement(generator - below, ">"),
                        Statement(above - generator, ">"),
                    ]
        return generator

    def _atom(self, function: type, *forms: sp.Expr, relation: Relation | None = None) -> sp.Expr:
        key = (function, *map(self._canonical, forms))
        if key not in self._opaque:
            meaning = function(*map(self.restore, key[1:]))
            self._opaque[key] = self._generator(meaning, relation)
        return self._opaque[key]

    def _canonical(self, form: sp.Expr) -> sp.Expr:
        top, bottom = (self._reduce(p).as_expr() for p in sp.together(form).as_numer_denom())
        return sp.expand(top / bottom) if bottom.is_Rational else sp.cancel(top / bottom)

    def _rewrite(self, expression: sp.Expr) -> sp.Expr:
        if expression.is_Pow:
            return self._power(
                self.form(expression.base), self._canonical(self.form(expression.exp))
            )
        if expression is sp.E:
            return self._exp(sp.S.One)
        if not expression.args:
            return self._generator(expression)
        forms = [self.form(argument) for argument in expression.args]
        if expression.is_Add or expression.is_Mul:
            return expression.func(*forms)
        x = forms[-1]
        if isinstance(expression, sp.exp):
            return self._exp(x)
        if isinstance(expression, sp.log):
            return self._log(x)
        if isinstance(expression, sp.Abs):
            return x * self._required_sign(x, ">=")
        if isinstance(expression, sp.sign):
            return sp.S.Zero if self.implies(x, "=") else sp.S(self._required_sign(x, ">"))
        if isinstance(expression, LogGamma):
            return self._log(self.form(Gamma(*expression.args)))
        if isinstance(expression, GAMMAS):
            return self._gamma(expression, self._canonical(x))
        if isinstance(expression, Binomial):
            return self._binomial(expression, forms[0], self._canonical(x))
        if isinstance(expression, sp.sin | sp.cos):
            return self._wave(expression.func, self._canonical(x))
        if isinstance(expression, sp.floor | sp.ceiling):
            return self._rounded(expression, x)
        return self._atom(expression.func, *forms)

    def _required_sign(self, form: sp.Expr, relation: Relation) -> int:
        if sign := self.sign(form, relation):
            return sign
        raise Split(self.restore(form))

    def _magnitudes(self, form: sp.Expr) -> Factors:
        """Write |form| in powers of primes and of polynomials that are not negative."""
        constant, factors = self.factors(form)
        if constant == 0:
            return [(constant, 1)]
        primes = [
            (sp.Integer(prime), direction * power)
            for direction, number in ((1, abs(constant.p)), (-1, constant.q))
            for prime, power in sp.factorint(number, limit=10_000).items()
        ]
        return primes + [(f * self._required_sign(f, ">="), power) for f, power in factors]

    def _log(self, form: sp.Expr) -> sp.Expr:
        return sp.Add(*(power * self._log_of_factor(f) for f, power in self._magnitudes(form)))

    def _log_of_factor(self, factor: sp.Expr) -> sp.Expr:
        for radicand, (root, order) in self._roots.items():
            if root == factor:
                return self._log_of_factor(radicand) / order
        if factor not in self._logs:
            self._logs[factor] = generator = self._generator(sp.log(self.restore(factor)))
            self.logarithm_of[generator] = factor
            self._exponentials.append((generator, factor))
        return self._logs[factor]

    def _power(self, base: sp.Expr, exponent: sp.Expr) -> sp.Expr:
        if exponent.is_Integer and abs(exponent) <= _POWER:
            return raised(base, exponent)
        if exponent.is_Rational and 1 < exponent.q <= _ORDER and abs(exponent) <= _POWER:
            return sp.Mul(*(self._root(f, k * exponent) for f, k in self._magnitudes(base)))
        if self.implies(base, "="):
            if self.implies(exponent, "="):
                return sp.S.One
            self._required_sign(exponent, ">")
            return sp.S.Zero
        size = self._required_sign(base, ">")
        return self._exp(exponent * self._log(base)) * (1 if size > 0 else self._parity(exponent))

    def _parity(self, exponent: sp.Expr) -> sp.Expr:
        """Return (-1)^exponent, which is real only where the exponent is whole."""
        result, rest = sp.S.One, sp.S.Zero
        for term in sp.Add.make_args(exponent):
            coefficient, product = term.as_coeff_Mul()
            monomial = product.free_symbols <= self.region.integers and product.is_polynomial()
            if not (coefficient.is_Integer and monomial):
                rest += term
            elif coefficient % 2:
                result *= self._unit(sp.Mul(*product.free_symbols)) if product != 1 else -1
        return result * self._unit(rest) if rest else result

    def _unit(self, exponent: sp.Expr) -> sp.Expr:
        unit = self._atom(sp.Pow, sp.S.NegativeOne, exponent)
        if unit**2 - 1 not in self._circles:
            self._circles.append(unit**2 - 1)
        return unit

    def _root(self, radicand: sp.Expr, exponent: sp.Rational) -> sp.Expr:
        if exponent.is_Integer or radicand == 0:
            return raised(radicand, exponent) if radicand != 0 else radicand
        if radicand not in self._roots:
            meaning = self.restore(radicand) ** sp.Rational(1, exponent.q)
            positive = self.implies(radicand, ">")
            self._roots[radicand] = self._generator(meaning, ">" if positive else ">="), exponent.q
        root, order = self._roots[radicand]
        return self._root(root, exponent * order)

    def _exp(self, form: sp.Expr) -> sp.Expr:
        exponent = self._canonical(form)
        if not sp.denom(exponent).is_Add:
            exponent = sp.expand(exponent)
        return sp.Mul(
            *(self._exp_of_term(term) for term in sp.Add.make_args(exponent) if term != 0)
        )

    def _exp_of_term(self, term: sp.Expr) -> sp.Expr:
        weights = self._combination(term, [exponent for exponent, _ in self._exponentials])
        if weights is not None and all(w.q <= _ORDER and abs(w) <= _POWER for w in weights):
            bases = (base for _, base in self._exponentials)
            return sp.Mul(*(self._root(b, w) for b, w in zip(bases, weights, strict=True) if w))
        if term.could_extract_minus_sign() and not (-term).could_extract_minus_sign():
            return 1 / self._exp_of_term(-term)
        generator = self._generator(exp_of(self.restore(term)), ">")
        self._logs[generator] = term
        self._exponentials.append((term, generator))
        return generator

    def _combination(self, form: sp.Expr, basis: list[sp.Expr]) -> list[sp.Rational] | None:
        """Return rational weights that make `form` out of `basis`, if there are any."""
        for i in reversed(range(len(basis))):
            if (ratio := form / basis[i]).is_Rational:
                return [ratio * int(i == j) for j in range(len(basis))]
        if not any(member.has(sp.Add) for member in (form, *basis)) and not self._roots:
            return None
        unknowns = [sp.Symbol(f"#w{i}") for i in range(len(basis))]
        gap = self.numerator(form - sp.Add(*map(sp.Mul, unknowns, basis)))
        others = ordered(gap.free_symbols - set(unknowns))
        equations = sp.Poly(gap, *others).coeffs() if others else [gap]
        for solution in sp.linsolve(equations, unknowns) if unknowns else ():
            return [weight.xreplace(dict.fromkeys(unknowns, sp.S.Zero)) for weight in solution]
        return None

    def _gamma(self, call: sp.Expr, argument: sp.Expr) -> sp.Expr:
        plain = call.func(*call.args[:-1], self.restore(argument))
        if (pieces := gammas.expand(plain, self._calls)) is not None:
            return self.form(pieces)
        anchors = self._anchors.setdefault(call.args[:-1], [])
        for anchor in anchors:
            steps = self._canonical(argument - anchor)
            if steps.is_Integer and 0 < abs(steps) <= gammas.STEPS:
                start = call.func(*call.args[:-1], self.restore(anchor))
                return self.form(gammas.shifted(start, int(steps)))
        anchors.append(argument)
        relation: Relation | None = "!=" if isinstance(call, Gamma) else None
        if (relation or call.args[0] % 2) and self.implies(argument, ">"):
            relation = ">"
        return self._atom(call.func, *call.args[:-1], argument, relation=relation)

    def _binomial(self, call: Binomial, n: sp.Expr, k: sp.Expr) -> sp.Expr:
        if k.is_Integer and k <= gammas.STEPS:
            return sp.Mul(*((n - j) / (j + 1) for j in range(k))) if k >= 0 else sp.S.Zero
        if all(self.implies(argument + 1, ">") for argument in (n, k, n - k)):
            return self.form(call.as_gammas())
        return self._atom(Binomial, n, k)

    def _wave(self, function: type, angle: sp.Expr) -> sp.Expr:
        coefficient = angle.as_coeff_Mul()[0]
        if angle.is_Add or angle == 0 or (coefficient.is_Integer and 1 < abs(coefficient) <= 12):
            whole = function(self.restore(angle))
            if (pieces := substitute(sp.expand_trig(whole), {})) != whole or not whole.has(
                function
            ):
                return self.form(pieces)
        sine, cosine = self._atom(sp.sin, angle), self._atom(sp.cos, angle)
        if sine**2 + cosine**2 - 1 not in self._circles:
            self._circles.append(sine**2 + cosine**2 - 1)
        return sine if function is sp.sin else cosine

    def _rounded(self, call: sp.Expr, form: sp.Expr) -> sp.Expr:
        if isinstance(call, sp.ceiling):
            return -self.form(sp.floor(-call.args[0], evaluate=False))
        whole = sp.Add(*filter(self.region.is_whole, sp.Add.make_args(self._canonical(form))))
        if (rest := self._canonical(form - whole)) == 0:
            return whole
        below = self._atom(sp.floor, rest)
        for fact in (Statement(rest - below, ">="), Statement(below + 1 - rest, ">")):
            self._facts += self._cleared(fact)
        return whole + below


def _difficulty(expression: sp.Expr) -> int:
    """Facts about polynomials come first, since the others may need them."""
    parts = expression.atoms(sp.Function, sp.Pow)
    return sum(not (part.is_Pow and part.exp.is_Integer) for part in parts)
