"""Private mpmath contexts, so that the caller's precision is neither read nor changed."""

import threading
from typing import Any, TypeAlias

import mpmath

Context: TypeAlias = Any  # an mpmath context
Real: TypeAlias = Any  # an mpmath number

# mpmath's caches of constants are global, and can be read while half updated.
MPMATH_LOCK = threading.RLock()
_local = threading.local()


def context(bits: int) -> Context:
    """Return this thread's floating-point context of at least `bits` bits."""
    return _cached(mpmath.MPContext, bits)


def interval_context(bits: int) -> Context:
    """Return this thread's interval context of at least `bits` bits."""
    return _cached(mpmath.ctx_iv.MPIntervalContext, bits)


def bits_for(digits: int) -> int:
    return digits * 10 // 3 + 16


def public(number: Real) -> Real:
    """Return `number` as an ordinary `mpmath.mpf`, with all of its bits."""
    raw = mpmath.libmp.from_float(number) if isinstance(number, float) else number._mpf_
    return mpmath.mp.make_mpf(raw)


def _cached(kind: type, bits: int) -> Context:
    # A context takes a millisecond to build, so precisions are rounded up to four an octave.
    step = max(32, 1 << max(bits.bit_length() - 3, 0))
    key = kind, -(-bits // step) * step
    contexts = _local.__dict__.setdefault("contexts", {})
    if key not in contexts:
        contexts[key] = kind()
    contexts[key].prec = key[1]
    return contexts[key]
