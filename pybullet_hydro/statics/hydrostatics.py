"""`hydrostatics`: the particulars of a hull at rest in still water."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import named_options
from pybullet_hydro.geometry.hull import HullLike
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.statics.attitude import heel_and_trim
from pybullet_hydro.statics.equilibrium import Afloat
from pybullet_hydro.statics.loading import put_afloat
from pybullet_hydro.statics.own_axes import about_z


@dataclass(frozen=True, kw_only=True, eq=False)
class Hydrostatics:
    """A hull at rest in still water. Points are in the mesh's frame; angles are about the hull's own axes.

    Attributes:
        volume: Displaced [m^3].
        displacement: The mass of that water [kg].
        wetted_area: [m^2].
        waterplane_area: [m^2].
        center_of_buoyancy: [m].
        center_of_flotation: The waterplane's centroid [m]; None for a hull that is wholly under.
        waterline: The z of the surface; for an inclined hull, at the centre of flotation [m].
        draft: The depth of the lowest point [m].
        heel: Positive with the port side up [rad].
        trim: Positive with the bow down [rad].
        km_transverse: KG + GM, where K is the keel amidships [m].
        gm_transverse: The righting arm per radian of further heel [m].
        gm_longitudinal: And per radian of further trim [m].
        turn: About z, from the mesh's axes to the hull's own, which have x forward and y to port [rad].
    """

    volume: float
    displacement: float
    wetted_area: float
    waterplane_area: float
    center_of_buoyancy: Floats
    center_of_flotation: Floats | None
    waterline: float
    draft: float
    heel: float
    trim: float
    km_transverse: float
    gm_transverse: float
    gm_longitudinal: float
    turn: float


@named_options
def hydrostatics(
    hull: HullLike,
    *,
    waterline: float | None = None,
    mass: float | None = None,
    center_of_mass: ArrayLike | None = None,
    density: float = 1000.0,
    turn: float | None = None,
) -> Hydrostatics:
    """Return a hull's hydrostatics, upright at a `waterline` or floating freely with a `mass`.

    Args:
        hull: A `Hull`; or a path or a `trimesh.Trimesh`, which is not reduced.
        waterline: The z of the surface in the mesh's frame [m].
        mass: [kg]. The hull leans from upright to the nearest stable equilibrium; ties go to positive heel.
        center_of_mass: In the mesh's frame [m]; by default the centroid, as for a uniform solid.
        density: The water's [kg/m^3].
        turn: About z, to bring the bow to +x [rad]. By default its long horizontal axis is its length.

    Raises:
        InputError: The hull would sink or be swamped, or the waterline is below it.
    """
    state = put_afloat(
        hull, waterline=waterline, mass=mass, center_of_mass=center_of_mass, density=density, turn=turn
    )
    return describe(state, float(density))


def describe(state: Afloat, density: float) -> Hydrostatics:
    slicer, immersion = state.slicer, state.immersion
    flotation = slicer.to_mesh(immersion, immersion.center_of_flotation) @ about_z(state.turn)
    heel, trim = heel_and_trim(immersion.rotation)
    gm_transverse, gm_longitudinal = state.metacentric_heights.diagonal().tolist()
    return Hydrostatics(
        volume=immersion.volume,
        displacement=density * immersion.volume,
        wetted_area=immersion.wetted_area,
        waterplane_area=immersion.waterplane_area,
        center_of_buoyancy=slicer.to_mesh(immersion, immersion.center_of_buoyancy) @ about_z(state.turn),
        center_of_flotation=flotation if immersion.waterplane_area else None,
        waterline=float(flotation[2]),
        draft=float(immersion.level - immersion.lowest),
        heel=heel,
        trim=trim,
        km_transverse=float(state.center_of_mass[2]) - keel_height(slicer.solid) + gm_transverse,
        gm_transverse=gm_transverse,
        gm_longitudinal=gm_longitudinal,
        turn=state.turn,
    )


def keel_height(solid: Solid) -> float:
    """Return the z of the baseline: the bottom of the midship section. A dome or rudder may be lower."""
    x, z = solid.vertices[:, 0], solid.vertices[:, 2]
    ahead = x - 0.5 * (x.min() + x.max())
    start, end = solid.faces.ravel(), solid.faces[:, [1, 2, 0]].ravel()
    crossing = (ahead[start] <= 0.0) & (ahead[end] > 0.0)
    if not crossing.any():
        return float(z.min())
    start, end = start[crossing], end[crossing]
    return float(np.min(z[start] + (z[end] - z[start]) * ahead[start] / (ahead[start] - ahead[end])))
