"""An input file, plain or gzipped, as bytes and as text."""

import gzip
import io
import os
import shutil
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Any

from charset_normalizer import from_bytes

from symprior.errors import InputError

_HEAD_BYTES = 2**18
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "cp1252"]


@dataclass(frozen=True)
class Source:
    """An open file that can be read again from its start."""

    descriptor: int

    def stream(self) -> Any:
        """The file's bytes from the start, decompressed. Earlier streams are no longer valid."""
        os.lseek(self.descriptor, 0, os.SEEK_SET)
        file = io.BufferedReader(io.FileIO(self.descriptor, closefd=False), 2**16)
        return gzip.GzipFile(fileobj=file) if file.peek().startswith(b"\x1f\x8b") else file

    @cached_property
    def head(self) -> bytes:
        return bytes(self.stream().read(_HEAD_BYTES))

    @property
    def size(self) -> int:
        return os.fstat(self.descriptor).st_size

    @property
    def position(self) -> int:
        return os.lseek(self.descriptor, 0, os.SEEK_CUR)

    def text(self) -> IO[str]:
        """The file as text, with every kind of line end made a newline."""
        # An even cut at a line end splits no character, in UTF-8 or UTF-16.
        cut = max(self.head.rfind(b"\n"), self.head.rfind(b"\r")) + 1 & ~1
        sample = self.head[:cut] if len(self.head) == _HEAD_BYTES else self.head
        match = from_bytes(sample, cp_isolation=_ENCODINGS, threshold=1).best()
        if match is not None and "\0" in str(match):
            raise InputError("holds NUL characters, so it is not text; save it as CSV")
        if match is None:
            raise InputError("is not text in UTF-8, UTF-16 or Windows-1252; save it as UTF-8")
        encoding = "utf_8_sig" if match.encoding == "utf_8" else match.encoding
        return io.TextIOWrapper(self.stream(), encoding, errors="replace")


@contextmanager
def opened(path: Path) -> Iterator[Source]:
    """Open `path`, or standard input for "-"."""
    with ExitStack() as stack:
        file: IO[bytes] = (
            sys.stdin.buffer if str(path) == "-" else stack.enter_context(path.open("rb"))
        )
        if not file.seekable():
            # The format is read from the start, to which a pipe cannot return.
            pipe, file = file, stack.enter_context(TemporaryFile())
            shutil.copyfileobj(pipe, file)
            file.flush()
        try:
            yield Source(file.fileno())
        except (EOFError, zlib.error, gzip.BadGzipFile) as error:
            raise InputError(f"is cut short or damaged ({error}); fetch it again") from None
        except UnicodeDecodeError:  # from cyvcf2, which does its own decoding
            raise InputError("has a name that is not UTF-8 text; save it as UTF-8") from None
