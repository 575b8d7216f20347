"""Random input for the readers. `python -m tests.engine.fuzzing SECONDS [SEED]` runs for longer."""

import random
import re
import signal
import sys
import tempfile
import time
import traceback
from pathlib import Path

import symprior
from symprior import SympriorError, catalogue
from symprior.algebra.parse import parse_expression

ATOMS = [
    "p",
    "p1",
    "q1",
    "x1",
    "m1",
    "t",
    "rate",
    "mu",
    "θ",
    "E",
    "0",
    "1",
    "2",
    "9",
    "1/2",
    "0.1",
    "999",
    "1e300",
    "1e-300",
    "(1 - p)",
]
FUNCTIONS = ["sqrt", "exp", "log", "gamma", "loggamma", "digamma", "-", ""]
NOISE = [
    *ATOMS,
    *"+-*/^(),~<>=[]\"'.\n\\#²−",
    "**",
    "Beta",
    "Gamma",
    "Normal",
    "Poisson",
    "Dirichlet",
    "Binomial",
    "",
]


def expression(chance, depth):
    if depth == 0 or chance.random() < 0.2:
        return chance.choice(ATOMS)
    if chance.random() < 0.35:
        return f"{chance.choice(FUNCTIONS)}({expression(chance, depth - 1)})"
    left, right = expression(chance, depth - 1), expression(chance, depth - 1)
    return chance.choice(["{} {} {}", "({}) {} ({})"]).format(left, chance.choice("+-*/^"), right)


def mutated(chance, source):
    tokens = re.findall(r"\w+|.|\n", source)
    start = tokens.index("model") if "model" in tokens else 0
    words = [k for k in range(start, len(tokens)) if tokens[k].isalnum()] or [0]
    for _ in range(chance.choice([1, 1, 1, 2, 3])):
        k, kind = chance.choice(words), chance.random()
        if kind < 0.2:
            tokens[chance.randrange(len(tokens))] = chance.choice(NOISE)
        elif kind < 0.5:
            tokens[k] = tokens[chance.choice(words)]
        else:
            own = tokens[k].join(re.split(r"\b(?:p|t|rate|mu)\b", expression(chance, 2)))
            tokens[k] = f"({own})"
    return "".join(tokens)


def exercise_expression(chance):
    text = expression(chance, 5)
    LATEST[:] = [mutated(chance, text) if chance.random() < 0.3 else text]
    try:
        return parse_expression(LATEST[0])
    except SympriorError as error:
        return error


def exercise_model(chance, path):
    LATEST[:] = [
        mutated(
            chance, catalogue.path(chance.choice(catalogue.names())).read_text(encoding="utf-8")
        )
    ]
    path.write_text(LATEST[0], encoding="utf-8")
    try:
        model = symprior.load(path)
        model.derivation().render()
        values = {x.name: 1 for x in model.data} | {
            x.name: "1/2" if "12" in x.name else 3 for x in model.constants
        }
        return model.bayes_factor(chance.choice(["jc", "uc", "klca"]), values, digits=6)
    except SympriorError as error:
        return error


LATEST = [""]  # the input under test, for a report of a failure


def main(seconds, seed=1):
    import resource  # not on Windows

    def hang(*_):
        raise TimeoutError

    resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))
    signal.signal(signal.SIGALRM, hang)
    chance, end, runs, faults = random.Random(seed), time.monotonic() + seconds, 0, 0
    with tempfile.TemporaryDirectory() as folder:
        while time.monotonic() < end:
            runs += 1
            signal.alarm(20)
            try:
                exercise_expression(chance) if runs % 4 else exercise_model(
                    chance, Path(folder, "fuzzed.toml")
                )
            except Exception:
                faults += 1
                print(LATEST[0], traceback.format_exc(), sep="\n", flush=True)
            signal.alarm(0)
    print(f"{runs} inputs, {faults} faults")
    return faults > 0


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
