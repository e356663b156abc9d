"""The seakeeping test: a hull meets regular waves of one period after another."""

import functools
import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pybullet_hydro.control.arguments import ForceLike
from pybullet_hydro.control.handles.carriage import MOTIONS
from pybullet_hydro.core import limits
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import Limit, at_least, finite, named_options, positive
from pybullet_hydro.core.errors import InputError, warn
from pybullet_hydro.fluids.waves.waves import Waves
from pybullet_hydro.geometry.hull import HullLike
from pybullet_hydro.tank.free_decay import RESTORED, let_go, usual_offset
from pybullet_hydro.tank.model import GRAVITY, Model, chosen_forces, chosen_motions, require_possible
from pybullet_hydro.tank.mooring import SoftMooring
from pybullet_hydro.tank.results import Column, Findings, Panes, as_table
from pybullet_hydro.tank.series import checked_workers, each_run, positive_values, until_steady, window

_WAVELENGTHS = (0.5, 5.0)  # Over the hull's length: from where it hardly moves to where it follows.
_COUNT = 14
# A resonance with less damping than this, such as roll, has a peak that an even spacing would miss.
_NARROW, _AROUND = 0.05, (0.94, 0.97, 1.03, 1.06)
_STEEPNESS = 0.01  # Height over length. The response is then nearly linear.
_BREAKING = 1.0 / 7.0
_KEEPING_PACE = 0.05  # Waves that are met at less than this share of their frequency never give a cycle.
_SAMPLES, _STEPS, _MOST_STEPS = 16, 128, 1600  # In a period.
_RAMP, _FIRST = 3, 8  # Periods.
_STEADY = 0.01  # Of a ratio, or of one if it is less.
_OFF_COURSE = math.radians(5.0)  # A greater mean yaw is a test at another heading.
_UNMOVED = 5e-3  # A motion whose ratios stay below this is not shown.

Periods = TypeVar("Periods", float, Floats)


@dataclass(frozen=True, kw_only=True, eq=False)
class Response(Findings):
    """Responses to regular waves. Each array has a figure for each period.

    Where the undisturbed surface at the centre of mass is a cos(w t), a free motion is
    ratio * a cos(w t + phase). An angle has the wave's slope, k a, in place of a.

    Attributes:
        length: Of the waterline at rest [m].
        periods: The waves' own [s].
        encounter_periods: [s].
        wavelengths: [m].
        heights: From trough to crest [m].
        ratios: By the name of each free motion.
        phases: Likewise; positive for a lead [rad].
        resistance: The mean force along +x of the carriage, or at rest of the mooring [N].
        steady: False where the response still changed after 64 periods, or the hull turned or capsized.
        turn: About z, from the mesh's axes to the hull's own, in which it was tested [rad].
    """

    length: float
    periods: Floats
    encounter_periods: Floats
    wavelengths: Floats
    heights: Floats
    ratios: dict[str, Floats]
    phases: dict[str, Floats]
    resistance: Floats
    steady: NDArray[np.bool_]
    turn: float = 0.0

    def __str__(self) -> str:
        title = (
            f"Waterline length L {self.length:.4g} m. Ratios are to the wave's amplitude, or slope for angles"
        )
        period, met, _, height = self._columns()[:4]
        columns = [period, *[met] * (not np.allclose(met.values, period.values))]
        columns += [Column("length / L", "", self.wavelengths / self.length), height]
        for motion in self._shown():
            columns += [Column(motion, "", self.ratios[motion]), Column("phase", "rad", self.phases[motion])]
        columns.append(Column("resistance", "N", self.resistance))
        return f"{title}\n{as_table(columns, self.steady)}"

    def _shown(self) -> list[str]:
        return [name for name, ratios in self.ratios.items() if ratios.max() > _UNMOVED] or [*self.ratios][:1]

    def _columns(self) -> list[Column]:
        columns = [
            Column("period", "s", self.periods),
            Column("met every", "s", self.encounter_periods),
            Column("wavelength", "m", self.wavelengths),
            Column("height", "m", self.heights),
        ]
        for name in self.ratios:
            columns += [
                Column(name, "", self.ratios[name]),
                Column(f"{name} phase", "rad", self.phases[name]),
            ]
        columns.append(Column("resistance", "N", self.resistance))
        return [*columns, Column("steady", "", self.steady.astype(np.float64))]

    def _grid(self) -> tuple[int, int]:
        return 2, len(self._shown())

    def _draw(self, panes: Panes) -> None:
        order = np.argsort(self.periods)
        for (ratio, phase), motion in zip(panes.T, self._shown(), strict=True):
            ratio.plot(self.periods[order], self.ratios[motion][order], "o-", markersize=3)
            per = "amplitude" if MOTIONS.index(motion) < 3 else "slope"
            ratio.set(xlabel="wave period [s]", ylabel=f"{motion} / wave {per}", ylim=(0.0, None))
            phase.plot(self.periods, np.degrees(self.phases[motion]), "o", markersize=3)
            phase.set(xlabel="wave period [s]", ylabel="phase lead [deg]", yticks=range(-180, 181, 90))


class _Rig(NamedTuple):
    free: tuple[str, ...]
    speed: float
    direction: float
    height: float | None
    resonances: tuple[tuple[float, float], ...] = ()  # The period and damping ratio of each.

    def encounter(self, period: Periods) -> Periods:
        """Return the frequency at which waves are met: negative if the hull overtakes them."""
        frequency = math.tau / period
        return frequency - frequency**2 / GRAVITY * self.speed * math.cos(self.direction)

    def keeps_pace(self, period: Floats) -> NDArray[np.bool_]:
        return abs(self.encounter(period)) * period < _KEEPING_PACE * math.tau


@named_options
def waves(
    hull: HullLike,
    *,
    mass: float,
    periods: ArrayLike | None = None,
    height: float | None = None,
    direction: float = math.pi,
    speed: float = 0.0,
    free: Iterable[str] | None = None,
    center_of_mass: ArrayLike | None = None,
    inertia: ArrayLike | None = None,
    turn: float | None = None,
    forces: Iterable[ForceLike] | None = None,
    density: float = 1000.0,
    kinematic_viscosity: float = 1e-6,
    workers: int | None = None,
) -> Response:
    """Return a hull's response ratios and phases in regular waves on deep water.

    Args:
        hull: It, `mass`, `center_of_mass` and `inertia` are as for `spawn`.
        periods: [s]. By default from waves of half the hull's length to past its natural periods.
        height: [m]. By default a hundredth of each wavelength, and at most a quarter of draft and freeboard.
        direction: The way that the waves travel: pi for head seas, pi / 2 for seas from starboard [rad].
        speed: Of the carriage, along +x [m/s].
        free: The motions left to it. By default all, on a soft mooring; under way heave, roll and pitch.
        forces: By default `TANK_FORCES`.
        turn: As for `hydrostatics`.
        workers: As for `sweep`. By default a series that lasts is spread over all cores.
    """
    speed, direction = at_least("speed", speed, 0.0), finite("direction", direction)
    require_possible(speed)
    motions, workers = (
        chosen_motions(free, RESTORED if speed else MOTIONS, speed),
        checked_workers(workers),
    )
    if not motions:
        raise InputError("A hull that is held in every motion has no response. Name some that are free.")
    rig = _Rig(motions, speed, direction, None if height is None else positive("height", height))
    given = None if periods is None else _checked_periods(periods, rig)
    water = density, kinematic_viscosity
    model = Model.of(hull, mass, center_of_mass, inertia, chosen_forces(forces), water, turn)
    model.check()
    if given is not None:
        _period_limit(model).check(
            "The period at which this hull meets a wave", math.tau / abs(rig.encounter(given))
        )

    rung = [each for each in RESTORED if each in motions and model.dry_period(each) < math.inf]
    rung = [each for each in rung if each != "roll" or abs(math.sin(direction)) > 1e-6]
    decays = [let_go(model, each, 0.2 * usual_offset(model, each), 1, (motions, 0.0)) for each in rung]
    least = 2.0 / _MOST_STEPS
    resonances = [(each.period, max(each.damping_ratio or 0.0, least)) for each in decays if each.period]
    rig = rig._replace(resonances=tuple(resonances))
    tried = _usual_periods(model, rig) if given is None else given
    rows = each_run(functools.partial(_run, model, rig), "period", tried.tolist(), workers)
    found, steady = np.array([row["found"] for row in rows]), np.array([row["steady"] for row in rows])
    if not steady.all():
        warn(
            f"In waves of {', '.join(f'{each:.3g}' for each in tried[~steady])} s the hull did not settle on "
            "its heading, upright, so those figures are no steady response. Try lower waves, or fewer free "
            "motions."
        )
    return Response(
        turn=model.turn,
        length=model.length,
        periods=tried,
        encounter_periods=math.tau / np.abs(rig.encounter(tried)),
        wavelengths=_wavelength(tried),
        heights=np.array([_height(model, rig, period) for period in tried]),
        ratios={each: np.abs(found[:, MOTIONS.index(each)]) for each in motions},
        phases={each: np.angle(found[:, MOTIONS.index(each)]) for each in motions},
        resistance=found[:, 6].real,
        steady=steady,
    )


def _wavelength(period: Periods) -> Periods:
    return GRAVITY * period**2 / math.tau


def _height(model: Model, rig: _Rig, period: float) -> float:
    return rig.height or min(_STEEPNESS * _wavelength(period), 0.25 * model.draft, 0.25 * model.freeboard)


def _checked_periods(periods: ArrayLike, rig: _Rig) -> Floats:
    given = limits.WAVE_PERIOD.check("Each of periods", positive_values("periods", periods))
    if rig.height and rig.height > _BREAKING * _wavelength(given.min()):
        raise InputError(
            f"Waves of {given.min():g} s break before they are {rig.height:g} m high. Give a height under "
            f"{_BREAKING * _wavelength(given.min()):.3g} m, or longer periods."
        )
    if (paced := given[rig.keeps_pace(given)]).size:
        raise InputError(
            f"At {rig.speed:g} m/s the hull keeps pace with waves of {paced[0]:g} s. Leave them out."
        )
    return given


def _period_limit(model: Model) -> Limit:
    return Limit(
        limits.SHORTEST_TANK_WAVE * model.dry_period("heave"),
        limits.LONGEST_TANK_WAVE * model.shortest_period,
        "s",
        "Shorter waves do not move it, and it merely follows longer ones. "
        "Leave out periods for some that suit it.",
    )


def _usual_periods(model: Model, rig: _Rig) -> Floats:
    def met_at(period: float) -> float:
        """Return the period of the waves that are met so often, or if none are, the nearest."""
        closing = -rig.speed * math.cos(rig.direction) / GRAVITY
        return 0.5 * period * (1.0 + math.sqrt(max(1.0 + 4.0 * closing * math.tau / period, 0.0)))

    extents = model.afloat.immersion.waterline_extents
    size = abs(math.cos(rig.direction)) * model.length + abs(math.sin(rig.direction)) * extents[1]
    shortest, longest = np.sqrt(math.tau * size / GRAVITY * np.array(_WAVELENGTHS))
    if natural := [period for period, _ in rig.resonances]:
        # Much shorter waves than a slow float's own do not move it.
        shortest = max(shortest, 0.4 * min(natural))
        longest = max(longest, 1.5 * met_at(max(natural)))
    if rig.height:
        shortest = max(shortest, math.sqrt(math.tau * rig.height / (0.5 * _BREAKING * GRAVITY)))
    periods = np.geomspace(shortest, max(longest, 2.0 * shortest), _COUNT)
    beside = [share * period for period, ratio in rig.resonances if ratio < _NARROW for share in _AROUND]
    for peak in map(met_at, natural + beside):
        if peak > shortest and np.abs(periods / peak - 1.0).min() > 0.01:
            periods = np.append(periods, peak)
    return np.sort(periods[~rig.keeps_pace(periods)])


def _run(model: Model, rig: _Rig, period: float) -> dict[str, Any]:
    encounter, amplitude = rig.encounter(period), 0.5 * _height(model, rig, period)
    met, wavenumber = math.tau / abs(encounter), math.tau / _wavelength(period)
    # The solver's least damping, pi / 2 over the steps in a period, must stay under a resonance's own.
    steps = [2.0 / ratio for natural, ratio in rig.resonances if 0.8 < met / natural < 1.25]
    stride = math.ceil(max(_STEPS, *steps, 40.0 * met / model.shortest_period) / _SAMPLES)
    ramp = _RAMP * max(met, model.dry_period("heave"))
    sea = Waves.regular(2.0 * amplitude, period, direction=rig.direction, ramp=ramp)
    travel = wavenumber * np.array([math.cos(rig.direction), math.sin(rig.direction)])
    units = amplitude * np.repeat([1.0, wavenumber], 3)
    with model.launched(met / _SAMPLES / stride, free=rig.free, speed=rig.speed, sea=sea) as run:
        mooring = SoftMooring(model, run, rig.free, met, _SAMPLES)

        last: deque[Floats] = deque(maxlen=_SAMPLES)

        def sample() -> Floats:
            last.append(mooring.advance(stride))
            return np.array([*last[-1], run.resistance + mooring.force_along_x, run.sim.time])

        for _ in range(round(ramp / met * _SAMPLES)):
            sample()

        def read(rows: Floats) -> tuple[NDArray[np.complex128], Floats]:
            # The mooring gives way, so the wave's phase is taken along its mean path.
            slow = np.vander(np.linspace(-1.0, 1.0, len(rows)), 3)
            weights = window(len(rows))
            root = np.sqrt(weights)[:, None]
            path = slow @ np.linalg.lstsq(slow * root, rows[:, :2] * root, rcond=None)[0]
            phase = math.copysign(1.0, encounter) * (math.tau / period * rows[:, 7] - path @ travel)
            basis = np.column_stack([np.cos(phase), np.sin(phase), slow])
            cosine, sine = np.linalg.lstsq(basis * root, rows[:, :6] * root, rcond=None)[0][:2] / units
            found = np.append(cosine - 1j * sine, np.average(rows[:, 6], weights=weights))
            return found, np.append(_STEADY * np.maximum(np.abs(found[:6]), 1.0), math.inf)

        found, is_steady = until_steady(sample, read, _FIRST * _SAMPLES, doublings=3)
    roll, _, yaw = np.array(last)[:, 3:].T
    is_in_place = abs(yaw.mean()) < _OFF_COURSE and np.abs(roll).min() < 0.5 * math.pi
    return {"found": found, "steady": is_steady and is_in_place}
