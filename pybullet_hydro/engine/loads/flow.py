"""What one fluid's flow does to the part of a hull that lies in it: drag and added mass."""

from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.matrices import (
    accumulate,
    add_matrix,
    as_lanes,
    times,
)
from pybullet_hydro.core.simd.lanes import LANES, lane3, splat
from pybullet_hydro.core.vectors import (
    TINY,
    Vec,
    add,
    add6,
    add_scaled,
    get3,
    get6,
    put3,
    put6,
    rotate,
    scale,
    sub,
    unrotate,
    velocity_at,
)
from pybullet_hydro.engine.dynamics.up_axis import vector_out
from pybullet_hydro.engine.tables.records import Tables
from pybullet_hydro.forces.layout import LayerFlow, ModelRow, patch_force
from pybullet_hydro.wetting.flow import normal_flow, velocity_of
from pybullet_hydro.wetting.layout import SHAPE_ROWS, HullState, Layer, one_of
from pybullet_hydro.wetting.mesh_mass import add_mesh_mass
from pybullet_hydro.wetting.part import Part
from pybullet_hydro.wetting.sums import wet_shadows, wet_shape


@unit
def add_flow(
    tables: Tables, part: Part, models: Table[ModelRow], hull: HullState, layer: Layer, current: Vec
) -> None:
    """Add one fluid's drag and added mass to the part, and its flow to the sums for the mean flow."""
    scratch, patches, is_uniform = tables.scratch[0], tables.patches, layer.is_uniform
    if layer.area <= 0.0:
        return
    if layer.is_water:
        part.wet_area += layer.area
    is_densest = layer.is_water and part.flow_weight == 0.0  # Of the waters that it touches.
    wet_shape(patches, layer.unsummed, scratch.matrix)
    add_matrix(scratch.matrix, 1.0, scratch.whole[SHAPE_ROWS:])
    scratch.is_afloat = layer.is_water and part.wet_volume < part.volume
    if scratch.is_afloat:
        add_matrix(scratch.wet_shape, 1.0, scratch.matrix)
        shadows = wet_shadows(patches[: layer.unsummed], scratch.whole)
        put6(scratch.layer_shadows[0], shadows.both)
        put6(scratch.layer_shadows[1], shadows.signed)
        put6(scratch.shadows, add6(get6(scratch.shadows), (shadows.both[0], shadows.signed[0])))
    add_mesh_mass(part, hull, layer, patches, scratch)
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
    faces, step = tables.faces[part.first_face : part.first_face + part.faces], tables.clock[0].step
    _add_patch_forces(
        part,
        models,
        LayerFlow(hull, layer, is_densest, faces, patches, scratch, tables.sheets, tables.data, step),
    )
    if len(tables.samples) > 0 and part.has_surface and layer.is_water:
        _keep_samples(tables, hull, layer)


@inline
def _add_patch_forces(part: Part, models: Table[ModelRow], flow: LayerFlow) -> None:
    """Call each model's patch kernel, and add up the drag and the power that it dissipates."""
    drag, power, scratch = splat(0.0), 0.0, flow.scratch
    for index in range(len(models)):
        model = models[index]
        if model.patch_kernel != 0:
            wrench, taken = patch_force(model.patch_kernel, model, part, flow)
            accumulate(model.wrench, as_lanes(wrench))
            drag, power = drag + as_lanes(wrench), power + taken
    accumulate(scratch.drag, drag)
    scratch.power += power
    scratch.slope += power / (flow.layer.speed * flow.layer.speed + TINY)


@kernel
def _keep_samples(tables: Tables, hull: HullState, layer: Layer) -> None:
    """Append the wet patches to `tables.samples`, in PyBullet's axes, for the user's force functions."""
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
