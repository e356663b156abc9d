"""The steady loads of a hull's own waves: its solved flow once it is under way, and otherwise an estimate."""

from dataclasses import dataclass
from typing import ClassVar

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import named_options
from pybullet_hydro.core.compiler.jit import inline
from pybullet_hydro.core.compiler.units import unit
from pybullet_hydro.core.matrices import add_outer, as_lanes, as_six
from pybullet_hydro.core.simd.lanes import Lanes, load, splat, total
from pybullet_hydro.core.vectors import ZERO, Vec, cross, dot, force_at, get3, scale, unrotate
from pybullet_hydro.forces.base import Force, ForceKernels, Site
from pybullet_hydro.forces.layout import OWN_FLOW, PLAIN, HullFlow, ModelRow
from pybullet_hydro.forces.wave_resistance.estimate import estimated_drag
from pybullet_hydro.forces.wave_resistance.flow.course import Motion, interpolated, motion_of, observe
from pybullet_hydro.forces.wave_resistance.flow.layout import FlowRow, course_lengths
from pybullet_hydro.wetting.part import Part


@named_options
@dataclass(frozen=True, kw_only=True)
class WaveResistance(Force):
    """Wave-making and transom drag on level motion through the water, and sinkage and trim under way."""

    _name: ClassVar[str] = "wave_resistance"
    _gives_energy: ClassVar[bool] = False
    _row: ClassVar[type[ModelRow]] = FlowRow

    def _kernels(self) -> ForceKernels:
        return ForceKernels(hull=wave_resistance)

    def _fill(self, row: ModelRow, site: Site) -> None:
        row["lengths"] = lengths = course_lengths(site.shape.solid)
        row["role"] = OWN_FLOW if lengths.any() else PLAIN

    def _tables(self, site: Site) -> tuple[Floats, ...]:
        return (site.shape.wave_table,)


@unit
def wave_resistance(model: FlowRow, part: Part, flow: HullFlow) -> Lanes:
    """Return the wrench, and add the slope of its drag to the damping."""
    hull, wrench, solved = flow.hull, splat(0.0), 0.0
    if part.wet_volume <= 0.0:
        return wrench
    center = unrotate(hull.axes, scale(1.0 / part.wet_volume, get3(part.wet_moment)))
    # A planing bottom's waves are the drag of its lift. The rest go as the square of the rest of the bow.
    spared = part.planing * part.bottom_fraction * (2.0 - part.bottom_fraction)
    if spared > 0.0:  # Its transom is taken from the wet patches, as it may trim beyond the tables.
        wrench = _drag(part, get3(part.ahead), center, spared * part.solidity * part.transom_slope)
    if model.role == OWN_FLOW:
        motion = motion_of(model, part, as_six(flow.plane.modes[0])[0], center, hull.gravity)
        observe(model, part, motion, hull.has_history)
        solved, coefficients = interpolated(model, part, motion)
        if solved > 0.0:
            wrench += _solved_loads(part, motion, center, coefficients, 1.0 - spared)
    if solved < 1.0:
        table = flow.data[model.tables[0] :]
        wrench += estimated_drag(table, part, hull, center, (1.0 - spared) * (1.0 - solved))
    return wrench


@inline
def _solved_loads(part: Part, motion: Motion, center: Vec, coefficients: Vec, unspared: float) -> Lanes:
    """Return drag, lift and trimming moment. The work of the last two is taken from the headway, or given."""
    twist, abeam = load(part.relative_twist, 0), cross(motion.up, motion.ahead)
    per_speed = part.solidity * part.displaced_mass / part.wet_volume * part.volume / motion.length
    drag, lift, moment = scale(per_speed * motion.speed, coefficients)
    wrench = _drag(part, motion.ahead, center, unspared * drag) + _drag(part, abeam, center, unspared * drag)
    # The lift follows the centre of buoyancy in a heel, but not in pitch, whose stiffness it would lessen.
    squat = as_lanes(force_at(scale(lift, motion.up), scale(dot(center, abeam), abeam)))
    squat = (1.0 - part.planing) * (squat + as_lanes((ZERO, scale(moment * motion.length, abeam))))
    return wrench + motion.speed * squat - total(squat * twist) * as_lanes(force_at(motion.ahead, center))


@inline
def _drag(part: Part, direction: Vec, center: Vec, slope: float) -> Lanes:
    mode = as_lanes(force_at(direction, center))
    add_outer(part.damping, slope, mode)
    return -slope * total(mode * load(part.relative_twist, 0)) * mode
