"""What the ready vehicles share: a design, and putting one into the water."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any

import numpy as np
import pybullet as p
from numpy.typing import ArrayLike

from pybullet_hydro.bullet.shapes.spawn import spawn
from pybullet_hydro.control.controller import Controller
from pybullet_hydro.core.checks import finite, vector
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.devices.device import Device
from pybullet_hydro.forces.defaults import DEFAULT_FORCES
from pybullet_hydro.geometry.hull import Hull
from pybullet_hydro.vehicles.vehicle import Vehicle, check_controller

if TYPE_CHECKING:
    from trimesh import Trimesh


@dataclass(frozen=True, eq=False)
class Design:
    """A lean mesh for the water, a coloured one for the eye, and mass properties as `spawn` takes them."""

    mesh: "Trimesh"
    visual: "Trimesh"
    mass: float
    center_of_mass: ArrayLike
    inertia: ArrayLike

    @cached_property
    def hull(self) -> Hull:
        return Hull(self.mesh)


def check_order(
    name: str, sim: Controller, position: ArrayLike, heading: float, published: bool = True
) -> None:
    check_controller(name, sim)
    vector(f"{name}'s position", position)
    finite(f"{name}'s heading", heading)
    if not isinstance(published, bool | np.bool_):
        raise InputError(f"{name}'s published must be True or False, not {published!r:.80}.")


def launch(
    sim: Controller,
    design: Design,
    position: ArrayLike,
    heading: float,
    settings: Mapping[str, Any],
    actuators: Mapping[str, Device],
    fixtures: Mapping[str, Device] = MappingProxyType({}),
) -> Vehicle:
    """Make the body and mount its devices by name, the actuators first."""
    body = spawn(
        design.hull,
        mass=design.mass,
        center_of_mass=design.center_of_mass,
        inertia=design.inertia,
        position=position,
        orientation=(0.0, 0.0, math.sin(0.5 * heading), math.cos(0.5 * heading)),
        visual=design.visual,
        client=sim.client,
    )
    settings = {"forces": DEFAULT_FORCES, "added_mass": "auto", **settings}
    try:
        sim.add(body, **settings)
        handles = [sim.mount(body, device, name=name) for name, device in {**actuators, **fixtures}.items()]
    except Exception:
        p.removeBody(body, physicsClientId=sim.client)
        raise
    return Vehicle(
        sim, body, actuators=handles[: len(actuators)], length=design.mesh.extents[0], settings=settings
    )
