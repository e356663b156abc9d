"""Turns a body's drivetrains through a substep, and adds what they give to the body's equations."""

import math

from pybullet_hydro.core.compiler.jit import Row, Table, inline, kernel
from pybullet_hydro.core.matrices import accumulate, as_lanes
from pybullet_hydro.core.vectors import add_scaled, cross, get3, get33, rotate, scale
from pybullet_hydro.devices.drivetrain.advance import advance, take_commands
from pybullet_hydro.devices.drivetrain.layout import JOINT, SCREW, Drive
from pybullet_hydro.devices.layout import DRIVETRAIN
from pybullet_hydro.devices.propeller import screw_loads
from pybullet_hydro.engine.dynamics.articulated_body import solve, solve_with_motors
from pybullet_hydro.engine.tables.records import Body, Tables


@kernel
def drive_joints(tables: Tables, body: Body) -> None:
    """Give the joints the torques that their drivetrains last had."""
    for index in range(len(body.devices)):
        device = body.devices[index]
        _drive_joints(body, tables.drives[device.first_drive : device.first_drive + device.drives])


@kernel
def turn_drives(tables: Tables, body: Body, duration: float) -> None:
    """All else must be in the links' equations by now."""
    for index in range(len(body.devices)):
        device = body.devices[index]
        if device.kind == DRIVETRAIN:
            rows, pool = (
                tables.drives[device.first_drive : device.first_drive + device.drives],
                tables.device_data,
            )
            drive = Drive(rows, pool[device.table :], body.devices, pool)
            take_commands(rows, drive.numbers, tables.commands[device.command :])
            _feel_joints(body, drive, duration, tables.clock[0].step)
            advance(drive, duration)
            _drive_joints(body, rows)
            for k in range(len(rows)):
                if rows[k].kind == SCREW:
                    _turn_screw(body, drive, rows[k], duration)


@inline
def _axis_of(body: Body, row: Row) -> Row:
    return body.axes[body.links[row.target].first_axis]


@inline
def _drive_joints(body: Body, rows: Table) -> None:
    for k in range(len(rows)):
        if rows[k].kind == JOINT:
            _axis_of(body, rows[k]).driven = rows[k].torque


@inline
def _feel_joints(body: Body, drive: Drive, duration: float, step: float) -> None:
    """Find how the joints would move undriven, and how each yields to an impulse on each.

    The body's own solve gives both, so they count the links, the hull's recoil, added mass and drag.
    """
    rows, first = drive.rows, 0
    while first < len(rows) and rows[first].kind != JOINT:
        first += 1
    if first == len(rows):
        return
    count = rows[first].count
    solve_with_motors(body, duration, step)
    for k in range(first, first + count):
        axis = _axis_of(body, rows[k])
        # A motor that the user has put on the joint is taken to go on with the same force.
        axis.impulse += (axis.supplied if axis.is_locked else 0.0) - duration * axis.driven
        axis.is_locked = False
    for probed in range(-1, count):
        probe = _axis_of(body, rows[first + max(probed, 0)])
        before = probe.impulse
        probe.impulse += 1.0 if probed >= 0 else 0.0
        solve(body)
        probe.impulse = before
        for k in range(first, first + count):
            row, axis = rows[k], _axis_of(body, rows[k])
            if probed < 0:
                row.idle_speed = axis.rate + axis.change
            else:
                drive.numbers[row.numbers + probed] = axis.rate + axis.change - row.idle_speed


@inline
def _turn_screw(body: Body, drive: Drive, row: Row, duration: float) -> None:
    """Replace the loads of the propeller's old rate with those of its new one.

    Else a light screw that had raced in the air would strike the water with a power that no engine gave it.
    """
    screw = drive.devices[row.target]
    link, screw.level = body.links[screw.link], row.speed / math.tau
    thrust = screw_loads(screw, drive.pool, screw.level, screw.advance, screw.density).thrust
    torque = row.inertia * drive.rows[row.shafts[0]].change / duration - row.torque  # In its shaft.
    ahead = scale(duration, rotate(get33(link.rotation), get3(screw.direction)))
    push = scale(thrust - screw.readouts[0], ahead)
    twist = add_scaled(cross(get3(screw.disc), push), screw.twisting * (torque - screw.readouts[1]), ahead)
    accumulate(link.impulse, as_lanes((push, twist)))
    accumulate(screw.wrench, (1.0 / duration) * as_lanes((push, twist)))
