"""The `pybullet-hydro` command.

**JSON of demo**

The JSON has `scene`, `seconds` and `bodies`. Each body has its final `position` (of the base's centre of
mass), displaced `volume` and `state` (`afloat`, `under water` or `dry`), the horizontal `distance` from its
start, `mean_speed` over that distance, and `max_tilt` from its first attitude.

**Method and JSON of float**

`float` lets the body go in the simulation, with the default forces or those of a model's tags, upright and a
quarter of its draft above its floating level. The step is `sqrt(length / g) / 30`, so a model and a ship take
equally long. To find rest quickly, each of the six motions is stopped whenever its speed passes a peak, which
does not move the equilibrium. A body balanced in an unstable attitude is tipped by 3 degrees, toward positive
heel if both sides are alike.

A mesh is reduced to 10,000 triangles, and has a uniform solid's inertia. A model is one free, rigid body,
with its joints at zero or at their nearest limit. It has its file's inertia, or a uniform solid's if no body
could have that. `hydrostatics` and `tank` take a model likewise, but always by its shapes: they print the
volume that its tags state beside that of the shapes.

The JSON has these keys.

- `outcome`: `floats`, `capsizes` (it rests over 60 degrees from upright), `swamped` or `sinks`. The status is
  0 for all four.
- `waterline`, `draft`, `volume`, `heel`, `trim`: in calm water, as in `hydrostatics`. The first two are
  `null` if it sinks or is swamped.
- `mass`: the whole body's.
- `stable_upright`: false if it has no initial stability, as with a hull that lolls.
- `settled`, `seconds`: whether it came to rest, and the time simulated in calm water.
- `waves`: with `--waves`, if it floated: `outcome` (`capsizes` is a tilt past 90 degrees) and `seconds`.
  Unless it was swamped, also `heave_std`, `heel_std`, `trim_std` and `max_tilt`, all from its attitude at
  rest, and `drift`.

With `--waves`, `float` shows the ride. In calm water it first finds rest as above, and then lets the body go
once more and shows its free motion, for `--seconds` or else for `20 sqrt(length / g)`. So these options never
change the findings.

**JSON of run**

It has `script`, `status` and `clients`, each with its `steps`, `seconds` and `wet_bodies`. The script's own
output then goes to stderr. A client gets its water at its first step or image under gravity.
"""
