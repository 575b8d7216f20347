"""Testing Hardy-Weinberg equilibrium on genotype counts. Nothing imported here needs SymPy."""

from symprior.hwe.arrays import log_bayes_factor

__all__ = ["log_bayes_factor"]
