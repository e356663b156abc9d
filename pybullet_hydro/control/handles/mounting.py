"""Puts a device on a link, and makes the handle for its kind."""

from typing import Any

from pybullet_hydro.bullet.world.body import TrackedBody
from pybullet_hydro.bullet.world.world import World
from pybullet_hydro.control.arguments import tracked_body
from pybullet_hydro.control.handles.drivetrain import MountedDrivetrain
from pybullet_hydro.control.handles.line import MooredLine
from pybullet_hydro.control.handles.mount import Mount, Refresh
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.devices.device import Device
from pybullet_hydro.devices.drivetrain.device import Drivetrain
from pybullet_hydro.devices.layout import DeviceRow
from pybullet_hydro.devices.mooring import Mooring
from pybullet_hydro.fluids.water import Water

(_READOUTS,) = DeviceRow.dtype["readouts"].shape


def mount_device(world: World, body: Any, link: Any, device: Any, name: Any, refresh: Refresh) -> Mount:
    if not isinstance(device, Device):
        raise InputError(f"mount takes a device, such as Thruster(...) or Foil(...), not {device!r:.80}.")
    if name is not None and not (isinstance(name, str) and name):
        raise InputError(f"A device's name must be some text, not {name!r:.80}.")
    # A drivetrain's read-outs are in the rows of its parts.
    if not isinstance(device, Drivetrain) and len(device._units) > _READOUTS:
        raise TypeError(
            f"{type(device).__name__}._units names {len(device._units)} read-outs. Keep to {_READOUTS}."
        )
    link = -1 if link is None else link
    tracked, index, name = tracked_body(world, body, link), int(link) + 1, name or device._name
    kind: type[Mount]
    if isinstance(device, Mooring):
        to = (
            None
            if device.anchor_body is None
            else tracked_body(world, device.anchor_body, device.anchor_link)
        )
        world.pick_up_axis()
        waters = [each for each in world.fluids_of(tracked).fluids if isinstance(each, Water)]
        waters = waters or [Water(up=world.up)]
        mounted, kind = world.mounts.moor(tracked, index, device, name, to, waters), MooredLine
    elif isinstance(device, Drivetrain):
        mounted, kind = world.mounts.power(tracked, index, device, name), MountedDrivetrain
    else:
        mounted, kind = world.mounts.mount(tracked, index, device, name), Mount
    world.repack()
    return kind(world, mounted, refresh, device)


def mount_own_devices(world: World, tracked: TrackedBody, refresh: Refresh) -> None:
    """Mount the devices that a loaded model's tags describe."""
    assert tracked.loaded is not None
    for name, link, device, _ in tracked.loaded.outfit.fittings:
        Mount(
            world,
            world.mounts.mount(tracked, tracked.loaded.indices[link] + 1, device, name),
            refresh,
            device,
        )
    world.repack()
