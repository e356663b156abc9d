"""`gz_curve`: righting arms at large angles of heel."""

import math

import numpy as np
from numpy.typing import ArrayLike

from pybullet_hydro.core import limits
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import finite_array, named_options, positive
from pybullet_hydro.core.errors import InputError, warn
from pybullet_hydro.geometry.hull import HullLike
from pybullet_hydro.statics.equilibrium import settle
from pybullet_hydro.statics.loading import is_swamped, load


@named_options
def gz_curve(
    hull: HullLike,
    angles: ArrayLike,
    *,
    mass: float,
    center_of_mass: ArrayLike | None,
    density: float = 1000.0,
    turn: float | None = None,
) -> Floats:
    """Return the righting arm [m] at each angle of heel, with the hull free to sink and trim.

    An arm is positive when it turns the hull back toward upright, on either side. An open boat is taken
    as decked, with a warning if its rim goes under.

    Args:
        hull: A `Hull`; or a path or a `trimesh.Trimesh`, which is not reduced.
        angles: Right-handed about the hull's length, toward the bow [rad]. The result has the same shape.
        mass: [kg].
        center_of_mass: In the mesh's frame [m]; None for the centroid.
        density: The water's [kg/m^3].
        turn: About z, to bring the bow to +x [rad]. By default its long horizontal axis is its length.
    """
    heels, mass = finite_array("angles", angles), positive("mass", mass)
    limits.HEEL_ANGLES.check("The number of angles", heels.size)
    if (largest := np.abs(heels).max(initial=0.0)) > math.tau * (1.0 + 1e-6):
        raise InputError(f"angles are in radians, and {largest:g} is over a full turn. Use numpy.radians.")
    loading = load(hull, center_of_mass, density, turn)
    volume = loading.volume_for(mass)
    arms, flooding = np.empty(heels.shape), []
    for index, angle in np.ndenumerate(heels):
        heel = math.remainder(angle, math.tau)
        state = settle(loading.slicer, volume, loading.center_of_mass, heel=heel)
        arms[index] = -state.arms[0] if heel < 0.0 else state.arms[0]
        if is_swamped(state):
            flooding.append(heel)
    if flooding:
        warn(
            f"{loading.name} has its rim under water at {math.degrees(min(flooding, key=abs)):.1f} degrees "
            "of heel, and would be swamped. The arms from there on hold only if it is decked."
        )
    return arms
