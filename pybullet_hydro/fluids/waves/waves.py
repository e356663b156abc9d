"""Regular waves and random seas, as sums of linear components."""

import math
import numbers
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from pybullet_hydro.core import limits
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import at_least, finite, finite_array, named_options, positive, whole_number
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.core.simd.lanes import LANES
from pybullet_hydro.core.vectors import TINY
from pybullet_hydro.fluids import layout
from pybullet_hydro.fluids.base import Surface, keep
from pybullet_hydro.fluids.layout import Fluid
from pybullet_hydro.fluids.waves.dispersion import check_breaking, wavenumbers
from pybullet_hydro.fluids.waves.spectra import Spectrum, jonswap_shape, spread_angles, tabulated

_PER_COMPONENT = ("amplitudes", "periods", "directions", "phases", "ramps")
_LEAST_SHARE = 0.1  # However faint a wave, a series gives it no less weight than this.
_DEEP = 12.5  # The kh beyond which a component is, at the bed, smaller than the kernels' error.
_MINOR_SHARE = 0.05  # Of the variance: waves shorter than the feature length hold no more.


@named_options
@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Waves(Surface):
    """A surface of linear waves. Build it with `regular`, `jonswap` or `from_spectrum`, and add with `+`.

    Attributes:
        amplitudes, periods, directions, phases, ramps: One for each component [m, s, rad, rad, s]. A period
            is the one seen while drifting with the current; a direction is the one travelled toward.
        depth: From the still level to the bed [m].
        level: The still level [m].
        gravity: Sets the wavelengths [m/s^2].
    """

    amplitudes: Floats
    periods: Floats
    directions: Floats
    phases: Floats
    ramps: Floats
    depth: float = math.inf
    level: float = 0.0
    gravity: float = 9.81

    def __post_init__(self) -> None:
        keep(self, **{name: finite_array(f"Waves: {name}", getattr(self, name)) for name in _PER_COMPONENT})
        shapes = [getattr(self, name).shape for name in _PER_COMPONENT]
        if len(set(shapes)) > 1 or self.amplitudes.ndim != 1 or self.amplitudes.size == 0:
            raise InputError(f"Waves: {', '.join(_PER_COMPONENT)} must be lists of one length, not {shapes}.")
        at_least("Waves: an amplitude", float(self.amplitudes.min()), 0.0)
        positive("Waves: a period", float(self.periods.min()))
        limits.WAVE_PERIOD.check("Waves: a period", self.periods)
        limits.WAVE_COMPONENTS.check("Waves: the number of components", self.periods.size)
        at_least("Waves: ramp", float(self.ramps.min()), 0.0)
        deep = isinstance(self.depth, numbers.Real) and self.depth == math.inf
        keep(
            self,
            depth=math.inf if deep else positive("Waves: depth", self.depth),
            level=finite("Waves: level", self.level),
            gravity=positive("Waves: gravity", self.gravity),
        )
        check_breaking(self.amplitudes, self.periods, self.depth, self.gravity)

    @classmethod
    @named_options
    def regular(
        cls,
        height: float,
        period: float,
        *,
        direction: float = 0.0,
        phase: float = 0.0,
        depth: float = math.inf,
        level: float = 0.0,
        ramp: float = 0.0,
        gravity: float = 9.81,
    ) -> "Waves":
        """Return one wave, of elevation `height / 2 * cos(k . x - omega t + phase)`.

        `height` is from trough to crest [m]. `direction` is the one it travels toward, from +x toward +y
        [rad]. It grows from nothing over the first `ramp` seconds.
        """
        return cls(
            amplitudes=np.array([0.5 * at_least("Waves.regular: height", height, 0.0)]),
            periods=np.array([positive("Waves.regular: period", period)]),
            directions=np.array([finite("Waves.regular: direction", direction)]),
            phases=np.array([finite("Waves.regular: phase", phase)]),
            ramps=np.array([finite("Waves.regular: ramp", ramp)]),
            depth=depth,
            level=level,
            gravity=gravity,
        )

    @classmethod
    @named_options
    def jonswap(
        cls,
        significant_height: float,
        peak_period: float,
        *,
        gamma: float = 3.3,
        spreading: float | None = None,
        components: int = 64,
        seed: int = 0,
        direction: float = 0.0,
        depth: float = math.inf,
        level: float = 0.0,
        ramp: float = 0.0,
        gravity: float = 9.81,
    ) -> "Waves":
        """Return a random sea whose surface has a standard deviation of `significant_height / 4` [m].

        `gamma` sharpens the peak: 1 is Pierson-Moskowitz, 3.3 the North Sea's mean. `spreading` is s in
        cos^2s(angle / 2); None is long-crested. The same `seed` gives the same sea. The rest is as in
        `regular`.
        """
        deviation = 0.25 * at_least("Waves.jonswap: significant_height", significant_height, 0.0)
        scale = deviation, positive("Waves.jonswap: peak_period", peak_period)
        spectrum = jonswap_shape(at_least("Waves.jonswap: gamma", gamma, 1.0))
        drawn = _draw(spectrum, scale, components, seed, direction=direction, spreading=spreading, ramp=ramp)
        return cls(**drawn, depth=depth, level=level, gravity=gravity)

    @classmethod
    @named_options
    def from_spectrum(
        cls,
        frequencies_hz: ArrayLike,
        density: ArrayLike,
        *,
        spreading: float | None = None,
        components: int = 64,
        seed: int = 0,
        direction: float = 0.0,
        depth: float = math.inf,
        level: float = 0.0,
        ramp: float = 0.0,
        gravity: float = 9.81,
    ) -> "Waves":
        """Return a random sea from a one-sided `density` [m^2/Hz], taken as straight between its entries.

        The options are as in `jonswap`.
        """
        spectrum = tabulated(frequencies_hz, density)
        scale = math.sqrt(spectrum.variance), 1.0
        drawn = _draw(spectrum, scale, components, seed, direction=direction, spreading=spreading, ramp=ramp)
        return cls(**drawn, depth=depth, level=level, gravity=gravity)

    def __add__(self, other: "Waves") -> "Waves":
        """Return both at once. Each keeps its own ramp."""
        if not isinstance(other, Waves):
            return NotImplemented
        for name in ("depth", "level", "gravity"):
            if getattr(self, name) != getattr(other, name):
                raise InputError(
                    f"Waves that are added must have the same {name}, not {getattr(self, name):g} and "
                    f"{getattr(other, name):g}. Give both the same {name}=."
                )
        joined = {name: np.append(getattr(self, name), getattr(other, name)) for name in _PER_COMPONENT}
        return Waves(**joined, depth=self.depth, level=self.level, gravity=self.gravity)

    def __repr__(self) -> str:
        if self.amplitudes.size == 1:
            what = f"height {2.0 * self.amplitudes[0]:g} m, period {self.periods[0]:g} s"
        else:
            significant = math.sqrt(8.0 * self.amplitudes @ self.amplitudes)
            what = f"{self.amplitudes.size} components, significant height {significant:.3g} m"
        return f"<Waves: {what}, depth {self.depth:g} m, level {self.level:g} m>"

    @cached_property
    def wavelengths(self) -> Floats:
        """The length of each component [m]."""
        lengths = math.tau / wavenumbers(math.tau / self.periods, self.depth, self.gravity)
        lengths.flags.writeable = False
        return lengths

    def _describe(self, row: Fluid, up: str) -> Floats:
        reach = float(self.amplitudes.sum())
        row["level"], row["lowest"], row["highest"] = self.level, self.level - reach, self.level + reach
        if reach == 0.0:
            return np.zeros(0)
        order = np.argsort(-self.periods, kind="stable")
        components, ramps, lengths = self._components()[order], self.ramps[order], self.wavelengths[order]
        variance = np.cumsum(self.amplitudes[order] ** 2)
        row["feature_length"] = lengths[np.searchsorted(variance, (1.0 - _MINOR_SHARE) * variance[-1])]
        row["surface"], row["depth"] = layout.WAVES, self.depth
        # Over the still level an unstretched wave grows as exp kz: the shortest may reach kz = 2 at most.
        # Stretching shifts the flow by about the surface's standard deviation, and fades over that depth.
        row["gravity"], row["unstretched_top"] = self.gravity, self.level + lengths[-1] / math.pi
        row["stretched_layer"] = max(math.sqrt(0.5 * variance[-1]), TINY)
        row["steepest"] = components[:, layout.STEEPNESS].sum()
        trains = Counter(ramps.tolist()).most_common()
        end = layout.FOCUS_SIZE + len(trains) * layout.TRAIN_SIZE + components.size
        blocks, groups = [np.zeros(layout.FOCUS_SIZE)], [np.zeros(-end % LANES)]
        for ramp, count in trains:
            header, members = np.empty(layout.TRAIN_SIZE), ramps == ramp
            header[layout.TRAIN_RAMP], header[layout.TRAIN_COUNT] = ramp, count
            header[layout.TRAIN_SHOAL] = np.count_nonzero(lengths[members] > math.tau * self.depth / _DEEP)
            end += groups[-1].size
            header[layout.TRAIN_GROUPS] = end - sum(map(len, blocks))
            components[members, layout.LOG_SHARE] = _log_shares(components[members])
            blocks += [header, components[members].ravel()]
            groups.append(_in_groups(components[members]))
        row["trains"] = len(trains)
        return np.concatenate(blocks + groups)

    def _components(self) -> Floats:
        k, a = math.tau / self.wavelengths, self.amplitudes
        tanh, heading = np.tanh(k * self.depth), np.array([np.cos(self.directions), np.sin(self.directions)])
        fields = np.zeros((layout.COMPONENT_SIZE, a.size))
        fields[layout.HERTZ], fields[layout.TURNS] = 1.0 / self.periods, self.phases / math.tau
        fields[layout.AMPLITUDE], fields[layout.HALVINGS] = a, k / math.log(2.0)
        fields[layout.LOG_K] = np.log(k)
        fields[layout.STEEPNESS], fields[layout.CURVATURE] = k * a, k * k * a
        fields[layout.SPEED] = math.tau / self.periods * a / tanh
        fields[layout.BED_SHARE], fields[layout.COTH] = 0.5 + 0.5 * tanh, 1.0 / tanh
        fields[layout.TURNS_X], fields[layout.TURNS_Y] = heading / self.wavelengths
        fields[layout.STEEPNESS_X], fields[layout.STEEPNESS_Y] = heading * fields[layout.STEEPNESS]
        fields[layout.SPEED_X], fields[layout.SPEED_Y] = heading * fields[layout.SPEED]
        return fields.T


def _log_shares(components: Floats) -> Floats:
    """For a train, from its longest component on: the log of what a series up to each may err by.

    That is the RMS error over the train's RMS orbital speed, in units of the last component's own relative
    error. A series is at least cubic, so a longer wave's error is less by the fourth power of its length.
    """
    speeds, log_k = components[:, layout.SPEED], components[:, layout.LOG_K]
    log_squares = 2.0 * np.log(speeds / (speeds.max() + TINY) + 1e-9)
    errors = np.logaddexp.accumulate(log_squares + 8.0 * log_k) - 8.0 * log_k
    return np.maximum(0.5 * (errors - np.logaddexp.reduce(log_squares)), math.log(_LEAST_SHARE))


def _in_groups(components: Floats) -> Floats:
    count = len(components)
    rows = np.zeros((count + -count % (2 * LANES), layout.GROUP_ROWS))
    rows[:count, : layout.COMPONENT_SIZE], rows[count:, : layout.COMPONENT_SIZE] = components, components[-1]
    rows[count:, layout.AMPLITUDE] = 0.0
    return rows.reshape(-1, LANES, layout.GROUP_ROWS).swapaxes(1, 2).ravel()


def _draw(
    spectrum: Spectrum,
    scale: tuple[float, float],
    components: int,
    seed: int,
    *,
    direction: float,
    spreading: float | None,
    ramp: float,
) -> dict[str, Floats]:
    """Return a sea's components. `scale` is its standard deviation and the spectrum's unit of time."""
    count = limits.WAVE_COMPONENTS.check(
        "Waves: components", whole_number("Waves: components", components, 1)
    )
    random = np.random.default_rng(whole_number("Waves: seed", seed, 0))
    frequencies, shares = spectrum.bands(count, random)
    phases = math.tau * random.random(count)
    directions = np.full(count, finite("Waves: direction", direction))
    if spreading is not None:
        directions += spread_angles(at_least("Waves: spreading", spreading, 0.0), count, random)
    return {
        "amplitudes": scale[0] * np.sqrt(2.0 * shares),
        "periods": scale[1] / frequencies,
        "directions": directions,
        "phases": phases,
        "ramps": np.full(count, finite("Waves: ramp", ramp)),
    }
