"""The parts of a drivetrain. Each names the shafts that it is on. Speeds are in rad/s, torques in N m."""

import math
from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any

from pybullet_hydro.core.arrays import VectorLike
from pybullet_hydro.core.checks import at_least, named_options, positive, vector, whole_number
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.devices.device import limit
from pybullet_hydro.devices.drivetrain.checks import gear_ratios, shaft_name, torque_curve, two_shaft_names
from pybullet_hydro.devices.propeller import USUAL_AREA_RATIO, Propeller

# A closed throttle brakes an engine at its top speed by this share of its peak torque: a piston engine's
# mechanical efficiency is a little over 0.8.
_ENGINE_FRICTION = 0.2
# A screw's inertia over its area ratio and D^5 [kg/m^3]: blades of bronze (7,600 kg/m^3), 0.015 D thick on
# average, with a radius of gyration of 0.28 D.
_SCREW_INERTIA = 7600.0 * 0.25 * math.pi * 0.015 * 0.28**2


class Part:
    @property
    def _inertia(self) -> float:
        """The inertia that it adds to its first shaft [kg m^2]."""
        return getattr(self, "inertia", 0.0)

    @property
    def _shafts(self) -> tuple[str, ...]:
        raise NotImplementedError

    def _check(self, field: str, check: Callable[..., Any], *limits: Any) -> None:
        name = f"{type(self).__name__}.{field}"
        object.__setattr__(self, field, check(name, getattr(self, field), *limits))


@dataclass(frozen=True)
class _OnShaft(Part):
    shaft: str

    def __post_init__(self) -> None:
        self._check("shaft", shaft_name)

    @property
    def _shafts(self) -> tuple[str, ...]:
        return (self.shaft,)


@dataclass(frozen=True)
class _BetweenShafts(Part):
    input: str
    output: str

    def __post_init__(self) -> None:
        self._check("input", shaft_name)
        self._check("output", shaft_name)

    @property
    def _shafts(self) -> tuple[str, ...]:
        return self.input, self.output


@named_options
@dataclass(frozen=True)
class Motor(_OnShaft):
    """An electric motor. Its command, -1 to 1, is the share of full voltage; at 0 it brakes.

    Attributes:
        stall_torque: At rest and full command. The torque falls from it in a straight line,
        free_speed: to nothing at this speed.
        inertia: Of the rotor [kg m^2].
        max_torque: A current limit, if there is one.
    """

    _: KW_ONLY
    stall_torque: float
    free_speed: float
    inertia: float
    max_torque: float = math.inf

    def __post_init__(self) -> None:
        super().__post_init__()
        for field in ("stall_torque", "free_speed", "inertia"):
            self._check(field, positive)
        self._check("max_torque", limit)


@named_options
@dataclass(frozen=True)
class Engine(_OnShaft):
    """An engine that turns one way and never stalls. Its command, 0 to 1, is the throttle.

    Attributes:
        curve: (speeds, torques) at full throttle. Below the first speed the first torque holds. Over the 5%
            beyond the last, a governor cuts the fuel.
        inertia: With the flywheel [kg m^2].
        friction: The torque with which a closed throttle brakes at the last speed, and in proportion at
            others. By default a fifth of the peak torque.
    """

    _: KW_ONLY
    curve: Any
    inertia: float
    friction: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check("curve", torque_curve)
        self._check("inertia", positive)
        if self.friction is not None:
            self._check("friction", at_least, 0.0)

    @property
    def _damping(self) -> float:
        speeds, torques = self.curve
        return (_ENGINE_FRICTION * max(torques) if self.friction is None else self.friction) / speeds[-1]


@named_options
@dataclass(frozen=True)
class Shaft(_OnShaft):
    """Gives a shaft inertia [kg m^2] and a loss in its bearings [N m s/rad]. Without one it has neither."""

    _: KW_ONLY
    inertia: float = 0.0
    damping: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check("inertia", at_least, 0.0)
        self._check("damping", at_least, 0.0)


@named_options
@dataclass(frozen=True)
class Gear(_BetweenShafts):
    """A pair of gears, or a gearbox.

    Attributes:
        ratio: Turns of the input for one of the output; a negative one reverses. A list makes a gearbox,
            whose command is an index into it, and in which 0 is neutral.
    """

    _: KW_ONLY
    ratio: Any

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check("ratio", gear_ratios)


@named_options
@dataclass(frozen=True)
class Clutch(_BetweenShafts):
    """A friction clutch. Its command runs from 0, open, to 1, where it holds `max_torque` without slip."""

    _: KW_ONLY
    max_torque: float

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check("max_torque", positive)


@named_options
@dataclass(frozen=True)
class Differential(Part):
    """Shares its input's torque between two outputs. It is open, but for the options that limit its slip.

    Attributes:
        split: The first output's share of the torque.
        bias_ratio: Torque-sensing, like a Torsen: the slower output gets up to this many times the other's.
        preload: A clutch pack holds the outputs together up to this difference between their torques,
        ramps: and, like a Salisbury, these shares of the input's torque more: (driving, coasting).
        lock_torque: A command of 0 to 1 holds up to this difference more.
    """

    input: str
    outputs: tuple[str, str]
    _: KW_ONLY
    split: float = 0.5
    bias_ratio: float = 1.0
    preload: float = 0.0
    ramps: VectorLike = (0.0, 0.0)
    lock_torque: float = 0.0

    def __post_init__(self) -> None:
        self._check("input", shaft_name)
        self._check("outputs", two_shaft_names)
        self._check("split", positive)
        self._check("bias_ratio", at_least, 1.0)
        self._check("preload", at_least, 0.0)
        self._check("ramps", vector, 2)
        self._check("lock_torque", at_least, 0.0)
        if self.split >= 1.0:
            raise InputError(f"Differential.split is the first output's share, so under 1, not {self.split}.")
        if not all(0.0 <= share < 1.0 for share in self.ramps):
            raise InputError(f"Differential.ramps must each be at least 0 and under 1, not {self.ramps}.")
        if self.bias_ratio > 1.0 and any(self.ramps):
            raise InputError(
                "Differential.bias_ratio and ramps say the same thing, so give only one: ramps of r are a "
                "bias ratio of (1 + r) / (1 - r)."
            )

    @property
    def _shafts(self) -> tuple[str, ...]:
        return self.input, *self.outputs

    @property
    def _bias_ratios(self) -> list[float]:
        """Driving, then coasting."""
        return [self.bias_ratio * (1.0 + share) / (1.0 - share) for share in self.ramps]


@named_options
@dataclass(frozen=True)
class Screw(_OnShaft):
    """A load: a `Propeller` that turns with the shaft, ahead when the shaft's speed is positive.

    Attributes:
        inertia: [kg m^2]. By default that of a bronze screw of its size.
    """

    propeller: Propeller
    _: KW_ONLY
    inertia: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not isinstance(self.propeller, Propeller):
            raise InputError(
                f"Screw.propeller must be a Propeller(...), unmounted, not {self.propeller!r:.80}."
            )
        if self.propeller.lag > 0.0 or self.propeller.max_rate < math.inf:
            raise InputError(
                "A Screw's rate comes from its drivetrain, so give its Propeller no lag or max_rate."
            )
        if self.inertia is not None:
            self._check("inertia", at_least, 0.0)

    @property
    def _inertia(self) -> float:
        usual = _SCREW_INERTIA * (self.propeller.area_ratio or USUAL_AREA_RATIO) * self.propeller.diameter**5
        return usual if self.inertia is None else self.inertia


@named_options
@dataclass(frozen=True)
class Joint(_OnShaft):
    """A load: the body's revolute joint of this index turns with the shaft, as a paddle wheel does."""

    _: KW_ONLY
    index: int

    def __post_init__(self) -> None:
        super().__post_init__()
        self._check("index", whole_number, 0)
