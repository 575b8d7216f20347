import csv
import subprocess
import sys
from decimal import Decimal
from pathlib import Path
from xml.etree import ElementTree

from symprior.verify import verify

ROOT = Path(__file__).parents[2]
FOLDER = ROOT / "derivations"
ERRATA = {"P05", "P20", "P44", "P52", "P57", "P59", "P62", "P63", "P72", "P78", "C07", "C09", "C11"}


def run(*arguments):
    return subprocess.run([sys.executable, *arguments], check=True, capture_output=True, text=True)


def test_every_claim_has_its_verdict_and_the_report_is_fresh():
    report = verify(FOLDER)
    assert report.passed, report.text()
    verdicts = {claim.id: claim.verdict for claim in report.claims}
    assert set(verdicts) == {f"P{k:02}" for k in range(1, 80)} | {f"C{k:02}" for k in range(1, 19)}
    assert {id for id, verdict in verdicts.items() if verdict == "refuted"} == ERRATA
    unchecked = {id for id, verdict in verdicts.items() if verdict == "not checked"}
    assert unchecked == {"P04", "P48", "P65", "P79", "C18"}
    assert "flat in (alpha, beta)" in report["P62"].note
    refresh = "symprior verify derivations --format markdown --out derivations/report.md"
    assert (FOLDER / "report.md").read_text(encoding="utf-8") == report.markdown() + "\n", refresh
    errata = (ROOT / "docs" / "errata.md").read_text(encoding="utf-8")
    assert all(f"| {id} |" in errata for id in ERRATA)


def test_table_1_to_38_digits():
    def cells(lines):
        keys = ("x1", "x2", "x3", "dirichlet", "M", "prior")
        return {tuple(row[key] for key in keys): row for row in csv.DictReader(lines)}

    expected = cells((ROOT / "tests" / "data" / "table1.csv").read_text().splitlines())
    found = cells(run(FOLDER / "table1.py", "--digits", "40").stdout.splitlines())
    assert found.keys() == expected.keys()
    assert len(found) == 156
    assert sum(row["value"] == "improper" for row in found.values()) == 16
    for key, row in expected.items():
        assert found[key]["printed"] == row["printed"]
        if row["value"] == "improper":
            assert found[key]["value"] == "improper"
        else:
            value = Decimal(row["value"])
            assert abs(Decimal(found[key]["value"]) - value) < value.scaleb(-38), key


def test_the_figures_are_drawn(tmp_path):
    run(FOLDER / "figures.py", tmp_path)
    for name, title in (("figure1.svg", "Dirichlet(2, 3, 7)"), ("figure2.svg", "f = -0.15")):
        assert title in "".join(ElementTree.parse(tmp_path / name).getroot().itertext())
