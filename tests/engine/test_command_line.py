"""The commands models, derive and bayes-factor."""

import json
import subprocess
import sys

import pytest

from symprior import catalogue
from symprior.cli import main

COMMAND = [sys.executable, "-m", "symprior"]


def run(capsys, line):
    status = main(line.split())
    return status, *capsys.readouterr()


def test_models_lists_the_catalogue_and_prints_a_file(capsys):
    assert [line.split()[0] for line in run(capsys, "models")[1].splitlines()] == catalogue.names()
    assert "p4 = t/4" in run(capsys, "models linkage")[1]


def test_json_has_a_status_for_each_method(capsys):
    status, out, _ = run(capsys, "bayes-factor linkage x=125,18,20,34 m=1/4 --json m1=2 m4=1")
    results = json.loads(out)
    statuses = {"kl": "ok", "klca": "undefined", "jc": "improper", "uc": "undefined"}
    assert (status, {method: own["status"] for method, own in results.items()}) == (0, statuses)
    assert abs(float(results["kl"]["log_bf01"]) - 4.319363050324659) <= float(
        results["kl"]["error"]
    )
    assert set(results["jc"]) == {"status", "reason"}


def test_a_report_names_both_priors_and_the_model_it_favours(capsys):
    main(
        [
            "bayes-factor",
            "hardy_weinberg",
            "x=0,2000,0",
            "m=1",
            "--digits=4",
            "--submodel-prior=p~Beta(1,1)",
        ]
    )
    given = (out := capsys.readouterr().out).split("given: ")[1]
    assert "Dirichlet(1, 1, 1)" in out
    assert all(part in given for part in ("favours the full model", "3.457e-598", "Beta(1, 1)"))


@pytest.mark.parametrize("name", catalogue.names())
@pytest.mark.parametrize(
    ("format", "mark"), [("text", "B01 ="), ("latex", "B_{01}"), ("markdown", "B_{01}")]
)
def test_derive(capsys, name, format, mark):
    status, out, _ = run(capsys, f"derive {name} --format {format}")
    assert status == 0
    assert (mark in out) == (name != "linkage")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("derive hardy_wienberg", "did you mean hardy_weinberg?"),
        ("derive hardy_weinberg --method klka", "did you mean klca?"),
        ("derive linkage --alleles 3", "linkage does not take alleles"),
        ("derive hardy_weinberg --alleles 1000000", "the limit is"),
        ("derive hardy_weinberg --alleles 90", "the limit"),
        ("derive .", "cannot be read"),
        ("bayes-factor hardy_weinberg x=1 m=1 --method given", "p has no prior"),
        ("bayes-factor hardy_weinberg x 1", "not NAME=VALUE"),
        ("bayes-factor hardy_weinberg x=1 m=1 m=2", "given twice"),
        ("bayes-factor hardy_weinberg x=1 m=0", "needs m1 > 0"),
        ("bayes-factor hardy_weinberg x=1 m=1 --digits 99999", "from 1 to 10,000"),
    ],
)
def test_bad_input_exits_with_two_and_a_message(capsys, line, message):
    status, out, err = run(capsys, line)
    assert (status, out) == (2, "")
    assert message in err


def test_generate_says_when_it_wrote_no_bayes_factor(capsys, tmp_path):
    status, _, err = run(capsys, f"generate linkage --target r --out {tmp_path}")
    assert status == 0
    assert "no Bayes factor" in err


def test_help_imports_no_heavy_library():
    shown = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True, text=True
    )
    assert "bayes-factor" in shown.stdout
    assert not {"sympy", "numpy", "mpmath"} & set(shown.stderr.split())


def test_a_closed_pipe_leaves_no_traceback():
    process = subprocess.Popen(
        [*COMMAND, "derive", "linkage"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    process.stdout.close()
    assert (process.stderr.read(), process.wait()) == (b"", 141)


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_a_full_disk_leaves_no_traceback():
    with open("/dev/full", "w") as full:  # noqa: PTH123
        done = subprocess.run([*COMMAND, "models"], stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, done.stderr) == (2, "symprior: [Errno 28] No space left on device\n")
