"""An SDF link: its pose, its inertial and its shapes, with the defaults of the specification."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from pybullet_hydro.geometry.manifolds import from_manifold
from pybullet_hydro.geometry.transform import IDENTITY, Transform
from pybullet_hydro.models.description import Inertial, Link, Shape, from_roll_pitch_yaw, inertia_tensor
from pybullet_hydro.models.documents import Node
from pybullet_hydro.models.meshes import cone, ellipsoid, is_empty, solid_of
from pybullet_hydro.models.resources import Resources

_ONE = (1.0, 1.0, 1.0)
_DENSITY = 1000.0  # For `<inertial auto="true">`.


def own_pose(owner: Node) -> Transform:
    """Return an element's `<pose>`, in whichever frame that refers to."""
    node = owner.find("pose")
    if node is None or not node.get(""):
        return IDENTITY
    form = node.get("@rotation_format", "euler_rpy")
    if form == "quat_xyzw":
        values = node.numbers("", 7)
        if not values[3:] @ values[3:]:
            raise node.error("has a quaternion of zeros. No rotation is 0 0 0 1.")
        return Transform.of(values[:3], values[3:])
    if form != "euler_rpy":
        raise node.error(f'has the rotation_format "{form:.80}". Use euler_rpy or quat_xyzw.')
    values = node.numbers("", 6)
    return Transform(
        from_roll_pitch_yaw(np.radians(values[3:]) if node.flag("@degrees") else values[3:]), values[:3]
    )


def relative_to(owner: Node) -> str:
    return owner.get("pose@relative_to") or owner.get("pose@frame")  # The second is its name before 1.7.


def read_link(
    node: Node, pose: Transform, frame_pose: Callable[[str, Node], Transform], resources: Resources
) -> Link:
    """`frame_pose` gives a named frame in the model's frame, which `pose` is in too."""

    def placed(owner: Node) -> Shape | None:
        name, shape = relative_to(owner), _shape(owner, resources)
        frame = pose.inverse().after(frame_pose(name, owner)) if name else IDENTITY
        return shape and replace(shape, pose=frame.after(own_pose(owner)), color=_color(owner))

    collisions = {each: shape for each in node.all("collision") if (shape := placed(each))}
    visuals = tuple(filter(None, map(placed, node.all("visual"))))
    key = "surface/friction/ode/mu"
    friction = next((each.size(key) for each in collisions if each.get(key)), None)
    inertial = _inertial(node, collisions)
    return Link(node.require("@name"), pose, inertial, tuple(collisions.values()), visuals, friction)


def _inertial(link: Node, collisions: dict[Node, Shape]) -> Inertial:
    node = link.find("inertial")
    if node is None:
        return Inertial(1.0, np.zeros(3), np.eye(3))
    if not node.flag("@auto"):
        moments = [node.number(f"inertia/i{axes}", 1.0) for axes in ("xx", "yy", "zz")]
        products = [node.number(f"inertia/i{axes}", 0.0) for axes in ("xy", "xz", "yz")]
        tensor = inertia_tensor(*moments, *products)
        return Inertial(node.size("mass", 1.0), np.zeros(3), tensor).moved(own_pose(node))
    solids = {each: solid_of(shape) for each, shape in collisions.items() if not is_empty(shape)}
    total = Inertial.total(
        Inertial.of_solid(solid, solid.volume * each.size("density", node.size("density", _DENSITY)))
        for each, solid in solids.items()
    )
    if not total.mass:
        raise node.error("is automatic, but its link has no collision shape with a mass. Add one.")
    return total.times(node.size("mass", total.mass) / total.mass)


def _shape(owner: Node, resources: Resources) -> Shape | None:
    """Return None for what has no volume, such as a plane."""
    geometry = owner.find("geometry")
    if geometry is None or not geometry.children:
        return None
    node = geometry.children[0]
    if node.tag == "box":
        return Shape("box", node.sizes("size", 3, default=_ONE))
    if node.tag == "sphere":
        return Shape("sphere", np.array([node.size("radius", 1.0)]))
    if node.tag == "cylinder":
        return Shape("cylinder", np.array([node.size("radius", 1.0), node.size("length", 1.0)]))
    if node.tag == "capsule":
        return Shape("capsule", np.array([node.size("radius", 0.5), node.size("length", 1.0)]))
    if node.tag == "ellipsoid":
        return ellipsoid(node.sizes("radii", 3, default=_ONE))
    if node.tag == "cone":
        return cone(node.size("radius", 1.0), node.size("length", 1.0))
    if node.tag == "polyline":
        return _extrusion(geometry.all("polyline"))
    if node.tag == "mesh":
        file = resources.mesh(node.require("uri"), node.file)
        file = file._replace(submesh=node.get("submesh/name"), is_centered=node.flag("submesh/center"))
        return Shape("mesh", node.numbers("scale", 3, default=_ONE), mesh=file)
    if node.tag in ("plane", "heightmap", "image", "empty"):
        return None
    raise node.error("is no shape that SDF has. Check the name.")


def _extrusion(polylines: list[Node]) -> Shape:
    import manifold3d

    outlines = [np.reshape([k.numbers("", 2) for k in each.all("point")], (-1, 2)) for each in polylines]
    section = manifold3d.CrossSection.even_odd(outlines)
    if section.is_empty():
        raise polylines[0].error("encloses no area. Give it three points or more.")
    scale = np.array([1.0, 1.0, polylines[0].size("height", 1.0)])
    return Shape("mesh", scale, mesh=from_manifold(section.extrude(1.0)))


def _color(owner: Node) -> tuple[float, ...] | None:
    key = next((each for each in ("material/diffuse", "material/ambient") if owner.get(each)), None)
    if key is None:
        return None
    *color, alpha = (*owner.numbers(key, 3, 4).tolist(), 1.0)[:4]
    return *color, alpha * (1.0 - owner.number("transparency", 0.0))
