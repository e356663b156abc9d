"""Warnings about a world that runs, but probably not as its author means."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

import numpy as np
import pybullet as p

from pybullet_hydro.bullet.world.body import TrackedBody
from pybullet_hydro.bullet.world.urdf_defaults import UrdfDefaults
from pybullet_hydro.core.errors import warn
from pybullet_hydro.engine.packing.fluid_set import FluidSet
from pybullet_hydro.fluids.tables import pack
from pybullet_hydro.fluids.water import Water, wave_gravity
from pybullet_hydro.statics.plausibility import mass_problem

_MOST_BODIES = 3  # A warning names at most this many bodies, since a scene may hold many alike.
_MOST_LINKS = 12
_FLOOR_WIDTH = 10.0  # A fixed body this wide [m] is a floor; a narrower one may be a pier.
_COLLISION_MARGIN = 0.002  # PyBullet's collision margin [m].
_GRAVITY_MISMATCH = 0.05
_TRIM = 1.025  # Sea water over fresh: a submersible that is neutral in one is this heavy in the other.


class Diagnostics:
    """Gives each warning once."""

    def __init__(self) -> None:
        self._given: defaultdict[str, set[str]] = defaultdict(set)
        self._urdf_defaults = UrdfDefaults()

    def _once(self, kind: str, message: str, most: int = 1) -> None:
        if message not in self._given[kind] and len(self._given[kind]) < most:
            self._given[kind].add(message)
            warn(message)

    def check_gravity(self, gravity: float) -> None:
        if gravity == 0.0:
            self._once(
                "gravity",
                "PyBullet's gravity is zero, so nothing floats or sinks. Call p.setGravity(0, 0, -9.81), "
                "and again after resetSimulation.",
            )

    def check_real_time(self, client: int) -> None:
        if p.getPhysicsEngineParameters(client)["useRealTimeSimulation"]:
            self._once(
                "real time",
                "PyBullet is in real-time mode, where it steps by itself and the water cannot act in each "
                "step. Call p.setRealTimeSimulation(0), and p.stepSimulation() in your loop.",
            )

    def check_waves(self, fluid_set: FluidSet, gravity: float) -> None:
        for fluid in fluid_set.fluids:
            assumed = wave_gravity(fluid) if isinstance(fluid, Water) else None
            if assumed and gravity and abs(gravity / assumed - 1.0) > _GRAVITY_MISMATCH:
                self._once(
                    "wave gravity",
                    f"The waves are made for a gravity of {assumed:g} m/s^2, but PyBullet's is {gravity:g}. "
                    f"Build them with gravity={gravity:g}.",
                )

    def check_models(self, tracked_bodies: Collection[TrackedBody]) -> None:
        """Warn of what `loadURDF` made of each new body that the water is meant to act on."""
        for tracked in tracked_bodies:
            if tracked.is_model_checked or not tracked.config.settings:
                continue
            tracked.is_model_checked = True
            if root := self._urdf_defaults.pinned_root(tracked):
                self._once(
                    "pinned",
                    f'Body {tracked.body} cannot float: its root link "{root}" has no mass, so PyBullet '
                    "holds it still, with all that is fixed to it. Load it with hydro.load, which lets it "
                    'move. If it should stay, name that link "world".',
                    _MOST_BODIES,
                )
            elif tracked.is_wanted and (names := self._urdf_defaults.unweighed_links(tracked)):
                listed = ", ".join(f'"{name}"' for name in names[:_MOST_LINKS])
                more = f" and {len(names) - _MOST_LINKS} more" * (len(names) > _MOST_LINKS)
                self._once(
                    "default mass",
                    f"Body {tracked.body} carries {len(names)} kg that its URDF does not give it: PyBullet "
                    f"makes each link with no <inertial> weigh 1 kg, here {listed}{more}. Load it with "
                    "hydro.load, for which such a link has no mass; or give each an <inertial>.",
                    _MOST_BODIES,
                )

    def check_body(self, tracked: TrackedBody, fluid_set: FluidSet) -> None:
        tables, name, tracked.is_checked = tracked.tables, f"Body {tracked.body}", True
        if tables is None or not tables.plans or not tracked.floats_free:
            return
        if tracked.tree.cannot_turn:
            self._once(
                "inertia",
                f"{name} has no rotational inertia, so PyBullet will not let it heel or turn. Make it with "
                f"hydro.spawn, or call p.changeDynamics({tracked.body}, -1, localInertiaDiagonal=...).",
                _MOST_BODIES,
            )
        is_all_wet = len(tracked.config.settings) == len(tracked.links) or tracked.config.stated
        if is_all_wet and fluid_set.fluids and isinstance(fluid_set.fluids[0], Water):
            parts = tables.parts[: tables.stepped]
            volume = float(parts["volume"] * parts["solidities"][:, 0] @ parts["lifts"])
            size = float(np.ptp(parts["ends"], axis=1).max())
            mass, density = tracked.tree.mass, fluid_set.fluids[0].density
            # A body with a stated volume that is this near to neutral has been ballasted on purpose.
            is_stated = any(each.displaced_volume for each in tracked.config.settings.values())
            is_trimmed = is_stated and density * volume <= mass <= _TRIM * density * volume
            if not is_trimmed and (problem := mass_problem(name, mass, volume, size, density)):
                self._once("mass", problem, _MOST_BODIES)

    def check_floor(
        self, new: Iterable[TrackedBody], everyone: Collection[TrackedBody], waters: Sequence[Water], up: str
    ) -> None:
        """Warn if a new floor covers all the water, and no free body is beneath it."""
        if not waters or self._given["floor"]:
            return
        for floor in [each for each in new if not each.floats_free]:
            if (top := _top_of_cover(floor, waters, up)) is None:
                continue
            free = [each for each in everyone if each.floats_free]
            positions = (p.getBasePositionAndOrientation(each.body, each.client)[0] for each in free)
            if free and all(each["xyz".index(up)] >= top - _COLLISION_MARGIN for each in positions):
                self._once(
                    "floor",
                    f"The water lies under the floor (body {floor.body}, at {up} = {top:.3g}), so nothing "
                    "can reach it. Lower or remove the floor, or raise the water, as in "
                    f"hydro.attach(hydro.Water({top + 2:.3g})).",
                )


def _top_of_cover(floor: TrackedBody, waters: Sequence[Water], up: str) -> float | None:
    """Return the height of a wide fixed body if rays show that it covers all the water, or else None."""
    order = [2, 0, 1] if up == "y" else [0, 1, 2]
    box = p.getAABB(floor.body, -1, floor.client)
    if not all(box[1][k] - box[0][k] >= _FLOOR_WIDTH for k in order[:2]):
        return None
    low, high = np.array(box)[:, order]
    heights = []
    for row in pack(waters, up)[0]:
        if not math.isfinite(row["highest"]):
            return None
        near = np.clip(np.clip(row["low"][:2], -1e3, 1e3), low[:2], high[:2])
        far = np.clip(np.clip(row["high"][:2], -1e3, 1e3), low[:2], high[:2])
        for shares in ((0.5, 0.5), (0.05, 0.05), (0.05, 0.95), (0.95, 0.05), (0.95, 0.95)):
            ends = np.empty((2, 3))
            ends[:, order[:2]] = near + (far - near) * shares
            ends[:, order[2]] = min(high[2], 1e3) + 1.0, row["level"] - _COLLISION_MARGIN
            body, _, _, point, _ = p.rayTest(*ends.tolist(), physicsClientId=floor.client)[0]
            if body != floor.body or ends[0, order[2]] <= ends[1, order[2]]:
                return None
            heights.append(point[order[2]])
    return round(min(heights), 2) + 0.0
