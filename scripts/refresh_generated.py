"""Regenerate generated/ from the catalogue: python scripts/refresh_generated.py [FOLDER]"""

import sys
from pathlib import Path

import symprior
from symprior import catalogue
from symprior.codegen import TARGETS, program, targets
from symprior.codegen.output import MARK, write_files

PACKAGE = Path("symprior_generated")
# The package has every model in these targets. The others show only the flagship.
COMPLETE = ("numpy", "numba")
FLAGSHIP, FLAGSHIP_PRIOR = "hardy_weinberg", ["p ~ Beta(a, b)"]
PYTHON_TARGETS = (*COMPLETE, "jax")


def expected_files() -> dict[Path, str]:
    """The text of each generated file, by its path within generated/."""
    files = {PACKAGE / "__init__.py": _package("Code for symprior's catalogue. It needs no SymPy.")}
    for target in PYTHON_TARGETS:
        files[PACKAGE / target / "__init__.py"] = _package(f"The {target} target.")
    for name in catalogue.names():
        given = FLAGSHIP_PRIOR if name == FLAGSHIP else None
        functions = program.build(symprior.load(name, submodel_prior=given).formulas())
        for target in TARGETS if name == FLAGSHIP else COMPLETE:
            folder = PACKAGE / target if target in PYTHON_TARGETS else Path(target)
            files |= {folder / f: text for f, text in targets.render(functions, target).items()}
    return files


def present_files(root: Path) -> list[Path]:
    """The files under `root` that say they are generated."""
    texts = (path for path in root.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return [path for path in texts if MARK.encode() in path.read_bytes().partition(b"\n")[0]]


def _package(summary: str) -> str:
    return f'# {MARK}\n"""{summary}"""\n'


def main(root: Path) -> None:
    files = expected_files()
    for path, text in files.items():
        write_files({path.name: text}, root / path.parent)
    for path in present_files(root):
        if path.relative_to(root) not in files:
            path.unlink()


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parents[1] / "generated")
