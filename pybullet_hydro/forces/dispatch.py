"""The table of force models, and the calls from its rows to their kernels."""

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import Row, Table, kernel, record
from pybullet_hydro.core.matrices import COLUMN, accumulate, as_lanes
from pybullet_hydro.core.simd.lanes import Lanes, splat
from pybullet_hydro.core.vectors import ZERO6
from pybullet_hydro.forces.base import (
    DAMPING,
    DRAG,
    FRICTION,
    KERNER_PRESSURE,
    KERNER_SLAMMING,
    LIFT,
    PRESSURE,
    WAVE_DAMPING,
    WAVE_RESISTANCE,
)
from pybullet_hydro.forces.damping import FIELDS as DAMPING_FIELDS
from pybullet_hydro.forces.damping import damping
from pybullet_hydro.forces.friction import FIELDS as FRICTION_FIELDS
from pybullet_hydro.forces.friction import friction
from pybullet_hydro.forces.kerner import FIELDS as KERNER_FIELDS
from pybullet_hydro.forces.kerner import kerner_pressure, kerner_slamming, speeding_of
from pybullet_hydro.forces.pressure_suction import form_drag, hull_lift, wake_growth
from pybullet_hydro.forces.radiation.memory import FIELDS as RADIATION_FIELDS
from pybullet_hydro.forces.roll.damping import roll_damping
from pybullet_hydro.forces.silhouette.drag import FIELDS as DRAG_FIELDS
from pybullet_hydro.forces.silhouette.drag import drag
from pybullet_hydro.forces.silhouette.lift import FIELDS as LIFT_FIELDS
from pybullet_hydro.forces.silhouette.lift import add_lift
from pybullet_hydro.forces.wave_damping import wave_damping
from pybullet_hydro.forces.wave_resistance.force import wave_resistance
from pybullet_hydro.wetting.immersion import Waterplane
from pybullet_hydro.wetting.layout import HullState, Layer

MODEL = record(
    ("wrench", *COLUMN),  # The result, in the hull's frame.
    ("kind", np.int64),
    ("tables", np.int64, (2,)),  # See `Force._tables`.
    *FRICTION_FIELDS,
    *KERNER_FIELDS,
    *DAMPING_FIELDS,
    *DRAG_FIELDS,
    *LIFT_FIELDS,
    *RADIATION_FIELDS,
)


@kernel
def add_patch_forces(
    models: Table,
    part: Row,
    hull: HullState,
    layer: Layer,
    faces: Table,
    patches: Table,
    whole: Floats,
    step: float,
    data: Floats,
) -> tuple[Lanes, float]:
    """Run the models that act patch by patch, for one fluid. Return their wrench and the power it takes."""
    wrench, power, is_fresh = splat(0.0), 0.0, hull.look > 0.0
    for index in range(len(models)):
        model = models[index]
        if model.kind == FRICTION:
            own, taken = friction(model, part, layer, patches)
        elif model.kind == PRESSURE:
            grown = 1.0 if is_fresh else wake_growth(part, hull.axes, hull.sinking)
            own, taken = form_drag(part, hull, layer, patches, whole, grown)
        elif model.kind == KERNER_PRESSURE and layer.is_water:
            own, taken = kerner_pressure(model, layer, patches)
        elif model.kind == KERNER_SLAMMING and layer.is_water:
            speeding = ZERO6 if is_fresh else speeding_of(part, hull.sinking)
            own, taken = kerner_slamming(model, part, layer, faces, patches, speeding, (hull.look, step))
        elif model.kind == DRAG:
            own, taken = drag(model, part, hull, layer, patches, data)
        else:
            if model.kind == LIFT:  # It takes no power, and brings its own slope.
                add_lift(model, part, hull, layer, patches, data)
            continue
        accumulate(model.wrench, as_lanes(own))
        wrench += as_lanes(own)
        power += taken
    return wrench, power


@kernel
def add_hull_forces(
    models: Table, part: Row, hull: HullState, plane: Waterplane, gravity: float, data: Floats
) -> None:
    """Run the models that act on the hull as a whole. Each adds its own slope to the part's damping."""
    for index in range(len(models)):
        model = models[index]
        if model.kind == PRESSURE or (model.kind == FRICTION and model.viscosity > 0.0):
            accumulate(model.wrench, roll_damping(model, part, data[model.tables[0] :], plane, hull.axes[2]))
        if model.kind == PRESSURE:
            accumulate(model.wrench, hull_lift(part))
        elif model.kind == WAVE_DAMPING:
            accumulate(model.wrench, wave_damping(part, plane, hull.axes[2], gravity, 1.0))
        elif model.kind == WAVE_RESISTANCE:
            accumulate(model.wrench, wave_resistance(part, data[model.tables[0] :], hull.axes, gravity))
        elif model.kind == DAMPING:
            accumulate(model.wrench, damping(model, part))
