"""Stated limits. Input past one is refused at once; docs/limits.md lists them."""

FILE_BYTES = 1_000_000
EXPRESSION_CHARACTERS = 20_000
NESTING_DEPTH = 40
EXPONENT = 1_000
NUMBER_DIGITS = 12_000
EXPANDED_TERMS = 20_000
CELLS = 1_000
DIGITS = 10_000
