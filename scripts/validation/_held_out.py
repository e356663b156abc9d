"""Which comparisons guided no model. Any other counts as having been in view when one was shaped."""

# The beginnings of their titles. Take one out when a constant or a rule is chosen with its help.
HELD_OUT = (
    "A ribbon in",
    "A tail's thrust",
    "Hemisphere: added mass in surge",
    "Hemisphere: damping in surge",
    "KVLCC2 with more or less dry hull",
    "OES Task 10 sphere dropped",
    "Rods in creeping flow",
    "Settling spheres",
    "Spheroids",
)


def is_held_out(title: str) -> bool:
    return title.startswith(HELD_OUT)
