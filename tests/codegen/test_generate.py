"""Generating: names, files, errors and the checked-in code."""

import difflib
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest

import symprior
from scripts import refresh_generated
from symprior.cli import main
from symprior.codegen import names
from symprior.codegen.targets import c, numpy, r
from tests.codegen.models import OWN, comparison

ROOT = Path(__file__).parents[2]


def _python(code, *arguments, **environment):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    assert done.returncode == 0, done.stderr
    return done.stdout


def _binomial(prior, submodel="p = 1/2", **options):
    return symprior.Comparison(["x ~ Binomial(n, p)"], [prior], [submodel], **options)


def test_the_checked_in_code_is_fresh():
    root, mend = ROOT / "generated", "run python scripts/refresh_generated.py"
    expected = refresh_generated.expected_files()
    present = {path.relative_to(root) for path in refresh_generated.present_files(root)}
    assert present == set(expected), mend
    for path, text in expected.items():
        old = (root / path).read_text(encoding="utf-8")
        difference = list(difflib.unified_diff(old.splitlines(), text.splitlines(), str(path)))
        assert not difference[:20], mend


def test_the_bytes_do_not_depend_on_the_hash_seed():
    code = """if True:
        import sys, symprior
        from symprior.codegen import TARGETS, program, targets
        for model in sys.argv[1:]:
            functions = program.build(symprior.load(model).formulas())
            print(ascii([targets.render(functions, target) for target in TARGETS]))
    """
    models = (OWN["awkward names"], OWN["fixed_rate"], "independence_2x3")
    assert len({_python(code, *models, PYTHONHASHSEED=seed) for seed in "12"}) == 1


def test_generated_python_imports_from_its_folder_without_symprior_or_sympy(tmp_path, capsys):
    for target in ("numpy", "numba"):
        folder = tmp_path / "new" / target
        assert main(["generate", "point_null", "--target", target, "--out", str(folder)]) == 0
        written = [folder / "point_null.py", folder / f"symprior_{target}.py"]
        assert capsys.readouterr().out.splitlines() == list(map(str, written))
        assert sorted(folder.iterdir()) == written
        code = (
            "import sys; sys.modules['sympy'] = sys.modules['symprior'] = None; import point_null;"
            "print(point_null.log_bf01_kl(1, 2, 1, 1), len(point_null.hyperparameters_jc()))"
        )
        value, count = _python(code, PYTHONPATH=str(folder)).split()
        assert (float(value), count) == (pytest.approx(0.4054651081081644), "0")


def test_a_model_without_closed_forms_still_gets_its_projection_and_information(runners):
    assert list(runners("numpy").entries("linkage")) == ["kl_projection", "fisher_information"]
    (value,) = runners("numpy")("linkage", "kl_projection", 0.1, 0.4, 0.3, 0.2)
    assert value == pytest.approx(0.2310708435174292)


@pytest.mark.parametrize("syntax", [numpy.SYNTAX, c.SYNTAX, r.SYNTAX], ids=lambda s: s.target)
def test_renaming_is_one_to_one_and_keeps_what_it_can(syntax):
    parts = [
        "lambda",
        "in",
        "int",
        "np",
        "θ",
        "ϑ",
        "theta",
        "µ",
        "μ",
        "é",
        "数",
        "NAN",
        "_",
        "2",
        "_t",
    ]
    generator = random.Random(0)
    for _ in range(200):
        wishes = {
            "x0",
            *("".join(generator.choices(parts, k=generator.randint(1, 2))) for _ in parts),
        }
        renamed = names.Namer(syntax.is_reserved, syntax.ascii_only).keep(sorted(wishes))
        assert len(set(renamed.values())) == len(wishes)
        assert renamed["x0"] == "x0"
        for name in renamed.values():
            assert name.isidentifier()
            assert name.isascii() or not syntax.ascii_only
            assert not syntax.is_reserved(name)


@pytest.mark.parametrize(
    ("text", "stem"),
    [
        ("my-model v2", "my_model_v2"),
        ("2x2", "model_2x2"),
        ("../up", "model_up"),
        ("numpy", "numpy_model"),
        ("class", "class_model"),
        ("", "model"),
    ],
)
def test_any_file_name_gives_an_importable_module(text, stem):
    assert names.module_name(text, ascii_only=False) == stem


def test_a_function_that_the_target_lacks_is_refused_by_name(tmp_path):
    model = _binomial("p ~ Beta(digamma(a), gamma(b))")
    with pytest.raises(symprior.UnsupportedError, match=r"digamma.* the c target"):
        model.generate("c", tmp_path)
    assert not list(tmp_path.iterdir())
    model.generate("numpy", tmp_path)
    value = _python("import model; print(model.log_bf01_jc(1, 3, 5, 3))", PYTHONPATH=str(tmp_path))
    exact = model.bayes_factor("jc", {"x": 1, "n": 3, "a": 5, "b": 3}).log
    assert float(value) == pytest.approx(float(exact))


def test_a_number_beyond_doubles_is_refused(tmp_path):
    model = symprior.Comparison(
        ["x ~ Binomial(n, p)", "y ~ Binomial(n, q)"],
        ["p ~ Beta(a, b)", "q ~ Beta(a, b)"],
        ["p = 1e-60", "q = p^6"],
    )
    with pytest.raises(symprior.UnsupportedError, match="range of a double"):
        model.generate("r", tmp_path)


def test_a_users_own_file_is_never_overwritten(tmp_path, capsys):
    (tmp_path / "point_null.h").write_text("mine")
    assert main(["generate", "point_null", "--target", "c", "--out", str(tmp_path)]) == 2
    assert "point_null.h exists" in capsys.readouterr().err
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [
        ("point_null.h", "mine")
    ]


def test_generated_files_are_replaced_only_if_they_change(tmp_path):
    source, header = comparison("point_null").generate("c", tmp_path)
    text, stamp = source.read_text(), header.stat().st_mtime_ns
    source.write_text(text[:200])
    comparison("point_null").generate("c", tmp_path)
    assert (source.read_text(), header.stat().st_mtime_ns) == (text, stamp)


def test_bad_input_is_named(tmp_path, capsys):
    (tmp_path / "file").touch()
    for model, out, message in (
        ("hardy_weinburg", tmp_path, "did you mean hardy_weinberg"),
        ("point_null", tmp_path / "file", "is not a folder"),
        ("point_null", tmp_path / "file" / "below", "Not a directory"),
    ):
        assert main(["generate", model, "--target", "r", "--out", str(out)]) == 2
        assert message in capsys.readouterr().err
    with pytest.raises(SystemExit, match="2"):
        main(["generate", "point_null", "--target", "fortran", "--out", str(tmp_path)])
    assert "fortran" in capsys.readouterr().err
    with pytest.raises(symprior.InputError, match="did you mean numba"):
        comparison("point_null").generate("numab", tmp_path)


def test_a_model_of_two_hundred_cells_is_generated_and_right(tmp_path):
    model = symprior.load("hardy_weinberg", alleles=20)
    model.generate("numpy", tmp_path)
    counts = [k % 7 for k in range(210)]
    code = f"import hardy_weinberg as m; print(m.log_bf01_klca(*{counts}, *[0.5] * 210))"
    exact = model.bayes_factor("klca", {"x": counts, "m": "1/2"}).log
    assert float(_python(code, PYTHONPATH=str(tmp_path))) == pytest.approx(float(exact), abs=2e-11)
