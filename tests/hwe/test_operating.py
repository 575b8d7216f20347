import csv
from pathlib import Path

import pytest

import symprior
from symprior.hwe import dirichlets
from symprior.hwe.operating import characteristics


def test_every_design_of_section_5():
    with (Path(__file__).parents[1] / "data" / "section5.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 360
    for row in rows:
        prior = dirichlets.symmetric(row["M"])
        found = characteristics(row["p"], row["f"], int(row["n"]), row["prior"], prior)
        expected = [float(row[f"class{k}"]) for k in (1, 2, 3, 4)]
        assert found.method == "enumeration"
        assert found.probabilities == pytest.approx(expected, rel=1e-10, abs=1e-300), row


def test_simulation_agrees_with_enumeration_and_takes_over_for_large_samples():
    exact = characteristics(0.17, 0.2, 60)
    drawn = characteristics(0.17, 0.2, 60, simulations=20_000)
    for truth, share, error in zip(
        exact.probabilities, drawn.probabilities, drawn.errors, strict=True
    ):
        assert abs(share - truth) < 4 * error
    assert characteristics(0.17, 0, 500_000, "uc").method == "simulation"


def test_an_inadmissible_f_or_an_improper_prior_is_refused():
    with pytest.raises(symprior.InputError, match="must lie from"):
        characteristics(0.05, -0.15, 10)
    with pytest.raises(symprior.ImproperPriorError):
        characteristics(0.17, 0, 10, "jc", dirichlets.symmetric(1))
