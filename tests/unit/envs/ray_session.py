"""Run by test_env_ray.py, in a process whose environment keeps Ray on this machine."""

import os
import sys
import tempfile
from pathlib import Path

import ray
from ray._private import ray_constants
from ray.cluster_utils import Cluster
from sweep_scenarios import GRID, dying_once, heave

import pybullet_hydro as hydro

LOOPBACK = "127.0.0.1"


def check_sweep(address: str) -> None:
    flag = Path.home() / "died"
    table = hydro.sweep(dying_once(flag), GRID, workers=1, address=address)
    assert flag.exists() and not ray.is_initialized()
    assert table == hydro.sweep(heave, GRID, workers=0)
    print("sweep: the same table")
    ray.init(address=address)
    try:
        hydro.sweep(lambda seed: {"inverse": 1 / seed}, {"seed": [1, 0]}, workers=1, address=address)
    except hydro.HydroError as error:
        assert "ZeroDivisionError" in str(error) and error.rows == [{"seed": 1, "inverse": 1.0}]
        print("sweep: the failure is told")
    assert ray.is_initialized()


def check_rllib() -> None:
    from ray.rllib.algorithms.ppo import PPOConfig

    config = (
        PPOConfig()
        .environment(
            "pybullet_hydro.envs:pybullet_hydro/BoatWaypoint-v0", env_config={"max_episode_steps": 10}
        )
        .env_runners(
            num_env_runners=1, num_envs_per_env_runner=4, gym_env_vectorize_mode="vector_entry_point"
        )
        .training(train_batch_size_per_learner=128, minibatch_size=64, num_epochs=1)
    )
    algorithm = config.build_algo()
    results = algorithm.train()["env_runners"]
    algorithm.stop()
    print(
        f"rllib: {results['num_env_steps_sampled']:.0f} steps, episodes of {results['episode_len_mean']:.0f}"
    )


if __name__ == "__main__":
    if ray_constants.ENABLE_RAY_CLUSTER or not (Path.home() / "ray_bootstrap_config.yaml").exists():
        sys.exit("Ray would look beyond this machine. Run test_env_ray.py instead.")
    with tempfile.TemporaryDirectory(prefix="ray") as folder:  # A socket's path must be short.
        os.environ["RAY_TMPDIR"] = folder
        node = {"num_cpus": 1, "num_gpus": 0, "resources": {"TPU": 0}, "node_ip_address": LOOPBACK}
        node |= {"include_dashboard": False, "include_log_monitor": False, "no_monitor": True}
        cluster = Cluster(True, head_node_args=node)
        try:
            assert cluster.address.startswith(f"{LOOPBACK}:")
            check_sweep(cluster.address)
            if os.environ.get("PYBULLET_HYDRO_RLLIB"):
                check_rllib()
        finally:
            ray.shutdown()
            cluster.shutdown()
