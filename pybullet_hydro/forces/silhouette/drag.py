"""Drag on the wet silhouette, with the user's coefficient."""

from dataclasses import dataclass
from typing import ClassVar

from pybullet_hydro.core.arrays import Floats, Vector
from pybullet_hydro.core.checks import named_options
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.simd.lanes import load, load3, maximum, splat, total, where
from pybullet_hydro.core.vectors import TINY, Six, add_scaled6, dot, force_at, get3, get33, rotate, scale6
from pybullet_hydro.forces.base import ForceKernels, Site
from pybullet_hydro.forces.layout import LayerFlow, ModelRow
from pybullet_hydro.forces.silhouette.occlusion import ShadowRow, hidden_flux, shadow_table
from pybullet_hydro.forces.silhouette.per_axis import PerAxis, coefficient
from pybullet_hydro.wetting.flow import no_sum, total6, velocity_of
from pybullet_hydro.wetting.layout import HullState, Layer, Patch
from pybullet_hydro.wetting.part import Part

_LEAVING = 0.01  # The slope of a path out of the fluid, over which the drag passes from front to back.


class DragRow(ShadowRow):
    group_middle: Vector  # Of the box about all that is fixed to the hull, in the shadows' axes.
    group_reach: Vector  # Half its size.


@named_options
@dataclass(frozen=True)
class Drag(PerAxis):
    """rho/2 Cd A v^2 against the relative flow, patch by patch, with A the silhouette of the wet part.

    Attributes:
        coefficients: Cd, at least 0: one number, or one per axis of each collision shape, which gives
            sum(C_i e_i^2) along the unit flow e. A sphere uses x; a cylinder or a capsule uses x across
            its axis and z along it.
    """

    _name: ClassVar[str] = "drag"
    _gives_energy: ClassVar[bool] = False
    _row: ClassVar[type[ModelRow]] = DragRow

    def _kernels(self) -> ForceKernels:
        return ForceKernels(patches=drag)

    def _fill(self, row: ModelRow, site: Site) -> None:
        super()._fill(row, site)
        row["shadow_cells"], row["shadow_axes"], _ = shadow_table(site)
        points = site.shape.surroundings.vertices @ row["shadow_axes"].T
        low, high = points.min(axis=0), points.max(axis=0)
        row["group_middle"], row["group_reach"] = 0.5 * (high + low), 0.5 * (high - low)

    def _tables(self, site: Site) -> tuple[Floats, ...]:
        return *super()._tables(site), shadow_table(site).entries


@unit
def drag(model: DragRow, part: Part, flow: LayerFlow) -> tuple[Six, float]:
    """Return the wrench of -rho/2 Cd S |n . v| v on the patches in view, and the power dissipated."""
    hull, layer, patches, data = flow.hull, flow.layer, flow.patches, flow.data
    front, back = 1.0, 0.0
    if layer.area < part.area * (1.0 - 1e-9) or _may_break_surface(model, hull, layer):
        front, back = _side_weights(hull, layer, patches)
    wrench, power = no_sum(), splat(0.0)
    for index in range(layer.blocks):
        patch = patches[index]
        velocity = velocity_of(layer, patch)
        advance = dot(load3(patch.normal), velocity)
        area, flux = where(advance > 0.0, front, back) * load(patch.exposed, 0), abs(advance)
        if model.shadow_cells > 0:
            entries = data[model.tables[1] :]
            flux = maximum(
                flux - hidden_flux(model, entries, (patch.block, part.faces), velocity, area * advance), 0.0
            )
        resistance = coefficient(model, data, patch.block, velocity) * area * flux
        wrench = add_scaled6(wrench, resistance, force_at(velocity, load3(patch.center)))
        power += resistance * dot(velocity, velocity)
    return scale6(-0.5 * layer.density, total6(wrench)), 0.5 * layer.density * total(power)


@inline
def _may_break_surface(model: DragRow, hull: HullState, layer: Layer) -> bool:
    """Whether what shades this hull may be dry. All hulls of a rigid group must then use the same side."""
    x, y, z = rotate(get33(model.shadow_axes), hull.axes[2])
    top = dot((x, y, z), get3(model.group_middle)) + dot((abs(x), abs(y), abs(z)), get3(model.group_reach))
    return model.shadow_cells > 0 and hull.origin[2] + top > layer.lowest


@inline
def _side_weights(hull: HullState, layer: Layer, patches: Table[Patch]) -> tuple[float, float]:
    """Return the weights of the faces that advance and of those that retreat.

    The silhouette is the same from ahead as from behind. But from the side of the surface, part of it is
    the waterplane, which has no patches, and dry parts get in the way. So it is taken from the other side.
    Whatever the chosen side still lacks, as in a wave or under a sloping surface, the other makes up.
    """
    both, net = splat(0.0), splat(0.0)
    for index in range(layer.blocks):
        patch = patches[index]
        flux = load(patch.area, 0) * dot(load3(patch.normal), velocity_of(layer, patch))
        both += abs(flux)
        net += flux
    ahead, behind = total(both + net) + TINY, total(both - net) + TINY
    leaving = (1.0 if layer.is_water else -1.0) * dot(hull.axes[2], layer.velocity) / (layer.speed + TINY)
    turned = min(max(leaving / _LEAVING, 0.0), 1.0)
    return 1.0 - turned * min(behind / ahead, 1.0), 1.0 - (1.0 - turned) * min(ahead / behind, 1.0)
