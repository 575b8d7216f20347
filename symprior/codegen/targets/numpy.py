"""NumPy: whole-array arithmetic, on blocks of rows that stay in the processor's cache."""

from symprior.codegen.program import Entry, Program
from symprior.codegen.targets import python

SYNTAX = python.syntax(
    "numpy",
    "np",
    {
        "fast_log": "np.log({})",
        "log": "np.log({})",
        "rounded": "{}",
        **{name: f"special.{name}({{}})" for name in ("gamma", "digamma")},
    },
)


def render(program: Program) -> dict[str, str]:
    return python.render_with_support(program, SYNTAX, "", _kernel)


def _kernel(entry: Entry) -> tuple[list[list[str]], list[str], list[str]]:
    if not entry.tables:
        return [], [], []
    steps, indices = entry.tables.steps, entry.tables.indices
    return [], [], [f"Kernel(_{steps.name}, {len(steps.results)})", f"_{indices.name}"]
