"""`symprior verify`: run claims scripts and report on them."""

import argparse
from pathlib import Path

from symprior.files import replacing


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "path", type=Path, metavar="PATH", help="a claims script, or a folder of them"
    )
    parser.add_argument("--format", choices=("text", "markdown", "json"), default="text")
    parser.add_argument(
        "--json",
        action="store_const",
        const="json",
        dest="format",
        help="the same as --format json",
    )
    parser.add_argument("--details", action="store_true", help="show the checks that pass too")
    parser.add_argument("--out", type=Path, metavar="FILE", help="write the report to this file")


def run(args: argparse.Namespace) -> int:
    from symprior.verify import verify

    report = verify(args.path)
    text = report.text(args.details) if args.format == "text" else getattr(report, args.format)()
    if args.out:
        with replacing(args.out) as scratch:
            scratch.write_text(f"{text}\n", encoding="utf-8")
    print(report.summary() if args.out else text)
    return int(not report.passed)
