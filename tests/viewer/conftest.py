import pytest
from visitor import Visitor

import pybullet_hydro as hydro


@pytest.fixture
def watch(tank):
    """Open a viewer on a free port, with a visitor. Both are closed after the test, before any tank."""
    opened = []

    def make(sim, *, reads=True, **options):
        opened.append(viewer := hydro.Viewer(sim, port=0, **options))
        opened.append(visitor := Visitor(viewer, reads=reads))
        return viewer, visitor

    yield make
    for each in reversed(opened):
        each.close()
