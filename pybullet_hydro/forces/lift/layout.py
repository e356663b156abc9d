"""Where a hull's table of lift keeps its numbers. It is in rows of eight, in the hull's frame."""

# Row 0 holds the number of fins, and then the row at which each of the first seven begins; row 1 the others'.
MOST_FINS = 15
# Then a row for each end of the hull, at 2 * axis + (0 for its low end, 1 for its high end). Lanes 0 to 2
# hold the sectional added mass over rho that it sheds, for motion along each axis [m^2]; lanes 3 to 5 where.
END_ROWS = 2
FIRST_FIN = END_ROWS + 6

# A fin's rows. The first four start with a vector, and the scalars follow it.
CENTER, NORMAL, FIRST_AXIS, SECOND_AXIS = range(4)
AREA, SHARE, FIRST_BLOCK, BLOCKS, CHAIN_AREA = range(3, 8)  # In the row CENTER.
THICKNESS, FIRST_REACH, SECOND_REACH = range(3, 6)  # In the row NORMAL: the box that holds it [m].
# In the rows FIRST_AXIS and SECOND_AXIS, its `Upwash`. From lane 3, `across` in the one and `offset` in the
# other. From lane 6, the gains in the one, and the hull's axis in the fin's plane in the other.
UPWASH_VECTOR, UPWASH_PAIR = 3, 6
# Its free edges, a lane for each eighth of the compass: the middle (three rows), and the outward direction
# times the length and the added mass over rho that each metre sheds once stalled (three rows).
EDGE_POINTS, EDGE_STRENGTHS = 4, 7
CAMBER = 10  # The curvature of its middle surface: along the first axis, mixed, and along the second [1/m].
# A row for each direction of motion in its plane, from the first axis toward the second, and the first again.
HEADING_ROWS, HEADINGS = 11, 64
(
    SPAN,  # Of its free trailing edge, across the motion [m].
    MIRRORS,  # 1, and 1 more for each tip that a hull seals.
    SHED,  # The share of the chain's trailing edge that is this link's.
    TRAILING,  # How far that edge lies behind the centre [m].
    SPREAD,  # The standard deviation of the area across the motion [m].
    SWEEP,  # One over the square of the cosine of the sweep.
    SHELTERED,  # The share of the leading edge that a hull seals.
    JOINED,  # The greater of that share and the same for the trailing edge.
) = range(8)
# Last, a row for each of its blocks of faces: for a face of the fin, half of one over the area of its side,
# which is negative on one side.
FACE_ROWS = HEADING_ROWS + HEADINGS + 1
