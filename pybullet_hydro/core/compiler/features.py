"""What a world may or may not have. A unit that serves only one of these is compiled only where it is met."""

import enum


class Feature(enum.Flag):
    NONE = 0
    WAVES = enum.auto()
    SURFACE_MAP = enum.auto()  # A heightfield or a mesh.
    VARYING_CURRENT = enum.auto()  # A profile, a grid, a function or a wind.
    SAMPLED_FLUID = enum.auto()  # Any of those three, a sloping plane, or an open boat, whose rim is sampled.
    JOINTS = enum.auto()
    SENSORS = enum.auto()  # A force sensor on a fixed joint.
    OVERLAPS = enum.auto()  # A hull that may lie in another.
    DEVICES = enum.auto()
    LINES = enum.auto()
    DRIVETRAINS = enum.auto()
    CARRIAGE = enum.auto()
    ROWS = enum.auto()  # A contact or a constraint on a body in the water.
    BULLET_SUBSTEPS = enum.auto()  # `numSubSteps` is above 1.
