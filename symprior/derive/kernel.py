"""A prior for the submodel that is known only up to a constant."""

from dataclasses import dataclass

import sympy as sp

from symprior.algebra.linear import determinant
from symprior.algebra.products import exponential, varying
from symprior.derive.information import Metric, metric_matrix, positive_root
from symprior.model.blocks import Vector, dot
from symprior.model.domain import Domain
from symprior.model.probe import Probe


@dataclass(frozen=True)
class Kernel:
    """exp(log_density), times the volume element of `metric`, over the volume of `normals`.

    Volume elements change with the coordinates as densities do, so this holds in any of them.
    """

    domain: Domain
    log_density: sp.Expr
    metric: Metric
    normals: tuple[Vector, ...] = ()

    def across(self) -> sp.Expr:
        """Return the squared volume of the normals."""
        return determinant(sp.Matrix([[dot(u, v) for u in self.normals] for v in self.normals]))

    def density(self, probe: Probe) -> sp.Expr:
        """Return the unnormalised density in the domain's variables."""
        variables = self.domain.variables
        element = determinant(metric_matrix(self.metric, variables)) / self.across()
        density = varying(exponential(self.log_density), variables)
        return sp.powsimp(density * positive_root(element, probe.on(self.domain)), combine="exp")
