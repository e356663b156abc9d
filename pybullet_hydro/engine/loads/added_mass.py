"""The added mass that a hull has in a substep, and the forces of its change."""

import math

from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.matrices import Matrix, as_lanes, as_six, assign, times
from pybullet_hydro.core.simd.lanes import load, store, total
from pybullet_hydro.core.vectors import TINY, dot
from pybullet_hydro.forces.planing.planform import outrunning
from pybullet_hydro.wetting.layout import HullState
from pybullet_hydro.wetting.part import GIVEN_MASS, MESH_MASS, Part
from pybullet_hydro.wetting.waterplane import Waterplane


@inline
def set_added_mass(part: Part, hull: HullState, plane: Waterplane, gravity: float) -> None:
    """Set the part's `added_mass`, and the entry and exit wrenches of its change, in the hull's frame."""
    density = part.displaced_mass / (part.wet_volume + TINY)
    full = part.volume * part.solidity
    if part.body_mass > 0.0:
        full = min(full, part.body_mass / (density + TINY))
    per_volume = 2.0 * part.solidity / (full + TINY)
    part.share = min(1.0, per_volume * max(part.wet_volume, 0.0))
    inertia = part.mesh_mass
    if part.mass_source == GIVEN_MASS:
        inertia = part.added_mass
        assign(part.added_mass, part.share, part.given_mass)
        gain = part.share - part.previous_share
        if not hull.has_history:
            swept = (
                -hull.interval
                * total(plane.modes[0] * as_lanes(hull.entry_twist))
                * plane.area
                / (density + TINY)
            )
            gain = min(1.0, per_volume * max(part.wet_volume + swept, 0.0)) - part.share
        momentum = times(part.given_mass, as_lanes(hull.entry_twist))
        store(part.wetting, 0, max(gain, 0.0) * momentum)
        store(part.drying, 0, max(-gain, 0.0) * momentum)
    else:
        assign(part.added_mass, 1.0 if part.mass_source == MESH_MASS else 0.0, part.mesh_mass)
    duration = hull.interval
    part.abruptness = _abruptness(part, inertia, hull, plane, gravity)
    has_added_mass = part.mass_source == GIVEN_MASS or part.mass_source == MESH_MASS
    entry, leaving = (1.0 if has_added_mass or part.slams else 0.0), (1.0 if has_added_mass else 0.0)
    lost = part.abruptness * part.pile_up
    store(part.entry_wrench, 0, -0.5 * entry * (1.0 + lost) / duration * load(part.wetting, 0))
    store(part.wetting, 0, part.pile_up * load(part.wetting, 0))
    store(part.exit_wrench, 0, 0.5 * leaving * (1.0 - part.abruptness) / duration * load(part.drying, 0))


@kernel
def _abruptness(part: Part, inertia: Matrix, hull: HullState, plane: Waterplane, gravity: float) -> float:
    """Return 0 where the added mass changes slowly, and 1 where it changes too fast for gravity to matter.

    A slow change is reversible, with the force -v/2 dA/dt both ways. A fast entry is an inelastic
    impact, -v dA/dt, and a fast exit gives nothing back. The blend is Fr^2 / (1 + Fr^2), where Fr compares
    the rate of change with the frequency sqrt(g / r) of waves of the hull's own size.

    A hull under way drives round it the water that it displaces, as well as its added mass. Against that
    flow a bow that dips is a slow change, though the small added mass in surge may double. Not so at speed.
    """
    twist = load(part.relative_twist, 0)
    change = total((load(part.wetting, 0) + load(part.drying, 0)) * twist)
    velocity = as_six(twist)[0]
    headway = dot(velocity, velocity) - dot(velocity, hull.axes[2]) ** 2
    passing = (
        (1.0 - outrunning(part, plane, hull.axes[2], gravity)) * part.solidity * part.displaced_mass * headway
    )
    rate = change / (hull.interval * abs(total(times(inertia, twist) * twist) + passing) + 1e-100)
    froude = min(abs(rate) * math.sqrt(0.5 * part.diameter / (gravity + TINY)), 1e50)
    return froude * froude / (1.0 + froude * froude)
