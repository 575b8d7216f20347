"""JAX: pure functions of arrays, for jit, vmap and grad."""

from symprior.codegen import names, printer
from symprior.codegen.program import Program
from symprior.codegen.targets import python, template

SYNTAX = python.syntax(
    "jax",
    "jnp",
    {
        "fast_log": "jnp.log({})",
        "log": "jnp.log({})",
        "rounded": "jnp.maximum({}, 0.0)",
        "where": "jnp.where({}, {}, {})",
        "log_gamma": "jax.scipy.special.gammaln({})",
        **{name: f"jax.scipy.special.{name}({{}})" for name in ("gamma", "digamma")},
    },
)


def render(program: Program) -> dict[str, str]:
    entries = [entry for entry in program.distinct if entry.function.results]
    functions = list(map(python.row_function, entries))
    blocks = [
        *(python.public(e, SYNTAX, f"_{e.implementation}(", "Real") for e in program.entries),
        *(python.define(helper, SYNTAX, "") for helper in printer.helpers(functions, SYNTAX)),
        *(
            python.define(function, SYNTAX, "@_in_float64", single=entry.shape == "number")
            for entry, function in zip(entries, functions, strict=True)
        ),
    ]
    summary = "\n".join(python.docstring(printer.prose(program.summary, SYNTAX)))
    module = template("jax.py", summary=summary, body=python.joined(blocks))
    return {f"{names.module_name(program.name, ascii_only=False)}.py": python.HEADER + module}
