"""The mean force of waves, from the momentum that the scattered waves carry off (Maruo; Newman)."""

import math
from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.cache.disk import Arrays
from pybullet_hydro.core.matrices import twist_transform
from pybullet_hydro.radiation.incident import Complex, Incident
from pybullet_hydro.radiation.panels import Panels
from pybullet_hydro.radiation.state_space_fit import Memory

_VISCOUS = 0.03  # A typical viscous damping ratio in roll and pitch; the hull's own is not known here.


class Loading(NamedTuple):
    """The hull's mass distribution and free motions, in the solution's axes and units."""

    center: Floats  # Of mass.
    gyration: Floats  # The inertia tensor over the mass.
    free: Floats  # The twists that the hull may have, as columns.


def drift_forms(waves: Incident, kochin: Complex) -> Arrays:
    """Return Q, for which surge force, sway force and yaw moment are Re(u* Q u), with u = (velocity, 1).

    `kochin` has the far fields of the six unit motions, then of the hull held still in each heading.
    Q is (heading, 3, 7, 7). It leaves out the momentum of any power that the hull absorbs.
    """
    count, k = len(waves.headings), waves.wavenumber
    fields = np.concatenate(
        [np.broadcast_to(kochin[:, :6], (count, count, 6)), kochin[:, 6:].T[..., None]], 2
    )
    turned = -1j * _per_radian(fields.swapaxes(0, 1)).swapaxes(0, 1)
    power = k / (16.0 * math.pi * waves.group_speed) * math.tau / count * fields.conj().swapaxes(1, 2)
    forms = np.empty((count, 3, 7, 7), complex)
    for axis, share in enumerate((np.cos(waves.headings), np.sin(waves.headings))):
        forms[:, axis] = k * power @ ((share[:, None] - share)[..., None] * fields)
    forms[:, 2] = -power @ turned
    forms[:, 2, 6] -= 0.5 * turned[np.arange(count), np.arange(count)]
    return {"drift": forms / waves.frequency}


def drift_beyond_engine(
    forms: Complex, waves: Incident, water: Complex, scattered: Complex, memory: Memory, loading: Loading
) -> Floats:
    """Return the mean drift load that the engine does not produce itself, (heading, 3), in unit waves.

    `water` and `scattered` are the second argument and the result of `Solution.scattered`.

    The engine integrates the undisturbed pressure over the moving hull. That already gives a drift: the
    momentum of the power which that pressure spends on the hull. The engine's Munk moment has a mean too.
    """
    omega, pressure = waves.frequency, waves.froude_krylov
    mass = memory.at(np.array([omega]))[0]
    diffraction = -1j * omega * (scattered + water @ mass)
    inertia, stiffness = body_matrices(waves.panels, loading)
    viscous = 2.0 * _VISCOUS * np.diag(np.sqrt(np.abs(np.diag(stiffness) * np.diag(inertia + mass.real))))
    viscous[2, 2] = 0.0
    impedance = -1j * omega * (inertia + mass) + 1j * stiffness / omega + viscous
    free = loading.free
    velocities = (pressure + diffraction) @ (free @ np.linalg.pinv(free.T @ impedance @ free) @ free.T)
    motion = np.column_stack([velocities, np.ones(len(velocities))])
    drift = np.einsum("hi,hcij,hj->hc", motion.conj(), forms, motion).real

    def power(force: Complex) -> Floats:
        return 0.5 * (force * velocities.conj()).real.sum(axis=1)

    along = np.column_stack([np.cos(waves.headings), np.sin(waves.headings)])
    drift[:, :2] += waves.wavenumber / omega * along * power(velocities @ viscous - pressure)[:, None]
    drift[:, 2] -= power(1j * _per_radian(pressure)) / omega
    through = velocities - water * (1.0, 1.0, 1.0, 0.0, 0.0, 0.0)
    drift[:, 2] += 0.5 * np.cross(through[:, :3].conj(), through @ memory.limit[:, :3])[:, 2].real
    return drift


def body_matrices(panels: Panels, loading: Loading) -> tuple[Floats, Floats]:
    """Return the inertia and the hydrostatic stiffness, about the origin."""
    (x, y, z), areas = panels.centers.T, -panels.area_vectors[:, 2]
    volume, to_center = -areas @ z, twist_transform(np.eye(3), loading.center)
    inertia = np.eye(6)
    inertia[3:, 3:] = loading.gyration
    rises = np.array([np.ones_like(x), y, -x])
    stiffness = np.zeros((6, 6))
    stiffness[2:5, 2:5] = (rises * areas) @ rises.T
    stiffness[[3, 4], [3, 4]] -= 0.5 * areas @ z**2 + volume * loading.center[2]
    return volume * to_center.T @ inertia @ to_center, stiffness


def _per_radian(values: Complex) -> Complex:
    """Differentiate along the first axis, which holds evenly spaced headings over a full turn."""
    orders = np.fft.fftfreq(len(values), 1.0 / len(values))
    orders[len(values) // 2] = 0.0
    return np.fft.ifft(1j * orders * np.fft.fft(values.T)).T
