"""The volume under a surface and its waterplane, summed over the upright columns on the wet patches."""

from typing import NamedTuple

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.matrices import as_six
from pybullet_hydro.core.simd.lanes import lane, load, splat, total, total3
from pybullet_hydro.core.simd.strips import (
    STRIPS,
    Strip,
    Strip3,
    take,
    take3,
    take6,
    uniform,
    zeros3,
    zeros6,
)
from pybullet_hydro.core.vectors import (
    Rotation,
    Six,
    Vec,
    add,
    add6,
    add_scaled,
    add_scaled6,
    dot,
    rotate,
)
from pybullet_hydro.wetting.clip import symmetric_times
from pybullet_hydro.wetting.layout import MOMENT_ROWS, Patch, Surface


class Displacement(NamedTuple):
    """Moments in world axes, about the hull's origin."""

    volume: float
    moment: Vec  # The volume times its centroid.
    waterplane: Six  # The integrals of (1, x, y) and of (xx, yy, xy) over it.


@kernel
def displacement(
    patches: Table[Patch], whole: Floats, has_sums: bool, axes: Rotation, surface: Surface
) -> Displacement:
    """Return the volume under the surface, its first moment and the waterplane's moments.

    They are exact for a plane surface, because depth is linear over each patch. If it `has_sums`, `whole`
    holds those of the wholly wet blocks. Under a plane those blocks need nothing more. Under any other
    surface, whose gradient must then be a level one's, they need only its height over the hull's origin.
    """
    (east, north, up), depth_gradient = axes, surface.gradient
    at_origin = surface.at_origin if surface.is_plane else 0.0
    plane, plane_second, column, heights, spread = zeros3(), zeros3(), zeros3(), uniform(0.0), zeros6()
    whole_first, whole_second = splat(0.0), splat(0.0)
    if has_sums:
        for axis in range(3):
            whole_first -= up[axis] * load(whole, MOMENT_ROWS + 2 * axis)
            whole_second -= up[axis] * load(whole, MOMENT_ROWS + 2 * axis + 1)
    for index in range(len(patches)):
        patch = patches[index]
        for strip in range(0 if has_sums and patch.copy_of != 0 else STRIPS):
            downward = -dot(up, take3(patch.normal, strip))
            area, depth = downward * take(patch.area, 0, strip), take(patch.depth, 0, strip)
            place = rotate(axes, take3(patch.center, strip))
            first = area, area * place[0], area * place[1]
            plane = add(plane, first)
            plane_second = add(plane_second, (first[1] * place[0], first[2] * place[1], first[1] * place[1]))
            column = add_scaled(column, depth, first)
            heights += area * depth * (place[2] + 0.5 * depth)
            spread = add_scaled6(spread, downward, take6(patch.spread, strip))

    if has_sums and not surface.is_plane:
        raised, raised_lever, squares = _above_origin(patches, up)
        column = add(column, (raised, dot(east, raised_lever), dot(north, raised_lever)))
        heights += 0.5 * squares
    within = add6((total3(spread[0]), total3(spread[1])), as_six(whole_second))
    shadow, lever = lane(whole_first, 0), (lane(whole_first, 1), lane(whole_first, 2), lane(whole_first, 3))
    (x, y, z), sunk = rotate(axes, lever), dot(depth_gradient, lever)
    along_depth, along_east = symmetric_times(within, depth_gradient), symmetric_times(within, east)
    volume, moment_x, moment_y = add_scaled(total3(column), at_origin, (shadow, x, y))
    moment_z = total(heights) + at_origin * (z + sunk + 0.5 * at_origin * shadow)
    moment_z += 0.5 * dot(depth_gradient, along_depth)
    second = dot(east, along_east), dot(north, symmetric_times(within, north)), dot(north, along_east)
    return Displacement(
        volume + sunk,
        add((moment_x, moment_y, moment_z), rotate(axes, along_depth)),
        (add(total3(plane), (shadow, x, y)), add(total3(plane_second), second)),
    )


@inline
def _above_origin(patches: Table[Patch], up: Vec) -> tuple[Strip, Strip3, Strip]:
    """Return the sums of A h, A h c and A h^2 over the wholly wet blocks.

    A is a patch's area as seen from below, c its centre, and h the surface's height over the hull's origin.
    """
    volume, lever, squares = uniform(0.0), zeros3(), uniform(0.0)
    for index in range(len(patches)):
        patch = patches[index]
        for strip in range(STRIPS if patch.copy_of != 0 else 0):
            center, area = take3(patch.center, strip), take(patch.area, 0, strip)
            height = take(patch.depth, 0, strip) + dot(up, center)
            column = -dot(up, take3(patch.normal, strip)) * area * height
            volume, lever, squares = (
                volume + column,
                add_scaled(lever, column, center),
                squares + column * height,
            )
    return volume, lever, squares
