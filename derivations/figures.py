"""Figures 1 and 2 of the paper, redrawn. Run it to write them beside this file.

The paper's text does not give the hyperparameters of its Figure 1, so three sets are shown: two
that the Beta fits well, and the Jeffreys prior, which it does not.
"""

import sys
from fractions import Fraction
from pathlib import Path

import matplotlib as mpl
import numpy as np
import sympy as sp
from common import hardy_weinberg
from matplotlib.figure import Figure

from symprior.files import replacing
from symprior.hwe.parametrisations import parametrisation

P = sp.Symbol("p")


def projection_prior():
    figure = Figure(figsize=(9, 2.9), layout="constrained")
    grid = np.linspace(0.002, 0.998, 200)
    priors = [(Fraction(20, 3),) * 3, (2, 3, 7), (Fraction(1, 2),) * 3]
    for axes, m in zip(figure.subplots(1, 3), priors, strict=True):
        for method, style, label in (("kl", "-", "exact"), ("klca", "--", "Beta")):
            density = hardy_weinberg.compatible_prior(method, {"m": m}).density
            curve = sp.lambdify(P, density, "mpmath")
            axes.plot(grid, [float(curve(p)) for p in grid], style, label=f"{label} ({method})")
        axes.set(title=f"Dirichlet({', '.join(map(str, m))})", xlabel="p", xlim=(0, 1))
        axes.set_ylim(bottom=0)
    figure.axes[0].set_ylabel("prior density")
    figure.axes[1].legend(frameon=False)
    return figure


def genotype_curves():
    figure = Figure(figsize=(7.5, 3.2), layout="constrained")
    inbreeding, grid = parametrisation("f"), np.linspace(0, 1, 201)
    cells = sp.lambdify([P, inbreeding.departure], inbreeding.cells)
    for axes, f in zip(figure.subplots(1, 2, sharey=True), (-0.15, 0.5), strict=True):
        curves = np.array(cells(grid, f))
        curves[:, (curves < 0).any(axis=0)] = np.nan  # Here f is outside its range (18).
        for i, (balanced, inbred) in enumerate(zip(cells(grid, 0), curves, strict=True)):
            axes.plot(grid, balanced, f"C{i}-", label=f"$p_{i + 1}$")
            axes.plot(grid, inbred, f"C{i}:")
        axes.set(title=f"f = 0 (solid) and f = {f} (dotted)", xlabel="p", xlim=(0, 1), ylim=(0, 1))
    figure.axes[0].set_ylabel("genotype probability")
    figure.axes[0].legend(frameon=False, loc="upper center", ncols=3)
    return figure


if __name__ == "__main__":
    folder = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent
    for name, draw in (("figure1.svg", projection_prior), ("figure2.svg", genotype_curves)):
        settings = {"svg.hashsalt": name, "svg.fonttype": "none"}
        with mpl.rc_context(settings), replacing(folder / name) as scratch:
            draw().savefig(scratch, format="svg", metadata={"Date": None, "Creator": None})
