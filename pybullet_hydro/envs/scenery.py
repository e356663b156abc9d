"""Things that a vehicle can touch and its sensors can see."""

import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple

import numpy as np
import pybullet as p

import pybullet_hydro as hydro
from pybullet_hydro.control.episodes import Refitter
from pybullet_hydro.core.arrays import Floats, VectorLike
from pybullet_hydro.core.checks import finite, finite_array, named_options, vector
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.core.fields import between, check_fields
from pybullet_hydro.core.vectors import ZERO, Vec, add, compose, get3, rotate, rotation_of
from pybullet_hydro.envs.placement import EXTENT

MOST_PROPS = 1000
_SMALLEST, _HEAVIEST, _MOST_FRICTION = (
    1e-3,
    1e9,
    10.0,
)  # PyBullet's collision margin [m]; [kg]; its own bound.
_STONE = (0.55, 0.55, 0.52)
_RAYS, _VEHICLES, _FIXED, _LOOSE = 1, 2, 4, 8  # Collision groups. PyBullet puts rays in the first.
VEHICLE_FILTER = _VEHICLES, _FIXED | _LOOSE


@named_options
@dataclass(frozen=True, eq=False)
class Prop:
    """A piece of scenery, within 500 m of the start.

    One with a mass is loose: it starts at rest, in the episode's sea.

    Attributes:
        position: Of its centre, or of a mesh's origin [m].
        size: A ball's radius; an upright cylinder's radius and half height; a box's half sides [m]. Or a
            `hydro.Hull`, which collides as its convex hull.
        heading: From +x toward +y [rad].
        mass: 0 fixes it in place [kg].
        friction: Coulomb's coefficient, at most 10. PyBullet multiplies it by that of what touches it.
        color: Red, green and blue, from 0 to 1.
    """

    position: VectorLike
    size: "float | VectorLike | hydro.Hull"
    _: KW_ONLY
    heading: float = 0.0
    mass: float = 0.0
    friction: float = 1.0
    color: VectorLike = _STONE

    def __post_init__(self) -> None:
        check_fields(self, vector, "position", "color")
        check_fields(self, finite, "heading")
        check_fields(self, between, "mass", minimum=0.0, maximum=_HEAVIEST)
        check_fields(self, between, "friction", minimum=0.0, maximum=_MOST_FRICTION)
        if not 0.0 <= min(self.color) <= max(self.color) <= 1.0:
            raise InputError(f"Prop.color is three shares from 0 to 1, not {self.color}.")
        if isinstance(self.size, hydro.Hull):
            reach = float(np.abs(self.size._solid.vertices).max())
        else:
            sizes = tuple(finite_array("Prop.size", self.size).ravel().tolist())
            if not 1 <= len(sizes) <= 3 or min(sizes) < _SMALLEST:
                raise InputError(
                    "Prop.size must be a ball's radius, a cylinder's (radius, half height), "
                    "a box's three half "
                    f"sides, each at least {_SMALLEST} m, or a hydro.Hull; not {self.size!r:.80}."
                )
            object.__setattr__(self, "size", sizes)
            reach = max(sizes)
        if max(abs(self.position[0]), abs(self.position[1])) + reach > EXTENT:
            raise InputError(f"A Prop must lie within {EXTENT:g} m of the start, along x and y.")


def checked_props(name: str, props: object) -> list[Prop]:
    if not isinstance(props, Sequence) or not all(isinstance(each, Prop) for each in props):
        raise InputError(f"{name} must be a list of Prop, not {props!r:.80}.")
    if len(props) > MOST_PROPS:
        raise InputError(
            f"{name} has {len(props):,} props, and can have {MOST_PROPS:,}. Use fewer, larger ones."
        )
    return list(props)


class _Piece(NamedTuple):
    kind: tuple[object, ...]  # All of a prop but its pose.
    body: int
    center: Vec  # This and the next are the pose of its centre of mass in the prop's own frame.
    turn: tuple[float, float, float, float]
    refitter: Refitter | None


class Scenery:
    """The bodies of one vehicle's props. One that differs from the last episode's only in pose is moved.

    `shapes` is shared within a client, since PyBullet never frees one.
    """

    def __init__(self, sim: hydro.Controller, origin: Floats, shapes: dict[object, tuple[int, int]]) -> None:
        self._sim, self._origin, self._shapes = sim, get3(origin.tolist()), shapes
        self._pieces: list[_Piece] = []
        self.loose: list[int] = []

    def arrange(self, props: Sequence[Prop], water: hydro.Water, air: hydro.Air | None) -> None:
        client, pieces = self._sim.client, self._pieces
        while len(pieces) > len(props):
            p.removeBody(pieces.pop().body, physicsClientId=client)
        for index, prop in enumerate(props):
            kind, position = (prop.size, prop.mass, prop.friction, prop.color), get3(prop.position)
            if index == len(pieces):
                pieces.append(self._make(prop, kind))
            elif pieces[index].kind != kind:
                old, pieces[index] = pieces[index].body, self._make(prop, kind)
                p.removeBody(old, physicsClientId=client)
            piece, turn = (
                pieces[index],
                (0.0, 0.0, math.sin(0.5 * prop.heading), math.cos(0.5 * prop.heading)),
            )
            position = add(add(position, rotate(rotation_of(turn), piece.center)), self._origin)
            p.resetBasePositionAndOrientation(piece.body, position, compose(turn, piece.turn), client)
            # This also drops the contact points that PyBullet would carry over from the last episode.
            touched = _RAYS | _VEHICLES | _LOOSE | (_FIXED if prop.mass else 0)
            p.setCollisionFilterGroupMask(piece.body, -1, _LOOSE if prop.mass else _FIXED, touched, client)
            if piece.refitter is not None:
                piece.refitter.immerse(water, air)
                self._sim.reset(piece.body)
        self.loose[:] = [each.body for each in pieces if each.refitter is not None]

    def _make(self, prop: Prop, kind: tuple[object, ...]) -> _Piece:
        client, color = self._sim.client, (*prop.color, 1.0)
        if isinstance(prop.size, hydro.Hull):
            body = hydro.spawn(prop.size, mass=prop.mass or 1.0, client=client)
            p.changeVisualShape(body, -1, rgbaColor=color, physicsClientId=client)
            if not prop.mass:
                p.changeDynamics(body, -1, mass=0.0, physicsClientId=client)
            center, turn = p.getDynamicsInfo(body, -1, client)[3:5]
        else:
            shapes = self._shape(np.ravel(prop.size).tolist(), color)
            # PyBullet spends a fifth as long on a fixed body in maximal coordinates.
            body = p.createMultiBody(
                prop.mass, *shapes, self._origin, useMaximalCoordinates=not prop.mass, physicsClientId=client
            )
            center, turn = ZERO, (0.0, 0.0, 0.0, 1.0)
        p.changeDynamics(
            body,
            -1,
            lateralFriction=prop.friction,
            linearDamping=0.0,
            angularDamping=0.0,
            physicsClientId=client,
        )
        return _Piece(kind, body, center, turn, Refitter(self._sim, body) if prop.mass else None)

    def _shape(self, size: list[float], color: tuple[float, ...]) -> tuple[int, int]:
        """Return a collision shape and a visual one."""
        if (key := (*size, color)) not in self._shapes:
            form: dict[str, Any] = {"shapeType": p.GEOM_SPHERE, "radius": size[0]}
            solid, look = {}, {}
            if len(size) == 2:
                form["shapeType"], solid, look = (
                    p.GEOM_CYLINDER,
                    {"height": 2 * size[1]},
                    {"length": 2 * size[1]},
                )
            elif len(size) == 3:
                form = {"shapeType": p.GEOM_BOX, "halfExtents": size}
            self._shapes[key] = (
                p.createCollisionShape(**form, **solid, physicsClientId=self._sim.client),
                p.createVisualShape(**form, **look, rgbaColor=color, physicsClientId=self._sim.client),
            )
        return self._shapes[key]
