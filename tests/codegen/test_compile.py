"""`Comparison.compile` and its cache on disk."""

import os
import subprocess
import sys

import pytest

import symprior
from tests.codegen.models import comparison

# Prints a Bayes factor, and how many functions Numba had to compile for it.
SCRIPT = """
import sys, numpy, symprior
from numba.core import event
function = symprior.load("point_null").compile("jc")
with event.install_recorder("numba:compile") as compilations:
    values = [function(numpy.ones(2, dtype), 2, 1, 1)[0] for dtype in sys.argv[1:]]
print(min(values), max(values), len(compilations.buffer))
"""


def _start(*dtypes, **environment):
    inherited = {key: value for key, value in os.environ.items() if key != "NUMBA_CACHE_DIR"}
    environment = inherited | {key: str(value) for key, value in environment.items()}
    command = [sys.executable, "-c", SCRIPT, *dtypes]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment)


def _compilations(process):
    *values, compilations = process.communicate()[0].split()
    assert list(map(float, values)) == pytest.approx([0.4054651081081644] * 2)
    return int(compilations)


def test_processes_fill_one_cache_at_once_and_a_later_one_compiles_nothing(tmp_path):
    racing = [_start(dtype, SYMPRIOR_CACHE_DIR=tmp_path) for dtype in ("i8", "f8")]
    assert all(list(map(_compilations, racing)))
    assert _compilations(_start("f8", "i8", SYMPRIOR_CACHE_DIR=tmp_path)) == 0


def test_it_works_when_the_cache_cannot_be_written(tmp_path):
    """A folder below a file cannot be made, even by root."""
    (tmp_path / "file").touch()
    (tmp_path / "scratch").mkdir()
    process = _start("i8", SYMPRIOR_CACHE_DIR=tmp_path / "file" / "x", TMPDIR=tmp_path / "scratch")
    assert _compilations(process)
    assert not list((tmp_path / "scratch").iterdir())


def test_generated_numba_code_works_where_nothing_can_be_written(tmp_path):
    comparison("point_null").generate("numba", tmp_path)
    (blocked := tmp_path / "__pycache__").touch()
    places = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), str(blocked))
    command = [sys.executable, "-c", "import point_null; print(point_null.log_bf01_jc(1, 2, 1, 1))"]
    output = subprocess.check_output(command, cwd=tmp_path, env=os.environ | places)
    assert float(output) == pytest.approx(0.4054651081081644)


def test_a_file_run_by_its_path_can_load_what_it_cached(tmp_path):
    comparison("point_null").generate("numba", tmp_path)
    code = """if True:
        from importlib import util
        spec = util.spec_from_file_location("unregistered", "point_null.py")
        spec.loader.exec_module(module := util.module_from_spec(spec))
        print(module.log_bf01_jc([1], 2, 1, 1)[0])
    """
    for _ in range(2):
        output = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path)
        assert float(output) == pytest.approx(0.4054651081081644)


def test_a_method_without_a_closed_form_is_refused():
    with pytest.raises(symprior.UnsupportedError, match="no closed form"):
        comparison("hardy_weinberg").compile("kl")
