"""Scenarios for the sweeps' tests, local and on Ray."""

import os
import signal

import numpy as np
import pybullet as p

import pybullet_hydro as hydro

GRID = {"sea": {"slight": 0.5, "moderate": 1.5}, "seed": [0, 1]}


def heave(sea, seed):
    """It leaves its client open, as a script would."""
    client = p.connect(p.DIRECT)
    p.setGravity(0, 0, -9.81, client)
    p.setTimeStep(1 / 60, client)
    shape = p.createCollisionShape(p.GEOM_BOX, halfExtents=(0.5, 0.5, 0.1), physicsClientId=client)
    raft = p.createMultiBody(100, shape, physicsClientId=client)
    sim = hydro.attach(hydro.Water(hydro.Waves.regular(sea, 8, phase=seed, ramp=8)), client=client)
    heights = []
    for _ in range(16 * 60):
        sim.step()
        heights.append(p.getBasePositionAndOrientation(raft, client)[0][2])
    return {"heave": float(np.std(heights[8 * 60 :]))}


def dying_once(flag):
    """Return `heave`, but the first worker to meet the third case kills itself."""

    def scenario(sea, seed):
        if (sea, seed) == (1.5, 0) and not flag.exists():
            flag.touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return heave(sea, seed)

    return scenario
