"""In a deformable world PyBullet applies a rigid body's external force twice. Multibodies get it once."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pybullet as p

from pybullet_hydro.bullet.api.hook import original
from pybullet_hydro.bullet.api.quiet import quietly
from pybullet_hydro.bullet.api.signals import HeldSignals
from pybullet_hydro.bullet.world.body import TrackedBody
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.engine.tables.records import Output

_TETRAHEDRON = """# vtk DataFile Version 2.0
probe
ASCII
DATASET UNSTRUCTURED_GRID
POINTS 4 double
0 0 0
1 0 0
0 1 0
0 0 1

CELLS 1 5
4 0 1 2 3

CELL_TYPES 1
10
"""


class Doubling:
    """The bodies of one packing whose forces act twice."""

    def __init__(self, client: int) -> None:
        self._client = client
        self._answer: bool | None = None
        self.bodies: list[int] = []

    def change(self, gone: Sequence[int], added: Sequence[TrackedBody]) -> None:
        rigid = [each for each in added if each.is_rigid]
        # A world changes its kind only in `resetSimulation`, which no body outlives.
        answer = next((each.feels_twice for each in rigid if each.feels_twice is not None), self._answer)
        if rigid and answer is None:
            answer = _is_deformable(self._client)
        for tracked in rigid:
            tracked.feels_twice = answer
        self._answer = answer
        self.bodies = [body for body in self.bodies if body not in gone] + [k.body for k in rigid if answer]

    def halve(self, output: Table[Output]) -> None:
        output["wrench"][np.isin(output["bullet_id"][:, 0], self.bodies)] *= 0.5


def _is_deformable(client: int) -> bool:
    """PyBullet does not tell its world's kind, but only a deformable one can load a mesh of tetrahedra."""
    with tempfile.TemporaryDirectory() as folder, HeldSignals():
        path = Path(folder, "probe.vtk")
        path.write_text(_TETRAHEDRON)
        try:
            probe = quietly(p.loadSoftBody, str(path), physicsClientId=client)
        except p.error:
            return False
        original("removeBody")(probe, client)
        return True
