"""Divides a hull among the fluids, and sums what each does to its own share.

The walls, floors and ceilings that cross the hull divide space into cells. Within a cell the fluids are
stacked, the densest first, and each has what lies under its surface and above the denser ones.
"""

import math

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.matrices import accumulate, as_lanes
from pybullet_hydro.core.vectors import (
    ZERO,
    ZERO6,
    Vec,
    add_scaled,
    add_scaled6,
    get3,
    get6,
    put3,
    put6,
    rotate,
    scale,
    sub6,
    unrotate,
)
from pybullet_hydro.engine.loads.covering import air_gain
from pybullet_hydro.engine.loads.flow import add_flow
from pybullet_hydro.engine.loads.free_surface import find_surface
from pybullet_hydro.engine.tables.records import Tables
from pybullet_hydro.fluids.layout import FUNCTION, LEVEL, NO_SURFACE, UNIFORM, WAVES, Fluid
from pybullet_hydro.forces.layout import ModelRow
from pybullet_hydro.forces.wave_pressure import excess_pressure
from pybullet_hydro.wetting.cells import Cell, is_near, is_walled, lies_in, next_wall
from pybullet_hydro.wetting.clip import clip, clip_in_the_open, subtract, supply_depths
from pybullet_hydro.wetting.depths import (
    keep_between,
    limit_to_ceiling,
    plane_depths,
    stack_on,
)
from pybullet_hydro.wetting.displacement import Displacement, displacement
from pybullet_hydro.wetting.flow import describe_layer
from pybullet_hydro.wetting.layout import Face, HullState, Patch, Surface
from pybullet_hydro.wetting.part import Part, Scratch
from pybullet_hydro.wetting.sampled import set_sampled_flow
from pybullet_hydro.wetting.sheets import AT_POINTS, FILLED, LOWER, SHARES, UPPER, supply_sheets
from pybullet_hydro.wetting.sums import sum_whole_blocks


@unit
def sum_layers(
    tables: Tables, fluids: Table[Fluid], part: Part, models: Table[ModelRow], hull: HullState
) -> None:
    """Add each fluid's buoyancy, wave pressure, drag and added mass to the part, cell by cell."""
    x = -math.inf
    while x < math.inf:
        next_x, y = next_wall(fluids, 0, x, hull.origin, part.radius), -math.inf
        while y < math.inf:
            next_y, z = next_wall(fluids, 1, y, hull.origin, part.radius), -math.inf
            while z < math.inf:
                next_z = next_wall(fluids, 2, z, hull.origin, part.radius)
                _sum_cell(tables, fluids, part, models, hull, Cell((x, y, z), (next_x, next_y, next_z)))
                z = next_z
            y = next_y
        x = next_x


@inline
def _sum_cell(
    tables: Tables, fluids: Table[Fluid], part: Part, models: Table[ModelRow], hull: HullState, cell: Cell
) -> None:
    """Clip the hull against each fluid in one cell, and add the loads on each layer."""
    faces, sheets = tables.faces[part.first_face : part.first_face + part.faces], tables.sheets
    upper, lower = tables.patches[: len(faces)], tables.patches[len(faces) : 2 * len(faces)]
    down, has_floor, has_ceiling = (
        scale(-1.0, hull.axes[2]),
        cell.low[2] > -math.inf,
        cell.high[2] < math.inf,
    )
    scratch, is_alone = (
        tables.scratch[0],
        len(fluids) == 1 and not (has_floor or has_ceiling or is_walled(cell)),
    )
    has_lower, lattice = False, part.lattice - part.lattice_size
    for index in range(len(fluids)):
        fluid = fluids[index]
        if fluid.flow == FUNCTION:
            lattice += part.lattice_size
        if not lies_in(fluid, cell, hull.origin, part.radius):
            continue
        if not is_near(fluid, hull.origin, part.radius):
            part.deepest = max(part.deepest, fluid.highest - hull.origin[2] + part.radius)
            continue
        surface = find_surface(tables, part, hull, fluid)
        is_level, closed = fluid.surface == LEVEL or fluid.surface == NO_SURFACE, not is_walled(cell)
        if not (is_alone and (surface.is_plane or fluid.surface == WAVES)):
            closed = supply_sheets(scratch, faces, sheets) and closed
            _share_between_walls(faces, hull, cell, sheets[SHARES])
        if has_ceiling:
            limit_to_ceiling(faces, cell.high[2] - hull.origin[2], hull.axes[2], sheets[UPPER])
            surface = Surface(False, 0.0, down)
        if has_floor or len(fluids) > 1:
            if not has_lower:
                plane_depths(
                    faces, max(cell.low[2] - hull.origin[2], -2.0 * part.radius), down, sheets[FILLED]
                )
            stack_on(len(faces), sheets[UPPER], sheets[FILLED], sheets[LOWER])
        has_underside, has_lower = has_lower or has_floor, True

        if scratch.lacks_sheets:
            count = clip_in_the_open(faces, surface, sheets[AT_POINTS], hull, part.radius, upper)
        else:
            count = clip(faces, sheets[UPPER], sheets[SHARES], hull, upper)
        if count == 0:
            continue
        is_summed = sum_whole_blocks(faces, upper[:count], scratch.whole)
        is_whole = closed and (count == len(upper) if is_summed else _is_whole(upper, count))
        displaced = _displaced(part, upper[:count], scratch, hull, surface, (is_whole, True))
        _add_displacement(part, fluid, 1.0, displaced)
        is_uniform = is_level and fluid.flow == UNIFORM
        if not is_uniform:
            if scratch.lacks_sheets:
                supply_depths(upper[:count], surface)
            set_sampled_flow(upper[:count], hull, fluid, tables.data, lattice, has_ceiling or is_level)
        # Pressure passes down into denser fluids, but not through a floor.
        for pass_index in range(2):
            if not is_level and pass_index == (1 if has_floor else 0):
                jump = fluid.density - _density_above(fluids, index, cell, hull.origin, part.radius)
                if has_floor or has_ceiling:  # The patches or their depths have changed since.
                    own = Surface(False, 0.0, get3(scratch.depth_gradient))
                    displaced = _displaced(part, upper[:count], scratch, hull, own, (False, False))
                excess = excess_pressure(
                    upper[:count], hull, fluid, closed, is_whole and not has_floor, displaced
                )
                accumulate(part.wave_pressure, jump * hull.gravity * as_lanes(excess))
            if pass_index == 0 and has_underside:
                under = clip(faces, sheets[LOWER], sheets[SHARES], hull, lower)
                is_under = closed and _is_whole(lower, under)
                below = _displaced(
                    part, lower[:under], scratch, hull, Surface(False, 0.0, down), (is_under, False)
                )
                _add_displacement(part, fluid, -1.0, below)
                subtract(upper, count, lower, under, hull)
                is_summed = sum_whole_blocks(faces, upper[:count], scratch.whole)
        relative = sub6(hull.twist, (unrotate(hull.axes, get3(fluid.current)), ZERO))
        density = fluid.density * (air_gain(part) if fluid.surface == NO_SURFACE else 1.0)
        layer = describe_layer(
            upper[:count], (scratch.whole, is_summed), fluid, density, surface, is_uniform, relative
        )
        add_flow(tables, part, models, hull, layer, get3(fluid.current))


@inline
def _share_between_walls(faces: Table[Face], hull: HullState, cell: Cell, shares: Floats) -> None:
    for axis in range(2):
        if cell.low[axis] > -math.inf or cell.high[axis] < math.inf:
            walls = cell.low[axis] - hull.origin[axis], cell.high[axis] - hull.origin[axis]
            keep_between(faces, hull.axes[axis], walls, shares)


@inline
def _is_whole(patches: Table[Patch], count: int) -> bool:
    """Return whether every triangle of the hull is wholly wet."""
    whole = count == len(patches)
    for index in range(count):
        whole = whole and not patches[index].is_cut
    return whole


@kernel
def _displaced(
    part: Part,
    patches: Table[Patch],
    scratch: Scratch,
    hull: HullState,
    surface: Surface,
    known: tuple[bool, bool],
) -> Displacement:
    """`known` tells whether the hull is wholly wet, and whether `scratch.whole` is of these patches."""
    is_whole, has_sums = known
    if is_whole:
        return Displacement(part.volume, scale(part.volume, rotate(hull.axes, get3(part.centroid))), ZERO6)
    return displacement(patches, scratch.whole, has_sums, hull.axes, surface)


@inline
def _add_displacement(part: Part, fluid: Fluid, sign: float, displaced: Displacement) -> None:
    density = sign * fluid.density
    part.displaced_mass += density * displaced.volume
    put3(part.displaced_moment, add_scaled(get3(part.displaced_moment), density, displaced.moment))
    put6(part.waterplane, add_scaled6(get6(part.waterplane), density, displaced.waterplane))
    if fluid.surface != NO_SURFACE:
        part.wet_volume += sign * displaced.volume
        put3(part.wet_moment, add_scaled(get3(part.wet_moment), sign, displaced.moment))


@inline
def _density_above(fluids: Table[Fluid], index: int, cell: Cell, origin: Vec, radius: float) -> float:
    """Return the density of the lighter fluid that lies on this one, or 0."""
    for lighter in range(index + 1, len(fluids)):
        if lies_in(fluids[lighter], cell, origin, radius) and fluids[lighter].lowest > fluids[index].lowest:
            return fluids[lighter].density
    return 0.0
