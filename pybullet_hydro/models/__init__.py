"""Robot description files, read without PyBullet: URDF, xacro, SDF and MJCF.

**Finding files**

A package is a folder of that name, or one whose `package.xml` or `model.config` gives that name. The search
runs through:

1. `packages`.
2. The folders around the file: up to two above its package, or up to a `src`, and three down from each.
   Higher ones are searched one deep, and none beyond the home or the temporary folder.
3. `ROS_PACKAGE_PATH`, `AMENT_PREFIX_PATH`, `CMAKE_PREFIX_PATH`, `GZ_SIM_RESOURCE_PATH`,
   `IGN_GAZEBO_RESOURCE_PATH`, `GAZEBO_MODEL_PATH` and `SDF_PATH`.

A Gazebo Fuel address is looked for by its model's name in the same places. A collision mesh or an include
that is missing is an error.

**The body**

- Mass and inertia: the file's. Products of inertia turn PyBullet's base axes to the principal ones, so read
  the attitude from `sim.report(body).orientation`.
- A link with no inertial: URDF: no mass. SDF: 1 kg and unit moments. MJCF: that of its geoms.
- A root with no mass: it gets a billionth of the model's, since PyBullet would pin it. A model with no mass
  at all is refused.
- Anchoring: A joint to `world`, `<static>`, or an MJCF body with no free joint, fixes the base.
- Link frames: the file's axes, with the origin on the link's joint. Links and joints keep their names; those
  of nested SDF models read `arm::wrist`.
- Joints: each starts at zero or at its nearest limit, with PyBullet's usual brake. One with a range from 0 to
  0 is fixed. One with several axes becomes a chain through massless links.
- Meshes: any format that `Hull` reads, in the file's own axes. The water knows the true shape; contacts use
  its convex hull, or one for each piece of an OBJ. Only an OBJ keeps its textures.

- URDF: it also reads PyBullet's capsules, spherical joints and `lateral_friction`, and `<gazebo>` elements.
  Not read: `<mimic>`, transmissions.
- SDF. Read: Frames, `relative_to`, `expressed_in`, poses in degrees or as quaternions, nested models,
  includes (merged, placed, edited, or of a URDF), automatic inertia, submeshes, and a world with one model
  that can move. Not read: Sensors, `<mimic>`, springs, gearing. A link with no joint is fixed to the root.
- MJCF. Read: Includes, defaults, frames, every form of orientation, `fromto`, and the compiler's settings for
  angles, masses and folders. Not read: Actuators, tendons, equalities, springs, armature, MuJoCo's own fluid
  forces, and bodies beside the free one. `<replicate>`, `<composite>`, `<flexcomp>` and `<attach>` are
  refused.

**What is refused**

The error names the file, the line where there is one, and the cause. No body is left.

- A cycle: of joints, frames, includes or macros. Close a kinematic loop with `createConstraint`.
- A model: over 128 links or 121 joint coordinates, which are PyBullet's limits, or over 128 joints, 1,024
  frames, 512 plugins or 4,096 shapes.
- A file: over 16 MiB or 100,000 elements, or with XML entities.
- xacro: over 5,000 macro calls and includes, or 30,000 elements.
- A number: one that is not finite or has a decimal comma, a length of over 1,000 km, or a negative mass or
  principal moment.

**Worlds, and files with flaws**

With `model=`, the other models of an SDF world or an MJCF scene are not read, so missing scenery does no
harm. The world's plugins still apply. An `<include>` with no `<name>` goes by the last part of its address.
Without `model=`, the file must hold one model that can move.

An MJCF body with no geom that collides meets the water by its geoms that have mass. A moving joint that
carries no inertia gets a billionth of the model's, since PyBullet would lock it, and loses its damping. An
empty URDF root from which the robot hangs by one floating joint is dropped. So is a shape with a side under
1e-8 m. In a URDF, a fourth number in `xyz`, `rpy` or `scale`, and a stray point after a limit, are passed
over with a warning.
"""
