"""Turns settings and shapes into the engine's tables. This is plain Python.

**Parts**

Links that are fixed together and touch are met by the water as one hull, and hulls that lie apart as several.
So a body moves alike however its shape is divided among links. With `Radiation`, hulls that are fixed
together are one part however far apart, since each meets the other's waves. Loose specks with under 0.1% of
the area in all meet the flow, but do not count toward a hull's length, axes or added mass.
`packing/hull_groups.py` decides this before any step.

**Dummy links**

`packing/dummies.py` finds what is too slight to matter to a body. A joint's *branch* is all that it moves.

- A joint with no inertia: its branch has under 2.2e-16 along its axis. In the step: It keeps its velocity and
  passes on all load, as in PyBullet.
- A slight link: its branch, with its water, has under 0.1% of the body's least moment of inertia (and of its
  mass, if it slides). In the step: While a motor holds it, its turn asks for no substeps.
- A dummy: it is slight, and its joint has no inertia; or it has no shape, or is denser than osmium, or
  reaches under 2 cm with under 0.1% of the body's area. In the step: It never asks for substeps. Its joint
  stops gaining speed at PyBullet's limit, and passes on any further load.
- A token shape: it has under 1e-5 of the body's area and no settings of its own, and is under 1 mm in radius
  or denser than osmium. In the step: It is not evaluated.

A dummy's shape may still be turned by the flow, faster than a step resolves. It is then given the inertia
that slows its swing to 0.4 rad a step, which leaves its equilibrium as it is.
"""
