"""Running generated code in each target, behind one call."""

import ctypes
import importlib.util
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

from symprior.codegen import generate, program


class MissingToolchain(Exception):
    pass


def _tool(name):
    if not (path := shutil.which(name)):
        raise MissingToolchain(f"{name} is not on the PATH")
    return path


def _run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done


class Runner:
    """Generates each of `models`, a dict of Formulas, into `folder` when it is first called."""

    def __init__(self, target, models, folder):
        self.target, self.models, self.folder = target, models, Path(folder)
        self._loaded = {}

    def entries(self, model):
        return {e.function.name: e for e in program.build(self.models[model]).entries}

    def loaded(self, model):
        if model not in self._loaded:
            paths = generate(self.models[model], self.target, self.folder)
            self._loaded[model] = self.load(paths[0]), self.entries(model)
        return self._loaded[model]

    def __call__(self, model, function, *arguments):
        """Call on numbers or vectors. Returns one row a result, or a vector for a single one."""
        code, entries = self.loaded(model)
        entry = entries[function]
        arguments = [np.asarray(argument, dtype=float) for argument in arguments]
        rows = max((argument.size for argument in arguments), default=1)
        values = np.reshape(self.call(code, entry, arguments, rows), (-1, rows))
        return values[0] if entry.shape == "number" else values


class Python(Runner):
    def load(self, path):
        """Import as a member of a new package, so that two targets' modules do not clash."""
        package = f"generated_{self.folder.name}"
        if package not in sys.modules:
            spec = importlib.machinery.ModuleSpec(package, None, is_package=True)
            spec.submodule_search_locations.append(str(self.folder))
            sys.modules[package] = importlib.util.module_from_spec(spec)
        importlib.invalidate_caches()
        return importlib.import_module(f"{package}.{path.stem}")

    def call(self, module, entry, arguments, rows):
        values = np.asarray(getattr(module, entry.function.name)(*arguments))
        return values.reshape(rows, -1).T if entry.shape == "matrix" else values


class Jax(Python):
    def __init__(self, *arguments):
        if not importlib.util.find_spec("jax"):
            raise MissingToolchain("jax is not installed")
        super().__init__(*arguments)

    def call(self, *arguments):
        import jax

        with jax.enable_x64(True):
            return super().call(*arguments)


class C(Runner):
    flags = ("-std=c99", "-O2", "-Wall", "-Wextra", "-pedantic", "-Werror")

    def __init__(self, *arguments):
        self.compiler = _tool("cc")
        super().__init__(*arguments)

    def load(self, path):
        library = path.with_suffix(".so")
        _run(self.compiler, *self.flags, "-shared", "-fPIC", path, "-o", library, "-lm")
        return ctypes.CDLL(str(library)), path.stem

    def call(self, code, entry, arguments, rows):
        library, stem = code
        out = np.empty((rows, len(entry.function.results)))
        columns = []
        for argument in arguments:
            step = argument.strides[0] // 8 if argument.ndim else 0
            columns += [ctypes.c_void_p(argument.ctypes.data), ctypes.c_ssize_t(step)]
        function = getattr(library, f"{stem}_{entry.function.name}_array")
        function(ctypes.c_size_t(rows), *columns, ctypes.c_void_p(out.ctypes.data))
        return out.T


class R(Runner):
    def __init__(self, *arguments):
        self.rscript = _tool("Rscript")
        super().__init__(*arguments)

    def load(self, path):
        return path

    def script(self, path, text):
        """Run R code after the generated file, with any warning as an error."""
        script = self.folder / "call.R"
        script.write_text(f"options(warn = 2); source(commandArgs(TRUE)[1])\n{text}")
        options = ("--vanilla", "--default-packages=NULL")
        return _run(self.rscript, *options, script, path, cwd=self.folder).stdout

    def call(self, path, entry, arguments, rows):
        np.concatenate([[], *map(np.ravel, arguments)]).tofile(self.folder / "in")
        read = ", ".join(f'readBin(input, "double", {argument.size})' for argument in arguments)
        self.script(
            path,
            f'input <- file("in", "rb"); arguments <- list({read})\n'
            f'writeBin(as.double(unlist(do.call({entry.function.name}, arguments))), "out")',
        )
        return np.fromfile(self.folder / "out")


class Stan(Runner):
    """One executable serves all models, since each compilation takes many seconds."""

    def __init__(self, *arguments):
        self.cmdstan = os.environ.get("CMDSTAN")
        if not self.cmdstan:
            raise MissingToolchain("CMDSTAN does not name a CmdStan folder")
        self.make = _tool("make")
        super().__init__(*arguments)
        self.executable, self.cases = None, {}

    def load(self, path):
        if not self.cases:
            self.executable = self._compile()
        assert self.executable, "Stan failed to compile in an earlier test"
        return path.stem

    def _compile(self):
        includes, calls = [], []
        for model, formulas in self.models.items():
            (path,) = generate(formulas, "stan", self.folder)
            includes.append(f"#include {path.name}")
            for name, entry in self.entries(model).items():
                self.cases[path.stem, name] = len(self.cases)
                values = [f"x[i, {k + 1}]" for k in range(len(entry.function.arguments))]
                call = f"{path.stem}_{name}({', '.join(values)})"
                if entry.variates:  # Through the distribution, which calls the plain function.
                    first = ", ".join(values[: entry.variates])
                    first = f"[{first}]'" if entry.variates > 1 else first
                    rest = ", ".join(values[entry.variates :])
                    call = f"{path.stem}_{name.removeprefix('log_')}_lpdf({first} | {rest})"
                value = (
                    f"rep_vector({call}, 1)" if entry.shape == "number" else f"to_vector({call})"
                )
                calls.append(f"if (which == {len(self.cases) - 1}) y[i] = {value};")
        source = self.folder / "driver.stan"
        source.write_text(
            "\n".join(
                [
                    *("functions {", *includes, "}"),
                    "data { int which; int n; int width; int results; array[n, width] real x; }",
                    "generated quantities { array[n] vector[results] y; for (i in 1:n) {",
                    *calls,
                    "} }",
                ]
            )
        )
        executable = source.with_suffix("")
        flags = ["O=0", f"STANCFLAGS=--include-paths={self.folder}"]
        # conda-forge's CmdStan links only with the compiler that was installed beside it.
        flags += [f"CXX={path}" for path in Path(self.cmdstan).parent.glob("*-conda-*-g++")]
        _run(self.make, "-C", self.cmdstan, executable, *flags)
        return executable

    def call(self, stem, entry, arguments, rows):
        table = np.transpose([np.broadcast_to(x, rows) for x in (*arguments, 0.0)])
        results = len(entry.function.results)
        data = {"which": self.cases[stem, entry.function.name], "n": rows, "results": results}
        data |= {"width": table.shape[1], "x": table.tolist()}
        (self.folder / "in.json").write_text(json.dumps(data))
        sample = ("sample", "algorithm=fixed_param", "num_samples=1", "num_warmup=0")
        files = ("data", "file=in.json", "output", "file=out.csv", "sig_figs=18")
        _run(self.executable, *sample, *files, cwd=self.folder)
        lines = (self.folder / "out.csv").read_text().splitlines()
        header, values = (line.split(",") for line in lines if line and line[0] != "#")
        return [float(value) for name, value in zip(header, values, strict=True) if name[0] == "y"]


RUNNERS = {"numpy": Python, "numba": Python, "c": C, "r": R, "jax": Jax, "stan": Stan}
