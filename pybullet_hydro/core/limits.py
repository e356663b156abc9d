"""The stated limits of input, each well beyond real use. Past one, a call would hang or fill the memory.

Every number is also kept to the range that `core.checks` states. A file format's limits are in its reader.
"""

from pybullet_hydro.core.checks import MOST_VALUES, Limit

# A storm of three hours that never repeats takes some 3,000 components.
WAVE_COMPONENTS = Limit(1, 100_000, "", "Each costs time in every step, and 64 suit most seas. Give fewer.")
# From far below a capillary ripple's 0.07 s to twenty times the tide's.
WAVE_PERIOD = Limit(1e-3, 1e6, "s", "Give it in seconds: waves at sea have 1 to 25.")
QUERIED_POINTS = Limit(
    0, MOST_VALUES, "", "More would fill the memory. Ask in batches, and check the shapes."
)
# A hundred between any two of a line's nodes.
LINE_POINTS = Limit(
    2, 100_000, "", "The line is straight between its nodes, so more add nothing. Give fewer."
)
# Each is a search for an equilibrium. A tenth of a degree all round is 3,600.
HEEL_ANGLES = Limit(0, 10_000, "", "One for each degree draws a smooth curve. Give fewer.")
# A careful study solves a few hundred.
DATASET_FREQUENCIES = Limit(0, 5000, "", "Thin them out, as in dataset.isel(omega=slice(None, None, 10)).")
# A mast or a keel puts it a few sizes away, and a slip of millimetres for metres up to a thousand. Much
# farther, the hull's shape is lost in the rounding of its distance.
CENTER_OFFSET = Limit(0.0, 1e4, "times the hull's size", "Give it in metres, in the mesh's frame.")

# The cases and their rows are held in memory, at about a kilobyte each.
SWEEP_CASES = Limit(1, 1_000_000, "", "Thin out the grid's axes, or split it into several sweeps.")
# Each is a process of some 200 MB. The largest machines have a few hundred cores.
LOCAL_WORKERS = Limit(0, 1024, "", "Leave it out for one on each core.")

# A real tank makes a few dozen runs in a series, and records a few dozen swings.
TANK_RUNS = Limit(1, 1000, "", "A dozen draw a curve. Give fewer.")
DECAY_CYCLES = Limit(1, 1000, "", "Six give the period and the damping. Give fewer.")
# A tow lasts for some lengths of travel. A ship creeps to its berth at 0.005, and a record boat reaches 30.
FROUDE_NUMBER = Limit(1e-3, 100.0, "", "The run would take too long. Ships are towed at 0.05 to 0.6.")
# A run must resolve the shortest and outlast the longest. A sheet of foam has 0.1, and a profiling float 100.
NATURAL_PERIOD = Limit(3e-3, 1000.0, "", "Check the hull's mass, inertia and centre of mass, and its scale.")
# A ship of 400 m, stepped every millisecond, has 640.
STEPS_IN_AN_ORDER = Limit(0, 10_000, "", "Check the vehicle's length, or lengthen the time step.")
# A run must resolve the shorter of the wave's period and the hull's, and outlast the longer. A spar meets
# waves of a fifteenth of its own period, and a small float rides a swell of a hundred times its own.
SHORTEST_TANK_WAVE, LONGEST_TANK_WAVE = 0.01, 300.0

# From a microscope's view to one past the horizon.
CAMERA_DISTANCE = Limit(1e-6, 1e6, "m", "It counts from the body, which the camera follows.")
CAMERA_AIM = CAMERA_DISTANCE._replace(least=-CAMERA_DISTANCE.most)
# From a time lapse to twice the fastest screens.
FRAME_RATE = Limit(0.01, 1000.0, "frames a second", "Films have 10 to 60. For slow motion, lower the speed.")
# From a high-speed camera's view of a slam to ten days in a second.
PLAYBACK_SPEED = Limit(1e-5, 1e6, "", "It is simulated seconds in a second of watching; real time is 1.")
# All are the same picture.
FRAMES_IN_A_STEP = Limit(0, 1000, "", "Raise the speed, or shorten the time step.")
# Over an hour of film, and several hours of drawing.
FILM_FRAMES = Limit(0, 100_000, "", "Lower --seconds or --fps, or raise --speed.")

# Four months, where a design storm lasts three hours; and some hours of computing.
COMMAND_SECONDS = Limit(0.0, 1e7, "s", "Give a shorter time.")
COMMAND_STEPS = Limit(0, 10**8, "", "The steps shrink with the hull and the waves. Lower --seconds.")
# A command's run lasts some tens of periods. The longest swell has 25 s.
COMMAND_WAVE_PERIOD = WAVE_PERIOD._replace(most=100.0)
