"""From a fleet's actions to its devices, motors and grippers, after each vehicle's delay."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from pybullet_hydro.control.controller import world_of
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import finite_array
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.envs.member import Member
from pybullet_hydro.envs.setup import Setup
from pybullet_hydro.envs.task import ends
from pybullet_hydro.vehicles.batches import take_actions, write_commands

_FLOAT = np.dtype(np.float64)
_EFFORT = 0.05  # The cost of a second at full actions: a twentieth of what a task pays in one, or less.


class Controls:
    """It keeps as many past actions as the longest delay needs.

    Attributes:
        actions: The last that were given, clipped.
        costs: Of their effort, for each vehicle.
        is_delayed: Whether what acts can change within an action.
    """

    def __init__(self, setup: Setup, members: Sequence[Member]) -> None:
        vehicle, self._setup = members[0].vehicle, setup
        self.names, self._world = vehicle.action_names, world_of(vehicle.sim)
        self._slots, self._middle, self._reach = map(np.array, zip(*map(Member.wiring, members), strict=True))
        self._others = [each.vehicle._others for each in members] if vehicle._others else []
        longest = ends(setup.variation.delay)[1] if setup.variation else 0.0
        self.is_delayed = longest > 0.0
        kept = 2 + math.ceil(longest / setup.seconds)
        self._history = np.zeros((kept, len(members), len(self.names)))  # The latest first.
        self._delays = np.zeros(len(members), np.int64)  # In physics steps.
        self._rows = np.arange(len(members))
        self.actions, self.costs = np.zeros(self._history.shape[1:]), np.zeros(len(members))
        self._cost = _EFFORT * setup.seconds / len(self.names)

    def restart(self, index: int, delay: float) -> None:
        self.actions[index], self._history[:, index] = 0.0, 0.0
        self._delays[index] = round(delay / self._setup.time_step)

    def take(self, actions: ArrayLike, shape: tuple[int, ...]) -> None:
        """`shape` is what the caller was to give. A faulty action changes nothing."""
        try:
            given = np.array(actions, _FLOAT)
        except (TypeError, ValueError):
            given = finite_array("The action", actions)
        if given.shape != shape:
            raise InputError(f"The action must have shape {shape}, for {self.names}, not {given.shape}.")
        if not take_actions(
            given if len(shape) == 1 else given.ravel(), self.actions, self._cost, self.costs
        ):
            finite_array("The action", given)
        if self.is_delayed:
            self._history[1:], self._history[0] = self._history[:-1], self.actions

    def send(self, step: int) -> None:
        """Command what is due in this physics step of the action."""
        due, steps = self.actions, self._setup.steps_per_action
        if self.is_delayed:
            due = self._history[-((step - self._delays) // steps), self._rows]
        write_commands(due, self._slots, self._middle, self._reach, self._world.mounts.commands)
        if self._others:
            self._drive_others(
                due, np.flatnonzero((step - self._delays) % steps == 0) if step else self._rows
            )

    def _drive_others(self, due: Floats, rows: np.ndarray) -> None:
        for row, actions in zip(rows.tolist(), due[rows, self._slots.shape[1] :].tolist(), strict=True):
            for control, action in zip(self._others[row], actions, strict=True):
                control.set(action)
