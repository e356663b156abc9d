"""What the water does to a body at one instant."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from pybullet_hydro.bullet.stepping.evaluate import (
    Inspection,
    inspect,
    link_reading,
    read_present,
    refresh_far_ends,
)
from pybullet_hydro.bullet.stepping.user_forces import user_forces
from pybullet_hydro.bullet.world.body import TrackedBody
from pybullet_hydro.bullet.world.mounts import unused_name
from pybullet_hydro.bullet.world.world import World
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.devices.layout import CARRIAGE
from pybullet_hydro.engine.packing.hull_groups import hull_sets
from pybullet_hydro.engine.tables.guards import guard_names
from pybullet_hydro.fluids.axes import to_world


@dataclass(frozen=True, kw_only=True)
class Report:
    """In SI units and world axes, with torques about the centre of mass of the link, or of the base.

    Attributes:
        volume: Of water displaced.
        wetted_area: Less what is buried in neighbouring links.
        center_of_buoyancy: None when dry.
        position, orientation: Of the link frame; xyzw.
        relative_velocity: Of the centre of mass through the water that wets the body.
        force, torque: The sums of the components. Gravity is not among them.
        components: (force, torque) by name.
        guards: The names of the guards that limited a force or the motion of the body in the last step.
    """

    volume: float
    wetted_area: float
    center_of_buoyancy: Floats | None
    position: Floats
    orientation: Floats
    relative_velocity: Floats
    force: Floats
    torque: Floats
    components: dict[str, tuple[Floats, Floats]]
    guards: tuple[str, ...]


def make_report(world: World, tracked: TrackedBody, link: int | None) -> Report:
    """Return a report from a refreshed world. `link` is numbered as in the engine, or None for the body."""
    refresh_far_ends(world, tracked)
    assert tracked.tables is not None
    about, plans = link or 0, tracked.tables.plans[: tracked.tables.stepped]
    parts = [index for index, plan in enumerate(plans) if link is None or link in plan.members]
    if link is not None and any(plans[index].members != {link} for index in parts):
        found = _share_of_link(world, tracked, link)
    else:
        read_present(world, tracked)
        found = inspect(world, tracked, about, parts)
    reading, wrenches = link_reading(world, tracked, about), found.wrenches
    devices = list(_device_wrenches(world, tracked, link))
    for force in user_forces(world, tracked, link):
        wrench = force.wrench()
        wrench[3:] += np.cross(force.state.position - reading[:3], wrench[:3])
        wrenches[force.name] = wrenches.get(force.name, 0.0) + wrench
    for name, wrench in devices:
        wrenches[unused_name(name, wrenches)] = wrench
    total = np.add.reduce(list(wrenches.values()))
    position, orientation = tracked.link_frame(about, reading)
    return Report(
        volume=found.volume,
        wetted_area=found.wetted_area,
        center_of_buoyancy=found.center_of_buoyancy if found.volume > 0.0 else None,
        position=position,
        orientation=orientation,
        relative_velocity=found.relative_velocity,
        force=total[:3],
        torque=total[3:],
        components={name: (wrench[:3], wrench[3:]) for name, wrench in wrenches.items()},
        guards=guard_names(found.guards),
    )


def _device_wrenches(world: World, tracked: TrackedBody, link: int | None) -> Iterator[tuple[str, Floats]]:
    chosen = [
        each
        for each in world.mounts.on(tracked)
        if link in (None, each.tables.link) and each.tables.role != CARRIAGE
    ]
    if chosen:
        arm = link_reading(world, tracked, link or 0)[:3] - link_reading(world, tracked, 0)[:3]
    for each in chosen:
        wrench = np.sum([tables.row["wrench"][0, :6] for tables in each.device_tables], axis=0)
        force, torque = to_world(wrench.reshape(2, 3), world.up)
        yield each.name, np.concatenate([force, torque - np.cross(arm, force) if link else torque])


def _share_of_link(world: World, tracked: TrackedBody, link: int) -> Inspection:
    """Return the loads on a link that forms one hull with others.

    Each link is evaluated by itself. What only the whole hull has, such as its wave damping and its last
    slam, is then shared out by displaced volume, at each link's centre of buoyancy, so that the links add up.
    """
    tables = tracked.tables
    assert tables is not None
    plans, known = tables.plans[: tables.stepped], len(tables.plans)
    linked = next(each for each in hull_sets(plans) if link in each)
    whole = [index for index, plan in enumerate(plans) if plan.members & linked]
    holders = {member: index for index in whole for member in plans[index].members}
    lone = {member: tracked.lone_parts(member) for member in holders}
    if len(tables.plans) > known:
        world.repack(tracked)
        world.refresh(tracked.body)
    for column in (tables.parts["wake"], tables.parts["stroke"], tables.parts["is_swamped"]):
        for member, parts in lone.items():
            column[parts.start : parts.stop] = column[holders[member]]
    read_present(world, tracked)
    own, together = inspect(world, tracked, link, lone[link]), inspect(world, tracked, link, whole)
    apart = inspect(world, tracked, link, [index for parts in lone.values() for index in parts])
    share = own.volume / apart.volume if apart.volume > 0.0 else 1.0 / len(lone)
    arm, wrenches = own.center_of_buoyancy - apart.center_of_buoyancy, {}
    for name, wrench in together.wrenches.items():
        rest = wrench - apart.wrenches[name]
        rest[3:] += np.cross(arm, rest[:3])
        wrenches[name] = own.wrenches.get(name, 0.0) + share * rest
    return replace(own, wrenches=wrenches)
