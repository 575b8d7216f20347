import numpy as np
import pytest

import symprior
from symprior.hwe import hpd


@pytest.mark.parametrize(
    ("counts", "level", "prior", "expected"),
    [
        ((31, 38, 31), 0.95, 0, (0.081061, 0.894907)),
        ((6, 22, 72), 0.95, 0, (0.003657, 1.217320)),
        ((2, 6, 92), 0.99, 0, (-0.151696, 3.011788)),
        ((2, 6, 92), 0.99, 0.5, (0.068880, 2.953092)),
        ((1, 8, 91), 0.99, 0, (-1.656985, 2.371810)),
    ],
)
def test_intervals_of_the_papers_data(counts, level, prior, expected):
    found = hpd.interval(counts, level, (prior,) * 3)
    assert (found.low, found.high) == pytest.approx(expected, abs=6e-7)
    assert found.error < 1e-9


@pytest.mark.parametrize("counts", [(0, 1, 5), (40, 0, 3), (10**11, 2 * 10**11, 10**11)])
def test_intervals_hold_their_share_of_simulated_draws(counts):
    p1, p2, p3 = np.random.default_rng(0).dirichlet(np.add(counts, 0.5), 100_000).T
    alpha = np.log(4 * p1 * p3 / p2**2) / 2
    found = hpd.interval(counts, 0.9, (0.5,) * 3)
    assert np.mean((found.low < alpha) & (alpha < found.high)) == pytest.approx(0.9, abs=0.004)


def test_an_improper_posterior_gives_no_interval():
    with pytest.raises(symprior.ImproperPriorError):
        hpd.interval((0, 8, 92))
    with pytest.raises(symprior.InputError, match="level"):
        hpd.interval((1, 8, 91), 95)
