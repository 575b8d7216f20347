"""The strategies for giving the submodel its prior."""

from collections.abc import Callable
from dataclasses import dataclass

import sympy as sp

from symprior.algebra.forms import Names
from symprior.derive import approximation, conditioning, given, narrative
from symprior.derive.embedding import ConjugatePrior
from symprior.derive.kernel import Kernel
from symprior.derive.projection_density import projection_density
from symprior.derive.steps import Step
from symprior.errors import InputError, suggestion
from symprior.model.nesting import Nested
from symprior.reference import fitting, general_conjugate, predictive, projection_prior
from symprior.reference.problem import Problem
from symprior.reference.result import Estimate


@dataclass(frozen=True)
class Method:
    """`conjugate` is tried first; failing that `kernel`, `fit` or `numerical`, in that order."""

    title: str
    summary: str
    conjugate: Callable[[Nested, Names], ConjugatePrior | None]
    kernel: Callable[[Nested], Kernel] | None = None  # the prior up to a constant
    fit: fitting.Fit | None = None  # a conjugate block's hyperparameters, numerically
    numerical: Callable[[Problem], Estimate] | None = None
    density: Callable[[Nested], sp.Expr | None] | None = None  # of a prior that has no name
    explain: Callable[[Nested], list[Step]] = lambda _: []


METHODS = {
    "uc": Method(
        "Usual conditioning",
        "Condition the prior on the constraint, or on the natural parameters' affine constraints.",
        conditioning.usual_conditioning,
        kernel=conditioning.usual_kernel,
        explain=narrative.usual_conditioning,
    ),
    "jc": Method(
        "Jeffreys conditioning",
        "Restrict the prior to the submodel, and multiply by the ratio of the Jeffreys priors.",
        conditioning.jeffreys_conditioning,
        kernel=conditioning.jeffreys_kernel,
        explain=narrative.jeffreys_conditioning,
    ),
    "kl": Method(
        "The KL-projection prior",
        "Take the law of the KL projection under the prior.",
        approximation.projection_law,
        numerical=projection_prior.kl_bayes_factor,
        density=projection_density,
        explain=narrative.projection_prior,
    ),
    "klca": Method(
        "Conjugate approximation by moments",
        "Match the mean and spread that the projection prior gives to the mean parameter.",
        approximation.moment_approximation,
        numerical=general_conjugate.moment_bayes_factor,
        explain=narrative.moment_approximation,
    ),
    "klca-exact": Method(
        "Closest conjugate prior",
        "Match the projection prior's means of the natural parameter and the log normaliser.",
        approximation.exact_approximation,
        fit=fitting.match_expectations,
        numerical=general_conjugate.closest_bayes_factor,
    ),
    "delta": Method(
        "The intrinsic-discrepancy prior",
        "Take the law of whichever directed KL projection attains the smaller divergence.",
        approximation.discrepancy_law,
        numerical=projection_prior.delta_bayes_factor,
        explain=narrative.discrepancy_prior,
    ),
    "predictive": Method(
        "Best predictive conjugate prior",
        "Take the conjugate prior that best predicts data drawn from the full model.",
        approximation.exact_approximation,
        fit=predictive.match_predictions,
        numerical=general_conjugate.predictive_bayes_factor,
    ),
    "given": Method(
        "The given prior",
        "Take submodel_prior as typed.",
        given.given_prior,
        kernel=given.given_kernel,
    ),
}


def method_named(name: str) -> Method:
    if name not in METHODS:
        mend = suggestion(str(name), METHODS) or f"; there are {', '.join(METHODS)}"
        raise InputError(f"{name} is not a method{mend}")
    return METHODS[name]
