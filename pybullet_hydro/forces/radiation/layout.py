"""How a hull's table for `Radiation` is laid out. It is in the hull's frame, and for unit density.

First come a header and three matrices, then the oscillators, the wave forces, and the drift forces.
"""

from pybullet_hydro.core.simd.lanes import LANES

OSCILLATORS = 28  # At most.

# The header. A hull that has no table has just this, of zeros. The directions and the origin, which is on
# the surface, are those of its equilibrium.
VOLUME, WATERPLANE, LENGTH, COUNT, SLOW_RATE, PER_HERTZ, CONVECTED_SPEED = range(7)
AHEAD, UP, ORIGIN = LANES, LANES + 3, LANES + 6
NATURAL_DAMPING = LANES + 9  # Of heave, roll and pitch, each at its own frequency.
TRANSOMS = LANES + 12  # Going ahead and astern: the trailing end's share of the mean section's added mass.
HEADER = 3 * LANES

_MATRIX = 6 * LANES
SHRINK, GROW, SPRING = (HEADER + k * _MATRIX for k in range(3))
BANK = HEADER + 3 * _MATRIX
# An oscillator is its matrix, then a row that begins with its frequency and its rate of decay.
FREQUENCY, DECAY, OSCILLATOR = _MATRIX, _MATRIX + 1, _MATRIX + LANES
BY_HEAVE, BY_PITCH = 6, 7  # The matrix's spare lanes give the momenta that couple these two at speed.
PITCH_AT_SPEED, HEAVE_AT_SPEED = _MATRIX + 2, _MATRIX + 3  # They gain these, times the speed and that rate.

# Wave forces are (frequency, heading, encounter, real and imaginary, lane): a wrench, then the vertical
# momentum. Frequencies are even in their root, from LOWEST_ROOT to one.
WAVE_FORCES = BANK + OSCILLATORS * OSCILLATOR
FREQUENCIES, LOWEST_ROOT = 64, 0.16
HEADINGS = 48
ENCOUNTERS, PER_ENCOUNTER = 7, 2.0  # Of the frequency of encounter over the wave's own, from zero.
MOMENTUM = 6
DRIFT = WAVE_FORCES + FREQUENCIES * HEADINGS * ENCOUNTERS * 2 * LANES  # (frequency, heading, lane)
SIZE = DRIFT + FREQUENCIES * HEADINGS * LANES

# Rows of a model's state: each oscillator's momentum and force, and two averages over some wave periods.
SLOW_TWIST, SLOW_MOMENTUM, STATE_ROWS = 2 * OSCILLATORS, 2 * OSCILLATORS + 1, 2 * OSCILLATORS + 2
