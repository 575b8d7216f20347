"""`symprior generate`: write a model's code for one target."""

import argparse
import sys
from pathlib import Path

from symprior.cli.model_options import add_model_arguments, load_model
from symprior.codegen.targets import TARGETS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument("--target", required=True, type=str.lower, choices=TARGETS)
    parser.add_argument(
        "--out", required=True, type=Path, metavar="DIR", help="the folder; use one for each target"
    )


def run(arguments: argparse.Namespace) -> int:
    from symprior.codegen import generate

    comparison = load_model(arguments)
    formulas = comparison.formulas()
    for path in generate(formulas, arguments.target, arguments.out.expanduser()):
        print(path)
    written = [form.method for form in formulas.closed_forms]
    if left_out := [method for method in comparison.methods if method not in written]:
        has = f"Bayes factors for {', '.join(written)}" if written else "no Bayes factor"
        print(
            f"The code has {has}. There is no closed form for {', '.join(left_out)}:"
            " 'symprior derive' says why, and 'symprior bayes-factor' computes those that exist.",
            file=sys.stderr,
        )
    return 0
