"""The hull under test, and one run of it in a PyBullet client of its own."""

import contextlib
import copy
import importlib.util
import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import pybullet as p
from numpy.typing import ArrayLike

from pybullet_hydro.bullet.shapes.spawn import spawn
from pybullet_hydro.control.arguments import ForceLike
from pybullet_hydro.control.controller import Controller, attach
from pybullet_hydro.control.handles.carriage import MOTIONS, Carriage, free_motions
from pybullet_hydro.core import limits
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import finite_array, positive, vector
from pybullet_hydro.core.errors import InputError, warn
from pybullet_hydro.core.extras import install_hint
from pybullet_hydro.engine.coupling.bullet_limits import SPEED_CAP
from pybullet_hydro.fluids.water import Water
from pybullet_hydro.fluids.waves.waves import Waves
from pybullet_hydro.forces import defaults
from pybullet_hydro.geometry.hull import Hull, HullLike, as_hull
from pybullet_hydro.geometry.transform import Transform, quaternion_of
from pybullet_hydro.statics.attitude import heel_and_trim, rotation_for
from pybullet_hydro.statics.equilibrium import Afloat
from pybullet_hydro.statics.loading import put_afloat
from pybullet_hydro.statics.own_axes import about_z, chosen_turn, turned

GRAVITY = 9.81
MAX_TRIANGLES = 5000  # One body can afford more than the usual, and a small GM needs them.
_NEUTRAL = (
    2e-3  # A metacentric height under this share of the size may be only that of a round hull's facets.
)
_LEANING = math.radians(20.0)


@dataclass(frozen=True, eq=False)
class Model:
    """A loaded hull at its equilibrium. The tank's x is its heading, and z = 0 the still surface."""

    hull: Hull
    mass: float
    inertia: ArrayLike | None
    forces: Iterable[ForceLike]
    density: float
    viscosity: float
    afloat: Afloat
    turn: float = 0.0  # About z, from the mesh's axes to those of `hull` [rad].

    @classmethod
    def of(
        cls,
        hull: HullLike,
        mass: float,
        center: ArrayLike | None,
        inertia: ArrayLike | None,
        forces: Iterable[ForceLike],
        water: tuple[float, float],
        turn: float | None = 0.0,
    ) -> "Model":
        mass, density = positive("mass", mass), positive("density", water[0])
        viscosity = positive("kinematic_viscosity", water[1])
        hull = as_hull(hull, max_triangles=MAX_TRIANGLES)
        turn = chosen_turn(hull._solid, turn)
        if turn:
            hull, center, inertia = in_own_axes(hull, center, inertia, turn)
        afloat = put_afloat(hull, waterline=None, mass=mass, center_of_mass=center, density=density)
        if not afloat.immersion.waterplane_area:
            raise InputError(
                f"With {mass:.6g} kg the hull is wholly under water. Lighten it, so that it floats."
            )
        heel, trim = heel_and_trim(afloat.immersion.rotation)
        if max(abs(heel), abs(trim)) > _LEANING:
            warn(
                f"The hull floats at {math.degrees(heel):.0f} degrees of heel and {math.degrees(trim):.0f} "
                "of trim, and is tested so. If it should be upright, check its centre of mass and up axis."
            )
        forces = tuple(forces) if isinstance(forces, Iterator) else forces
        return cls(hull, mass, inertia, forces, density, viscosity, afloat, turn)

    @property
    def length(self) -> float:
        """Of the waterline along x, or of all that is under water if a spar or a bulb makes that longer."""
        slicer, immersion = self.afloat.slicer, self.afloat.immersion
        waterline = float(immersion.waterline_extents[0])
        points = slicer.to_level(immersion, slicer.solid.vertices)
        wet = float(np.ptp(points[points[:, 2] <= immersion.level, 0]))
        return wet if wet > 1.25 * waterline else waterline

    @property
    def draft(self) -> float:
        return self.afloat.immersion.level - self.afloat.immersion.lowest

    @property
    def freeboard(self) -> float:
        slicer, immersion = self.afloat.slicer, self.afloat.immersion
        top = slicer.to_level(immersion, slicer.solid.vertices)[:, 2].max() - immersion.level
        return min(float(top), self.afloat.rim_height)

    def dry_period(self, motion: str) -> float:
        """Return the period of heave, roll or pitch with no added mass; infinite if nothing restores it."""
        immersion = self.afloat.immersion
        if motion == "heave":
            return math.tau * math.sqrt(immersion.volume / (GRAVITY * immersion.waterplane_area))
        axis = MOTIONS.index(motion) - 3
        height = self.afloat.metacentric_heights[axis, axis]
        if height < _NEUTRAL * immersion.waterline_extents[1 - axis]:
            return math.inf
        return math.tau * math.sqrt(self.squared_gyradius(axis) / (GRAVITY * height))

    def squared_gyradius(self, axis: int) -> float:
        """About one of the tank's axes."""
        covariance, along = self.afloat.slicer.solid.covariance, self.afloat.immersion.rotation[axis]
        gyration = np.trace(covariance) - np.diag(covariance)
        if self.inertia is not None:
            gyration = np.asarray(self.inertia, np.float64) / self.mass
        return float(along @ (np.diag(gyration) if gyration.ndim == 1 else gyration) @ along)

    @property
    def shortest_period(self) -> float:
        return min(self.dry_period(motion) for motion in ("heave", "roll", "pitch"))

    def check(self) -> None:
        """Take one step, which refuses bad settings, and fills the caches that other processes then share."""
        with self.launched(1e-3 * self.dry_period("heave")) as run:
            run.advance(1)
        unit = math.sqrt(self.afloat.slicer.size / GRAVITY)
        for motion in ("heave", "roll", "pitch"):
            if (period := self.dry_period(motion)) < math.inf:
                limits.NATURAL_PERIOD.check(f"The period of {motion}, over sqrt(size / g),", period / unit)

    @contextlib.contextmanager
    def launched(
        self, step: float, *, free: tuple[str, ...] = MOTIONS, speed: float = 0.0, sea: Waves | None = None
    ) -> Iterator["Run"]:
        with basin(Water(sea or 0.0, density=self.density, kinematic_viscosity=self.viscosity), step) as sim:
            yield Run(self, sim, free, speed)


@contextlib.contextmanager
def basin(water: Water, step: float) -> Iterator[Controller]:
    client = p.connect(p.DIRECT)
    try:
        p.setGravity(0, 0, -GRAVITY, client)
        p.setTimeStep(step, client)
        with attach(water, client=client) as sim:
            yield sim
    finally:
        p.disconnect(client)


class Run:
    """A model on the carriage, with its centre of mass over the origin."""

    def __init__(self, model: Model, sim: Controller, free: tuple[str, ...], speed: float) -> None:
        self.sim, self._afloat, immersion = sim, model.afloat, model.afloat.immersion
        center = model.afloat.center_of_mass
        self._height = model.afloat.slicer.to_level(immersion, center)[2] - immersion.level
        self.body = spawn(
            model.hull,
            mass=model.mass,
            center_of_mass=center,
            inertia=model.inertia,
            position=(0.0, 0.0, self._height) - immersion.rotation @ center,
            orientation=quaternion_of(immersion.rotation),
            client=sim.client,
        )
        self._rest = Transform.of(*p.getBasePositionAndOrientation(self.body, sim.client)).rotation
        sim.add(self.body, forces=model.forces)
        self.carriage: Carriage | None = None
        if len(free) < len(MOTIONS):
            self.carriage = sim.hold(self.body, free=free, velocity=(speed, 0.0, 0.0))

    @property
    def resistance(self) -> float:
        return 0.0 if self.carriage is None else float(self.carriage.force[0])

    def gather_way(self, speed: float, steps: int) -> None:
        """Bring the carriage smoothly from rest to a speed."""
        assert self.carriage is not None
        for share in np.sin(np.linspace(0.0, 0.5 * math.pi, steps)) ** 2:
            self.carriage.velocity = (share * speed, 0.0, 0.0)
            self.advance(1)

    def displace(self, motion: str, offset: float, *, may_heave: bool) -> None:
        """Lift it from where it lies, or incline it there at the same displacement."""
        client, now = self.sim.client, self.motions()
        # Not its own velocity: after a reset, even a trace of one would have a fully grown wake.
        speed = 0.0 if self.carriage is None else self.carriage.velocity[0]
        now[MOTIONS.index(motion)] += offset
        if motion != "heave" and may_heave:
            slicer, rest = self._afloat.slicer, self._afloat.immersion
            turn = rotation_for(*(offset * (motion == each) for each in ("roll", "pitch")))
            inclined = slicer.at_volume(turn @ rest.rotation, rest.volume)
            now[2] += (
                slicer.to_level(inclined, self._afloat.center_of_mass)[2] - inclined.level - self._height
            )
        orientation = quaternion_of(rotation_for(now[3], now[4]) @ self._rest).tolist()
        p.resetBasePositionAndOrientation(self.body, (0.0, 0.0, self._height + now[2]), orientation, client)
        p.resetBaseVelocity(self.body, (speed, 0.0, 0.0), (0.0, 0.0, 0.0), client)

    def advance(self, steps: int) -> None:
        for _ in range(steps):
            p.stepSimulation(self.sim.client)

    def motions(self) -> Floats:
        """Return how far the centre of mass has moved from rest, then roll, pitch and yaw."""
        (x, y, z), orientation = p.getBasePositionAndOrientation(self.body, self.sim.client)
        turn = np.reshape(p.getMatrixFromQuaternion(orientation), (3, 3)) @ self._rest.T
        return np.array([x, y, z - self._height, *heel_and_trim(turn), math.atan2(turn[1, 0], turn[0, 0])])


def in_own_axes(
    hull: Hull, center: ArrayLike | None, inertia: ArrayLike | None, turn: float
) -> tuple[Hull, ArrayLike | None, ArrayLike | None]:
    """Return the hull, its centre of mass and its inertia, all turned about z."""
    hull, rotation = copy.copy(hull), about_z(turn)
    hull._solid = turned(hull._solid, turn)
    if center is not None:
        center = rotation @ vector("center_of_mass", center)
    # `spawn` refuses an inertia of any other shape.
    if inertia is not None and (given := finite_array("inertia", inertia)).shape in ((3,), (3, 3)):
        inertia = rotation @ (np.diag(given) if given.ndim == 1 else given) @ rotation.T
    return hull, center, inertia


def require_possible(speed: float) -> None:
    if speed >= SPEED_CAP:
        raise InputError(
            f"PyBullet moves nothing at {SPEED_CAP:g} m/s or more. Give less than {speed:.4g} m/s."
        )


def chosen_motions(free: Iterable[str] | None, default: tuple[str, ...], speed: float) -> tuple[str, ...]:
    """Return the free motions in order. A carriage that moves must hold the surge."""
    if free is None:
        return tuple(each for each in default if each != "surge" or not speed)
    chosen = tuple(each for each, is_free in zip(MOTIONS, free_motions(free), strict=True) if is_free)
    if speed and "surge" in chosen:
        raise InputError("A hull that is free in surge cannot be towed. Leave surge out of the free motions.")
    return chosen


def chosen_forces(forces: Iterable[ForceLike] | None) -> Iterable[ForceLike]:
    """Return by default the tank's models, as far as they are installed."""
    if forces is not None:
        return forces
    if importlib.util.find_spec("capytaine") is None:
        warn(
            "Capytaine is missing, so the default forces stand in for the tank's, and are less accurate in "
            f"waves. {install_hint('tank')}"
        )
        return defaults.DEFAULT_FORCES
    return defaults.TANK_FORCES
