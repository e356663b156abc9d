"""`scripts/train.py`, on a run too short to learn much."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts" / "train.py"


@pytest.mark.heavy
def test_a_saved_policy_acts_on_raw_observations_as_it_did_in_training(monkeypatch):
    import numpy as np
    import train

    seen, absorb = {}, train.absorb_scaling

    def spy(model, env):
        seen["raw"] = env.get_original_obs()
        seen["actions"] = model.predict(env.normalize_obs(seen["raw"]), deterministic=True)[0]
        absorb(model, env)

    monkeypatch.setattr(train, "absorb_scaling", spy)
    model, _ = train.train("BoatWaypoint", 1, 0)
    assert np.ptp(seen["actions"]) > 1e-3
    assert model.predict(seen["raw"], deterministic=True)[0] == pytest.approx(seen["actions"], abs=1e-5)


@pytest.mark.heavy
def test_the_script_writes_a_policy_its_results_and_a_curve(tmp_path):
    words = [sys.executable, SCRIPT, "FishWaypoint", "--steps", "1", "--episodes", "2"]
    done = subprocess.run(words, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert done.returncode == 0, done.stderr
    folder = tmp_path / "runs" / "FishWaypoint"
    assert {path.name for path in folder.iterdir()} == {"policy.zip", "results.json", "curve.png"}
    results = json.loads((folder / "results.json").read_text())
    assert len(results["policy"]["times"]) == len(results["baseline"]["times"]) == 2
