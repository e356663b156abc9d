"""How a hull and its wet part are laid out for the kernels: in blocks of eight triangles, a lane each.

Everything is in the hull's frame: its principal axes, with the origin at its centroid.
"""

from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.compiler.jit import Row, inline, record
from pybullet_hydro.core.simd.lanes import LANES
from pybullet_hydro.core.vectors import Rotation, Six, Vec

_ONE, _THREE, _SIX = (LANES,), (3, LANES), (6, LANES)

_SURFACE = (
    ("center", np.float64, _THREE),
    ("normal", np.float64, _THREE),
    ("area", np.float64, _ONE),  # Zero in unused lanes.
    ("exposed", np.float64, _ONE),  # The area that flow can reach: less what is buried in a neighbour.
    ("spread", np.float64, _SIX),  # Second moments of area about the centre: xx, yy, zz, yz, zx, xy.
)

# Rows of sums over whole faces.
SHAPE_ROWS = 0  # Six: the exposed S N N^T.
MOMENT_ROWS = 6  # Two for each component of n dS: its integrals with (1, r), then with r r.
SHADOW_ROWS = 12  # Two, as `Shadows` has them: the unsigned areas, then the signed ones.
EXPOSED_ROWS = 14  # Two: the exposed S times (1, c), then times c c, for the faces' centres c.
SUM_ROWS = 16
SUMS = (np.float64, (SUM_ROWS, LANES))

FACE = record(
    *_SURFACE,
    ("corners", np.float64, (9, LANES)),
    ("vertex", np.int64, _THREE),  # Of each corner, counted within the hull's own points.
    ("sums", *SUMS),  # Over this block and all before it in its hull.
    ("middle", np.float64, (3,)),  # Of the box that holds the block,
    ("extent", np.float64, (3,)),  # and its half sides.
    ("serial", np.int64),  # From 1 on, in the whole world.
    ("_padding", np.uint8, (8,)),
)

# Eight points: a hull's vertices, or its rim.
POINTS = record(("position", np.float64, _THREE))

# The wet part of a block of faces.
PATCH = record(
    *_SURFACE,
    ("depth", np.float64, _ONE),  # Of the centre, below the surface that clipped it.
    ("gain", np.float64, _ONE),  # Exposed area that gets wet in `HullState.look`; negative as it dries.
    ("velocity", np.float64, _THREE),  # Of the centre, relative to a fluid that is sampled.
    ("head", np.float64, _ONE),  # Pressure beyond still water's, over rho g.
    ("fluid_acceleration", np.float64, _THREE),  # Over g.
    ("block", np.int64),
    ("copy_of", np.int64),  # The serial of the faces whose whole surface it holds, or 0.
    ("is_cut", np.bool_),  # Whether any lane may be partly wet, or have a gain.
    ("_padding", np.uint8, (111,)),  # To an odd number of cache lines, so that a field uses all of a cache.
)


class HullState(NamedTuple):
    """Where a hull is, and how it moves."""

    axes: Rotation  # Its rows are the world's x, y and up, seen in the hull's frame.
    origin: Vec  # In the world.
    twist: Six  # Over the ground.
    sinking: Six  # Its twist through the water of a moment ago, which tells what is about to get wet.
    look: float  # How far ahead in time, or if negative how far back, `gain` looks.
    time: float
    gravity: float


class Surface(NamedTuple):
    """Depth under a fluid's surface, as far as it is linear in position."""

    is_plane: bool
    at_origin: float  # Of any other surface, a bound from above.
    gradient: Vec


class Layer(NamedTuple):
    """The part of a hull that lies in one fluid."""

    blocks: int  # In use, in the table of patches.
    is_water: bool
    density: float
    viscosity: float  # Kinematic.
    area: float  # Exposed.
    velocity: Vec  # The mean relative velocity over that area,
    speed: float  # and the root mean square.
    lowest: float  # The fluid's surface is nowhere lower.
    # In a uniform flow the patches hold no velocity, nor under a plane their depth: see `velocity_of`.
    is_uniform: bool
    twist: Six  # The hull's, through that flow.
    surface: Surface


@inline
def one_of(rows: Row, lane: int) -> Vec:
    """Return one lane of a (3, LANES) field."""
    return rows[0, lane], rows[1, lane], rows[2, lane]
