"""A client for each thread."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pybullet as p
import pytest

import pybullet_hydro as hydro
from pybullet_hydro.bullet.api import hook
from pybullet_hydro.control.controller import _attached


def episode(number):
    way, client = number % 4, p.connect(p.DIRECT)
    p.setGravity(0, 0, -9.81, client)
    shape = p.createCollisionShape(p.GEOM_BOX, halfExtents=(1, 0.5, 0.25), physicsClientId=client)
    body = p.createMultiBody(300, shape, -1, (0, 0, 0.2), physicsClientId=client)
    sim = hydro.attach(client=client, hook=way < 2)
    for _ in range(20):
        if way == 2:
            sim.apply()
        sim.step() if way == 3 else p.stepSimulation(client)
    height = p.getBasePositionAndOrientation(body, client)[0][2]
    if way == 1:
        sim.detach()
    p.disconnect(client)
    sim.detach()
    return round(height, 9)


def test_threads_that_come_and_go_each_keep_their_water():
    plain, interval, expected = dict(vars(p)), sys.getswitchinterval(), episode(0)
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            heights = set(pool.map(episode, range(400)))
    finally:
        sys.setswitchinterval(interval)
    assert heights == {expected}
    assert vars(p) == plain and not _attached


def test_an_id_that_is_handed_on_during_a_disconnection_keeps_its_new_water(monkeypatch):
    connect, disconnect, made = p.connect, p.disconnect, []
    other = threading.Thread(target=lambda: made.append(hydro.attach(client=connect(p.DIRECT))))

    def slow_disconnect(*args):
        disconnect(*args)
        if not other.ident:
            other.start()
            other.join(0.2)

    monkeypatch.setattr(p, "disconnect", slow_disconnect)
    hydro.attach()
    p.disconnect(0)
    other.join()
    assert made and _attached == {0: made[0]} and 0 in hook._listeners
    made[0].detach()


def test_a_refused_disconnection_keeps_the_water():
    sim = hydro.attach()
    with pytest.raises(TypeError):
        p.disconnect(0, 1)
    p.stepSimulation()
    assert sim.time > 0
