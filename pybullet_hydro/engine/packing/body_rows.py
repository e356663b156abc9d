"""One body's rows, made from its tree and its parts' plans."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.jit import Row, Table, concatenated, table
from pybullet_hydro.core.matrices import padded, twist_transform
from pybullet_hydro.engine.packing.hull_groups import PartPlan
from pybullet_hydro.engine.packing.hull_mesh import HullMesh
from pybullet_hydro.engine.packing.tree import Tree
from pybullet_hydro.engine.tables import records
from pybullet_hydro.forces.base import DAMPING, FRICTION, LIFT, RADIATION, SLAMMING, Site
from pybullet_hydro.forces.dispatch import MODEL
from pybullet_hydro.geometry.transform import Transform, quaternion_of

_TUNABLE = (DAMPING, FRICTION)  # All that these models' settings decide is in their own rows.
_STATE = {
    "row": records.BODY_STATE,
    "links": records.LINK_STATE,
    "axes": records.AXIS_STATE,
    "parts": records.PART_STATE,
    "models": ("memory",),
}


class BodyTables:
    """Once packed into a world, the tables here are views of the world's."""

    TABLES = ("row", "links", "axes", "parts", "models")

    def __init__(self, body: int, tree: Tree, plans: Sequence[PartPlan], feature_length: float) -> None:
        self.tree, self.feature_length = tree, feature_length
        self.plans: list[PartPlan] = []
        self.meshes: list[HullMesh] = []
        self.model_tables: list[tuple[Floats, ...]] = []  # For each row of `models`.
        self._sites: list[Site] = []  # For each part.
        self.row, self.parts, self.models = table(1, records.BODY), table(0, records.PART), table(0, MODEL)
        self.links, self.axes = tree.tables(body)
        self.row["is_fresh"] = True
        self.stepped = len(plans)  # Parts beyond these serve only reports of single links.
        self.append(plans)
        self.radiates = bool((self.models["kind"] == RADIATION).any())

    def append(self, plans: Sequence[PartPlan]) -> range:
        """Add parts, and return their indices."""
        parts, models = (
            table(len(plans), records.PART),
            table(sum(len(p.settings.models) for p in plans), MODEL),
        )
        first = 0
        for part, plan in zip(parts, plans, strict=True):
            count = len(plan.settings.models)
            part["first_model"], part["models"] = len(self.models) + first, count
            self.meshes.append(self._fill_part(part, models[first : first + count], plan))
            first += count
        self.parts, self.models = concatenated([self.parts, parts]), concatenated([self.models, models])
        self.plans += plans
        self.set_masses(self.tree)
        return range(len(self.plans) - len(plans), len(self.plans))

    def retune(self, plans: Sequence[PartPlan]) -> bool:
        """Take on plans in the present rows, if only their models' figures are new. Return whether so.

        The body then starts afresh, as it would in new rows.
        """
        if len(plans) != len(self.plans) or not all(map(PartPlan.is_tuning_of, plans, self.plans)):
            return False
        changed = [
            (first + index, model, site)
            for plan, old, site, first in zip(
                plans, self.plans, self._sites, self.parts["first_model"].tolist(), strict=True
            )
            for index, model in enumerate(plan.settings.models)
            if model is not old.settings.models[index]
        ]
        if not all(model._kind in _TUNABLE for _, model, _ in changed):
            return False
        for index, model, site in changed:
            model._fill(self.models[index], site)
        self.plans, kept = list(plans), (self.row["own_time"].copy(), self.parts["is_swamped"].copy())
        self.restore(None)
        self.row["own_time"], self.parts["is_swamped"] = kept
        return True

    def is_split_for(self, feature_length: float) -> bool:
        return all(
            self._mesh(plan, feature_length) is mesh
            for plan, mesh in zip(self.plans, self.meshes, strict=True)
        )

    @staticmethod
    def _mesh(plan: PartPlan, feature_length: float) -> HullMesh:
        return plan.surface.mesh(
            feature_length, refine=not any(m._keeps_triangles for m in plan.settings.models)
        )

    def _fill_part(self, part: Row, models: Table, plan: PartPlan) -> HullMesh:
        surface, settings, mesh = plan.surface, plan.settings, self._mesh(plan, self.feature_length)
        needs_mass = settings.mesh_mass or any(model._needs_added_mass for model in settings.models)
        for name, value in (mesh.fields | (mesh.mass_fields if needs_mass else {})).items():
            part[name] = value
        mount = Transform(surface.axes, surface.hull.centroid)
        link_frame = mount.inverse().after(
            self.tree.links[plan.link].inertial.inverse()
        )  # In the hull's frame.
        to_link = twist_transform(link_frame.rotation, mount.inverse().offset)
        part["link"], part["has_surface"], part["lifts"] = plan.link, plan.has_surface, settings.lifts
        part["mount_position"], part["mount_orientation"] = mount.offset, quaternion_of(mount.rotation)
        part["from_link"] = padded(twist_transform(*mount).T)
        part["mass_source"] = records.MESH_MASS if settings.mesh_mass else records.NO_MASS
        if settings.given_mass is not None:
            part["mass_source"], part["given_mass"] = (
                records.GIVEN_MASS,
                padded(to_link.T @ settings.given_mass @ to_link),
            )
            part["deep_mass"] = settings.given_mass.diagonal()[:3].max() / 1000.0
        part["solidities"] = (settings.displaced_volume or plan.solidity * part["volume"]) / part["volume"]
        if settings.buoyancy_center is not None:
            part["shifts"] = link_frame.points(np.array(settings.buoyancy_center)) - part["centroid"]
        if mesh.opening is not None:
            part["solidities"][1] = mesh.opening.swamped_volume / part["volume"]
            part["shifts"][1] = (mesh.opening.swamped_centroid - part["centroid"]) * (
                mesh.opening.swamped_volume > 0.0
            )
        site = Site(mesh, to_link)
        self._sites.append(site)
        for row, model in zip(models, settings.models, strict=True):
            row["kind"] = model._kind
            model._fill(row, site)
            self.model_tables.append(model._tables(site))
        part["has_lift"] = any(model._kind == LIFT for model in settings.models)
        part["slams"] = any(model._kind == SLAMMING for model in settings.models)
        return mesh

    def set_masses(self, tree: Tree) -> None:
        self.tree = tree
        tree.write_masses(self.links, self.axes)
        for index, (part, plan) in enumerate(zip(self.parts, self.plans, strict=True)):
            mass, center, tensor = tree.group_inertia(plan.link)
            axes = plan.surface.axes
            if tree.cannot_turn:
                tensor = np.full((3, 3), 1e30) * np.eye(3)
            part["body_mass"] = tree.mass if tree.floats_free or tree.groups[plan.link] else 0.0
            part["group_mass"], part["group_center"] = mass, axes.T @ (center - plan.surface.hull.centroid)
            part["group_inertia"] = np.einsum("ik,ij,jk->k", axes, tensor, axes)
            part["is_active"] = index < self.stepped and tree.can_move(plan.link)
        self.row["mass"], self.row["floats_free"] = tree.mass, tree.floats_free
        self.row["moves"] = self.parts["is_active"].any()

    def saved(self) -> dict[str, Any]:
        """Return a copy of all that the next step depends on."""
        return {
            f"{name}.{field}": self._rows(name)[field].copy() for name in _STATE for field in _STATE[name]
        }

    def restore(self, state: dict[str, Any] | None) -> None:
        """Take on a saved state. With none, or with one of a body that was built otherwise, start afresh."""
        columns = {f"{name}.{field}": self._rows(name)[field] for name in _STATE for field in _STATE[name]}
        fits = state is not None and all(
            np.shape(state.get(key, ())) == column.shape for key, column in columns.items()
        )
        for key, column in columns.items():
            column[...] = state[key] if state is not None and fits else 0
        if not fits:
            self.row["is_fresh"] = True

    def _rows(self, name: str) -> Table:
        if name == "models":  # Only `Radiation` has a state.
            return self.models[: self.parts["models"][: self.stepped].sum() if self.radiates else 0]
        return self.parts[: self.stepped] if name == "parts" else getattr(self, name)
