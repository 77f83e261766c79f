"""Contexts and devices that the browser really takes away."""

import pytest
from browser import BACKENDS, SETUPS, Setup, Tab
from playwright.sync_api import Error

WEBGL = [setup for setup in SETUPS if setup.backend != "wgpu"]


def start(tab: Tab, setup: Setup) -> None:
    tab.expected += ["CONTEXT_LOST_WEBGL", "wgpu lost its device", "A valid external Instance reference"]
    setup.load_tester(tab)
    tab.run("void (window.tester = await Tester.open(...args, addCanvas()))", setup.backend, setup.bare)
    if setup.backend != "wgpu":
        tab.run("void (window.gl = canvas.getContext(args[0]))", "webgl" if setup.backend == "gles2" else "webgl2")
    check(tab)
    assert not tab.run("tester.is_lost()")


def check(tab: Tab) -> None:
    tab.run("tester.check_survivor()")
    tab.run("tester.present()")
    shown = tab.canvas()
    assert shown.size == (21, 11)
    for y in range(shown.height):
        for x in range(shown.width):
            assert shown.getpixel((x, y)) == ((255, 153, 51, 255) if x < 5 and y < 3 else (51, 102, 153, 255)), (x, y)


def expect_event(tab: Tab, name: str) -> None:
    """`await event` then waits for it, and for its listeners to be done."""
    tab.run(
        "void (window.event_ = new Promise(done => canvas.addEventListener(args[0], () => setTimeout(done))))", name
    )


def lose(tab: Tab) -> None:
    expect_event(tab, "webglcontextlost")
    tab.run("((window.switch_ = gl.getExtension('WEBGL_lose_context')).loseContext(), event_)")


def restore(tab: Tab) -> None:
    expect_event(tab, "webglcontextrestored")
    tab.run("(switch_.restoreContext(), event_)")


@pytest.mark.parametrize("setup", WEBGL, ids=str)
def test_a_context_is_lost_twice(tab: Tab, setup: Setup) -> None:
    start(tab, setup)

    lose(tab)
    assert tab.run("tester.is_lost()")
    with pytest.raises(Error, match="not yet restored"):
        tab.run("tester.recover(...args)", setup.backend)
    restore(tab)
    tab.run("tester.recover(...args)", setup.backend)
    check(tab)

    # This time it is back before the program looks, and the program names no backend.
    lose(tab)
    restore(tab)
    assert tab.run("tester.is_lost()")
    tab.run("tester.recover()")
    assert tab.run("tester.backend()") == setup.backend
    check(tab)


@pytest.mark.parametrize("backend", BACKENDS)
def test_the_gpu_process_ends_twice(tab: Tab, backend: str) -> None:
    start(tab, Setup(backend))
    for _ in range(2):
        expect_event(tab, "webglcontextrestored")
        tab.browser().new_browser_cdp_session().send("Browser.crashGpuProcess")
        tab.run("{ while (!await tester.is_lost()); }")
        if backend != "wgpu":
            tab.run("event_")
        tab.run("tester.recover(...args)", backend)
        check(tab)


def test_a_scene_moves_through_every_api_on_new_canvases(tab: Tab) -> None:
    start(tab, Setup("gles2"))
    with pytest.raises(Error, match="another API"):
        tab.run("tester.recover('gles3')")
    with pytest.raises(Error, match="already in use"):
        tab.run("tester.recover('wgpu')")
    check(tab)
    for backend in BACKENDS:
        tab.run("tester.recover(...args, addCanvas())", backend)
        assert tab.run("tester.backend()") == backend
        check(tab)
