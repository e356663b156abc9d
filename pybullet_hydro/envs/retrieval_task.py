"""A task for a submersible with a gripper."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import named_options
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.core.fields import between, check_fields, positive_up_to
from pybullet_hydro.envs.placement import EXTENT
from pybullet_hydro.envs.scenery import Prop
from pybullet_hydro.envs.state import State, lengths, unturned
from pybullet_hydro.envs.surface_tasks import point_at
from pybullet_hydro.envs.task import PRIZE, Mark, Range, Start, Task, Verdict, any_angle, checked_range, ends
from pybullet_hydro.vehicles import Vehicle

_PAY, _HOLD = 4.0, 1.0  # For a metre of progress; the metres that having the object in hand is worth.
_TILT = 2.0  # The cost of a second on its side.
_HALF_SIDES = (0.08, 0.05, 0.05)  # Of the object, which so displaces 1.6 litres.
_LIGHTEST, _HEAVIEST = 1.7, 1000.0  # A lighter one would float [kg].
_SAND, _ORANGE = (0.76, 0.7, 0.5), (0.95, 0.45, 0.1)
_LEAD = 2.0  # The baseline aims at most this far ahead, since at full speed it would capsize [m].
_SLOPE, _HOVER = 0.5, 0.6  # The baseline comes down on the object along a cone, from at most this high [m].


@named_options
@dataclass(frozen=True, kw_only=True)
class Retrieval(Task):
    """Take a box off the seabed in the vehicle's `Gripper`, and bring it within `radius` of the start [m].

    It fails by capsizing, by surfacing, or 5 m beyond the greatest distance. No length may pass 100 m.

    Attributes:
        distance: Of the box, level from the start [m].
        depth, seabed: Of the start and of the seabed [m].
        mass: Of the box, which displaces 1.6 litres: from 1.7 to 1,000 [kg].
    """

    distance: Range = (2.0, 5.0)
    radius: float = 0.5
    depth: float = 3.0
    seabed: float = 5.0
    mass: float = 4.0

    observation_names = (*(f"{name}_{axis}" for name in ("object", "near", "home") for axis in "xyz"),)

    def __post_init__(self) -> None:
        check_fields(self, positive_up_to, "radius", "depth", "seabed", maximum=0.2 * EXTENT)
        check_fields(self, checked_range, "distance", maximum=0.2 * EXTENT)
        check_fields(self, between, "mass", minimum=_LIGHTEST, maximum=_HEAVIEST)
        if self.seabed < self.depth + 2.0 * self.radius:
            raise InputError("Retrieval.seabed must lie deeper than its depth, by twice its radius or more.")

    def check_vehicle(self, vehicle: Vehicle) -> None:
        if vehicle.gripper is None:
            raise InputError("Retrieval needs a vehicle with a gripper: Vehicle(..., gripper=Gripper(...)).")

    def draw(self, random: np.random.Generator) -> tuple[Start, Sequence[float]]:
        """The goal is the box's x, y and heading."""
        return Start(any_angle(random), z=-self.depth), (*point_at(random, self.distance), any_angle(random))

    def props(self, goal: Floats) -> list[Prop]:
        half, place = self._farthest + 5.0, (goal[0], goal[1], _HALF_SIDES[2] - self.seabed)
        return [
            Prop(place, _HALF_SIDES, heading=goal[2], mass=self.mass, color=_ORANGE),
            Prop((0.0, 0.0, -self.seabed - 0.5), (half, half, 0.5), color=_SAND),
        ]

    def observe(self, state: State, goals: Floats) -> Floats:
        heading = state.heading
        offset = unturned(state.prop_positions[:, 0] - state.gripper_position, heading)
        near = offset / (lengths(offset)[:, None] + _HOVER)  # It resolves the last centimetres.
        return np.column_stack([offset, near, unturned(self._home - state.position, heading)])

    def judge(self, before: State, after: State, goals: Floats, seconds: float) -> Verdict:
        error = lengths(after.prop_positions[:, 0] - self._home)
        is_lost = (
            after.is_capsized
            | (after.position[:, 2] > 0.0)
            | (lengths(after.position[:, :2]) > self._farthest)
        )
        is_home = after.is_holding & (error <= self.radius) & ~is_lost
        progress, tilt = self._way_to_go(before) - self._way_to_go(after), 1.0 - after.rotation[:, 2, 2]
        reward = _PAY * progress - _TILT * seconds * tilt + PRIZE * is_home - PRIZE * is_lost
        return Verdict(reward, is_home | is_lost, is_home, error)

    def steer_all(self, vehicles: Sequence[Vehicle], state: State, goals: Floats) -> Floats:
        """It comes down on the box with its jaws closing, then keeps station so that the box is at home."""
        box, is_holding = state.prop_positions[:, 0], state.is_holding[:, None]
        offset = box - state.gripper_position
        offset[:, 2] += np.minimum(_SLOPE * lengths(offset[:, :2]), _HOVER)
        offset = np.where(is_holding, self._home - box, offset)
        points = state.position + offset * np.minimum(1.0, _LEAD / (lengths(offset) + 1e-9))[:, None]
        actions = np.array([each.keep_station(point) for each, point in zip(vehicles, points, strict=True)])
        actions[:, -1] = 1.0
        return actions

    def marks(self, goal: Floats) -> list[Mark]:
        return [Mark((goal[0], goal[1], -self.seabed), 0.01), Mark(self._home, 0.1 * self.radius)]

    @property
    def _home(self) -> Floats:
        return np.array([0.0, 0.0, -self.depth])

    @property
    def _farthest(self) -> float:
        return ends(self.distance)[1] + 5.0

    def _way_to_go(self, state: State) -> Floats:
        box = state.prop_positions[:, 0]
        return lengths(box - state.gripper_position) + lengths(box - self._home) - _HOLD * state.is_holding
