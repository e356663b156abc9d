"""All that the fluids do to one part at its present pose and velocity."""

import math

from pybullet_hydro.core.compiler.jit import Row, Table, inline, kernel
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
from pybullet_hydro.core.simd.lanes import Lanes, load, splat, store, total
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
    sub6,
    twist_at,
    unrotate,
    unrotate6,
    wrench_from,
)
from pybullet_hydro.engine.loads.layers import sum_layers
from pybullet_hydro.engine.tables.records import GIVEN_MASS, MESH_MASS, Body, Tables
from pybullet_hydro.forces.base import FRICTION, PRESSURE
from pybullet_hydro.forces.dispatch import add_hull_forces
from pybullet_hydro.forces.planing.pressure import planing_wrench
from pybullet_hydro.forces.radiation.memory import add_radiation
from pybullet_hydro.forces.slamming import abruptness
from pybullet_hydro.wetting.immersion import Waterplane, waterplane_of
from pybullet_hydro.wetting.layout import HullState

# Motions that push on no water, such as a ball's spin, follow the mean flow; this is how weakly.
FIT_TO_MEAN = 1e-3


@kernel
def evaluate(tables: Tables, body: Body, part: Row, time: float, look: float) -> None:
    """Fill in the part's forces, added mass and damping. `look` is positive for a body with no history."""
    row, link, scratch = body.row[0], body.links[part.link], tables.scratch[0]
    fluids = tables.fluids[row.first_fluid : row.first_fluid + row.fluids]
    models = tables.models[
        row.first_model + part.first_model : row.first_model + part.first_model + part.models
    ]
    axes = rotation_of(compose(get4(link.orientation), get4(part.mount_orientation)))
    arm = add(get3(link.arm), rotate(get33(link.rotation), get3(part.mount_position)))
    put33(part.rotation, axes)
    put3(part.arm, arm)
    origin = add(get3(body.links[0].position), arm)
    twist = unrotate6(axes, twist_at(as_six(load(link.twist, 0)), arm))

    # What gets wet next depends on the water's motion, which a part that was dry has first to find out.
    gravity = tables.clock[0].gravity
    is_known, first_sample = part.was_wet and look < 0.0, tables.clock[0].samples
    while True:
        hull = HullState(
            axes, origin, twist, sub6(twist, unrotate6(axes, get6(part.water))), look, time, gravity
        )
        if len(tables.samples) > 0:
            tables.clock[0].samples = first_sample
        _clear(part, models, scratch)
        sum_layers(tables, fluids, part, models, hull)
        part.is_wet = part.displaced_mass > 0.0 or part.flow_weight > 0.0
        if not part.is_wet:
            put6(part.water, ZERO6)
            return
        assumed = get6(part.water)
        _fit_fluid_motion(part, hull, scratch, gravity)
        if is_known or assumed == get6(part.water):
            break
        is_known = True
    plane = waterplane_of(part, axes, _surface_normal(part, axes[2], gravity))
    store(part.sinking, 0, as_lanes(hull.sinking))
    _set_buoyancy(part, hull, plane, gravity)
    add_radiation(models, part, hull, plane, fluids, tables.data, scratch.matrix)
    _set_added_mass(part, hull, plane, gravity)
    if part.planing > 0.0:
        _add_planing(part, models, scratch, plane)
    _add_drag_slope(part, scratch)
    add_hull_forces(models, part, hull, plane, gravity, tables.data)
    force = load(part.buoyancy, 0) + load(part.wave_pressure, 0)
    for index in range(len(models)):
        force += load(models[index].wrench, 0)
    store(part.force, 0, force)


@inline
def _clear(part: Row, models: Table, scratch: Row) -> None:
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
    put3(scratch.mean_acceleration, ZERO)
    put6(part.waterplane, ZERO6)
    part.displaced_mass = part.wet_volume = part.wet_area = part.flow_weight = 0.0
    scratch.power = scratch.slope = part.planing = 0.0
    part.pile_up = 1.0
    part.deepest, scratch.is_sampled = -math.inf, False


@inline
def _surface_inertia(part: Row) -> Lanes:
    """Return the diagonal of a resistance that is the same all over the surface, for one in all."""
    return as_lanes(((1.0, 1.0, 1.0), get3(part.gyration)))


@inline
def _fit_fluid_motion(part: Row, hull: HullState, scratch: Row, gravity: float) -> None:
    """Find the rigid motion that best matches the fluids' flow through the wet surface."""
    per_weight = 1.0 / (part.flow_weight + TINY)
    flow = scale(per_weight, get3(part.mean_flow))
    put3(part.mean_flow, rotate(hull.axes, flow))
    water, acceleration = as_lanes((flow, ZERO)), splat(0.0)
    if scratch.is_sampled:
        prior = FIT_TO_MEAN * part.flow_weight * _surface_inertia(part)
        twist = as_lanes(hull.twist)
        mean_acceleration = as_lanes((scale(per_weight, get3(scratch.mean_acceleration)), ZERO))
        add_diagonal(scratch.fit, prior)
        invert(scratch.fit)
        water = twist - times(scratch.fit, load(scratch.fit_velocity, 0) + prior * (twist - water))
        acceleration = gravity * times(
            scratch.fit, load(scratch.fit_acceleration, 0) + prior * mean_acceleration
        )
    store(part.relative, 0, as_lanes(hull.twist) - water)
    store(part.fluid_acceleration, 0, acceleration)
    put6(
        part.water,
        rotate6(hull.axes, as_six(water)) if scratch.is_sampled else (get3(part.mean_flow), ZERO),
    )


@inline
def _surface_normal(part: Row, up: Vec, gravity: float) -> Vec:
    """A surface lies square to gravity less the water's acceleration.

    Damping along the true vertical instead would push a small float along the waves.
    """
    acceleration = get3(part.fluid_acceleration)
    level = add_scaled(acceleration, -dot(acceleration, up), up)
    normal = add_scaled(level, max(gravity + dot(acceleration, up), 0.5 * gravity) + TINY, up)
    return scale(1.0 / norm(normal), normal)


@inline
def _set_buoyancy(part: Row, hull: HullState, plane: Waterplane, gravity: float) -> None:
    state = 1 if part.is_swamped else 0
    part.solidity, shift, up = part.solidities[state], get3(part.shifts[state]), hull.axes[2]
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
def _set_added_mass(part: Row, hull: HullState, plane: Waterplane, gravity: float) -> None:
    """Choose the added mass in use, and find the forces of its change."""
    density = part.displaced_mass / (part.wet_volume + TINY)
    full = part.volume * part.solidity
    if part.body_mass > 0.0:
        full = min(full, part.body_mass / (density + TINY))
    per_volume = 2.0 * part.solidity / (full + TINY)
    part.share = min(1.0, per_volume * max(part.wet_volume, 0.0))
    inertia = part.mesh_mass
    if part.mass_source == GIVEN_MASS:
        inertia = part.carried
        assign(part.carried, part.share, part.given_mass)
        gain = part.share - part.share_before
        if hull.look > 0.0:
            swept = (
                -hull.look * total(plane.modes[0] * as_lanes(hull.sinking)) * plane.area / (density + TINY)
            )
            gain = min(1.0, per_volume * max(part.wet_volume + swept, 0.0)) - part.share
        momentum = times(part.given_mass, as_lanes(hull.sinking))
        store(part.wetting, 0, max(gain, 0.0) * momentum)
        store(part.drying, 0, max(-gain, 0.0) * momentum)
    else:
        assign(part.carried, 1.0 if part.mass_source == MESH_MASS else 0.0, part.mesh_mass)
    duration = abs(hull.look)
    part.abruptness = abruptness(part, inertia, duration, gravity)
    carries = part.mass_source == GIVEN_MASS or part.mass_source == MESH_MASS
    entry, leaving = (1.0 if carries or part.slams else 0.0), (1.0 if carries else 0.0)
    lost = part.abruptness * part.pile_up
    store(part.entry, 0, -0.5 * entry * (1.0 + lost) / duration * load(part.wetting, 0))
    store(part.wetting, 0, part.pile_up * load(part.wetting, 0))
    store(part.exit, 0, 0.5 * leaving * (1.0 - part.abruptness) / duration * load(part.drying, 0))


@kernel
def _add_planing(part: Row, models: Table, scratch: Row, plane: Waterplane) -> None:
    """Add the planing pressure to the form drag, and give friction the area that a planing hull wets."""
    twist = load(part.relative, 0)
    pressure = planing_wrench(part, plane.area, _surface_inertia(part))
    for index in range(len(models)):
        model = models[index]
        if model.kind == PRESSURE or model.kind == FRICTION:
            more = part.planing * (part.rubbed - 1.0) * load(model.wrench, 0)
            more = pressure if model.kind == PRESSURE else more
            accumulate(model.wrench, more)
            accumulate(scratch.drag, more)
            scratch.power = max(scratch.power - total(more * twist), 0.25 * scratch.power)


@inline
def _add_drag_slope(part: Row, scratch: Row) -> None:
    """Add a damping matrix D with D v = -drag exactly, so that the implicit step cannot gain energy.

    It is an even guess with the BFGS update, which keeps it symmetric and positive.
    """
    if scratch.power > TINY:
        guess, twist = scratch.slope * _surface_inertia(part), load(part.relative, 0)
        add_diagonal(part.damping, guess)
        add_outer(part.damping, -1.0 / (total(guess * twist * twist) + TINY), guess * twist)
        add_outer(part.damping, 1.0 / scratch.power, load(scratch.drag, 0))
