"""Bayesian calculations that need no pair of nested models: hypotheses, densities, propriety."""

from symprior.inference.calibration import calibrate
from symprior.inference.densities import Density, Propriety, bayes_factor, density
from symprior.inference.hypotheses import Posterior, model_probabilities, posterior

__all__ = [
    "Density",
    "Posterior",
    "Propriety",
    "bayes_factor",
    "calibrate",
    "density",
    "model_probabilities",
    "posterior",
]
