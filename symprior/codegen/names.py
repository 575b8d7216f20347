"""Turning a user's text into identifiers and comments that are safe in a target."""

import keyword
import re
import sys
import unicodedata
from collections.abc import Callable, Iterable
from itertools import count

from symprior.exact import DASHES

# A generated file with one of these names would hide the module or header from its own imports.
_LIBRARIES = sys.stdlib_module_names | {"dask", "jax", "llvmlite", "numba", "numpy", "scipy"}
_HEADERS = {"features", "float", "limits", "stddef", "stdint", "stdio", "stdlib"}


def identifier(text: str, ascii_only: bool) -> str:
    """The nearest identifier: it starts with a letter, and has no doubled underscore."""
    # Python reads identifiers in NFKC form, so ϑ and θ would be one name.
    text = unicodedata.normalize("NFKD" if ascii_only else "NFKC", text)
    spell = _in_ascii if ascii_only else lambda c: c if f"a{c}".isidentifier() else "_"
    text = re.sub("__+", "_", "".join(map(spell, text))).lstrip("_")[:60]
    return text if text[:1].isalpha() and text.isidentifier() else f"v{text}"


def _in_ascii(character: str) -> str:
    if character.isascii():
        return character if character.isalnum() else "_"
    if greek := re.fullmatch(
        r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(character, "")
    ):
        word = greek[2].replace("LAMDA", "LAMBDA")
        return word.lower() if greek[1] == "SMALL" else word.title()
    if unicodedata.combining(character):
        return ""
    return f"u{ord(character):04x}" if character.isalnum() else "_"


def module_name(text: str, ascii_only: bool) -> str:
    """The stem of a model's generated files, which is also the prefix of C and Stan names."""
    name = identifier(text if text[:1].isalpha() else f"model_{text}", ascii_only).rstrip("_")
    taken = name in _LIBRARIES | _HEADERS or keyword.iskeyword(name) or name.startswith("symprior")
    return f"{name}_model" if taken else name


def comment(text: str, ascii_only: bool) -> str:
    """One line that can end no comment or docstring, in any target."""
    text = "".join(c if c.isprintable() else " " for c in text)
    if ascii_only:
        text = "".join(c if c.isascii() else _in_ascii(c) for c in text.translate(DASHES))
    text = text.replace("\\", "/").replace('"', "'")
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)|(?<=#)(?=\w)", " ", text)


class Namer:
    """Gives out distinct identifiers within one function."""

    def __init__(self, is_reserved: Callable[[str], bool], ascii_only: bool) -> None:
        self._is_reserved = is_reserved
        self._ascii_only = ascii_only
        self._taken: set[str] = set()
        self._next: dict[str, count[int]] = {}

    def keep(self, wishes: Iterable[str]) -> dict[str, str]:
        """Name each wish. Those that can stay as they are go first, so that they do stay."""
        order = sorted(wishes, key=lambda w: identifier(w, self._ascii_only) != w or self._bad(w))
        return {wish: self.fresh(wish) for wish in order}

    def fresh(self, wish: str) -> str:
        name = identifier(wish, self._ascii_only)
        stem = name.rstrip("_")
        if self._is_reserved(name):
            name = f"{stem}_"
        while self._bad(name):
            name = f"{stem}_{next(self._next.setdefault(stem, count(2)))}"
            if self._is_reserved(name):  # The target reserves a whole pattern of names.
                name = stem = f"v_{stem}"
        self._taken.add(name)
        return name

    def _bad(self, name: str) -> bool:
        return name in self._taken or self._is_reserved(name)
