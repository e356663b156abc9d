"""URDF, with the `<gazebo>` elements that ride in it."""

import math
import re
from dataclasses import replace

import numpy as np

from pybullet_hydro.geometry.transform import IDENTITY, Transform
from pybullet_hydro.models.assembly import check_counts
from pybullet_hydro.models.description import (
    NO_MASS,
    WORLD,
    Inertial,
    Joint,
    JointKind,
    Link,
    Model,
    Plugin,
    Shape,
    from_roll_pitch_yaw,
    inertia_tensor,
)
from pybullet_hydro.models.documents import Node
from pybullet_hydro.models.resources import Resources

_KINDS: dict[str, JointKind] = {
    "fixed": "fixed",
    "revolute": "revolute",
    "continuous": "revolute",
    "prismatic": "prismatic",
    "spherical": "spherical",  # PyBullet's own addition, as capsules are.
    "planar": "revolute",  # After two slides.
    "floating": "spherical",  # After three.
}
_ZERO, _ONE = (0.0, 0.0, 0.0), (1.0, 1.0, 1.0)
# A fourth number, and a second decimal point at the end.
_SLIPS = dict.fromkeys(("xyz", "rpy", "scale"), re.compile(r"([^\s,]+(?:\s+[^\s,]+){2})\s+[^\s,]+"))
_SLIPS |= dict.fromkeys(("lower", "upper"), re.compile(r"(-?\d*\.\d+)\."))


def read_urdf(robot: Node, resources: Resources) -> Model:
    model = Model(robot.get("@name", robot.file.stem), robot.file, is_lumped=True)
    check_counts(robot)
    model.unused += _mend_slips(robot)
    links, joints = robot.all("link"), robot.all("joint")
    links, joints = _without_free_frame(links, joints)
    poses = _link_poses(robot, links, joints)
    materials = [node for node in robot.descendants() if node.tag == "material" and node.get("color@rgba")]
    colors = {node.get("@name"): node for node in reversed(materials)}
    model.links = [_link(node, poses[node.get("@name")], colors, resources) for node in links]
    for node in joints:
        _add_joint(model, node, poses[node.get("child@link")])
    _find_ground(model)
    for node in robot.all("gazebo"):
        _add_gazebo(model, node)
    return model


def _mend_slips(robot: Node) -> list[str]:
    """Drop what PyBullet's parser passes over after a value, so that its own files load. Return what."""
    slips = []
    for node in robot.descendants():
        for key in node.attributes.keys() & _SLIPS.keys():
            if slip := _SLIPS[key].fullmatch(text := node.attributes[key].strip()):
                node.attributes[key] = slip[1]
                slips.append(
                    f'the end of {key}="{text:.80}" ({node.place}), which is read as "{slip[1]:.80}"'
                )
    return sorted(slips)


def _without_free_frame(links: list[Node], joints: list[Node]) -> tuple[list[Node], list[Node]]:
    """Drop an empty root, such as "odom", from which the robot hangs by a floating joint."""
    children = {joint.get("child@link") for joint in joints}
    for link in (each for each in links if not each.children and each.get("@name") not in children):
        own = [joint for joint in joints if joint.get("parent@link") == link.get("@name")]
        if [joint.get("@type") for joint in own] == ["floating"]:
            return [k for k in links if k is not link], [k for k in joints if k not in own]
    return links, joints


def _pose(node: Node) -> Transform:
    angles = node.numbers("origin@rpy", 3, default=_ZERO)
    return Transform(from_roll_pitch_yaw(angles), node.numbers("origin@xyz", 3, default=_ZERO))


def _link_poses(robot: Node, links: list[Node], joints: list[Node]) -> dict[str, Transform]:
    """Return each link's frame in the root's. URDF allows only a tree."""
    below: dict[str, list[Node]] = {link.require("@name"): [] for link in links}
    above: dict[str, Node] = {}
    for joint in joints:
        for role in ("parent", "child"):
            if (name := joint.require(f"{role}@link")) not in below:
                raise joint.error(
                    f'names the {role} link "{name:.80}", which does not exist. Check the name.'
                )
        if above.setdefault(child := joint.get("child@link"), joint) is not joint:
            raise joint.error(
                f'gives the link "{child}" a second parent, which closes a loop. Remove a joint.'
            )
        below[joint.get("parent@link")].append(joint)
    names = [name for name in below if name not in above]
    if len(names) > 1:
        raise robot.error(
            f'has more than one root link: "{names[0]}" and "{names[1]}". Add a joint between them.'
        )
    poses = dict.fromkeys(names, IDENTITY)
    for name in names:
        for joint in below[name]:
            names.append(joint.get("child@link"))
            poses[names[-1]] = poses[name].after(_pose(joint))
    if unreached := [joint for child, joint in above.items() if child not in poses]:
        raise unreached[0].error("is in a cycle of joints, or hangs from one. Remove a joint of the loop.")
    return poses


def _link(node: Node, pose: Transform, colors: dict[str, Node], resources: Resources) -> Link:
    inertial = NO_MASS
    if (given := node.find("inertial")) is not None:
        moments = [given.number(f"inertia@i{axes}", 0.0) for axes in ("xx", "yy", "zz", "xy", "xz", "yz")]
        inertial = Inertial(given.size("mass@value"), np.zeros(3), inertia_tensor(*moments)).moved(
            _pose(given)
        )
    visuals = []
    for visual in node.all("visual"):
        paint = visual.find("material") if visual.get("material/color@rgba") else None
        paint = paint or colors.get(visual.get("material@name"))
        color = None if paint is None else (*paint.numbers("color@rgba", 3, 4).tolist(), 1.0)[:4]
        if visual.find("geometry") is not None:
            visuals.append(replace(_shape(visual, resources), color=color))
    key = "contact/lateral_friction@value"
    collisions = tuple(_shape(each, resources) for each in node.all("collision"))
    friction = node.size(key) if node.get(key) else None
    return Link(node.get("@name"), pose, inertial, collisions, tuple(visuals), friction)


def _shape(owner: Node, resources: Resources) -> Shape:
    geometry, pose = owner.find("geometry"), _pose(owner)
    if geometry is None or not geometry.children:
        raise owner.error("has no <geometry> with a shape in it. Add one.")
    node = geometry.children[0]
    if node.tag == "box":
        return Shape("box", node.sizes("@size", 3), pose)
    if node.tag == "sphere":
        return Shape("sphere", node.sizes("@radius", 1), pose)
    if node.tag in ("cylinder", "capsule"):
        size = np.array([node.size("@radius"), node.size("@length")])
        return Shape("cylinder" if node.tag == "cylinder" else "capsule", size, pose)
    if node.tag == "mesh":
        scale = node.numbers("@scale", 3, 1, default=_ONE) * np.ones(3)
        return Shape("mesh", scale, pose, resources.mesh(node.require("@filename"), node.file))
    raise node.error("is no shape of a robot. Use a box, a sphere, a cylinder, a capsule or a mesh.")


def _add_joint(model: Model, node: Node, frame: Transform) -> None:
    kind, name = node.require("@type"), node.require("@name")
    if kind not in _KINDS:
        raise node.error(f'has the type "{kind:.80}". Use one of: {", ".join(_KINDS)}.')
    parent, child = node.get("parent@link"), node.get("child@link")
    if kind == "floating" and parent == WORLD:
        return
    has_axis = kind not in ("fixed", "floating", "spherical")
    axis = frame.rotation @ (node.direction("axis@xyz", (1.0, 0.0, 0.0)) if has_axis else np.eye(3)[0])
    is_limited = kind in ("revolute", "prismatic") and bool(
        node.get("limit@lower") or node.get("limit@upper")
    )
    joint = Joint(
        name,
        _KINDS[kind],
        parent,
        child,
        frame.offset,
        axis,
        node.bound("limit@lower", 0.0) if is_limited else -math.inf,
        node.bound("limit@upper", 0.0) if is_limited else math.inf,
        node.bound("limit@effort", 0.0),
        node.bound("limit@velocity", 0.0),
        node.size("dynamics@damping", 0.0),
        node.size("dynamics@friction", 0.0),
    )
    slides = {"planar": np.linalg.svd(axis[None])[2][1:], "floating": frame.rotation.T}.get(kind, np.zeros(0))
    series = [
        replace(joint, name=f"{name}_{k}", kind="prismatic", axis=each) for k, each in enumerate(slides)
    ]
    model.add_in_series([*series, joint], frame)
    if node.find("mimic") is not None:
        model.unused.append(f'the <mimic> of joint "{name}"')


def _find_ground(model: Model) -> None:
    """A root link named "world" is the ground. It stays only if a joint holds the robot to it."""
    if len(model.links) > 1 and model.joint_to(WORLD) is None:
        model.is_anchored = any(joint.parent == WORLD for joint in model.joints)
        model.links = [link for link in model.links if link.name != WORLD or model.is_anchored]


def _add_gazebo(model: Model, node: Node) -> None:
    reference = node.get("@reference")
    model.plugins += [Plugin(each, link=reference) for each in node.all("plugin")]
    model.plugins += [
        Plugin(each, link=reference) for each in node.descendants() if each.tag == "fluid_added_mass"
    ]
    model.is_anchored |= not reference and node.flag("static")
    if node.flag("turnGravityOff") or not node.flag("gravity", True):
        model.unused.append(f'that "{reference or model.name}" feels no gravity')
    if node.get("springStiffness") and node.number("springStiffness"):
        model.unused.append(f'the spring of joint "{reference}"')
    if node.get("mu1"):
        friction = node.size("mu1")
        model.links = [replace(k, friction=friction) if k.name == reference else k for k in model.links]
