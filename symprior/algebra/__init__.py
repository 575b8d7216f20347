"""Expressions: reading, evaluating and printing them. Nothing here knows any statistics."""
