"""The hook finds each argument where PyBullet does."""

import pybullet as p
import pytest

import pybullet_hydro as hydro
from pybullet_hydro.bullet.api.hook import _CAMERA_PARAMETERS
from pybullet_hydro.bullet.api.listener import TOLD
from pybullet_hydro.bullet.api.origins import _NOTED

# The obsolete `setJointMotorControl` takes neither names nor a client.
SIGNATURES = [each.split() for each in TOLD if not each.startswith("setJointMotorControl ")]
SIGNATURES.append(["getCameraImage", *_CAMERA_PARAMETERS])
SIGNATURES += [each.split() for each in _NOTED if each.startswith("createVisualShape ")]
ABSENT = 99  # No such client, so no call gets further than its arguments.


def refusal(name, *args, **options):
    with pytest.raises((TypeError, p.error)) as caught:
        getattr(p, name)(*args, **options)
    return str(caught.value)


@pytest.mark.parametrize("signature", SIGNATURES, ids=lambda each: each[0])
def test_each_parameter_has_pybullets_name_and_place(signature):
    name, *parameters = signature
    assert parameters[-1] == "physicsClientId"
    values = ["" if each == "fileName" else 0 for each in parameters[:-1]] + [ABSENT]
    assert "Not connected" in refusal(name, *values)
    for place in range(len(parameters)):  # A name out of place would be given twice, or be unknown.
        by_name = dict(zip(parameters[place:], values[place:], strict=True))
        assert "Not connected" in refusal(name, *values[:place], **by_name)


def test_damping_by_position_is_not_taken_for_the_client():
    shape, up = p.createCollisionShape(p.GEOM_SPHERE, radius=0.1), (0, 0, 0, 1)
    link = [1], [shape], [-1], [(1, 0, 0)], [up], [(0, 0, 0)], [up], [0], [p.JOINT_SPHERICAL], [(0, 0, 1)]
    body = p.createMultiBody(1, shape, -1, (0, 0, 0), up, (0, 0, 0), up, *link)
    hydro.attach()
    gains = [0.1] * 3, [1] * 3, 5, [0.1] * 3
    assert p.setJointMotorControlMultiDof(body, 0, p.POSITION_CONTROL, up, [0] * 3, [10] * 3, *gains) is None
