"""The energy of the pressure behind the cuts where a robot's links enter each other."""

from unittest import mock

import numpy as np

_CELL = 150 ** (-1 / 3)  # A cell's width over its hull's, which has about 150 of them.
_JUMP = 0.25  # A link that comes this far out of a hull in one step meets no seal, and so pays nothing.


class Seals:
    """That pressure's potential is rho g times its head and the covered volume.

    What leaks in as the head changes is work from outside, so it is taken off.
    """

    def __init__(self, member):
        self.member, self.heads, self.leaked = member, None, 0.0
        self.unsealed = None

    def follow(self):
        """Call after each step, and return whether a link has jumped out of a hull."""
        tables = self.member.tables
        parts = tables.parts[: tables.stepped]
        heads, has_jumped = parts["seal_depth"] * parts["has_seal"], False
        if self.heads is not None and len(self.heads) == len(heads):
            self.leaked += float((parts["covered_volume"] * parts["wet_volume"]) @ (heads - self.heads))
            has_jumped = bool((self.unsealed - parts["covered_volume"] > _JUMP).any())
        self.heads, self.unsealed = heads, parts["covered_volume"] * ~parts["has_seal"]
        return has_jumped

    def moments(self):
        """Return bounds on that potential, over rho g.

        A hull afloat tells only what is covered under water, and the cells place a cut only to their width.
        """
        if not self.member.links:
            return 0.0, 0.0
        self.follow()
        parts = self._present_parts()
        covered = parts["covered_volume"] * parts["wet_volume"]
        dry = np.maximum(parts["volume"] - parts["wet_volume"], 0.0)
        least = float(covered @ self.heads) - self.leaked
        blurred = parts["volume"] * parts["has_seal"] * np.minimum(parts["covered_volume"], 0.5)
        return least, least + float(dry @ self.heads + _CELL * blurred @ parts["diameter"])

    def _present_parts(self):
        """Return them as a report finds them. The tables' own are a step old, and a report restores those."""
        tables, sim, found = self.member.tables, self.member.world.sim, []
        packed = sim._world.packed

        def evaluate(*arguments, real=packed.evaluate):
            count = real(*arguments)
            found.append(tables.parts[: tables.stepped].copy())
            return count

        with mock.patch.object(packed, "evaluate", evaluate):
            sim.report(self.member.body)
        return found[0]
