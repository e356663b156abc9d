import json
import os
import subprocess
import sys

import numpy as np

from pybullet_hydro.core.compiler import jit
from pybullet_hydro.engine.run import run

# A jointed body falls into waves over brine, in a wind. The panel solve is too slow uncompiled, so a
# sphere's added mass stands in for it.
SCRIPT = """
import json, numpy as np, pybullet as p, pybullet_hydro as hydro
from pybullet_hydro.engine.packing import hull_mesh
from pybullet_hydro.engine import step
from rig import Tank
hull_mesh.added_mass = lambda solid: np.diag([0.5, 0.6, 0.7, 1e-3, 2e-3, 3e-3]) * solid.volume
waters = hydro.Water(hydro.Waves.jonswap(0.1, 5, components=16)), hydro.Water(-0.03, density=1100)
water = Tank(*waters, air=hydro.Air(wind=(5, 0, 0)))
box = water.shape(p.GEOM_BOX, halfExtents=(0.2, 0.1, 0.06))
link = (2, box, -1, p.JOINT_REVOLUTE, (0, 1, 0), (0.5, 0, 0), (0, 0, 0))
body = water.jointed((3, box), [link], (0, 0, 0.02))
water.launch(body, (1, 0.3, -0.4), (1, 2, 0.5))
water.run(3 * water.dt)
hits = sum(step.run.stats.cache_hits.values()) if hasattr(step.run, "stats") else None
print(json.dumps([[*water.velocity(body), *water.spin(body)], hits]))
"""


def motion_and_cache_hits(**variables):
    environment = os.environ | variables | {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run([sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def test_kernels_give_the_same_motion_uncompiled_and_a_second_process_finds_them_cached(tank):
    water = tank()
    water.barge()
    water.run(water.dt)
    (compiled, hits), (plain, _) = motion_and_cache_hits(), motion_and_cache_hits(NUMBA_DISABLE_JIT="1")
    np.testing.assert_allclose(compiled, plain, rtol=1e-7)
    assert hits == 1
    assert len(run.signatures) == 1
    assert run.is_announced


def test_an_edit_to_any_source_of_a_kernel_moves_its_cache(monkeypatch):
    before, read = jit.source_digest("pybullet_hydro.engine.step"), jit._read_module
    assert before in run.stats.cache_path
    for edited in ("core.simd.lanes", "forces.friction", "fluids.layout", "wetting.clip"):
        monkeypatch.setattr(
            jit, "_read_module", lambda name, e=edited: (read(name)[0] + b"#" * (name == e), read(name)[1])
        )
        assert jit.source_digest("pybullet_hydro.engine.step") != before
