"""Learns which fixed joints have a force sensor: from the hook, or else by looking for their readings."""

from pybullet_hydro.bullet.world.world import World

# A sensor reads just 0 while its body falls freely, so one look is not enough. The looks thin out to one in
# this many steps, at which they cost under 1% of a step.
_RAREST = 16


class SensorWatch:
    def __init__(self, world: World, *, hooked: bool) -> None:
        self._world, self._hooked = world, hooked
        # The bodies whose sensors may have been enabled before the hook was there.
        self._unheard = [each for each in world.registry.bodies.values() if each.fixed_joints]
        self._steps, self._next_look = 0, 0
        self._look()

    def switch(self, body: int, joint: int, is_on: bool) -> None:
        """Take in a call of `enableJointForceTorqueSensor`."""
        self._world.sync_bodies(body)
        tracked = self._world.registry.bodies.get(body)
        if tracked is not None and joint in tracked.fixed_joints and is_on != (joint + 1 in tracked.sensed):
            tracked.sensed ^= {joint + 1}
            self._world.repack(tracked)

    def count_step(self) -> None:
        """Call it while `is_looking`. A sensor that it finds is served from the next step."""
        self._steps += 1
        if self._steps >= self._next_look:
            self._look()

    def _look(self) -> None:
        registry = self._world.registry
        self._next_look = self._steps + min(self._steps, _RAREST)
        self._unheard = [
            each
            for each in (self._unheard if self._hooked else registry.bodies.values())
            if each.fixed_joints and registry.bodies.get(each.body) is each and registry.knows(each.body)
        ]
        self.is_looking = bool(self._unheard) or not self._hooked
        for tracked in self._unheard:
            if tracked.find_sensors():
                self._world.repack(tracked)
