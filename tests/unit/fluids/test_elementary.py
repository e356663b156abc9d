import numpy as np

from pybullet_hydro.core.compiler.units import entry
from pybullet_hydro.core.simd.elementary import cos_turns, rough_exp2, rough_log, rough_sin_cos_turns
from pybullet_hydro.core.simd.lanes import LANES, load, store

COUNT = 40_000


@entry
def evaluate(turns, exponents, values, out):
    for row in range(COUNT // LANES):
        sin, cos = rough_sin_cos_turns(load(turns, row))
        store(out[0], row, cos_turns(load(turns, row)))
        store(out[1], row, sin)
        store(out[2], row, cos)
        store(out[3], row, rough_exp2(load(exponents, row)))
        store(out[4], row, rough_log(load(values, row)))


def test_polynomials_meet_their_stated_accuracy():
    turns = np.append(np.linspace(-2, 2, COUNT // 2), np.linspace(1e6, 1e6 + 1, COUNT // 2))
    exponents, values = np.linspace(-100, 100, COUNT), np.logspace(-8, 8, COUNT)
    out = np.empty((5, COUNT))

    evaluate(turns, exponents, values, out)

    angles = 2 * np.pi * (turns % 1.0)
    np.testing.assert_allclose(out[0], np.cos(angles), rtol=0, atol=2e-10)
    np.testing.assert_allclose(out[1], np.sin(angles), rtol=0, atol=7e-6)
    np.testing.assert_allclose(out[2], np.cos(angles), rtol=0, atol=1e-6)
    np.testing.assert_allclose(out[3], np.exp2(exponents), rtol=4e-6)
    np.testing.assert_allclose(out[4], np.log(values), rtol=2e-5)
