"""The boat scene in headless Chromium. One page serves nearly all these tests, since WebGL is dear."""

import base64
import contextlib
import functools
import http.server
import io
import os
import threading
import time
from types import SimpleNamespace
from unittest import mock
from xml.sax.saxutils import quoteattr

import numpy as np
import pybullet as p
import pybullet_data
import pytest
from benchmarking import browser
from PIL import Image
from visitor import PATIENCE, Stepping
from visitor import until as _until

import pybullet_hydro as hydro
from pybullet_hydro.cli.scenes import load_scene
from pybullet_hydro.viewer import session

until = functools.partial(_until, pause=0.25)
# Few frames, and small ones. The rest notes all that the page is kept from loading.
SPARING = """
    window.requestAnimationFrame = (draw) =>
        setTimeout(() => (window.isResting ? requestAnimationFrame(draw) : draw(performance.now())), 500);
    window.cancelAnimationFrame = clearTimeout;
    setInterval(() => {
        const settings = window.__viserTestpoints?.devSettings;
        if (settings && !settings.get().fixedDpr) settings.set({ fixedDpr: 0.35 });
    }, 100);
    window.blocked = [];
    addEventListener("securitypolicyviolation", (event) => blocked.push(event.blockedURI));
"""
BOAT = "/world/bodies/0_0"


@pytest.fixture(scope="module")
def chromium():
    if missing := browser.what_is_missing():
        (pytest.fail if os.environ.get("PYBULLET_HYDRO_NEEDS_BROWSER") else pytest.skip)(missing)
    with browser.chromium() as opened:
        yield opened


@contextlib.contextmanager
def new_page(chromium):
    """Yield a page, and a list of what it asks for. It must end with no error."""
    page, asked, errors = chromium.new_page(viewport={"width": 800, "height": 500}), [], []
    page.set_default_timeout(1000 * PATIENCE)
    page.add_init_script(SPARING)
    page.context.on("request", lambda request: asked.append(request.url))
    page.on("pageerror", lambda error: errors.append(error.message))
    page.on("console", lambda line: "Shader Error" in line.text and errors.append(line.text))
    yield page, asked
    page.context.close()
    assert errors == []


@pytest.fixture(scope="module")
def boat(chromium):
    fewer_frames = mock.patch.multiple(session, FRAME=0.25, _PANEL_INTERVAL=1.0)
    assert p.connect(p.DIRECT) == 0
    try:
        scene = load_scene("boat")
        sim, bodies = scene.build(wave_height=1.0)
        sim.time = 20.0  # The waves have grown.
        propeller, rudder = sim.mounts

        def step():
            propeller.command, rudder.command = scene.CRUISE, 0.0
            p.stepSimulation()

        step()
        viewer = hydro.Viewer(sim, port=0)
        viewer._session.pace_always()
        with fewer_frames, Stepping(viewer, step) as stepping, new_page(chromium) as (page, asked):
            page.goto(viewer.url)
            until(lambda: has_mesh(page, BOAT))
            yield SimpleNamespace(**locals())
    finally:
        p.disconnect()


@pytest.fixture
def other_site():
    """Another origin, on loopback: it serves `.html`, and lists what it is asked for."""
    site = SimpleNamespace(asked=[], html="")

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            site.asked.append(self.path)
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(site.html.encode())

        def log_message(self, *_):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        site.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield site
        server.shutdown()


@contextlib.contextmanager
def resting(page):
    page.evaluate("window.isResting = true")
    yield
    page.evaluate("window.isResting = false")


def has_mesh(page, name):
    count = """(name) => {
        let found = false;
        window.__viserMutable?.nodeRefFromName[name]?.traverse((each) => (found ||= !!each.isMesh));
        return found;
    }"""
    return page.evaluate(count, name)


def heave_and_sea(page):
    """Return the heights of the boat and of the water at it, as the browser has them."""
    read = """(name) => {
        const viser = __viserMutable;
        const sea = viser.nodeRefFromName["/world/sea/0"].getObjectByProperty("isMesh", true);
        return [viser.nodePoseData[name].position[2], sea.geometry.attributes.position.array[2]];
    }"""
    return page.evaluate(read, BOAT)


def picture(page):
    """Return the canvas as (100, 100, 3)."""
    data = page.evaluate("__viserMutable.canvas.toDataURL()").partition(",")[2]
    return np.array(Image.open(io.BytesIO(base64.b64decode(data))).convert("RGB").resize((100, 100)), int)


def shows_boat_between_sky_and_sea(page):
    red, _, blue = np.moveaxis(picture(page), -1, 0)
    is_boat = (red >= blue) & (red > 100)  # Its deck and cabin; the water is blue.
    is_sea = (red < 110) & (blue > red + 40)
    return is_boat[30:65, 25:75].mean() > 0.03 and is_sea[85:].mean() > 0.9 and (blue[:8] > 200).mean() > 0.9


def number_of(page, label):
    return page.locator(f"xpath=//label[text()='{label}']/following::input[not(@type='hidden')][1]")


def click(page, name):
    page.get_by_role("button", name=name, exact=True, disabled=False).dispatch_event("click")


def test_the_boat_is_in_view_and_moves_with_the_waves(boat):
    until(lambda: shows_boat_between_sky_and_sea(boat.page))
    samples, end = [], boat.sim.time + 6.0
    until(
        lambda: (
            samples.append(heave_and_sea(boat.page))
            or (boat.sim.time > end and len(np.unique(samples, axis=0)) > 11)
        )
    )
    heave, sea = np.array(samples).T
    assert np.ptp(heave) > 0.2 and np.corrcoef(heave, sea)[0, 1] > 0.5
    assert (
        boat.stepping.call(lambda: p.getBasePositionAndOrientation(0)[0][0]) > 10
    )  # The camera has followed.
    until(lambda: shows_boat_between_sky_and_sea(boat.page))


def test_from_below_all_is_water(boat):
    turn = """(angle) => {
        __viserMutable.cameraControl.rotatePolarTo(angle, false);
        __viserMutable.requestRender();
    }"""
    before = boat.page.evaluate("__viserMutable.cameraControl.polarAngle")
    boat.page.evaluate(turn, 1.9)

    def is_murky():
        """From within, the water is greener than the surface is from above, and hides the sky."""
        red, green, blue = np.moveaxis(picture(boat.page), -1, 0)
        return red.max() < 150 and np.median(blue - red) > 60 and np.mean(green > 0.72 * blue) > 0.9

    until(is_murky)
    boat.page.evaluate(turn, before)


def test_pause_stops_the_clock(boat):
    click(boat.page, "Pause")
    boat.page.get_by_role("button", name="Resume").wait_for()
    stopped = boat.sim.time
    until(lambda: number_of(boat.page, "Time [s]").input_value() == f"{stopped:.3f}")
    time.sleep(1.0)
    assert boat.sim.time == stopped
    click(boat.page, "Resume")
    until(lambda: boat.sim.time > stopped + 0.1)


def test_a_slider_changes_the_thrust(boat):
    def thrust():
        return boat.stepping.call(lambda: boat.propeller.thrust)

    until(lambda: thrust() > 200)
    handle = boat.page.locator("xpath=//label[text()='propeller']/following::*[@role='slider'][1]")
    handle.locator("..").click(force=True)  # The middle of its track stops the propeller.
    until(lambda: boat.stepping.call(lambda: abs(boat.propeller.rate) < 2 and boat.propeller.thrust < 50))
    click(boat.page, "Release to the program")
    until(lambda: thrust() > 200)


def test_a_new_body_appears_and_its_names_stay_text(boat, tmp_path):
    name = "../<img src=x onerror=window.ran=1>**b** [c](d)"
    (file := tmp_path / "odd.urdf").write_text(
        f"<robot name={quoteattr(name)}>\n<link name={quoteattr(name)}>\n<inertial><mass value='300'/>\n"
        "<inertia ixx='50' iyy='50' izz='50' ixy='0' ixz='0' iyz='0'/></inertial>\n"
        "<collision><geometry><box size='1 1 1'/></geometry></collision>\n</link>\n</robot>\n"
    )

    def add():
        body = p.loadURDF(str(file), (-20, 0, 0))
        thruster = hydro.Thruster(position=(0, 0, -0.5), direction=(1, 0, 0), max_thrust=100)
        boat.sim.mount(body, thruster, name=name).command = 1.0
        return body

    page, body = boat.page, boat.stepping.call(add)
    until(lambda: has_mesh(page, f"/world/bodies/{body}_0"))

    def choose(label):
        number_of(page, "Body").dispatch_event("click")
        page.get_by_role("option", name=label, exact=True).dispatch_event("click")

    choose(f"{body}: {name}")
    page.get_by_label("Forces").dispatch_event("click")
    until(
        lambda: (
            page.locator("label", has_text=name).count()
            and page.locator("span", has_text=f"■ {name}").count()
        )
    )
    assert page.locator("img[src=x], strong, a[href=d]").count() == 0 and page.evaluate("window.ran") is None
    assert not [
        each for each in page.evaluate("Object.keys(__viserMutable.nodeRefFromName)") if "img" in each
    ]

    page.get_by_label("Forces").dispatch_event("click")
    choose("0: body")
    boat.stepping.call(lambda: p.removeBody(body))
    until(lambda: not has_mesh(page, f"/world/bodies/{body}_0"))


def test_a_reload_recovers(boat):
    boat.page.reload()
    until(lambda: has_mesh(boat.page, BOAT) and shows_boat_between_sky_and_sea(boat.page))
    first = heave_and_sea(boat.page)
    until(lambda: heave_and_sea(boat.page) != first)
    boat.page.get_by_role("button", name="Pause").wait_for()


def test_the_page_asks_for_nothing_but_itself_and_could_not(boat, other_site):
    page = boat.page
    duck = boat.stepping.call(
        lambda: p.loadURDF(f"{pybullet_data.getDataPath()}/duck_vhacd.urdf", (-20, 9, 0))
    )
    until(lambda: has_mesh(page, f"/world/bodies/{duck}_0"))  # It has a texture.
    boat.stepping.call(lambda: p.removeBody(duck))
    assert {each for each in boat.asked if not each.startswith(("data:", "blob:"))} == {f"{boat.viewer.url}/"}
    assert page.evaluate("blocked") == []

    assert (
        page.evaluate(
            "(url) => fetch(url, {mode: 'no-cors'}).then(() => 'got', () => 'kept')", other_site.url
        )
        == "kept"
    )
    assert other_site.asked == []
    page.evaluate("blocked.length = 0")
    boat.asked[:] = [each for each in boat.asked if not each.startswith(other_site.url)]


def test_another_site_cannot_connect_but_a_notebook_shows_it_inline(boat, chromium, other_site):
    other_site.html = boat.stepping.call(boat.viewer._repr_html_)
    connect = """(url) => new Promise((done) => {
        Object.assign(new WebSocket(url), { onopen: () => done("open"), onerror: () => done("refused") });
    })"""
    with resting(boat.page), new_page(chromium) as (page, _):
        page.goto(other_site.url)
        assert page.evaluate(connect, boat.viewer.url.replace("http", "ws")) == "refused"
        until(lambda: has_mesh(page.frames[1], BOAT))


def test_a_recording_plays_from_a_file_with_no_server(boat, chromium, tmp_path):
    click(boat.page, "Record")
    boat.page.get_by_role("button", name="Stop and save").wait_for()
    boat.stepping.wait(300)
    with boat.page.expect_download() as download:
        click(boat.page, "Stop and save")
    download.value.save_as(file := tmp_path / "run.html")
    with resting(boat.page), new_page(chromium) as (page, asked):
        page.context.set_offline(True)
        page.goto(file.as_uri())
        until(lambda: has_mesh(page, BOAT) and shows_boat_between_sky_and_sea(page))
        seen = set()
        until(lambda: seen.add(tuple(heave_and_sea(page))) or len(seen) > 2)
        assert [each for each in asked if not each.startswith(("data:", "blob:"))] == [file.as_uri()]
        assert page.evaluate("blocked") == []
