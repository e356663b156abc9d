"""The lattice of ways to float at which a hull's flow is solved, and the row that holds the nearest nodes.

A course is one principal axis pointing up or down, and another pointing ahead or astern. On each, nodes are
evenly spaced in the logarithm of the wet share of the volume, and in trim.
"""

import math
from typing import Annotated

import numpy as np

from pybullet_hydro.core.arrays import Floats, Ints, Vector
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.records import row_cast, state
from pybullet_hydro.forces.layout import ModelRow
from pybullet_hydro.geometry.solid import Solid

UNKNOWN, ADRIFT, FIRST_COURSE = 0, 1, 2  # A row's course: not yet seen, none, and the first of 24.
SHARE, SLOPE, FROUDE = range(3)  # In a row's means.
IMMERSION_STEP, IMMERSIONS = math.log(1.25), 32  # Down from the whole volume, to a thousandth of it.
TRIM_STEP, SIDE_TRIMS = 0.02, 16  # In the rise of the bow over the length.

# Speeds are even in Fn^2 / (Fn^2 + HUMP), which puts them closest where the humps are. The last is Fn 0.87.
HUMP, PER_SHARE, SPEEDS = 0.15, 24, 21
FROUDES = np.sqrt(HUMP * np.arange(SPEEDS) / (PER_SHARE - np.arange(SPEEDS)))

_SLOTS = 4  # The corners of a cell of the lattice. A node's slot is given by which of its indices are odd.
_FINENESS = 2.5  # A hull is at least so long, over the root of its mean section. A ball's is 1.4.


class FlowRow(ModelRow):
    # Constant.
    lengths: Vector  # Along each axis; 0 where it is too stout to be a hull that way.

    # State. The forces of a step depend on it as it was when the step began.
    course: int = state("course")
    run: float = state("run")  # How far it has lately gone on that course, in lengths, up to one.
    means: Vector = state("means")  # Its wet share, slope and Froude number, through two lags.
    recent: Vector = state("recent")  # The same through the first.

    # Scratch: the course and those three as last evaluated, and how the state is to change.
    seen_course: int
    seen: Vector
    fitness: float  # From 0 to 1: how well its motion fits a steady flow.
    advance: float  # Lengths a second.
    rate: float  # One over the time of a lag.
    steadiness: float  # From 0, when it is tossed about, to 1.
    first_run: float  # The run with which it would start.
    restarts: bool  # Its history is lost, and the state is to be taken from the present.
    is_started: bool  # That has been done, for a report.

    # The nodes that it holds and those that it asks for, as `node_key` numbers them. Zero is none.
    is_lacking: bool
    held: Annotated[Ints, (_SLOTS,)]
    wanted: Annotated[Ints, (_SLOTS,)]
    # At each speed: drag and lift over rho U^2 V / L, and a bow-down moment over rho U^2 V, where V is the
    # whole volume. The drag acts at the centre of buoyancy, and the lift at the origin. Last comes the share
    # of the node that is solved, by which those three are already multiplied.
    loads: Annotated[Floats, (_SLOTS, SPEEDS, 4)]


as_flow_row = row_cast(FlowRow)


def course_lengths(solid: Solid) -> Floats:
    extents = np.ptp(solid.vertices, axis=0)
    return np.where(extents**3 >= _FINENESS**2 * solid.volume, extents, 0.0)


@inline
def course_of(vertical: int, is_inverted: bool, along: int, is_astern: bool) -> int:
    second = 1 if along == (vertical + 2) % 3 else 0
    return FIRST_COURSE + 8 * vertical + 4 * second + (2 if is_inverted else 0) + (1 if is_astern else 0)


@inline
def node_key(course: int, immersion: int, trim: int) -> int:
    return (course * (IMMERSIONS + 1) + immersion) * (2 * SIDE_TRIMS + 1) + trim


def node_pose(key: int) -> tuple[Floats, int, float]:
    """Return the rotation from a hull's axes to ahead, port and up; its axis along; and its wet share."""
    rest, trim = divmod(key, 2 * SIDE_TRIMS + 1)
    course, immersion = divmod(rest, IMMERSIONS + 1)
    vertical, bits = divmod(course - FIRST_COURSE, 8)
    along, axes = (vertical + (2 if bits & 4 else 1)) % 3, np.eye(3)
    up, ahead = axes[vertical] * (-1.0 if bits & 2 else 1.0), axes[along] * (-1.0 if bits & 1 else 1.0)
    angle = math.atan(TRIM_STEP * (trim - SIDE_TRIMS))
    up, ahead = math.cos(angle) * up + math.sin(angle) * ahead, math.cos(angle) * ahead - math.sin(angle) * up
    return np.array([ahead, np.cross(up, ahead), up]), along, math.exp(-IMMERSION_STEP * immersion)
