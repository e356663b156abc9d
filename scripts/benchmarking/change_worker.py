"""A process that times changes to a world for one checkout. It uses only the public API.

Each line that it reads names a change, and it answers with the CPU seconds that took.
"""

import functools
import os
import sys
import tempfile
import time
import warnings
from collections.abc import Callable

import numpy as np
import pybullet as p
import pybullet_data

import pybullet_hydro as hydro

CROWD = 1000
_random = np.random.default_rng(0)


def _seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def _episode(make: Callable[[], object]) -> None:
    p.resetSimulation()
    p.setGravity(0, 0, -9.81)
    make()
    p.stepSimulation()


def _primitive(kind: int) -> None:
    x, y, z = _random.uniform(0.15, 0.3, 3)
    p.createMultiBody(20, p.createCollisionShape(kind, halfExtents=(x, y, z), radius=x, height=3 * y))


def _robot(name: str, scale: float = 1.0) -> None:
    p.loadURDF(f"{pybullet_data.getDataPath()}/{name}", globalScaling=scale)


def _mesh(name: str) -> None:
    p.createMultiBody(
        1, p.createCollisionShape(p.GEOM_MESH, fileName=f"{pybullet_data.getDataPath()}/{name}")
    )


_EPISODES: dict[str, Callable[[str], object]] = {
    "box": lambda _: _primitive(p.GEOM_BOX),
    "cylinder": lambda _: _primitive(p.GEOM_CYLINDER),
    "scaled": lambda name: _robot(name, _random.uniform(0.9, 1.1)),
    "robot": _robot,
    "mesh": _mesh,
}


@functools.cache
def _crowd() -> tuple[hydro.Controller, int]:
    """Return its water and its bodies' shape."""
    client = p.connect(p.DIRECT)
    p.setGravity(0, 0, -9.81, client)
    sim = hydro.attach(client=client)
    shape = p.createCollisionShape(p.GEOM_BOX, halfExtents=(0.2, 0.2, 0.1), physicsClientId=client)
    for k in range(CROWD):
        p.createMultiBody(8, shape, basePosition=(k % 40, k // 40, 0), physicsClientId=client)
    for _ in range(10):
        p.stepSimulation(client)
    return sim, shape


def _in_crowd(change: str) -> float:
    """Return the mean over some steps, each after that change to one body."""
    (sim, shape), bodies = _crowd(), _random.integers(CROWD, size=5).tolist()

    def work() -> None:
        for body in bodies:
            if change == "replace":
                p.removeBody(body, sim.client)
                p.createMultiBody(
                    8, shape, basePosition=(body % 40, body // 40, 0), physicsClientId=sim.client
                )
            elif change == "forces":
                sim.add(body, forces=hydro.DEFAULT_FORCES[:-1])
            elif change == "water":
                sim.add(body, waters=hydro.Water(density=_random.uniform(1000, 1025)))
            p.stepSimulation(sim.client)

    return _seconds(work) / len(bodies)


def main() -> None:
    warnings.simplefilter("ignore")
    with open(os.dup(1), "w", buffering=1) as answers, tempfile.TemporaryDirectory() as empty:
        os.dup2(2, 1)  # PyBullet prints from C.
        p.connect(p.DIRECT)
        hydro.attach()
        for line in sys.stdin:
            kind, _, name = line.strip().partition(" ")
            if kind == "crowd":
                print(_in_crowd(name), file=answers)
            elif kind == "forget":  # From here on the disk holds no shape. The kernels are loaded by now.
                os.environ["PYBULLET_HYDRO_CACHE"] = empty
                print(0.0, file=answers)
            else:
                make = functools.partial(_EPISODES[kind], name)
                print(_seconds(functools.partial(_episode, make)), file=answers)


if __name__ == "__main__":
    main()
