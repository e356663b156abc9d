"""The environments' own vehicles. A step costs in proportion to a hull's triangles, so theirs have few."""

import functools
import itertools
from typing import TYPE_CHECKING

import numpy as np
import pybullet as p

import pybullet_hydro as hydro
from pybullet_hydro import vehicles
from pybullet_hydro.vehicles import fittings as f

if TYPE_CHECKING:
    from trimesh import Trimesh

_MASS, _TRACK, _SCREW = 60.0, 0.22, (-0.95, -0.2)  # A thruster's y; its x and z.
# Stations: x, half the beam at the chine and at the deck, and the z of the keel, the chine and the deck.
_LINES = np.array([
    (-1.0, 0.215, 0.25, -0.08, -0.05, 0.14), (-0.4, 0.235, 0.31, -0.125, -0.085, 0.135),
    (0.2, 0.225, 0.31, -0.135, -0.065, 0.15), (0.6, 0.14, 0.22, -0.115, -0.005, 0.18),
    (0.85, 0.055, 0.1, -0.05, 0.07, 0.2), (1.0, 0.005, 0.01, 0.07, 0.14, 0.215),
])  # fmt: skip
# A fish's sections: an x, a half width and a half height. Each link's origin is the joint ahead of it, and
# the head's is the waist. The tail is a plate, with an x and a half height for each edge.
_FISH_HEAD = (0.5, 0.01, 0.015), (0.4, 0.06, 0.085), (0.2, 0.082, 0.122), (0.0, 0.075, 0.115)
_FISH_TRUNK = (0.0, 0.075, 0.115), (-0.14, 0.052, 0.085), (-0.3, 0.012, 0.038)
_FISH_TAIL = (0.0, 0.036), (-0.2, 0.15)
_FISH_TRIM = 0.999  # Its links overlap a little as it bends, so it is made lighter than they are apart.
_FISH_KEEL = 0.05  # Its centres of mass lie this far under its axis, lest hard strokes capsize it [m].


def boat(sim: hydro.Controller) -> vehicles.Vehicle:
    """Launch a 2 m, 60 kg hard-chine survey boat with two thrusters. All its drag comes from its mesh."""
    hull, visual = _boat_meshes()
    # Radii of gyration of 0.35 beams and a quarter of the length, as is usual for small craft.
    inertia = _MASS * np.array([0.22, 0.5, 0.5]) ** 2
    body = hydro.spawn(
        hull, mass=_MASS, center_of_mass=(-0.19, 0, -0.02), inertia=inertia, visual=visual, client=sim.client
    )
    for name, y in (("port", _TRACK), ("starboard", -_TRACK)):
        thruster = hydro.Thruster(
            position=(_SCREW[0], y, _SCREW[1]),
            direction=(1, 0, 0),
            max_thrust=90.0,
            max_reverse_thrust=65.0,
            lag=0.1,
            diameter=0.12,
        )
        sim.mount(body, thruster, name=name)
    sim.mount(body, hydro.Foil(position=(-0.75, 0, -0.2), chord=0.25, span=0.2, max_angle=0), name="skeg")
    return vehicles.Vehicle(sim, body, length=2.0)


def rov(sim: hydro.Controller) -> vehicles.Vehicle:
    """Launch `bluerov2`. Its volume, drag and added mass are published, so a box can take the waves."""
    vehicle = vehicles.bluerov2(sim)
    sim.add(vehicle.body, **vehicle.settings, mesh=_rov_hull())
    return vehicle


def tethered_rov(sim: hydro.Controller) -> vehicles.Vehicle:
    """Launch `rov` with jaws under its belly, on 10 m of neutral tether from the surface over its start."""
    plain = rov(sim)
    tether = hydro.Mooring(
        anchor=(0, 0, 0),
        fairlead=(-0.2, 0, 0.02),
        length=10.0,
        weight=0.0,
        stiffness=1e4,
        diameter=0.0076,
        nodes=8,
    )
    sim.mount(plain.body, tether, name="tether")
    gripper = vehicles.Gripper(position=(0.0, 0.0, -0.28), reach=0.12)
    return vehicles.Vehicle(sim, plain.body, gripper=gripper, length=plain.length, settings=plain.settings)


def fish(sim: hydro.Controller) -> vehicles.Vehicle:
    """Launch a 1 m fish with a servo at its waist and at its tail. Its thrust comes from its shape alone."""
    client, density, masses, moments, shapes, looks, centers = (
        sim.client,
        sim.waters[0].density,
        [],
        [],
        [],
        [],
        [],
    )
    for mesh, color in _fish_links():
        corners, skin = mesh.vertices.tolist(), mesh.smooth_shaded
        masses.append(_FISH_TRIM * density * mesh.volume)
        moments.append((density * np.diag(mesh.moment_inertia)).tolist())
        centers.append((mesh.center_mass[0], 0.0, -_FISH_KEEL))
        shapes.append(p.createCollisionShape(p.GEOM_MESH, vertices=corners, physicsClientId=client))
        surface = {"vertices": skin.vertices.tolist(), "normals": skin.vertex_normals.tolist()}
        looks.append(
            p.createVisualShape(
                p.GEOM_MESH,
                **surface,
                indices=skin.faces.ravel().tolist(),
                rgbaColor=color,
                physicsClientId=client,
            )
        )
    body = p.createMultiBody(
        masses[0],
        shapes[0],
        looks[0],
        basePosition=(0, 0, -1.5),
        baseInertialFramePosition=centers[0],
        linkMasses=masses[1:],
        linkCollisionShapeIndices=shapes[1:],
        linkVisualShapeIndices=looks[1:],
        linkPositions=[(0, 0, 0), (_FISH_TRUNK[-1][0], 0, 0)],
        linkOrientations=[(0, 0, 0, 1)] * 2,
        linkInertialFramePositions=centers[1:],
        linkInertialFrameOrientations=[(0, 0, 0, 1)] * 2,
        linkParentIndices=[0, 1],
        linkJointTypes=[p.JOINT_REVOLUTE] * 2,
        linkJointAxis=[(0, 0, 1)] * 2,
        physicsClientId=client,
    )
    for link, inertia in enumerate(moments, start=-1):
        p.changeDynamics(body, link, localInertiaDiagonal=inertia, physicsClientId=client)
    motors = [
        vehicles.Motor(joint, name=name, range=(-0.6, 0.6), max_force=10.0, max_speed=4.0)
        for joint, name in enumerate(("waist", "tail"))
    ]
    return vehicles.Vehicle(sim, body, motors=motors, length=1.0)


def auv(sim: hydro.Controller) -> vehicles.Vehicle:
    """Launch `remus100`, likewise with a six-sided hull."""
    vehicle = vehicles.remus100(sim)
    sim.add(vehicle.body, **vehicle.settings, mesh=_auv_hull())
    return vehicle


@functools.cache
def _fish_links() -> list[tuple["Trimesh", tuple[float, ...]]]:
    import trimesh

    turn = np.linspace(0.0, 2.0 * np.pi, 8, endpoint=False)
    head, trunk = (
        np.vstack(
            [np.column_stack([0 * turn + x, y * np.cos(turn), z * np.sin(turn)]) for x, y, z in sections]
        )
        for sections in (_FISH_HEAD, _FISH_TRUNK)
    )
    tail = [(x, y, side * z) for x, z in _FISH_TAIL for y in (-0.004, 0.004) for side in (-1, 1)]
    colors = (1.0, 0.45, 0.1, 1.0), (1.0, 0.95, 0.85, 1.0), (1.0, 0.3, 0.05, 1.0)
    return list(zip(map(trimesh.convex.convex_hull, (head, trunk, tail)), colors, strict=True))


@functools.cache
def _rov_hull() -> hydro.Hull:
    return hydro.Hull(f.block((0.0, 0.0, -0.04), (0.457, 0.5, 0.254)))


@functools.cache
def _auv_hull() -> hydro.Hull:
    x = np.linspace(-0.88, 0.72, 19)
    radii = 0.095 * np.interp(x, (-0.88, -0.6, -0.3, 0.5, 0.61, 0.72), (0.14, 0.72, 1.0, 1.0, 0.87, 0.3))
    return hydro.Hull(f.round_hull(x, radii, 6))


@functools.cache
def _boat_meshes() -> tuple[hydro.Hull, "Trimesh"]:
    shell = f.banded(_boat_hull(24), [(0.0, f.BLACK)], f.YELLOW)
    screw = (_SCREW[0], _TRACK, _SCREW[1])
    duct = [(-0.04, 0.062), (-0.04, 0.067), (0.04, 0.072), (0.04, 0.062)]
    drive = f.hoop(duct, screw, (1, 0, 0)), f.fin((-0.93, _TRACK, -0.02), (-0.93, _TRACK, -0.14), 0.08, 0.08)
    dome = [(0.0, 0.015), (0.36, 0.015), (0.36, 0.06), (0.39, 0.05), (0.4, 0.02)]
    visual = [
        shell,
        f.both_sides(f.paint(f.BLACK, *drive), f.paint(f.SILVER, f.screw(screw, 0.12))),
        f.paint(f.BLACK, f.fin((-0.75, 0, -0.09), (-0.77, 0, -0.3), 0.28, 0.22, 0.05)),
        f.paint(f.GRAY, f.casing((-0.15, 0, 0.185), (0.9, 0.36, 0.06), taper=0.9)),
        f.paint(f.WHITE, f.lathe(dome, (-0.8, 0, 0.15), (0, 0, 1))),
    ]
    return hydro.Hull(_boat_hull(9)), f.join(visual)


def _boat_hull(intervals: int) -> "Trimesh":
    """Every other line has its points midway, for even triangles that the engine need not split."""
    import trimesh

    even = np.linspace(-1.0, 1.0, intervals + 1)
    odd = np.concatenate([[-1.0], 0.5 * (even[1:] + even[:-1]), [1.0]])
    lines = []
    for index in range(5):
        x, narrow, wide, keel, chine, deck = f.faired(_LINES, odd if index % 2 else even).T
        y, z = (
            (0 * x, keel),
            (narrow, chine),
            (wide, deck),
            (0.5 * wide, deck + 0.02),
            (0 * x, deck + 0.025),
        )[index]
        lines.append(np.column_stack([x, y, z]))
    triangles = []
    for lower, upper in itertools.pairwise(lines):
        i = j = 0
        while i + j < len(lower) + len(upper) - 2:
            is_lower_next = j == len(upper) - 1 or (
                i < len(lower) - 1 and lower[i, 0] + lower[i + 1, 0] < upper[j, 0] + upper[j + 1, 0]
            )
            triangles.append((lower[i], upper[j], lower[i + 1] if is_lower_next else upper[j + 1]))
            i, j = i + is_lower_next, j + (not is_lower_next)
        for end, order in ((0, 1), (-1, -1)):
            hub = 0.4 * lines[0][end] + 0.6 * lines[-1][end]
            triangles.append((lower[end], hub, upper[end])[::order])
    port = trimesh.Trimesh(**trimesh.triangles.to_kwargs(np.array(triangles)))
    return f.both_sides(port).process()
