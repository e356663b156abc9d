"""`Vehicle`: a body with its actuators, driven by numbers from -1 to 1 or by an autopilot."""

import math
from collections.abc import Iterable, Mapping
from functools import cached_property
from types import MappingProxyType
from typing import Any, Literal

import numpy as np
import pybullet as p
from numpy.typing import ArrayLike

from pybullet_hydro.bullet.api.clients import client_id
from pybullet_hydro.control.arguments import tracked_body
from pybullet_hydro.control.controller import Controller, world_of
from pybullet_hydro.control.handles.mount import Mount
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import finite, finite_array, named_options, positive, vector, whole_number
from pybullet_hydro.core.errors import HydroError, InputError
from pybullet_hydro.vehicles.autopilot import Autopilot
from pybullet_hydro.vehicles.channels import Channel, channels_of
from pybullet_hydro.vehicles.gripper import Gripper, Jaws
from pybullet_hydro.vehicles.mixer import Mixer
from pybullet_hydro.vehicles.motors import Motor, Servo, observed_joints, servos_of
from pybullet_hydro.vehicles.navigation import Navigator


def check_controller(name: str, sim: Controller) -> None:
    if not isinstance(sim, Controller):
        raise InputError(f"{name} takes the controller that hydro.attach() returned, not {sim!r:.80}.")
    if any(water.up != "z" for water in sim.waters):
        raise InputError(f'{name} needs a world with z up, and this one\'s water has up="y".')


@named_options
class Vehicle:
    """A body and the devices that drive it. Its base's link frame has z up, and by default x forward.

    Args:
        sim: The controller.
        body: PyBullet's id.
        actuators: Handles from `sim.mount`, in the order of their actions. A steerable thruster takes two:
            thrust, then angle. A drivetrain takes one for each of its commands. By default all that is
            mounted on the body and can be commanded.
        motors: Joints that take an action each, after the actuators: a `Motor`, or a joint's name or index
            for a position servo. "auto" is every joint with stops and an effort limit that
            no drivetrain turns and no `Foil` is on.
        gripper: A `Gripper`, which takes the last action.
        joints: The names or indices of those that an environment observes. By default, if there are motors,
            all revolute and prismatic ones.
        length: From bow to stern [m], which scales the autopilot. By default the collision shapes'.
        turn: About z, to bring the bow to +x [rad]: pi for a model that faces -x. It serves `heading` and
            the autopilot. Devices and sensors keep their link frames.
        settings: The keywords that `sim.add` was given for the body.

    Attributes:
        action_names: One for each action.
        joints: The observed joints' indices, by name.
        settings: Read-only. `sim.add(vehicle.body, **vehicle.settings, waters=...)` gives it its own sea.
    """

    def __init__(
        self,
        sim: Controller,
        body: int,
        *,
        actuators: Iterable[Mount] | None = None,
        motors: Iterable[Motor | str | int] | Literal["auto"] = (),
        gripper: Gripper | None = None,
        joints: Iterable[str | int] | None = None,
        length: float | None = None,
        turn: float = 0.0,
        settings: Mapping[str, Any] = MappingProxyType({}),
    ) -> None:
        check_controller("Vehicle", sim)
        self.sim, self.body = sim, whole_number("Vehicle's body", body, 0)
        self._tracked = tracked_body(world_of(sim), self.body, None)
        mounted = list(self.devices.values())
        if actuators is not None and not isinstance(actuators, Iterable):
            raise InputError(f"Vehicle's actuators must be a list of handles, not {actuators!r:.80}.")
        chosen = [each for each in mounted if channels_of(each)] if actuators is None else list(actuators)
        for handle in chosen:
            if not any(handle is each for each in mounted):
                raise InputError(
                    f"Vehicle's actuators must be handles that sim.mount({body}, ...) returned, and "
                    f"{handle!r:.80} is not."
                )
            if not channels_of(handle):
                raise InputError(f"{handle.name!r} takes no command. Leave it out of Vehicle's actuators.")
            if sum(handle is each for each in chosen) > 1:
                raise InputError(f"{handle.name!r} stands twice among Vehicle's actuators. Give it once.")
        self.actuators = tuple(chosen)
        self._channels = [channel for handle in chosen for channel in channels_of(handle)]
        servos = servos_of(sim.client, self.body, motors, mounted)
        self.gripper = gripper
        self._jaws = None if gripper is None else Jaws(sim.client, self.body, gripper)
        # These are commanded through PyBullet, and not through `sim.commands`.
        self._others: list[Servo | Jaws] = [*servos, *([self._jaws] if self._jaws else [])]
        self.joints = MappingProxyType(observed_joints(sim.client, self.body, joints, servos))
        self._controls: list[Channel | Servo | Jaws] = [*self._channels, *self._others]
        self.action_names = tuple(each.name for each in self._controls)
        if twice := [name for name in self.action_names if self.action_names.count(name) > 1]:
            raise InputError(f"Two of Vehicle's actions are named {twice[0]!r}. Give one another name.")
        self.settings = MappingProxyType(dict(settings))
        self._navigator = Navigator(sim.client, self.body, finite("Vehicle's turn", turn))
        self.length = self._navigator.length() if length is None else positive("Vehicle's length", length)

    def __repr__(self) -> str:
        actions = ", ".join(self.action_names) or "none"
        return f"<Vehicle: body {self.body}, {self.length:.3g} m; actions: {actions}>"

    @property
    def devices(self) -> dict[str, Any]:
        """The handles of all that is mounted on the body, by name: also fixed fins and moorings."""
        self._require_body()
        handles = (each.handle for each in world_of(self.sim).mounts.on(self._tracked))
        return {handle.name: handle for handle in handles if isinstance(handle, Mount)}

    @property
    def position(self) -> Floats:
        """Of the base's centre of mass, counted from `origin`."""
        self._require_body()
        return p.getBasePositionAndOrientation(self.body, self.sim.client)[0] - self.origin

    @property
    def origin(self) -> Floats:
        """Whence its positions and stations count, in the world. Only a vector environment moves it."""
        return self._navigator.origin.copy()

    @property
    def held(self) -> int | None:
        """The id of the body in its gripper."""
        self._require_body()
        return None if self._jaws is None else self._jaws.held

    @property
    def velocity(self) -> Floats:
        """Of the base's centre of mass, over the ground, in world axes."""
        self._require_body()
        return np.array(p.getBaseVelocity(self.body, self.sim.client)[0])

    @property
    def heading(self) -> float:
        """Where the bow points, from +x toward +y, between -pi and pi."""
        self._require_body()
        return self._navigator.fix().heading

    def drive(self, actions: ArrayLike) -> None:
        """Set all actuators, each by a number from -1 to 1 that spans its range. Others are clipped."""
        try:
            values = np.asarray(actions, np.float64)
        except (TypeError, ValueError):
            values = None
        if values is None or values.shape != (len(self._controls),):
            raise InputError(
                f"drive takes {len(self._controls)} actions ({', '.join(self.action_names) or 'none'}), "
                f"not {actions!r:.80}."
            )
        if np.isnan(values).any():
            name = self.action_names[np.isnan(values).argmax()]
            raise InputError(f"drive's action for {name!r} is NaN; each must be a number.")
        if self._others:
            self._require_body()
        for channel, action in zip(self._controls, values.clip(-1.0, 1.0).tolist(), strict=True):
            channel.set(action)

    @named_options
    def steer(self, course: float, speed: float, *, z: float | None = None) -> Floats:
        """Drive toward a course and speed over the ground, and return the actions. Call it again each step.

        Args:
            course: From +x toward +y [rad].
            speed: In m/s. `math.inf` is as fast as it can go.
            z: For a vehicle that can dive, the height to keep. By default, the height that it last kept.
        """
        course, z = finite("steer's course", course), None if z is None else finite("steer's z", z)
        is_full = isinstance(speed, float | np.floating) and speed == math.inf
        speed = math.inf if is_full else finite("steer's speed", speed)
        self._require_body()
        return self._obey(self._autopilot.steer(self.sim.time, course, speed, z))

    @named_options
    def keep_station(self, point: ArrayLike, *, heading: float | None = None) -> Floats:
        """Drive to a point and stay there, and return the actions. Call it again each step.

        Args:
            point: x and y; and z, for a vehicle that can dive. One that cannot move sideways keeps its bow
                on the point, and so swings to face the weather.
            heading: For a vehicle that can move sideways. By default, the heading that it last kept.
        """
        place = finite_array("keep_station's point", point)
        x, y, *z = vector("keep_station's point, (x, y) or (x, y, z),", point, 3 if place.size > 2 else 2)
        heading = None if heading is None else finite("keep_station's heading", heading)
        self._require_body()
        return self._obey(self._autopilot.keep_station(self.sim.time, (x, y), z[0] if z else None, heading))

    def reset(self) -> None:
        """Make the autopilot forget what it has learnt, as after moving the body by hand; and let go."""
        if self._jaws is not None:
            self._require_body()
            self._jaws.set(-1.0)
        self.__dict__.pop("_autopilot", None)

    @cached_property
    def _autopilot(self) -> Autopilot:
        density = max((water.density for water in self.sim.waters), default=1000.0)
        mixer = Mixer(self._channels, self._navigator, self.length, density)
        inertia = self._navigator.inertia(self.settings.get("added_mass", "auto"))
        return Autopilot(self._navigator, mixer, inertia, self.length)

    def _require_body(self) -> None:
        """PyBullet gives a removed body's id to the next one."""
        client_id(self.sim.client)
        if self.sim._is_attached:
            world = world_of(self.sim, check=False)
            world.sync_bodies(only=self.body)
            if world.registry.bodies.get(self.body) is not self._tracked:
                raise HydroError(f"The body of {self!r} has been removed. Load the vehicle again.")

    def _obey(self, actions: Floats) -> Floats:
        """The autopilot leaves motors and the gripper as they are."""
        for channel, action in zip(self._channels, actions.clip(-1.0, 1.0).tolist(), strict=True):
            channel.set(action)
        return np.append(actions, [each.action for each in self._others]) if self._others else actions
