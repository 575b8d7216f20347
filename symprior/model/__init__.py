"""Declaring a comparison: families, statements, the model file and the submodel's range."""
