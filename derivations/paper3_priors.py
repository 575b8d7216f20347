"""Sections 3 to 4.2 of the paper: the Hardy–Weinberg model and its compatible priors."""

import math

import numpy as np
import sympy as sp
from common import DATA, METHODS, PAPER, POSITIVE_M, at, hardy_weinberg, only
from scipy import integrate, stats

import symprior
from symprior.hwe import dirichlets
from symprior.hwe.parametrisations import parametrisation
from symprior.inference import density
from symprior.verify import Claims, check, check_close, check_each

paper = Claims(PAPER)
by_d, by_f, lindley = map(parametrisation, ("D", "f", "alpha"))
priors = {method: hardy_weinberg.compatible_prior(method) for method in METHODS}
p1, p2, p3 = by_d.to_cells("p", 0)
INSIDE = "0 < p < 1"
SIMPLEX = ["p1, p2, p3 > 0", "p1 + p2 + p3 = 1"]
SYMMETRIC = dict.fromkeys(("m1", "m2", "m3"), "M/3")


def is_beta(prior, a, b):
    return [check(*pair, POSITIVE_M) for pair in zip(prior.hyperparameters, (a, b), strict=True)]


def conditioned_on(coordinates):
    model = symprior.load("hardy_weinberg", constraint=[coordinates.constraint])
    return model.compatible_prior("uc")


paper.section("3 The Hardy–Weinberg model")

paper.holds(
    "P27",
    "The trinomial's natural parameters are log(pi/p3), and (14) is p2 = 2 √p1 (1 - √p1).",
    check("p1^x1*p2^x2*p3^(n - x1 - x2) = exp(x1*log(p1/p3) + x2*log(p2/p3))*p3^n", assume=SIMPLEX),
    check(p2, 2 * sp.sqrt(p1) * (1 - sp.sqrt(p1)), INSIDE),
)

z, n, x1, x2 = sp.symbols("z n x1 x2")
paper.holds(
    "P28",
    "In equilibrium T = 2 X1 + X2 is Binomial(2n, p), with natural parameter logit p.",
    check((p1 * z**2 + p2 * z + p3) ** n, "(p*z + 1 - p)^(2*n)", [INSIDE, "z > 0"]),
    check(
        p1**x1 * p2**x2 * p3 ** (n - x1 - x2),
        "2^x2*exp((2*x1 + x2)*log(p/(1 - p)))*(1 - p)^(2*n)",
        INSIDE,
    ),
    note="The first check compares generating functions.",
)

printed_ranges = {
    by_d: ("max(-p^2, -(1 - p)^2)", "p*(1 - p)"),
    by_f: ("max(-p/(1 - p), -(1 - p)/p)", "1"),
}
paper.holds(
    "P29",
    "(15) to (18): the D and f parametrisations, and their ranges.",
    [check(sum(form.cells), 1) for form in printed_ranges],
    [
        check(*ends, INSIDE)
        for form, printed in printed_ranges.items()
        for ends in zip(form.range(), printed, strict=True)
    ],
    check(by_d.from_cells(by_f.cells)[1], "p*(1 - p)*f", INSIDE),
)

beta, alpha = lindley.from_cells((p1, p2, p3))
paper.holds(
    "P30",
    "(19): alpha = 0 is equilibrium, where beta = logit p, and (alpha, beta) covers the plane.",
    check(alpha, 0, INSIDE),
    check(beta, "log(p/(1 - p))", INSIDE),
    check(lindley.to_cells("log(p/(1 - p))", 0)[1], p2, INSIDE),
    [
        check(*pair)
        for pair in zip(lindley.from_cells(lindley.cells), ("beta", "alpha"), strict=True)
    ],
)

paper.section("4.1 Priors under the general model")

m = sp.symbols("m1 m2 m3")
kernel = math.prod(cell ** (weight - 1) for cell, weight in zip(lindley.cells, m, strict=True))
conjugate = sum(weight * sp.log(cell) for cell, weight in zip(lindley.cells, m, strict=True))
paper.holds(
    "P31",
    "The Dirichlet is the standard conjugate family in (alpha, beta).",
    check(-lindley.jacobian, 2 * math.prod(lindley.cells)),
    check(-kernel * lindley.jacobian, 2 * sp.exp(conjugate), POSITIVE_M),
)

log_likelihood = x1 * sp.log(p1) + x2 * sp.log(p2) + (n - x1 - x2) * sp.log(p3)
centred = {"m1": p1, "m2": p2, "m3": p3, "alpha": 0, "beta": "log(p/(1 - p))"}
paper.holds(
    "P32",
    "(20): p-hat is T/2n. The HW-Dirichlet has an equilibrium mean, and its mode at alpha = 0.",
    check(at(log_likelihood.diff("p"), p="(2*x1 + x2)/(2*n)"), 0, "0 < 2*x1 + x2 < 2*n"),
    [
        check(lindley.from_cells(dirichlets.equilibrium(x, 5))[1], 0).about(d)
        for d, x in DATA.items()
    ],
    [check(at(conjugate.diff(name), **centred), 0, INSIDE) for name in ("alpha", "beta")],
    note="This is the joint mode of (alpha, beta), and needs both alleles to have been observed.",
)

dirichlet = density("p1, p2, p3 ~ Dirichlet(m1, m2, m3)")
paper.holds(
    "P33",
    "M xi/n has predictive mean mi, which motivates the GM-Dirichlet.",
    check(sum(m) * dirichlet.marginal("p1"), "m1", POSITIVE_M),
    check(sum(m) * dirichlet.marginal("p2"), "m2", POSITIVE_M),
    note="Given the cells, xi/n has mean pi. The GM-Dirichlet needs every count to be above 0.",
)

jeffreys = density(hardy_weinberg.jeffreys_prior(), "p1 p2", ["p1, p2 > 0", "p1 + p2 < 1"])
paper.holds(
    "P34",
    "The symmetric Dirichlet at M = 3/2 is the Jeffreys prior, and its mean is not in equilibrium.",
    check(
        jeffreys.normalised().expression,
        at(dirichlet.expression, **dict(zip(SYMMETRIC, dirichlets.symmetric("3/2"), strict=True))),
        ["p1, p2 > 0", "p1 + p2 < 1"],
    ),
    check(lindley.from_cells((1, 1, 1))[1], 0, relation="!=").about("alpha at the mean"),
)

paper.section("4.2 Compatible priors")

paper.holds(
    "P35",
    "Conditioning on alpha = 0 gives Beta(2 m1 + m2, 2 m3 + m2).",
    is_beta(conditioned_on(lindley), "2*m1 + m2", "2*m3 + m2"),
)

paper.holds(
    "P36",
    "Conditioning on D = 0 lowers both of those parameters by 2.",
    is_beta(conditioned_on(by_d), "2*m1 + m2 - 2", "2*m3 + m2 - 2"),
    is_beta(conditioned_on(by_f), "2*m1 + m2 - 1", "2*m3 + m2 - 1"),
    note="The last two checks show that conditioning on f = 0 lowers them by 1, as JC does.",
)

allele = only(hardy_weinberg.kl_projection())
paper.holds("P37", "The KL projection is p1 + p2/2.", check(allele, "p1 + p2/2"))

uneven = {"m1": 2.5, "m2": 1.5, "m3": 3.5}


def along_fibre(q):
    law = stats.dirichlet(list(uneven.values()))
    return integrate.quad(lambda h: law.pdf([q - h / 2, h, 1 - q - h / 2]), 0, 2 * min(q, 1 - q))[0]


exact = at(hardy_weinberg.projection_density(), **uneven)
paper.holds(
    "P38",
    "The projection prior cannot be had in closed form.",
    [
        check_close(f"the density at {q}", float(at(exact, p=q)), along_fibre(q), 1e-7)
        for q in (0.3, 0.8)
    ],
    condition="Closed means elementary. The density is piecewise a 2F1, which is checked here.",
)

a, b = priors["klca"].hyperparameters
paper.holds(
    "P39",
    "The moment approximation's a and b, which are (3M + 1)/4 for a symmetric prior.",
    is_beta(
        priors["klca"],
        "(2*m1 + m2)*(m2^2 + 2*m1*m2 + m2 + 2*m2*m3 + 4*m1*m3)/(2*(m1*m2 + 4*m1*m3 + m2*m3))",
        "(8*m1*m3^2 + 8*m1*m2*m3 + 2*m1*m2^2 + m2^2 + 2*m2*m3 + 4*m2*m3^2 + m2^3 + 4*m2^2*m3)"
        "/(2*(m1*m2 + 4*m1*m3 + m2*m3))",
    ),
    [check(at(h, **SYMMETRIC), "(3*M + 1)/4", "M > 0") for h in (a, b)],
)


def fits(m):
    """Say whether the two distribution functions are within 0.01 of each other."""
    q = np.linspace(0.005, 0.995, 100)[:, None]
    het = stats.beta.ppf((np.arange(1000) + 0.5) / 1000, m[1], m[0] + m[2]).clip(max=1 - 1e-12)
    exact = stats.beta.cdf((q - het / 2) / (1 - het), m[0], m[2]).mean(axis=1)
    shapes = map(float, hardy_weinberg.compatible_prior("klca", {"m": m}).hyperparameters)
    return np.abs(exact - stats.beta.cdf(q[:, 0], *shapes)).max() < 0.01


close = "the distribution functions differ by under 0.01"
paper.holds(
    "P40",
    "The Beta fitted the projection prior very well in every trial.",
    check_each(close, [(7, 7, 7), (2, 3, 7), (2, 2, 2), (10, 1, 4)], fits, complete=False),
    condition="m1 + m3 is not small. The trials are not listed, and the tails always differ.",
    without=check_each(close, [(0.5, 0.5, 0.5), (0.25, 0.5, 0.25), (0.1, 5, 0.1)], fits),
)

margins = [condition.gts - condition.lts for condition in priors["jc"].conditions]
paper.holds(
    "P41",
    "(21): the two Jeffreys priors, and the Beta that Jeffreys conditioning gives.",
    check(hardy_weinberg.jeffreys_prior(), "(p1*p2*p3)^(-1/2)", SIMPLEX),
    check(hardy_weinberg.jeffreys_prior(submodel=True), "(p*(1 - p))^(-1/2)", INSIDE),
    is_beta(priors["jc"], "2*m1 + m2 - 1", "2*m3 + m2 - 1"),
    [check(*pair) for pair in zip(margins, ("2*m1 + m2 - 1", "2*m3 + m2 - 1"), strict=True)],
)

precision = {method: sum(prior.hyperparameters) for method, prior in priors.items()}
even = {method: sp.factor(at(value, **SYMMETRIC)) for method, value in precision.items()}
paper.holds(
    "P42",
    "The precisions are 2M, 2(M - 1) and, if symmetric, (3M + 1)/2, which is least when M > 5.",
    check(precision["uc"], 2 * sum(m)),
    check(precision["jc"], 2 * (sum(m) - 1)),
    check(even["klca"], "3*M/2 + 1/2"),
    [check(even["klca"], even[rival], "M > 5", relation="<") for rival in ("uc", "jc")],
)

means = {method: only(prior.mean) for method, prior in priors.items()}
WEIGHT = [POSITIVE_M, "M = m1 + m2 + m3"]
paper.holds(
    "P43",
    "The UC and KLCA priors have mean (2 m1 + m2)/(2M).",
    [check(means[method], "(2*m1 + m2)/(2*M)", WEIGHT) for method in ("uc", "klca")],
)

PROPER = [*WEIGHT, *priors["jc"].conditions]
paper.erratum(
    "P44",
    "The JC prior has mean (2 m1 + m2 - 1)/(2M).",
    check(means["jc"], "(2*m1 + m2 - 1)/(2*M)", PROPER),
    correction="The mean is (2 m1 + m2 - 1)/(2(M - 1)).",
    corrected=check(means["jc"], "(2*m1 + m2 - 1)/(2*(M - 1))", PROPER),
)
