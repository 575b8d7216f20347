"""The optional libraries, and how to get one that is missing."""

from importlib.util import find_spec

from symprior.errors import UnsupportedError

_EXTRAS = {
    "polars": "genetics",
    "charset_normalizer": "genetics",
    "cyvcf2": "genetics",
    "matplotlib": "plot",
}


def require(*libraries: str) -> None:
    """Give the command that installs the first of `libraries` that is not there."""
    for library in libraries:
        if find_spec(library) is None:
            extra = _EXTRAS[library]
            raise UnsupportedError(
                f'this needs {library}: pip install "symprior[{extra}]",'
                f' or in a clone pip install ".[{extra}]"'
            )
