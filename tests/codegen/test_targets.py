"""What is particular to one target."""

import ctypes
import subprocess

import numpy as np
import pytest
from symprior_generated.numpy import hardy_weinberg as expected

from tests.codegen import cases
from tests.codegen.models import comparison

ROW = (11.0, 6.0, 8.0, 2.5, 4.0, 1.75)


def group(target):
    return pytest.mark.xdist_group(f"codegen-{target}")


@pytest.fixture
def jax(runners):
    runners("jax")
    import jax

    with jax.enable_x64(True):
        yield jax


@group("jax")
@pytest.mark.parametrize(
    ("model", "row", "first"),
    [
        ("hardy_weinberg", (0.0, 6.0, 8.0, 2.5, 4.0, 1.75), 3),
        ("poisson_rates", (90.0, 60.0, 2.0, 2.0, 3.0, 1.25, 3.5, 1.25), 2),  # with pooled rates
    ],
)
def test_jax_differentiates_under_jit_and_vmap(runners, jax, model, row, first):
    function = runners("jax").loaded(model)[0].log_bf01_klca
    gradient = jax.jit(jax.vmap(jax.grad(lambda rest: function(*row[:first], *rest))))
    steps = 2.0**-17 * np.eye(len(row))[first:]
    form = comparison(model).closed_form("klca")
    above, below = (cases.reference(comparison(model), form, (row + s).T) for s in (steps, -steps))
    found = gradient(np.array([row[first:]] * 2))
    np.testing.assert_allclose(found, [(above - below) * 2.0**16] * 2, atol=1e-7)


@group("jax")
def test_jax_widens_small_dtypes_and_refuses_float32(runners, jax):
    function = runners("jax").loaded("hardy_weinberg")[0].log_bf01_klca
    counts = [np.array([x], "i4") for x in (90_000_000, 420_000_000, 490_000_000)]
    with jax.numpy_rank_promotion("raise"):
        value = function(*counts, np.float32([[2.5]]), 4, 1.75)
    np.testing.assert_allclose(value, [expected.log_bf01_klca(*counts, *ROW[3:])], atol=1e-10)
    with jax.enable_x64(False), pytest.raises(RuntimeError, match="float64"):
        function(*ROW)


@group("c")
def test_c_takes_scalars_and_any_steps(runners):
    run = runners("c")
    function = run.loaded("hardy_weinberg")[0][0].hardy_weinberg_log_bf01_klca
    function.restype = ctypes.c_double
    assert function(*map(ctypes.c_double, ROW)) == pytest.approx(expected.log_bf01_klca(*ROW))
    table = np.random.default_rng(0).integers(0, 99, (2500, 3)).astype(float)
    arguments = (table[:, 0], table[::-1, 1], 7, 2.5, table[:, 2] + 1, 1.75)
    values = run("hardy_weinberg", "log_bf01_klca", *arguments)
    np.testing.assert_allclose(values, expected.log_bf01_klca(*arguments), atol=1e-11)


@group("c")
def test_c_headers_combine_with_each_other_and_with_the_standard_ones(runners, tmp_path):
    run = runners("c")
    stems = [run.loaded(model)[0][1] for model in ("hardy_weinberg", "awkward names")]
    headers = ["<complex.h>", "<math.h>", "<stdio.h>", *(f'"{stem}.h"' for stem in stems)]
    (tmp_path / "user.c").write_text("".join(f"#include {header}\n" for header in headers))
    command = [run.compiler, *run.flags, f"-I{run.folder}", "-fsyntax-only", tmp_path / "user.c"]
    assert subprocess.run(command).returncode == 0
    command[-1:] = ["-ffast-math", run.folder / "hardy_weinberg.c"]
    assert "-ffast-math" in subprocess.run(command, capture_output=True, text=True).stderr


@group("r")
def test_r_follows_the_conventions_of_r(runners):
    script = """
        f <- function(...) log_bf01_klca(..., 2.5, 4, 1.75)
        stopifnot(
          identical(f(2000000000L, 2000000000L, 5L), f(2e9, 2e9, 5)),
          identical(f(numeric(0), 1, 2), numeric(0)),
          identical(is.na(f(c(1, NA), 1, 2)), c(FALSE, TRUE)),
          identical(dim(f(matrix(1:6, 2), 1, 2)), 2:3),
          identical(hyperparameters_jc(1, 1:2, 2), list(a = c(2, 3), b = c(4, 5))),
          identical(dim(fisher_information(0.2, 0.3, 0.5, 1:3, 1, 1)), c(3L, 2L, 2L)),
          inherits(try(f(1:2, 1:4, 2), silent = TRUE), "try-error"),
          inherits(try(f(factor(7), 1, 2), silent = TRUE), "try-error")
        )
        cat("passed")
    """
    run = runners("r")
    assert run.script(run.loaded("hardy_weinberg")[0], script) == "passed"
