"""The exact kernel, against references that share none of its numerics."""

import csv
import math
from fractions import Fraction
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from scipy.special import gammaln, logsumexp

import symprior
from symprior import hwe
from symprior.hwe import dirichlets, kernel
from tests.hwe.references import finite_sum, quadrature

DATA = Path(__file__).parents[1] / "data"


def close(expected):
    return pytest.approx(expected, rel=1e-10, abs=1e-10)


def table(name):
    with (DATA / name).open() as file:
        return list(csv.DictReader(file))


def equilibrium(random, people, p):
    return random.multinomial(people, np.stack([p * p, 2 * p * (1 - p), (1 - p) ** 2], 1)).T


def test_every_row_of_the_papers_table_under_the_exact_prior():
    rows = table("beyond_table1.csv")
    assert len(rows) == 52
    for row in rows:
        counts = [int(row[name]) for name in ("x1", "x2", "x3")]
        family = {"hw": dirichlets.equilibrium, "gm": dirichlets.empirical}.get(row["dirichlet"])
        dirichlet = family(counts, row["M"]) if family else dirichlets.symmetric(row["M"])
        for method, column in ("kl", "B01_kl_exact"), ("klca", "B01_klca_moment"):
            expected = math.log(float(row[column]))
            assert hwe.log_bayes_factor(*counts, method, dirichlet) == close(expected)


def test_the_density():
    rows = [
        r for r in table("beyond_density.csv") if r["quantity"] == "density" and r["p"] != "0.5"
    ]
    assert rows
    for row in rows:
        prior, _ = kernel.projection(*(float(Fraction(row[m])) for m in ("m1", "m2", "m3")))
        density = np.exp(prior.log_density(np.array([float(row["p"])])))
        assert density[0] == close(float(row["value"]))


RANDOM = np.exp(np.random.default_rng(0).uniform(np.log(0.05), np.log(1000), (10, 3))).tolist()
EXTREME = [(1e5, 1e5, 1e-3), (1e-25, 1e-12, 2.0), (1e-6, 1e-9, 1e-4)]


@pytest.mark.parametrize("dirichlet", [*product((0.05, 1000), repeat=3), *RANDOM, *EXTREME])
def test_small_samples_match_the_finite_sum(dirichlet):
    markers = [(1, 0, 0), (0, 1, 0), (0, 0, 150), (10, 20, 10), (0, 40, 0), (20, 0, 20), (70, 9, 1)]
    expected = [finite_sum(counts, dirichlet) for counts in markers]
    assert hwe.log_bayes_factor(*np.transpose(markers), dirichlet=dirichlet) == close(expected)


@pytest.mark.parametrize(
    ("counts", "dirichlet"),
    [
        ((500_000_000, 1_000_000_000, 500_000_000), (0.5, 0.5, 0.5)),
        ((250_000_000, 500_000_000, 250_000_000), (0.05, 0.05, 0.05)),
        ((250_030_000, 499_990_000, 249_980_000), (0.05, 1000, 0.3)),
        ((0, 1, 1_000_000_000), (0.5, 0.5, 0.5)),
        ((0, 0, 1_000_000_000), (1000, 0.05, 0.07)),
        ((0, 1_000_000_000, 0), (3.3, 2, 0.6)),
        ((90_000_000, 420_000_000, 490_000_000), (500 / 3, 500 / 3, 500 / 3)),
        ((359_672_517, 976_646_416, 663_681_067), (61.99, 0.05, 0.5)),  # far off, yet B01 is near 1
        ((125_300, 250_100, 124_600), (0.5, 0.5, 0.5)),
    ],
)
def test_large_samples_match_quadrature(counts, dirichlet):
    expected = quadrature(counts, dirichlet)
    assert hwe.log_bayes_factor(*counts, dirichlet=dirichlet) == close(expected)
    many = [np.full(50_000, count) for count in counts]
    assert hwe.log_bayes_factor(*many, dirichlet=dirichlet)[-1] == close(expected)


def test_the_general_engine_agrees():
    values = {"x1": 6, "x2": 22, "x3": 72, "m1": "1/4", "m2": 3, "m3": "1/2"}
    expected = symprior.load("hardy_weinberg").bayes_factor("kl", values).log
    assert hwe.log_bayes_factor(6, 22, 72, dirichlet=(0.25, 3, 0.5)) == close(float(expected))


@pytest.mark.parametrize("dirichlet", [(0.5, 0.5, 0.5), (0.05, 1000, 0.05), (40, 0.05, 3)])
@pytest.mark.parametrize("people", [30, 2504, 10**9])
def test_interpolation_agrees_with_quadrature_compiled_or_not(dirichlet, people):
    random = np.random.default_rng(people)
    near_half = (0.5 + random.normal(size=1500) / math.sqrt(people)).clip(0, 1)
    counts = list(equilibrium(random, people, np.concatenate([random.random(3000), near_half])))
    prior, patches = kernel.projection(*dirichlet)
    sample = [column[::20] for column in counts]
    direct = prior.log_mean_ratio(*prior.posterior(*sample))
    direct += hwe.log_bayes_factor(*sample, "given", dirichlet, (prior.a, prior.b))
    for compiled in False, True:
        result = kernel.log_bayes_factors(counts, "kl", dirichlet, compiled=compiled)
        assert result[::20] == close(direct)
    assert any(patches.fitted.values())


@pytest.mark.parametrize("dirichlet", [(0.5, 0.5, 0.5), (0.05, 7, 300)])
def test_the_submodels_marginal_sums_to_one(dirichlet):
    n, m = 120, np.array(dirichlet)[:, None]
    x = np.array([(i, j, n - i - j) for i in range(n + 1) for j in range(n + 1 - i)]).T
    full = (gammaln(x + m) - gammaln(m) - gammaln(x + 1)).sum(axis=0)
    full += gammaln(n + 1) + gammaln(m.sum()) - gammaln(n + m.sum())
    assert logsumexp(full + hwe.log_bayes_factor(*x, dirichlet=dirichlet)) == close(0)


@pytest.mark.parametrize("people", [2504, 500_000])
def test_rare_alleles_are_not_mistaken_for_disequilibrium(people):
    random = np.random.default_rng(0)
    p = np.exp(random.uniform(np.log(0.5 / people), np.log(0.5), 40_000))
    counts = equilibrium(random, people, p)
    kl, klca = (hwe.log_bayes_factor(*counts, method) for method in ("kl", "klca"))
    assert np.mean(kl < -math.log(10) / 2) < 0.01 < np.mean(klca < -math.log(10) / 2)
