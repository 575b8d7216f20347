"""The report, the scan's options and outputs, and the plots."""

import math
import re

import numpy as np
import polars as pl
import pytest

from symprior import hwe
from symprior.hwe import dirichlets, extras, inbreeding, plots
from symprior.hwe.counts import Counts
from symprior.hwe.priors import Priors
from symprior.hwe.readers import cells, tables

TABLE = "id,AA,AB,BB\na,31,38,31\nb,2,6,92\nc,0,5,95\nd,75,50,75\ne,0,0,9\n"


def factors(report):
    return dict(re.findall(r"^  (kl|klca|jc|uc|given|klca-exact) +(\S+)", report, re.MULTILINE))


def test_the_report_has_the_papers_figures(command):
    report = command(31, 38, 31, "--digits", 3).out
    assert factors(report) == {"kl": "0.831", "klca": "0.587", "jc": "0.310", "uc": "0.617"}
    assert re.search(r"expected +25.00 +50.00 +25.00", report)
    assert "p = 0.01691" in report
    assert command("31/38/31", "--digits", 3).out == report


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--dirichlet", "hw", "--weight", 1], {"klca": "1.267", "jc": "improper"}),
        (["--dirichlet", "gm", "--weight", 5, "--digits", 3], {"uc": "0.277", "jc": "0.248"}),
        (["--weight", 20, "--digits", 3], {"uc": "0.147", "klca": "0.131"}),
        (["--digits", 22, "--method", "kl"], {"kl": "0.8306479538096319616467"}),
        (["--method", "klca-exact"], {"klca-exact": "0.5554"}),
    ],
)
def test_options_choose_the_prior_and_the_digits(command, options, expected):
    assert factors(command(31, 38, 31, *options).out).items() >= expected.items()


def test_a_monomorphic_marker_gets_no_class(command):
    report = command(0, 0, 500_000).out
    assert factors(report)["kl"] == "0.7071"
    assert "monomorphic" in report
    assert "against equilibrium" not in report


def test_the_interval_for_f_is_normal_theorys_in_a_large_sample():
    # In equilibrium the estimate of f has variance 1/n.
    interval = inbreeding.credible_interval(Counts(90_000, 420_000, 490_000), [0.5] * 3)
    assert interval == pytest.approx((-0.00196, 0.00196), rel=0.01)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("31 38", "three counts"),
        ("31 x 31", "het is 'x'"),
        ("1 2 3 --beta 1 1", "joined by commas"),
        ("1 2 3 --beta 1", "takes 2 numbers"),
        ("1 2 3 --method klac", "did you mean klca"),
        ("1 2 3 --dirichlet jefreys", "did you mean jeffreys"),
        ("1 2 3 --dirichlet 1,0,1", "above 0"),
        ("1 2 3 --dirichlet 1,1,1 --weight 2", "takes no --weight"),
        ("1 2 3 --weight 1e999", "must lie between"),
        ("1 2 3 --weight 1 --method jc", "improper"),
        ("0 2 3 --dirichlet gm", "every genotype"),
        ("1 2 3 --digits 0", "from 1 to"),
        ("1 2 3 --out table.tsv", "is for a file"),
        ("1 2 3 --plot picture.doc", ".png"),
        ("1 2 3 --plot nowhere/picture.png", "cannot be written"),
        ("absent.csv", "absent.csv: No such file"),
        ("in.csv --out ./in.csv", "already an input"),
        ("in.csv --out out.xlsx", "the formats are"),
        ("in.csv --method delta", "one marker"),
        ("in.csv --method jc --weight 1", "improper"),
        ("in.csv --method kl --beta 1,1", "leave one out"),
    ],
)
def test_mistakes_get_a_message_and_no_output(command, tmp_path, monkeypatch, arguments, message):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text(TABLE)
    result = command(*arguments.split())
    assert message in result.refusal
    assert not result.out
    assert [path.read_text() for path in tmp_path.iterdir()] == [TABLE]


def test_a_missing_extra_gives_the_command_that_installs_it(scan, monkeypatch):
    monkeypatch.setattr(extras, "find_spec", lambda name: None)
    assert 'pip install "symprior[genetics]"' in scan(TABLE).refusal
    assert 'pip install "symprior[plot]"' in scan(TABLE, "--plot", "p.png").refusal


@pytest.mark.parametrize("name", ["out.tsv", "out.csv", "out.csv.gz", "out.parquet"])
def test_every_output_format_holds_the_same_table(scan, tmp_path, monkeypatch, name):
    monkeypatch.setattr(cells, "BLOCK", 15)
    monkeypatch.setattr(tables, "_HEAD", 15)
    expected = pl.read_csv(scan(TABLE).out.encode(), separator="\t")
    path = tmp_path / name
    assert scan(TABLE, "--out", path).out == ""
    separator = "\t" if name == "out.tsv" else ","
    table = pl.read_parquet(path) if "parquet" in name else pl.read_csv(path, separator=separator)
    assert table.drop("log10_bf01").equals(expected.drop("log10_bf01"))
    assert table["log10_bf01"].to_numpy() == pytest.approx(expected["log10_bf01"].to_numpy())
    assert sorted(path.name for path in tmp_path.iterdir()) == ["input", name]


@pytest.mark.parametrize(
    ("name", "prior"), [("hw", dirichlets.equilibrium), ("gm", dirichlets.empirical)]
)
def test_a_scan_can_give_each_marker_its_own_dirichlet(scan, name, prior):
    result = scan(TABLE, "--dirichlet", name, "--weight", 5)
    expected = hwe.log_bayes_factor(2, 6, 92, dirichlet=prior((2, 6, 92), 5)) / math.log(10)
    assert float(result.rows[1]["log10_bf01"]) == pytest.approx(expected)
    assert result.flags["c"] == ("no-prior" if name == "gm" else "")


def test_a_heavy_prior_draws_a_warning(scan):
    assert "rare alleles" in scan(TABLE, "--weight", 20).err
    assert "warning" not in scan(TABLE).err


def test_the_marker_plot_draws_densities_and_passes_through_the_result():
    priors = Priors.read("symmetric", "500", None)
    left, right = plots.marker_figure(Counts(6, 22, 72), priors, ["kl", "jc"]).axes
    assert [np.mean(line.get_ydata()) for line in left.lines] == pytest.approx([1, 1])
    assert 10 ** right.lines[1].get_ydata()[-1] == pytest.approx(6.4e-6, rel=0.01)


def test_the_triangle_puts_each_class_where_its_markers_are(scan):
    triangle = plots.Triangle()
    triangle.add(pl.read_csv(scan(TABLE).out.encode(), separator="\t"))
    none, substantial, _, decisive = triangle.figure("").axes[0].collections
    assert len(none.get_offsets()) == 2
    assert substantial.get_offsets().tolist() == [[0.05, 0.06]]
    assert decisive.get_offsets().tolist() == [[0.5, 0.25]]


def test_plots_are_written(command, scan, tmp_path):
    command(31, 38, 31, "--method", "uc", "--plot", tmp_path / "one.svg")
    scan(TABLE, "--plot", tmp_path / "all.png")
    assert b"<svg" in (tmp_path / "one.svg").read_bytes()
    assert (tmp_path / "all.png").read_bytes().startswith(b"\x89PNG")
