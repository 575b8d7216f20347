import numpy as np
import pytest
from symprior_generated.numpy import hardy_weinberg

from tests.codegen.models import comparison

da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("dask.distributed")


def test_kernels_run_lazily_on_a_cluster_of_other_processes(tmp_path, monkeypatch):
    from symprior.codegen import compiled

    monkeypatch.setenv("SYMPRIOR_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(compiled, "__path__", [str(tmp_path)])
    counts = np.random.default_rng(0).integers(0, 1000, (3, 5000))
    expected = hardy_weinberg.log_bf01_uc(*counts, 1, 2, 3)
    chunked = [da.from_array(counts[0], 1000), da.from_array(counts[1], 1500), counts[2]]
    kernels = (hardy_weinberg.log_bf01_uc, comparison("hardy_weinberg").compile("uc"))
    cluster = distributed.LocalCluster(
        n_workers=1, host="127.0.0.1", dashboard_address=None, local_directory=tmp_path
    )
    with cluster, distributed.Client(cluster):
        for kernel in kernels:
            lazy = kernel(*chunked, 1, 2, 3)
            assert isinstance(lazy, da.Array)
            np.testing.assert_allclose(lazy.compute(), expected, atol=1e-11)


def test_several_results_and_matrices_are_lazy_too():
    m = np.linspace(1, 2, 6)
    a, b = hardy_weinberg.hyperparameters_jc(da.from_array(m, 4), 1, 2)
    np.testing.assert_allclose(da.compute(a, b), [2 * m, np.full(6, 4)])
    lazy = hardy_weinberg.fisher_information(0.2, 0.3, 0.5, da.arange(6, chunks=4), 1, 1)
    eager = hardy_weinberg.fisher_information(0.2, 0.3, 0.5, np.arange(6), 1, 1)
    np.testing.assert_allclose(lazy.compute(), eager)
