"""Small robot descriptions, written as text, and what PyBullet made of them."""

import numpy as np
import pybullet as p

from pybullet_hydro.geometry.transform import Transform

BOX = '<box size="2 1 0.5"/>'
XACRO = 'xmlns:xacro="http://www.ros.org/wiki/xacro"'
MOMENTS = (30, 100, 120)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def urdf(*parts):
    return f'<robot name="r" {XACRO}>\n' + "\n".join(parts) + "\n</robot>\n"


def urdf_link(name="hull", mass=300, geometry=BOX, center="0 0 0", moments=MOMENTS, more=""):
    inertia = '<inertia ixx="{}" iyy="{}" izz="{}"/>'.format(*moments)
    inertial = f'<inertial><origin xyz="{center}"/><mass value="{mass}"/>{inertia}</inertial>'
    collision = f"<collision><geometry>{geometry}</geometry></collision>" if geometry else ""
    return f'<link name="{name}">{"" if mass is None else inertial}{collision}{more}</link>'


def urdf_joint(child, kind="fixed", parent="hull", xyz="0 0 0", rpy="0 0 0", more=""):
    ends = f'<parent link="{parent}"/><child link="{child}"/>'
    return f'<joint name="{child}_joint" type="{kind}">{ends}<origin xyz="{xyz}" rpy="{rpy}"/>{more}</joint>'


def sdf(*parts, version="1.9", name="m", attributes=""):
    return (
        f'<sdf version="{version}"><model name="{name}" {attributes}>\n'
        + "\n".join(parts)
        + "\n</model></sdf>\n"
    )


def sdf_box(size="2 1 0.5", pose=""):
    return f'<collision name="c">{pose}<geometry><box><size>{size}</size></box></geometry></collision>'


def sdf_link(name="hull", *parts, mass=1000, center="0 0 0", inertial=""):
    inertia = "<inertia><ixx>{}</ixx><iyy>{}</iyy><izz>{}</izz></inertia>".format(
        *np.multiply(MOMENTS, mass / 1000)
    )
    inertial = f"<inertial><pose>{center} 0 0 0</pose><mass>{mass}</mass>{inertia}{inertial}</inertial>"
    return f'<link name="{name}">{inertial}{"".join(parts)}</link>'


def sdf_joint(child, kind="fixed", parent="hull", more=""):
    name = child.replace("::", "_")
    return f'<joint name="{name}_joint" type="{kind}">{elements(parent=parent, child=child)}{more}</joint>'


def elements(**values):
    return "".join(f"<{name}>{value}</{name}>" for name, value in values.items())


def plugin(filename, name="", more="", **values):
    return f'<plugin filename="{filename}" name="{name}">{elements(**values)}{more}</plugin>'


def gz(system, more="", **values):
    return plugin(
        f"gz-sim-{system}-system", f"gz::sim::systems::{system.title().replace('-', '')}", more, **values
    )


def link_index(body, name, client):
    names = [p.getJointInfo(body, k, client)[12].decode() for k in range(p.getNumJoints(body, client))]
    return -1 if name == p.getBodyInfo(body, client)[0].decode() else names.index(name)


def mass_frame(body, name, client):
    if (link := link_index(body, name, client)) == -1:
        return Transform.of(*p.getBasePositionAndOrientation(body, client))
    return Transform.of(*p.getLinkState(body, link, 0, 1, client)[:2])


def inertia_of(body, name, client):
    """Return a link's mass, its centre and its tensor, in the world."""
    mass, _, moments = p.getDynamicsInfo(body, link_index(body, name, client), client)[:3]
    axes, center = mass_frame(body, name, client)
    return mass, center, axes * moments @ axes.T


def total_mass(body, client):
    return sum(p.getDynamicsInfo(body, k, client)[0] for k in range(-1, p.getNumJoints(body, client)))
