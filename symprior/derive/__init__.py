"""Symbolic derivations: information, conditioning, projection and closed-form Bayes factors."""
