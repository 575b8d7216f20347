"""The command as a process: what it imports, and how it stops."""

import os
import signal
import subprocess
import sys
import time

import pytest

COMMAND = [sys.executable, "-m", "symprior", "hwe"]
pytestmark = pytest.mark.skipif(os.name != "posix", reason="uses signals and resource limits")


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    path = tmp_path_factory.mktemp("input") / "counts.csv"
    path.write_text("id,AA,AB,BB\n" + "rs1,31,38,31\n" * 1_500_000)
    return path


def python(code, *arguments, **options):
    command = [sys.executable, "-c", code, *arguments]
    return subprocess.run(command, capture_output=True, text=True, **options)


def test_neither_a_report_nor_a_scan_loads_a_heavy_library(edge):
    code = (
        "import sys; from symprior.cli import main\n"
        "assert main(['hwe', '31', '38', '31']) == main(['hwe', sys.argv[1]]) == 0\n"
        "print({'sympy', 'numba', 'scipy', 'matplotlib'} & set(sys.modules))"
    )
    assert python(code, edge("vcf")).stdout.endswith("set()\n")


def test_a_vcf_can_be_piped_in(command, edge):
    piped = subprocess.run([*COMMAND, "-"], input=edge("vcf").read_bytes(), capture_output=True)
    assert piped.stdout.decode() == command(edge("vcf")).out


def test_a_closed_pipe_is_silent(table):
    with subprocess.Popen(
        [*COMMAND, table], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as scan:
        scan.stdout.readline()
        scan.stdout.close()
        assert (scan.stderr.read(), scan.wait()) == (b"", 141)


@pytest.mark.parametrize("name", ["out.tsv", "out.parquet"])
def test_ctrl_c_leaves_the_old_file(table, tmp_path, name):
    (out := tmp_path / name).write_text("old")
    # A process started in the background inherits an ignored SIGINT.
    code = (
        "import signal, sys; from symprior.cli import main\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "sys.exit(main(['hwe', *sys.argv[1:]]))"
    )
    command = [sys.executable, "-c", code, table, "--out", out]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as scan:
        while scan.poll() is None and not any(p.stat().st_size > 3 for p in tmp_path.iterdir()):
            time.sleep(0.005)
        scan.send_signal(signal.SIGINT)
        assert (scan.stderr.read(), scan.wait()) == (b"", 130)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


@pytest.mark.parametrize("option", ["--out=out.tsv", "--out=out.parquet", "--plot=out.png"])
def test_a_full_disk_leaves_no_file(edge, tmp_path, option):
    code = (
        "import resource, sys; from symprior.cli import main; import symprior.hwe.plots\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (300, 300))\n"
        "sys.exit(main(['hwe', *sys.argv[1:]]))"
    )
    result = python(code, edge("vcf"), option, cwd=tmp_path)
    assert result.returncode == 2
    assert result.stderr == f"symprior: {tmp_path / option.split('=')[1]}: File too large\n"
    assert not list(tmp_path.iterdir())


def test_processes_share_the_compile_cache_or_do_without(tmp_path):
    code = (
        "import numpy as np; from symprior.hwe import kernel\n"
        "from symprior.hwe.kl import compiled\n"
        "prior, patches = kernel.projection(0.5, 0.5, 0.5)\n"
        "counts, result = [np.full(200, 31.0)] * 3, np.zeros(200)\n"
        "expected = patches(*prior.posterior(*counts))\n"
        "compiled.add_fitted(patches, counts, prior.a, prior.b, result)\n"
        "print(np.allclose(result, expected), sum(compiled._compiled().stats.cache_hits.values()))"
    )
    shared = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    full = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))\n"
    assert python(full + code, env=shared).stdout == "True 0\n"
    command = [sys.executable, "-c", code]
    racers = [subprocess.Popen(command, env=shared, stdout=subprocess.PIPE) for _ in range(2)]
    assert all(racer.communicate()[0].startswith(b"True") for racer in racers)
    assert python(code, env=shared).stdout == "True 1\n"
