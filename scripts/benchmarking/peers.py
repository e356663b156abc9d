"""Other programs' work on the same balls, in turns with our whole step. Each result is checked first."""

import contextlib
import json
import math
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import trimesh

from benchmarking.tables import at_least, micros, print_table
from benchmarking.timing import Loop, batch_size, in_turns
from benchmarking.worlds import CALM, HEIGHT, RADIUS, Case, icosphere, spheres, with_water
from pybullet_hydro.core.cache.location import cache_root

XDYN_LIMIT = 20
_GRAVITY, _SPEED = 9.81, 0.3
_BLUNT_DRAG = (
    0.5  # MuJoCo's default. Its drag on a ball is this times density, frontal area and speed squared.
)
_DOWN = np.array([0.0, 0.0, -1.0])
_DRAFT = RADIUS - HEIGHT
_CAP_VOLUME = math.pi * _DRAFT**2 * (RADIUS - _DRAFT / 3)
_FACETS = 0.015  # The 1,280 triangles hold 0.9% less than their sphere.


def _require(what: str, found: float, expected: float, tolerance: float) -> None:
    if not math.isclose(found, expected, rel_tol=tolerance):
        raise RuntimeError(f"{what} is {found:.6g}, not {expected:.6g}, so its time would mean nothing.")


def _python_with(module: str, pythons: Sequence[str]) -> str | None:
    probe = f"import importlib.util, sys; sys.exit(importlib.util.find_spec({module!r}) is None)"
    for python in pythons:
        with contextlib.suppress(FileNotFoundError):
            if subprocess.run([python, "-I", "-c", probe]).returncode == 0:
                return python
    return None


@contextlib.contextmanager
def _worker(python: str, *request: Any) -> Iterator[tuple[Loop, str, float]]:
    """Yield a peer's loop, its version and its force. A batch includes one exchange over the pipes."""
    words = [python, "-I", str(Path(__file__).with_name("peer_worker.py"))]
    with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:

        def ask(question: Any) -> str:
            print(json.dumps(question), file=process.stdin, flush=True)
            if not (answer := process.stdout.readline()):
                raise RuntimeError(f"{request[0]} stopped in {python}; its error is above.")
            return answer

        yield Loop(ask), *json.loads(ask(request))


def _row(name: str, work: str, peer: Loop, ours: Case, rounds: int, limit: float | None = None) -> list[str]:
    with with_water(ours) as step:
        loops = [peer, step]
        theirs, own = (cost.wall for cost in in_turns(loops, list(map(batch_size, loops)), rounds))
    return [name, work, micros(theirs), micros(own), f"{theirs / own:.3g}", at_least(theirs / own, limit)]


def _xdyn(python: str, rounds: int) -> Iterator[list[str]]:
    request = "lxdyn", icosphere(3).triangles.tolist(), HEIGHT, CALM.density, _GRAVITY
    with _worker(python, *request) as (loop, version, force):
        _require("xdyn's buoyancy", force, CALM.density * _GRAVITY * _CAP_VOLUME, _FACETS)
        work = (
            "Clips 1,280 triangles at a calm surface and sums their still pressure; no other force, no step"
        )
        yield _row(
            f"xdyn {version}, fast nonlinear hydrostatics",
            work,
            loop,
            Case(spheres(1, 3)),
            rounds,
            XDYN_LIMIT,
        )


def _trimesh(rounds: int) -> Iterator[list[str]]:
    mesh = icosphere(3)

    def cut() -> tuple[np.ndarray, ...]:
        return trimesh.intersections.slice_faces_plane(mesh.vertices, mesh.faces, _DOWN, HEIGHT * _DOWN)

    def run(calls: int) -> None:
        for _ in range(calls):
            cut()

    _require("trimesh's wet area", trimesh.Trimesh(*cut()[:2]).area, 2 * math.pi * RADIUS * _DRAFT, _FACETS)
    work = "Cuts the same triangles at a plane into a new mesh; no force"
    yield _row(f"trimesh {trimesh.__version__}, slice", work, Loop(run), Case(spheres(1, 3)), rounds)


def _mujoco(python: str, rounds: int) -> Iterator[list[str]]:
    for count, subdivisions, work in (
        (1, 3, "A whole step of 1 ball, with drag and lift in closed form; no mesh, surface or buoyancy"),
        (100, 2, "The same for 100 balls; ours have 320 triangles each"),
    ):
        with _worker(python, "mujoco", count, RADIUS, CALM.density, _SPEED) as (loop, version, force):
            _require(
                "MuJoCo's drag", force, _BLUNT_DRAG * CALM.density * math.pi * (RADIUS * _SPEED) ** 2, 1e-6
            )
            yield _row(
                f"MuJoCo {version}, ellipsoid model", work, loop, Case(spheres(count, subdivisions)), rounds
            )


def run(rounds: int, pythons: Sequence[str] = ()) -> None:
    home = cache_root() / "peers"
    pythons = [*pythons, str(home / "bin" / "python"), sys.executable]
    xdyn, mujoco = _python_with("xdyn", pythons), _python_with("mujoco", pythons)
    print_table(
        ["Peer", "What it computes", "Its time", "Our whole step", "Its time over ours", "At least"],
        [
            *(_xdyn(xdyn, rounds) if xdyn else ()),
            *_trimesh(rounds),
            *(_mujoco(mujoco, rounds) if mujoco else ()),
        ],
    )
    if absent := [name for name, python in (("lxdyn", xdyn), ("mujoco", mujoco)) if not python]:
        print(
            f"Skipped, as not installed: {', '.join(absent)}. lxdyn needs Linux and Python 3.10. To install:"
        )
        print(f'    python3.10 -m venv "{home}" && "{home}/bin/pip" install {" ".join(absent)}\n')
