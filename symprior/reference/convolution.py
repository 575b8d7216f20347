"""The exact projection prior of one chance or rate that many independent groups share.

The projection expects the sum Y of the counts that the groups expect. Read the likelihood as the
density of another variable X: its prior mean is then the density of Y - X at zero, a convolution.
Exponential tilting first moves zero to the middle, so that data in conflict with the prior keep
their digits.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.polynomial import legendre

from symprior.algebra.precision import Context, Real
from symprior.derive.embedding import Embedding
from symprior.reference.doubles import Array, LogMean, crossing, finite
from symprior.reference.problem import Problem
from symprior.reference.transforms import terms_of

_NEGLIGIBLE = 28.0  # in log units below a peak
_MOST_POINTS = 2**20
_OFFSETS = np.arange(-3, 5)  # of the grid points among which a node's mass is shared
_NODES, _WEIGHTS = legendre.leggauss(8)


@dataclass(frozen=True)
class Summand:
    """A function of a Beta(a, b) or Gamma(a, b) variable, whose log odds or log is z.

    Its value is `shift + scale * exp(power * z)`, or with no power the same in the Beta itself.
    """

    is_beta: bool
    a: float
    b: float
    power: int | None
    scale: float
    shift: float = 0.0
    tilt: float = 0.0

    @property
    def is_light(self) -> bool:
        return self.power is None or (self.power == 1 and not self.is_beta)

    def value(self, z: Array) -> Array:
        log = -np.logaddexp(0, -z) if self.power is None else self.power * z
        return self.shift + self.scale * np.exp(log)

    def place(self, value: Array) -> Array:
        unit = (value - self.shift) / self.scale
        return np.log(unit / (1 - unit)) if self.power is None else np.log(unit) / self.power

    def terms(self, z: Array) -> Array:
        """The terms of the log density in z, tilted and not normalised."""
        tilted = self.tilt * self.value(z) if self.tilt else 0 * z
        if self.is_beta:
            return np.array([-self.a * np.logaddexp(0, -z), -self.b * np.logaddexp(0, z), tilted])
        return np.array([self.a * z, -self.b * np.exp(z), tilted])

    def log_normaliser(self, mp: Context) -> Real:
        a, b = mp.mpf(self.a), mp.mpf(self.b)
        rest = mp.loggamma(b) - mp.loggamma(a + b) if self.is_beta else -a * mp.log(b)
        return mp.loggamma(a) + rest

    @cached_property
    def peak(self) -> float:
        a, b, pull = self.a, self.b, self.tilt * self.scale
        if not self.is_beta:
            return math.log(a / (b - pull)) if b > pull else math.inf
        # The odds solve b*odds^2 - slope*odds - a = 0.
        slope = a - b + pull
        return math.log(a / b) / 2 + math.asinh(slope / 2 / math.sqrt(a * b))

    @cached_property
    def width(self) -> float:
        """Of the peak in z, or less."""
        below = 1 / (1 + math.exp(self.peak)) if self.is_beta else 0.0
        bend = self.a * (1 + below) ** 2 + self.b * (1 - below) ** 2 * self.is_beta
        return min(bend**-0.5, 1.0)

    @cached_property
    def edges(self) -> Array:
        """Panels in z on which the density is smooth, over all the range where it matters."""
        spread = self.width * 4 * np.sinh(np.arange(-20, 20, 1 / 8))
        z = self.peak + np.union1d(spread, np.arange(-60, 60, 0.5))
        logs = finite(self.terms(z).sum(axis=0))
        live = np.flatnonzero(logs > logs.max() - _NEGLIGIBLE)
        return z[max(live[0] - 1, 0) : live[-1] + 2]

    @property
    def span(self) -> Array:
        return np.sort(self.value(self.edges[[0, -1]]))

    def drop_to(self, span: Array) -> float:
        """Return how far the log density is below its peak, if the span stops short of that."""
        if self.value(self.peak) <= span[1]:
            return 0.0
        return float((self.terms(self.peak) - self.terms(self.place(span[1]))).sum())

    def on_grid(self, step: float, span: Array) -> tuple[int, Array]:
        """Return a first index, and masses at multiples of `step` that keep the local moments."""
        cells = np.arange(span[0] // step, span[1] // step + 2)
        z = np.union1d(self.edges, self.place(cells * step))
        z = z[(self.edges[0] <= z) & (z <= self.edges[-1])]
        halves = np.diff(z)[:, None] / 2
        points = z[:-1, None] + halves * (_NODES + 1)
        values = self.value(points) / step
        own = np.floor(values.mean(axis=1) - cells[0]).clip(-1, len(cells)).astype(int)
        kept = (own >= 0) & (own < len(cells) - 1)
        logs = self.terms(points[kept]).sum(axis=0) - self.terms(self.peak).sum()
        masses, own = np.exp(logs) * _WEIGHTS * halves[kept], own[kept]
        fractions, moments = values[kept] - (cells[0] + own)[:, None], []
        for _ in _OFFSETS:
            moments.append(np.bincount(own, masses.sum(axis=1), len(cells)))
            masses *= fractions
        found = np.zeros(len(cells) + len(_OFFSETS))
        for k, row in enumerate(np.linalg.solve(np.vander(_OFFSETS, increasing=True).T, moments)):
            found[k : k + len(cells)] += row
        return int(cells[0]) + _OFFSETS[0], found


def convolved(embedding: Embedding, problem: Problem) -> LogMean | None:
    """Return the prior mean of the likelihood in the submodel's own atoms, where this can."""
    summands = _summands(embedding, problem)
    if summands is None:
        return None
    data, *groups = summands = _tilted(summands)
    mp, peaks = problem.context(20), np.array([s.terms(s.peak) for s in summands])
    density = _density_at_zero(data, groups, rounding=1e-10 + 4e-16 * np.abs(peaks).sum())
    if density is None:
        return None
    log = mp.fsum([*peaks.ravel(), density.log, math.log(-data.scale)])
    log -= mp.fsum(group.log_normaliser(mp) for group in groups)
    return LogMean(log, density.error)


def _summands(embedding: Embedding, problem: Problem) -> list[Summand] | None:
    """Return -X and then the parts of Y, if each is one Beta or gamma variable.

    X has the likelihood's counts, changed by the Jacobian from z to the count that z expects.
    """
    (block,), (sources,) = embedding.observed.blocks, embedding.sources
    counts, fixed = problem.floats(block.counts), block.samples[0].fixed
    atom = int(counts[1] < counts[0]) if fixed is None else 1 - fixed
    terms, is_beta = terms_of(sources, atom, problem), block.shape == "simplex"
    if not terms or any(len(term.hyperparameters) != 2 for term in terms):
        return None
    groups, least = [], 0.0
    for term in terms:
        if term.fixed is None:
            a, b = term.hyperparameters[np.argsort(-term.values)]
            groups.append(Summand(True, a, b, None, term.size * np.ptp(term.values)))
            least += term.size * term.values.min()
        else:
            a, b = term.hyperparameters
            groups.append(Summand(is_beta, a, b, 2 * term.fixed - 1, term.size * term.values[0]))
    if fixed is None:
        data = Summand(True, counts[atom] + 1, counts[1 - atom] + 1, None, -sum(counts), least)
    else:
        power = 2 * fixed - 1
        a, b = counts[0] + power, counts[1] - power * is_beta
        data = Summand(is_beta, a, b, power, -counts[fixed])
    return [data, *groups] if min(data.a, data.b) > 0 else None


def _tilted(summands: list[Summand]) -> list[Summand]:
    """Bisect for the tilt at which the peaks sum to zero. Heavy tails allow none."""
    if not all(s.is_light for s in summands):
        return summands

    def tilted(stretch: float) -> list[Summand]:
        return [replace(s, tilt=math.sinh(stretch) / -summands[0].scale) for s in summands]

    def is_below(stretch: float) -> bool:
        return bool(sum(s.value(s.peak) for s in tilted(stretch)) < 0)

    return tilted(crossing(is_below, 0.0, 200, 1e-13))


def _density_at_zero(data: Summand, groups: list[Summand], rounding: float) -> LogMean | None:
    """Halve the grid's step until the result settles, or the grid is too long."""
    # No group can add more than the data take away, nor the data more than the groups add.
    spans = [np.minimum(group.span, -data.span[0]) for group in groups]
    spans.append(np.maximum(data.span, -sum(span[1] for span in spans)))
    length = sum(np.ptp(span) for span in spans)
    if not 0 < length < math.inf:
        return None
    # The tails cut from the data would meet the groups at their highest, even off the grid.
    missed = len(spans) * np.exp(sum(map(Summand.drop_to, groups, spans)) - _NEGLIGIBLE)
    step, logs = length / 64 / len(spans), []
    while length / step <= _MOST_POINTS:
        parts = [s.on_grid(step, span) for s, span in zip([*groups, data], spans, strict=True)]
        size = 1 << sum(len(masses) for _, masses in parts).bit_length()
        total = np.fft.irfft(math.prod(np.fft.rfft(m / m.sum(), size) for _, m in parts))
        zero = -sum(start for start, _ in parts)
        if not 0 <= zero < len(total):
            return None
        logs.append(np.log(total[zero] / step) + sum(np.log(masses.sum()) for _, masses in parts))
        noise = rounding + missed * total.max() / abs(total[zero])
        changes = np.abs(np.diff(logs[-3:]))
        if len(logs) > 2 and changes[0] < 100 * noise and changes[1] < noise:
            return LogMean(logs[-1], 3 * noise + changes[0] + 2e-9)
        step /= 2
    # Near a singular point the changes only fall geometrically, so allow for their whole sum.
    ratio = changes[1] / changes[0]
    return LogMean(logs[-1], 4 * changes[0] / (1 - ratio) + noise) if ratio < 0.8 else None
