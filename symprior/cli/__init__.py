"""The command line. Each command is a module with `add_arguments` and `run`."""

import argparse
import os
import sys
from collections.abc import Sequence
from importlib import import_module

from symprior import __version__
from symprior.errors import SympriorError, suggestion

COMMANDS = {
    "models": "list the catalogue of models",
    "derive": "show the derivation of a model's compatible priors",
    "bayes-factor": "compute Bayes factors to any number of digits",
    "generate": "generate code for a model",
    "check": "check one identity or inequality",
    "verify": "run claims scripts and report the verdicts",
    "hwe": "test Hardy-Weinberg equilibrium, for one marker or a file",
}


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command and return its exit status: 0 done, 1 a claim is refuted, 2 bad input."""
    try:
        status = _dispatch(sys.argv[1:] if argv is None else list(argv))
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        _discard_output()
        return 141
    except SympriorError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        if not error.filename and sys.stdout is sys.__stdout__:
            _discard_output()
    print(f"symprior: {message}", file=sys.stderr)
    return 2


def _dispatch(argv: list[str]) -> int:
    listing = "\n".join(f"  {name:14}{summary}" for name, summary in COMMANDS.items())
    parser = argparse.ArgumentParser(
        prog="symprior",
        description="Compatible priors and Bayes factors for nested models.",
        epilog=f"commands:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"symprior {__version__}")
    parser.add_argument("command", help="one of the commands below; each has its own --help")
    name = parser.parse_args(argv[:1] or ["--help"]).command
    if name not in COMMANDS:
        parser.error(f"{name} is not a command{suggestion(name, COMMANDS)}")
    # Only the chosen command is imported, so that none pays for another's libraries.
    command = import_module(f"symprior.cli.{name.replace('-', '_')}")
    parser = argparse.ArgumentParser(prog=f"symprior {name}", description=COMMANDS[name])
    command.add_arguments(parser)
    return int(command.run(parser.parse_intermixed_args(argv[1:])))


def _discard_output() -> None:
    """Python flushes standard output on exit, which would fail again, with a traceback."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
