"""Section 2 of the paper: projection, conditioning and the decision problem."""

import math
from fractions import Fraction

import numpy as np
import sympy as sp
from common import PAPER, at, bayes_factor, hardy_weinberg, only
from scipy import integrate, optimize, special, stats

import symprior
from symprior.inference import density
from symprior.verify import Claims, check, check_close, check_each, expression

paper = Claims(PAPER)
normal, poisson = symprior.load("normal_means"), symprior.load("poisson_rates")
in_odds = symprior.Comparison(
    model=["x1, x2, x3 ~ Multinomial(p1, p2, p3)"],
    prior=["p1, p2, p3 ~ Dirichlet(m1, m2, m3)"],
    submodel=["p1 = w^2/(1 + w)^2", "p2 = 2*w/(1 + w)^2", "p3 = 1/(1 + w)^2"],
    free=["w"],
    assume=["w > 0"],
)
SIMPLEX = ["p1, p2 > 0", "p1 + p2 < 1"]
COVARIANCE = ["s11, s22 > 0", "s11*s22 > s12^2"]
GAMMAS = "a1, a2, b1, b2 > 0"
allele = only(hardy_weinberg.kl_projection())


def hyperparameters(comparison, method, **values):
    return [float(h) for h in comparison.compatible_prior(method, values).hyperparameters]


def fitted_beta(method, m, people=1):
    return hyperparameters(hardy_weinberg, method, m=m, x=(people, 0, 0))


def poisson_divergence(truth, other):
    """E log(truth / other) for independent Poisson counts with these means."""
    return sum(t * sp.log(t / o) - t + o for t, o in zip(truth, other, strict=True))


paper.section("2.1 The Kullback–Leibler projection")

half_flat = density("exp(-u^2/2)", over="t u")
fibres = {"1": density("1", over="u"), "exp(-u^2/2)": density("exp(-u^2/2)", over="u")}
paper.holds(
    "P01",
    "An improper prior has no projection prior.",
    check_each("the integral over u diverges", ["1"], lambda f: not fibres[f].propriety()),
    check_each("this prior on (t, u) is improper", [half_flat], lambda f: not f.propriety()),
    condition="The integral over a fibre of the projection diverges.",
    without=check_each("the integral over u diverges", fibres, lambda f: not fibres[f].propriety()),
    example=True,
)

swap = {"mu0": "mu0 + c", "c": "-c"}
paper.holds(
    "P02",
    "g(mu0, c) = (mu0 + c, -c) is its own inverse, and dropping a coordinate is not invariant.",
    [check(at(expression(image), **swap), name) for name, image in swap.items()],
    check(swap["mu0"], "mu0", "c != 0", relation="!="),
)

odds = only(in_odds.kl_projection())
paper.holds(
    "P03",
    "The KL projection does not depend on the parametrisation.",
    check(at(odds / (1 + odds), p3="1 - p1 - p2"), allele, SIMPLEX),
    example=True,
)

paper.unchecked(
    "P04",
    "The intrinsic discrepancy (1) is symmetric, and can be finite for nested supports.",
    "It follows from the definition, with nothing to compute.",
)

rates = sp.symbols("r1 r2")
forward, backward, intrinsic = (
    at(only(projection), t1=1, t2=1)
    for projection in (
        poisson.kl_projection(),
        poisson.reverse_projection(),
        poisson.delta_projection(),
    )
)
losses = poisson_divergence(rates, [forward] * 2), poisson_divergence([backward] * 2, rates)
nearest, *smallest = (at(e, r1=1, r2=4) for e in (intrinsic, *losses))
paper.erratum(
    "P05",
    "By (2), the intrinsic projection equals the smaller of two divergences.",
    check(nearest, sp.Min(*smallest)).about("Poisson means 1 and 4"),
    correction="That minimum is the least discrepancy. The projection is the point that has it.",
    corrected=check(poisson_divergence(sp.S([1, 4]), [nearest] * 2), sp.Min(*smallest)),
)


def switches_rightly(means):
    """Compare the library's projection with a direct search, for exposures of 1 and 10."""
    rate = sp.Symbol("rate")
    full, null = sp.S([means[0], 10 * means[1]]), [rate, 10 * rate]
    gaps = (poisson_divergence(full, null), poisson_divergence(null, full))
    searches = [
        optimize.minimize_scalar(sp.lambdify(rate, gap), bounds=sorted(means)) for gap in gaps
    ]
    found = at(only(poisson.delta_projection()), r1=means[0], r2=means[1], t1=1, t2=10)
    return math.isclose(found, min(searches, key=lambda search: search.fun).x, rel_tol=1e-4)


paper.holds(
    "P06",
    "The intrinsic projection switches between the two directed ones.",
    check_each(
        "it is the better of the two minimisers",
        [(1, 4), (4, 1), (9, 2), (2, 9)],
        switches_rightly,
        complete=False,
    ),
)

utility = expression("(2*p1 + p2)*log(p) + (2 - 2*p1 - p2)*log(1 - p)")
paper.holds(
    "P07",
    "By (3), the projection maximises the expected log density of the sufficient statistic.",
    check(at(utility.diff("p"), p=allele), 0, SIMPLEX),
    check(utility.diff("p", 2), 0, [*SIMPLEX, "0 < p < 1"], relation="<"),
    example=True,
)

paper.holds(
    "P08",
    "Proposition 1: the projection matches the expectation of T.",
    check(2 * allele, "2*p1 + p2").about("Hardy–Weinberg"),
    check(2 * forward, "r1 + r2").about("Poisson"),
    condition="The submodel is a full exponential family, with E T inside its mean space.",
    without=check("t^2 = mu2", assume="t = mu1").about("the curved family N((t, t²), I)"),
    example=True,
)

mean = only(normal.kl_projection())
statistic = sp.ones(1, 2) * normal.fisher_information() * sp.Matrix(sp.symbols("X1 X2"))
paper.holds(
    "P09",
    "Example 1: the sufficient statistic and the projection of two normal means.",
    check(statistic[0], "(X1*(s22 - s12) + X2*(s11 - s12))/(s11*s22 - s12^2)", COVARIANCE),
    check(mean, "(mu1*(s22 - s12) + mu2*(s11 - s12))/(s11 + s22 - 2*s12)", COVARIANCE),
    check(at(mean, s11="s^2", s22="s^2", s12=0), "(mu1 + mu2)/2", "s > 0"),
)

w1, w2 = (sp.factor(mean.diff(name)) for name in ("mu1", "mu2"))
paper.holds(
    "P10",
    "That projection is a weighted average of the two means.",
    check(w1 + w2, 1, COVARIANCE),
    [check(w, 0, [*COVARIANCE, "s12 <= s11", "s12 <= s22"], relation=">=") for w in (w1, w2)],
    condition="s12 ≤ min(s11, s22); otherwise one weight is negative.",
    without=check(w2, 0, COVARIANCE, relation=">="),
)

joint = density("mu1, mu2 ~ MultivariateNormal([1, 2], [[2, 1], [1, 3]])")
sigma = {"s11": 1, "s22": 2, "s12": "1/2"}
prior = {"m1": 1, "m2": 2, "v11": 2, "v12": 1, "v22": 3}
pushed = joint.transformed(sp.Eq(sp.Symbol("mu"), at(mean, **sigma)), "c = mu2")
paper.holds(
    "P11",
    "A normal prior projects to a normal prior.",
    check(
        density(pushed.expression, over="c").propriety().mass,
        at(normal.projection_density(), **sigma, **prior),
    ),
    example=True,
)


def dirichlet_mean(function, m):
    """E function(p1 + p2/2) under a Dirichlet, by quadrature over the simplex."""

    def integrand(p2, p1):
        kernel = p1 ** (m[0] - 1) * p2 ** (m[1] - 1) * (1 - p1 - p2) ** (m[2] - 1)
        return function(p1 + p2 / 2) * kernel

    scale = math.gamma(sum(m)) / math.prod(map(math.gamma, m))
    return scale * integrate.dblquad(integrand, 0, 1, 0, lambda p1: 1 - p1, epsabs=1e-13)[0]


lopsided = (2, 3, 7)
log_means = [dirichlet_mean(f, lopsided) for f in (math.log, lambda q: math.log(1 - q))]
a, b = theorem = fitted_beta("klca-exact", lopsided)
paper.holds(
    "P12",
    "Theorem 1: the closest conjugate prior matches E xi and E M0(xi), found under the full prior.",
    check_close("E log p", special.digamma(a) - special.digamma(a + b), log_means[0], 1e-7),
    check_close("E log(1 - p)", special.digamma(b) - special.digamma(a + b), log_means[1], 1e-7),
    condition="Both expectations are finite, and attainable within the family.",
)

paper.holds(
    "P13",
    "Example 2: the two projections of Poisson means are their arithmetic and geometric means.",
    check(forward, "(r1 + r2)/2", "r1, r2 > 0"),
    check(backward, "sqrt(r1*r2)", "r1, r2 > 0"),
)

# Both divergences are proportional to the scale of the means, so that one of them may be 1.
paper.holds(
    "P14",
    "The forward minimum never exceeds the reverse one, so the intrinsic projection is the mean.",
    [
        check(at(d, r1="c*r", r2="c"), at(d, r1="r", r2=1) * expression("c"), "c, r > 0")
        for d in losses
    ],
    check(*(at(d, r1="r", r2=1) for d in losses), "r > 0", relation="<="),
)

unequal = {"a1": 2.5, "a2": 1.5, "b1": 1, "b2": 4}
exact = at(poisson.projection_density(), t1=1, t2=1)
first, second = stats.gamma(2.5), stats.gamma(1.5, scale=1 / 4)
convolution = 2 * integrate.quad(lambda r: first.pdf(r) * second.pdf(3 - r), 0, 3, epsabs=1e-13)[0]
k1, k2, k3 = (expression(f"factorial({j - 1})*(a1/b1^{j} + a2/b2^{j})") for j in (1, 2, 3))
paper.holds(
    "P15",
    "With unequal rates the projection prior is not available analytically.",
    check(k1 * k3, 2 * k2**2, [GAMMAS, "b1 != b2"], relation="!=").about("cumulants of no Gamma"),
    check_close("the density at 3/2", float(at(exact, rate=1.5, **unequal)), convolution, 1e-8),
    condition="Analytically means as a Gamma. The density has a closed form in 1F1, checked here.",
)

shape, rate = hyperparameters(poisson, "klca-exact", t=1, **unequal)
curve = sp.lambdify("rate", at(exact, **unequal), "mpmath")
log_mean = integrate.quad(lambda r: math.log(r) * float(curve(r)), 0, 40, epsabs=1e-12)[0]
likelihood = density("1", over="xi").joint("x1 ~ Poisson(exp(xi))", "x2 ~ Poisson(exp(xi))")
paper.holds(
    "P16",
    "(8) and (9): xi = log mu0, M0 = 2 exp(xi), and the two equations to be solved.",
    check(sp.log(likelihood.expression).diff("xi"), "x1 + x2 - 2*exp(xi)", "x1, x2 >= 0"),
    check_close("E xi", special.digamma(shape) - math.log(rate), log_mean, 1e-7),
    check_close("E M0", 2 * shape / rate, first.mean() + second.mean()),
)


def approximates(m):
    return np.allclose(fitted_beta("klca", m), fitted_beta("klca-exact", m), rtol=0.02)


jeffreys = (Fraction(1, 2),) * 3
within = "the Beta's parameters are within 2%"
paper.holds(
    "P17",
    "Proposition 2: matching mean and variance approximates Theorem 1.",
    check_each(within, [lopsided, (7, 7, 7), (50, 20, 30)], approximates, complete=False),
    condition="The prior is concentrated. The Taylor argument gives no bound on the error.",
    without=check_each(within, [jeffreys], approximates),
    note="Under the Jeffreys prior the two give a = b = {:.6f} and {:.6f}.".format(
        *(fitted_beta(method, jeffreys)[0] for method in ("klca", "klca-exact"))
    ),
)


def conjugate_moments(statement, variance_function, v2):
    conjugate = density(statement)
    mean, square = (conjugate.marginal(power) for power in ("mu", "mu^2"))
    variance = at(expression(variance_function), mu="s/n") / (expression("n") - v2)
    return [check(mean, "s/n", "0 < s < n"), check(square - mean**2, variance, "0 < s < n")]


paper.holds(
    "P18",
    "Remark 2: the conjugate mean is s/n, and the variance is explicit if V is quadratic.",
    conjugate_moments("mu ~ Beta(s, n - s)", "mu*(1 - mu)", -1),
    conjugate_moments("mu ~ Gamma(s, n)", "mu", 0),
    example=True,
)

standard = density("exp(xi*s - 2*n*exp(xi))", over="xi", assume="s, n > 0")
shape, rate = (at(h, t1=1, t2=1) for h in poisson.compatible_prior("klca").hyperparameters)
paper.holds(
    "P19",
    "(8) makes mu1 + mu2 Gamma(s, n), with s = E²/Var and n = E/Var.",
    check(
        standard.transformed("total = 2*exp(xi)").normalised().expression,
        density("total ~ Gamma(s, n)").expression,
        "s, n, total > 0",
    ),
    check(shape, "(a1/b1 + a2/b2)^2/(a1/b1^2 + a2/b2^2)", GAMMAS),
    check(rate / 2, "(a1/b1 + a2/b2)/(a1/b1^2 + a2/b2^2)", GAMMAS),
)

common = sp.hyperexpand(at(exact, b1="b", b2="b"))
total = density(common, over="rate", assume="rate, a1, a2, b > 0").transformed("total = 2*rate")


def total_is(statement):
    return check(total.expression, density(statement).expression, "total, a1, a2, b > 0")


paper.erratum(
    "P20",
    "With equal rates b, the projection prior of mu1 + mu2 is Gamma(a1 + a2, 2b).",
    total_is("total ~ Gamma(a1 + a2, 2*b)"),
    correction="It is Gamma(a1 + a2, b). The rate 2b belongs to mu0, which is half of that sum.",
    corrected=total_is("total ~ Gamma(a1 + a2, b)"),
)

fitted = poisson.compatible_prior("klca").density
paper.holds(
    "P21",
    "With equal rates, s = a1 + a2 and n = b, and the conjugate approximation is exact.",
    check(at(shape, b1="b", b2="b"), "a1 + a2", "a1, a2, b > 0"),
    check(at(rate / 2, b1="b", b2="b"), "b", "a1, a2, b > 0"),
    check(at(fitted, t1=1, t2=1, b1="b", b2="b"), common, "rate, a1, a2, b > 0"),
)

paper.section("2.2 Conditioning")

by_difference, by_ratio = (
    at(symprior.load("normal_means", constraint=[c]).compatible_prior("uc").density, **prior)
    for c in ("mu1 - mu2 = 0", "mu1/mu2 = 1")
)
quotient = by_ratio / by_difference
paper.holds(
    "P22",
    "Conditioning on the difference of the means and on their ratio give different priors.",
    check(quotient / at(quotient, mu=1), "abs(mu)").about("their quotient is not constant"),
)

paper.holds(
    "P23",
    "Jeffreys conditioning (11) is invariant, and can be improper when the full prior is proper.",
    check(
        in_odds.bayes_factor_formula("jc"),
        hardy_weinberg.bayes_factor_formula("jc"),
        ["m1, m2, m3 > 1/2", "x1, x2, x3 >= 0"],
    ).about("B01 in odds and in p"),
    check_each(
        "it is improper at this M", [1], lambda m: not bayes_factor("D1", "symmetric", m, "jc")
    ),
    example=True,
)

paper.section("2.3 The decision problem")


def predictives(people, m):
    """The full model's predictive over all samples, and the submodel's log predictive."""
    x = np.array([(i, j, people - i - j) for i in range(people + 1) for j in range(people - i + 1)])
    ways = special.gammaln(people + 1) - special.gammaln(x + 1).sum(axis=1) + x[:, 1] * math.log(2)
    t = 2 * x[:, 0] + x[:, 1]

    def null(h):
        return ways + special.betaln(h[0] + t, h[1] + 2 * people - t) - special.betaln(*h)

    return stats.dirichlet_multinomial.pmf(x, m, people), null


def best_beta(loss):
    options = {"xatol": 1e-8, "fatol": 1e-15}
    search = optimize.minimize(
        lambda z: loss(np.exp(z)), [0, 0], method="Nelder-Mead", options=options
    )
    return np.exp(search.x)


def same_beta(found, expected, tolerance):
    return [check_close(*entry, tolerance) for entry in zip("ab", found, expected, strict=True)]


full, null = predictives(10, lopsided)
paper.holds(
    "P24",
    "Maximising the expected utility (12) minimises the divergence between the predictives.",
    same_beta(
        best_beta(lambda h: stats.entropy(full, np.exp(null(h)))),
        fitted_beta("predictive", lopsided, 10),
        1e-5,
    ),
)


def mean_log_prior(h):
    return (np.array(h) - 1) @ log_means - special.betaln(*h)


full, null = predictives(400, lopsided)
paper.holds(
    "P25",
    "(13): for large n the expected utility is about E log pi0 at the projection.",
    check_each(
        "the maximiser is within 5/n, relatively, of the prior of Theorem 1",
        (10, 100, 1000),
        lambda n: np.allclose(fitted_beta("predictive", lopsided, n), theorem, rtol=5 / n),
        complete=False,
    ),
    condition="Up to an added term that is free of the hyperparameters, and grows with n.",
    without=check_close("the two at n = 400", full @ null(theorem), mean_log_prior(theorem), 0.5),
)

paper.holds(
    "P26",
    "Maximising (13) minimises the divergence from the projection prior.",
    same_beta(best_beta(lambda h: -mean_log_prior(h)), theorem, 1e-5),
    note="This is the prior of Theorem 1, not the one of Proposition 2 that Table 1 uses.",
)
