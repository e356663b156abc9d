"""Where a batch of bodies is, and how it moves."""

import itertools
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pybullet_hydro.core.arrays import Floats, Ints

GRAVITY = 9.81  # One g [m/s^2].

Bools: TypeAlias = NDArray[np.bool_]
Rows: TypeAlias = slice | Ints  # Selects bodies of a batch.
ABSENT: Any = np.zeros(0)
_absent = itertools.repeat(ABSENT).__next__  # Each step makes a state, and this runs no Python.


@dataclass(eq=False)
class State:
    """Of each vehicle's base, at its centre of mass, with one row for each. Link axes: x forward, z up.

    The arrays from `joint_positions` on are empty where there is nothing to fill them.

    Attributes:
        position: From where episodes start, with the still water level at z = 0 [m].
        rotation: Turns link axes into the world's; (n, 3, 3).
        velocity: Over the ground, in link axes [m/s].
        angular_velocity: In link axes [rad/s].
        load: What an accelerometer reads, over the last action, in link axes [g].
        joint_positions, joint_velocities: Of the `Vehicle`'s `joints` [rad or m; per second].
        gripper_position, is_holding: Of its gripper.
        is_touching: Whether it touched any scenery in the last action.
        prop_positions: The centres of mass of the loose props; (n, props, 3).
        ranges, altitude, has_bottom_lock: From a `RangeFan`, an `Altimeter` and a `Dvl`. Only a state that
            sensors have measured has them.
    """

    position: Floats
    rotation: Floats
    velocity: Floats
    angular_velocity: Floats
    load: Floats
    _: KW_ONLY
    joint_positions: Floats = field(default_factory=_absent)
    joint_velocities: Floats = field(default_factory=_absent)
    gripper_position: Floats = field(default_factory=_absent)
    is_holding: Bools = field(default_factory=_absent)
    is_touching: Bools = field(default_factory=_absent)
    prop_positions: Floats = field(default_factory=_absent)
    ranges: Floats = field(default_factory=_absent)
    altitude: Floats = field(default_factory=_absent)
    has_bottom_lock: Bools = field(default_factory=_absent)

    @property
    def heading(self) -> Floats:
        """From +x toward +y [rad]."""
        return np.arctan2(self.rotation[:, 1, 0], self.rotation[:, 0, 0])

    @property
    def is_capsized(self) -> Bools:
        return self.rotation[:, 2, 2] < 0.0


def copied(state: State) -> State:
    return State(**{name: each if each is ABSENT else each.copy() for name, each in vars(state).items()})


def overwrite(whole: State, rows: Rows, part: State) -> None:
    for name, each in vars(part).items():
        if each is not ABSENT:
            if getattr(whole, name) is ABSENT:
                setattr(whole, name, np.zeros((len(whole.position), *each.shape[1:]), each.dtype))
            getattr(whole, name)[rows] = each


def times(first: Floats, second: Floats) -> Floats:
    """Multiply stacks of small matrices. Unlike `@`, this rounds alike whatever the size of the stack."""
    return (first[..., :, :, None] * second[..., None, :, :]).sum(axis=-2)
