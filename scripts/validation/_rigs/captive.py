"""A rotating arm, and the MMG model of a ship whose hull, propeller and rudder were measured."""

import csv
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pybullet as p
import trimesh

import pybullet_hydro as hydro
from validation._rigs.seakeeping import basin

DENSITY, GRAVITY = 1000.0, 9.81
Arm = Callable[[float, float], np.ndarray]


@contextmanager
def rotating_arm(
    mesh: trimesh.Trimesh, length: float, speed: float, forces: tuple, depth: float = 0.0
) -> Iterator[Arm]:
    """Give a function of v / U and r L / U, which returns X, Y and N about the mesh's origin.

    They are the water's forces in the hull's axes, with those of the added mass, over rho U^2 L^2 / 2 and L.
    """
    with basin(hydro.Water(), length / speed / 1000) as sim:
        place = (0, 0, -depth)
        body = hydro.spawn(
            mesh,
            mass=0.5 * DENSITY * mesh.volume,
            center_of_mass=(0, 0, 0),
            position=place,
            client=sim.client,
        )
        sim.add(body, forces=forces)

        def measure(sway: float, turn: float) -> np.ndarray:
            velocity = speed * np.sqrt(1.0 - sway * sway), speed * sway, 0.0
            p.resetBaseVelocity(body, velocity, (0, 0, turn * speed / length), sim.client)
            sim.reset()
            held = sim.hold(body, velocity=velocity)
            held.angular_velocity = 0, 0, turn * speed / length
            for step in range(4):
                held.velocity = turned(turn * (step + 1) / 1000) @ velocity
                sim.step()
            inertial = 0.5 * DENSITY * mesh.volume * np.cross(held.angular_velocity, velocity)
            x, y, _ = inertial - turned(-turn * 3.5 / 1000) @ held.force
            moment = -held.torque[2] / length
            held.release()
            p.resetBasePositionAndOrientation(body, place, (0, 0, 0, 1), sim.client)
            return np.array([x, y, moment]) / (0.5 * DENSITY * speed**2 * length**2)

        yield measure


def turned(yaw: float) -> np.ndarray:
    return np.array([[np.cos(yaw), -np.sin(yaw), 0.0], [np.sin(yaw), np.cos(yaw), 0.0], [0.0, 0.0, 1.0]])


def slopes(arm: Arm, sway: float = 0.01) -> np.ndarray:
    """Return Yv, Nv, Yr and Nr, by central differences."""
    by_sway, by_turn = arm(sway, 0.0) - arm(-sway, 0.0), arm(0.0, 2 * sway) - arm(0.0, -2 * sway)
    return np.append(by_sway[1:] / (2 * sway), by_turn[1:] / (4 * sway))


class Ship:
    """A hull and its coefficients in the MMG standard method (Yasukawa and Yoshimura, 2015), at a length."""

    def __init__(self, folder: Path, length: float) -> None:
        with (folder / "mmg.csv").open() as file:
            self.c = c = {row["name"]: float(row["value"]) for row in csv.DictReader(file)}
        self.length, self.scale = length, length / c["L"]
        self.draft, self.speed = self.scale * c["d"], c["Fn"] * np.sqrt(GRAVITY * length)
        self.mesh = trimesh.load(folder / "hull.stl").apply_scale(self.scale)
        self.statics = hydro.hydrostatics(self.mesh, waterline=0.0, density=DENSITY)
        self.pressure_area = 0.5 * DENSITY * length * self.draft

    def hull_forces(self, v: float, r: float) -> np.ndarray:
        """Return the measured X, Y and N over rho L d U^2 / 2, with the added mass's share."""
        c, powers = self.c, {"v": v, "r": r, "vvv": v**3, "vvr": v * v * r, "vrr": v * r * r, "rrr": r**3}
        x = -c["R0"] + c["Xvv"] * v * v + (c["Xvr"] + c["my"]) * v * r + c["Xrr"] * r * r + c["Xvvvv"] * v**4
        y, n = (sum(c[force + name] * power for name, power in powers.items()) for force in "YN")
        return np.array([x, y - c["mx"] * r * np.sqrt(1.0 - v * v), n])

    def gear(self, motion: np.ndarray, helm: float, revolutions: float) -> np.ndarray:
        """Return the X, Y and N of the measured propeller and rudder, for (u, v, r) amidships [N, N m]."""
        c, (u, v, r) = self.c, motion
        speed, diameter, drift = np.hypot(u, v), self.scale * c["Dp"], np.arctan2(-v, u)
        at_screw, at_rudder = (drift - c[arm] * r * self.length / speed for arm in ("xP", "lR"))
        gain = (1.0 - np.exp(-c["C1"] * abs(at_screw))) * (c["C2plus" if at_screw > 0 else "C2minus"] - 1.0)
        inflow = u * (1.0 - c["wP0"]) * (1.0 + gain)
        advance, covered = inflow / (revolutions * diameter), c["Dp"] / c["HR"]
        thrust = c["k0"] + c["k1"] * advance + c["k2"] * advance**2
        jet = 1.0 + c["kappa"] * (np.sqrt(1.0 + 8.0 * thrust / (np.pi * advance**2)) - 1.0)
        along = c["epsilon"] * inflow * np.sqrt(covered * jet**2 + 1.0 - covered)
        across = speed * c["gamma_plus" if at_rudder > 0 else "gamma_minus"] * at_rudder
        normal = 0.5 * DENSITY * c["AR"] * self.scale**2 * (along**2 + across**2) * c["f_alpha"]
        normal *= np.sin(helm - np.arctan2(across, along))
        pushed = (1.0 - c["tP"]) * DENSITY * revolutions**2 * diameter**4 * thrust
        side = normal * np.cos(helm)
        lever = (0.5 - c["aH"] * c["xH"]) * self.length
        return np.array(
            [pushed - (1.0 - c["tR"]) * normal * np.sin(helm), -(1.0 + c["aH"]) * side, lever * side]
        )
