"""`sampling` for callers with few points. They share one compile of the waves, and calm water needs none."""

import math

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.simd.lanes import Lanes, Lanes3, splat, splat3
from pybullet_hydro.core.vectors import get3
from pybullet_hydro.fluids.layout import LEVEL, NO_SURFACE, UNIFORM, WAVES, Fluid
from pybullet_hydro.fluids.sampling import sample_velocity, surface_height


@inline
def height_at(fluid: Fluid, data: Floats, time: float, x: Lanes, y: Lanes) -> Lanes:
    """As `surface_height`."""
    if fluid.surface == LEVEL or fluid.surface == NO_SURFACE:
        return splat(fluid.level if fluid.surface == LEVEL else math.inf)
    return _sampled_height(fluid, data, time, x, y)


@inline
def velocity_of_fluid(
    fluid: Fluid, data: Floats, time: float, point: Lanes3, height: Lanes, lattice: int
) -> Lanes3:
    """As `sample_velocity`."""
    if fluid.flow == UNIFORM and fluid.surface != WAVES:
        return splat3(get3(fluid.current))
    return _sampled_velocity(fluid, data, time, point, height, lattice)


@unit(when=Feature.SAMPLED_FLUID)
def _sampled_height(fluid: Fluid, data: Floats, time: float, x: Lanes, y: Lanes) -> Lanes:
    return surface_height(fluid, data, time, x, y)


@unit(when=Feature.SAMPLED_FLUID)
def _sampled_velocity(
    fluid: Fluid, data: Floats, time: float, point: Lanes3, height: Lanes, lattice: int
) -> Lanes3:
    return sample_velocity(fluid, data, time, point, height, lattice)
