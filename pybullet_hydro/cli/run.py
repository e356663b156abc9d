"""`pybullet-hydro run`: run a PyBullet script, unchanged, with water in every client that it opens."""

import argparse
import contextlib
import sys
import threading
import traceback
import types
import warnings
from pathlib import Path
from typing import TextIO

from pybullet_hydro.cli import options
from pybullet_hydro.cli.output import Result, say
from pybullet_hydro.cli.session import STDOUT, diverted, import_pybullet
from pybullet_hydro.core.errors import HydroError, HydroWarning, InputError, warn

NAME = "run"
SUMMARY = "Run a PyBullet script, unchanged, with water in every client that it opens."

_FAILED = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--level",
        type=options.finite_number,
        default=0.0,
        metavar="Z",
        help="of the water, in m (default: 0)",
    )
    options.add_waves(parser, "it travels toward +x")
    options.add_density(parser)
    options.add_web(parser)
    # As one argument, so that argparse leaves all that follows the script alone, even a "--".
    parser.add_argument(
        "line", nargs=argparse.REMAINDER, metavar="SCRIPT [ARGS]", help="all after the script is the script's"
    )
    parser.usage = "%(prog)s [-h] [--level Z] [--waves HS TP] [--density RHO] [--web] [--json] SCRIPT [ARGS]"


def run(arguments: argparse.Namespace) -> Result:
    line = arguments.line[1:] if arguments.line[:1] == ["--"] else arguments.line
    script = _checked_script(line)
    web = arguments if options.wants_web(arguments) else None
    import_pybullet()
    from pybullet_hydro.cli.script_hook import Flood

    flood = Flood(arguments.level, arguments.waves, arguments.density, web)
    with flood.in_force(), contextlib.ExitStack() as stack:
        if arguments.json:  # What the script prints goes to stderr, from C and from Python.
            stack.enter_context(diverted(STDOUT, sys.stderr))
            stack.enter_context(contextlib.redirect_stdout(sys.stderr))
        status = _execute(script, line)
    clients = flood.summaries()
    if flood.has_failed:
        status = status or _FAILED
    if not status:
        _comment(clients, arguments.level, has_workers=flood.workers.has_workers)
    return Result({"script": line[0], "status": status, "clients": clients}, "", status)


def _checked_script(line: list[str]) -> Path:
    if not line:
        raise InputError("Name a script, as in `pybullet-hydro run --level 1 robot.py`.")
    script = Path(line[0]).expanduser().absolute()
    if not script.is_file():
        raise InputError(f'There is no file "{line[0]}". Check the path.')
    source = script.read_bytes()
    for option in ("--level", "--waves", "--web"):
        if option in [word.partition("=")[0] for word in line[1:]] and option.encode() not in source:
            warn(f"{option} comes after the script, so it goes to the script. For the water, put it before.")
    return script


def _execute(script: Path, line: list[str]) -> int:
    """Run it as Python would, and return its exit status."""
    kept = sys.argv, sys.path[:], sys.modules["__main__"]
    module = types.ModuleType("__main__")
    module.__file__ = str(script)
    sys.argv, sys.modules["__main__"], warnings.showwarning = list(line), module, _show_warning
    sys.path.insert(0, str(script.resolve().parent))
    others = set(threading.enumerate())
    try:
        exec(compile(script.read_bytes(), str(script), "exec"), vars(module))
        return 0
    except SystemExit as stop:
        if stop.code is None or isinstance(stop.code, int):
            return stop.code or 0
        print(stop.code, file=sys.stderr)
        return _FAILED
    except HydroError as error:
        say("error", error)
        return _FAILED
    except Exception as error:
        trace = error.__traceback__
        while trace is not None and trace.tb_frame.f_code.co_filename != str(script):
            trace = trace.tb_next
        traceback.print_exception(type(error), error, trace)
        return _FAILED
    finally:
        if sys.exc_info()[0] is not KeyboardInterrupt:
            for thread in set(threading.enumerate()) - others:
                if not thread.daemon:
                    thread.join()
        sys.argv, sys.path[:], sys.modules["__main__"] = kept


def _show_warning(
    message: Warning | str,
    category: type[Warning],
    filename: str,
    lineno: int,
    file: TextIO | None = None,
    line: str | None = None,
) -> None:
    """The script's own warnings look as they would without us."""
    if issubclass(category, HydroWarning):
        say("warning", message)
    else:
        sys.stderr.write(warnings.formatwarning(message, category, filename, lineno))


def _comment(clients: list[dict[str, float]], level: float, *, has_workers: bool) -> None:
    """On stderr, since stdout is the script's."""
    if has_workers and not any(each["wet_bodies"] for each in clients):
        say("done", "The script's worker processes had water. Their bodies are not counted here.")
    elif not clients:
        warn("The script gave no client both gravity and a step in this process, so no water was added.")
    elif not any(each["wet_bodies"] for each in clients):
        warn(f"Nothing touched the water, which is at {level:g} m. Raise it with --level, before the script.")
    else:
        seconds, wet = (sum(each[key] for each in clients) for key in ("seconds", "wet_bodies"))
        say("done", f"{wet} {'body' if wet == 1 else 'bodies'} got wet, in {seconds:.4g} simulated seconds.")
