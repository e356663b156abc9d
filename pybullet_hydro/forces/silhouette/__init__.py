"""`Drag` and `Lift`, from coefficients and a shape's projected areas.

**Equations**

A wet patch has area S and outward normal n, and moves through its fluid at v = abs(v) e. It meets the flow at
an angle a, with sin a = n . e. Both models work in each water, and in the air if there is any.

- `Drag`: rho/2 · Cd · S sin a · abs(v)², against e. Which patches: Those in view along e. Their S sin a add
  up to the silhouette of the wet part.
- `Lift`: rho/2 · Cl · S · abs(v)² sin a cos a, across e and away from the face's outer side. Which patches:
  All that meet the flow (sin a > 0), in view or not.

Each patch has its own v, so drag resists spin, rotor blades lift, and both follow waves and currents.

- There is no lift on a face square to the flow or along it, nor on a sphere, and lift does no work. For small
  angles, Cl is the slope of a plate's lift coefficient per radian: about 2π AR / (AR + 2) for an aspect ratio
  AR.
- With Cl = Cd, the two add up to a force along each face's normal, as on a flat plate.
- A face behind another still lifts, so that fins and rudders work behind their hull.
- Lift ignores the spin of a round shape about its own axis, which moves no water.

**Coefficients**

Give one number, or three: one for each axis of each collision shape. Along the unit flow e in that shape's
axes, C = Cx ex² + Cy ey² + Cz ez². None may be negative. The axes turn with the shape's `<origin>`; the
link's and the inertial frame's play no part, and the shapes of one link each keep their own.

- Box: Cx, Cy, Cz.
- Sphere: Cx, Cx, Cx.
- Cylinder, capsule (along z): Cx, Cx, Cz: x for the side and z for the ends.
- Mesh: Cx, Cy, Cz, in the mesh's own axes. For `spawn` and `mesh=`, those are the link's.

For different coefficients on each link, use `sim.add(body, link, forces=...)`.

PyBullet does not tell which edge of a box is x in a maximal-coordinate body, nor safely in a link that may
hold an MJCF capsule. There the same box among the visuals decides; failing that, the edge nearest to the
link's x.

**Shadows**

For drag, a part behind another does not count twice: on a concave hull, among the shapes of a link, and
across fixed joints. Under water the leading part takes the drag. A body that is rising through the surface is
seen from behind instead, where nothing dry is in the way; the silhouette is the same.

A convex hull needs nothing for this. Any other gets a table of each face's hidden area in 3,750 directions,
made when `Drag` is first added, shared by its copies, and kept in the disk cache. The force is continuous
between those directions.

**Where they stop being valid**

- The coefficients do not change with Reynolds number, and lift does not stall beyond what sin a cos a gives.
- A shadow is geometric and has no end. A real wake recovers, so parts many diameters apart have more drag
  than this.
- Links shade each other only across fixed joints, and bodies never do. A link that was removed from the water
  still shades.
- There is no skin friction: a round body's spin about its axis meets drag only while it also travels. Add
  `Friction()`.
- Lift acts evenly over a face, so a lone plate's centre of pressure is its middle, not its quarter chord.
- With Cl well above Cd, a plate that falls flat is pushed further into any slip or spin in its own plane.
- In a layer with other fluids both above and below it, drag acts on the wet faces only, and not on the two
  waterplanes.
"""
