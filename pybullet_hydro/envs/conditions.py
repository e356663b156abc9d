"""What is drawn anew for each episode: the sea, and how the vehicle differs from its design."""

import math
from dataclasses import dataclass

import numpy as np

import pybullet_hydro as hydro
from pybullet_hydro.core.arrays import VectorLike
from pybullet_hydro.core.checks import finite_array, named_options
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.core.fields import check_fields
from pybullet_hydro.envs.task import Range, any_angle, checked_range, drawn, ends

_MOST = 10.0  # Of each of a variation's numbers. Beyond it the vehicle is another one.
_WIND_VEER = math.radians(30.0)  # The wind that raised a sea blows within about this of its direction.


@named_options
@dataclass(frozen=True, kw_only=True)
class Sea:
    """A family of seas. Each range is a number or (low, high). Waves and current run in any direction.

    Attributes:
        significant_height, peak_period: Of a JONSWAP sea [m, s].
        current: Its speed [m/s].
        wind: Its speed at the hull [m/s], within 30 degrees of the waves. With 0 there is no air.
        gustiness: As in `Air`.
        spreading, components: As in `Waves.jonswap`. An episode lasts few waves, so few components do.
        density: [kg/m^3].
        depth: To a level bed that waves feel and sensors see, but nothing touches [m]. None is deep water.
    """

    significant_height: Range = (0.2, 0.5)
    peak_period: Range = (3.0, 5.0)
    current: Range = (0.0, 0.3)
    wind: Range = (0.0, 6.0)
    gustiness: float = 0.0
    spreading: float | None = 10.0
    components: int = 12
    density: float = 1025.0
    depth: float | None = None

    def __post_init__(self) -> None:
        check_fields(self, checked_range, "significant_height", "current", "wind")
        check_fields(self, checked_range, "peak_period", may_equal=False)
        # The steepest of the family is tried now, lest it break hours into training.
        self._water(1.1 * ends(self.significant_height)[1], ends(self.peak_period)[0], 0.0, 0, (0, 0, 0))
        hydro.Air(gustiness=self.gustiness)
        for name, value in list(vars(self).items()):
            if isinstance(value, np.generic):  # JSON takes only Python's own numbers.
                object.__setattr__(self, name, value.item())

    def __call__(self, random: np.random.Generator) -> tuple[hydro.Water, hydro.Air | None]:
        height, period = drawn(random, self.significant_height), drawn(random, self.peak_period)
        direction, seed = any_angle(random), int(random.integers(2**63))
        current = _level(drawn(random, self.current), any_angle(random))
        wind = _level(drawn(random, self.wind), direction + drawn(random, (-_WIND_VEER, _WIND_VEER)))
        air = hydro.Air(wind=wind, gustiness=self.gustiness, seed=seed + 1) if ends(self.wind)[1] else None
        return self._water(height, period, direction, seed, current), air

    def _water(
        self, height: float, period: float, direction: float, seed: int, current: tuple[float, float, float]
    ) -> hydro.Water:
        waves = hydro.Waves.jonswap(
            height,
            period,
            spreading=self.spreading,
            components=self.components,
            seed=seed,
            direction=direction,
            depth=math.inf if self.depth is None else self.depth,
        )
        return hydro.Water(waves, density=self.density, current=current)


@named_options
@dataclass(frozen=True, kw_only=True)
class Variation:
    """How a vehicle differs from its design in an episode. A factor, or `delay`, is a number or (low, high).

    Factors can be at most 10.

    Attributes:
        mass: On the mass and inertia of every link.
        drag: On every force model, so also on a hull's lift and wave-making; and on foils' drag.
        thrust: On the force of each thruster and propeller, with a draw for each.
        lag: On the time constant of each, likewise.
        added_mass: On that of the shape, or the one that was given.
        volume: On the volume displaced, and so on buoyancy.
        center_of_mass, center_of_buoyancy: The greatest shift either way, for all link axes or for each; at
            most 10 [m]. The first is of the base and the links fixed to it.
        delay: Before an action takes effect, rounded to physics steps; at most 10 [s].
    """

    mass: Range = (0.9, 1.1)
    drag: Range = (1.0, 1.5)
    thrust: Range = (0.85, 1.0)
    lag: Range = 1.0
    added_mass: Range = 1.0
    volume: Range = 1.0
    center_of_mass: float | VectorLike = 0.0
    center_of_buoyancy: float | VectorLike = 0.0
    delay: Range = 0.0

    def __post_init__(self) -> None:
        check_fields(self, checked_range, "mass", "drag", "volume", maximum=_MOST, may_equal=False)
        check_fields(self, checked_range, "thrust", "lag", "added_mass", "delay", maximum=_MOST)
        check_fields(self, _checked_shift, "center_of_mass", "center_of_buoyancy")


def _checked_shift(name: str, value: object) -> tuple[float, ...]:
    shift = finite_array(name, value)
    if shift.shape not in ((), (3,)) or not 0.0 <= shift.min() <= shift.max() <= _MOST:
        raise InputError(
            f"{name} is the greatest shift either way, from 0 to {_MOST:g} m: one number, or one each for "
            f"x, y and z; not {value!r:.80}."
        )
    return tuple(np.broadcast_to(shift, 3).tolist())


def _level(speed: float, direction: float) -> tuple[float, float, float]:
    return speed * math.cos(direction), speed * math.sin(direction), 0.0
