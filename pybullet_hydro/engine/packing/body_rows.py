"""One body's rows, made from its tree and its parts' plans."""

from collections.abc import Sequence
from typing import ClassVar

import numpy as np

from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.compiler.records import Record, Table, concatenated, stored_columns, table
from pybullet_hydro.core.compiler.units import slot_of
from pybullet_hydro.core.matrices import padded, twist_transform
from pybullet_hydro.engine.packing.deviation import Design, Deviation
from pybullet_hydro.engine.packing.dummies import find_dummies, find_tokens
from pybullet_hydro.engine.packing.hull_groups import PartPlan
from pybullet_hydro.engine.packing.hull_mesh import HullMesh
from pybullet_hydro.engine.packing.nesting import outer_hulls
from pybullet_hydro.engine.packing.tree import Tree
from pybullet_hydro.engine.tables.records import BodyRow, Dof, Link
from pybullet_hydro.forces.base import Force, Site
from pybullet_hydro.forces.layout import LIFT, SLAMMING, ModelRow, correct_added_mass, hull_force, patch_force
from pybullet_hydro.forces.radiation.settings import Radiation
from pybullet_hydro.geometry.transform import Transform, quaternion_of
from pybullet_hydro.wetting.part import GIVEN_MASS, MESH_MASS, NO_MASS, Part


class BodyTables:
    """Once packed into a world, the tables here are views of the world's."""

    TABLES: ClassVar[dict[str, type[Record]]] = {
        "row": BodyRow,
        "links": Link,
        "dofs": Dof,
        "parts": Part,
        "models": ModelRow,
    }

    def __init__(self, body: int, tree: Tree, plans: Sequence[PartPlan], feature_length: float) -> None:
        self.tree, self.feature_length = tree, feature_length
        self.plans: list[PartPlan] = []
        self.meshes: list[HullMesh] = []
        self.model_tables: list[tuple[Floats, ...]] = []  # For each row of `models`.
        self._sites: list[Site] = []  # For each part.
        self.row, self.parts, self.models = table(1, BodyRow), table(0, Part), table(0, ModelRow)
        self.links, self.dofs = tree.tables(body)
        self.row["is_reset"] = True
        self._deviation: Deviation | None = None
        self._design = Design()
        self.stepped = len(plans)  # Parts beyond these serve only reports of single links.
        self.append(plans)
        self.radiates = any(isinstance(model, Radiation) for _, model in self.stepped_models())

    def append(self, plans: Sequence[PartPlan]) -> range:
        """Add parts, and return their indices."""
        parts, models = (
            table(len(plans), Part),
            table(sum(len(p.settings.models) for p in plans), ModelRow),
        )
        first = 0
        for part, plan in zip(parts, plans, strict=True):
            count = len(plan.settings.models)
            part["first_model"], part["models"] = len(self.models) + first, count
            self.meshes.append(self._fill_part(part, models[first : first + count], plan))
            first += count
        self.parts, self.models = concatenated([self.parts, parts]), concatenated([self.models, models])
        self.plans += plans
        self.outer_hulls = outer_hulls(self.tree, self.plans, self.stepped)  # For each part.
        self.set_masses(self.tree)
        return range(len(self.plans) - len(plans), len(self.plans))

    def retune(self, plans: Sequence[PartPlan]) -> bool:
        """Write new plans into the present rows if only their models' coefficients differ. Return whether so.

        The body's history is then reset, as it would be in new rows.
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
        if not all(model._is_tunable for _, model, _ in changed):
            return False
        for index, model, site in changed:
            model._fill(self.models.view(model._row.dtype)[index], site)
        self.plans, kept = list(plans), (self.row["own_time"].copy(), self.parts["is_swamped"].copy())
        self.reset()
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

    def _fill_part(self, part: Part, models: Table[ModelRow], plan: PartPlan) -> HullMesh:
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
        part["mass_source"] = MESH_MASS if settings.mesh_mass else NO_MASS
        if settings.given_mass is not None:
            part["mass_source"], part["given_mass"] = (
                GIVEN_MASS,
                padded(to_link.T @ settings.given_mass @ to_link),
            )
            part["deep_mass"] = settings.given_mass.diagonal()[:3].max() / 1000.0
        part["solidities"] = (settings.displaced_volume or plan.solidity * part["volume"]) / part["volume"]
        part["shifts"] = surface.axes.T @ plan.shift
        if settings.buoyancy_center is not None:
            part["shifts"] = link_frame.points(np.array(settings.buoyancy_center)) - part["centroid"]
        if mesh.opening is not None:
            part["solidities"][1] = mesh.opening.swamped_volume / part["volume"]
            part["shifts"][1] = (mesh.opening.swamped_centroid - part["centroid"]) * (
                mesh.opening.swamped_volume > 0.0
            )
        site = Site(mesh, to_link)
        self._sites.append(site)
        for index, model in enumerate(settings.models):
            row, kernels = models.view(model._row.dtype)[index], model._kernels()
            row["role"] = model._role
            row["patch_kernel"] = slot_of(kernels.patches, patch_force, model._row)
            row["added_mass_kernel"] = slot_of(kernels.added_mass, correct_added_mass, model._row)
            row["hull_kernel"] = slot_of(kernels.hull, hull_force, model._row)
            model._fill(row, site)
            self.model_tables.append(model._tables(site))
        part["gives_energy"] = any(model._gives_energy for model in settings.models)
        part["has_lift"] = any(model._role == LIFT for model in settings.models)
        part["slams"] = any(model._role == SLAMMING for model in settings.models)
        return mesh

    def set_masses(self, tree: Tree) -> None:
        self.tree = tree
        tree.write_masses(self.links, self.dofs)
        self._leave_out_dummies()
        is_dummy = self.links["is_dummy"]
        carrying = tree.with_fixed(np.flatnonzero(is_dummy).tolist())  # A hull bears its dummies' weight.
        for part, plan in zip(self.parts, self.plans, strict=True):
            mass, center, tensor = (tree if is_dummy[plan.link] else carrying).group_inertia(plan.link)
            axes = plan.surface.axes
            if tree.cannot_turn:
                tensor = np.full((3, 3), 1e30) * np.eye(3)
            part["body_mass"] = tree.mass if tree.floats_free or tree.groups[plan.link] else 0.0
            part["group_mass"], part["group_center"] = mass, axes.T @ (center - plan.surface.hull.centroid)
            part["group_inertia"] = np.einsum("ik,ij,jk->k", axes, tensor, axes)
        self.row["mass"], self.row["floats_free"] = tree.mass, tree.floats_free
        self.row["moves"] = self.parts["is_active"].any()
        if self._deviation is not None:
            self._design.write(self.parts, self.plans, tree, self._deviation)

    def deviate(self, deviation: Deviation) -> None:
        """Depart from the design in this way, in place of any earlier one."""
        self._deviation = deviation
        self._design.write(self.parts, self.plans, self.tree, deviation)

    def _leave_out_dummies(self) -> None:
        """Choose the parts that the step evaluates, and the links that may ask for substeps."""
        tree, plans, parts = self.tree, self.plans[: self.stepped], self.parts[: self.stepped]
        can_move = np.array([tree.can_move(plan.link) for plan in plans], bool)
        parts["is_active"] = can_move & ~find_tokens(tree, plans, parts)
        self.links["is_slight"], self.links["is_dummy"] = find_dummies(tree, parts[parts["is_active"]])
        self.row["has_only_dummies"] = self.links["is_dummy"][np.flatnonzero(tree.groups)].all()

    def state(self) -> dict[str, np.ndarray]:
        """Return views of all that the next step depends on, by their names in a `SavedState`."""
        groups: list[tuple[str, np.ndarray, type[Record]]] = [
            ("body", self.row, BodyRow),
            ("links", self.links, Link),
            ("dofs", self.dofs, Dof),
            ("hulls", self.parts[: self.stepped], Part),
        ]
        seen: list[str] = []
        for index, (hull, model) in enumerate(self.stepped_models()):
            if model._row.stored_fields:
                kind = f"forces.{hull}.{model._name}"
                groups.append((f"{kind}.{seen.count(kind)}", self.models[index : index + 1], model._row))
                seen.append(kind)
        return {
            f"{group}.{name}": column
            for group, rows, record in groups
            for name, column in stored_columns(rows, record).items()
        }

    def reset(self) -> None:
        for column in self.state().values():
            column[...] = 0
        self.row["is_reset"] = True

    def stepped_models(self) -> list[tuple[int, Force]]:
        """Return the index of the part, and the settings, for each row of `models` that a step uses."""
        return [
            (k, model) for k, plan in enumerate(self.plans[: self.stepped]) for model in plan.settings.models
        ]
