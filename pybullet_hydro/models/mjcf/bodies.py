"""The tree of MJCF bodies as links and joints."""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from pybullet_hydro.geometry.transform import IDENTITY, Transform
from pybullet_hydro.models.assembly import check_counts
from pybullet_hydro.models.choice import how_to_choose, named
from pybullet_hydro.models.description import (
    WORLD,
    Inertial,
    Joint,
    JointKind,
    Link,
    Model,
    Shape,
    inertia_tensor,
)
from pybullet_hydro.models.documents import Node
from pybullet_hydro.models.mjcf.document import Document
from pybullet_hydro.models.mjcf.geoms import Geoms, inertial_of
from pybullet_hydro.models.resources import Resources

_KINDS: dict[str, JointKind] = {"hinge": "revolute", "slide": "prismatic", "ball": "spherical"}
_GENERATORS = ("replicate", "composite", "flexcomp", "attach")
_UNUSED_SECTIONS = ("actuator", "tendon", "equality")
_LAST_DRAWN_GROUP = 2

Member = tuple[Node, Transform, str]  # An element, the frame that its numbers are in, and its class.


def read_mjcf(root: Node, resources: Resources, name: str | None) -> Model:
    """Read the body of that name, or the one that is free, or else the first, with all that hangs from it."""
    reader = _Reader(Document(root), resources)
    model, document = reader.model, reader.document
    tops = [
        each for each in reader.members(document.merged("worldbody"), IDENTITY, "") if each[0].tag == "body"
    ]
    if not tops:
        raise root.error("has no <body> in its <worldbody>. Load the file that holds the robot.")
    given = named(root, {each[0].get("@name"): each[0] for each in tops}, name)
    free = [k for k in tops if (k[0] is given if given else any(map(_is_free, k[0].children)))]
    if len(free) > 1:
        raise free[1][0].error(f"is a second free body. {how_to_choose(k[0].get('@name') for k in free)}")
    check_counts((chosen := (free or tops)[0])[0])
    reader.add_body(chosen, WORLD, IDENTITY)
    if not given:
        model.unused += [f'the body "{k[0].get("@name")}" beside it' for k in tops if k is not chosen]
    option = document.merged("option")
    if fluid := [
        f"{k} of {option.get(f'@{k}')}" for k in ("density", "viscosity") if option.number(f"@{k}", 0.0)
    ]:
        model.unused.append(f"its fluid's {' and '.join(fluid)}: the water is the controller's")
    model.unused += [f"its <{tag}>" for tag in _UNUSED_SECTIONS if document.merged(tag).children]
    if any(joint.parent == WORLD and joint.kind == "fixed" for joint in model.joints):
        model.unused.append("its mass, since it is welded to the world. Give it a <freejoint/> to float")
    if (wanted := document.compiler.number("@settotalmass", -1.0)) > 0.0 and (mass := model.inertial().mass):
        model.links = [replace(link, inertial=link.inertial.times(wanted / mass)) for link in model.links]
    return model


def _is_free(node: Node) -> bool:
    return node.tag == "freejoint" or (node.tag == "joint" and node.get("@type") == "free")


class _Reader:
    def __init__(self, document: Document, resources: Resources) -> None:
        self.document, self._geoms = document, Geoms(document, resources)
        self.model = Model(document.root.get("@model", document.root.file.stem), document.root.file)
        self._is_global = document.compiler.get("@coordinate") == "global"

    def members(self, parent: Node, frame: Transform, inherited: str) -> Iterator[Member]:
        """Yield a body's own elements, also those within its `<frame>`s."""
        for node in parent.children:
            if node.tag in _GENERATORS:
                raise node.error(
                    "is not read. Save the compiled model with MuJoCo's mj_saveLastXML, and load that."
                )
            if node.tag == "frame":
                inner = frame.after(self.document.pose(node))
                yield from self.members(node, inner, node.get("@childclass", inherited))
            else:
                is_classed = node.tag in ("geom", "joint")
                yield (self.document.with_defaults(node, inherited) if is_classed else node), frame, inherited

    def add_body(self, member: Member, parent: str, parent_pose: Transform) -> None:
        (node, frame, inherited), model = member, self.model
        pose = parent_pose.after(frame).after(self.document.pose(node))
        inside = pose.inverse() if self._is_global else IDENTITY
        members = list(self.members(node, inside, node.get("@childclass", inherited)))
        name = node.get("@name", f"body_{len(model.links)}")
        model.links.append(self._link(name, pose, members))
        # PyBullet's own files write a weld as a joint.
        joints = [k for k in members if k[0].tag in ("joint", "freejoint") and k[0].get("@type") != "fixed"]
        if free := [each[0] for each in joints if _is_free(each[0])]:
            if parent != WORLD:
                raise free[0].error(
                    "is free, which only a body in the <worldbody> may be. Move its body there."
                )
        else:
            weld = Joint(f"{name}_weld", "fixed", parent, name)
            series = [self._joint(k[0], pose.after(k[1]), weld, index) for index, k in enumerate(joints)]
            model.add_in_series(series or [weld], pose)
        for child in members:
            if child[0].tag == "body":
                self.add_body(child, name, pose)

    def _link(self, name: str, pose: Transform, members: list[Member]) -> Link:
        geoms = {
            k: shape for k, frame, _ in members if k.tag == "geom" and (shape := self._geoms.shape(k, frame))
        }
        solid = [k for k in geoms if k.number("@contype", 1.0) or k.number("@conaffinity", 1.0)]
        drawn = [k for k in geoms if k.number("@group", 0.0) <= _LAST_DRAWN_GROUP]
        if any(each.get("@fluidshape", "none") != "none" for each in geoms):
            self.model.unused.append(f'the fluidshape of "{name}"')
        friction = next((float(k.sizes("@friction", 1, 2, 3)[0]) for k in solid if k.get("@friction")), None)
        collisions, visuals = (tuple(geoms[k] for k in each) for each in (solid, drawn))
        # MuJoCo's fluid acts on a body whether it collides or not, and its swimmers turn their contacts off.
        bodily = (geoms[k] for k in geoms if k.size("@mass", k.size("@density", 1.0)))
        collisions = collisions or tuple(replace(each, collides=False) for each in bodily)
        return Link(name, pose, self._inertial(members, geoms), collisions, visuals, friction)

    def _inertial(self, members: list[Member], geoms: dict[Node, Shape]) -> Inertial:
        compiler = self.document.compiler
        source, given = (
            compiler.get("@inertiafromgeom", "auto"),
            [k for k in members if k[0].tag == "inertial"],
        )
        if given and not (source == "true" and geoms):
            node, frame, _ = given[0]
            tensor = np.diag(node.sizes("@diaginertia", 3, default=(0.0, 0.0, 0.0)))
            if node.get("@fullinertia"):
                tensor = inertia_tensor(*node.numbers("@fullinertia", 6))
            inertial = Inertial(node.size("@mass"), np.zeros(3), tensor).moved(
                frame.after(self.document.pose(node))
            )
        else:
            first, last = compiler.numbers("@inertiagrouprange", 2, default=(0.0, 5.0))
            counted = [k for k in geoms if source != "false" and first <= k.number("@group", 0.0) <= last]
            inertial = Inertial.total(inertial_of(each, geoms[each]) for each in counted)
        if least := compiler.size("@boundinertia", 0.0):
            moments, axes = np.linalg.eigh(inertial.tensor)
            inertial = inertial._replace(tensor=axes * np.maximum(moments, least) @ axes.T)
        return inertial._replace(mass=max(inertial.mass, compiler.size("@boundmass", 0.0)))

    def _joint(self, node: Node, frame: Transform, weld: Joint, index: int) -> Joint:
        kind, name = node.get("@type", "hinge"), node.get("@name", f"{weld.child}_joint_{index}")
        if kind not in _KINDS:
            raise node.error(f'has the type "{kind:.80}". Use one of: {", ".join(_KINDS)}, free.')
        if unused := [each for each in ("stiffness", "armature") if node.number(f"@{each}", 0.0)]:
            self.model.unused.append(f"the {' and '.join(unused)} of its joints")
        limits = np.array([-math.inf, math.inf])
        if node.get("@range") and node.get("@limited") != "false" and kind != "ball":
            # The file's pose is that at `ref`, and PyBullet's is that at zero.
            limits = node.numbers("@range", 2) - node.number("@ref", 0.0)
            limits *= self.document.radians_per_unit if kind == "hinge" else 1.0
        lower, upper = limits.tolist() if limits[0] < limits[1] else (-math.inf, math.inf)
        return replace(
            weld,
            name=name,
            kind=_KINDS[kind],
            anchor=frame.points(node.numbers("@pos", 3, default=(0.0, 0.0, 0.0))),
            axis=frame.rotation
            @ (np.eye(3)[2] if kind == "ball" else node.direction("@axis", (0.0, 0.0, 1.0))),
            lower=lower,
            upper=upper,
            damping=node.size("@damping", 0.0),
            friction=node.size("@frictionloss", 0.0),
        )
