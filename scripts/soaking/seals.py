"""The energy of the pressure behind the cuts where a robot's links enter each other."""

import numpy as np

_CELL = 150 ** (-1 / 3)  # A cell's width over its hull's, which has about 150 of them.
_ROUNDING = 1e-5


class Seals:
    """That pressure's potential is rho g times its head and the covered volume.

    What leaks in as the head changes is work from outside, so it is taken off.
    """

    def __init__(self, member):
        self.member, self.heads, self.leaked = member, None, 0.0

    def follow(self):
        """Call after each step, and return the parts."""
        tables = self.member.tables
        parts = tables.parts[: tables.stepped]
        heads = parts["seal_depth"] * parts["has_seal"]
        if self.heads is not None and len(self.heads) == len(heads):
            self.leaked += float((parts["covered_volume"] * parts["wet_volume"]) @ (heads - self.heads))
        self.heads = heads
        return parts

    def moments(self, displaced):
        """Return bounds on that potential, over rho g. The body now has this `displaced` volume.

        A hull afloat tells only what is covered under water, and the cells place a cut only to their width.
        """
        parts = self.follow()
        covered = parts["covered_volume"] * parts["wet_volume"]
        dry = np.maximum(parts["volume"] - parts["wet_volume"], 0.0)
        least = float(covered @ self.heads) - self.leaked
        if covered.sum() > 0.0 and dry.sum() < _ROUNDING * parts["volume"].sum():
            # The parts are a step old. Under water, only its links' overlap has changed the volume since.
            newly_covered = parts["wet_volume"] @ parts["solidity"] - displaced
            least += float(newly_covered * (covered @ self.heads) / covered.sum())
        blurred = parts["volume"] * parts["has_seal"] * np.minimum(parts["covered_volume"], 0.5)
        return least, least + float(dry @ self.heads + _CELL * blurred @ parts["diameter"])
