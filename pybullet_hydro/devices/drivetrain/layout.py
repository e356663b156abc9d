"""The table that holds drivetrains. One network's rows are its shafts, then its couplings, then its torques.

A coupling ties the speeds of up to three shafts: their weighted sum is its slip. To stop that slip it takes
its `torque`, times each weight, from each shaft, as far as its capacity goes. Speeds are in rad/s.
"""

from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import Table, record

SHAFT = 0
GEAR, CLUTCH, SPLIT, LOCK, JOINT = range(1, 6)  # Couplings. A differential is a SPLIT, and then its LOCK.
DAMPER, MOTOR, ENGINE, SCREW = range(6, 10)  # Torques that depend on one shaft's speed.

_NUMBER, _INDEX = (np.float64,), (np.int64,)

DRIVE = record(
    ("kind", *_INDEX),
    ("shafts", np.int64, (3,)),  # Within the network.
    ("weights", np.float64, (3,)),
    ("slot", *_INDEX),  # Of its command, within the drivetrain's; -1 for none.
    ("command", *_NUMBER),  # Clipped.
    ("lowest", *_NUMBER),
    ("highest", *_NUMBER),
    ("numbers", *_INDEX),  # Where its ratios, its curve or its mobilities begin among the network's numbers,
    ("count", *_INDEX),  # and how many ratios or points there are.
    ("target", *_INDEX),  # A joint's link, or a screw's propeller, within the body.
    ("inertia", *_NUMBER),
    ("damping", *_NUMBER),
    ("strength", *_NUMBER),  # The torque of a full command.
    ("limit", *_NUMBER),  # On a motor's torque.
    ("preload", *_NUMBER),
    # What a lock passes for each unit of input torque: driving or coasting, and favouring either output.
    ("bias", np.float64, (2, 2)),
    ("speed", *_NUMBER),  # Of a shaft; or a coupling's slip.
    ("torque", *_NUMBER),
    ("sliding", *_NUMBER),  # The sign of a coupling's slip; 0 while it holds.
    ("sense", *_NUMBER),  # The sign of the input torque that a lock feels.
    ("ratio", *_NUMBER),  # That a gear is in.
    ("capacity", *_NUMBER),  # A coupling's, but for its bias.
    ("idle_speed", *_NUMBER),  # What a joint's would be after this substep, were it not driven.
    ("trial", *_NUMBER),  # The speed of a shaft about which torques are taken as linear,
    ("slope", *_NUMBER),  # and by how much such a torque falls with speed.
    ("change", *_NUMBER),  # Of a shaft's speed in this substep.
)
DRIVE_STATE = ("speed", "torque", "sliding", "sense", "ratio")


class Drive(NamedTuple):
    """One network, as its kernels get it."""

    rows: Table
    numbers: Floats  # Room for its equations, then what its rows point to.
    devices: Table  # Its body's,
    pool: Floats  # and all devices' numbers.
