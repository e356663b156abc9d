"""What a line does before any body moves: it finds its ends and its fluids, and is laid out if need be.

A line between two bodies that can both move also takes its whole step here. Both get their pulls from one
solve, so momentum is conserved, but neither's own solve can take the line implicitly. So each end is taken to
yield to the pull at least as much as it can. That puts a spring of the end's mass over the step squared in
series with the line, which is stable at any step.
"""

import math

from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.vectors import (
    TINY,
    ZERO,
    ZERO6,
    Rotation,
    Vec,
    add,
    add_scaled,
    cross,
    dot,
    get3,
    get4,
    get6,
    norm,
    put3,
    put33,
    rotate,
    rotation_of,
    scale,
    sub,
    twist_at,
)
from pybullet_hydro.devices.layout import LineRow, MountFrame, as_line
from pybullet_hydro.devices.line.blocks import Block, add_block, axial_block, isotropic, trace
from pybullet_hydro.devices.line.laying import lay_out, start_from_layout
from pybullet_hydro.devices.line.layout import Line, Node
from pybullet_hydro.devices.line.motion import begin_substep, end_substep, keep_pulls
from pybullet_hydro.devices.line.solver import solve_line
from pybullet_hydro.devices.line.surroundings import bed_under, sample_surroundings
from pybullet_hydro.engine.dynamics.kinematics import group_of
from pybullet_hydro.engine.dynamics.up_axis import orientation_in, six_in, vector_in
from pybullet_hydro.engine.tables.guards import NOTICEABLE
from pybullet_hydro.engine.tables.records import DRY, READINGS_PER_LINK, Tables
from pybullet_hydro.fluids.layout import drop_focus

# A script may lead an end along by resetting its pose in each step. One that is moved faster than this [m/s],
# or by more than this share of the line's length at once, has been put elsewhere.
_FASTEST_LEAD, _LONGEST_LEAD = 10.0, 0.25


@inline
def travel(mount: MountFrame, lever: Vec, duration: float) -> Vec:
    """Return how far a mount point will move with no force. `lever` is from its link's centre of mass."""
    velocity, spin = mount.twist
    return scale(duration, add_scaled(velocity, 0.5 * duration, cross(spin, cross(spin, lever))))


@unit(when=Feature.LINES)
def open_line(tables: Tables, index: int, duration: float) -> None:
    """Prepare a line for a step. With no duration, only set its ends' pulls and read-outs for a report."""
    clock, line = tables.clock[0], tables.lines[index]
    nodes, holder = (
        tables.nodes[line.first_node : line.first_node + line.nodes],
        as_line(tables.devices[line.near_row]),
    )
    other = as_line(tables.devices[line.far_row if line.far_row >= 0 else line.near_row])
    near = _frame_from_readings(tables, holder)
    far = MountFrame(vector_in(clock.y_up, get3(line.anchor)), ZERO, ZERO6, isotropic(1.0))
    if line.far_row >= 0:
        far = _frame_from_readings(tables, other)
    put3(line.near, near.point)
    put3(line.far, far.point)
    put3(line.far_velocity, far.twist[0])
    line.dry_weight = max(line.mass * clock.gravity, line.weight)

    row = tables.bodies[holder.body]
    fluids = tables.fluids[row.first_fluid : row.first_fluid + row.fluids]
    line.bed = bed_under(line, fluids)
    for k in range(len(fluids)):
        drop_focus(fluids[k], tables.data)
    time, lattice = row.own_time if row.has_own_clock else clock.time, (-1, 0)
    if holder.part >= 0:
        part = tables.parts[row.first_part + holder.part]
        lattice = part.lattice, part.lattice_size

    is_laid = holder.is_laid and other.is_laid
    is_laid = is_laid and not _has_jumped(line, near, get3(line.last_near), nodes[len(nodes) - 1], clock.step)
    if is_laid and not _has_jumped(line, far, get3(line.last_far), nodes[0], clock.step):
        _recall(line, nodes, duration)
    else:
        velocity = near.twist[0] if norm(near.twist[0]) < norm(far.twist[0]) else far.twist[0]
        lay_out(line, nodes, velocity, fluids, tables.data, time, lattice)
        if duration > 0.0:
            start_from_layout(line, nodes, velocity)
            keep_pulls(line)
            _set_velocity(nodes[0], far.twist[0])
            _set_velocity(nodes[len(nodes) - 1], near.twist[0])
            holder.is_laid, other.is_laid, holder.tension = True, True, math.inf
    if duration > 0.0:
        if line.mass > 0.0:
            sample_surroundings(nodes, fluids, tables.data, time + duration, lattice, False)
        holder.is_shared = other.is_shared = line.far_row >= 0 and _can_move(tables, other)
        holder.is_stiff = False
        if holder.is_shared:
            _step_between(tables, line, near, far)
        elif far.point != get3(line.last_far):  # Whoever moved that end may have stretched the line.
            holder.tension = math.inf
        holder.extent = line.length + (0.0 if holder.is_shared else norm(far.point))
        put3(line.last_near, near.point)
        put3(line.last_far, far.point)
    _set_end(other, line, get3(line.far_pull), get3(line.near_pull))
    _set_end(holder, line, get3(line.near_pull), get3(line.far_pull))


@inline
def _has_jumped(line: Line, end: MountFrame, before: Vec, node: Node, step: float) -> bool:
    reach = min(_FASTEST_LEAD * step, _LONGEST_LEAD * line.length)
    return norm(sub(end.point, before)) > reach + 2.0 * step * (
        norm(end.twist[0]) + norm(get3(node.velocity))
    )


@inline
def _recall(line: Line, nodes: Table[Node], duration: float) -> None:
    """Put the last substep's outcome into the scratch fields, with the nodes moved on by `duration`."""
    put3(line.near_pull, get3(line.last_near_pull))
    put3(line.far_pull, get3(line.last_far_pull))
    line.grounded = line.last_grounded
    for index in range(len(nodes)):
        node = nodes[index]
        put3(node.point, add_scaled(get3(node.position), duration, get3(node.velocity)))
        node.wet = node.last_wet


@inline
def _set_velocity(node: Node, velocity: Vec) -> None:
    put3(node.velocity, velocity)
    put3(node.smooth_velocity, velocity)


@inline
def _set_end(end: LineRow, line: Line, pull: Vec, opposite: Vec) -> None:
    put3(end.pull, pull)
    uplift = (
        max(opposite[2], 0.0) if line.has_seabed else opposite[2]
    )  # The bed bears what lies at the anchor.
    end.readouts[0], end.readouts[1] = norm(pull), norm((opposite[0], opposite[1], uplift))
    end.readouts[2] = line.grounded


@kernel
def _step_between(tables: Tables, line: Line, near: MountFrame, far: MountFrame) -> None:
    clock, nodes, step = (
        tables.clock[0],
        tables.nodes[line.first_node : line.first_node + line.nodes],
        tables.clock[0].step,
    )
    holder, other = as_line(tables.devices[line.near_row]), as_line(tables.devices[line.far_row])
    tension = max(norm(get3(line.last_near_pull)), norm(get3(line.last_far_pull)))
    near_compliance = _compliance(tables, holder, near, tension)
    far_compliance = _compliance(tables, other, far, tension)
    put33(line.near_compliance, near_compliance)
    put33(line.far_compliance, far_compliance)
    put3(line.near_target, add(near.point, travel(near, near.arm, step)))
    put3(line.far_target, add(far.point, travel(far, far.arm, step)))
    ends = get3(nodes[0].position), get3(nodes[len(nodes) - 1].position)
    begin_substep(line, nodes, ends, step, step, clock.gravity)
    solve_line(line, nodes)
    end_substep(line, nodes, step)
    reach = sub(near.point, far.point)
    along = scale(1.0 / (norm(reach) + TINY), reach)
    give = dot(along, rotate(add_block(near_compliance, 1.0, far_compliance), along))
    is_eased = give * norm(get3(line.near_pull)) > NOTICEABLE * (
        max(line.length - norm(reach), 0.0) + norm(get3(line.near_pull)) * line.length / line.stiffness
    )
    holder.is_eased = other.is_eased = is_eased or not line.has_converged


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


@inline
def _can_move(tables: Tables, device: LineRow) -> bool:
    row = tables.bodies[device.body]
    return row.floats_free or group_of(tables.links[row.first_link :], device.link) > 0


@kernel
def _compliance(tables: Tables, device: LineRow, end: MountFrame, tension: float) -> Block:
    """Return a bound on how far an end moves in a step under a unit pull [m/N].

    It is the least that any one link of its rigid group would have alone. A link that turns much in the step
    meets the pull from all sides, so it gets its greatest compliance in all directions.
    """
    if not _can_move(tables, device):
        return isotropic(0.0)
    row, step = tables.bodies[device.body], tables.clock[0].step
    links = tables.links[row.first_link : row.first_link + row.links]
    group, least, size = group_of(links, device.link), isotropic(1.0 / (row.mass + TINY)), math.inf
    for index in range(len(links)):
        link = links[index]
        if link.mass > 0.0 and group_of(links, index) == group:
            center, rotation = _pose(tables, device.body, index)
            lever, turning = sub(end.point, center), isotropic(0.0)
            for k in range(3):
                if link.inertia[k] > 0.0:
                    swing = cross((rotation[0][k], rotation[1][k], rotation[2][k]), lever)
                    turning = add_block(turning, 1.0 / link.inertia[k], axial_block(1.0, 0.0, swing))
            rates = dot(end.twist[1], end.twist[1]) + tension * trace(turning) / (norm(lever) + TINY)
            blur = min(step * step * rates, 1.0)  # The square of its turn.
            mobility = add_block(isotropic(1.0 / link.mass + blur * trace(turning)), 1.0 - blur, turning)
            if trace(mobility) < size:
                least, size = mobility, trace(mobility)
    return add_block(isotropic(0.0), device.crowd * step * step, least)
