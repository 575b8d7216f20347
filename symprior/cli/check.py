"""`symprior check`: one identity or inequality."""

import argparse
import json
import re

from symprior import limits


def add_arguments(parser: argparse.ArgumentParser) -> None:
    # "-x<=x^2" is a claim, as "-1" is a number; argparse has no public way to say so.
    parser._negative_number_matcher = re.compile(r"-(?!-).*[<>=≤≥≠]")
    parser.add_argument("claim", help='such as "gamma(a + 1) = a*gamma(a)" or "log(x) <= x - 1"')
    parser.add_argument(
        "--assume",
        action="append",
        default=[],
        metavar="CONDITION",
        help='such as "a > 0", "p + q = 1" or "n integer"; may be repeated',
    )
    parser.add_argument(
        "--seconds",
        type=float,
        default=limits.CHECK_SECONDS,
        help="the most processor time to spend (default: %(default)s)",
    )
    parser.add_argument("--json", action="store_true", help="print the verdict as JSON")


def run(args: argparse.Namespace) -> int:
    from symprior.verify import check

    verdict = check(args.claim, assume=args.assume, seconds=args.seconds)
    print(json.dumps(verdict.record(), ensure_ascii=False) if args.json else verdict)
    return int(verdict.verdict == "refuted")
