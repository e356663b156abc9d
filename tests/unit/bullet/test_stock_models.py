"""A sample of pybullet_data, against PyBullet's own rays; scripts/check_models.py tries them all."""

import json
import subprocess
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[3] / "scripts" / "check_models.py"
SAMPLE = [
    "r2d2.urdf",
    "duck_vhacd.urdf",
    "mjcf/reacher.xml",
    "gripper/wsg50_one_motor_gripper_new.sdf",
    "random_urdfs/000/000.urdf",
]


def test_stock_models_agree_with_rays_or_their_own_files():
    result = subprocess.run([sys.executable, SCRIPT, "--json", *SAMPLE], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    summary = json.loads(result.stdout)
    assert summary["notes"] == []
    assert sum(summary["links"].values()) >= 25
