"""A model as the commands test it: scaled, turned, loaded and with its joints locked."""

from dataclasses import replace

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.geometry.transform import IDENTITY, Transform
from pybullet_hydro.models.description import Inertial, Model, Shape, rotation_about


def scaled(model: Model, factor: float) -> Model:
    """Its masses stay. Its plugins go, since their figures are for its own size."""

    def pose(frame: Transform) -> Transform:
        return Transform(frame.rotation, factor * frame.offset)

    def shapes(given: tuple[Shape, ...]) -> tuple[Shape, ...]:
        return tuple(replace(each, size=factor * each.size, pose=pose(each.pose)) for each in given)

    links = [
        replace(
            link,
            pose=pose(link.pose),
            inertial=Inertial(
                link.inertial.mass, factor * link.inertial.center, factor**2 * link.inertial.tensor
            ),
            collisions=shapes(link.collisions),
            visuals=shapes(link.visuals),
        )
        for link in model.links
    ]
    joints = [replace(joint, anchor=factor * joint.anchor) for joint in model.joints]
    for index, joint in enumerate(joints):
        if joint.kind == "prismatic":
            joints[index] = replace(joint, lower=factor * joint.lower, upper=factor * joint.upper)
    return replace(model, links=links, joints=joints, plugins=[])


def locked(model: Model, rotation: Floats) -> Model:
    """Return it free and turned, with each joint fixed at zero or at its nearest limit."""
    moves = {model.links[0].name: Transform(rotation, np.zeros(3))}
    for joint in model.joints:
        rest, move = min(max(0.0, joint.lower), joint.upper), IDENTITY
        if joint.kind == "prismatic":
            move = Transform(np.eye(3), rest * joint.axis)
        elif joint.kind == "revolute":
            turn = rotation_about(joint.axis, rest)
            move = Transform(turn, joint.anchor - turn @ joint.anchor)
        moves[joint.child] = moves[joint.parent].after(move)
    links = [replace(link, pose=moves[link.name].after(link.pose)) for link in model.links]
    return replace(
        model, links=links, joints=[replace(k, kind="fixed") for k in model.joints], is_anchored=False
    )


def with_loading(model: Model, mass: float, center: Floats) -> Model:
    """Return it with its links' masses scaled alike and moved together, to this total and this centre."""
    total, links = model.inertial(), []
    for link in model.links:
        shift = Transform(np.eye(3), (center - total.center) @ link.pose.rotation)
        links.append(replace(link, inertial=link.inertial.times(mass / total.mass).moved(shift)))
    return replace(model, links=links)


def as_uniform(model: Model, inertial: Inertial) -> Model:
    """Return it with all its mass on the root link."""
    root, *others = model.links
    links = [replace(link, inertial=link.inertial.times(0.0)) for link in others]
    return replace(model, links=[replace(root, inertial=inertial.moved(root.pose.inverse())), *links])
