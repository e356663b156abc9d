"""Fits the added mass and damping of all frequencies with a bank of oscillators that can only lose energy.

A + i B / omega = A_inf + sum of C w^2 / (w^2 - omega^2 - 2 i zeta w omega), with a symmetric C for each
oscillator. Their frequencies w are chosen beforehand, so the sum is stable and the fit is convex.
"""

from typing import NamedTuple

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.forces.radiation.layout import OSCILLATORS
from pybullet_hydro.radiation.incident import Complex

_BROAD, _BROAD_DAMPING = 20, 0.27  # Spread evenly in octaves, and overlapping enough to leave no ripple.
_NARROW_DAMPINGS = 0.012, 0.03, 0.06, 0.12  # For water that resonates between hulls or in a moonpool.
_WORTHWHILE = 0.05  # A narrow oscillator must take away this share of the squared misfit,
_CLOSE = 0.003  # and is not sought when the misfit is this small, over the memory's strength.
_FAULTY = 0.1  # Negative damping of this share of the strength halves a frequency's weight.
_RIDGE = 1.5e-3
_ROUNDS, _CHECKS = 120, 1500
_TRACE = 1e-4  # Of the memory's strength: damping too slight to matter.


class Memory(NamedTuple):
    limit: Floats  # A_inf
    frequencies: Floats
    dampings: Floats  # As ratios.
    masses: Floats  # Each oscillator's C.

    def at(self, frequencies: Floats) -> Complex:
        """Return A + i B / omega."""
        return self.limit + np.tensordot(
            _responses(frequencies, self.frequencies, self.dampings), self.masses, 1
        )

    def follows(self, frequencies: Floats, masses: Complex) -> bool:
        """Return whether the fit matches these coefficients. Noise passes; a wrong sign or unit does not."""
        misfit = np.abs(self.at(frequencies) - masses)[:, :3, :3].max(axis=(1, 2))
        return bool(np.median(misfit) < 0.15 * np.median(np.abs(masses[:, :3, :3]).max(axis=(1, 2))))


def fit_memory(frequencies: Floats, masses: Complex, limit: Floats | None) -> Memory:
    """`masses` is A + i B / omega for a hull of unit size, and `limit` its A_inf if that is known."""
    from scipy.interpolate import Akima1DInterpolator

    even = np.linspace(frequencies[0] ** 0.5, frequencies[-1] ** 0.5, 160)[1:-1] ** 2
    omega = np.unique(np.concatenate([even, frequencies]))
    # Unlike a spline, this does not ring beside a resonance.
    real, imaginary = (Akima1DInterpolator(frequencies, each)(omega) for each in (masses.real, masses.imag))
    wanted = real + 1j * imaginary
    weights = np.sqrt(np.gradient(np.sqrt(omega)) / np.ptp(np.sqrt(omega)))
    weights *= (1.0 - 0.75 * omega / omega[-1]) ** 2  # Short waves move a hull least, and are solved worst.
    root = _strength(wanted, weights)
    inverse = np.linalg.inv(root)
    # Negative damping is a fault of the solution, as at an irregular frequency, and is all but ignored.
    weights /= 1.0 + (np.minimum(np.linalg.eigvalsh(inverse @ imaginary @ inverse)[:, 0], 0.0) / _FAULTY) ** 2

    def misfits(guess: Floats) -> Floats:
        rest = (inverse @ (wanted - guess) @ inverse).reshape(-1, 36) * weights[:, None]
        return np.vstack([rest.real, rest.imag])

    frequencies = np.geomspace(min(1.3 * omega[0], 0.2 * omega[-1]), 1.8 * omega[-1], _BROAD)
    guess = real[-1] if limit is None else limit
    bank = _with_narrow_ones((frequencies, np.full(_BROAD, _BROAD_DAMPING)), omega, weights, misfits(guess))
    design = _design(omega, weights, *bank)
    if limit is None:
        with_limit = np.column_stack([design, np.append(weights, 0.0 * weights)])
        guess = guess + root @ _passive_fit(with_limit, misfits(guess), bank)[-1] @ root
    values, vectors = np.linalg.eigh(guess)
    limit = (vectors * np.maximum(values, 0.0)) @ vectors.T
    return Memory(limit, *bank, root @ _passive_fit(design, misfits(limit), bank) @ root)


def fit_scalar(memory: Memory, omega: Floats, wanted: Complex) -> Floats:
    """Return each C, zero but for the broad oscillators, that follows a curve which starts from zero."""
    design = _design(omega, np.ones(len(omega)), memory.frequencies[:_BROAD], memory.dampings[:_BROAD])
    normal = design.T @ design + len(omega) * (_RIDGE**2 * np.eye(_BROAD) + 1.0)
    masses = np.linalg.solve(normal, design.T @ np.append(wanted.real, wanted.imag))
    return np.pad(masses, (0, len(memory.frequencies) - _BROAD))


def _responses(omega: Floats, frequencies: Floats, dampings: Floats) -> Complex:
    ratios = omega[:, None] / frequencies
    return np.asarray(1.0 / (1.0 - ratios**2 - 2j * dampings * ratios), np.complex128)


def _design(omega: Floats, weights: Floats, frequencies: Floats, dampings: Floats) -> Floats:
    responses = _responses(omega, frequencies, dampings) * weights[:, None]
    return np.vstack([responses.real, responses.imag])


def _strength(masses: Complex, weights: Floats) -> Floats:
    """Return the root of the typical B / omega, so that a lightly damped motion is fitted as well as any."""
    values, vectors = np.linalg.eigh(np.tensordot(weights**2 / (weights @ weights), masses.imag, 1))
    sizes = np.abs(np.einsum("fii->fi", masses)).max(axis=0)
    floor = np.diag(2e-3 * sizes + 1e-7 * sizes.max())
    values, vectors = np.linalg.eigh((vectors * np.abs(values)) @ vectors.T + floor)
    return (vectors * np.sqrt(values)) @ vectors.T


def _with_narrow_ones(
    bank: tuple[Floats, Floats], omega: Floats, weights: Floats, data: Floats
) -> tuple[Floats, Floats]:
    """Add, one at a time, the oscillator that most lessens the misfit."""
    choices = np.repeat(omega, len(_NARROW_DAMPINGS)), np.tile(_NARROW_DAMPINGS, len(omega))
    resolved = choices[0] * choices[1] > 0.5 * np.repeat(np.gradient(omega), len(_NARROW_DAMPINGS))
    choices = choices[0][resolved], choices[1][resolved]
    columns = _design(omega, weights, *choices)
    while len(bank[0]) < OSCILLATORS and resolved.any():
        basis = np.linalg.qr(_design(omega, weights, *bank))[0]
        misfit, new = data - basis @ (basis.T @ data), columns - basis @ (basis.T @ columns)
        gains = ((new.T @ misfit) ** 2).sum(axis=1) / ((new**2).sum(axis=0) + _RIDGE**2)
        best, squared = gains.argmax(), (misfit**2).sum()
        if squared < 6.0 * _CLOSE**2 or gains[best] < _WORTHWHILE * squared:
            break
        bank = np.append(bank[0], choices[0][best]), np.append(bank[1], choices[1][best])
    return bank


def _passive_fit(design: Floats, data: Floats, bank: tuple[Floats, Floats]) -> Floats:
    """Return the least-squares matrices, one for each column, for which B has no negative eigenvalue.

    It alternates between the fit and the constraint (ADMM). `_make_up` removes any negative damping left.
    """
    shares = np.pad(_damping_shares(bank, 100, 17), ((0, 0), (0, design.shape[1] - len(bank[0]))))
    normal, pull = design.T @ design + _RIDGE**2 * np.eye(design.shape[1]), design.T @ data
    fitted = np.linalg.solve(normal, pull)
    stiffness = 30.0 / len(shares)
    inverse = np.linalg.inv(normal + stiffness * shares.T @ shares)
    owed = np.zeros((len(shares), 36))
    for _ in range(_ROUNDS):
        trial = shares @ fitted + owed
        values, vectors = np.linalg.eigh(trial.reshape(-1, 6, 6))
        owed = ((vectors * np.minimum(values, 0.0)[:, None]) @ vectors.swapaxes(1, 2)).reshape(-1, 36)
        fitted = inverse @ (pull + stiffness * shares.T @ (trial - 2.0 * owed))
    matrices = fitted.reshape(-1, 6, 6)
    matrices = 0.5 * (matrices + matrices.swapaxes(1, 2))
    _make_up(matrices[: len(bank[0])], _damping_shares(bank, _CHECKS, 121))
    return matrices


def _make_up(matrices: Floats, shares: Floats) -> None:
    """Remove negative damping, in place.

    Each round corrects the worst frequency through the oscillator that dominates there. Any deficit that
    remains is then added to all oscillators.
    """
    everywhere = shares
    for _ in range(_ROUNDS):
        values, vectors = np.linalg.eigh(np.tensordot(shares, matrices, 1))
        worst = values[:, 0].argmin()
        least, nearest = values[worst, 0], shares[worst].argmax()
        if least > -_TRACE:
            break
        lacking = (vectors[worst] * np.minimum(values[worst], 0.0)) @ vectors[worst].T
        matrices[nearest] -= lacking / shares[worst, nearest]
        shares = shares[values[:, 0] < 0.0]
    least = np.linalg.eigvalsh(np.tensordot(everywhere, matrices, 1)).min()
    matrices += (0.2 * _TRACE - 1.1 * min(least, 0.0)) * np.eye(6)  # A margin for unchecked frequencies.


def _damping_shares(bank: tuple[Floats, Floats], count: int, around_each: int) -> Floats:
    """Return each oscillator's share in the damping, at frequencies from far below them to far above."""
    frequencies, dampings = bank
    omega = [
        np.geomspace(0.3 * frequencies.min(), 3.0 * frequencies.max(), count),
        np.geomspace(1e-3 * frequencies.min(), 1e3 * frequencies.max(), count // 3),
        (frequencies * np.exp(np.outer(np.linspace(-3.0, 3.0, around_each), dampings)))[:, _BROAD:].ravel(),
    ]
    shares = _responses(np.concatenate(omega), frequencies, dampings).imag
    return shares / shares.sum(axis=1, keepdims=True)
