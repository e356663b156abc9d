"""Lines in a body's substep. One whose far end cannot move is solved together with the body."""

import math

from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.matrices import accumulate, add_outer, as_lanes, as_six
from pybullet_hydro.core.simd.lanes import load, store
from pybullet_hydro.core.vectors import (
    TINY,
    ZERO,
    Vec,
    add,
    add_scaled,
    cross,
    dot,
    force_at,
    get3,
    get33,
    norm,
    put3,
    put33,
    scale,
    sub,
    velocity_at,
)
from pybullet_hydro.devices.layout import LINE, UNITS, LineRow, MountFrame, as_line, resist
from pybullet_hydro.devices.line.blocks import factored, isotropic
from pybullet_hydro.devices.line.layout import Line
from pybullet_hydro.devices.line.motion import begin_substep, end_substep, present_chord
from pybullet_hydro.devices.line.solver import end_compliance, follow_end, solve_line
from pybullet_hydro.engine.devices.line_ends import travel
from pybullet_hydro.engine.dynamics.articulated_body import solve
from pybullet_hydro.engine.dynamics.kinematics import least_moment, mount_frame
from pybullet_hydro.engine.dynamics.motor_solve import solve_with_motors
from pybullet_hydro.engine.tables.guards import SOFT_LINE, note
from pybullet_hydro.engine.tables.records import Body, Link, Substep, Tables

_SOFT = 0.02  # Up to this (omega h)^2, the step resolves a bounce on the line so well that it needs no guard.
_SMOOTH_SWING = 0.05  # Likewise, of a link that swings on its fairlead.


@inline
def _is_solved_here(device: LineRow) -> bool:
    return device.role == LINE and device.is_near and not device.is_shared


@unit(when=Feature.LINES)
def pull_lines(tables: Tables, body: Body, substep: Substep) -> None:
    """Add each line's pull to its link's equation. All other forces must already be in the equations."""
    duration, solved_here = substep.duration, 0
    for index in range(len(body.devices)):
        device = as_line(body.devices[index])
        if device.role == LINE and device.is_shared:
            note(body, SOFT_LINE, device.is_eased)
            pull, mount = get3(device.pull), mount_frame(body, device)
            accumulate(body.links[device.link].impulse, duration * as_lanes(force_at(pull, mount.arm)))
            device.tension = norm(pull)
            _damp_swing(body, device, mount, duration)
        solved_here += _is_solved_here(device)
    # In the first round each line knows only of those before it. In the second it knows of all.
    for turn in range(min(solved_here, 2)):
        is_first = turn == 0
        for index in range(len(body.devices)):
            device = as_line(body.devices[index])
            if _is_solved_here(device):
                _pull(tables, body, device, substep, turn > 0, is_first)
                is_first = False
    for index in range(len(body.devices)):
        device = as_line(body.devices[index])
        if _is_solved_here(device):
            _damp_swing(body, device, mount_frame(body, device), duration)


@kernel
def _pull(
    tables: Tables, body: Body, device: LineRow, substep: Substep, is_repeated: bool, is_first: bool
) -> None:
    """Solve a line with its end on the body, and add its pull and its stiffness to the link's equation."""
    clock, line, duration = tables.clock[0], tables.lines[device.line], substep.duration
    link, mount, nodes = (
        body.links[device.link],
        mount_frame(body, device),
        tables.nodes[line.first_node : line.first_node + line.nodes],
    )
    if is_repeated:
        _add_to_equation(link, line, get3(nodes[len(nodes) - 1].point), mount.arm, duration, -1.0)
    solve_with_motors(body, duration, clock.step)
    for index in range(len(body.links) if is_first else 0):
        store(body.links[index].unmoored_change, 0, load(body.links[index].change, 0))
    coasted = add(mount.point, travel(mount, sub(mount.arm, get3(link.arm)), duration))
    put3(line.coasted, coasted)
    _find_response(body, link, line, mount.arm, duration)
    if not is_repeated:
        far = add_scaled(get3(line.far), substep.elapsed, get3(line.far_velocity))
        put3(line.far_target, add_scaled(far, duration, get3(line.far_velocity)))
        put33(line.far_compliance, isotropic(0.0))
        device.elastic = begin_substep(line, nodes, (far, mount.point), duration, clock.step, clock.gravity)
        device.is_stiff = end_compliance(line) * line.stiffness > _SOFT * line.length
        body.row[0].is_moored = body.row[0].is_moored or device.is_stiff
        if not substep.has_history or device.tension == math.inf:
            body.row[0].line_energy = math.inf
    solve_line(line, nodes)
    device.tension = norm(get3(line.near_pull))
    _add_to_equation(link, line, get3(nodes[len(nodes) - 1].point), mount.arm, duration, 1.0)


@inline
def _gained(link: Link, arm: Vec) -> Vec:
    return velocity_at(as_six(load(link.change, 0)), arm)


@inline
def _find_response(body: Body, link: Link, line: Line, arm: Vec, duration: float) -> None:
    """Set the near end's target and compliance, given a solve without this line."""
    gained, before = _gained(link, arm), load(link.impulse, 0)
    put3(line.near_target, add_scaled(get3(line.coasted), duration, gained))
    probe = body.row[0].mass + 1.0  # An impulse of the body's own scale, so that its effect keeps its digits.
    for k in range(3):
        store(link.impulse, 0, before + probe * as_lanes(force_at(UNITS[k], arm)))
        solve(body)
        put3(line.near_compliance[k], scale(duration * duration / probe, sub(_gained(link, arm), gained)))
    store(link.impulse, 0, before)


@kernel
def _add_to_equation(link: Link, line: Line, end: Vec, arm: Vec, duration: float, sign: float) -> None:
    """The line's stiffness K acts as the mass K h^2, which has no force if the fairlead comes to `end`."""
    gained = scale(1.0 / duration, sub(end, get3(line.coasted)))
    impulse = scale(duration, get3(line.near_pull))
    stiffnesses, (yx, zx, zy) = factored(get33(line.end_stiffness))
    directions = (1.0, yx, zx), (0.0, 1.0, zy), (0.0, 0.0, 1.0)
    for k in range(3):
        mass = stiffnesses[k] * duration * duration
        resist(link.effective_inertia, sign * mass, directions[k], arm)
        impulse = add_scaled(impulse, mass * dot(directions[k], gained), directions[k])
    accumulate(link.impulse, sign * as_lanes(force_at(impulse, arm)))


@kernel
def _damp_swing(body: Body, device: LineRow, mount: MountFrame, duration: float) -> None:
    """Tension stiffens a link's swing. Where the substep does not resolve that, it is damped by K h / 2."""
    link = body.links[device.link]
    lever, spin = sub(mount.arm, get3(link.arm)), mount.twist[1]
    phase = duration**2 * device.tension * norm(lever) / (least_moment(body, device.link) + TINY)
    phase = max(phase, duration**2 * dot(spin, spin))
    share = 1.0 - 1.0 / (1.0 + (phase / _SMOOTH_SWING) ** 2)
    damping = 0.5 * share * duration * device.tension / (norm(lever) + TINY)
    for basis in UNITS:
        across = cross(lever, basis)
        add_outer(link.effective_inertia, duration * damping, as_lanes((ZERO, across)))
        accumulate(link.impulse, -duration * damping * dot(across, spin) * as_lanes((ZERO, across)))


@unit(when=Feature.LINES)
def advance_lines(tables: Tables, body: Body, substep: Substep) -> None:
    """After a substep's last solve, bring each line to where the body takes its end."""
    duration = substep.duration
    for index in range(len(body.devices)):
        device = as_line(body.devices[index])
        if not _is_solved_here(device):
            continue
        line, mount = tables.lines[device.line], mount_frame(body, device)
        nodes = tables.nodes[line.first_node : line.first_node + line.nodes]
        end = add_scaled(get3(line.coasted), duration, _gained(body.links[device.link], mount.arm))
        follow_end(line, nodes, sub(end, get3(nodes[len(nodes) - 1].point)))
        pull = get3(line.near_pull)
        ends = add_scaled(get3(line.far), substep.elapsed, get3(line.far_velocity)), mount.point
        device.released = dot(pull, sub(end, mount.point))
        for k in range(1, len(nodes)):
            length = norm(sub(get3(nodes[k].point), get3(nodes[k - 1].point)))
            if nodes[k].is_taut:
                device.released += nodes[k].tension * (length - norm(present_chord(nodes, k, ends)))
        put3(device.pull, pull)
        device.tension = norm(pull)
        note(body, SOFT_LINE, not line.has_converged)
        end_substep(line, nodes, duration)
