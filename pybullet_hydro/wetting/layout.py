"""How a hull and its wet part are laid out for the kernels: in blocks of eight triangles, a lane each.

Everything is in the hull's frame: its principal axes, with the origin at its centroid.
"""

from typing import Annotated, NamedTuple, TypeAlias

from pybullet_hydro.core.arrays import Floats, Ints, Vector
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.records import CACHE_LINE, Record
from pybullet_hydro.core.simd.lanes import LANES
from pybullet_hydro.core.vectors import Rotation, Six, Vec

# Rows of sums over whole faces.
SHAPE_ROWS = 0  # Six: the exposed S N N^T.
MOMENT_ROWS = 6  # Two for each component of n dS: its integrals with (1, r), then with r r.
SHADOW_ROWS = 12  # Two, as `Shadows` has them: the unsigned areas, then the signed ones.
EXPOSED_ROWS = 14  # Two: the exposed S times (1, c), then times c c, for the faces' centres c.
SUM_ROWS = 16

Sums: TypeAlias = Annotated[Floats, (SUM_ROWS, LANES)]
_Numbers: TypeAlias = Annotated[Floats, (LANES,)]
_Vectors: TypeAlias = Annotated[Floats, (3, LANES)]


class Polygons(Record):
    """Eight flat pieces of a hull's surface."""

    center: _Vectors
    normal: _Vectors
    area: _Numbers  # Zero in unused lanes.
    exposed: _Numbers  # The area that flow can reach: less what is buried in a neighbour.
    spread: Annotated[Floats, (6, LANES)]  # Second moments of area about the centre: xx, yy, zz, yz, zx, xy.


class Face(Polygons):
    """A block of a hull's triangles."""

    corners: Annotated[Floats, (9, LANES)]
    vertex: Annotated[Ints, (3, LANES)]  # Of each corner, counted within the hull's own points.
    sums: Sums  # Over this block and all before it in its hull.
    middle: Vector  # The centre of the box that holds the block.
    extent: Vector  # Half the sides of that box.
    serial: int  # From 1 on, in the whole world.


class Points(Record):
    """Eight points: a hull's vertices, or its rim."""

    position: _Vectors


# An odd number of cache lines, so that one field of many rows spreads over all the sets of a cache.
class Patch(Polygons, size=25 * CACHE_LINE):
    """The wet part of a block of faces."""

    depth: _Numbers  # Of the centre, below the surface that clipped it.
    gain: _Numbers  # Exposed area that gets wet in `HullState.interval`; negative as it dries.
    velocity: _Vectors  # Of the centre, relative to a fluid that is sampled.
    head: _Numbers  # Pressure beyond still water's, over rho g.
    fluid_acceleration: _Vectors  # Over g.
    block: int
    copy_of: int  # The serial of the faces whose whole surface it holds, or 0.
    is_cut: bool  # Whether any lane may be partly wet, or have a gain.


class HullState(NamedTuple):
    """Where a hull is, and how it moves."""

    axes: Rotation  # Its rows are the world's x, y and up, seen in the hull's frame.
    origin: Vec  # In the world.
    twist: Six  # Over the ground.
    entry_twist: Six  # Relative to the water's last known motion. It tells what is about to get wet.
    interval: float  # Over which a change of the wet shape is measured [s]: the last substep,
    has_history: bool  # or, where there was none, the coming step.
    time: float
    gravity: float


@inline
def time_offset(hull: HullState) -> float:
    """Return the time, from now, of the wet shape with which the present one is compared."""
    return -hull.interval if hull.has_history else hull.interval


class Surface(NamedTuple):
    """Depth under a fluid's surface, as far as it is linear in position."""

    is_plane: bool
    at_origin: float  # The depth of the hull's origin; if the surface is no plane, an upper bound.
    gradient: Vec


class Layer(NamedTuple):
    """The part of a hull that lies in one fluid."""

    blocks: int  # In use, in the table of patches.
    unsummed: int  # For a pass that skips wholly wet blocks: `blocks`, or 0 if there are no others.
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
def one_of(rows: Floats, lane: int) -> Vec:
    """Return one lane of a (3, LANES) field."""
    return rows[0, lane], rows[1, lane], rows[2, lane]
