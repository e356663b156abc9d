"""The articulated-body algorithm, against the dense equations of the same tree."""

import numpy as np
import pybullet as p
import pytest
from random_trees import JOINT_DOFS, body_of, random_joints, random_unit
from scipy.spatial.transform import Rotation

from pybullet_hydro.core.compiler.units import entry
from pybullet_hydro.engine.dynamics.articulated_body import solve
from pybullet_hydro.engine.dynamics.kinematics import read_state
from pybullet_hydro.engine.packing.tree import JointAxis, Tree, TreeLink
from pybullet_hydro.geometry.transform import Transform

SEEDS = range(20)
TOLERANCE = 1e-10  # Of the greatest change.
BASES = pytest.mark.parametrize("is_free", [True, False], ids=["free", "fixed"])


@entry
def _solve(body, readings):
    read_state(body, readings, False)
    solve(body)


def random_inertia(random):
    """Return a full symmetric positive 6 x 6 matrix, as added mass gives, of a size within three decades."""
    root = random.normal(size=(6, 6))
    return 10 ** random.uniform(-1.5, 1.5) * (root @ root.T + 0.1 * np.eye(6))


def random_axes(random, kind):
    directions = np.eye(3) if JOINT_DOFS[kind] == 3 else [random_unit(random, 3)] * JOINT_DOFS[kind]
    return tuple(JointAxis(tuple(each), kind == p.JOINT_PRISMATIC) for each in directions)


class Problem:
    """A tree at a random pose, with random impulses. Each link's figures are about its own centre of mass."""

    def __init__(self, seed, is_free):
        self.random = random = np.random.default_rng(seed)
        self.joints = [(parent, random_axes(random, kind)) for parent, kind in random_joints(random)]
        count = len(self.joints) + 1
        self.is_free, self.dofs = is_free, 6 + sum(len(axes) for _, axes in self.joints)
        self.centers = random.normal(size=(count, 3)) + 10 * random.normal(size=3)
        self.quaternions = np.array([random_unit(random, 4) for _ in range(count)])
        self.pivots = 0.5 * random.normal(size=(count, 3))  # In each link's COM frame.
        self.inertias = np.array([random_inertia(random) for _ in range(count)])
        self.link_impulses, self.dof_impulses = random.normal(size=(count, 6)), random.normal(size=self.dofs)
        self.is_locked, self.given = np.zeros(self.dofs, bool), np.zeros(self.dofs)
        self.is_locked[:6] = not is_free

    def lock_some(self):
        chosen = self.random.choice(self.dofs, self.dofs // 3, replace=False)
        self.is_locked[chosen], self.given[chosen] = True, self.random.normal(size=len(chosen))

    def jacobians(self):
        """Return the velocity of each link's centre, and its spin, for a unit velocity of each dof."""
        # A dof is whether it slides, its direction in the world, and a point on its axis.
        dofs = [(slides, unit, self.centers[0]) for slides in (True, False) for unit in np.eye(3)]
        moved_by = [list(range(6))]
        for link, (parent, axes) in enumerate(self.joints, start=1):
            turn = Rotation.from_quat(self.quaternions[link]).as_matrix()
            moved_by.append([*moved_by[parent], *range(len(dofs), len(dofs) + len(axes))])
            pivot = self.centers[link] + turn @ self.pivots[link]
            dofs += [(axis.slides, turn @ axis.direction, pivot) for axis in axes]
        jacobians = np.zeros((len(moved_by), 6, self.dofs))
        for jacobian, center, own in zip(jacobians, self.centers, moved_by, strict=True):
            for k in own:
                slides, axis, point = dofs[k]
                jacobian[:, k] = (*axis, 0, 0, 0) if slides else (*np.cross(axis, center - point), *axis)
        return jacobians

    def dense(self):
        """Return the changes of the dofs' velocities and of the links' twists, by a dense inverse."""
        jacobians, free, change = self.jacobians(), ~self.is_locked, self.given.copy()
        mass = np.einsum("lia,lij,ljb->ab", jacobians, self.inertias, jacobians)
        impulse = np.einsum("lia,li->a", jacobians, self.link_impulses) + self.dof_impulses
        change[free] = np.linalg.inv(mass[np.ix_(free, free)]) @ (impulse - mass @ self.given)[free]
        return change, jacobians @ change

    def articulated(self):
        """Return the same from the engine, which works about the base's centre of mass."""
        body, shifts = body_of(self._tree()), np.tile(np.eye(6), (len(self.centers), 1, 1))
        for shift, center in zip(shifts, self.centers, strict=True):  # To a twist at the link's centre.
            shift[:3, 3:] = np.cross(np.eye(3), center - self.centers[0]).T
        body.links["effective_inertia"][..., :6] = shifts.swapaxes(1, 2) @ self.inertias @ shifts
        body.links["impulse"][:, :6] = np.einsum("lia,li->la", shifts, self.link_impulses)
        body.dofs["impulse"], body.dofs["is_locked"] = self.dof_impulses, self.is_locked
        body.dofs["change"] = np.where(self.is_locked, self.given, np.nan)  # It must not read the others.
        _solve(body, np.hstack([self.centers, self.quaternions, np.zeros((len(shifts), 6))]).ravel())
        return body.dofs["change"], np.einsum("lij,lj->li", shifts, body.links["change"][:, :6])

    def _tree(self):
        unmoved = Transform(np.eye(3), np.zeros(3))
        links = [
            TreeLink(parent, axes, unmoved, Transform(np.eye(3), -pivot))
            for (parent, axes), pivot in zip([(-1, ()), *self.joints], self.pivots, strict=True)
        ]
        return Tree(links, [(float(self.is_free), (1.0, 1.0, 1.0))] * len(links))


def assert_agree(problem):
    for found, expected in zip(problem.articulated(), problem.dense(), strict=True):
        np.testing.assert_allclose(found, expected, rtol=0, atol=TOLERANCE * np.abs(expected).max())


@BASES
@pytest.mark.parametrize("seed", SEEDS)
def test_impulses_change_the_velocities_by_the_inverse_mass_matrix(seed, is_free):
    assert_agree(Problem(seed, is_free))


@BASES
@pytest.mark.parametrize("seed", SEEDS)
def test_locked_dofs_make_their_given_change_and_the_others_react(seed, is_free):
    problem = Problem(seed, is_free)
    problem.lock_some()
    assert_agree(problem)
