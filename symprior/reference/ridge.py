"""The prior mean of the submodel's likelihood at the projection.

With much data that likelihood is a thin, curved ridge across the full model. So a point is split
into a place `across` the submodel and a shift `along` it, and for each place the shift is centred
and scaled on the ridge. Any centre and scale give the same integral; good ones make it easy.
"""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from symprior.algebra.precision import Context, Real, context
from symprior.reference.cubature import integrate
from symprior.reference.doubles import Array, Integral, finite
from symprior.reference.peaks import Peak, find_peak
from symprior.reference.projector import Projector
from symprior.reference.sampling import Sample, log_student_t, quasi_monte_carlo, student_t
from symprior.reference.space import Evidence, Space
from symprior.reference.sweep import sweep

Indicator = Callable[[Array, Array], Array]  # (atoms, projected atoms) -> whether a point counts
Term = tuple[Space, Evidence, Callable[[Array], Array]]  # evidence on a function of the atoms


_BROAD = 100  # at most this many times the prior's information


class Ridge:
    def __init__(self, projector: Projector, keep: Indicator | None = None) -> None:
        self.projector, self.keep, self.space = projector, keep, projector.full
        space, size = self.space, projector.tangent.shape[1]
        self.origin = space.matching(space.prior.counts[None])
        # Axes in which the prior is about standard, so that no direction is badly scaled.
        moved = [space.atoms(self.origin + h) for h in (0, *1e-5 * np.eye(space.dimension))]
        root = np.linalg.inv(np.linalg.cholesky(_scoring(space, space.prior, moved, 1e-5)[1][0])).T
        frame = np.linalg.svd(np.linalg.solve(root, projector.tangent))[0]
        self.along, self.across = root @ frame[:, :size], root @ frame[:, size:]
        self.log_jacobian = np.linalg.slogdet(root)[1]
        self.terms: list[Term] = [
            (space, space.prior, lambda atoms: atoms),
            (projector.target, projector.target.data, projector.project),
        ]
        self.origin = self._climb(self.origin, self.terms)[0]
        self.highest = -math.inf  # of the integrals along the submodel so far

    def _log_integrand(self, points: Array) -> Array:
        atoms = self.space.atoms(points)
        projected = self.projector.project(atoms)
        log = atoms @ self.space.prior.counts + projected @ self.projector.target.data.counts
        return np.where(self.keep is None or self.keep(atoms, projected), finite(log), -np.inf)

    def _climb(self, points: Array, terms: list[Term]) -> tuple[Array, Array, Array]:
        """Climb along the submodel by Fisher scoring, to new points, heights and informations."""

        def height(points: Array) -> Array:
            atoms = self.space.atoms(points)
            return finite(sum(of(atoms) @ evidence.counts for _, evidence, of in terms))

        scale, identity = np.abs(self.along).max(), np.eye(self.along.shape[1])
        step = 1e-6 / max(scale, math.sqrt(scale))
        points, heights = points.copy(), height(points)
        information = np.tile(identity, (len(points), 1, 1))
        rows, radius = np.arange(len(points)), np.ones(len(points))
        for turn in range(80):
            atoms = [self.space.atoms(points[rows] + h) for h in (0, *step * self.along.T)]
            parts = [_scoring(space, e, list(map(of, atoms)), step) for space, e, of in terms]
            score, total = (
                np.nan_to_num(sum(x), posinf=0, neginf=0) for x in zip(*parts, strict=True)
            )
            floor = 1e-2 + 1e-7 * np.abs(total).max(axis=(1, 2), keepdims=True)
            information[rows] = total = total + floor * identity
            move = np.linalg.solve(total, score[:, :, None])[:, :, 0]
            gain, length = (move * score).sum(axis=1), np.abs(move).max(axis=1) + 1e-300
            share = np.minimum(1, radius[rows] / length)
            worth = gain * share > 0.01
            if turn > 10:  # Far out, full steps are one unit long, so let the radius set the pace.
                share = radius[rows] / length
            if not worth.any():
                break
            rows, taken = rows[worth], (length * share)[worth]
            trial = points[rows] + (move * share[:, None])[worth] @ self.along.T
            reached = height(trial)
            better = reached > heights[rows]
            points[rows[better]], heights[rows[better]] = trial[better], reached[better]
            radius[rows] = np.where(better, np.minimum(2 * radius[rows], 4 * taken + 1), taken / 4)
        return points, heights, information

    def _centred(self, places: Array) -> tuple[Array, Array, Array]:
        # Near an edge the projection has plateaus, on which a climb would stall. Matching the
        # origin's expected counts is a convex problem, and lands on the ridge or close to it.
        space = self.space
        alike = replace(space.data, counts=space.expected(space.atoms(self.origin), space.data)[0])
        start = self._climb(self.origin + places @ self.across.T, [(space, alike, lambda x: x)])[0]
        return self._climb(start, self.terms)

    def _peak(self) -> Peak:
        def laplace(places: Array) -> Array:
            _, heights, information = self._centred(places)
            return heights - np.linalg.slogdet(information)[1] / 2

        size = self.across.shape[1]
        found = find_peak(laplace, Peak(np.zeros(size), np.eye(size)))
        self.origin = self._centred(found.centre[None])[0]
        return Peak(np.zeros(size), found.root)

    def _swept(self, places: Array, tolerance: float) -> tuple[Array, Array]:
        """Integrate along a one-dimensional submodel, near both the ridge and the prior's peak."""
        ridge, _, information = self._centred(places)
        other, _, second = self._climb(self._climb(ridge, self.terms[:1])[0], self.terms)
        along = self.along[:, 0]
        centres = np.outer((other - ridge) @ along / (along @ along), [0, 1])
        # Whatever the prior, a log ratio's effects change within a few units.
        widest = 3 / np.abs(along[: self.space.first_mean]).max(initial=1e-300)
        widths = np.minimum(np.abs(np.hstack([information[:, 0], second[:, 0]])) ** -0.5, widest)

        def log_f(rows: Array, shifts: Array) -> Array:
            chunks = np.array_split(np.arange(len(rows)), 1 + shifts.size // 20_000)
            points = (ridge[rows[own], None] + shifts[own, :, None] * along for own in chunks)
            logs = [self._log_integrand(own.reshape(-1, len(along))) for own in points]
            return np.concatenate(logs).reshape(shifts.shape)

        logs, errors = sweep(log_f, centres, widths, self.highest, tolerance)
        self.highest = max(self.highest, logs.max())
        return logs, errors

    def _jointly(self, points: Array) -> tuple[Array, Array]:
        """The integrand in places and standardised shifts together."""
        places, shifts = np.split(points, [self.across.shape[1]], axis=1)
        centres, _, information = self._centred(places)
        sizes, axes = np.linalg.eigh(information)
        sizes = np.maximum(sizes, 1e-2)
        moves = np.einsum("nij,nj->ni", axes, np.einsum("nij,ni->nj", axes, shifts) / sizes**0.5)
        logs = self._log_integrand(centres + moves @ self.along.T) - np.log(sizes).sum(axis=1) / 2
        return logs, np.zeros(len(points))

    def _plainly(self, points: Array) -> tuple[Array, Array]:
        """The integrand in places and shifts from the origin, for a ridge too broad to follow."""
        moves = points @ np.hstack([self.across, self.along]).T
        return self._log_integrand(self.origin + moves), np.zeros(len(points))

    def _drawn(self, uniform: Array) -> Sample:
        """Draw places from the prior moved to the origin, which unlike a t has the right skew.

        A place's density is an integral over the shift. Any density for the shift that was drawn,
        over the joint density, is an unbiased estimate of its inverse. A normal is a close one;
        cutting it off keeps the weights bounded.
        """
        from scipy import special

        space, size = self.space, self.along.shape[1]
        counts, edge = space.prior.counts[: space.first_residual], -size - 1
        shapes = np.where(space.is_shape, counts, 1)
        gammas = special.gammaincinv(shapes, uniform[:, : len(counts)]) / shapes
        moves = space.matching(np.where(space.is_shape, np.maximum(gammas, 1e-300), 1))
        moves[:, space.first_mean :] = special.ndtri(uniform[:, len(counts) : edge])
        mode, frame = (
            space.matching(space.prior.counts[None]),
            np.linalg.inv(np.hstack([self.along, self.across])),
        )
        drawn, places = mode + moves, moves @ frame[size:].T
        # The normal must depend on the place alone, so the climb may not start from the draw.
        usual, _, information = self._climb(mode + places @ self.across.T, self.terms[:1])
        gaps = (drawn - usual) @ frame[:size].T
        squares = np.einsum("ni,nij,nj->n", gaps, information, gaps)
        cut = special.chdtri(size, 0.1)
        log_normal = (
            np.linalg.slogdet(information)[1] - squares - size * math.log(2 * math.pi)
        ) / 2
        log_prior = space.atoms(drawn) @ space.prior.counts - float(
            self.log_normaliser(context(100))
        )
        shifts, kept = student_t(uniform[:, edge:]), squares < cut
        points, logs = np.hstack([places, shifts]), np.full(len(uniform), -np.inf)
        logs[kept] = self._jointly(points[kept])[0]
        logs += (
            log_normal
            - math.log(0.9)
            - log_prior
            - log_student_t(shifts, Peak(np.zeros(size), np.eye(size)))
        )
        return points, finite(logs), np.zeros(len(points))

    def integral(self) -> Integral:
        peak, (dimension, size) = self._peak(), self.along.shape
        work = 4 * 10**8 // (self.projector.cost * (len(self.space.data.counts) + 8))
        if size == 1 and self.keep is None:
            tolerance = {1: 1e-10, 2: 1e-8, 3: 3e-8, 4: 1e-7}.get(dimension, 1e-5)
            budget = 300 if dimension == 2 else work // (300 if dimension == 3 else 100)
            return integrate(lambda places: self._swept(places, tolerance), [peak], budget)
        budget = min(max(work // (6 * size + 12), 2**15), 2**16 if self.keep else 2**18)
        if dimension - size > 5:
            width = self.space.first_residual + len(self.space.mean) + size + 1
            return quasi_monte_carlo(self._drawn, width, budget)
        root = np.eye(dimension)
        root[:-size, :-size] = peak.root
        information = self._climb(self.origin, self.terms)[2][0]
        if np.linalg.eigvalsh(information).max() < _BROAD and self.projector.cost > 1:
            root[-size:, -size:] = np.linalg.inv(np.linalg.cholesky(information)).T
            return integrate(self._plainly, [Peak(np.zeros(dimension), root)], 2**17, smooth=False)
        return integrate(self._jointly, [Peak(np.zeros(dimension), root)], budget, smooth=False)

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
        """Bound the error that rounding and numerical projection leave in the log integrand."""
        atoms = self.space.atoms(self.origin)
        prior, data = ((np.abs(of(atoms)[0]) + 1) @ np.abs(e.counts) for _, e, of in self.terms)
        searched = 1e-11 * (10 + math.sqrt(data)) * (self.projector.cost > 1)
        return float(1e-15 * (prior + data) + searched)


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
