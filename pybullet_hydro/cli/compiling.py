"""`pybullet-hydro compile`: fill the cache of compiled kernels, so that no later start waits."""

import argparse
import time

from pybullet_hydro.cli.output import Result

NAME = "compile"
SUMMARY = "Compile every kernel into the cache, as for a container image."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none of its own."""


def run(arguments: argparse.Namespace) -> Result:
    from pybullet_hydro.core.compiler.build import fill_cache
    from pybullet_hydro.core.compiler.kernel_cache import CACHE

    started = time.perf_counter()
    total, compiled = fill_cache()
    seconds = time.perf_counter() - started
    data = {"cache": str(CACHE), "units": total, "compiled": compiled, "seconds": seconds}
    return Result(
        data, f"All {total} units are in {CACHE}. {compiled} were compiled now, in {seconds:.0f} s."
    )
