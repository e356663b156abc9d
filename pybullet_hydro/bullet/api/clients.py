"""Which PyBullet connection a user means."""

import numbers
from typing import TYPE_CHECKING, TypeAlias, Union

import pybullet as p

from pybullet_hydro.core.errors import InputError

if TYPE_CHECKING:
    from pybullet_utils.bullet_client import BulletClient

Client: TypeAlias = Union[int, "BulletClient"]


def client_id(client: Client) -> int:
    """Return the id of a connected client, given as an id or as a `BulletClient`."""
    # Only this one attribute is read: merely looking up `disconnect` makes a BulletClient forget its id.
    number = getattr(client, "_client", client)
    if isinstance(number, bool) or not isinstance(number, numbers.Integral):
        raise InputError(
            f"client must be the id that pybullet.connect returned, or a BulletClient, not {client!r:.80}."
        )
    if not (0 <= int(number) < 2**31 and p.isConnected(int(number))):
        raise InputError(
            f"PyBullet client {number} is not connected. Call pybullet.connect(...) first, "
            "and pass the id that it returns, or your BulletClient, as client=."
        )
    return int(number)
