"""Runs worlds one after another, and measures the memory that they keep."""

import contextlib
import gc
import resource
import sys
import warnings

import pybullet as p

import pybullet_hydro as hydro
from soaking import pool
from soaking.draws import Dice
from soaking.joins import Joins
from soaking.world import Failure, World

MOST_GROWTH = 0.1  # Of the process's peak, as caches fill and the heap fragments.
MOST_BLOCKS = 20  # Records that wait to be swept come and go by 100 in all. A body's take hundreds each.
_clear_caches = getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache  # Renamed in 3.13.


@contextlib.contextmanager
def open_clients():
    """Yield controllers with and without the hook, by that flag. Each serves world after world."""
    sims = {hook: hydro.attach(client=p.connect(p.DIRECT), hook=hook) for hook in (False, True)}
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", hydro.HydroWarning)
            yield sims
    finally:
        for sim in sims.values():
            sim.detach()
            p.disconnect(sim.client)


def run_world(seed, sims, names=pool.ALL, **options):
    """Return the world, and what went wrong in it or None."""
    world = World(seed, sims, names, **options)
    try:
        world.run()
    except (Failure, hydro.HydroError) as error:
        return world, str(error)
    finally:
        world.forget_saved()
    return world, None


def blocks_kept(seed, sims, names=pool.ALL, rounds=8):
    """Play the same round again and again in one world. Return the allocations that each leaves behind."""
    world, counts = World(seed, sims, names), []
    for _ in range(2):  # The first time fills the caches.
        for _ in range(rounds):
            world.dice, world.joins = Dice(seed), Joins(world, seed)
            world.set_step()
            world.set_fluids()
            with contextlib.suppress(Failure):
                world.run()
            while world.members:
                p.removeBody(world.members.pop().body, physicsClientId=world.client)
            world.forget_saved()
            world.sim.step()
            world.log.clear()
        _clear_caches()  # It holds the names of attributes that were looked up.
        gc.collect()
        counts.append(sys.getallocatedblocks())
    return (counts[1] - counts[0]) / rounds


def peak_memory():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
