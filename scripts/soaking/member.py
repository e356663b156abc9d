"""One random body of a world, and what may be done to it."""

import math
from typing import NamedTuple

import numpy as np
import pybullet as p

import pybullet_hydro as hydro
from pybullet_hydro.engine.tables.records import DRY, POSE_MATCHED
from soaking import draws, pool
from soaking.draws import G
from soaking.seals import Seals

_Z_ONTO_Y = (-0.5, -0.5, -0.5, 0.5)
_MOTIONS = ("surge", "sway", "heave", "roll", "pitch", "yaw")


class Gait(NamedTuple):
    amplitude: float  # [rad]
    frequency: float  # [rad/s]
    torque: float


class Member:
    def __init__(self, world, berth, name=None):
        self.world, self.berth, dice, size = world, berth, world.dice, world.size
        self.name, self.seals, self.gait = name or dice.pick(world.names), Seals(self), None
        density = dice.pick([dice.spread(1, 20_000), dice.spread(50, 2000), dice.uniform(950, 1050)])
        pose = dict(zip(("position", "orientation"), self._draw_pose(), strict=True))
        if self.name in (*pool.ROBOTS, pool.SWIMMER):
            densities = density * dice.spread(0.3, 3, 3)
            self.body, self.volume = pool.robot(self.name, size, densities, world.client, **pose)
        else:
            shape = pool.shape(self.name, size)
            center = shape.extents * dice.uniform(-0.2, 0.2, 3) * dice.chance(0.5)
            mass, self.volume = density * shape.volume, shape.volume
            self.body = hydro.spawn(shape.hull, mass=mass, center_of_mass=center, client=world.client, **pose)
        self.links = range(p.getNumJoints(self.body, world.client))
        kinds = [p.getJointInfo(self.body, k, world.client)[2] for k in self.links]
        self.hinges = [k for k in self.links if kinds[k] == p.JOINT_REVOLUTE]
        self.balls = [k for k in self.links if kinds[k] == p.JOINT_SPHERICAL]
        self.joints = [k for k in self.links if kinds[k] in (p.JOINT_REVOLUTE, p.JOINT_PRISMATIC)]
        self._read_masses()
        self.handles, self.carriage, self.push, self.driven = [], None, None, set()
        self.speed = 0.0  # When it was last looked at.
        self.is_gimballed = self.radiates = self.is_braked = False
        self.note(f"a {self.name} of {density:.4g} kg/m^3")
        self.set_forces()
        self.set_motors()
        if dice.chance(0.5):
            self.launch()
        for _ in range(dice.pick([0, 0, 0, 1, 2, 4])):
            self.mount()
        if dice.chance(0.15):
            self.moor()
        if dice.chance(0.1):
            self.hold()

    def note(self, text):
        self.world.note(f"body {self.body}: {text}")

    def call(self, function, *args, **options):
        return function(self.body, *args, **options, physicsClientId=self.world.client)

    def _read_masses(self):
        found = [self.call(p.getDynamicsInfo, k) for k in (-1, *self.links)]
        self.masses, self.inertias = [each[0] for each in found], np.array([each[2] for each in found])
        self.centers, self.mass = np.array([each[3] for each in found]), sum(self.masses)

    def _draw_pose(self):
        world, dice = self.world, self.world.dice
        height = dice.pick([dice.uniform(-0.1, 0.1), dice.uniform(-1.5, 1.5)])
        position = world.to_world(world.size * np.array([self.berth * world.spacing, 0.0, height]))
        upright = pool.UPRIGHT if world.up == "z" else _Z_ONTO_Y
        return position.tolist(), dice.direction(4).tolist() if dice.chance(0.6) else upright

    @property
    def tables(self):
        return self.world.sim._world.registry.bodies[self.body].tables

    @property
    def has_known_energy(self):
        """That of the waves which it has radiated is known only at the start, when there are none.

        Without the hook a brake's slip passes for a command, which works against whatever holds the robot.
        """
        is_held = self.carriage is not None or self.world.joins.holds(self)
        if self.is_gimballed or (self.is_braked and is_held and not self.world.is_hooked):
            return False
        return not self.radiates or self.tables.row["is_reset"][0]

    def poses(self):
        """Return those of the links' centres of mass."""
        links = p.getLinkStates(self.body, self.links, 0, 1, self.world.client) if self.links else ()
        return [p.getBasePositionAndOrientation(self.body, self.world.client), *links]

    def twists(self):
        tables = self.tables
        if tables.row["phase"][0] != DRY:
            return self.world.to_world(tables.links["last_twist"].reshape(-1, 3)).reshape(-1, 6)
        links = p.getLinkStates(self.body, self.links, 1, 1, self.world.client) if self.links else ()
        return np.reshape([self.call(p.getBaseVelocity), *(each[6:8] for each in links)], (-1, 6))

    def turn_missed(self):
        """Return by how much a constraint or a contact turned the base from where our substeps ended [rad].

        The engine's velocities take that in only at the start of its next step.
        """
        if self.tables.row["phase"][0] != POSE_MATCHED:
            return 0.0
        asked = self.world.to_world(self.tables.dofs["predicted_velocity"][3:6])
        return self.world.step * np.linalg.norm(self.call(p.getBaseVelocity)[1] - asked)

    def point(self, link, local):
        position, orientation = self.poses()[link + 1][:2]
        return position + np.reshape(p.getMatrixFromQuaternion(orientation), (3, 3)) @ (
            local - self.centers[link + 1]
        )

    def set_forces(self):
        options = draws.forces(self.world.dice, self.world.size, self.mass, self.volume)
        if self.world.is_lively and self.world.dice.chance(0.015):
            weight = self.mass * G
            options["forces"] = [
                *options.get("forces", hydro.DEFAULT_FORCES),
                lambda state: (0.3 * weight * np.cos(state.time + np.arange(3)), np.zeros(3)),
            ]
        self.radiates = (self.name, self.world.size) in pool.RADIATING and self.world.dice.chance(0.7)
        if self.radiates:
            others = [each for each in hydro.DEFAULT_FORCES if not isinstance(each, hydro.WaveDamping)]
            options = {"forces": [hydro.Radiation(waterline=0.0), *self.world.dice.pick([others, []])]}
        if options or self.world.steps:
            self.note(f"add {options}")
            self.world.sim.add(self.body, **options)

    def set_motors(self):
        if not self.joints:
            return
        dice, size = self.world.dice, self.world.size
        mode = dice.pick(["free", "free", "braked", *["position", "velocity"] * self.world.is_lively])
        strength, self.is_braked = self.mass * G * dice.spread(0.01, 10), mode == "braked"
        if self.name == pool.SWIMMER and self.world.is_lively:
            self.gait = Gait(
                dice.uniform(0.1, 0.8), math.sqrt(G / size) * dice.spread(0.3, 5), strength * size
            )
            mode = "free"
        self.note(f"joints {mode}, {strength:.3g} N, {self.gait}")
        for joint in self.balls:
            limits = [0.0 if mode == "free" else strength * size] * 3
            damper = {"positionGain": 0.0, "targetPosition": pool.UPRIGHT, "targetVelocity": (0, 0, 0)}
            self.call(p.setJointMotorControlMultiDof, joint, p.POSITION_CONTROL, force=limits, **damper)
        for joint in set(self.joints) - self.driven:
            arm, reach = (size, 1.0) if joint in self.hinges else (1.0, 0.1 * size)
            goal, force = reach * dice.uniform(-1, 1), 0.0 if mode == "free" else strength * arm
            if mode == "position":
                self.call(
                    p.setJointMotorControl2, joint, p.POSITION_CONTROL, targetPosition=goal, force=force
                )
            else:
                rate = goal * math.sqrt(G / size) if mode == "velocity" else 0.0
                self.call(
                    p.setJointMotorControl2, joint, p.VELOCITY_CONTROL, targetVelocity=rate, force=force
                )

    def swim(self, time):
        """Send a wave down its hinges."""
        amplitude, frequency, torque = self.gait
        joints = sorted(set(self.hinges) - self.driven)
        angles = [amplitude * math.sin(frequency * time - joint) for joint in joints]
        forces = [torque] * len(joints)
        self.call(
            p.setJointMotorControlArray, joints, p.POSITION_CONTROL, targetPositions=angles, forces=forces
        )

    def launch(self):
        dice, size = self.world.dice, self.world.size
        speed = min(math.sqrt(G * size) * dice.spread(0.03, 3), 20.0)
        velocity, spin = speed * dice.direction(), speed / size * dice.spread(0.03, 1) * dice.direction()
        self.world.joins.release(self)
        self.note(f"launch at {velocity}, {spin}")
        self.call(p.resetBaseVelocity, velocity.tolist(), spin.tolist())

    def teleport(self):
        """Lines are cast off first: one stretched many times over is a catapult."""
        self.world.cast_off(self)
        pose = self._draw_pose()
        self.note(f"teleport to {pose}")
        self.call(p.resetBasePositionAndOrientation, *pose)
        for joint in self.hinges:
            self.call(p.resetJointState, joint, self.world.dice.uniform(-1, 1))

    def change_mass(self):
        factor = self.world.dice.spread(0.5, 2)
        self.note(f"mass times {factor:.3g}")
        moments = (factor * self.inertias[0]).tolist()
        self.call(p.changeDynamics, -1, mass=factor * self.masses[0], localInertiaDiagonal=moments)
        self._read_masses()

    def _mount(self, device, link):
        self.note(f"mount on {link} {device}")
        self.handles.append(self.world.sim.mount(self.body, device, link))

    def mount(self):
        world, dice = self.world, self.world.dice
        if dice.chance(0.15):
            device = draws.drivetrain(dice, world.size, self.mass, [] if self.driven else self.hinges)
            self.driven |= {part.index for part in device.parts.values() if hasattr(part, "index")}
            self._mount(device, -1)
        else:
            link = int(dice.pick([-1, -1, *self.links]))
            self._mount(draws.device(dice, world.size, self.masses[link + 1], world.step), link)
        self.command()

    def command(self):
        """In still water, a foil's angle and a clutch are all that may be set: they give no energy."""
        dice, is_lively = self.world.dice, self.world.is_lively
        for handle in self.handles:
            device, value = handle.device, dice.pick([0.0, dice.uniform(-1.2, 1.2), dice.uniform(-1.2, 1.2)])
            if isinstance(device, hydro.Drivetrain):
                commands = dice.uniform(-0.5, 2.5, len(handle.command))
                commands[0] = value * is_lively
                handle.command = commands
            elif isinstance(device, hydro.Mooring):
                if is_lively:
                    handle.length *= 1.0 + 0.1 * max(value, 0.0)
            elif isinstance(device, hydro.Foil) or is_lively:
                handle.command = value * getattr(device, "max_rate", 1.0)
                if isinstance(device, hydro.Thruster) and device.max_angle:
                    handle.steering = dice.uniform(-4, 4)

    def unmount(self):
        if self.handles:
            handle = self.handles.pop(self.world.dice.rng.integers(len(self.handles)))
            self.note(f"unmount {handle.name}")
            self.world.sim.unmount(handle)

    def moor(self):
        world, dice = self.world, self.world.dice
        link, fairlead = int(dice.pick([-1, -1, *self.links])), world.size * dice.uniform(-0.4, 0.4, 3)
        near, others = self.point(link, fairlead), [each for each in world.members if each is not self]
        if others and dice.chance(0.6):
            other, anchor = dice.pick(others), world.size * dice.uniform(-0.4, 0.4, 3)
            ends = {"anchor_body": other.body, "anchor_link": int(dice.pick([-1, *other.links]))}
            far, mass = other.point(ends["anchor_link"], anchor), min(self.mass, other.mass)
        else:
            far = anchor = near + world.to_world(world.size * dice.spread(0.3, 10) * dice.direction())
            ends, mass = {}, self.mass
        for end in (self, *(each for each in others if each.body == ends.get("anchor_body"))):
            if end.carriage is not None:  # Else it would stretch the line without end.
                end.carriage.velocity = end.carriage.angular_velocity = (0, 0, 0)
        distance = math.dist(near, far)
        self._mount(
            draws.line(dice, world.size, mass, distance, anchor=anchor, fairlead=fairlead, **ends), link
        )

    def hold(self):
        world, dice = self.world, self.world.dice
        if self.carriage is not None:
            self.note("release")
            self.carriage, self.is_gimballed = self.carriage.release(), False
            return
        world.joins.release(self)
        free = [motion for motion in _MOTIONS if dice.chance(0.5)]
        self.carriage = world.sim.hold(self.body, free=free)
        # With one angle held between two that swing, the carriage works to keep it: such a body is powered.
        self.is_gimballed = len(set(free) & set(_MOTIONS[3:])) == 2
        if world.is_lively and not world.is_tied(self):
            speed = min(math.sqrt(G * world.size), 10.0) * dice.uniform(0, 2)
            self.carriage.velocity = world.to_world(speed * dice.direction() * (1, 1, 0.1))
            self.carriage.angular_velocity = speed / world.size * dice.direction() * dice.pick([0, 0.3])
        self.note(f"hold, {free} free, at {self.carriage.velocity}, {self.carriage.angular_velocity}")

    def set_push(self):
        dice = self.world.dice
        force = self.mass * G * dice.spread(0.01, 1) * dice.direction()
        self.push = force.tolist() if self.world.is_lively and self.push is None else None
        self.note(f"push {self.push}")
