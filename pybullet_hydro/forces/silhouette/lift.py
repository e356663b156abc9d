"""Lift on each wet face that meets the flow, with the user's coefficient."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import named_options
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.matrices import Column, Matrix, accumulate, add_matrix, as_lanes, as_six
from pybullet_hydro.core.simd.lanes import lane, load, load3, sqrt, store, store3, where
from pybullet_hydro.core.vectors import TINY, ZERO6, Six, add_scaled, add_scaled6, cross, dot, force_at, sub
from pybullet_hydro.forces.base import ForceKernels, Shape, Site
from pybullet_hydro.forces.layout import LIFT, LayerFlow, ModelRow
from pybullet_hydro.forces.silhouette.per_axis import PerAxis, PerAxisRow, coefficient
from pybullet_hydro.wetting.blocks import by_face
from pybullet_hydro.wetting.flow import no_sum, total6, velocity_of
from pybullet_hydro.wetting.part import Part
from pybullet_hydro.wetting.sums import wet_shape

# The facets of a round shape with 16 sides or more meet their own spin at a smaller sine than this,
# and sweep a smaller share of the cylinder about them in a radian.
_ROUND = 0.2


class LiftRow(PerAxisRow):
    felt: Column  # 1 for each motion that makes lift, and 0 for spin about an axis of revolution.
    layer_slope: Matrix  # Scratch.


@named_options
@dataclass(frozen=True)
class Lift(PerAxis):
    """rho/2 Cl S v^2 sin a cos a across the flow, on each wet face that meets it at an angle a.

    A face behind another still lifts, as a rudder does behind its hull.

    Attributes:
        coefficients: Cl, at least 0, given as for `Drag`. For small angles it is the slope of the lift
            coefficient per radian.
    """

    _name: ClassVar[str] = "lift"
    _gives_energy: ClassVar[bool] = False
    _row: ClassVar[type[ModelRow]] = LiftRow
    _role: ClassVar[int] = LIFT

    def _kernels(self) -> ForceKernels:
        return ForceKernels(patches=add_lift)

    def _fill(self, row: ModelRow, site: Site) -> None:
        super()._fill(row, site)
        row["felt"][:6] = [True, True, True, *(not _is_round_about(site.shape, axis) for axis in np.eye(3))]


def _is_round_about(shape: Shape, axis: Floats) -> bool:
    """Return whether the shape is a body of revolution about the axis.

    Spin about it moves no water. Were it counted, lift would spin a ball up until it had no headway left.
    """
    centers, normals, areas = (by_face(shape.faces, name) for name in ("center", "normal", "exposed"))
    velocities = np.cross(axis, centers)
    advances, speeds = np.abs((velocities * normals).sum(axis=1)), np.linalg.norm(velocities, axis=1)
    radius = np.linalg.norm(np.cross(axis, shape.solid.vertices), axis=1).max()
    cylinder = np.pi * radius**2 * np.ptp(shape.solid.vertices @ axis)
    is_smooth = (advances <= _ROUND * speeds + 1e-6 * radius)[areas > 0.0].all()
    return bool(is_smooth and areas @ advances < _ROUND * cylinder)


@unit
def add_lift(model: LiftRow, part: Part, flow: LayerFlow) -> tuple[Six, float]:
    """Add one fluid's lift to the model and to the part, with a slope for the implicit step.

    With l the part of a normal that lies across the flow, the lift is -k (n . v) l. The slope k l l^T lets
    a step turn the flow along the face, but never beyond. It changes no steady motion.
    """
    hull, layer, patches, data = flow.hull, flow.layer, flow.patches, flow.data
    wrench, spare = no_sum(), patches[layer.blocks :]
    felt = load(model.felt, 0)
    idle_spin = as_six((1.0 - felt) * as_lanes(hull.twist))[1]
    for index in range(layer.blocks):
        patch = patches[index]
        normal, center = load3(patch.normal), load3(patch.center)
        velocity = sub(velocity_of(layer, patch), cross(idle_spin, center))
        advance, squared = dot(normal, velocity), dot(velocity, velocity)
        across = add_scaled(normal, -advance / (squared + TINY), velocity)
        area = where(advance > 0.0, load(patch.exposed, 0), 0.0)
        slope = 0.5 * layer.density * coefficient(model, data, patch.block, velocity) * area * sqrt(squared)
        wrench = add_scaled6(wrench, -slope * advance, force_at(across, center))
        store3(spare[index].normal, across)
        store3(spare[index].center, center)
        store(spare[index].exposed, 0, slope)
        spare[index].copy_of = 0
    wet_shape(spare, layer.blocks, model.layer_slope)
    for i in range(6):
        store(model.layer_slope, i, lane(felt, i) * felt * load(model.layer_slope, i))
    add_matrix(part.lift_slope, 1.0, model.layer_slope)
    add_matrix(part.damping, 1.0, model.layer_slope)
    accumulate(part.lift, felt * as_lanes(total6(wrench)))
    accumulate(model.wrench, felt * as_lanes(total6(wrench)))
    return ZERO6, 0.0  # Lift dissipates no power, and its damping has been added above.
