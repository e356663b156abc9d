"""The BlueROV2 Heavy and the REMUS 100, with x forward and y to port."""

import functools
import itertools
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pybullet_hydro.control.controller import Controller
from pybullet_hydro.core.checks import named_options
from pybullet_hydro.devices.foil import Foil
from pybullet_hydro.devices.propeller import Propeller
from pybullet_hydro.devices.thruster import Thruster
from pybullet_hydro.forces.coefficients import from_table
from pybullet_hydro.forces.damping import Damping
from pybullet_hydro.vehicles import fittings as f
from pybullet_hydro.vehicles.launching import Design, check_order, launch
from pybullet_hydro.vehicles.vehicle import Vehicle

# Position from the centre of mass, and the direction of a positive command's force.
_ROV_THRUSTERS = {
    "front_starboard": ((0.156, -0.111, -0.085), (1, 1, 0)),
    "front_port": ((0.156, 0.111, -0.085), (1, -1, 0)),
    "rear_starboard": ((-0.156, -0.111, -0.085), (-1, 1, 0)),
    "rear_port": ((-0.156, 0.111, -0.085), (-1, -1, 0)),
    "vertical_front_starboard": ((0.12, -0.218, 0.0), (0, 0, 1)),
    "vertical_front_port": ((0.12, 0.218, 0.0), (0, 0, 1)),
    "vertical_rear_starboard": ((-0.12, -0.218, 0.0), (0, 0, 1)),
    "vertical_rear_port": ((-0.12, 0.218, 0.0), (0, 0, 1)),
}
_ROV_THRUST = (0.0, 8.9, 0.0, 176.0, 0.0, -404.1, 0.0, 389.9, 0.0, -140.3)  # N, by powers of the command.

_REMUS_MASS, _REMUS_RADIUS = 31.03, 0.095
# From tail to nose: x from the centre of buoyancy, and the radius as a share of the greatest.
_REMUS_LINES = np.array([
    (-0.88, 0.14), (-0.76, 0.4), (-0.6, 0.72), (-0.44, 0.93), (-0.28, 1.0), (0.1, 1.0), (0.5, 1.0),
    (0.6, 0.89), (0.67, 0.64), (0.705, 0.37), (0.72, 0.08),
])  # fmt: skip


@named_options
def bluerov2(
    sim: Controller, *, position: ArrayLike = (0, 0, -2), heading: float = 0.0, published: bool = True
) -> Vehicle:
    """Launch a 13.5 kg BlueROV2 Heavy. Its actions are four level thrusters, then four vertical ones.

    The figures are those of von Benzon and others (2022). With `published=False` drag and added mass come
    from the mesh alone, and thrust falls with speed. The origin is the centre of mass.
    """
    check_order("bluerov2", sim, position, heading, published)
    commands = np.linspace(-1.0, 1.0, 21)
    thrusts = np.polynomial.polynomial.polyval(commands, _ROV_THRUST)
    thrusters = {
        name: Thruster(
            position=place,
            direction=direction,
            curve=(commands, thrusts),
            lag=0.03,  # The mean delay of the source's third-order filter.
            diameter=None if published else 0.076,
        )
        for name, (place, direction) in _ROV_THRUSTERS.items()
    }
    settings: dict[str, Any] = {"displaced_volume": 0.0134, "buoyancy_center": (0.0, 0.0, 0.01)}
    if published:
        damping = Damping(linear=[13.7, 0, 33, 0, 0.8, 0], quadratic=[141, 217, 190, 1.19, 0.47, 1.5])
        settings |= {"forces": (damping,), "added_mass": from_table([6.36, 7.12, 18.68, 0.189, 0.135, 0.222])}
    return launch(sim, _rov_design(), position, heading, settings, thrusters)


@named_options
def remus100(
    sim: Controller, *, position: ArrayLike = (0, 0, -5), heading: float = 0.0, published: bool = True
) -> Vehicle:
    """Launch a 1.6 m, 31 kg REMUS 100. Its actions are the propeller, the rudder and the stern planes.

    The figures are those of Fossen's Python Vehicle Simulator. With `published=False` drag and added mass
    come from the mesh alone. It is trimmed to be neutral in the controller's densest water, and its origin is
    the centre of buoyancy.
    """
    check_order("remus100", sim, position, heading, published)
    # The source's straight lines, out to zero thrust. The hull keeps nine tenths of that.
    advance = np.linspace(0.0, 1.09, 5)
    thrust, torque = 0.9 * (0.4566 - 0.4174 * advance), 0.07 - 0.0585 * advance
    fins: dict[str, Any] = {
        "position": (-0.78, 0, 0),
        "chord": 0.07,
        "span": 0.19,
        "max_angle": math.radians(15),
    }
    actuators = {
        "propeller": Propeller(
            position=(-0.89, 0, 0),
            direction=(1, 0, 0),
            diameter=0.14,
            pitch_ratio=1.0,
            area_ratio=0.718,
            blades=3,
            wake_fraction=0.056,
            max_rate=1525 / 60,
            lag=1.0,
            curves=(advance, thrust, torque),
        ),
        "rudder": Foil(**fins, rate=2.6),  # Hard over in 0.1 s.
        "stern_planes": Foil(**fins, rate=2.6, span_axis=(0, 1, 0)),
    }
    density = max((water.density for water in sim.waters), default=1000.0)
    settings: dict[str, Any] = {"displaced_volume": _REMUS_MASS / density, "buoyancy_center": (0.0, 0.0, 0.0)}
    if published:
        # Linear: the source's time constants and damping ratios, and in sway and heave its hull lift at
        # 1.5 m/s. Quadratic: its axial drag, and Prestero's cross-flow drag.
        damping = Damping(linear=[0, 44, 47, 0.56, 10.8, 7.45], quadratic=[6.11, 131, 131, 0.0013, 9.4, 9.4])
        added_mass = from_table([0.839, 29.44, 29.44, 0.0336, 3.426, 3.426], center_of_mass=(0, 0, 0.02))
        settings |= {"forces": (damping,), "added_mass": added_mass}
    return launch(sim, _remus_design(), position, heading, settings, actuators)


@functools.cache
def _rov_design() -> Design:
    foam = [((x, 0.108, 0.045), (0.17, 0.095, 0.075)) for x in (-0.125, 0.125)]
    rail, skid = ((0.0, 0.165, 0.045), (0.457, 0.012, 0.07)), ((0.0, 0.165, -0.155), (0.457, 0.012, 0.03))
    # Each thruster is a solid of its duct's size, clear of its neighbours, so that the mesh stays lean.
    drums = [
        f.lathe([(-0.025, 0.045), (0.025, 0.045)], place, direction, 4)
        for place, direction in _ROV_THRUSTERS.values()
        if place[1] > 0.0
    ]
    hull = [
        f.both_sides(*(f.block(*each) for each in (*foam, rail, skid)), *drums),
        f.round_hull((-0.17, 0.16, 0.205), (0.057, 0.057, 0.015), 8, 0.03),
        f.round_hull((-0.15, 0.15), (0.044, 0.044), 6, -0.115),
    ]

    posts = [f.block((x, 0.165, -0.065), (0.035, 0.012, 0.16)) for x in (-0.06, 0.06)]
    corners = [f.tube((x, 0.165, 0.02), (x, 0.165, -0.15), radius=0.008) for x in (-0.22, 0.22)]
    guard = [(0.21, 0.17, 0.0), (0.19, 0.26, 0.0), (0.14, 0.2815, 0.0)]
    guard += [(-x, y, z) for x, y, z in reversed(guard)]
    lamp = (0.19, 0.135, -0.012)
    port = [
        f.paint(f.BLUE, *(f.casing(*each, taper=0.9) for each in foam)),
        f.paint(f.BLACK, f.block(*rail), f.block(*skid), *posts, *corners, f.tube(*guard, radius=0.006)),
        f.paint(f.BLACK, f.lathe([(0.0, 0.012), (0.01, 0.018), (0.045, 0.018)], lamp, sides=10)),
        f.paint(f.CREAM, f.lathe([(0.045, 0.015), (0.05, 0.01)], lamp, sides=10)),
    ]
    duct = [(-0.025, 0.041), (-0.025, 0.044), (0.012, 0.05), (0.025, 0.046), (0.012, 0.041)]
    motor = [(-0.055, 0.005), (-0.02, 0.018), (0.03, 0.018), (0.045, 0.006)]
    for place, direction in _ROV_THRUSTERS.values():
        if place[1] > 0.0:
            port.append(f.paint(f.BLACK, f.hoop(duct, place, direction), f.lathe(motor, place, direction, 8)))
            port.append(f.paint(f.BLUE, f.screw(place, 0.078, direction)))
    dome = [(0.15 + 0.052 * math.sin(turn), 0.052 * math.cos(turn)) for turn in np.linspace(0.0, 1.5, 5)]
    flanges = [f.lathe([(x, 0.06), (x + 0.02, 0.06)], (0, 0, 0.03)) for x in (-0.18, 0.135)]
    visual = [
        f.both_sides(*port),
        f.paint(f.SILVER, f.tube((-0.17, 0, 0.03), (0.15, 0, 0.03), radius=0.057, sides=16)),
        f.paint(f.SILVER, f.tube((-0.15, 0, -0.115), (0.15, 0, -0.115), radius=0.044, sides=16)),
        f.paint(f.GLASS, f.lathe(dome, (0, 0, 0.03))),
        f.paint(f.BLACK, *flanges, f.block((0, 0, -0.165), (0.2, 0.33, 0.01))),
    ]
    return Design(f.join(hull), f.join(visual), 13.5, (0.0, 0.0, 0.0), (0.26, 0.23, 0.37))


@functools.cache
def _remus_design() -> Design:
    hull = f.round_hull(_REMUS_LINES[:, 0], _REMUS_RADIUS * _REMUS_LINES[:, 1], 10)
    bands = (-0.3, -0.27, 0.1, 0.13, 0.47, 0.5)
    lines = f.faired(
        _REMUS_LINES, np.union1d(_REMUS_LINES[:, 0], [*bands, -0.68, -0.52, -0.36, 0.55, 0.64, 0.69])
    )
    skin = f.paint(f.YELLOW, f.round_hull(lines[:, 0], _REMUS_RADIUS * lines[:, 1], 20))
    x = skin.triangles_center[:, 0]
    f.repaint(skin, f.BLACK, (np.searchsorted(bands, x) % 2 == 1) | (x > 0.5) | (x < -0.68))
    tips = [(0.0, 0.125 * side) for side in (-1, 1)]
    fins = [
        f.fin((-0.77, 0, 0), (-0.79, *tip), 0.11, 0.055) for tip in itertools.chain(tips, map(reversed, tips))
    ]
    sonar = f.tube((-0.2, 0.075, -0.055), (0.4, 0.075, -0.055), radius=0.014)
    visual = [
        skin,
        f.paint(f.ORANGE, *fins),
        f.paint(f.BLACK, f.fin((-0.35, 0, 0.08), (-0.38, 0, 0.2), 0.09, 0.06, 0.3), f.both_sides(sonar)),
        f.paint(f.SILVER, f.screw((-0.89, 0, 0), 0.14)),
        f.paint(
            f.SILVER, f.tube((0.2, 0, 0.09), (0.22, 0, 0.125), (0.3, 0, 0.125), (0.32, 0, 0.09), radius=0.005)
        ),
    ]
    return Design(hull, f.join(visual), _REMUS_MASS, (0.0, 0.0, -0.02), (0.112, 4.028, 4.028))
