"""`pybullet-hydro samples`: copy the files that the manual's examples use."""

import argparse
from pathlib import Path

from pybullet_hydro.cli.output import Result
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.core.files import write_atomically

NAME = "samples"
SUMMARY = "Copy a sample hull, a Gazebo vehicle and a plain PyBullet script into a folder."

FOLDER = Path(__file__).parent / "files"
_SAMPLES = {
    "launch.stl": "A 6 m motor boat, to float with --mass 2200 --center-of-mass -0.3 0 0.5",
    "rov.sdf": "A small underwater vehicle with Gazebo's tags, trimmed for sea water",
    "duck.py": "A PyBullet script that knows nothing of water, for `run`",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "folder", nargs="?", default=".", metavar="FOLDER", help="where they go (default: here)"
    )


def run(arguments: argparse.Namespace) -> Result:
    folder = Path(arguments.folder).expanduser()
    contents = {folder / name: (FOLDER / name).read_bytes() for name in _SAMPLES}
    for path, content in contents.items():
        if path.exists() and path.read_bytes() != content:
            raise InputError(
                f'"{path}" exists and is not the sample, so nothing was copied. Move it, or name another '
                "folder: pybullet-hydro samples FOLDER."
            )
    folder.mkdir(parents=True, exist_ok=True)
    for path, content in contents.items():
        write_atomically(path, content)
    lines = [f"{path}: {_SAMPLES[path.name]}." for path in contents]
    return Result({"files": [str(path) for path in contents]}, "\n".join(lines))
