"""Measures the package's speed and memory, and prints each figure beside its limit.

docs/use/speed.md has the figures, and docs/develop/architecture.md the method.
"""

import argparse
import functools
import os
import platform
import shutil
from importlib.metadata import version
from pathlib import Path

from benchmarking import against, compiling, contacts, crowd, peers, scaling, start, steps, vectors

from pybullet_hydro.core.simd.strips import STRIPS
from pybullet_hydro.core.threads import thread_count

SECTIONS = {
    "steps": steps,
    "contacts": contacts,
    "scaling": scaling,
    "memory": crowd,
    "start": start,
    "peers": peers,
    "vectors": vectors,
    "compile": compiling,  # It takes minutes, so it runs only by name.
}


def _checkout(text: str) -> Path:
    path = Path(text).expanduser().resolve()
    if not text or not (path / "pybullet_hydro" / "__init__.py").is_file():
        raise argparse.ArgumentTypeError(
            f"{text!r} is no checkout. Give the folder that holds pybullet_hydro/."
        )
    return path


def main(words: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=40, help="batches to time in each world")
    parser.add_argument(
        "--only", help=f"run one section ({', '.join(SECTIONS)}), or the worlds whose name holds this text"
    )
    parser.add_argument(
        "--peer-python", action="append", default=[], metavar="PATH", help="a Python that has lxdyn or mujoco"
    )
    parser.add_argument(
        "--against",
        type=_checkout,
        metavar="PATH",
        help="compare steps, or compile, with this other checkout",
    )
    options = parser.parse_args(words)
    if options.rounds < 1:
        parser.error("--rounds must be 1 or more.")
    for python in options.peer_python:
        if not shutil.which(python):
            parser.error(f"--peer-python {python} is no program. Give the path of a venv's bin/python.")
    runs = {name: section.run for name, section in SECTIONS.items()}
    runs["peers"] = functools.partial(peers.run, pythons=options.peer_python)
    if options.against:
        compared = {"steps": against.run, "compile": compiling.run}
        if options.only in runs.keys() - compared.keys():
            parser.error(f"--against compares only steps and compile, and not {options.only}.")
        runs = {name: functools.partial(run, other=options.against) for name, run in compared.items()}
    if options.only in runs:
        runs = {options.only: runs[options.only]}
    elif options.only:
        if not steps.rows(options.only):
            known = "; ".join([*SECTIONS, *(row.name for row in steps.rows())])
            parser.error(f"--only {options.only!r} matches none of: {known}.")
        runs = {"steps": functools.partial(runs["steps"], only=options.only)}
    else:
        del runs["compile"]

    libraries = ", ".join(f"{name} {version(name)}" for name in ("numba", "pybullet"))
    machine = f"{os.cpu_count()} cores, {platform.machine()}{' with AVX-512' * (STRIPS == 1)}"
    print(f"{machine}, up to {thread_count()} threads, Python {platform.python_version()}, {libraries}\n")
    for run in runs.values():
        run(options.rounds)


if __name__ == "__main__":
    main()
