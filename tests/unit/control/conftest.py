import pybullet as p
import pytest

from pybullet_hydro.control.controller import _attached


@pytest.fixture(autouse=True)
def client():
    """Client 0, with gravity. Every client is closed afterwards, which also detaches its water."""
    number = p.connect(p.DIRECT)
    assert number == 0, "an earlier test left a client connected"
    p.setGravity(0, 0, -9.81)
    yield number
    for each in range(8):
        if p.isConnected(each):
            p.disconnect(each)
    for controller in list(_attached.values()):  # One with no hook hears of no disconnection.
        controller.detach()
