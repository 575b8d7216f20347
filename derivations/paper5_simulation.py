"""Section 5 of the paper, with exact probabilities in place of its 1,000 simulations."""

from functools import cache
from itertools import product

from common import METHODS, PAPER

from symprior.hwe import dirichlets, operating
from symprior.hwe.parametrisations import parametrisation
from symprior.verify import Claims, check, check_each, check_simulated

paper = Claims(PAPER)
paper.section("5 Simulation study")
SIZES, WEIGHTS, TRIALS = (10, 50, 100, 500, 1000), (1.5, 5, 10, 20), 1000


@cache
def classes(p, f, n, weight, method):
    prior = dirichlets.symmetric(weight)
    return operating.characteristics(p, f, n, method, prior).probabilities


def kept(p, n, weight, method):
    """The probability of class 1 in equilibrium."""
    return classes(p, 0, n, weight, method)[0]


def power(f, n, weight, method):
    """The probability of classes 3 and 4 out of equilibrium."""
    return sum(classes(0.17, f, n, weight, method)[2:])


def klca_lag(f, n, weight):
    return max(power(f, n, weight, method) for method in METHODS) - power(f, n, weight, "klca")


def each(claim, test, *axes):
    return check_each(claim, product(*axes), lambda case: test(*case))


def simulated(weight, *printed):
    return [
        check_simulated(text, kept(0.05, 100, weight, method), TRIALS).about(method)
        for text, method in zip(printed, METHODS, strict=True)
    ]


paper.unchecked("P65", "A Laplace analysis favours KLCA.", "It is in a separate report.")

paper.holds(
    "P66",
    "At p = 0.05, n = 100 and M = 10, class 1 has 20%, 63% and 90% under UC, JC and KLCA.",
    simulated(10, "20%", "63%", "90%"),
)
paper.holds("P67", "At M = 20 those are 1%, 2% and 63%.", simulated(20, "1%", "2%", "63%"))


def klca_lead(p, n, weight):
    return kept(p, n, weight, "klca") - max(kept(p, n, weight, rival) for rival in ("uc", "jc"))


def mostly_best(p):
    return sum(klca_lead(p, *case) > -1e-4 for case in product(SIZES, WEIGHTS)) >= 15


best = "KLCA is best or level in at least 15 of the 20 designs"
paper.holds(
    "P68",
    "In equilibrium KLCA nearly always classifies best.",
    check_each(best, (0.05, 0.17), mostly_best),
    each(
        "it is never 2 points behind",
        lambda *c: klca_lead(*c) > -0.02,
        (0.05, 0.17, 0.5),
        SIZES,
        WEIGHTS,
    ),
    condition="p is 0.05 or 0.17.",
    without=check_each(best, [0.5], mostly_best),
)


def steadiest(p, n):
    def spread(method):
        chances = [kept(p, n, weight, method) for weight in WEIGHTS]
        return max(chances) - min(chances)

    return spread("klca") <= min(map(spread, METHODS)) + 1e-9


paper.holds(
    "P69",
    "KLCA varies least with M, at any sample size.",
    each("its class 1 has the least range", steadiest, (0.05, 0.17), SIZES),
    condition="p is 0.05 or 0.17.",
    without=each("its class 1 has the least range", steadiest, [0.5], SIZES),
)

inbreeding = parametrisation("f")
least, _ = inbreeding.range()
shift = inbreeding.to_cells("p", "-0.15")[1] - inbreeding.to_cells("p", 0)[1]
paper.holds(
    "P70",
    "f = -0.15 is close to equilibrium at every p.",
    check(least, "-0.15", "3/23 <= p <= 20/23", relation="<="),
    check(abs(shift), "0.075", "0 < p < 1", relation="<=").about("no cell moves further"),
    condition="3/23 ≤ p ≤ 20/23. Elsewhere f = -0.15 is outside its range (18).",
    without=check(least, "-0.15", "0 < p < 1", relation="<="),
)

paper.holds(
    "P71",
    "At f = -0.15 and n up to 100, class 1 is by far the commonest.",
    each(
        "it has over 70%", lambda *c: classes(0.17, -0.15, *c)[0] > 0.7, SIZES[:3], WEIGHTS, METHODS
    ),
)


def reaches_80(*case):
    return power(-0.15, *case) >= 0.8


paper.erratum(
    "P72",
    "At f = -0.15 and n of 500 or more, classes 3 and 4 together have at least 80%.",
    each("they have 80%", reaches_80, SIZES[3:], WEIGHTS, METHODS),
    [
        check_simulated("80%", power(-0.15, 500, weight, "uc"), TRIALS).about(
            f"n = 500, M = {weight}, uc"
        )
        for weight in (10, 20)
    ],
    correction="That holds at n = 1000 with M up to 10. At n = 500 only M = 1.5 comes near it.",
    corrected=[
        each("they have 80%", reaches_80, [1000], WEIGHTS[:3], METHODS),
        [check_simulated("80%", power(-0.15, 500, 1.5, m), TRIALS).about(m) for m in METHODS],
    ],
)


def alike(case):
    chances = [power(-0.15, *case, method) for method in METHODS]
    return max(chances) - min(chances) < 0.1


designs, close = list(product(SIZES, WEIGHTS[:3])), "classes 3 and 4 differ by under 10 points"
paper.holds(
    "P73",
    "At f = -0.15 the three priors perform alike for M up to 10.",
    check_each(close, [design for design in designs if design != (500, 10)], alike),
    condition="Leave out n = 500 with M = 10.",
    without=check_each(close, designs, alike),
)

paper.holds(
    "P74",
    "At f = 0.5 and n over 100, classes 3 and 4 together have at least 90%.",
    each("they have 90%", lambda *c: power(0.5, *c) >= 0.9, SIZES[3:], WEIGHTS, METHODS),
)

paper.holds(
    "P75",
    "At f = 0.5 that share can be very low for n = 10, and KLCA is a little behind at small n.",
    each("it is under 25%", lambda *c: power(0.5, 10, *c) < 0.25, WEIGHTS, METHODS),
    each("KLCA is at most 11 points behind", lambda *c: klca_lag(0.5, *c) < 0.11, SIZES, WEIGHTS),
)

paper.holds(
    "P76",
    "At f = 0.95 only n = 10 is unsatisfactory, and KLCA is comparable to the others.",
    each("classes 3 and 4 have under 90%", lambda *c: power(0.95, 10, *c) < 0.9, WEIGHTS, METHODS),
    each("they have over 99%", lambda *c: power(0.95, *c) > 0.99, SIZES[1:], WEIGHTS, METHODS),
    each("KLCA is at most 15 points behind", lambda *c: klca_lag(0.95, *c) < 0.15, SIZES, WEIGHTS),
)


def settled(truth, weight, method):
    return classes(*truth, 1000, weight, method)[-1 if truth[1] else 0] > 0.9


right = "the right class has over 90%"
paper.holds(
    "P77",
    "At n = 1000 nearly all the probability is in the right class, for every prior.",
    each(right, settled, [(0.17, 0.5), (0.17, 0.95), (0.5, 0)], WEIGHTS, METHODS),
    condition="f is 0.5 or 0.95, or in equilibrium the alleles are equally common.",
    without=each(right, settled, [(0.05, 0), (0.17, -0.15)], [20], METHODS),
)

paper.unchecked(
    "P79",
    "Figures 1 and 2.",
    "The plots were not at hand to compare. Both are redrawn from their descriptions.",
)
paper.exhibit(
    "Figure 1, redrawn", "![The projection prior and its Beta approximation](figure1.svg)"
)
paper.exhibit(
    "Figure 2, redrawn", "![Genotype probabilities in and out of equilibrium](figure2.svg)"
)
