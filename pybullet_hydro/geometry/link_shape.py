"""The shape of one link among its neighbours."""

from dataclasses import dataclass

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.geometry.chains import Assembly
from pybullet_hydro.geometry.collision_shapes import Source
from pybullet_hydro.geometry.solid import Solid


@dataclass(frozen=True, eq=False)
class LinkShape:
    """What the water meets of one link.

    Attributes:
        solid: In the link's COM frame, less what an earlier link of its rigid group already fills.
        exposed: For each face, the share that is neither buried in a neighbour at rest nor flush with one.
            A link that is stowed in a larger one, and may come out, is not buried in that.
        group: The union of the links that are fixed together with this one, in the COM frame of the first.
        group_rotation, group_offset: `x_link = group_rotation @ x_group + group_offset`.
        sources: Its collision shapes, in its COM frame.
        assembly: Its whole body, if that has shapes on both sides of a moving joint.
        original, scale: It is that shape times this scale, so it shares that one's preparation.
    """

    solid: Solid
    exposed: Floats
    group: Solid
    group_rotation: Floats
    group_offset: Floats
    sources: tuple[Source, ...]
    assembly: Assembly | None = None
    original: "LinkShape | None" = None
    scale: float = 1.0
