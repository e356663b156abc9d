"""Form drag on each wet patch, and the lift of the shape."""

from dataclasses import dataclass
from typing import ClassVar

from pybullet_hydro.core.arrays import Floats, VectorLike
from pybullet_hydro.core.checks import named_options
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.matrices import accumulate
from pybullet_hydro.core.roots import cube_root
from pybullet_hydro.core.simd.lanes import (
    LANES,
    Lanes,
    any_lane,
    load,
    maximum,
    minimum,
    total,
    where,
)
from pybullet_hydro.core.simd.strips import (
    STRIPS,
    take,
    take3,
    uniform,
    zeros6,
)
from pybullet_hydro.core.vectors import (
    TINY,
    Six,
    Vec,
    add_force_at,
    add_scaled,
    dot,
    get6,
    scale,
    scale6,
    sub,
)
from pybullet_hydro.forces.base import Force, ForceKernels, Site
from pybullet_hydro.forces.form.members import (
    BACK,
    FRONT,
    ROWS,
    STREET,
    THIN,
    MembersRow,
    Regime,
    edge_gain,
    near_surface,
    street_gain,
)
from pybullet_hydro.forces.form.wake import FAR, stroke_length, wake_growth
from pybullet_hydro.forces.layout import FORM_DRAG, HullFlow, LayerFlow, ModelRow
from pybullet_hydro.forces.lift.fins import fin_lift
from pybullet_hydro.forces.lift.hull import hull_lift, waive_vertical_lift, without_nose_lift
from pybullet_hydro.forces.planing.planform import planform_of
from pybullet_hydro.forces.planing.pressure import find_planing
from pybullet_hydro.forces.roll.damping import roll_damping
from pybullet_hydro.forces.smoothstep import smoothstep
from pybullet_hydro.wetting.flow import strip_depth, strip_velocity, total6
from pybullet_hydro.wetting.layout import HullState, Layer
from pybullet_hydro.wetting.part import Part
from pybullet_hydro.wetting.sums import Shadows, wet_shadows

# The steep share of a cylinder's back, the bluffest round shape. Any more is from sharp edges, where the flow
# separates at once.
_ROUND = 0.85
_FORMING = 0.2, 2.0  # Widths of travel, between which the flow separates from a long, round member.
_SLIGHT = 1e-4  # A plate that reverses less than this is passed over.


@named_options
@dataclass(frozen=True, kw_only=True)
class PressureSuction(Force):
    """Form drag from each patch's normal velocity, as far as the shape makes the flow separate.

    It also holds the lift of the shape: of its fins, of a hull in a drift, and of a planing bottom.
    """

    _name: ClassVar[str] = "pressure_suction"
    _gives_energy: ClassVar[bool] = False
    _row: ClassVar[type[ModelRow]] = MembersRow
    _role: ClassVar[int] = FORM_DRAG
    _needs_added_mass: ClassVar[bool] = True

    def _kernels(self) -> ForceKernels:
        return ForceKernels(patches=form_drag, hull=lift_and_roll)

    def _fill(self, row: ModelRow, site: Site) -> None:
        for name, value in site.shape.member_table.fields.items():
            row[name] = value

    def _tables(self, site: Site) -> tuple[Floats, ...]:
        return site.shape.roll_table, site.shape.member_table.faces, site.shape.lift_table

    @staticmethod
    @named_options
    def kerner(
        *,
        pressure: VectorLike,
        suction: VectorLike,
        falloff: VectorLike,
        reference_speed: float = 1.0,
    ) -> Force:
        """The formula from games (Kerner, 2016): -(P1 s + P2 s^2) S |cos|^f along each patch's normal.

        Args:
            pressure: (P1, P2) on patches that advance into the water [Pa].
            suction: (P1, P2) on patches that retreat from it [Pa].
            falloff: the exponent f, for pressure and for suction.
            reference_speed: the speed at which s is 1 [m/s].
        """
        from pybullet_hydro.forces.kerner import KernerPressure

        return KernerPressure(
            pressure=pressure, suction=suction, falloff=falloff, reference_speed=reference_speed
        )


@unit
def form_drag(model: MembersRow, part: Part, flow: LayerFlow) -> tuple[Six, float]:
    """Return the wrench of -rho/2 Cp S |vn| vn on each patch, and the power dissipated.

    Each component of a normal is scaled by the cube root of its axis's weight, so drag along an axis
    is in proportion to that weight and the power is never negative.
    """
    hull, layer, patches = flow.hull, flow.layer, flow.patches
    if flow.is_densest:
        planform = planform_of(part, layer, hull)
        if planform.speed_share > 0.0:
            find_planing(part, flow, planform)
    if flow.data[model.tables[2]] > 0.0:  # It has fins.
        accumulate(model.wrench, fin_lift(flow.data[model.tables[2] :], part, flow))
    grown, travel = 1.0, FAR
    if hull.has_history:
        grown = wake_growth(part, hull.axes, hull.entry_twist)
        if model.has_plates or model.narrowest_bar < FAR:
            travel = stroke_length(part, hull.entry_twist, model.least_stroke)
    if flow.scratch.is_afloat:
        shadows = Shadows(get6(flow.scratch.layer_shadows[0]), get6(flow.scratch.layer_shadows[1]))
    else:
        shadows = wet_shadows(patches[: layer.unsummed], flow.scratch.whole)
    x_axis, y_axis, z_axis = (
        _separation(model, layer, shadows, 0, grown, travel),
        _separation(model, layer, shadows, 1, grown, travel),
        _separation(model, layer, shadows, 2, grown, travel),
    )
    weights, reversing = (x_axis[0], y_axis[0], z_axis[0]), (x_axis[2], y_axis[2], z_axis[2])
    has_edges = model.has_plates and travel < FAR and max(reversing) > _SLIGHT
    has_streets = model.narrowest_bar < (min(part.deepest, FAR) if layer.is_water else FAR)
    is_piercing = layer.is_water and part.waterplane[0] > 0.0
    is_shallow = is_piercing or (layer.is_water and part.deepest < model.clear_depth)
    regime = Regime(
        (x_axis[1], y_axis[1], z_axis[1]),
        layer.speed / layer.viscosity,
        2.0 * part.deepest if is_piercing else FAR,
        reversing,
        travel,
        travel ** (-1.0 / 3.0) if has_edges else 0.0,
    )
    if flow.is_densest:
        waive_vertical_lift(weights, part, layer, hull)
    weights = without_nose_lift(weights, part, layer, hull.axes[2])
    if part.planing > 0.0 and layer.is_water:  # The flow leaves its chines and transom, whatever is above.
        weights = add_scaled(weights, part.planing, sub((1.0, 1.0, 1.0), weights))
    wrench, power, drained = zeros6(), uniform(0.0), _drained_depth(part, hull, layer)
    per_drained = 1.0 / (drained + TINY)
    for index in range(layer.blocks):
        patch = patches[index]
        rows = flow.data[model.tables[1] + ROWS * LANES * patch.block :]
        in_street = has_streets and any_lane(load(rows, STREET) > 0.0)
        on_plate = has_edges and any_lane(load(rows, THIN) > 0.0)
        for strip in range(STRIPS):
            x, y, z = take3(patch.normal, strip)
            normal = weights[0] * x, weights[1] * y, weights[2] * z
            advance, held = dot(normal, strip_velocity(layer, patch, strip)), uniform(1.0)
            if drained > 0.0:  # Fading in about that depth.
                held = minimum(maximum(strip_depth(layer, patch, strip) * per_drained - 0.5, 0.0), 1.0)
            pressure = where(advance > 0.0, FRONT, -BACK * held)
            if in_street or on_plate:
                squares, gain = (x * x, y * y, z * z), uniform(0.0)
                if in_street:
                    gain = held * street_gain(rows, strip, squares, regime)
                if in_street and is_shallow:
                    depth = strip_depth(layer, patch, strip) if is_piercing else uniform(part.deepest)
                    gain = near_surface(gain, rows, strip, depth, regime)
                if on_plate:
                    gain += edge_gain(rows, strip, squares, regime, gain)
                pressure *= 1.0 + gain
            push = take(patch.exposed, 0, strip) * advance * advance * pressure
            wrench = add_force_at(wrench, scale(push, normal), take3(patch.center, strip))
            power += push * advance
    return scale6(-0.5 * layer.density, total6(wrench)), 0.5 * layer.density * total(power)


@inline
def _drained_depth(part: Part, hull: HullState, layer: Layer) -> float:
    """Return how far suction draws the surface down behind the hull.

    Above that its lee side is dry and feels none. `WaveResistance` counts the pressure that is lost there.
    """
    if not layer.is_water or part.waterplane[0] <= 0.0:
        return 0.0
    headway = dot(layer.velocity, layer.velocity) - dot(layer.velocity, hull.axes[2]) ** 2
    return 0.5 * BACK * headway / (hull.gravity + TINY)


@inline
def _separation(
    model: MembersRow, layer: Layer, shadows: Shadows, axis: int, grown: float, travel: float
) -> Vec:
    """Return a principal axis's weight, and its `sharp` and `reversing` of a `Regime`.

    The weight is the cube root of the share of the lee side, seen along the axis, that is steep.
    """
    areas = shadows.both[0][axis], shadows.signed[0][axis]
    steeps = shadows.both[1][axis], shadows.signed[1][axis]
    forward = 0.5 + 0.5 * layer.velocity[axis] / (layer.speed + TINY)
    share = forward * _steep_share(areas, steeps, 1.0) + (1.0 - forward) * _steep_share(areas, steeps, -1.0)
    sharp = min(max((share - _ROUND) / (1.0 - _ROUND), 0.0), 1.0)
    if model.bar_shares[axis] > grown:
        formed = smoothstep(travel / model.bar_widths[axis], _FORMING[0], _FORMING[1])
        grown = max(grown, model.bar_shares[axis] * formed)
    reversing = 0.0
    if model.has_plates:  # Flow along a plate sweeps its vortices away, and one with a dry back sheds none.
        along = dot(layer.velocity, layer.velocity) - layer.velocity[axis] ** 2
        across = 1.0 - along / (layer.speed * layer.speed + TINY)
        reversing = across * across * (areas[0] - abs(areas[1])) / (areas[0] + abs(areas[1]) + TINY)
    return cube_root(share * (sharp + (1.0 - sharp) * grown)), sharp, reversing


@inline
def _steep_share(areas: tuple[float, float], steeps: tuple[float, float], sign: float) -> float:
    """Return the steep share of the lee side. Where that is dry, as on a sinking float, use the front's."""
    front, lee = areas[0] + sign * areas[1], areas[0] - sign * areas[1]
    steep_front, steep_lee = steeps[0] + sign * steeps[1], steeps[0] - sign * steeps[1]
    dry = max(front - lee, 0.0) ** 2 / (front + TINY)  # Squared, as a slight trim hides none of a stern.
    return (steep_lee + dry * steep_front / (front + TINY)) / (lee + dry + TINY)


@unit
def lift_and_roll(model: MembersRow, part: Part, flow: HullFlow) -> Lanes:
    table, drag = flow.data[model.tables[0] :], load(model.wrench, 0)
    lift = hull_lift(flow.data[model.tables[2] :], part, flow)
    return lift + roll_damping(part, table, flow, 0.0, drag)
