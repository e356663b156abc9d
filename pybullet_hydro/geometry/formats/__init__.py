"""One reader per kind of mesh file. Each takes geometry only: no material, texture or link is followed.

- STL. Unit: none: use `scale`. Up: z. Text or binary, told apart by content.
- OBJ. Unit: none. Up: z. Polygons; negative indices. No NURBS.
- PLY. Unit: none. Up: z. Text or binary, either byte order; polygons and strips. Extra values at the end of a
  text row are ignored.
- OFF. Unit: none. Up: z. Text, in three dimensions; polygons.
- DAE. Unit: the file's, or a node's own. Up: the file's, else y. All node transforms, instances and
  primitives. A skin is read in its bind pose; morph weights must be zero. In a URDF the up axis is ignored,
  as PyBullet ignores it.
- glTF, GLB. Unit: metres. Up: y. The default scene before any animation: instances, quantised and sparse
  positions, skins, morph targets and Draco. No meshopt.
- 3MF. Unit: the file's, else millimetres. Up: z. The items of the build, with their components, less printing
  supports. No beam lattices, booleans or displacement.
- GDF. Unit: metres, or what its gravity implies. Up: z. WAMIT's low-order panels, mirrored as ISX and ISY
  say. A wetted surface alone is capped at the waterline, with a warning, and so has no freeboard.
- STEP, STP. Unit: the file's. Up: z. Needs `pip install ".[step]"`. Curved surfaces are meshed to about 0.1%
  in volume.

Any of them may be gzipped, as `hull.stl.gz`. Only geometry is read: materials and textures may be missing,
and nothing is downloaded. The extension's case, line endings, a byte-order mark and UTF-16 make no
difference.

Polygons may be concave. One that is not flat is fanned from its centre, so its shape does not depend on which
corner the file lists first; a warped quad then encloses the volume of its bilinear surface.

An empty, truncated, flat or NaN mesh raises `MeshError`, naming the file and the cause. So does a feature
that is ruled out above, and a file past a limit below. An OBJ file has no length or end mark, so one cut off
between two faces reads as a mesh with holes.

- Triangles: 4 million, counted before they are parsed in all formats but STEP.
- A file's size: 2 GiB.
- A gzip's or a 3MF's size, unpacked: 512 MiB.
- Nodes in a scene, counting each instance: 100,000.
"""
