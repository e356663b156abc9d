"""The user's own force models: plain Python functions of a body's state."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pybullet_hydro.bullet.stepping.evaluate import inspect, link_reading
from pybullet_hydro.bullet.world.body import TrackedBody
from pybullet_hydro.bullet.world.world import World
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.errors import HydroError


@dataclass(frozen=True)
class ForceState:
    """What a force function is told, in world axes. It returns (force, torque about `position`).

    Attributes:
        time: On the body's clock [s].
        density: Of the water that wets it, or the mean over its area if several do [kg/m^3].
        position, velocity: Of the centre of mass of the link, or of the base for a whole body.
        orientation: Of its link frame, xyzw.
        centers, normals, areas: Of each wet patch. Normals point out of the hull.
        relative_velocities: Of each patch through the water.
    """

    time: float
    density: float
    position: Floats
    orientation: Floats
    velocity: Floats
    angular_velocity: Floats
    centers: Floats
    normals: Floats
    areas: Floats
    relative_velocities: Floats


class UserForce(NamedTuple):
    """One function, and the state to call it with."""

    function: Callable[..., Any]
    name: str
    tracked: TrackedBody
    link: int  # Numbered as in the engine.
    state: ForceState

    def wrench(self) -> Floats:
        return _call(self.function, self.name, self.tracked.body, self.state)


def user_forces(world: World, tracked: TrackedBody, only: int | None = None) -> list[UserForce]:
    """Return the functions of a body, or those that act on one of its links. Its readings must be current."""
    chosen, found = tracked.config.settings, []
    for settings in dict.fromkeys(chosen.values()) if tracked.has_callables else ():
        links = {link for link in chosen if chosen[link] is settings}
        link = 0 if settings.is_for_body else min(links)
        if settings.callables and only in (None, link):
            state = _state(world, tracked, link, links)
            named = zip(settings.callables, settings.names[len(settings.models) :], strict=True)
            found += [UserForce(function, name, tracked, link, state) for function, name in named]
    return found


def _state(world: World, tracked: TrackedBody, link: int, links: set[int]) -> ForceState:
    tables = tracked.tables
    assert tables is not None
    parts = [index for index, plan in enumerate(tables.plans[: tables.stepped]) if plan.members & links]
    samples = inspect(world, tracked, link, parts, sampled=True).samples
    reading, fluid_set, areas = (
        link_reading(world, tracked, link),
        world.fluids_of(tracked),
        samples["area"].copy(),
    )
    density = fluid_set.fluids[0].density if fluid_set.fluids else 0.0
    if len(areas):
        densities = samples["density"]
        density = float(densities[0] + (densities - densities[0]) @ areas / areas.sum())
    time = tables.row["own_time"][0] if fluid_set.has_own_clock else world.clock["time"][0]
    arrays = (
        *(reading[:3], tracked.link_frame(link, reading)[1], reading[7:10], reading[10:]),
        *(samples["center"].copy(), samples["normal"].copy(), areas, samples["velocity"].copy()),
    )
    for array in arrays:
        array.flags.writeable = False  # Each function of the body is shown the same ones.
    return ForceState(float(time), density, *arrays)


def _call(function: Callable[..., Any], name: str, body: int, state: ForceState) -> Floats:
    subject = f"The force function {name!r} on body {body}"
    try:
        result = function(state)
    except Exception as error:
        raise HydroError(
            f"{subject} raised {type(error).__name__}: {error}. No water force was applied."
        ) from error
    try:
        wrench = np.array(result, np.float64)
    except (TypeError, ValueError):
        wrench = np.zeros(0)
    if wrench.shape != (2, 3):
        raise HydroError(f"{subject} must return (force, torque), three numbers each, not {result!r:.120}.")
    if not np.isfinite(wrench).all():
        raise HydroError(
            f"{subject} returned a NaN or an infinity, {wrench.tolist()}, at time {state.time:g}. Look for a "
            "division by a speed or an area that can be zero. No water force was applied."
        )
    return wrench.ravel()
