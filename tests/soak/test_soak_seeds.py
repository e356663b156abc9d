"""Worlds that the soak has failed on: a few of each kind. `PYBULLET_HYDRO_LONG=1` replays them all."""

import os

import pytest
from soaking import runs

pytestmark = pytest.mark.filterwarnings("ignore::pybullet_hydro.core.errors.HydroWarning")

KINDS = {
    "a line, with numSubSteps": (1470, 196, 260, 1845, 3016, 3631, 4475, 4577, 4971),
    "a line on a light link or a tiny body": (893, 290, 2381, 2890, 2925, 3231),
    "a line in moving water": (2380,),
    "a fast spin, with numSubSteps": (640, 1517, 3160, 3309),
    "numSubSteps at the speed limit": (7069, 3840),
    "motors on light links": (467, 505, 4212),
    "a contact, where PyBullet's pose is not ours": (4950,),
    "a stopped screw on a light link": (6751,),
    "a light base at the speed limit": (8309,),
    "a line between free bodies, with numSubSteps": (8921,),
    "a jointed robot on a carriage": (5167, 8601, 9865),
    "free links that whirl in the air, on a carriage": (9210,),
    "sunk across the surface's edge": (4696,),
}
EACH = None if os.environ.get("PYBULLET_HYDRO_LONG") else 1


@pytest.fixture(scope="module")
def sims():
    with runs.open_clients() as made:
        yield made


@pytest.mark.parametrize(("kind", "seed"), [(kind, seed) for kind in KINDS for seed in KINDS[kind][:EACH]])
def test_a_world_stays_finite_and_gains_no_energy(sims, kind, seed):
    assert runs.run_world(seed, sims, may_join=False, may_swim=False)[1] is None


@pytest.mark.parametrize("seed", [216, 546, 795, 820, 1250, 1332, 1396, 1566, 9210])
def test_a_world_with_contacts_or_constraints_does_too(sims, seed):
    assert runs.run_world(seed, sims, may_swim=False)[1] is None


@pytest.mark.parametrize(
    ("kind", "seed"),
    [
        ("only a flat bottom is wet", 3216),
        ("a tiny swimmer whirls on a line", 3420),
        ("a report at a blunt entry", 3540),
        ("a link whirls in and out of its hull", 4456),
        ("a deep link moves within another", 11055),
        ("a load and its carrier change places", 10113),
        ("a plate flutters on a constraint", 20212),
        ("a braked fish hangs by its tail", 30012),
        ("a hull's steady waves give their energy back", 31582),
        ("a ship on a constraint, at a very short step", 52389),
        ("its own waves push a moored hull", 4666),
    ],
)
def test_so_does_one_of_all_kinds(sims, kind, seed):
    assert runs.run_world(seed, sims)[1] is None
