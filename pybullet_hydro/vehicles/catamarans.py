"""The Otter and the WAM-V. Each has its origin on its waterline in sea water, x forward and y to port."""

import functools

import numpy as np
from numpy.typing import ArrayLike
from trimesh import Trimesh

from pybullet_hydro.control.controller import Controller
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import named_options
from pybullet_hydro.devices.foil import Foil
from pybullet_hydro.devices.thruster import Thruster
from pybullet_hydro.forces.coefficients import from_table
from pybullet_hydro.forces.damping import Damping
from pybullet_hydro.vehicles import fittings as f
from pybullet_hydro.vehicles.launching import Design, check_order, launch
from pybullet_hydro.vehicles.lofting import mirrored_loft
from pybullet_hydro.vehicles.vehicle import Vehicle

_SIDES = {"port": 1.0, "starboard": -1.0}

_OTTER_TRACK, _OTTER_SCREW = 0.395, (-0.92, -0.2)  # A pontoon's y; a propeller's x and z.
# A pontoon's stations: x, half its beam at the waterline, its keel's z, and its deck's. They give the
# published beam of 0.25 m, draft of 0.195 m, waterplane coefficient of 0.75 and block coefficient of 0.4.
_PONTOON = np.array([
    (-1.0, 0.075, -0.04, 0.15), (-0.75, 0.108, -0.125, 0.16), (-0.4, 0.125, -0.185, 0.16),
    (0.0, 0.125, -0.195, 0.16), (0.4, 0.1, -0.19, 0.17), (0.7, 0.058, -0.16, 0.185),
    (0.9, 0.02, -0.09, 0.2), (1.0, 0.004, -0.01, 0.205),
])  # fmt: skip
_SECTION_POWER = 0.5  # Breadth grows as this power of the height over the keel.

_WAMV_TRACK, _WAMV_KEEL = 1.03, -0.117  # A float's y, and the z of its bottom, which is the source's origin.
# A float's stations: x, radius, and the height of its centre over the keel.
_FLOAT = np.array([
    (-2.4, 0.2, 0.2), (-1.4, 0.2, 0.2), (-0.4, 0.2, 0.2), (0.6, 0.2, 0.2), (1.5, 0.2, 0.2),
    (2.0, 0.165, 0.26), (2.35, 0.11, 0.35), (2.5, 0.03, 0.42),
])  # fmt: skip
_WAMV_SCREW = (-2.652, 1.027, _WAMV_KEEL - 0.191)


@named_options
def otter(
    sim: Controller, *, position: ArrayLike = (0, 0, 0), heading: float = 0.0, published: bool = True
) -> Vehicle:
    """Launch a 2 m, 80 kg survey catamaran like the Otter. Its actions are the port and starboard thrust.

    The figures are those of Fossen's Python Vehicle Simulator. With `published=False` the water's forces
    come from the mesh alone, and thrust falls with speed.
    """
    check_order("otter", sim, position, heading, published)
    x, z = _OTTER_SCREW
    thrusters = {
        name: Thruster(
            position=(x, side * _OTTER_TRACK, z),
            direction=(1, 0, 0),
            max_thrust=119.7,
            max_reverse_thrust=66.7,
            lag=0.1,
            diameter=None if published else 0.2,
        )
        for name, side in _SIDES.items()
    }
    # The source keeps straight by leaving out the Munk moment. Here that acts, and skegs balance it.
    skegs = {
        f"{name}_skeg": Foil(position=(-0.68, side * _OTTER_TRACK, -0.22), chord=0.22, span=0.2, max_angle=0)
        for name, side in _SIDES.items()
    }
    center = (0.153, 0.0, -0.247)  # From the source's origin, north-east-down.
    damping = Damping(
        linear=from_table([77.55, 162.5, 605.4, 62.07, 266.6, 42.65], center_of_mass=center),
        quadratic=[0, 0, 0, 0, 0, 426.5],
    )
    added_mass = from_table([5.5, 82.5, 55.0, 3.34, 17.21, 25.67], center_of_mass=center)
    settings = {"forces": (damping,), "added_mass": added_mass} if published else {}
    return launch(sim, _otter_design(), position, heading, settings, thrusters, skegs)


@named_options
def wamv(
    sim: Controller, *, position: ArrayLike = (0, 0, 0), heading: float = 0.0, published: bool = True
) -> Vehicle:
    """Launch a 4.9 m, 258 kg WAM-V 16. Its actions are thrust and angle to port, then the same to starboard.

    The figures are those of the VRX simulator. With `published=False` the water's forces come from the mesh
    alone, and thrust falls with speed.
    """
    check_order("wamv", sim, position, heading, published)
    x, y, z = _WAMV_SCREW
    engines = {
        name: Thruster(
            position=(x, side * y, z),
            direction=(1, 0, 0),
            max_thrust=2354.0,
            diameter=None if published else 0.2,
            max_angle=0.5 * np.pi,  # With reverse thrust, that reaches every direction.
        )
        for name, side in _SIDES.items()
    }
    damping = Damping(linear=[100, 100, 500, 300, 900, 800], quadratic=[150, 100, 0, 600, 900, 800])
    settings = {"forces": (damping,), "added_mass": None} if published else {}
    return launch(sim, _wamv_design(), position, heading, settings, engines)


@functools.cache
def _otter_design() -> Design:
    case = (0.0, 0.0, 0.3), (0.8, 0.5, 0.16)
    hull = f.join([f.both_sides(_pontoon(_PONTOON, [0.0, 0.3, 1.0])), f.block(*case)])

    x = np.union1d(np.linspace(-1.0, 1.0, 15), [0.93, 0.97])
    pontoon = f.paint(f.ORANGE, _pontoon(f.faired(_PONTOON, x), [0.0, 0.04, 0.15, 0.4, 0.7, 1.0]))
    f.repaint(pontoon, f.BLACK, pontoon.triangles_center[:, 2] < 0.0)
    y, (screw_x, screw_z) = _OTTER_TRACK, _OTTER_SCREW
    pod = f.lathe([(0.02, 0.02), (0.06, 0.04), (0.2, 0.04), (0.25, 0.01)], (screw_x, y, screw_z), sides=10)
    port = [
        pontoon,
        f.paint(f.BLACK, pod, f.fin((-0.66, y, -0.1), (-0.7, y, -0.32), 0.28, 0.16, 0.07)),
        f.paint(f.SILVER, f.screw((screw_x, y, screw_z), 0.2)),
        f.paint(f.BLACK, f.casing((-0.2, y, 0.175), (0.55, 0.16, 0.05))),
        f.paint(
            f.GRAY,
            *(f.tube((at, y, 0.14), (at, y - 0.06, 0.23), (at, 0, 0.23), radius=0.02) for at in (-0.6, 0.32)),
        ),
        f.paint(f.SILVER, f.tube((-0.6, y, 0.16), (-0.68, 0.24, 0.62), (-0.68, 0, 0.62), radius=0.014)),
        f.paint(f.BLACK, f.tube((-0.68, 0.2, 0.62), (-0.68, 0.2, 0.9), radius=0.006)),
    ]
    dome = [(0.0, 0.02), (0.03, 0.02), (0.03, 0.07), (0.055, 0.06), (0.07, 0.02)]
    visual = [
        f.both_sides(*port),
        f.paint(f.WHITE, f.casing(*case, taper=0.88), f.lathe(dome, (-0.68, 0, 0.63), (0, 0, 1))),
        f.paint(f.GRAY, f.block((-0.14, 0, 0.22), (0.92, 0.44, 0.015))),
        f.paint(f.ORANGE, f.casing((-0.08, 0, 0.385), (0.4, 0.28, 0.02))),
        f.paint(f.BLACK, f.tube((0.24, 0, 0.37), (0.24, 0, 0.45), radius=0.045, sides=12)),
    ]
    # The hull's 55 kg have the published radii of gyration, and the 25 kg payload is a point.
    return Design(hull, f.join(visual), 80.0, (-0.074, 0.0, 0.247), (10.65, 14.52, 14.14))


def _pontoon(stations: Floats, shares: list[float]) -> Trimesh:
    """Return the Otter's port hull. `shares` are the heights of its lines, from the keel to the waterline."""
    sections = []
    for x, half, keel, deck in stations:
        wet = [(x, half * share**_SECTION_POWER, keel * (1.0 - share)) for share in shares]
        shoulder = min(half + 0.025, 0.135)
        sections.append([*wet, (x, shoulder, deck - 0.04), (x, 0.65 * shoulder, deck), (x, 0.0, deck)])
    return f.moved(mirrored_loft(np.array(sections)), (0.0, _OTTER_TRACK, 0.0))


@functools.cache
def _wamv_design() -> Design:
    y, deck = _WAMV_TRACK, ((0.0, 0.0, 1.25), (1.85, 1.0, 0.1))

    def port_float(sides: int) -> Trimesh:
        return f.moved(f.round_hull(_FLOAT[:, 0], _FLOAT[:, 1], sides, _FLOAT[:, 2]), (0.0, y, 0.0))

    hull = f.join([f.both_sides(port_float(10)), f.block(*deck)])
    tube = f.paint(f.GRAY, port_float(18))
    f.repaint(tube, f.ORANGE, tube.triangles_center[:, 0] > 2.0)
    screw = np.add(_WAMV_SCREW, (0.0, 0.0, -_WAMV_KEEL))
    legs = [
        f.tube((1.0, y, 0.44), (0.9, 0.92, 0.85), (0.75, 0.45, 1.2), (0.75, 0, 1.2), radius=0.035),
        f.tube((-1.5, y, 0.44), (-1.2, 0.92, 0.85), (-0.75, 0.45, 1.2), (-0.75, 0, 1.2), radius=0.035),
        f.block((-0.3, y, 0.42), (3.3, 0.2, 0.04)),
        f.tube((0.6, 0.3, 1.3), (0.5, 0.25, 1.75), (0.5, 0, 1.75), radius=0.02),
    ]
    engine = [
        f.casing((-2.47, y, 0.58), (0.42, 0.24, 0.26), taper=0.8),
        f.fin((-2.44, y, 0.46), (-2.44, y, -0.34), 0.14, 0.11, 0.3),
        f.lathe([(0.03, 0.03), (0.08, 0.055), (0.28, 0.055), (0.35, 0.01)], screw, sides=10),
    ]
    port = [
        tube,
        f.paint(f.SILVER, *legs),
        f.paint(f.BLACK, *engine, f.casing((0.0, y, 0.54), (0.6, 0.28, 0.2))),
        f.paint(f.RED, f.tube((1.35, y, 0.44), (0.9, 0.92, 0.85), radius=0.04)),
        f.paint(f.ORANGE, f.screw(screw, 0.2)),
        f.paint(f.BLACK, f.tube((-0.8, 0.4, 1.3), (-0.8, 0.4, 2.0), radius=0.01)),
    ]
    dome = [(0.0, 0.02), (0.2, 0.02), (0.2, 0.11), (0.25, 0.09), (0.28, 0.03)]
    visual = [
        f.both_sides(*port),
        f.paint(f.NAVY, f.casing(*deck)),
        f.paint(f.YELLOW, f.casing((-0.15, 0.0, 1.43), (0.8, 0.6, 0.26))),
        f.paint(f.WHITE, f.lathe(dome, (-0.75, 0, 1.3), (0, 0, 1))),
        f.paint(f.BLACK, f.tube((0.5, 0, 1.76), (0.5, 0, 1.88), radius=0.06, sides=12)),
    ]
    # The source's base, engines, propellers and batteries together.
    keel = np.array([0.0, 0.0, _WAMV_KEEL])
    center = np.add(keel, (-0.286, 0.0, 0.118))
    return Design(f.moved(hull, keel), f.moved(f.join(visual), keel), 258.0, center, (209.0, 557.0, 681.0))
