"""Skin friction on the wetted hull, from the ITTC 1957 correlation line."""

import math
from dataclasses import dataclass
from typing import ClassVar

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import at_least, named_options
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.simd.lanes import (
    Lanes,
    any_lane,
    highest,
    maximum,
    minimum,
    splat,
    sqrt,
    total,
    where,
)
from pybullet_hydro.core.simd.strips import (
    STRIPS,
    take,
    take3,
    take6,
    uniform,
    zeros6,
)
from pybullet_hydro.core.vectors import (
    TINY,
    Six,
    Vec,
    add_force_at,
    add_scaled,
    dot,
    get3,
    norm,
    scale,
    scale6,
)
from pybullet_hydro.forces.base import Force, ForceKernels, Site
from pybullet_hydro.forces.layout import FRICTION, HullFlow, LayerFlow, ModelRow
from pybullet_hydro.forces.roll.damping import roll_damping
from pybullet_hydro.wetting.clip import symmetric_times
from pybullet_hydro.wetting.flow import strip_velocity, total6
from pybullet_hydro.wetting.layout import Layer, Patch
from pybullet_hydro.wetting.part import Part

# The line has a pole at Re = 100. It is left where its slope is that of a laminar boundary layer, -1/2.
_LAMINAR_BELOW = 10.0 ** (2.0 + 4.0 / math.log(10.0))
_LAMINAR = 0.075 / (math.log10(_LAMINAR_BELOW) - 2.0) ** 2 * math.sqrt(_LAMINAR_BELOW)
# Stokes' drag on a sphere, Cd = 24 / Re, over the 3 pi / 4 frontal areas that its shear sums to.
_CREEPING = 32.0 / math.pi


class FrictionRow(ModelRow):
    form_factor: float
    viscosity: float  # Scratch: the kinematic viscosity of the water last evaluated.


@named_options
@dataclass(frozen=True, kw_only=True)
class Friction(Force):
    """Shear along each wet patch of a smooth hull, with the wetted length along the flow.

    A floating hull's roll also feels the thinner boundary layer of an oscillation.

    Attributes:
        form_factor: k in (1 + k) Cf, at least 0. The default is a flat plate's, as `PressureSuction`
            supplies the form drag.
    """

    form_factor: float = 0.0

    _name: ClassVar[str] = "friction"
    _gives_energy: ClassVar[bool] = False
    _row: ClassVar[type[ModelRow]] = FrictionRow
    _role: ClassVar[int] = FRICTION
    _is_tunable: ClassVar[bool] = True

    def __post_init__(self) -> None:
        at_least("Friction.form_factor", self.form_factor, 0.0)

    def _kernels(self) -> ForceKernels:
        return ForceKernels(patches=friction, hull=roll_friction)

    def _fill(self, row: ModelRow, site: Site) -> None:
        row["form_factor"] = self.form_factor

    def _tables(self, site: Site) -> tuple[Floats, ...]:
        return (site.shape.roll_table,)


@kernel
def friction_coefficient(reynolds: float) -> float:
    if reynolds > _LAMINAR_BELOW:
        return 0.075 / (math.log10(reynolds) - 2.0) ** 2
    return max(_LAMINAR / math.sqrt(reynolds + TINY), _CREEPING / (reynolds + TINY))


@inline
def _wetted_length(
    part: Part, layer: Layer, patches: Table[Patch], ahead: Vec, ends: tuple[float, float]
) -> float:
    """Return the wet length along `ahead`. `ends` are the extremes of the patches' centres.

    A patch's edge lies sqrt(2) standard deviations beyond its centre.
    """
    bow, stern = uniform(ends[1]), uniform(ends[0])
    for index in range(layer.blocks):
        patch = patches[index]
        for strip in range(STRIPS):
            station = dot(ahead, take3(patch.center, strip))
            if any_lane((station > ends[1] - part.patch_reach) | (station < ends[0] + part.patch_reach)):
                spread = dot(ahead, symmetric_times(take6(patch.spread, strip), ahead))
                reach = sqrt(2.0 * abs(spread) / (take(patch.area, 0, strip) + TINY))
                reach, wet = minimum(reach, part.patch_reach), take(patch.exposed, 0, strip) > 0.0
                bow = maximum(bow, where(wet, station + reach, bow))
                stern = minimum(stern, where(wet, station - reach, stern))
    return highest(bow) + highest(-stern)


@unit
def friction(model: FrictionRow, part: Part, flow: LayerFlow) -> tuple[Six, float]:
    """Return the wrench of -rho/2 Cf S |slip| slip on each patch, and the power dissipated."""
    layer, patches = flow.layer, flow.patches
    if layer.is_water:
        model.viscosity = layer.viscosity
    headway = norm(layer.velocity)
    ahead = scale(1.0 / (headway + TINY), layer.velocity)
    wrench, power, bow, stern = zeros6(), uniform(0.0), uniform(-part.radius), uniform(part.radius)
    for index in range(layer.blocks):
        patch = patches[index]
        for strip in range(STRIPS):
            normal, center = take3(patch.normal, strip), take3(patch.center, strip)
            velocity, exposed = strip_velocity(layer, patch, strip), take(patch.exposed, 0, strip)
            slip = add_scaled(velocity, -dot(velocity, normal), normal)
            squared = dot(slip, slip)
            drag = exposed * sqrt(squared)
            wrench = add_force_at(wrench, scale(drag, slip), center)
            power += drag * squared
            station = where(exposed > 0.0, dot(ahead, center), math.nan)  # Which no comparison chooses.
            bow, stern = maximum(station, bow), minimum(station, stern)

    along_flow = _wetted_length(part, layer, patches, ahead, (-highest(-stern), highest(bow)))
    # A hull that only spins has no direction of flow, so its own size serves.
    translating = min(headway / (layer.speed + TINY), 1.0) ** 2
    spin_length = math.sqrt(2.0 * (dot(get3(part.gyration), (1.0, 1.0, 1.0))))
    # A sheet square to the flow has no length along it, but what slips runs across its face.
    length = max(translating * along_flow + (1.0 - translating) * spin_length, 0.01 * spin_length)
    coefficient = friction_coefficient(layer.speed * length / layer.viscosity)
    stress = 0.5 * layer.density * (1.0 + model.form_factor) * coefficient
    return scale6(-stress, total6(wrench)), stress * total(power)


@unit
def roll_friction(model: FrictionRow, part: Part, flow: HullFlow) -> Lanes:
    if model.viscosity <= 0.0:
        return splat(0.0)
    table = flow.data[model.tables[0] :]
    return roll_damping(part, table, flow.plane, flow.hull.axes[2], model.viscosity, splat(0.0))
