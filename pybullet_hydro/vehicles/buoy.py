"""A navigation buoy, and one on its chain."""

import functools
import itertools
from typing import Any

import numpy as np
import trimesh
from numpy.typing import ArrayLike
from trimesh import Trimesh

from pybullet_hydro.control.controller import Controller
from pybullet_hydro.core.checks import at_least, named_options, positive, vector
from pybullet_hydro.devices.mooring import Mooring
from pybullet_hydro.vehicles import fittings as f
from pybullet_hydro.vehicles.launching import Design, check_order, launch
from pybullet_hydro.vehicles.vehicle import Vehicle

# Radius and height in diameters, from the foot of the ballast tube over the float to the lantern.
_PROFILE = np.array([
    (0.0, -1.0), (0.16, -1.0), (0.16, -0.8), (0.08, -0.75), (0.08, -0.3), (0.36, -0.22), (0.5, -0.1),
    (0.5, 0.16), (0.44, 0.22), (0.2, 0.26), (0.06, 1.0), (0.11, 1.02), (0.11, 1.14), (0.0, 1.24),
])  # fmt: skip
_DECK = 9  # The profile's point at the foot of the tower.
_SIDES, _LEAN_SIDES = 24, 12
_FAIRLEAD = (0.0, 0.0, -2.0)
# Studless chain of 22 mm bar: its weight in water [N/m], EA [N], and the diameter of a rod of its volume [m].
_CHAIN: dict[str, Any] = {"weight": 82.0, "stiffness": 4.1e7, "diameter": 0.04}


@named_options
def buoy_mesh(*, diameter: float = 2.0, painted: bool = False) -> Trimesh:
    """Return a navigation buoy as a `trimesh.Trimesh`. The origin is amid its float.

    With `painted`, it has colours and a lattice tower, for `spawn`'s `visual`.
    """
    scale = positive("buoy_mesh's diameter", diameter)
    return (
        _painted().apply_scale(scale)
        if painted
        else trimesh.creation.revolve(scale * _PROFILE, sections=_SIDES)
    )


@named_options
def moored_buoy(
    sim: Controller,
    *,
    position: ArrayLike = (0, 0, 0),
    heading: float = 0.0,
    depth: float = 20.0,
    scope: float = 2.0,
) -> Vehicle:
    """Launch a 2 m, 1,500 kg navigation buoy on a 22 mm chain, which is its device "mooring".

    Args:
        depth: Of the anchor, which lies straight below `position` [m].
        scope: The chain's length over that depth, at least 1.
    """
    check_order("moored_buoy", sim, position, heading)
    depth = at_least("moored_buoy's depth", depth, -1.5 * _FAIRLEAD[2])
    length = depth * at_least("moored_buoy's scope", scope, 1.0)
    x, y, z = vector("moored_buoy's position", position)
    chain = Mooring(anchor=(x, y, z - depth), fairlead=_FAIRLEAD, length=length, **_CHAIN)
    return launch(sim, _design(), position, heading, {}, {}, {"mooring": chain})


@functools.cache
def _design() -> Design:
    profile = 2.0 * _PROFILE[[*range(_DECK + 2), -1]]
    turn = 2.0 * np.pi / _LEAN_SIDES
    profile[:, 0] *= np.sqrt(turn / np.sin(turn))  # So that each section has the circle's area.
    hull = trimesh.creation.revolve(profile, sections=_LEAN_SIDES)
    # Half of the mass is ballast at the foot of the tube, and half is the float and its tower.
    return Design(hull, buoy_mesh(painted=True), 1500.0, (0.0, 0.0, -0.7), (2200.0, 2200.0, 450.0))


def _painted() -> Trimesh:
    def turned(profile: ArrayLike, sides: int = 16) -> Trimesh:
        return f.lathe(profile, axis=(0, 0, 1), sides=sides)

    def corner(turn: int, z: float) -> tuple[float, float, float]:
        radius, angle = np.interp(z, (0.24, 1.0), (0.28, 0.09)), (turn + 0.5) * np.pi / 2
        return radius * np.cos(angle), radius * np.sin(angle), z

    float_ = f.paint(f.RED, turned(_PROFILE[1 : _DECK + 1, ::-1], 32))
    f.repaint(float_, f.BLACK, float_.triangles_center[:, 2] < -0.1)
    levels, tower = (0.24, 0.5, 0.74, 1.0), []
    for turn in range(4):
        tower.append(f.tube(corner(turn, levels[0]), corner(turn, levels[-1]), radius=0.014))
        for low, high in itertools.pairwise(levels):
            tower.append(
                f.tube(corner(turn, low), corner(turn + 1, high), corner(turn, high), radius=0.007, sides=6)
            )
    rail = [(0.1 + 0.012 * np.sin(turn), 0.505 + 0.02 * np.cos(turn)) for turn in np.arange(6) * np.pi / 3]
    return f.join(
        [
            float_,
            f.paint(
                f.RED, *tower, turned([(0.99, 0.13), (1.01, 0.13)]), turned([(1.13, 0.06), (1.18, 0.005)])
            ),
            f.paint(f.WHITE, turned([(0.76, 0.17), (0.94, 0.125)])),
            f.paint(f.BLACK, f.hoop(rail, (0, 0, 0), (0, 0, 1), 32), turned([(1.01, 0.055), (1.05, 0.055)])),
            f.paint(f.YELLOW, turned([(1.05, 0.045), (1.09, 0.055), (1.13, 0.045)])),
            f.paint(f.NAVY, f.casing((0.0, 0.0, 0.32), (0.2, 0.2, 0.14))),
        ]
    )
