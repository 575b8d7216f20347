import random

import pytest
import sympy as sp

import symprior
from symprior.hwe.parametrisations import parametrisation


@pytest.mark.parametrize("name", ["D", "f", "alpha"])
def test_coordinates_and_cells_are_inverse_and_within_range(name):
    form, pick = parametrisation(name), random.Random(name)
    for _ in range(10):
        counts = [pick.randint(1, 50) for _ in range(3)]
        position, departure = form.from_cells(counts)
        cells = [float(cell) * sum(counts) for cell in form.to_cells(position, departure)]
        assert cells == pytest.approx(counts)
        low, high = form.range(position)
        assert low < departure < high
    assert form.from_cells((1, 4, 4))[1] == 0


@pytest.mark.parametrize("name", ["D", "f"])
@pytest.mark.parametrize("p", ["0.17", "0.5", "0.9"])
def test_a_cell_vanishes_at_each_end_of_the_range(name, p):
    form = parametrisation(name)
    for end, outward in zip(form.range(p), (-1, 1), strict=True):
        assert min(form.to_cells(p, end)) == 0
        with pytest.raises(symprior.InputError, match="must lie from"):
            form.to_cells(p, end + sp.Rational(outward, 10**9))


def test_the_three_constraints_give_three_betas():
    found = [
        symprior.load("hardy_weinberg", constraint=[parametrisation(name).constraint])
        .compatible_prior("uc", {"m": (2, 3, 7)})
        .hyperparameters
        for name in ("alpha", "f", "D")
    ]
    assert found == [(7, 17), (6, 16), (5, 15)]


@pytest.mark.parametrize(
    "call",
    [
        lambda: parametrisation("F"),
        lambda: parametrisation("f").range(2),
        lambda: parametrisation("f").to_cells(2, 0),
        lambda: parametrisation("alpha").from_cells((1, 0, 1)),
        lambda: parametrisation("D").from_cells((1, -1, 1)),
    ],
)
def test_bad_input_is_refused(call):
    with pytest.raises(symprior.InputError):
        call()
