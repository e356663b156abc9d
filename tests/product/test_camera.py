import numpy as np
import pybullet as p
import pytest
import trimesh
from PIL import Image, ImageSequence

import pybullet_hydro as hydro
from pybullet_hydro.pictures.writers import writer_for

pytestmark = pytest.mark.usefixtures("world")
SMALL = {"size": (64, 36), "smooth": False}


def red_barge(scale=1.0, **place):
    body = hydro.spawn(trimesh.creation.box(scale * np.array([2, 1, 0.8])), mass=800 * scale**3, **place)
    p.changeVisualShape(body, -1, rgbaColor=(1, 0, 0, 1))
    return body


def redness(image):
    return image[..., 0].astype(int) - image[..., 2]


def test_a_picture_has_sky_sea_and_a_hull_that_shows_through_the_water():
    red_barge()
    image = hydro.Camera(hydro.attach(), size=np.array([120, 90]), azimuth=-np.pi / 2, elevation=0.15).image()
    assert (image.shape, image.dtype) == ((90, 120, 3), np.uint8)
    sky, dry, wet, sea = image[[2, 42, 54, 87], 60].astype(int)
    assert sky.min() > 130 and sky[2] > 220
    assert sea[2] > sea[1] > 2 * sea[0]
    assert dry[0] > 150 and dry[2] < 20
    assert sea[0] + 50 < wet[0] < dry[0] and wet[2] > 20
    assert p.getNumBodies() == 1


@pytest.mark.parametrize(("scale", "start"), [(0.01, 0), (150, 0), (1, 10_000)])
def test_a_model_a_ship_and_a_boat_far_out_look_alike(scale, start):
    images = []
    for size, x in ((1, 0), (scale, start)):
        p.resetSimulation()
        red_barge(size, position=(x, -x, 0))
        with hydro.attach() as sim:
            images.append(hydro.Camera(sim, distance=4 * size, **SMALL).image())
    hulls = [redness(image) > 100 for image in images]
    assert hulls[0].sum() > 100
    assert (hulls[0] != hulls[1]).sum() < 0.1 * hulls[0].sum()


def test_a_y_up_world_looks_as_a_z_up_one_does():
    images = []
    for up, gravity, turn in (
        ("z", (0, 0, -9.81), (0, 0, 0, 1)),
        ("y", (0, -9.81, 0), (-0.5, -0.5, -0.5, 0.5)),
    ):
        p.resetSimulation()
        p.setGravity(*gravity)
        red_barge(orientation=turn)
        with hydro.attach(hydro.Water(hydro.Waves.regular(0.3, 2), up=up)) as sim:
            images.append(hydro.Camera(sim, chase=True, forces=True, **SMALL).image().astype(int))
    assert np.abs(images[0] - images[1]).mean() < 1


def test_it_follows_its_body_under_water_round_a_turn_and_through_a_reset():
    red_barge(position=(-50, 0, 0))
    body, sim = red_barge(), hydro.attach()
    camera = hydro.Camera(sim, body, azimuth=np.pi, chase=True, distance=6, **SMALL)
    shapes = []
    for position, yaw in (((30, 5, -20), 0), ((-9, 70, -20), 2)):
        p.resetBasePositionAndOrientation(body, position, p.getQuaternionFromEuler((0, 0, yaw)))
        shapes.append(np.argwhere(redness(camera.image()) > 20))
        assert shapes[-1].mean(axis=0) == pytest.approx((17.5, 32), abs=1.5)
    assert len(shapes[0]) == pytest.approx(len(shapes[1]), rel=0.1)
    p.resetSimulation()
    assert redness(camera.image()).max() < 0
    red_barge(position=(500, 0, 0))
    red_barge(position=(100, 0, 0))
    assert redness(camera.image())[14, 32] > 100


def test_a_body_with_waters_of_its_own_is_seen_in_them():
    body = red_barge(position=(0, 0, 40))
    sim = hydro.attach(hydro.Water(100))
    sim.add(body, waters=hydro.Water(40))
    assert redness(hydro.Camera(sim, body, **SMALL).image()).max() > 150


@pytest.mark.parametrize("hook", [True, False])
def test_a_gif_holds_the_cameras_pictures_and_lasts_as_long_as_the_run(tmp_path, hook):
    red_barge(position=(0, 0, 0.5))
    sim = hydro.attach(hook=hook)
    camera = hydro.Camera(sim, **SMALL)
    with camera.record(tmp_path / "run.gif", fps=30, speed=2):
        for _ in range(240):
            sim.step()
    last = camera.image().astype(int)
    sim.step()
    with Image.open(tmp_path / "run.gif") as gif:
        frames = [
            (each.info["duration"], np.array(each.convert("RGB"))) for each in ImageSequence.Iterator(gif)
        ]
        assert gif.info["loop"] == 0
    assert len(frames) == 16
    assert sum(duration for duration, _ in frames) == 530
    assert np.abs(frames[-1][1] - last).mean() < 2 < np.abs(frames[0][1] - last).mean()
    assert [path.name for path in tmp_path.iterdir()] == ["run.gif"]


def test_a_gif_stores_only_what_changes_and_no_frame_strays(tmp_path):
    """A square crosses noise that brightens by one level in each frame."""
    noise = np.random.default_rng(0).integers(60, 160, (60, 80, 1), np.uint8).repeat(3, axis=2)
    frames, sizes = [noise + np.uint8(number) for number in range(20)], []
    for number, frame in enumerate(frames):
        frame[20:30, 3 * number : 3 * number + 10] = (255, 0, 0)
    for count in (1, 20):
        writer = writer_for(tmp_path / "run.gif", 10)
        for frame in frames[:count]:
            writer.add(frame)
        writer.finish()
        sizes.append((tmp_path / "run.gif").stat().st_size)
    assert sizes[1] < 0.5 * 20 * sizes[0]
    with Image.open(tmp_path / "run.gif") as gif:
        shown = [np.array(each.convert("RGB"), int) for each in ImageSequence.Iterator(gif)]
    assert np.abs(np.array(shown) - frames).max() <= 8


def test_smoothing_only_the_edges_looks_like_smoothing_all():
    red_barge()
    sim = hydro.attach(hydro.Water(hydro.Waves.regular(0.5, 2.5)))
    large = hydro.Camera(sim, size=(320, 180), smooth=False).image()
    errors = np.abs(
        hydro.Camera(sim, size=(160, 90)).image() - np.array(Image.fromarray(large).reduce(2), int)
    )
    assert errors.mean() < 1.5 and np.percentile(errors, 99) < 12


def test_an_mp4_of_an_odd_size_plays_back(tmp_path):
    ffmpeg = pytest.importorskip("imageio_ffmpeg")
    red_barge()
    camera = hydro.Camera(hydro.attach(), size=(63, 35))
    p.setTimeStep(0.1)
    with camera.record(tmp_path / "-run.mp4", fps=20):
        for _ in range(3):
            p.stepSimulation()
    about, *frames = ffmpeg.read_frames(str(tmp_path / "-run.mp4"))
    assert (about["size"], about["fps"]) == ((64, 36), 20)
    assert len(frames) == pytest.approx(7, abs=1)
    last = np.frombuffer(frames[-1], np.uint8).reshape(36, 64, 3)[:35, :63]
    assert np.abs(last.astype(int) - camera.image()).mean() < 8


def test_png_frames_replace_an_older_longer_film(tmp_path):
    camera = hydro.Camera(hydro.attach(), **SMALL)
    for steps in (30, 10):
        with camera.record(tmp_path / "run.png", fps=24):
            for _ in range(steps):
                p.stepSimulation()
    camera.save(tmp_path / "still.png")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["run-00000.png", "run-00001.png", "still.png"]
    for name in ("run-00001.png", "still.png"):
        with Image.open(tmp_path / name) as picture:
            assert np.array_equal(picture, camera.image())


@pytest.mark.parametrize("name", ["run.gif", "run.mp4", "run-00000.png"])
def test_ctrl_c_leaves_the_older_film(tmp_path, name):
    if name.endswith("mp4"):
        pytest.importorskip("imageio_ffmpeg")
    (tmp_path / name).write_text("older")
    camera = hydro.Camera(hydro.attach(), **SMALL)
    with pytest.raises(KeyboardInterrupt), camera.record(tmp_path / name.replace("-00000", ""), fps=50):
        for _ in range(10):
            p.stepSimulation()
        raise KeyboardInterrupt
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "older"}


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda sim: hydro.Camera(0), "controller"),
        (lambda sim: hydro.Camera(sim, 5), "5"),
        (lambda sim: hydro.Camera(sim, size=640), "width, height"),
        (lambda sim: hydro.Camera(sim, size=(10**5, 10)), "at most"),
        (lambda sim: hydro.Camera(sim, elevation=30), "radians"),
        (lambda sim: hydro.Camera(sim, distance=0), "greater than zero"),
        (lambda sim: hydro.Camera(sim).record("run.avi"), "gif"),
        (lambda sim: hydro.Camera(sim).record("run.gif", fps=60), "50"),
        (lambda sim: hydro.Camera(sim).record("nowhere/run.gif"), "does not exist"),
    ],
)
def test_a_mistake_is_named(call, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(hydro.HydroError, match=cause):
        call(hydro.attach())
