"""Bayes's theorem over a finite set of hypotheses or models."""

from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import sympy as sp

from symprior.algebra import printing
from symprior.algebra.precision import bits_for, context, public
from symprior.errors import InputError, UndefinedPriorError
from symprior.exact import rational
from symprior.verify import read


@dataclass(frozen=True, eq=False)
class Posterior(Mapping[Hashable, Any]):
    """The probability of each hypothesis given the data, and the data's `marginal` probability."""

    probabilities: dict[Hashable, Any]
    marginal: Any

    def __getitem__(self, hypothesis: Hashable) -> Any:
        return self.probabilities[hypothesis]

    def __iter__(self) -> Iterator[Hashable]:
        return iter(self.probabilities)

    def __len__(self) -> int:
        return len(self.probabilities)

    def _repr_latex_(self) -> str:
        rows = (
            rf"P(\text{{{printing.escape_latex(str(name))}}} \mid \text{{data}})"
            rf" &= {printing.latex(sp.S(p))}"
            for name, p in self.items()
        )
        return r"$$\begin{aligned}" + r" \\ ".join(rows) + r"\end{aligned}$$"


def posterior(prior: Mapping[Hashable, object], likelihood: Mapping[Hashable, object]) -> Posterior:
    """Return exact posterior probabilities: Fractions, or SymPy expressions if need be.

    Values are numbers or expressions. The prior's may be any weights, and are scaled to sum to one.

    >>> posterior({"AA": "1/3", "Aa": "2/3"}, {"AA": 1, "Aa": "(1/2)^3"})["AA"]
    Fraction(4, 5)
    """
    _require_same(prior, likelihood, "likelihood")
    weights = {name: _weight(value, f"the prior of {name}") for name, value in prior.items()}
    joint = {
        name: weight * _weight(likelihood[name], f"the likelihood of {name}")
        for name, weight in weights.items()
    }
    total, evidence = sp.Add(*weights.values()), sp.Add(*joint.values())
    if total == 0:
        raise InputError("the prior gives no weight to any hypothesis")
    if evidence == 0:
        raise UndefinedPriorError(
            "the data are impossible under every hypothesis that the prior allows"
        )
    shares = {name: _plain(value / evidence) for name, value in joint.items()}
    return Posterior(shares, _plain(evidence / total))


def model_probabilities(
    bayes_factors: Mapping[Hashable, Any],
    prior: Mapping[Hashable, object] | None = None,
    digits: int = 15,
) -> Posterior:
    """Return posterior model probabilities, as mpmath numbers that cannot underflow.

    Args:
        bayes_factors: For each model, its Bayes factor against one common model (1 for that one):
            a number, or a result of `bayes_factor`.
        prior: The models' prior weights; equal by default.
        digits: The precision of the arithmetic. The results are no better than the Bayes factors.
    """
    prior = dict.fromkeys(bayes_factors, 1) if prior is None else prior
    _require_same(prior, bayes_factors, "Bayes factor")
    mp = context(bits_for(digits))

    def number(value: Any, name: str) -> Any:
        value = getattr(value, "value", value)
        if not hasattr(value, "_mpf_") or isinstance(value, sp.Basic):
            exact = rational(value, name)
            value = mp.mpf(int(exact.numerator)) / int(exact.denominator)
        if not 0 <= value < mp.inf:
            raise InputError(f"{name} is {value}, but must be finite and not negative")
        return mp.mpf(value)

    weights = {name: number(value, f"the prior of {name}") for name, value in prior.items()}
    joint = {
        name: weight * number(bayes_factors[name], f"the Bayes factor of {name}")
        for name, weight in weights.items()
    }
    if not (evidence := mp.fsum(joint.values())):
        raise InputError("no model has both prior weight and a Bayes factor above 0")
    shares = {name: public(value / evidence) for name, value in joint.items()}
    return Posterior(shares, public(evidence / mp.fsum(weights.values())))


def _require_same(
    prior: Mapping[Hashable, object], other: Mapping[Hashable, object], kind: str
) -> None:
    for name in (*prior, *other):
        if name not in prior or name not in other:
            raise InputError(f"{name} has no {kind if name in prior else 'prior probability'}")


def _weight(value: object, name: str) -> sp.Expr:
    weight = read.expression(value)
    if weight.is_negative:
        raise InputError(f"{name} is {value}, but cannot be negative")
    return weight


def _plain(value: sp.Expr) -> Any:
    return Fraction(value.p, value.q) if value.is_Rational else sp.together(value)
