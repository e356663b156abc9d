"""Run the Python blocks of an earlier manual on this checkout: `python scripts/check_old_manual.py [COMMIT]`.

It reads the pages from git, so it needs a clone with that history, and the extra `test-all`. A page that
fails must be mended in the package, or have its upgrade step in CHANGELOG.md. The status is 1 if any did.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

from manual_blocks import blocks_of, script_names

ROOT = Path(__file__).resolve().parents[1]
RELEASE = "698e5a8"  # 0.1.0


def git(*words: str) -> bytes:
    done = subprocess.run(["git", *words], cwd=ROOT, stdout=subprocess.PIPE)
    if done.returncode:
        sys.exit("git could not read that commit. In a shallow clone, run `git fetch --unshallow`.")
    return done.stdout


def outcome(commit: str, name: str) -> str:
    with tempfile.TemporaryDirectory() as folder, script_names() as names:
        page = Path(folder, Path(name).name)
        page.write_bytes(git("show", f"{commit}:{name}"))
        blocks = [block for block in blocks_of(page) if block.language == "python"]
        os.chdir(folder)
        try:
            for block in blocks:
                block.execute(names)
        except Exception:
            traceback.print_exc()
            return "FAILS"
        finally:
            os.chdir(ROOT)
    return "runs" if blocks else "has no Python"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commit", nargs="?", default=RELEASE, metavar="COMMIT")
    commit = parser.parse_args().commit
    files = git("ls-tree", "-r", "--name-only", commit, "README.md", "docs").decode().splitlines()
    outcomes = {name: outcome(commit, name) for name in files if name.endswith(".md")}
    print(*(f"{name}: {found}" for name, found in outcomes.items()), sep="\n")
    return int("FAILS" in outcomes.values())


if __name__ == "__main__":
    sys.exit(main())
