"""Run the validation cases with the default forces and the tank's, and rewrite docs/theory/validation.md.

    python scripts/validate.py --data DIR                 all cases
    python scripts/validate.py --data DIR --cases roll    some; the page keeps the others as they were
    python scripts/validate.py --redraw                   none; the page is made from the kept results

A case is a module of scripts/validation. The exit status is 1 if one raised an error; a miss of its target
is a result like any other.
"""

import argparse
import functools
import importlib
import json
import pkgutil
import sys
import traceback
from pathlib import Path

import numpy as np
import validation
from validation import _page
from validation.comparison import Comparison

import pybullet_hydro as hydro
from pybullet_hydro.core.files import write_atomically

ROOT = Path(__file__).resolve().parents[1]
FORCES = {"default": "DEFAULT_FORCES", "tank": "TANK_FORCES"}
VERSION = 1


def case_names() -> list[str]:
    names = (module.name for module in pkgutil.iter_modules(validation.__path__))
    return sorted(name for name in names if not name.startswith("_") and name != "comparison")


def run_case(data: Path, results: Path, case: str, forces: str) -> dict[str, str]:
    """Keep the case's curves in a file of their own, so that an interrupted run loses only this one."""
    try:
        found = importlib.import_module(f"validation.{case}").run(data, getattr(hydro, FORCES[forces]))
    except (FileNotFoundError, ModuleNotFoundError) as missing:
        return {"outcome": "skipped", "reason": str(missing)}
    except Exception:
        return {"outcome": "raised", "reason": traceback.format_exc()}
    kept = {"version": VERSION, "comparisons": [each._asdict() for each in found]}
    text = json.dumps(kept, default=lambda array: np.asarray(array).tolist())
    write_atomically(results / f"{case}-{forces}.json", text.encode())
    return {"outcome": "ran"}


def kept_results(results: Path, case: str) -> dict[str, list[Comparison]] | None:
    try:
        kept = {forces: json.loads((results / f"{case}-{forces}.json").read_text()) for forces in FORCES}
    except (OSError, ValueError):
        return None
    if any(each.get("version") != VERSION for each in kept.values()):
        return None
    return {forces: [Comparison(**row) for row in each["comparisons"]] for forces, each in kept.items()}


def parsed(argv: list[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--data", type=Path, metavar="DIR", help="the data sets' folder, or the one above it")
    source.add_argument("--redraw", action="store_true", help="run nothing, and use the kept results")
    parser.add_argument("--cases", nargs="+", choices=case_names(), default=case_names())
    parser.add_argument("--workers", type=int, metavar="N", help="at once (default: one on each core)")
    parser.add_argument("--results", type=Path, default=ROOT / "build" / "validation", metavar="DIR")
    parser.add_argument("--page", type=Path, default=ROOT / "docs/theory/validation.md", metavar="FILE")
    arguments = parser.parse_args(argv)
    if arguments.data and not arguments.data.is_dir():
        parser.error(f'there is no folder "{arguments.data}"')
    if arguments.workers is not None and arguments.workers < 0:
        parser.error("--workers must be at least 0")
    if arguments.data and (arguments.data / "reference").is_dir():
        arguments.data /= "reference"
    return arguments


def main(argv: list[str] | None = None) -> int:
    arguments, lost = parsed(argv), dict[str, str]()
    cases = list(dict.fromkeys(arguments.cases))
    if arguments.data:
        arguments.results.mkdir(parents=True, exist_ok=True)
        scenario = functools.partial(run_case, arguments.data.resolve(), arguments.results.resolve())
        for row in hydro.sweep(scenario, {"case": cases, "forces": list(FORCES)}, workers=arguments.workers):
            if row["outcome"] != "ran" and lost.get(row["case"]) not in (row["outcome"], "raised"):
                print(f"{row['case']}: {row['outcome']}: {row['reason']}", file=sys.stderr)
                lost[row["case"]] = row["outcome"]
    cases, has_raised = [case for case in cases if case not in lost], "raised" in lost.values()
    found = {case: kept for case in cases if (kept := kept_results(arguments.results, case))}
    if arguments.redraw and not found:
        print(f'"{arguments.results}" holds no results. Run with --data first.', file=sys.stderr)
        return 1
    if found or has_raised:
        modules = {case: importlib.import_module(f"validation.{case}") for case in case_names()}
        summaries = {case: (module.__doc__ or "").partition("\n")[0] for case, module in modules.items()}
        print(_page.rewrite(arguments.page, found, summaries, lost))
    return int(has_raised)


if __name__ == "__main__":
    sys.exit(main())
