"""Faults that users of other Hardy-Weinberg tools have reported."""

import math
import re

import numpy as np
import pytest

from symprior import hwe
from symprior.hwe import plots
from symprior.hwe.counts import Counts
from symprior.hwe.priors import Priors

FLAT = "--dirichlet", "1,1,1", "--beta", "1,1"


@pytest.mark.parametrize(
    ("counts", "printed"), [((111000, 378000, 511000), "1.449e-2124"), ((0, 2000, 0), "3.457e-598")]
)
def test_a_tiny_bayes_factor_never_becomes_zero(command, scan, counts, printed):
    report = command(*counts, *FLAT).out
    assert re.search(rf"given +{printed} ", report)
    assert not re.search(r"\b(inf|nan)\b|p = 0\n", report, re.IGNORECASE)
    mantissa, exponent = map(float, printed.split("e"))
    (row,) = scan("AA,AB,BB\n{},{},{}".format(*counts), *FLAT).rows
    assert float(row["log10_bf01"]) == pytest.approx(exponent + math.log10(mantissa), abs=2e-4)
    sensitivity = plots.marker_figure(Counts(*counts), Priors(), ["uc"]).axes[1]
    assert np.all(np.isfinite(sensitivity.lines[0].get_ydata()))


@pytest.mark.parametrize(("counts", "f"), [((126250, 247500, 126250), 0.01), ((75, 50, 75), 0.5)])
def test_the_size_of_the_effect_is_shown_beside_the_evidence(command, scan, counts, f):
    report = command(*counts, *FLAT).out
    assert re.search(r"given .* decisive, against equilibrium", report)
    assert float(re.search(r"f = (\S+),", report)[1]) == f
    (row,) = scan("AA,AB,BB\n{},{},{}".format(*counts), *FLAT).rows
    assert (float(row["f"]), row["evidence_against"]) == (pytest.approx(f), "decisive")


def test_a_result_says_which_model_it_favours_and_names_both_priors(command, scan):
    report = command(25, 50, 25, *FLAT).out
    assert re.search(r"given .* for equilibrium +Beta\(1, 1\)", report)
    assert "Prior under the full model: Dirichlet(1, 1, 1)" in report
    summary = scan("AA,AB,BB\n25,50,25", *FLAT).err
    assert all(words in summary for words in ("Dirichlet(1, 1, 1)", "Beta(1, 1)", "against"))


def test_the_interval_for_f_uses_the_reports_prior(command):
    # This prior is sure that f is near 1/3, whatever the counts say.
    report = command(25, 50, 25, "--dirichlet", "1000,1000,1000", "--method", "uc").out
    low, high = map(float, re.search(r"interval (\S+) to (\S+)", report).groups())
    assert 0.28 < low < 0.323 < high < 0.36


@pytest.mark.parametrize("counts", [(0.25, 0.5, 0.25), (3, -1, 3)])
def test_counts_are_whole_and_not_negative(command, scan, counts):
    assert "whole and not negative" in command(*counts).refusal
    assert "whole and not negative" in scan("AA,AB,BB\n{},{},{}".format(*counts)).refusal


def test_columns_are_found_by_name_and_the_order_is_shown(scan):
    result = scan("het,hom_alt,hom_ref\n22,72,6")
    assert result.counts() == [(6, 22, 72)]
    assert "hom_a = hom_ref, het = het, hom_b = hom_alt" in result.err


def test_missing_and_monomorphic_sites_are_kept_and_flagged(command, edge):
    result = command(edge("vcf"))
    assert [result.flags[site] for site in ("allmiss", "mono", "allhet")] == [
        "missing",
        "monomorphic",
        "",
    ]
    assert all(bool(row["flag"]) != bool(row["evidence_against"]) for row in result.rows)


def test_a_half_missing_call_is_missing(command, edge):
    assert command(edge("vcf")).counts("half") == [(1, 1, 1)]


@pytest.mark.parametrize("suffix", ["vcf", "plink2.gcount"])
def test_only_observed_alleles_get_rows_and_nobody_is_dropped(command, edge, suffix):
    result = command(edge(suffix))
    assert result.counts("tri") == [(1, 2, 3), (0, 3, 3), (1, 3, 2)]
    assert result.counts("unseen") == [(3, 2, 1)]


def test_x_is_tested_in_females_or_not_at_all(command, edge):
    known = command(edge("vcf"), "--sex", edge("sex.txt"))
    assert known.counts("xhap") == known.counts("xdip") == [(1, 1, 1)]
    assert known.flags["xhap"] == known.flags["xdip"] == ""
    for row in command(edge("vcf")).rows[-2:]:
        assert (row["flag"], row["log10_bf01"], row["f"]) == ("sex-unknown", "", "")


@pytest.mark.parametrize(
    "suffix", ["plink19.hwe", "plink19.frqx", "plink2.gcount", "plink2.hardy.x"]
)
def test_plinks_x_rows_are_females_already(command, edge, suffix):
    result = command(edge(suffix))
    assert (result.counts("xdip"), result.flags["xdip"]) == ([(1, 1, 1)], "")


def test_vcftools_x_rows_are_not_tested(command, edge):
    row = command(edge("vcftools.hwe")).rows[-1]
    assert (row["id"], row["flag"], row["log10_bf01"]) == ("X:50000010", "sex-unknown", "")


def test_typed_in_an_array_and_in_a_file_give_one_number(command, scan):
    typed = float(re.search(r"kl +(\S+)", command(31, 38, 31, "--digits", 8).out)[1])
    number = hwe.log_bayes_factor(31, 38, 31)
    assert math.exp(number) == pytest.approx(typed, rel=1e-8)
    assert hwe.log_bayes_factor(np.full(60_000, 31), 38, 31) == pytest.approx(number, abs=1e-12)
    (row,) = scan("AA,AB,BB\n31,38,31").rows
    assert float(row["log10_bf01"]) * math.log(10) == pytest.approx(number, abs=1e-12)
