import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import pybullet_hydro
from pybullet_hydro.core.arrays import Vector
from pybullet_hydro.core.compiler.records import Record, row_cast, state, stored_columns, table
from pybullet_hydro.core.compiler.units import entry
from pybullet_hydro.core.matrices import Column


class Shared(Record, size=256):
    flag: bool
    count: int = state("number")
    wrench: Column


class Own(Shared):
    place: Vector = state("position")
    lanes: Column


as_own = row_cast(Own)


@entry
def fill(rows):
    own = as_own(rows[1])
    own.place[2] = own.count + 0.5


def test_a_subclass_keeps_its_parents_fields_in_place_and_rows_of_lanes_start_on_a_cache_line():
    assert all(Own.dtype.fields[name] == field for name, field in Shared.dtype.fields.items())
    rows = table(3, Own)
    assert rows.itemsize == 256
    assert [rows[name][1:].ctypes.data % 64 for name in ("wrench", "lanes")] == [0, 0]


def test_a_kernel_reads_a_shared_row_as_its_own_kind_and_the_state_has_its_stored_names():
    rows = table(2, Shared)
    rows["count"] = 7
    fill(rows)
    stored = stored_columns(rows, Own)
    assert list(stored) == ["number", "position"]
    np.testing.assert_array_equal(stored["position"], [(0, 0, 0), (0, 0, 7.5)])


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"count": float}, "must rename"),
        ({"size": float}, "must rename"),
        ({"name": str}, "cannot hold"),
        ({f"row_{k}": Column for k in range(4)}, "bytes of the 256"),
    ],
)
def test_a_record_that_kernels_could_not_use_is_refused(fields, message):
    with pytest.raises(TypeError, match=message):
        type("Bad", (Shared,), {"__annotations__": fields})


@pytest.mark.parametrize("names", [("number", "other"), ("twice", "twice")])
def test_two_fields_cannot_be_stored_under_one_name(names):
    fields = {"__annotations__": {"a": float, "b": float}, "a": state(names[0]), "b": state(names[1])}
    with pytest.raises(TypeError, match=f"already state..{names[0]}"):
        type("Bad", (Shared,), fields)


def test_mypy_catches_a_misspelt_field_and_takes_arrays_for_settings(tmp_path):
    (script := tmp_path / "misspelt.py").write_text(
        "from pybullet_hydro.core.compiler.records import Table\n"
        "from pybullet_hydro.fluids.layout import Fluid\n"
        "def weigh(fluids: Table[Fluid]) -> float:\n"
        "    return fluids[0].density + fluids[1].densty\n"
        "import numpy as np, pybullet_hydro as hydro\n"
        "from pybullet_hydro.envs import Mark, Sea\n"
        "x = np.ones(3)\n"
        "hydro.Thruster(position=x, direction=np.arange(3), max_thrust=1, steering_axis=x)\n"
        "hydro.Propeller(position=x, direction=x, diameter=1), hydro.Ballast(position=x, volume=1, rate=1)\n"
        "hydro.Foil(position=x, chord=1, span=1, chord_axis=x, span_axis=x), hydro.Drag(x), hydro.Lift(x)\n"
        "hydro.Mooring(anchor=x, fairlead=x, length=1, weight=1, stiffness=1)\n"
        "hydro.Allocator([], about=x).commands(x, x), Mark(x, x, color=x), Sea(wind=x[:2])\n"
    )
    words = [sys.executable, "-m", "mypy", script, "--cache-dir", tmp_path]
    done = subprocess.run(words, cwd=Path(pybullet_hydro.__file__).parents[1], capture_output=True, text=True)
    assert '"Fluid" has no attribute "densty"' in done.stdout and "Found 1 error" in done.stdout
