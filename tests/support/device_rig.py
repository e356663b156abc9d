import numpy as np
import pybullet as p

import pybullet_hydro as hydro

AHEAD, DEEP = (1, 0, 0), (0, 0, -20)
B4_70 = {"pitch_ratio": 1.0, "area_ratio": 0.7, "blades": 4}


def thruster(**options):
    return hydro.Thruster(**{"position": (0, 0, 0), "direction": AHEAD, "max_thrust": 50} | options)


def propeller(**options):
    return hydro.Propeller(**{"position": (0, 0, 0), "direction": AHEAD, "diameter": 0.3} | B4_70 | options)


def neutral_ball(water, position=DEEP, mass=10.0, **settings):
    """It feels only its buoyancy, unless the settings say more."""
    shape = water.shape(p.GEOM_SPHERE, radius=0.2)
    bare = {"forces": (), "added_mass": None, "displaced_volume": mass / 1000}
    return water.body(shape, mass, position, **bare | settings)


def bare_ball(water, mass=10.0, volume=0.01):
    shape = water.shape(p.GEOM_SPHERE, radius=0.2)
    return water.body(shape, mass, DEEP, forces=(), added_mass=None, displaced_volume=volume)


def wrench(water, body, name, link=None):
    return np.concatenate(water.sim.report(body, link).components[name])
