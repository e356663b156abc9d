"""Compare lines whose fairleads are driven at wave periods with MoorDyn, and at rest with MoorPy.

python scripts/check_lines.py [--rate 240 30]

It needs both: `pip install '.[lines]'`.
"""

import argparse
import math
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pybullet as p

import pybullet_hydro as hydro
from pybullet_hydro.bullet.api.quiet import quietly

G, RHO = 9.81, 1025.0
FAIRLEAD = np.array([0.0, 0.0, -5.0])
CYCLES, SEGMENTS = 5, 80
PEAK_LIMIT, REST_LIMIT = 0.1, 0.01


class Case(NamedTuple):
    name: str
    reach: float  # From the anchor to the fairlead, horizontally and upward [m].
    height: float
    length: float
    mass: float  # [kg/m]
    diameter: float
    stiffness: float
    surge: float  # The amplitudes of the fairlead's motion [m].
    heave: float
    period: float

    @property
    def weight(self):
        return G * (self.mass - RHO * math.pi * self.diameter**2 / 4)


CHAIN, ROPE = (9.7, 0.04, 4.1e7), (1.1, 0.032, 5e6)  # Of 22 mm bar; polyester.
CASES = [
    Case("Chain, 100 m in 30 m", 88, 30, 100, *CHAIN, 1.0, 1.0, 8),
    Case("The same, nearly lifted", 93, 30, 100, *CHAIN, 1.0, 0.5, 6),
    Case("The same, snatched", 93, 30, 100, *CHAIN, 1.5, 1.0, 5),
    Case("Chain, 902 m in 250 m", 848.7, 250, 902.2, 77.7, 0.09, 3.84e8, 4.0, 0.0, 10),
    Case("Taut rope, 70 m", 50.5, 50, 70, *ROPE, 0.5, 0.5, 6),
    Case("The same, going slack", 50.5, 50, 70, *ROPE, 1.5, 1.0, 4),
]

INPUT = """\
--- MoorDyn input ---
One line
--- LINE TYPES ---
Name Diam Mass/m EA BA/-zeta EI Cd Ca CdAx CaAx
(-) (m) (kg/m) (N) (-) (-) (-) (-) (-) (-)
line {c.diameter} {c.mass} {c.stiffness} -0.8 0 1.2 1.0 0.01 0.0
--- POINT PROPERTIES ---
ID Type X Y Z Mass Volume CdA Ca
(-) (-) (m) (m) (m) (kg) (m^3) (m^2) (-)
1 Fixed {x} 0 {z} 0 0 0 0
2 Coupled {top[0]} {top[1]} {top[2]} 0 0 0 0
--- LINES ---
ID Type AttachA AttachB Length Segments Outputs
(-) (-) (-) (-) (m) (-) (-)
1 line 1 2 {c.length} {segments} -
--- OPTIONS ---
{step} dtM
{g} g
{rho} WtrDnsty
{depth} WtrDpth
3e6 kBot
3e5 cBot
0 writeLog
1 disableOutput
1 disableOutTime
--- END ---
"""


def offset(case, time):
    """Return the fairlead's displacement. Its orbit grows over the first period."""
    phase = math.tau * time / case.period
    ramp = 0.5 - 0.5 * math.cos(min(0.5 * phase, math.pi))
    return ramp * np.array([case.surge * math.sin(phase), 0.0, case.heave * math.sin(phase + 1.0)])


def velocities(case, rate):
    """Return the fairlead's mean velocity in each step."""
    path = [offset(case, step / rate) for step in range(round(CYCLES * case.period * rate) + 1)]
    return np.diff(path, axis=0) * rate


def ours(case, rate):
    """Return the tension at rest, and after each step."""
    p.connect(p.DIRECT)
    try:
        p.setGravity(0, 0, -G)
        p.setTimeStep(1 / rate)
        sim = hydro.attach(hydro.Water(density=RHO))
        body = p.createMultiBody(4, p.createCollisionShape(p.GEOM_SPHERE, radius=0.1), -1, FAIRLEAD)
        line = hydro.Mooring(
            anchor=FAIRLEAD - (case.reach, 0, case.height),
            **{name: getattr(case, name) for name in ("length", "weight", "stiffness", "diameter")},
        )
        handle, carriage = sim.mount(body, line), sim.hold(body)
        tensions = [handle.tension]
        for velocity in velocities(case, rate):
            carriage.velocity = velocity
            p.stepSimulation()
            tensions.append(handle.tension)
        return tensions[0], np.array(tensions[1:])
    finally:
        p.disconnect()


def moordyns(case, rate=100):
    import moordyn

    step = 0.1 * case.length / SEGMENTS / math.sqrt(case.stiffness / case.mass)
    depth = case.height - FAIRLEAD[2]
    text = INPUT.format(
        c=case, x=-case.reach, z=-depth, top=FAIRLEAD, segments=SEGMENTS, step=step, g=G, rho=RHO, depth=depth
    )
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder) / "line.txt").write_text(text)
        system, position, tensions = moordyn.Create(str(path)), FAIRLEAD, []
        moordyn.Init(system, position.tolist(), [0.0] * 3)
        for index, velocity in enumerate(velocities(case, rate)):
            force = moordyn.Step(system, position.tolist(), velocity.tolist(), index / rate, 1 / rate)
            position = position + velocity / rate
            tensions.append(np.linalg.norm(force))
        moordyn.Close(system)
    return np.array(tensions)


def peak(tensions):
    """Of the last two cycles."""
    return tensions[-2 * len(tensions) // CYCLES :].max()


def main():
    from moorpy.Catenary import catenary

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument(
        "--rate", type=float, nargs="+", default=[240, 30], help="steps a second; the first is judged"
    )
    rates, passed = parser.parse_args().rate, True
    print(
        "| Line | At rest: MoorPy | Error | Peak: MoorDyn |", *(f"Error at {each:g} Hz |" for each in rates)
    )
    print("|---" * (4 + len(rates)) + "|")
    for case in CASES:
        forces = catenary(case.reach, case.height, case.length, case.stiffness, case.weight, Tol=1e-8)
        at_rest, highest = math.hypot(*forces[2:4]), peak(quietly(moordyns, case))
        runs = [ours(case, rate) for rate in rates]
        rest_error, errors = runs[0][0] / at_rest - 1, [peak(run[1]) / highest - 1 for run in runs]
        print(
            f"| {case.name} | {at_rest / 1e3:.2f} kN | {rest_error:+.2%} | {highest / 1e3:.2f} kN |",
            *(f"{each:+.1%} |" for each in errors),
            flush=True,
        )
        passed = passed and abs(rest_error) < REST_LIMIT and abs(errors[0]) < PEAK_LIMIT
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
