"""The turning circle and the zigzag of a free-running `Vehicle`, with the measures of IMO MSC.137(76)."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypedDict

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import named_options, positive
from pybullet_hydro.tank.helm import DRIFT, HARD_OVER, HEADING, HEEL, HELM, SPEED, TIME, Helm, X, Y
from pybullet_hydro.tank.results import Column, Findings, Panes
from pybullet_hydro.vehicles.vehicle import Vehicle

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_FULL_TURN = 4.0 * math.pi  # The last half circle of it counts as steady.


@dataclass(frozen=True, kw_only=True, eq=False)
class _Trial(Findings):
    length: float
    angle: float
    approach_speed: float
    time: Floats
    track: Floats
    headings: Floats
    speeds: Floats
    helm: Floats

    def _columns(self) -> list[Column]:
        return [
            Column("time", "s", self.time),
            Column("x", "m", self.track[:, 0]),
            Column("y", "m", self.track[:, 1]),
            Column("heading", "rad", self.headings),
            Column("speed", "m/s", self.speeds),
            Column("helm", "rad", self.helm),
        ]

    def _grid(self) -> tuple[int, int]:
        return 1, 2

    def _title(self, name: str) -> str:
        side = "port" if self.angle > 0.0 else "starboard"
        helm = f"{math.degrees(abs(self.angle)):.3g} deg of helm to {side}"
        return f"{name}, with {helm} at {self.approach_speed:.3g} m/s"

    def _distance(self, name: str, metres: float) -> str:
        return f"  {name:<22}{metres:>9.4g} m {metres / self.length:>7.2f} lengths"

    def _draw_track(self, pane: "Axes") -> None:
        pane.plot(*self.track.T, color="black", linewidth=1.0)
        pane.set(xlabel="along the approach [m]", ylabel="to port [m]")
        pane.set_aspect("equal", "datalim")


@dataclass(frozen=True, kw_only=True, eq=False)
class TurningCircle(_Trial):
    """Distances are of the centre of mass, over the ground, from where the helm was ordered [m].

    Attributes:
        length: The vehicle's.
        angle: Of the helm, positive to port [rad].
        approach_speed: [m/s].
        advance, transfer: Along the approach and across it, when the heading has changed by 90 degrees.
        tactical_diameter: Across it, at 180 degrees.
        steady_diameter, steady_speed, drift_angle, heel: Means over the last half circle of two. The drift
            is positive with the bow inside the turn, and the heel when it leans out of it.
        time, track, headings, speeds, helm: The record. The track's x is along the approach, and y to port.
    """

    advance: float
    transfer: float
    tactical_diameter: float
    steady_diameter: float
    steady_speed: float
    drift_angle: float
    heel: float

    def __str__(self) -> str:
        names = "advance", "transfer", "tactical_diameter", "steady_diameter"
        return "\n".join(
            [
                self._title("Turning circle"),
                *(self._distance(name.replace("_", " "), getattr(self, name)) for name in names),
                f"  {'steady speed':<22}{self.steady_speed:>9.3g} m/s",
                _degrees("drift angle", self.drift_angle),
                _degrees("outward heel", self.heel),
            ]
        )

    def _draw(self, panes: Panes) -> None:
        track, speeds = panes[0]
        self._draw_track(track)
        for turn, label in ((0.5 * math.pi, "90 deg: advance"), (math.pi, "180 deg: tactical diameter")):
            track.plot(
                *(_at(np.sign(self.angle) * self.headings, turn, each) for each in self.track.T),
                "o",
                label=label,
            )
        track.legend(fontsize="small", frameon=False, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1.0))
        speeds.plot(self.time, self.speeds, color="black", linewidth=1.0)
        speeds.set(xlabel="time [s]", ylabel="speed [m/s]", ylim=(0.0, 1.1 * self.speeds.max()))


@dataclass(frozen=True, kw_only=True, eq=False)
class Zigzag(_Trial):
    """It has the `length`, `angle`, `approach_speed` and record of a `TurningCircle`.

    Attributes:
        switch: The change of heading at which the helm is reversed [rad].
        first_overshoot, second_overshoot: How far it swings on past that [rad].
        initial_turning_time, initial_turning_distance: Until the first reversal [s], along the track [m].
        time_to_check_yaw: From that reversal until the swing stops [s].
    """

    switch: float
    first_overshoot: float
    second_overshoot: float
    initial_turning_time: float
    initial_turning_distance: float
    time_to_check_yaw: float

    def __str__(self) -> str:
        return "\n".join(
            [
                self._title(f"Zigzag of {math.degrees(self.switch):.3g} deg"),
                _degrees("first overshoot", self.first_overshoot),
                _degrees("second overshoot", self.second_overshoot),
                self._distance("initial turning", self.initial_turning_distance),
                f"  {'initial turning time':<22}{self.initial_turning_time:>9.3g} s",
                f"  {'time to check yaw':<22}{self.time_to_check_yaw:>9.3g} s",
            ]
        )

    def _draw(self, panes: Panes) -> None:
        angles, track = panes[0]
        angles.plot(self.time, np.degrees(self.headings), color="black", linewidth=1.0, label="heading")
        angles.step(self.time, np.degrees(self.helm), where="post", linewidth=1.0, label="helm ordered")
        angles.set(xlabel="time [s]", ylabel="to port [deg]")
        angles.legend(fontsize="small", frameon=False, ncols=2, loc="lower center", bbox_to_anchor=(0.5, 1.0))
        self._draw_track(track)


@named_options
def turning_circle(
    vehicle: Vehicle, *, angle: float | None = None, speed: float | None = math.inf
) -> TurningCircle:
    """Run a vehicle up to speed, put its helm over, and follow it twice round. This steps its world.

    Args:
        angle: Of the helm, positive to port [rad]. By default 35 degrees, or all that it has.
        speed: Of the approach [m/s], by default its greatest. None keeps its present orders.
    """
    helm = Helm(vehicle)
    over = helm.checked(min(HARD_OVER, helm.reach) if angle is None else angle)
    helm.approach(speed)
    side = math.copysign(1.0, over)
    rows = helm.run(lambda rows: over if side * rows[-1][HEADING] < _FULL_TURN else None)
    turned = side * rows[:, HEADING]
    late = rows[min(int(np.argmax(turned > _FULL_TURN - math.pi)), len(rows) - 2) :]
    rate = (late[-1, HEADING] - late[0, HEADING]) / (late[-1, TIME] - late[0, TIME])
    means = late.mean(axis=0).tolist()
    return TurningCircle(
        **_record(vehicle, helm, over, rows),
        advance=_at(turned, 0.5 * math.pi, rows[:, X]),
        transfer=_at(turned, 0.5 * math.pi, side * rows[:, Y]),
        tactical_diameter=_at(turned, math.pi, side * rows[:, Y]),
        steady_diameter=2.0 * means[SPEED] / abs(float(rate)),
        steady_speed=means[SPEED],
        drift_angle=side * means[DRIFT],
        heel=side * means[HEEL],
    )


@named_options
def zigzag(
    vehicle: Vehicle,
    *,
    angle: float = math.radians(10.0),
    switch: float | None = None,
    speed: float | None = math.inf,
) -> Zigzag:
    """Run a vehicle up to speed, and reverse its helm whenever it has swung so far. This steps its world.

    Args:
        angle: Of the helm, positive if first to port [rad].
        switch: The change of heading at which it is reversed [rad], by default the same.
        speed: As for `turning_circle`.
    """
    helm = Helm(vehicle)
    over = helm.checked(angle)
    limit = abs(over) if switch is None else positive("switch", switch)
    helm.approach(speed)
    side, reversals = math.copysign(1.0, over), list[int]()

    def order(rows: list[Floats]) -> float | None:
        if side * (-1) ** len(reversals) * rows[-1][HEADING] >= limit:
            reversals.append(len(rows) - 1)
        return over * (-1) ** len(reversals) if len(reversals) < 3 else None

    rows = helm.run(order)
    turned, (first, second, _) = side * rows[:, HEADING], reversals
    peak = first + int(turned[first:second].argmax())
    return Zigzag(
        **_record(vehicle, helm, over, rows),
        switch=limit,
        first_overshoot=float(turned[peak]) - limit,
        second_overshoot=-float(turned[second:].min()) - limit,
        initial_turning_time=float(rows[first, TIME]),
        initial_turning_distance=float(np.hypot(*np.diff(rows[: first + 1, [X, Y]], axis=0).T).sum()),
        time_to_check_yaw=float(rows[peak, TIME] - rows[first, TIME]),
    )


class _Record(TypedDict):
    length: float
    angle: float
    approach_speed: float
    time: Floats
    track: Floats
    headings: Floats
    speeds: Floats
    helm: Floats


def _record(vehicle: Vehicle, helm: Helm, angle: float, rows: Floats) -> _Record:
    return _Record(
        length=vehicle.length,
        angle=angle,
        approach_speed=helm.speed,
        time=rows[:, TIME],
        track=rows[:, [X, Y]],
        headings=rows[:, HEADING],
        speeds=rows[:, SPEED],
        helm=rows[:, HELM],
    )


def _at(turned: Floats, angle: float, values: Floats) -> float:
    """Return the value when the heading first reaches an angle."""
    after = int(np.argmax(turned >= angle))
    return float(np.interp(angle, turned[after - 1 : after + 1], values[after - 1 : after + 1]))


def _degrees(name: str, angle: float) -> str:
    return f"  {name:<22}{math.degrees(angle):>9.1f} deg"
