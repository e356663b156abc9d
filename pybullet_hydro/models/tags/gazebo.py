"""Gazebo's own systems. Signs, frames and defaults are those of gz-sim's source."""

import itertools
import math

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.devices.ballast import Ballast
from pybullet_hydro.forces.cross_terms import Derivatives
from pybullet_hydro.models.description import Joint, Model, Plugin
from pybullet_hydro.models.tags.actuators import DEFAULT_THRUST, add_fin, thruster_fitting
from pybullet_hydro.models.tags.stated import Fitting, Hold, NotUsed, Stated, Volume

LOADS, MOTIONS = "xyzkmn", "UVWPQR"  # SNAME's letters, as in <xU> and <nDotR>.
_WATERY = 500.0  # [kg/m^3] Of a world's fluids, those that are not air.


def hydrodynamics(stated: Stated, plugin: Plugin) -> None:
    """Derivatives, so negative, in the link's axes and about its origin."""
    node, link = plugin.node, stated.link(plugin, plugin.node.get("link_name"))
    stated.note_density(node, "water_density")
    stated.note_density(node, "waterDensity")
    added, found = np.zeros((6, 6)), Derivatives.zeros()
    for (i, load), (j, motion) in itertools.product(enumerate(LOADS), enumerate(MOTIONS)):
        added[i, j], found.linear[i, j] = (
            -node.number(f"{load}Dot{motion}", 0.0),
            node.number(load + motion, 0.0),
        )
        for k, other in enumerate(MOTIONS):
            found.modulus[i, j, k] = node.number(f"{load}{motion}abs{other}", 0.0)
            # <xUU> meant u |u| until <xUabsU> came. As u u, it would drive a vehicle that goes astern.
            (found.modulus if i == j == k else found.product)[i, j, k] += node.number(
                load + motion + other, 0.0
            )
    has_coriolis = node.flag("enable_coriolis", not node.flag("disable_coriolis"))
    if node.flag("disable_added_mass"):
        added[:] = 0.0
    stated.add_added_mass(link, added)
    if not has_coriolis:
        found.product[:] += _coriolis(added * np.sign(np.trace(added)))
    stated.add_derivatives(link, found)


def _coriolis(added: Floats) -> Floats:
    """Return the products that cancel Kirchhoff's terms, which the engine gives every added mass."""
    products, units = np.zeros((6, 6, 6)), np.eye(6)
    for j, k in itertools.product(range(6), repeat=2):
        velocity, spin, momentum, moment = units[k, :3], units[k, 3:], added[:3, j], added[3:, j]
        products[:3, j, k] = np.cross(spin, momentum)
        products[3:, j, k] = np.cross(spin, moment) + np.cross(velocity, momentum)
    return products


def fluid_added_mass(stated: Stated, plugin: Plugin) -> None:
    """The upper half of a positive matrix, in the link's axes and about its origin."""
    matrix = np.zeros((6, 6))
    for (i, row), (j, column) in itertools.combinations_with_replacement(enumerate("xyzpqr"), 2):
        matrix[i, j] = matrix[j, i] = plugin.node.number(row + column, 0.0)
    stated.add_added_mass(stated.link(plugin, ""), matrix)


def buoyancy(stated: Stated, plugin: Plugin) -> None:
    """It floats each link by the sum of its collision shapes. Gazebo Classic's may state a link's volume."""
    node, model = plugin.node, stated.model
    layers = [each for each in node.descendants() if each.tag.endswith("density")]
    waters = [density for each in layers if (density := each.size("")) > _WATERY]
    stated.density = stated.density or next(iter(waters), None)
    for each in node.descendants() if len(set(waters)) < 2 else ():
        each.is_read |= each.tag in ("graded_buoyancy", "density_change", "above_depth") or each in layers
    enabled = [
        each.get("").split("::")[1:]
        for each in node.all("enable")
        if each.get("").split("::")[0] == model.name
    ]
    is_for_all = not node.all("enable")
    stated.buoyant = (stated.buoyant or set()) | {
        link.name
        for link in model.links
        if link.name.startswith(plugin.scope)
        and (is_for_all or any(link.name.split("::")[: len(names)] == names for names in enabled))
    }
    for each in node.all("link"):
        link = stated.link(plugin, each.get("@name"))
        center = link.pose.points(link.origin + each.numbers("center_of_volume", 3, default=(0.0, 0.0, 0.0)))
        stated.volumes[link.name].append(Volume(each.size("volume"), center))


def thruster(stated: Stated, plugin: Plugin) -> None:
    """It pushes along its joint's axis. Its limits are on the thrust, or else on the rate [rad/s]."""
    node, joint = plugin.node, stated.joint(plugin, plugin.node.get("joint_name"))
    limits = node.number("min_thrust_cmd", -DEFAULT_THRUST), node.number("max_thrust_cmd", DEFAULT_THRUST)
    limits = limits if limits[0] <= limits[1] else (-DEFAULT_THRUST, DEFAULT_THRUST)
    coefficient = node.number("thrust_coefficient", node.number("alpha_1", 1.0))
    factor = coefficient * node.size("fluid_density", 1000.0) * node.size("propeller_diameter", 0.02) ** 4
    stated.note_density(node, "fluid_density")
    is_by_rate = node.flag("use_angvel_cmd")
    if is_by_rate:
        low, high = sorted(factor * rate * abs(rate) for rate in limits)
        limits = low, high
    if not is_by_rate or node.get("thrust_coefficient"):  # These then change no force in Gazebo either.
        node.all("alpha_2", "wake_fraction")
    link, dead_band = stated.model.link(joint.child), node.size("deadband", 0.0)
    stated.fittings.append(
        thruster_fitting(stated.model, joint.name, link, joint.axis, limits, dead_band=dead_band)
    )


def lift_drag(stated: Stated, plugin: Plugin) -> None:
    node, link = plugin.node, stated.link(plugin, plugin.node.get("link_name"))
    if node.flag("radial_symmetry"):
        raise NotUsed("a foil has no radial symmetry")
    node.all("air_density", "fluid_density", "cda", "cda_stall", "cla_stall")  # A foil has its own.
    control = node.get("control_joint_name") or node.get("control_joint")
    gain = node.number("control_joint_rad_to_cl", 4.0)
    add_fin(
        stated,
        link,
        link.origin + node.numbers("cp", 3, default=(0.0, 0.0, 0.0)),
        (node.direction("forward", (1.0, 0.0, 0.0)), node.direction("upward", (0.0, 0.0, 1.0))),
        area=node.size("area", 1.0),
        slope=node.number("cla", 1.0),
        incidence=node.number("a0", 0.0),
        stall=abs(node.number("alpha_stall", 0.5 * math.pi)),
        flap=(stated.joint(plugin, control), gain) if control else None,
    )


def buoyancy_engine(stated: Stated, plugin: Plugin) -> None:
    """A bladder that lifts by its volume less the neutral one: the full bladder, with a tank inside it."""
    node, link = plugin.node, stated.link(plugin, plugin.node.get("link_name"))
    node.all("surface")
    stated.note_density(node, "fluid_density")
    least, most = node.size("min_volume", 3e-5), node.size("max_volume", 9.9e-4)
    start, neutral = node.size("default_volume", least), node.size("neutral_volume", 3e-4)
    if most <= least:
        raise NotUsed("its volume cannot change")
    tank = Ballast(
        position=link.origin.tolist(),
        volume=most - least,
        rate=node.size("max_inflation_rate", 3e-6),
        flooded=min(max((most - start) / (most - least), 0.0), 1.0),
    )
    stated.fittings.append(Fitting(link.name, link.name, tank))
    stated.bladders[link.name].append(Volume(most - neutral, link.pose.points(link.origin)))


def joint_position_controller(stated: Stated, plugin: Plugin) -> None:
    node = plugin.node
    hold = Hold(node.number("initial_position", 0.0), node.flag("use_velocity_commands"))
    for name in node.all("joint_name"):
        stated.holds.setdefault(stated.joint(plugin, name.get("")).name, hold)
    node.mark_read()  # The gains of a PID, for which PyBullet's motor stands.


def join_detachable_links(model: Model) -> None:
    """Add a fixed joint for each DetachableJoint within the model. Those to other models hold nothing."""
    for plugin in [each for each in model.plugins if "detachablejoint" in plugin_words(each)]:
        model.plugins.remove(plugin)
        node, names = plugin.node, {link.name for link in model.links}
        inner = node.get("child_model")
        scope = plugin.scope + ("" if inner in ("__model__", model.name) else f"{inner}::")
        parent, child = plugin.scope + node.get("parent_link"), scope + node.get("child_link")
        if {parent, child} <= names and parent != child and model.joint_to(child) is None:
            model.joints.append(Joint(f"{child}_detachable_joint", "fixed", parent, child))


def plugin_words(plugin: Plugin) -> str:
    """Return its file and its name, in small letters only, since both are spelt in many ways."""
    node = plugin.node
    names = (node.get("@filename"), node.get("@name")) if node.tag == "plugin" else (node.tag,)
    return " ".join("".join(filter(str.isalpha, name.lower())) for name in names)
