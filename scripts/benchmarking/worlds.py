"""The worlds that are timed, and the call floor: the PyBullet calls that any force plugin must make."""

import contextlib
import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pybullet as p
import trimesh

import pybullet_hydro as hydro
from benchmarking.timing import Loop

RADIUS = 0.5
HEIGHT = 0.05  # Of a floater's centre [m].
CALM = hydro.Water()
# Taken before the hook wraps them, which would make the floor dearer. It cannot reach into a tuple.
_UNWRAPPED = p.stepSimulation, p.applyExternalForce, p.applyExternalTorque


@dataclass(frozen=True)
class Case:
    build: Callable[[int], list[int]]
    water: hydro.Water = CALM
    thrusters: int = 0  # On each body.
    is_moored: bool = False  # The first body is, by a chain.


def sea(components: int) -> hydro.Water:
    return hydro.Water(hydro.Waves.jonswap(1.0, 6.0, spreading=10, components=components))


def icosphere(subdivisions: int) -> trimesh.Trimesh:
    return trimesh.creation.icosphere(subdivisions, RADIUS)


def even_ball(triangles: int) -> trimesh.Trimesh:
    """Return a ball of any even number of like triangles: the convex hull of a Fibonacci spiral."""
    count = triangles // 2 + 2
    z, turn = 1 - (2 * np.arange(count) + 1) / count, np.pi * (3 - 5**0.5) * np.arange(count)
    ring = np.sqrt(1 - z**2)
    return trimesh.convex.convex_hull(RADIUS * np.column_stack([ring * np.cos(turn), ring * np.sin(turn), z]))


def spawn_copy(hull: hydro.Hull, index: int, client: int, height: float = HEIGHT) -> int:
    place = (3.0 * (index % 32), 3.0 * (index // 32), height)
    return hydro.spawn(hull, mass=500 * hull.volume, position=place, client=client)


def copies(count: int, mesh: trimesh.Trimesh, height: float = HEIGHT) -> Callable[[int], list[int]]:
    """Return a builder of bodies that float half wet. They bob, drift and spin, so every force acts."""

    def build(client: int) -> list[int]:
        hull = hydro.Hull(mesh, max_triangles=None)
        return [spawn_copy(hull, index, client, height) for index in range(count)]

    return build


def spheres(count: int, subdivisions: int, height: float = HEIGHT) -> Callable[[int], list[int]]:
    return copies(count, icosphere(subdivisions), height)


def snake(client: int) -> list[int]:
    """Return a neutral robot of a base and twelve links, deep down, its motors holding a pose."""
    shape = p.createCollisionShape(p.GEOM_BOX, halfExtents=(0.1, 0.05, 0.05), physicsClientId=client)
    count, zero, upright = 12, (0, 0, 0), (0, 0, 0, 1)
    body = p.createMultiBody(
        2.0, shape, -1, (0, 0, -50),
        linkMasses=[2.0] * count, linkCollisionShapeIndices=[shape] * count,
        linkVisualShapeIndices=[-1] * count,
        linkPositions=[(0.22, 0, 0)] * count, linkOrientations=[upright] * count,
        linkInertialFramePositions=[zero] * count, linkInertialFrameOrientations=[upright] * count,
        linkParentIndices=range(count), linkJointTypes=[p.JOINT_REVOLUTE] * count,
        linkJointAxis=[(0, 0, 1)] * count, physicsClientId=client,
    )  # fmt: skip
    targets = 0.3 * np.sin(np.arange(count))
    p.setJointMotorControlArray(body, range(count), p.POSITION_CONTROL, targets, physicsClientId=client)
    return [body]


def new_world(case: Case) -> tuple[int, Callable[[], None], list[int]]:
    """Return a client, a function that puts its bodies back to their start, and the bodies."""
    client = p.connect(p.DIRECT)
    p.setGravity(0, 0, -9.81, client)
    bodies = case.build(client)
    starts = [p.getBasePositionAndOrientation(body, client) for body in bodies]

    places = np.array([place for place, _ in starts])
    places[:, 2] += case.water.height(places, 0.0)

    def restart() -> None:
        for body, place, (_, orientation) in zip(bodies, places.tolist(), starts, strict=True):
            p.resetBasePositionAndOrientation(body, place, orientation, client)
            p.resetBaseVelocity(body, (0.3, 0.1, 0.0), (0.1, 0.2, 0.1), client)

    return client, restart, bodies


def floor_loop(client: int, bodies: list[int]) -> Callable[[int], None]:
    (step, push, twist), pose_of, velocity_of = _UNWRAPPED, p.getBasePositionAndOrientation, p.getBaseVelocity
    frame, zero = p.LINK_FRAME, (0.0, 0.0, 0.0)
    links = list(range(p.getNumJoints(bodies[0], client)))
    lift = (0.0, 0.0, 9.81 * p.getDynamicsInfo(bodies[0], -1, client)[0])

    def loop(steps: int) -> None:
        for _ in range(steps):
            for body in bodies:
                pose_of(body, client)
                velocity_of(body, client)
                push(body, -1, lift, zero, frame, client)
                twist(body, -1, zero, frame, client)
                if links:
                    p.getLinkStates(body, links, 1, 1, client)
                    for link in links:
                        push(body, link, lift, zero, frame, client)
                        twist(body, link, zero, frame, client)
            step(client)

    return loop


@contextlib.contextmanager
def without_water(case: Case) -> Iterator[Loop]:
    client, restart, bodies = new_world(case)
    try:
        yield Loop(floor_loop(client, bodies), restart)
    finally:
        p.disconnect(client)


@contextlib.contextmanager
def with_water(case: Case) -> Iterator[Loop]:
    client, restart, bodies = new_world(case)

    def run(steps: int) -> None:
        for _ in range(steps):
            p.stepSimulation(client)

    def rewind() -> None:
        restart()
        sim.time = 0.0
        run(int(case.is_moored))  # The line is laid out anew.

    try:
        with hydro.attach(case.water, client=client) as sim:
            angles = np.linspace(0, 2 * np.pi, case.thrusters, endpoint=False)
            for body, angle in itertools.product(bodies, angles):
                out = np.array([np.cos(angle), np.sin(angle), 0.0])
                place = {"position": RADIUS * out - (0, 0, 0.3), "direction": out}
                sim.mount(body, hydro.Thruster(**place, max_thrust=50, lag=0.1, diameter=0.08)).command = 0.5
            if case.is_moored:
                chain = {"length": 30, "weight": 19, "stiffness": 8.5e6, "diameter": 0.018}
                sim.mount(bodies[0], hydro.Mooring(anchor=(-22, 0, -10), **chain))
            run(2)
            yield Loop(run, rewind)
    finally:
        p.disconnect(client)
