"""Thrusters and fins as devices, whichever simulator's tag gave their figures."""

import math

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.devices.foil import Foil
from pybullet_hydro.devices.thruster import Thruster
from pybullet_hydro.models.description import Joint, Link, Model
from pybullet_hydro.models.tags.stated import Fitting, Hold, NotUsed, Stated

DEFAULT_THRUST = 1000.0  # [N] Gazebo's limit for a thruster that states none.
_PARALLEL = math.cos(math.radians(1.0))
_SLENDEREST = 30.0  # The aspect ratio of a sailplane. A steeper lift slope is taken as more area.


def thruster_fitting(
    model: Model,
    name: str,
    link: Link,
    direction: Floats,
    limits: tuple[float, float],
    *,
    lag: float = 0.0,
    dead_band: float = 0.0,
) -> Fitting:
    """Return a thruster at a link's origin, whose command is its thrust over the limit on that side.

    It is mounted on what carries the propeller, so that the thrusters of one hull share a link.
    `direction` is in the model's frame; `limits` and `dead_band` are in newtons along it.
    """
    astern, ahead = max(-limits[0], 0.0), max(limits[1], 0.0)
    if not ahead:
        direction, ahead, astern = -direction, astern, 0.0
    if ahead <= dead_band:
        raise NotUsed("its limits leave it no thrust")
    carrier, joint = model.rigid_group(link.name)[0], model.joint_to(model.rigid_group(link.name)[0].name)
    shaft = None
    if joint and joint.kind == "revolute" and abs(joint.axis @ direction) > _PARALLEL:
        carrier, shaft = model.rigid_group(joint.parent)[0], joint
    to_carrier, curve = carrier.pose.inverse(), None
    if dead_band:
        step = dead_band * (1.0 - 1e-9)
        knots = (
            [(-1.0, -astern), (-dead_band / astern, -dead_band), (-step / astern, 0.0)]
            if astern > dead_band
            else []
        )
        curve = np.transpose([*knots, (step / ahead, 0.0), (dead_band / ahead, dead_band), (1.0, ahead)])
    device = Thruster(
        position=to_carrier.points(link.pose.points(link.origin)).tolist(),
        direction=(to_carrier.rotation @ direction).tolist(),
        max_thrust=ahead,
        max_reverse_thrust=astern,
        curve=curve,
        lag=lag,
    )
    return Fitting(name, carrier.name, device, shaft)


def add_fin(
    stated: Stated,
    link: Link,
    position: Floats,
    axes: tuple[Floats, Floats],
    *,
    area: float,
    slope: float,
    incidence: float = 0.0,
    stall: float | None = None,
    lag: float = 0.0,
    flap: tuple[Joint, float] | None = None,
) -> None:
    """Add a foil with the file's area and lift slope, and like the file's with no drag at no lift.

    If its link is hinged along its span, the command turns it as that joint would, and the joint is held.

    Args:
        position, axes: In the link's frame: its centre of pressure, and the directions forward and of lift.
        incidence, stall: The angles of attack in a flow from straight ahead, and at the stall.
        flap: A joint that adds to the lift, and the lift coefficient that a radian of it adds.
    """
    span_axis = np.cross(*axes)
    if area <= 0.0 or slope <= 0.0 or np.linalg.norm(span_axis) < 1e-3:
        raise NotUsed("it gives no lift")
    span_axis /= np.linalg.norm(span_axis)
    chord_axis = math.cos(incidence) * axes[0] + math.sin(incidence) * np.cross(span_axis, axes[0])
    joint, gain = stated.model.joint_to(link.name), 1.0
    if flap is not None:
        joint, gain = flap[0], flap[1] / slope
    elif (
        joint and joint.kind == "revolute" and abs(along := joint.axis @ link.pose.rotation @ span_axis) > 0.7
    ):
        gain = math.copysign(1.0, along)  # A swept hinge is within 45 degrees of the span.
    else:
        joint = None
    reach, rate = 0.0, math.inf
    if joint is not None and gain:
        stated.holds.setdefault(joint.name, Hold())
        reach = min(abs(gain) * max(-joint.lower, joint.upper), math.pi)
        rate = min(abs(gain) * joint.velocity or math.inf, reach / lag if lag and reach else math.inf)
    aspect_ratio, area = _planform(area, slope)
    foil = Foil(
        position=position.tolist(),
        chord=math.sqrt(area / aspect_ratio),
        span=math.sqrt(area * aspect_ratio),
        chord_axis=chord_axis.tolist(),
        span_axis=(math.copysign(1.0, gain) * span_axis).tolist(),
        max_angle=reach,
        rate=rate,
        stall_angle=min(stall, 1.0) if stall else None,
        profile_drag=0.0,
    )
    stated.fittings.append(Fitting(joint.name if flap and joint else link.name, link.name, foil))


def _planform(area: float, slope: float) -> tuple[float, float]:
    """Return the aspect ratio at which Helmbold's formula gives this lift slope, and the area."""
    wanted, most = slope / math.tau, _SLENDEREST / (2.0 + math.hypot(_SLENDEREST, 2.0))
    share = min(wanted, most)
    return 4.0 * share / (1.0 - share**2), area * wanted / share
