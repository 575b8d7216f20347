"""What every verdict rests on: enclosures, and the decision of polynomial systems."""

import operator
import random
from itertools import product

import pytest
import sympy as sp
from flint import arb, ctx, fmpq
from gmpy2 import mpq

from symprior.verify import expression
from symprior.verify.cells import simplest_between
from symprior.verify.enclose import NoValue, enclose, ends
from symprior.verify.facts import Statement
from symprior.verify.functions import substitute
from symprior.verify.polynomial import contradictory

x, y, z = sp.symbols("x y z")
ARB = {
    "exp(x)": arb.exp,
    "log(x)": arb.log,
    "sqrt(x)": arb.sqrt,
    "x^x": lambda a: a**a,
    "gamma(x)": arb.gamma,
    "loggamma(x)": arb.lgamma,
    "digamma(x)": arb.digamma,
    "trigamma(x^2)": lambda a: arb(2).zeta(a * a),
    "tan(x)": arb.tan,
    "acos(x)": arb.acos,
    "atan(x)": arb.atan,
    "erf(x)": arb.erf,
    "gamma(sqrt(x))/tanh(x)": lambda a: a.sqrt().gamma() / a.tanh(),
}


def ball(number):
    return arb(fmpq(int(number.numerator), int(number.denominator)))


@pytest.mark.parametrize("text", ARB)
def test_enclosures_hold_the_value_that_arb_finds(text):
    pick, formula, compared = random.Random(text), substitute(expression(text), {}), 0
    for _ in range(60):
        point = mpq(pick.randint(-300, 999), 137) * mpq(10) ** pick.choice(
            (-30, -3, -1, 0, 0, 1, 20)
        )
        try:
            low, high = ends(enclose(formula, {x: point}, 128))
        except NoValue:
            continue
        with ctx.workprec(600):
            exact = ARB[text](ball(point))
            assert not exact < ball(low) and not exact > ball(high)
            assert ball(high - low) < (abs(exact) + 1) / 10**6
        compared += 1
    assert compared > 20


def test_no_system_with_a_solution_is_called_contradictory():
    """Each system is built to hold at a known point, often on the boundary of its conditions."""
    pick = random.Random(0)
    monomials = [1, x, y, z, x * y, x**2, y**2, y * z, x**3]
    for _ in range(150):
        point = {v: sp.Rational(pick.randint(-23, 23), 11) for v in (x, y, z)}
        facts = []
        for _ in range(pick.randint(2, 4)):
            p = sp.Add(*(pick.randint(-3, 3) * m for m in pick.sample(monomials, 3)))
            relation = pick.choice((">", ">=", ">=", "=", "!="))
            slack = sp.Rational(1, 10**6) if relation in (">", "!=") else 0
            facts.append(Statement(p - p.subs(point) + slack, relation))
        assert not contradictory(facts), facts


@pytest.mark.parametrize(
    ("relation", "test"), [(">", operator.gt), (">=", operator.ge), ("=", operator.eq)]
)
def test_a_disc_meets_a_line_just_when_it_should(relation, test):
    for distance in (4, 5, 6):
        facts = [Statement(1 - x**2 - y**2, relation), Statement(3 * x + 4 * y - distance, "=")]
        meets = distance < 5 or test(0, distance - 5)
        assert contradictory(facts) != meets


def test_the_simplest_fraction_has_the_least_denominator():
    values = sorted({mpq(a, b) for a, b in product(range(-7, 8), range(1, 6))})
    for low, high in zip(values, values[2:], strict=False):
        found = simplest_between(low, high)
        assert low < found < high
        smaller = (mpq(a, b) for b in range(1, found.denominator) for a in range(-7 * b, 7 * b))
        assert not any(low < other < high for other in smaller)
