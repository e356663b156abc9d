"""The disturbance observer in one dimension: a force that the engine is not told of, and added mass."""

import numpy as np
import pytest
from rig import RHO

MASS, FORCE = 10.0, 5.0
SETTLED = 100  # Steps, for each time that the body's mass goes into the whole.
CASES = pytest.mark.parametrize(("added", "rate"), [(1, 240), (10, 240), (10, 30), (200, 240)])


class Slider:
    """A neutral cube far under water, with no drag, that is pushed along x behind the engine's back."""

    def __init__(self, tank, added, rate):
        self.water, self.whole = tank(hook=False, rate=rate), MASS + added
        self.body = self.water.box(
            np.cbrt([MASS / RHO] * 3), MASS, (0, 0, -50), forces=(), added_mass=[added] * 3 + [0] * 3
        )
        self.settling = round(SETTLED * self.whole / MASS)

    def run(self, steps, force):
        """Return the velocity of PyBullet's body after each step, and the engine's for the added mass."""
        seen = []
        for _ in range(steps):
            self.water.push(self.body, (force, 0, 0))
            self.water.sim.step()
            dofs = self.water.sim._world.packed.tables.dofs
            seen.append((self.water.velocity(self.body)[0], dofs["velocity"][0]))
        return np.transpose(seen)


@CASES
def test_a_constant_force_ends_up_accelerating_the_body_with_its_added_mass(tank, added, rate):
    slider = Slider(tank, added, rate)
    speeds, _ = slider.run(slider.settling, FORCE)
    acceleration = FORCE / (MASS + added)
    assert (speeds[-1] - speeds[-2]) * rate == pytest.approx(acceleration, rel=1e-6)
    # With nothing estimated the acceleration would be right too, but the body would stay ahead of the water.
    assert speeds[-1] == pytest.approx(acceleration * slider.settling / rate, rel=1e-6)


@CASES
def test_body_and_water_together_have_the_forces_impulse_after_every_step(tank, added, rate):
    slider = Slider(tank, added, rate)
    speeds, water_speeds = slider.run(slider.settling, FORCE)
    impulses = FORCE * slider.water.times(speeds)
    np.testing.assert_allclose(MASS * speeds + added * water_speeds, impulses, rtol=1e-8)


@CASES
@pytest.mark.parametrize("steps", [1, 30])
def test_a_force_that_ends_leaves_just_its_impulse(tank, added, rate, steps):
    slider = Slider(tank, added, rate)
    slider.run(steps, FORCE)
    speeds, _ = slider.run(slider.settling, 0.0)
    assert speeds[-1] == pytest.approx(FORCE * steps / rate / (MASS + added), rel=1e-6)
