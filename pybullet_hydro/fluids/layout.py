"""How fluids are laid out for the kernels: a `Fluid` row each, and blocks in one pool of floats.

Everything here is in fluid axes, where z is up. Fields of a block are named by their offsets.
"""

import math
from typing import Annotated, TypeAlias

from pybullet_hydro.core.arrays import Floats, Ints, Vector
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.records import Record
from pybullet_hydro.core.simd.lanes import LANES

# Kinds of surface.
LEVEL, SLOPE, WAVES, HEIGHTS, MESH, NO_SURFACE = range(6)
# Kinds of flow.
UNIFORM, PROFILE, GRID, FUNCTION, WIND = range(5)


class Fluid(Record):
    density: float
    viscosity: float  # Kinematic.
    surface: int
    level: float  # The still level; for a slope, its height at x = y = 0.
    slope: Annotated[Floats, (2,)]  # dz/dx and dz/dy of a SLOPE.
    low: Vector  # The corners of the box that holds the fluid.
    high: Vector
    lowest: float  # Bounds on the height and the slope of the surface, anywhere and ever.
    highest: float
    steepest: float
    flow: int
    current: Vector  # Zero unless the flow is UNIFORM.
    feature_length: float  # The shortest wavelength that matters, in the surface or the flow.
    surface_start: int  # Where the surface's block begins in the pool.
    flow_start: int

    # WAVES.
    depth: float  # From the still level to the bed.
    trains: int  # How many groups of components, each with its own ramp.
    gravity: float
    unstretched_top: float  # The z above which the unstretched flow would overstate the shortest waves.
    stretched_layer: float  # The depth, under that or the surface, over which stretching fades.

    # HEIGHTS and MESH: a grid of nodes or bins.
    origin: Annotated[Floats, (2,)]  # Its low corner.
    per_metre: Annotated[Floats, (2,)]  # Cells.
    cells: Annotated[Ints, (2,)]
    margin: float  # A point this far beyond an edge is on it, but for rounding.


# WAVES: first the focus, a series about the last body sampled, in rows of lanes.
HEIGHT_DEGREE, FLOW_DEGREE = 2 * LANES - 1, 9  # The greatest. Beyond them, direct sums are as quick.
STRETCH_ALLOWANCE = 1.15  # How much a sphere may grow when it is sheared by a slope of up to 0.28.
FOCUS_TIME, FOCUS_RADIUS, FOCUS_CENTER = 0, 1, 2  # The centre's z is its stretched depth.
FOCUS_HEIGHT_DEGREE, FOCUS_HEIGHT_COUNT, FOCUS_FLOW_DEGREE, FOCUS_FLOW_COUNT = 5, 6, 7, 8
FOCUS_PER_REACH = 9
# Of the hull: its stretching; from 1 for a speck in the waves to 0; and two vectors, means over its volume.
FOCUS_STRETCHING, FOCUS_SMALLNESS, FOCUS_VELOCITY, FOCUS_CONVECTION = 10, 11, 12, 15
FOCUS_IS_WHOLE = 18  # 1 if the flow's series leaves no component to the direct sums.
MONOMIALS = (HEIGHT_DEGREE + 1) * (HEIGHT_DEGREE + 2) // 2  # A whole number of rows.
_HARMONICS = (FLOW_DEGREE + 1) * (FLOW_DEGREE + 2) // 2
_HARMONIC_TABLE = _HARMONICS * LANES  # A row of `Pairs` for each.
FOCUS_DRIFT = 3 * LANES  # `Pairs`: the steady velocity along x and y, by powers of depth over the reach.
FOCUS_HEIGHTS = FOCUS_DRIFT + LANES
FOCUS_FLOW = FOCUS_HEIGHTS + MONOMIALS
FOCUS_LIFT = FOCUS_FLOW + _HARMONIC_TABLE  # The vertical displacement and strain, where the bed is felt.
FOCUS_SIZE = FOCUS_LIFT + _HARMONIC_TABLE
FocusWork: TypeAlias = Annotated[
    Floats, (7 * LANES + 6 * _HARMONICS, LANES)
]  # The room that making it needs.
# Then the trains, the largest first: a header, and the components from the longest to the shortest.
# The first TRAIN_SHOAL components feel the bed.
TRAIN_RAMP, TRAIN_COUNT, TRAIN_SHOAL, TRAIN_GROUPS, TRAIN_SIZE = range(5)
(
    TURNS_X,  # The phase in turns is TURNS_X x + TURNS_Y y - HERTZ t + TURNS.
    TURNS_Y,
    HERTZ,
    TURNS,
    HALVINGS,  # k / ln 2: how often the wave halves in a metre of depth.
    AMPLITUDE,  # a. This and the next seven are the sizes of the flow's fields, in the order of their sums.
    STEEPNESS,  # k a
    CURVATURE,  # k^2 a
    SPEED_X,
    SPEED_Y,
    SPEED,  # omega a / tanh kh
    STEEPNESS_X,
    STEEPNESS_Y,
    BED_SHARE,  # 1 / (1 + exp(-2 kh))
    COTH,  # 1 / tanh kh
    LOG_K,
    LOG_SHARE,  # Of the sea, in a series that ends with this component. See `waves._log_shares`.
    COMPONENT_SIZE,
) = range(18)
# Last, TRAIN_GROUPS beyond each train's header, its components again: an even number of groups of eight, with
# a row of lanes for each field. Unused lanes repeat the last, with no AMPLITUDE. Two more rows hold the
# phases at the focus.
COSINE, SINE, GROUP_ROWS = range(COMPONENT_SIZE, COMPONENT_SIZE + 3)

# HEIGHTS: the heights, in C order.

# MESH: for each bin and one more, the offset of its list; the lists, of triangles' offsets; the triangles.
# A triangle has three edges (nx, ny, c), with nx x + ny y + c the distance inside, and then its plane.
# x and y count from the grid's origin.
FACE_EDGES, FACE_PLANE, FACE_LOWEST, FACE_HIGHEST, FACE_SIZE = 0, 9, 12, 13, 14

# PROFILE: the velocity at the top, the number of layers, and the layers downward.
PROFILE_TOP, PROFILE_COUNT, PROFILE_SIZE = 0, 3, 4
LAYER_DEPTH, LAYER_PER_METRE, LAYER_CHANGE, LAYER_SIZE = 0, 1, 2, 5

# GRID, and the lattice of a FUNCTION: three triples, then a velocity for each node in C order.
GRID_ORIGIN, GRID_PER_METRE, GRID_NODES, GRID_SIZE = 0, 3, 6, 9

# WIND: a header, then groups of eight gusts, in a row of lanes for each of their fields.
WIND_MEAN, WIND_ACROSS = 0, 3
WIND_LEVEL, WIND_PER_ROUGHNESS, WIND_SCALE, WIND_GROUPS, WIND_SIZE = range(6, 11)
GUST_HERTZ, GUST_TURNS, GUST_ALONG, GUST_ACROSS, GUST_ROWS = range(5)


@inline
def drop_focus(fluid: Fluid, data: Floats) -> None:
    """Make the waves' kernels ignore the series about the last body."""
    if fluid.surface == WAVES:
        data[fluid.surface_start + FOCUS_TIME] = math.nan
