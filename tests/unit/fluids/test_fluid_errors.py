"""Bad settings are refused when they are built, by name."""

import dataclasses

import numpy as np
import pytest

from pybullet_hydro.core.errors import HydroError
from pybullet_hydro.fluids.air import Air
from pybullet_hydro.fluids.currents import CurrentGrid, CurrentProfile
from pybullet_hydro.fluids.heightfield import Heightfield
from pybullet_hydro.fluids.mesh_surface import MeshSurface
from pybullet_hydro.fluids.plane import Plane
from pybullet_hydro.fluids.tables import pack
from pybullet_hydro.fluids.water import Water
from pybullet_hydro.fluids.waves.waves import Waves

FLAT, WALL = np.zeros((2, 2)), [(0, 0, 0), (1, 0, 0), (0, 0, 1)]
REFUSED = [
    # A 4 s wave is 24.98 m long, and breaks at a seventh of that. In 1 m of water, at 0.78 m.
    (lambda: Waves.regular(3.6, 4.0), "break.*deep water is 3.55 m"),
    (lambda: Waves.regular(0.8, 10.0, depth=1.0), "break.*1 m of water is 0.78 m"),
    (lambda: Waves.regular(2.0, 4.0) + Waves.regular(2.0, 4.1), "break"),
    (lambda: Waves.jonswap(4.0, 4.0), "significant height 4 m.*break"),
    (lambda: Waves.jonswap(2.0, 12.0, depth=3.0), "break.*deepen"),
    (lambda: Waves.from_spectrum([0.5, 1.0], [2.0, 2.0]), "break"),
    (lambda: Waves.regular(1.0, -4.0), "period must be greater than zero"),
    (lambda: Waves.regular(-1.0, 4.0), "height"),
    (lambda: Waves.regular(1.0, 4.0, depth=-np.inf), "depth"),
    (lambda: Waves.regular(1.0, 4.0, ramp=-1), "ramp"),
    (lambda: Waves.regular(1.0, 4.0, gravity=-9.81), "gravity"),
    (lambda: Waves.regular(1.0, 4.0, dirction=1), "Did you mean 'direction'"),
    (lambda: Waves.jonswap(1.0, np.nan), "peak_period"),
    (lambda: Waves.jonswap(1.0, 6.0, gamma=0.5), "gamma"),
    (lambda: Waves.jonswap(1.0, 6.0, components=0), "components"),
    (lambda: Waves.jonswap(1.0, 6.0, spreading=-1), "spreading"),
    (lambda: Waves.jonswap(1.0, 6.0, seed=0.5), "seed"),
    (lambda: Waves.from_spectrum([0.1, 0.2], [1.0]), "one density for each"),
    (lambda: Waves.from_spectrum([0.2, 0.1], [1.0, 1.0]), "rise"),
    (lambda: Waves.from_spectrum([0.1, 0.2], [1.0, -1.0]), "negative"),
    (lambda: Waves.regular(1.0, 8.0) + Waves.regular(1.0, 8.0, depth=9), "same depth"),
    (lambda: Heightfield([[0, 0], [0]], spacing=1), "equal length"),
    (lambda: Heightfield([[0, 0], [0, np.nan]], spacing=1), "NaN"),
    (lambda: Heightfield([0, 0], spacing=1), "2 x 2"),
    (lambda: Heightfield(FLAT, spacing=0), "spacing"),
    (lambda: Plane((0, 0, 0), (0, 0, 0)), "normal"),
    (lambda: Water(Plane((0, 0, 0), (0, 1, 0))), "point up"),
    (lambda: Water(Plane((0, 0, 0), (0, 0, -1))), "point up"),
    (lambda: MeshSurface(3), "takes a path"),
    (lambda: MeshSurface("missing.obj"), "missing.obj"),
    (lambda: MeshSurface((WALL, [(0, 1, 3)])), "from 0 to 2"),
    (lambda: MeshSurface((np.full((3, 3), np.nan), [(0, 1, 2)])), "NaN"),
    (lambda: Water(MeshSurface((WALL, [(0, 1, 2)]))), "covers no area"),
    (lambda: CurrentProfile([0, -5], np.zeros((2, 3))), "downward"),
    (lambda: CurrentProfile([0, 5], [1, 0]), "three velocity components"),
    (lambda: CurrentGrid(np.zeros((2, 2, 2)), spacing=1), "shape"),
    (lambda: Water(FLAT), "Heightfield"),
    (lambda: Water(np.nan), "surface"),
    (lambda: Water(density=0), "density"),
    (lambda: Water(current=(1, 0)), "current.*3 numbers"),
    (lambda: Water(up="x"), "up"),
    (lambda: Water(bounds=((0, 0, 0), (1, -1, 1))), "low less than high"),
    (lambda: Water(bounds=((0, 0, 0), (1, 1, 1))), "floor"),
    (lambda: Water(Heightfield(FLAT, spacing=1), bounds=((2, 0, -1), (3, 1, 1))), "beside"),
    (lambda: Water(densty=1025), "Did you mean 'density'"),
    (lambda: Water().height((0, 0), 0), r"\(\.\.\., 3\)"),
    (lambda: Water().height(np.zeros((4, 3)), [0, 1]), "broadcasts"),
    (lambda: Water().velocity((0, 0, 0), np.nan), "time"),
    (lambda: pack([Water()], "y"), 'up="y"'),
    (lambda: Air(wind=5), "wind"),
    (lambda: Air(wind=(5, 0, 0), gustiness=10), "share of the mean"),
    (lambda: Air(wind=(5, 0, 0), reference_height=2), "roughness"),
]


@pytest.mark.parametrize(("build", "complaint"), REFUSED, ids=[complaint for _, complaint in REFUSED])
def test_bad_input_is_refused_with_its_cause(build, complaint):
    with pytest.raises(HydroError, match=complaint):
        build()


def test_steep_but_possible_waves_are_accepted():
    possible = [Waves.regular(3.5, 4.0), Waves.regular(0.75, 10.0, depth=1.0), Waves.jonswap(0.5, 2.0)]
    possible += [Waves.jonswap(4.0, 7.0, seed=seed, gamma=1.0, depth=10.0) for seed in range(20)]

    assert all(np.isfinite(pack([Water(waves)], "z")[1]).all() for waves in possible)


def test_settings_cannot_be_changed_behind_the_kernels_back():
    water = Water(Heightfield(FLAT, spacing=1))

    with pytest.raises(dataclasses.FrozenInstanceError):
        water.density = 5.0
    with pytest.raises(ValueError, match="read-only"):
        water.surface.heights[0, 0] = 1.0
    assert dataclasses.replace(water, surface=2.0).height((9, 9, 0)) == 2.0
