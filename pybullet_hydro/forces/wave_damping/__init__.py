"""The waves that a floating hull makes and reflects, estimated from its waterplane.

A waterplane of area S heaves at the frequency ω of waves with k = S / (V + A / rho). Haskind's relation gives
the damping there from the force X of a unit wave: B = ω k abs(X)² / (2 rho g²), averaged over headings. X is
rho g S times 0.33 for a small waterplane, and up to 0.49 for a wide one, on which the parts of a wave also
cancel.

Roll and pitch are damped at their own natural frequencies. A wave's moment is its slope times the hull's
hydrostatic stiffness. So a ship's slow roll makes almost no waves, a shallow barge's makes many, and a ball's
none.

**Memory**

Each damping acts through a damped oscillator, so that it vanishes in steady and in very quick motion. As in
the water, the added mass is greater below the oscillator's peak, and less above. For heave the peak is at
0.83 ω, or down to 0.71 ω on a slender hull. The oscillators never return more energy than they took. `save`
and `restore` include them, and after a reset the hull counts as swinging at its natural frequencies.

**Under way**

- The hull meets the waves' slope, so its damping and its added mass feel them at the frequency of encounter.
- The waves that it makes stay behind in the water. That weakens the coupling of heave and pitch (Ogilvie and
  Tuck, 1969), by a share that was chosen with Journée's Wigley III in view.
- Between Froude numbers of 0.45 and 0.8 the hull outruns its waves. Memory and reflection fade, and the
  damping acts at once.

**Drift and added resistance**

- The hull's motion: the momentum E / c of the energy that its damping takes from waves of speed c (Gerritsma
  and Beukelman, 1972). In a report: `wave_pressure` and `wave_damping`.
- Reflection: ½ rho g a² (1 + 2 ω U / g) cos² along the waterline that faces the waves (Faltinsen and others,
  1980). It fades for waves that are met below the frequency of heave, or that are long against the hull. In a
  report: `wave_damping`.
- A slender bottom: it scatters the part of a wave that no heave or pitch can follow. In a report:
  `wave_damping`.

The last two are summed over the sea's components, and are steady.

The momentum E / c counts the power of the waves' pressure, less what the added mass hands back. A slender
hull under way keeps part of the latter, from omega U / g = 0.1 to 0.4, which is empirical. In reflection, the
share exp(-2 k T) of the energy passes beneath the mean draft T.
"""
