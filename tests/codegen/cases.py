"""Seeded inputs on which a log Bayes factor is hard to compute, for any closed form."""

from fractions import Fraction

import numpy as np
import sympy as sp

from symprior import ImproperPriorError, UndefinedPriorError
from symprior.codegen import program

# (largest prior weight, largest count): the promised error over max(1, |value|).
PROMISED = {(1e3, 1e6): 2e-11, (1e3, 1e9): 3e-10, (1e12, 1e6): 1e-8, (1e12, 1e9): 1e-5}
LIGHTEST = 1e-2


def log_uniform(rng, low, high, shape):
    return np.exp(rng.uniform(np.log(low), np.log(high), shape))


def _mostly_large(rng, low, high, rows):
    """Errors grow with size, so half of the rows are within a factor of three of the limit."""
    return log_uniform(rng, np.where(rng.random(rows) < 0.5, high / 3, low), high, rows)


def _normalised(update, point):
    return point / point.sum(axis=0) if update.shape == "simplex" else point


def _random_point(rng, update, rows):
    """Coordinates that are of one size in most rows, and lopsided in the others."""
    lowest = rng.choice([0.3, 0.3, 1e-2, 1e-7], rows)
    return _normalised(update, log_uniform(rng, lowest, 1, (len(update.coordinates), rows)))


def _conjugate_path(form, rng, rows, weight, size):
    """Return values by symbol, as a function of how far the data lie from the submodel."""
    coordinates = [q for update in form.null for q in update.coordinates]
    embed = sp.lambdify(coordinates, [monomial for _, monomial in form.embedding])

    def null_point():
        values = embed(*(q for update in form.null for q in _random_point(rng, update, rows)))
        point = dict(zip((p for p, _ in form.embedding), values, strict=True))
        return [np.array([point[p] + np.zeros(rows) for p in u.coordinates]) for u in form.full]

    start, elsewhere = null_point(), null_point()
    prior, ends, sizes = {}, [], []
    # The prior is centred on the data, on another point of the submodel, or anywhere.
    kind = rng.integers(3, size=rows)
    weights, totals = _mostly_large(rng, LIGHTEST, weight, rows), _mostly_large(rng, 1, size, rows)
    for update, near, far in zip(form.full, start, elsewhere, strict=True):
        centre = np.choose(kind, [near, far, _random_point(rng, update, rows)])
        own = weights * rng.uniform(0.3, 1, rows)
        values = own * centre
        if update.shape == "rate":
            # A Gamma prior's weight is also the number of events expected in its own exposure.
            values = [own, np.minimum(own / centre[0], weight)]
        prior |= dict(zip(update.hyperparameters, np.maximum(values, LIGHTEST), strict=True))
        ends.append(np.where(rng.random(rows) < 0.3, centre, _random_point(rng, update, rows)))
        sizes.append(totals * rng.uniform(0.3, 1, rows))

    counts = [count for update in form.full for count in update.counts]
    unknown = [x for x in form.arguments if any(count.has(x) for count in counts)]
    matrix = np.array(sp.Matrix(counts).jacobian(unknown), dtype=float)
    whole = form.whole_numbers

    def values(distance):
        wanted = []
        for update, near, end, total in zip(form.full, start, ends, sizes, strict=True):
            point = near + distance * (end - near)
            rate = update.shape == "rate"
            wanted += [total * point[0], total] if rate else list(total * point)
        solved = zip(unknown, np.linalg.solve(matrix, wanted), strict=True)
        return prior | {x: np.rint(value) + 0.0 if x in whole else value for x, value in solved}

    return values


def _normal_path(form, rng, rows, weight, size):
    """For normal_means: the variances are one over the sample size and over the prior weight."""
    covariances = []
    for low, high in ((1, size), (LIGHTEST, weight)):
        first, second = 1 / (_mostly_large(rng, low, high, rows) * rng.uniform(0.1, 1, (2, rows)))
        covariances.append([first, rng.uniform(-0.9, 0.9, rows) * np.sqrt(first * second), second])
    spread = np.sqrt(np.minimum(covariances[1][0], covariances[1][2]))
    level, *noise = rng.uniform(-1, 1, (5, rows))
    means = [level + 10 * spread * z for z in noise[:2]]

    def values(distance):
        data = [level + spread * (10 * noise[2] + 50 * distance * z) for z in (noise[3], -noise[3])]
        return dict(
            zip(form.arguments, [*data, *covariances[0], *means, *covariances[1]], strict=True)
        )

    return values


def hard_cases(form, estimate, weight, size, rows, seed=0):
    """Columns of arguments. Most rows are tuned, with `estimate`, to a Bayes factor near one."""
    rng = np.random.default_rng([seed, int(weight), int(size)])
    path = (_conjugate_path if form.full else _normal_path)(form, rng, rows, weight, size)
    others = log_uniform(rng, LIGHTEST, weight, (len(form.arguments), rows))

    def columns(distance):
        values = path(distance)
        return [values.get(x, other) for x, other in zip(form.arguments, others, strict=True)]

    low, high = np.zeros(rows), np.ones(rows)
    sign = np.sign(estimate(*columns(low)))
    crosses = (sign != np.sign(estimate(*columns(high)))) & (rng.random(rows) < 0.8)
    for _ in range(40):
        middle = (low + high) / 2
        same = np.sign(estimate(*columns(middle))) == sign
        low, high = np.where(same, middle, low), np.where(same, high, middle)
    return columns(np.where(crosses, low, rng.choice([0, 1e-4, 1e-2, 1], rows)))


def reference(comparison, form, columns):
    """log B01 at the exact value of each double, or NaN where the prior does not exist."""

    def value(row):
        values = dict(zip((x.name for x in form.arguments), map(Fraction, row), strict=True))
        try:
            return float(comparison.bayes_factor(form.method, values, digits=18).log)
        except (ImproperPriorError, UndefinedPriorError):
            return np.nan

    return np.array([value(row) for row in np.transpose(np.broadcast_arrays(*columns)).tolist()])


def errors(values, expected):
    """The error over max(1, |value|). It is infinite where only one of the two is NaN."""
    relative = np.abs(values - expected) / np.maximum(1, np.abs(expected))
    return np.where(np.isnan(values) & np.isnan(expected), 0, np.nan_to_num(relative, nan=np.inf))


def distinct_forms(formulas):
    """Each closed form with the name of its log Bayes factor, unless it repeats an earlier one."""
    own = {entry.function.name for entry in program.build(formulas).distinct}
    named = ((form, f"log_bf01_{form.method.replace('-', '_')}") for form in formulas.closed_forms)
    return [(form, function) for form, function in named if function in own]
