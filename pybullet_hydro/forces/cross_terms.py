"""Hydrodynamic derivatives that `Damping` cannot hold, such as Y_uv, as a model's file may give them."""

from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.matrices import Matrix, add_outer, padded, times, transposed_times, twist_transform
from pybullet_hydro.core.simd.lanes import Lanes, lane, load, store
from pybullet_hydro.forces.base import Force, ForceKernels, Site
from pybullet_hydro.forces.layout import HullFlow, ModelRow
from pybullet_hydro.wetting.part import Part


class Derivatives(NamedTuple):
    """The wrench F_i = (linear_ij + product_ijk v_k + modulus_ijk |v_k|) v_j, for a twist v."""

    linear: Floats
    product: Floats
    modulus: Floats

    @classmethod
    def zeros(cls) -> "Derivatives":
        return cls(np.zeros((6, 6)), np.zeros((6, 6, 6)), np.zeros((6, 6, 6)))


class CrossTermsRow(ModelRow):
    to_link: Matrix
    slopes: Matrix  # Scratch: the factor of each v_j in the wrench.


@dataclass(frozen=True, kw_only=True, eq=False)
class CrossTerms(Force):
    """The twist and the wrench are in link axes, at `offset` from the link's centre of mass."""

    derivatives: Derivatives
    offset: tuple[float, ...]

    _name: ClassVar[str] = "cross_terms"
    _gives_energy: ClassVar[bool] = False
    _row: ClassVar[type[ModelRow]] = CrossTermsRow
    _describes_body: ClassVar[bool] = True

    def _kernels(self) -> ForceKernels:
        return ForceKernels(hull=cross_terms)

    def _fill(self, row: ModelRow, site: Site) -> None:
        row["to_link"] = padded(twist_transform(np.eye(3), np.array(self.offset)) @ site.to_link)

    def _tables(self, site: Site) -> tuple[Floats, ...]:
        """Return thirteen matrices: the linear one, then the factors of each v_k, then of each |v_k|."""
        linear, product, modulus = self.derivatives
        return (np.array([padded(each) for each in (linear.T, *product.T, *modulus.T)]),)


@unit
def cross_terms(model: CrossTermsRow, part: Part, flow: HullFlow) -> Lanes:
    """Return the wrench. Where a motion is resisted in proportion to itself, that is taken implicitly."""
    twist, table = transposed_times(model.to_link, load(part.relative_twist, 0)), flow.data[model.tables[0] :]
    for j in range(6):
        slope = load(table, j)
        for k in range(6):
            speed = lane(twist, k)
            slope += speed * load(table, 6 * (1 + k) + j) + abs(speed) * load(table, 6 * (7 + k) + j)
        store(model.slopes, j, slope)
        add_outer(part.damping, part.share * max(-lane(slope, j), 0.0), load(model.to_link, j))
    return part.share * times(model.to_link, times(model.slopes, twist))
