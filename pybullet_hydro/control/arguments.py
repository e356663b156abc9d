"""Checks on the bodies, links and fluids that the controller is given."""

import numbers
from collections.abc import Callable, Iterable
from typing import Literal, TypeAlias

from numpy.typing import ArrayLike

from pybullet_hydro.bullet.shapes.inertial_frames import require_link
from pybullet_hydro.bullet.stepping.user_forces import ForceState
from pybullet_hydro.bullet.world.body import TrackedBody
from pybullet_hydro.bullet.world.world import World
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.fluids.air import Air
from pybullet_hydro.fluids.water import Water
from pybullet_hydro.forces.base import Force

# A compiled force model, or the user's function that returns (force, torque).
ForceLike: TypeAlias = Force | Callable[[ForceState], Iterable[ArrayLike]]
AddedMass: TypeAlias = Literal["auto"] | ArrayLike | None


def tracked_body(world: World, body: int, link: int | None) -> TrackedBody:
    """Return the body with this id, which must have the link."""
    for name, value in (("body", body), ("link", -1 if link is None else link)):
        if isinstance(value, bool) or not isinstance(value, numbers.Integral):
            raise InputError(f"{name} must be a whole number, as PyBullet gives it, not {value!r:.80}.")
    world.sync_bodies(only=int(body))
    tracked = world.registry.bodies.get(body)
    if tracked is None or (link is not None and link + 1 not in tracked.links):
        require_link(world.client, int(body), -1 if link is None else int(link))
        raise InputError(f"Body {body} is a soft body; only rigid and jointed bodies can feel the water.")
    return tracked


def link_index(link: int | None) -> int | None:
    """Return the engine's number for one of PyBullet's links."""
    return None if link is None else int(link) + 1


def checked_waters(name: str, value: Water | Iterable[Water], up: str | None = None) -> tuple[Water, ...]:
    waters = tuple(value) if isinstance(value, Iterable) and not isinstance(value, str) else (value,)
    for water in waters:
        if not isinstance(water, Water):
            raise InputError(
                f"{name} takes Water objects, not {water!r:.80}. A level or waves go inside one, as in "
                "Water(1.5) or Water(Waves.regular(0.2, 4)); a client goes to client=, and air to air=."
            )
    if len({water.up for water in waters} | ({up} if up else set())) > 1:
        raise InputError(
            f'{name}: all waters of a client must share its up axis; give each the same up="y" or "z".'
        )
    return waters


def check_air(air: Air | None) -> None:
    if air is not None and not isinstance(air, Air):
        raise InputError(f"air must be an Air, such as hydro.Air(wind=(5, 0, 0)), or None, not {air!r:.80}.")
