"""Trains PPO on one of the environments, tries it on unseen seeds, and draws the learning curve.

It needs `pip install ".[train]"`, and writes policy.zip, results.json and curve.png.
"""

import argparse
import json
import time
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from pybullet_hydro.core.extras import install_hint
from pybullet_hydro.core.files import write_atomically

try:
    import torch
    from check_envs import NAMES, first_episodes, make
    from stable_baselines3 import PPO
    from stable_baselines3.common.callbacks import BaseCallback
    from stable_baselines3.common.vec_env import VecNormalize

    from pybullet_hydro.envs.sb3 import make_vec_env
except ImportError:
    raise SystemExit(f"Training needs Stable-Baselines3. {install_hint('train')}") from None

VEHICLES = 64
UNSEEN = 1_000_000  # Added to the seed for the test. Training takes the first 64 seeds from its own.


class Progress(BaseCallback):
    """After each rollout, notes how the last 100 training episodes went."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[dict[str, float]] = []

    def _on_step(self) -> bool:
        return True

    def _on_rollout_end(self) -> None:
        if len(self.model.ep_info_buffer) >= VEHICLES:  # The first few to end are not typical.
            row = {
                "steps": self.num_timesteps,
                "cpu_seconds": time.process_time(),
                "success": float(np.mean(self.model.ep_success_buffer)),
                "return": float(np.mean([each["r"] for each in self.model.ep_info_buffer])),
            }
            self.rows.append(row)
            print("  ".join(f"{name} {round(value, 2):<9}" for name, value in row.items()), flush=True)


def train(name: str, steps: int, seed: int) -> tuple[PPO, list[dict[str, float]]]:
    # Observations are of order one already, so the saved policy needs no statistics beside it.
    env = VecNormalize(make_vec_env(f"pybullet_hydro/{name}-v0", VEHICLES), norm_obs=False)
    model = PPO("MlpPolicy", env, n_steps=128, batch_size=512, learning_rate=1e-3, seed=seed, device="cpu")
    progress = Progress()
    try:
        model.learn(steps, callback=progress)
    except KeyboardInterrupt:
        print("Interrupted; keeping what has been learnt.")
    env.close()
    return model, progress.rows


def evaluate(name: str, model: PPO, episodes: int, seed: int) -> dict[str, Any]:
    env = make(name, episodes)
    policies = {
        "policy": lambda _, observations: model.predict(observations, deterministic=True)[0],
        "baseline": lambda env, _: env.baseline(),
    }
    results = {}
    for label, policy in policies.items():
        successes, returns, steps = first_episodes(env, policy, seed)
        seconds = steps.mean() / env.metadata["render_fps"]
        results[label] = {"success": successes.mean(), "return": returns.mean(), "seconds": seconds}
        print(
            f"{label}: {successes.sum()} of {episodes} unseen, return {returns.mean():.1f}, {seconds:.1f} s"
        )
    env.close()
    return results


def draw(name: str, results: dict[str, Any], path: Path) -> None:
    figure, rows = Figure((7.5, 2.6), 90, layout="constrained"), results["curve"]
    for axes, key in zip(figure.subplots(1, 2), ("success", "return"), strict=True):
        axes.plot([row["steps"] / 1e3 for row in rows], [row[key] for row in rows], label="PPO, training")
        axes.plot(results["steps"] / 1e3, results["policy"][key], "o", label="PPO, unseen seeds")
        axes.axhline(results["baseline"][key], color="gray", linestyle="--", label="Scripted baseline")
        axes.set(xlabel="Thousands of steps", ylabel=key.capitalize(), xlim=(0, None))
        axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.suptitle(f"{name}-v0", fontsize="medium")
    figure.savefig(path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("env", nargs="?", choices=NAMES, default=NAMES[0])
    parser.add_argument("--steps", type=int, default=200_000)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--episodes", type=int, default=200, help="of the test on unseen seeds")
    parser.add_argument("--out", type=Path, help="a folder; by default runs/ENV")
    options = parser.parse_args()
    if min(options.steps, options.episodes, options.seed + 1) < 1:
        parser.error("--steps and --episodes must be positive, and --seed not negative")
    folder = options.out or Path("runs", options.env)
    folder.mkdir(parents=True, exist_ok=True)
    torch.set_num_threads(1)  # The network is too small to gain from more.

    model, curve = train(options.env, options.steps, options.seed)
    model.save(folder / "draft.zip")
    (folder / "draft.zip").replace(folder / "policy.zip")
    results = {"version": 1, "steps": model.num_timesteps, "cpu_seconds": time.process_time(), "curve": curve}
    results |= evaluate(options.env, model, options.episodes, UNSEEN + options.seed)
    write_atomically(folder / "results.json", json.dumps(results, indent=1).encode())
    draw(options.env, results, folder / "curve.png")
    print(f"Trained in {results['cpu_seconds']:.0f} s of CPU; see {folder}.")


if __name__ == "__main__":
    main()
