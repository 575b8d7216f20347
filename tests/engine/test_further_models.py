"""Models outside the catalogue, against brute force."""

from dataclasses import dataclass

import numpy as np
import pytest
from scipy import stats
from scipy.special import expit, logit

from symprior import Comparison, UndefinedPriorError
from symprior.model.families import scalar_family
from tests.engine import brute_force as bf
from tests.engine.brute_force import BruteForce, cells, shares, sticks


@dataclass
class Case:
    declaration: dict
    values: dict
    truth: BruteForce
    tolerance: float = 2e-6  # of the brute force's kl
    # The conjugate family in the brute force's coordinate, its mean parameter and its statistics.
    conjugate: tuple | None = None


def odds(u):
    return u / (1 - u)


def gamma_prior(shape, rate):
    return stats.gamma(shape, scale=1 / rate)


def beta_family(u, a, b):
    return (a - 1) * np.log(u) + (b - 1) * np.log1p(-u)


def gamma_family(u, a, b):
    return (a - 1) * np.log(odds(u)) - b * odds(u) - 2 * np.log1p(-u)


def logs(u):
    return np.log(u), np.log1p(-u)


def rate_statistics(u):
    return np.log(odds(u)) - 9, odds(u)


def model(*lines, **rest):
    return (
        dict(
            zip(
                ("model", "prior", "submodel", "free", "assume"),
                (x.split("; ") if x else [] for x in lines),
                strict=True,
            )
        )
        | rest
    )


GENOTYPES = "x1, x2, x3 ~ Multinomial(p1, p2, p3)", "p1, p2, p3 ~ Dirichlet(m1, m2, m3)"
TWO_BINOMIALS = (
    "x1 ~ Binomial(n1, p1); x2 ~ Binomial(n2, p2)",
    "p1 ~ Beta(a1, b1); p2 ~ Beta(a2, b2)",
)


def on_simplex(counts, m, embed, dimension=1):
    return BruteForce(
        sticks(*m),
        [bf.multinomial(*counts)],
        lambda *s: [cells(s)],
        lambda *u: shares(embed(*u)),
        dimension,
    )


def two_binomials(embed):
    priors = [stats.beta(2, 3), stats.beta(3, 2.5)]
    return BruteForce(priors, [bf.binomial(4, 12), bf.binomial(6, 9)], lambda *p: p, embed)


BINOMIAL_VALUES = dict(x=(4, 6), n=(12, 9), a=(2, 3), b=(3, 2.5))

CASES = {
    "negative binomials": Case(
        model(
            "x1 ~ NegativeBinomial(r1, p1); x2 ~ NegativeBinomial(r2, p2)",
            TWO_BINOMIALS[1],
            "p1 = p; p2 = p",
            "p",
            "0 < p < 1",
        ),
        dict(x=(3, 7), r=(2.5, 4), a=(6, 7), b=(3, 4)),
        BruteForce(
            [stats.beta(6, 3), stats.beta(7, 4)],
            [bf.negative_binomial(3, 2.5), bf.negative_binomial(7, 4)],
            lambda *p: p,
            lambda u: (u, u),
        ),
        conjugate=(beta_family, lambda u: 1 / odds(u), logs),
    ),
    "variances, one observed twice": Case(
        model(
            "y1 ~ Normal(0, sqrt(v1)); y2 ~ Normal(0, sqrt(v1)); y3 ~ Normal(1, 2*sqrt(v2))",
            "v1 ~ InverseGamma(a1, b1); v2 ~ InverseGamma(a2, b2)",
            "v1 = s^2; v2 = s^2",
            "s",
            "s > 0",
        ),
        dict(y=(0.5, -1.5, 3), a=(6, 7), b=(4, 9)),
        BruteForce(
            [stats.invgamma(6, scale=4), stats.invgamma(7, scale=9)],
            [bf.normal_variance(y) for y in (0.5, -1.5, 1)],
            lambda v, w: (v, v, w),
            lambda u: (1 / odds(u),) * 2,
        ),
        conjugate=(gamma_family, lambda u: 1 / odds(u), rate_statistics),
    ),
    "rates in a known ratio, in logs": Case(
        model(
            "k ~ Poisson(2*lambda); j ~ Poisson(T*gamma)",
            "gamma ~ Exponential(b); lambda ~ Gamma(a, b)",
            "lambda = exp(θ); gamma = c*exp(θ)",
            "θ",
            "",
        ),
        dict(k=3, j=8, T=1.5, a=3, b=0.5, c=3),
        BruteForce(
            [gamma_prior(3, 0.5), gamma_prior(1, 0.5)],
            [bf.poisson(3), bf.poisson(8)],
            lambda r, s: (2 * r, 1.5 * s),
            lambda u: (odds(u), 3 * odds(u)),
        ),
        conjugate=(gamma_family, odds, rate_statistics),
    ),
    "tetraploid": Case(
        model(
            "x0, x1, x2, x3, x4 ~ Multinomial(p0, p1, p2, p3, p4)",
            "p0, p1, p2, p3, p4 ~ Dirichlet(m0, m1, m2, m3, m4)",
            "p0 = 1 - 4*q + 6*q^2 - 4*q^3 + q^4; p1 = 4*q*(1 - q)^3; "
            "p2 = 6*(q - q^2)^2; p3 = 4*q^3 - 4*q^4; p4 = q^4",
            "q",
            "0 < q < 1",
        ),
        dict(x=(1, 2, 3, 1, 0), m=(2, 3, 2, 2, 1.5)),
        on_simplex(
            (1, 2, 3, 1, 0),
            (2, 3, 2, 2, 1.5),
            lambda q: [stats.binom.pmf(k, 4, q) for k in range(5)],
        ),
        tolerance=1e-2,
    ),
    "known inbreeding": Case(
        model(
            *GENOTYPES,
            "p1 = p^2 + f*p*(1 - p); p2 = 2*p*(1 - p)*(1 - f)",
            "p",
            "0 < p < 1; 0 <= f < 1",
        ),
        dict(x=(5, 4, 8), m=(2, 3, 2.5), f=0.2),
        on_simplex(
            (5, 4, 8),
            (2, 3, 2.5),
            lambda p: [p * (p + 0.2 * (1 - p)), 1.6 * p * (1 - p), (1 - p) * (1 - 0.8 * p)],
        ),
    ),
    "equilibrium with a minor allele": Case(
        model(*GENOTYPES, "p1 = p^2; p2 = 2*p*(1 - p); p3 = (1 - p)^2", "p", "0 < p < 1/2"),
        dict(x=(3, 6, 5), m=(2, 3, 2.5)),
        on_simplex((3, 6, 5), (2, 3, 2.5), lambda u: [u**2 / 4, u * (1 - u / 2), (1 - u / 2) ** 2]),
        tolerance=2e-4,
    ),
    "one cell fixed": Case(
        model(*GENOTYPES, "p2 = 1/4", "", ""),
        dict(x=(5, 4, 8), m=(2, 3, 2.5)),
        on_simplex((5, 4, 8), (2, 3, 2.5), lambda u: [0.75 * u, 0.25 + 0 * u, 0.75 * (1 - u)]),
    ),
    "blood groups": Case(
        model(
            "xA, xB, xAB, xO ~ Multinomial(A, B, AB, O)",
            "A, B, AB, O ~ Dirichlet(m1, m2, m3, m4)",
            "A = a^2 + 2*a*o; B = b^2 + 2*b*o; AB = 2*a*b; O = o^2",
            "a; b; o",
            "a > 0; b > 0; o > 0; a + b + o = 1",
        ),
        dict(xA=7, xB=3, xAB=1, xO=6, m=(3, 2, 2, 3)),
        on_simplex(
            (7, 3, 1, 6),
            (3, 2, 2, 3),
            lambda *u: (lambda a, b, o: [a * a + 2 * a * o, b * b + 2 * b * o, 2 * a * b, o * o])(
                *cells(u)
            ),
            2,
        ),
        tolerance=2e-3,
    ),
    "known odds ratio": Case(
        model(*TWO_BINOMIALS, "p2 = 3*p1/(1 + 2*p1)", "", ""),
        BINOMIAL_VALUES,
        two_binomials(lambda u: (u, 3 * u / (1 + 2 * u))),
        conjugate=(
            lambda u, a, b: (
                a * logit(u)
                + b * (12 * np.log1p(-u) + 9 * np.log((1 - u) / (1 + 2 * u))) / 21
                - np.log(u * (1 - u))
            ),
            lambda u: 12 * u + 27 * u / (1 + 2 * u),
            lambda u: (logit(u) - 9, 21 * np.log1p(-u) - 9 * np.log1p(2 * u)),
        ),
    ),
    "one chance the square of another": Case(
        model(*TWO_BINOMIALS, "p1 = p2^2", "", ""),
        BINOMIAL_VALUES,
        two_binomials(lambda u: (u**2, u)),
    ),
    "logistic trend": Case(
        model(
            "x1 ~ Binomial(8, p1); x2 ~ Binomial(8, p2); x3 ~ Binomial(8, p3)",
            "p1 ~ Beta(a, b); p2 ~ Beta(a, b); p3 ~ Beta(a, b)",
            "p1 = 1/(1 + exp(beta - alpha)); p2 = 1/(1 + exp(-alpha)); "
            "p3 = 1/(1 + exp(-alpha - beta))",
            "alpha; beta",
            "",
        ),
        dict(x=(2, 3, 6), a=2, b=2.5),
        BruteForce(
            [stats.beta(2, 2.5)] * 3,
            [bf.binomial(x, 8) for x in (2, 3, 6)],
            lambda *p: p,
            lambda u, v: (u, expit((logit(u) + logit(v)) / 2), v),
            2,
        ),
        tolerance=2e-3,
    ),
    "counts and waiting times": Case(
        model(
            "k ~ Poisson(2*r1); y ~ Exponential(r1); z ~ Gamma(3, r2)",
            "r1 ~ Gamma(a1, b1); r2 ~ Gamma(a2, b2)",
            "r2 = r1",
            "",
            "",
        ),
        dict(k=3, y=0.7, z=2, a=(3, 4), b=(2, 2)),
        BruteForce(
            [gamma_prior(3, 2), gamma_prior(4, 2)],
            [bf.poisson(3), bf.gamma(0.7, 1), bf.gamma(2, 3)],
            lambda r, s: (2 * r, r, s),
            lambda u: (odds(u),) * 2,
        ),
    ),
    "means on a parabola": Case(
        model(
            "x1 ~ Normal(mu1, 1); x2 ~ Normal(mu2, 1/2)",
            "mu1 ~ Normal(m1, s1); mu2 ~ Normal(m2, s2)",
            "mu1 = t; mu2 = t^2",
            "t",
            "",
        ),
        dict(x=(0.8, 1.1), m=(0.3, 0.5), s=(1, 1)),
        BruteForce(
            [stats.norm(0.3, 1), stats.norm(0.5, 1)],
            [bf.normal_mean(0.8, 1), bf.normal_mean(1.1, 0.5)],
            lambda *m: m,
            lambda u: (logit(u), logit(u) ** 2),
        ),
        tolerance=2e-3,
    ),
    "regression without slope": Case(
        model(
            "y1 ~ Normal(a + b*t1, s); y2 ~ Normal(a + b*t2, s); y3 ~ Normal(a + b*t3, s)",
            "a ~ Normal(1, 2); b ~ Normal(1/2, 1)",
            "b = 0",
            "",
            "",
        ),
        dict(y=(0.5, 1.5, 1.8), t=(0, 1, 3), s=1.5),
        BruteForce(
            [stats.norm(1, 2), stats.norm(0.5, 1)],
            [bf.normal_mean(y, 1.5) for y in (0.5, 1.5, 1.8)],
            lambda a, b: (a, a + b, a + 3 * b),
            lambda u: (2 * logit(u), 0 * u),
        ),
        conjugate=(
            lambda u, m, s: stats.norm.logpdf(2 * logit(u), m, s) - np.log(u * (1 - u)),
            logit,
            lambda u: (logit(u), logit(u) ** 2),
        ),
    ),
    "a mean tied to a rate": Case(
        model(
            "x ~ Normal(mu, 1); k ~ Poisson(3*r)",
            "mu ~ Normal(1/2, 1); r ~ Gamma(3, 2)",
            "mu = log(r)",
            "",
            "",
        ),
        dict(x=0.2, k=6),
        BruteForce(
            [stats.norm(0.5, 1), gamma_prior(3, 2)],
            [bf.normal_mean(0.2, 1), bf.poisson(6)],
            lambda m, r: (m, 3 * r),
            lambda u: (logit(u), odds(u)),
        ),
        conjugate=(
            lambda u, a, b: (
                a * logit(u) - b * (logit(u) ** 2 / 2 + 3 * odds(u)) - np.log(u * (1 - u))
            ),
            lambda u: logit(u) + 3 * odds(u),
            lambda u: (logit(u) - 9, logit(u) ** 2 / 2 + 3 * odds(u)),
        ),
    ),
    "a family of the user's": Case(
        model(
            "x1 ~ Rayleigh(sqrt(v1)); x2 ~ Rayleigh(sqrt(v2))",
            "v1 ~ InverseGamma(6, 5); v2 ~ InverseGamma(7, 4)",
            "v1 = v2",
            "",
            "",
            families=[
                scalar_family(
                    "x ~ Rayleigh(scale)",
                    "log(x) - 2*log(scale) - x^2/(2*scale^2)",
                    ["x > 0", "scale > 0"],
                )
            ],
        ),
        dict(x=(1, 2)),
        BruteForce(
            [gamma_prior(6, 5), gamma_prior(7, 4)],
            [bf.gamma(0.5, 1), bf.gamma(2, 1)],
            lambda *r: r,
            lambda u: (odds(u),) * 2,
        ),
        conjugate=(gamma_family, lambda u: 1 / odds(u), rate_statistics),
    ),
    "one side of a coin": Case(
        model("x ~ Binomial(n, p)", "p ~ Beta(a, b)", "p = q", "q", "1/2 < q < 1"),
        dict(x=7, n=10, a=2, b=3),
        BruteForce(
            [stats.beta(2, 3)], [bf.binomial(7, 10)], lambda p: (p,), lambda u: ((1 + u) / 2,)
        ),
        tolerance=5e-4,
    ),
}


@pytest.fixture(autouse=True)
def _quiet():
    with np.errstate(all="ignore"):
        yield


def compare(name, method, expected, tolerance):
    case = CASES[name]
    result = Comparison(**case.declaration).bayes_factor(method, case.values, digits=10)
    assert abs(float(result.log) - expected) < tolerance + result.error
    return result


@pytest.mark.parametrize("name", CASES)
def test_jeffreys_conditioning(name):
    truth = CASES[name].truth
    result = compare(name, "jc", truth.jc(), 1e-2 if len(truth.priors) > 3 else 2e-4)
    assert result.error < 1e-6


@pytest.mark.parametrize("name", CASES)
def test_projection_prior(name):
    case = CASES[name]
    result = compare(name, "kl", case.truth.kl(), case.tolerance)
    assert result.error < (1e-6 if case.truth.dimension == 1 else 1e-2)


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.conjugate])
def test_conjugate_approximations(name):
    (family, mean, statistics), truth = CASES[name].conjugate, CASES[name].truth
    compare(name, "klca", truth.matched(family, lambda u: (mean(u), mean(u) ** 2), (3, 6)), 5e-5)
    compare(name, "klca-exact", truth.matched(family, statistics, (3, 6)), 5e-6)


@pytest.mark.parametrize("name", ["known odds ratio", "variances, one observed twice"])
def test_discrepancy_prior(name):
    compare(name, "delta", CASES[name].truth.delta(), 5e-4)


@pytest.mark.parametrize(
    "name", ["known inbreeding", "blood groups", "counts and waiting times", "means on a parabola"]
)
@pytest.mark.parametrize("method", ["klca", "klca-exact", "predictive", "uc"])
def test_a_curved_submodel_has_no_conjugate_or_natural_prior(name, method):
    with pytest.raises(UndefinedPriorError, match="curved"):
        Comparison(**CASES[name].declaration).bayes_factor(method, CASES[name].values)


@pytest.mark.parametrize("name", CASES)
def test_every_model_has_a_derivation_and_formulas(name):
    comparison = Comparison(**CASES[name].declaration)
    derivation = comparison.derivation("kl", "klca", "jc", "uc", "delta")
    assert "Jeffreys conditioning" in derivation.render("latex")
    assert "_Dummy" not in derivation.render()
    assert comparison.formulas().fisher_information.value.is_symmetric(simplify=False)
