"""Parse the command line, run a sub-command, and print its result or one line on what went wrong.

A sub-command is a module listed in `COMMANDS`, with `NAME`, `SUMMARY`, `add_arguments(parser)` and
`run(arguments) -> Result`. It imports what is slow or noisy, such as pybullet, inside `run`. Every one gets
`--json`; `options.py` has the other shared options, and `output.py` the progress bar.
"""

import argparse
import os
import re
import sys
import warnings
from collections.abc import Sequence
from typing import Any, NoReturn

from pybullet_hydro import __version__
from pybullet_hydro.cli import compiling, demo, floating, hydrostatics, run, samples, tank
from pybullet_hydro.cli.options import add_json, require_distinct_files
from pybullet_hydro.cli.output import PROGRAM, as_json, say
from pybullet_hydro.core.errors import HydroError, HydroWarning

COMMANDS = (compiling, demo, floating, hydrostatics, run, samples, tank)

_FAILED, _MISUSED, _INTERRUPTED = 1, 2, 130


class _Misuse(SystemExit):
    """The arguments are wrong, and that has been said."""


class _Parser(argparse.ArgumentParser):
    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)
        self._negative_number_matcher = re.compile(r"-\.?\d")  # Older Pythons take -1e-3 for an option.

    def error(self, message: str) -> NoReturn:
        say("error", f"{message}. See `{self.prog} --help`.")
        raise _Misuse(_MISUSED)


def main(argv: Sequence[str] | None = None) -> int:
    """Run `pybullet-hydro` with these arguments, by default the process's, and return its exit status."""
    try:
        arguments = _build_parser().parse_args(argv)
    except SystemExit as stop:
        return int(stop.code or 0)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", HydroWarning)
            warnings.showwarning = lambda message, *where, **more: say("warning", message)
            require_distinct_files(arguments)
            result = arguments.run(arguments)
        if arguments.json or result.text:
            print(as_json(result.data) if arguments.json else result.text, flush=True)
        return result.status
    except BrokenPipeError:  # The reader, such as `head`, has all it wants; Python would complain at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (HydroError, OSError) as error:
        say("error", error)
        return _FAILED
    except _Misuse:
        return _MISUSED
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0


def _build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog=PROGRAM,
        description="Water for PyBullet. Units are SI, but angles are in degrees except in JSON and CSV.",
    )
    parser.add_argument("--version", action="version", version=f"{PROGRAM} {__version__}")
    commands = parser.add_subparsers(title="commands", required=True)
    for command in COMMANDS:
        own = commands.add_parser(command.NAME, help=command.SUMMARY, description=command.SUMMARY)
        command.add_arguments(own)
        add_json(own)
        own.set_defaults(run=command.run)
    return parser
