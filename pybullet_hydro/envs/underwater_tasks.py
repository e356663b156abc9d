"""Tasks for submersibles."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import named_options, positive
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.core.fields import check_fields
from pybullet_hydro.envs.state import State, lengths, unturned, wrapped
from pybullet_hydro.envs.task import (
    PRIZE,
    Mark,
    Range,
    Start,
    Task,
    Verdict,
    any_angle,
    checked_range,
    drawn,
    ends,
)
from pybullet_hydro.vehicles import Vehicle

_APPROACH = math.radians(60.0)  # A vehicle starts within this of the dock's axis, and a quarter up or down.
_LATCH_SPEED, _LATCH_ANGLE, _LATCH_SECONDS = 0.1, math.radians(10.0), 1.0
_DOCKING_PAY = 5.0  # For a metre of progress.
_PATH_PAY = 0.3
_PREVIEW = 10.0  # How far ahead the path's next direction is observed [m].
_REJOIN = 8.0  # How far ahead the baseline aims [m].
_BEADS = 60


@named_options
@dataclass(frozen=True, kw_only=True)
class Docking(Task):
    """Enter a garage bow first by its open side, and rest at its centre, without touching it.

    Attributes:
        distance: From the start to the dock [m].
        depth: Of the dock [m].
        vehicle_radius: The vehicle is taken to reach this far from its centre of mass [m].
        clearance: Between that and each wall [m].
        tolerance: The latch takes a vehicle this near the centre [m], within 10 degrees of the heading and
            under 0.1 m/s, after a second.
    """

    distance: Range = (3.0, 6.0)
    depth: Range = (6.0, 10.0)
    vehicle_radius: float = 0.3
    clearance: float = 0.25
    tolerance: float = 0.1

    observation_names = ("dock_x", "dock_y", "dock_z", "heading_cos", "heading_sin", "latched")

    def __post_init__(self) -> None:
        check_fields(self, positive, "vehicle_radius", "clearance", "tolerance")
        check_fields(self, checked_range, "distance", minimum=2.0 * self._reach)
        check_fields(self, checked_range, "depth", minimum=0.5 * ends(self.distance)[1])

    @property
    def _reach(self) -> float:
        """Half the side of the box within which the vehicle's centre may bring it against the garage."""
        return 2.0 * self.vehicle_radius + self.clearance

    def draw(self, random: np.random.Generator) -> tuple[Start, Sequence[float]]:
        """The goal is the dock's position and heading, then the time spent in its latch."""
        heading, distance, z = any_angle(random), drawn(random, self.distance), -drawn(random, self.depth)
        bearing = heading + drawn(random, (-_APPROACH, _APPROACH))
        rise = 0.25 * drawn(random, (-_APPROACH, _APPROACH))
        level = distance * math.cos(rise)
        start = Start(any_angle(random), z=z - distance * math.sin(rise))
        return start, (level * math.cos(bearing), level * math.sin(bearing), z, heading, 0.0)

    def observe(self, state: State, goals: Floats) -> Floats:
        heading = state.heading
        turn = goals[:, 3] - heading
        offset = unturned(goals[:, :3] - state.position, heading)
        return np.column_stack([offset, np.cos(turn), np.sin(turn), goals[:, 4] / _LATCH_SECONDS])

    def judge(self, before: State, after: State, goals: Floats, seconds: float) -> Verdict:
        place = unturned(after.position - goals[:, :3], goals[:, 3])
        distance, turn = lengths(place), np.abs(wrapped(goals[:, 3] - after.heading))
        is_clear = (place[:, 0] <= self.clearance) & (np.abs(place[:, 1:]).max(axis=1) <= self.clearance)
        has_hit = (np.abs(place).max(axis=1) < self._reach) & ~is_clear
        is_lost = has_hit | (distance > 2.0 * ends(self.distance)[1]) | (after.position[:, 2] > 0.0)
        is_still = (lengths(after.velocity) <= _LATCH_SPEED) & (turn <= _LATCH_ANGLE) & ~after.is_capsized
        goals[:, 4] = (goals[:, 4] + seconds) * (is_still & (distance <= self.tolerance))
        is_docked = (goals[:, 4] >= _LATCH_SECONDS) & ~is_lost
        progress = self._way_to_go(before, goals) - self._way_to_go(after, goals)
        reward = _DOCKING_PAY * progress + PRIZE * is_docked - PRIZE * is_lost
        return Verdict(reward, is_docked | is_lost, is_docked, distance)

    def _way_to_go(self, state: State, goals: Floats) -> Floats:
        """Distance off the axis counts double, so that the best way in is through the mouth."""
        place = unturned(state.position - goals[:, :3], goals[:, 3])
        turn = np.abs(wrapped(goals[:, 3] - state.heading))
        return np.abs(place[:, 0]) + 2.0 * lengths(place[:, 1:]) + self.vehicle_radius * turn

    def steer(self, vehicle: Vehicle, goal: Floats) -> Floats:
        """It waits before the mouth until it is on the axis, and then goes in slowly."""
        x, y, z = unturned((vehicle.position - goal[:3])[None], goal[3:4])[0]
        is_lined_up = math.hypot(y, z) < 0.6 * self.clearance and math.cos(goal[3] - vehicle.heading) > 0.95
        along = min(x + self.vehicle_radius, 0.0) if is_lined_up else -1.5 * self._reach
        point = goal[:3] + along * np.array([math.cos(goal[3]), math.sin(goal[3]), 0.0])
        return vehicle.keep_station(point, heading=goal[3])

    def marks(self, goal: Floats) -> list[Mark]:
        half, heading = self.vehicle_radius + self.clearance, goal[3]
        bar, sides = 0.04 * half, (-half, half)
        boxes = [((half, 0.0, 0.0), (bar, half, half)), ((0.0, 0.0, -half), (half, half, bar))]
        boxes += [((x, y, 0.0), (bar, bar, half)) for x in (-half, 0.0) for y in sides]
        boxes += [((x, 0.0, half), (bar, half, bar)) for x in (-half, 0.0)]
        boxes += [((0.0, y, z), (half, bar, bar)) for y in sides for z in (0.0, half)]
        places = goal[:3] + unturned(np.array([place for place, _ in boxes]), -goal[3:4])
        return [
            Mark(at, size, heading=heading, color=(1.0, 0.8, 0.1))
            for at, (_, size) in zip(places, boxes, strict=True)
        ]


@named_options
@dataclass(frozen=True, kw_only=True)
class PathFollowing(Task):
    """Follow a path that winds and dives to its end, never leaving a tube about it.

    The path is a straight base line plus a cosine to the side and another downward.

    Attributes:
        length: Of the base line [m].
        depth: At the start, where it is shallowest [m].
        sideways, downward: The amplitudes of the two cosines [m].
        wavelength: Of each [m].
        radius: Of the tube [m].
        speed: Through the water, at the start [m/s].
    """

    length: float = 100.0
    depth: Range = (4.0, 8.0)
    sideways: Range = (2.0, 4.0)
    downward: Range = (0.5, 1.5)
    wavelength: Range = (60.0, 100.0)
    radius: float = 2.0
    speed: float = 1.0

    observation_names = (
        *("path_y", "path_z", "course_cos", "course_sin", "slope", "next_turn", "next_slope", "remaining"),
    )

    def __post_init__(self) -> None:
        check_fields(self, positive, "length", "radius", "speed")
        check_fields(self, checked_range, "sideways", "downward")
        check_fields(self, checked_range, "depth", minimum=self.radius)
        check_fields(self, checked_range, "wavelength", may_equal=False)
        if max(ends(self.sideways)[1], ends(self.downward)[1]) * math.tau > ends(self.wavelength)[0]:
            raise InputError(
                "PathFollowing's path would turn over 45 degrees from its base line. Lengthen its "
                "wavelength, or lessen sideways and downward."
            )

    def draw(self, random: np.random.Generator) -> tuple[Start, Sequence[float]]:
        """The goal is the base line's heading and z, the two amplitudes, and the two wavenumbers."""
        heading, z = any_angle(random), -drawn(random, self.depth)
        sideways = math.copysign(drawn(random, self.sideways), any_angle(random))
        bends = sideways, -drawn(random, self.downward)
        wavenumbers = [math.tau / drawn(random, self.wavelength) for _ in bends]
        start = Start(
            heading + drawn(random, (-0.2, 0.2)),
            z=z + self.radius * drawn(random, (-0.25, 0.25)),
            speed=self.speed,
        )
        return start, (heading, z, *bends, *wavenumbers)

    def observe(self, state: State, goals: Floats) -> Floats:
        along, offset, angles = _nearest(state.position, goals)
        turn, ahead = goals[:, 0] + angles[:, 0] - state.heading, _path(along + _PREVIEW, goals)[1]
        return np.column_stack(
            [
                *(offset / self.radius, np.cos(turn), np.sin(turn), angles[:, 1]),
                *(ahead[:, 0] - angles[:, 0], ahead[:, 1], 1.0 - along / self.length),
            ]
        )

    def judge(self, before: State, after: State, goals: Floats, seconds: float) -> Verdict:
        was, (along, offset, _) = _nearest(before.position, goals)[0], _nearest(after.position, goals)
        error = lengths(offset)
        is_lost = (error > self.radius) | (along < -5.0 * self.radius)
        is_through = (along >= self.length) & ~is_lost
        # Going back is charged in full, or going out in the middle and back near the wall would pay.
        progress = (along - was) * np.where(along > was, 1.0 - np.minimum(error / self.radius, 1.0), 1.0)
        reward = _PATH_PAY * progress + PRIZE * is_through - PRIZE * is_lost
        return Verdict(reward, is_through | is_lost, is_through, error)

    def steer(self, vehicle: Vehicle, goal: Floats) -> Floats:
        """Line of sight: it heads for a point of the path ahead."""
        position = vehicle.position
        x, y, z = _points(_nearest(position[None], goal[None])[0] + _REJOIN, goal)[0]
        return vehicle.steer(math.atan2(y - position[1], x - position[0]), 1.6 * self.speed, z=z)

    def marks(self, goal: Floats) -> list[Mark]:
        points = _points(np.linspace(self.length, 0.0, _BEADS), goal)
        return [Mark(point, 0.04 * self.radius) for point in points]


def _path(along: Floats, goals: Floats) -> tuple[Floats, Floats]:
    """Return the path's offsets from the base line, to port and up, and its angles to that line."""
    bends, wavenumbers = goals[:, 2:4], goals[:, 4:6]
    phases = along[:, None] * wavenumbers
    return bends * (1.0 - np.cos(phases)), np.arctan(bends * wavenumbers * np.sin(phases))


def _points(along: Floats, goal: Floats) -> Floats:
    sideways, upward = _path(along, goal[None])[0].T
    return unturned(np.column_stack([along, sideways, goal[1] + upward]), -goal[:1])


def _nearest(positions: Floats, goals: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the distance along the base line, the way to the path's tangent there, and its angles."""
    place = unturned(positions, goals[:, 0])
    place[:, 2] -= goals[:, 1]
    offsets, angles = _path(place[:, 0], goals)
    return place[:, 0], (offsets - place[:, 1:]) * np.cos(angles), angles
