"""Writes frames one by one to a hidden draft, which replaces the user's file only when it is whole."""

import contextlib
import itertools
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import IO

import numpy as np
from PIL import GifImagePlugin, Image

from pybullet_hydro.core.errors import HydroError, InputError
from pybullet_hydro.core.extras import install_hint
from pybullet_hydro.core.files import draft_of, kind_of, replace_with, writable_path
from pybullet_hydro.render.frame import Pixels

_GIF_TICK, _FASTEST_GIF = (
    0.01,
    50.0,
)  # A GIF counts in hundredths of a second; viewers slow down a single one.
_STALE = 1.5  # A GIF gets new colours when their error has grown by this factor.
_COLORS = 255  # Of a GIF. The one index that is left marks a pixel that stays as it was.
_UNSEEN = 6  # Of 255. A pixel of a GIF stays as it was while none of its channels is off by more.


class Writer:
    """Nothing is written before the first `add`. `discard` clears up, also after `finish`."""

    usual_fps = 25.0

    def __init__(self, path: Path, fps: float) -> None:
        self._path, self._fps, self._draft, self._count = path, fps, draft_of(path), 0

    def add(self, pixels: Pixels) -> None:
        self._write(pixels)
        self._count += 1

    def _write(self, pixels: Pixels) -> None:
        raise NotImplementedError

    def finish(self) -> None:
        replace_with(self._path, self._draft)

    def discard(self) -> None:
        self._draft.unlink(missing_ok=True)


class _Frames(Writer):
    def _write(self, pixels: Pixels) -> None:
        self._draft.mkdir(exist_ok=True)
        Image.fromarray(pixels).save(self._draft / f"{self._count}.png")

    def finish(self) -> None:
        for number in range(self._count):
            replace_with(self._frame(number), self._draft / f"{number}.png")
        # The end of an older, longer film would pass for part of this one.
        for left_over in itertools.takewhile(Path.is_file, map(self._frame, itertools.count(self._count))):
            left_over.unlink()

    def discard(self) -> None:
        shutil.rmtree(self._draft, ignore_errors=True)

    def _frame(self, number: int) -> Path:
        return self._path.with_name(f"{self._path.stem}-{number:05d}{self._path.suffix}")


class _Gif(Writer):
    """Pillow's own `save` would keep every frame in memory, and store each change however faint."""

    usual_fps = 12.5  # Motion still looks smooth, and a frame lasts a whole number of ticks.

    def __init__(self, path: Path, fps: float) -> None:
        if fps > _FASTEST_GIF:
            raise InputError(f"A GIF cannot play {fps:g} frames a second. Ask for 50 at most, or for an MP4.")
        super().__init__(path, fps)
        self._palette: Image.Image | None = None
        self._first_error = 0.0
        self._shown: Pixels | None = None

    def _indexed(self, pixels: Pixels) -> Image.Image:
        """Colours are kept for as long as they fit, since new ones make smooth areas flicker."""
        if self._palette is not None:
            picture, error = _mapped(pixels, self._palette)
            if error <= _STALE * self._first_error:
                return picture
        self._palette = Image.fromarray(pixels[::2, ::2]).quantize(
            _COLORS, Image.Quantize.MAXCOVERAGE, kmeans=4
        )
        picture, self._first_error = _mapped(pixels, self._palette)
        return picture

    def _changes(self, pixels: Pixels) -> Image.Image:
        """Return the picture, transparent where the last one is near enough. Such runs take little room."""
        picture = self._indexed(pixels)
        indices, shown = np.array(picture), np.array(picture.convert("RGB"))
        if self._shown is not None:
            old, new = (np.abs(each.astype(np.int16) - pixels).max(axis=2) for each in (self._shown, shown))
            stays = old <= np.maximum(new, _UNSEEN)
            indices[stays], shown[stays] = _COLORS, self._shown[stays]
        self._shown, changes = shown, Image.fromarray(indices)
        changes.putpalette(bytes(picture.getpalette() or ()).ljust(3 * (_COLORS + 1), b"\0"))
        return changes

    def _write(self, pixels: Pixels) -> None:
        picture = self._changes(pixels)
        start, end = (round(number / self._fps / _GIF_TICK) for number in (self._count, self._count + 1))
        header = [] if self._count else GifImagePlugin.getheader(picture, info={"loop": 0})[0]
        frame = GifImagePlugin.getdata(
            picture, duration=10 * (end - start), include_color_table=True, transparency=_COLORS, disposal=1
        )
        with self._draft.open("ab") as file:
            file.writelines([*header, *frame])

    def finish(self) -> None:
        with self._draft.open("ab") as file:
            file.write(b";")
        super().finish()


def _mapped(pixels: Pixels, palette: Image.Image) -> tuple[Image.Image, float]:
    """Return the picture in these colours, and its mean square error. Dithering would swell the file."""
    picture = Image.fromarray(pixels).quantize(palette=palette, dither=Image.Dither.NONE)
    return picture, float(np.square(np.asarray(picture.convert("RGB"), np.float32) - pixels).mean())


class _Mp4(Writer):
    def __init__(self, path: Path, fps: float) -> None:
        super().__init__(path, fps)
        self._program = _find_ffmpeg()
        self._encoder: subprocess.Popen[bytes] | None = None
        self._log: IO[bytes] | None = None

    def _write(self, pixels: Pixels) -> None:
        height, width = pixels.shape[:2]
        pixels = np.pad(pixels, ((0, height % 2), (0, width % 2), (0, 0)), "edge")  # H.264 needs even sides.
        if self._encoder is None:
            source = f"-f rawvideo -pix_fmt rgb24 -s {pixels.shape[1]}x{len(pixels)} -r {self._fps!r} -i -"
            result = "-c:v libx264 -preset fast -crf 20 -pix_fmt yuv420p -movflags +faststart -f mp4"
            line = [self._program, "-loglevel", "error", *source.split(), *result.split(), str(self._draft)]
            self._log = tempfile.TemporaryFile()  # noqa: SIM115 (closed in `discard`)
            self._encoder = subprocess.Popen(line, stdin=subprocess.PIPE, stdout=self._log, stderr=self._log)
        assert self._encoder.stdin is not None
        try:
            self._encoder.stdin.write(pixels.tobytes())
        except BrokenPipeError:
            raise self._failure() from None

    def finish(self) -> None:
        assert self._encoder is not None
        self._encoder.communicate()
        if self._encoder.returncode:
            raise self._failure()
        super().finish()

    def discard(self) -> None:
        if self._encoder is not None and self._encoder.stdin and self._log:
            self._encoder.kill()
            self._encoder.wait()
            with contextlib.suppress(OSError):
                self._encoder.stdin.close()
            self._log.close()
        super().discard()

    def _failure(self) -> HydroError:
        assert self._encoder is not None and self._log is not None
        self._encoder.wait()
        self._log.seek(0)
        said = " ".join(self._log.read().decode(errors="replace").split())[:300]
        return HydroError(f'ffmpeg could not write "{self._path}": {said or "it stopped"}. Try a .gif.')


def _find_ffmpeg() -> str:
    with contextlib.suppress(ImportError, RuntimeError):
        import imageio_ffmpeg

        return imageio_ffmpeg.get_ffmpeg_exe()
    if program := shutil.which("ffmpeg"):
        return program
    raise HydroError(f"An MP4 needs ffmpeg, which a .gif does not. {install_hint('video')}")


_WRITERS = {"gif": _Gif, "mp4": _Mp4, "png": _Frames}


def usual_fps(path: str | os.PathLike[str]) -> float:
    return _WRITERS[kind_of(writable_path(path, tuple(_WRITERS)))].usual_fps


def writer_for(path: str | os.PathLike[str], fps: float) -> Writer:
    """Return a writer, or raise at once if it could not finish."""
    file = writable_path(path, tuple(_WRITERS))
    return _WRITERS[kind_of(file)](file, fps)
