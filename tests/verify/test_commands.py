import json

import pytest

from symprior.cli import main
from symprior.verify import verify

START = 'from symprior.verify import *\npaper = Claims("A *paper*")\n'
SCRIPT = f"""{START}
print("noise")
paper.section("One")
paper.holds("A", "A square.", "x^2 >= 0", expect="proved")
paper.holds("B", "A sign.", "x^3 > 0", assume="x > 0", condition="x > 0", without="x^3 > 0")
paper.erratum("C", "Two.", "1 + 1 = 3", correction="It is 2.", corrected="1 + 1 = 2")
paper.holds("D", "All of them.", "2 > 1", example=True)
paper.unchecked("E", "History.", "No sum settles it.")
"""


@pytest.fixture
def script(tmp_path):
    (path := tmp_path / "claims.py").write_text(SCRIPT)
    return path


@pytest.mark.parametrize(
    ("arguments", "status", "start"),
    [
        (["log(x) <= x - 1", "--assume", "x > 0"], 0, "proved"),
        (["-x<=x^2+1"], 0, "proved"),
        (["sqrt(x^2) = x"], 1, "refuted"),
        (["x = 1", "--json"], 1, '{"verdict": "refuted"'),
        (["x +"], 2, ""),
        (["x = x", "--seconds", "0"], 2, ""),
    ],
)
def test_check_sets_the_exit_status(arguments, status, start, capsys):
    assert main(["check", *arguments]) == status
    assert capsys.readouterr().out.startswith(start)


def test_json_is_a_clean_list_with_errata_first(script, capsys):
    assert main(["verify", str(script), "--json"]) == 0
    found = [(claim["id"], claim["verdict"]) for claim in json.loads(capsys.readouterr().out)]
    assert found == list(
        zip("CABDE", ("refuted", "proved", "proved", "consistent", "not checked"), strict=True)
    )


def test_text_and_markdown_reports(script, tmp_path, capsys):
    assert main(["verify", str(script)]) == 0
    assert capsys.readouterr().out.startswith("Errata\n  C  refuted")
    assert (
        main(["verify", str(script), "--format", "markdown", "--out", str(tmp_path / "r.md")]) == 0
    )
    written = (tmp_path / "r.md").read_text(encoding="utf-8")
    assert written == verify(script)._repr_markdown_() + "\n"
    assert r"A \*paper\*" in written
    assert r"$x^{2} \ge 0$" in written


@pytest.mark.parametrize(
    "line",
    [
        'paper.holds("A", "", "1 = 2")',
        'paper.holds("A", "", "x > 2", assume="x*exp(x) = 1")',
        'paper.holds("A", "", check_close("", 1, 1), expect="proved")',
        'paper.holds("A", "", "1 = 1", condition="none", without="2 = 2")',
        'paper.erratum("A", "", "1 = 1", correction="", corrected="1 = 1")',
        'paper.erratum("A", "", "1 = 2", correction="", corrected="1 = 3")',
    ],
)
def test_a_changed_verdict_fails(line, script, capsys):
    script.write_text(START + line)
    assert main(["verify", str(script)]) == 1
    assert capsys.readouterr().out.startswith("Not as recorded")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("1/0", "line 3: ZeroDivisionError"),
        ("def", "SyntaxError"),
        ('paper.holds("A", "")', "nothing to check"),
        ('paper.holds("A", "", True)', "expected a verdict"),
        ('paper.unchecked("A", "", ""); paper.unchecked("A", "", "")', "two claims"),
        ("", "records no claims"),
    ],
)
def test_a_faulty_script_is_bad_input(line, message, script, capsys):
    script.write_text(START + line)
    assert main(["verify", str(script)]) == 2
    assert message in capsys.readouterr().err


def test_a_folder_runs_only_its_claims_scripts_with_its_own_helpers(tmp_path):
    for value in (1, 2):
        (folder := tmp_path / str(value)).mkdir()
        (folder / "other.py").write_text("raise SystemExit('not to be run')")
        (folder / "helper.py").write_text(f"VALUE = {value}")
        line = f'from helper import VALUE\npaper.holds("A", "", check(VALUE, {value}))'
        (folder / "claims.py").write_text(START + line)
        assert verify(folder).passed
