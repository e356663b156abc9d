"""Trials of the ready vehicles. As a script, it prints the manual's tables."""

import math

import numpy as np
from rig import Tank

import pybullet_hydro as hydro

RATE = 30
# Top speed [m/s], as Fossen's Python Vehicle Simulator, VRX and von Benzon and others (2022) give it.
TOP_SPEEDS = {"otter": 3.09, "wamv": 5.28, "bluerov2": 0.73, "remus100": 2.55}
# Significant height, peak period, current, and cruising speed.
WEATHER = {
    "otter": (0.3, 3.0, 0.4, 1.5),
    "wamv": (0.6, 4.0, 0.5, 2.5),
    "bluerov2": (0.5, 4.0, 0.2, 0.35),
    "remus100": (1.0, 6.0, 0.4, 1.5),
}
COURSE = 1.0


def calm(make=Tank):
    return make(hydro.Water(density=1025), rate=RATE)


def rough(name, make=Tank):
    """The current runs square across the course, and the waves come from the bow's other side."""
    height, period, current, _ = WEATHER[name]
    sea = hydro.Waves.jonswap(height, period, direction=COURSE + 2.4, ramp=period, components=24, seed=1)
    drift = (current * math.sin(COURSE), -current * math.cos(COURSE), 0)
    return make(hydro.Water(sea, density=1025, current=drift), rate=RATE)


def track(world, vehicle, seconds, order):
    """Return the position and the heading after each order."""
    rows = []
    for _ in range(round(seconds * RATE)):
        order()
        world.run(1 / RATE)
        rows.append([*vehicle.position, vehicle.heading])
    return np.array(rows)


def top_speed(world, name, published, seconds=9):
    vehicle = getattr(hydro.vehicles, name)(world.sim, published=published)
    track(world, vehicle, seconds, lambda: vehicle.steer(0, math.inf))
    start = vehicle.position[0]
    return (track(world, vehicle, 3, lambda: vehicle.steer(0, math.inf))[-1, 0] - start) / 3


def hold_course(world, name, published, seconds=20):
    """Return the errors of course and speed made good, and the RMS error of z, over a second such time."""
    vehicle, speed = getattr(hydro.vehicles, name)(world.sim, published=published), WEATHER[name][3]
    z = vehicle.position[2] - 1 if name in ("bluerov2", "remus100") else None
    path = track(world, vehicle, 2 * seconds, lambda: vehicle.steer(COURSE, speed, z=z))
    path = path[len(path) // 2 :]
    x, y = np.polyfit(np.linspace(0, seconds, len(path)), path[:, :2], 1)[0]
    depth_error = 0.0 if z is None else np.sqrt(np.mean((path[:, 2] - z) ** 2))
    return math.atan2(y, x) - COURSE, math.hypot(x, y) / speed - 1, depth_error


def hold_station(world, name, published, seconds=15):
    """Return the greatest distance from a point two lengths off, in lengths, over a second such time."""
    vehicle = getattr(hydro.vehicles, name)(world.sim, published=published)
    point = vehicle.position + vehicle.length * np.array([-1.2, 1.6, 0])
    point = point if name == "bluerov2" else point[:2]
    path = track(world, vehicle, 2 * seconds, lambda: vehicle.keep_station(point))
    return np.linalg.norm(path[len(path) // 2 :, : len(point)] - point, axis=1).max() / vehicle.length


def thrust(world):
    """Return how hard the first body's thrusters and propellers push along x."""
    forces = world.sim.report(0).components
    return sum(forces[each.name][0][0] for each in world.sim.mounts if "thrust" in each.units)


if __name__ == "__main__":
    for name in TOP_SPEEDS:
        for published in (True, False):
            speed = top_speed(world := calm(), name, published, 20)
            course, pace, depth = hold_course(rough(name), name, published, 60)
            station = math.nan if name == "remus100" else hold_station(rough(name), name, published, 60)
            print(
                f"{name}, published={published}: top speed {speed:.2f} m/s at {thrust(world):.0f} N; "
                f"course {math.degrees(course):+.2f} deg, speed {pace:+.1%}, depth {depth:.2f} m; "
                f"station {station:.2f} lengths"
            )
