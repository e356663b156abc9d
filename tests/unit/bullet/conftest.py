import pybullet as p
import pybullet_data
import pytest


@pytest.fixture(autouse=True)
def world():
    client = p.connect(p.DIRECT)
    assert client == 0, "an earlier test left a client connected"
    p.setAdditionalSearchPath(pybullet_data.getDataPath())
    yield
    if p.isConnected(client):
        p.disconnect(client)
