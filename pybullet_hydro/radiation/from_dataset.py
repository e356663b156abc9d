"""Makes a solution from the user's own data set."""

import math

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.errors import warn
from pybullet_hydro.core.matrices import twist_transform
from pybullet_hydro.engine.packing.hull_mesh import HullSurface
from pybullet_hydro.forces.radiation.dataset import Dataset
from pybullet_hydro.geometry.transform import Transform
from pybullet_hydro.radiation.incident import Complex, Incident
from pybullet_hydro.radiation.panels import Panels, lay_panels, level_frame
from pybullet_hydro.radiation.probe import Probe, fitted_motion
from pybullet_hydro.radiation.solution import COMPASS, Solution, Waterline, unit_hull
from pybullet_hydro.radiation.state_space_fit import fit_memory

_REACH = math.radians(45.0)  # A heading of the data set says nothing of waves farther from it.


def adopted(
    data: Dataset, surface: HullSurface, waterline: Waterline, link_frame: Transform, center: Floats
) -> Solution:
    """Return the data set as a `Solution`. `link_frame` and `center` (of mass) are in the hull's frame."""
    from scipy.interpolate import CubicSpline

    up, axes = np.array(waterline.up), link_frame.rotation
    if up @ axes[:, 2] < math.cos(math.radians(10.0)):
        warn(
            "Radiation: the hull does not float with its link frame's z upward, as a dataset is taken to. "
            "Give waterline= to use the dataset with the hull upright."
        )
    origin = link_frame.offset + (waterline.level - up @ link_frame.offset) * up
    ahead = axes[:, 0] if abs(up @ axes[:, 0]) < 0.9 else axes[:, 2]
    abeam = np.cross(up, ahead) / np.linalg.norm(np.cross(up, ahead))
    theirs = Transform(np.column_stack([np.cross(abeam, up), abeam, up]), origin)
    wet, size = unit_hull(surface.in_own_frame(surface.hull), theirs)
    middle = wet.centroid * (1.0, 1.0, 0.0)
    frame = theirs.after(Transform(np.eye(3), size * middle))
    panels = Panels(lay_panels(wet.transformed(np.eye(3), -middle), [])[0])
    probe, depth = Probe(surface, frame), data.depth / size

    pivot = (theirs.inverse().points(center) if data.center is None else data.center) / size - middle
    to_theirs = twist_transform(np.eye(3), pivot)
    units = np.repeat([size, 1.0], 3)
    to_hull = np.linalg.inv(twist_transform(*frame)) * units
    from_theirs = np.linalg.inv(to_theirs)
    own = from_theirs.T @ to_hull.T @ probe.added_mass @ to_hull @ from_theirs / size**5
    known = np.outer(data.motions, data.motions)
    filler = own * np.outer(~data.motions, ~data.motions)  # Missing motions keep the engine's added mass.

    def converted(mass: Complex | Floats) -> Complex:
        return to_theirs.T @ (mass * np.outer(units, units) / size**5 * known + filler) @ to_theirs

    frequencies, masses = data.frequencies * math.sqrt(size), converted(data.masses)
    memory = fit_memory(frequencies, masses, None if data.limit is None else converted(data.limit).real)
    if not memory.follows(frequencies, masses):
        warn(
            "Radiation: no motion that only loses energy has the dataset's added mass and damping, so it is "
            "followed loosely. Look for negative damping, or for irregular frequencies, which a lid removes."
        )

    inertia = to_hull.T @ probe.surface_inertia @ to_hull / size**2
    remainders = np.zeros((len(frequencies), len(COMPASS), 6), complex)
    headings, forces = _with_mirror_images(data, 1 in level_frame(wet)[2] and abs(middle[1]) < 0.01)
    for index, frequency in enumerate(frequencies if len(headings) else ()):
        waves = Incident(panels, frequency, depth, headings)
        shift = np.exp(-1j * waves.wavenumber * (middle[0] * np.cos(headings) + middle[1] * np.sin(headings)))
        momentum = 1j / frequency * forces[index] * units / size**3 * shift[:, None]
        carried = fitted_motion(panels, waves, inertia) @ memory.at(frequencies[index : index + 1])[0]
        remainders[index] = (
            _spread(headings) @ ((momentum - carried @ from_theirs) * data.motions) @ to_theirs
        )
    curve = CubicSpline(np.append(0.0, frequencies), np.concatenate([0.0 * remainders[:1], remainders]))

    def scattered(waves: Incident, water: Complex, met: Floats) -> Complex:
        return np.repeat(curve(waves.frequency)[:, None], len(met), axis=1)

    return Solution(frame, size, depth, panels, memory, frequencies, scattered)


def _with_mirror_images(data: Dataset, is_symmetric: bool) -> tuple[Floats, Complex]:
    """Return headings and forces, mirrored for a symmetric hull, whose data often cover one side only."""
    images = (-data.headings % math.tau).round(9)
    gaps = np.abs((images[:, None] - data.headings + math.pi) % math.tau - math.pi)
    new = (gaps > 1e-3).all(axis=1) & is_symmetric
    forces = data.diffraction[:, new] * (1.0, -1.0, 1.0, -1.0, 1.0, -1.0)
    return np.append(data.headings, images[new]), np.concatenate([data.diffraction, forces], axis=1)


def _spread(headings: Floats) -> Floats:
    """Return the weights that interpolate from these headings to those of `COMPASS`."""
    ahead = (headings - COMPASS[:, None] + 1e-9) % math.tau
    behind, rows = math.tau - ahead, np.arange(len(COMPASS))
    span = np.minimum(ahead.min(axis=1) + behind.min(axis=1), 2.0 * _REACH)
    weights = np.zeros(ahead.shape)
    for gaps in (ahead, behind):
        weights[rows, gaps.argmin(axis=1)] += np.maximum(1.0 - gaps.min(axis=1) / span, 0.0)
    return weights
