"""UUV Simulator's plugins. Signs, frames and defaults are those of its source."""

import math
from collections.abc import Callable

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.forces.cross_terms import Derivatives
from pybullet_hydro.geometry import primitives
from pybullet_hydro.geometry.transform import Transform
from pybullet_hydro.models.description import Link, Plugin
from pybullet_hydro.models.documents import Node
from pybullet_hydro.models.tags.actuators import DEFAULT_THRUST, add_fin, thruster_fitting
from pybullet_hydro.models.tags.stated import NotUsed, Stated, Volume

_DENSITY = 1028.0
_FROM_NED = np.outer((1, -1, -1, 1, -1, -1), (1, -1, -1, 1, -1, -1))  # Its matrices have y and z reversed.
_SPHERE_DRAG = 0.5
_FIN_SLOPE = 2.6  # Of a control fin with an aspect ratio of 2, where a tag gives only slope times area.


def underwater_object(stated: Stated, plugin: Plugin) -> None:
    density = plugin.node.size("fluid_density", _DENSITY) or _DENSITY
    stated.density = stated.density or density
    for node in plugin.node.all("link"):
        try:
            link = stated.link(plugin, node.get("@name"))
        except NotUsed as reason:  # The plugin goes on to its other links.
            stated.unused.append(f"a <link> of the underwater object: {reason}")
            node.mark_read()
            continue
        stated.volumes[link.name].append(_volume(stated, link, node, density))
        if (model := node.find("hydrodynamic_model")) is not None:
            _add_coefficients(stated, link, model, density)


def _volume(stated: Stated, link: Link, node: Node, density: float) -> Volume:
    """The centre of buoyancy is measured from the centre of mass. The box tells how much is under water."""
    volume, solid = node.size("volume", 0.0), None
    sides = np.array([node.size(f"box/{side}", 0.0) for side in ("length", "width", "height")])
    if sides.all():
        solid = link.pose.after(Transform(np.eye(3), link.origin)).solid(primitives.box(sides))
    if node.flag("neutrally_buoyant"):
        links = stated.model.rigid_group(link.name) if stated.model.is_lumped else [link]
        volume = stated.model.inertial(links).mass / density
    offset = node.numbers("center_of_buoyancy", 3, default=(0.0, 0.0, 0.0))
    if solid and any(each.tag == "metacentric_width" for each in node.children):  # A wall-sided boat.
        area = node.size("water_level_plane_area", 0.0) or sides[0] * sides[1]
        return Volume(area * sides[2], solid.centroid, solid)
    return Volume(volume, stated.lumped_center(link) + link.pose.rotation @ offset, solid)


def _add_coefficients(stated: Stated, link: Link, node: Node, density: float) -> None:
    """The added mass is positive, and the damping negative."""
    kind, own, found = node.get("type"), np.arange(6), Derivatives.zeros()
    if kind not in ("fossen", "sphere"):
        stated.unused.append(f'the hydrodynamic model "{kind:.80}" of "{link.name}"')
        node.mark_read()
        return
    added = _matrix(node, "added_mass")
    found.linear[:] = _matrix(node, "linear_damping")
    found.product[:, :, 0] = _matrix(node, "linear_damping_forward_speed")
    # It multiplies these by u. A motion's own term takes |u|, or it would run away when going astern.
    found.modulus[own, own, 0], found.product[own, own, 0] = found.product[own, own, 0], 0.0
    found.modulus[own, own, own] += np.diag(_matrix(node, "quadratic_damping"))  # It reads no others.
    if kind == "sphere":
        radius, own = node.size("radius"), own[:3]
        added[own, own] = 2.0 / 3.0 * math.pi * density * radius**3
        found.modulus[own, own, own] = -0.5 * density * _SPHERE_DRAG * math.pi * radius**2
    stated.add_added_mass(link, added)
    stated.add_derivatives(link, found)


def _matrix(node: Node, key: str) -> Floats:
    values = node.numbers(key, 6, 36, default=np.zeros(6))
    return _FROM_NED * (np.diag(values) if len(values) == 6 else values.reshape(6, 6))


def thruster(stated: Stated, plugin: Plugin) -> None:
    """It pushes along its joint's axis, or else along its link's x."""
    node, link = plugin.node, stated.link(plugin, plugin.node.get("linkName"))
    direction = link.pose.rotation[:, 0]
    if node.get("jointName") and (joint := stated.joint(plugin, node.get("jointName"))).kind == "revolute":
        direction = joint.axis
    convert, gain = _conversion(node), node.number("gain", 1.0) * _efficiency(node, "propeller_efficiency")
    commands = node.bound("clampMin", -math.inf), node.bound("clampMax", math.inf)
    commands = commands if commands[0] < commands[1] else (-math.inf, math.inf)
    if not gain * (efficiency := _efficiency(node, "thrust_efficiency")):
        raise NotUsed("it gives no thrust")
    low, high = sorted(efficiency * convert(gain * each) for each in commands)
    least, most = node.bound("thrustMin", -math.inf), node.bound("thrustMax", math.inf)
    if least < most:
        low, high = max(low, least), min(high, most)
    limits = low if low > -math.inf else -DEFAULT_THRUST, high if high < math.inf else DEFAULT_THRUST
    stated.fittings.append(thruster_fitting(stated.model, link.name, link, direction, limits, lag=_lag(node)))


def _efficiency(node: Node, key: str) -> float:
    value = node.number(key, 1.0)
    return value if 0.0 <= value <= 1.0 else 1.0


def _conversion(node: Node) -> Callable[[float], float]:
    """Return the thrust as a function of the rotor's rate."""
    kind = node.get("conversion/type")
    if kind == "LinearInterp":
        rates = node.numbers("conversion/inputValues")
        thrusts, order = node.numbers("conversion/outputValues", len(rates)), np.argsort(rates)
        return lambda rate: float(np.interp(rate, rates[order], thrusts[order]))
    if kind == "Basic":
        constants, edges = [node.number("conversion/rotorConstant")] * 2, [0.0, 0.0]
    elif kind == "Bessa":
        constants = [node.number(f"conversion/rotorConstant{side}") for side in "LR"]
        edges = [node.number(f"conversion/delta{side}") for side in "LR"]
    else:
        raise NotUsed(f'its conversion "{kind:.80}" is unknown')

    def convert(rate: float) -> float:
        side = int(rate > 0.0)
        return constants[side] and constants[side] * math.copysign(
            max(rate * rate - abs(edges[side]), 0.0), rate
        )

    return convert


def _lag(node: Node) -> float:
    """The figures of other dynamics than these stay unread, and so are listed."""
    return node.size("dynamics/timeConstant", 0.0) if node.get("dynamics/type") == "FirstOrder" else 0.0


def fin(stated: Stated, plugin: Plugin) -> None:
    """Its chord is its link's x, and its span z. A positive angle of attack lifts it toward -y."""
    node, link = plugin.node, stated.link(plugin, plugin.node.get("link_name"))
    node.all("joint_name", "fin_id")
    law = node.find("liftdrag")
    if law is None or law.get("type") not in ("Quadratic", "TwoLines"):
        raise NotUsed("its law of lift is unknown")
    law.all("drag_constant", "fluid_density", "cda", "cda_stall", "cla_stall")  # A foil has its own.
    if law.get("type") == "Quadratic":
        slope, area = (
            _FIN_SLOPE,
            2.0 * law.size("lift_constant") / ((stated.density or _DENSITY) * _FIN_SLOPE),
        )
    else:
        slope, area = law.number("cla"), law.size("area")
    add_fin(
        stated,
        link,
        link.inertial.center if link.inertial.mass else link.origin,
        (np.array([1.0, 0.0, 0.0]), np.array([0.0, -1.0, 0.0])),
        area=area,
        slope=slope,
        incidence=law.number("a0", 0.0),
        stall=abs(law.number("alpha_stall", 0.0)),
        lag=_lag(node),
    )
