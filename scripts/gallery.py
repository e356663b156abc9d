"""Make docs/gallery.md and the pictures in docs/pictures: `python scripts/gallery.py [NAME ...]`.

With names, only those pictures are made again. A new scene gets its picture with no change here.
"""

import argparse
import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pybullet as p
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

PAGE = """# Gallery

`python scripts/gallery.py` makes this page and its pictures, with no window, by a [`Camera`](pictures.md).
`pybullet-hydro demo NAME --video NAME.mp4` films a scene, and `--gui` shows it live.

![The launch, driving into a sea](pictures/boat.gif)

## Scenes

| | |
|---|---|
{scenes}

## Seeing what the water does

| | |
|---|---|
{views}

The first 20 s of `boat`, as a [`Recorder`](measuring/recording.md) plots them:

![Pose, velocity, forces and devices over time](pictures/record.png)
"""
VIEWS = {
    "marks": "The waterline, the centres and an arrow for each force: `--marks`.",
    "below": "From under the water: `Camera(sim, elevation=-0.2)`.",
}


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


def make(name: str) -> None:
    with playing(name if name in scene_names() else "boat") as run:
        if name == "record":
            record = hydro.Recorder(run.sim, run.bodies, interval=0.025)
            run.run_until(20.0)
            record.plot(PICTURES / "record.png")
            return
        run.run_until(MOMENTS.get(name, USUAL_MOMENT))
        if name == "film":
            with run.camera(size=(512, 272)).record(PICTURES / "boat.gif", fps=12.5):
                run.run_until(run.sim.time + 4.8)
        else:
            options = {"marks": MARKS, "below": {"elevation": -0.2, "azimuth": -2.2}}.get(name, {})
            run.camera(**options).save(PICTURES / f"{name}.jpg")


def table(captions: dict[str, str]) -> str:
    cells = [f"![{name}](pictures/{name}.jpg)<br>{caption}" for name, caption in captions.items()]
    cells += [""] * (len(cells) % 2)
    return "\n".join(f"| {left} | {right} |" for left, right in zip(cells[::2], cells[1::2], strict=True))


def main() -> None:
    known = [*scene_names(), *VIEWS, "record", "film"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(known))
    names = parser.parse_args().names or known
    if unknown := sorted(set(names) - set(known)):
        parser.error(f"there is no picture called {unknown[0]}; there are {', '.join(known)}")
    PICTURES.mkdir(exist_ok=True)
    for name in tqdm(names, disable=None):
        make(name)
    scenes = {name: f"`{name}`: {scene_summary(name)}" for name in scene_names()}
    write_atomically(DOCS / "gallery.md", PAGE.format(scenes=table(scenes), views=table(VIEWS)).encode())


if __name__ == "__main__":
    main()
