"""Skin friction on the wetted hull, from the ITTC 1957 correlation line, and Stokes' drag."""

import math
from dataclasses import dataclass
from typing import ClassVar

from pybullet_hydro.core.arrays import Floats, Vector
from pybullet_hydro.core.checks import at_least, named_options
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.matrices import Column, add_diagonal
from pybullet_hydro.core.simd.lanes import (
    Lanes,
    any_lane,
    highest,
    lane,
    load,
    maximum,
    minimum,
    splat,
    sqrt,
    total,
    where,
    with_lane,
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
from pybullet_hydro.forces.creeping import inertial_gain
from pybullet_hydro.forces.layout import FRICTION, HullFlow, LayerFlow, ModelRow
from pybullet_hydro.forces.roll.damping import roll_damping
from pybullet_hydro.wetting.clip import symmetric_times
from pybullet_hydro.wetting.flow import strip_velocity, total6
from pybullet_hydro.wetting.layout import Layer, Patch
from pybullet_hydro.wetting.part import Part

# The line has a pole at Re = 100. It is left where its slope is that of a laminar boundary layer, -1/2.
_LAMINAR_BELOW = 10.0 ** (2.0 + 4.0 / math.log(10.0))
_LAMINAR = 0.075 / (math.log10(_LAMINAR_BELOW) - 2.0) ** 2 * math.sqrt(_LAMINAR_BELOW)


class FrictionRow(ModelRow):
    form_factor: float
    stretch: Vector  # See `Shape`.
    resistance: Column  # See `Creeping`, as for the next two.
    reach: Vector
    width: float

    # Scratch.
    viscosity: float  # The kinematic viscosity of the water last evaluated.
    viscous_area: float  # The sum over the fluids of wet area times dynamic viscosity.


@named_options
@dataclass(frozen=True, kw_only=True)
class Friction(Force):
    """Shear along each wet patch of a smooth hull, with the wetted length along the flow.

    Stokes' drag is added, which rules at low Reynolds numbers. A floating hull's roll also feels the thinner
    boundary layer of an oscillation.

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
        return ForceKernels(patches=friction, hull=creep_and_roll)

    def _fill(self, row: ModelRow, site: Site) -> None:
        row["form_factor"], row["stretch"] = self.form_factor, site.shape.stretch
        row["resistance"][:6], row["reach"], row["width"] = site.shape.creeping

    def _tables(self, site: Site) -> tuple[Floats, ...]:
        return (site.shape.roll_table,)


@kernel
def friction_coefficient(reynolds: float) -> float:
    if reynolds > _LAMINAR_BELOW:
        return 0.075 / (math.log10(reynolds) - 2.0) ** 2
    return _LAMINAR / math.sqrt(reynolds + TINY)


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


@inline
def _along_chain(model: FrictionRow, part: Part, ahead: Vec) -> float:
    """Return the extent along the flow of the chain that a hull is a link of, over its own."""
    own, chain = TINY, TINY
    for axis in range(3):
        extent = abs(ahead[axis]) * (part.ends[1, axis] - part.ends[0, axis])
        own, chain = own + extent, chain + model.stretch[axis] * extent
    return chain / own


@unit
def friction(model: FrictionRow, part: Part, flow: LayerFlow) -> tuple[Six, float]:
    """Return the wrench of -rho/2 Cf S |slip| slip on each patch, and the power dissipated."""
    layer, patches = flow.layer, flow.patches
    if layer.is_water:
        model.viscosity = layer.viscosity
    is_first = part.flow_weight <= layer.density * layer.area * (1.0 + 1e-12)
    model.viscous_area = (
        0.0 if is_first else model.viscous_area
    ) + layer.area * layer.density * layer.viscosity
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
    # The boundary layer runs on from link to link.
    along_flow = _along_chain(model, part, ahead) * along_flow
    # A hull that only spins has no direction of flow, so its own size serves.
    translating = min(headway / (layer.speed + TINY), 1.0) ** 2
    spin_length = math.sqrt(2.0 * (dot(get3(part.gyration), (1.0, 1.0, 1.0))))
    # A sheet square to the flow has no length along it, but what slips runs across its face.
    length = max(translating * along_flow + (1.0 - translating) * spin_length, 0.01 * spin_length)
    coefficient = friction_coefficient(layer.speed * length / layer.viscosity)
    stress = 0.5 * layer.density * (1.0 + model.form_factor) * coefficient
    return scale6(-stress, total6(wrench)), stress * total(power)


@unit
def creep_and_roll(model: FrictionRow, part: Part, flow: HullFlow) -> Lanes:
    """Return Stokes' drag on the wet share of the hull, and the friction of its roll."""
    if part.flow_weight <= 0.0:
        return splat(0.0)
    twist, slopes = load(part.relative_twist, 0), model.viscous_area * load(model.resistance, 0)
    per_speed = model.width * part.flow_weight / (model.viscous_area + TINY)  # The Reynolds number's.
    for axis in range(3):
        if model.reach[axis] > 0.0:
            gain = inertial_gain(model.reach[axis], per_speed * abs(lane(twist, axis)))
            slopes = with_lane(slopes, axis, gain * lane(slopes, axis))
    add_diagonal(part.damping, slopes)
    wrench = -slopes * twist
    if model.viscosity > 0.0:
        table = flow.data[model.tables[0] :]
        wrench += roll_damping(part, table, flow, model.viscosity, splat(0.0))
    return wrench
