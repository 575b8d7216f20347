import csv
import io
from dataclasses import dataclass
from pathlib import Path

import pytest

from symprior.cli import main


@dataclass
class Outcome:
    status: int
    out: str
    err: str

    @property
    def rows(self):
        assert self.status == 0, self.err
        return list(csv.DictReader(io.StringIO(self.out), delimiter="\t"))

    def counts(self, name=None):
        """The counts of every row, or of the rows with one id."""
        return [
            tuple(int(row[c]) if row[c] else None for c in ("hom_a", "het", "hom_b"))
            for row in self.rows
            if name in (None, row["id"])
        ]

    @property
    def flags(self):
        return {row["id"]: row["flag"] for row in self.rows}

    @property
    def refusal(self):
        assert self.status == 2
        return self.err


@pytest.fixture
def command(capsys):
    """Run `symprior hwe` in this process."""

    def run(*arguments):
        status = main(["hwe", *map(str, arguments)])
        return Outcome(status, *capsys.readouterr())

    return run


@pytest.fixture
def scan(command, tmp_path):
    """Run `symprior hwe` on a file with the given content."""

    def run(content, *options):
        path = tmp_path / "input"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return command(path, *options)

    return run


@pytest.fixture
def edge():
    """One of the made-up files of awkward sites, by its suffix."""
    return lambda suffix: Path(__file__).parent / "data" / f"made_edge.{suffix}"
