"""Solves a hull's flow at one node of the lattice, when it is first asked for, and keeps it."""

import hashlib
from typing import TYPE_CHECKING

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.cache.disk import cached_arrays
from pybullet_hydro.core.compiler.sources import method_digest
from pybullet_hydro.core.progress import progress
from pybullet_hydro.forces.wave_resistance.flow.dawson import Flow
from pybullet_hydro.forces.wave_resistance.flow.layout import FROUDES, SPEEDS, FlowRow, node_pose
from pybullet_hydro.forces.wave_resistance.flow.lines import Lines, lines_of
from pybullet_hydro.forces.wave_resistance.michell import Abreast, interference
from pybullet_hydro.geometry.manifolds import from_manifold, to_manifold
from pybullet_hydro.geometry.solid import Solid

if TYPE_CHECKING:
    from manifold3d import Manifold

_MOST_HULLS = 4  # More abreast, such as the logs of a raft, are left to the estimate.
_SLIGHT = 0.03  # A separate piece with under this share of the wet volume is a fitting, and makes no waves.
_ALIKE = 5e-4  # Of the length.
_UNRESOLVED = 3  # The waves of the speeds before this one are shorter than six panels.
# Linear theory knows no breaking. These bound its drag over q times the greatest section, which is about a
# bluff body's; and its lift and moment, over the buoyancy and that times the length.
_MOST_DRAG, _MOST_LIFT, _MOST_MOMENT = 0.6, 0.4, 0.1


class Flows:
    """The flows of a hull in its principal axes, beside the others in `surroundings` if there are any.

    They have no dimension, so hulls that differ only in scale share them.
    """

    def __init__(self, hull: Solid, surroundings: Solid | None = None) -> None:
        size = hull.volume ** (1.0 / 3.0)
        # Rounding decides which way a principal axis points, so turn the hull to a way that its mesh decides.
        first, second = (
            np.sign(each[np.abs(each) > 0.77 * np.abs(each).max()][0]) for each in hull.vertices.T[:2]
        )
        self._signs = np.array([first, second, first * second])
        self._solids = [
            Solid(np.round(each.vertices * (self._signs / size), 7) + 0.0, each.faces)
            for each in (hull, surroundings)
            if each
        ]
        keys = [method_digest(__name__), *(each.key for each in self._solids)]
        self._key = hashlib.sha256("".join(keys).encode()).hexdigest()
        self._nodes: dict[int, Floats] = {}  # A boat in waves asks for the same few in every other step.

    def supply(self, row: FlowRow) -> None:
        held, loads = row["held"], row["loads"]
        for slot, (key, old) in enumerate(zip(row["wanted"].tolist(), held.tolist(), strict=True)):
            if key and key != old:
                if key not in self._nodes:
                    self._nodes[key] = self.node(key)
                loads[slot], held[slot] = self._nodes[key], key
        row["wanted"], row["is_lacking"] = 0, False

    def node(self, key: int) -> Floats:
        """Return one slot of `FlowRow.loads`."""
        rotation, along, share = node_pose(key)
        rotation = rotation * self._signs
        name = f"{self._key} {(rotation.round(9) + 0.0).tolist()} {share:.9f}"
        return cached_arrays("hull-flow", name, lambda: {"loads": self._solve(rotation, along, share)})[
            "loads"
        ]

    def _solve(self, rotation: Floats, along: int, share: float) -> Floats:
        length, loads = np.ptp(self._solids[0].vertices[:, along]), np.zeros((SPEEDS, 4))
        pose = np.column_stack([rotation / length, np.zeros(3)])
        # None is kept: manifold3d reports any that is alive at exit as a leak, on stderr.
        posed = [to_manifold(each).transform(pose) for each in self._solids]
        if not posed[0].volume() > 0.0:
            return loads
        level = _level(posed[0], share)
        wet = [each.translate((0.0, 0.0, -level)).trim_by_plane((0.0, 0.0, -1.0), 0.0) for each in posed]
        hulls, fleet = _hulls_abreast(wet[0]), _hulls_abreast(wet[-1])
        if not 0 < len(hulls) <= _MOST_HULLS:
            return loads
        lines = [lines_of(hull) for hull in hulls]
        if (trust := min(each.trust for each in lines)) <= 0.0:
            return loads
        center, places = from_manifold(wet[0]).centroid, [from_manifold(each).centroid[1] for each in fleet]
        for hull, own, alone in zip(hulls, lines, _each_solved(hulls, lines), strict=True):
            box = hull.bounding_box()
            span = box[3] - box[0]
            abreast = tuple((y / span, each.volume()) for y, each in zip(places, fleet, strict=True))
            found = _bounded(alone, own, FROUDES / np.sqrt(span), abreast) * (span**2, span**2, span**3)
            found[:, 2] -= (box[3] - center[0]) * found[:, 1] - center[2] * found[:, 0]
            loads[:, :3] += found
        buoyancy = wet[0].volume() / np.maximum(FROUDES, FROUDES[1]) ** 2
        for column, most in ((1, _MOST_LIFT), (2, _MOST_MOMENT)):
            loads[:, column] = np.clip(loads[:, column], -most * buoyancy, most * buoyancy)
        loads[:, 2] -= center[0] * loads[:, 1]
        loads[:, :3] *= trust * length**3
        loads[:, 3] = trust
        return loads if np.isfinite(loads).all() else np.zeros_like(loads)


def _level(hull: "Manifold", share: float) -> float:
    """Return the height under which this share of the volume lies."""
    from scipy.optimize import brentq

    box, wanted = hull.bounding_box(), min(share, 0.98) * hull.volume()
    return brentq(
        lambda z: hull.trim_by_plane((0.0, 0.0, -1.0), -z).volume() - wanted,
        box[2],
        box[5],
        xtol=1e-3 * share * (box[5] - box[2]),
    )


def _hulls_abreast(wet: "Manifold") -> list["Manifold"]:
    """Return the hulls that have open water between them. Pieces in line, such as a rudder, are joined."""
    hulls: list[Manifold] = []
    pieces = [piece for piece in wet.decompose() if piece.volume() > _SLIGHT * wet.volume()]
    for piece in sorted(pieces, key=lambda each: each.bounding_box()[1]):
        if hulls and piece.bounding_box()[1] < hulls[-1].bounding_box()[4]:
            hulls[-1] += piece
        else:
            hulls.append(piece)
    return hulls


def _each_solved(hulls: list["Manifold"], lines: list[Lines]) -> list[Floats]:
    """Return each hull's `Flow.loads` at every speed, as if it were alone. Twins are solved once."""
    spans, found = [hull.bounding_box()[3] - hull.bounding_box()[0] for hull in hulls], list[Floats]()
    for own, span in zip(lines, spans, strict=True):
        is_twin = abs(span - spans[0]) < _ALIKE and np.abs(own.points - lines[0].points).max() < _ALIKE
        found.append(found[0] if found and is_twin else _solved(own, FROUDES / np.sqrt(span)))
    return found


def _bounded(loads: Floats, lines: Lines, froudes: Floats, abreast: Abreast) -> Floats:
    """Return drag, lift and moment, with the waves' drag changed by the hulls abreast, and bounded."""
    drag = np.maximum(loads[:, 0], 0.0)
    if len(abreast) > 1:
        drag[1:] *= _interfered(lines, froudes[1:], abreast)
    drag = np.minimum(drag, 0.5 * _MOST_DRAG * lines.areas.max())
    return np.column_stack([drag + loads[:, 3], loads[:, 1:3]])


def _solved(lines: Lines, froudes: Floats) -> Floats:
    with progress(len(froudes) - _UNRESOLVED, "speed", "Solving a hull's flow") as bar:
        flow = Flow(lines)
        solved = [flow.at_rest]
        for froude in froudes[_UNRESOLVED:].tolist():
            solved.append(flow.loads(froude))
            bar.update()
    loads = np.array(solved)
    slow = np.linspace(loads[0], loads[1], _UNRESOLVED, endpoint=False)
    return np.vstack([slow, loads[1:]])


def _interfered(lines: Lines, froudes: Floats, abreast: Abreast) -> Floats:
    """Return the energy of the waves of hulls abreast over that of the same hulls far apart.

    Only the share of that energy which runs in each direction matters, and thin-ship theory gives that.
    """
    step = 3.0 / 120
    angles, points = step * (np.arange(120) + 0.5), lines.points
    middles = 0.25 * (points[1:, 1:] + points[1:, :-1] + points[:-1, 1:] + points[:-1, :-1])
    first, second = points[1:, 1:] - points[:-1, :-1], points[1:, :-1] - points[:-1, 1:]
    sources, factors = np.cross(first, second)[..., 0], []
    for wavenumber in froudes**-2.0:
        along, decay = wavenumber * np.cosh(angles), wavenumber * np.cosh(angles) ** 2
        strips = (sources * np.exp(np.multiply.outer(decay, middles[..., 2]))).sum(axis=2)
        energy = decay * np.abs((strips * np.exp(1j * np.outer(along, middles[:, 0, 0]))).sum(axis=1)) ** 2
        fringes = interference(along * np.sinh(angles), wavenumber * np.cosh(2.0 * angles) * step, abreast)
        factors.append(np.average(fringes, weights=energy + 1e-300))
    return np.array(factors)
