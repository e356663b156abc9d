"""Roll decay from 10 degrees, free-floating, against Ikeda's method, which needs no data set."""

import functools
from pathlib import Path
from typing import NamedTuple

import numpy as np
import trimesh

import pybullet_hydro as hydro
from validation import _ikeda
from validation.comparison import Comparison

SOURCE = "Ikeda's method, with Capytaine's wave damping"
RELEASE, DENSITY = np.radians(10.0), 1000.0
PARALLEL = 0.5  # The share of a tapered hull's length that has the midship section.


class Case(NamedTuple):
    """A hull with a flat bottom and upright sides, whose waterline is z = 0."""

    title: str
    length: float
    beam: float
    draft: float
    bilge: float  # Its radius.
    kg: float
    ends: float = 1.0  # Their beam, over that amidships.
    keel: float = 0.0  # The span of bilge keels along the parallel body.

    def scaled(self, factor: float, title: str) -> "Case":
        return Case(title, *(factor * each for each in self[1:6]), self.ends, factor * self.keel)

    def taper(self, x: np.ndarray) -> np.ndarray:
        beyond = np.maximum(np.abs(2 * x / self.length) - PARALLEL, 0) / (1 - PARALLEL)
        return 1 - (1 - self.ends) * beyond**2


ROUND = Case("Round bilge, 3 m", 3.0, 0.5, 0.2, 0.08, 0.16, ends=0.1)
BARGE = Case("Barge, 2.4 m", 2.4, 0.8, 0.2, 0.0, 0.22)
CASES = (
    ROUND,
    BARGE,
    ROUND._replace(title="With bilge keels, 3 m", keel=0.01),
    ROUND.scaled(40, "Round bilge, 120 m"),
    Case("Shallow barge, 2 m", 2.0, 1.0, 0.12, 0.0, 0.2),
    Case("Nearly a half cylinder, 3 m", 3.0, 0.5, 0.25, 0.22, 0.2, ends=0.3),
)


class Panels(NamedTuple):
    vertices: np.ndarray
    faces: np.ndarray


def skin(case: Case, top: float, panels: tuple[int, int, int]) -> Panels:
    """Return the hull up to `top`, with so many panels along it, on a flat, and round a bilge."""
    half, low, turn = (
        case.beam / 2 - case.bilge,
        case.bilge - case.draft,
        np.linspace(0, np.pi / 2, panels[2] + 1),
    )
    spaced = np.sin(np.linspace(0, np.pi / 2, panels[1] + 1))  # Finest toward the bilge.
    arc = np.column_stack([half + case.bilge * np.sin(turn), low - case.bilge * np.cos(turn)])
    bottom = np.column_stack([half * spaced[:-1], np.full(panels[1], -case.draft)])
    side = np.column_stack([np.full(panels[1], case.beam / 2), top + (low - top) * spaced[-2::-1]])
    port = np.vstack([bottom, arc if case.bilge else arc[:1], side])
    ring, x = np.vstack([port[:0:-1] * (-1, 1), port]), case.length * np.linspace(-0.5, 0.5, panels[0] + 1)
    rings = [np.column_stack([np.full(len(ring), at), ring[:, 0] * case.taper(at), ring[:, 1]]) for at in x]
    shrunk = np.linspace(0, 1, panels[1] + 1)[:-1]  # The ends close toward the middle of their top.
    caps = [[each * (1, s, s) + (0, 0, (1 - s) * top) for s in shrunk] for each in (rings[0], rings[-1])]
    grid = np.array([*caps[0], *rings, *caps[1][::-1]])
    index = np.arange(grid[..., 0].size).reshape(grid.shape[:2])
    quads = np.stack([index[:-1, :-1], index[:-1, 1:], index[1:, 1:], index[1:, :-1]], -1).reshape(-1, 4)
    return Panels(grid.reshape(-1, 3), quads)


def hull(case: Case) -> trimesh.Trimesh:
    solid = trimesh.convex.convex_hull(
        skin(case, 0.75 * case.draft, (16 if case.ends < 1 else 1, 1, 6)).vertices
    )
    if not case.keel:
        return solid
    keels = []
    for side in (1, -1):
        keel = trimesh.creation.box((PARALLEL * case.length, 2 * case.keel, 0.1 * case.keel))
        keel.apply_transform(trimesh.transformations.rotation_matrix(-side * np.pi / 4, (1, 0, 0)))
        cut = (1 - np.sqrt(0.5)) * case.bilge
        keels.append(keel.apply_translation((0, side * (case.beam / 2 - cut), cut - case.draft)))
    return trimesh.boolean.union([solid, *keels])


def particulars(case: Case) -> tuple[_ikeda.Ship, float, np.ndarray, float]:
    """Return its sections, its mass, its moments of inertia and its stiffness in roll."""
    taper = case.taper(case.length * (np.arange(0.5, 41) / 41 - 0.5))
    corner, lever = (2 - np.pi / 2) * case.bilge**2, 0.2234 * case.bilge  # What the bilges cut off a box.
    area = case.beam * case.draft - corner
    ship = _ikeda.Ship(
        case.length, case.beam * taper, np.full(41, case.draft), area * taper, case.draft - case.kg
    )
    kb = (case.beam * case.draft**2 / 2 - corner * lever) / area
    gm = kb + np.mean(ship.beams**3) / 12 / ship.areas.mean() - case.kg
    mass = DENSITY * case.length * ship.areas.mean()
    inertia = mass * np.array([0.35 * case.beam, 0.25 * case.length, 0.25 * case.length]) ** 2
    return ship, mass, inertia, mass * _ikeda.GRAVITY * gm


@functools.cache
def natural_roll(case: Case) -> _ikeda.Swing:
    ship, mass, inertia, stiffness = particulars(case)
    return _ikeda.free_roll(skin(case, 0.0, (16, 5, 4)), ship, mass, inertia[0], stiffness)


def viscous_damping(case: Case, omega: float, amplitude: float) -> float:
    state = particulars(case)[0], omega, amplitude
    keels = _ikeda.bilge_keels(*state, case.keel, PARALLEL * case.length) if case.keel else 0.0
    return _ikeda.friction(*state) + (_ikeda.eddies if case.bilge else _ikeda.barge_eddies)(*state) + keels


def compared(case: Case, forces: tuple) -> Comparison:
    _, mass, inertia, _ = particulars(case)
    loading = {"mass": mass, "center_of_mass": (0, 0, case.kg - case.draft), "inertia": inertia}
    found = hydro.tank.decay(hull(case), motion="roll", offset=RELEASE, cycles=5, forces=forces, **loading)
    swing = natural_roll(case._replace(title="", keel=0.0))

    def expected(amplitudes: np.ndarray) -> np.ndarray:
        viscous = np.array([viscous_damping(case, swing.frequency, each) for each in amplitudes])
        return (swing.waves + swing.heaving * amplitudes**2 + viscous) / swing.critical

    degrees = np.arange(1.0, 11.0)
    return Comparison(
        f"Roll decay: {case.title[0].lower()}{case.title[1:]}",
        SOURCE,
        "amplitude [degrees]",
        "damping / critical",
        (degrees, expected(np.radians(degrees))),
        (np.degrees(found.amplitudes), found.damping_ratios),
        "greatest relative error, over five cycles",
        float(np.abs(found.damping_ratios / expected(found.amplitudes) - 1).max()),
        0.35,
    )


def run(data: Path, forces: tuple) -> list[Comparison]:
    return [compared(case, forces) for case in CASES]
