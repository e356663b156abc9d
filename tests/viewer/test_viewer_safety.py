"""Every request here goes to a viewer that the test itself has opened on loopback."""

import errno
import http.client
import importlib.util
import math
import socket
import sys
import threading
from unittest import mock

import pybullet as p
import pytest
import viser
from visitor import Stepping, Visitor, address_of, until
from websockets.exceptions import InvalidStatus

import pybullet_hydro as hydro
from pybullet_hydro.viewer import server, session
from pybullet_hydro.viewer.access import Access

SEA = hydro.Water(hydro.Waves.regular(0.3, 3.0))


@pytest.fixture
def viewer(tank):
    with hydro.Viewer(tank().sim, port=0) as opened:
        yield opened


def get(viewer, path="/", **headers):
    line = http.client.HTTPConnection(*address_of(viewer), timeout=120)
    line.request("GET", path, headers=headers)
    answer = line.getresponse()
    return answer.status, answer.headers, answer.read()


def test_it_listens_on_loopback_alone_and_prints_nothing(tank, capfd, monkeypatch):
    monkeypatch.setenv("_VISER_PORT_OVERRIDE", "0")
    sim = tank().sim
    with (
        mock.patch("socket.create_server", wraps=socket.create_server) as listen,
        hydro.Viewer(sim) as viewer,
    ):
        assert listen.call_args_list[0].args == (("127.0.0.1", 8080),)
        assert viewer.url == "http://{}:{}".format(*listen.call_args.args[0])
        assert viewer._session.server.get_port() == address_of(viewer)[1]
        assert get(viewer)[0] == 200
    assert capfd.readouterr().out == ""
    assert not viewer._session.server._websock_server._server_thread.is_alive()


def test_a_busy_port_gives_way_to_a_later_one(tank):
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        with hydro.Viewer(tank().sim, port=port) as viewer:
            assert port < address_of(viewer)[1] < port + 100
            assert get(viewer)[0] == 200


@pytest.mark.parametrize(
    ("number", "words"), [(errno.EADDRNOTAVAIL, "cannot listen"), (errno.EADDRINUSE, "all busy")]
)
def test_an_address_that_cannot_be_had_is_an_error_and_no_hang(tank, number, words):
    with (
        mock.patch("socket.create_server", side_effect=OSError(number, "no")),
        pytest.raises(hydro.HydroError, match=words),
    ):
        hydro.Viewer(tank().sim)


def test_bad_arguments_are_named(tank, viewer, tmp_path):
    sim = tank().sim
    for options in ({"port": -1}, {"port": 70000}, {"port": "80"}, {"host": ""}, {"host": None}, {"prot": 1}):
        with pytest.raises(hydro.HydroError, match=next(iter(options))):
            hydro.Viewer(sim, **options)
    with pytest.raises(hydro.HydroError, match="7"):
        hydro.Viewer(sim, follow=7)
    with pytest.raises(hydro.HydroError, match=r"env\.unwrapped\.sim"):
        hydro.Viewer("an environment")
    for speed in (0, -1, math.nan, None):
        with pytest.raises(hydro.HydroError, match="speed"):
            viewer.speed = speed
    with pytest.raises(hydro.HydroError, match=r"\.html"), viewer.record(tmp_path / "run.mp4"):
        pass
    viewer.close()
    with pytest.raises(hydro.HydroError, match="closed"):
        viewer.update()


def test_without_viser_the_message_gives_a_command(tank, monkeypatch):
    monkeypatch.setitem(sys.modules, "viser", None)
    assert importlib.util.find_spec("viser") is None
    with pytest.raises(hydro.HydroError, match='pip install "viser>='):
        hydro.Viewer(tank().sim)


def test_a_page_from_another_origin_is_refused(viewer):
    host, port = address_of(viewer)
    for origin in ("http://other.invalid", "null", f"http://{host}:{port + 1}", f"{viewer.url}.invalid"):
        with pytest.raises(InvalidStatus, match="403"):
            Visitor(viewer, origin=origin)
        assert get(viewer, Origin=origin)[0] == 403
    assert not viewer._session.has_browser.is_set()
    Visitor(viewer, origin=viewer.url).close()


def test_a_foreign_host_header_is_refused_even_with_its_own_origin(viewer):
    port = address_of(viewer)[1]
    for name in ("other.invalid", "localhost.invalid", "127.0.0.1.invalid", "a@localhost", "localhost;x", ""):
        for upgrade in ({}, {"Upgrade": "websocket"}):
            assert get(viewer, Host=f"{name}:{port}", Origin=f"http://{name}:{port}", **upgrade)[0] == 403
    assert get(viewer, Host="localhost:9000", Origin="http://localhost:9000")[0] == 200  # As through SSH.


def test_a_server_on_all_addresses_answers_to_numbers_and_its_own_name_only():
    access = Access("0.0.0.0", "0.0.0.0", 8080)  # The rules alone: nothing listens.
    assert access.url == "http://localhost:8080"
    assert access.refusal(["192.0.2.1:8080"], ["http://192.0.2.1:8080"]) is None
    assert access.refusal([f"{socket.gethostname()}:8080"], []) is None
    assert access.refusal(["other.invalid:8080"], [])
    assert access.refusal(["192.0.2.1:8080"], ["http://192.0.2.2:8080"])
    assert Access("127.0.0.1", "127.0.0.1", 8080).refusal(["192.0.2.1:8080"], [])
    assert Access("::1", "::1", 8080).url == "http://[::1]:8080"


def test_only_the_page_is_served_and_only_a_notebook_may_frame_it(viewer):
    for path in ("/?websocket=ws://other.invalid", "/?playbackPath=data:,", "/../x", "/?frame=guess"):
        assert get(viewer, path)[0] == 404
    policy = get(viewer)[1]["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
    inline = viewer._repr_html_().split('"')[1]
    status, headers, _ = get(viewer, inline.removeprefix(viewer.url))
    assert status == 200 and "frame-ancestors" not in headers["Content-Security-Policy"]


def test_no_tunnel_is_opened_when_a_browser_asks_for_one(tank, watch):
    with mock.patch("viser._viser.ViserTunnel", side_effect=RuntimeError("a tunnel")) as tunnel:
        viewer, visitor = watch(tank().sim)
        served = viewer._session.server
        visitor.send("ShareUrlRequest")
        visitor.click("Pause")
        until(lambda: viewer._session.pacer.requests)  # So the message before it has been taken too.
        served._thread_executor.shutdown(wait=True)
        assert served.request_share_url() is None
        assert not tunnel.called
        with pytest.raises(RuntimeError, match="a tunnel"):  # The mock stands where viser would open it.
            viser.ViserServer.request_share_url(served, verbose=False)


def test_a_browser_that_reads_nothing_holds_up_nothing_and_is_dropped(tank, watch, monkeypatch):
    world = tank(SEA)
    world.barge()
    monkeypatch.setattr(server, "_STALL", math.inf)
    viewer, _ = watch(world.sim, reads=False)
    served, viewer.speed = viewer._session.server, math.inf
    buffer, sizes = served._websock_server.get_message_buffer(), []
    for _ in range(40):
        crate = world.box((0.3, 0.3, 0.3), 5, (3, 0, 0))
        for _ in range(10):
            world.sim.step()
            viewer.update()  # In all, far more than a socket holds.
        world.call(p.removeBody, crate)
        sizes.append(len(buffer.message_from_id))
    (connection,) = served._websock_server._live_connections.values()
    assert min(buffer.generator_cursors.values()) < buffer.message_counter - 1000, "it was not stalled"
    assert connection.transport.get_write_buffer_size() < 1e6
    assert max(sizes[20:]) <= max(sizes[:20])

    monkeypatch.setattr(server, "_STALL", 0.0)
    until(lambda: viewer.update() or not served.get_clients())


def test_a_browser_that_closes_while_paused_lets_the_steps_go_on(tank, watch, monkeypatch):
    monkeypatch.setattr(session, "_RELOAD", 0.0)
    world = tank()
    thruster = world.sim.mount(
        world.barge(), hydro.Thruster(position=(0, 0, 0), direction=(1, 0, 0), max_thrust=10)
    )
    viewer, visitor = watch(world.sim)
    with Stepping(viewer, world.sim.step) as stepping:
        visitor.set(thruster.name, 1.0)
        visitor.click("Pause")
        until(lambda: visitor.control("Resume"))
        visitor.close()
        stepping.wait(10)
        with (
            mock.patch.object(viewer._session, "_draw") as draw,
            mock.patch.object(viewer._session.pacer, "wait") as wait,
        ):
            stepping.wait(500)
        assert not draw.called and not wait.called
        stepping.call(lambda: setattr(thruster, "command", 0.25))
        stepping.wait(2)
        assert stepping.call(lambda: thruster.command) == 0.25


def test_pybullet_is_called_only_on_the_stepping_thread(tank, watch):
    world, callers = tank(SEA), set()
    thruster = world.sim.mount(
        world.barge(), hydro.Thruster(position=(0, 0, 0), direction=(1, 0, 0), max_thrust=10)
    )
    world.barge((0, 4, 0))
    world.sim.step()

    def note(_, event, function):
        if event == "c_call" and getattr(function, "__module__", None) == "pybullet":
            callers.add(threading.current_thread())

    threading.setprofile(note)  # For all threads that start from now on, among them the server's.
    try:
        viewer, visitor = watch(world.sim)
        with Stepping(viewer, world.sim.step) as stepping:
            changes = {
                thruster.name: 0.5,
                "Forces": True,
                "Wave height [m]": 0.1,
                "Record": True,
                "Body": "1: body",
            }
            for label, value in changes.items():
                visitor.set(label, value)
            visitor.click("Stop and save")
            until(lambda: "FileTransferPart" in visitor.kinds)
    finally:
        threading.setprofile(None)
    assert callers == {stepping.thread}
