"""All that the browser draws in three dimensions.

Under `/world` everything is in fluid axes. The camera follows because `/world` moves the other way, which
takes no round trip, leaves each browser its own view, and is part of a recording. `shading.js` finds nodes
by the names given here.
"""

import math
from collections.abc import Mapping

import numpy as np
import viser

from pybullet_hydro.bullet.drawing.overlays import Marks, strokes
from pybullet_hydro.bullet.drawing.subject import Subject
from pybullet_hydro.bullet.world.world import World
from pybullet_hydro.control.controller import Controller
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.devices.mooring import Mooring
from pybullet_hydro.fluids.axes import to_fluid
from pybullet_hydro.fluids.water import Water
from pybullet_hydro.fluids.waves.waves import Waves
from pybullet_hydro.pictures.camera import AZIMUTH, DISTANCE, ELEVATION
from pybullet_hydro.render.light import SUN
from pybullet_hydro.render.specks import drift
from pybullet_hydro.render.strokes import Color, Stroke
from pybullet_hydro.render.surface import heights
from pybullet_hydro.viewer.bodies import Bodies
from pybullet_hydro.viewer.looks import GAMMA
from pybullet_hydro.viewer.sea import Sea

_FIELD_OF_VIEW = math.radians(50.0)  # Wider than a `Camera`'s, since the panel takes a third of a small page.
_TO_FLUID = {"z": (1.0, 0.0, 0.0, 0.0), "y": (0.5, 0.5, 0.5, 0.5)}  # Quaternions, with w first.
_ENDLESS = 1e6  # [m] Stands for an open side of the water.
_SAND, _BED_REACH = (194, 178, 128), 2000.0
_BED_GAP = 5e-3  # Of its depth. The bed is drawn so much lower, so that a floor of the user's own hides it.
_SPECKS = 700


class Scene:
    """Attributes:
    subject: The chosen body, in whose waters the scene lies.
    follows: Whether the camera keeps to it.
    legend: The colour of each mark by its name. One that has gone stays, so that the list keeps still.
    """

    def __init__(self, server: viser.ViserServer, sim: Controller, world: World, body: int | None) -> None:
        self._server, self._sim, self._world, scene = server, sim, world, server.scene
        self.subject, self.follows, self.marks = Subject(world, body), True, Marks()
        self.legend: dict[str, Color] = {}
        scene.configure_environment_map(None)
        scene.configure_default_lights(False, False)
        scene.add_light_hemisphere(
            "/daylight", ground_color=(175, 195, 205), intensity=1.9, position=(0, 0, 1)
        )
        scene.add_light_directional("/sun", color=(255, 248, 232), intensity=2.0, position=SUN)
        scene.add_box("/sky", color=(204, 224, 242), dimensions=(1e-6,) * 3)
        names = "", "/bodies", "/low", "/high", "/drift", "/clock"
        self._frames = {name[1:]: scene.add_frame(f"/world{name}", show_axes=False) for name in names}
        points = np.random.default_rng(0).random((_SPECKS, 3))
        scene.add_point_cloud("/world/specks", points, (140, 190, 205), point_size=1e-6, precision="float32")
        corners = _BED_REACH * np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)])
        self._bed = scene.add_mesh_simple(
            "/world/bed", corners, np.array([(0, 1, 2), (0, 2, 3)]), color=_SAND
        )
        self._lines = {
            on_top: scene.add_line_segments(
                f"/world/{name}",
                np.zeros((1, 2, 3)),
                np.zeros((1, 2, 3)),
                thickness=3,
                thickness_units="screen",
            )
            for on_top, name in ((False, "lines"), (True, "marks"))
        }
        self._bodies, self._sea = Bodies(scene, world), Sea(scene)
        server.initial_camera.fov = _FIELD_OF_VIEW
        self.aim({})

    def choose(self, body: int) -> None:
        self.subject, self.legend = Subject(self._world, body), {}
        self.aim({})

    def aim(self, view: Mapping[str, float | tuple[float, ...]]) -> None:
        """Place every browser's camera. `view` may have a `Camera`'s distance, azimuth, elevation and aim."""
        defaults = {"distance": DISTANCE * self.subject.size, "azimuth": AZIMUTH, "elevation": ELEVATION}
        distance, azimuth, elevation = np.array([view.get(*each) for each in defaults.items()]).tolist()
        self._distance, self._aim = distance, to_fluid(view.get("aim", (0.0, 0.0, 0.0)), self._world.up)
        self._view, self._aimed_at = view, self.subject.tracked
        eye = (
            distance
            * math.cos(elevation)
            * np.array([math.cos(azimuth), math.sin(azimuth), math.tan(elevation)])
        )
        self._server.initial_camera.position, self._server.initial_camera.look_at = eye, np.zeros(3)
        for client in self._server.get_clients().values():
            client.camera.position, client.camera.look_at = eye, np.zeros(3)

    def draw(self) -> None:
        """The subject must be up to date."""
        subject, frames = self.subject, self._frames
        if self._aimed_at is None and subject.tracked is not None:  # The first body has come.
            self.aim(self._view)
        waters, time = subject.waters()
        if self.follows:
            frames[""].position = -(subject.target(self._distance) + self._aim)
        frames["bodies"].wxyz = _TO_FLUID[self._world.up]
        self._bodies.draw(subject.tracked)
        self._sea.draw(waters, time, subject.center, subject.size)
        self._describe_water(waters, time)
        self._draw_bed(waters)
        lines = strokes(self._sim, subject, self.marks)
        labels = {each.label: each.color for each in lines if each.label}
        self.legend = self.legend | labels if labels else {}
        for on_top, node in self._lines.items():
            _draw_lines(node, [each for each in lines if each.on_top == on_top])

    def _describe_water(self, waters: tuple[Water, ...], time: float) -> None:
        """Tell the shaders, by the positions of empty nodes, the box in which light fades, and the time."""
        center, low, high, moved = self.subject.center, np.zeros(3), np.zeros(3), np.zeros(3)
        if waters:
            water = min(waters, key=lambda each: _distance_from(each, center))
            low, high = np.clip(water._box(), -_ENDLESS, _ENDLESS)
            is_wavy = isinstance(water.surface, Waves)
            level = water.surface.level if is_wavy else float(heights(water, center[:2], time))
            high[2], moved = min(level, high[2]) if math.isfinite(level) else high[2], drift(water, time)
        places = {"low": low, "high": high, "drift": moved, "clock": (time, self.subject.size, 0.0)}
        for name, place in places.items():
            self._frames[name].position = np.array(place)

    def _draw_bed(self, waters: tuple[Water, ...]) -> None:
        """There is a bed where waves feel one, or else where a line lies on one."""
        seas = [each.surface for each in waters if isinstance(each.surface, Waves) and each.bounds is None]
        beds = [sea.level - (1.0 + _BED_GAP) * sea.depth for sea in seas if math.isfinite(sea.depth)]
        for mounted in self._world.mounts.all:
            line = getattr(mounted.handle, "device", None)
            if isinstance(line, Mooring) and mounted.other_end is None and mounted.handle._has_seabed:
                anchor = float(to_fluid(line.anchor, self._world.up)[2])
                beds.append(anchor - _BED_GAP * abs(anchor - self.subject.center[2]))
        self._bed.visible = bool(beds)
        if beds:
            self._bed.position = np.append(self.subject.center[:2].round(-2), beds[0])


def _distance_from(water: Water, point: Floats) -> float:
    return float(np.linalg.norm(point - np.clip(point, *water._box())))


def _draw_lines(node: viser.LineSegmentsHandle, lines: list[Stroke]) -> None:
    node.visible = is_shown = any(len(each.segments) for each in lines)
    if is_shown:
        node.points = np.nan_to_num(np.vstack([each.segments for each in lines])).astype(np.float32)
        node.colors = np.vstack([np.full(each.segments.shape, np.power(each.color, GAMMA)) for each in lines])
