"""Ready-made comparisons: model files, and builders for those that come in any size."""

from collections.abc import Callable
from inspect import signature
from pathlib import Path
from typing import Any

from symprior import limits
from symprior.catalogue import sized
from symprior.errors import InputError, UnsupportedError

_FOLDER = Path(__file__).parent
_BUILDERS: dict[str, Callable[..., dict[str, Any]]] = {
    "hardy_weinberg": sized.hardy_weinberg,
    "independence": sized.independence,
    "independence_2x3": sized.independence,
    "proportions": sized.proportions,
    "two_proportions": sized.proportions,
    "poisson_rates": sized.poisson_rates,
    "exponential_rates": sized.exponential_rates,
}
_ALIASES = {"independence": "independence_2x3", "proportions": "two_proportions"}


def names() -> list[str]:
    return sorted(path.stem for path in _FOLDER.glob("*.toml"))


def path(name: str) -> Path | None:
    """Return the file of a catalogue model, or None if `name` is not one."""
    name = _ALIASES.get(name, name)
    return _FOLDER / f"{name}.toml" if name in names() else None


def sizes(name: str) -> dict[str, int]:
    """Return the sizes that a model takes, with the values that its file has."""
    parameters = signature(_BUILDERS[name]).parameters if name in _BUILDERS else {}
    return {size: parameter.default for size, parameter in parameters.items()}


def resized(name: str, wanted: dict[str, int]) -> dict[str, Any]:
    """Return the fields of a model file at another size, or none if the file has that size."""
    own = sizes(name)
    for size, value in wanted.items():
        if size not in own:
            takes = f"it takes {' and '.join(own)}" if own else "it has no size"
            raise InputError(f"{name} does not take {size}; {takes}")
        if not hasattr(value, "__index__") or value < 2:
            raise InputError(f"{size} must be a whole number, at least 2, not {value!r}")
        if value > limits.SIZE:
            raise UnsupportedError(f"{size} is {value}; the limit is {limits.SIZE}")
    return {} if own | wanted == own else _BUILDERS[name](**wanted)
