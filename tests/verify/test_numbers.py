import random
from decimal import ROUND_DOWN, Decimal
from fractions import Fraction

import mpmath
import pytest

import symprior
from symprior import check_number
from symprior.verify import check_close, check_each, check_simulated, check_table


@pytest.mark.parametrize(
    ("printed", "value"),
    [
        ("0.310", 0.31006),
        ("6.4e-6", mpmath.mpf("6.44e-6")),
        ("7.4e–5", 7.44e-5),
        ("6.4 × 10⁻⁶", 6.4e-6),
        (r"6.4 \times 10^{-6}", 6.4e-6),
        ("90%", 0.8951),
        ("−0.15", -0.1504),
        (".5", "1/2"),
        ("1,000", 999.7),
        ("0.12", Fraction(1, 8)),
        ("0.13", Fraction(1, 8)),
        ("0.3", "log(8)/log(2)/12"),
        ("1.0e-5", 9.96e-6),
        ("0.000", mpmath.mpf("1e-200000000")),
        ("1.449e-2124", mpmath.mpf("1.4492e-2124")),
        ("3.141592653589793238462643383279502884197", "acos(-1)"),
    ],
)
def test_correctly_rounded_numbers_are_proved(printed, value):
    assert check_number(printed, value).verdict == "proved"


@pytest.mark.parametrize(
    ("printed", "value", "correct", "truncated"),
    [
        ("2.24", "2.2479", "2.25", True),
        ("−0.15", -0.157, "-0.16", True),
        ("90%", 0.8937, "89%", False),
        ("0.310", 0.3106, "0.311", True),
        ("0.5", 0, "0.0", False),
        ("-0.1", 0.17, "0.2", False),
        ("1e-5", 6e-6, "6e-6", False),
        ("1.4e-200000000", mpmath.mpf("1.47e-200000000"), "1.5e-200000000", True),
        ("0.31", mpmath.mpf("1.47e200000000"), "1.5e200000000", False),
    ],
)
def test_wrong_numbers_are_refuted_and_corrected(printed, value, correct, truncated):
    verdict = check_number(printed, value)
    assert (verdict.verdict, verdict.correct, verdict.truncated) == ("refuted", correct, truncated)
    assert ("truncated" in verdict.reason) == truncated


def test_rounding_agrees_with_the_decimal_module():
    pick = random.Random(0)
    for _ in range(200):
        value = Decimal(pick.randrange(-(10**12), 10**12) * 10 + 1).scaleb(-pick.randint(9, 14))
        unit = Decimal(1).scaleb(-pick.randint(0, 6))
        rounded, cut = value.quantize(unit), value.quantize(unit, ROUND_DOWN)
        assert check_number(f"{rounded:f}", value).verdict == "proved"
        assert check_number(f"{rounded + 2 * unit:f}", value).verdict == "refuted"
        assert check_number(f"{cut:f}", value).truncated == (cut != rounded)


def test_an_error_that_blurs_the_rounding_leaves_it_undecided():
    assert check_number("0.31", 0.3149, error=0.001).verdict == "undecided"
    assert check_number("0.31", 0.312, error=0.001).verdict == "proved"


def test_a_bayes_factor_is_taken_with_its_error():
    values = {"x": (111000, 378000, 511000), "m": 1}
    model = symprior.load("hardy_weinberg", submodel_prior=["p ~ Beta(1, 1)"])
    result = model.bayes_factor("given", values, digits=6)
    assert check_number("1.449e-2124", result).verdict == "proved"
    long = model.bayes_factor("given", values, digits=80).value_text()
    assert check_number(long, result).verdict == "undecided"


@pytest.mark.parametrize(
    ("printed", "value"),
    [(0.31, 0.31), ("0,310", 0.31), ("abc", 1), ("1", "x + 1"), ("1", mpmath.inf), ("1", None)],
)
def test_bad_input_is_refused(printed, value):
    with pytest.raises(symprior.InputError):
        check_number(printed, value)


def test_a_table_names_each_wrong_cell():
    def compute(k):
        if k % 2 == 0:
            raise symprior.ImproperPriorError("improper")
        return Fraction(1, k)

    assert check_table({1: "1.0", 2: "–", 3: "0.33"}, compute).verdict == "proved"
    verdict = check_table({1: "1.0", 2: "0.5", 3: "0.34", 5: "-"}, compute)
    assert verdict.counterexample == {"2": "-", "3": "0.33", "5": "0.2"}


def test_simulated_percentages_pass_at_the_stated_rate():
    pick = random.Random(0)
    for chance in (0.005, 0.2, 0.63) * 20:
        hits = sum(pick.random() < chance for _ in range(1000))
        assert check_simulated(f"{hits / 10:.0f}%", chance, 1000).verdict == "consistent"
    assert check_simulated("70%", 0.63, 1000).verdict == "refuted"
    assert check_simulated("70%", 0.63, 100).verdict == "consistent"
    assert check_simulated("63.5%", 0.63, 10).verdict == "refuted"


def test_cases_prove_only_when_they_are_complete():
    assert check_each("even", [2, 4], lambda k: k % 2 == 0).verdict == "proved"
    assert check_each("even", [2], lambda k: k % 2 == 0, complete=False).verdict == "consistent"
    assert check_each("even", [2, 3], lambda k: k % 2 == 0).counterexample == {"case": "3"}
    assert check_close("near", 1.0, 1.001, 0.01).verdict == "consistent"
    assert check_close("near", 1.0, 1.001).verdict == "refuted"
    with pytest.raises(symprior.InputError):
        check_each("vacuous", [], bool)
