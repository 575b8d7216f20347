"""Every example in the README and the manual runs, and prints what is shown.

On each page, python and pycon blocks share a namespace, `$` lines of console blocks are run in a
shell, and a block with a title is first saved under that name.
"""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from symprior import limits
from symprior.model.families import FAMILIES

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r'^```(\w+)(?: title="(.+?)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
PAGES = [
    page
    for page in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
    if re.search("^```(python|pycon|console)", page.read_text(encoding="utf-8"), re.MULTILINE)
]


def run_console(block):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    for command, shown in re.findall(
        r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE
    ):
        done = subprocess.run(
            command,
            shell=True,
            env=os.environ | {"PATH": path},
            capture_output=True,
            encoding="utf-8",
        )
        printed = done.stdout + done.stderr * (done.returncode != 0)
        assert done.returncode == 0 or shown.strip(".\n"), f"{command}\n{printed}"
        assert doctest.OutputChecker().check_output(shown, printed, FLAGS), f"{command}\n{printed}"


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """Examples may write files, extend the path and define families."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    before = set(FAMILIES)
    yield
    for name in set(FAMILIES) - before:
        del FAMILIES[name]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, scratch):
    names = {"__name__": "example"}
    for language, title, block in BLOCK.findall(page.read_text(encoding="utf-8")):
        if title:
            Path(title).write_text(block, encoding="utf-8")
        elif language == "python":
            exec(block, names)
        elif language == "console":
            run_console(block)
        elif language == "pycon":
            example = doctest.DocTestParser().get_doctest(block, names, page.name, str(page), 0)
            outcome = doctest.DocTestRunner(optionflags=FLAGS).run(example, clear_globs=False)
            assert not outcome.failed
            names = example.globs


@pytest.mark.parametrize("name", [name for name, x in vars(limits).items() if type(x) is int])
def test_the_manual_states_each_limit(name):
    page, value = (ROOT / "docs" / "limits.md").read_text(encoding="utf-8"), getattr(limits, name)
    assert f" {value:,} " in page or f"10^{{{len(str(value)) - 1}}}" in page
