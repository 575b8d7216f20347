"""The errors that symprior raises on purpose."""

from collections.abc import Iterable
from difflib import get_close_matches


class SympriorError(Exception):
    """Base of every error that symprior raises on purpose."""


class InputError(SympriorError, ValueError):
    """A value, an expression or a file is not valid."""


class ModelError(InputError):
    """A declaration does not describe a model with a submodel inside it."""


class UnsupportedError(SympriorError):
    """The request makes sense, but is outside the supported class or past a stated limit."""


class ImproperPriorError(SympriorError):
    """The prior does not integrate."""


class UndefinedPriorError(SympriorError):
    """The prior does not exist, for want of a moment or a conjugate family."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """Return ': did you mean X?' for the known word nearest to `word`, or else nothing."""
    by_case = {name.lower(): name for name in known}
    matches = get_close_matches(word.lower(), by_case, n=1, cutoff=0.65)
    return f": did you mean {by_case[matches[0]]}?" if matches else ""
