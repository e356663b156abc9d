"""What `load` knows of its bodies beyond what PyBullet holds. As with spawned hulls, a token finds it."""

import threading
import uuid
from dataclasses import dataclass, field

import pybullet as p

from pybullet_hydro.bullet.shapes.link_solids import LinkSolid, shared
from pybullet_hydro.bullet.shapes.model_urdf import principal_axes
from pybullet_hydro.bullet.shapes.spawn_registry import token_of
from pybullet_hydro.core.errors import MeshError
from pybullet_hydro.geometry.collision_shapes import EACH_AXIS, ROUND, ROUND_ABOUT_Z, Source
from pybullet_hydro.geometry.decimate.reduce import reduce
from pybullet_hydro.geometry.repair.enclosures import assembled
from pybullet_hydro.geometry.transform import Transform
from pybullet_hydro.models.description import Link
from pybullet_hydro.models.meshes import solid_of
from pybullet_hydro.models.outfit import Outfit

_TOKEN_KEY = "pybullet_hydro.model.v1"
_FIRST_SWEEP = 16
_SYMMETRIES = {"sphere": ROUND, "cylinder": ROUND_ABOUT_Z, "capsule": ROUND_ABOUT_Z}


@dataclass(eq=False)
class LoadedModel:
    client: int
    body: int
    outfit: Outfit
    indices: dict[str, int]  # PyBullet's number for each link.
    _solids: dict[int | None, dict[int, LinkSolid]] = field(default_factory=dict)

    def link_solids(self, max_triangles: int | None) -> dict[int, LinkSolid]:
        if max_triangles not in self._solids:
            links = self.outfit.model.links
            self._solids[max_triangles] = {self.indices[k.name]: self._solid(k, max_triangles) for k in links}
        return self._solids[max_triangles]

    def _solid(self, link: Link, max_triangles: int | None) -> LinkSolid:
        to_com, sources = Transform(principal_axes(link.inertial)[1], link.inertial.center).inverse(), []
        for shape in self.outfit.shapes[link.name]:
            try:
                solid = shared(to_com.solid(solid_of(shape, max_triangles)))
            except MeshError:  # `load` has warned of it.
                continue
            axes = to_com.rotation @ shape.pose.rotation
            sources.append(Source(solid, axes, _SYMMETRIES.get(shape.kind, EACH_AXIS)))
        if not sources:
            return LinkSolid(None)
        return LinkSolid(
            shared(reduce(assembled([each.solid for each in sources]), max_triangles)), (), tuple(sources)
        )


class _Models:
    """By token. Those whose body is gone are dropped whenever the count has about doubled."""

    def __init__(self) -> None:
        self.by_token: dict[str, LoadedModel] = {}
        self.sweep_at = _FIRST_SWEEP
        self.lock = threading.Lock()


_models = _Models()


def record_model(client: int, body: int, outfit: Outfit, indices: dict[str, int]) -> None:
    token = uuid.uuid4().hex
    p.addUserData(body, _TOKEN_KEY, token, physicsClientId=client)
    with _models.lock:
        _models.by_token[token] = LoadedModel(client, body, outfit, indices)
        if len(_models.by_token) >= _models.sweep_at:
            known = _models.by_token.items()
            _models.by_token = {
                k: each for k, each in known if token_of(each.client, each.body, _TOKEN_KEY) == k
            }
            _models.sweep_at = _FIRST_SWEEP + 2 * len(_models.by_token)


def loaded_model(client: int, body: int) -> LoadedModel | None:
    """Return what is known of the body, if `load` made it in this process."""
    return _models.by_token.get(token_of(client, body, _TOKEN_KEY) or "") if _models.by_token else None
