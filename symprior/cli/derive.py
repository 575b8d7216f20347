"""symprior derive"""

import argparse

from symprior.cli.model_options import (
    add_method_argument,
    add_model_arguments,
    chosen_methods,
    load_model,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    add_method_argument(parser)
    parser.add_argument("--format", choices=("text", "latex", "markdown"), default="text")


def run(arguments: argparse.Namespace) -> int:
    print(load_model(arguments).derivation(*chosen_methods(arguments)).render(arguments.format))
    return 0
