"""Solves the radiation and diffraction of a hull of unit size, on Capytaine's influence matrices."""

import contextlib
import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.cache.disk import Arrays
from pybullet_hydro.core.progress import progress
from pybullet_hydro.radiation.drift import drift_forms
from pybullet_hydro.radiation.incident import Complex, Incident
from pybullet_hydro.radiation.influences import Unsolvable, influences, meshes, quietly
from pybullet_hydro.radiation.panels import Panels, mirrored

_FREQUENCIES, _MORE_FREQUENCIES = 28, 24  # Up to 24 more resolve resonances between hulls.
_SMOOTH = 0.015  # Of a motion's added mass: how far a frequency may lie off the curve through the others.
_PANELS_PER_WAVE = 5.0
_SHALLOWEST = 0.2  # The least kh at which Capytaine's Green function is found.
_LEAST_DRAFT = 0.7  # Of a panel's width.
_UNFELT = 5.0  # The k times the water under the keel, beyond which the bed is not felt.


def solve(
    hull: Floats, lid: Floats, mirrors: list[int], depth: float, lowest: float, headings: Floats
) -> Arrays:
    """Return the potentials of the six unit motions, and the forms of the drift force, at some frequencies.

    The highest frequency is the highest that the panels resolve, and `lowest` is a fraction of it.
    """
    with quietly():
        problem = _Problem(hull, lid, mirrors, depth)
        roots = np.linspace(math.sqrt(lowest), 1.0, _FREQUENCIES)
        least = math.sqrt(_SHALLOWEST * math.tanh(_SHALLOWEST) / depth)
        wanted, found = np.unique(np.maximum(problem.highest * roots**2, least)), {}
        bar = progress(0, "frequency", "Radiation")
        tried = 0
        with bar:
            while len(wanted):
                bar.total = tried = tried + len(wanted)
                for frequency in wanted.tolist():
                    with contextlib.suppress(Unsolvable):  # A failed frequency is interpolated later.
                        found[frequency] = problem.at(frequency, headings)
                    bar.update()
                if len(found) < _FREQUENCIES // 3:
                    raise Unsolvable("lies in water too shallow for Capytaine")
                frequencies = np.array(sorted(found))
                masses = np.array([problem.added_mass(found[each]["potentials"]) for each in frequencies])
                wanted = _gaps(frequencies, masses)[: min(_FREQUENCIES + _MORE_FREQUENCIES - tried, 8)]
        limit = problem.limit()
    stacked = {name: np.array([found[each][name] for each in frequencies]) for name in found[frequencies[0]]}
    return stacked | {"frequencies": frequencies, "limit": limit, "corners": problem.true_panels.corners}


def added_mass(panels: Panels, potentials: NDArray[np.inexact]) -> NDArray[Any]:
    """Return A + i B / omega, for one set of potentials or a stack of them."""
    mass = -(panels.motions.T * panels.areas) @ potentials
    return 0.5 * (mass + mass.swapaxes(-1, -2))


class _Problem:
    def __init__(self, hull: Floats, lid: Floats, mirrors: list[int], depth: float) -> None:
        from scipy.linalg import hadamard

        self.true_panels, at_surface = Panels(mirrored(hull, mirrors)), (hull[..., 2] == 0.0).any(axis=1)
        sides = np.linalg.norm(hull - np.roll(hull, 1, axis=1), axis=2).mean(axis=1)
        wavenumber = math.tau / (_PANELS_PER_WAVE * float(np.median(sides[at_surface])))
        self.highest, draft = math.sqrt(wavenumber), -float(hull[..., 2].min())
        hull = _deepened(hull)
        self.panels, self._count = Panels(mirrored(hull, mirrors)), len(hull)
        self._draft = -float(hull[..., 2].min())
        self._depth = depth + (self._draft - draft)
        # Undoes `_deepened`: surge, sway and yaw scale with the draft, while the other motions hardly do.
        self._undone = np.where([True, True, False, False, False, True], draft / self._draft, 1.0)
        # No irregular frequency lies below k = 1 / draft, and a lid close to a flat bottom does harm.
        lid = lid if wavenumber * self._draft > 0.7 else lid[:0]
        self._meshes = meshes(hull, lid, mirrors)
        self._signs = hadamard(2 ** len(mirrors)).astype(float)  # Of each image, in each kind of symmetry.

    def at(self, frequency: float, headings: Floats) -> Arrays:
        waves = Incident(self.panels, frequency, self._depth, headings)
        velocities = np.hstack([self.panels.motions, -waves.normal_velocity.T])
        potentials = self.potentials(waves.wavenumber, velocities)
        return {
            "potentials": self._undone * potentials[:, :6],
            **drift_forms(waves, waves.kochin(potentials, velocities)),
        }

    def limit(self) -> Floats:
        return self._undone * self.potentials(math.inf, self.panels.motions).real

    def added_mass(self, potentials: Complex) -> Complex:
        return added_mass(self.true_panels, potentials)

    def potentials(self, wavenumber: float, velocities: Complex | Floats) -> Complex:
        """Solve Green's identity for the potentials themselves, which converges faster than sources do."""
        is_deep = math.inf > wavenumber > _UNFELT / (self._depth - self._draft) and self._depth > 2.0
        sources, dipoles = influences(self._meshes, math.inf if is_deep else self._depth, wavenumber)
        images, size = len(self._signs), sources.shape[1]
        sources, dipoles = (
            np.tensordot(self._signs, each.reshape(images, size, size), 1) for each in (sources, dipoles)
        )
        parts = np.tensordot(self._signs, velocities.reshape(images, self._count, -1), 1)
        unknown = size if wavenumber < math.inf else self._count  # In that limit the lid has no potential.
        solved = np.linalg.solve(dipoles[:, :unknown, :unknown], sources[:, :unknown, : self._count] @ parts)
        return np.tensordot(self._signs / images, solved[:, : self._count], 1).reshape(velocities.shape)


def _deepened(hull: Floats) -> Floats:
    """Lower a raft's bottom. Capytaine's quadrature fails on panels much wider than they are deep."""
    panels = Panels(hull)
    plan = np.maximum(-panels.area_vectors[:, 2], 0.0)
    draft, width = np.average([-panels.centers[:, 2], np.sqrt(panels.areas)], axis=1, weights=plan + 1e-30)
    lower = max(_LEAST_DRAFT * width - draft, 0.0) * np.minimum(-hull[..., 2:] / draft, 1.0)
    return hull - lower * (0.0, 0.0, 1.0)


def _gaps(frequencies: Floats, masses: Complex) -> Floats:
    """Return frequencies midway to the neighbours of those that a smooth curve misses, the worst first."""
    diagonals = np.einsum("fii->fi", masses)
    sizes = np.percentile(np.abs(diagonals), 75, axis=0)
    diagonals = diagonals / np.maximum(sizes, 0.01 * np.repeat([sizes[:3].max(), 0.1 * sizes[:3].max()], 3))
    x, misses = np.sqrt(frequencies), np.zeros(len(frequencies))
    for i in range(2, len(x) - 2):
        others = [i - 2, i - 1, i + 1, i + 2]
        weights = np.linalg.solve(np.vander(x[others] - x[i], increasing=True).T, np.eye(4)[0])
        misses[i] = np.abs(weights @ diagonals[others] - diagonals[i]).max()
    scores = np.maximum(misses[1:], misses[:-1]) * (np.diff(frequencies) > 0.012 * frequencies[1:])
    # Keep one sharp peak, or short waves, which move a hull little, from taking all the extra frequencies.
    scores = np.minimum(scores, 10.0 * _SMOOTH) * (1.0 - 0.9 * frequencies[1:] / frequencies[-1])
    worst = np.argsort(-scores, kind="stable")[: np.count_nonzero(scores > _SMOOTH)]
    return 0.5 * (frequencies[worst] + frequencies[worst + 1])
