"""Wheeler's stretching, which makes linear waves meet their own surface, and how it fades with depth."""

import math

from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.simd.lanes import Lanes, maximum, minimum, splat
from pybullet_hydro.fluids.layout import Fluid

_THINNEST = 0.05  # Of the depth: keeps the stretching finite should a freak trough reach the bed.


@inline
def cover_of(fluid: Fluid, z: Lanes, height: Lanes) -> Lanes:
    """Return how far points lie under both the surface and the top of the unstretched flow [m]."""
    return minimum(height, fluid.unstretched_top) - z


@inline
def stretching_under(fluid: Fluid, cover: Lanes) -> Lanes:
    """Return the share of the stretching that applies: 1 at the surface, and 0 in the potential flow."""
    share = minimum(maximum(cover * (1.0 / fluid.stretched_layer), 0.0), 1.0)
    return 1.0 - share * share * (3.0 - 2.0 * share)


@inline
def shifted_share(fluid: Fluid, zeta: Lanes, stretching: Lanes) -> Lanes:
    """Return the share of the elevation by which stretching shifts this depth."""
    return stretching * (1.0 + zeta * (1.0 / fluid.depth))


@inline
def stretched(fluid: Fluid, z: Lanes, height: Lanes, stretching: Lanes) -> tuple[Lanes, Lanes]:
    """Return zeta, the height at which the linear fields are taken, and d zeta / dz.

    Wholly stretched, it runs from zero at the surface to minus the depth. Unstretched, it is z - level.
    """
    shift = stretching * (height - fluid.level)
    zeta = minimum(z, height) - fluid.level - shift
    if fluid.depth == math.inf:
        return zeta, splat(1.0)
    stretch = 1.0 / maximum(1.0 + shift * (1.0 / fluid.depth), _THINNEST)
    return maximum(zeta * stretch, -fluid.depth), stretch
