"""Records of a simulation over time: arrays, CSV and plots.

**Names**

All is in SI units and world axes, with torques about the centre of mass of the base, or of the link, as in a
report. For a body named `boat`:

- `time`: `sim.time`, so it goes back at a reset.
- `boat.position`, `boat.orientation`: x, y, z (, w). Of the link frame.
- `boat.angles`: roll, pitch, yaw. PyBullet's Euler angles. In a Y-up world they are about z, x and y.
- `boat.velocity`, `boat.angular_velocity`: x, y, z. Of the centre of mass.
- `boat.relative_velocity`: x, y, z. Through the water.
- `boat.volume`, `boat.wetted_area`:
- `boat.force`, `boat.torque`: x, y, z. The sums of the components, without gravity.
- `boat.buoyancy.force`, `boat.buoyancy.torque`: x, y, z. Likewise for each of the report's components,
  devices included.
- `boat.rudder.command`, `boat.rudder.angle` ...: each device's commands and read-outs. A propeller's `torque`
  read-out is `shaft_torque` here.
- `boat.carriage.force`, `boat.carriage.torque`: x, y, z. What `sim.hold` applied in the last step.

A quantity is NaN before it exists and after it has gone, as with a device mounted later or a body that is
removed. `resetSimulation` removes all bodies, so make a new recorder after it.

**Files**

A CSV header reads `time [s],boat.position.x [m],...`. Numbers read back exactly, and NaN is an empty cell. A
name that starts with `=`, `+`, `-` or `@` gets an apostrophe in front, so that a spreadsheet takes it for
text. Semicolons and control characters in a name become spaces.

The plot has position, angles, velocity, the force components along each axis, and a pane for each unit among
the devices' read-outs. It shows up to six bodies, and leaves out a component that stays below 0.01% of the
greatest.

Both replace an older file in one step, so an error or Ctrl-C leaves that whole.
"""
