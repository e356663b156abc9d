"""How a body, or one of its links, feels the water."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import positive, vector
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.engine.report import PART_COMPONENTS
from pybullet_hydro.forces.base import Force
from pybullet_hydro.forces.coefficients import added_mass_matrix
from pybullet_hydro.forces.defaults import DEFAULT_FORCES
from pybullet_hydro.forces.radiation.settings import Radiation
from pybullet_hydro.forces.wave_damping import WaveDamping


@dataclass(frozen=True, eq=False)
class Settings:
    """The checked arguments of `Controller.add`. Points and matrices are in the link frame."""

    models: tuple[Force, ...] = DEFAULT_FORCES
    callables: tuple[Callable[..., Any], ...] = ()
    mesh_mass: bool = True
    given_mass: Floats | None = None
    displaced_volume: float | None = None
    buoyancy_center: tuple[float, ...] | None = None
    is_for_body: bool = True  # Given with no link, so its values are the whole body's.
    lifts: bool = True  # False where the links supply the buoyancy, each its own share.

    @classmethod
    def checked(
        cls,
        forces: object,
        added_mass: ArrayLike | None,
        displaced_volume: float | None,
        buoyancy_center: ArrayLike | None,
    ) -> "Settings":
        if isinstance(forces, str) or not isinstance(forces, Iterable):
            raise InputError(
                "forces must be a list or tuple of force models, such as [hydro.Friction()], not "
                f"{forces!r:.80}. Give () for buoyancy alone."
            )
        forces = tuple(forces)
        for force in forces:
            if isinstance(force, type) and issubclass(force, Force):
                raise InputError(f"forces holds the class {force.__name__}; call it: {force.__name__}(...).")
            if not isinstance(force, Force) and not callable(force):
                raise InputError(
                    f"forces holds {force!r:.80}, which is neither a force model, such as hydro.Friction(), "
                    "nor a function of the state that returns (force, torque)."
                )
        if isinstance(added_mass, str) and added_mass != "auto":
            raise InputError(
                f'added_mass must be "auto", None, six numbers or a 6 x 6 matrix, not {added_mass!r}.'
            )
        is_given = added_mass is not None and not isinstance(added_mass, str)
        return cls(
            _radiating_once([force for force in forces if isinstance(force, Force)]),
            tuple(force for force in forces if not isinstance(force, Force)),
            isinstance(added_mass, str),
            added_mass_matrix("added_mass", added_mass) if is_given else None,
            None if displaced_volume is None else positive("displaced_volume", displaced_volume),
            None if buoyancy_center is None else vector("buoyancy_center", buoyancy_center),
        )

    def says_the_same(self, other: "Settings") -> bool:
        """Equality is identity, since links with the very same settings were set together."""
        return self._content == other._content

    def is_tuning_of(self, other: "Settings") -> bool:
        """Whether the two differ in nothing but their models' coefficients."""
        is_alike = list(map(type, self.models)) == list(map(type, other.models))
        return is_alike and replace(self, models=other.models).says_the_same(other)

    @property
    def _content(self) -> list[Any]:
        values = (getattr(self, field.name) for field in fields(self))
        return [value.tolist() if isinstance(value, np.ndarray) else value for value in values]

    @property
    def gives_buoyancy(self) -> bool:
        return self.displaced_volume is not None or self.buoyancy_center is not None

    @property
    def describes_whole(self) -> bool:
        """Whether some given value is a total for all the links covered, which must then be one part."""
        return (
            self.gives_buoyancy or self.given_mass is not None or any(m._describes_body for m in self.models)
        )

    def divided(self) -> tuple["Settings", "Settings"]:
        """Return what applies to each link's shape, and what acts once for them all."""
        each = tuple(model for model in self.models if not model._describes_body)
        once = tuple(model for model in self.models if model._describes_body)
        return (
            Settings(each, mesh_mass=self.mesh_mass),
            replace(self, models=once, mesh_mass=False, buoyancy_center=None, lifts=False),
        )

    @cached_property
    def names(self) -> list[str]:
        """Return the name in a report of each model, then of each callable."""
        names = list(PART_COMPONENTS)
        for plain in [model._name for model in self.models] + list(map(_name_of, self.callables)):
            name, repeat = plain, 1
            while name in names:
                repeat += 1
                name = f"{plain}_{repeat}"
            names.append(name)
        return names[len(PART_COMPONENTS) :]


def _radiating_once(models: list[Force]) -> tuple[Force, ...]:
    """The last `Radiation` takes the place of `WaveDamping` and of any other, which make the same waves."""
    last = max((index for index, model in enumerate(models) if isinstance(model, Radiation)), default=None)
    replaced = () if last is None else (Radiation, WaveDamping)
    return tuple(
        model for index, model in enumerate(models) if index == last or not isinstance(model, replaced)
    )


def _name_of(function: Callable[..., Any]) -> str:
    """Return a function's own name, that of the function in a partial, or an object's class in snake case."""
    function = function.func if isinstance(function, partial) else function
    if name := getattr(function, "__name__", None):
        return name.strip("<>")
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", type(function).__name__).lower()
