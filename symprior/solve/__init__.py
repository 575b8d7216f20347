"""Putting derivations and numerics together, one method at a time."""
