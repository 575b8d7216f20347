"""The prior mean of the submodel's likelihood at the projection.

With much data that likelihood is a thin, curved ridge across the full model. So a point is split
into a place `across` the submodel and a shift along it, and for each place the shift is centred
and scaled on the ridge. Any centre and scale give the same integral; good ones make it easy.
"""

import math
from collections.abc import Callable

import numpy as np

from symprior.algebra.precision import Context, Real
from symprior.reference.cubature import Array, Integral, Peak, find_peak, finite, integrate, log_sum
from symprior.reference.projector import Projector
from symprior.reference.space import Evidence, Space

Indicator = Callable[[Array, Array], Array]  # (atoms, projected atoms) -> whether a point counts


class Ridge:
    def __init__(self, projector: Projector, keep: Indicator | None = None) -> None:
        self.projector, self.keep, self.space = projector, keep, projector.full
        space, size = self.space, projector.tangent.shape[1]
        self.origin = space.matching(space.prior.counts[None])[0]
        # Axes in which the prior is about standard, so that no direction is badly scaled.
        axes = np.eye(space.dimension)
        information = _scoring(
            space,
            space.prior,
            [space.atoms(self.origin[None] + 1e-5 * h) for h in (0 * axes[0], *axes)],
            1e-5,
        )[1][0]
        root = np.linalg.inv(np.linalg.cholesky(information)).T
        frame = np.linalg.svd(np.linalg.solve(root, projector.tangent))[0]
        self.along, self.across = root @ frame[:, :size], root @ frame[:, size:]
        self.log_jacobian = np.linalg.slogdet(root)[1]
        self.step = (
            1e-6 / min(1, np.abs(self.along).max()) ** 0.5 / max(1, np.abs(self.along).max())
        )

    def log_integrand(self, points: Array, everywhere: bool = False) -> Array:
        atoms = self.space.atoms(points)
        projected = self.projector.project(atoms)
        log = atoms @ self.space.prior.counts + projected @ self.projector.target.data.counts
        kept = True if everywhere or self.keep is None else self.keep(atoms, projected)
        return np.where(kept, finite(log), -np.inf)

    def centred(self, places: Array) -> tuple[Array, Array, Array]:
        """Climb along the submodel by Fisher scoring. Return the points, heights and information."""
        space, target, size = self.space, self.projector.target, self.along.shape[1]
        points = self.origin + places @ self.across.T
        heights = self.log_integrand(points, everywhere=True)
        information = np.tile(np.eye(size), (len(points), 1, 1))
        rows, radius = np.arange(len(points)), np.ones(len(points))
        for _ in range(60):
            atoms = [space.atoms(points[rows] + h) for h in (0, *self.step * self.along.T)]
            prior = _scoring(space, space.prior, atoms, self.step)
            data = _scoring(
                target, target.data, list(map(self.projector.project, atoms)), self.step
            )
            total = np.nan_to_num(prior[1] + data[1], posinf=0, neginf=0)
            floor = 1e-2 + 1e-5 * np.abs(total).max(axis=(1, 2), keepdims=True)
            information[rows] = total = total + floor * np.eye(size)
            score = np.nan_to_num(prior[0] + data[0], posinf=0, neginf=0)
            move = np.linalg.solve(total, score[:, :, None])[:, :, 0]
            gain, length = (move * score).sum(axis=1), np.abs(move).max(axis=1)
            move *= np.minimum(1, radius[rows] / (length + 1e-300))[:, None]
            trial = points[rows] + move @ self.along.T
            reached = self.log_integrand(trial, everywhere=True)
            better = reached > heights[rows]
            points[rows[better]], heights[rows[better]] = trial[better], reached[better]
            radius[rows] = np.where(better, 2 * radius[rows], np.minimum(radius[rows], length) / 4)
            rows = rows[(gain * np.minimum(1, radius[rows] / (length + 1e-300)) > 0.01)]
            if not len(rows):
                break
        return points, heights, information

    def peak(self) -> Peak:
        def laplace(places: Array) -> Array:
            points, heights, information = self.centred(places)
            return heights - np.linalg.slogdet(information)[1] / 2  # type: ignore[no-any-return]

        size = self.across.shape[1]
        self.origin = self.centred(np.zeros((1, size)))[0][0]
        found = find_peak(laplace, Peak(np.zeros(size), np.eye(size)))
        self.origin = self.centred(found.centre[None])[0][0]
        return Peak(np.zeros(size), found.root)

    def swept(self, places: Array, most: int) -> tuple[Array, Array]:
        """Integrate along a one-dimensional submodel, halving the step where it still matters."""
        centres, heights, information = self.centred(places)
        widths = np.minimum(
            information[:, 0, 0] ** -0.5,
            3 / np.abs(self.along[: self.space.first_mean]).max(initial=1e-300),
        )

        def terms(rows: Array, nodes: Array) -> Array:
            shifts = widths[rows, None] * 2 * np.sinh(nodes / 2)
            points = centres[rows, None] + shifts[:, :, None] * self.along[:, 0]
            logs = self.log_integrand(points.reshape(-1, centres.shape[1])).reshape(shifts.shape)
            return logs + np.log(widths[rows, None] * np.cosh(nodes / 2))  # type: ignore[no-any-return]

        rows, nodes, step = np.arange(len(places)), np.arange(-16.0, 17.0), 1.0
        first = terms(rows, nodes)
        totals, errors = log_sum(first, axis=1), np.ones(len(places))
        self.top = max(getattr(self, "top", -np.inf), totals.max())
        live = nodes[(first > np.maximum(totals, self.top - 10)[:, None] - 28).any(axis=0)]
        low, high = live.min(initial=0) - 1, live.max(initial=0) + 1
        tails = np.exp(np.maximum(first[:, 0], first[:, -1]) - totals)
        changes = np.zeros(len(places))
        while len(rows) and (high - low) / step < most:
            step /= 2
            added = log_sum(terms(rows, np.arange(low + step, high, 2 * step)), axis=1)
            refined = np.logaddexp(totals[rows] - math.log(2), added + math.log(step))
            change = np.abs(np.expm1(refined - totals[rows]))
            totals[rows], errors[rows] = refined, np.maximum(change, changes[rows] ** 2)
            changes[rows] = change
            rows = rows[errors[rows] * np.exp(np.minimum(refined - self.top, 0)) > 1e-9]
        return totals, errors + tails

    def jointly(self, points: Array) -> tuple[Array, Array]:
        """The integrand in places and standardised shifts together."""
        places, shifts = np.split(points, [self.across.shape[1]], axis=1)
        centres, _, information = self.centred(places)
        sizes, axes = np.linalg.eigh(information)
        sizes = np.maximum(sizes, 1e-2)
        moves = np.einsum(
            "nij,nj->ni", axes, np.einsum("nij,ni->nj", axes, shifts) / np.sqrt(sizes)
        )
        logs = self.log_integrand(centres + moves @ self.along.T) - np.log(sizes).sum(axis=1) / 2
        return logs, np.zeros(len(points))

    def integral(self) -> Integral:
        peak, (dimension, size) = self.peak(), self.along.shape
        work = 4 * 10**8 // (self.projector.cost * (len(self.space.data.counts) + 8))
        if size == 1 and self.keep is None:
            most = {1: 8192, 2: 4096, 3: 256}.get(dimension, 128)
            return integrate(lambda places: self.swept(places, most), [peak], work // 100)
        root = np.eye(dimension)
        root[:-size, :-size] = peak.root
        budget = min(work // (6 * size + 12), 2**18)
        return integrate(
            self.jointly, [Peak(np.zeros(dimension), root)], max(budget, 2**15), smooth=False
        )

    def log_normaliser(self, mp: Context) -> Real:
        """Return the log integral of the prior alone, in the coordinates of `integral`."""
        space = self.space
        total = len(space.mean) * mp.log(2 * mp.pi) / 2 - self.log_jacobian
        for simplex, cells in zip(space.is_simplex, space.cells, strict=True):
            a = [mp.mpf(x) for x in space.prior.counts[cells]]
            if simplex:
                total += mp.fsum(map(mp.loggamma, a)) - mp.loggamma(mp.fsum(a))
            else:
                total += mp.loggamma(a[0]) - a[0] * mp.log(a[1])
        return total

    def rounding(self) -> float:
        """Bound the error that doubles, and any numerical projection, leave in the log integrand."""
        atoms, counts = self.space.atoms(self.origin[None]), self.projector.target.data.counts
        data = (np.abs(self.projector.project(atoms)[0]) + 1) @ np.abs(counts)
        searched = 2e-10 * (10 + math.sqrt(data)) * (self.projector.cost > 1)
        return float(1e-15 * (data + (np.abs(atoms[0]) + 1) @ self.space.prior.counts) + searched)


def _scoring(
    space: Space, evidence: Evidence, atoms: list[Array], step: float
) -> tuple[Array, Array]:
    """Return score and information from the atoms at some points and one step along each axis."""
    counts = [space.expected(own, evidence) for own in atoms]
    slopes = np.stack([own - atoms[0] for own in atoms[1:]], axis=1) / step
    growth = np.stack([own - counts[0] for own in counts[1:]], axis=2) / step
    information = slopes @ growth
    score = (slopes @ (evidence.counts - counts[0])[:, :, None])[:, :, 0]
    return score, (information + information.transpose(0, 2, 1)) / 2
