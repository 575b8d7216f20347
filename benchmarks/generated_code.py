"""Generated code against hand-written code: python -m benchmarks.generated_code [--plot FILE]

One-thread figures are the process's CPU time, best of several calls, and include validation and
the allocation of the result. The two-thread figure is by the clock.
"""

import argparse
import functools
import math
import tempfile
import time
import timeit
import tracemalloc
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jax
import numba
import numpy as np
import sympy as sp

import symprior
from benchmarks import timing
from symprior.algebra.forms import written_out
from symprior.codegen import TARGETS
from symprior.derive.closed_form import ClosedForm
from tests.codegen import cases
from tests.codegen.runners import RUNNERS, MissingToolchain

METHOD = "klca"
FUNCTION = f"log_bf01_{METHOD}"
RNG = np.random.default_rng(1)


@dataclass(frozen=True)
class Model:
    comparison: symprior.Comparison
    observe: Callable[[int, int], Sequence[Any]]  # (total, rows): the arguments before the prior's
    prior: tuple[float, ...]


def _genotypes(total: int, rows: int) -> list[Any]:
    p = RNG.random(rows)
    x1 = RNG.binomial(total, p * p)
    x2 = RNG.binomial(total - x1, 2 * p / (1 + p))
    return [x1, x2, total - x1 - x2]


def _two_samples(total: int, rows: int) -> list[Any]:
    p, sizes = RNG.random(rows), (2 * total // 5, 3 * total // 5)
    return [*(RNG.binomial(size, p) for size in sizes), *sizes]


def _paired_ratings(total: int, rows: int) -> list[Any]:
    shares = np.array([[6, 2, 1], [2, 5, 2], [1, 2, 4]]).ravel() / 25
    return list(np.ascontiguousarray(RNG.multinomial(total, shares, rows).T))


def _symmetry() -> symprior.Comparison:
    """Symmetry of a 3 x 3 table. It is not in the catalogue."""
    cells = [f"{i}{j}" for i in "123" for j in "123"]
    x, p, m = (", ".join(letter + cell for cell in cells) for letter in "xpm")
    free = ["q11", "q12", "q13", "q22", "q23"]
    submodel = [
        f"p{i}{j} = q{min(i, j)}{max(i, j)}{'/2' * (i != j)}" for i, j in map(tuple, cells[:-1])
    ]
    return symprior.Comparison(
        model=[f"{x} ~ Multinomial({p})"],
        prior=[f"{p} ~ Dirichlet({m})"],
        submodel=[*submodel, f"p33 = 1 - ({' + '.join(free)})"],
        free=free,
        assume=[*(f"{q} > 0" for q in free), f"{' + '.join(free)} < 1"],
        name="symmetry",
    )


def _boys(total: int, rows: int) -> list[Any]:
    boy = RNG.uniform(0.3, 0.7, (rows, 1))
    shares = np.array([1, 3, 3, 1]) * boy ** np.arange(4) * (1 - boy) ** np.arange(3, -1, -1)
    return list(np.ascontiguousarray(RNG.multinomial(total, shares).T))


def _three_children() -> symprior.Comparison:
    """Is the number of boys in families of three binomial? No tuning has seen this model."""
    return symprior.Comparison(
        model=["x0, x1, x2, x3 ~ Multinomial(p0, p1, p2, p3)"],
        prior=["p0, p1, p2, p3 ~ Dirichlet(m0, m1, m2, m3)"],
        submodel=[f"p{k} = {math.comb(3, k)}*q^{k}*(1 - q)^{3 - k}" for k in range(4)],
        free=["q"],
        assume=["0 < q < 1"],
        name="three_children",
    )


def models() -> dict[str, Model]:
    return {
        "Hardy-Weinberg": Model(symprior.load("hardy_weinberg"), _genotypes, (0.5, 0.5, 0.5)),
        "Two proportions": Model(symprior.load("two_proportions"), _two_samples, (1.5, 4, 3, 2.5)),
        "3 × 3 symmetry": Model(_symmetry(), _paired_ratings, (2, 1, 0.5, 1.5, 3, 1, 0.5, 2, 2.5)),
        "Three children": Model(_three_children(), _boys, (1, 2.5, 3, 0.5)),
    }


def plain_formula(form: ClosedForm) -> sp.Expr:
    """log B01 as one would type it: a sum of log-gamma functions."""
    terms = [exponent * sp.log(base) for base, exponent in form.powers]
    for sign, updates in ((1, form.null), (-1, form.full)):
        for update in updates:
            posterior = list(map(sp.Add, update.hyperparameters, update.counts))
            for side, values in ((sign, posterior), (-sign, update.hyperparameters)):
                if update.shape == "rate":
                    terms.append(side * (sp.loggamma(values[0]) - values[0] * sp.log(values[1])))
                else:
                    terms += [side * sp.loggamma(value) for value in values]
                    terms.append(-side * sp.loggamma(sp.Add(*values)))
    return written_out(sp.Add(*terms, form.exposure, form.gaussian), form.definitions)


def _seconds(call: Callable[[], Any], expected: Any, tolerance: float) -> float:
    """Check one call, which also warms up. Then the best of five, or of two if they are slow."""
    start = time.perf_counter()
    assert np.allclose(call()[::1000], expected[::1000], atol=tolerance)
    repeat = 2 if time.perf_counter() - start > 0.4 else 5
    return min(timeit.repeat(call, timer=time.process_time, number=1, repeat=repeat))


def _gain_from_two_threads(call: Callable[[], Any]) -> float:
    best = []
    for threads in (min(2, numba.config.NUMBA_NUM_THREADS), 1):
        numba.set_num_threads(threads)
        best.append(min(timeit.repeat(call, number=1, repeat=9)))
    return best[1] / best[0]


def _extra_bytes(call: Callable[[], Any]) -> int:
    tracemalloc.start()
    size: int = call().nbytes
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak - size


def _peers(form: ClosedForm, arguments: Sequence[Any]) -> dict[str, Callable[[], Any]]:
    formula = plain_formula(form)
    given = dict(zip(form.arguments, arguments, strict=True))
    arrays = {x: value for x, value in given.items() if np.ndim(value)}
    hoisted = formula.xreplace({x: sp.Float(given[x], 17) for x in given if x not in arrays}).n(17)
    scipy = sp.lambdify(form.arguments, formula, "scipy", cse=True)
    in_jax = [{"lgamma": jax.lax.lgamma}, "jax"]
    jitted = jax.jit(sp.lambdify(form.arguments, formula, in_jax, cse=True))
    on_device = [jax.numpy.asarray(argument, float) for argument in arguments]
    loop = numba.vectorize(sp.lambdify(list(arrays), hoisted, "math", cse=True))
    return {
        "lambdify": lambda: scipy(*arguments),
        "jax.jit": lambda: jitted(*on_device).block_until_ready(),
        "lgamma loop": lambda: loop(*arrays.values()),
    }


def speed(all_models: dict[str, Model], runners: dict[str, Any], rows: int) -> None:
    timing.heading(
        f"Nanoseconds a row, {rows:,} rows, {METHOD}",
        *("Model", "Case", "lambdify", "jax.jit", "lgamma loop", "numba", "c", "numpy"),
        *("numba: gain on best peer", "two threads: gain", "numpy: gain on lambdify"),
    )
    memory = 0
    for name, model in all_models.items():
        form = model.comparison.closed_form(METHOD)
        ours = {t: getattr(runners[t].loaded(name)[0], FUNCTION) for t in ("numba", "numpy")}
        for case, total, shared in (
            ("total 2,500", 2500, True),
            ("total 10^4", 10**4, True),
            ("total 10^9", 10**9, True),
            ("a prior a row", 10**4, False),
        ):
            prior = [m if shared else m * RNG.uniform(1, 2, rows) for m in map(float, model.prior)]
            arguments = [*model.observe(total, rows), *prior]
            doubles = [np.asarray(argument, float) for argument in arguments]
            calls = _peers(form, arguments) | {
                "numba": functools.partial(ours["numba"], *arguments),
                "c": functools.partial(runners["c"], name, FUNCTION, *doubles),
                "numpy": functools.partial(ours["numpy"], *arguments),
            }
            numba.set_num_threads(1)
            expected = calls["numba"]()
            times = {key: _seconds(call, expected, total * 1e-12) for key, call in calls.items()}
            threads = _gain_from_two_threads(calls["numba"])
            memory = max(memory, *(_extra_bytes(calls[target]) for target in ours))
            peer = min(times[label] for label in ("lambdify", "jax.jit", "lgamma loop"))
            gains = (peer / times["numba"], threads, times["lambdify"] / times["numpy"])
            nanoseconds = (f"{seconds / rows * 1e9:.1f}" for seconds in times.values())
            timing.row(name, case, *nanoseconds, *(f"{gain:.1f}×" for gain in gains))
    print(f"\nPeak memory beyond input and output, numba and numpy: {memory / 1e6:.0f} MB")


def scalar_calls(all_models: dict[str, Model], runners: dict[str, Any]) -> None:
    timing.heading("Microseconds for one call on numbers", "Model", "lambdify", "numba", "numpy")
    for name, model in all_models.items():
        form = model.comparison.closed_form(METHOD)
        arguments = [*(np.ravel(x)[0].item() for x in model.observe(2500, 1)), *model.prior]
        functions = [sp.lambdify(form.arguments, plain_formula(form), "scipy", cse=True)]
        functions += [getattr(runners[t].loaded(name)[0], FUNCTION) for t in ("numba", "numpy")]
        calls = (functools.partial(function, *arguments) for function in functions)
        timing.row(name, *(f"{min(timeit.repeat(call, number=1000)) * 1e3:.1f}" for call in calls))


def accuracy(rows: int, folder: Path) -> None:
    comparisons = {name: symprior.load(name) for name in symprior.catalogue.names()}
    formulas = {name: comparison.formulas() for name, comparison in comparisons.items()}
    runners = _runners(TARGETS, formulas, folder)
    timing.heading(
        f"Worst error over max(1, |value|), {rows:,} hard rows for each model and method",
        *("Prior weight", "Counts", "Promised", *runners),
    )
    for (weight, size), promised in cases.PROMISED.items():
        worst = np.zeros(len(runners))
        for name, comparison in comparisons.items():
            for form, function in cases.distinct_forms(formulas[name]):
                estimate = functools.partial(runners["numpy"], name, function)
                columns = cases.hard_cases(form, estimate, weight, size, rows)
                expected = cases.reference(comparison, form, columns)
                values = [runner(name, function, *columns) for runner in runners.values()]
                worst = np.maximum(worst, [cases.errors(v, expected).max() for v in values])
        timing.row(
            f"{weight:.0e}", f"{size:.0e}", *(f"{error:.0e}" for error in (promised, *worst))
        )


def plot(model: Model, function: Callable[..., Any], path: Path) -> None:
    """The worst error of 200 samples in equilibrium, against their size."""
    from matplotlib.figure import Figure

    form = model.comparison.closed_form(METHOD)
    plain = sp.lambdify(form.arguments, plain_formula(form), "scipy", cse=True)
    sizes = np.rint(np.logspace(1, 9, 17)).astype(int)
    figure = Figure(figsize=(8, 3.4), layout="constrained")
    panels = figure.subplots(1, 2, sharey=True)
    for axes, weight, title in zip(panels, (1.5, 1e12), ("1.5", "$10^{12}$"), strict=True):
        prior = [weight * share for share in (0.09, 0.42, 0.49)]
        worst = []
        for size in sizes:
            columns = [*RNG.multinomial(size, [0.09, 0.42, 0.49], 200).T, *prior]
            expected = cases.reference(model.comparison, form, columns)
            worst.append([cases.errors(f(*columns), expected).max() for f in (plain, function)])
        labels = ("sum of gammaln", "generated")
        for errors, label, colour in zip(np.transpose(worst), labels, ("C1", "C0"), strict=True):
            axes.loglog(sizes, errors, "o-", markersize=3, color=colour, label=label)
        axes.set(title=f"Prior weight {title}", xlabel="sample size $n$")
        axes.grid(alpha=0.3)
    panels[0].set_ylabel(r"error / max(1, $|\log B_{01}|$)")
    panels[0].legend(frameon=False)
    figure.savefig(path, dpi=130)


def _runners(targets: Sequence[str], formulas: dict[str, Any], folder: Path) -> dict[str, Any]:
    runners = {}
    for target in targets:
        try:
            runners[target] = RUNNERS[target](target, formulas, f"{folder}_{target}")
        except MissingToolchain as reason:
            print(f"Without {target}: {reason}")
    return runners


def main(argv: Sequence[str] = ()) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10**7)
    parser.add_argument("--accuracy", action="store_true", help="print errors instead of times")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="only draw error against n")
    options = parser.parse_args(argv)
    all_models = models()
    formulas = {name: model.comparison.formulas() for name, model in all_models.items()}
    with tempfile.TemporaryDirectory() as folder, jax.enable_x64(True):
        runners = _runners(("numba", "numpy", "c"), formulas, Path(folder, "speed"))
        if options.plot:
            function = getattr(runners["numba"].loaded("Hardy-Weinberg")[0], FUNCTION)
            plot(all_models["Hardy-Weinberg"], function, options.plot)
        elif options.accuracy:
            accuracy(300, Path(folder, "accuracy"))
        else:
            speed(all_models, runners, options.rows)
            scalar_calls(all_models, runners)


if __name__ == "__main__":
    import sys

    main(sys.argv[1:])
