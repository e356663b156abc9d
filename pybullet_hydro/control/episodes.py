"""Changes to a body between episodes. They keep its settings and, where they can, the world's tables."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from pybullet_hydro.control.arguments import check_air, checked_waters, tracked_body
from pybullet_hydro.control.controller import Controller, world_of
from pybullet_hydro.control.handles.mount import Mount
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.devices.layout import SCREW
from pybullet_hydro.engine.packing.deviation import Deviation, in_link
from pybullet_hydro.engine.packing.device_rows import LineTables
from pybullet_hydro.fluids.air import Air
from pybullet_hydro.fluids.water import Water


class Refitter:
    """For one body, whose devices are all mounted.

    Attributes:
        screws: The names of its thrusters and propellers, also of those in a drivetrain.
    """

    def __init__(self, sim: Controller, body: int) -> None:
        self._world = world_of(sim)
        self._tracked = tracked_body(self._world, body, None)
        self._mounted = list(self._world.mounts.on(self._tracked))
        self._devices = [
            (mounted.name, tables, tables.row.copy())
            for mounted in self._mounted
            for tables in mounted.device_tables
        ]
        self.screws = tuple(name for name, tables, _ in self._devices if tables.role == SCREW)
        self._is_shifted = False

    @property
    def has_own_functions(self) -> bool:
        """Whether a force on it is a function of the user's, which is told where in the world it is."""
        return self._tracked.has_callables

    def slot(self, handle: Mount, command: str) -> int:
        """Return a command's index in `Controller.commands`."""
        return handle._mounted.tables.first_slot + handle._slots[command]

    def move_anchors(self, offset: Floats) -> None:
        """Move the far end of each of its lines that ends in the world."""
        for mounted in self._mounted:
            if isinstance(mounted.tables, LineTables) and mounted.other_end is None:
                mounted.tables.line["anchor"] += offset

    def immerse(self, water: Water, air: Air | None) -> None:
        """Give it fluids of its own, with a clock that starts now."""
        world, tracked = self._world, self._tracked
        check_air(air)
        waters = checked_waters("An episode's sea", water, world.up)
        world.reread_masses(tracked.body)
        world.configure(tracked, replace(tracked.config, waters=waters, air=air))
        tracked.is_asked_for = tracked.is_checked = True  # If it sinks in this episode, it is meant to.

    def deviate(self, deviation: Deviation, thrusts: Mapping[str, float], lags: Mapping[str, float]) -> None:
        """`thrusts` and `lags` hold factors for any of `screws`. Call `immerse` first."""
        tracked = self._tracked
        assert tracked.tables is not None
        tracked.deviation = deviation
        tracked.tables.deviate(deviation)
        self._is_shifted |= any(deviation.center_of_mass)
        for name, tables, design in self._devices:
            row = tables.row.view(design.dtype)
            if tables.role == SCREW:
                row["extra_thrust"], row["lag"] = (
                    thrusts.get(name, 1.0) - 1.0,
                    lags.get(name, 1.0) * design["lag"],
                )
            elif "extra_drag" in (design.dtype.names or ()):
                row["extra_drag"] = deviation.drag - 1.0
            if self._is_shifted and tracked.tree.groups[tables.link] == tracked.tree.groups[0]:
                shift = in_link(tracked.tree, tables.link, deviation.center_of_mass)
                row["position"] = np.subtract(design["position"], shift)
