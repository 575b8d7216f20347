import random
import threading
import time
from fractions import Fraction

import mpmath
import pytest
import sympy as sp

import symprior
from symprior import check
from symprior.algebra.deadline import within
from symprior.verify import read
from symprior.verify.facts import Statement
from symprior.verify.functions import domain
from symprior.verify.prove import prove
from tests.verify.corpus import FALSE, IDENTITIES, INEQUALITIES


def cases(rows):
    return pytest.mark.parametrize(("claim", "assume"), rows, ids=[row[0] for row in rows])


def gap_at(link, point):
    """The difference of the sides by SymPy's own evaluation, which shares nothing with ours."""
    values = {sp.Symbol(name): value for name, value in point.items()}
    with mpmath.workdps(500):
        function = sp.lambdify(list(values), link.left - link.right, "mpmath")
        return function(*(mpmath.mpf(sp.N(value, 500)) for value in values.values()))


@cases(IDENTITIES + INEQUALITIES)
def test_true_claims_are_proved(claim, assume):
    assert check(claim, assume=assume).verdict == "proved"


@cases(FALSE)
def test_false_claims_are_refuted(claim, assume):
    verdict = check(claim, assume=assume)
    assert verdict.verdict == "refuted"
    assert verdict.counterexample is not None


@cases([row for row in FALSE if row[0] not in {false for false, _ in FALSE[1:6]}])
def test_the_prover_alone_proves_nothing_false(claim, assume):
    """The search usually gets there first, which would hide an unsound rule."""
    left, right, relation = read.links(claim)[0].oriented()
    region = read.region(assume).where(*domain(left), *domain(right))
    assert not within(0.15, lambda: prove(Statement(left - right, relation), region))


def perturbations(side, pick):
    """Change a sign, an exponent and a constant."""
    terms = sp.Add.make_args(side)
    yield side - 2 * pick.choice(terms)
    factor = pick.choice(sp.Mul.make_args(term := pick.choice(terms)))
    yield side - term + term * factor
    yield side + sp.Rational(1, 10**40)
    yield side - term + term * (1 + sp.Rational(1, 10**40))


@pytest.mark.parametrize("seed", range(len(IDENTITIES)))
def test_perturbed_identities_are_refuted_and_restated_ones_are_not(seed):
    claim, assume = IDENTITIES[seed]
    (link,), pick = read.links(claim), random.Random(seed)
    if "10^9" in claim:
        link = read.links("gamma(301)/gamma(300) = 300")[0]
    for changed in perturbations(link.right, pick):
        verdict = check(link.left, changed, assume)
        if verdict.verdict == "refuted":
            assert abs(gap_at(link._replace(right=changed), verdict.counterexample)) > 1e-200
        else:  # Negating 0 or squaring 1 changes nothing.
            assert link.right in (0, 1) or changed.equals(link.right) or "integer" in assume[-1]
            assert verdict.verdict == "proved"
    scale = sp.Rational(pick.randint(2, 99), 7)
    assert check(scale * link.left + 3, scale * link.right + 3, assume).verdict == "proved"


@pytest.mark.parametrize(
    ("claim", "assume", "point"),
    [
        ("sqrt(x^2) = x", [], {"x": -1}),
        ("p*(1 - p) < 1/4", ["0 < p < 1"], {"p": sp.Rational(1, 2)}),
        ("2^n >= n^2", ["n >= 0", "n integer"], {"n": 3}),
        ("(x^2 - 2)^2 > 0", ["x > 0"], {"x": sp.sqrt(2)}),
        ("x < 10^50", [], {"x": 10**50}),
    ],
)
def test_counterexamples_are_simple(claim, assume, point):
    found = check(claim, assume=assume).counterexample
    assert found == point
    assert all(found[sp.Symbol(name)] == value for name, value in point.items())


def test_without_a_proof_a_true_claim_is_only_consistent():
    assert (
        check("gamma(x + 1/2) < sqrt(x)*gamma(x)", assume="x > 0", seconds=1).verdict
        == "consistent"
    )


def test_without_a_point_or_a_proof_a_claim_is_undecided():
    assert check("x > 2", assume="x*exp(x) = 1").verdict == "undecided"
    assert check("log(-1 - x^2) > 0").verdict == "undecided"


def test_sympy_objects_bring_their_assumptions():
    x, n = sp.Symbol("x", positive=True), sp.Symbol("n", integer=True)
    assert check(sp.log(x**2 + 2 * x + 1), "2*log(x + 1)").verdict == "proved"
    assert check(n**2, n, relation=">=").verdict == "proved"
    assert check(x + 0.1, "x + 1/10").verdict == "proved"
    assert check(Fraction(1, 3), 0.333).verdict == "refuted"


def test_names_are_the_users_own():
    assert check("I*I = -1").verdict == "refuted"
    assert "acos(-1)" in check("gamma(1/2)^2 = pi").reason


@pytest.mark.parametrize(
    "text", ["n is a positive integer", "n: positive integer", "n > 0 and n != 1/2"]
)
def test_assumptions_in_words(text):
    assert check("n >= 1", assume=text).holds == ("integer" in text)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("x + 1",), "expected one of"),
        (("x = y", None, ["x > 1", "x < 0"]), "contradict"),
        (("len('a') = 1",), "not a function"),
        (("9^9^9^9 = 1",), "limit"),
        (("beta(a) = 1",), "two arguments"),
        ((sp.besselj(0, sp.Symbol("x")), 1), "besselj"),
        ((float("nan"), 1), "not a number"),
    ],
)
def test_bad_input_names_its_cause(arguments, message):
    with pytest.raises(symprior.SympriorError, match=message):
        check(*arguments)


@pytest.mark.parametrize(
    ("claim", "assume"),
    [
        ("x^1000 + y^999 >= x*y - 5", "x, y > 0"),
        ("floor(exp(exp(20))) > 1", ()),
        ("2^(2^x) > 1", "x = 1000"),
        ("digamma(x) < log(x) - 1/(2*x) - 1/(13*x^2)", "x > 10^30"),
        ("exp(10^30*loggamma(y) + x) > x", "y = 3"),
        ("sqrt(1 + " * 18 + "x" + ")" * 18 + " > 1", "x > 0"),
    ],
)
def test_hard_claims_end_within_their_time(claim, assume):
    start = time.process_time()
    assert check(claim, assume=assume, seconds=0.3).verdict != "refuted"
    assert time.process_time() - start < 10


def test_threads_are_interrupted_too_and_precision_is_untouched():
    results = []

    def work():
        results.append(within(0.05, lambda: sum(1 for _ in iter(int, 1))))
        results.append(check("exp(x) = exp(x*(1 + 1e-40))").verdict)

    with mpmath.workdps(5):
        (thread := threading.Thread(target=work, daemon=True)).start()
        thread.join(60)
        assert mpmath.mp.dps == 5
    assert results == [None, "refuted"]


def test_a_verdict_renders_as_mathematics():
    shown = check("gamma(a + 1) = a*gamma(a)", assume="a > 0")._repr_markdown_()
    assert shown.startswith(
        r"**proved**: `gamma(a + 1) = a*gamma(a), for a > 0`, that is $\Gamma\left(a + 1\right) = a"
    )
