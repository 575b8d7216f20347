"""The exact projection prior of a one-parameter submodel of one multinomial, in any dimension.

The projection of p lies beyond t just when the expected score sum(p_i s_i(t)) is positive, provided
that no p has two summits. A Dirichlet's cells are gamma variables over their total, so that is the
chance that a weighted sum of gammas is positive.
"""

import math
from functools import partial

import numpy as np

from symprior.model.blocks import Block
from symprior.reference.chart import REACH, Chart
from symprior.reference.cubature import integrate
from symprior.reference.doubles import (
    Array,
    Integral,
    Integrand,
    LogMean,
    crossing,
    finite,
    log_sum,
)
from symprior.reference.gamma_sums import log_chances
from symprior.reference.peaks import Peak, find_peak
from symprior.reference.problem import Problem


class ScoreLaw:
    def __init__(self, block: Block, problem: Problem) -> None:
        chart = Chart(problem.nested.domain, problem)
        atoms = list(map(chart.form, block.atoms))
        self._evaluate = chart.on_arrays([*atoms, *(chart.slopes(x)[0] for x in atoms)])
        self.shapes, self.counts = (
            np.array(problem.floats(x)) for x in (block.hyperparameters, block.counts)
        )

    def _at(self, places: Array) -> tuple[Array, Array]:
        """Return each cell's log chance and score, at places in the chart."""
        atoms, scores = np.split(self._evaluate(places[:, None]), 2, axis=1)
        return atoms, scores

    @property
    def applies(self) -> bool:
        """Under a lighter prior, the gammas' transform decays too slowly for doubles."""
        return bool(self.shapes.sum() > 0.15) and self._has_one_summit()

    def _has_one_summit(self) -> bool:
        """Check that where a p has stopped rising, it does not rise at the next place on a grid.

        By Farkas's lemma, the earlier scores must exceed some positive multiple of the later ones.
        """
        scores = self._at(np.sinh(np.linspace(-1, 1, 4_000) * math.asinh(REACH)))[1]
        earlier, later = scores[:-1], scores[1:]
        ratios = earlier / later
        least = np.where(later < 0, ratios, 0).max(axis=1, initial=0)
        most = np.where(later > 0, ratios, np.inf).min(axis=1)
        level = (later != 0) | (earlier >= 0)
        return bool(np.isfinite(scores).all() and level.all() and (least <= most + 1e-12).all())

    def _rises(self, places: Array) -> Array:
        return self._at(places)[1] @ self.counts > 0

    def log_mean(self) -> LogMean:
        """Return the prior mean of the likelihood, as an integral over its level sets.

        Each side of the likelihood's summit gives the integral of |L'(t)| times the chance of
        lying between t and the summit. That has no cancellation, and no trouble with the atoms and
        infinite densities that a projection prior can have.
        """
        (summit,) = crossing(self._rises, np.zeros(1), REACH, 1e-13)
        atoms, scores = self._at(np.array([summit, -REACH, REACH]))
        beyond, within, (error, *_) = log_chances(scores, self.shapes)
        logs = [atoms[1] @ self.counts + within[0], atoms[2] @ self.counts + beyond[0]]
        errors = [error, error]
        for side in (-1, 1):
            room = REACH - side * summit
            integrand = partial(self._layers, summit, side, (beyond[0], within[0], error))
            grid = math.log(room) - np.geomspace(1e-3, 25, 120)[:, None]
            heights = integrand(grid)[0]
            if room > 1e-9 and heights.max() > -np.inf:
                start = Peak(grid[np.argmax(heights)], np.eye(1) / 20)
                found = _around(start, integrand)
                # The law's kinks make the rule's convergence uneven, hence the margin.
                logs, errors = [*logs, found.log], [*errors, 4 * found.error]
        log = log_sum(np.array(logs))
        rounding = 1e-15 * (np.abs(atoms[0]) + 1) @ self.counts
        return LogMean(log, np.exp(np.array(logs) - log) @ errors + rounding)

    def _layers(
        self, summit: float, side: int, at_summit: tuple[float, float, float], points: Array
    ) -> tuple[Array, Array]:
        """The integrand on one side, in the log of the distance from the summit."""
        places = summit + side * np.exp(points[:, 0])
        atoms, scores = self._at(np.clip(places, -REACH, REACH))
        beyond, within, errors = log_chances(scores, self.shapes)
        # Subtract the pair of tails that is the smaller.
        upper = np.maximum(beyond, at_summit[0]) < np.maximum(within, at_summit[1])
        own, other = np.where(upper, beyond, within), np.where(upper, *at_summit[:2])
        share = -np.expm1(-np.abs(own - other))
        slopes = np.log(np.abs(scores @ self.counts)) + atoms @ self.counts + points[:, 0]
        logs = finite(slopes + np.maximum(own, other) + np.log(share))
        return np.where(np.abs(places) < REACH, logs, -np.inf), (errors + at_summit[2]) / share


def _around(start: Peak, integrand: Integrand) -> Integral:
    return integrate(integrand, [find_peak(lambda points: integrand(points)[0], start)], 2_000)
