"""Section 4.3 of the paper: Bayes factors for four data sets."""

import math
from fractions import Fraction
from itertools import groupby, pairwise, product

import sympy as sp
import table1
from common import DATA, DIRICHLETS, METHODS, PAPER, POSITIVE_M, at, bayes_factor

import symprior
from symprior.hwe import calibration, dirichlets, evidence, haldane, hpd
from symprior.hwe.parametrisations import parametrisation
from symprior.verify import Claims, check, check_close, check_each, check_number, check_table

paper = Claims(PAPER)
paper.section("4.3 Bayes factors")
JEFFREYS = ("jeffreys", Fraction(3, 2))
WEIGHTS = [Fraction(round(2 ** (k / 3) * 100), 100) for k in range(52)]  # from 1 to 131,072


def value(*cell):
    result = bayes_factor(*cell)
    return None if result is None else result.value


def rejects(data, method):
    return evidence.against(math.log10(value(data, *JEFFREYS, method))) > 0


def course(data, dirichlet, method):
    """Describe how B01 moves as M grows, as in "falls, rises"."""
    values = filter(None, (value(data, dirichlet, weight, method) for weight in WEIGHTS))
    moves = ("rises" if after > before else "falls" for before, after in pairwise(values))
    return ", ".join(move for move, _ in groupby(moves))


given = symprior.load("hardy_weinberg", submodel_prior=["p ~ Beta(a, b)"])
paper.holds(
    "P45",
    "The Bayes factor for any Beta prior, in gamma functions.",
    check(
        given.bayes_factor_formula("given"),
        "2^x2*gamma(M + n)*gamma(a + 2*x1 + x2)*gamma(b + 2*n - 2*x1 - x2)*gamma(a + b)"
        "*gamma(m1)*gamma(m2)*gamma(m3)/(gamma(M)*gamma(a)*gamma(b)*gamma(a + b + 2*n)"
        "*gamma(m1 + x1)*gamma(m2 + x2)*gamma(m3 + n - x1 - x2))",
        [POSITIVE_M, "a, b > 0", "x1, x2, x3 >= 0", "M = m1 + m2 + m3", "n = x1 + x2 + x3"],
    ),
)

p_values = {data: haldane.p_value(counts) for data, counts in DATA.items()}
paper.holds(
    "P46",
    "Haldane's test rejects D1 to D3 at a level under 3.4%, and gives D4 about 20%.",
    check_each("the p-value is under 3.4%", ["D1", "D2", "D3"], lambda d: p_values[d] < 0.034),
    check_number("0.2", p_values["D4"]),
    note="The two-sided p-values are " + ", ".join(f"{p:.4f}" for p in p_values.values()) + ".",
)

paper.holds(
    "P47",
    "Table 1, and the allele frequencies above it.",
    check_table(table1.PRINTED, lambda cell: bayes_factor(*cell)),
    [
        check_number(printed, parametrisation("D").from_cells(counts)[0])
        for printed, counts in zip(("0.50", "0.17", "0.05", "0.05"), DATA.values(), strict=True)
    ],
)
paper.exhibit("Table 1, rebuilt", table1.markdown())

paper.unchecked(
    "P48",
    "The cells for the HW-Dirichlet under UC are those of Lindley's Table 3.",
    "That table is in another paper.",
)


def highest(case):
    data, weight, method = case
    own, *others = (value(data, kind, weight, method) for kind in ("hw", "gm", "symmetric"))
    return own is None or all(other is None or own > other for other in others)


paper.holds(
    "P49",
    "At equal M, the HW-Dirichlet gives the highest Bayes factor.",
    check_each("it is highest", product(DATA, (1, 5, 20, 500), METHODS), highest),
    condition="M is one of the values in Table 1.",
    without=check_each("it is highest", [("D2", Fraction(33, 10), "jc")], highest),
)


def as_described(case):
    return course(case[0], "hw", case[1]) == ("falls" if case[0] == "D4" else "falls, rises")


paper.holds(
    "P50",
    "Under the HW-Dirichlet B01 falls and then rises with M for D1 to D3, and only falls for D4.",
    check_each("so it goes", product(DATA, ("uc", "klca")), as_described, complete=False),
    condition="The prior is UC or KLCA. Under JC, B01 starts by rising from zero.",
    without=check_each("so it goes", product(DATA, ["jc"]), as_described),
    note="M runs over 52 values from 1 to 131,072.",
)

HUGE = 10**15
paper.holds(
    "P51",
    "Under the HW-Dirichlet B01 tends to 1.",
    check_each(
        "B01 is within 1e-10 of 1 at M = 1e15",
        product(DATA, METHODS),
        lambda case: abs(value(case[0], "hw", HUGE, case[1]) - 1) < 1e-10,
        complete=False,
    ),
)


def falls(case):
    return course(*case) == "falls"


paper.erratum(
    "P52",
    "Under the GM and symmetric Dirichlets B01 only falls as M grows.",
    check_each("B01 only falls", product(DATA, ("gm", "symmetric"), METHODS), falls),
    correction="That holds under UC. Under JC B01 rises at first, and for D1, symmetric, KLCA it "
    "turns upwards near M = 360.",
    corrected=[
        check_each(
            "B01 only falls", product(DATA, ("gm", "symmetric"), ["uc"]), falls, complete=False
        ),
        check_each(
            "for D1, symmetric, KLCA, B01 at M = 360 is below that at this M",
            (300, 400, 1000),
            lambda m: value("D1", "symmetric", 360, "klca") < value("D1", "symmetric", m, "klca"),
        ),
    ],
)


def ratio_at_prior_mean(data, dirichlet):
    cells, form = DIRICHLETS[dirichlet](DATA[data], 1), parametrisation("D")
    null = form.to_cells(form.from_cells(cells)[0], 0)
    return float(math.prod((q / p) ** x for q, p, x in zip(null, cells, DATA[data], strict=True)))


paper.holds(
    "P53",
    "Under those two Dirichlets the limit of B01 depends on the data.",
    [
        check_close(
            f"{data}, {kind}: B01 at M = 1e15 and the likelihood ratio at the prior mean",
            value(data, kind, HUGE, "klca"),
            ratio_at_prior_mean(data, kind),
            1e-9,
        )
        for kind, data in product(("gm", "symmetric"), DATA)
    ],
)

peaks = calibration.most_supportive(2)
paper.holds(
    "P54",
    "For two observations the likelihood ratio is greatest, at 1, for (0, 0) and (2, 0).",
    check_each("these are the maxima", [{(0, 0), (2, 0)}], lambda s: s == {x[:2] for x in peaks}),
    [check(calibration.likelihood_ratio(sample), 1) for sample in peaks],
)

paper.holds(
    "P55",
    "(22): the Bayes factor of either imaginary sample, under KLCA.",
    [
        check(
            calibration.bayes_factor("klca", sample),
            "9*(M + 1)/(M + 3)*gamma(a + 4)/gamma(2*a + 4)*gamma(2*a)/gamma(a)",
            ["M > 0", "a = (3*M + 1)/4"],
        )
        for sample in peaks
    ],
)

(klca_weight,), (jc_weight,) = calibration.calibrate("klca"), calibration.calibrate("jc")
paper.holds(
    "P56",
    "Under KLCA that Bayes factor is 1 at M = 0.24, and 0.9 at M = 1.",
    check_number("0.24", klca_weight),
    check_number("0.9", at(calibration.bayes_factor("klca"), M=1)),
)

cubic = str(jc_weight.poly.as_expr(sp.Symbol("M"))).replace("**", "^")
paper.erratum(
    "P57",
    "Under JC it is 1 at M = 2.24.",
    check_number("2.24", jc_weight),
    correction=f"M = 2.25, the positive root of {cubic}.",
    corrected=check_number("2.25", jc_weight),
)

paper.holds(
    "P58",
    "Under JC the prior is improper at M = 1, and that Bayes factor is 1.1 at M = 2.",
    check_table({1: "-"}, lambda weight: bayes_factor("D1", "symmetric", weight, "jc")),
    check_number("1.1", at(calibration.bayes_factor("jc"), M=2)),
)

boundary = f"10^(-{evidence.BOUNDS[0]})"
paper.erratum(
    "P59",
    "On Jeffreys's scale, rejection begins below B01 = 0.31.",
    check_number("0.31", boundary),
    correction="It is 0.316, which rounds to 0.32. That decides D1 under JC; see P63.",
    corrected=check_number("0.32", boundary),
)

paper.holds(
    "P60",
    "Under the Jeffreys prior every compatible prior rejects equilibrium for D3, and not for D4.",
    check_each("D3 is rejected", METHODS, lambda method: rejects("D3", method)),
    check_each("D4 is not", METHODS, lambda method: not rejects("D4", method)),
)

FLAT = (
    "The paper calls its reference prior improper and does not state it. The prior assumed here is"
    " flat in (alpha, beta), so that the posterior is Dirichlet(x1, x2, x3)."
)


def excludes_zero(case, dirichlet=(0, 0, 0)):
    return 0 not in hpd.interval(DATA[case[0]], case[1], dirichlet)


paper.holds(
    "P61",
    "The HPD interval for alpha excludes 0 at 95% but not 99% for D1 and D2, and never for D4.",
    check_each("it excludes 0", product(("D1", "D2"), [0.95]), excludes_zero),
    check_each(
        "it holds 0",
        [("D1", 0.99), ("D2", 0.99), ("D4", 0.95), ("D4", 0.99)],
        lambda case: not excludes_zero(case),
    ),
    note=FLAT,
)

levels, wide = [("D3", 0.95), ("D3", 0.99)], hpd.interval(DATA["D3"], 0.99)
paper.erratum(
    "P62",
    "For D3 the HPD interval excludes 0 at both 95% and 99%.",
    check_each("under the flat prior it excludes 0", levels, excludes_zero),
    correction=f"Under the flat prior the 99% interval is ({wide.low:.4f}, {wide.high:.4f}). "
    "The claim is true under the Jeffreys prior, Dirichlet(1/2, 1/2, 1/2), which is proper.",
    corrected=check_each(
        "under the Jeffreys prior it excludes 0",
        levels,
        lambda case: excludes_zero(case, dirichlets.jeffreys()),
    ),
    note=FLAT,
)


def agrees(case):
    return rejects(*case) == excludes_zero((case[0], 0.99))


paper.erratum(
    "P63",
    "The 99% HPD intervals and the Bayes factors under the Jeffreys prior agree in every case.",
    check_each("they agree", product(DATA, METHODS), agrees),
    correction="They agree for D2 and D4, and for D1 except under JC, whose B01 = 0.310 rejects. "
    "D3 disagrees under the flat prior, as in P62.",
    corrected=check_each(
        "they agree", [*product(("D2", "D4"), METHODS), ("D1", "uc"), ("D1", "klca")], agrees
    ),
)


def alike(row):
    values = [v for method in METHODS if (v := value(*row, method))]
    return max(values) / min(values) < 10 ** evidence.BOUNDS[0]


rows = [(data, *row) for data in DATA for row in table1.ROWS]
within = "they are within one step, a factor of 3.2, of Jeffreys's scale"
paper.holds(
    "P64",
    "The three compatible priors differ little on these data.",
    check_each(within, [row for row in rows if row[1] != "symmetric" or row[2] < 5], alike),
    condition="The Dirichlet is not a symmetric one with M of 5 or more.",
    without=check_each(within, rows, alike),
)

paper.section("6 Discussion")


def jc_is_least(row):
    return value(*row, "jc") <= min(value(*row, "uc"), value(*row, "klca"))


proper = [row for row in rows if value(*row, "jc")]
paper.erratum(
    "P78",
    "On the four data sets, UC and KLCA favour equilibrium more than JC does.",
    check_each("JC gives the least B01", proper, jc_is_least),
    correction="That holds under the HW-Dirichlet. Under the Jeffreys prior JC gives D3 and D4 the "
    "greatest B01.",
    corrected=[
        check_each("JC gives the least B01", [r for r in proper if r[1] == "hw"], jc_is_least),
        check_each(
            "JC gives the greatest B01",
            ("D3", "D4"),
            lambda data: max(METHODS, key=lambda m: value(data, *JEFFREYS, m)) == "jc",
        ),
    ],
)
