"""Pictures and films of a simulation, with no window.

A `Camera` keeps to the still level while its body heaves, and goes down with one that dives. Its view is 40
degrees high, and holds every body of the client, in the waters of the one that it follows.

**How it is drawn**

PyBullet's software renderer cannot blend, so it draws only the bodies. The water is painted over them by
their depths, from a grid of `water.height` that is laid out for each view, finest near the camera. For
`getCameraImage` each pixel's depth is then moved along its ray onto the exact surface. The first picture
compiles two small kernels, in a few seconds.

**The window**

It draws 96 x 96 cells of water around the body, about five wavelengths wide, and a flat surface beyond. They
are renewed up to 30 times a second, in at most half of the time. `getClosestPoints` and
`getOverlappingObjects` find the window's water. The window's small previews of a camera image have none. It
was tested with software OpenGL only.
"""
