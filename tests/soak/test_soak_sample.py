"""A few of the soak's worlds, on few shapes; scripts/soak.py runs thousands."""

import gc

import pybullet as p
import pytest
import trimesh
from soaking import pool, runs
from soaking.world import World

import pybullet_hydro as hydro
from pybullet_hydro.bullet.api.origins import VisualOrigin

SHAPES = ("rock", "sheet", "paddler")


@pytest.fixture(scope="module")
def sims():
    with runs.open_clients() as made:
        yield made


pytestmark = pytest.mark.filterwarnings("ignore::pybullet_hydro.core.errors.HydroWarning")


def test_worlds_stay_finite_and_gain_no_energy(sims):
    results = {seed: runs.run_world(seed, sims, SHAPES) for seed in range(1, 130, len(pool.SIZES))}
    assert {seed: failure for seed, (_, failure) in results.items() if failure} == {}
    assert sum(world.compared for world, _ in results.values()) > 50


def test_a_push_that_the_ledger_does_not_know_of_is_found(sims, monkeypatch):
    advance = World._advance

    def pushed(world, steps, *seen):
        for _ in range(steps):
            for each in world.members:
                p.applyExternalForce(
                    each.body, -1, (5 * each.mass, 0, 0), (0, 0, 0), p.LINK_FRAME, world.client
                )
            advance(world, 1, *seen)

    monkeypatch.setattr(World, "_advance", pushed)
    failures = [runs.run_world(seed, sims, SHAPES)[1] for seed in range(1, 50, len(pool.SIZES))]
    assert any("energy" in failure for failure in failures if failure)


def test_memory_is_flat(sims):
    assert runs.blocks_kept(6, sims, SHAPES, rounds=6) <= runs.MOST_BLOCKS


def test_a_spawned_hull_leaves_no_mesh_behind(sims):
    sim, hull, counts = sims[True], trimesh.creation.icosphere(2), []
    for _ in range(2):
        for _ in range(40):
            p.removeBody(hydro.spawn(hull, mass=1, client=sim.client), physicsClientId=sim.client)
        gc.collect()
        counts.append(sum(type(each) is VisualOrigin for each in gc.get_objects()))
    assert counts[1] == counts[0]
