"""What is drawn anew for each episode: the sea, and how the vehicle differs from its design."""

import copy
import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

import pybullet_hydro as hydro
from pybullet_hydro.control.arguments import ForceLike
from pybullet_hydro.core.checks import named_options
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.envs.task import Range, any_angle, check_fields, checked_range, drawn, ends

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
    """

    significant_height: Range = (0.2, 0.5)
    peak_period: Range = (3.0, 5.0)
    current: Range = (0.0, 0.3)
    wind: Range = (0.0, 6.0)
    gustiness: float = 0.0
    spreading: float | None = 10.0
    components: int = 12
    density: float = 1025.0

    def __post_init__(self) -> None:
        check_fields(self, checked_range, "significant_height", "current", "wind")
        check_fields(self, checked_range, "peak_period", may_equal=False)
        # The steepest of the family is tried now, lest it break hours into training.
        self._water(1.1 * ends(self.significant_height)[1], ends(self.peak_period)[0], 0.0, 0, (0, 0, 0))
        hydro.Air(gustiness=self.gustiness)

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
        )
        return hydro.Water(waves, density=self.density, current=current)


@named_options
@dataclass(frozen=True, kw_only=True)
class Variation:
    """Factors on a vehicle's design. Each is a number or (low, high).

    Attributes:
        mass: On the mass and inertia of every link.
        drag: On `Damping`, `Drag` and `Friction`. Friction never falls below a smooth plate's.
        thrust: On the commands of thrusters and propellers, each with its own draw; at most 1.
    """

    mass: Range = (0.9, 1.1)
    drag: Range = (1.0, 1.5)
    thrust: Range = (0.85, 1.0)

    def __post_init__(self) -> None:
        check_fields(self, checked_range, "mass", "drag", may_equal=False)
        check_fields(self, checked_range, "thrust")
        if ends(self.thrust)[1] > 1.0:
            raise InputError(
                f"Variation.thrust is a share of the full command, at most 1, not {self.thrust}. For more "
                "thrust, mount stronger thrusters."
            )


def with_drag(forces: Iterable[ForceLike], factor: float) -> tuple[ForceLike, ...]:
    return tuple(forces) if factor == 1.0 else tuple(_scaled(each, factor) for each in forces)


def _scaled(model: ForceLike, factor: float) -> ForceLike:
    if isinstance(model, hydro.Friction):
        return replace(model, form_factor=max(factor * (1.0 + model.form_factor) - 1.0, 0.0))
    if isinstance(model, hydro.Drag):
        return hydro.Drag(np.multiply(factor, model.coefficients).tolist())
    if isinstance(model, hydro.Damping):
        scaled = copy.copy(model)  # A positive factor keeps it valid, and its checks take milliseconds.
        for name in ("linear", "quadratic"):
            if (matrix := getattr(model, name)) is not None:
                object.__setattr__(
                    scaled, name, tuple(tuple(factor * each for each in row) for row in matrix)
                )
        return scaled
    return model


def _level(speed: float, direction: float) -> tuple[float, float, float]:
    return speed * math.cos(direction), speed * math.sin(direction), 0.0
