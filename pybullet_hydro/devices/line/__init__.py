"""A line with its own motion: a chain of point masses, joined by springs that cannot push.

A line is a chain of point masses, in `pybullet_hydro/devices/line/`. A segment has the rest length `l` and
the stiffness `k = EA / l`. For a node's velocity `v` at the end of a substep, and a segment's chord `c`
there::

    (m + m_a) (v - v') / h = weight and buoyancy + bed + C (u - v) + (rho A + m_a) a + the pulls of its two
            segments
    T    = max(k (|c| - l - h r), T_0)
    pull = T c / |c| - min(T, T') θ

- `m_a`, `C`, `u`, `a`: Morison's equation: the added mass, across the line only; the drag's slope, from the
  last speeds; the fluid's velocity and acceleration.
- Buoyancy, bed: both are stiff springs. Buoyancy comes on over one diameter. The bed gives by a millionth of
  `l`, and has no bounce.
- `r`, `θ`: the segment's rate of stretch, and its turn in a substep, each through a low-pass filter with a
  gain of 1/2.
- `T_0`: A slack segment's spare length lies at its lower end, or its upper one if it floats. That leaves it
  this tension: half the weight of its height.

With `r` and `θ` at zero this is backward Euler, which is stable at any stiffness but damps by the ratio
`ω h / 2`. The two take the smooth part of the motion back to the substep's start, which leaves a ratio of
about `(ω h)³`. A snap is not smooth, so it is not undone.

Newton's method solves for the positions and the tensions together, by one block-tridiagonal sweep along the
line and one back. After each it decides anew which segments are taut, and which nodes are afloat or on the
bed. One iteration is usually enough.

- Has a far end that cannot move: in each of its body's substeps (`devices/moorings.py`). Several on one body
  are solved in turn, twice. Its end yields to the pull by: `h² J M^-1 J^T`, from the articulated solve.
- Joins two bodies that can move: once a step, before either (`devices/line_ends.py`). Both then bear a steady
  pull. Its end yields to the pull by: A bound: `H²` times the mobility of its link alone, times the number of
  such lines on the body.

The pull acts where the fairlead is at the substep's start. If the substep does not resolve the link's swing
about it, that is damped as any stiffness is.

A line starts at rest, in the shape that its weight and the current give it. It is laid out so again by
`sim.reset`, and when an end is put elsewhere. A script may still lead an end along by resetting its pose in
each step, at up to 10 m/s.

**Limits**

- What the step does not resolve is damped: a bounce of 30 steps loses 4% a cycle. A snap that is quicker than
  the step stops the body at the line's reach, with no bounce, and its peak tension is too low.
- Between two bodies that can both move, the line also gives by T h² / m at each end, for a step h and the
  mass m of that link: 0.2 mm under the link's weight at 240 Hz, and 11 mm at 30 Hz. A fairlead far from the
  centre of mass gives several times more, and so does a light link that bears a heavy load. The `"line"`
  guard tells when that matters.
- Over a bed, the nodes lie closest where the line would bend onto it from the height at which it is mounted.
  Tensions at rest are then within 1% for lines of up to ten such heights, and 1.3% at twenty. Raise `nodes`
  if the height or the length will change much.
- The bed is level, has no friction, and stops only the line. Lines do not touch bodies or each other, have no
  bending stiffness, and do not break.
- A winch changes all segments alike, so the line's own inertia and drag do not show in its load as they would
  at a drum.
- A line is in the fluids of its body. A current given as a function is known only round that body, and is
  taken to go on unchanged from there.

An anchor is on a quay if it is at or above the still surface, and less than the line's length over it. A
neutral or buoyant line feels no bed. In still water a slack neutral line has no shape of its own, and is
drawn straight.
"""
