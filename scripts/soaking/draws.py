"""Random fluids, forces and devices, scaled to a body."""

import dataclasses
import math

import numpy as np

import pybullet_hydro as hydro
from pybullet_hydro import drivetrain as parts

G = 9.81


class Dice:
    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.uniform = self.rng.uniform

    def chance(self, share):
        return self.rng.random() < share

    def pick(self, choices):
        return choices[self.rng.integers(len(choices))]

    def spread(self, low, high, count=None):
        """Return numbers that are even in their logarithm."""
        return np.exp(self.rng.uniform(math.log(low), math.log(high), count))

    def direction(self, count=3):
        drawn = self.rng.normal(size=count)
        return drawn / np.linalg.norm(drawn)


def moving_fluids(dice, size, up, to_world):
    """Return waters and air in which there is no simple energy to keep."""
    speed = min(math.sqrt(G * size), 5.0)
    flow, period = to_world(speed * dice.direction() * (1, 1, 0)), math.sqrt(2 * math.pi * 6 * size / G)
    heading, grid = dice.uniform(0, 6.3), {"spacing": 5 * size, "origin": (-20 * size, -20 * size)}
    surface = dice.pick(
        [
            lambda: 0.0,
            lambda: hydro.Waves.regular(size * dice.uniform(0.02, 0.6), period, direction=heading),
            lambda: hydro.Waves.regular(size * dice.uniform(0.02, 0.5), period, depth=3 * size, ramp=period),
            lambda: hydro.Waves.jonswap(
                0.3 * size, 1.5 * period, spreading=5, components=8, direction=heading
            ),
            lambda: hydro.Plane((0, 0, 0), to_world((dice.uniform(-0.1, 0.1), 0, 1))),
            lambda: hydro.Heightfield(size * dice.uniform(-0.3, 0.3, (9, 9)), **grid),
            lambda: hydro.MeshSurface(
                ([to_world(size * np.array(c)) for c in ((-9, -9, 0), (9, -9, 0.2), (0, 9, 0))], [(0, 1, 2)])
            ),
        ]
    )()
    current = dice.pick(
        [
            lambda: (0, 0, 0),
            *[lambda: flow] * 6,
            lambda: hydro.CurrentProfile([0, 2 * size], [flow, -0.3 * flow]),
            lambda: hydro.CurrentGrid(flow * dice.uniform(-1, 1, (9, 9, 3)), **grid),
            lambda: lambda points, time: np.cos(points[:, ::-1] / (5 * size) + time) * flow,
        ]
    )()
    waters = [hydro.Water(surface, density=dice.uniform(990, 1030), current=current, up=up)]
    if dice.chance(0.2):
        waters.append(hydro.Water(0.2 * size, density=800, kinematic_viscosity=1e-4, up=up))
    if dice.chance(0.15):
        box = to_world((-size, -2 * size, -3 * size)), to_world((4 * size, 2 * size, size))
        waters.append(hydro.Water(-0.3 * size, density=dice.pick([1200, 13_500]), bounds=box, up=up))
    air = hydro.Air(wind=3 * flow, gustiness=dice.pick([0, 0.2])) if dice.chance(0.3) else None
    return waters, air


def forces(dice, size, mass, volume):
    """Return options for `add`. None of them gives energy."""
    if dice.chance(0.4):
        return {}
    pace, arms = math.sqrt(G / size), np.repeat([1.0, (0.3 * size) ** 2], 3)
    water = 1000.0 * volume * arms
    models = [each for each in hydro.DEFAULT_FORCES if dice.chance(0.6)] if dice.chance(0.8) else []
    kinds = {type(each) for each in models}
    if dice.chance(0.25):
        models.append(hydro.Drag(dice.uniform(0.1, 2.0, 3)))
    if dice.chance(0.25):
        models.append(hydro.Lift(dice.uniform(0.1, 2.0)))
    if dice.chance(0.25):
        linear, quadratic = water * pace * dice.spread(0.01, 100, 6), water / size * dice.spread(0.01, 100, 6)
        models.append(hydro.Damping(linear=linear, quadratic=quadratic))
    if hydro.PressureSuction not in kinds and dice.chance(0.2):
        stresses = {name: dice.spread(1, 1000, 2) for name in ("pressure", "suction")}
        models.append(hydro.PressureSuction.kerner(**stresses, falloff=dice.uniform(0.3, 2, 2)))
    if hydro.Slamming not in kinds and dice.chance(0.2):
        models.append(hydro.Slamming.kerner(max_acceleration=dice.spread(1, 100)))
    options = {"forces": models, "added_mass": dice.pick(["auto", "auto", "auto", None, "given"])}
    if options["added_mass"] == "given":
        root = np.sqrt(water * dice.spread(0.05, 5, 6))[:, None] * (
            np.eye(6) + dice.uniform(-0.1, 0.1, (6, 6))
        )
        options["added_mass"] = root @ root.T
    if dice.chance(0.1):
        options["displaced_volume"] = volume * dice.uniform(0.2, 1)
    return options


def _propeller(dice, size, **options):
    return hydro.Propeller(
        position=size * dice.uniform(-0.5, 0.5, 3),
        direction=dice.direction(),
        diameter=size * dice.spread(0.03, 0.3),
        **dice.pick([{"pitch_ratio": 0.6, "blades": 3}, {"pitch_ratio": 1.3, "blades": 5}]),
        area_ratio=0.7,
        handedness=dice.pick([-1, 1]),
        wake_fraction=dice.pick([0, 0.3]),
        **options,
    )


def _rate_for(screw, thrust):
    return math.sqrt(thrust / (400.0 * screw.diameter**4))


def device(dice, size, mass, step):
    """Return one that can push about as hard as the body weighs, or less."""
    pace, thrust = math.sqrt(G / size), mass * G * dice.spread(0.01, 1.0)
    position, lag = size * dice.uniform(-0.5, 0.5, 3), dice.pick([0.0, step * dice.spread(0.05, 50)])
    kind = dice.pick(["thruster", "propeller", "foil", "foil", "ballast"])
    if kind == "thruster":
        steering = {"max_angle": dice.pick([0.6, math.inf]), "steering_rate": dice.pick([pace, math.inf])}
        return hydro.Thruster(
            position=position,
            direction=dice.direction(),
            lag=lag,
            diameter=dice.pick([None, size * dice.spread(0.03, 0.3)]),
            dead_band=dice.pick([0, 0.1]),
            torque_ratio=dice.pick([0, 0.02 * size]),
            **dice.pick([{"max_thrust": thrust}, {"curve": ((-1, 0, 0.5, 1), (-thrust, 0, 0, thrust))}]),
            **(steering if dice.chance(0.4) else {}),
        )
    if kind == "propeller":
        screw = _propeller(dice, size)
        return dataclasses.replace(screw, lag=lag, max_rate=_rate_for(screw, thrust))
    if kind == "ballast":
        volume = mass / 1000.0 * dice.spread(0.01, 3)
        return hydro.Ballast(
            position=position,
            volume=volume,
            rate=volume * pace * dice.spread(0.1, 100),
            flooded=dice.uniform(),
        )
    span = dice.direction() if dice.chance(0.5) else dice.pick(np.eye(3))
    return hydro.Foil(
        position=position,
        chord=size * dice.spread(0.03, 0.5),
        span=size * dice.spread(0.05, 1.5),
        span_axis=span,
        chord_axis=np.cross(span, dice.direction()),
        rate=dice.pick([pace, math.inf]),
    )


def drivetrain(dice, size, mass, hinges):
    """Return a source that drives two screws, or two of these joints, through a gear and a differential."""
    thrust, ratio = mass * G * dice.spread(0.01, 0.5), dice.spread(0.3, 10)
    if len(hinges) >= 2 and dice.chance(0.7):
        loads = [parts.Joint(f"out{k}", index=hinges[k]) for k in range(2)]
        torque, speed = 0.05 * size * thrust, min(2 * math.sqrt(G / size), 20.0)
    else:
        screws = [_propeller(dice, size) for _ in range(2)]
        torque, speed = (
            0.1 * screws[0].diameter * thrust,
            2 * math.pi * min(_rate_for(s, thrust) for s in screws),
        )
        loads = [
            parts.Screw(f"out{k}", each, inertia=each.diameter**5 * dice.spread(0.1, 10))
            for k, each in enumerate(screws)
        ]
    torque, speed = torque / ratio, speed * ratio
    inertia = torque / speed * dice.spread(1e-4, 1)
    source = dice.pick(
        [
            parts.Motor("crank", stall_torque=torque, free_speed=speed, inertia=inertia),
            parts.Engine("crank", curve=([0.3 * speed, speed], [0.7 * torque, torque]), inertia=inertia),
        ]
    )
    locking = [{}, {"bias_ratio": 4}, {"preload": 0.1 * torque, "ramps": (0.4, 0.2)}, {"lock_torque": torque}]
    return hydro.Drivetrain(
        {
            "source": source,
            "clutch": parts.Clutch("crank", "input", max_torque=torque * dice.spread(0.3, 10)),
            "gear": parts.Gear("input", "carrier", ratio=(ratio, 0, -ratio)),
            "differential": parts.Differential("carrier", ("out0", "out1"), **dice.pick(locking)),
            "first": loads[0],
            "second": loads[1],
        }
    )


def line(dice, size, mass, distance, **ends):
    """Return a line from slack to just taut, and from bungee to chain, for ends this far apart."""
    length = distance * dice.pick([1.0, dice.uniform(1.0, 1.1), dice.uniform(1.0, 2.0)])
    weight = mass * G / length * dice.spread(1e-4, 1) * dice.pick([0, 1, 1, -1])
    return hydro.Mooring(
        length=length,
        weight=weight,
        stiffness=mass * G * dice.spread(3, 1e7),
        diameter=dice.pick([None, size * dice.spread(0.002, 0.05)]),
        seabed=dice.chance(0.7),
        **ends,
    )
