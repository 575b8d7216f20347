"""Laws that hold for every model."""

import random
import re
import tomllib
from itertools import product

import mpmath
import pytest
import sympy as sp

import symprior
from symprior import Comparison, ImproperPriorError, catalogue
from symprior.model.families import FAMILIES
from tests.engine.test_catalogue import ANSWERS

INVARIANT = ("jc", "kl", "klca", "klca-exact")
AWKWARD = [
    "lambda",
    "lambda_",
    "gamma",
    "beta",
    "pi",
    "N",
    "E",
    "S",
    "I",
    "θ",
    "in",
    "int",
    "np",
    "x0",
    "log",
    "a",
    "b",
    "K",
    "n",
    "mean",
    "w1",
    "empty",
    "weight",
]
# New variables, their range, and the old parameters in terms of them.
ODDS = ["o"], ["o > 0"], ["(o/(1 + o))"]
LOGIT = ["z"], [], ["(1/(1 + exp(-z)))"]
STICKS = ["u", "v"], ["0 < u < 1", "0 < v < 1"], ["((1 - u)*v)", "u"]
CHANGES = [
    *product(["hardy_weinberg", "hardy_weinberg_x", "two_proportions", "linkage"], [ODDS, LOGIT]),
    ("hardy_weinberg", (["s"], ["-1 < s < 1"], ["((1 - s)/2)"])),
    ("hardy_weinberg", (["s"], ["0 < s < 1"], ["sqrt(s)"])),
    ("hardy_weinberg_3", STICKS),
    ("hardy_weinberg_3", (["u", "v"], ["u > 0", "v > 0"], ["(u/(1 + u + v))", "(v/(1 + u + v))"])),
    (
        "mcnemar",
        (
            ["u", "v"],
            [],
            ["(exp(u + v)/(1 + exp(u + v) + exp(v)))", "(exp(v)/(1 + exp(u + v) + exp(v)))"],
        ),
    ),
    ("independence_2x3", (["o", "u", "v"], ["o > 0", *STICKS[1]], [*ODDS[2], *STICKS[2]])),
    ("poisson_rates", (["z"], [], ["exp(z)"])),
    ("exponential_rates", (["tau"], ["tau > 0"], ["(1/tau)"])),
    ("normal_means", (["t"], ["t > 0"], ["(2*log(t) + 1)"])),
]


def fields(name):
    return tomllib.loads(catalogue.path(name).read_text(encoding="utf-8"))


def renamed(declaration, names):
    def swap(line):
        return re.sub(r"\w+(?![\w(])", lambda match: names.get(match[0], match[0]), line)

    return {
        key: [swap(line) for line in lines] for key, lines in declaration.items() if key != "title"
    }


def assert_same(name, other, values):
    original = ANSWERS[name]["cases"][1]
    for method in INVARIANT:
        if original["log_bf01"].get(method, "undefined") != "undefined":
            result = other.bayes_factor(method, values)
            assert abs(result.log - float(original["log_bf01"][method])) <= result.error + 1e-10
            assert result.error < 1e-6


@pytest.mark.parametrize("name", catalogue.names())
def test_renaming_and_reordering_change_nothing(name):
    chance, declaration, model = random.Random(name), fields(name), symprior.load(name)
    old = [symbol.name for symbol in model.declaration.order]
    names = dict(zip(old, chance.sample(AWKWARD, len(old)), strict=True))
    for key in ("model", "prior"):
        for k, line in enumerate(declaration[key]):
            if match := re.fullmatch(r"(.*) ~ (Multinomial|Dirichlet)\((.*)\)", line):
                pairs = list(zip(match[1].split(", "), match[3].split(", "), strict=True))
                left, right = map(", ".join, zip(*chance.sample(pairs, len(pairs)), strict=True))
                declaration[key][k] = f"{left} ~ {match[2]}({right})"
    shuffled = {key: chance.sample(x, len(x)) for key, x in renamed(declaration, names).items()}
    values = {names[key]: x for key, x in ANSWERS[name]["cases"][1]["values"].items()}
    assert_same(name, Comparison(**shuffled), values)


@pytest.mark.parametrize("expand", [False, True])
@pytest.mark.parametrize(("name", "change"), CHANGES, ids=str)
def test_reparametrising_changes_nothing(name, change, expand):
    declaration, (free, ranges, old) = fields(name), change
    own = set(declaration["free"])
    kept = [line for line in declaration["assume"] if own.isdisjoint(re.findall(r"\w+", line))]
    changed = renamed(declaration, dict(zip(declaration["free"], old, strict=True)))
    other = Comparison(**changed | {"free": free, "assume": kept + ranges})
    if expand:
        expanded = {p: sp.expand(value) for p, value in other.declaration.submodel}
        other = Comparison(
            **changed | {"free": free, "assume": kept + ranges, "submodel": expanded}
        )
    assert_same(name, other, ANSWERS[name]["cases"][1]["values"])
    case = ANSWERS[name]["projection"][0]
    at = {sp.Symbol(key): sp.Rational(value) for key, value in case["at"].items()}
    point = {x: value.subs(at) for x, value in other.kl_projection().items()}
    for parameter, expression in zip(declaration["free"], old, strict=True):
        found = sp.sympify(expression).subs(point)
        assert float(found) == pytest.approx(float(case["is"][parameter]))


def outcomes(cells, total):
    return [x for x in product(range(total + 1), repeat=cells) if sum(x) == total]


@pytest.mark.parametrize("method", [*INVARIANT, "uc", "predictive"])
@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("hardy_weinberg", [dict(x=x) for x in outcomes(3, 3)]),
        ("independence_2x3", [dict(x=x) for x in outcomes(6, 2)]),
        ("hardy_weinberg_x", [dict(x=x, y=y, nm=1) for x in outcomes(3, 2) for y in (0, 1)]),
        ("two_proportions", [dict(x=x, n=(2, 2)) for x in product(range(3), repeat=2)]),
    ],
    ids=lambda x: x if isinstance(x, str) else "",
)
def test_marginal_likelihoods_sum_to_one(name, data, method):
    model, constants = symprior.load(name), ANSWERS[name]["cases"][0]["values"]
    formula, full, null = model.marginal_likelihood_formula(), 0, 0
    for outcome in data:
        values = dict(constants)
        for stem, vector in outcome.items():
            own = [key for key in constants if re.fullmatch(stem + r"\d*", key)]
            values |= dict(zip(own, vector if len(own) > 1 else [vector], strict=True))
        chance = float(formula.xreplace({sp.Symbol(k): sp.Rational(v) for k, v in values.items()}))
        full, null = full + chance, null + chance * float(model.bayes_factor(method, values, 12))
    assert (full, null) == pytest.approx((1, 1), abs=1e-9)


@pytest.mark.parametrize(
    "name", ["hardy_weinberg", "hardy_weinberg_x", "two_proportions", "linkage"]
)
def test_no_data_give_no_evidence(name):
    model, case = symprior.load(name), ANSWERS[name]["cases"]
    empty = dict.fromkeys(
        [*map(str, model.data), *({"n1", "n2", "nm"} & set(case[0]["values"]))], 0
    )
    for method in (
        "jc",
        "kl",
        "delta",
        *["klca", "klca-exact", "uc", "predictive"] * (name != "linkage"),
    ):
        assert model.bayes_factor(method, case[0]["values"] | empty).log == 0
    with pytest.raises(ImproperPriorError):
        model.bayes_factor("jc", case[3]["values"] | empty)


@pytest.mark.parametrize("method", ["kl", "klca", "klca-exact", "predictive"])
def test_an_empty_sample_leaves_the_projection_to_the_other(method):
    values = dict(x=(0, 3), n=(0, 10), a=(2, 3), b=(5, 1.5))
    result = symprior.load("two_proportions").bayes_factor(method, values)
    assert abs(result.log) <= result.error + 1e-12 < 1e-3


@pytest.mark.parametrize("method", ["uc", "jc", "kl", "klca", "klca-exact", "given"])
def test_independent_parts_multiply_and_shared_ones_cancel(method):
    first, second = fields("hardy_weinberg"), fields("poisson_rates")
    second = renamed(second, {"x1": "k1", "x2": "k2"})
    first["submodel_prior"], second["submodel_prior"] = ["p ~ Beta(2, 1)"], ["rate ~ Gamma(2, 1)"]
    both = {key: [*second[key], *first[key]] for key in second}
    both["model"] += ["z ~ Normal(mu, 2)", "j ~ NegativeBinomial(3, s)"]
    both["prior"] += ["mu ~ Normal(0, 1)", "s ~ Beta(3, 2)"]
    own = dict(x=(3, 1, 4), m=2), dict(k=(2, 7), t=(1, 2), a=3, b=(1, 0.7))
    logs = [
        Comparison(**d).bayes_factor(method, v).log
        for d, v in zip((first, second), own, strict=True)
    ]
    model = Comparison(**both)
    assert abs(model.bayes_factor(method, own[0] | own[1] | dict(z=1, j=5)).log - sum(logs)) < 1e-14
    assert list(map(str, model.kl_projection())) == ["rate", "p", "mu", "s"]


SCALAR = [name for name, family in FAMILIES.items() if "," not in family.usage.split("~")[0]]


@pytest.mark.parametrize("name", SCALAR)
def test_every_scalar_family_has_mass_one(name):
    """Runs on whatever is registered, at the first arguments that the family accepts."""
    family, x = FAMILIES[name], sp.Symbol("x")
    choices = product([sp.Integer(3), sp.Rational(2, 3)], repeat=family.usage.count(",") + 1)
    arguments = next(
        own
        for own in choices
        if all(c.holds(c.expression) for c in family.conditions([x], own) if c.expression.is_number)
    )
    support = [c for c in family.conditions([x], arguments) if c.expression.has(x)]
    density = sp.lambdify(x, sp.exp(family.log_density([x], arguments)), "mpmath")

    def inside(value):
        return all(c.holds(c.expression.subs(x, value)) for c in support)

    if family.discrete:
        mass = sum(density(k) for k in range(100) if inside(k))
    else:
        pieces = {-1: [-mpmath.inf, 0], 0.5: [0, 1], 2: [1, mpmath.inf]}
        mass = sum(mpmath.quad(density, ends) for value, ends in pieces.items() if inside(value))
    assert float(mass) == pytest.approx(1, abs=1e-9)


@pytest.mark.parametrize("name", ["hardy_weinberg_3", "hardy_weinberg_x", "linkage", "mcnemar"])
@pytest.mark.parametrize("submodel", [False, True])
def test_fisher_information_is_the_variance_of_the_score(name, submodel):
    model = symprior.load(name)
    d, at = model.declaration, ANSWERS[name]["projection"][0]
    point = {sp.Symbol(k): sp.Rational(v) for k, v in at["is" if submodel else "at"].items()}
    variables = [
        p for p in (d.free if submodel else d.parameters) if submodel or p != d.prior[0].left[-1]
    ]
    cells = d.prior[0].left
    change = dict(d.submodel) if submodel else {cells[-1]: 1 - sum(cells[:-1])}
    log = sum(statement.log_density for statement in d.model).xreplace(change).subs("nm", 1)
    score, expected = sp.Matrix([log.diff(x) for x in variables]), sp.zeros(len(variables))
    point = {x: value for x, value in point.items() if x in variables}
    for counts in outcomes(len(cells), 2):
        for extra in product((0, 1), repeat=len(d.model) - 1):
            here = point | dict(zip(d.data, map(sp.Integer, counts + extra), strict=True))
            expected += (
                sp.exp(log.xreplace(here)).evalf() * score.xreplace(here) * score.xreplace(here).T
            )
    here[sp.Symbol("nm")] = sp.S.One
    assert (model.fisher_information(submodel).xreplace(here) - expected).norm() < 1e-10
    assert float(model.fisher_determinant(submodel).xreplace(here)) == pytest.approx(
        float(expected.det())
    )


@pytest.mark.parametrize(("m2", "proper"), [("1/2", False), ("0.500001", True)])
def test_propriety_is_sharp_at_an_edge(m2, proper):
    values = dict(x=(5, 1, 2, 3), m=1, m2=sp.Rational(m2) / 2, m3=sp.Rational(m2) / 2)
    if proper:
        assert symprior.load("linkage").bayes_factor("jc", values).error < 1e-12
    else:
        with pytest.raises(ImproperPriorError, match="t -> 1"):
            symprior.load("linkage").bayes_factor("jc", values)


def test_propriety_is_decided_at_corners_too():
    """Fine along each edge, but near the origin (p1 + p2)^(4 m3 - 2)/sqrt(p1 p2)."""
    model = Comparison(
        ["x1 ~ Binomial(5, p1)", "x2 ~ Binomial(5, p2)", "x3 ~ Binomial(5, p3)"],
        ["p1 ~ Beta(m1, 2)", "p2 ~ Beta(m2, 2)", "p3 ~ Beta(m3, 2)"],
        ["p3 = ((p1 + p2)/2)^4"],
    )
    with pytest.raises(ImproperPriorError, match="p1 -> 0 and p2 -> 0"):
        model.bayes_factor("jc", dict(x=1, m=(0.5, 0.5, 0.25)))
    assert model.bayes_factor("jc", dict(x=1, m=(0.5, 0.5, 0.6))).error < 1e-4


TABLE = "x1, x2, x3, x4 ~ Multinomial(p1, p2, p3, p4)", "p1, p2, p3, p4 ~ Dirichlet(1, 2, 3, 3/2)"


@pytest.mark.parametrize(
    "spellings",
    [
        ["p4 = p2*p3/p1", "p1 = p2*p3/p4", "p2 = p1*p4/p3", "p3 = p1*p4/p2"],
        ["p1 = c*p2", "p2 = p1/c"],
        ["p1 = 1/2 - p2", "p4 = 1/2 - p3"],
    ],
)
def test_it_does_not_matter_which_cell_is_assigned(spellings):
    models = [Comparison(*TABLE, submodel) for submodel in spellings]
    values = dict(x=(3, 5, 2, 4)) | {c.name: 2 for c in models[0].constants}
    assert len({model.bayes_factor("jc", values, 8).log_text() for model in models}) == 1


@pytest.mark.parametrize("submodel", ["p3 = (1 - sqrt(p1))^2", "p2 = 2*sqrt(p1)*(1 - sqrt(p1))"])
def test_equilibrium_written_in_its_own_cells(submodel):
    model = Comparison(**fields("hardy_weinberg") | dict(submodel=submodel, free=[], assume=[]))
    assert_same("hardy_weinberg", model, ANSWERS["hardy_weinberg"]["cases"][1]["values"])


def test_a_closed_form_is_not_used_where_constants_change_the_submodel():
    normal = (
        ["y1 ~ Normal(u1, 1)", "y2 ~ Normal(u2, 1)"],
        ["u1 ~ Normal(0, 1)", "u2 ~ Normal(1, 1)"],
    )
    general = Comparison(*normal, ["u1 = exp(t) - d*exp(-t)", "u2 = u1"], "t")
    positive = Comparison(*normal, ["u1 = t", "u2 = t"], "t", "t > 0")
    expected = positive.bayes_factor("jc", dict(y=(1, 2)), 10).log_text()
    assert general.bayes_factor("jc", dict(y=(1, 2), d=0), 10).log_text() == expected
    powers = fields("two_proportions") | dict(submodel=["p1 = p^c", "p2 = p^c"])
    with pytest.raises(symprior.InputError):
        Comparison(**powers).bayes_factor("jc", dict(x=1, n=2, a=1, b=1, c=-1))


def test_a_narrow_ridge_against_the_projections_own_density():
    """For Beta(2, 3) and Beta(3, 1), the mean of the two has a polynomial density below 1/2."""
    q, u = sp.symbols("q u")
    density = sp.Poly(
        2 * sp.integrate(12 * u * (1 - u) ** 2 * 3 * (2 * q - u) ** 2, (u, 0, 2 * q)), q
    )
    with mpmath.workdps(40):
        beta = mpmath.beta
        null = sum(int(c.p) * beta(8008 + k, 31994) / int(c.q) for (k,), c in density.terms())
        expected = mpmath.log(
            null * beta(2, 3) * beta(3, 1) / beta(4002, 16003) / beta(4010, 15994)
        )
    values = dict(x=(4000, 4007), n=20000, a=(2, 3), b=(3, 1))
    result = symprior.load("two_proportions").bayes_factor("kl", values)
    assert abs(result.log - expected) <= result.error < 1e-6


def test_given_takes_a_transformed_parameter_and_a_normal_marginal():
    chance = fields("two_proportions") | dict(submodel_prior="log(p/(1 - p)) ~ Normal(0, 1)")
    logit = dict(submodel=["p1 = 1/(1 + exp(-z))", "p2 = p1"], free="z", assume=[])
    both = (
        Comparison(**chance),
        Comparison(**chance | logit | dict(submodel_prior="z ~ Normal(0, 1)")),
    )
    values = dict(x=(1, 4), n=6, a=1, b=2)
    assert len({model.bayes_factor("given", values, 12).log_text() for model in both}) == 1
    means = Comparison(
        **fields("normal_means")
        | dict(submodel="mu1 = t", free="t", submodel_prior="t ~ Normal(0, 1)")
    )
    assert sp.Symbol("v22") in means.compatible_prior("given").variance.values()
