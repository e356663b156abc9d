"""What brings a world's bodies together: constraints, cargo and collisions."""

import math

import numpy as np
import pybullet as p

from soaking.draws import Dice, G

_KINDS = (p.JOINT_POINT2POINT, p.JOINT_FIXED, p.JOINT_PRISMATIC)
_ORIGIN = (0, 0, 0), (0, 0, 0, 1)
_UNBREAKABLE = 1e30
CONTACT_ERP = 0.08  # The share of an overlap that a step takes back. The engine keeps what is left after it.


class Joins:
    """It has dice of its own, so that a world with none of this draws all else as it would with it."""

    def __init__(self, world, seed):
        self.world, self.dice = world, Dice([seed, 1])
        self.constraints = {}  # The bodies of each, by its id.

    def disturb(self):
        member = self.dice.pick(self.world.members)
        others = [each for each in self.world.members if each is not member]
        other = self.dice.pick(others) if others else None
        actions = [self.constrain, self.constrain, self.gear, self.release]
        self.dice.pick(actions + [self.constrain, self.load, self.load, self.ram, self.ram] * bool(others))(
            member, other
        )

    def release(self, member, _=None):
        for constraint, bodies in list(self.constraints.items()):
            if member.body in bodies:
                member.note(f"remove constraint {constraint}")
                p.removeConstraint(constraint, self.world.client)
                del self.constraints[constraint]
                self.world.forget_saved()

    def constrain(self, member, other):
        """It joins them as they are, since PyBullet would do work to take back an error."""
        dice, other = self.dice, other if self.dice.chance(0.7) else None
        if not self._is_free(member, other):
            return
        links = [int(dice.pick([-1, *each.links])) if each else -1 for each in (member, other)]
        poses = [
            each.poses()[link + 1][:2] if each else _ORIGIN
            for each, link in zip((member, other), links, strict=True)
        ]
        point = np.add(poses[0][0], self.world.size * dice.uniform(-0.6, 0.6, 3))
        # PyBullet's prismatic constraint between two bodies that turn makes energy, in a dry world too.
        kind, axis = (
            dice.pick(_KINDS[: 3 if self.world.is_lively or not other else 2]),
            dice.direction().tolist(),
        )
        frames = [p.multiplyTransforms(*p.invertTransform(*pose), point, (0, 0, 0, 1)) for pose in poses]
        member.note(
            f"constraint of kind {kind} from link {links[0]} to {other and other.body}, link {links[1]}"
        )
        ends = member.body, links[0], other.body if other else -1, links[1]
        made = p.createConstraint(
            *ends, kind, axis, frames[0][0], frames[1][0], frames[0][1], frames[1][1], self.world.client
        )
        self._keep(made, member, other)

    def gear(self, member, _):
        if len(member.hinges) > 1 and self._is_free(member, None):
            member.note("gear")
            ends = member.body, member.hinges[0], member.body, member.hinges[1]
            made = p.createConstraint(
                *ends, p.JOINT_GEAR, (1, 0, 0), (0, 0, 0), (0, 0, 0), physicsClientId=self.world.client
            )
            self._keep(made, member, None, gearRatio=self.dice.pick([-1, 1]) * self.dice.spread(0.3, 3))

    def load(self, member, other):
        """Lower the one until it is just over the other, and over any third that lies there."""
        self.world.cast_off(member)
        up, (position, orientation) = "xyz".index(self.world.up), member.poses()[0]
        over = np.array(other.poses()[0][0])
        others = [each for each in self.world.members if each is not member]
        stack = [each for each in others if math.dist(each.poses()[0][0], over) < 3.0 * self.world.size]
        top = max(self._extent(each, 1, up) for each in stack)
        over[up] = top + position[up] - self._extent(member, 0, up)
        member.note(f"put on body {other.body}")
        # PyBullet keeps a contact through a move along its normal, and would read it as a deep overlap.
        member.call(p.resetBasePositionAndOrientation, over + 100.0 * self.world.size, orientation)
        p.performCollisionDetection(self.world.client)
        member.call(p.resetBasePositionAndOrientation, over, orientation)

    def ram(self, member, other):
        if self._is_free(member, None):
            reach = np.subtract(other.poses()[0][0], member.poses()[0][0])
            speed = min(math.sqrt(G * self.world.size) * self.dice.spread(0.1, 2), 20.0)
            member.note(f"ram body {other.body} at {speed:.3g} m/s")
            for each in (member, other):
                each.call(
                    p.changeDynamics,
                    -1,
                    restitution=self.dice.uniform(0, 0.9),
                    lateralFriction=self.dice.uniform(0, 1),
                )
            member.call(p.resetBaseVelocity, speed * reach / (np.linalg.norm(reach) + 1e-12))

    def stored_energy(self):
        """Return the work that constraints and contacts can do as PyBullet takes their errors back."""
        client, bodies = self.world.client, {each.body: each for each in self.world.members}
        work = self._overlap_work() if self.world.is_joining else 0.0
        for constraint in self.constraints:
            info, forces = p.getConstraintInfo(constraint, client), p.getConstraintState(constraint, client)
            if info[4] != p.JOINT_GEAR:
                poses = [
                    bodies[b].poses()[k + 1][:2] if b >= 0 else _ORIGIN for b, k in (info[:2], info[2:4])
                ]
                (a, turn_a), (b, turn_b) = (
                    p.multiplyTransforms(*poses[k], info[6 + k], info[8 + k]) for k in (0, 1)
                )
                slides = 2 if info[4] == p.JOINT_PRISMATIC else 3
                apart = np.subtract(a, b)
                if slides == 2:
                    apart = np.cross(apart, p.rotateVector(poses[0][1], info[5]))
                turned = 2 * np.linalg.norm(p.getDifferenceQuaternion(turn_a, turn_b)[:3])
                work += (
                    np.linalg.norm(forces[:slides]) * np.linalg.norm(apart)
                    + np.linalg.norm(forces[slides:]) * turned
                )
        return work

    def _overlap_work(self):
        """The forces are the engine's, since PyBullet's read low where its solver does not converge."""
        points = self.world.sim._world.packed.tables.contacts
        points = points[: self.world.sim._world.packed.tables.coupling["contacts"][0]]
        ours = float(points["forces"][:, 0] @ np.maximum(-points["distance"], 0.0)) / (1.0 - CONTACT_ERP)
        theirs = sum(
            -min(each[8], 0.0) * each[9] for each in p.getContactPoints(physicsClientId=self.world.client)
        )
        return max(ours, theirs)

    def holds(self, member):
        return any(member.body in bodies for bodies in self.constraints.values())

    def _is_free(self, *members):
        """One constraint or carriage to a body: two may contradict each other, and then do work."""
        return not any(self.holds(each) or each.carriage for each in members if each)

    def _keep(self, constraint, member, other, **settings):
        """One that gives way stores energy in its error, so only a lively world has such."""
        limit = member.mass * G * self.dice.spread(0.1, 100) if self.world.is_lively else _UNBREAKABLE
        p.changeConstraint(constraint, maxForce=limit, physicsClientId=self.world.client, **settings)
        self.constraints[constraint] = {each.body for each in (member, other) if each}
        self.world.forget_saved()

    def _extent(self, member, side, up):
        ends = [member.call(p.getAABB, link)[side][up] for link in (-1, *member.links)]
        return max(ends) if side else min(ends)
