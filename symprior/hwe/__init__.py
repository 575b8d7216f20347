"""Testing Hardy-Weinberg equilibrium on genotype counts."""
