"""The table that holds drivetrains. One network's rows are its shafts, then its couplings, then its torques.

A coupling ties the speeds of up to three shafts: their weighted sum is its slip. To stop that slip it takes
its `torque`, times each weight, from each shaft, as far as its capacity goes. Speeds are in rad/s.
"""

from typing import Annotated, NamedTuple

from pybullet_hydro.core.arrays import Floats, Ints, Vector
from pybullet_hydro.core.compiler.records import Record, Table, row_cast, state
from pybullet_hydro.devices.layout import DeviceRow

# The kinds of row. The numbers are stored in a `SavedState`.
SHAFT = 0
GEAR, CLUTCH, SPLIT, LOCK, JOINT = range(1, 6)  # Couplings. A differential is a SPLIT, and then its LOCK.
DAMPER, MOTOR, ENGINE, SCREW = range(6, 10)  # Torques that depend on one shaft's speed.


class DriveRow(Record):
    """A shaft, a coupling or a torque."""

    # Constant.
    kind: int
    shafts: Annotated[Ints, (3,)]  # Within the network.
    weights: Vector
    slot: int  # Of its command, within the drivetrain's; -1 for none.
    lowest: float  # The range of that command.
    highest: float
    numbers: int  # Where its ratios, its curve or its mobilities begin among the network's numbers.
    count: int  # How many ratios or points there are.
    target: int  # A joint's link, or a screw's propeller, within the body.
    inertia: float
    damping: float
    strength: float  # The torque of a full command.
    limit: float  # On a motor's torque.
    preload: float
    # What a lock passes for each unit of input torque: driving or coasting, and favouring either output.
    bias: Annotated[Floats, (2, 2)]

    # State.
    speed: float = state("speed")  # Of a shaft; or a coupling's slip.
    torque: float = state("torque")
    sliding: float = state("sliding")  # The sign of a coupling's slip; 0 while it holds.
    sense: float = state("sense")  # The sign of the input torque that a lock feels.
    ratio: float = state("ratio")  # A gear's present ratio.

    # Scratch.
    command: float  # Clipped.
    capacity: float  # The most torque that a coupling holds, not counting its bias.
    idle_speed: float  # A joint's speed after this substep, were it not driven.
    trial: float  # The speed of a shaft about which torques are taken as linear.
    slope: float  # By how much such a torque falls with speed.
    change: float  # Of a shaft's speed in this substep.


class DrivetrainRow(DeviceRow):
    first_drive: int  # Where its network's rows begin.
    drives: int


as_drivetrain = row_cast(DrivetrainRow)


class Drive(NamedTuple):
    """One network, as its kernels get it."""

    rows: Table[DriveRow]
    numbers: Floats  # Room for its equations, then what its rows point to.
    devices: Table[DeviceRow]  # Its body's,
    pool: Floats  # and all devices' numbers.
