"""Runs a scenario over a grid of cases, in local processes or on a Ray cluster.

PyBullet clients that a case leaves open are closed after it. Its warnings are repeated in the caller, once
each. If the kernels are not yet compiled, the workers on each machine share that work.

**Failures**

- A worker is killed, or its node is lost: its case runs again on another. So a scenario may run twice, and
  should not append to a file.
- One case's worker dies three times, or the scenario raises: the sweep stops with a `HydroError` that names
  the case and gives the worker's traceback. The error's `rows` holds the finished rows.
- Ctrl-C: the running cases are stopped.

**On Ray**

Even with `--disable-usage-stats`, Ray 2.61 reports that reporting is off, and asks the clouds' metadata
services where it runs. `tests/unit/envs/test_env_ray.py` has the settings that keep a cluster wholly on
loopback.

Each case takes one of the cluster's CPUs. If your script has already called `ray.init`, say with a
`runtime_env` that ships its meshes and modules, the sweep uses that connection and leaves it open.

The table equals the local one bit for bit on the same kind of processor. Across kinds it agrees to rounding,
which a chaotic motion can amplify. The tests run on a one-machine cluster; several machines have not been
tried.
"""
