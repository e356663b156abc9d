"""Bodies that are gone leave no meshes behind."""

import gc
import sys
import weakref

import pybullet as p
import trimesh

import pybullet_hydro as hydro
from pybullet_hydro.core.cache.memory import Memo
from pybullet_hydro.engine.packing import hull_mesh


def test_spawning_again_and_again_leaks_no_copy_of_the_mesh(tank):
    water, hull = tank(), hydro.Hull(trimesh.creation.icosphere(2))

    def blocks_after_spawning():
        water.call(p.removeBody, water.hull(hull, 1.0))
        gc.collect()
        return sys.getallocatedblocks()

    counts = [blocks_after_spawning() for _ in range(3)]
    assert counts[2] - counts[1] < len(hull.mesh.vertices)


def test_the_split_meshes_of_bodies_that_are_gone_do_not_pile_up(tank, monkeypatch):
    monkeypatch.setattr(hull_mesh, "_recent", Memo(lambda mesh: 100, most=350))
    water, made = tank(), weakref.WeakSet()
    for k in range(8):
        box = water.box((1, 1, 1.0123 + k), 100, added_mass=None)
        water.sim.step()
        made.update(water.sim._world.registry.bodies[box].tables.meshes)
        water.call(p.removeBody, box)
    water.sim.step()
    gc.collect()
    assert len(made) == 2
