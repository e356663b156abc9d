"""The pressure under a fast, shallow hull, which throws water down and leaves it behind.

The wet bottom is a lifting surface with water on one side. Stations x run along the motion.
"""

import math

from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.matrices import accumulate, as_lanes, as_six, times
from pybullet_hydro.core.simd.lanes import (
    Lanes,
    load,
    load3,
    maximum,
    minimum,
    splat,
    splat3,
    store,
    total,
    total3,
)
from pybullet_hydro.core.vectors import (
    TINY,
    ZERO,
    Vec,
    add_scaled,
    add_scaled6,
    cross,
    dot,
    force_at,
    put3,
    scale,
    velocity_at,
)
from pybullet_hydro.forces.layout import FORM_DRAG, FRICTION, LayerFlow, ModelRow
from pybullet_hydro.forces.planing.planform import Planform, shallowness
from pybullet_hydro.forces.smoothstep import smoothstep
from pybullet_hydro.forces.transom import dry_transom
from pybullet_hydro.wetting.clip import clip, supply_depths
from pybullet_hydro.wetting.flow import no_sum, total6
from pybullet_hydro.wetting.layout import HullState, Patch
from pybullet_hydro.wetting.part import Part, Scratch, surface_inertia
from pybullet_hydro.wetting.pile_up import bottom_share, raise_surface, span_at
from pybullet_hydro.wetting.sheets import LOWER, SHARES, UPPER, supply_sheets

_RIDING = 0.5  # A hull rides on its bottom, and does not plough, once that is this share of its frontal area.
# The transom over the frontal area. Water follows a stern that closes, and then the hull squats and does not
# plane. Planing boats end in nearly their greatest section, and fast displacement ships in under half of it.
_CLOSED, _OPEN = 0.3, 0.8
_WAGNER = 0.5 * math.pi  # Water climbs a wedge to this many times the depth of its keel.
_LEAD = 0.25  # Of the wet length: the lift acts so far ahead of the middle, at a wing's quarter chord.
# Toward a dry transom the still water's pressure falls to the air's. This share of it is lost at the stern,
# and none at the bow. It is empirical: a plate three beams long then keeps Savitsky's 0.63 of its buoyancy.
_RELIEF = 0.75
_SPAN_STATION = 1.2  # Deviations aft of the middle: just inside the stern of a rectangle or a triangle.


@unit
def find_planing(part: Part, flow: LayerFlow, planform: Planform) -> None:
    """Fill in the part's planing fields."""
    hull, layer, faces, patches = flow.hull, flow.layer, flow.faces, flow.patches
    supply_sheets(flow.scratch, faces, flow.sheets)
    depths, shares, raised = flow.sheets[UPPER], flow.sheets[SHARES], flow.sheets[LOWER]
    up, calm = hull.axes[2], patches[: layer.blocks]
    buoyant = part.lifts * part.solidities[1 if part.is_swamped else 0]  # Its share of the still pressure.
    front, bottom_front, underside = _projected_areas(part, calm, planform.ahead, up)
    if layer.is_uniform:
        supply_depths(calm, layer.surface)
    transom, transom_force = dry_transom(calm, planform.ahead, planform.speed, hull.gravity)
    bottom_front /= front + TINY
    weight = (
        planform.speed_share
        * smoothstep(bottom_front, 0.0, _RIDING)
        * smoothstep(transom / (front + TINY), _CLOSED, _OPEN)
    )
    if weight <= 0.0:
        return
    # A keel's depth grows aft from the tip of a triangular waterplane, whose mean draft is a third of it.
    rise = (_WAGNER - 1.0) * min(part.deepest, 3.0 * planform.draft)
    per_length = 1.0 / (math.sqrt(18.0) * planform.deviation)
    at_origin = 2.0 / 3.0 + per_length * planform.middle
    raise_surface(faces, depths, rise, at_origin, scale(-per_length, planform.ahead), raised)
    piled = patches[len(faces) : 2 * len(faces)]
    piled = piled[: clip(faces, raised, shares, hull, piled)]

    station = planform.middle - _SPAN_STATION * planform.deviation
    span, variance = span_at(faces, piled, raised, (planform.ahead, up), station)
    # Two bottoms with a gap between them are each as narrow as half their joint span.
    own_share = 0.5 + 0.5 * min(span * span / (12.0 * variance + TINY), 1.0) ** 2
    weight *= shallowness(planform.depth_ratio / own_share)
    lift, swept = _lift(piled, hull, planform, span, own_share * span)
    relief, dried = _relieve(calm, planform, up)
    wrench = layer.density * (lift + buoyant * hull.gravity * relief)
    store(part.planing_wrench, 0, weight * wrench)
    put3(part.ahead, planform.ahead)
    part.planing, part.underside = weight, layer.density * underside
    part.bottom_fraction = bottom_front
    part.transom_slope = layer.density * transom_force / planform.speed
    part.wetted_area_ratio = (swept + dried[0]) / (dried[1] + TINY)


@inline
def _projected_areas(part: Part, patches: Table[Patch], ahead: Vec, up: Vec) -> Vec:
    """Return the frontal area, the bottom's part of it, and the underside's plan area."""
    front, bottom_front, underside = splat(0.0), splat(0.0), splat(0.0)
    facing, lifting = splat3(ZERO), splat3(ZERO)
    for index in range(len(patches)):
        normal, exposed = load3(patches[index].normal), load(patches[index].exposed, 0)
        downward = maximum(-dot(up, normal), 0.0)
        bottom, frontal = bottom_share(downward), exposed * maximum(dot(ahead, normal), 0.0)
        front += frontal
        bottom_front += bottom * frontal
        underside += downward * load(patches[index].area, 0)
        squares = normal[0] * normal[0], normal[1] * normal[1], normal[2] * normal[2]
        facing, lifting = add_scaled(facing, exposed, squares), add_scaled(lifting, bottom * exposed, squares)
    whole, bottoms = total3(facing), total3(lifting)
    for axis in range(3):
        part.bottom_shares[axis] = bottoms[axis] / (whole[axis] + TINY)
    return total(front), total(bottom_front), total(underside)


@inline
def _sternward(planform: Planform, station: Lanes) -> Lanes:
    """Return a weight that grows as a square from 0 at the front of a rectangle to 1 at its stern."""
    aft = 0.5 - (station - planform.middle) * (1.0 / (math.sqrt(12.0) * planform.deviation))
    aft = minimum(maximum(aft, 0.0), 1.0)
    return aft * aft


@inline
def _pressure_factor(patch: Patch, up: Vec, abeam: Vec) -> Lanes:
    """Return the pressure that a patch's normal velocity makes, over a level patch's.

    Water escapes sideways from under a deadrise b, which leaves 1 - sin b of the lift (Shuford).
    """
    normal = load3(patch.normal)
    downward = -dot(up, normal)
    return bottom_share(downward) * downward / (1.0 + abs(dot(abeam, normal)))


@kernel
def _lift(
    patches: Table[Patch], hull: HullState, planform: Planform, span: float, beam: float
) -> tuple[Lanes, float]:
    """Return the wrench over rho of the dynamic pressure, and the area of bottom that it wets.

    As on a wing, the lift follows the normal velocity toward the stern, but acts toward the front.
    """
    up, ahead = hull.axes[2], planform.ahead
    abeam = cross(up, ahead)
    wet, plan, inflow = splat(0.0), splat(0.0), splat(0.0)
    moments, aft_moments = splat3(ZERO), splat3(ZERO)
    for index in range(len(patches)):
        patch = patches[index]
        normal, center, exposed = load3(patch.normal), load3(patch.center), load(patch.exposed, 0)
        downward, station = -dot(up, normal), dot(ahead, center)
        bottom = exposed * bottom_share(downward)
        effective, x = exposed * downward * _pressure_factor(patch, up, abeam), station - planform.middle
        wet += bottom
        plan += bottom * downward
        inflow += effective * dot(normal, velocity_at(hull.entry_twist, center))
        moments = add_scaled(moments, effective, (splat(1.0), x, x * x))
        aft_moments = add_scaled(aft_moments, effective * _sternward(planform, station), (splat(1.0), x, x))
    (area, first, second), (aft_area, aft_first, _) = total3(moments), total3(aft_moments)
    if aft_area <= 0.0 or span <= 0.0:
        return splat(0.0), total(wet)
    center_x, length = first / area, min(total(plan) / span, math.sqrt(24.0) * planform.deviation)
    slope = 0.25 * math.pi * planform.speed * beam * span / (beam * span + total(plan))
    shift = center_x + _LEAD * length - aft_first / aft_area
    spread = max(second / area - center_x * center_x, 0.25 * planform.deviation**2)
    gradient = slope * max(total(inflow), 0.0) / area * shift / spread

    wrench = no_sum()
    for index in range(len(patches)):
        patch = patches[index]
        normal, center = load3(patch.normal), load3(patch.center)
        station, factor = dot(ahead, center), _pressure_factor(patch, up, abeam)
        advance = dot(normal, velocity_at(hull.entry_twist, center))
        sternward = _sternward(planform, station)
        pressure = slope * area / aft_area * sternward * advance
        # Air gets under a bottom whose suction would exceed the still water's pressure.
        depth = maximum(planform.draft + planform.rake * (station - planform.middle), 0.0)
        pressure = maximum(pressure, (_RELIEF * sternward - 1.0) * hull.gravity * depth)
        pressure += gradient * (station - planform.middle - center_x)
        wrench = add_scaled6(
            wrench,
            -factor * pressure * load(patch.exposed, 0),
            force_at(load3(patch.normal), load3(patch.center)),
        )
    return as_lanes(total6(wrench)), total(wet)


@inline
def _relieve(patches: Table[Patch], planform: Planform, up: Vec) -> tuple[Lanes, tuple[float, float]]:
    """Return the wrench over rho g of the hydrostatic pressure lost toward the transom, and two areas.

    Both are for friction. The first is of the sides that stay wet, and the second is all below the still
    surface.
    """
    wrench, sides, whole = no_sum(), splat(0.0), splat(0.0)
    for index in range(len(patches)):
        patch = patches[index]
        normal, station = load3(patch.normal), dot(planform.ahead, load3(patch.center))
        bottom, depth = bottom_share(-dot(up, normal)), maximum(load(patch.depth, 0), 0.0)
        lost = _RELIEF * _sternward(planform, station) * bottom * depth
        wrench = add_scaled6(
            wrench, lost * load(patch.area, 0), force_at(load3(patch.normal), load3(patch.center))
        )
        # Water leaves at the chines, so a side above the bottom is dry, and a skeg below it is not.
        level = maximum(planform.draft + planform.rake * (station - planform.middle), 0.0)
        below = minimum(maximum(4.0 * depth / (level + TINY) - 3.0, 0.0), 1.0)
        rubs = load(patch.exposed, 0) * (1.0 - dot(planform.ahead, normal) * dot(planform.ahead, normal))
        sides += rubs * (1.0 - bottom) * below
        whole += rubs
    return as_lanes(total6(wrench)), (total(sides), total(whole))


@unit
def add_planing(part: Part, models: Table[ModelRow], scratch: Scratch, waterplane: float) -> None:
    """Add the planing pressure to the form drag, and give friction the area that a planing hull wets."""
    twist = load(part.relative_twist, 0)
    pressure = _planing_wrench(part, waterplane, surface_inertia(part))
    for index in range(len(models)):
        model = models[index]
        if model.role == FORM_DRAG or model.role == FRICTION:
            more = part.planing * (part.wetted_area_ratio - 1.0) * load(model.wrench, 0)
            more = pressure if model.role == FORM_DRAG else more
            accumulate(model.wrench, more)
            accumulate(scratch.drag, more)
            scratch.power = max(scratch.power - total(more * twist), 0.25 * scratch.power)


@inline
def _planing_wrench(part: Part, waterplane: float, inertia: Lanes) -> Lanes:
    """Return the wrench, once the added mass is known. `inertia` weighs spin against speed."""
    # Only a hull that is open to the air planes: not one awash, nor one on a layer of denser water.
    vented = smoothstep(waterplane / (part.underside + TINY), 0.4, 0.9)
    part.planing *= vented
    twist = load(part.relative_twist, 0)
    # The pressure already includes the Munk moment, which the engine also adds, so cancel that.
    munk = cross(as_six(twist)[0], as_six(times(part.added_mass, twist))[0])
    wrench = vented * load(part.planing_wrench, 0) + as_lanes((ZERO, scale(part.planing, munk)))
    # Any work that this would do on the hull comes out of its headway. Mostly it is drag that the lost
    # buoyancy no longer makes, so the transom's drag is eased by as much.
    brake = max(total(wrench * twist), 0.0) / (total(inertia * twist * twist) + TINY)
    part.transom_slope = max(part.transom_slope - brake, 0.0)
    return wrench - brake * inertia * twist
