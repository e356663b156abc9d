"""Makes a model's links one tree that PyBullet can hold, or says why they are none."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pybullet_hydro.core.errors import InputError, MeshError
from pybullet_hydro.geometry.transform import IDENTITY, Transform
from pybullet_hydro.models.description import WORLD, Joint, Link, Model, Shape
from pybullet_hydro.models.documents import Node
from pybullet_hydro.models.meshes import is_empty, mesh_triangles

# PyBullet reports a body's state in arrays of 128, of which the base's pose takes seven.
MAX_LINKS, _MAX_COORDINATES = 128, 121
_MAX_SHAPES, _MAX_NAME_BYTES = 4096, 255
# By their tags. Any more links or joints than these would be past the limits above in any case.
_MOST_ELEMENTS = dict.fromkeys(("link", "body", "joint"), MAX_LINKS) | {"frame": 1024, "plugin": 512}
_MOST_ELEMENTS |= dict.fromkeys(("collision", "visual", "geom"), _MAX_SHAPES)
_MAX_LENGTH = 1e6  # [m] A tanker drawn in millimetres still passes.
_NO_LIMIT = 1e9  # Files write 1e12 or 1e16 for a joint that has none.
_ROUNDING = 1e-3  # Of the greatest moment of inertia: how far below zero rounded digits may put the least.


def assembled(model: Model) -> Model:
    """Return the model with its root link first and at the origin, and the others' frames on their joints."""
    _check_size(model)
    model = replace(model, links=list(model.links), joints=[_checked(model, each) for each in model.joints])
    _anchor(model)
    joints = _tree(model)
    root = model.link(joints[0].parent) if joints else model.links[0]
    to_root = root.pose.inverse()
    links = [replace(root, pose=IDENTITY)]
    for index, joint in enumerate(joints):
        link = model.link(joint.child)
        anchor = link.pose.offset if joint.kind == "fixed" else joint.anchor
        joints[index] = replace(joint, anchor=to_root.points(anchor), axis=to_root.rotation @ joint.axis)
        link = _with_origin_at(link, Transform(np.eye(3), -link.pose.inverse().points(anchor).round(12)))
        links.append(replace(link, pose=to_root.after(link.pose)))
    return replace(model, links=[_sound(model, link) for link in links], joints=joints)


def check_counts(robot: Node) -> None:
    """Refuse an oversized model by its elements, before any time goes into reading them."""
    counts = Counter(child.tag for node in _structure(robot) for child in node.children)
    for tag, most in _MOST_ELEMENTS.items():
        if counts[tag] > most:
            raise robot.error(
                f"has {counts[tag]:,} <{tag}> elements, over the limit of {most:,} for a body. Merge some."
            )


def _structure(node: Node) -> Iterator[Node]:
    """Yield the elements that hold a model's parts. In a plugin, the same tags only refer to those."""
    yield node
    for child in node.children:
        if child.tag in ("model", "link", "body", "frame", "gazebo"):
            yield from _structure(child)


def _refusal(model: Model, problem: str) -> InputError:
    return InputError(f'"{model.file}" {problem}')


def _check_size(model: Model) -> None:
    if not model.links:
        raise _refusal(
            model, "has no links. If it only defines macros or parts, load the file that uses them."
        )
    coordinates = sum({"fixed": 0, "spherical": 4}.get(joint.kind, 1) for joint in model.joints)
    shapes = sum(len(link.collisions) + len(link.visuals) for link in model.links)
    for count, most, what in (
        (len(model.links), MAX_LINKS, "links"),
        (coordinates, _MAX_COORDINATES, "joint coordinates"),
        (shapes, _MAX_SHAPES, "shapes"),
    ):
        if count > most:
            raise _refusal(model, f"has {count:,} {what}, over the limit of {most:,} for a body. Merge some.")
    for what, names in (("link", [k.name for k in model.links]), ("joint", [k.name for k in model.joints])):
        for name, count in Counter(names).items():
            if count > 1:
                raise _refusal(model, f'has {count} {what}s named "{name:.80}". Give each a name of its own.')
            if len(name.encode()) > _MAX_NAME_BYTES:
                raise _refusal(model, f"has a {what} whose name is over {_MAX_NAME_BYTES} bytes. Shorten it.")


def _checked(model: Model, joint: Joint) -> Joint:
    lower = joint.lower if abs(joint.lower) < _NO_LIMIT else -math.inf
    upper = joint.upper if abs(joint.upper) < _NO_LIMIT else math.inf
    if lower > upper:  # PyBullet's way to say that there are none.
        lower, upper = -math.inf, math.inf
    if not np.abs(joint.anchor).max() < _MAX_LENGTH:
        raise _refusal(model, f'has the joint "{joint.name}" over {_MAX_LENGTH:g} m away. Check the units.')
    effort, velocity = (each if 0.0 < each < _NO_LIMIT else 0.0 for each in (joint.effort, joint.velocity))
    return replace(joint, lower=lower, upper=upper, effort=effort, velocity=velocity)


def _anchor(model: Model) -> None:
    """Turn joints to the world into an anchored root link."""
    held = [joint for joint in model.joints if joint.parent == WORLD]
    if not held or any(link.name == WORLD for link in model.links):
        return
    model.is_anchored = True
    if len(held) == 1 and held[0].kind == "fixed":
        model.joints.remove(held[0])
        model.links.sort(key=lambda link: link.name != held[0].child)
    else:
        model.links.insert(0, Link(WORLD, model.link(held[0].child).pose))


def _tree(model: Model) -> list[Joint]:
    """Return the joints depth first from the root, each turned to lead away from it."""
    left, joints, reached = list(model.joints), list[Joint](), set[str]()

    def descend(name: str) -> None:
        reached.add(name)
        while joint := next((each for each in left if name in (each.parent, each.child)), None):
            left.remove(joint)
            if joint.parent != name:
                joint = replace(joint, parent=name, child=joint.parent, axis=-joint.axis)
            if joint.child in reached:
                raise _refusal(
                    model,
                    f'has a cycle of joints, which "{joint.name}" closes. A PyBullet body is a tree: remove '
                    "that joint, and close the loop with createConstraint.",
                )
            joints.append(joint)
            descend(joint.child)

    descend(root := _top(model, model.links[0].name))
    for link in model.links:
        if link.name not in reached:
            top = _top(model, link.name)
            model.unused.append(f'that "{top}" has no joint to the rest: it is fixed to "{root}"')
            joints.append(Joint(f"{top}_to_root", "fixed", root, top))
            descend(top)
    return joints


def _top(model: Model, name: str) -> str:
    for _ in model.joints:  # A cycle would have no top.
        if (joint := model.joint_to(name)) is not None:
            name = joint.parent
    return name


def _with_origin_at(link: Link, shift: Transform) -> Link:
    """Return the same link in another frame. `shift` is its present frame, seen from that."""

    def moved(shapes: tuple[Shape, ...]) -> tuple[Shape, ...]:
        return tuple(replace(shape, pose=shift.after(shape.pose)) for shape in shapes)

    return replace(
        link,
        pose=link.pose.after(shift.inverse()),
        inertial=link.inertial.moved(shift),
        collisions=moved(link.collisions),
        visuals=moved(link.visuals),
        origin=shift.offset,
    )


def _sound(model: Model, link: Link) -> Link:
    """Return the link less its empty shapes, having checked all that PyBullet will be given but visuals."""
    moments = np.linalg.eigvalsh(link.inertial.tensor)
    if moments[0] < -_ROUNDING * abs(moments[2]):
        raise _refusal(
            model,
            f'gives the link "{link.name}" a negative principal moment of inertia, {moments[0]:.3g} kg m^2. '
            "Check its moments, and the signs of its products.",
        )
    collisions, visuals = (
        tuple(k for k in each if not is_empty(k)) for each in (link.collisions, link.visuals)
    )
    lengths = [link.pose.offset, link.inertial.center]
    lengths += [each for shape in collisions + visuals for each in (shape.pose.offset, shape.size)]
    try:
        lengths += [mesh_triangles(shape)[0].ravel() for shape in collisions if shape.kind == "mesh"]
    except MeshError as error:
        raise MeshError(
            f'"{model.file}" needs a collision mesh for the link "{link.name}": {error}'
        ) from None
    if not np.abs(np.concatenate(lengths)).max() < _MAX_LENGTH:
        raise _refusal(
            model, f'has a length over {_MAX_LENGTH:g} m in the link "{link.name}". Check the units.'
        )
    return replace(link, collisions=collisions, visuals=visuals)
