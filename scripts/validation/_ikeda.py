"""Ikeda's method of estimating roll damping at rest, in the frequency domain.

The formulas are those of Ikeda, Himeno and Tanaka (1977, 1978), as the ITTC's procedure 7.5-02-07-04.5
gathers them; Kato's for friction; and Ikeda's (1993) for a barge. They were checked against public
implementations where those have them, not against the papers. It uses nothing of the package.

Each component is the linear damping [N m s] that takes as much from a cycle of the given amplitude.
"""

import functools
import logging
import math
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import brentq

GRAVITY = 9.81


class Ship(NamedTuple):
    """Its sections are evenly spaced along its length."""

    length: float
    beams: np.ndarray
    drafts: np.ndarray
    areas: np.ndarray
    og: float  # From the waterline down to the centre of mass.
    density: float = 1000.0
    viscosity: float = 1e-6


def friction(ship: Ship, omega: float, amplitude: float) -> float:
    beam, draft = ship.beams.max(), ship.drafts[len(ship.drafts) // 2]
    block = ship.areas.mean() / (beam * draft)
    girth = 1.7 * draft + block * beam
    radius = ((0.887 + 0.145 * block) * girth - 2 * ship.og) / math.pi
    laminar = 0.787 * ship.density * ship.length * girth * radius**2 * math.sqrt(omega * ship.viscosity)
    return laminar * (1 + 0.00814 * (radius**2 * amplitude**2 * omega / ship.viscosity) ** 0.386)


def eddies(ship: Ship, omega: float, amplitude: float) -> float:
    each = [d**4 * _eddy_coefficient(b, d, a, ship.og) for b, d, a in zip(*ship[1:4], strict=True) if a > 0]
    return 4 / (3 * math.pi) * ship.density * omega * amplitude * sum(each) * ship.length / len(ship.areas)


def _eddy_coefficient(beam: float, d: float, area: float, og: float) -> float:
    h0, sigma = beam / (2 * d), min(area / (beam * d), 1.0)
    c1 = 3 + 4 * sigma / math.pi + (1 - 4 * sigma / math.pi) * ((h0 - 1) / (h0 + 1)) ** 2
    a3 = (-c1 + 3 + math.sqrt(max(9 - 2 * c1, 0))) / c1
    a1 = (1 + a3) * (h0 - 1) / (h0 + 1)
    m = beam / (2 * (1 + a1 + a3))

    def r(psi: float) -> float:
        y = (1 + a1) * math.sin(psi) - a3 * math.sin(3 * psi)
        return m * math.hypot(y, (1 - a1) * math.cos(psi) + a3 * math.cos(3 * psi))

    psi = max(0.0, 0.5 * math.acos(np.clip(a1 * (1 + a3) / (4 * a3 or 1e-30), -1, 1)), key=r)
    h = 1 + a1**2 + 9 * a3**2 + 2 * a1 * (1 - 3 * a3) * math.cos(2 * psi) - 6 * a3 * math.cos(4 * psi)
    a = -2 * a3 * math.cos(5 * psi) + a1 * (1 - a3) * math.cos(3 * psi)
    a += ((6 - 3 * a1) * a3**2 + (a1**2 - 3 * a1) * a3 + a1**2) * math.cos(psi)
    b = -2 * a3 * math.sin(5 * psi) + a1 * (1 - a3) * math.sin(3 * psi)
    b += ((6 + 3 * a1) * a3**2 + (3 * a1 + a1**2) * a3 + a1**2) * math.sin(psi)
    f1 = 0.5 * (1 + math.tanh(20 * (sigma - 0.7)))
    f2 = 0.5 * (1 - math.cos(math.pi * sigma))
    f2 -= 1.5 * (1 - math.exp(-5 * (1 - sigma))) * math.sin(math.pi * sigma) ** 2
    f3 = 1 + 4 * math.exp(-1.65e5 * (1 - sigma) ** 2)
    if sigma <= og / d:  # Nothing of the section is below the axis.
        return 0.0
    h0_below, sigma_below = h0 / (1 - og / d), (sigma - og / d) / (1 - og / d)
    gamma = math.sqrt(math.pi) * f3 * (r(psi) + 2 * m / h * math.hypot(a, b))
    gamma /= 2 * d * (1 - og / d) * math.sqrt(h0_below * sigma_below)
    cp = 0.5 * (0.87 * math.exp(-gamma) - 4 * math.exp(-0.187 * gamma) + 3)
    bilge = f1 * _bilge_radius(h0, sigma)
    return max((1 - bilge) * (1 - og / d - bilge) + f2 * (h0 - bilge) ** 2, 0) * cp * (r(psi) / d) ** 2


def _bilge_radius(h0: float, sigma: float) -> float:
    """In drafts."""
    return min(2 * math.sqrt(h0 * (sigma - 1) / (math.pi - 4)), 1, h0)


def barge_eddies(ship: Ship, omega: float, amplitude: float) -> float:
    d = ship.drafts.max()
    h0, below = ship.beams.max() / (2 * d), 1 - ship.og / d
    shape = (h0**2 + below) * (h0**2 + below**2)
    return 2 / math.pi * ship.density * ship.length * d**4 * shape * amplitude * omega


def bilge_keels(ship: Ship, omega: float, amplitude: float, span: float, length: float) -> float:
    """A pair amidships: the force on them, and the pressure that they raise on the hull."""
    beam, d, area = (each[len(each) // 2] for each in ship[1:4])
    h0, sigma = beam / (2 * d), area / (beam * d)
    m1, m2 = _bilge_radius(h0, sigma), ship.og / d
    cut = (1 - math.sqrt(0.5)) * m1
    r, f = d * math.hypot(h0 - cut, 1 - m2 - cut), 1 + 0.3 * math.exp(-160 * (1 - sigma))
    stroke = math.pi * r * amplitude * f / span
    drag, bubble = 22.5 / stroke + 2.4, (0.3 * stroke + 1.95) * span / d
    normal = 8 / (3 * math.pi) * r**3 * span * drag

    m3, m4, girths = 1 - m1 - m2, h0 - m1, (h0 - 0.215 * m1) * (1 - 0.215 * m1)
    m5 = (0.414 * h0 + 0.0651 * m1**2 - (0.382 * h0 + 0.0106) * m1) / girths
    m6 = (0.414 * h0 + 0.0651 * m1**2 - (0.382 + 0.0106 * h0) * m1) / girths
    m7 = max(bubble - 0.25 * math.pi * m1, 0)
    m8 = m7 + 0.414 * m1 if m7 > 0 else math.sqrt(2) * (1 - math.cos(bubble / m1)) * m1
    a0 = (m3 + m4) * m8 - m7**2
    b0 = m4**3 / (3 * (h0 - 0.215 * m1)) + (1 - m1) ** 2 * (2 * m3 - m2) / (6 * (1 - 0.215 * m1))
    b0 += m1 * (m3 * m5 + m4 * m6)
    pressure = 4 / (3 * math.pi) * r**2 * d**2 * (a0 * (drag - 1.2) + b0 * 1.2)
    return ship.density * omega * amplitude * f**2 * (normal + pressure) * length


class Swing(NamedTuple):
    frequency: float
    waves: float  # The damping by the waves that it makes.
    critical: float
    heaving: float  # The damping by its heave, over the amplitude squared.


@functools.cache
def _solver() -> Any:
    import capytaine

    logging.getLogger("capytaine").setLevel(logging.ERROR)
    coarse = {"tabulation_nr": 324, "tabulation_nz": 124, "tabulation_nb_integration_points": 251}
    green = capytaine.Delhommeau(**coarse, tabulation_cache_dir=None)
    return capytaine.BEMSolver(green_function=green, method="direct")


def free_roll(wetted: Any, ship: Ship, mass: float, inertia: float, stiffness: float) -> Swing:
    """Return the natural roll of a hull that is free to sway and heave, from Capytaine's own solver.

    `wetted` has the vertices and faces of the hull under z = 0, with its centre of mass at x = y = 0.
    """
    import capytaine

    solver, names = _solver(), ("Sway", "Roll")
    motions = capytaine.rigid_body_dofs(rotation_center=(0, 0, -ship.og))
    body = capytaine.FloatingBody(capytaine.Mesh(wetted.vertices, wetted.faces), dofs=motions)

    def added(omega: float) -> complex:
        """Return A + i B / omega in roll, with the sway that it causes."""
        settings = {"body": body, "omega": omega, "rho": ship.density, "g": GRAVITY}
        solved = [solver.solve(capytaine.RadiationProblem(radiating_dof=each, **settings)) for each in names]
        matrix = np.array([[each.forces[name] / omega**2 for name in names] for each in solved])
        return matrix[1, 1] - (0.5 * (matrix[0, 1] + matrix[1, 0])) ** 2 / (mass + matrix[0, 0])

    tried = math.sqrt(stiffness / inertia) * np.array([0.55, 0.7, 0.85, 1.0])
    curve = np.polynomial.Polynomial.fit(tried, [added(omega).real for omega in tried], 3)
    omega = brentq(lambda w: w * w * (inertia + curve(w)) - stiffness, 0.5 * tried[0], 1.1 * tried[-1])
    # Where the added inertia changes with frequency, the roll's energy is in its slope too.
    carried = inertia + curve(omega) + 0.5 * omega * curve.deriv()(omega)

    # A heel lifts the centre of mass by og phi^2 / 2. Its inertia drives heave, at twice the frequency.
    problem = capytaine.RadiationProblem(
        body=body, radiating_dof="Heave", omega=2 * omega, rho=ship.density, g=GRAVITY
    )
    force, waterplane = solver.solve(problem).forces["Heave"], ship.length * ship.beams.mean()
    impedance = ship.density * GRAVITY * waterplane - 4 * omega**2 * mass - force
    heaving = 2 * force.imag / omega * abs(mass * omega**2 * ship.og / impedance) ** 2
    return Swing(omega, omega * added(omega).imag, 2 * omega * carried, heaving)
