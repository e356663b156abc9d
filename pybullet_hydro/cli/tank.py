"""`pybullet-hydro tank`: decay, towing, wave and captive tests of a hull."""

import argparse
import dataclasses
import math
from pathlib import Path
from typing import Any

from pybullet_hydro.cli import options
from pybullet_hydro.cli.output import Result, say
from pybullet_hydro.cli.session import connection
from pybullet_hydro.core.errors import InputError

NAME = "tank"
SUMMARY = "Test a hull in a virtual tank: free decay, resistance, response to waves, or derivatives."

_RESTORED = ("heave", "roll", "pitch")
_MOTIONS = ("surge", "sway", *_RESTORED, "yaw")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    tests = parser.add_subparsers(title="tests", required=True, dest="test")

    own = _add_test(tests, "decay", "Let it go from an offset, for its natural periods and damping.")
    own.add_argument("--motion", choices=_RESTORED, nargs="+", help="(default: all three)")
    own.add_argument(
        "--height", type=options.finite_number, metavar="M", help="of its release in heave, above rest"
    )
    own.add_argument(
        "--angle", type=options.finite_number, metavar="DEG", help="of its release in roll or pitch"
    )
    own.add_argument("--cycles", type=int, default=6, metavar="N", help="the most to record (default: 6)")
    _add_speed(own)
    _add_free(own, "all; under way heave, roll and pitch")

    own = _add_test(tests, "tow", "Tow it along +x, for its resistance, sinkage and trim.")
    speeds = own.add_mutually_exclusive_group()
    speeds.add_argument("--speeds", type=options.positive_number, nargs="+", metavar="U", help="in m/s")
    speeds.add_argument(
        "--froude",
        type=options.positive_number,
        nargs="+",
        metavar="FN",
        help="Froude numbers on the waterline's length (default: 0.05 to 0.6)",
    )
    _add_free(own, "heave and pitch")
    _add_workers(own)

    own = _add_test(tests, "waves", "Send it regular waves, for its response ratios and phases.")
    own.add_argument(
        "--periods",
        type=options.positive_number,
        nargs="+",
        metavar="T",
        help="in seconds (default: from waves of half its length to past its natural periods)",
    )
    own.add_argument(
        "--height",
        type=options.positive_number,
        metavar="M",
        help="from trough to crest (default: low enough for a nearly linear response)",
    )
    own.add_argument(
        "--direction",
        type=options.finite_number,
        default=180.0,
        metavar="DEG",
        help="the way that they travel: 180 is head seas (the default), 90 from starboard, 0 following",
    )
    _add_speed(own)
    _add_free(own, "all, on a soft mooring; under way heave, roll and pitch")
    _add_workers(own)

    own = _add_test(
        tests, "derivatives", "Force each of its motions, for its added mass and damping matrices."
    )
    _add_speed(own)
    own.add_argument(
        "--depth", type=options.positive_number, metavar="M", help="of its centre of mass (default: afloat)"
    )
    own.add_argument(
        "--amplitude",
        type=options.positive_number,
        metavar="V",
        help="the greatest speed of the other motions, in m/s (default: 0.35 of --speed, or by its size)",
    )
    own.add_argument(
        "--gazebo", action="store_true", help="print only the element of Gazebo's hydrodynamics plugin"
    )
    own.add_argument("--link", default="base_link", metavar="NAME", help="that it names (default: base_link)")


def _add_test(
    tests: "argparse._SubParsersAction[argparse.ArgumentParser]", name: str, summary: str
) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = tests.add_parser(name, help=summary, description=summary)
    parser.add_argument("file", metavar="FILE", help=options.FILE_HELP)
    body = parser.add_argument_group("the hull")
    body.add_argument(
        "--mass",
        type=options.positive_number,
        metavar="KG",
        help="needed for a mesh; a model's masses are scaled to add up to it",
    )
    options.add_center_of_mass(body)  # type: ignore[arg-type]
    body.add_argument(
        "--gyradii",
        type=options.positive_number,
        nargs=3,
        metavar=("KX", "KY", "KZ"),
        help="radii of gyration in metres (default: a uniform solid's, or a model's own)",
    )
    options.add_mesh_options(body)  # type: ignore[arg-type]
    options.add_turn(body)  # type: ignore[arg-type]
    options.add_model_options(parser)
    options.add_density(parser)
    parser.add_argument(
        "--viscosity",
        type=options.positive_number,
        default=1e-6,
        metavar="NU",
        help="the water's kinematic viscosity, in m^2/s (default: 1e-6)",
    )
    if name == "derivatives":
        parser.set_defaults(forces=None, free=None)
    else:
        parser.add_argument(
            "--forces",
            choices=("tank", "default"),
            help="TANK_FORCES or DEFAULT_FORCES (default: tank, but for a tow, where they agree)",
        )
    options.add_csv(parser, "write the figures, in SI units and radians")
    options.add_plot(parser, "plot them")
    parser.add_argument(  # With no default, which would undo a --json before the test's name.
        "--json",
        action="store_true",
        default=argparse.SUPPRESS,
        help="print only JSON, in SI units and radians",
    )
    return parser


def _add_speed(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--speed", type=options.finite_number, default=0.0, metavar="U", help="of the carriage, in m/s"
    )


def _add_free(parser: argparse.ArgumentParser, default: str) -> None:
    parser.add_argument(
        "--free",
        choices=_MOTIONS,
        nargs="*",
        metavar="MOTION",
        help=f"those of {', '.join(_MOTIONS)} that are left to it (default: {default})",
    )


def _add_workers(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--workers",
        type=int,
        metavar="N",
        help="runs at once (default: one on each core); 0 starts no process",
    )


def run(arguments: argparse.Namespace) -> Result:
    if not Path(arguments.file).expanduser().exists():
        raise InputError(f'There is no file "{arguments.file}". Check the path.')
    with connection():
        from pybullet_hydro import tank
        from pybullet_hydro.cli.tank_hull import loaded_hull

        loading, notes = loaded_hull(arguments)
        if arguments.free is not None:
            loading["free"] = arguments.free
        if arguments.test == "decay":
            data, tables = _decays(arguments, loading)
        else:
            found: tank.Resistance | tank.Response | tank.Derivatives
            if arguments.test == "tow":
                found = tank.tow(
                    speeds=arguments.speeds,
                    froude_numbers=arguments.froude,
                    workers=arguments.workers,
                    **loading,
                )
            elif arguments.test == "derivatives":
                test = {name: getattr(arguments, name) for name in ("speed", "depth", "amplitude")}
                found = tank.derivatives(**test, **loading)
            else:
                sea = {name: getattr(arguments, name) for name in ("periods", "height", "speed", "workers")}
                found = tank.waves(direction=math.radians(arguments.direction), **sea, **loading)
            data, tables = dataclasses.asdict(found), [str(found)]
            if arguments.csv:
                found.save_csv(arguments.csv)
            if arguments.plot:
                found.plot(arguments.plot)
            if isinstance(found, tank.Derivatives) and arguments.gazebo:
                for note in notes:
                    say("note", note)
                return Result(data, found.gazebo_plugin(arguments.link))
    title = (
        f"{Path(arguments.file).name}, {loading['mass']:,.7g} kg, in water of {arguments.density:g} kg/m^3"
    )
    return Result(
        data, "\n\n".join([title, *tables, "\n".join([*notes, *options.written(arguments)])]).rstrip()
    )


def _decays(arguments: argparse.Namespace, loading: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    from pybullet_hydro.tank.free_decay import NotRestored, decay
    from pybullet_hydro.tank.results import plot_rows, write_csv

    motions = list(
        dict.fromkeys(arguments.motion or [m for m in _RESTORED if m in loading.get("free", _RESTORED)])
    )
    if not motions:
        raise InputError("A decay needs heave, roll or pitch. Add one to --free.")
    for name, is_used in (("height", "heave" in motions), ("angle", motions != ["heave"])):
        if getattr(arguments, name) is not None and not is_used:
            raise InputError(f"--{name} does nothing for {' and '.join(motions)}. See --motion.")
    if abs(arguments.angle or 0.0) >= 90.0:
        raise InputError(f"--angle must be under 90 degrees, not {arguments.angle:g}.")
    angle = None if arguments.angle is None else math.radians(arguments.angle)
    found, tables = [], []
    for motion in motions:
        offset = arguments.height if motion == "heave" else angle
        try:
            found.append(
                decay(motion=motion, offset=offset, cycles=arguments.cycles, speed=arguments.speed, **loading)
            )
            tables.append(str(found[-1]))
        except NotRestored:
            if arguments.motion or (not found and motion == motions[-1]):
                raise
            tables.append(f"{motion.capitalize()}: nothing restores it.")
    if arguments.csv:  # Each motion has its own times.
        columns = [
            column._replace(name=f"{each.motion} time")
            if column.name == "time" and len(found) > 1
            else column
            for each in found
            for column in each._columns()
        ]
        write_csv(arguments.csv, columns)
    if arguments.plot:
        plot_rows(found, arguments.plot)
    return {each.motion: dataclasses.asdict(each) for each in found}, tables
