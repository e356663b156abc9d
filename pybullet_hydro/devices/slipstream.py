"""What thrusters and propellers share: a disc that may break the surface, and the jet behind it."""

import math

from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.compiler.records import Table
from pybullet_hydro.core.matrices import accumulate, as_lanes
from pybullet_hydro.core.simd.lanes import Lanes, Lanes3, maximum, minimum, splat, splat3, sqrt
from pybullet_hydro.core.vectors import TINY, ZERO, Vec, add_scaled, dot, get3, put3, scale, sub
from pybullet_hydro.devices.layout import SCREW, DeviceRow, ScrewRow, as_screw, push

_SPREAD = 0.15  # A jet in still water widens by this much of its length (Soeding, 1982).
_WAKE = 1.0, 2.0  # Diameters from a propeller, between which the hull's wake there fades.


@inline
def disc_area(device: ScrewRow) -> float:
    return 0.25 * math.pi * device.diameter**2


@inline
def wet_disc(share: float) -> float:
    """Return the share of a disc's area that is wet, within 0.05, from the share of its height."""
    return share * share * (3.0 - 2.0 * share)


@kernel
def drive(
    device: ScrewRow, ahead: Vec, arm: Vec, loads: tuple[float, float], advance: float, density: float
) -> None:
    """Apply a thrust and a torque about `ahead`, and find the jet of an actuator disc with that thrust."""
    thrust, torque = loads
    push(device, scale(thrust, ahead), arm)
    accumulate(device.wrench, as_lanes((ZERO, scale(torque, ahead))))
    device.is_powered = device.actuation != 0.0
    sign = 1.0 if thrust >= 0.0 else -1.0
    device.inflow = max(sign * advance, 0.0)
    # A screw that is dragged through the water slows it, and makes no jet.
    gain = (
        2.0 * abs(thrust) / (density * disc_area(device) + TINY) if thrust * device.actuation > 0.0 else 0.0
    )
    device.boost = math.sqrt(device.inflow**2 + gain) - device.inflow
    put3(device.disc, arm)
    put3(device.jet, scale(-sign, ahead))


@kernel
def wake_fractions(devices: Table[DeviceRow], center: Vec, arms: Lanes3, velocity: Vec) -> Lanes:
    """Return the share of their velocity that the strips of a foil lose, in the hull's wake behind a screw.

    That water moves with the hull, sideways too. A drift sweeps it aside, and none is met astern.
    """
    lost = splat(0.0)
    for index in range(len(devices)):
        screw = as_screw(devices[index])
        if screw.role != SCREW:
            continue
        wake, disc = get3(screw.wake), get3(screw.disc)
        if dot(sub(center, disc), wake) < 0.0 < dot(velocity, wake):
            offset = sub(arms, disc)
            near = (_WAKE[1] - sqrt(dot(offset, offset)) * (1.0 / screw.diameter)) * (
                1.0 / (_WAKE[1] - _WAKE[0])
            )
            lost = maximum(
                lost, minimum(near, 1.0) * (dot(velocity, wake) / math.sqrt(dot(velocity, velocity)))
            )
    return lost


@kernel
def slipstreams(devices: Table[DeviceRow], center: Vec, arms: Lanes3, width: float, chord: float) -> Lanes3:
    """Return the velocity that a body's screws add at the strips of a foil, each `width` wide."""
    added = splat3(ZERO)
    for index in range(len(devices)):
        screw = as_screw(devices[index])
        if screw.role != SCREW or screw.boost <= 0.0:
            continue
        jet, radius, inflow = get3(screw.jet), 0.5 * screw.diameter, screw.inflow
        behind = dot(sub(center, get3(screw.disc)), jet)
        if behind <= -radius:
            continue
        # The jet speeds up and narrows, then mixes with the water round it and keeps its momentum.
        excess = 0.5 * screw.boost * (1.0 + behind / math.hypot(behind, radius))
        core = radius * math.sqrt((inflow + 0.5 * screw.boost) / (inflow + excess))
        wide = core + _SPREAD * max(behind, 0.0) * excess / (2.0 * inflow + excess)
        flux = (inflow + excess) * excess * (core / wide) ** 2
        # A chord longer than the jet is wide cannot turn more water than there is.
        excess = math.sqrt(0.25 * inflow**2 + flux * min(2.0 * wide / chord, 1.0)) - 0.5 * inflow
        offset = sub(arms, get3(screw.disc))
        aside = add_scaled(offset, -dot(offset, jet), jet)
        covered = maximum(minimum(0.5 + (wide - sqrt(dot(aside, aside))) / width, 1.0), 0.0)
        added = add_scaled(added, min(1.0 + behind / radius, 1.0) * excess * covered, jet)
    return added
