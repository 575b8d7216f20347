"""`symprior generate`: write a model's code for one target."""

import argparse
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

    formulas = load_model(arguments).formulas()
    for path in generate(formulas, arguments.target, arguments.out.expanduser()):
        print(path)
    return 0
