"""A tanker and a submarine on a rotating arm, and the tanker's turning circle and zigzags."""

import csv
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pybullet as p
import trimesh

import pybullet_hydro as hydro
from validation._rigs.captive import Ship, rotating_arm, slopes, turned
from validation._rigs.seakeeping import basin
from validation.comparison import Comparison

MMG, RODDY = "Yasukawa and Yoshimura (2015)", "Roddy (1990)"
STEPS = 100  # To a ship's length.
FREEBOARDS = 0.1, 0.3, 1.0, 2.0  # In drafts.
# Takes the gear's X, Y and N, and returns u, v, r, x, y and the heading, all amidships, a step later.
Advance = Callable[[np.ndarray], np.ndarray]


@contextmanager
def measured_hull(ship: Ship) -> Iterator[Advance]:
    c, length, mass, arm = ship.c, ship.length, ship.statics.displacement, ship.statics.center_of_buoyancy[0]
    added = ship.pressure_area * length * np.array([c["mx"], c["my"], c["Jz"] * length**2])
    inertia = np.diag(added + mass * np.array([1.0, 1.0, length**2 / 16 + arm**2]))
    inertia[1, 2] = inertia[2, 1] = mass * arm
    state = np.array([ship.speed, 0.0, 0.0, 0.0, 0.0, 0.0])

    def advance(gear: np.ndarray) -> np.ndarray:
        (u, v, r), speed = state[:3], np.hypot(*state[:2])
        hull = (
            ship.pressure_area * speed**2 * ship.hull_forces(v / speed, r * length / speed) * (1, 1, length)
        )
        force = gear + hull + mass * r * np.array([v + arm * r, -u, -arm * u])
        rates = np.append(np.linalg.solve(inertia, force), turned(state[5]) @ state[:3])
        state[:] += length / ship.speed / STEPS * rates
        return state.copy()

    yield advance


@contextmanager
def simulated_hull(ship: Ship, forces: tuple) -> Iterator[Advance]:
    """Its resistance is made up to the measured one, so that both propellers bear the same load."""
    mass, center = ship.statics.displacement, np.array(ship.statics.center_of_buoyancy)
    with basin(hydro.Water(), ship.length / ship.speed / STEPS) as sim:
        inertia, client = mass * ship.length**2 * np.array([0.004, 0.0625, 0.0625]), sim.client
        body = hydro.spawn(ship.mesh, mass=mass, center_of_mass=center, inertia=inertia, client=client)
        sim.add(body, forces=forces)
        p.resetBaseVelocity(body, (ship.speed, 0, 0), physicsClientId=client)
        surplus = -sim.report(body).force[0] / ship.speed**2 - ship.pressure_area * ship.c["R0"]
        sim.hold(body, free=("surge", "sway", "yaw"))
        state = np.array([ship.speed, 0.0, 0.0, 0.0, 0.0, 0.0])

        def advance(gear: np.ndarray) -> np.ndarray:
            force, moment = (gear[0] + surplus * state[0] ** 2, gear[1], 0), gear[2] - center[0] * gear[1]
            p.applyExternalForce(body, -1, force, (0, 0, 0), p.LINK_FRAME, client)
            p.applyExternalTorque(body, -1, (0, 0, moment), p.WORLD_FRAME, client)
            sim.step()
            place, orientation = p.getBasePositionAndOrientation(body, client)
            velocity, (_, _, rate) = p.getBaseVelocity(body, client)
            heading = (
                state[5]
                + np.remainder(p.getEulerFromQuaternion(orientation)[2] - state[5] + 1, 2 * np.pi)
                - 1
            )
            u, v, _ = turned(-heading) @ velocity
            x, y, _ = place - turned(heading) @ center
            state[:] = u, v - center[0] * rate, rate, x, y, heading
            return state.copy()

        yield advance


def steered(ship: Ship, advance: Advance, degrees: float, *, zigzag: bool) -> np.ndarray:
    """Return the states, a row each, after the helm is put over."""
    rates, state = np.linspace(2.0, 40.0, 400), np.array([ship.speed, 0.0, 0.0])
    thrusts = [ship.gear(state, 0.0, rate)[0] for rate in rates]
    revolutions = np.interp(ship.pressure_area * ship.c["R0"] * ship.speed**2, thrusts, rates)
    most = np.radians(ship.c["rudder_rate_deg_s"]) / np.sqrt(ship.scale) * ship.length / ship.speed / STEPS
    order, helm, track = np.radians(degrees), 0.0, []
    for _ in range(15 * STEPS):
        helm += np.clip(order - helm, -most, most)
        track.append(state := advance(ship.gear(state[:3], helm, revolutions)))
        if zigzag and state[5] / order > 1.0:
            order = -order
    return np.array(track)


def trials(ship: Ship, forces: tuple, degrees: float, *, zigzag: bool) -> list[np.ndarray]:
    """Return the track of the measured hull and that of the simulated one, under the same gear."""
    with measured_hull(ship) as measured, simulated_hull(ship, forces) as simulated:
        return [steered(ship, each, degrees, zigzag=zigzag) for each in (measured, simulated)]


def turning(ship: Ship, forces: tuple) -> Comparison:
    tracks = trials(ship, forces, 35.0, zigzag=False)
    wanted, found = (
        np.array([np.interp(np.pi, each[:, 5], each[:, 4]), 2 * np.hypot(*each[-1, :2]) / each[-1, 2]])
        for each in tracks
    )
    paths = [(each[::30, 4] / ship.length, each[::30, 3] / ship.length) for each in tracks]
    title, measure = (
        "KVLCC2: turn at 35 degrees",
        "Greater relative error of the tactical and steady diameters",
    )
    return Comparison(title, MMG, "Transfer / L", "Advance / L", *paths, measure, _worst(found, wanted), 0.15)


def zigzag(ship: Ship, forces: tuple, degrees: float) -> Comparison:
    tracks = trials(ship, forces, degrees, zigzag=True)
    wanted, found = (
        np.degrees(np.abs(each[1:, 5][each[1:, 2] * each[:-1, 2] < 0.0][:2])) - degrees for each in tracks
    )
    curves = [(np.arange(len(each)) / STEPS, np.degrees(each[:, 5])) for each in tracks]
    error = _worst(found, wanted) if len(found) == 2 else np.inf
    title, measure = f"KVLCC2: zigzag of {degrees:g} degrees", "Greater relative error of two overshoots"
    return Comparison(title, MMG, "Time U / L", "Heading [degrees]", *curves, measure, error, 0.4)


def captive(ship: Ship, forces: tuple) -> list[Comparison]:
    drifts = np.radians(np.arange(0, 21, 4))
    tests = [(-np.sin(drift), turn) for turn in np.linspace(0.0, 0.8, 5) for drift in drifts]
    with rotating_arm(ship.mesh, ship.length, ship.speed, forces) as arm:
        found = np.array([arm(*test) for test in tests]) * ship.length / ship.draft
    wanted, x = np.array([ship.hull_forces(*test) for test in tests]), np.tile(np.degrees(drifts), 5)
    errors = np.sqrt(np.mean((found - wanted) ** 2, axis=0) / np.mean(wanted**2, axis=0))
    label, measure = "Drift [degrees], at r L / U of 0 to 0.8", "RMS, over that of the measured"
    return [
        Comparison(
            f"KVLCC2: {name}",
            MMG,
            label,
            unit,
            (x, wanted[:, k]),
            (x, found[:, k]),
            measure,
            errors[k],
            target,
        )
        for k, name, unit, target in (
            (1, "side force", "Y / (rho L d U^2 / 2)", 0.15),
            (2, "yaw moment", "N / (rho L^2 d U^2 / 2)", 0.2),
        )
    ]


def with_freeboard(mesh: trimesh.Trimesh, draft: float, freeboard: float) -> trimesh.Trimesh:
    """Return the hull with upright sides from a tenth of its draft above the water, up to so many drafts."""
    reach = 2.0 * mesh.extents.max()
    below = trimesh.creation.box(bounds=[(-reach, -reach, -reach), (reach, reach, 0.1 * draft)])
    cut = trimesh.boolean.intersection([mesh, below])
    cut.vertices[cut.vertices[:, 2] > 0.0999 * draft, 2] = freeboard * draft
    return cut


def freeboards(ship: Ship, forces: tuple) -> Comparison:
    found = []
    for freeboard in FREEBOARDS:
        mesh = with_freeboard(ship.mesh, ship.draft, freeboard)
        with rotating_arm(mesh, ship.length, ship.speed, forces) as arm:
            found.append(slopes(arm))
    ratios, x = (np.array(found) / found[0]).ravel(), np.repeat(FREEBOARDS, 4)
    labels = "Freeboard / draft", "Yv, Nv, Yr and Nr, over those at the least freeboard"
    error, title = float(np.abs(ratios - 1.0).max()), "KVLCC2 with more or less dry hull"
    return Comparison(
        title,
        "invariance",
        *labels,
        (x, np.ones(len(x))),
        (x, ratios),
        "Greatest relative change",
        error,
        0.03,
    )


def suboff(folder: Path, forces: tuple) -> list[Comparison]:
    length, wanted, found, margins = 4.261, [], [], []
    with (folder / "derivatives.csv").open() as file:
        for name, _, *values in list(csv.reader(file))[1:]:
            mesh = trimesh.load(folder / f"{name}.stl")
            with rotating_arm(mesh, length, 3.344, forces, depth=20.0) as arm:
                yv, nv, yr, nr = each = slopes(arm, 0.02)
            margins.append((float(values[4]), 1.0 - nv * (yr - 2.0 * mesh.volume / length**3) / (yv * nr)))
            wanted.append(np.array(values[:4], float))
            found.append(each)
    comparisons = []
    for names, columns, target in (("Yv and Nv", slice(0, 2), 0.25), ("Yr and Nr", slice(2, 4), 0.5)):
        theirs, ours = (1e3 * np.array(each)[:, columns].ravel() for each in (wanted, found))
        title, x, labels = (
            f"SUBOFF: {names}",
            np.arange(4),
            (f"{names}: bare, then with fins", "Derivative, times 1000"),
        )
        comparisons.append(
            Comparison(
                title,
                RODDY,
                *labels,
                (x, theirs),
                (x, ours),
                "Greatest relative error",
                _worst(ours, theirs),
                target,
            )
        )
    theirs, ours = np.transpose(margins)
    title, labels = "SUBOFF: unstable, bare and with fins", ("Bare, then with fins", "Stability margin G")
    measure = "The greater margin, which is negative if unstable"
    return [
        *comparisons,
        Comparison(title, RODDY, *labels, ((0, 1), theirs), ((0, 1), ours), measure, ours.max(), 0.0),
    ]


def _worst(found: np.ndarray, wanted: np.ndarray) -> float:
    return float(np.abs(found / wanted - 1.0).max())


def run(data: Path, forces: tuple) -> list[Comparison]:
    ship = Ship(data / "kvlcc2", 7.0)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", hydro.HydroWarning)  # A captive hull need not float where it is held.
        manoeuvres = turning(ship, forces), zigzag(ship, forces, 10.0), zigzag(ship, forces, 20.0)
        return [
            *captive(ship, forces),
            *manoeuvres,
            freeboards(ship, forces),
            *suboff(data / "suboff", forces),
        ]
