"""The sea around a hull, for the forces that sum over its components."""

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.vectors import Vec
from pybullet_hydro.fluids import layout
from pybullet_hydro.fluids.layout import Fluid
from pybullet_hydro.fluids.waves.direct_sum import grown_share
from pybullet_hydro.wetting.cells import is_near


@inline
def sea_index(fluids: Table[Fluid], center: Vec, radius: float) -> int:
    """Return the index of the first fluid whose waves may touch this sphere, or -1."""
    for index in range(len(fluids)):
        fluid = fluids[index]
        if (
            fluid.surface == layout.WAVES
            and is_near(fluid, center, radius)
            and center[2] + radius > fluid.lowest
        ):
            return index
    return -1


@inline
def first_train(fluid: Fluid) -> int:
    """Return where it begins in the pool. Each further one begins where the last component ends."""
    return fluid.surface_start + layout.FOCUS_SIZE


@inline
def train_at(data: Floats, train: int, time: float) -> tuple[int, float]:
    """Return the number of a train's components, and the share of their amplitudes that has grown."""
    return int(data[train + layout.TRAIN_COUNT]), grown_share(data[train + layout.TRAIN_RAMP], time)


@inline
def rates_of(data: Floats, at: int) -> Vec:
    """Return a component's turns in a metre along x and along y, and in a second."""
    return data[at + layout.TURNS_X], data[at + layout.TURNS_Y], data[at + layout.HERTZ]
