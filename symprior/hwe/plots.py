"""The plots: one marker's priors and sensitivity, and a scan's de Finetti triangle."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.typing import NDArray

from symprior.errors import ImproperPriorError, InputError, UnsupportedError
from symprior.files import replacing
from symprior.hwe import evidence, kernel
from symprior.hwe.counts import Counts
from symprior.hwe.kl.quadrature import Floats
from symprior.hwe.priors import Priors, named

if TYPE_CHECKING:
    import polars as pl

_FORMATS = ("png", "svg", "pdf")
# Okabe and Ito's colours, with dashes too, since two methods often coincide.
_LINES = {
    "kl": ("black", "-"),
    "klca": ("#D55E00", "--"),
    "jc": ("#0072B2", "-."),
    "uc": ("#009E73", ":"),
    "given": ("#CC79A7", (0, (6, 3))),
}
_CLASS_COLOURS = ("#7FB2D6", "#F0B323", "#E2621B", "#7A0F3C")
_PIXELS = 1000


def check_format(path: Path) -> None:
    """Refuse a name that gives no format."""
    if path.suffix[1:].lower() not in _FORMATS:
        raise InputError(f"--plot {path}: the name must end in .{', .'.join(_FORMATS)}")


def save(figure: Figure, path: Path) -> None:
    """Write a figure in the format that its name gives."""
    with replacing(path) as scratch, scratch.open("wb") as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=150)


def marker_figure(counts: Counts, priors: Priors, methods: Sequence[str]) -> Figure:
    """The compatible priors over one another, and B01 against the Dirichlet's weight."""
    figure = Figure((10, 4.2), layout="constrained")
    figure.suptitle("Counts ({}, {}, {}), ".format(*counts) + priors.title(counts))
    left, right = figure.subplots(1, 2)
    drawn = [method for method in methods if method in _LINES] or ["kl"]
    _draw_priors(left, counts, priors, drawn)
    _draw_sensitivity(right, counts, priors, drawn)
    for axes in left, right:
        axes.spines[["top", "right"]].set_visible(False)
        if axes.get_legend_handles_labels()[0]:
            axes.legend(frameon=False)
    return figure


def _draw_priors(axes: Axes, counts: Counts, priors: Priors, methods: Sequence[str]) -> None:
    # An even number of midpoints avoids 0, 1/2 and 1, where a density may be infinite.
    q = (np.arange(2000) + 0.5) / 2000
    heights = []
    for method in methods:
        with suppress(ImproperPriorError, UnsupportedError):
            density = np.exp(_log_density(q, counts, priors, method))
            colour, dashes = _LINES[method]
            beta = (
                "exact" if method == "kl" else named("Beta", priors.submodel_beta(method, counts))
            )
            axes.plot(q, density, color=colour, linestyle=dashes, label=f"{method}: {beta}")
            # A peak is shown whole, and a singularity is cut off.
            peak = density.argmax()
            singular = (
                density[np.clip([peak - 2, peak + 2], 0, len(q) - 1)].min() < 0.95 * density[peak]
            )
            heights.append(np.quantile(density, 0.98) if singular else density[peak])
    axes.set(xlim=(0, 1), ylim=(0, 1.4 * max([1, *heights])))
    axes.set(title="Priors under equilibrium", xlabel="frequency of allele A", ylabel="density")


def _log_density(q: Floats, counts: Counts, priors: Priors, method: str) -> Floats:
    if method == "kl":
        return kernel.projection(*priors.doubles(method, counts))[0].log_density(q)
    from scipy.stats import beta

    return np.asarray(beta.logpdf(q, *map(float, priors.submodel_beta(method, counts))))


def _draw_sensitivity(axes: Axes, counts: Counts, priors: Priors, methods: Sequence[str]) -> None:
    chosen = float(priors.weight)
    weights = np.geomspace(min(0.5, chosen), max(500, chosen), 61)
    columns = [np.array([count]) for count in counts]
    for method in methods:
        logs = np.full_like(weights, np.nan)
        for index, weight in enumerate(weights):
            with suppress(ImproperPriorError, UnsupportedError):
                values = replace(priors, weight=Fraction(weight)).doubles(method, counts)
                logs[index] = kernel.log_bayes_factors(columns, method, values)[0]
        colour, dashes = _LINES[method]
        axes.plot(weights, logs / math.log(10), color=colour, linestyle=dashes, label=method)
    low, high = axes.get_ylim()
    bounds = np.clip(np.negative([*evidence.BOUNDS, np.inf]), low, high)
    for index, (top, bottom) in enumerate(pairwise(bounds), 1):
        if bottom < top:
            colour, name = _CLASS_COLOURS[index], evidence.CLASSES[index]
            axes.axhspan(bottom, top, color=colour, alpha=0.13, linewidth=0, label=name)
    axes.axvline(chosen, color="0.8", linewidth=0.8, zorder=0)
    axes.set(xscale="log", ylim=(low, high), title="Sensitivity to the prior's weight")
    axes.set(
        xlabel="weight M of the Dirichlet",
        ylabel="$\\log_{10} B_{01}$ (below 0: against equilibrium)",
    )


@dataclass
class Triangle:
    """Where each evidence class has markers, to the pixel, so that memory does not grow."""

    occupied: NDArray[np.bool_] = field(
        default_factory=lambda: np.zeros((len(evidence.CLASSES), _PIXELS + 1, _PIXELS + 1), bool)
    )
    markers: list[int] = field(default_factory=lambda: [0] * len(evidence.CLASSES))

    def add(self, table: "pl.DataFrame") -> None:
        """Take in a batch of a scan's results."""
        for index, name in enumerate(evidence.CLASSES):
            rows = table.filter(evidence_against=name)
            hom_a, het, hom_b = rows.select("hom_a", "het", "hom_b").to_numpy().T
            points = np.array([hom_a + het / 2, het]) / (hom_a + het + hom_b)
            self.occupied[index, *np.rint(_PIXELS * points).astype(int)] = True
            self.markers[index] += len(rows)

    def figure(self, title: str) -> Figure:
        """The de Finetti diagram: allele frequency across, and heterozygosity up."""
        figure = Figure((7.2, 6.2), layout="constrained")
        axes = figure.subplots()
        size = min(28, max(1.5, 900 / math.sqrt(1 + self.occupied.sum())))
        handles = []
        classes = zip(evidence.CLASSES, _CLASS_COLOURS, self.occupied, self.markers, strict=True)
        for name, colour, occupied, markers in classes:
            x, y = np.array(np.nonzero(occupied)) / _PIXELS
            axes.scatter(x, y, size, colour, linewidths=0, rasterized=True, clip_on=False)
            handles.append(
                Line2D(
                    [], [], marker="o", linestyle="", color=colour, label=f"{name} ({markers:,})"
                )
            )
        q = np.linspace(0, 1, 201)
        handles += axes.plot(q, 2 * q * (1 - q), color="black", linewidth=0.7, label="equilibrium")
        axes.plot([0, 0.5, 1], [0, 1, 0], color="0.3", linewidth=0.8, clip_on=False)
        for corner, place, offset in (
            ("BB", (0, 0), (-14, 0)),
            ("AB", (0.5, 1), (0, 9)),
            ("AA", (1, 0), (14, 0)),
        ):
            axes.annotate(
                corner, place, offset, textcoords="offset points", ha="center", va="center"
            )
        axes.set(xlim=(0, 1), ylim=(0, 1), aspect=math.sqrt(3) / 2)
        axes.set(xlabel="frequency of allele A", ylabel="share of heterozygotes")
        axes.spines[["top", "right"]].set_visible(False)
        axes.spines["left"].set_position(("outward", 28))
        axes.legend(
            handles=handles,
            title="Evidence against\nequilibrium",
            frameon=False,
            loc="upper right",
            alignment="left",
        )
        figure.suptitle(title, parse_math=False)
        return figure
