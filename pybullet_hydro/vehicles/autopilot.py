"""An autopilot that takes its gains from the vehicle: its inertia, its actuators' strength, and their lag.

Guidance turns errors of position and attitude into wanted velocities. A proportional-integral loop on each
velocity gives a wrench, and the mixer the actions. The integrals learn drag, current and mean wave forces.
"""

import math

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.vehicles.mixer import HEAVE, PITCH, ROLL, SURGE, SWAY, YAW, Mixer
from pybullet_hydro.vehicles.navigation import Fix, Navigator

_FULL_ANGLE = 0.3  # An error of this angle [rad], or of half a length, asks for all that the actuators have.
_PHASE_LAG = 0.25  # The most that delays may cost a loop at its natural frequency [rad].
# The integrals' rates over the natural frequencies. A hull's own yaw damping makes a quicker one hunt.
_LEARNING = np.array([0.4, 0.4, 0.4, 0.4, 0.4, 0.15])
_LONGEST_PAUSE = 1.0  # Between calls [s]. After a longer one, or a step back in time, it starts afresh.
_STEEPEST = 0.45  # The most pitch in a dive by fins [rad].
_MOST_CRAB = 1.0  # Between heading and course [rad].
_LOOK_AHEAD = 5.0  # To where a vehicle rejoins its track or depth, in lengths or turning times.
_STEERAGE_WAY = 0.1  # Foils are steered as if the Froude number were at least this.


class Autopilot:
    def __init__(self, navigator: Navigator, mixer: Mixer, inertia: Floats, length: float) -> None:
        if not (mixer.controls[SURGE] and mixer.controls[YAW]):
            raise InputError(
                "The autopilot needs actuators that drive the vehicle along its x axis and turn it, and "
                "this one has none for "
                + ("turning." if mixer.controls[SURGE] else "driving.")
                + " It cannot use a drivetrain; command that by drive."
            )
        self._navigator, self._mixer, self._inertia, self._length = navigator, mixer, inertia, length
        self._full_errors = np.repeat([0.5 * length, _FULL_ANGLE], 3)
        self._time, self._interval = math.inf, 0.0
        self._frequencies, self._learnt = np.zeros(6), np.zeros(6)
        self._crab = self._trim = self._z = self._heading = 0.0

    def steer(self, time: float, course: float, speed: float, z: float | None) -> Floats:
        if speed < 0.0 and self._mixer.needs_way:
            raise InputError(
                "This vehicle turns by foils, which cannot steer it astern. Give a speed of 0 or more."
            )
        self._check_dive(z)
        fix = self._look(time, z)
        # An error this large asks for twice the thrust that there is; a larger would crowd out the steering.
        enough = self._mixer.authority[SURGE] / (self._inertia[SURGE] * self._frequencies[SURGE])
        speed, self._heading = _clipped(speed, fix.speed + enough), course
        if self._mixer.controls[SWAY]:
            wanted = speed * _level(course)
        else:
            # It heads into a side current by as much as it has been set off its track.
            reach = self._look_ahead(fix, YAW)
            if abs(_wrapped(course + self._crab - fix.heading)) < _FULL_ANGLE and speed > 0.0:
                set_off = float(fix.velocity @ _level(course + 0.5 * math.pi)) * self._interval
                self._crab = _clipped(self._crab - set_off / reach, _MOST_CRAB)
            self._heading = course + self._crab
            made_good = fix.velocity @ _level(fix.heading - self._crab)
            wanted = fix.velocity + (speed - made_good) * _level(fix.heading)
        return self._follow(fix, wanted)

    def keep_station(
        self, time: float, point: tuple[float, float], z: float | None, heading: float | None
    ) -> Floats:
        sidles = self._mixer.controls[SWAY]
        if self._mixer.needs_way:
            raise InputError(
                "This vehicle turns only while it moves, so it cannot keep a station. Use steer."
            )
        if heading is not None and not sidles:
            raise InputError(
                "This vehicle cannot move sideways, so it must face the weather. Leave out heading."
            )
        self._check_dive(z)
        fix = self._look(time, z)
        offset = np.array([point[0] - fix.position[0], point[1] - fix.position[1], 0.0])
        gain = 0.5 * self._frequencies[SURGE]
        if sidles:
            self._heading = self._heading if heading is None else heading
            return self._follow(fix, gain * offset)
        # Like a boat on a painter of no length: the bow stays at the point, and the stern swings to leeward.
        ahead, distance = _level(fix.heading), float(np.linalg.norm(offset))
        bearing = _wrapped(math.atan2(offset[1], offset[0]) - fix.heading)
        self._heading = fix.heading + bearing * min(1.0, 2.0 * distance / self._length)
        gap = _clipped(offset @ ahead - 0.5 * self._length, self._length)
        return self._follow(fix, gain * gap * ahead)

    def _check_dive(self, z: float | None) -> None:
        if z is not None and not self._mixer.controls[[HEAVE, PITCH]].any():
            raise InputError("This vehicle has no actuator to dive with. Leave out z.")

    def _look(self, time: float, z: float | None) -> Fix:
        fix = self._navigator.fix()
        self._interval, self._time = time - self._time, time
        if not 0.0 <= self._interval <= _LONGEST_PAUSE:
            self._learnt[:] = self._interval = self._crab = self._trim = 0.0
            self._z, self._heading = float(fix.position[2]), fix.heading
        if z is not None:
            self._z = z
        self._mixer.set_speed(max(fix.speed, _STEERAGE_WAY * math.sqrt(9.81 * self._length)))
        strong = np.sqrt(self._mixer.authority / (self._inertia * self._full_errors))
        self._frequencies = np.minimum(
            strong, _PHASE_LAG / (0.5 * self._mixer.lags + self._interval).clip(1e-3)
        )
        return fix

    def _look_ahead(self, fix: Fix, turn: int) -> float:
        return _LOOK_AHEAD * max(self._length, 2.0 * fix.speed / self._frequencies[turn])

    def _follow(self, fix: Fix, velocity: Floats) -> Floats:
        """Return the actions for a wanted level velocity, at the height and heading to be kept."""
        controls, frequencies, climb = self._mixer.controls, self._frequencies, self._z - fix.position[2]
        velocity[2], bow_up = fix.velocity[2], 0.0
        if controls[HEAVE]:
            velocity[2] = 0.5 * frequencies[HEAVE] * climb
        elif controls[PITCH]:
            reach = self._look_ahead(fix, PITCH)
            if abs(climb) < 0.5 * self._length:  # The trim makes up for a weight that is not neutral.
                travel = fix.speed * self._interval
                self._trim = _clipped(self._trim + 0.25 * climb * travel / reach**2, _STEEPEST)
            bow_up = _clipped(climb / reach + self._trim, _STEEPEST)

        rotation, heading = fix.rotation, fix.heading
        roll, pitch = math.atan2(rotation[2, 1], rotation[2, 2]), -math.asin(_clipped(rotation[2, 0], 1.0))
        turn = _clipped(_wrapped(self._heading - heading), 2.0 * _FULL_ANGLE)
        spin = (
            -frequencies[ROLL] * roll * rotation[:, 0]
            - frequencies[PITCH] * (pitch + bow_up) * _level(heading + 0.5 * math.pi)
            + np.array([0.0, 0.0, frequencies[YAW] * turn])
        )
        miss = velocity - fix.velocity
        errors = np.concatenate([miss @ rotation, (0.5 * spin - fix.spin) @ rotation]) * controls
        # A speed out of reach must not leak into heave when the vehicle tilts.
        errors[HEAVE] = miss[2] * rotation[2, 2] * controls[HEAVE]
        push = 2.0 * frequencies * self._inertia * errors
        actions, given = self._mixer.mix(push + self._learnt)
        # What the actuators could not give is unlearnt, so that the integrals do not wind up.
        shortfall = (1.0 - given) * (push + self._learnt)
        lesson = push - shortfall
        # What holds a course-stable hull in a long turn is no standing load and must not be learnt.
        if abs(turn) > 1.5 * _FULL_ANGLE and lesson[YAW] * self._learnt[YAW] >= 0.0:
            lesson[YAW] = 0.0
        self._learnt += _LEARNING * frequencies * self._interval * lesson
        return actions


def _level(angle: float) -> Floats:
    return np.array([math.cos(angle), math.sin(angle), 0.0])


def _wrapped(angle: float) -> float:
    return math.remainder(angle, 2.0 * math.pi)


def _clipped(value: float, limit: float) -> float:
    return max(-limit, min(limit, float(value)))
