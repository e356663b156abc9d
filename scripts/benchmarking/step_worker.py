"""A process that holds the worlds of `steps` for one checkout, and times a batch of one when it is asked.

Requests and answers are lines of JSON. The worlds use only the public API, so any checkout can make them.
"""

import contextlib
import json
import os
import sys

import pybullet_hydro
from benchmarking.steps import rows
from benchmarking.timing import batch, batch_size
from benchmarking.worlds import with_water


def main(only: str) -> None:
    with contextlib.ExitStack() as stack:
        answers = stack.enter_context(open(os.dup(1), "w", buffering=1))
        os.dup2(2, 1)  # PyBullet prints from C.
        loops = [stack.enter_context(with_water(row.case)) for row in rows(only)]
        ready = {"package": pybullet_hydro.__file__, "sizes": [batch_size(loop) for loop in loops]}
        print(json.dumps(ready), file=answers)
        for world, calls, processors in map(json.loads, sys.stdin):
            if processors:
                os.sched_setaffinity(0, processors)  # Of this thread alone.
            print(batch(loops[world], calls).wall, file=answers)


if __name__ == "__main__":
    main(sys.argv[1])
