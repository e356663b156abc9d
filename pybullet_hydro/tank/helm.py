"""Runs a `Vehicle` as in a sea trial: up to speed on a straight course, then by its helm alone."""

import math
from collections.abc import Callable

import numpy as np
import pybullet as p

from pybullet_hydro.core import limits
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import finite, positive
from pybullet_hydro.core.errors import InputError, warn
from pybullet_hydro.statics.attitude import heel_and_trim
from pybullet_hydro.tank.model import GRAVITY
from pybullet_hydro.vehicles.vehicle import Vehicle

HARD_OVER = math.radians(35.0)
# The columns of a track. The first three are from where and how it lay at the first order of the helm.
X, Y, HEADING, TIME, SPEED, DRIFT, HEEL, HELM = range(8)

_INTERVAL = 0.1  # Between orders, over sqrt(length / g). A hovering vehicle needs them so often.
_WINDOW = 100  # Orders, over which speed and actions are averaged.
_MOST_WINDOWS = 300
_STEADY = 1e-3  # Of the speed, from one window to the next; and ten times that of an action.
_STILL, _STEERAGE = 1e-3, 0.1  # Froude numbers: of no way at all, and below which the helm's gain is held.
_MOST_LENGTHS = 500  # Of travel in a manoeuvre.
_LEAST_ARM = 0.01  # Of the length.
_COURSE_GAINS = 2.0, 3.0  # Helm for an error of heading, and for its change in a length of travel.


class Helm:
    """Its angle is positive to port.

    It turns the foils and steerable thrusters that yaw the vehicle. If there are none, it shifts thrust
    from one side to the other: by a whole action at `HARD_OVER`.
    """

    def __init__(self, vehicle: Vehicle) -> None:
        if not isinstance(vehicle, Vehicle):
            raise InputError(
                f"A manoeuvre takes a Vehicle, such as vehicles.otter(sim), not {vehicle!r:.80}."
            )
        vehicle._require_body()
        self._vehicle, channels = vehicle, vehicle._channels
        kinds = np.array([channel.kind for channel in channels], str)
        arms, pushes = _yaw_arms(vehicle)
        turns = np.abs(arms) > _LEAST_ARM * vehicle.length
        rudders = turns & np.isin(kinds, ("foil", "swivel"))
        rudders &= np.abs(arms) > 0.3 * np.abs(arms[rudders]).max(initial=0.0)
        if not turns.any():
            raise InputError(f"Nothing turns {vehicle!r}. Mount a rudder, or thrusters off its centre line.")
        reaches = np.array([channel.reach for channel in channels])
        self._per_angle = np.sign(arms) * (rudders / reaches if rudders.any() else turns / HARD_OVER)
        self.reach = float(reaches[rudders].min()) if rudders.any() else 2.0 * HARD_OVER
        self._is_rudder = rudders
        # The rest, such as stern planes, stay with the autopilot, which keeps the depth and the trim.
        self._is_held = turns | pushes | (kinds == "manual")
        self._straight, self._keeps_depth = np.array([channel.get() for channel in channels]), False
        step = p.getPhysicsEngineParameters(vehicle.sim.client)["fixedTimeStep"]
        self._stride = max(int(_INTERVAL * math.sqrt(vehicle.length / GRAVITY) / step), 1)
        limits.STEPS_IN_AN_ORDER.check("The number of steps between two orders of the helm", self._stride)
        self.speed = 0.0

    def checked(self, angle: float) -> float:
        angle = finite("angle", angle)
        if not 0.0 < abs(angle) <= self.reach * (1.0 + 1e-9):
            raise InputError(
                f"angle is in radians, and must lie within the helm's {self.reach:.4g} either way but not be "
                f"0. It is {angle:g}."
            )
        return angle

    def approach(self, speed: float | None) -> None:
        """Run straight until steady: at a speed by the autopilot, or with the present orders."""
        vehicle, course = self._vehicle, self._vehicle.heading
        speed = speed if speed is None or speed == math.inf else positive("speed", speed)
        self._keeps_depth = speed is not None and not self._is_held.all()
        vehicle.reset()
        before, still = np.zeros(1 + len(self._straight)), _STILL * math.sqrt(GRAVITY * vehicle.length)
        for window in range(_MOST_WINDOWS):
            rows = []
            for _ in range(_WINDOW):
                actions = self._hold_course(course) if speed is None else vehicle.steer(course, speed)
                for _ in range(self._stride):
                    vehicle.sim.step()
                rows.append([math.hypot(*vehicle.velocity[:2]), *actions])
            means = np.mean(rows, axis=0)
            change, before = np.abs(means - before), means
            if means[0] < still and window > 2:
                raise InputError(f"{vehicle!r} does not get under way. Give a speed, or drive() it first.")
            if change[0] < _STEADY * means[0] and change[1:].max() < 10.0 * _STEADY:
                break
        else:
            warn(f"{vehicle!r} did not settle on its approach, so the manoeuvre starts from an unsteady run.")
        self.speed, self._straight = float(means[0]), np.where(self._is_rudder, 0.0, means[1:])

    def run(self, order: Callable[[list[Floats]], float | None]) -> Floats:
        """Return the track, under the angles that `order` gives for the track so far, until it gives None."""
        vehicle, start, began = self._vehicle, self._vehicle._navigator.fix(), self._vehicle.sim.time
        cosine, sine = math.cos(start.heading), math.sin(start.heading)
        rows, turned, trimming = list[Floats](), 0.0, self._straight
        while vehicle.sim.time - began < _MOST_LENGTHS * vehicle.length / self.speed:
            fix = vehicle._navigator.fix()
            (dx, dy, _), (u, v, _) = fix.position - start.position, fix.velocity
            turned += math.remainder(fix.heading - start.heading - turned, math.tau)
            place = cosine * dx + sine * dy, cosine * dy - sine * dx, turned, vehicle.sim.time - began
            drift = math.remainder(fix.heading - math.atan2(v, u), math.tau)
            rows.append(np.array([*place, math.hypot(u, v), drift, heel_and_trim(fix.rotation)[0], 0.0]))
            if (angle := order(rows)) is None:
                rows[-1][HELM] = rows[-2][HELM]
                vehicle.drive(self._straight)
                return np.array(rows)
            rows[-1][HELM], actions = angle, self._straight + angle * self._per_angle
            if self._keeps_depth and (len(rows) - 1) % self._stride == 0:
                trimming = vehicle.steer(math.atan2(v, u), math.hypot(u, v))
            vehicle.drive(np.where(self._is_held, actions, trimming))
            vehicle.sim.step()  # So that the helm is reversed on time.
        vehicle.drive(self._straight)
        raise InputError(
            f"{vehicle!r} did not finish the manoeuvre in the time of {_MOST_LENGTHS} lengths. It had "
            f"turned by {math.degrees(turned):.0f} degrees. Give a greater angle, or a stronger rudder."
        )

    def _hold_course(self, course: float) -> Floats:
        vehicle, fix = self._vehicle, self._vehicle._navigator.fix()
        swing = fix.spin[2] * vehicle.length / max(fix.speed, _STEERAGE * math.sqrt(GRAVITY * vehicle.length))
        angle = _COURSE_GAINS[0] * math.remainder(course - fix.heading, math.tau) - _COURSE_GAINS[1] * swing
        actions = self._straight + np.clip(angle, -0.5 * self.reach, 0.5 * self.reach) * self._per_angle
        vehicle.drive(actions)
        return actions


def _yaw_arms(vehicle: Vehicle) -> tuple[Floats, np.ndarray]:
    """Return the lever by which each rising action turns it to port [m], and whether each drives it ahead."""
    arms, pushes = np.zeros(len(vehicle._channels)), np.zeros(len(vehicle._channels), bool)
    for index, channel in enumerate(vehicle._channels):
        if channel.kind != "manual":
            frame, forces = vehicle._navigator.link_frame(channel.handle.link), channel.forces(1000.0)
            way = np.sign(forces[-1] - forces[0]) * frame.rotation @ channel.direction
            place = frame.points(np.array(vars(channel.handle.device)["position"]))
            arms[index], pushes[index] = (
                np.cross(place, way)[2],
                channel.kind == "thrust" and abs(way[0]) > 0.5,
            )
    return arms, pushes
