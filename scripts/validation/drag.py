"""The drag of long, sharp and slow shapes, deep under water."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pybullet as p

import pybullet_hydro as hydro
from validation._rigs.seakeeping import basin, table
from validation.comparison import Comparison

DENSITY, DEEP = 1000.0, (0.0, 0.0, -50.0)
WALLS = 0.95  # What ten Cate's tank leaves of a sphere's speed in open fluid.
RIBBON = 1.0, 0.01, 0.1  # Length, thickness and width [m].
LINKS = 1, 2, 5, 10, 20, 40


def sucker_brauer(reynolds: np.ndarray) -> np.ndarray:
    """Return their fit to the measured Cd of endless cylinders."""
    dip = 4e-4 * reynolds / (1.0 + 3.64e-7 * reynolds**2)
    return 1.18 + 6.8 / reynolds**0.89 + 1.96 / np.sqrt(reynolds) - dip


def tirado(aspect: np.ndarray) -> np.ndarray:
    """Return a rod's creeping drag over mu U L: a row along the flow, and a row across it."""
    along = np.log(aspect) - 0.207 + 0.980 / aspect - 0.133 / aspect**2
    across = np.log(aspect) + 0.839 + 0.185 / aspect + 0.233 / aspect**2
    return np.array([2.0 * np.pi / along, 4.0 * np.pi / across])


def steady_drag(sim: hydro.Controller, body: int, velocity: Sequence[float]) -> float:
    p.resetBaseVelocity(body, velocity, (0, 0, 0), sim.client)
    report = sim.report(body)
    return -float((report.force - report.components["buoyancy"][0]) @ velocity / np.linalg.norm(velocity))


def rod_drags(forces: tuple, water: hydro.Water, aspect: float, velocities: Sequence) -> np.ndarray:
    """Return the drag of a cylinder 1 cm across, which lies along z, at each velocity."""
    with basin(water, 1 / 240) as sim:
        shape = p.createCollisionShape(
            p.GEOM_CYLINDER, radius=0.005, height=0.01 * aspect, physicsClientId=sim.client
        )
        body = p.createMultiBody(1e-4, shape, -1, DEEP, physicsClientId=sim.client)
        sim.add(body, forces=forces)
        return np.array([steady_drag(sim, body, velocity) for velocity in velocities])


def cylinder_cd(forces: tuple, aspect: float, reynolds: np.ndarray) -> np.ndarray:
    speeds = reynolds * 1e-4
    drags = rod_drags(forces, hydro.Water(), aspect, [(speed, 0, 0) for speed in speeds])
    return drags / (0.5 * DENSITY * speeds**2 * 1e-4 * aspect)


def creeping_rod(forces: tuple, aspect: float) -> np.ndarray:
    """Return the same as `tirado`, in a fluid of 1 Pa s."""
    water, speed = hydro.Water(kinematic_viscosity=1e-3), 1e-4
    return rod_drags(forces, water, aspect, [(0, 0, speed), (speed, 0, 0)]) / (speed * 0.01 * aspect)


def settling_speed(forces: tuple, density: float, viscosity: float) -> float:
    """Return the speed of ten Cate's sphere after its fall of 0.11 m."""
    with basin(hydro.Water(density=density, kinematic_viscosity=viscosity / density), 1 / 480) as sim:
        shape = p.createCollisionShape(p.GEOM_SPHERE, radius=0.0075, physicsClientId=sim.client)
        body = p.createMultiBody(1120 * np.pi / 6 * 0.015**3, shape, -1, DEEP, physicsClientId=sim.client)
        sim.add(body, forces=forces)
        while p.getBasePositionAndOrientation(body, sim.client)[0][2] > DEEP[2] - 0.11:
            sim.step()
        return -p.getBaseVelocity(body, sim.client)[0][2]


def ribbon(sim: hydro.Controller, size: Sequence[float], links: int, gap: float = 0.0) -> int:
    """Make a neutral box of this size, cut along x into links whose motors hold it straight."""
    pitch, more, upright = size[0] / links, links - 1, (0, 0, 0, 1)
    half = 0.5 * (pitch - gap), 0.5 * size[1], 0.5 * size[2]
    shape = p.createCollisionShape(p.GEOM_BOX, halfExtents=half, physicsClientId=sim.client)
    mass = 8 * DENSITY * np.prod(half)
    body = p.createMultiBody(
        mass, shape, -1, DEEP, upright, (0, 0, 0), upright, [mass] * more, [shape] * more, [-1] * more,
        [(-pitch, 0, 0)] * more, [upright] * more, [(0, 0, 0)] * more, [upright] * more, list(range(more)),
        [p.JOINT_REVOLUTE] * more, [(0, 0, 1)] * more, physicsClientId=sim.client,
    )  # fmt: skip
    for joint in range(more):
        p.setJointMotorControl2(body, joint, p.POSITION_CONTROL, 0.0, force=1e4, physicsClientId=sim.client)
    return body


def ribbon_cd(forces: tuple, links: int) -> float:
    with basin(hydro.Water(), 1 / 240) as sim:
        body = ribbon(sim, RIBBON, links)
        sim.add(body, forces=forces)
        return steady_drag(sim, body, (0, 0.5, 0)) / (0.5 * DENSITY * 0.5**2 * RIBBON[0] * RIBBON[2])


def morison_cd(sim: hydro.Controller, body: int, speed: float, steps: int, area: float) -> float:
    """Return Morison's Cd in the second cycle of a forced oscillation along y."""
    carriage, phases, pushes = sim.hold(body), 2 * np.pi * np.arange(1, 2 * steps + 1) / steps, []
    for phase in phases:
        carriage.velocity = (0, speed * np.sin(phase), 0)
        sim.step()
        pushes.append(carriage.force[1])
    in_phase = 2 * np.mean((pushes * np.sin(phases - np.pi / steps))[steps:])
    return float(in_phase * 3 * np.pi / 8 / (0.5 * DENSITY * speed**2 * area))


def plate_cd(forces: tuple, kc: float, links: int = 1) -> float:
    """Of a plate 20 widths long and 2% of one thick."""
    period, steps, width = 2.0, 200, 0.1
    with basin(hydro.Water(), period / steps) as sim:
        body = ribbon(sim, (20 * width, 0.02 * width, width), links)
        sim.add(body, forces=forces)
        return morison_cd(sim, body, kc * width / period, steps, 20 * width**2)


def run(data: Path, forces: tuple) -> list[Comparison]:
    warnings.filterwarnings("ignore", ".*will sink", hydro.HydroWarning)
    forces = tuple(each for each in forces if not isinstance(each, hydro.Radiation))  # No waves so deep.
    spheres = table(data / "settling_sphere" / "ten_cate.csv")
    lengths = table(data / "drag_coefficients" / "cylinder_finite_length_factor.csv")
    aspects, factors = lengths["length_over_diameter"], lengths["factor_subcritical"]
    powers, rods, kcs = (
        np.linspace(1, 5, 17),
        np.array([2.0, 5, 10, 20, 30]),
        np.array([2.0, 4, 8, 16, 32, 100]),
    )
    creeping = np.transpose([creeping_rod(forces, aspect) for aspect in rods])
    ribbons = [ribbon_cd(forces, links) for links in LINKS]
    settling = [settling_speed(forces, row["fluid_density"], row["dynamic_viscosity"]) for row in spheres]
    rod_source, rod_labels = "Tirado and Garcia de la Torre (1979)", ("length / diameter", "drag / (mu U L)")
    curves = (
        ("A cylinder 250 diameters long", "Sucker and Brauer (1975), a fit", ("log10 Re", "Cd"),
         powers, sucker_brauer(10**powers), cylinder_cd(forces, 250, 10**powers), 0.15),
        ("Cylinders 2 to 100 diameters long, at Re 5e4", "DNV-RP-C205", ("length / diameter", "Cd"),
         aspects, 1.2 * factors, [cylinder_cd(forces, each, np.array([5e4]))[0] for each in aspects], 0.15),
        ("Settling spheres, less 5% for the walls", "ten Cate et al. (2002)", ("Re", "speed [m/s]"),
         spheres["Re"], spheres["greatest_speed"], WALLS * np.array(settling), 0.1),
        ("Rods in creeping flow, along", rod_source, rod_labels, rods, tirado(rods)[0], creeping[0], 0.25),
        ("Rods in creeping flow, across", rod_source, rod_labels, rods, tirado(rods)[1], creeping[1], 0.25),
        ("Oscillating plate", "Luhar and Nepf (2016), a fit", ("KC", "Cd"),
         kcs, 10 / np.cbrt(kcs), [plate_cd(forces, kc) for kc in kcs], 0.3),
        ("A ribbon in 1 to 40 hinged links: cross-flow drag", "the ribbon in one piece", ("links", "Cd"),
         LINKS, np.full(len(LINKS), ribbons[0]), ribbons, 0.1),
    )  # fmt: skip
    return [
        Comparison(
            title,
            source,
            *labels,
            (x, wanted),
            (x, found),
            "greatest relative error",
            float(np.abs(found / wanted - 1.0).max()),
            target,
        )
        for title, source, labels, x, wanted, found, target in curves
    ]
