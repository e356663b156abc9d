"""`attach`, and the controller that it returns."""

import contextlib
import difflib
from collections.abc import Iterable
from dataclasses import replace
from types import TracebackType
from typing import Any

import pybullet as p
from numpy.typing import ArrayLike

from pybullet_hydro.bullet import drawing, saved_state
from pybullet_hydro.bullet.api import hook as hooks
from pybullet_hydro.bullet.api.clients import Client, client_id
from pybullet_hydro.bullet.stepping.stepper import Stepper
from pybullet_hydro.bullet.world.body import MAX_TRIANGLES, TrackedBody
from pybullet_hydro.bullet.world.world import World
from pybullet_hydro.control.arguments import (
    AddedMass,
    ForceLike,
    check_air,
    checked_waters,
    link_index,
    tracked_body,
)
from pybullet_hydro.control.handles.carriage import Carriage, put_on_carriage
from pybullet_hydro.control.handles.mount import Mount, checked_commands
from pybullet_hydro.control.handles.mounting import mount_device, mount_own_devices
from pybullet_hydro.control.report import Report, make_report
from pybullet_hydro.core import limits
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import finite, named_options, positive, whole_number
from pybullet_hydro.core.errors import HydroError, InputError
from pybullet_hydro.devices.device import Device
from pybullet_hydro.engine.packing.settings import Settings
from pybullet_hydro.fluids.air import Air
from pybullet_hydro.fluids.water import Water
from pybullet_hydro.forces.defaults import DEFAULT_FORCES
from pybullet_hydro.geometry.hull import HullLike, as_hull

_SETTABLE = ("time", "waters", "air", "commands")
_attached: dict[int, "Controller"] = {}


class _Unchanged(int):
    """A default that can be told from the same number given on purpose."""


_AS_BEFORE = _Unchanged(MAX_TRIANGLES)
_AS_STATED = (*DEFAULT_FORCES,)  # Likewise: equal to them, but another object.


@named_options
def attach(
    *waters: Water, client: Client = 0, air: Air | None = None, auto: bool = True, hook: bool = True
) -> "Controller":
    """Give a PyBullet client water.

    Args:
        waters: None given means calm fresh water at height 0, with the up axis that gravity implies.
        client: An id from `pybullet.connect`, or a `BulletClient`. Each can have one controller.
        air: Fills what no water fills.
        auto: Whether every link that can move feels the water, also in bodies made later.
        hook: Whether `stepSimulation` applies the forces. If not, call `apply` or `step`.
    """
    number, checked = client_id(client), checked_waters("attach", waters) if waters else None
    check_air(air)
    with hooks.lock:
        if (earlier := _attached.get(number)) is not None:
            # A controller with no hook is not told of a disconnection, after which PyBullet reuses the id. So
            # it counts as attached only while some of its bodies still exist.
            if earlier._is_hooked or earlier._world.registry.has_survivors():
                raise HydroError(
                    f"Client {number} already has water. Use the controller that the first attach returned "
                    "(its waters can be set), or call its detach() first."
                )
            earlier.detach()
        _attached[number] = Controller(World(number, checked, air, auto=bool(auto)), hooked=bool(hook))
        return _attached[number]


class Controller:
    """The water of one PyBullet client, made by `attach`. As a context manager it detaches on exit."""

    def __init__(self, world: World, *, hooked: bool) -> None:
        self._world, self._is_hooked, self._is_attached = world, hooked, True
        self._stepper = Stepper(world, hooked=hooked, on_disconnect=self.detach)
        world.fit_out = lambda tracked: mount_own_devices(world, tracked, self._refreshed)
        world.sync_bodies()

    @property
    def client(self) -> int:
        """The id of the PyBullet client."""
        return self._world.client

    @property
    def time(self) -> float:
        """Simulated time [s]."""
        return float(self._world.clock["time"][0])

    @time.setter
    def time(self, value: float) -> None:
        self._live().set_time(finite("time", value))

    @property
    def waters(self) -> tuple[Water, ...]:
        """The waters of every body that has none of its own."""
        if self._is_attached and p.isConnected(self._world.client):
            self._world.pick_up_axis()
        return self._world.waters

    @waters.setter
    def waters(self, value: Water | Iterable[Water]) -> None:
        self._live().set_waters(checked_waters("waters", value))

    @property
    def air(self) -> Air | None:
        return self._world.air

    @air.setter
    def air(self, value: Air | None) -> None:
        check_air(value)
        self._live().set_fluids(self.waters, value)

    @named_options
    def add(
        self,
        body: int,
        link: int | None = None,
        *,
        mesh: HullLike | None = None,
        forces: Iterable[ForceLike] = _AS_STATED,
        added_mass: AddedMass = "auto",
        displaced_volume: float | None = None,
        buoyancy_center: ArrayLike | None = None,
        max_triangles: int | None = _AS_BEFORE,
        waters: Water | Iterable[Water] | None = None,
        air: Air | None = None,
    ) -> None:
        """Set, or replace, how a body or one of its links feels the water.

        With no link, models that work from the shape apply to every link. A mesh, a matrix, `Damping` or a
        function then describes the whole body, and acts once, on the base. A volume is shared among the links
        by their shapes, and a centre holds with all joints at zero.
        A loaded model keeps what its tags state while the first five arguments below are left out.

        Args:
            mesh: A path, a `trimesh.Trimesh` or a `Hull`, in the link frame. None keeps the known shape.
            forces: Models and functions, besides buoyancy and wave pressure, which are always on.
            added_mass: "auto" for the shape's, None, six numbers or a 6 x 6 matrix about the centre of mass.
            displaced_volume: When wholly under [m^3], for a frame that floods. Drag keeps the whole shape.
            buoyancy_center: When wholly under, in the link frame.
            max_triangles: Larger meshes are reduced to this many, unless given as a `Hull`. None keeps all.
            waters, air: The body's own, in place of the controller's, with a clock that starts now.
        """
        tracked, world = self._tracked(body, link), self._world
        settings = Settings.checked(forces, added_mass, displaced_volume, buoyancy_center)
        limit = None if max_triangles is None else whole_number("max_triangles", max_triangles, 4)
        world.pick_up_axis()
        own_waters = None if waters is None else checked_waters("add", waters, world.up)
        check_air(air)
        solid = None if mesh is None else as_hull(mesh, max_triangles=limit)._solid
        config = tracked.config.adding(tracked.links, link_index(link), settings, solid)
        is_default = forces is _AS_STATED and settings.mesh_mass and not settings.gives_buoyancy
        if is_default and link is None and not config.meshes:
            config = tracked.as_stated(config)
        if max_triangles is not _AS_BEFORE:
            links = config.settings if link is None else [link + 1]
            config = replace(config, max_triangles=config.max_triangles | dict.fromkeys(links, limit))
        if link is None or waters is not None or air is not None:
            config = replace(config, waters=own_waters, air=air)
        world.reread_masses(tracked.body)
        world.configure(tracked, config)
        tracked.is_asked_for = True
        # A body that is set up link by link is checked at the next step, when all its links are set.
        if link is None and not tracked.is_checked:
            world.diagnostics.check_body(tracked, world.fluids_of(tracked))

    def remove(self, body: int, link: int | None = None) -> None:
        """Keep a body, or one of its links, dry until it is added again."""
        tracked = self._tracked(body, link)
        self._world.configure(tracked, tracked.config.removing(link_index(link)))

    @named_options
    def mount(self, body: int, device: Device, link: int = -1, *, name: str | None = None) -> Mount:
        """Put a device on a link, and return its handle. `name` is the one that reports give it."""
        return mount_device(self._live(), body, link, device, name, self._refreshed)

    def unmount(self, handle: Mount | Carriage) -> None:
        """Take a device off. The commands of those mounted later move up."""
        world = self._live()
        if not isinstance(handle, Mount | Carriage) or handle._world is not world:
            raise InputError(f"unmount takes what this controller's mount returned, not {handle!r:.80}.")
        handle._require_mounted()
        world.mounts.drop([handle._mounted])
        world.repack(handle._mounted.tracked)

    @property
    def mounts(self) -> tuple[Mount, ...]:
        """The handles of all devices, in the order of mounting."""
        self._live().sync_bodies()
        return tuple(each.handle for each in self._world.mounts.all if isinstance(each.handle, Mount))

    @property
    def commands(self) -> Floats:
        """All commands as one writable array, in the order of mounting. Mounting makes a new array."""
        self._live().sync_bodies()
        return self._world.mounts.commands

    @commands.setter
    def commands(self, value: ArrayLike) -> None:
        commands = self.commands
        commands[:] = checked_commands(value, len(commands))

    @named_options
    def hold(self, body: int, *, free: Iterable[str] = (), velocity: ArrayLike = (0, 0, 0)) -> Carriage:
        """Put a body on a towing carriage, in place of any that it is on.

        Args:
            free: The motions left free, of "surge", "sway", "heave", "roll", "pitch" and "yaw". Surge is
                horizontal, along the present heading of the base's x axis.
            velocity: The carriage's, in world axes [m/s]. The body starts at it, with a fully developed wake.
        """
        return put_on_carriage(self._world, self._tracked(body, None), free, velocity, self._refreshed)

    def apply(self) -> None:
        """Apply the forces for the next step, unless that has been done."""
        self._live()
        self._stepper.apply()

    def step(self) -> None:
        """Apply the forces and step the simulation."""
        self._live()
        self._stepper.step()

    def report(self, body: int, link: int | None = None) -> Report:
        """Return what the water does to a body, or to one link, at its present pose and velocity."""
        tracked, world = self._tracked(body, link), self._world
        if tracked.body not in world.members or not tracked.is_wanted:
            world.repack(tracked)
        tracked.is_asked_for = True
        self._stepper.refresh(tracked.body)
        return make_report(world, tracked, link_index(link))

    def reset(self, body: int | None = None) -> None:
        """Forget history and commands, refloat swamped boats and restart the clocks, of all or one body."""
        if body is None:
            self._live().clock["time"] = 0.0
        tracked = self._tracked_bodies() if body is None else [self._tracked(body, None)]
        saved_state.forget(self._world, self._stepper.coupler, list(tracked))

    def save(self) -> saved_state.SavedState:
        """Return the water's state, to pair with `pybullet.saveState`."""
        world = self._between_steps("save")
        self._stepper.read()
        return saved_state.save(world, self._stepper.coupler)

    def restore(self, state: saved_state.SavedState) -> None:
        """Go back to a saved state, before or after `pybullet.restoreState`. Settings stay as they are."""
        world = self._between_steps("restore")
        saved_state.restore(world, self._stepper.coupler, saved_state.checked_state(state))

    @named_options
    def show(
        self,
        *,
        follow: int | None = None,
        speed: float | None = None,
        waterline: bool = False,
        centers: bool = False,
        forces: bool = False,
    ) -> None:
        """Draw the water and mooring lines from now on, in the window and in `getCameraImage`.

        Args:
            follow: A body for the window's camera to keep to. The waters drawn are those that it feels.
                By default the camera keeps to the first free body, until you or your script aim it elsewhere.
            speed: Holds the steps back to so many times real time, if there is a window. It wastes none of
                the time that a `time.sleep` in each step would.
            waterline, centers, forces: Mark the waterline, the centres of mass and buoyancy, and each force:
                on that body, or else on every free one.
        """
        body = None if follow is None else self._tracked(follow, None).body
        if speed is not None:
            speed = limits.PLAYBACK_SPEED.check("show's speed", positive("show's speed", speed))
        drawing.show(self, self._live(), body, drawing.Marks(waterline, centers, forces), speed)

    def detach(self) -> None:
        """Undo the hook, drop the water, and give the bodies PyBullet's damping back."""
        with hooks.lock:
            if self._is_attached:
                self._is_attached = False
                del _attached[self._world.client]
                hooks.stop_listening(self._world.client)
                # If it is disconnected, its id may be another thread's for a moment and then nobody's.
                with contextlib.suppress(p.error):
                    drawing.erase(self._world)
                    self._stepper.joints.restore_caps()
                    self._world.forget_bodies()

    def __setattr__(self, name: str, value: Any) -> None:
        """Refuse a near miss of a settable name: `sim.water = ...` would silently do nothing."""
        if not hasattr(type(self), name) and (close := difflib.get_close_matches(name, _SETTABLE, n=1)):
            raise InputError(f"A controller has no {name!r} to set. Did you mean {close[0]!r}?")
        super().__setattr__(name, value)

    def __enter__(self) -> "Controller":
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self.detach()

    def _live(self) -> World:
        if not self._is_attached:
            raise HydroError(
                "This controller is detached, or its client was disconnected. Call attach again."
            )
        client_id(self._world.client)
        return self._world

    def _between_steps(self, action: str) -> World:
        """PyBullet's own states neither hold nor clear the forces that wait for a step."""
        world = self._live()
        self._stepper.refresh()
        if self._stepper.is_mid_step():
            raise HydroError(
                f"Cannot {action} between apply() and its step, for which PyBullet already holds the forces. "
                f"Call {action}() before apply(), or after the step. If you have stepped, through a stored "
                "reference to stepSimulation, that left no trace: use sim.step()."
            )
        return world

    def _refreshed(self, body: int) -> World:
        world = self._live()
        self._stepper.refresh(body)
        return world

    def _tracked_bodies(self) -> Iterable[TrackedBody]:
        return self._world.registry.bodies.values()

    def _tracked(self, body: int, link: int | None) -> TrackedBody:
        return tracked_body(self._live(), body, link)


def notice_new_bodies(client: int) -> None:
    """Have the client's controller, if any, mount a loaded model's devices now, before any later ones."""
    if (sim := _attached.get(client)) is not None and (sim._is_hooked or sim._world.registry.has_survivors()):
        sim._world.sync_bodies()


def world_of(sim: Controller, *, check: bool = True) -> World:
    """Return a controller's world, for the package's own recorder, camera, vehicles and commands.

    Raises `HydroError` if the controller is detached or its client is disconnected, unless `check` is False.
    """
    return sim._live() if check else sim._world
