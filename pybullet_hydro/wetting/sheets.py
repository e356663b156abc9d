"""The rows of `Tables.sheets`: room for a number at each corner of a hull's triangles. See `depths`."""

from pybullet_hydro.core.arrays import Floats2D
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.vectors import get3
from pybullet_hydro.wetting.depths import fade_at_edge, fill, plane_depths, spread_to_corners
from pybullet_hydro.wetting.layout import Face
from pybullet_hydro.wetting.part import Scratch

# Depths below a fluid's surface, below its underside, and below the top of the denser fluids; the share of
# each triangle between the walls; the depths of the vertices. Then the number of sheets.
UPPER, LOWER, FILLED, SHARES, AT_POINTS, SHEETS = range(6)


@unit
def supply_sheets(scratch: Scratch, faces: Table[Face], sheets: Floats2D) -> bool:
    """Fill `UPPER` and `SHARES` for the surface last found, unless that is done. A plain clip needs neither.

    Return False if this finds that the surface's edge crosses the hull.
    """
    if not scratch.lacks_sheets:
        return True
    scratch.lacks_sheets = False
    fill(len(faces), 1.0, sheets[SHARES])
    if scratch.is_plane:
        plane_depths(faces, scratch.depth_at_origin, get3(scratch.depth_gradient), sheets[UPPER])
        return True
    if not spread_to_corners(faces, sheets[AT_POINTS], sheets[UPPER], sheets[SHARES]):
        return True
    crest = scratch.depth_at_origin, get3(scratch.depth_gradient)
    fade_at_edge(faces, sheets[AT_POINTS], crest, sheets[UPPER], sheets[SHARES])
    return False
