"""A box or a prism takes short cuts to its tables. A hair's taper closes them, and must change nothing."""

import numpy as np
import pytest

from pybullet_hydro.forces.form.sizes import members
from pybullet_hydro.forces.roll import table as roll
from pybullet_hydro.forces.wave_resistance.profiles import CELLS, Profiles
from pybullet_hydro.forces.wave_resistance.table import wave_table
from pybullet_hydro.geometry import primitives
from pybullet_hydro.geometry.solid import Solid

BOXES = [primitives.box(sides) for sides in [(1.1, 0.9, 0.7), (3.0, 0.7, 0.3), (3.0, 2.0, 0.05)]]


def tapered(solid):
    x, y, z = solid.vertices.T
    return Solid(solid.vertices * (1.0 + 1e-6 * np.column_stack([y, z, x])), solid.faces)


@pytest.mark.parametrize("prism", [*BOXES, primitives.cylinder(0.2, 3.0)])
def test_one_cell_along_a_prism_gives_the_waves_of_many(prism):
    assert [len(Profiles(each).widths[2]) for each in (prism, tapered(prism))] == [1, CELLS]
    np.testing.assert_allclose(wave_table(prism), wave_table(tapered(prism)), rtol=0.005, atol=1e-4)


@pytest.mark.parametrize("box", BOXES)
def test_a_boxs_members_are_those_that_rays_find(box):
    pieces = box.triangles.mean(axis=1), box.area_vectors, np.abs(box.area_vectors).argmax(axis=1)
    assert box.is_box and not tapered(box).is_box
    np.testing.assert_allclose(members(box, *pieces), members(tapered(box), *pieces), rtol=1e-4)


@pytest.mark.parametrize("box", BOXES)
def test_a_boxs_roll_is_that_of_its_cut_sections_taken_one_course_at_a_time(box, monkeypatch):
    quick = roll._table(box)
    monkeypatch.setattr(roll, "_FEW_EDGES", 0)
    monkeypatch.setattr(Solid, "is_box", property(lambda _: False))
    np.testing.assert_allclose(quick, roll._table(box), rtol=1e-6, atol=1e-12)
