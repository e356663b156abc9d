"""`pybullet-hydro float`: drop a mesh or a model in the simulation, and say how it settles."""

import argparse
import math
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from pybullet_hydro.cli import options
from pybullet_hydro.cli.output import Result, figure, section
from pybullet_hydro.cli.session import connection
from pybullet_hydro.core.errors import InputError, warn

NAME = "float"
SUMMARY = "Drop a mesh or a robot's model in the water, and print how it settles."

_PERIODS = 30  # In waves, by default: enough for a standard deviation within about a tenth.
_LEVEL = math.radians(0.5)
_SPREADING = 10  # Usual for a wind sea. Long crests from dead ahead would never roll a symmetric hull.
_FATES = {"floats": "stays afloat", "swamped": "is swamped", "capsizes": "capsizes", "sinks": "sinks"}
_VERDICTS = {
    "sinks": "It sinks.",
    "swamped": "It is swamped: its rim goes under. Lighten it, or lower and centre --center-of-mass.",
    "capsizes": "It capsizes. If it should float upright, check --center-of-mass and --up.",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help=options.FILE_HELP)
    parser.add_argument(
        "--mass",
        type=options.positive_number,
        metavar="KG",
        help="needed for a mesh; a model's masses are scaled to add up to it",
    )
    options.add_center_of_mass(parser)
    options.add_density(parser)
    options.add_mesh_options(parser)
    options.add_model_options(parser)
    options.add_waves(parser, "once it has settled, let it ride this sea, from ahead")
    options.add_seconds(
        parser,
        f"how long to simulate (default: until it rests); with --waves, in them (default: {_PERIODS} TP)",
    )
    options.add_watching(parser)


def run(arguments: argparse.Namespace) -> Result:
    if not Path(arguments.file).expanduser().exists():
        raise InputError(f'There is no file "{arguments.file}". Check the path.')
    is_watched = options.is_watched(arguments)
    with connection(gui=arguments.gui, size=arguments.size) as client:
        from pybullet_hydro.cli.drop import Drop
        from pybullet_hydro.cli.float_body import load_specimen
        from pybullet_hydro.cli.output_options import watched
        from pybullet_hydro.fluids.waves.waves import Waves

        height, period = arguments.waves or (0.0, 0.0)
        shape: dict[str, Any] = {"direction": math.pi, "spreading": _SPREADING, "ramp": 2.0 * period}
        sea = Waves.jonswap(height, period, **shape) if height else None
        specimen = load_specimen(arguments, client)
        drop = Drop(specimen, arguments.density)

        def watch(seconds: float) -> AbstractContextManager[None]:
            encore = None if sea else drop.sim.step  # A ride is judged after it has been watched.
            bodies = {Path(arguments.file).stem: specimen.body}
            return watched(arguments, drop.sim, bodies, seconds, {}, encore)

        data = drop.settle(None if sea else arguments.seconds)
        if sea and data["waterline"] is not None:
            if ride := drop.ride(sea, arguments.seconds or _PERIODS * period, watch):
                data["waves"] = ride
        elif is_watched:
            drop.replay(arguments.seconds, watch, until_still=bool(arguments.video and not arguments.seconds))
    if data["waterline"] is not None and not data["settled"]:
        warn(f"It was still moving after {data['seconds']:.4g} s. Give it longer with --seconds.")
    title = f"{Path(arguments.file).name}, {specimen.mass:,.7g} kg, in water of {arguments.density:g} kg/m^3"
    text = [f"{title}\n{_verdict(data)}"]
    if data["waterline"] is not None:
        text.append(_rest_table(data))
    if "waves" in data:
        text.append(_ride_table(data["waves"], height, period))
    return Result(
        data, "\n\n".join([*text, "\n".join([*specimen.notes, *options.written(arguments)])]).rstrip()
    )


def _verdict(data: dict[str, Any]) -> str:
    if data["outcome"] != "floats":
        return _VERDICTS[data["outcome"]]
    if max(abs(data["heel"]), abs(data["trim"])) < _LEVEL:
        return "It floats upright."
    return "It floats inclined." if data["stable_upright"] else "It is unstable upright, and floats inclined."


def _rest_table(data: dict[str, Any]) -> str:
    rows = [
        ("Waterline z", figure(data["waterline"], data["draft"]), "m"),
        ("Draft, to the lowest point", figure(data["draft"]), "m"),
        ("Volume", figure(data["volume"], digits=5), "m^3"),
        _angle("Heel (+y side up)", data["heel"]),
        _angle("Trim (+x end down)", data["trim"]),
    ]
    return section("At rest" if data["settled"] else "Still moving", rows)


def _ride_table(ride: dict[str, Any], height: float, period: float) -> str:
    title = f"Over {ride['seconds']:.4g} s in Hs {height:g} m, Tp {period:g} s, it {_FATES[ride['outcome']]}"
    if "max_tilt" not in ride:
        return f"{title}."
    rows = [
        ("Heave, standard deviation", figure(ride["heave_std"], digits=3), "m"),
        _angle("Heel, standard deviation", ride["heel_std"]),
        _angle("Trim, standard deviation", ride["trim_std"]),
        _angle("Greatest tilt from rest", ride["max_tilt"]),
        ("Drift", figure(ride["drift"], digits=3), "m"),
    ]
    return section(title, rows)


def _angle(label: str, radians: float) -> tuple[str, str, str]:
    return label, figure(math.degrees(radians), 10.0), "deg"
