"""Compatible priors and Bayes factors for nested models, derived symbolically."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from symprior.errors import (
    ImproperPriorError,
    InputError,
    ModelError,
    SympriorError,
    UndefinedPriorError,
    UnsupportedError,
)

__version__ = "0.1.0"

if TYPE_CHECKING:
    from symprior.comparison import Comparison, load
    from symprior.model.families import define_family
    from symprior.verify import check, check_number

# Importing SymPy takes 0.3 s, which `symprior --help` and a genotype scan should not pay.
_LAZY = {
    "Comparison": "symprior.comparison",
    "load": "symprior.comparison",
    "define_family": "symprior.model.families",
    "check": "symprior.verify",
    "check_number": "symprior.verify",
}

__all__ = [
    "Comparison",
    "ImproperPriorError",
    "InputError",
    "ModelError",
    "SympriorError",
    "UndefinedPriorError",
    "UnsupportedError",
    "check",
    "check_number",
    "define_family",
    "load",
]


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'symprior' has no attribute {name!r}")
    return getattr(import_module(_LAZY[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
