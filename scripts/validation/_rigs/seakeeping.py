"""A wave basin for the seakeeping cases."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pybullet as p
import trimesh

import pybullet_hydro as hydro


@contextlib.contextmanager
def basin(water: hydro.Water, step: float, gravity: float = 9.81) -> Iterator[hydro.Controller]:
    client = p.connect(p.DIRECT)
    try:
        p.setGravity(0, 0, -gravity, client)
        p.setTimeStep(step, client)
        with hydro.attach(water, client=client) as sim:
            yield sim
    finally:
        p.disconnect(client)


def record(sim: hydro.Controller, steps: int, watch: Callable[[], object]) -> np.ndarray:
    """Return what `watch` gives after each of PyBullet's steps."""
    seen = []
    for _ in range(steps):
        p.stepSimulation(sim.client)
        seen.append(watch())
    return np.array(seen)


def sphere(radius: float) -> trimesh.Trimesh:
    """Return 1,280 triangles that hold the sphere's volume."""
    mesh = trimesh.creation.icosphere(3)
    return mesh.apply_scale(radius * np.cbrt(4 / 3 * np.pi / mesh.volume))


def harmonic(times: np.ndarray, values: np.ndarray, omega: float) -> np.ndarray:
    """Return the complex amplitude of exp(-i omega t) in each column, beside its mean and its trend."""
    basis = np.column_stack([np.cos(omega * times), np.sin(omega * times), np.ones_like(times), times])
    cosine, sine = np.linalg.lstsq(basis, values, rcond=None)[0][:2]
    return cosine + 1j * sine


def table(path: Path) -> np.ndarray:
    return np.genfromtxt(path, delimiter=",", names=True)
