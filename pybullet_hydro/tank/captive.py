"""Captive tests: a hull is forced through each of its six motions, for its added mass and damping."""

import contextlib
import math
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pybullet as p
from numpy.typing import ArrayLike

from pybullet_hydro.bullet.shapes.spawn import spawn
from pybullet_hydro.control.arguments import ForceLike
from pybullet_hydro.control.controller import Controller
from pybullet_hydro.control.handles.carriage import MOTIONS
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import at_least, named_options, positive, vector
from pybullet_hydro.core.errors import HydroWarning, InputError
from pybullet_hydro.fluids.water import Water
from pybullet_hydro.forces.defaults import DEFAULT_FORCES
from pybullet_hydro.forces.radiation.settings import Radiation
from pybullet_hydro.geometry.hull import Hull, HullLike, as_hull
from pybullet_hydro.geometry.transform import Transform, quaternion_of
from pybullet_hydro.statics.own_axes import about_z, chosen_turn, in_words
from pybullet_hydro.tank import fitting, gazebo
from pybullet_hydro.tank.model import GRAVITY, MAX_TRIANGLES, Model, basin, in_own_axes, require_possible
from pybullet_hydro.tank.results import Column, Findings, Panes, as_matrix

_DRIFT = 0.35  # The default amplitude over the speed: 20 degrees, as in a ship's hardest turn.
_HOVERING = 0.1  # With no speed, the default amplitude's Froude number.
_SHARES = np.array([1, 2, 4, 8, 12, 16, 20, 24, 28, 32]) / 32  # Of the amplitude, each tested both ways.
_SURGE_RANGE = 0.3  # The speed is varied by this share.
_INSTANT = 1e-6  # Of the time to travel the hull's radius. A change so quick meets only inertia.
_NOT_DAMPING = ("buoyancy", "wave_pressure", "added_mass", "slamming")


@dataclass(frozen=True, kw_only=True, eq=False)
class Derivatives(Findings):
    """The water's force as -A acceleration - D v - Q (|v| * v).

    All is in the mesh's axes, about the centre of mass. The Coriolis and Munk terms follow from A, and are no
    part of D or Q.

    Attributes:
        speed: Ahead [m/s].
        depth: Of the centre of mass [m], or None afloat.
        center_of_mass: In the mesh's frame [m].
        added_mass, linear, quadratic: A, D and Q, 6 x 6, as `sim.add` and `Damping` take them.
        gazebo: The same as the tags of Gazebo's hydrodynamics plugin, about the mesh's origin.
        velocities: Those tested, a row for each motion in the hull's own axes [m/s or rad/s].
        resistances, fitted: The force or moment against each, as found and by D and Q [N or N m].
        errors: For each motion, the RMS of what D and Q miss of all six forces, over the RMS of those.
    """

    speed: float
    depth: float | None
    center_of_mass: Floats
    added_mass: Floats
    linear: Floats
    quadratic: Floats
    gazebo: dict[str, float]
    velocities: Floats
    resistances: Floats
    fitted: Floats
    errors: Floats
    turn: float = 0.0

    def gazebo_plugin(self, link_name: str = "base_link") -> str:
        """Return the plugin's element for an SDF model, whose link of that name has the mesh's frame."""
        return gazebo.plugin(self.gazebo, link_name)

    def __str__(self) -> str:
        place = "Afloat" if self.depth is None else f"{self.depth:g} m down"
        errors = ", ".join(f"{name} {error:.0%}" for name, error in zip(MOTIONS, self.errors, strict=True))
        axes = f"\n{in_words(self.turn)} The matrices keep the file's axes." if self.turn else ""
        return "\n\n".join(
            [
                f"{place} at {self.speed:g} m/s: force = -A acceleration - D v - Q (|v| * v)\n"
                "In SI units and radians, about the centre of mass. Rows are forces, and columns motions."
                + axes,
                as_matrix("Added mass, A", MOTIONS, self.added_mass),
                as_matrix("Linear damping, D", MOTIONS, self.linear),
                as_matrix("Quadratic damping, Q", MOTIONS, self.quadratic),
                f"RMS error of the fit: {errors}",
            ]
        )

    def _columns(self) -> list[Column]:
        return [
            Column(f"{name} {motion}", "", getattr(self, name)[:, index])
            for name in ("added_mass", "linear", "quadratic")
            for index, motion in enumerate(MOTIONS)
        ]

    def _grid(self) -> tuple[int, int]:
        return 2, 3

    def _draw(self, panes: Panes) -> None:
        for index, pane in enumerate(panes.ravel()):
            tested = self.velocities[index]
            scale, units = (1.0, ("m/s", "N")) if index < 3 else (math.degrees(1.0), ("deg/s", "N m"))
            pane.plot(scale * tested, self.resistances[index], "ko", markersize=3, label="tested")
            pane.plot(scale * tested, self.fitted[index], linewidth=1.0, label="D and Q")
            pane.set(xlabel=f"{MOTIONS[index]} [{units[0]}]", ylabel=f"resistance [{units[1]}]")
        panes[0, 0].legend(fontsize="small", frameon=False)


@named_options
def derivatives(
    hull: HullLike,
    *,
    mass: float,
    speed: float,
    center_of_mass: ArrayLike | None = None,
    depth: float | None = None,
    amplitude: float | None = None,
    inertia: ArrayLike | None = None,
    turn: float | None = None,
    forces: Iterable[ForceLike] | None = None,
    density: float = 1000.0,
    kinematic_viscosity: float = 1e-6,
) -> Derivatives:
    """Return a hull's added mass and damping, fitted about a steady motion ahead.

    Args:
        hull: It, `mass`, `center_of_mass` and `inertia` are as for `spawn`.
        speed: [m/s]; 0 for a vehicle that hovers.
        depth: Of the centre of mass, with the hull held upright [m]. By default it floats.
        amplitude: The greatest speed of the other motions, at the hull's ends for a rotation [m/s]. By
            default 0.35 of `speed`, or with none a Froude number of 0.1.
        forces: By default `DEFAULT_FORCES`.
        turn: As for `hydrostatics`; 0 to run along the mesh's +x. The matrices keep the mesh's axes.
    """
    mass, speed = positive("mass", mass), at_least("speed", speed, 0.0)
    water = Water(density=density, kinematic_viscosity=kinematic_viscosity)
    depth = None if depth is None else positive("depth", depth)
    forces = DEFAULT_FORCES if forces is None else tuple(forces) if isinstance(forces, Iterator) else forces
    if isinstance(forces, Iterable) and any(isinstance(each, Radiation) for each in forces):
        raise InputError("Radiation depends on the frequency, which a matrix cannot. Use DEFAULT_FORCES.")
    hull = as_hull(hull, max_triangles=MAX_TRIANGLES)
    turn = chosen_turn(hull._solid, turn)
    if turn:
        hull, center_of_mass, inertia = in_own_axes(hull, center_of_mass, inertia, turn)
    solid = hull._solid
    center = solid.centroid if center_of_mass is None else np.array(vector("center_of_mass", center_of_mass))
    pose = _pose(hull, mass, center, depth, water)
    radii = _radii(pose.points(solid.vertices), pose.points(center))
    if amplitude is None:
        amplitude = _DRIFT * speed or _HOVERING * math.sqrt(GRAVITY * 2.0 * radii.max())
    amplitudes = positive("amplitude", amplitude) / np.append(np.ones(3), radii)
    require_possible(max((1.0 + _SURGE_RANGE) * speed, amplitude))

    step = _INSTANT * radii.max() / max(speed, amplitude)
    with _captive(hull, (mass, center, inertia), pose, forces, water, step) as model:
        velocities, resistances, linear, quadratic = _damping(model, speed, amplitudes)
        added_mass = model.added_mass(speed, amplitudes)
    linear, quadratic = fitting.passive(linear), fitting.passive_quadratic(quadratic)
    errors = fitting.errors(velocities, resistances, (linear, quadratic), amplitudes)
    fitted = (np.diag(linear)[:, None] + np.diag(quadratic)[:, None] * np.abs(velocities)) * velocities
    to_own, center = np.kron(np.eye(2), about_z(turn)), center @ about_z(turn)
    if turn:  # Q turns exactly only by right angles, and a slight trim needs no turn.
        quadratic = fitting.passive_quadratic(to_own.T @ quadratic @ (np.abs(to_own) * to_own))
    to_tank = np.kron(np.eye(2), pose.rotation) @ to_own
    added_mass = fitting.passive(to_tank.T @ (0.5 * (added_mass + added_mass.T)) @ to_tank)
    linear = fitting.passive(to_tank.T @ linear @ to_tank)
    return Derivatives(
        turn=turn,
        speed=speed,
        depth=depth,
        center_of_mass=center,
        added_mass=added_mass,
        linear=linear,
        quadratic=quadratic,
        gazebo=gazebo.tags(added_mass, linear, quadratic, center),
        velocities=velocities,
        resistances=np.einsum("iki->ik", resistances).copy(),
        fitted=fitted,
        errors=errors,
    )


def _pose(hull: Hull, mass: float, center: Floats, depth: float | None, water: Water) -> Transform:
    """Return the mesh's frame in the tank's."""
    if depth is not None:
        if depth <= (least := hull._solid.vertices[:, 2].max() - center[2]):
            raise InputError(
                f"At a depth of {depth:g} m the hull breaks the surface. Give more than {least:.4g} m, or no "
                "depth to test it afloat."
            )
        return Transform(np.eye(3), (0.0, 0.0, -depth) - center)
    if mass >= (1.0 - 1e-9) * water.density * hull._solid.volume:
        raise InputError(
            f"With {mass:.6g} kg the hull does not float, as it displaces at most "
            f"{water.density * hull._solid.volume:.6g} kg. Give a depth at which to test it, or lighten it."
        )
    afloat = Model.of(hull, mass, center, None, (), (water.density, water.kinematic_viscosity)).afloat
    height = afloat.slicer.to_level(afloat.immersion, center)[2] - afloat.immersion.level
    return Transform(afloat.immersion.rotation, (0.0, 0.0, height) - afloat.immersion.rotation @ center)


def _radii(points: Floats, center: Floats) -> Floats:
    """Return how far the hull reaches from each axis through the centre, with its dry part pressed flat."""
    arms = np.minimum(points, (np.inf, np.inf, 0.0)) - center
    return np.sqrt(((arms**2).sum(axis=1)[:, None] - arms**2).max(axis=0))


class _Captive:
    """A hull that is given one velocity after another, always in the same pose. All is in the tank's axes."""

    def __init__(self, sim: Controller, body: int, step: float) -> None:
        self._sim, self._body, self._step = sim, body, step

    def resistance(self, twist: Floats) -> Floats:
        """Return minus the damping wrench, with the wake fully grown."""
        self._launch(twist)
        components = self._sim.report(self._body).components
        return -sum(
            (np.append(*each) for name, each in components.items() if name not in _NOT_DAMPING), np.zeros(6)
        )

    def added_mass(self, speed: float, amplitudes: Floats) -> Floats:
        steady, columns = speed * np.eye(6)[0], []
        self._launch(steady)
        carriage = self._sim.hold(self._body, velocity=steady[:3])
        for change in np.diag(1e-3 * amplitudes):
            for twist in (steady, steady + change):
                carriage.velocity, carriage.angular_velocity = twist[:3], twist[3:]
                self._sim.step()
            reaction = np.append(*self._sim.report(self._body).components["added_mass"])
            columns.append(-reaction * self._step / change.max())
        return np.transpose(columns)

    def _launch(self, twist: Floats) -> None:
        p.resetBaseVelocity(self._body, twist[:3].tolist(), twist[3:].tolist(), self._sim.client)


@contextlib.contextmanager
def _captive(
    hull: Hull,
    loading: tuple[float, Floats, ArrayLike | None],
    pose: Transform,
    forces: Iterable[ForceLike],
    water: Water,
    step: float,
) -> Iterator[_Captive]:
    mass, center, inertia = loading
    with basin(water, step) as sim, warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*will sink", HydroWarning)  # The carriage bears it.
        body = spawn(
            hull,
            mass=mass,
            center_of_mass=center,
            inertia=inertia,
            position=pose.offset,
            orientation=quaternion_of(pose.rotation),
            client=sim.client,
        )
        sim.add(body, forces=forces)
        yield _Captive(sim, body, step)


def _damping(model: _Captive, speed: float, amplitudes: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Return the velocities tested, the six resistances that each brings, and D and Q."""
    ahead, both_ways = speed * np.eye(6)[0], np.append(-_SHARES[::-1], _SHARES)
    velocities, resistances, columns = np.outer(amplitudes, both_ways), [], []
    for motion, unit in enumerate(np.eye(6)):
        if motion == 0 and speed > 0.0:
            velocities[0] = speed * (1.0 + _SURGE_RANGE * both_ways)
            found = np.array([model.resistance(each * unit) for each in velocities[0]])
            columns.append(fitting.surge_column(velocities[0], found, speed, model.resistance(ahead)))
        else:
            found = np.array([model.resistance(ahead + each * unit) for each in velocities[motion]])
            found = 0.5 * (found - found[::-1])  # D and Q can hold only what changes sign with the motion.
            half = slice(len(_SHARES), None)
            columns.append(fitting.lateral_column(motion, velocities[motion, half], found[half]))
        resistances.append(found)
    linear, quadratic = np.transpose(columns, (1, 2, 0))
    return velocities, np.array(resistances), linear, quadratic
