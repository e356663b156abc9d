"""The table of devices. All kinds share one row, whose vectors are in the link's COM frame or fluid axes."""

from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.compiler.jit import Row, inline, record
from pybullet_hydro.core.matrices import COLUMN, accumulate, add_outer, as_lanes
from pybullet_hydro.core.vectors import Rotation, Six, Vec, force_at

# A body's rows are sorted by kind: screws come before the foils that lie in their slipstream.
CARRIAGE, THRUSTER, PROPELLER, FOIL, BALLAST, LINE, LINE_END, DRIVETRAIN = range(8)

_NUMBER, _INDEX, _FLAG, _VECTOR = (np.float64,), (np.int64,), (np.bool_,), (np.float64, (3,))

DEVICE = record(
    ("wrench", *COLUMN),  # The result, about the body's origin.
    ("readouts", np.float64, (4,)),
    ("kind", *_INDEX),
    ("body", *_INDEX),
    ("link", *_INDEX),  # Within the body.
    ("part", *_INDEX),  # The body's part whose samples of a current function it uses, or -1.
    ("command", *_INDEX),  # Where its commands begin,
    ("table", *_INDEX),  # and its numbers in the pool,
    ("entries", *_INDEX),  # in rows of this length.
    ("position", *_VECTOR),
    ("direction", *_VECTOR),  # Of thrust, or toward a foil's leading edge,
    ("axis", *_VECTOR),  # and what that is turned about.
    ("level", *_NUMBER),  # Bollard thrust, revolutions a second, or the share flooded.
    ("angle", *_NUMBER),
    ("lag", *_NUMBER),
    ("max_level", *_NUMBER),
    ("max_angle", *_NUMBER),
    ("max_rate", *_NUMBER),  # Of the angle, or of the share flooded.
    # Screws.
    ("diameter", *_NUMBER),
    ("feels_inflow", *_FLAG),
    ("twisting", *_NUMBER),  # The torque on the hull over the thrust, or over the shaft's torque.
    ("wake_fraction", *_NUMBER),
    ("disc", *_VECTOR),  # From the body's origin.
    ("jet", *_VECTOR),  # The unit vector along which the slipstream leaves,
    ("inflow", *_NUMBER),  # the water's speed that way before the disc,
    ("boost", *_NUMBER),  # and what it has gained far behind.
    ("advance", *_NUMBER),  # A propeller's speed through the water,
    ("density", *_NUMBER),  # and that water's density, less for air that the disc is in.
    ("is_driven", *_FLAG),  # A drivetrain sets its rate.
    # Drivetrains.
    ("first_drive", *_INDEX),
    ("drives", *_INDEX),
    # Foils and tanks.
    ("chord", *_NUMBER),
    ("span", *_NUMBER),
    ("aspect_ratio", *_NUMBER),
    ("stall_angle", *_NUMBER),  # 0 to take it from the aspect ratio.
    ("volume", *_NUMBER),
    ("mass", *_NUMBER),  # Of the water in a tank, in the last substep.
    # Lines.
    ("anchor", *_VECTOR),  # In PyBullet's axes.
    ("partner", *_INDEX),  # The row of its other end, or -1.
    ("crowd", *_NUMBER),  # How many lines between bodies end on this one.
    ("length", *_NUMBER),
    ("weight", *_NUMBER),
    ("stiffness", *_NUMBER),
    ("has_seabed", *_FLAG),
    ("is_shared", *_FLAG),  # Both ends can move, so the pull is found before either does.
    ("firmness", *_NUMBER),  # The share of its stiffness that such a line keeps.
    ("pull", *_VECTOR),
    ("near", *_VECTOR),  # The ends.
    ("far", *_VECTOR),
    ("far_velocity", *_VECTOR),
    ("horizontal", *_NUMBER),  # The catenary's tension at the near end.
    ("vertical", *_NUMBER),
    ("tension", *_NUMBER),  # In the last solve; infinite until there has been one.
    ("hanging", *_NUMBER),  # The potentials of its weight and of its stretch,
    ("elastic", *_NUMBER),
    ("released", *_NUMBER),  # and the work of its weight and its far end in the substep, or of a carriage.
    # Carriages.
    ("is_free", np.int64, (6,)),
    ("is_anchored", *_FLAG),
    ("drive", np.float64, (6,)),  # Its twist, in PyBullet's axes.
    ("borne", np.float64, (6,)),  # Its wrench on the body in the last step, likewise.
    ("place", *_VECTOR),
    ("frame", np.float64, (4,)),  # The orientation of its surge, sway and heave axes,
    ("grip", np.float64, (4,)),  # and theirs in the base's COM frame when it took hold.
    ("heading", np.float64, (2,)),  # The direction of its rails.
)
DEVICE_STATE = (
    "level",
    "angle",
    "mass",
    "tension",
    "is_anchored",
    "drive",
    "borne",
    "place",
    "frame",
    "grip",
    "heading",
)


class MountFrame(NamedTuple):
    """Where a device is and how it moves."""

    point: Vec
    arm: Vec  # From the body's origin.
    twist: Six  # At the point.
    rotation: Rotation  # Of its link.


@inline
def push(device: Row, force: Vec, arm: Vec) -> None:
    accumulate(device.wrench, as_lanes(force_at(force, arm)))


@inline
def resist(system: Row, inertia: float, direction: Vec, arm: Vec) -> None:
    """Add to a link's system a mass that moves with a point along one direction.

    A damping D is taken implicitly as the mass D h, and a stiffness K as K h^2, for a substep h.
    """
    add_outer(system, inertia, as_lanes(force_at(direction, arm)))
