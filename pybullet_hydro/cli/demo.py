"""`pybullet-hydro demo`: run one of the scenes, and say what became of its bodies."""

import argparse
import functools
import inspect
import math
import time
from types import SimpleNamespace
from typing import Any

from pybullet_hydro.cli import options
from pybullet_hydro.cli.output import Result, figure
from pybullet_hydro.cli.scenes import FOLDER, load_scene, scene_names, scene_path, scene_summary, scene_view
from pybullet_hydro.cli.session import connection
from pybullet_hydro.core.errors import InputError

NAME = "demo"
SUMMARY = "Run a scene, headless, in a window or in a browser."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    choice = parser.add_mutually_exclusive_group(required=True)
    names = scene_names()
    choice.add_argument("name", nargs="?", choices=names, metavar="NAME", help=", ".join(names))
    choice.add_argument("--list", action="store_true", help="describe the scenes, and say where they are")
    options.add_seconds(parser, "how long to simulate (default: the scene's own)")
    options.add_waves(parser, "in place of the scene's own; an HS of 0 is calm")
    options.add_watching(parser)


def run(arguments: argparse.Namespace) -> Result:
    is_watched = options.is_watched(arguments)
    if arguments.list:
        if is_watched or arguments.seconds or arguments.waves:
            raise InputError("--list runs nothing, so it takes no other option but --json. Name a scene.")
        return _listing()
    with connection(gui=arguments.gui, size=arguments.size):
        from pybullet_hydro.cli.output_options import watched
        from pybullet_hydro.cli.playback import play, step_scene

        scene = load_scene(arguments.name)
        sim, bodies = scene.build(**_sea(scene, arguments))
        seconds = arguments.seconds or scene.SECONDS
        step = functools.partial(step_scene, scene, sim, bodies)
        with watched(arguments, sim, bodies, seconds, scene_view(scene), step):
            started = time.perf_counter()
            seconds, tracks = play(scene, sim, bodies, seconds, gui=arguments.gui)
            took = time.perf_counter() - started
    data = {"scene": arguments.name, "seconds": seconds, "bodies": tracks}
    heading = f"{scene_summary(arguments.name)} Simulated {seconds:.4g} s in {took:.1f} s."
    return Result(
        data,
        "\n".join(
            [
                heading,
                "",
                *_table(tracks),
                "",
                f"Script: {scene_path(arguments.name)}",
                *options.written(arguments),
            ]
        ),
    )


def _listing() -> Result:
    scenes = {name: scene_summary(name) for name in scene_names()}
    lines = [f"{name:<{max(map(len, scenes)) + 2}}{summary}" for name, summary in scenes.items()]
    data = {"scenes": scenes, "folder": str(FOLDER)}
    return Result(data, "\n".join([*lines, "", f"The scripts, to copy, are in {FOLDER}"]))


def _sea(scene: SimpleNamespace, arguments: argparse.Namespace) -> dict[str, float]:
    if arguments.waves is None:
        return {}
    if "wave_height" not in inspect.signature(scene.build).parameters:
        raise InputError(f"The {arguments.name} has a surface of its own, with no waves. Leave out --waves.")
    return dict(zip(("wave_height", "wave_period"), arguments.waves, strict=True))


def _table(tracks: dict[str, dict[str, Any]]) -> list[str]:
    titles = ("Went [m]", "Speed [m/s]", "Height [m]", "Tilted [deg]")
    rows = [f"{'':<12}" + "".join(f"{title:>14}" for title in titles) + "  Ends"]
    for name, track in tracks.items():
        lengths = track["distance"], track["mean_speed"], track["position"][2]
        cells = [*(figure(each, 1.0, digits=3) for each in lengths), f"{math.degrees(track['max_tilt']):.0f}"]
        rows.append(f"{name:<12}" + "".join(f"{cell:>14}" for cell in cells) + f"  {track['state']}")
    return rows
