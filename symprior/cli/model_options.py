"""The options that name a model, shared by the commands that take one."""

import argparse
from typing import TYPE_CHECKING

import symprior

if TYPE_CHECKING:
    from symprior.comparison import Comparison

_SIZES = ("alleles", "rows", "columns", "groups")


def add_model_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a catalogue name or a model file")
    group = parser.add_argument_group("model options")
    for size in _SIZES:
        group.add_argument(f"--{size}", type=int, metavar="K", help=f"the number of {size}")
    group.add_argument(
        "--constraint", action="append", metavar="EQUATION", help="for uc; may be repeated"
    )
    group.add_argument(
        "--submodel-prior",
        "--submodel_prior",
        action="append",
        metavar="STATEMENT",
        help='for given, as in "p ~ Beta(1, 1)"; may be repeated',
    )


def add_method_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--method",
        action="append",
        metavar="M",
        help="uc, jc, kl, klca, klca-exact, delta, predictive or given; several may be named."
        " By default: kl, klca, jc, uc and any given",
    )


def chosen_methods(arguments: argparse.Namespace) -> list[str]:
    return [name.strip() for names in arguments.method or () for name in names.split(",")]


def load_model(arguments: argparse.Namespace) -> "Comparison":
    options = (*_SIZES, "constraint", "submodel_prior")
    return symprior.load(arguments.model, **{name: getattr(arguments, name) for name in options})
