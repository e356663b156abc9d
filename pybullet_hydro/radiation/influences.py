"""The one file that imports Capytaine: it gives the influence of each panel on every other."""

import contextlib
import functools
import logging
from collections.abc import Iterator
from types import ModuleType
from typing import TYPE_CHECKING

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.errors import HydroError
from pybullet_hydro.core.extras import install_hint
from pybullet_hydro.radiation.incident import Complex
from pybullet_hydro.radiation.panels import mirrored

if TYPE_CHECKING:
    from capytaine import Delhommeau, Mesh

# A twentieth of the work of Capytaine's own table, which takes half a minute.
_TABLE = {"tabulation_nr": 324, "tabulation_nz": 124, "tabulation_nb_integration_points": 251}
_TRIES = 4  # In finite depth Capytaine fits a series at random points, and now and then fails.


class Unsolvable(Exception):
    """A hull has no panel solution. The message gives the reason, worded to follow the hull's name."""


def influences(
    both_meshes: tuple["Mesh", "Mesh"], depth: float, wavenumber: float
) -> tuple[Complex, Complex]:
    """Return the matrices of sources and of dipoles."""
    green_function = _green_function()
    for _ in range(_TRIES):
        with contextlib.suppress(
            _capytaine().green_functions.abstract_green_function.GreenFunctionEvaluationError
        ):
            return green_function.evaluate(
                *both_meshes,
                free_surface=0.0,
                water_depth=depth,
                wavenumber=wavenumber,
                adjoint_double_layer=False,
            )
    raise Unsolvable(f"has no Green function in Capytaine at kh = {wavenumber * depth:.3g}")


def meshes(hull: Floats, lid: Floats, mirrors: list[int]) -> tuple["Mesh", "Mesh"]:
    """Return Capytaine's meshes of all the panels, and of those that are no mirror image."""
    mesh = _capytaine().Mesh

    def made(reflections: list[int]) -> "Mesh":
        triangles, squares = (
            np.split(mirrored(each, reflections), 2 ** len(reflections)) for each in (hull, lid)
        )
        corners = np.concatenate(
            [part for a, b in zip(triangles, squares, strict=True) for part in (a[:, [0, 1, 2, 2]], b)]
        )
        faces = np.arange(4 * len(corners)).reshape(-1, 4)
        faces[:, 3] -= (corners[:, 2] == corners[:, 3]).all(axis=1)
        return mesh(corners.reshape(-1, 3), faces, auto_clean=False, auto_check=False)

    return made(mirrors), made([])


def _capytaine() -> ModuleType:
    try:
        import capytaine
    except ImportError as error:
        raise HydroError(f"Radiation needs Capytaine to solve a new hull. {install_hint('tank')}") from error
    return capytaine


@functools.cache
def _green_function() -> "Delhommeau":
    return _capytaine().Delhommeau(**_TABLE, tabulation_cache_dir=None)


@contextlib.contextmanager
def quietly() -> Iterator[None]:
    """Silence Capytaine's progress log, and undo the changes that importing it makes to the root logger."""
    root, own = logging.getLogger(), logging.getLogger("capytaine")
    handlers, levels = root.handlers[:], (root.level, own.level)
    own.setLevel(logging.ERROR)
    try:
        yield
    finally:
        root.handlers[:] = handlers
        root.setLevel(levels[0])
        own.setLevel(levels[1])
