"""Runs each device's kernel, and adds what it gives to its link's equation."""

from pybullet_hydro.core.compiler.jit import Row, Table, inline, kernel
from pybullet_hydro.core.matrices import accumulate
from pybullet_hydro.core.simd.lanes import (
    LANES,
    Lanes,
    Lanes3,
    lane,
    lane3,
    load,
    splat,
    splat3,
    store,
    with_lane,
)
from pybullet_hydro.devices.ambient import ambient
from pybullet_hydro.devices.ballast import ballast, command_ballast
from pybullet_hydro.devices.device import steer
from pybullet_hydro.devices.foil import foil, strips
from pybullet_hydro.devices.layout import BALLAST, FOIL, LINE, LINE_END, PROPELLER, THRUSTER
from pybullet_hydro.devices.mooring import drag_line, hang_line, line_points
from pybullet_hydro.devices.propeller import command_propeller, propeller
from pybullet_hydro.devices.slipstream import is_screw
from pybullet_hydro.devices.thruster import command_thruster, thruster
from pybullet_hydro.engine.devices.moorings import find_far_end, mount_frame
from pybullet_hydro.engine.dynamics.equations import swing_tanks
from pybullet_hydro.engine.tables.records import Body, Tables
from pybullet_hydro.fluids.layout import NO_SURFACE

_FRESH_WATER = 1000.0  # In the tank of a body that has no water.


@kernel
def command_devices(tables: Tables, devices: Table, duration: float) -> None:
    """Move actuators toward their commands, once for a step. With no duration, only instant ones move."""
    for index in range(len(devices)):
        device = devices[index]
        if device.kind == THRUSTER:
            command_thruster(device, tables.commands, tables.device_data, duration)
        elif device.kind == PROPELLER and not device.is_driven:
            command_propeller(device, tables.commands, duration)
        elif device.kind == FOIL:
            steer(device, tables.commands[device.command], duration)
        elif device.kind == BALLAST:
            command_ballast(device, tables.commands, duration)
        elif device.kind == LINE or device.kind == LINE_END:
            find_far_end(tables, device)


@kernel
def apply_devices(tables: Tables, body: Body, time: float, duration: float) -> None:
    """The substep begins at `time`. A report has no duration."""
    row, devices = body.row[0], body.devices
    fluids = tables.fluids[row.first_fluid : row.first_fluid + row.fluids]
    index = 0
    while index < len(devices):
        device, count = devices[index], 1
        link, mount = body.links[device.link], mount_frame(body, device)
        store(device.wrench, 0, splat(0.0))
        points, extent, needs_flow = splat3(mount.point), splat(1.0), False
        if is_screw(device):
            count, points, extent = _discs(body, index, points)
            needs_flow = True
        elif device.kind == FOIL:
            points, extent = strips(device, mount)
            needs_flow = True
        elif device.kind == BALLAST:
            has_water = len(fluids) > 0 and fluids[0].surface != NO_SURFACE
            density = fluids[0].density if has_water else _FRESH_WATER
            ballast(device, mount.arm, density, tables.clock[0].gravity, link.system, duration)
        elif device.kind == LINE or device.kind == LINE_END:
            hang_line(device, mount, duration)
            points, extent = line_points(device)
            needs_flow = device.diameter > 0.0
        if needs_flow:  # From one place, since each call of the fluids' kernels is dear to compile.
            around = ambient(fluids, tables.data, time, points, extent, _lattice(body, device))
            if is_screw(device):
                for k in range(count):
                    flow = lane3(around.flow, k)
                    density, wet = lane(around.density, k), lane(around.wet, k)
                    screw = devices[index + k]
                    mount, system = mount_frame(body, screw), body.links[screw.link].system
                    store(screw.wrench, 0, splat(0.0))
                    if screw.kind == THRUSTER:
                        thruster(screw, mount, flow, density, wet, system, duration)
                    else:
                        propeller(screw, tables.device_data, mount, flow, density, wet, system, duration)
            elif device.kind == FOIL:
                foil(device, devices, mount, around, link.system, duration)
            else:
                drag_line(device, mount, around, link.system, duration)
        index += count
    for index in range(len(devices)):
        accumulate(body.links[devices[index].link].impulse, duration * load(devices[index].wrench, 0))
    if duration > 0.0:
        swing_tanks(body, duration)


@inline
def _discs(body: Body, first: int, points: Lanes3) -> tuple[int, Lanes3, Lanes]:
    """Return how many screws from this one on are sampled together, their centres and their heights."""
    (x, y, z), extent, count = points, splat(1.0), 0
    while count < LANES and first + count < len(body.devices):
        screw = body.devices[first + count]
        if not is_screw(screw) or screw.part != body.devices[first].part:
            break
        point = mount_frame(body, screw).point
        # One of no given size keeps its whole thrust as long as its centre is under.
        height = point[2] if screw.feels_inflow else point[2] - 0.5 * screw.diameter
        x, y, z = with_lane(x, count, point[0]), with_lane(y, count, point[1]), with_lane(z, count, height)
        extent, count = with_lane(extent, count, screw.diameter), count + 1
    return count, (x, y, z), extent


@inline
def _lattice(body: Body, device: Row) -> tuple[int, int]:
    if device.part < 0:
        return -1, 0
    return body.parts[device.part].lattice, body.parts[device.part].lattice_size
