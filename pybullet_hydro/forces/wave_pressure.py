"""What a surface that is not level adds to the upright buoyancy of the volume beneath it."""

from pybullet_hydro.core.jit import Row, Table, inline, kernel
from pybullet_hydro.core.lanes import Lanes, Lanes3, load, load3, splat, splat3, total, total3
from pybullet_hydro.core.vectors import (
    ZERO,
    Six,
    add,
    add6,
    add_scaled,
    add_scaled6,
    cross,
    dot,
    scale,
    unrotate,
)
from pybullet_hydro.wetting.clip import spread_of, symmetric_times
from pybullet_hydro.wetting.flow import no_sum, total6
from pybullet_hydro.wetting.layout import Placed


@kernel
def excess_pressure(patches: Table, placed: Placed, fluid: Row, closed: bool) -> tuple[Six, Six]:
    """Return two wrenches over rho g: of all pressure less the volume's buoyancy, and of the head alone.

    Where a wall or an edge cuts the hull it is not `closed`: the pressure on the cut is unknown, so
    sideways pressure is left out.
    """
    up, still_at_origin = placed.axes[2], fluid.level - placed.origin[2]
    still, dynamic, spread = no_sum(), no_sum(), no_sum()
    volume, moment = splat(0.0), splat3(ZERO)
    for index in range(len(patches)):
        patch = patches[index]
        normal, center, area = load3(patch.normal), load3(patch.center), load(patch.area, 0)
        upward = dot(normal, up)
        facing = normal if closed else scale(upward, up)
        still = _add_push(still, patch, facing, area * (still_at_origin - dot(up, center)), splat3(up))
        dynamic = _add_push(
            dynamic, patch, facing, area * load(patch.head, 0), load3(patch.fluid_acceleration)
        )
        column = upward * area * load(patch.depth, 0)
        volume, moment = volume + column, add_scaled(moment, column, center)
        spread = add_scaled6(spread, upward, spread_of(patch))
    # The columns on the patches have their buoyancy counted already.
    gradient = unrotate(placed.axes, (fluid.slope[0], fluid.slope[1], -1.0))
    lever = add(total3(moment), symmetric_times(total6(spread), gradient))
    counted = scale(total(volume), up), cross(lever, up)
    return add6(counted, add6(total6(still), total6(dynamic))), total6(dynamic)


@inline
def _add_push(
    wrench: tuple[Lanes3, Lanes3], patch: Row, normal: Lanes3, push: Lanes, fall: Lanes3
) -> tuple[Lanes3, Lanes3]:
    """Add the wrench of a linear pressure on each patch, given its integral and minus its gradient."""
    moment = add_scaled(symmetric_times(spread_of(patch), fall), -push, load3(patch.center))
    return add_scaled(wrench[0], -push, normal), add(wrench[1], cross(moment, normal))
