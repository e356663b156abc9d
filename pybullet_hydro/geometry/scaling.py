"""Shapes at another scale, about the origins of their frames."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pybullet_hydro.geometry.chains import Assembly
from pybullet_hydro.geometry.collision_shapes import Source
from pybullet_hydro.geometry.link_shape import LinkShape
from pybullet_hydro.geometry.solid import Solid
from pybullet_hydro.geometry.transform import Transform

_DECIMALS = 12  # [m]. Above the rounding of a scaled length, and far below any that matters.


def unscaled(lengths: Sequence[float], scale: float | None) -> tuple[float, ...]:
    """Return lengths as they were before scaling: the same numbers, whatever the scale. None is none."""
    return (
        tuple(lengths) if scale is None else tuple(round(each / scale, _DECIMALS) + 0.0 for each in lengths)
    )


class Scaling:
    """Solids that are one object stay one."""

    def __init__(self, factor: float) -> None:
        self.factor = factor
        self._solids: dict[Solid, Solid] = {}
        self._assemblies: dict[tuple[Solid, ...], Assembly] = {}

    def solid(self, solid: Solid) -> Solid:
        if solid not in self._solids:
            factor = self.factor
            scaled = self._solids[solid] = solid.transformed(factor * np.eye(3), np.zeros(3))
            vars(scaled)["_moments"] = (
                factor**3 * solid.volume,
                factor * solid.centroid,
                factor**2 * solid.covariance,
            )
        return self._solids[solid]

    def sources(self, sources: Sequence[Source]) -> tuple[Source, ...]:
        return tuple(
            replace(each, solid=self.solid(each.solid), placement=self._placement(each.placement))
            for each in sources
        )

    def _assembly(self, whole: Assembly) -> Assembly:
        placement = self._placement(whole.placement)
        if whole.groups not in self._assemblies:
            self._assemblies[whole.groups] = Assembly.of(
                [self.solid(each) for each in whole.groups], placement
            )
        return replace(self._assemblies[whole.groups], placement=placement)

    def link_shape(self, shape: LinkShape) -> LinkShape:
        return replace(
            shape,
            solid=self.solid(shape.solid),
            group=self.solid(shape.group),
            group_offset=self.factor * shape.group_offset,
            sources=self.sources(shape.sources),
            assembly=shape.assembly and self._assembly(shape.assembly),
            original=shape,
            scale=self.factor,
        )

    def _placement(self, placement: Transform) -> Transform:
        return Transform(placement.rotation, self.factor * placement.offset)
