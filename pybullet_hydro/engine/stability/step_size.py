"""How many substeps a second a body needs. Most steps need only one substep."""

import math

from pybullet_hydro.core.compiler.jit import inline, kernel
from pybullet_hydro.core.matrices import as_lanes, as_six, times
from pybullet_hydro.core.simd.lanes import lane, load, total
from pybullet_hydro.core.vectors import TINY, ZERO, dot, get3, get33, norm, twist_at
from pybullet_hydro.devices.layout import LINE, as_line
from pybullet_hydro.engine.dynamics.kinematics import fastest_spin, is_turn_resolved, least_moment
from pybullet_hydro.engine.tables.records import Body, Link
from pybullet_hydro.wetting.part import Part

MOST_SUBSTEPS = 64
MOST_OVERRUN = 2.0  # A substep is solved again if its final spin needs more than this many in its place.
_PHASE = 0.4  # The most that any oscillation or rotation may advance in a substep [rad].
_ENTRY = 0.1  # In a substep a hull's depth may change by this share of itself,
_TOUCH = 0.002  # and at first contact by this share of the hull's size.
_FALL = 0.2  # Buoyancy alone may move a hull by this share of its depth; net weight, of depth plus draft.


@kernel
def substep_rate(part: Part, link: Link, density: float, gravity: float, remaining: float) -> float:
    """Return the substeps a second that resolve a hull's entry, its heave and its hydrostatic tilting.

    `density` is the densest fluid's, and `remaining` is what is left of the step [s].
    """
    velocity, spin = twist_at(as_six(load(link.twist, 0)), get3(part.arm))
    # A step too long for an entry misplaces the hull by the share of its momentum that the water takes.
    added = density * part.deep_mass
    added_share = added / (part.group_mass + added + TINY)
    thickness = min(part.diameter, 6.0 * part.volume / (part.area + TINY))
    draft = thickness * part.group_mass / (density * part.volume * part.solidities[0] + TINY)
    touch = min(_TOUCH * part.diameter / (added_share + TINY), _ENTRY * draft) + TINY
    rate = 0.0
    if part.deepest <= 0.0:
        approach = -velocity[2] + math.sqrt(spin[0] ** 2 + spin[1] ** 2) * part.radius + gravity * remaining
        rate = max(approach, 0.0) / (touch - part.deepest)
    if part.is_wet and part.wet_volume > 0.0:
        lift = as_lanes((get33(part.rotation)[2], ZERO))
        inertia = part.group_mass + total(times(part.added_mass, lift) * lift) + TINY
        upthrust = part.lifts * part.solidity * gravity * part.displaced_mass
        rate = max(rate, math.sqrt(upthrust / (inertia * _FALL * (part.deepest + TINY))))
        falling = max(gravity * part.group_mass - upthrust, 0.0)
        rate = max(rate, math.sqrt(falling / (inertia * _FALL * (part.deepest + draft + TINY))))
        rate = max(
            rate,
            _tilt_rate(part),
            _sinking_speed(part) / (_ENTRY * part.deepest / (added_share + TINY) + touch),
        )
    return rate


@kernel
def turning_rate(body: Body) -> float:
    """Return the substeps a second that the velocity-product terms need: for spin and the Munk moment."""
    rate = fastest_spin(body) / _PHASE
    for index in range(len(body.parts)):
        part = body.parts[index]
        if part.is_active and part.is_wet and is_turn_resolved(body, part.link):
            rate = max(rate, _munk_rate(part))
    return rate


@kernel
def slow_unresolved_turns(part: Part, step: float) -> None:
    """Take implicitly the rotational stiffness for which a dummy link gets no substeps.

    The flow turns a hull with a stiffness of up to its water's mass times the speed squared. As an implicit
    term that is an inertia, which slows the swing to what a step resolves and leaves its equilibrium alone.
    """
    velocity = as_six(load(part.relative_twist, 0))[0]
    water = part.displaced_mass + max(part.added_mass[0, 0], part.added_mass[1, 1], part.added_mass[2, 2])
    stiffness = water * dot(velocity, velocity) + max(abs(part.stiffness[1]), abs(part.stiffness[2]))
    for k in range(3):
        lack = stiffness * (step / _PHASE) ** 2 - part.group_inertia[k] - part.added_mass[3 + k, 3 + k]
        part.damping[3 + k, 3 + k] += max(lack, 0.0) / step


@inline
def spinning_rate(body: Body) -> float:
    """Return the substeps a second needed by the angular velocities at the end of the substep just solved."""
    squared = 0.0
    for index in range(len(body.links)):
        if is_turn_resolved(body, index):
            spin = as_six(load(body.links[index].twist, 0) + load(body.links[index].change, 0))[1]
            squared = max(squared, dot(spin, spin))
    return math.sqrt(squared) / _PHASE


@kernel
def device_rate(body: Body, gravity: float) -> float:
    """Return the substeps a second that the devices' pendulum motions need.

    A point mass swings about its link's centre of mass, and a link swings on its mooring line.
    """
    squared = 0.0
    for index in range(len(body.devices)):
        device = body.devices[index]
        arm = norm(get3(device.position))
        if device.point_mass > 0.0:
            moments = body.links[device.link].inertia
            inertia = min(moments[0], moments[1], moments[2]) + device.point_mass * arm * arm
            squared += device.point_mass * gravity * arm / (inertia + TINY)
        elif device.role == LINE and 0.0 < as_line(device).tension < math.inf:
            squared += as_line(device).tension * arm / (least_moment(body, device.link) + TINY)
    return math.sqrt(squared) / _PHASE


@inline
def _sinking_speed(part: Part) -> float:
    """Return about the greatest speed at which the waterline climbs the hull."""
    relative = load(part.relative_twist, 0)
    speed = abs(total(load(part.modes, 0) * relative))
    for mode in (1, 2):
        speed += 2.0 * part.reach[mode - 1] * abs(total(load(part.modes, mode) * relative))
    return speed


@inline
def _tilt_rate(part: Part) -> float:
    """Return the substeps a second that the natural frequencies of roll and pitch need."""
    squared = 0.0
    for mode in (1, 2):
        shape = load(part.modes, mode)
        about = as_six(shape * shape)[1]
        inertia = dot(about, get3(part.group_inertia)) + total(times(part.added_mass, shape) * shape)
        squared = max(squared, abs(part.stiffness[mode]) / (inertia + TINY))
    return math.sqrt(squared) / _PHASE


@inline
def _munk_rate(part: Part) -> float:
    """Return the substeps a second that the Munk moment needs, taken as a rotational stiffness."""
    relative, squared = load(part.relative_twist, 0), 0.0
    for k in range(3):
        i, j = (k + 1) % 3, (k + 2) % 3
        stiffness = abs(part.added_mass[i, i] - part.added_mass[j, j]) * (
            lane(relative, i) ** 2 + lane(relative, j) ** 2
        )
        squared = max(squared, stiffness / (part.group_inertia[k] + part.added_mass[3 + k, 3 + k] + TINY))
    return math.sqrt(squared) / _PHASE
