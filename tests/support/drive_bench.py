"""A drivetrain on a bench: its kernels, uncompiled, with no body and no water; and seeded random trees."""

import numpy as np

import pybullet_hydro as hydro
from pybullet_hydro import drivetrain as dt
from pybullet_hydro.devices.drivetrain.advance import advance, take_commands
from pybullet_hydro.devices.drivetrain.layout import Drive
from pybullet_hydro.devices.drivetrain.tables import Network
from pybullet_hydro.devices.drivetrain.topology import check_tree


class Bench:
    def __init__(self, parts, rate=60):
        check_tree(parts)
        self.parts, self.network, self.dt = parts, Network(parts), 1 / rate
        self.rows = self.network.rows.view((np.record, self.network.rows.dtype))
        self.commands = np.zeros(len(self.network.slots))

    def command(self, **commands):
        for name, value in commands.items():
            self.commands[self.network.slots[name]] = value
        return self

    def spin(self, **speeds):
        for name, value in speeds.items():
            self.rows["speed"][self.network.shafts[name]] = value
        return self

    def step(self, steps=1):
        for _ in range(steps):
            take_commands(self.rows, self.network.numbers, self.commands)
            advance(Drive(self.rows, self.network.numbers, None, None), self.dt)
        return self

    def speed(self, shaft):
        return float(self.rows["speed"][self.network.shafts[shaft]])

    def speeds(self):
        return {shaft: self.speed(shaft) for shaft in self.network.shafts}

    def torque(self, part):
        return float(self.rows["torque"][self.network.places[part]])

    def energy(self):
        return sum(
            0.5 * getattr(part, "inertia", 0) * self.speed(part._shafts[0]) ** 2
            for part in self.parts.values()
        )


def steady(shaft, torque, inertia):
    """Return an engine whose torque does not depend on its speed."""
    return dt.Engine(shaft, curve=([1e9], [torque]), inertia=inertia, friction=0)


def random_tree(random, *, differentials, others, decades=2.0):
    """Return shuffled parts. Couplings face either way, and half of the inner shafts have no inertia."""

    def size():
        return 10 ** random.uniform(-decades / 2, decades / 2)

    def motor(shaft):
        return dt.Motor(shaft, stall_torque=10 * size(), free_speed=30 * size(), inertia=size())

    parts, shafts = {"motor": motor("s0")}, ["s0"]
    for k, kind in enumerate(random.permutation([0] * differentials + list(random.integers(1, 4, others)))):
        fresh = [f"s{len(shafts) + i}" for i in range(2 if kind == 0 else 1)]
        ends = [str(name) for name in random.permutation([random.choice(shafts), *fresh])]
        shafts += fresh
        ratios = random.uniform(0.3, 3, 2) * random.choice([-1, 1], 2)
        limits = [
            {},
            {"bias_ratio": random.uniform(1.5, 6)},
            {"preload": 3 * size(), "ramps": random.uniform(0, 0.8, 2)},
            {"lock_torque": 20 * size()},
        ][random.integers(4)]
        if kind == 0:
            split = random.choice([0.5, random.uniform(0.2, 0.8)])
            parts[f"p{k}"] = dt.Differential(ends[0], ends[1:], split=split, **limits)
        elif kind == 1:
            parts[f"p{k}"] = dt.Clutch(*ends, max_torque=10 * size())
        else:
            parts[f"p{k}"] = dt.Gear(*ends, ratio=ratios[0] if kind == 2 else (*ratios, 0))
    named = [shaft for part in parts.values() for shaft in part._shafts]
    for shaft in shafts[1:]:
        if random.random() < 0.15:
            parts[f"motor_{shaft}"] = motor(shaft)
        elif named.count(shaft) == 1 or random.random() < 0.5:
            parts[f"load_{shaft}"] = dt.Shaft(shaft, inertia=size(), damping=size() * random.integers(2) / 3)
    return {str(name): parts[name] for name in random.permutation(list(parts))}


def twin_screws(**differential):
    """Its commands are the throttle, the clutch, ahead or astern, and any lock. The screws are 2 m apart."""

    def screw(shaft, side):
        shape = {"diameter": 0.3, "pitch_ratio": 1.0, "area_ratio": 0.7, "blades": 4, "handedness": -side}
        return dt.Screw(shaft, hydro.Propeller(position=(-0.6, side, 0), direction=(1, 0, 0), **shape))

    parts = {
        "engine": dt.Engine("crank", curve=([300], [20]), inertia=0.01, friction=0),
        "clutch": dt.Clutch("crank", "input", max_torque=50),
        "gearbox": dt.Gear("input", "carrier", ratio=(2, -2)),
        "differential": dt.Differential("carrier", ("left", "right"), **differential),
        "port": screw("left", 1),
        "starboard": screw("right", -1),
    }
    return hydro.Drivetrain(parts)
