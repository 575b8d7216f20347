"""symprior models"""

import argparse
import tomllib

from symprior import catalogue
from symprior.errors import InputError, suggestion


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("name", nargs="?", help="print this model's file, to start your own from")


def run(arguments: argparse.Namespace) -> int:
    names = catalogue.names()
    for name in [arguments.name] if arguments.name else names:
        if (path := catalogue.path(name)) is None:
            raise InputError(f"{name} is not in the catalogue{suggestion(name, names)}")
        source = path.read_text(encoding="utf-8")
        sizes = " ".join(f"[--{size} K]" for size in catalogue.sizes(name))
        listed = f"{name:20}{tomllib.loads(source)['title']}  {sizes}"
        print((source if arguments.name else listed).rstrip())
    return 0
