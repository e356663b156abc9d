"""Matrices as the tags of Gazebo's hydrodynamics plugin.

The plugin works in the link's own axes and about its origin. A tag is a derivative of the force, so it has
the opposite sign to our entry.
"""

from xml.etree import ElementTree

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.matrices import twist_transform

_FORCES, _VELOCITIES = "xyzkmn", "UVWPQR"


def tags(added_mass: Floats, linear: Floats, quadratic: Floats, center_of_mass: Floats) -> dict[str, float]:
    """Return all of the diagonals, and the couplings that are not zero."""
    to_center = twist_transform(np.eye(3), center_of_mass)
    matrices = {
        "{force}Dot{velocity}": to_center.T @ added_mass @ to_center,
        "{force}{velocity}": to_center.T @ linear @ to_center,
        # It has no exact shift. This one is right for each of the origin's motions by itself.
        "{force}{velocity}abs{velocity}": to_center.T @ quadratic @ (np.abs(to_center) * to_center),
    }
    return {
        form.format(force=_FORCES[i], velocity=_VELOCITIES[j]): -float(value) + 0.0
        for form, matrix in matrices.items()
        for (i, j), value in np.ndenumerate(matrix)
        if i == j or abs(value) > 1e-6 * np.sqrt(abs(matrix[i, i] * matrix[j, j]))
    }


def plugin(values: dict[str, float], link_name: str) -> str:
    root = ElementTree.Element(
        "plugin", filename="gz-sim-hydrodynamics-system", name="gz::sim::systems::Hydrodynamics"
    )
    ElementTree.SubElement(root, "link_name").text = link_name
    for tag, value in values.items():
        ElementTree.SubElement(root, tag).text = f"{value:.6g}"
    ElementTree.indent(root)
    return ElementTree.tostring(root, encoding="unicode")
