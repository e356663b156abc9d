"""A mesh file that lies on a search path which we were not told of, read through PyBullet itself."""

import numpy as np
import pybullet as p

from pybullet_hydro.bullet.api.quiet import quietly
from pybullet_hydro.bullet.shapes.probing import Prober
from pybullet_hydro.geometry.solid import Solid


def searched_triangles(name: str) -> Solid | None:
    """Return the file's loose triangles, wound at random; None if PyBullet cannot give them.

    The search path belongs to the process, so a scratch client finds the file too. Loaded there as a concave
    mesh, each of its triangles can be probed.
    """
    client = quietly(p.connect, p.DIRECT)
    try:
        mesh = {"fileName": name, "flags": p.GEOM_FORCE_CONCAVE_TRIMESH, "physicsClientId": client}
        shape = quietly(p.createCollisionShape, p.GEOM_MESH, **mesh)
        with Prober(client, quietly(p.createMultiBody, 0.0, shape, physicsClientId=client)) as prober:
            if prober.is_too_detailed(-1):
                return None
            corners = prober.triangles(-1).reshape(-1, 3).round(8) + 0.0
    except p.error:
        return None
    finally:
        p.disconnect(client)
    return Solid(corners, np.arange(len(corners)).reshape(-1, 3)) if len(corners) else None
