import ctypes
import json
import os
import subprocess
import sys

import numpy as np
import pytest
from soaking.runs import open_clients, run_world

import pybullet_hydro as hydro
from pybullet_hydro.core.compiler import build, sources, targets, units
from pybullet_hydro.core.compiler.features import Feature
from pybullet_hydro.engine.run import run

# A jointed body falls into waves over brine, in a wind. The panel solve is too slow uncompiled, so a
# sphere's added mass stands in for it.
SCRIPT = """
import json, numpy as np, pybullet as p, pybullet_hydro as hydro
from pybullet_hydro.engine.packing import hull_mesh
from rig import Tank
hull_mesh.added_mass = lambda solid: np.diag([0.5, 0.6, 0.7, 1e-3, 2e-3, 3e-3]) * solid.volume
waters = hydro.Water(hydro.Waves.jonswap(0.1, 5, components=16)), hydro.Water(-0.03, density=1100)
water = Tank(*waters, air=hydro.Air(wind=(5, 0, 0)))
box = water.shape(p.GEOM_BOX, halfExtents=(0.2, 0.1, 0.06))
link = (2, box, -1, p.JOINT_REVOLUTE, (0, 1, 0), (0.5, 0, 0), (0, 0, 0))
body = water.jointed((3, box), [link], (0, 0, 0.02))
for device in (
    hydro.Thruster(position=(0, 0, -0.1), direction=(1, 0, 0), max_thrust=5),
    hydro.Ballast(position=(0.1, 0, 0), volume=1e-4, rate=1),
    hydro.Mooring(anchor=(0, 0, -1), length=1.02, weight=1, stiffness=1e3),
):
    water.sim.mount(body, device)
water.sim.commands = 1
water.launch(body, (1, 0.3, -0.4), (1, 2, 0.5))
water.run(3 * water.dt)
print(json.dumps([*water.velocity(body), *water.spin(body)]))
"""


def motion_and_remarks(**variables):
    environment = os.environ | variables | {"PYTHONPATH": os.pathsep.join(sys.path)}
    done = subprocess.run([sys.executable, "-c", SCRIPT], env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1]), done.stderr


def test_kernels_give_the_same_motion_uncompiled_and_the_compile_command_leaves_none_to_compile():
    build.fill_cache()
    (compiled, said), (plain, _) = motion_and_remarks(), motion_and_remarks(NUMBA_DISABLE_JIT="1")
    np.testing.assert_allclose(compiled, plain, rtol=1e-7)
    assert "compiling" not in said


def stale_after_an_edit_to(module):
    """Return the names of the units whose cache would move."""
    found = build.all_targets()
    return {
        each.name
        for each in found
        if f"pybullet_hydro.{module}" in sources.dependencies(each.module, targets.interface_of)[0]
    }


@pytest.mark.parametrize(
    ("module", "stale"),
    [
        ("devices.thruster", {"command_thruster", "apply_thruster"}),
        ("devices.foil", {"command_foil", "apply_foil"}),
        ("devices.ballast", {"command_ballast", "apply_ballast"}),
        ("forces.friction", {"friction", "creep_and_roll"}),
    ],
)
def test_an_edit_to_a_device_or_a_force_compiles_its_own_units_alone(module, stale):
    assert stale_after_an_edit_to(module) == stale


def test_the_hash_of_each_unit_covers_every_kernel_that_is_compiled_into_it():
    for target in build.all_targets():
        hashed = sources.dependencies(target.module, targets.interface_of)[0]
        assert {each.__module__ for each in target.reach[0]} <= set(hashed), target.name
    assert len(stale_after_an_edit_to("core.compiler.calls")) == len(build.all_targets())


def test_a_box_in_calm_water_needs_no_unit_for_waves_joints_or_devices():
    needed = build.needed_by(frozenset([targets.TARGETS[run]]), Feature.NONE)
    assert not [each.name for each in needed if "waves" in each.module or "devices" in each.module]
    assert {"integrate", "sum_layers"} <= {each.name for each in needed}
    assert "shoot" not in {each.name for each in needed}


def test_a_world_loads_beforehand_every_unit_that_it_calls(monkeypatch):
    """Otherwise that one would be compiled alone, in the middle of a step, where Ctrl-C cannot be handled."""
    build.fill_cache()
    every = [each for each in build.all_targets() if isinstance(each, units.Unit)]
    missed, prepared = set(), {}

    def spy(unit):
        def call(frame):
            missed.add(unit.name)
            unit._compiled.ctypes(frame)

        return type(unit._stand_in)(call)

    def load_only(wanted):
        for unit in every:
            unit._pointer.value = (
                unit._compiled.address if unit in wanted else ctypes.cast(spies[unit], ctypes.c_void_p).value
            )

    def prepare(function, features, slots=()):
        roots = [targets.TARGETS[function], *(units._by_slot[slot] for slot in slots if slot)]
        prepared[function] = set(build.needed_by(frozenset(roots), features))
        load_only(set().union(*prepared.values()))

    spies = {unit: spy(unit) for unit in every}
    monkeypatch.setattr("pybullet_hydro.engine.packing.world.prepare", prepare)
    try:
        with open_clients() as sims:
            for seed in range(25):
                run_world(seed, sims, ("box", "ball", "paddler"))
    finally:
        load_only(every)
    assert missed == set()


def test_a_kernel_with_the_wrong_parameters_is_refused_when_it_is_mounted(tank, monkeypatch):
    water, kernels = tank(), hydro.Ballast._kernels
    monkeypatch.setattr(hydro.Ballast, "_kernels", lambda self: type(kernels(self))(*kernels(self)[::-1]))
    with pytest.raises(TypeError, match="apply_ballast must have the parameters"):
        water.sim.mount(water.barge(), hydro.Ballast(position=(0, 0, 0), volume=1, rate=1))
