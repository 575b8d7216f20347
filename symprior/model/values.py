"""Reading the values that a user gives for data and constants."""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from typing import Any

import sympy as sp

from symprior.errors import InputError, suggestion
from symprior.exact import Rational, rational


class MissingValueError(InputError):
    def __init__(self, names: Sequence[str]) -> None:
        super().__init__(names)
        self.names = names

    def __str__(self) -> str:
        return f"no value is given for {listing(self.names)}"


def read_values(
    values: Mapping[Any, Any],
    needed: Sequence[str],
    known: Sequence[str],
    optional: Container[str] = (),
) -> list[Rational]:
    """Return the exact values of the `needed` names, and None for `optional` ones left out.

    A key that is no name but the stem of several, such as x for x1, x2, x3, takes a vector or one
    value for them all. A name's own value overrides its stem's.
    """
    if not isinstance(values, Mapping):
        raise InputError("values must be a mapping from names to numbers, such as dict(x=3, n=10)")
    if len(values) == len(needed) and all(name in values for name in needed):
        return [rational(values[name], name) for name in needed]
    found: dict[str, Any] = {}
    for key, value in values.items():
        name = key.name if isinstance(key, sp.Symbol) else str(key)
        if name in known:
            found[name] = value
        else:
            found = _vector(name, value, known) | found
    if missing := [name for name in needed if name not in found and name not in optional]:
        raise MissingValueError(missing)
    return [rational(found[name], name) if name in found else None for name in needed]


def listing(names: Sequence[object]) -> str:
    shown = names if len(names) <= 12 else [*names[:8], "...", names[-1]]
    return ", ".join(map(str, shown))


def _vector(stem: str, value: Any, known: Sequence[str]) -> dict[str, Any]:
    pattern = re.compile(re.escape(stem) + r"_?[0-9][0-9_]*" if stem[-1:].isalpha() else "(?!)")
    names = [name for name in known if name.startswith(stem) and pattern.fullmatch(name)]
    if not names:
        stems = [name.rstrip("0123456789_") for name in known]
        mend = suggestion(stem, [*known, *stems]) or f"; they are {listing(known)}"
        raise InputError(f"{stem} is not among the model's data and constants{mend}")
    items = _items(value)
    if items is None:
        return dict.fromkeys(names, value)
    if len(items) != len(names):
        raise InputError(
            f"{stem} has {len(items)} values, but needs {len(names)}: {listing(names)}"
        )
    return dict(zip(names, items, strict=True))


def _items(value: Any) -> list[Any] | None:
    """Flatten a vector or a table by rows; a single value gives None."""
    if isinstance(value, str):
        return value.strip("[]() ").split(",") if "," in value else None
    if not isinstance(value, Iterable) or getattr(value, "ndim", 1) == 0:
        return None
    return [item for entry in value for item in _items(entry) or [entry]]
