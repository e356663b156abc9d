"""The decay test: a hull is displaced and let go."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from pybullet_hydro.control.arguments import ForceLike
from pybullet_hydro.control.handles.carriage import MOTIONS
from pybullet_hydro.core import limits
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import at_least, finite, named_options, whole_number
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.geometry.hull import HullLike
from pybullet_hydro.tank.model import Model, chosen_forces, chosen_motions, require_possible
from pybullet_hydro.tank.results import Column, Findings, Panes, as_table

RESTORED = ("heave", "roll", "pitch")
# The solver damps a motion by at least pi / 2 over its steps in a period, and roll has little of its own.
_STEPS = 1600
_SAMPLES = 80  # In a period with no added mass.
_LEAST_STEPS = 40  # In the period of the quickest motion.
_FAINT = 0.02  # Of the release. Below it the tail of the waves' memory, or another motion, takes over.
_LONGEST = 12.0  # A swing that takes so many dry periods will not come.
_SETTLING = 6.0  # Periods of heave in which to gather way, and as many to find its running trim.
_ROLL = math.radians(10.0)


class NotRestored(InputError):
    """The hull has no restoring moment in this motion, like a ball or a log."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Decay(Findings):
    """A free decay, in metres or radians from rest.

    Attributes:
        motion: "heave", "roll" or "pitch".
        period: The damped one [s]; None if it creeps back without swinging.
        damping_ratio: The share of critical damping over the first cycle; None likewise.
        linear_damping: With `quadratic_damping`, the line that fits the ratios against the amplitudes.
        quadratic_damping: [1/m or 1/rad].
        amplitudes: The mean of each half cycle.
        damping_ratios: At each of those.
        time: Of each sample of the record [s].
        displacement: The record.
        turn: About z, from the mesh's axes to the hull's own, in which it was tested [rad].
    """

    motion: str
    period: float | None
    damping_ratio: float | None
    linear_damping: float | None
    quadratic_damping: float | None
    amplitudes: Floats
    damping_ratios: Floats
    time: Floats
    displacement: Floats
    turn: float = 0.0

    def __str__(self) -> str:
        start = self._columns()[1].for_people()
        title = f"{self.motion.capitalize()}, from {start.values[0]:.4g} {start.unit}"
        if self.period is None:
            return f"{title}: it does not swing past its rest."
        summary = f"{title}: period {self.period:.4g} s, damping {self.damping_ratio:.3g} of critical"
        return f"{summary}\n{as_table(self._swings())}"

    def _columns(self) -> list[Column]:
        unit = "m" if self.motion == "heave" else "rad"
        return [Column("time", "s", self.time), Column(self.motion, unit, self.displacement)]

    def _swings(self) -> list[Column]:
        unit = self._columns()[1].unit
        return [Column("amplitude", unit, self.amplitudes), Column("damping ratio", "", self.damping_ratios)]

    def _grid(self) -> tuple[int, int]:
        return 1, 2

    def _draw(self, panes: Panes) -> None:
        for pane, (x, y), style in zip(panes[0], (self._columns(), self._swings()), ("-", "o"), strict=True):
            x, y = x.for_people(), y.for_people()
            pane.plot(x.values, y.values, style)
            pane.set(xlabel=x.label, ylabel=y.label, xlim=(0.0, 1.05 * x.values.max(initial=1e-12)))
        panes[0, 1].set_ylim(0.0, 1.2 * self.damping_ratios.max(initial=1e-3))
        if self.period is not None:
            panes[0, 0].set_title(f"Period {self.period:.4g} s", fontsize="medium")


@named_options
def decay(
    hull: HullLike,
    *,
    mass: float,
    motion: str = "heave",
    offset: float | None = None,
    cycles: int = 6,
    speed: float = 0.0,
    free: Iterable[str] | None = None,
    center_of_mass: ArrayLike | None = None,
    inertia: ArrayLike | None = None,
    turn: float | None = None,
    forces: Iterable[ForceLike] | None = None,
    density: float = 1000.0,
    kinematic_viscosity: float = 1e-6,
) -> Decay:
    """Let a hull go from an offset in calm water, and return its period and damping.

    Args:
        hull: A `Hull`, a mesh file or a `trimesh.Trimesh`. It, `mass`, `center_of_mass` and `inertia` are
            as for `spawn`.
        motion: "heave", "roll" or "pitch".
        offset: From rest [m or rad]. By default 10 degrees of roll, or what moves the hull or its ends by a
            tenth of the draft; less if the freeboard is low.
        cycles: The most to record.
        speed: Of the carriage [m/s].
        free: The motions left to it. By default all, or under way heave, roll and pitch.
        forces: By default `TANK_FORCES`.
        turn: As for `hydrostatics`.
    """
    if not isinstance(motion, str) or motion not in RESTORED:
        raise InputError(f'motion must be "heave", "roll" or "pitch", not {motion!r:.80}.')
    cycles, speed = whole_number("cycles", cycles, 1), at_least("speed", speed, 0.0)
    limits.DECAY_CYCLES.check("cycles", cycles)
    require_possible(speed)
    motions = chosen_motions(free, RESTORED if speed else MOTIONS, speed)
    if motion not in motions:
        raise InputError(f"A hull that is held in {motion} cannot decay in it. Add it to the free motions.")
    if offset is not None and not (offset := finite("offset", offset)):
        raise InputError("offset must not be zero. Leave it out for one that suits the hull.")
    if offset is not None and motion != "heave" and abs(offset) >= 0.5 * math.pi:
        raise InputError(f"An offset in {motion} is in radians, and under 90 degrees; {offset:g} is not.")
    water = density, kinematic_viscosity
    model = Model.of(hull, mass, center_of_mass, inertia, chosen_forces(forces), water, turn)
    model.check()
    if model.dry_period(motion) == math.inf:
        raise NotRestored(
            f"Nothing restores this hull in {motion}, so it has no period. Lower its centre of mass."
        )
    found = let_go(model, motion, offset or usual_offset(model, motion), cycles, (motions, speed))
    return replace(found, turn=model.turn)


def usual_offset(model: Model, motion: str) -> float:
    rise = min(0.1 * model.draft, 0.5 * model.freeboard)
    length, beam = model.afloat.immersion.waterline_extents.tolist()
    if motion == "heave":
        return rise
    if motion == "pitch" and length > 1.5 * beam:
        return min(2.0 * rise / length, _ROLL)
    # The bilge must stay wet, and the deck dry.
    return min(1.5 * min(model.draft, model.freeboard) / (beam if motion == "roll" else length), _ROLL)


def let_go(
    model: Model, motion: str, offset: float, cycles: int, rig: tuple[tuple[str, ...], float]
) -> Decay:
    (free, speed), index, period = rig, MOTIONS.index(motion), model.dry_period(motion)
    longest_step = min(period / _STEPS, model.shortest_period / _LEAST_STEPS)
    stride, interval = math.ceil(period / _SAMPLES / longest_step), period / _SAMPLES
    with model.launched(interval / stride, free=free) as run:
        run.advance(1)  # So that `Radiation` solves the hull as it lies at rest.
        if speed:
            steps = math.ceil(_SETTLING * model.dry_period("heave") * stride / interval)
            run.gather_way(speed, steps)
            run.advance(steps)
        rest = run.motions()
        run.displace(motion, offset, may_heave="heave" in free)
        record, turns = [offset], [(0.0, offset)]
        while len(turns) <= 2 * cycles and len(record) * interval < turns[-1][0] + _LONGEST * period:
            run.advance(stride)
            record.append(run.motions()[index] - rest[index])
            if motion != "heave" and abs(record[-1]) > 0.5 * math.pi:
                raise InputError(
                    f"The hull capsizes from {math.degrees(offset):.3g} degrees. Give a smaller offset."
                )
            if len(record) > 2 and (turn := _turn(record, turns[-1][1])):
                turns.append((interval * turn[0], turn[1]))
                if abs(turn[1]) < _FAINT * abs(offset):
                    break
    return _read(
        motion, interval * np.arange(len(record), dtype=np.float64), np.array(record), np.array(turns)
    )


def _turn(record: list[float], last: float) -> tuple[float, float] | None:
    """Return the place and height of a peak on the other side of rest, if the record has just passed one."""
    a, b, c = record[-3:]
    if b * last >= 0.0 or (b - a) * b <= 0.0 or (b - c) * b < 0.0:
        return None
    shift = 0.5 * (a - c) / (a - 2.0 * b + c)
    return len(record) - 2 + shift, b - 0.25 * (a - c) * shift


def _read(motion: str, time: Floats, record: Floats, turns: Floats) -> Decay:
    """Swings are measured from peak to peak, so that a hull that rises more than it dips reads alike."""
    if len(turns) > 3 and abs(turns[-1, 1]) < _FAINT * abs(record[0]):
        turns = turns[:-1]
    swings = np.abs(np.diff(turns[:, 1])) if len(turns) > 2 else 2.0 * np.abs(turns[:, 1])
    decrements, amplitudes = -np.diff(np.log(swings)), 0.25 * (swings[1:] + swings[:-1])
    ratios = decrements / np.hypot(math.pi, decrements)
    period = ratio = linear = quadratic = None
    if len(ratios):
        period, ratio = 2.0 * float(turns[-1, 0]) / (len(turns) - 1), float(ratios[0])
        linear, quadratic = float(ratios.mean()), 0.0
    if len(ratios) > 2 and np.ptp(amplitudes) > 1e-3 * amplitudes[0]:
        quadratic, linear = np.polyfit(amplitudes, ratios, 1).tolist()
    return Decay(
        motion=motion,
        period=period,
        damping_ratio=ratio,
        linear_damping=linear,
        quadratic_damping=quadratic,
        amplitudes=amplitudes,
        damping_ratios=ratios,
        time=time,
        displacement=record,
    )
