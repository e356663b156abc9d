"""The added mass of a hull's wet shape in one fluid, and its change as area gets wet or dries."""

import math

from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.matrices import (
    accumulate,
    add_matrix,
    add_transformed,
    as_lanes,
    as_six,
    clear,
    times,
    transposed_times,
)
from pybullet_hydro.core.simd.lanes import Lanes
from pybullet_hydro.core.vectors import TINY
from pybullet_hydro.wetting.flow import wetting_flux
from pybullet_hydro.wetting.layout import HullState, Layer, Patch
from pybullet_hydro.wetting.part import Part, Scratch


@inline
def add_mesh_mass(part: Part, hull: HullState, layer: Layer, patches: Table[Patch], scratch: Scratch) -> None:
    """Add the added mass of the wet shape in one fluid to the part's, and the momenta of its change.

    `scratch.matrix` must hold the wet sum of S N N^T, which `mass_map` turns into an added mass. A small wet
    patch has no more than a disc of its area, which caps the result.
    """
    mapped = scratch.mesh_mass
    clear(mapped)
    add_transformed(mapped, layer.density, part.mass_map, scratch.matrix)
    cap = layer.density * part.mass_cap * layer.area * math.sqrt(layer.area)
    scratch.cap_ratio = cap / (mapped[0, 0] + mapped[1, 1] + mapped[2, 2] + TINY)
    add_matrix(part.mesh_mass, min(scratch.cap_ratio, 1.0), mapped)
    wetting, drying = mass_changes(part, hull, layer, patches, scratch, as_lanes(hull.entry_twist))
    accumulate(part.wetting, wetting)
    accumulate(part.drying, drying)


@inline
def mass_changes(
    part: Part, hull: HullState, layer: Layer, patches: Table[Patch], scratch: Scratch, twist: Lanes
) -> tuple[Lanes, Lanes]:
    """Return the momenta, at this twist, of the added mass that is gained and of that which is lost."""
    mapped_twist, ratio = as_six(transposed_times(part.mass_map, twist)), scratch.cap_ratio
    wetting, drying, gained = wetting_flux(patches, layer.unsummed, mapped_twist)
    wetting = layer.density * min(ratio, 1.0) * times(part.mass_map, wetting)
    drying = layer.density * min(ratio, 1.0) * times(part.mass_map, drying)
    # The cap itself moves with the root of the area, on all that stays wet.
    other_area = max(1.0 + (-gained if hull.has_history else gained) / layer.area, 0.0)
    eased = abs(min(ratio * math.sqrt(other_area), 1.0) - min(ratio, 1.0)) * min(other_area, 1.0)
    momentum = eased * times(scratch.mesh_mass, twist)
    return (wetting + momentum, drying) if gained > 0.0 else (wetting, drying + momentum)
