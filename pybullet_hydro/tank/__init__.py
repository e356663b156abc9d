"""A virtual tank: free decay, towing, waves and captive tests of a hull, and a vehicle's manoeuvres.

The hull starts at its equilibrium, and motions are those of its centre of mass from there.

**decay**

Two swings in a row, from peak to peak, give a logarithmic decrement and so a share of critical damping. The
result has these `damping_ratios` at their `amplitudes`; the first as `damping_ratio`; their line as
`linear_damping` + `quadratic_damping` x amplitude; the damped `period`; and the record, as `time` and
`displacement`. A hull that creeps back has `None` for a period. Where heave and pitch are coupled, late
ratios wander; `free=["heave"]` isolates one.

**tow**

The carriage pulls level at the centre of mass, with heave and pitch free. It gathers way from rest, and the
run is doubled until its later half repeats within 0.2%. Give `speeds` or `froude_numbers` (`--froude`), by
default 0.05 to 0.6.

**waves**

Regular waves are ramped up over three periods. The run is doubled, up to 64 periods, until the first harmonic
of each motion repeats within 1%.

With the undisturbed surface at the centre of mass at a cos(ωt), a motion is `ratios[name]` x a cos(ωt +
`phases[name]`). An angle has the slope k a in place of a. A soft mooring stops a free hull's drift; it also
holds the mean heading, as a basin's lines do. It leaves the waves' own harmonic alone. `resistance` is the
mean force along x of the mooring or the carriage. A run that still changes after 64 periods, lies over 5° off
its heading, or has capsized, has `steady` false, and gives a warning.

**derivatives**

- Added mass: the reaction to a sudden change of the carriage's velocity. Spheroids are within 3% of Lamb's.
- Damping in surge: exact at `speed`, and shared between D and Q by its growth from 0.7 to 1.3 times that.
- Damping in the rest: D is the slope at the origin, and Q the least-squares fit of the rest, at ten
  velocities each way, with the wake fully grown.

- D and Q leave out the Coriolis and Munk terms, which follow from A. To compare with a tank's Nv, add the
  Munk moment.
- They cannot hold a force that keeps its sign when a motion reverses, such as the drag of a drift, nor
  products of two motions.
- Couplings that would create energy are weakened until they do not. `errors` tells, for each motion, what the
  matrices miss of the forces tested; `plot` shows the diagonal's fit to `velocities` and `resistances`.
- Afloat, D holds the wave damping of the natural periods. `Radiation` is refused.

`gazebo` holds the tags of gz-sim's `Hydrodynamics` system, and `gazebo_plugin(link_name)` (`--gazebo`,
`--link`) is its SDF element. That plugin works in the link's own axes, about the link's origin, and takes
derivatives, so the matrices are moved to the mesh's origin and negated: `xDotU`, `xU` and `xUabsU` are minus
the first entries of A, D and Q, and `nV` is the yaw moment of a sway. The move is exact for A and D, and for
Q in each motion by itself. The plugin applies added mass a step late, which is unstable where that exceeds
the body's mass; then give A to SDF's `<fluid_added_mass>`, and leave out the `Dot` tags.

**Manoeuvres**

The helm turns the foils and steerable thrusters that yaw the vehicle. If there are none, it shifts thrust
from one side to the other, by a whole action at 35°. Propulsion keeps the orders of the approach, and the
autopilot keeps the depth.

The results are measured as in IMO's resolution MSC.137(76).
"""

from pybullet_hydro.tank.captive import Derivatives, derivatives
from pybullet_hydro.tank.free_decay import Decay, decay
from pybullet_hydro.tank.manoeuvres import TurningCircle, Zigzag, turning_circle, zigzag
from pybullet_hydro.tank.seakeeping import Response, waves
from pybullet_hydro.tank.towing import Resistance, tow

__all__ = [
    "Decay",
    "Derivatives",
    "Resistance",
    "Response",
    "TurningCircle",
    "Zigzag",
    "decay",
    "derivatives",
    "tow",
    "turning_circle",
    "waves",
    "zigzag",
]
