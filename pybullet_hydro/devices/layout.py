"""The table of devices, and what their kernels are given.

All devices share one table. Each kind extends `DeviceRow` with fields of its own, in its own file. The rows
that the engine or other devices read are here. Vectors are in the link's COM frame or in fluid axes.
"""

from typing import Annotated, NamedTuple

from pybullet_hydro.core.arrays import Floats, Ints, Vector, Vector4, Vector6
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.records import CACHE_LINE, Record, Table, row_cast, state
from pybullet_hydro.core.compiler.units import virtual
from pybullet_hydro.core.matrices import Column, Matrix, accumulate, add_outer, as_lanes
from pybullet_hydro.core.vectors import Rotation, Six, Vec, force_at
from pybullet_hydro.fluids.layout import Fluid

# Roles, for the devices that the engine does more for than call their kernels. Any other is PLAIN. A body's
# rows are sorted by role, so screws come before what lies in their slipstream.
CARRIAGE, SCREW, PLAIN, LINE, DRIVETRAIN = range(5)
UNITS = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0))


class DeviceRow(Record, size=9 * CACHE_LINE):
    # Constant: what it is.
    role: int
    command_kernel: int  # For `command_device`, or 0.
    apply_kernel: int  # For `apply_device`, or 0.
    is_powered: bool  # It can give the body energy. A kernel may clear this while its device is off.
    meets_slipstream: bool  # A screw's jet can drive it, so it can give energy though it is not powered.

    # Constant: where it is. A device gives the three vectors in its link's frame.
    body: int
    link: int  # Within the body.
    part: int  # The body's part whose samples of a current function it uses, or -1.
    position: Vector
    direction: Vector  # Such as the thrust's, or toward a foil's leading edge.
    axis: Vector  # The axis about which `direction` is steered.

    # Constant: its places in the pools.
    command: int  # Where its commands begin.
    table: int  # Where the numbers of `Device._table` begin.
    entries: int  # The length of each of that table's rows.

    # Constant: the limits of its actuator.
    lag: float  # [s]
    max_angle: float
    max_rate: float  # Of the angle or the actuation [1/s].

    # State.
    actuation: float = state("actuation")  # Such as bollard thrust, rev/s, or the share flooded.
    angle: float = state("angle")
    point_mass: float = state("point_mass")  # At `position` [kg]. See `carry_mass`.

    # Output.
    wrench: Column  # About the body's origin.
    readouts: Vector4  # In the order of `Device._units`.


class ScrewRow(DeviceRow):
    """An actuator disc: a thruster or a propeller."""

    # Constant.
    diameter: float
    feels_inflow: bool
    extra_thrust: float  # A factor less 1. See `packing.deviation`.
    torque_factor: float  # The torque on the hull over the thrust, or over the shaft's torque.

    # Scratch: the fluids at the disc, which the engine samples for eight screws at once.
    ambient_flow: Vector
    ambient_density: float
    ambient_wet: float

    # Scratch: its jet.
    disc: Vector  # From the body's origin.
    jet: Vector  # The unit vector along which the slipstream leaves.
    inflow: float  # The water's speed that way before the disc.
    boost: float  # The speed that the water has gained far behind it.
    wake: Vector  # Ahead, and as long as the share of the inflow that the hull has taken away.


class LineRow(DeviceRow):
    """One end of a line. The line itself is in the tables of `devices.line.layout`."""

    # Constant.
    line: int
    is_near: bool  # The line's last node is here.
    crowd: float  # How many lines between bodies end on this body.

    # State.
    tension: float = state("tension")  # In the last solve; infinite until there has been one.
    is_laid: bool = state("line.is_laid")  # The nodes' state holds, as far as this end's body goes.

    # Scratch.
    is_shared: bool  # The far end can move, so the line takes its step before the bodies do.
    is_eased: bool  # Such a line was too stiff for the step.
    is_stiff: bool  # It is not shared, and the energy limiter watches its stretch.
    pull: Vector
    elastic: float  # The energy of its stretch [J].
    released: float  # The work on the body in the substep that did not come from that.
    extent: float  # A sum of its length and its anchor's place, which shows when either changes.


class CarriageRow(DeviceRow):
    # Constant.
    is_free: Annotated[Ints, (6,)]

    # State.
    twist: Vector6 = state("twist")  # In PyBullet's axes. The user sets it.
    mean_wrench: Vector6 = state("wrench")  # On the body in the last step, likewise.
    is_anchored: bool = state("is_anchored")  # The next four have been set.
    place: Vector = state("position")
    frame: Vector4 = state("orientation")  # Of its surge, sway and heave axes.
    grip: Vector4 = state("grip")  # That orientation in the base's COM frame when it was attached.
    heading: Annotated[Floats, (2,)] = state("heading")  # The direction of its rails.

    # Scratch.
    work: float  # Done on the body in the substep [J].


as_screw = row_cast(ScrewRow)
as_line = row_cast(LineRow)
as_carriage = row_cast(CarriageRow)


class MountFrame(NamedTuple):
    """Where a device is and how it moves."""

    point: Vec
    arm: Vec  # From the body's origin.
    twist: Six  # At the point.
    rotation: Rotation  # Of its link.


class DeviceSite(NamedTuple):
    """All that a device may use in a substep."""

    mount: MountFrame
    inertia: Matrix  # Its link's effective inertia, for `resist`.
    time: float
    duration: float  # Of the substep; 0 in a report, which must change no state.
    gravity: float
    fluids: Table[Fluid]  # This and the next two are for `ambient`.
    data: Floats
    lattice: tuple[int, int]
    devices: Table[DeviceRow]  # All of its body's.
    pool: Floats  # Holds its table.


@virtual
def command_device(slot: int, device: DeviceRow, commands: Floats, pool: Floats, duration: float) -> None:
    """Move an actuator toward `commands[device.command]` and those after it, once in a step.

    In a report there is no duration, and only an actuator with no lag moves.
    """


@virtual
def apply_device(slot: int, device: DeviceRow, site: DeviceSite) -> None:
    """Add to the device's wrench, which is zero, and set its read-outs. A substep may call this again."""


@inline
def push(device: DeviceRow, force: Vec, arm: Vec) -> None:
    accumulate(device.wrench, as_lanes(force_at(force, arm)))


@inline
def resist(inertia: Matrix, mass: float, direction: Vec, arm: Vec) -> None:
    """Add to a link's effective inertia a mass that moves with a point along one direction.

    A damping D is taken implicitly as the mass D h, and a stiffness K as K h^2, for a substep h.
    """
    add_outer(inertia, mass, as_lanes(force_at(direction, arm)))


@inline
def carry_mass(device: DeviceRow, site: DeviceSite, mass: float) -> None:
    """Put a point mass at the device. The engine adds its Coriolis terms, and counts its energy."""
    if site.duration > 0.0:
        device.point_mass = mass
    push(device, (0.0, 0.0, -mass * site.gravity), site.mount.arm)
    for direction in UNITS:
        resist(site.inertia, mass, direction, site.mount.arm)
