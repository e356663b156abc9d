"""Writes a solution out as the step's table: in the hull's frame, and less what the engine does anyway."""

import math
from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.matrices import padded, twist_transform
from pybullet_hydro.core.simd.lanes import LANES
from pybullet_hydro.forces.radiation import layout
from pybullet_hydro.radiation.drift import Loading, body_matrices, drift_beyond_engine
from pybullet_hydro.radiation.forward_speed import convection, transoms
from pybullet_hydro.radiation.incident import Complex, Incident
from pybullet_hydro.radiation.probe import Probe, fitted_motion
from pybullet_hydro.radiation.solution import COMPASS, Solution

# Motion slower than this fraction of the heave frequency counts as headway or a manoeuvre, not oscillation.
_SLOW = 0.1
_ENCOUNTERS = np.arange(layout.ENCOUNTERS) / layout.PER_ENCOUNTER


class Mounting(NamedTuple):
    """The hull's mass distribution and free motions, in the hull's frame."""

    center: Floats  # Of mass.
    gyration: Floats  # The inertia tensor over the mass.
    free: Floats  # The twists that it may have, as columns.
    moves: bool  # False for a fixed hull, which is never stepped and so has no radiation memory.


def write_table(solution: Solution, probe: Probe, mounting: Mounting, gravity: float) -> Floats:
    size, frame = solution.size, solution.frame
    to_level = np.repeat([1.0 / size, 1.0], 3)[:, None] * twist_transform(*frame)
    loading = Loading(
        frame.inverse().points(mounting.center) / size,
        frame.rotation.T @ mounting.gyration @ frame.rotation / size**2,
        to_level @ mounting.free,
    )
    table, rate = np.zeros(layout.SIZE), math.sqrt(gravity / size)
    frequencies, dampings = _natural_motions(solution, loading)
    table[layout.VOLUME], table[layout.WATERPLANE] = probe.volume, probe.waterplane
    table[layout.LENGTH] = size * np.ptp(solution.panels.corners[..., :2], axis=(0, 1)).max()
    table[layout.SLOW_RATE] = _SLOW * rate * frequencies[0]
    table[layout.PER_HERTZ] = math.tau / (rate * solution.frequencies[-1])
    table[layout.AHEAD :][:3], table[layout.UP :][:3] = frame.rotation[:, 0], frame.rotation[:, 2]
    table[layout.ORIGIN :][:3], table[layout.TRANSOMS :][:2] = frame.offset, transoms(solution.panels)
    table[layout.NATURAL_DAMPING :][:3] = rate * size**3 * dampings * (1.0, size**2, size**2)

    limit = size**5 * to_level.T @ solution.memory.limit @ to_level
    correction = _correction(probe.added_mass, limit, probe.volume * probe.surface_inertia)
    table[layout.SHRINK : layout.SPRING] = np.ravel([padded(each) for each in correction])
    if mounting.moves:
        _write_bank(table, solution, to_level, rate, frequencies[0])

    from_level = np.linalg.inv(to_level)
    inertia = from_level.T @ probe.surface_inertia @ from_level / size**2
    forces, drift = _wave_forces(solution, loading, inertia, remembers=mounting.moves)
    forces[..., :6] = gravity * size**3 * forces[..., :6] @ to_level
    forces[..., layout.MOMENTUM] *= rate * size**3
    rows = table[layout.WAVE_FORCES : layout.DRIFT].reshape(*forces.shape[:3], 2, LANES)
    rows[..., 0, :7], rows[..., 1, :7] = forces.real, forces.imag
    table[layout.DRIFT :].reshape(-1, LANES)[:, :3] = gravity * size * drift.reshape(-1, 3) * (1.0, 1.0, size)
    return table


def _write_bank(table: Floats, solution: Solution, to_level: Floats, rate: float, heave: float) -> None:
    """`rate` is the solution's unit of frequency, and `heave` the frequency of heave in that unit."""
    memory, size = solution.memory, solution.size
    frequencies = rate * memory.frequencies
    bank = table[layout.BANK : layout.WAVE_FORCES].reshape(-1, layout.OSCILLATOR)[: len(frequencies)]
    matrices = np.zeros((len(bank), 6, LANES))
    matrices[..., :6] = size**5 * to_level.T @ memory.masses @ to_level
    first, second, taper, speed = convection(memory, solution.panels, heave)
    coupling, table[layout.CONVECTED_SPEED] = size**3 * first[:, None], rate * size * speed
    bank[:, layout.PITCH_AT_SPEED] = size**3 / rate * second * frequencies**2
    bank[:, layout.HEAVE_AT_SPEED] = size / rate * taper * frequencies**2
    matrices[..., layout.BY_HEAVE], matrices[..., layout.BY_PITCH] = (
        coupling * size * to_level[2],
        coupling * to_level[4],
    )
    matrices *= frequencies[:, None, None] ** 2
    bank[:, : layout.FREQUENCY] = matrices.reshape(len(bank), -1)
    bank[:, layout.FREQUENCY], bank[:, layout.DECAY] = frequencies, frequencies * memory.dampings
    values, vectors = np.linalg.eigh(matrices[..., :6].sum(axis=0))
    table[layout.SPRING : layout.BANK] = padded((vectors * np.abs(values)) @ vectors.T).ravel()
    table[layout.COUNT] = len(bank)


def _correction(own: Floats, wanted: Floats, scale: Floats) -> tuple[Floats, Floats]:
    """Return S and G for which S^T own S + G is `wanted`. G is positive, and S makes nothing larger."""
    from scipy.linalg import eigh

    trace = 1e-6 * (scale + np.diag(np.diag(own)))  # For motions that push no water, as a ball's spin.
    ratios, modes = eigh(wanted + trace, own + trace)
    inverse = np.linalg.inv(modes)
    shrink = (modes * np.sqrt(np.clip(ratios, 0.0, 1.0))) @ inverse
    return shrink, (inverse.T * np.maximum(ratios - 1.0, 0.0)) @ inverse


def _natural_motions(solution: Solution, loading: Loading) -> tuple[Floats, Floats]:
    """Return the frequencies of heave, roll and pitch about the centre of mass, and the damping at each."""
    back = twist_transform(np.eye(3), -loading.center)
    inertia, stiffness = (
        np.diag(back.T @ each @ back)[2:5] for each in body_matrices(solution.panels, loading)
    )
    masses, frequencies = np.zeros(3, complex), np.zeros(3)
    for _ in range(4):
        frequencies = np.sqrt(np.maximum(stiffness, 0.0) / (inertia + np.abs(masses.real) + 1e-12))
        masses = (back.T @ solution.memory.at(frequencies) @ back)[[0, 1, 2], [2, 3, 4], [2, 3, 4]]
    return frequencies, frequencies * masses.imag


def _wave_forces(
    solution: Solution, loading: Loading, surface_inertia: Floats, *, remembers: bool
) -> tuple[Complex, Floats]:
    """Return the forces that remain once the added mass and the memory have acted on the relative motion.

    The force of diffraction is the rate of change of a momentum, which Haskind's relation gives from the
    potentials at the frequency of encounter (Salvesen, Tuck and Faltinsen). In long waves the water moves
    as one rigid body, and nothing remains.
    """
    memory, panels = solution.memory, solution.panels
    frequencies = solution.frequencies[-1] * np.linspace(layout.LOWEST_ROOT, 1.0, layout.FREQUENCIES) ** 2
    forces = np.zeros((layout.FREQUENCIES, layout.HEADINGS, layout.ENCOUNTERS, 7), complex)
    drift = np.zeros((layout.FREQUENCIES, layout.HEADINGS, 3))
    # The engine applies the added mass to the water's own acceleration, at the wave frequency. That is exact
    # for a sphere. The rest of a slender hull's added mass acts at the encounter frequency.
    slender = memory.limit - np.diag([np.linalg.eigvalsh(memory.limit[:2, :2])[0]] * 3 + [0.0] * 3)
    for index, frequency in enumerate(frequencies[1:], start=1):
        waves, met = Incident(panels, frequency, solution.depth, COMPASS), frequency * _ENCOUNTERS
        water = fitted_motion(panels, waves, surface_inertia)
        momentum = solution.scattered(waves, water, met)
        if solution.drift is not None:
            forms, at_rest = solution.drift(frequency), momentum[:, int(layout.PER_ENCOUNTER)]
            drift[index] = drift_beyond_engine(forms, waves, water, at_rest, memory, loading)
        if not remembers:
            momentum = momentum + (water @ (memory.at(met) - memory.limit)).swapaxes(0, 1)
        rates = met[:, None] * momentum + (met - frequency)[:, None] * (water @ slender)[:, None]
        forces[index, ..., :6], forces[index, ..., layout.MOMENTUM] = -1j * rates, momentum[..., 2]
    forces[-4:] *= np.linspace(0.75, 0.0, 4)[:, None, None, None]  # Shorter waves keep the last row.
    return forces, drift
