"""The compiled side of `height` and `velocity`: the forces' own kernels, over blocks of eight points."""

from pybullet_hydro.core.arrays import Floats, Floats2D, Floats3D
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.compiler.units import entry
from pybullet_hydro.core.simd.lanes import load, load3, store, store3
from pybullet_hydro.fluids.layout import Fluid
from pybullet_hydro.fluids.probes import height_at, velocity_of_fluid


@entry
def heights_at(rows: Table[Fluid], data: Floats, times: Floats, points: Floats3D, heights: Floats2D) -> None:
    """Fill `heights` (n, 8) over `points` (n, 3, 8), each block at its own time."""
    for block in range(times.size):
        x, y, _ = load3(points[block])
        store(heights, block, height_at(rows[0], data, times[block], x, y))


@entry
def velocities_at(
    rows: Table[Fluid], data: Floats, times: Floats, points: Floats3D, heights: Floats2D, velocities: Floats3D
) -> None:
    """Fill `velocities` (n, 3, 8). A current function's lattice is taken to be the flow's block."""
    fluid = rows[0]
    for block in range(times.size):
        point, height = load3(points[block]), load(heights, block)
        store3(
            velocities[block], velocity_of_fluid(fluid, data, times[block], point, height, fluid.flow_start)
        )
