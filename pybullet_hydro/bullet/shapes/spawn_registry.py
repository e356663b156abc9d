"""The true solids of spawned bodies, which PyBullet knows only by their convex hulls.

Each such body carries a token in its user data. PyBullet deletes the token with the body, also at
`resetSimulation`, so a body that reuses the id inherits nothing.
"""

import threading
import uuid
from dataclasses import dataclass, field

import pybullet as p

from pybullet_hydro.bullet.shapes.visual_mesh import Painting
from pybullet_hydro.geometry.solid import Solid

_TOKEN_KEY = "pybullet_hydro.hull.v1"
_FIRST_SWEEP = 16


@dataclass(eq=False)
class Mould:
    """One solid's collision and visual shapes in one world, and the bodies that share them."""

    solid: Solid
    client: int
    collision_shape: int
    visual_shape: int
    look: str = ""  # Tells apart the visuals that one solid is given.
    texture: int = -1
    painting: Painting | None = None  # PyBullet does not give a mesh back, so it is kept for the viewer.
    token: str = field(default_factory=lambda: uuid.uuid4().hex)
    bodies: list[int] = field(default_factory=list)

    def is_in_use(self) -> bool:
        """Whether one of its bodies still exists, which also proves that the shape ids are still valid."""
        while self.bodies and token_of(self.client, self.bodies[-1]) != self.token:
            self.bodies.pop()
        return bool(self.bodies)


class _Moulds:
    """Every `Mould` in use. Unused ones are dropped whenever the count has about doubled."""

    def __init__(self) -> None:
        self.by_token: dict[str, Mould] = {}
        self.by_solid: dict[tuple[int, str, str], Mould] = {}
        self.sweep_at = _FIRST_SWEEP
        self.lock = threading.Lock()


_moulds = _Moulds()


def find_mould(client: int, solid: Solid, look: str) -> Mould | None:
    with _moulds.lock:
        mould = _moulds.by_solid.get((client, solid.key, look))
        return mould if mould is not None and mould.is_in_use() else None


def record_body(mould: Mould, body: int) -> None:
    p.addUserData(body, _TOKEN_KEY, mould.token, physicsClientId=mould.client)
    with _moulds.lock:
        mould.bodies.append(body)
        _moulds.by_token[mould.token] = _moulds.by_solid[mould.client, mould.solid.key, mould.look] = mould
        if len(_moulds.by_token) >= _moulds.sweep_at:
            _moulds.by_token = {token: kept for token, kept in _moulds.by_token.items() if kept.is_in_use()}
            _moulds.by_solid = {
                (kept.client, kept.solid.key, kept.look): kept for kept in _moulds.by_token.values()
            }
            _moulds.sweep_at = _FIRST_SWEEP + 2 * len(_moulds.by_token)


def spawned_mould(client: int, body: int) -> Mould | None:
    return _moulds.by_token.get(token_of(client, body) or "")


def spawned_solid(client: int, body: int) -> Solid | None:
    """Return the body's true solid in its link frame, if `spawn` made it in this process."""
    mould = spawned_mould(client, body)
    return None if mould is None else mould.solid


def token_of(client: int, body: int, key: str = _TOKEN_KEY) -> str | None:
    try:
        entry = p.getUserDataId(body, key, physicsClientId=client)
        return None if entry < 0 else p.getUserData(entry, client).decode(errors="replace")
    except p.error:  # The client, or the body, has gone. If it is another thread's, that can be at any time.
        return None
