"""All that the fluids do to one part at its present pose and velocity."""

import math

from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.matrices import (
    accumulate,
    add_diagonal,
    add_outer,
    as_lanes,
    as_six,
    assign,
    clear,
    invert,
    times,
)
from pybullet_hydro.core.simd.lanes import load, splat, store, total
from pybullet_hydro.core.vectors import (
    TINY,
    ZERO,
    ZERO6,
    Vec,
    add,
    add_scaled,
    compose,
    dot,
    force_at,
    get3,
    get4,
    get6,
    get33,
    norm,
    put3,
    put6,
    put33,
    rotate,
    rotate6,
    rotation_of,
    scale,
    sub,
    sub6,
    twist_at,
    unrotate,
    unrotate6,
    wrench_from,
)
from pybullet_hydro.engine.loads.added_mass import set_added_mass
from pybullet_hydro.engine.loads.covering import (
    is_wholly_covered,
    scale_drag_and_added_mass,
    scale_flow_loads,
)
from pybullet_hydro.engine.loads.layers import sum_layers
from pybullet_hydro.engine.stability.step_size import slow_unresolved_turns, substep_rate
from pybullet_hydro.engine.tables.records import Body, Tables
from pybullet_hydro.forces.layout import HullFlow, ModelRow, correct_added_mass, hull_force
from pybullet_hydro.forces.planing.pressure import add_planing
from pybullet_hydro.wetting.floating_mass import set_floating_mass
from pybullet_hydro.wetting.layout import HullState
from pybullet_hydro.wetting.part import Part, Scratch, surface_inertia
from pybullet_hydro.wetting.waterplane import Waterplane, waterplane_of

# The weight that ties the fitted flow to the mean flow. It decides only motions that displace no water, such
# as a ball's spin.
FIT_TO_MEAN = 1e-3


@unit
def evaluate_loads(
    tables: Tables, body: Body, time: float, interval: float, has_history: bool, remaining: float
) -> tuple[float, bool]:
    """Find each part's loads. Return the substeps a second that they need, and whether any part is wet.

    `remaining` is what is left of the step. `HullState` explains `interval` and `has_history`.
    """
    row, gravity, rate, is_wet = body.row[0], tables.clock[0].gravity, 0.0, False
    density = tables.fluids[row.first_fluid].density if row.fluids > 0 else 0.0
    for index in range(len(body.parts)):
        part = body.parts[index]
        if part.is_active:
            part.has_history, part.is_reset = has_history and not part.is_reset, False
            part.interval = interval if part.has_history else remaining
            if part.has_seal and not part.has_history:
                _forget_seal(body, part)
            _evaluate_hull(tables, body, part, time, part.interval, part.has_history)
            if not body.links[part.link].is_dummy:
                rate = max(rate, substep_rate(part, body.links[part.link], density, gravity, remaining))
            elif part.is_wet:
                slow_unresolved_turns(part, tables.clock[0].step)
            is_wet = is_wet or part.is_wet
    return rate, is_wet


@inline
def _forget_seal(body: Body, part: Part) -> None:
    """This step's seal wrenches were found before it was known that the part had been moved."""
    part.has_seal, part.seal_depth = False, 0.0
    for index in range(len(body.links)):
        put6(body.links[index].seal_wrench, ZERO6)


@kernel
def _evaluate_hull(
    tables: Tables, body: Body, part: Part, time: float, interval: float, has_history: bool
) -> None:
    """Fill in the part's forces, added mass and damping."""
    row, link, scratch, clock = body.row[0], body.links[part.link], tables.scratch[0], tables.clock[0]
    fluids, first = (
        tables.fluids[row.first_fluid : row.first_fluid + row.fluids],
        row.first_model + part.first_model,
    )
    models = tables.models[first : first + part.models]
    axes = rotation_of(compose(get4(link.orientation), get4(part.mount_orientation)))
    arm = add(get3(link.arm), rotate(get33(link.rotation), get3(part.mount_position)))
    origin, arm = add(get3(body.links[0].position), arm), add(arm, rotate(axes, get3(part.flow_shift)))
    put33(part.rotation, axes)
    put3(part.arm, arm)
    twist = unrotate6(axes, twist_at(as_six(load(link.twist, 0)), arm))

    # The area about to get wet depends on the water's motion. A part that was dry needs a first pass for
    # that.
    is_known, first_sample = part.was_wet and has_history, clock.samples
    while True:
        assumed = get6(part.fluid_twist)
        entry_twist = sub6(twist, unrotate6(axes, assumed))
        hull = HullState(axes, origin, twist, entry_twist, interval, has_history, time, clock.gravity)
        if len(tables.samples) > 0:
            clock.samples = first_sample
        _clear(part, models, scratch)
        if not is_wholly_covered(part):
            sum_layers(tables, fluids, part, models, hull)
        part.is_wet = part.displaced_mass > 0.0 or part.flow_weight > 0.0
        if not part.is_wet:
            put6(part.fluid_twist, ZERO6)
            return
        _fit_fluid_motion(part, hull, scratch, clock.gravity)
        if is_known or assumed == get6(part.fluid_twist):
            break
        is_known = True
    plane = waterplane_of(part, axes, _surface_normal(part, axes[2], clock.gravity))
    _add_hull_loads(part, models, HullFlow(hull, plane, fluids, scratch, tables.data))
    if part.covered_area > 0.0:
        scale_flow_loads(part, models)
    if part.extra_drag != 0.0 or part.extra_added_mass != 0.0:
        scale_drag_and_added_mass(part, models, 1.0 + part.extra_drag, 1.0 + part.extra_added_mass)


@inline
def _add_hull_loads(part: Part, models: Table[ModelRow], flow: HullFlow) -> None:
    """Add the loads that need the sums over all fluids, and total them in `part.force`."""
    hull, plane = flow.hull, flow.plane
    store(part.entry_twist, 0, as_lanes(hull.entry_twist))
    _set_buoyancy(part, hull, plane, hull.gravity)
    if plane.area > 0.0:
        set_floating_mass(part, plane, hull.axes[2], flow.scratch)
    assign(flow.scratch.slow_mass, 1.0, part.mesh_mass)
    for index in range(len(models)):
        if models[index].added_mass_kernel != 0:
            correct_added_mass(models[index].added_mass_kernel, models[index], part, flow)
    set_added_mass(part, hull, plane, hull.gravity)
    if part.planing > 0.0:
        add_planing(part, models, flow.scratch, plane.area)
    _add_drag_slope(part, flow.scratch)
    force = load(part.buoyancy, 0) + load(part.wave_pressure, 0)
    for index in range(len(models)):
        model = models[index]
        if model.hull_kernel != 0:
            accumulate(model.wrench, hull_force(model.hull_kernel, model, part, flow))
        force += load(model.wrench, 0)
    store(part.force, 0, force)


@inline
def _clear(part: Part, models: Table[ModelRow], scratch: Scratch) -> None:
    zero = splat(0.0)
    for index in range(len(models)):
        store(models[index].wrench, 0, zero)
    for column in (part.wetting, part.drying, part.buoyancy, part.wave_pressure, scratch.drag):
        store(column, 0, zero)
    for column in (scratch.fit_velocity, scratch.fit_acceleration):
        store(column, 0, zero)
    for vector in (part.displaced_moment, part.wet_moment, part.wave_damping, part.mean_flow):
        put3(vector, ZERO)
    clear(part.mesh_mass)
    clear(part.damping)
    if part.has_lift:
        clear(part.lift_slope)
        store(part.lift, 0, zero)
    clear(scratch.fit)
    clear(scratch.wet_shape)
    put6(scratch.shadows, ZERO6)
    put3(scratch.fin_shadows, ZERO)
    put3(scratch.fin_shedding, ZERO)
    put3(scratch.mean_acceleration, ZERO)
    put6(part.waterplane, ZERO6)
    part.displaced_mass = part.wet_volume = part.wet_area = part.flow_weight = 0.0
    scratch.power = scratch.slope = part.planing = part.returned_power = 0.0
    part.pile_up, scratch.knows_rolls = 1.0, False
    part.deepest, scratch.is_sampled = -math.inf, False


@inline
def _fit_fluid_motion(part: Part, hull: HullState, scratch: Scratch, gravity: float) -> None:
    """Fit a rigid motion to the fluids' flow normal to the wet surface, by least squares.

    It sets the part's `fluid_twist`, `fluid_acceleration`, `relative_twist` and `mean_flow`.
    """
    per_weight = 1.0 / (part.flow_weight + TINY)
    flow = scale(per_weight, get3(part.mean_flow))
    put3(part.mean_flow, rotate(hull.axes, flow))
    water, acceleration = as_lanes((flow, ZERO)), splat(0.0)
    if scratch.is_sampled:
        prior = FIT_TO_MEAN * part.flow_weight * surface_inertia(part)
        twist = as_lanes(hull.twist)
        mean_acceleration = as_lanes((scale(per_weight, get3(scratch.mean_acceleration)), ZERO))
        add_diagonal(scratch.fit, prior)
        invert(scratch.fit)
        water = twist - times(scratch.fit, load(scratch.fit_velocity, 0) + prior * (twist - water))
        acceleration = gravity * times(
            scratch.fit, load(scratch.fit_acceleration, 0) + prior * mean_acceleration
        )
    store(part.relative_twist, 0, as_lanes(hull.twist) - water)
    store(part.fluid_acceleration, 0, acceleration)
    put6(
        part.fluid_twist,
        rotate6(hull.axes, as_six(water)) if scratch.is_sampled else (get3(part.mean_flow), ZERO),
    )


@inline
def _surface_normal(part: Part, up: Vec, gravity: float) -> Vec:
    """Return the free surface's normal in the hull's frame: against gravity less the water's acceleration.

    Damping along the true vertical instead would push a small float along the waves.
    """
    acceleration = get3(part.fluid_acceleration)
    level = add_scaled(acceleration, -dot(acceleration, up), up)
    normal = add_scaled(level, max(gravity + dot(acceleration, up), 0.5 * gravity) + TINY, up)
    return scale(1.0 / norm(normal), normal)


@inline
def _set_buoyancy(part: Part, hull: HullState, plane: Waterplane, gravity: float) -> None:
    """Set the buoyancy wrench, and the hydrostatic stiffness of the waterplane's three modes."""
    state = 1 if part.is_swamped else 0
    part.solidity, up = part.solidities[state] * (1.0 - part.covered_volume), hull.axes[2]
    shift = add(get3(part.shifts[state]), sub(get3(part.volume_shift), get3(part.flow_shift)))
    lifts = part.lifts * part.solidity
    center = scale(1.0 / (part.displaced_mass + TINY), unrotate(hull.axes, get3(part.displaced_moment)))
    upthrust = as_lanes(force_at(scale(gravity * part.displaced_mass, up), center))
    accumulate(part.buoyancy, upthrust)
    for column in (part.buoyancy, part.wave_pressure):
        store(column, 0, lifts * as_lanes(wrench_from(as_six(load(column, 0)), shift)))
    put3(part.wet_moment, add_scaled(get3(part.wet_moment), part.wet_volume, rotate(hull.axes, shift)))

    heave = lifts * gravity * plane.area
    pendulum = (
        lifts
        * gravity
        * part.displaced_mass
        * (dot(up, add(center, shift)) - dot(up, get3(part.group_center)))
    )
    put3(
        part.stiffness, (heave, heave * plane.variances[0] + pendulum, heave * plane.variances[1] + pendulum)
    )
    part.reach[0], part.reach[1] = math.sqrt(plane.variances[0]), math.sqrt(plane.variances[1])
    for mode in range(3):
        store(part.modes, mode, plane.modes[mode])


@inline
def _add_drag_slope(part: Part, scratch: Scratch) -> None:
    """Add a damping matrix D with D v = -drag exactly, so that the implicit step cannot gain energy.

    D is a diagonal first guess with one BFGS update, which keeps it symmetric and positive.
    """
    if scratch.power > TINY:
        guess, twist = scratch.slope * surface_inertia(part), load(part.relative_twist, 0)
        add_diagonal(part.damping, guess)
        add_outer(part.damping, -1.0 / (total(guess * twist * twist) + TINY), guess * twist)
        add_outer(part.damping, 1.0 / scratch.power, load(scratch.drag, 0))
