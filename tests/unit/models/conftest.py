import numpy as np
import pybullet as p
import pytest
from model_files import inertia_of, link_index, mass_frame, write

import pybullet_hydro as hydro


class Dock:
    """A client with water, into which models are loaded from text."""

    def __init__(self, folder):
        self.folder, self.client = folder, p.connect(p.DIRECT)
        p.setGravity(0, 0, -10, self.client)
        p.setTimeStep(1 / 60, self.client)
        self.sim = hydro.attach(client=self.client)

    def load(self, text, name="model.xml", **options):
        self.body = hydro.load(write(self.folder / name, text), client=self.client, **options)
        return self.body

    def sink(self, text, **options):
        return self.load(text, position=(0, 0, -50), **options)

    def run(self, seconds):
        for _ in range(round(60 * seconds)):
            p.stepSimulation(self.client)

    def index(self, name):
        return link_index(self.body, name, self.client)

    def center(self, name):
        return mass_frame(self.body, name, self.client).offset

    def inertia(self, name):
        return inertia_of(self.body, name, self.client)

    def bend(self, name, position):
        p.resetJointState(self.body, self.index(name), position, physicsClientId=self.client)

    def report(self, velocity=None, spin=(0, 0, 0)):
        if velocity is not None:
            p.resetBaseVelocity(self.body, velocity, spin, self.client)
        return self.sim.report(self.body)

    def wrench(self, component, velocity=None, spin=(0, 0, 0)):
        return np.concatenate(self.report(velocity, spin).components[component])

    def device(self, name):
        return {each.name: each for each in self.sim.mounts if each.body == self.body}[name]


@pytest.fixture
def dock(tmp_path_factory):
    """Its folder lies deep enough that the search around a file meets no other test's."""
    made = Dock(tmp_path_factory.mktemp("dock") / "a" / "b")
    yield made
    p.disconnect(made.client)
