"""Stokes' drag, which rules at low Reynolds numbers: that of the ellipsoid most like the shape."""

import math
from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.geometry.solid import Solid

_MOST_SWELLING = 1.1  # A cube's is 1.07. More area than that is in folds, where the fluid stands still.
_THOMSEN = 1.6075  # The exponent of his formula for an ellipsoid's area, which is good to 1%.
# A rod's drag across the flow is 4 pi mu U L / ln(reach), where the reach of its disturbance is 2.3 lengths
# over its width. Inertia limits that to _OSEEN / Re, and no body's is less than _NEAR. These two follow a
# long cylinder's measured drag from Re 0.01 to 40.
_ROD, _OSEEN, _NEAR = 2.3, 20.0, 7.4


class Creeping(NamedTuple):
    resistance: Floats  # To each of the six motions, over the viscosity and the hull's area.
    reach: Floats  # For motion along each axis, that of a rod's disturbance beyond `_NEAR`; or 0.
    width: float  # Of that rod [m].


def creeping(hull: Solid, stretch: Floats, exposed_area: float) -> Creeping:
    """Return the figures of a hull in its principal axes, which other links lengthen by `stretch`."""
    own, is_link = _ellipsoid(hull), (stretch > 1.0).any()
    semi_axes, area = _ellipsoid(Solid(hull.vertices * stretch, hull.faces)) if is_link else own
    # Ends that face each other across a gap add nothing to the chain's.
    resistance = _resistance(semi_axes) / max(area, exposed_area * stretch.prod())
    if is_link:  # A link turns by itself, but about the chain's own line as a slice of it.
        resistance[3:] = np.where(stretch > 1.0, resistance[3:], _resistance(own[0])[3:] / own[1])
    width, length = np.sort(semi_axes)[1:]
    reach = np.where(semi_axes < length, max(_ROD * length / width - _NEAR, 0.0), 0.0)
    return Creeping(resistance, reach, 2.0 * float(width))


def _ellipsoid(solid: Solid) -> tuple[Floats, float]:
    """Return the semi-axes of the ellipsoid with the proportions and the area of a solid, and that area."""
    semi_axes = np.sqrt(5.0 * np.maximum(np.diag(solid.covariance), 1e-14 * np.trace(solid.covariance)))
    products = (semi_axes.prod() / semi_axes) ** _THOMSEN
    area = float(np.linalg.norm(solid.area_vectors, axis=1).sum())
    swelling = math.sqrt(area / (4.0 * math.pi * products.mean() ** (1.0 / _THOMSEN)))
    return semi_axes * min(swelling, _MOST_SWELLING), area


def _resistance(semi_axes: Floats) -> Floats:
    """Return Oberbeck's resistances to translation and Jeffery's to rotation."""
    squares = semi_axes**2
    # The integrals run over all scales, so they are summed evenly in the logarithm.
    steps = np.arange(math.log(squares.min()) - 16.0, math.log(squares.max()) + 32.0, 0.5)
    shifted = squares[:, None] + np.exp(steps)
    weights = 0.5 * np.exp(steps) / np.sqrt(shifted.prod(axis=0))
    moments = squares * (weights / shifted).sum(axis=1)
    turning = (squares.sum() - squares) / (3.0 * (moments.sum() - moments))
    return 16.0 * math.pi * np.append(1.0 / (weights.sum() + moments), turning)


@inline
def inertial_gain(reach: float, reynolds: float) -> float:
    """Return a rod's viscous drag across the flow over Stokes', at the Reynolds number of its width."""
    return math.log(_NEAR + reach) / math.log(_NEAR + reach / (1.0 + reach * reynolds / _OSEEN))
