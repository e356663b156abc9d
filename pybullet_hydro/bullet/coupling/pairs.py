"""Pairs of links that touch or are joined, their materials, and the groups that they make."""

from collections.abc import Collection, Iterable
from typing import NamedTuple, TypeAlias

import pybullet as p

Key: TypeAlias = tuple[int, int, int, int]  # Two bodies' ids and then their links', as PyBullet orders them.
WORLD = -1  # The id that a constraint to the world has for its second body.

# Those of a link whose contacts have not been made soft, where it touches one that has.
_HARD_STIFFNESS, _HARD_DAMPING = 1e18, 0.1
_MOST_FRICTION = 10.0  # PyBullet's bound on a product of two.


class Material(NamedTuple):
    """The fields of a `Pair` that its contacts take."""

    friction: float = 0.0
    restitution: float = 0.0
    stiffness: float = 0.0
    damping: float = 0.0


def ends_of(key: Key) -> tuple[tuple[int, int], tuple[int, int]]:
    """Return each end's body and link."""
    return (key[0], key[2]), (key[1], key[3])


def material_of(client: int, key: Key) -> Material:
    """Combine two links' settings as PyBullet does."""
    a, b = p.getDynamicsInfo(key[0], key[2], client), p.getDynamicsInfo(key[1], key[3], client)
    stiffness = damping = 0.0
    if max(a[9], b[9]) > 0.0:
        stiffness = 1.0 / sum(1.0 / (each[9] if each[9] > 0.0 else _HARD_STIFFNESS) for each in (a, b))
        damping = sum(each[8] if each[9] > 0.0 else _HARD_DAMPING for each in (a, b))
    return Material(min(max(a[1] * b[1], 0.0), _MOST_FRICTION), a[5] * b[5], stiffness, damping)


def groups_of(keys: Iterable[Key], movable: Collection[int], seeds: Iterable[int]) -> list[list[int]]:
    """Return the movable bodies that these pairs join to each of the seeds. Scenery joins nothing."""
    neighbours: dict[int, list[int]] = {}
    for first, second, _, _ in keys:
        if first in movable and second in movable:
            neighbours.setdefault(first, []).append(second)
            neighbours.setdefault(second, []).append(first)
    groups, seen = [], set()
    for seed in sorted(seeds):
        if seed not in seen:
            seen.add(seed)
            group = [seed]
            for body in group:
                found = set(neighbours.get(body, ())) - seen
                seen |= found
                group += found
            groups.append(sorted(group))
    return groups
