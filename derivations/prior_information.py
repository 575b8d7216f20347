"""The chapter on prior information. It is short, and a good template for a script of your own."""

from fractions import Fraction

import sympy as sp

from symprior.inference import density, posterior
from symprior.verify import Claims, check, check_each, check_number

chapter = Claims("The chapter on prior information")


def pups(black):
    """The probability of so many black pups from a brown mate, for each genotype."""
    return {"AA": 1, "Aa": Fraction(1, 2) ** black}


def cross(prior, black):
    return posterior({"AA": prior, "Aa": 1 - Fraction(prior)}, pups(black))


def gives(prior, black, *printed):
    result = cross(prior, black)
    return [check_number(text, result[g]).about(g) for text, g in zip(printed, result, strict=True)]


chapter.section("7.1 Exact prior information")

mouse = posterior({"AA": 1, "Aa": 2, "aa": 1}, {"AA": 1, "Aa": 1, "aa": 0})
chapter.holds(
    "C01",
    "A black pup of Aa × Aa is AA with probability 1/3, and Aa with 2/3.",
    check(mouse["AA"], "1/3"),
    check(mouse["Aa"], "2/3"),
)
chapter.holds(
    "C02",
    "The likelihoods of three black pups sum to 1.125.",
    check_number("1.125", sum(pups(3).values())),
)
chapter.holds(
    "C03",
    "Their marginal probability is 0.42.",
    check_number("0.42", cross(mouse["AA"], 3).marginal),
)
chapter.holds("C04", "The posteriors are 0.80 and 0.20.", gives("1/3", 3, "0.80", "0.20"))
chapter.holds("C05", "With a prior of 1/2: 0.89 and 0.11.", gives("1/2", 3, "0.89", "0.11"))
chapter.holds("C06", "With a prior of 0.002: 0.02 and 0.98.", gives("0.002", 3, "0.02", "0.98"))

chapter.erratum(
    "C07",
    "With a prior of 1/3, seven black pups give 0.99 and 0.01.",
    gives("1/3", 7, "0.99", "0.01"),
    correction="They give 0.98 and 0.02. The printed values are those of eight pups.",
    corrected=[gives("1/3", 7, "0.98", "0.02"), gives("1/3", 8, "0.99", "0.01")],
)
chapter.holds(
    "C08",
    "With a prior of 1/2, seven black pups give 0.99 and 0.01.",
    gives("1/2", 7, "0.99", "0.01"),
)
chapter.erratum(
    "C09",
    "With a prior of 0.002, seven black pups give 0.33 and 0.67.",
    gives("0.002", 7, "0.33", "0.67"),
    correction="They give 0.20 and 0.80. Eight pups give 0.34 and 0.66.",
    corrected=[gives("0.002", 7, "0.20", "0.80"), gives("0.002", 8, "0.34", "0.66")],
)


def factorises(outcomes):
    """Of equally likely pairs, say whether P(0, 0) is the product of its marginals."""
    first, second = (sum(pair[i] == 0 for pair in outcomes) for i in (0, 1))
    return outcomes.count((0, 0)) * len(outcomes) == first * second


independent, uncorrelated = [(x, y) for x in (-1, 0, 1) for y in (0, 1)], [(-1, 1), (0, 0), (1, 1)]
chapter.holds(
    "C10",
    "The likelihood of uncorrelated data is a product.",
    check_each("it factorises", [independent], factorises),
    condition="The data are independent given the parameter.",
    without=check_each("it factorises", [uncorrelated], factorises),
    example=True,
)

after = cross(mouse["AA"], 3)
logs = [(sp.log(after[g]), sp.log(mouse[g] * pups(3)[g])) for g in after]
chapter.erratum(
    "C11",
    "The log posterior is proportional to the log likelihood plus the log prior.",
    check(*(left / right for left, right in logs)).about("their ratio for AA and for Aa"),
    correction="They differ by an added constant.",
    corrected=check(*(left - right for left, right in logs)),
)

later = posterior({"AA": "w", "Aa": "1 - w"}, {"AA": 1, "Aa": "(1/2)^n"})
chapter.holds(
    "C12",
    "With more data the prior matters less.",
    check(later["Aa"], "2^(-n)/w", "0 < w < 1", relation="<"),
    condition="The model is identifiable, and the prior gives weight to the truth.",
    without=check(cross(0, 1000)["AA"], 0, relation=">").about("a prior of 0, 1000 pups"),
    example=True,
)

chapter.section("7.2 Vague prior information")

r12, r13, r23 = map(sp.Rational, ("-0.7", "0.3", "0.4"))
correlations = sp.Matrix([[1, r12, r13], [r12, 1, r23], [r13, r23, 1]])
chapter.holds(
    "C13",
    "Three traits can have correlations -0.7, 0.3 and 0.4.",
    [check(correlations[:k, :k].det(), 0, relation=">").about(f"minor {k}") for k in (2, 3)],
)

chapter.section("7.3 No prior information")

flat = density("1", over="h2", assume="0 < h2 < 1")
squared = flat.transformed("h4 = h2^2")
chapter.holds(
    "C14",
    "A flat prior on h² gives P(h² < 1/2) = P(h⁴ < 1/4) = 1/2, so it is not flat on h⁴.",
    check(flat.probability("h2 < 1/2"), "1/2"),
    check(squared.probability("h4 < 1/4"), "1/2"),
    check(squared.expression.diff("h4"), 0, "0 < h4 < 1", relation="<").about("its slope"),
)

chapter.section("7.4 Improper priors")


def is_improper(limits):
    return density("k", over="mu", assume=["k > 0", limits]).propriety().proper is False


chapter.holds(
    "C15",
    "A constant is not a density.",
    check_each("it does not integrate", ["mu real", "mu > 0"], is_improper),
    condition="The range is unbounded.",
    without=check_each("it does not integrate", ["0 < mu < 1"], is_improper),
)

scale_free = density("1/rate", over="rate", assume=["rate > 0", "x > 0"])
chapter.holds(
    "C16",
    "If the marginal is finite, an improper prior gives a proper posterior.",
    check(scale_free.marginal("x ~ Poisson(rate)"), "1/x", "x > 0"),
    check(scale_free.posterior("x ~ Poisson(rate)").propriety().mass, 1, "x > 0"),
    note="The marginal must also be above zero.",
    example=True,
)

constant = density("k", over="mu", assume="k > 0")
chapter.holds(
    "C17",
    "For y ~ N(mu, 1) and a constant prior k, the marginal is k and the posterior is N(y, 1).",
    check(constant.marginal("y ~ Normal(mu, 1)"), "k", "k > 0"),
    check(
        constant.posterior("y ~ Normal(mu, 1)").expression,
        density("mu ~ Normal(y, 1)").expression,
    ),
)

chapter.unchecked(
    "C18",
    "The history, the ranges of heritability and the advice on MCMC.",
    "These are matters of record or of judgement.",
)
