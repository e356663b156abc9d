"""A change to a world packs only the bodies that it touches, and gives the bits of a full packing."""

import pickle
import warnings

import numpy as np
import pybullet as p
import pytest
import trimesh

import pybullet_hydro as hydro
from pybullet_hydro.bullet.world.world import World
from pybullet_hydro.drivetrain import Engine, Screw
from pybullet_hydro.engine import parallel
from pybullet_hydro.engine.packing import world as packing
from pybullet_hydro.engine.packing.growing import MustRepack

SEA = hydro.Water(hydro.Waves.jonswap(0.3, 4, components=8))
THRUSTER = hydro.Thruster(position=(-0.3, 0, -0.1), direction=(1, 0, 0), max_thrust=20, diameter=0.1)
PROPELLER = hydro.Propeller(
    position=(-0.3, 0, -0.2), direction=(1, 0, 0), diameter=0.1, pitch_ratio=0.9, area_ratio=0.5, blades=3
)
DRIVE = hydro.Drivetrain(
    {
        "engine": Engine("shaft", curve=([80, 300], [0.2, 0.3]), inertia=0.01),
        "screw": Screw("shaft", PROPELLER),
    }
)


def swirl(points, time):
    return 0.1 * np.sin(points + time)


@pytest.fixture(scope="module")
def dinghy():
    hollow = trimesh.creation.box((1.96, 0.96, 0.5)).apply_translation((0, 0, 0.02))
    return hydro.Hull(trimesh.boolean.difference([trimesh.creation.box((2, 1, 0.5)), hollow]), open_top=True)


@pytest.fixture
def packings(monkeypatch):
    """The number of bodies in each batch that is packed."""
    sizes, append = [], packing.PackedWorld._append

    def counted(self, bodies, *rest):
        sizes.append(len(bodies))
        append(self, bodies, *rest)

    monkeypatch.setattr(packing.PackedWorld, "_append", counted)
    return sizes


class Harbour:
    """A world that changes at random. `log` holds all that can be seen of it."""

    def __init__(self, water, seed, dinghy):
        self.water, self.sim, self.random = water, water.sim, np.random.default_rng(seed)
        self.dinghy, self.bodies, self.places, self.log = dinghy, [], 0, []
        self.field = hydro.Heightfield(np.zeros((3, 3)), spacing=400, origin=(-400, -400))
        self.cube, self.bar = (water.shape(p.GEOM_BOX, halfExtents=k) for k in ([0.2] * 3, (0.3, 0.05, 0.05)))
        for _ in range(24):
            self.load()

    def pick(self, options):
        return options[self.random.integers(len(options))]

    def load(self):
        water, kind, self.places = self.water, self.random.integers(16), self.places + 1
        x = 3.0 * self.places
        if kind == 0:
            self.bodies.append(water.hull(self.dinghy, 300, (x, 0, 0.1)))
        if kind in (1, 4):  # A stack, which has contacts. The second kind stands on scenery.
            self.bodies.append(water.body(self.cube, 5, (x, 0, 0.4)))
        if kind in (2, 3):  # A bar that slides out of its housing.
            link = (3.0, self.bar, -1, p.JOINT_PRISMATIC, (1, 0, 0), (0.2, 0, 0), (0, 0, 0))
            self.bodies.append(water.jointed((30, self.cube), [link], (x, 0, 0)))
            water.call(p.setJointMotorControl2, self.bodies[-1], 0, p.VELOCITY_CONTROL, targetVelocity=0.2)
        else:
            self.bodies.append(water.body(self.cube, 0 if kind == 4 else 30, (x, 0, 9 * (kind == 5) + 0.0)))
        water.launch(self.bodies[-1], 0.1 * self.random.normal(size=3) * (kind != 4))

    def remove(self):
        self.water.call(p.removeBody, self.bodies.pop(self.random.integers(len(self.bodies))))

    def replace(self):
        self.remove()
        self.load()

    def set_forces(self):
        forces = self.pick(
            [(), [hydro.Drag(1.0)], hydro.DEFAULT_FORCES, [lambda state: ((1, 0, 0), (0, 0, 0))]]
        )
        self.sim.add(self.pick(self.bodies), forces=forces)

    def keep_dry(self):
        self.sim.remove(self.pick(self.bodies))

    def some_water(self):
        dense = hydro.Water(density=self.random.uniform(990, 1030))
        return self.pick([dense, SEA, hydro.Water(current=swirl), hydro.Water(self.field)])

    def set_own_water(self):
        self.sim.add(self.pick(self.bodies), waters=self.some_water())

    def set_all_water(self):
        self.sim.waters = self.some_water()

    def raise_field(self):
        self.field.update(np.full((3, 3), self.random.uniform(0, 0.02)))

    def mount(self):
        self.sim.mount(self.pick(self.bodies), self.pick([THRUSTER, DRIVE]))
        self.sim.commands = self.random.uniform(0, 1, len(self.sim.commands))

    def moor(self):
        near, far = self.random.choice(self.bodies, 2, replace=False).tolist()
        length = np.linalg.norm(self.water.position(near) - self.water.position(far))
        line = hydro.Mooring(anchor=(0, 0, 0), anchor_body=far, length=0.99 * length, weight=0, stiffness=50)
        self.sim.mount(near, line)

    def unmount(self):
        if self.sim.mounts:
            self.sim.unmount(self.pick(self.sim.mounts))

    def reset(self):
        self.sim.reset(self.pick(self.bodies))

    def report(self):
        report = self.sim.report(self.pick(self.bodies))
        self.log.append([report.volume, *report.force, *report.torque])

    def run(self, changes):
        kinds = [self.load, self.remove, self.replace, self.replace, self.set_forces, self.keep_dry]
        kinds += [self.set_own_water, self.set_own_water, self.set_all_water, self.raise_field]
        kinds += [self.mount, self.mount, self.moor, self.unmount, self.reset, self.report, self.report]
        for _ in range(changes):
            self.pick(kinds)()
            for _ in range(self.random.integers(3)):
                p.stepSimulation(self.water.client)
                self.log.append([[*self.water.velocity(k), *self.water.spin(k)] for k in self.bodies])
        self.log.append(pickle.dumps(self.sim.save()))
        return self.log


@pytest.mark.parametrize("seed", range(4))
def test_changes_give_the_bits_of_a_full_packing(tank, monkeypatch, packings, dinghy, seed):
    def refuse(_):
        raise MustRepack

    monkeypatch.setenv("PYBULLET_HYDRO_THREADS", str(1 + 2 * (seed % 2)))
    monkeypatch.setattr(parallel, "_WORTH_A_THREAD", 200)
    monkeypatch.setattr(parallel, "_takes_threads", lambda seconds, steps: True)
    warnings.simplefilter("ignore", hydro.HydroWarning)
    amended = Harbour(tank(), seed, dinghy).run(70)
    assert sum(size < 5 for size in packings) > 2 * sum(size > 15 for size in packings)
    monkeypatch.setattr(World, "_amend", refuse)
    for ours, full in zip(amended, Harbour(tank(), seed, dinghy).run(70), strict=True):
        assert ours == full


def crowd(water, count):
    shape = water.shape(p.GEOM_BOX, halfExtents=(0.2, 0.2, 0.1))
    bodies = [water.body(shape, 8, (k, 0, 0)) for k in range(count)]
    water.sim.step()
    return shape, bodies


def test_a_change_visits_no_other_body(tank, monkeypatch, packings):
    water, asked, tag_of = tank(), set(), p.getUserDataId
    shape, bodies = crowd(water, 40)
    monkeypatch.setattr(
        p, "getUserDataId", lambda k, *rest, **named: asked.add(k) or tag_of(k, *rest, **named)
    )
    water.call(p.removeBody, bodies[3])
    assert water.sim.report(water.body(shape, 8, (3, 0, 0))).volume == pytest.approx(0.016)
    assert water.sim.report(water.body(shape, 8, (0, 5, -1))).volume == pytest.approx(0.032)
    water.sim.add(bodies[5], forces=())
    assert "friction" not in water.sim.report(bodies[5]).components
    water.sim.add(bodies[6], waters=hydro.Water(0.05))
    assert water.sim.report(bodies[6]).volume == pytest.approx(0.024, rel=0.01)
    assert packings == [40, 1, 1, 1]
    assert asked <= {3, 40, 5, 6}


def test_endless_changes_do_not_grow_the_tables(tank, monkeypatch):
    monkeypatch.setattr(packing, "_SLACK", 0)
    water, sizes = tank(), []
    shape, bodies = crowd(water, 12)
    for turn in range(120):
        if turn < 60:
            water.call(p.removeBody, bodies[turn % 12])
            water.sim.mount(water.body(shape, 8, (turn % 12, 0, 0)), THRUSTER)
        else:
            water.sim.add(bodies[0], waters=hydro.Water(hydro.Waves.jonswap(0.1, 9, components=turn)))
        water.sim.step()
        sizes.append(sum(each.nbytes for each in water.sim._world.packed.tables))
    assert max(sizes) < 2.5 * sizes[0]


def test_a_body_sinks_on_when_the_scenery_under_it_goes(tank):
    water = tank()
    shape, _ = crowd(water, 12)
    shelf, load = water.body(shape, 0, (0, 5, -3)), water.body(shape, 64, (0, 5, -2.8))
    water.run(0.2)
    assert water.velocity(load)[2] == pytest.approx(0, abs=0.01)
    water.call(p.removeBody, shelf)
    water.run(0.2)
    assert water.velocity(load)[2] < -0.3


def test_the_error_of_a_nan_names_its_body_after_changes(tank):
    water = tank()
    _, bodies = crowd(water, 12)
    water.call(p.removeBody, bodies[2])
    water.sim.step()
    water.launch(bodies[7], (np.nan, 0, 0))
    with pytest.raises(hydro.HydroError, match="Body 7's"):
        water.sim.step()
    water.call(p.removeBody, bodies[7])
    water.sim.step()
