"""The energy of bodies in still water, and the check that it does not grow.

It is kinetic energy, with that of the added mass, ballast, shafts and lines, plus the potentials of weight,
buoyancy and lines. The potential of buoyancy is rho g V times the depth of its centre.

A step's velocity belongs to its middle, so the energy is known only between two bounds: with the lesser
and with the greater of the potentials at the step's two ends. The lower bound may never pass an earlier
upper one by more than `TOLERANCE`.
"""

import math
from typing import NamedTuple

import numpy as np
import pybullet as p

import pybullet_hydro as hydro
from pybullet_hydro.forces.radiation.layout import SLOW_MOMENTUM, SLOW_TWIST
from pybullet_hydro.forces.radiation.memory import RadiationRow
from pybullet_hydro.forces.wave_damping.memory import MemoryRow

G = 9.81
# Of the most kinetic energy since the bodies were last disturbed. A substep spans up to 0.4 rad of any
# oscillation, and the second-order error that the bounds leave out is then 0.4^2 / 4 of its energy.
TOLERANCE = 0.04
_MISSED = 0.2  # A turn [rad] that gives a plate, which moved edge-on, that share of a broadside's energy.
_HAIR = 1e-4  # For bodies at rest: the work of lifting them by this share of their size.


class Potential(NamedTuple):
    least: float
    most: float


class Ledger:
    """For one body, or for several that lines join."""

    def __init__(self, world, members):
        self.world, self.members = world, members
        self.floor = _HAIR * G * world.size * sum(each.mass for each in members)
        self.ceiling, self.peak, self.before = math.inf, 0.0, None
        self.compared, self.is_cut_short = 0, False

    def open(self):
        """Call before a step that is to be judged."""
        self.before = self.potential()

    def close(self, *, restart=False):
        """Call after it. Return the gain over what is tolerated: more than 1 is a failure."""
        before, after, kinetic = self.before, self.potential(), sum(map(self._kinetic, self.members))
        if self.is_cut_short:  # The engine's velocities are not for this pose. A gain will show later.
            self.ceiling = math.inf if restart else self.ceiling
            return 0.0
        self.peak = max(self.peak, kinetic)
        gain = 0.0 if restart else kinetic + min(before.least, after.least) - self.ceiling
        upper = kinetic + max(before.most, after.most)
        self.compared += not restart and self.ceiling < math.inf
        if restart or self.ceiling == math.inf:
            self.ceiling = upper
        elif not any(each.radiates for each in self.members):  # Waves give back some of what they took.
            self.ceiling = min(self.ceiling, upper)
        return gain / (TOLERANCE * self.peak + self.floor)

    def potential(self):
        world, total, elastic, self.is_cut_short = self.world, 0.0, 0.0, False
        water, up = world.sim.waters[0], "xyz".index(world.up)
        for member in self.members:
            report = world.sim.report(member.body)
            self.is_cut_short |= not {"speed_limit", "landing"}.isdisjoint(report.guards)
            self.is_cut_short |= member.turn_missed() > _MISSED
            if report.volume > 0.0:
                total += water.density * G * report.volume * (water.surface - report.center_of_buoyancy[up])
            least, most = member.seals.moments()
            total, elastic = total + water.density * G * least, elastic + water.density * G * (most - least)
            elastic += memory_energy(member.tables) + water.density * steady_wave_energy(member.tables)
            poses = member.poses()
            total += G * sum(mass * pose[0][up] for mass, pose in zip(member.masses, poses, strict=True))
            for handle in member.handles:
                if isinstance(handle.device, hydro.Ballast):
                    total += G * self._flood(handle) * member.point(handle.link, handle.device.position)[up]
                elif isinstance(handle.device, hydro.Mooring):
                    hanging, stretched = line_potentials(handle)
                    total, elastic = total + hanging, elastic + stretched
        # A line too stiff for the step gives more than its own stiffness would let it.
        return Potential(total, total + elastic + world.joins.stored_energy())

    def _flood(self, tank):
        return (
            self.world.sim.waters[0].density * tank.device.volume * tank._mounted.tables.row["actuation"][0]
        )

    def _kinetic(self, member):
        """The velocities are the engine's: after substeps PyBullet holds only their mean."""
        tables, poses = member.tables, member.poses()
        twists = member.twists()
        own = []
        energy = 0.0
        for mass, inertia, pose, twist in zip(member.masses, member.inertias, poses, twists, strict=True):
            own.append((twist.reshape(2, 3) @ np.reshape(p.getMatrixFromQuaternion(pose[1]), (3, 3))).ravel())
            energy += 0.5 * (mass * twist[:3] @ twist[:3] + inertia @ own[-1][3:] ** 2)
        for part in tables.parts[: tables.stepped]:
            if part["was_wet"]:
                twist = own[part["link"]] @ part["from_link"][:6, :6]
                energy += 0.5 * twist @ part["previous_added_mass"][:6, :6] @ twist
        for handle in member.handles:
            if isinstance(handle.device, hydro.Ballast):
                link = handle.link + 1
                arm = member.point(handle.link, handle.device.position) - poses[link][0]
                velocity = twists[link][:3] + np.cross(twists[link][3:], arm)
                energy += 0.5 * self._flood(handle) * velocity @ velocity
            elif isinstance(handle.device, hydro.Mooring):
                energy += line_kinetic_energy(handle)
            elif isinstance(handle.device, hydro.Drivetrain):
                readouts = handle.readouts
                for name, part in handle.device.parts.items():
                    if getattr(part, "inertia", None):
                        energy += 0.5 * part.inertia * readouts[f"{name}.speed"] ** 2
        return energy


def _model_rows(tables, kind, record):
    models = [model for plan in tables.plans[: tables.stepped] for model in plan.settings.models]
    return tables.models.view(record.dtype)[: len(models)][[type(each) is kind for each in models]]


def memory_energy(tables):
    """Return the energy of the waves that a body has made, which they may yet give back."""
    rows = _model_rows(tables, hydro.WaveDamping, MemoryRow)
    return 0.5 * float(np.sum(rows["rate"] ** 2 + rows["offset"] ** 2))


def steady_wave_energy(tables):
    """Return that of `Radiation`'s memory, which starts as if the hull had long moved so; over rho."""
    memories = _model_rows(tables, hydro.Radiation, RadiationRow)["memory"]
    return 0.5 * float(np.abs(np.sum(memories[:, SLOW_MOMENTUM] * memories[:, SLOW_TWIST])))


def line_potentials(handle):
    """Return the potentials of a line's weight and of its stretch. The surface must be level.

    A slack segment's spare length lies at whichever of its ends has the lower potential.
    """
    handle.points(2)  # Brings its ends up to date.
    line, nodes = handle._tables.line[0], handle._tables.nodes
    points, rest = nodes["point"].copy(), line["length"] * nodes["share"][1:]
    thickness, z = max(line["diameter"], 1e-3 * rest.mean()), points[:, 2]
    dry = np.maximum((z - nodes["surface"]) / thickness + 0.5, 0.0)
    above = thickness * np.where(dry < 1, dry**2 / 2, dry - 0.5)
    per_metre = line["weight"] * z + (line["dry_weight"] - line["weight"]) * above
    spare = np.maximum(rest - np.linalg.norm(np.diff(points, axis=0), axis=1), 0.0)
    hanging = rest @ (per_metre[1:] + per_metre[:-1]) / 2 - spare @ np.abs(np.diff(per_metre)) / 2
    # Between two bodies that move, each end of the line is on a spring.
    elastic = sum(
        abs(line[f"{end}_pull"] @ (points[index] - line[end])) for end, index in (("far", 0), ("near", -1))
    )
    stretch = np.maximum(np.linalg.norm(np.diff(points, axis=0), axis=1) - rest, 0.0)
    return hanging, elastic + 0.5 * line["stiffness"] * (stretch / rest) @ stretch


def line_kinetic_energy(handle):
    """With that of the water which it carries across itself."""
    line, nodes = handle._tables.line[0], handle._tables.nodes
    lengths = line["length"] * (nodes["share"] + np.roll(nodes["share"], -1)) / 2
    squared, along = (nodes["velocity"] ** 2).sum(axis=1), (nodes["velocity"] * nodes["tangent"]).sum(axis=1)
    return 0.5 * (line["mass"] * lengths @ squared + nodes["added_mass"] @ (squared - along**2))
