"""Rafts with a crate on each, against the same bodies floating apart."""

import contextlib
import time
from collections.abc import Callable, Iterator

import pybullet as p

import pybullet_hydro as hydro
from benchmarking.tables import at_most, micros, print_table
from benchmarking.timing import Loop, in_turns
from pybullet_hydro.bullet.api import hook

RAFTS = 50
RAFT, CRATE = (1.5, 1.0, 0.2), (0.25, 0.25, 0.15)  # Half their sides [m].
RAFT_MASS, CRATE_MASS = 200.0, 50.0
_STEPS = 24  # In a batch: enough for one of the steps in which the contacts are always read.


def _build(client: int, is_loaded: bool) -> Callable[[], None]:
    """Return a function that puts the bodies back to their start, a little above their rest."""
    raft, crate = (
        p.createCollisionShape(p.GEOM_BOX, halfExtents=each, physicsClientId=client) for each in (RAFT, CRATE)
    )
    height = RAFT[2] - (RAFT_MASS + CRATE_MASS * is_loaded) / (4000 * RAFT[0] * RAFT[1]) + 0.005
    starts = {}
    for index in range(RAFTS):
        x, y = 5.0 * (index % 8), 6.0 * (index // 8)
        cargo = (x + 0.3, y, height + RAFT[2] + CRATE[2] - 1e-5) if is_loaded else (x, y + 3.0, -0.04)
        for mass, shape, place in ((RAFT_MASS, raft, (x, y, height)), (CRATE_MASS, crate, cargo)):
            starts[p.createMultiBody(mass, shape, -1, place, physicsClientId=client)] = place

    def restart() -> None:
        for body, place in starts.items():
            p.resetBasePositionAndOrientation(body, place, (0, 0, 0, 1), client)

    return restart


@contextlib.contextmanager
def _world(*, is_loaded: bool) -> Iterator[tuple[Loop, list[float]]]:
    """Yield a loop of whole steps, and a list that gains PyBullet's own time for a step of each batch."""
    client, spent = p.connect(p.DIRECT), list[float]()
    p.setGravity(0, 0, -9.81, client)
    restart = _build(client, is_loaded)

    def run(steps: int) -> None:
        own = 0.0
        for _ in range(steps):
            stepper.before_step()
            start = time.perf_counter()
            hook.original("stepSimulation")(client)
            own += time.perf_counter() - start
            stepper.after_step()
        spent.extend([own / steps] * (steps == _STEPS))

    try:
        with hydro.attach(client=client) as sim:
            stepper = sim._stepper
            run(2)
            yield Loop(run, restart), spent
    finally:
        p.disconnect(client)


def run(rounds: int) -> None:
    with _world(is_loaded=False) as apart, _world(is_loaded=True) as loaded:
        costs = [each.wall for each in in_turns([apart[0], loaded[0]], [_STEPS] * 2, rounds)]
    contacts = min(loaded[1]) - min(apart[1])
    ratio = (costs[1] - contacts) / costs[0]
    heads = ["World", "Floating apart", "Loaded", "PyBullet's contacts", "Ratio without those", "At most"]
    row = [f"{RAFTS} rafts, each with a crate", *map(micros, (*costs, contacts))]
    print_table(heads, [[*row, f"{ratio:.2f}", at_most(ratio, 2)]])
