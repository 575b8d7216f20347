"""The model file: TOML whose keys are the arguments of `declare`."""

import tomllib
from pathlib import Path
from typing import Any

from symprior import limits
from symprior.errors import ModelError, suggestion
from symprior.model.families import scalar_family

_LISTS = ("model", "prior", "submodel", "free", "assume", "constraint", "submodel_prior")


def read_model_file(path: Path) -> dict[str, Any]:
    """Return the file's title and the arguments for `declare`."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            source = file.read(limits.FILE_BYTES + 1)
    except OSError as error:
        raise ModelError(f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ModelError("is not UTF-8 text; save it as UTF-8") from None
    if len(source) > limits.FILE_BYTES:
        raise ModelError(f"is larger than {limits.FILE_BYTES:,} bytes, the limit")
    try:
        table = tomllib.loads(source)
    except (ValueError, RecursionError) as error:
        curly = any(quote in source for quote in "“”‘’")
        mend = '; use straight quotes (")' if curly else '; a line reads key = ["...", "..."]'
        raise ModelError(f"is not valid TOML: {error}{mend}") from None
    if headers := [
        key for key, value in table.items() if isinstance(value, dict) and key != "family"
    ]:
        raise ModelError(f"remove the line [{headers[0]}]; a model file has no section headers")
    _check_keys(table, _LISTS[:3], (*_LISTS, "title", "family"))
    if not isinstance(table.get("title", ""), str):
        raise ModelError("title must be text in quotes")
    fields: dict[str, Any] = {key: _lines(table, key) for key in _LISTS}
    return fields | {"title": table.get("title", ""), "families": _families(table)}


def _families(table: dict[str, Any]) -> list[Any]:
    entries = table.get("family", [])
    if not isinstance(entries, list) or not all(isinstance(entry, dict) for entry in entries):
        raise ModelError("each family goes under a line [[family]], at the end of the file")
    required = ("statement", "log_density")
    for entry in entries:
        _check_keys(entry, required, (*required, "assume", "counts"))
    return [
        scalar_family(e["statement"], e["log_density"], _lines(e, "assume"), _lines(e, "counts"))
        for e in entries
    ]


def _check_keys(table: dict[str, Any], required: tuple[str, ...], known: tuple[str, ...]) -> None:
    for key in table:
        if key not in known:
            mend = suggestion(key, known) or f"; the keys are {', '.join(known)}"
            raise ModelError(f"{key!r} is not a key{mend}")
    for key in required:
        if key not in table:
            raise ModelError(f"the key {key} is missing")


def _lines(table: dict[str, Any], key: str) -> list[str]:
    value = table.get(key, [])
    lines = value.splitlines() if isinstance(value, str) else value
    if not isinstance(lines, list) or not all(isinstance(line, str) for line in lines):
        raise ModelError(f'{key} must be a list of text, as in {key} = ["...", "..."]')
    return [line for line in lines if line.strip()]
