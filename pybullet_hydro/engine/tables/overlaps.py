"""The tables of hulls that may lie in others. Each is in its own hull's frame, unless it says otherwise."""

from typing import Annotated

from pybullet_hydro.core.arrays import Floats, Ints, Matrix3, Vector, Vector6
from pybullet_hydro.core.compiler.records import Record
from pybullet_hydro.core.simd.lanes import LANES

NODE = 4  # Numbers for each node of a distance grid: a normal, then the distance.


class VoxelBlock(Record):
    """Eight neighbouring cells of a hull. See `geometry.interior.voxels`."""

    center: Annotated[Floats, (3, LANES)]
    sides: Annotated[Floats, (3, LANES)]
    volume: Annotated[Floats, (LANES,)]  # This and the area are zero in unused lanes.
    area: Annotated[Floats, (LANES,)]
    middle: Vector  # Of a sphere that holds the cells.
    radius: float


class InnerHull(Record):
    """A part that may lie in others, wholly or partly."""

    body: int
    part: int  # In the world.
    first_block: int
    blocks: int
    first_outer: int  # In `Tables.outer_lists`.
    outers: int
    keeps_volume: bool  # The user has given the displacement, so its own body takes none from it.


class OuterHull(Record):
    """A part that keeps the fluids from what lies in it."""

    # Constant.
    body: int
    part: int
    first_node: int  # Where its distance grid begins in `Tables.distances`.
    nodes: Annotated[Ints, (3,)]
    low: Vector  # The grid's box.
    high: Vector
    per_spacing: Vector
    radius: float

    # Scratch: its pose in the world.
    origin: Vector
    rotation: Matrix3

    # Scratch: for the inner hull at hand.
    inner_origin: Vector  # That hull's pose.
    inner_rotation: Matrix3
    takes_volume: bool
    seal_wrench: Vector6  # On the inner hull, in its frame, over rho g. See `engine.loads.seals`.
    is_cut: bool  # This hull's surface may pass through the block of cells at hand.
    cut: Annotated[Floats, (3, LANES)]  # If so, its area in each cell, as an outward vector in their frame.
    next_near: int  # The next outer hull that is near it, or -1.
