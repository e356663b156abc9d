"""What one fluid's flow does to its share of a hull: drag, added mass, and the fluid's own motion."""

import math

from pybullet_hydro.core.compiler.jit import Row, Table, inline, kernel
from pybullet_hydro.core.matrices import (
    accumulate,
    add_matrix,
    add_transformed,
    as_lanes,
    as_six,
    clear,
    times,
    transposed_times,
)
from pybullet_hydro.core.simd.lanes import LANES, Lanes, lane3, total
from pybullet_hydro.core.vectors import (
    TINY,
    ZERO,
    Vec,
    add,
    add_scaled,
    get3,
    put3,
    rotate,
    scale,
    sub,
    unrotate,
    velocity_at,
)
from pybullet_hydro.engine.dynamics.up_axis import vector_out
from pybullet_hydro.engine.loads.free_surface import supply_sheets
from pybullet_hydro.engine.tables.records import GIVEN_MASS, LOWER, SHARES, UPPER, Tables
from pybullet_hydro.forces.base import PRESSURE
from pybullet_hydro.forces.dispatch import add_patch_forces
from pybullet_hydro.forces.planing.planform import planform_of
from pybullet_hydro.forces.planing.pressure import find_planing
from pybullet_hydro.forces.slamming import pile_up, plunge_of
from pybullet_hydro.wetting.flow import normal_flow, velocity_of, wetting_flux
from pybullet_hydro.wetting.layout import SHAPE_ROWS, HullState, Layer, one_of
from pybullet_hydro.wetting.sums import wet_shape


@kernel
def add_flow(tables: Tables, part: Row, models: Table, hull: HullState, layer: Layer, current: Vec) -> None:
    """Add one fluid's drag, its added mass, and its share in the fluids' mean motion."""
    scratch, patches, is_uniform = tables.scratch[0], tables.patches, layer.is_uniform
    if layer.area <= 0.0:
        return
    if layer.is_water:
        part.wet_area += layer.area
    is_densest = layer.is_water and part.flow_weight == 0.0  # Of the waters that it touches.
    if is_densest:
        _try_planing(tables, part, models, hull, layer)
    faces = tables.faces[part.first_face : part.first_face + part.faces]
    drag, power = add_patch_forces(
        models, part, hull, layer, faces, patches, scratch.whole, tables.clock[0].step, tables.data
    )
    accumulate(scratch.drag, drag)
    scratch.power += power
    scratch.slope += power / (layer.speed * layer.speed + TINY)

    wet_shape(patches, layer.blocks, scratch.matrix)
    add_matrix(scratch.matrix, 1.0, scratch.whole[SHAPE_ROWS:])
    room = _add_mesh_mass(part, hull, layer, patches, scratch)
    if is_densest:
        _try_pile_up(tables, part, hull, layer, room)
    add_matrix(scratch.fit, layer.density, scratch.matrix)
    if is_uniform:
        flow = unrotate(hull.axes, current)
        velocities = times(scratch.matrix, as_lanes(layer.twist))
    else:
        velocities, accelerations, (acceleration, centers) = normal_flow(patches, layer.blocks)
        flow = sub(velocity_at(hull.twist, scale(1.0 / layer.area, centers)), layer.velocity)
        accumulate(scratch.fit_acceleration, layer.density * accelerations)
        put3(
            scratch.mean_acceleration,
            add_scaled(get3(scratch.mean_acceleration), layer.density, acceleration),
        )
    accumulate(scratch.fit_velocity, layer.density * velocities)
    scratch.is_sampled = scratch.is_sampled or not is_uniform or part.flow_weight > 0.0
    part.flow_weight += layer.density * layer.area
    put3(part.mean_flow, add_scaled(get3(part.mean_flow), layer.density * layer.area, flow))
    if len(tables.samples) > 0 and part.has_surface and layer.is_water:
        _keep_samples(tables, hull, layer)


@inline
def _add_mesh_mass(part: Row, hull: HullState, layer: Layer, patches: Table, scratch: Row) -> float:
    """Map the wet shape on the deep added mass. A small wet patch carries no more than a disc of its area.

    Return that cap over the mapped mass, which is left in `scratch.transform`.
    """
    mapped = scratch.transform
    clear(mapped)
    add_transformed(mapped, layer.density, part.mass_map, scratch.matrix)
    cap = layer.density * part.mass_cap * layer.area * math.sqrt(layer.area)
    room = cap / (mapped[0, 0] + mapped[1, 1] + mapped[2, 2] + TINY)
    add_matrix(part.mesh_mass, min(room, 1.0), mapped)
    wetting, drying = _mass_changes(part, hull, layer, patches, mapped, room, as_lanes(hull.sinking))
    accumulate(part.wetting, wetting)
    accumulate(part.drying, drying)
    return room


@inline
def _mass_changes(
    part: Row, hull: HullState, layer: Layer, patches: Table, mapped: Row, room: float, twist: Lanes
) -> tuple[Lanes, Lanes]:
    """Return the momentum at a twist of the added mass that is gained, and of that which is lost."""
    wetting, drying, gained = wetting_flux(
        patches, layer.blocks, as_six(transposed_times(part.mass_map, twist))
    )
    wetting = layer.density * min(room, 1.0) * times(part.mass_map, wetting)
    drying = layer.density * min(room, 1.0) * times(part.mass_map, drying)
    # The cap itself moves with the root of the area, on all that stays wet.
    other_area = max(1.0 + math.copysign(1.0, hull.look) * gained / layer.area, 0.0)
    eased = abs(min(room * math.sqrt(other_area), 1.0) - min(room, 1.0)) * min(other_area, 1.0)
    momentum = eased * times(mapped, twist)
    return (wetting + momentum, drying) if gained > 0.0 else (wetting, drying + momentum)


@inline
def _try_planing(tables: Tables, part: Row, models: Table, hull: HullState, layer: Layer) -> None:
    planform = planform_of(part, layer, hull)
    if planform.haste <= 0.0:
        return
    faces, sheets = tables.faces[part.first_face : part.first_face + part.faces], tables.sheets
    for index in range(len(models)):
        if models[index].kind == PRESSURE:
            supply_sheets(tables, faces)
            buoyant = part.lifts * part.solidities[1 if part.is_swamped else 0]
            work = sheets[UPPER], sheets[SHARES], sheets[LOWER]
            find_planing(part, hull, layer, planform, faces, tables.patches, work, buoyant)


@inline
def _try_pile_up(tables: Tables, part: Row, hull: HullState, layer: Layer, room: float) -> None:
    plunge = plunge_of(part, layer, hull)
    if plunge <= 0.0 or not part.slams or part.mass_source == GIVEN_MASS:
        return
    faces, patches = (
        tables.faces[part.first_face : part.first_face + part.faces],
        tables.patches[: layer.blocks],
    )
    supply_sheets(tables, faces)
    heave, sheets = as_lanes((hull.axes[2], ZERO)), (tables.sheets[UPPER], tables.sheets[SHARES])
    wetting = _mass_changes(part, hull, layer, patches, tables.scratch[0].transform, room, heave)[0]
    part.pile_up += plunge * pile_up(
        part, hull, faces, patches, sheets, total(wetting * heave) / layer.density
    )


@kernel
def _keep_samples(tables: Tables, hull: HullState, layer: Layer) -> None:
    clock = tables.clock[0]
    for index in range(layer.blocks):
        patch = tables.patches[index]
        for k in range(LANES):
            if patch.exposed[k] > 0.0 and clock.samples < len(tables.samples):
                sample = tables.samples[clock.samples]
                clock.samples += 1
                center = add(hull.origin, rotate(hull.axes, one_of(patch.center, k)))
                put3(sample.center, vector_out(clock.y_up, center))
                put3(sample.normal, vector_out(clock.y_up, rotate(hull.axes, one_of(patch.normal, k))))
                put3(
                    sample.velocity,
                    vector_out(clock.y_up, rotate(hull.axes, lane3(velocity_of(layer, patch), k))),
                )
                sample.area, sample.density = patch.exposed[k], layer.density
