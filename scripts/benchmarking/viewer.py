"""What the viewer costs the stepping thread, with one browser open and with none."""

import statistics
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

import pybullet as p

import pybullet_hydro as hydro
from benchmarking import browser
from benchmarking.tables import at_least, at_most, print_table
from pybullet_hydro.bullet.api import hook
from pybullet_hydro.cli.scenes import load_scene

if TYPE_CHECKING:
    from playwright.sync_api import Page

SCENES = ("boat", "rov")
_WINDOW = {"width": 800, "height": 450}
_SECONDS_A_ROUND, _STEPS_A_TURN = 0.25, 30
_IS_DRAWN = "() => window.__viserMutable?.nodeRefFromName['/world/sea/0']?.children.length > 0"


def _unwatched_cost(step: Callable[[], None], after_step: Callable[[], None], rounds: int) -> float:
    """Return the share that an idle viewer adds to a step, by the thread's CPU time in alternating turns."""

    def turn() -> float:
        for _ in range(_STEPS_A_TURN):  # To change the hook leaves the processor's caches cold.
            step()
        start = time.thread_time()
        for _ in range(_STEPS_A_TURN):
            step()
        return time.thread_time() - start

    ratios = []
    for _ in range(10 * rounds):
        hook.stop_watching(0, after_step)
        bare = turn()
        hook.watch(0, after_step)
        ratios.append(turn() / bare)
    return statistics.median(ratios) - 1.0


def _watched(
    viewer: hydro.Viewer, sim: hydro.Controller, step: Callable[[], None], seconds: float
) -> tuple[float, ...]:
    """Return the speed, the frames sent a second, and the viewer's share of the thread's wall time."""
    session, frames, spent = viewer._session, 0, 0.0
    draw = session.scene.draw

    def counted() -> None:
        nonlocal frames
        frames += 1
        draw()

    def timed() -> None:
        nonlocal spent
        start = time.thread_time()
        session._after_step()
        spent += time.thread_time() - start

    vars(session.scene)["draw"] = counted
    hook.stop_watching(0, session._after_step)
    hook.watch(0, timed)
    for length in (1.0, seconds):  # The first is to settle the pace.
        start, first, frames, spent = time.perf_counter(), sim.time, 0, 0.0
        while sim.time < first + length:
            step()
    took = time.perf_counter() - start
    hook.stop_watching(0, timed)
    return (sim.time - first) / took, frames / took, spent / took


def _rows(name: str, page: "Page", rounds: int) -> Iterator[list[str]]:
    p.connect(p.DIRECT)
    try:
        scene = load_scene(name)
        sim, bodies = scene.build()

        def step() -> None:
            scene.control(sim, bodies)
            p.stepSimulation()

        with hydro.Viewer(sim, port=0) as viewer:
            step()
            idle = 100 * _unwatched_cost(step, viewer._session._after_step, rounds)
            viewer.update()
            page.goto(viewer.url)
            page.wait_for_function(_IS_DRAWN)
            page.screenshot()  # By then its shaders are compiled.
            speed, rate, share = _watched(viewer, sim, step, _SECONDS_A_ROUND * rounds)
            page.goto("about:blank")
    finally:
        p.disconnect()
    yield [name, "One browser: speed over real time", f"{speed:.2f}", at_least(round(speed, 2), 1)]
    yield [name, "Frames sent a second", f"{rate:.1f}", at_least(round(rate), 30)]
    yield [name, "The viewer's share of the stepping thread", f"{share:.1%}", at_most(100 * share, 20, "%")]
    yield [name, "No browser: added to a step", f"{idle:.1f}%", at_most(idle, 2, "%")]


def run(rounds: int) -> None:
    if missing := browser.what_is_missing():
        print(f"The viewer is not measured. {missing}\n")
        return
    with browser.chromium() as chromium:
        page = chromium.new_page(viewport=_WINDOW)
        page.set_default_timeout(300_000)
        rows = (row for name in SCENES for row in _rows(name, page, rounds))
        print_table(["Scene", "Viewer", "Measured", "Limit"], rows)
