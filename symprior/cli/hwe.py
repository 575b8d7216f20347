"""symprior hwe: test Hardy-Weinberg equilibrium, for one marker or a file."""

import argparse
import errno
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from symprior import limits
from symprior.errors import InputError

if TYPE_CHECKING:
    from symprior.hwe.priors import Priors

_FILE_OPTIONS = ("out", "columns", "sex", "x_chromosome")
_HEAVY = 3  # the weight of the flat Dirichlet


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s AA AB BB [options]\n       %(prog)s FILE [options]"
    add = parser.add_argument
    add(
        "input",
        nargs="+",
        metavar="AA AB BB | FILE",
        help="three genotype counts; or a count table, a PLINK or vcftools report, a VCF or BCF,"
        " or - for standard input",
    )
    add("--method", metavar="M", help="kl (a scan's default), klca, jc, uc or given")
    add("--dirichlet", metavar="D", help="jeffreys (default), symmetric, hw, gm, or M1,M2,M3")
    add("--weight", "-M", metavar="W", help="the weight M of symmetric, hw or gm (default 3/2)")
    add("--beta", metavar="A,B", help="a Beta prior under equilibrium, for the method given")
    add("--plot", type=Path, metavar="FILE", help="draw a plot: .png, .svg or .pdf")
    add = parser.add_argument_group("for one marker").add_argument
    add("--digits", type=int, metavar="N", help="significant digits of B01 (default 4)")
    add = parser.add_argument_group("for a file").add_argument
    add(
        "--out", type=Path, metavar="FILE", help=".tsv, .csv or .parquet (default: standard output)"
    )
    add("--columns", metavar="A,B,C", help="the columns of AA, AB and BB, by name or number")
    add("--sex", type=Path, metavar="FILE", help="samples' sexes, to test a VCF's X in females")
    add("--x-chromosome", metavar="NAME", help="what X is called, or none (default: X, chrX, 23)")


def run(args: argparse.Namespace) -> int:
    from symprior.hwe import extras
    from symprior.hwe.priors import Priors

    first = args.input[0]
    is_file = not _is_numeric(first) and (len(args.input) == 1 or Path(first).is_file())
    if len(args.input) not in ((1,) if is_file else (1, 3)):
        raise InputError(
            f"give three counts (AA AB BB) or one file, not {' '.join(args.input):.200};"
            " an option's values are joined by commas"
        )
    priors = Priors.read(args.dirichlet, args.weight, args.beta)
    if args.plot:
        extras.require("matplotlib")
        from symprior.hwe import plots

        plots.check_format(args.plot)
    _check_outputs(args)
    if is_file:
        _scan(args, priors)
    else:
        _one_marker(args, priors)
    return 0


def _is_numeric(text: str) -> bool:
    """A file whose name is like this can be given as ./NAME."""
    return text[:1].isdigit() and not text.strip("0123456789,/ ")


def _check_outputs(args: argparse.Namespace) -> None:
    """Find out before a long scan if its results could not be saved, or would replace input."""
    taken = {Path(path).resolve() for path in (args.input[0], args.sex) if path}
    for path in filter(None, (args.out, args.plot)):
        if path.resolve() in taken:
            raise InputError(f"{path} is already an input or an output; choose another name")
        taken.add(path.resolve())
        folder = path.resolve().parent
        if path.is_dir():
            raise InputError(f"{path} is a folder; give the name of a file")
        if not path.exists() and not os.access(folder, os.W_OK):
            code = errno.EACCES if folder.is_dir() else errno.ENOENT
            raise InputError(f"{path} cannot be written in {folder}: {os.strerror(code)}")


def _one_marker(args: argparse.Namespace, priors: "Priors") -> None:
    from symprior.hwe import kernel
    from symprior.hwe.counts import Counts
    from symprior.hwe.report import report

    values = [value.rstrip(",") for value in args.input]
    if len(values) == 1:  # 31,38,31 or, as PLINK writes it, 31/38/31
        values = values[0].replace(",", " ").replace("/", " ").split()
    counts = Counts.read(values)
    for option in _FILE_OPTIONS:
        if getattr(args, option):
            raise InputError(f"--{option.replace('_', '-')} is for a file, not for one marker")
    digits = 4 if args.digits is None else args.digits
    if not 1 <= digits <= limits.DIGITS:
        raise InputError(f"--digits is {digits}, but must be from 1 to {limits.DIGITS:,}")
    if args.method and args.method not in kernel.ENGINE_METHODS:
        kernel.check_method(args.method)
    methods = [args.method] if args.method else ["kl", "klca", "jc", "uc"]
    if args.beta and "given" not in methods:
        methods.append("given")
    print(report(counts, priors, methods, digits))
    if args.plot:
        from symprior.hwe import plots

        plots.save(plots.marker_figure(counts, priors, methods), args.plot)


def _scan(args: argparse.Namespace, priors: "Priors") -> None:
    from symprior.hwe import extras

    extras.require("polars", "charset_normalizer")
    from symprior.hwe import writers
    from symprior.hwe.readers.markers import Options
    from symprior.hwe.scan import scan

    method = args.method or ("given" if args.beta else "kl")
    if args.beta and method != "given":
        raise InputError(f"--beta is the prior of --method given, not of {method}; leave one out")
    if args.digits is not None:
        raise InputError("--digits is for one marker; a scan writes every digit of a double")
    out = None if str(args.out) == "-" else args.out
    if out:
        writers.check_format(out)
    if not priors.depends_on_counts and priors.weight > _HEAVY:
        print(
            f"symprior: warning: {priors.title()} is heavy, and will count rare alleles against"
            " equilibrium under every method; a weight between 1 and 2 avoids that",
            file=sys.stderr,
        )
    path, options = Path(args.input[0]), Options(args.columns, args.sex, args.x_chromosome)
    if args.plot:
        from symprior.hwe import plots

        triangle = plots.Triangle()
        summary = scan(path, out, method, priors, options, triangle.add)
        plots.save(triangle.figure(f"{path.name}\n{method}, {priors.title()}"), args.plot)
    else:
        summary = scan(path, out, method, priors, options)
    print(summary, file=sys.stderr)
