"""Prismatic planing hulls, against Fridsma's measurements and Savitsky's method.

Run as `python -m validation.planing` in this folder's parent, with `openplaning` and the `setuptools<81`
that it needs installed, it compares a grid of prisms with Savitsky's method.
"""

import itertools
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pybullet as p
import trimesh

import pybullet_hydro as hydro
from pybullet_hydro.vehicles.lofting import mirrored_loft
from validation._rigs.seakeeping import basin, record, table
from validation._rigs.towing import Running, tow
from validation.comparison import Comparison

DENSITY, GRAVITY = 1000.0, 9.81
FRIDSMA_BEAM = 0.2286
_DEPTH = 0.625  # In beams, as Fridsma's models.


class Prism(NamedTuple):
    """Lengths but the beam are in beams."""

    beam: float  # [m]
    length: float
    deadrise: float  # [degrees]
    load: float  # Mass over rho b^3.
    center: tuple[float, float]  # Of mass: ahead of the transom, and above the keel.
    speed: float  # [m/s]
    gyradius: float = 0.25  # In pitch, as a share of the length.

    @property
    def mass(self) -> float:
        return self.load * DENSITY * self.beam**3

    def mesh(self) -> trimesh.Trimesh:
        """The bow is one beam long, and elliptical in plan and in profile."""
        turn = np.linspace(0.0, 0.49 * np.pi, 9)
        x, fullness = np.append(0.0, self.length - 1.0 + np.sin(turn)), np.append(1.0, np.cos(turn))
        y, keel = 0.5 * fullness, 0.95 * _DEPTH * (1.0 - fullness)
        chine = np.minimum(keel + y * np.tan(np.radians(self.deadrise)), 0.99 * _DEPTH)
        middle, deck = np.zeros_like(x), np.full_like(x, _DEPTH)
        outline = [(x, middle, keel), (x, y, chine), (x, y, deck), (x, middle, deck)]
        return mirrored_loft(self.beam * np.transpose(outline, (2, 0, 1)))

    def launch(self, sim: hydro.Controller, forces: tuple = hydro.DEFAULT_FORCES) -> int:
        """Return it at rest, level and about at its draft."""
        draft = self.load / (self.length - 0.5) + 0.25 * np.tan(np.radians(self.deadrise))
        radii = self.beam * np.array([0.35, self.gyradius * self.length, self.gyradius * self.length])
        body = hydro.spawn(
            self.mesh(),
            mass=self.mass,
            center_of_mass=self.beam * np.array([self.center[0], 0.0, self.center[1]]),
            inertia=self.mass * radii**2,
            position=(0, 0, -draft * self.beam),
            client=sim.client,
        )
        sim.add(body, forces=forces)
        return body


# Trim [degrees] and resistance over weight by OpenPlaning 0.4.9, from `savitsky` below.
SAVITSKY = {
    Prism(0.6, 4.5, 10.0, 0.35, (1.5, 0.25), 7.0): (3.71, 0.1489),
    Prism(2.4, 4.0, 15.0, 0.3, (1.4, 0.3), 11.0): (4.72, 0.1275),
    Prism(4.0, 5.0, 25.0, 0.55, (1.8, 0.3), 22.0): (4.64, 0.1432),
}


def running(prism: Prism, forces: tuple = hydro.DEFAULT_FORCES) -> Running:
    """Tow it from rest, over its hump. Resistance is over its weight."""
    with basin(hydro.Water(), np.sqrt(prism.beam / GRAVITY) / 36) as sim:
        found = tow(sim, prism.launch(sim, forces), prism.speed, 2400)
    return found._replace(resistance=found.resistance / (prism.mass * GRAVITY))


def savitsky(prism: Prism) -> tuple[float, float] | None:
    """Return trim and resistance over weight, smooth and with no air; or None outside the method's range."""
    from openplaning import PlaningBoat

    weight, (ahead, above) = prism.mass * GRAVITY, np.multiply(prism.beam, prism.center)
    boat = PlaningBoat(
        prism.speed, weight, prism.beam, ahead, above, prism.beam, prism.deadrise, 0.0, above, ahead,
        ahr=0.0, rho=DENSITY, nu=1e-6, g=GRAVITY,
    )  # fmt: skip
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            boat.get_steady_trim()
        except RuntimeError:
            return None
    is_prismatic = boat.L_C > 0.0 and (prism.length - 1.0) * prism.beam > boat.L_K
    if not (is_prismatic and 2.0 <= boat.tau <= 10.0 and boat.lambda_W <= 4.0):
        return None
    return float(boat.tau), float(abs(boat.thrust_force[0]) / weight)


def _compared(
    title: str, source: str, prisms: Sequence[Prism], wanted: np.ndarray, forces: tuple
) -> list[Comparison]:
    """`wanted` holds a trim and a resistance for each prism."""
    froudes = [prism.speed / np.sqrt(GRAVITY * prism.beam) for prism in prisms]
    resistance, trim = np.transpose([running(prism, forces)[:2] for prism in prisms])
    return [
        Comparison(
            f"{title}: resistance",
            source,
            "Froude number on the beam",
            "Resistance / weight",
            (froudes, wanted[:, 1]),
            (froudes, resistance),
            "Greatest relative error",
            float(np.abs(resistance / wanted[:, 1] - 1).max()),
            0.2,
        ),
        Comparison(
            f"{title}: trim",
            source,
            "Froude number on the beam",
            "Trim [degrees]",
            (froudes, wanted[:, 0]),
            (froudes, trim),
            "Greatest error, in degrees",
            float(np.abs(trim - wanted[:, 0]).max()),
            1.5,
        ),
    ]


def fridsma(load: float, aft_of_bow: float, gyradius: float, speed: float) -> Prism:
    """Return one of his models, given its centre of mass and gyradius in percent of its length."""
    return Prism(FRIDSMA_BEAM, 5.0, 20.0, load, (5.0 - 0.05 * aft_of_bow, 0.294), speed, 0.01 * gyradius)


A, B = fridsma(0.608, 59, 25.1, 3.985), fridsma(0.608, 62, 25.5, 5.977)


def in_head_waves(prism: Prism, wavelength: float, forces: tuple) -> tuple[float, float]:
    """Return heave over the wave's amplitude and pitch over its slope. `wavelength` is in hull lengths."""
    amplitude, wavenumber = 0.0555 * prism.beam, 2 * np.pi / (wavelength * prism.length * prism.beam)
    period = 2 * np.pi / np.sqrt(GRAVITY * wavenumber)
    waves = hydro.Waves.regular(2 * amplitude, period, direction=np.pi, ramp=2.0)
    with basin(hydro.Water(waves), 1 / 480) as sim:
        body = prism.launch(sim, forces)
        tow(sim, body, prism.speed, 1200)
        sim.hold(body, free=("heave", "pitch"), velocity=(prism.speed, 0, 0))

        def watch() -> tuple[float, float]:
            position, orientation = p.getBasePositionAndOrientation(body, sim.client)
            return position[2], p.getEulerFromQuaternion(orientation)[1] / wavenumber

        heave, pitch = np.ptp(record(sim, 1920, watch)[-960:], axis=0) / (2 * amplitude)
    return heave, pitch


def _in_waves(data: Path, name: str, prism: Prism, forces: tuple) -> list[Comparison]:
    path = data / "fridsma_planing" / "regular_head_waves.csv"
    rows = np.genfromtxt(path, delimiter=",", names=True, dtype=None, encoding="utf-8")
    rows = rows[rows["configuration"] == name]
    lengths = rows["wavelength_over_L"]
    heaves, pitches = np.transpose([in_head_waves(prism, length, forces) for length in lengths])
    return [
        Comparison(
            f"Fridsma's hull {name} in head waves: {motion}",
            "Fridsma (1969)",
            "Wavelength / length",
            label,
            (lengths, rows[column]),
            (lengths, found),
            "Relative error of the peak",
            float(abs(found.max() / rows[column].max() - 1)),
            0.25,
        )
        for motion, label, column, found in (
            ("heave", "Heave / wave amplitude", "heave_over_wave_amplitude", heaves),
            ("pitch", "Pitch / wave slope", "pitch_over_wave_slope", pitches),
        )
    ]


def run(data: Path, forces: tuple) -> list[Comparison]:
    rows = table(data / "fridsma_planing" / "calm_water.csv")
    rows = np.sort(rows[np.isfinite(rows["resistance_over_weight"])], order="speed_m_s")
    settings = rows[["load_coeff", "lcg_pct_L_aft_of_bow", "pitch_gyradius_pct_L", "speed_m_s"]]
    measured = np.column_stack([rows["running_trim_deg"], rows["resistance_over_weight"]])
    models = [fridsma(*each) for each in settings]
    prisms = sorted(SAVITSKY, key=lambda prism: prism.speed**2 / prism.beam)
    solved = np.array([SAVITSKY[prism] for prism in prisms])
    return [
        *_compared("Fridsma's planing hulls A, B, E, F and G", "Fridsma (1969)", models, measured, forces),
        *_compared("Three other prisms", "Savitsky's method, by OpenPlaning", prisms, solved, forces),
        *_in_waves(data, "A", A, forces),
        *_in_waves(data, "B", B, forces),
    ]


def main() -> None:
    errors = []
    print("deadrise  load  centre  Froude   trim (Savitsky)  resistance over his  swing")
    for deadrise, load, ahead, froude in itertools.product(
        (5, 10, 20, 30), (0.2, 0.4, 0.6, 0.9), (1.3, 1.9), (1.1, 1.5, 2.2, 3.0, 4.5, 6.0)
    ):
        prism = Prism(2.0, 6.0, deadrise, load, (ahead, 0.3), froude * np.sqrt(2.0 * GRAVITY), 1 / 6)
        if wanted := savitsky(prism):
            found = running(prism)
            print(
                f"{deadrise:8} {load:5} {ahead:7} {froude:7} {found.trim:6.1f} {wanted[0]:10.1f}"
                f" {found.resistance / wanted[1]:20.2f} {found.swing:6.1f}"
            )
            errors.append((found.trim - wanted[0], found.resistance / wanted[1] - 1, found.swing))
    trim, resistance, swing = np.abs(errors).T
    steady = swing < 0.5
    print(f"{steady.sum()} of {len(errors)} run steadily, and the others porpoise. Of the steady ones:")
    for name, error, limit in (("Trim", trim[steady], 1.5), ("Resistance", resistance[steady], 0.2)):
        rms = np.sqrt(np.mean(error**2))
        print(f"{name}: RMS {rms:.3f}, worst {error.max():.3f}, {(error > limit).sum()} beyond {limit}")


if __name__ == "__main__":
    main()
