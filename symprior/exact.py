"""Reading a user's value as an exact rational. Needs no SymPy."""

import numbers
import re
from decimal import Decimal
from fractions import Fraction
from typing import Any, TypeAlias

from gmpy2 import mpq, mpz

from symprior import limits
from symprior.errors import InputError

Rational: TypeAlias = Any  # gmpy2.mpq

DASHES = str.maketrans(dict.fromkeys("−–—‐‑‒", "-"))
_DECIMAL = re.compile(r"([-+]?)(?=\.?[0-9])([0-9]*)\.?([0-9]*)(?:[eE]([-+]?[0-9]{1,9}))?")
_POWER = re.compile(r"([0-9]{1,9})(?:\^|\*\*)\(?(-?[0-9]{1,9})\)?")


def rational(value: object, name: str = "the value") -> Rational:
    """Return `value` exactly. A float means its shortest decimal; text may be 1/3, 1e-6 or 10^9."""
    if type(value) is int or type(value) is Fraction or type(value) is mpq:
        return mpq(value)
    if isinstance(value, numbers.Rational) and not isinstance(value, bool):
        return mpq(int(value.numerator), int(value.denominator))
    if isinstance(value, str | numbers.Real | Decimal):
        text = str(value)
        top, slash, bottom = (text if text.isascii() else text.translate(DASHES)).partition("/")
        numerator, denominator = _number(top, name), _number(bottom, name) if slash else 1
        if numerator is not None and denominator:
            return numerator / denominator
    raise InputError(f"{name} is {value!r:.60}, which is not a number such as 12, 0.5, 1/3 or 1e-6")


def _number(text: str, name: str) -> Rational | None:
    text = text.strip()
    if len(text) < 100 and text.isascii() and text.isdigit():
        return mpq(int(text))
    if match := _DECIMAL.fullmatch(text):
        sign, whole, fraction, power = match.groups()
        digits, base, exponent = sign + whole + fraction, 10, int(power or 0) - len(fraction)
    elif match := _POWER.fullmatch(text):
        digits, base, exponent = "1", int(match[1]), int(match[2])
    else:
        return None
    if max(len(digits), abs(exponent) * len(str(base - 1))) > limits.NUMBER_DIGITS:
        raise InputError(f"{name} has more than {limits.NUMBER_DIGITS:,} digits, the limit")
    return mpz(digits.lstrip("+"), 10) * mpq(base) ** exponent if base or exponent > 0 else None
