"""The lift of plates, the thrust of a flapping fin and of a tail, and the added mass of a ribbon in links."""

import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pybullet as p
import trimesh

import pybullet_hydro as hydro
from validation._rigs.seakeeping import basin, table
from validation.comparison import Comparison

DENSITY, DEEP, UPRIGHT = 1000.0, (0.0, 0.0, -50.0), (0.0, 0.0, 0.0, 1.0)
ASPECTS, LINKS = np.array([0.5, 0.75, 1.0, 2.0, 4.0, 8.0]), (1, 2, 5, 10, 20, 40)


def helmbold(aspect: np.ndarray) -> np.ndarray:
    return 2.0 * np.pi * aspect / (2.0 + np.hypot(aspect, 2.0))


def wing(chord: float, span: float, thickness: float = 0.12) -> trimesh.Trimesh:
    """Return a NACA four-digit wing along y, whose origin is a third of its chord behind its nose."""
    x = 0.5 - 0.5 * np.cos(np.linspace(0.0, np.pi, 16))
    z = 5.0 * thickness * (0.2969 * np.sqrt(x) + np.polyval([-0.1036, 0.2843, -0.3516, -0.126, 0.0], x))
    section = [
        (chord * (1 / 3 - along), side * chord * up)
        for along, up in zip(x, z, strict=True)
        for side in (1, -1)
    ]
    return trimesh.convex.convex_hull([(x, y, z) for x, z in section for y in (0.5 * span, -0.5 * span)])


def water_wrench(
    sim: hydro.Controller, body: int, velocity: Sequence[float], spin: Sequence[float] = (0, 0, 0)
) -> np.ndarray:
    """Return the force and torque in a steady motion, less buoyancy."""
    p.resetBaseVelocity(body, velocity, spin, sim.client)
    sim.reset()
    parts = sim.report(body).components
    return np.sum([np.concatenate(each) for name, each in parts.items() if name != "buoyancy"], axis=0)


def plate(forces: tuple, aspect: float) -> tuple[float, float]:
    """Return the lift slope of a plate 2% thick at Re 1e5, and its centre of pressure in chords."""
    chord, speed, angle = 0.2, 0.5, np.radians(1.0)
    with basin(hydro.Water(), 1 / 240) as sim:
        mesh = trimesh.creation.box((chord, chord * aspect, 0.02 * chord))
        body = hydro.spawn(mesh, mass=DENSITY * mesh.volume, position=DEEP, client=sim.client)
        sim.add(body, forces=forces)
        x, _, z, _, moment, _ = water_wrench(sim, body, (speed * np.cos(angle), 0, -speed * np.sin(angle)))
    lift = z * np.cos(angle) + x * np.sin(angle)
    return lift / (0.5 * DENSITY * speed**2 * chord**2 * aspect * angle), 0.5 + moment / (z * chord)


def flapping_thrust(forces: tuple, strouhal: float, *, as_foil: bool) -> float:
    """Return the thrust coefficient of a wing of aspect ratio 6, which heaves and pitches to 20 degrees."""
    chord, span, speed, heave, step = 0.1, 0.6, 0.4, 0.075, 1 / 240
    rate = np.pi * strouhal * speed / heave
    pitch, period = np.arctan(heave * rate / speed) - np.radians(20.0), round(2 * np.pi / rate / step)
    with basin(hydro.Water(), step) as sim:
        mesh, start = wing(chord, span), p.getQuaternionFromEuler((0, -pitch, 0))
        fin = hydro.spawn(
            mesh,
            mass=DENSITY * mesh.volume,
            center_of_mass=(0, 0, 0),
            position=DEEP,
            orientation=start,
            client=sim.client,
        )
        sim.add(fin, forces=() if as_foil else forces)
        if as_foil:
            sim.mount(
                fin, hydro.Foil(position=(chord / 12, 0, 0), chord=chord, span=span, span_axis=(0, 1, 0))
            )
        carriage, thrusts = sim.hold(fin, velocity=(speed, 0, 0)), []
        for phase in rate * step * (np.arange(2 * period) + 0.5):
            carriage.velocity = speed, 0, heave * rate * np.cos(phase)
            carriage.angular_velocity = 0, pitch * rate * np.sin(phase), 0
            sim.step()
            thrusts.append(-carriage.force[0])
    return float(np.mean(thrusts[period:])) / (0.5 * DENSITY * speed**2 * chord * span)


def chain(
    sim: hydro.Controller, base: tuple[float, int], links: Sequence[tuple[float, int, float, float]]
) -> int:
    """Return a body whose links follow each other astern, hinged about z.

    The base is a mass and a shape. A link also has the x of its joint on the link before, and of its centre.
    """
    count = len(links)
    masses, shapes, joints, centers = zip(*links, strict=True) if links else ((), (), (), ())
    return p.createMultiBody(
        *base,
        basePosition=DEEP,
        linkMasses=masses,
        linkCollisionShapeIndices=shapes,
        linkVisualShapeIndices=[-1] * count,
        linkPositions=[(x, 0, 0) for x in joints],
        linkOrientations=[UPRIGHT] * count,
        linkInertialFramePositions=[(x, 0, 0) for x in centers],
        linkInertialFrameOrientations=[UPRIGHT] * count,
        linkParentIndices=list(range(count)),
        linkJointTypes=[p.JOINT_REVOLUTE] * count,
        linkJointAxis=[(0, 0, 1)] * count,
        physicsClientId=sim.client,
    )


def box(sim: hydro.Controller, extents: Sequence[float], x: float = 0.0) -> int:
    return p.createCollisionShape(
        p.GEOM_BOX,
        halfExtents=np.divide(extents, 2),
        collisionFramePosition=(x, 0, 0),
        physicsClientId=sim.client,
    )


def tail_thrust(forces: tuple, swing: float) -> float:
    """Return the mean thrust of a square fin, hinged at its nose and beating from rest, over Lighthill's."""
    side, thrusts = 0.1, []
    with basin(hydro.Water(), 1 / 240) as sim:
        body = chain(sim, (0.0, -1), [(0.04, box(sim, (side, 0.004, side), -side / 2), 0.0, -side / 2)])
        sim.add(body, forces=forces)
        for _ in range(480):
            angle = swing * np.sin(2 * np.pi * sim.time)
            p.setJointMotorControl2(body, 0, p.POSITION_CONTROL, angle, force=5, physicsClientId=sim.client)
            sim.step()
            thrusts.append(sim.report(body, 0).force[0])
    return float(np.mean(thrusts[240:])) / (
        DENSITY * np.pi * side**2 / 4 * (2 * np.pi * side * swing) ** 2 / 4
    )


def ribbon(sim: hydro.Controller, links: int) -> int:
    """Return a ribbon of 1 kg, 1 m long, 0.1 m high and 0.01 m thick."""
    shape = box(sim, (1.0 / links, 0.01, 0.1))
    return chain(sim, (1.0 / links, shape), [(1.0 / links, shape, -1.0 / links, 0.0)] * (links - 1))


def ribbon_added_mass(links: int) -> float:
    with basin(hydro.Water(), 1 / 240) as sim:
        body = ribbon(sim, links)
        sim.add(body, forces=())
        for _ in range(24):
            for link in range(-1, links - 1):
                p.applyExternalForce(body, link, (0, 1.0 / links, 0), (0, 0, 0), p.LINK_FRAME, sim.client)
            sim.step()
        return 0.1 / p.getBaseVelocity(body, sim.client)[0][1] - 1.0


def _relative(
    title: str,
    source: str,
    labels: tuple[str, str],
    x: Sequence[float],
    wanted: np.ndarray,
    found: np.ndarray,
    target: float,
) -> Comparison:
    error = float(np.abs(np.divide(found, wanted) - 1.0).max())
    return Comparison(
        title, source, *labels, (x, wanted), (x, found), "Greatest relative error", error, target
    )


def _plates(data: Path, forces: tuple) -> list[Comparison]:
    rows, wanted = table(data / "plates" / "lift.csv"), helmbold(ASPECTS)
    wanted[np.searchsorted(ASPECTS, rows["aspect_ratio"])] = rows["lift_slope_per_rad"]
    found, centers = np.transpose([plate(forces, aspect) for aspect in ASPECTS])
    source, labels = (
        "Torres and Mueller (2004), and Helmbold's formula",
        ("Aspect ratio", "Lift slope [1/rad]"),
    )
    middle, measure = (ASPECTS, np.full(len(ASPECTS), 0.2)), "Greatest distance from 0.2 chords"
    error, title = float(np.abs(centers - 0.2).max()), "Plates: centre of pressure"
    return [
        _relative("Plates: lift slope", source, labels, ASPECTS, wanted, found, 0.12),
        Comparison(
            title,
            source,
            "Aspect ratio",
            "Chords from the nose",
            middle,
            (ASPECTS, centers),
            measure,
            error,
            0.1,
        ),
    ]


def _swimming(forces: tuple) -> list[Comparison]:
    strouhals, swings = (0.2, 0.3, 0.4), (0.1, 0.2, 0.4)
    wanted, found = (
        np.array([flapping_thrust(forces, each, as_foil=as_foil) for each in strouhals])
        for as_foil in (True, False)
    )
    ratios, labels = (
        np.array([tail_thrust(forces, swing) for swing in swings]),
        ("Swing [rad]", "Thrust over Lighthill's"),
    )
    factor = float(np.maximum(ratios, 1.0 / ratios).max())
    return [
        _relative(
            "A flapping fin, as a shape",
            "the same as a `Foil`",
            ("Strouhal number", "Thrust coefficient"),
            strouhals,
            wanted,
            found,
            0.25,
        ),
        Comparison(
            "A tail's thrust from rest",
            "Lighthill (1971)",
            *labels,
            (swings, np.ones(3)),
            (swings, ratios),
            "Greatest factor",
            factor,
            1.5,
        ),
    ]


def run(data: Path, forces: tuple) -> list[Comparison]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", hydro.HydroWarning)  # These are held, and need not float.
        masses, labels = (
            np.array([ribbon_added_mass(links) for links in LINKS]),
            ("Hinged links", "Added mass [kg]"),
        )
        whole = np.full(len(LINKS), masses[0])
        cut = _relative(
            "A ribbon in links: added mass", "the same in one piece", labels, LINKS, whole, masses, 0.1
        )
        return [*_plates(data, forces), *_swimming(forces), cut]
