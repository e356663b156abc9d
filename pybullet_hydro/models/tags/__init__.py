"""What the plugin tags of Gazebo, UUV Simulator and VRX say of a vehicle in water.

**Buoyancy and coefficients**

- Gazebo `Hydrodynamics`, and the LRAUV's own: added mass; linear, quadratic and cross terms. Convention:
  Negative derivatives in link axes, about the link's origin. `<xUU>` is taken as `<xUabsU>`.
  `disable_added_mass`, `disable_coriolis` and `enable_coriolis` hold.
- `<fluid_added_mass>`: added mass. Convention: Positive, likewise.
- Gazebo `Buoyancy`: the links that float; Gazebo Classic's, their volumes. Convention: The sum of a link's
  collision shapes, overlaps and all.
- UUV underwater object: volume, centre of buoyancy, and the `fossen` or `sphere` model with its forward-speed
  damping. Convention: Matrices in north-east-down axes, damping negative. The centre is measured from the
  centre of mass. The wet share of its `<box>` scales the volume.
- VRX `SimpleHydrodynamics`: added mass and damping. Convention: Positive, with VRX's defaults for those left
  out.
- VRX `Surface`: buoyancy. Convention: Each row of points becomes a half cylinder with their volume at every
  draft, and their stiffness in pitch.

- With no tag for buoyancy it is Gazebo's, since that plugin stands in the world's file and not in the
  model's.
- If no tag states any damping, or any added mass, that comes from the shape.
- Coefficients act as your own do, and so fade as the hull leaves the water. A report calls them `damping` and
  `cross_terms`.
- `sim.add(body, waters=...)` keeps the tags. Given `forces`, a `mesh`, an `added_mass`, a volume or a centre,
  it replaces them all, and the shape is the collision shape.

**Devices**

- Gazebo `Thruster`: `Thruster`, along the joint's axis. Its name: Its `joint_name`. Command: The thrust over
  its limit on that side: `max_thrust_cmd` and `min_thrust_cmd`, or with `use_angvel_cmd` the thrust at those
  rates. Both are 1,000 by default.
- UUV thruster: `Thruster`, likewise, with a first-order lag. Its name: Its `linkName`. Command: The same. The
  limits follow from the clamps, the conversion and `thrustMax`; 1,000 N if there are none.
- Gazebo `LiftDrag`, UUV fin: `Foil`. Its name: Its `link_name`, or its `control_joint_name`. Command: The
  angle, in the joint's sense. A flap's is scaled by `control_joint_rad_to_cl` over `cla`.
- Gazebo `BuoyancyEngine`: `Ballast`. Its name: Its `link_name`. Command: 0 for the full bladder, and 1 for
  the least.
- `JointPositionController`: PyBullet's position motor, at `initial_position`. Command:
  `setJointMotorControl2`.
- `DetachableJoint` within the model: A fixed joint.

- A thruster is mounted on the link that carries its propeller, which does not spin. If the water meets no
  shape of the propeller, its joint's motor is off, which saves time. Its thrust does not fall with speed, and
  it gives no torque.
- A fin has the tag's area, lift slope, incidence and stall angle, and no drag at no lift. Its induced drag
  and its lift past the stall are a `Foil`'s. The command turns the foil, while the joint is held and the
  drawn fin stays.
- With `"collision"` or `"visual"`, a hinged fin's shape gives only buoyancy and added mass, and the shape
  must include the full bladder.

**Corrections**

UUV's damping by forward speed takes abs(u) on its diagonal, so that it also resists going astern. An added
mass whose couplings would create energy keeps its diagonal, and the couplings are cut to the largest that are
possible, with a warning.
"""
