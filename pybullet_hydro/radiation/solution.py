"""A hull's linear solution, from Capytaine or from the user's data set, in the one form that tables need."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.cache.disk import Arrays, cached_arrays
from pybullet_hydro.forces.radiation.layout import HEADINGS, LOWEST_ROOT
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.geometry.transform import Transform
from pybullet_hydro.radiation import panels as layouts
from pybullet_hydro.radiation.incident import Complex, Incident
from pybullet_hydro.radiation.influences import Unsolvable
from pybullet_hydro.radiation.panels import Panels, lay_panels, level_frame, wet_part
from pybullet_hydro.radiation.solver import added_mass, solve
from pybullet_hydro.radiation.state_space_fit import Memory, fit_memory

_VERSION = 3  # Raise it whenever the result changes.
_MOST_PANELS = 2000  # More would take many minutes.
DEEP = 5.0  # Depth over hull size. In deeper water, only waves too long to disturb the hull feel the bed.
COMPASS = np.linspace(0.0, math.tau, HEADINGS, endpoint=False)


class Waterline(NamedTuple):
    """The surface in a hull's frame, and the water beneath it."""

    up: tuple[float, ...]
    level: float  # Along `up`.
    depth: float


@dataclass(frozen=True)
class Solution:
    """In level axes with z = 0 at the surface, and in units where size, gravity and density are one."""

    frame: Transform  # Of those axes in the hull's frame.
    size: float
    depth: float
    panels: Panels
    memory: Memory
    frequencies: Floats
    # Takes waves, the rigid motion that best fits their flow, and encounter frequencies. Returns the
    # diffraction momentum minus the added mass's momentum in that rigid motion, (heading, encounter, 6).
    scattered: Callable[[Incident, Complex, Floats], Complex]
    drift: Callable[[float], Complex] | None = None  # At a frequency; see `drift_forms`.


def level_with(up: Floats, level: float) -> Transform:
    """Return some frame whose plane z = 0 is the surface."""
    ahead = np.eye(3)[int(abs(up[0]) > 0.8)]
    ahead = ahead - (ahead @ up) * up
    ahead /= np.linalg.norm(ahead)
    return Transform(np.column_stack([ahead, np.cross(up, ahead), up]), level * up)


def solved(hull: Solid, waterline: Waterline) -> Solution:
    """Return the hull's solution from the disk cache, or else compute it, which needs Capytaine."""
    from scipy.interpolate import CubicSpline

    # Rounded and of unit size, so that a model and its ship share a solve, wherever their origins are.
    scale = float(np.ptp(hull.vertices, axis=0).max())
    unit = Solid((hull.vertices / scale).round(8) + 0.0, hull.faces)
    level, depth = (round(each / scale, 6) + 0.0 for each in waterline[1:])
    surface = Waterline(waterline.up, level, depth)
    key = f"{_VERSION} {layouts.PANELS} {unit.key} {surface}"
    stored = cached_arrays("radiation", key, lambda: _solve(unit, surface))
    frequencies = stored["frequencies"]

    def curve(name: str) -> Callable[[Floats | float], Complex]:
        spline = CubicSpline(frequencies, stored[name])
        return lambda at: spline(np.clip(at, frequencies[0], frequencies[-1]))

    panels, potentials = Panels(stored["corners"]), curve("potentials")
    memory = Memory(*(stored[f"memory_{name}"] for name in Memory._fields))

    def scattered(waves: Incident, water: Complex, met: Floats) -> Complex:
        met = np.clip(met, frequencies[0], frequencies[-1])
        momentum = -(waves.normal_velocity * panels.areas) @ potentials(met)
        return (momentum - water @ memory.at(met)).swapaxes(0, 1)

    return Solution(
        Transform(stored["axes"], scale * stored["origin"]),
        scale * float(stored["size"]),
        float(stored["depth"]),
        panels,
        memory,
        frequencies,
        scattered,
        curve("drift"),
    )


def unit_hull(hull: Solid, frame: Transform) -> tuple[Solid, float]:
    """Return the part under a frame's plane z = 0, in that frame and of unit size; and its size."""
    placed = frame.inverse().solid(hull)
    reach = float(np.abs(placed.vertices).max())
    wet = wet_part(Solid(placed.vertices / reach, placed.faces))
    size = float(np.ptp(wet.vertices, axis=0).max())
    return Solid(wet.vertices / size, wet.faces), size * reach


def _solve(hull: Solid, waterline: Waterline) -> Arrays:
    frame = level_with(np.array(waterline.up) / np.linalg.norm(waterline.up), waterline.level)
    wet, size = unit_hull(hull, frame)
    axes, origin, mirrors = level_frame(wet)
    surface, lid = lay_panels(Transform(axes, origin).inverse().solid(wet), mirrors)
    if len(surface) > _MOST_PANELS:
        raise Unsolvable(f"has so many parts or holes under water that it needs {len(surface)} panels")
    frame = frame.after(Transform(axes, size * origin))
    depth = waterline.depth / size if waterline.depth < DEEP * size else math.inf
    found = solve(surface, lid, mirrors, depth, LOWEST_ROOT**2, COMPASS)
    panels = Panels(found["corners"])
    masses, limit = (added_mass(panels, found[name]) for name in ("potentials", "limit"))
    if not np.isfinite(masses).all():
        raise Unsolvable("has faces that overlap under water")
    memory = fit_memory(found["frequencies"], masses, limit)
    if not memory.follows(found["frequencies"], masses):
        raise Unsolvable("has panels, perhaps on very thin plates, whose solution gains energy")
    return (
        found
        | {f"memory_{name}": value for name, value in memory._asdict().items()}
        | {"axes": frame.rotation, "origin": frame.offset, "size": np.array(size), "depth": np.array(depth)}
    )
