"""Solving easy equations. Unlike `sympy.solve`, this gives up at once on hard ones."""

from collections.abc import Callable, Sequence

import sympy as sp
from sympy.solvers.solveset import NonlinearError

from symprior.algebra.forms import shorter, tidy
from symprior.algebra.size import is_small


def solve_equations(
    equations: Sequence[sp.Expr],
    unknowns: Sequence[sp.Symbol],
    accept: Callable[[sp.Symbol, sp.Expr], bool],
) -> dict[sp.Symbol, sp.Expr] | None:
    """Solve equation = 0 for one unknown at a time, or else as a linear system.

    A root is kept if it is the only one that `accept` takes.
    """
    solution: dict[sp.Symbol, sp.Expr] = {}
    while open_ := [x for x in unknowns if x not in solution]:
        current = [equation.xreplace(solution) for equation in equations]
        current = [equation for equation in current if equation.has_free(*open_)]
        found = _solve_one(current, open_, accept) or _solve_linear(current, open_)
        if not found:
            return None
        solution |= found
    return solution


def _solve_one(
    equations: Sequence[sp.Expr],
    unknowns: Sequence[sp.Symbol],
    accept: Callable[[sp.Symbol, sp.Expr], bool],
) -> dict[sp.Symbol, sp.Expr]:
    for equation in sorted(equations, key=sp.count_ops):
        present = [x for x in unknowns if equation.has_free(x)]
        if len(present) == 1:
            kept = [root for root in roots(equation, present[0]) if accept(present[0], root)]
            if len(kept) == 1:
                return {present[0]: shorter(kept[0])}
    return {}


def _numerator(equation: sp.Expr) -> sp.Expr | None:
    return tidy(equation).as_numer_denom()[0] if is_small(equation) else None


def roots(equation: sp.Expr, x: sp.Symbol) -> list[sp.Expr]:
    """Find the roots of factors that are at most quadratic in one invertible function of x."""
    found = []
    for factor in sp.Mul.make_args(_numerator(equation) or sp.S.One):
        base = factor.base if factor.is_Pow else factor
        if not base.has_free(x):
            continue
        inner = [g for g in sp.Poly(base).gens if g.has_free(x)]
        polynomial = sp.Poly(base, inner[0]) if len(inner) == 1 else None
        if polynomial is None or (polynomial.degree() > 2 and polynomial.length() > 2):
            continue
        for value in _polynomial_roots([shorter(c) for c in polynomial.all_coeffs()]):
            found += _preimages(inner[0], value, x)
    return found


def _polynomial_roots(coefficients: list[sp.Expr]) -> list[sp.Expr]:
    a, b, c, order = coefficients[0], coefficients[1], coefficients[-1], len(coefficients) - 1
    if order == 1:
        return [-c / a]
    if b == 0:
        root = shorter(-c / a) ** sp.Rational(1, order)
        return [root, -root]
    return [(sign * sp.sqrt(b**2 - 4 * a * c) - b) / (2 * a) for sign in (1, -1)] * (order == 2)


def _preimages(function: sp.Expr, value: sp.Expr, x: sp.Symbol) -> list[sp.Expr]:
    if function == x:
        return [value]
    if isinstance(function, sp.exp | sp.log):
        return roots(function.args[0] - function.inverse()(value), x)
    if function.is_Pow and not function.exp.has_free(x):
        return roots(function.base - value ** (1 / function.exp), x)
    if function.is_Pow and not function.base.has_free(x):
        return roots(function.exp - sp.log(value) / sp.log(function.base), x)
    return []


def _solve_linear(
    equations: Sequence[sp.Expr], unknowns: Sequence[sp.Symbol]
) -> dict[sp.Symbol, sp.Expr]:
    if len(unknowns) > 4:
        return {}
    rows: list[tuple[sp.Matrix, sp.Matrix]] = []
    for equation in equations:
        try:
            row, value = sp.linear_eq_to_matrix([sp.expand(_numerator(equation) or 0)], unknowns)
        except NonlinearError:
            continue
        # Take a row only if it adds to the rank, at an arbitrary point.
        trial = sp.Matrix([r for r, _ in rows] + [row])
        arbitrary = {s: sp.prime(k + 5) for k, s in enumerate(sorted(trial.free_symbols, key=str))}
        if trial.xreplace(arbitrary).evalf().rank(lambda x: abs(x) < 1e-9) > len(rows):
            rows.append((row, value))
    if len(rows) < len(unknowns):
        return {}
    matrix, values = (sp.Matrix([pair[k] for pair in rows]) for k in (0, 1))
    solution = matrix.adjugate() * values / matrix.det(method="berkowitz")
    return dict(zip(unknowns, map(shorter, solution), strict=True))
