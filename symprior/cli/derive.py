"""symprior derive"""

import argparse

from symprior.cli.model_options import add_model_arguments, load_model


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument(
        "--method", action="append", metavar="M", help="may be repeated; default kl, klca, jc, uc"
    )
    parser.add_argument("--format", choices=("text", "latex", "markdown"), default="text")


def run(arguments: argparse.Namespace) -> int:
    print(load_model(arguments).derivation(*arguments.method or ()).render(arguments.format))
    return 0
