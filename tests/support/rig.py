"""A test tank, and the hulls that published experiments used."""

import warnings

import numpy as np
import pybullet as p
import trimesh

import pybullet_hydro as hydro

G, RHO = 9.81, 1000.0
UPRIGHT = (0.0, 0.0, 0.0, 1.0)


def turned(roll=0.0, pitch=0.0, yaw=0.0):
    """Return the quaternion of angles in degrees."""
    return p.getQuaternionFromEuler(np.radians([roll, pitch, yaw]))


class Tank:
    """One client with water. Bodies have no PyBullet damping, and those that sink raise no warning."""

    def __init__(self, *waters, rate=240, gravity=G, substeps=0, **options):
        self.client, self.dt = p.connect(p.DIRECT), 1.0 / rate
        self.call(p.setGravity, 0, 0, -gravity)
        self.call(p.setPhysicsEngineParameter, fixedTimeStep=self.dt, numSubSteps=substeps)
        warnings.filterwarnings("ignore", ".*(will sink|gravity is zero)", hydro.HydroWarning)
        self.sim = hydro.attach(*waters, client=self.client, **options)

    def close(self):
        self.sim.detach()
        p.disconnect(self.client)

    def call(self, function, *args, **options):
        return function(*args, **options, physicsClientId=self.client)

    def shape(self, kind, **size):
        return self.call(p.createCollisionShape, kind, **size)

    def body(self, shape, mass, position=(0, 0, 0), orientation=UPRIGHT, **settings):
        made = self.call(p.createMultiBody, mass, shape, -1, position, orientation)
        return self.prepared(made, settings)

    def box(self, extents, mass, *place, **settings):
        return self.body(self.shape(p.GEOM_BOX, halfExtents=np.divide(extents, 2)), mass, *place, **settings)

    def barge(self, *place, **settings):
        return self.box((2, 1, 0.5), 500, *place, **settings)

    def sphere(self, radius, density, *place, **settings):
        mass = density * 4 / 3 * np.pi * radius**3
        return self.body(self.shape(p.GEOM_SPHERE, radius=radius), mass, *place, **settings)

    def hull(
        self, mesh, mass, position=(0, 0, 0), orientation=UPRIGHT, *, center=None, inertia=None, **settings
    ):
        made = hydro.spawn(
            mesh,
            mass=mass,
            center_of_mass=center,
            inertia=inertia,
            position=position,
            orientation=orientation,
            client=self.client,
        )
        return self.prepared(made, settings)

    def jointed(self, base, links, position=(0, 0, 0), *, free=True, **settings):
        """`base` is (mass, shape); a link is (mass, shape, parent, joint, axis, joint position, centre)."""
        masses, shapes, parents, joints, axes, positions, centers = zip(*links, strict=True)
        count = len(links)
        made = self.call(
            p.createMultiBody,
            *base,
            basePosition=position,
            linkMasses=masses,
            linkCollisionShapeIndices=shapes,
            linkVisualShapeIndices=[-1] * count,
            linkPositions=positions,
            linkOrientations=[UPRIGHT] * count,
            linkInertialFramePositions=centers,
            linkInertialFrameOrientations=[UPRIGHT] * count,
            linkParentIndices=[parent + 1 for parent in parents],
            linkJointTypes=joints,
            linkJointAxis=axes,
        )
        for joint in range(count) if free else ():
            if joints[joint] in (p.JOINT_REVOLUTE, p.JOINT_PRISMATIC):
                self.call(p.setJointMotorControl2, made, joint, p.VELOCITY_CONTROL, force=0)
        return self.prepared(made, settings)

    def prepared(self, body, settings):
        self.call(p.changeDynamics, body, -1, linearDamping=0, angularDamping=0)
        if settings:
            self.sim.add(body, **settings)
        return body

    def launch(self, body, velocity, spin=(0, 0, 0)):
        self.call(p.resetBaseVelocity, body, velocity, spin)

    def push(self, body, force, point=None):
        point = self.position(body) if point is None else point
        self.call(p.applyExternalForce, body, -1, force, point, p.WORLD_FRAME)

    def position(self, body):
        return np.array(p.getBasePositionAndOrientation(body, self.client)[0])

    def rotation(self, body):
        return np.reshape(
            p.getMatrixFromQuaternion(p.getBasePositionAndOrientation(body, self.client)[1]), (3, 3)
        )

    def angles(self, body):
        return np.array(p.getEulerFromQuaternion(p.getBasePositionAndOrientation(body, self.client)[1]))

    def velocity(self, body):
        return np.array(p.getBaseVelocity(body, self.client)[0])

    def spin(self, body):
        return np.array(p.getBaseVelocity(body, self.client)[1])

    def force(self, body, component):
        return self.sim.report(body).components[component][0]

    def run(self, seconds, watch=None, before=None):
        """Step, calling `before` ahead of each step. Return what `watch` gave after each."""
        seen = []
        for _ in range(round(seconds / self.dt)):
            if before:
                before()
            p.stepSimulation(self.client)
            if watch:
                seen.append(watch())
        return np.array(seen)

    def times(self, series):
        return self.dt * np.arange(1, len(series) + 1)


def kinetic_energy(water, body):
    mass, _, inertia = water.call(p.getDynamicsInfo, body, -1)[:3]
    spin = water.spin(body) @ water.rotation(body)
    return 0.5 * (mass * water.velocity(body) @ water.velocity(body) + inertia @ spin**2)


def period_of(times, values):
    """Return the mean time between upward crossings of zero."""
    up = np.flatnonzero((values[:-1] < 0) & (values[1:] >= 0))
    crossings = times[up] - values[up] * (times[up + 1] - times[up]) / (values[up + 1] - values[up])
    return np.diff(crossings).mean()


def harmonic(times, values, period):
    """Return the complex amplitude of exp(-i omega t) in a series, beside its mean and its trend."""
    phase = 2 * np.pi * times / period
    basis = np.column_stack([np.cos(phase), np.sin(phase), np.ones_like(times), times])
    cosine, sine = np.linalg.lstsq(basis, values, rcond=None)[0][:2]
    return cosine + 1j * sine


def spheroid(length, diameter):
    return trimesh.creation.icosphere(3, 0.5).apply_scale([length, diameter, diameter])
