"""Lets a specimen go in the simulation, brings it to rest, and then gives it a sea."""

import itertools
import math
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import replace
from typing import Any

import numpy as np
import pybullet as p

from pybullet_hydro.cli.float_body import Specimen
from pybullet_hydro.control.controller import attach
from pybullet_hydro.core import limits
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.progress import progress
from pybullet_hydro.fluids.water import Water
from pybullet_hydro.fluids.waves.waves import Waves
from pybullet_hydro.geometry.transform import Transform, quaternion_of
from pybullet_hydro.statics.attitude import heel_and_trim, rotation_for, waterline_and_draft
from pybullet_hydro.statics.equilibrium import Afloat
from pybullet_hydro.statics.immersion import Slicer
from pybullet_hydro.statics.plausibility import must_sink

Watch = Callable[[float], AbstractContextManager[None]]  # Takes the seconds that are to be watched.

_GRAVITY = 9.81
_REPLAYED_UNITS = 20  # Some ten periods of heave.
_UNSEEN = 1 / 400  # Of the size: half a pixel of a film.
_STILL_UNITS = 4  # About two periods of heave, or one of roll.
_LONGEST_WATCHED_STEP = 0.02  # Seconds: each frame of a film then shows something new.
_STEPS_PER_UNIT = 30  # The unit of time is sqrt(length / g); ships heave with a period of about two.
_STEPS_PER_WAVE, _SAMPLES_PER_WAVE = 100, 8
_STEPS_PER_LOOK, _MOST_LOOKS = 150, 200
_RELEASE = 0.25  # Of the draft, above its floating level. From higher, the fall itself could capsize it.
_STILL = 1e-5  # From one look to the next: radians, and shares of the draft.
_NUDGE = math.radians(3.0)  # Short, so as not to hop over a narrow range of stability.
_ROUNDING = 1e-8  # Of the size, in a height or an arm.
_NEUTRAL = 1e-5  # A metacentric height within this share of the size is none.
_CAPSIZED = math.radians(60.0)  # Beyond a square log's 45 degrees, and a cube's 55.


def _step_count(seconds: float, step: float, whole: Callable[[float], int] = round) -> int:
    return limits.COMMAND_STEPS.check(f"The number of steps in {seconds:g} s", max(1, whole(seconds / step)))


class Drop:
    def __init__(self, specimen: Specimen, density: float) -> None:
        self._specimen, self._client, self._body = specimen, specimen.client, specimen.body
        self._slicer, self._calm = Slicer(specimen.solid), Water(density=density)
        self._base = Transform.of(*p.getBasePositionAndOrientation(self._body, self._client))
        self._step = math.sqrt(self._slicer.size / _GRAVITY) / _STEPS_PER_UNIT
        # Its solid floats as the body does in water of this density, with its centre of mass here.
        mass, seeming_density = specimen.mass + specimen.ballast, density * specimen.solidity
        self._center = specimen.center_of_mass - specimen.shift
        self._is_too_heavy = must_sink(mass, specimen.solid.volume, seeming_density)
        p.setGravity(0, 0, -_GRAVITY, self._client)
        p.setTimeStep(self._step, self._client)

        upright = self._slicer.at_volume(np.eye(3), mass / seeming_density)
        rise = _RELEASE * (upright.level - upright.lowest)
        self._place(np.eye(3), rise - upright.level)
        self._is_stable_upright = not self._nudge_if_unstable(Afloat(self._slicer, upright, self._center))
        self._release = p.getBasePositionAndOrientation(self._body, self._client)
        self.sim = attach(self._calm, client=self._client)

    def settle(self, seconds: float | None) -> dict[str, Any]:
        """Run until it rests or is lost, or for `seconds`, and return how it lies."""
        left = _MOST_LOOKS * _STEPS_PER_LOOK if seconds is None else _step_count(seconds, self._step)
        before, settled = self._afloat().immersion, False
        bar = progress(None if seconds is None else left)
        while left and not self._loss():
            count = min(left, _STEPS_PER_LOOK)
            self._relax(count)
            left -= count
            bar.update(count)
            state = self._afloat()
            now = state.immersion
            rise = abs(now.level - before.level) / (abs(now.level - now.lowest) or 1.0)
            moved = max(rise, np.abs(now.rotation[2] - before.rotation[2]).max())
            before = now
            settled = bool(moved < _STILL * count / _STEPS_PER_LOOK)
            if settled and left and self._nudge_if_unstable(state):
                settled = False
            if settled and seconds is None:
                break
        bar.close()
        return self._condition(settled)

    def replay(self, seconds: float | None, watch: Watch, *, until_still: bool) -> None:
        """Let it go again, to be watched: this time it moves freely, with no help to bring it to rest.

        With `until_still` it ends early, once no eye could tell it from how it had settled.
        """
        rest, moved_at = self._frame(), 0.0
        seconds = seconds or _REPLAYED_UNITS * _STEPS_PER_UNIT * self._step
        count = _step_count(seconds, min(self._step, _LONGEST_WATCHED_STEP), math.ceil)
        p.setTimeStep(seconds / count, self._client)
        p.resetBasePositionAndOrientation(self._body, *self._release, self._client)
        self.sim.reset()
        with watch(seconds):
            for done in self._steps(count):
                now = done * seconds / count
                if not until_still or self._distance_from(rest) > _UNSEEN * self._slicer.size:
                    moved_at = now
                elif now - moved_at > _STILL_UNITS * _STEPS_PER_UNIT * self._step:
                    break

    def ride(self, sea: Waves, seconds: float, watch: Watch) -> dict[str, Any] | None:
        """Return the statistics of its free motion in a sea, or None if its window is closed first."""
        step = min(self._step, float(np.median(sea.periods)) / _STEPS_PER_WAVE)
        p.setTimeStep(step, self._client)
        self.sim.time, self.sim.waters = 0.0, (Water(sea, density=self._calm.density),)
        start, samples, count = self._frame(), [], _step_count(seconds, step)
        stride = max(1, round(sea.periods.min() / step / _SAMPLES_PER_WAVE))
        with watch(seconds):
            for done in self._steps(count):
                if done % stride == 0:
                    frame = self._frame()
                    lean = frame.rotation @ start.rotation.T
                    tilt = math.acos(np.clip(lean[2, 2], -1.0, 1.0))
                    samples.append([*frame.points(self._specimen.center_of_mass), *heel_and_trim(lean), tilt])
        if not p.isConnected(self._client):
            return None
        # Back where it rested, its displacement shows whether it has flooded.
        self.sim.waters = (self._calm,)
        self._place(start.rotation, start.points(self._slicer.solid.centroid)[2])
        if loss := self._loss():
            return {"outcome": loss, "seconds": count * step}
        record = np.array(samples)
        max_tilt, spreads = float(record[:, 5].max()), record[:, 2:5].std(axis=0).tolist()
        return {
            "outcome": "capsizes" if max_tilt > 0.5 * math.pi else "floats",
            "seconds": count * step,
            **dict(zip(("heave_std", "heel_std", "trim_std"), spreads, strict=True)),
            "max_tilt": max_tilt,
            "drift": math.dist(record[0, :2], record[-1, :2]),
        }

    def _distance_from(self, rest: Transform) -> float:
        """Return about how far its ends are above or below where they were [m]."""
        frame, centroid = self._frame(), self._slicer.solid.centroid
        rise, lean = (
            frame.points(centroid)[2] - rest.points(centroid)[2],
            frame.rotation[2] - rest.rotation[2],
        )
        return float(abs(rise) + 0.5 * self._slicer.size * np.linalg.norm(lean))

    def _steps(self, count: int) -> Iterator[int]:
        with progress(count) as bar:
            for done in range(count):
                p.stepSimulation(self._client)
                yield done
                bar.update()

    def _relax(self, steps: int) -> None:
        """Step, and stop each motion as its speed passes a peak, which is where its forces balance.

        This is kinetic damping: it needs no coefficient, and it leaves the equilibrium where it is.
        """
        body, client = self._body, self._client
        before = list(itertools.chain(*p.getBaseVelocity(body, client)))
        for _ in range(steps):
            p.stepSimulation(client)
            now = list(itertools.chain(*p.getBaseVelocity(body, client)))
            before = [0.0 if (new - old) * old < 0.0 else new for new, old in zip(now, before, strict=True)]
            if before != now:
                p.resetBaseVelocity(body, before[:3], before[3:], client)

    def _nudge_if_unstable(self, state: Afloat) -> bool:
        """Tip it off a balance that only exact symmetry keeps. Ties go to positive heel."""
        size, immersion = self._slicer.size, state.immersion
        heights, axes = np.linalg.eigh(state.metacentric_heights - np.diag([0.1 * _NEUTRAL * size, 0.0]))
        if heights[0] > _NEUTRAL * size:
            return False
        axis = axes[:, 0] * np.sign(axes[0, 0] if abs(axes[0, 0]) > 1e-3 else axes[1, 0])
        for angle in (_NUDGE, -_NUDGE):
            tipped = self._slicer.at_volume(
                rotation_for(*angle * axis) @ immersion.rotation, immersion.volume
            )
            lean = angle * float(axis @ state.arms)
            if (
                lean < _ROUNDING * size
                and replace(state, immersion=tipped).energy < state.energy - _ROUNDING * size
            ):
                self._place(tipped.rotation, -tipped.level)
                return True
        return False

    def _condition(self, settled: bool) -> dict[str, Any]:
        frame, loss = self._frame(), self._loss()
        heel, trim = heel_and_trim(frame.rotation)
        waterline, draft = (None, None) if loss else waterline_and_draft([self._slicer.solid], *frame)
        return {
            "outcome": loss or ("capsizes" if frame.rotation[2, 2] < math.cos(_CAPSIZED) else "floats"),
            "waterline": waterline,
            "draft": draft,
            "volume": self.sim.report(self._body).volume,
            "heel": heel,
            "trim": trim,
            "mass": self._specimen.mass,
            "stable_upright": self._is_stable_upright,
            "settled": settled and not loss,
            "seconds": self.sim.time,
        }

    def _loss(self) -> str | None:
        """Return "swamped" or "sinks" once that has happened."""
        immersion = self._afloat().immersion
        is_open = self._slicer.solid.opening is not None
        # A flooded boat displaces only its own material.
        if is_open and self.sim.report(self._body).volume < 0.99 * immersion.volume:
            return "swamped"
        return "sinks" if self._is_too_heavy and not immersion.waterplane_area and immersion.volume else None

    def _frame(self) -> Transform:
        """Return the file's frame in the world."""
        base = Transform.of(*p.getBasePositionAndOrientation(self._body, self._client))
        return base.after(self._base.inverse())

    def _afloat(self) -> Afloat:
        frame = self._frame()
        level = -float(frame.points(self._slicer.solid.centroid)[2])
        rotation = rotation_for(*heel_and_trim(frame.rotation))
        return Afloat(self._slicer, self._slicer.at_level(rotation, level), self._center)

    def _place(self, rotation: Floats, height: float) -> None:
        """Put the solid's centroid at a height over the origin, at rest."""
        offset = (0.0, 0.0, height) - rotation @ self._slicer.solid.centroid
        base = Transform(rotation, offset).after(self._base)
        orientation = quaternion_of(base.rotation).tolist()
        p.resetBasePositionAndOrientation(self._body, base.offset.tolist(), orientation, self._client)
