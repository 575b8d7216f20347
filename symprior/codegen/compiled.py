"""The cache behind `Comparison.compile`.

This module is also a package whose folder is the cache. So another process, such as a Dask worker,
can import a compiled function by its name, and can unpickle it.
"""

import atexit
import hashlib
import os
import shutil
import tempfile
from collections.abc import Mapping
from importlib import import_module, invalidate_caches
from pathlib import Path
from types import ModuleType

from platformdirs import user_cache_dir

from symprior.codegen.output import write_files

__path__ = [os.environ.get("SYMPRIOR_CACHE_DIR") or user_cache_dir("symprior")]


def load(files: Mapping[str, str]) -> ModuleType:
    """Import the first of `files`, from a folder that is named after their content."""
    package = "code_" + hashlib.sha256("".join(files.values()).encode()).hexdigest()[:24]
    try:
        write_files(files, Path(__path__[0], package))
    except OSError:  # A read-only or full disk costs a compilation in each process, nothing more.
        __path__.insert(0, tempfile.mkdtemp(prefix="symprior-"))
        atexit.register(shutil.rmtree, __path__[0], ignore_errors=True)
        write_files(files, Path(__path__[0], package))
    invalidate_caches()
    return import_module(f"{__name__}.{package}.{Path(next(iter(files))).stem}")
