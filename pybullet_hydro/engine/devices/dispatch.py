"""Runs each device's kernels, and adds its wrench to its link's equation."""

from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.matrices import accumulate
from pybullet_hydro.core.simd.lanes import LANES, lane, lane3, load, splat, splat3, store, with_lane
from pybullet_hydro.core.vectors import put3
from pybullet_hydro.devices.ambient import ambient
from pybullet_hydro.devices.layout import (
    LINE,
    SCREW,
    DeviceRow,
    DeviceSite,
    apply_device,
    as_line,
    as_screw,
    command_device,
)
from pybullet_hydro.engine.devices.line_ends import open_line
from pybullet_hydro.engine.dynamics.equations import add_point_mass_bias
from pybullet_hydro.engine.dynamics.kinematics import mount_frame
from pybullet_hydro.engine.tables.records import Body, Tables


@unit(when=Feature.DEVICES)
def command_devices(tables: Tables, devices: Table[DeviceRow], duration: float) -> None:
    """Move actuators toward their commands, once for a step. With no duration, only instant ones move."""
    for index in range(len(devices)):
        device = devices[index]
        if device.command_kernel != 0:
            command_device(device.command_kernel, device, tables.commands, tables.device_data, duration)
        if device.role == LINE and (as_line(device).is_near or duration == 0.0):
            open_line(tables, as_line(device).line, duration)


@unit(when=Feature.DEVICES)
def apply_devices(tables: Tables, body: Body, time: float, duration: float) -> None:
    """Add each device's impulse to its link, for a substep from `time` on. A report has no duration."""
    row, devices, gravity = body.row[0], body.devices, tables.clock[0].gravity
    fluids, sampled = tables.fluids[row.first_fluid : row.first_fluid + row.fluids], 0
    for index in range(len(devices)):
        device = devices[index]
        link = body.links[device.link]
        store(device.wrench, 0, splat(0.0))
        if device.apply_kernel != 0:
            site = DeviceSite(
                mount_frame(body, device), link.effective_inertia, time, duration, gravity,
                fluids, tables.data, _lattice(body, device), devices, tables.device_data,
            )  # fmt: skip
            if device.role == SCREW and index >= sampled:
                sampled = index + _sample_discs(body, index, site)
            apply_device(device.apply_kernel, device, site)
        accumulate(link.impulse, duration * load(device.wrench, 0))
    if duration > 0.0:
        add_point_mass_bias(body, duration, body.row[0].bias_share)


@inline
def _sample_discs(body: Body, first: int, site: DeviceSite) -> int:
    """Sample the fluids at up to eight screws from `first` on, for the cost of one. Return how many."""
    (x, y, z), extent, count = splat3(site.mount.point), splat(1.0), 0
    while count < LANES and first + count < len(body.devices):
        screw = as_screw(body.devices[first + count])
        if screw.role != SCREW or screw.part != body.devices[first].part:
            break
        point = mount_frame(body, body.devices[first + count]).point
        # A thruster with no given diameter keeps its full thrust while its centre is under water.
        height = point[2] if screw.feels_inflow else point[2] - 0.5 * screw.diameter
        x, y, z = with_lane(x, count, point[0]), with_lane(y, count, point[1]), with_lane(z, count, height)
        extent, count = with_lane(extent, count, screw.diameter), count + 1
    around = ambient(site, (x, y, z), extent)
    for k in range(count):
        screw = as_screw(body.devices[first + k])
        put3(screw.ambient_flow, lane3(around.flow, k))
        screw.ambient_density, screw.ambient_wet = lane(around.density, k), lane(around.wet, k)
    return count


@inline
def _lattice(body: Body, device: DeviceRow) -> tuple[int, int]:
    if device.part < 0:
        return -1, 0
    return body.parts[device.part].lattice, body.parts[device.part].lattice_size
