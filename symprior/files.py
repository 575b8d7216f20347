"""Writing files so that a failure leaves nothing behind."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` if the block succeeds, and is removed if not."""
    if path.is_char_device() or path.is_fifo():
        yield path  # Renaming over /dev/null or a pipe would destroy it.
        return
    path = path.resolve()
    scratch = path.with_name(f".{secrets.token_hex(4)}.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        if error.filename in (None, os.fspath(scratch)):
            error.filename = os.fspath(path)
        raise
    finally:
        if scratch.exists():
            scratch.unlink()
