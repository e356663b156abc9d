"""What the engine does to a hull without `Radiation`, which must not be counted twice."""

import math

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.records import table
from pybullet_hydro.engine.loads.hull import FIT_TO_MEAN
from pybullet_hydro.engine.packing.body_rows import BodyTables
from pybullet_hydro.engine.packing.fluid_set import FluidSet
from pybullet_hydro.engine.packing.hull_groups import PartPlan
from pybullet_hydro.engine.packing.hull_mesh import HullSurface
from pybullet_hydro.engine.packing.settings import Settings
from pybullet_hydro.engine.packing.tree import Tree, TreeLink
from pybullet_hydro.engine.packing.world import PackedWorld
from pybullet_hydro.engine.tables.records import Clock
from pybullet_hydro.fluids.water import Water
from pybullet_hydro.geometry.transform import IDENTITY, Transform, quaternion_of
from pybullet_hydro.radiation.incident import Complex, Incident
from pybullet_hydro.radiation.panels import Panels


class Probe:
    """A hull at rest in calm water of unit density. `frame` is the level one, in the hull's own."""

    def __init__(self, surface: HullSurface, frame: Transform) -> None:
        tree = Tree([TreeLink(-1, (), IDENTITY, IDENTITY)], [(1.0, (1.0, 1.0, 1.0))])
        tables = BodyTables(0, tree, [PartPlan(0, frozenset({0}), surface, Settings(models=()))], math.inf)
        clock = table(1, Clock)
        clock["gravity"] = clock["step"] = clock["last_step"] = clock["bullet_substeps"] = 1
        packed = PackedWorld(clock, [tables], [[]], np.zeros(0))
        packed.fill([FluidSet.of([Water(density=1.0)], None, "z", has_own_clock=False)], "z")
        pose = Transform(surface.axes, surface.hull.centroid).after(frame).inverse()
        packed.tables.readings[:7] = *pose.offset, *quaternion_of(pose.rotation)
        packed.evaluate(0)
        part = tables.parts[0]
        self.added_mass: Floats = part["mesh_mass"][:, :6].copy()
        self.volume, self.waterplane = float(part["wet_volume"]), float(part["waterplane"][0])
        self.surface_inertia: Floats = np.diag(np.append(np.ones(3), part["gyration"]))


def fitted_motion(panels: Panels, waves: Incident, surface_inertia: Floats) -> Complex:
    """Return the rigid motion that the engine finds for the water in each heading, (heading, 6)."""
    weighted, prior = panels.motions.T * panels.areas, FIT_TO_MEAN * panels.areas.sum() * surface_inertia
    flux = weighted @ waves.normal_velocity.T + prior[:, :3] @ waves.mean_velocity.T
    return np.linalg.solve(weighted @ panels.motions + prior, flux).T
