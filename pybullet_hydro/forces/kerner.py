"""The pressure and slamming formulas of Kerner's boat model for games (2016), for those tuned to them."""

import math
from dataclasses import dataclass
from typing import Annotated, ClassVar

from pybullet_hydro.core.arrays import Floats, VectorLike
from pybullet_hydro.core.checks import at_least, positive, vector
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.matrices import as_six
from pybullet_hydro.core.simd.lanes import LANES, lane3, load
from pybullet_hydro.core.vectors import (
    ZERO6,
    Six,
    add,
    add_scaled6,
    dot,
    force_at,
    norm,
    scale,
    sub,
    velocity_at,
)
from pybullet_hydro.forces.base import Force, ForceKernels, Site
from pybullet_hydro.forces.layout import LayerFlow, ModelRow
from pybullet_hydro.wetting.flow import velocity_of
from pybullet_hydro.wetting.layout import one_of
from pybullet_hydro.wetting.part import Part

_GRAZING = 1e-12  # A smaller cosine is rounding, which an exponent below 1 would magnify.


class KernerPressureRow(ModelRow):
    stresses: Annotated[Floats, (2, 2)]  # Pressure then suction; linear then quadratic.
    falloff: Annotated[Floats, (2,)]
    reference_speed: float


class KernerSlammingRow(ModelRow):
    max_acceleration: float
    power: float
    rate: float  # Zero for one over the step.


@dataclass(frozen=True, kw_only=True)
class KernerPressure(Force):
    """See `PressureSuction.kerner`."""

    pressure: VectorLike
    suction: VectorLike
    falloff: VectorLike
    reference_speed: float

    _name: ClassVar[str] = "pressure_suction"
    _gives_energy: ClassVar[bool] = False
    _row: ClassVar[type[ModelRow]] = KernerPressureRow
    _keeps_triangles: ClassVar[bool] = True

    def __post_init__(self) -> None:
        for field in ("pressure", "suction", "falloff"):
            name = f"PressureSuction.kerner's {field}"
            pair = vector(name, getattr(self, field), 2)
            at_least(name, min(pair), 0.0)
            object.__setattr__(self, field, pair)
        positive("PressureSuction.kerner's reference_speed", self.reference_speed)

    def _kernels(self) -> ForceKernels:
        return ForceKernels(patches=kerner_pressure)

    def _fill(self, row: ModelRow, site: Site) -> None:
        row["stresses"] = self.pressure, self.suction
        row["falloff"], row["reference_speed"] = self.falloff, self.reference_speed


@dataclass(frozen=True, kw_only=True)
class KernerSlamming(Force):
    """See `Slamming.kerner`."""

    max_acceleration: float
    power: float
    rate: float | None

    _name: ClassVar[str] = "slamming"
    _gives_energy: ClassVar[bool] = False
    _row: ClassVar[type[ModelRow]] = KernerSlammingRow
    _keeps_triangles: ClassVar[bool] = True

    def __post_init__(self) -> None:
        positive("Slamming.kerner's max_acceleration", self.max_acceleration)
        positive("Slamming.kerner's power", self.power)
        if self.rate is not None:
            positive("Slamming.kerner's rate", self.rate)

    def _kernels(self) -> ForceKernels:
        return ForceKernels(patches=kerner_slamming)

    def _fill(self, row: ModelRow, site: Site) -> None:
        row["max_acceleration"], row["power"], row["rate"] = (
            self.max_acceleration,
            self.power,
            self.rate or 0.0,
        )


@unit
def kerner_pressure(model: KernerPressureRow, part: Part, flow: LayerFlow) -> tuple[Six, float]:
    """Return the wrench and the power that it dissipates."""
    layer, patches, wrench, power = flow.layer, flow.patches, ZERO6, 0.0
    for index in range(layer.blocks if layer.is_water else 0):
        patch = patches[index]
        velocities = velocity_of(layer, patch)
        for k in range(LANES):
            normal, velocity = one_of(patch.normal, k), lane3(velocities, k)
            speed, advance = norm(velocity), dot(velocity, normal)
            if patch.exposed[k] > 0.0 and abs(advance) > _GRAZING * speed:
                side, ratio = (0 if advance > 0.0 else 1), speed / model.reference_speed
                stress = (model.stresses[side, 0] + model.stresses[side, 1] * ratio) * ratio
                push = stress * patch.exposed[k] * (abs(advance) / speed) ** model.falloff[side]
                wrench = add_scaled6(
                    wrench, -math.copysign(push, advance), force_at(normal, one_of(patch.center, k))
                )
                power += push * abs(advance)
    return wrench, power


@unit
def kerner_slamming(model: KernerSlammingRow, part: Part, flow: LayerFlow) -> tuple[Six, float]:
    """Return the wrench and the power that it dissipates."""
    hull, layer, faces, patches = flow.hull, flow.layer, flow.faces, flow.patches
    change = _twist_change(part, hull.entry_twist) if hull.has_history else ZERO6
    rate = model.rate if model.rate > 0.0 else 1.0 / flow.step
    wrench, power = ZERO6, 0.0
    for index in range(layer.blocks if layer.is_water else 0):
        patch = patches[index]
        velocities = velocity_of(layer, patch)
        for k in range(LANES):
            center, velocity, wet = one_of(patch.center, k), lane3(velocities, k), patch.exposed[k]
            advance = dot(velocity, one_of(patch.normal, k))
            if wet > 0.0 and advance > 0.0:
                wet_before = wet - patch.gain[k] if hull.has_history else wet
                swept = add(scale(patch.gain[k], velocity), scale(wet_before, velocity_at(change, center)))
                gamma = norm(swept) / (faces[patch.block].area[k] * hull.interval)
                ramp = min(gamma / model.max_acceleration, 1.0) ** model.power
                drag = rate * ramp * advance / norm(velocity) * part.body_mass * 2.0 * wet / part.area
                wrench = add_scaled6(wrench, -drag, force_at(velocity, center))
                power += drag * dot(velocity, velocity)
    return wrench, power


@inline
def _twist_change(part: Part, twist: Six) -> Six:
    before = as_six(load(part.previous_relative_twist, 0))
    return sub(twist[0], before[0]), sub(twist[1], before[1])
