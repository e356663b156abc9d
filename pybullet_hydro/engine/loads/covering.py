"""Reduces the loads on a hull that lies partly in another, by the shares that `overlaps` has found."""

from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.matrices import assign
from pybullet_hydro.core.simd.lanes import load, store
from pybullet_hydro.core.vectors import get3, put3, scale
from pybullet_hydro.forces.layout import ModelRow
from pybullet_hydro.wetting.part import Part

_TRACE = 1e-9  # Of the water's loads. It is kept so that the air's can be scaled along with them.


@inline
def is_wholly_covered(part: Part) -> bool:
    return min(part.covered_volume, part.covered_area, part.covered_in_air) == 1.0


@inline
def air_gain(part: Part) -> float:
    """Return the factor on the air's density with which `scale_flow_loads` leaves the air its own share."""
    return max(1.0 - part.covered_in_air, _TRACE) / max(1.0 - part.covered_area, _TRACE)


@kernel
def scale_flow_loads(part: Part, models: Table[ModelRow]) -> None:
    """Keep the share of the drag, lift and added mass that the uncovered surface has."""
    share = max(1.0 - part.covered_area, _TRACE)
    scale_drag_and_added_mass(part, models, share, share)
    part.wet_area *= 1.0 - part.covered_area
    part.flow_weight *= share


@kernel
def scale_drag_and_added_mass(part: Part, models: Table[ModelRow], share: float, mass_share: float) -> None:
    """`share` is for all of the force models, so also for lift and for the waves that the hull makes."""
    for index in range(len(models)):
        store(models[index].wrench, 0, share * load(models[index].wrench, 0))
    pressure = load(part.buoyancy, 0) + load(part.wave_pressure, 0)
    store(part.force, 0, pressure + share * (load(part.force, 0) - pressure))
    for column in (part.wetting, part.drying, part.entry_wrench, part.exit_wrench):
        store(column, 0, mass_share * load(column, 0))
    assign(part.added_mass, mass_share, part.added_mass)
    store(part.lift, 0, share * load(part.lift, 0))
    for matrix in (part.damping, part.lift_slope):
        assign(matrix, share, matrix)
    put3(part.wave_damping, scale(share, get3(part.wave_damping)))
