"""Make the manual's pictures, and its table of scenes: `python scripts/gallery.py [NAME ...]`.

With names, only those pictures are made again. A new scene gets its picture with no change here.
"""

import argparse
import contextlib
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pybullet as p
from manual_blocks import blocks_of
from tqdm import tqdm

import pybullet_hydro as hydro
from pybullet_hydro.cli.scenes import load_scene, scene_names, scene_summary, scene_view
from pybullet_hydro.core.files import write_atomically

DOCS = Path(__file__).resolve().parent.parent / "docs"
PICTURES = DOCS / "pictures"
MOMENTS = {
    "pool": 4.0,
    "glider": 12.0,
    "sailboat": 20.0,
    "rov": 48.0,
    "tether": 45.0,
    "salvage": 21.0,
}  # Seconds into the scene.
USUAL_MOMENT = 10.0
MARKS = {"waterline": True, "centers": True, "forces": True}

PAGE = DOCS / "use" / "vehicles.md"
START, END = "<!-- scripts/gallery.py writes from here -->", "<!-- to here -->"
VIEWS = {"marks": MARKS, "below": {"elevation": -0.2, "azimuth": -2.2}}


class Playing:
    def __init__(self, name: str) -> None:
        self.scene = load_scene(name)
        self.sim, self.bodies = self.scene.build()

    def run_until(self, time: float) -> None:
        while self.sim.time < time:
            self.scene.control(self.sim, self.bodies)
            p.stepSimulation()

    def camera(self, **options: Any) -> hydro.Camera:
        return hydro.Camera(self.sim, next(iter(self.bodies.values())), **scene_view(self.scene) | options)


@contextlib.contextmanager
def playing(name: str) -> Iterator[Playing]:
    p.connect(p.DIRECT)
    try:
        yield Playing(name)
    finally:
        p.disconnect()


def make_tutorial() -> None:
    """Its pictures are the very files that its code saves."""
    code = "".join(
        block.code for block in blocks_of(DOCS / "use" / "tutorial.md") if block.language == "python"
    )
    subprocess.run([sys.executable, "-c", code], cwd=PICTURES, check=True)


def make(name: str) -> None:
    with playing(name if name in scene_names() else "boat") as run:
        run.run_until(MOMENTS.get(name, USUAL_MOMENT))
        if name == "film":
            with run.camera(size=(512, 272)).record(PICTURES / "boat.gif", fps=12.5):
                run.run_until(run.sim.time + 4.8)
        else:
            run.camera(**VIEWS.get(name, {})).save(PICTURES / f"{name}.jpg")


def table(captions: dict[str, str]) -> str:
    cells = [f"![{name}](../pictures/{name}.jpg)<br>{caption}" for name, caption in captions.items()]
    cells += [""] * (len(cells) % 2)
    rows = [f"| {left} | {right} |" for left, right in zip(cells[::2], cells[1::2], strict=True)]
    return "\n".join(["| | |", "|---|---|", *rows])


def main() -> None:
    known = [*scene_names(), *VIEWS, "tutorial", "film"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(known))
    names = parser.parse_args().names or known
    if unknown := sorted(set(names) - set(known)):
        parser.error(f"there is no picture called {unknown[0]}; there are {', '.join(known)}")
    PICTURES.mkdir(exist_ok=True)
    for name in tqdm(names, disable=None):
        if name == "tutorial":
            make_tutorial()
        else:
            make(name)
    scenes = {name: f"`{name}`: {scene_summary(name)}" for name in scene_names()}
    text = PAGE.read_text("utf-8")
    before, after = text.partition(START)[0], text.partition(END)[2]
    write_atomically(PAGE, (before + "\n\n".join([START, table(scenes), END]) + after).encode())


if __name__ == "__main__":
    main()
