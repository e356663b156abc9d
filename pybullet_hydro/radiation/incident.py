"""Unit waves on a hull's panels. Gravity and density are one, and time goes as exp(-i omega t)."""

import math

import numpy as np
from numpy.typing import NDArray

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.fluids.waves.dispersion import wavenumbers
from pybullet_hydro.radiation.panels import Panels

Complex = NDArray[np.complex128]


class Incident:
    """Waves of one frequency toward each heading, with a crest at the origin at time zero."""

    def __init__(self, panels: Panels, frequency: float, depth: float, headings: Floats) -> None:
        self.frequency, self.headings, self.panels = frequency, headings, panels
        self.wavenumber = k = float(wavenumbers(np.array([frequency]), depth, 1.0)[0])
        twice = min(2.0 * k * depth, 50.0)
        self.group_speed = 0.5 * frequency / k * (1.0 + twice / math.sinh(twice))
        z = panels.centers[:, 2]
        direct, image = np.exp(k * z), np.exp(-k * (z + 2.0 * depth))
        self._along = np.column_stack([np.cos(headings), np.sin(headings)])
        phases = np.exp(1j * k * (self._along @ panels.centers[:, :2].T)) / (1.0 + math.exp(-2.0 * k * depth))
        self.pressure: Complex = phases * (direct + image)  # (heading, panel)
        self._rise = phases * (direct - image)
        level = 1j * (self._along @ panels.normals[:, :2].T) * self.pressure
        self.gradient: Complex = k * (level + self._rise * panels.normals[:, 2])  # Along each normal.

    @property
    def normal_velocity(self) -> Complex:
        return self.gradient / (1j * self.frequency)

    @property
    def mean_velocity(self) -> Complex:
        """Over the panels' area, (heading, 3)."""
        weights = self.panels.areas / self.panels.areas.sum()
        level = self._along * (self.pressure @ weights)[:, None]
        return self.wavenumber / self.frequency * np.column_stack([level, -1j * self._rise @ weights])

    @property
    def froude_krylov(self) -> Complex:
        return -(self.pressure * self.panels.areas) @ self.panels.motions

    def kochin(self, potentials: Complex, velocities: Complex | Floats) -> Complex:
        """Return the far field toward each heading of flows given on the panels, a column for each."""
        areas = self.panels.areas
        return (self.pressure.conj() * areas) @ velocities - (self.gradient.conj() * areas) @ potentials
