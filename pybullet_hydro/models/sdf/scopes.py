"""An SDF model as one list of links and joints: its frames resolved, and its nested models brought in."""

import math
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import unquote

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.geometry.transform import IDENTITY, Transform
from pybullet_hydro.models.assembly import MAX_LINKS, check_counts
from pybullet_hydro.models.choice import how_to_choose, named
from pybullet_hydro.models.description import WORLD, Joint, JointKind, Model, Plugin
from pybullet_hydro.models.documents import Node
from pybullet_hydro.models.resources import Resources
from pybullet_hydro.models.sdf.includes import Includes, apply_changes
from pybullet_hydro.models.sdf.links import own_pose, read_link, relative_to
from pybullet_hydro.models.urdf import read_urdf

_MODEL = "__model__"
_KINDS: dict[str, JointKind] = {
    "fixed": "fixed",
    "revolute": "revolute",
    "continuous": "revolute",
    "prismatic": "prismatic",
    "ball": "spherical",
    "universal": "revolute",  # This and the next have a second axis.
    "revolute2": "revolute",
    "screw": "revolute",
}
_LONGEST_CHAIN = 200  # Of frames that each refer to the next.


class _Frame(NamedTuple):
    pose: Transform  # In its model's frame.
    link: str  # That it moves with.


class _Nested(NamedTuple):
    """A model within another, in its own frame and with its own names."""

    model: Model
    frames: dict[str, _Frame]
    placer: Node  # The element whose `<pose>` places it.
    placed: Transform  # The frame that this pose is of.
    prefix: str  # Empty if it is merged.


def read_sdf(root: Node, resources: Resources, name: str | None) -> Model:
    """Of a world, read the model of that name or else the one that can move, with the world's plugins."""
    includes, world = Includes(resources, [root.file.resolve()]), root.find("world")
    if not (nodes := (world or root).all("model", "include")):
        raise root.error("holds no <model>. Load the file that holds the robot.")
    chosen = named(root, {_listed_name(each): each for each in reversed(nodes)}, name)
    nodes = [chosen] if chosen else [each for each in nodes if not each.flag("static")] or nodes
    choice, found = how_to_choose(map(_listed_name, nodes)), list[_Nested]()
    for node in nodes:
        try:
            found.append(_nested(node, root.get("@version"), includes))
        except InputError as error:
            if len(nodes) == 1:
                raise
            raise InputError(f"{error} If that is not the robot, it need not be read. {choice}") from None
        if sum(not each.model.is_anchored for each in found) > 1:
            break
    found = [each for each in found if not each.model.is_anchored] or found
    if len(found) > 1:
        raise root.error(f"holds more than one model. {choice}")
    model = replace(found[0].model, file=root.file)
    model.plugins += [Plugin(each) for each in world.all("plugin")] if world else []
    return model


def _listed_name(node: Node) -> str:
    """Return the name by which a world's model is chosen, without opening what it includes."""
    return node.get("@name") or node.get("name") or unquote(node.get("uri")).rstrip("/").rpartition("/")[2]


def _nested(node: Node, version: str, includes: Includes) -> _Nested:
    source = node
    if node.tag == "model":
        model, frames = _Scope(node, version, includes).read()
    else:
        root = includes.open(node)
        if root.tag == "robot":
            model = read_urdf(root, includes.resources)
            frames = {link.name: _Frame(link.pose, link.name) for link in model.links}
            frames = {k.name: frames[k.child] for k in model.joints} | frames
            frames[_MODEL] = _Frame(
                IDENTITY, next((k for k in frames if not model.joint_to(frames[k].link)), "")
            )
        elif (inner := root.find("model")) is not None:
            apply_changes(node, source := inner)
            model, frames = _Scope(inner, root.get("@version"), includes).read()
        else:
            raise node.error(f'names "{root.file}", which holds no model. Check its <uri>.')
        includes.open_files.pop()
        model.name, model.is_anchored = node.get("name", model.name), node.flag("static", model.is_anchored)
        model.plugins += [Plugin(each) for each in node.all("plugin")]
    name = node.get("placement_frame") or source.get("@placement_frame", _MODEL)
    if name not in frames:
        raise node.error(f'has the placement frame "{name:.80}", which its model lacks. Check the name.')
    placer = source if node.find("pose") is None else node
    return _Nested(model, frames, placer, frames[name].pose, "" if node.flag("@merge") else f"{model.name}::")


class _Scope:
    """The names within one `<model>`."""

    def __init__(self, node: Node, version: str, includes: Includes) -> None:
        self._node, self._version, self._includes = node, version, includes
        check_counts(node)
        self._nested: list[_Nested] = []
        links = len(node.all("link"))
        for each in node.all("model", "include"):
            self._nested.append(_nested(each, version, includes))
            links += len(self._nested[-1].model.links)
            if links > MAX_LINKS:
                break
        if links > MAX_LINKS:
            raise node.error(
                f"has {links:,} links or more, over the limit of {MAX_LINKS} for a body. Merge some."
            )
        # Before 1.7 a joint could have a link's name, which then means the link.
        self._own = {
            each.require("@name"): each for tag in ("joint", "frame", "link") for each in node.all(tag)
        }
        self._inner = {k.prefix + name: (k, frame) for k in self._nested for name, frame in k.frames.items()}
        self._inner |= {k.model.name: (k, k.frames[_MODEL]) for k in self._nested if k.prefix}
        firsts = [each.get("@name") for each in node.all("link")]
        firsts += [k.prefix + k.model.links[0].name for k in self._nested if k.model.links]
        self._canonical_link = node.get("@canonical_link") or next(iter(firsts), _MODEL)
        self._poses: dict[Node, Transform] = {}
        self._pending: list[Node] = []

    def read(self) -> tuple[Model, dict[str, _Frame]]:
        node = self._node
        model = Model(node.get("@name", node.file.stem), node.file, is_anchored=node.flag("static"))
        model.plugins = [Plugin(each) for each in node.all("plugin")]
        for each in node.all("link"):
            link = read_link(each, self._placed(each), self._pose, self._includes.resources)
            model.links.append(link)
            tags = [*each.all("plugin"), *filter(None, [each.find("inertial/fluid_added_mass")])]
            model.plugins += [Plugin(tag, link=link.name) for tag in tags]
            if not each.flag("gravity", True):
                model.unused.append(f'that "{link.name}" feels no gravity')
        for nested in self._nested:
            self._bring_in(model, nested)
        for each in node.all("joint"):
            self._add_joint(model, each)
        names = [*self._inner, *self._own, _MODEL] if model.links else []
        frames = {name: _Frame(self._pose(name, node), self._link(name, node)) for name in names}
        frames.setdefault(_MODEL, _Frame(IDENTITY, ""))
        model.links.sort(key=lambda link: link.name != frames[_MODEL].link)
        return model, frames

    def _pose(self, name: str, asker: Node) -> Transform:
        if name == _MODEL:
            return IDENTITY
        if name in self._own:
            return self._placed(self._own[name])
        nested, frame = self._known(name, asker)
        return self._origin(nested).after(frame.pose)

    def _origin(self, nested: _Nested) -> Transform:
        return self._placed(nested.placer).after(nested.placed.inverse())

    def _placed(self, node: Node) -> Transform:
        if node not in self._poses:
            if node in self._pending or len(self._pending) > _LONGEST_CHAIN:
                raise node.error("is in a cycle of poses, each relative to the next. Break it.")
            self._pending.append(node)
            default = {"joint": node.get("child"), "frame": node.get("@attached_to")}.get(node.tag)
            self._poses[node] = self._pose(relative_to(node) or default or _MODEL, node).after(own_pose(node))
            self._pending.pop()
        return self._poses[node]

    def _link(self, name: str, asker: Node) -> str:
        """Return the link to which a frame is attached."""
        for _ in range(_LONGEST_CHAIN):
            if name == _MODEL:
                name = self._canonical_link
            elif name not in self._own:
                nested, frame = self._known(name, asker)
                return nested.prefix + frame.link
            elif (node := self._own[name]).tag == "link":
                return name
            else:
                name = node.require("child") if node.tag == "joint" else node.get("@attached_to", _MODEL)
        raise asker.error("has a cycle of frames, each attached to the next. Attach one to a link.")

    def _known(self, name: str, asker: Node) -> tuple[_Nested, _Frame]:
        if name not in self._inner or not self._inner[name][1].link:
            raise asker.error(f'names the link or frame "{name:.80}", which does not exist. Check the name.')
        return self._inner[name]

    def _bring_in(self, model: Model, nested: _Nested) -> None:
        inner, prefix, frame = nested.model, nested.prefix, self._origin(nested)
        model.links += [replace(k, name=prefix + k.name, pose=frame.after(k.pose)) for k in inner.links]
        model.joints += [
            replace(
                joint,
                name=prefix + joint.name,
                parent=WORLD if joint.parent == WORLD else prefix + joint.parent,
                child=prefix + joint.child,
                anchor=frame.points(joint.anchor),
                axis=frame.rotation @ joint.axis,
            )
            for joint in inner.joints
        ]
        model.plugins += [plugin._replace(scope=prefix + plugin.scope) for plugin in inner.plugins]
        model.unused += inner.unused
        model.is_anchored |= inner.is_anchored

    def _add_joint(self, model: Model, node: Node) -> None:
        kind, name, parent = node.require("@type"), node.get("@name"), node.require("parent")
        if kind in ("gearbox", "screw"):
            model.unused.append(f'the gearing of the {kind} joint "{name}"')
        if kind == "gearbox":
            return
        if kind not in _KINDS:
            raise node.error(f'has the type "{kind:.80}". Use one of: {", ".join(_KINDS)}.')
        child, frame = self._link(node.require("child"), node), self._placed(node)
        parent = WORLD if parent == WORLD and WORLD not in self._own else self._link(parent, node)
        joint = Joint(name, _KINDS[kind], parent, child, frame.offset)
        series = [joint]
        if joint.kind in ("revolute", "prismatic"):
            tags = ("axis", "axis2") if kind in ("universal", "revolute2") else ("axis",)
            series = [self._with_axis(model, joint, node, tag) for tag in tags]
        model.add_in_series(series, frame)

    def _with_axis(self, model: Model, joint: Joint, node: Node, tag: str) -> Joint:
        if node.find(f"{tag}/mimic") is not None:
            model.unused.append(f'the <mimic> of joint "{joint.name}"')
        if node.number(f"{tag}/dynamics/spring_stiffness", 0.0):
            model.unused.append(f'the spring of joint "{joint.name}"')
        is_limited = node.get("@type") != "continuous"
        return replace(
            joint,
            name=joint.name if tag == "axis" else f"{joint.name}_2",
            axis=self._axis_frame(node, tag) @ node.direction(f"{tag}/xyz", (0.0, 0.0, 1.0)),
            lower=node.bound(f"{tag}/limit/lower", -math.inf) if is_limited else -math.inf,
            upper=node.bound(f"{tag}/limit/upper", math.inf) if is_limited else math.inf,
            effort=node.bound(f"{tag}/limit/effort", 0.0),
            velocity=node.bound(f"{tag}/limit/velocity", 0.0),
            damping=node.size(f"{tag}/dynamics/damping", 0.0),
            friction=node.size(f"{tag}/dynamics/friction", 0.0),
        )

    def _axis_frame(self, joint: Node, tag: str) -> Floats:
        """Until 1.4 an axis was in the model's frame, and until 1.6 it could be."""
        if name := joint.get(f"{tag}/xyz@expressed_in"):
            return self._pose(name, joint).rotation
        is_old = self._version in ("1.0", "1.2", "1.3", "1.4")
        return (
            IDENTITY if joint.flag(f"{tag}/use_parent_model_frame", is_old) else self._placed(joint)
        ).rotation
