"""What a surface that is not level adds to the upright buoyancy of the volume beneath it."""

from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.simd.strips import (
    STRIPS,
    Strip,
    Strip3,
    take,
    take3,
    take6,
    zeros6,
)
from pybullet_hydro.core.vectors import (
    Six,
    add,
    add_cross,
    add_scaled,
    cross,
    dot,
    scale,
    sub6,
    unrotate,
)
from pybullet_hydro.fluids.layout import Fluid
from pybullet_hydro.wetting.clip import symmetric_times
from pybullet_hydro.wetting.displacement import Displacement
from pybullet_hydro.wetting.flow import total6
from pybullet_hydro.wetting.layout import HullState, Patch


@unit(when=Feature.SAMPLED_FLUID)
def excess_pressure(
    patches: Table[Patch], hull: HullState, fluid: Fluid, closed: bool, is_whole: bool, under: Displacement
) -> Six:
    """Return the wrench, over rho g, of all pressure less the buoyancy of the volume `under` the surface.

    Where a wall or an edge cuts the hull it is not `closed`: the pressure on the cut is unknown, so
    sideways pressure is left out. On a hull that `is_whole`, still water's pressure is just that buoyancy.
    """
    up, still_at_origin = hull.axes[2], fluid.level - hull.origin[2]
    pressure = zeros6()
    for index in range(len(patches)):
        patch = patches[index]
        for strip in range(STRIPS):
            normal, center = take3(patch.normal, strip), take3(patch.center, strip)
            area, spread = take(patch.area, 0, strip), take6(patch.spread, strip)
            place = center, normal if closed else scale(dot(normal, up), up)
            head, fall = take(patch.head, 0, strip), take3(patch.fluid_acceleration, strip)
            if not is_whole:
                head, fall = head + (still_at_origin - dot(up, center)), add(fall, up)
            pressure = _add_push(pressure, place, area * head, symmetric_times(spread, fall))
    if is_whole:
        return total6(pressure)
    buoyancy = scale(under.volume, up), cross(unrotate(hull.axes, under.moment), up)
    return sub6(total6(pressure), buoyancy)


@inline
def _add_push(wrench: Six, place: tuple[Strip3, Strip3], push: Strip, turn: Strip3) -> Six:
    """Add the wrench of a linear pressure on patches with this centre and normal.

    `push` is the pressure's integral, and `turn` the patch's spread times minus its gradient.
    """
    center, normal = place
    return add_scaled(wrench[0], -push, normal), add_cross(wrench[1], add_scaled(turn, -push, center), normal)
