"""Options that several sub-commands share."""

import argparse
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from pybullet_hydro.core import limits
from pybullet_hydro.core.checks import Limit, finite, positive
from pybullet_hydro.core.errors import HydroError, InputError, warn
from pybullet_hydro.core.extras import require
from pybullet_hydro.core.files import PLOT_FORMATS, writable_path
from pybullet_hydro.geometry.hull import Hull
from pybullet_hydro.geometry.solid import Solid

FRESH_WATER = 1000.0  # The very object that `--density` holds if it is not given.
FILE_HELP = "a URDF, xacro, SDF or MJCF model, or its folder; or a mesh"


def finite_number(text: str) -> float:
    """An argparse type."""
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise argparse.ArgumentTypeError(f"must be a finite number, not {text!r}")
    return _passed(finite, number)


def positive_number(text: str) -> float:
    """An argparse type."""
    number = finite_number(text)
    if number <= 0.0:
        raise argparse.ArgumentTypeError(f"must be greater than zero, not {text}")
    return _passed(positive, number)


def _positive_within(limit: Limit) -> Callable[[str], float]:
    """Return an argparse type."""
    return lambda text: _passed(limit.check, positive_number(text))


def _passed(check: Callable[[str, float], float], number: float) -> float:
    try:
        return check("it", number)
    except InputError as error:
        raise argparse.ArgumentTypeError(str(error).rstrip(".")) from None


def add_mesh_options(parser: argparse.ArgumentParser) -> None:
    """Add `--scale`, `--up` and `--open-top`, which `read_hull` applies."""
    parser.add_argument(
        "--scale",
        type=positive_number,
        default=1.0,
        help="metres per unit of the file: 0.001 for millimetres",
    )
    parser.add_argument(
        "--up",
        choices=("x", "y", "z"),
        type=str.lower,
        help="the file's up axis (default: its format's, else z)",
    )
    parser.add_argument(
        "--open-top", action="store_true", help="an open boat, which keeps water out up to its rim"
    )


def add_turn(parser: argparse.ArgumentParser) -> None:
    """Add `--turn`, which is typed in degrees and parsed to radians, or None."""
    parser.add_argument(
        "--turn",
        type=lambda text: math.radians(math.fmod(finite_number(text), 360.0)),
        metavar="DEG",
        help="about z, to bring its bow to +x: 90 for a bow along -y (default: found from its shape)",
    )


def read_hull(path: str, arguments: argparse.Namespace, *, max_triangles: int | None) -> Hull:
    if arguments.model or arguments.packages or arguments.argument or arguments.hydrodynamics != "auto":
        raise InputError(
            "--model, --packages, --argument and --hydrodynamics are for a model, not a mesh. Leave them out."
        )
    hull = Hull(
        path, scale=arguments.scale, up=arguments.up, open_top=arguments.open_top, max_triangles=max_triangles
    )
    check_center_of_mass(arguments, hull._solid)
    return hull


def add_model_options(parser: argparse.ArgumentParser) -> None:
    """Add the options of `load`."""
    group = parser.add_argument_group("a model")
    group.add_argument("--model", metavar="NAME", help="which to take, from a world that holds several")
    group.add_argument(
        "--packages",
        action="append",
        default=[],
        metavar="FOLDER",
        help="search it for the packages and models that the file names; may be repeated",
    )
    group.add_argument(
        "--argument",
        type=_assignment,
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="for xacro; likewise",
    )
    group.add_argument(
        "--hydrodynamics",
        choices=("auto", "collision", "visual"),
        default="auto",
        help="work from these shapes (default: the file's tags if it has any, else collision)",
    )


def _assignment(text: str) -> tuple[str, str]:
    name, sign, value = text.partition("=")
    if not (name and sign):
        raise argparse.ArgumentTypeError(f"must be NAME=VALUE, not {text!r}")
    return name.removesuffix(":"), value  # ROS writes name:=value.


def check_center_of_mass(arguments: argparse.Namespace, solid: Solid) -> None:
    """Warn of one that lies farther outside the hull than any mast or keel could put it."""
    if arguments.center_of_mass is None:
        return
    center, low, high = (
        np.array(arguments.center_of_mass),
        solid.vertices.min(axis=0),
        solid.vertices.max(axis=0),
    )
    size, distance = float((high - low).max()), math.dist(center, center.clip(low, high))
    if distance > 2.0 * size:
        warn(
            f"--center-of-mass lies {distance:.4g} m outside a hull that is {size:.4g} m long. It is in "
            "metres, whatever --scale is: if yours is in millimetres, divide it by 1000."
        )


def add_density(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--density",
        type=positive_number,
        default=FRESH_WATER,
        metavar="RHO",
        help="of the water, in kg/m^3 (default: what a model's tags state, else 1000; sea water is 1025)",
    )


def add_center_of_mass(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--center-of-mass",
        type=finite_number,
        nargs=3,
        metavar=("X", "Y", "Z"),
        help="in metres, in the scaled, Z-up frame (default: a model's own, or a mesh's centroid)",
    )


def add_seconds(parser: argparse.ArgumentParser, meaning: str) -> None:
    parser.add_argument("--seconds", type=_positive_within(limits.COMMAND_SECONDS), metavar="S", help=meaning)


class _Sea(argparse.Action):
    def __call__(
        self,
        parser: argparse.ArgumentParser,
        arguments: argparse.Namespace,
        values: Any,
        flag: str | None = None,
    ) -> None:
        if values[0] < 0.0 or values[1] <= 0.0:
            raise argparse.ArgumentError(self, "HS must be at least zero, and TP greater than zero")
        try:
            limits.COMMAND_WAVE_PERIOD.check("TP", values[1])
        except InputError as error:
            raise argparse.ArgumentError(self, str(error).rstrip(".")) from None
        setattr(arguments, self.dest, values)


def add_waves(parser: argparse.ArgumentParser, meaning: str) -> None:
    parser.add_argument(
        "--waves",
        type=finite_number,
        nargs=2,
        action=_Sea,
        metavar=("HS", "TP"),
        help=f"a JONSWAP sea's significant height and peak period: {meaning}",
    )


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print only JSON, in SI units and radians")


def add_csv(parser: argparse.ArgumentParser, meaning: str) -> None:
    """Add `--csv`: a `Path` that can be written, or None."""
    parser.add_argument("--csv", type=_checked_by(writable_path), metavar="FILE", help=meaning)


def add_plot(parser: argparse.ArgumentParser, meaning: str) -> None:
    """Add `--plot`: a `Path` that can be written, with a suffix that matplotlib knows, or None."""
    check = _checked_by(lambda text: writable_path(text, PLOT_FORMATS))
    parser.add_argument("--plot", type=check, metavar="FILE", help=f"{meaning}: {', '.join(PLOT_FORMATS)}")


def add_watching(parser: argparse.ArgumentParser) -> None:
    """Add the options that `output_options.watched` serves."""
    add_csv(parser, "write poses, velocities, forces and the devices' read-outs over time")
    add_plot(parser, "plot them")
    group = parser.add_argument_group("watching")
    group.add_argument("--gui", action="store_true", help="watch it in a window")
    add_web(group)
    group.add_argument(
        "--video",
        type=_checked_by(_film_path),
        metavar="FILE",
        help="film it: gif, mp4, or png for numbered frames",
    )
    group.add_argument(
        "--size", type=_pixels, nargs=2, metavar=("W", "H"), help="of the window and the film, in pixels"
    )
    group.add_argument(
        "--fps",
        type=_positive_within(limits.FRAME_RATE),
        help="the film's frames a second (default: 25; a GIF's 12.5)",
    )
    group.add_argument(
        "--speed",
        type=positive_number,
        metavar="X",
        help="of the window, the browser and the film; real time is 1",
    )
    group.add_argument(
        "--marks", action="store_true", help="draw the waterline, the centres and an arrow for each force"
    )


def add_web(group: argparse._ActionsContainer) -> None:
    group.add_argument("--web", action="store_true", help="watch it in a browser, at the address printed")
    group.add_argument("--host", help="for --web to listen on (default: 127.0.0.1, this machine alone)")
    group.add_argument("--port", type=int, help="for --web (default: 8080, or the next that is free)")


def wants_web(arguments: argparse.Namespace) -> bool:
    """Return whether `--web` is given. What would keep it from working is refused now, before the run."""
    if arguments.web:
        require("viser", "--web", "web")
    elif given := [name for name in ("host", "port") if getattr(arguments, name) is not None]:
        raise InputError(f"--{given[0]} does nothing without --web. Add that, or leave it out.")
    return arguments.web


def is_watched(arguments: argparse.Namespace) -> bool:
    """Return whether anything is to be shown or recorded. An option that would do nothing is refused."""
    for names, has_use, needs in (
        (("fps",), arguments.video, "--video"),
        (("size",), arguments.video or arguments.gui, "--video or --gui"),
        (("speed", "marks"), arguments.video or arguments.gui or arguments.web, "--video or --gui or --web"),
    ):
        for name in names:
            if getattr(arguments, name) and not has_use:
                raise InputError(f"--{name} does nothing without {needs}. Add that, or leave it out.")
    if arguments.speed:
        limits.PLAYBACK_SPEED.check("--speed", arguments.speed)
    if arguments.fps:
        _film_path(str(arguments.video), arguments.fps)
    return bool(wants_web(arguments) or arguments.gui or arguments.video or arguments.csv or arguments.plot)


def written(arguments: argparse.Namespace) -> list[str]:
    """Return a line that names the files that were asked for, if any were."""
    names = [str(path) for path in (arguments.csv, arguments.plot) if path]
    if film := getattr(arguments, "video", None):
        names.append(str(film.with_stem(f"{film.stem}-*") if film.suffix.lower() == ".png" else film))
    return [f"Wrote {', '.join(names)}"] if names else []


def require_distinct_files(arguments: argparse.Namespace) -> None:
    """An output must not replace the input, or another output."""
    seen: dict[Path, str] = {}
    for name in ("file", "csv", "plot", "video"):
        if (given := getattr(arguments, name, None)) is not None:
            label = "the input" if name == "file" else f"--{name}"
            if (earlier := seen.setdefault(Path(given).expanduser().resolve(), label)) != label:
                raise InputError(f'{label} would overwrite {earlier}, "{given}". Give it another name.')


def _checked_by(check: Callable[[str], Path]) -> Callable[[str], Path]:
    def convert(text: str) -> Path:
        try:
            return check(text)
        except HydroError as error:
            raise argparse.ArgumentTypeError(str(error).rstrip(".")) from None

    return convert


def _film_path(text: str, fps: float = 1.0) -> Path:
    from pybullet_hydro.pictures.writers import writer_for

    writer_for(text, fps)
    return Path(text).expanduser()


def _pixels(text: str) -> int:
    if not (text.isdecimal() and 2 <= int(text) <= 4096):
        raise argparse.ArgumentTypeError(f"must be a whole number from 2 to 4096, not {text!r}")
    return int(text)
