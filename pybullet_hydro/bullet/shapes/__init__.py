"""From a link's colliders to a closed solid, and from a hull to a new body.

**What each kind of collider becomes**

URDF, SDF, MJCF, `createMultiBody` and shape arrays are all read, with their offsets, scales (negative ones
too), `globalScaling` and inertial frames. Reading adds no body, uses up no shape id, leaves saved states
valid, and changes no motion.

- Box, sphere, capsule, cylinder: the primitive, with its exact volume. That includes MJCF `fromto` capsules
  of any radius, and URDF cylinders, which PyBullet holds as 32-sided prisms.
- Mesh file, convex or `concave="yes"`; convex decomposition: the file's own shape, repaired: a catamaran
  keeps its gap. The file is first checked against what PyBullet holds. If it has changed or gone, PyBullet's
  collider stands in, with a warning.
- `createCollisionShape(fileName=...)`: the same, if the shape was made after `attach`, or if the link has no
  visual or shows that file; PyBullet does not otherwise keep the name. If not, its convex collider, with a
  warning where the visual is a mesh with under 80% of that volume. PyBullet does not tell such a collider
  from one made of `vertices=`.
- MJCF mesh: the same, if the link has no visual or shows that file. If not, PyBullet's collider.
- `vertices=`: their convex hull, which PyBullet keeps to 0.01% of its size.
- `vertices=` with `indices=`: the triangles themselves, up to 36,000 of them (4,500 on macOS).
- ASCII STL in a URDF: PyBullet drops it silently. It floats by the file if the link has no visual or shows an
  ASCII STL, but it does not collide, and it has no inertia unless loaded with `URDF_USE_INERTIA_FROM_FILE`.
  Save it as a binary STL.
- Plane, heightfield, soft body: None: these are passed over.

A relative file name is looked for in the working directory, on PyBullet's search path, then in
`pybullet_data`. PyBullet does not tell a search path that was set before `attach`, so a scratch client then
loads the file and its triangles are probed, up to the same number. Each link is reduced to `max_triangles`,
except for a `Hull`, which is never reduced again.

**Maximal coordinates**

A body made with `useMaximalCoordinates=True` is read like any other, within three limits that come from
PyBullet:

- Its mesh file is known only through its visual.
- Its inertial offset is not reported. It is taken as the least move that lays the collider on the visual, or
  as zero if they are different shapes. That affects only what you give, or read back, in the link frame.
- Of a jointed model, only the base can be reached, so only the base floats.

**Links with no shape**

A body gets one warning. It names each link whose collider is flat, empty or unreadable, and each that has no
collider, if it carries over 5% of the mass or the body has no collider at all.

**Spawned hulls**

- A tensor with products of inertia turns PyBullet's base axes to the nearest principal axes. Otherwise they
  are the mesh's.
- For many copies, build one `Hull` and spawn that. Copies share their PyBullet shapes as long as one of them
  lives.
- The body carries one item of user data, `pybullet_hydro.hull.v1`. Without it, or in another process, only
  its convex hull is known.
- A hull of over 160,000 triangles (10,000 on macOS) is drawn reduced, and a collider keeps at most 2,048
  vertices.

An open boat collides as its convex hull less the convex hull of its well. A curved floor is faceted, and lies
up to a few percent of the depth too high. A bare skin is given a thickness of 3% of its distance from the
centroid.
"""
