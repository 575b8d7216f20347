"""One part of a comparison with values for its data and constants."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

import sympy as sp
from gmpy2 import mpq

from symprior.algebra.evaluate import EXACT, IrrationalError, multiprecision, record
from symprior.algebra.forms import Names
from symprior.algebra.precision import Context, Real, bits_for, context
from symprior.derive.embedding import Embedding
from symprior.derive.marginal import log_full_evidence
from symprior.exact import Rational
from symprior.model.nesting import Nested


@dataclass(frozen=True)
class Problem:
    nested: Nested
    values: dict[sp.Symbol, Rational]
    digits: int

    def context(self, digits: int) -> Context:
        """Return a context with `digits` to spare after log gammas of the values have cancelled."""
        largest = max((int(abs(x)).bit_length() for x in self.values.values()), default=0)
        return context(bits_for(digits) + 2 * largest + 32)

    def numbers(
        self, expressions: Iterable[sp.Expr], mp: Context, names: Names | None = None
    ) -> list[Real]:
        arithmetic = multiprecision(mp)
        tape = record(list(self.values), expressions, names.definitions.items() if names else ())
        return tape.over(arithmetic)([arithmetic.number(x) for x in self.values.values()])

    def floats(self, expressions: Iterable[sp.Expr]) -> list[float]:
        return [float(x) for x in self.numbers(expressions, self.context(20))]

    def rationals(self, expressions: Iterable[sp.Expr]) -> list[Rational] | None:
        try:
            return record(list(self.values), expressions).over(EXACT)(list(self.values.values()))
        except IrrationalError:
            return None

    def sizes(self) -> list[tuple[sp.Expr, float]]:
        sizes = [sample.size for block in self.nested.full.blocks for sample in block.samples]
        return list(zip(sizes, self.floats(sizes), strict=True))

    @property
    def has_data(self) -> bool:
        return bool(self.nested.full.gaussian.rows) or any(size for _, size in self.sizes())

    def with_no_empty_sample(self) -> "Problem":
        """Give each empty sample a vanishing size, so that weights by size take their limits."""
        tiny = mpq(1, 10 ** (self.digits + 10)) if self.has_data else mpq(1)
        empty = [size for size, value in self.sizes() if not value]
        added = {min(size.free_symbols, key=str): tiny for size in empty if size.free_symbols}
        return replace(self, values=self.values | added)

    def log_full_evidence(self, mp: Context) -> Real:
        """Return the log of the prior mean of the full model's likelihood kernel."""
        names = Names(self.nested.declaration.order)
        return self.numbers([log_full_evidence(self.nested.full, names)], mp, names)[0]

    def log_bayes_factor(self, embedding: Embedding, log_null_evidence: Real, mp: Context) -> Real:
        """Complete log B01, given the log prior mean of the kernel in the submodel's own atoms."""
        return (
            log_null_evidence
            + self.numbers([embedding.log_constant], mp)[0]
            - self.log_full_evidence(mp)
        )
