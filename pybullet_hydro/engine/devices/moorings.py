"""Mooring lines in the step. Far ends are found before any body moves, and tensions join each solve."""

import math

from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.matrices import accumulate, add_outer, as_lanes, as_six
from pybullet_hydro.core.simd.lanes import load, store
from pybullet_hydro.core.vectors import (
    TINY,
    ZERO,
    Rotation,
    Vec,
    add,
    add_scaled,
    cross,
    dot,
    force_at,
    get3,
    get4,
    get6,
    norm,
    put3,
    rotate,
    rotation_of,
    scale,
    sub,
    twist_at,
    unrotate,
)
from pybullet_hydro.devices.layout import LINE, UNITS, LineRow, MountFrame, as_line, resist
from pybullet_hydro.devices.mooring import potentials, stretch, travel
from pybullet_hydro.engine.dynamics.articulated_body import solve
from pybullet_hydro.engine.dynamics.kinematics import group_of, mount_frame
from pybullet_hydro.engine.dynamics.motor_solve import solve_with_motors
from pybullet_hydro.engine.dynamics.up_axis import orientation_in, six_in, vector_in
from pybullet_hydro.engine.tables.guards import NOTICEABLE, SOFT_LINE, note
from pybullet_hydro.engine.tables.records import DRY, READINGS_PER_LINK, Body, Link, Substep, Tables

_ITERATIONS, _CLOSE = 12, 0.05  # What is left of the error in a tension goes to the implicit solve.


@unit(when=Feature.LINES)
def find_far_end(tables: Tables, device: LineRow) -> None:
    """Find a line's far end; and if both ends can move, its pull for the whole step.

    Both ends then get the same pull, so momentum is conserved, but neither body's solve can take it
    implicitly. So the line is put in series with a spring, whose stiffness is the lighter body's mass over
    the step squared. That is stable at any step.
    """
    clock = tables.clock[0]
    if device.partner < 0:
        put3(device.far, vector_in(clock.y_up, get3(device.anchor)))
        return
    other = as_line(tables.devices[device.partner])
    near, far = _frame_from_readings(tables, device), _frame_from_readings(tables, other)
    has_moved = far.point != get3(device.far)
    put3(device.far, far.point)
    put3(device.far_velocity, far.twist[0])
    reach = sub(near.point, far.point)
    along = scale(1.0 / (norm(reach) + TINY), reach)
    mobilities = _mobility(tables, device, near.point, along), _mobility(tables, other, far.point, along)
    device.is_shared = min(mobilities) > 0.0
    if not device.is_shared:
        if has_moved:  # Whoever moved that end may have stretched the line.
            device.tension = math.inf
        return
    moved = sub(travel(near, near.arm, clock.step), travel(far, far.arm, clock.step))
    pull, (stiffness, direction, upward) = stretch(device, add(reach, moved))
    stiffness = stiffness * dot(direction, along) ** 2 + upward * along[2] ** 2
    mobility = device.crowd * mobilities[0] + other.crowd * mobilities[1]
    weight = 0.0, 0.0, -0.5 * device.weight * device.length
    device.firmness = 1.0 / (1.0 + clock.step**2 * stiffness * mobility)
    put3(device.pull, add_scaled(weight, device.firmness, sub(pull, weight)))


@unit(when=Feature.LINES)
def pull_lines(body: Body, substep: Substep, step: float) -> None:
    """Add each line's pull to its link's equation. All other forces must already be in the equations."""
    duration = substep.duration
    for index in range(len(body.devices)):
        device = as_line(body.devices[index])
        if device.role != LINE:
            continue
        link, mount = body.links[device.link], mount_frame(body, device)
        lever = sub(mount.arm, get3(link.arm))
        if device.is_shared:
            note(body, SOFT_LINE, device.firmness < 1.0 - NOTICEABLE)
            pull = get3(device.pull)
            accumulate(link.impulse, duration * as_lanes(force_at(pull, mount.arm)))
            tension = device.tension = norm(pull)
        else:
            moved = add_scaled(
                travel(mount, lever, duration), -(substep.elapsed + duration), get3(device.far_velocity)
            )
            reach = sub(mount.point, get3(device.far))
            device.hanging, device.elastic = potentials(device, reach)
            if not substep.has_history or device.tension == math.inf:
                body.row[0].line_energy = math.inf
            tension, reach = _pull_implicitly(body, device, mount.arm, add(reach, moved), duration, step)
            device.released = device.hanging - potentials(device, reach)[0]
            device.released += tension * duration * norm(get3(device.far_velocity))
            device.tension = tension
        # Tension also stiffens the link's swing. Like any stiffness K, that is damped by K h / 2.
        damping, spin = 0.5 * duration * tension / (norm(lever) + TINY), mount.twist[1]
        for basis in UNITS:
            across = cross(lever, basis)
            add_outer(link.effective_inertia, duration * damping, as_lanes((ZERO, across)))
            accumulate(link.impulse, -duration * damping * dot(across, spin) * as_lanes((ZERO, across)))


@inline
def _pull_implicitly(
    body: Body, device: LineRow, arm: Vec, coasted: Vec, duration: float, step: float
) -> tuple[float, Vec]:
    """Add the line's pull at the end of the substep. Return its approximate tension [N], and its reach.

    The reach is the vector from the far end to the near one, and `coasted` is the reach if the body keeps its
    velocity. Two solves give the motion with no line and its response to a pull. Newton's method then finds
    the pull that agrees with the pose it causes. So a stiff line stops a body at its full length and never
    pushes, and its stiffness is that at its true tension.
    """
    link = body.links[device.link]
    solve_with_motors(body, duration, step)
    if not body.row[0].is_moored:
        body.row[0].is_moored = True
        for index in range(len(body.links)):
            store(body.links[index].unmoored_change, 0, load(body.links[index].change, 0))
    gained = twist_at(as_six(load(link.change, 0)), arm)[0]
    pull, (along, direction, upward) = stretch(device, add_scaled(coasted, duration, gained))
    if norm(pull) == 0.0:
        return 0.0, coasted
    toward, before = scale(1.0 / norm(pull), pull), load(link.impulse, 0)
    accumulate(link.impulse, duration * as_lanes(force_at(pull, arm)))
    solve(body)
    store(link.impulse, 0, before)
    give = scale(1.0 / norm(pull), sub(twist_at(as_six(load(link.change, 0)), arm)[0], gained))
    # Stretch that the line already has, as where PyBullet missed our pose, is released over a whole step.
    # Released within one short substep, a stiff line would fling the body.
    now = sub(get3(device.near), get3(device.far))
    if duration < step and norm(now) > device.length:
        rigidity = duration * device.stiffness / device.length * max(dot(toward, give), 0.0)
        spared = (1.0 - duration / step) * rigidity / (1.0 + rigidity)
        coasted = add_scaled(coasted, -spared * (1.0 - device.length / norm(now)), now)
        pull, (along, direction, upward) = stretch(device, add_scaled(coasted, duration, gained))
        if norm(pull) == 0.0:
            return 0.0, coasted
    tension = 0.0
    for _ in range(_ITERATIONS):
        slope = along * dot(direction, toward) * dot(direction, give) + upward * toward[2] * give[2]
        change = (dot(pull, toward) - tension) / (1.0 + duration * max(slope, 0.0))
        nearer = add_scaled(gained, change, give)
        found = stretch(device, add_scaled(coasted, duration, nearer))
        if norm(found[0]) == 0.0:  # Slack, by rounding.
            break
        (pull, (along, direction, upward)), gained, tension = found, nearer, tension + change
        if dot(pull, toward) - tension < _CLOSE * tension:
            break
    accumulate(link.impulse, duration * as_lanes(force_at(pull, arm)))
    _spring(link, along * duration**2, direction, arm, gained)
    _spring(link, upward * duration**2, UNITS[2], arm, gained)
    sideways = max(tension, 0.0) / max(norm(coasted), device.length) * duration**2
    for basis in UNITS:
        _spring(link, sideways, cross(toward, basis), arm, gained)
    return max(tension, 0.0), add_scaled(coasted, duration, gained)


@kernel
def _spring(link: Link, inertia: float, direction: Vec, arm: Vec, gained: Vec) -> None:
    """Add an implicit spring, as the mass K h^2, that has no force if the point's velocity gains `gained`."""
    resist(link.effective_inertia, inertia, direction, arm)
    accumulate(link.impulse, inertia * dot(direction, gained) * as_lanes(force_at(direction, arm)))


@inline
def _first_reading(tables: Tables, body: int, link: int) -> int:
    return tables.bodies[body].first_reading + READINGS_PER_LINK * link


@inline
def _pose(tables: Tables, body: int, link: int) -> tuple[Vec, Rotation]:
    own, y_up = tables.readings[_first_reading(tables, body, link) :], tables.clock[0].y_up
    return vector_in(y_up, get3(own)), rotation_of(orientation_in(y_up, get4(own[3:])))


@kernel
def _frame_from_readings(tables: Tables, device: LineRow) -> MountFrame:
    """Return a line end's frame from PyBullet's readings. Its `arm` is from its link's centre of mass."""
    center, rotation = _pose(tables, device.body, device.link)
    arm = rotate(rotation, get3(device.position))
    twist = six_in(
        tables.clock[0].y_up, get6(tables.readings[_first_reading(tables, device.body, device.link) + 7 :])
    )
    row = tables.bodies[device.body]
    # While the pose is matched, PyBullet's velocity oscillates about ours.
    if row.pose_matching_steps_left > 0 and row.phase != DRY and not row.is_reset:
        twist = get6(tables.links[row.first_link + device.link].last_twist)
    return MountFrame(add(center, arm), arm, twist_at(twist, arm), rotation)


@kernel
def _mobility(tables: Tables, device: LineRow, point: Vec, along: Vec) -> float:
    """Return a bound on the point's acceleration under a unit pull [1/kg].

    It is the least that any one link of its rigid group would have alone.
    """
    row = tables.bodies[device.body]
    links = tables.links[row.first_link : row.first_link + row.links]
    group, least = group_of(links, device.link), math.inf
    if group == 0 and not row.floats_free:
        return 0.0
    for index in range(len(links)):
        link = links[index]
        if link.mass > 0.0 and group_of(links, index) == group:
            center, rotation = _pose(tables, device.body, index)
            lever, rotational = unrotate(rotation, cross(sub(point, center), along)), 0.0
            for k in range(3):
                rotational += lever[k] ** 2 / link.inertia[k] if link.inertia[k] > 0.0 else 0.0
            least = min(least, 1.0 / link.mass + rotational)
    return least if least < math.inf else 1.0 / row.mass
