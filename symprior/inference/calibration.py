"""Choosing a prior's weight so that an imaginary sample has a stated Bayes factor."""

from collections.abc import Iterable, Mapping

import sympy as sp

from symprior import limits
from symprior.algebra.deadline import within
from symprior.errors import InputError, UnsupportedError
from symprior.inference.kernels import simplified
from symprior.verify import read
from symprior.verify.facts import Region, Statement
from symprior.verify.functions import familiar, substitute


def in_terms_of_weight(
    formula: sp.Expr, values: Mapping[str, object], weight: str = "M"
) -> sp.Expr:
    """Put counts, and hyperparameters such as "M/3", into a Bayes factor, and cancel its gammas."""
    given = {sp.Symbol(name): read.expression(value) for name, value in values.items()}
    if missing := sorted(map(str, formula.free_symbols - {*given, sp.Symbol(weight)})):
        raise InputError(f"no value is given for {', '.join(missing)}")
    positive = Region((Statement(sp.Symbol(weight), ">"),))
    reduced = within(limits.CHECK_SECONDS, lambda: simplified(substitute(formula, given), positive))
    if reduced is None:
        raise UnsupportedError("the sample is too large to reduce its Bayes factor to a formula")
    return sp.factor(reduced) if reduced.is_rational_function() else familiar(reduced, True)


def calibrate(
    formula: sp.Expr,
    values: Mapping[str, object],
    conditions: Iterable[sp.Rel] = (),
    *,
    weight: str = "M",
    target: object = 1,
) -> list[sp.Expr]:
    """Return, exactly and in order, every weight above 0 at which the Bayes factor is `target`.

    Args:
        formula: The Bayes factor, from `bayes_factor_formula`.
        values: The imaginary sample, and the hyperparameters in terms of the weight.
        conditions: Those of the compatible prior; a weight that breaks one is left out.
    """
    x = sp.Symbol(weight)
    gap = in_terms_of_weight(formula, values, weight) - read.expression(target)
    top = sp.cancel(gap).as_numer_denom()[0].as_poly(x)
    if top is None or not all(coefficient.is_Rational for coefficient in top.coeffs()):
        raise UnsupportedError(f"the Bayes factor is not a ratio of polynomials in {weight}")
    if top.is_zero:
        raise InputError(f"the Bayes factor is {target} at every weight")
    if top.degree() > 60:
        raise UnsupportedError("the imaginary sample is too large; it is meant to be minimal")
    given = {sp.Symbol(name): read.expression(value) for name, value in values.items()}
    needs = [condition.xreplace(given) for condition in conditions]
    roots = dict.fromkeys(top.real_roots(radicals=False))
    return [root for root in roots if root > 0 and all(need.subs(x, root) for need in needs)]
