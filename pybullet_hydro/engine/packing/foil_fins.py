"""A `Foil` that is mounted on a fin of the shape takes over that fin's lift."""

from collections.abc import Sequence

import numpy as np

from pybullet_hydro.devices.foil import FoilRow
from pybullet_hydro.engine.packing.body_rows import BodyTables
from pybullet_hydro.engine.packing.device_rows import DeviceTables
from pybullet_hydro.forces.layout import FORM_DRAG
from pybullet_hydro.forces.lift.table import covered_shares
from pybullet_hydro.geometry.transform import Transform


def set_foil_shares(body: BodyTables, devices: Sequence[DeviceTables]) -> None:
    """Write to each part how much of each of its fins the body's foils stand for."""
    foils, tree = [each for each in devices if each.record is FoilRow], body.tree
    body.parts["foil_shares"] = 0.0
    for index, plan in enumerate(body.plans if foils else ()):
        own = [foil for foil in foils if tree.groups[foil.link] == tree.groups[plan.link]]
        if own and any(model._role == FORM_DRAG for model in plan.settings.models):
            to_hull = Transform(plan.surface.axes, plan.surface.hull.centroid).inverse()
            plates = [_plate(foil, to_hull.after(tree.relative(plan.link, foil.link))) for foil in own]
            shares = covered_shares(body.meshes[index].lift_table, plates)
            body.parts["foil_shares"][index, : len(shares)] = shares


def _plate(foil: DeviceTables, frame: Transform) -> np.ndarray:
    """Return a foil's middle, its chord and its span, as three vectors in another frame."""
    row = foil.row[0]
    chord, span = row["chord"] * row["direction"], row["span"] * row["axis"]
    return np.array(
        [frame.points(row["position"] - 0.25 * chord), frame.rotation @ chord, frame.rotation @ span]
    )
