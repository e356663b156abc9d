"""Hulls that several tests share, so that each is solved once, and Capytaine's own answers for them."""

import functools

import numpy as np
import trimesh
from rig import RHO, G, harmonic

import pybullet_hydro as hydro
from pybullet_hydro.radiation.influences import _green_function, quietly

MOTIONS = ("surge", "sway", "heave", "roll", "pitch", "yaw")
RADIATION = (hydro.Radiation(),)
BARGE, BARGE_MASS, BARGE_CENTER = (2.0, 1.0, 0.5), 500.0, (0.0, 0.0, -0.05)


@functools.cache
def barge_hull():
    return hydro.Hull(trimesh.creation.box(BARGE))


def barge(tank, *place, forces=RADIATION, mass=BARGE_MASS, **settings):
    return tank.hull(barge_hull(), mass, *place, center=BARGE_CENTER, forces=forces, **settings)


def waves(omega, direction=0.0, amplitude=0.002, **options):
    period = 2 * np.pi / omega
    return hydro.Waves.regular(2 * amplitude, period, direction=direction, ramp=2 * period, **options)


def wave_load(tank, body, omega, amplitude=0.002):
    """Hold a body still. Return the water's wrench over the amplitude, and its mean over the square."""
    period, carriage = 2 * np.pi / omega, tank.sim.hold(body)
    start = len(tank.run(7 * period, lambda: 0))
    loads = -tank.run(2 * period, lambda: [*carriage.force, *carriage.torque])
    times = tank.dt * (start + np.arange(len(loads)))
    return harmonic(times, loads, period) / amplitude, loads.mean(axis=0) / amplitude**2


def capytaine_results(boxes, center, omegas, directions=(), depth=np.inf, panel=0.125, **outputs):
    """Solve boxes, each (size, y), that float half under: on Capytaine's mesh and by its own interface."""
    with quietly():
        import capytaine
        import xarray

        meshes = [
            capytaine.mesh_parallelepiped(
                (x, y, z / 2),
                (0, side, -z / 4),
                tuple(max(round(each / panel), 3) for each in (x, y, z / 2)),
                missing_sides={"top"},
            )
            for (x, y, z), side in boxes
        ]
        mesh = meshes[0].join_meshes(*meshes[1:]) if len(meshes) > 1 else meshes[0]
        body = capytaine.FloatingBody(mesh, capytaine.rigid_body_dofs(rotation_center=center))
        cases = {"omega": omegas, "radiating_dof": list(body.dofs), "water_depth": depth, "rho": RHO, "g": G}
        cases |= ({"wave_direction": list(directions)} if len(directions) else {}) | outputs
        solver = capytaine.BEMSolver(
            green_function=_green_function(), method="indirect" if outputs else "direct"
        )
        return solver.fill_dataset(xarray.Dataset(coords=cases), body, progress_bar=False, hydrostatics=False)
