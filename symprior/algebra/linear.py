"""Linear algebra: symbolic for covariance matrices, and multiprecision for finding structure."""

from collections.abc import Callable, Sequence
from fractions import Fraction
from itertools import permutations

import sympy as sp

from symprior.algebra.forms import as_sympy, shorter, tidy
from symprior.algebra.precision import Context, Real

Simplifier = Callable[[sp.Expr], sp.Expr]


def decompose(
    matrix: sp.Matrix, simplify: Simplifier = shorter
) -> tuple[sp.ImmutableMatrix, tuple[sp.Expr, ...]]:
    """Return (U, d) with U matrix U' = diag(d) and U unit lower triangular."""
    size = matrix.rows
    rows, whitening = matrix.tolist(), sp.eye(size).tolist()
    for k in range(size):
        for i in range(k + 1, size):
            if rows[i][k] != 0:
                ratio = simplify(rows[i][k] / rows[k][k])
                for table, columns in ((rows, range(k + 1, size)), (whitening, range(k + 1))):
                    for j in columns:
                        if table[k][j] != 0:
                            table[i][j] = simplify(table[i][j] - ratio * table[k][j])
    return sp.ImmutableMatrix(whitening), tuple(rows[k][k] for k in range(size))


def inverse(matrix: sp.Matrix, simplify: Simplifier = shorter) -> sp.ImmutableMatrix:
    """Invert a positive definite matrix."""
    whitening, pivots = decompose(matrix, simplify)
    product = whitening.T * sp.diag(*(1 / pivot for pivot in pivots)) * whitening
    return sp.ImmutableMatrix(product.applyfunc(simplify))


def determinant(matrix: sp.Matrix) -> sp.Expr:
    """Expand a small determinant, and eliminate in a larger one, factoring where that is quick."""
    if matrix.rows <= 2 or (matrix.rows == 3 and not matrix.is_upper and not matrix.is_lower):
        terms = (
            sp.LeviCivita(*order) * sp.Mul(*(matrix[i, j] for i, j in enumerate(order)))
            for order in permutations(range(matrix.rows))
        )
        return tidy(sp.Add(*terms))
    rows = matrix.tolist()
    index = next((i for i, row in enumerate(rows) if row[0] != 0), None)
    if index is None:
        return sp.S.Zero
    pivot = rows.pop(index)
    minor = [
        [tidy(x - row[0] / pivot[0] * y, 200) for x, y in zip(row[1:], pivot[1:], strict=True)]
        for row in rows
    ]
    return (-1) ** index * pivot[0] * determinant(sp.Matrix(minor))


def row_basis(mp: Context, rows: Sequence[Sequence[Real]]) -> tuple[list[int], list[list[Real]]]:
    """Pick the first independent rows, and write every row in terms of them.

    The entries are taken to be good to half of the working precision.
    """
    negligible = mp.ldexp(1, -mp.prec // 3)
    chosen: list[int] = []
    pivots: list[tuple[int, list[Real], list[Real]]] = []  # column, reduced row, its recipe
    recipes = []
    for index, original in enumerate(rows):
        row, recipe = list(original), [mp.zero] * len(chosen)
        scale = max([mp.one, *map(abs, row)])
        for column, pivot, pivot_recipe in pivots:
            if ratio := row[column]:
                row = [x - ratio * y if y else x for x, y in zip(row, pivot, strict=True)]
                for k, weight in enumerate(pivot_recipe):
                    recipe[k] += ratio * weight
        largest, column = max(((abs(x), k) for k, x in enumerate(row)), default=(0, 0))
        if largest > negligible * scale:
            lead = row[column]
            pivots.append((column, [x / lead for x in row], [-x / lead for x in [*recipe, -1]]))
            recipe = [mp.zero] * len(chosen) + [mp.one]
            chosen.append(index)
        recipes.append(recipe)
    return chosen, [recipe + [mp.zero] * (len(chosen) - len(recipe)) for recipe in recipes]


def log_abs_determinant(mp: Context, matrix: Sequence[Sequence[Real]]) -> Real:
    """Eliminate with row pivoting. Unlike `mp.det`, this takes no tiny pivot for zero."""
    rows, total = [list(row) for row in matrix], mp.one
    while rows:
        pivot = rows.pop(max(range(len(rows)), key=lambda i: abs(rows[i][0])))
        total *= pivot[0]
        if not pivot[0]:
            break
        rows = [
            [x - row[0] / pivot[0] * y for x, y in zip(row[1:], pivot[1:], strict=True)]
            if row[0]
            else row[1:]
            for row in rows
        ]
    return mp.log(abs(total))


def log_volume(mp: Context, vectors: Sequence[Sequence[Real]]) -> Real:
    """Return the log of the volume that `vectors` span."""
    return log_abs_determinant(mp, [[mp.fdot(u, v) for v in vectors] for u in vectors]) / 2


def small_rational(mp: Context, number: Real) -> sp.Rational | None:
    """Return the fraction with a small denominator that `number` is, if there is one."""
    if not abs(number) < 1e9:
        return None
    guess = Fraction(float(number)).limit_denominator(10_000)
    close = abs(number * guess.denominator - guess.numerator) < mp.ldexp(1, -mp.prec // 4)
    return as_sympy(guess) if close else None
