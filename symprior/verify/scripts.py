"""Running claims scripts. They are Python, and run with all of its powers."""

import os
import runpy
import sys
import traceback
from contextlib import redirect_stdout
from pathlib import Path

from symprior.errors import InputError, SympriorError
from symprior.verify.claims import Claims
from symprior.verify.report import Report


def verify(path: str | os.PathLike[str]) -> Report:
    """Run a claims script, or those of a folder in order of name, and gather their claims."""
    target = Path(path)
    if not target.exists():
        raise InputError(f"{target}: there is no such file or folder")
    scripts = sorted(target.glob("*.py")) if target.is_dir() else [target]
    # A folder may hold other programs, which have no business being run.
    scripts = [script for script in scripts if b"Claims" in script.read_bytes()]
    folder = (target if target.is_dir() else target.parent).resolve()
    before, sources = set(sys.modules), []
    sys.path.insert(0, str(folder))
    try:
        for script in scripts:
            sources += _run(script)
    finally:
        sys.path.remove(str(folder))
        for name in set(sys.modules) - before:  # Another folder may have helpers of the same name.
            if Path(getattr(sys.modules[name], "__file__", None) or "/").parent == folder:
                del sys.modules[name]
    if not any(source.claims for source in sources):
        raise InputError(
            f'{target} records no claims; a script starts with paper = Claims("Title")'
        )
    return Report(tuple({id(source): source for source in sources}.values()))


def _run(script: Path) -> list[Claims]:
    try:
        with redirect_stdout(sys.stderr):  # Standard output is the report's.
            names = runpy.run_path(str(script))
    except (Exception, SystemExit) as error:
        lines = [
            n
            for frame, n in traceback.walk_tb(error.__traceback__)
            if frame.f_code.co_filename == str(script)
        ]
        place = f"{script}, line {lines[-1]}" if lines else str(script)
        kind = "" if isinstance(error, SympriorError) else f"{type(error).__name__}: "
        raise InputError(f"{place}: {kind}{error}") from error
    return [value for value in names.values() if isinstance(value, Claims)]
