import os
import subprocess
import sys
from pathlib import Path

import pytest

from pybullet_hydro.core.cache.location import cache_root

HERE = Path(__file__).parent


@pytest.mark.heavy
@pytest.mark.skipif(os.name == "nt", reason="Ray's local clusters do not run on Windows.")
def test_a_local_cluster_sweeps_past_a_killed_worker(tmp_path):
    """With PYBULLET_HYDRO_RLLIB=1 it also trains with RLlib, which takes half a minute more."""
    # Even with reporting off, Ray asks the clouds' metadata services where it is, unless this file says.
    (tmp_path / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("RAY_")} | {
        "HOME": str(tmp_path),
        "PYBULLET_HYDRO_CACHE": str(cache_root()),
        "PYTHONPATH": os.pathsep.join([str(HERE.parents[1] / "support"), str(HERE.parents[2])]),
        "RAY_agent_register_timeout_ms": "300000",  # For a busy machine.
        "RAY_worker_register_timeout_seconds": "300",
        "RAY_worker_niceness": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "",  # Or it would report that reporting is off.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # On any system: keep to loopback, and probe no address.
    }
    session = [sys.executable, HERE / "ray_session.py"]
    done = subprocess.run(session, env=environment, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stderr[-4000:]
    assert "sweep: the same table" in done.stdout and "sweep: the failure is told" in done.stdout
    if os.environ.get("PYBULLET_HYDRO_RLLIB"):
        assert "rllib: 128 steps, episodes of 10" in done.stdout
