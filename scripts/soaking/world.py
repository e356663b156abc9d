"""One seeded world: it is built, disturbed as it runs, and checked."""

import math
import pickle

import numpy as np
import pybullet as p

import pybullet_hydro as hydro
from pybullet_hydro.engine.tables.records import DRY
from soaking import draws, pool
from soaking.draws import G
from soaking.joins import CONTACT_ERP, Joins
from soaking.ledger import Ledger, line_potentials
from soaking.member import Member

SPELLS, LOOKS, STRIDE = 4, 4, 16  # Undisturbed spells in a world, looks in a spell, and steps to a look.
_RATES = (30, 30, 60, 120, 240, 240, 1000)
_MOST_BODIES = 3
_DEEP = 2e-3  # Of the size. PyBullet pushes such an overlap apart with energy from nowhere.
_FASTEST = 99.0  # PyBullet's own limit of 100 m/s would otherwise hide a blow-up.


class Failure(Exception):
    pass


class World:
    """Half of all worlds are still: level water, and nothing that gives energy. The rest are lively.

    In half of each kind, `Joins` brings the bodies together. A fifth have a fish, which swims if lively.
    """

    def __init__(self, seed, sims, names=pool.ALL, *, may_join=True, may_swim=True):
        self.joins = Joins(self, seed)
        self.is_joining = may_join and self.joins.dice.chance(0.5)
        self.has_fish = may_swim and draws.Dice([seed, 2]).chance(0.2)
        self.names, self.log, self.steps = names, [], 0
        self.fastest_parting = 0.0  # At which PyBullet has pushed apart bodies that were made overlapping.
        self.dice = dice = draws.Dice(seed)
        self.size, self.is_lively = pool.SIZES[seed % len(pool.SIZES)], dice.chance(0.5)
        self.up, self.is_hooked = "y" if dice.chance(0.1) else "z", dice.chance(0.85)
        self.spacing = dice.pick([1.2, 6.0, 6.0])
        self.members, self.saved, self.compared, self.guards = [], None, 0, set()
        self.sim = sims[self.is_hooked]
        self.client = client = self.sim.client
        p.resetSimulation(physicsClientId=client)
        self.sim.reset()
        p.setGravity(*self.to_world((0, 0, -G)), client)
        self.set_step()
        self.set_fluids()
        if dice.chance(0.15):
            normal, depth = self.to_world((0, 0, 1)), self.to_world((0, 0, -2.5 * self.size))
            floor = p.createCollisionShape(p.GEOM_PLANE, planeNormal=normal, physicsClientId=client)
            p.createMultiBody(0, floor, basePosition=depth, physicsClientId=client)

    def run(self, spells=SPELLS):
        if self.has_fish:
            self.add_body(pool.SWIMMER)
        for _ in range(self.dice.pick([1, 1, 2])):
            self.add_body()
        if self.is_joining and self.joins.dice.chance(0.7):
            self.add_body()
        for _ in range(spells):
            if self.is_joining:
                self.joins.disturb()
            self.run_spell()
            for _ in range(self.dice.pick([1, 1, 2])):
                self.disturb()

    def __str__(self):
        bodies = "; ".join(
            " ".join(
                [
                    f"{each.body}: {each.name} {each.mass / each.volume:.0f} kg/m^3",
                    *(h.name for h in each.handles),
                ]
            )
            for each in self.members
        )
        return f"{self.size} m, {1 / self.step:.0f} Hz, {self.substeps} substeps. {bodies}"

    def note(self, text):
        self.log.append(f"step {self.steps}: {text}")

    def to_world(self, vectors):
        """Take vectors whose third axis is up."""
        return np.asarray(vectors, float) if self.up == "z" else np.asarray(vectors, float)[..., [1, 2, 0]]

    def set_step(self):
        self.step = 1.0 / self.dice.pick([*_RATES, self.dice.spread(30, 1000)])
        self.substeps = int(self.dice.pick([2, 4, 10])) if self.dice.chance(0.12) else 0
        self.note(f"{self.size} m at {1 / self.step:.0f} Hz, {self.substeps} substeps, hook={self.is_hooked}")
        p.setPhysicsEngineParameter(
            fixedTimeStep=self.step, numSubSteps=self.substeps, physicsClientId=self.client
        )

    def set_fluids(self):
        dice = self.dice
        if self.is_lively and dice.chance(0.8):
            waters, air = draws.moving_fluids(dice, self.size, self.up, self.to_world)
        else:
            density = dice.pick([1000.0, 1025.0, dice.spread(700, 13_500)])
            viscosity = dice.pick([1e-6, 1e-6, dice.spread(1e-7, 1)])
            waters, air = [hydro.Water(density=density, kinematic_viscosity=viscosity, up=self.up)], None
        self.note(f"{waters}, {air}")
        self.sim.waters, self.sim.air = waters, air

    def add_body(self, name=None):
        if berths := set(range(_MOST_BODIES)) - {each.berth for each in self.members}:
            self.members.append(Member(self, min(berths), name))
            self.forget_saved()  # PyBullet restores only the bodies that it saved.

    def remove_body(self):
        member = self.members.pop(self.dice.rng.integers(len(self.members)))
        member.note("remove")
        self.joins.release(member)
        p.removeBody(member.body, physicsClientId=self.client)
        for other in self.members:
            other.handles = [each for each in other.handles if _anchor_body(each) != member.body]
        self.forget_saved()
        if not self.members or self.dice.chance(0.5):
            self.add_body()

    def _lines(self, member):
        return [
            (owner, handle)
            for owner in self.members
            for handle in owner.handles
            if isinstance(handle.device, hydro.Mooring) and member.body in (owner.body, _anchor_body(handle))
        ]

    def is_tied(self, member):
        return any(isinstance(each.device, hydro.Mooring) for each in member.handles) or self._lines(member)

    def cast_off(self, member):
        self.joins.release(member)
        self._unmoor(member)

    def _unmoor(self, member):
        for owner, handle in self._lines(member):
            owner.handles.remove(handle)
            self.sim.unmount(handle)

    def forget_saved(self):
        if self.saved is not None:
            p.removeState(self.saved[0], self.client)
        self.saved = None

    def save(self):
        self.note("save")
        ours = pickle.dumps(self.sim.save())
        self.saved = p.saveState(self.client), ours, set(self.sim.mounts)

    def restore(self):
        if self.saved is None:
            return self.save()
        theirs, ours, mounts = self.saved
        self.note("restore")
        for member in self.members:
            if any(handle not in mounts for _, handle in self._lines(member)):
                self._unmoor(member)
        p.restoreState(theirs, physicsClientId=self.client)
        try:
            self.sim.restore(pickle.loads(ours))
        except hydro.HydroError as error:  # A device or a force has gone since.
            if "cannot be restored whole" not in str(error):
                raise
            self.note("refused, so reset")
            self.sim.reset()

    def reset(self):
        body = self.dice.pick([None, self.members[0].body])
        self.note(f"reset {body}")
        self.sim.reset(body)

    def disturb(self):
        member = self.dice.pick(self.members)
        self.dice.pick(
            [
                *(self.add_body, self.remove_body, self.restore, self.restore, self.restore, self.reset),
                *(self.set_step, self.set_fluids, member.teleport, member.teleport, member.launch),
                *(member.set_forces, member.set_motors, member.change_mass, member.set_push, member.hold),
                *(member.mount, member.unmount, member.command, member.command, member.moor, member.moor),
            ]
        )()

    def _groups(self):
        if self.is_joining:
            return [self.members]
        groups = {each.body: [each] for each in self.members}
        for member in self.members:
            for other in filter(lambda body: body is not None, map(_anchor_body, member.handles)):
                if groups[other] is not groups[member.body]:
                    joined = groups[other] + groups[member.body]
                    groups |= {each.body: joined for each in joined}
        return list({id(group): group for group in groups.values()}.values())

    def run_spell(self):
        # Without the hook, PyBullet's own substeps hide its contacts and constraints.
        is_hidden = self.is_joining and self.substeps and not self.is_hooked
        ledgers = [] if self.is_lively or is_hidden else [Ledger(self, group) for group in self._groups()]
        ledgers = [ledger for ledger in ledgers if all(each.has_known_energy for each in ledger.members)]
        # The first steps take in the disturbance: a foil swings round, a carriage takes hold.
        for look in range(LOOKS):
            touched, dry = set(), set()
            self._advance(STRIDE - 1 if look else 1, touched, dry)
            for ledger in ledgers:
                ledger.open()
            self._advance(1, touched, dry)
            self._check_finite(dry)
            for ledger in ledgers:
                bodies = {each.body for each in ledger.members}
                excess = ledger.close(restart=bool(bodies & (touched | dry)))
                if not excess <= 1.0:
                    raise Failure(f"the energy of bodies {bodies} grew by {excess:.3g} times the tolerance")
        self.compared += sum(each.compared for each in ledgers)
        for member in self.members:
            report = self.sim.report(member.body, self.dice.pick([None, *member.links]))
            self.guards.update(report.guards)
            readouts = [value for handle in member.handles for value in handle.readouts.values()]
            if not np.isfinite([*report.force, *report.torque, report.volume, *readouts]).all():
                raise Failure(f"body {member.body}'s report or read-outs are not finite")

    def _advance(self, steps, touched, dry):
        """Add the bodies that a contact may have given energy, and those that PyBullet moves by itself."""
        client, pushed = self.client, [each for each in self.members if each.push]
        swimming = [each for each in self.members if each.gait]
        substep = self.step / max(self.substeps, 1)
        for _ in range(steps):
            for member in pushed:
                p.applyExternalForce(member.body, -1, member.push, (0, 0, 0), p.LINK_FRAME, client)
            for member in swimming:
                member.swim(self.steps * self.step)
            if self.is_hooked:
                p.stepSimulation(client)
            else:
                self.sim.step()
            self.steps += 1
            for contact in p.getContactPoints(physicsClientId=client):
                if not self.is_joining or contact[8] < -_DEEP * self.size:
                    touched.update(contact[1:3])
                self.fastest_parting = max(self.fastest_parting, -CONTACT_ERP * contact[8] / substep)
            for member in self.members:
                if member.links and not self.is_lively and member.seals.follow():
                    touched.add(member.body)
            dry.update(each.body for each in self.members if each.tables.row["phase"][0] == DRY)

    def _check_finite(self, dry):
        """A `dry` robot may run away as in any PyBullet world whose step is too long for its links."""
        for member in self.members:
            velocity, spin = p.getBaseVelocity(member.body, self.client)
            if not math.isfinite(sum(velocity + spin)):
                raise Failure(f"body {member.body}'s velocity is not finite")
            speed, before = max(map(abs, velocity)), member.speed
            member.speed = max(speed, self._fastest_fling(member))
            is_ours = not (member.links and member.body in dry)
            explained = max(before, self._fastest_rise(member), self.fastest_parting)
            if is_ours and speed > _FASTEST and explained < 0.5 * _FASTEST:
                raise Failure(f"body {member.body} ran away from {before:.3g} to {speed:.3g} m/s")

    def _fastest_fling(self, member):
        """Return the speed that the stretch of its lines could give it, or a carriage that whirls it."""
        stretched = sum(line_potentials(handle)[1] for _, handle in self._lines(member))
        poses, spin = member.poses(), math.hypot(*member.call(p.getBaseVelocity)[1])
        reach = max(math.dist(pose[0], poses[0][0]) for pose in poses)  # A slider has no stops.
        return max(math.sqrt(2.0 * stretched / member.mass), spin * reach if member.carriage else 0.0)

    def _fastest_rise(self, member):
        """Return the speed that buoyancy could give it from three sizes down, with no water to move."""
        density = max(water.density for water in self.sim.waters)
        return math.sqrt(6.0 * G * self.size * density * member.volume / member.mass)


def _anchor_body(handle):
    return getattr(handle.device, "anchor_body", None)
