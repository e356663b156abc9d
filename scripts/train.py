"""Trains PPO on one of the environments, tries it on unseen seeds, and draws the learning curves.

It needs `pip install ".[train]"`. For each seed it writes policy.zip and results.json, and for all curve.png.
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
UNSEEN = 1_000_000  # The first seed of the test. A training takes 64 of its own, all below that.
STEPS = {"FishWaypoint": 500_000, "BoatObstacles": 800_000, "RovRetrieve": 900_000}
USUAL_STEPS = 300_000
DISCOUNT = 0.98  # About six seconds.
# `spread` is that of the first actions, and `rate` the first learning rate.
USUAL = {"spread": 0.6, "rate": 5e-4, "n_steps": 64, "n_epochs": 6, "gae_lambda": 0.92, "ent_coef": 0.005}
# An ROV that tries all of its thrust at random capsizes at once. Its steps are dear, so it learns more often.
FOR_ROV = {"spread": 0.3, "rate": 7e-4, "n_steps": 32, "n_epochs": 8, "gae_lambda": 0.9, "ent_coef": 0.0}


class Progress(BaseCallback):
    """After each rollout, notes how the last 100 training episodes went."""

    def __init__(self) -> None:
        super().__init__()
        self.rows: list[dict[str, float]] = []
        self.start = time.process_time()

    def _on_step(self) -> bool:
        return True

    def _on_rollout_end(self) -> None:
        if len(self.model.ep_info_buffer) >= VEHICLES:  # The first few to end are not typical.
            row = {
                "steps": self.num_timesteps,
                "cpu_seconds": time.process_time() - self.start,
                "success": float(np.mean(self.model.ep_success_buffer)),
                "return": float(np.mean([each["r"] for each in self.model.ep_info_buffer])),
                "length": float(np.mean([each["l"] for each in self.model.ep_info_buffer])),
            }
            self.rows.append(row)
            print("  ".join(f"{name} {round(value, 2):<9}" for name, value in row.items()), flush=True)


def train(name: str, steps: int, seed: int) -> tuple[PPO, dict[str, Any]]:
    env = VecNormalize(
        make_vec_env(f"pybullet_hydro/{name}-v0", VEHICLES), clip_obs=np.inf, gamma=DISCOUNT, epsilon=1e-2
    )
    settings = dict(FOR_ROV if name.startswith("Rov") else USUAL)
    spread, rate = settings.pop("spread"), settings.pop("rate")
    model = PPO(
        "MlpPolicy",
        env,
        **settings,
        batch_size=512,
        learning_rate=lambda left: rate * (0.05 + 0.95 * max(left, 0.0)),
        gamma=DISCOUNT,
        policy_kwargs={
            "net_arch": [128, 128],
            "activation_fn": torch.nn.ReLU,
            "log_std_init": float(np.log(spread)),
            "optimizer_kwargs": {"eps": 1e-5, "fused": True},
        },
        seed=VEHICLES * seed,
        device="cpu",
    )
    progress = Progress()
    try:
        model.learn(steps, callback=progress)
    except KeyboardInterrupt:
        print("Interrupted; keeping what has been learnt.")
    env.close()
    absorb_scaling(model, env)
    seconds = time.process_time() - progress.start
    return model, {"version": 2, "steps": model.num_timesteps, "cpu_seconds": seconds, "curve": progress.rows}


def absorb_scaling(model: PPO, env: VecNormalize) -> None:
    """Fold the observations' mean and spread into the first layers, so that a saved policy stands alone."""
    mean, spread = torch.tensor(env.obs_rms.mean), torch.tensor(np.sqrt(env.obs_rms.var + env.epsilon))
    with torch.no_grad():
        for network in (model.policy.mlp_extractor.policy_net, model.policy.mlp_extractor.value_net):
            network[0].weight /= spread.float()
            network[0].bias -= network[0].weight @ mean.float()


def evaluate(env: Any, policy: Any, label: str) -> dict[str, Any]:
    """`seconds` is the mean of the successes, and `times` has each episode's, or None for a failure."""
    successes, returns, steps = first_episodes(env, policy, UNSEEN)
    times = steps / env.metadata["render_fps"]
    seconds = float(times[successes].mean()) if successes.any() else None
    took = "" if seconds is None else f", in {seconds:.1f} s"
    print(
        f"{label}: {successes.sum()} of {env.num_envs} unseen{took}; return {returns.mean():.1f}", flush=True
    )
    each = [float(time) if is_success else None for time, is_success in zip(times, successes, strict=True)]
    return {"success": successes.mean(), "return": returns.mean(), "seconds": seconds, "times": each}


def draw(runs: dict[str, list[dict[str, Any]]], path: Path) -> None:
    """A column for each environment, and a colour for each of its seeds."""
    figure = Figure((1.0 + 3.0 * len(runs), 4.6), 90, layout="constrained")
    for column, (name, seeds) in zip(
        figure.subplots(2, len(runs), squeeze=False).T, runs.items(), strict=True
    ):
        for axes, key in zip(column, ("success", "return"), strict=True):
            for results in seeds:
                curve, label = results["curve"], "PPO, training" if results is seeds[0] else None
                (line,) = axes.plot(
                    [row["steps"] / 1e3 for row in curve], [row[key] for row in curve], label=label
                )
                unseen = label and "PPO, unseen episodes"
                axes.plot(
                    results["steps"] / 1e3, results["policy"][key], "o", color=line.get_color(), label=unseen
                )
            axes.axhline(seeds[0]["baseline"][key], color="gray", linestyle="--", label="Scripted baseline")
            axes.set(ylabel=key.capitalize(), xlim=(0, None))
            axes.grid(alpha=0.3)
        column[0].set(title=name, ylim=(-0.03, 1.03))
        column[1].set(xlabel="Thousands of steps")
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=min(len(runs), 3))
    figure.savefig(path)


def run(name: str, seed: int, steps: int, env: Any, folder: Path) -> dict[str, Any]:
    """`env` is for the test."""
    folder.mkdir(parents=True, exist_ok=True)
    model, results = train(name, steps, seed)
    model.save(folder / "draft.zip")
    (folder / "draft.zip").replace(folder / "policy.zip")
    print(f"{name}, seed {seed}: trained in {results['cpu_seconds']:.0f} s of CPU; see {folder}.")
    if len(results["curve"]) < 2:
        print("Too few episodes ended to draw a curve; give more --steps.")
    results["policy"] = evaluate(env, lambda _, seen: model.predict(seen, deterministic=True)[0], "policy")
    return results


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("env", nargs="*", metavar="ENV", help=f"of {', '.join(NAMES)}; by default the first")
    parser.add_argument("--steps", type=int, help="by default from 300,000 to 900,000, as the task needs")
    parser.add_argument("--seed", type=int, nargs="+", default=[0], help="one training for each")
    parser.add_argument("--episodes", type=int, default=100, help="of the test on unseen seeds")
    parser.add_argument("--out", type=Path, help="a folder; by default runs/ENV, or runs for several")
    options = parser.parse_args()
    names, seeds = options.env or [NAMES[0]], options.seed
    if unknown := set(names) - set(NAMES):
        parser.error(f"there is no environment {unknown.pop()!r}; choose from {', '.join(NAMES)}")
    if options.episodes < 1 or (options.steps is not None and options.steps < 1):
        parser.error("--steps and --episodes must be positive")
    if not 0 <= min(seeds) <= max(seeds) < UNSEEN // VEHICLES:
        parser.error(f"--seed must be from 0 to {UNSEEN // VEHICLES - 1}")
    torch.set_num_threads(1)  # The network is too small to gain from more.
    torch.distributions.Distribution.set_default_validate_args(False)
    out, runs = options.out or Path("runs", names[0] if len(names) == 1 else ""), {}
    for name in names:
        env, runs[name] = make(name, options.episodes), []
        baseline = evaluate(env, lambda env, _: env.baseline(), "baseline")
        for seed in seeds:
            folder = out / (name if len(names) > 1 else "") / (f"seed{seed}" if len(seeds) > 1 else "")
            results = run(name, seed, options.steps or STEPS.get(name, USUAL_STEPS), env, folder) | {
                "baseline": baseline
            }
            write_atomically(folder / "results.json", json.dumps(results, indent=1).encode())
            runs[name].append(results)
        env.close()
    draw(runs, out / "curve.png")


if __name__ == "__main__":
    main()
