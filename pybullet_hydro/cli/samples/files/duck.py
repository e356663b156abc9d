"""Drops a duck on the ground. With `pybullet-hydro run --level 1 duck.py` it floats instead."""

import pybullet as p
import pybullet_data

p.connect(p.DIRECT)
p.setAdditionalSearchPath(pybullet_data.getDataPath())
p.setGravity(0, 0, -9.81)
p.loadURDF("plane.urdf")
duck = p.loadURDF("duck_vhacd.urdf", (0, 0, 1.2))
for _ in range(1200):
    p.stepSimulation()
print(f"The duck ends at a height of {p.getBasePositionAndOrientation(duck)[0][2]:.1f} m.")
