"""The targets. Each is a module here, with `render(program) -> {file name: text}`."""

from importlib import import_module
from importlib.resources import files
from string import Template
from typing import TYPE_CHECKING

from symprior.errors import InputError, suggestion

if TYPE_CHECKING:
    from symprior.codegen.program import Program

TARGETS = ("numpy", "numba", "c", "r", "jax", "stan")


def render(program: "Program", target: str) -> dict[str, str]:
    if target not in TARGETS:
        hint = suggestion(str(target), TARGETS) or f"; the targets are {', '.join(TARGETS)}"
        raise InputError(f"{target} is not a target{hint}")
    rendered: dict[str, str] = import_module(f"{__name__}.{target}").render(program)
    return rendered


def template(file: str, **fields: str) -> str:
    """The fixed part of a target's output, with its fields filled in."""
    source = files(__name__).joinpath("templates", f"{file}.in").read_text(encoding="utf-8")
    return Template(source).substitute(fields)
