"""Code generation: stabilise the formulas, lower them to one representation, and print it."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from symprior.codegen import targets
from symprior.codegen.output import write_files
from symprior.codegen.targets import TARGETS

if TYPE_CHECKING:
    from symprior.derive.closed_form import Formulas

__all__ = ["TARGETS", "compile_function", "generate"]

# The functions import what needs SymPy, so that `symprior generate --help` does not pay for it.


def generate(formulas: "Formulas", target: str, out: Path) -> tuple[Path, ...]:
    """Write the code for `target` into the folder `out`, and return the files' paths."""
    from symprior.codegen import program

    return write_files(targets.render(program.build(formulas), target), Path(out))


def compile_function(formulas: "Formulas", method: str) -> Callable[..., Any]:
    """The Numba `log_bf01` of `method`. Its source and its machine code are kept on disk."""
    from symprior.codegen import compiled, program

    functions = program.bayes_factor_only(formulas, method)
    module = compiled.load(targets.render(functions, "numba"))
    function: Callable[..., Any] = getattr(module, functions.entries[0].function.name)
    return function
