"""A camera that follows a body, and needs no window."""

import io
import math
import os
from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np
import pybullet as p
from numpy.typing import ArrayLike, NDArray
from PIL import Image, ImageDraw

from pybullet_hydro.bullet.api.hook import original
from pybullet_hydro.bullet.drawing.camera_overlay import paint
from pybullet_hydro.bullet.drawing.overlays import Marks, strokes
from pybullet_hydro.bullet.drawing.subject import Subject
from pybullet_hydro.control.arguments import tracked_body
from pybullet_hydro.control.controller import Controller, world_of
from pybullet_hydro.core import limits
from pybullet_hydro.core.arrays import Floats
from pybullet_hydro.core.checks import finite, named_options, positive, vector, whole_number
from pybullet_hydro.core.errors import InputError
from pybullet_hydro.core.files import kind_of, writable_path, write_atomically
from pybullet_hydro.fluids.axes import to_fluid, to_world
from pybullet_hydro.geometry.transform import rotation_matrix
from pybullet_hydro.pictures.film import Film
from pybullet_hydro.pictures.writers import usual_fps
from pybullet_hydro.render.frame import Frame, Pixels
from pybullet_hydro.render.light import SUN
from pybullet_hydro.render.specks import specks
from pybullet_hydro.render.strokes import Color

_FIELD_OF_VIEW = 40.0  # Degrees, from bottom to top.
DISTANCE, AZIMUTH, ELEVATION = 1.7, -1.0, 0.25  # By default: in sizes of the body, off its starboard bow.
_NEAR, _FAR = 0.05, 150.0  # In distances of the camera.
_VISIBILITY = 0.7  # Likewise, so that a model and a ship look alike.
_MOST_PIXELS = 4096  # Along a side.
_LIGHT = {"lightAmbientCoeff": 0.55, "lightDiffuseCoeff": 0.5, "lightSpecularCoeff": 0.05, "shadow": 0}

Size: TypeAlias = Sequence[int] | NDArray[np.integer]  # (width, height) in pixels.


@named_options
class Camera:
    """Takes pictures of a body on its water, under a sky. It needs no `show`, and changes nothing.

    Args:
        sim: The controller.
        body: What to follow, in the waters that it feels. By default the first free body.
        size: (width, height) in pixels.
        distance: From the body [m]. By default 1.7 times its length.
        azimuth: Where the camera stands, seen from the body, from +x toward +y [rad].
        elevation: How high it stands [rad]. Below zero it looks up, from under the water.
        aim: What it looks at, from the middle of the body, in world axes [m].
        chase: Whether `azimuth` counts from the body's heading, so that pi is always astern.
        smooth: Whether to smooth edges, by taking four samples in each pixel that has one.
        waterline, centers, forces: Marks, as in `Controller.show`.
    """

    def __init__(
        self,
        sim: Controller,
        body: int | None = None,
        *,
        size: Size = (640, 360),
        distance: float | None = None,
        azimuth: float = AZIMUTH,
        elevation: float = ELEVATION,
        aim: ArrayLike = (0.0, 0.0, 0.0),
        chase: bool = False,
        smooth: bool = True,
        waterline: bool = False,
        centers: bool = False,
        forces: bool = False,
    ) -> None:
        if not isinstance(sim, Controller):
            raise InputError(f"A Camera takes the controller that attach returned, not {sim!r:.80}.")
        self._sim, self._size, self._marks = sim, _checked_size(size), Marks(waterline, centers, forces)
        self._distance = None if distance is None else positive("Camera: distance", distance)
        if self._distance is not None:
            limits.CAMERA_DISTANCE.check("Camera: distance", self._distance)
        self._azimuth = finite("Camera: azimuth", azimuth)
        self._elevation = finite("Camera: elevation", elevation)
        if abs(self._elevation) > 0.5 * math.pi:
            raise InputError(f"Camera: elevation is in radians, from -pi/2 to pi/2, not {elevation!r}.")
        self._aim = limits.CAMERA_AIM.check("Camera: aim", vector("Camera: aim", aim))
        self._chases, self._samples = bool(chase), 2 if smooth else 1
        self._legend: dict[str, Color] = {}
        world = world_of(sim)
        self._subject = Subject(world, None if body is None else tracked_body(world, body, None).body)

    def image(self) -> Pixels:
        """Return the present view as RGB, (height, width, 3)."""
        world, subject = world_of(self._sim), self._subject
        subject.update()
        distance = self._distance or DISTANCE * subject.size
        width, height = (self._samples * each for each in self._size)
        view = self._view(distance)
        lens = p.computeProjectionMatrixFOV(_FIELD_OF_VIEW, width / height, _NEAR * distance, _FAR * distance)
        light = to_world(SUN, world.up) + 0.6 * np.array(
            view[2:12:4]
        )  # So that no side is seen all in shade.
        _, _, colors, depths, _ = original("getCameraImage")(
            *(width, height, view, lens, light.tolist()),
            **_LIGHT,
            renderer=p.ER_TINY_RENDERER,
            flags=p.ER_NO_SEGMENTATION_MASK,
            physicsClientId=world.client,
        )
        colors = np.asarray(colors, np.uint8).reshape(height, width, 4)
        frame = Frame.of(colors, np.asarray(depths, np.float32).reshape(height, width), view, lens, world.up)
        lines = strokes(self._sim, subject, self._marks)
        (waters, time), visibility = subject.waters(), _VISIBILITY * distance
        lines += [each for water in waters for each in specks(water, time, frame.eye, visibility)]
        paint(replace(frame, samples=self._samples), subject, lines, visibility=visibility, sky=True)
        picture = Image.fromarray(colors).convert("RGB").reduce(self._samples)
        self._legend |= {
            each.label: each.color for each in lines if each.label
        }  # It only grows, or it would flicker.
        _add_legend(picture, self._legend)
        return np.array(picture)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the present view as PNG or JPEG."""
        file, content = writable_path(path, ("png", "jpg", "jpeg")), io.BytesIO()
        Image.fromarray(self.image()).save(content, "PNG" if kind_of(file) == "png" else "JPEG", quality=90)
        write_atomically(file, content.getvalue())

    @named_options
    def record(self, path: str | os.PathLike[str], *, fps: float | None = None, speed: float = 1.0) -> Film:
        """Film the steps that are made within a `with` block, and write the film when it ends.

        Args:
            path: Ends in .gif, .mp4 or .png. For "run.png" the frames are run-00000.png, run-00001.png ...
            fps: Frames in a second of film. By default 25, and for a GIF, which stores each at length, 12.5.
            speed: Simulated seconds in a second of film.
        """
        fps = (
            usual_fps(path)
            if fps is None
            else limits.FRAME_RATE.check("record: fps", positive("record: fps", fps))
        )
        speed = limits.PLAYBACK_SPEED.check("record: speed", positive("record: speed", speed))
        return Film(world_of(self._sim), self.image, path, fps, speed)

    def _view(self, distance: float) -> list[float]:
        """Return the view matrix. PyBullet's own would aim in single precision, and shake far out."""
        subject, azimuth = self._subject, self._azimuth
        up = subject.world.up
        if self._chases and subject.tracked is not None:
            orientation = p.getBasePositionAndOrientation(subject.tracked.body, subject.world.client)[1]
            axes = rotation_matrix(orientation) @ subject.tracked.tree.links[0].inertial.rotation.T
            ahead = to_fluid(axes[:, 0], up)
            azimuth += math.atan2(ahead[1], ahead[0]) if np.isfinite(ahead).all() else 0.0
        flat = np.array([math.cos(azimuth), math.sin(azimuth), 0.0])
        back = math.cos(self._elevation) * flat + np.array([0.0, 0.0, math.sin(self._elevation)])
        right = np.array([-flat[1], flat[0], 0.0])
        eye: Floats = to_world(subject.target(distance) + distance * back, up) + self._aim
        matrix = np.eye(4)
        matrix[:3, :3] = to_world(np.array([right, np.cross(back, right), back]), up)
        matrix[:3, 3] = -matrix[:3, :3] @ eye
        return matrix.T.ravel().tolist()


def _checked_size(size: Size) -> tuple[int, int]:
    size = size.tolist() if isinstance(size, np.ndarray) else size
    if not isinstance(size, tuple | list) or len(size) != 2:
        raise InputError(f"Camera: size must be (width, height) in pixels, not {size!r:.80}.")
    width, height = (whole_number("Camera: a side of size", each, 2) for each in size)
    if max(width, height) > _MOST_PIXELS:
        raise InputError(f"Camera: size may be at most {_MOST_PIXELS} pixels a side, not {size!r}.")
    return width, height


def _add_legend(picture: Image.Image, legend: dict[str, Color]) -> None:
    pen = ImageDraw.Draw(picture, "RGBA")
    colors = {label: tuple(round(255 * share) for share in color) for label, color in legend.items()}
    if colors:
        width = max(pen.textlength(label) for label in colors)
        pen.rectangle((4, 4, 32 + width, 10 + 13 * len(colors)), fill=(0, 20, 40, 150))
    for row, (label, color) in enumerate(colors.items()):
        pen.line((9, 13 + 13 * row, 21, 13 + 13 * row), color, 3)
        pen.text((26, 7 + 13 * row), label, "white")
