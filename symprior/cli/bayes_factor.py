"""symprior bayes-factor"""

import argparse
import json
import textwrap
from typing import TYPE_CHECKING, Any

from symprior.cli.model_options import (
    add_method_argument,
    add_model_arguments,
    chosen_methods,
    load_model,
)
from symprior.errors import ImproperPriorError, InputError, UndefinedPriorError, UnsupportedError

if TYPE_CHECKING:
    from symprior.comparison import Comparison

_STATUS = {
    ImproperPriorError: "improper",
    UndefinedPriorError: "undefined",
    UnsupportedError: "unsupported",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_arguments(parser)
    parser.add_argument(
        "values", nargs="*", metavar="NAME=VALUE", help="as in x1=6 m1=1/2, x=6,22,72 or m=1"
    )
    add_method_argument(parser)
    parser.add_argument("--digits", type=int, default=15, metavar="N", help="default 15")
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(arguments: argparse.Namespace) -> int:
    comparison, values = load_model(arguments), _assignments(arguments.values)
    results = {}
    for method in chosen_methods(arguments) or comparison.methods:
        try:
            results[method] = _result(comparison, method, values, arguments.digits)
        except (ImproperPriorError, UndefinedPriorError, UnsupportedError) as error:
            if arguments.method and isinstance(error, UnsupportedError):
                raise
            results[method] = {"status": _STATUS[type(error)], "reason": str(error)}
    print(json.dumps(results, indent=2) if arguments.json else _report(comparison, values, results))
    return 0


def _assignments(words: list[str]) -> dict[str, str]:
    values = {}
    for word in words:
        name, sign, value = (part.strip() for part in word.partition("="))
        if not (name and sign and value):
            raise InputError(
                f"{word!r} is not NAME=VALUE; write it without spaces, as in x=6,22,72"
            )
        if name in values:
            raise InputError(f"{name} is given twice")
        values[name] = value.removesuffix(",")
    return values


def _result(
    comparison: "Comparison", method: str, values: dict[str, str], digits: int
) -> dict[str, Any]:
    result = comparison.bayes_factor(method, values, digits)
    return {
        "status": "ok",
        "bf01": result.value_text(),
        "log_bf01": result.log_text(),
        "log10_bf01": result.log_text(10),
        "error": result.error_text(),
        "approximate": result.is_approximate,
        "route": result.route,
        "favours": result.favours,
        "prior": comparison.describe_prior(method, values),
    }


def _report(comparison: "Comparison", values: dict[str, str], results: dict[str, Any]) -> str:
    def wrapped(label: str, words: str) -> str:
        lead = f"  {label:11}"
        return textwrap.fill(
            words, 100, initial_indent=lead, subsequent_indent=" " * 13, break_long_words=False
        )

    lines = [comparison.title, f"full model's prior: {comparison.describe_prior(None, values)}"]
    for method, result in results.items():
        if result["status"] != "ok":
            lines += ["", f"{method}: {result['status']}", wrapped("because", result["reason"])]
            continue
        error = f" ± {result['error']}" * result["approximate"]
        lines += [
            "",
            f"{method}: favours {result['favours']}",
            f"  B01        {result['bf01']}",
            f"  log B01    {result['log_bf01']}{error} ({result['route']})",
            f"  log10 B01  {result['log10_bf01']}",
            wrapped("prior", result["prior"]),
        ]
    if any(result.get("approximate") for result in results.values()):
        lines += [
            "",
            "A result with ± is numerical, and has only the digits that its error supports.",
        ]
    return "\n".join(lines)
