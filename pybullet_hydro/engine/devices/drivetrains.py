"""Advances a body's drivetrains through a substep, and adds their torques to the body's equations."""

import math

from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.matrices import accumulate, as_lanes
from pybullet_hydro.core.vectors import add_scaled, cross, get3, get33, rotate, scale
from pybullet_hydro.devices.drivetrain.advance import advance, take_commands
from pybullet_hydro.devices.drivetrain.layout import JOINT, SCREW, Drive, DriveRow, as_drivetrain
from pybullet_hydro.devices.layout import DRIVETRAIN
from pybullet_hydro.devices.propeller import as_propeller, screw_loads
from pybullet_hydro.engine.dynamics.articulated_body import solve
from pybullet_hydro.engine.dynamics.motor_solve import solve_with_motors
from pybullet_hydro.engine.tables.records import Body, Dof, Tables


@unit(when=Feature.DRIVETRAINS)
def drive_joints(tables: Tables, body: Body) -> None:
    """Give the joints the torques that their drivetrains last had."""
    for index in range(len(body.devices)):
        device = as_drivetrain(body.devices[index])
        if device.role == DRIVETRAIN:
            _drive_joints(body, tables.drives[device.first_drive : device.first_drive + device.drives])


@unit(when=Feature.DRIVETRAINS)
def turn_drives(tables: Tables, body: Body, duration: float) -> None:
    """Advance each drivetrain by a substep. All other forces must already be in the links' equations."""
    for index in range(len(body.devices)):
        device = as_drivetrain(body.devices[index])
        if device.role == DRIVETRAIN:
            rows, pool = (
                tables.drives[device.first_drive : device.first_drive + device.drives],
                tables.device_data,
            )
            drive = Drive(rows, pool[device.table :], body.devices, pool)
            take_commands(rows, drive.numbers, tables.commands[device.command :])
            _find_joint_mobilities(body, drive, duration, tables.clock[0].step)
            advance(drive, duration)
            _drive_joints(body, rows)
            for k in range(len(rows)):
                if rows[k].kind == SCREW:
                    _turn_screw(body, drive, rows[k], duration)


@inline
def _dof_of(body: Body, row: DriveRow) -> Dof:
    return body.dofs[body.links[row.target].first_dof]


@inline
def _drive_joints(body: Body, rows: Table[DriveRow]) -> None:
    for k in range(len(rows)):
        if rows[k].kind == JOINT:
            _dof_of(body, rows[k]).drivetrain_force = rows[k].torque


@inline
def _find_joint_mobilities(body: Body, drive: Drive, duration: float, step: float) -> None:
    """Find each driven joint's speed with no drive torque, and its response to a unit impulse on each.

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
        dof = _dof_of(body, rows[k])
        # A motor that the user has put on the joint is taken to go on with the same force.
        dof.impulse += (dof.motor_impulse if dof.is_locked else 0.0) - duration * dof.drivetrain_force
        dof.is_locked = False
    for probed in range(-1, count):
        probe = _dof_of(body, rows[first + max(probed, 0)])
        before = probe.impulse
        probe.impulse += 1.0 if probed >= 0 else 0.0
        solve(body)
        probe.impulse = before
        for k in range(first, first + count):
            row, dof = rows[k], _dof_of(body, rows[k])
            if probed < 0:
                row.idle_speed = dof.velocity + dof.change
            else:
                drive.numbers[row.numbers + probed] = dof.velocity + dof.change - row.idle_speed


@inline
def _turn_screw(body: Body, drive: Drive, row: DriveRow, duration: float) -> None:
    """Replace the propeller's loads at its old speed with those at its new one.

    Otherwise a light screw that had raced in the air would enter the water with more power than its engine
    gave.
    """
    screw = as_propeller(drive.devices[row.target])
    link, screw.actuation = body.links[screw.link], row.speed / math.tau
    screw.is_powered = screw.actuation != 0.0
    thrust = screw_loads(screw, drive.pool, screw.actuation, screw.advance, screw.density).thrust
    torque = row.inertia * drive.rows[row.shafts[0]].change / duration - row.torque  # In its shaft.
    ahead = scale(duration, rotate(get33(link.rotation), get3(screw.direction)))
    push = scale(thrust - screw.readouts[0], ahead)
    twist = add_scaled(
        cross(get3(screw.disc), push), screw.torque_factor * (torque - screw.readouts[1]), ahead
    )
    accumulate(link.impulse, as_lanes((push, twist)))
    accumulate(screw.wrench, (1.0 / duration) * as_lanes((push, twist)))
