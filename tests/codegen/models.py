"""The models on which generated code is tested."""

import functools
import os
from pathlib import Path

import pytest

import symprior
from symprior import catalogue
from symprior.codegen import TARGETS

IN_CI = bool(os.environ.get("CI"))
OWN = {path.stem: path for path in sorted(Path(__file__).with_name("declarations").glob("*.toml"))}
MODELS = (*catalogue.names(), *OWN)
# Compiling takes most of the time, so outside CI all targets but NumPy get a few models only.
FEW = ("hardy_weinberg", "poisson_rates", "awkward names")


def models_for(target):
    return MODELS if IN_CI or target == "numpy" else FEW


@functools.cache
def comparison(model):
    return symprior.load(OWN.get(model, model))


@functools.cache
def formulas(model):
    return comparison(model).formulas()


def each_target(targets=TARGETS):
    """With `--dist loadgroup`, one worker takes all tests of a target and compiles once."""
    return [pytest.param(t, marks=pytest.mark.xdist_group(f"codegen-{t}")) for t in targets]
