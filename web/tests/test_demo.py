"""The demo's page, used as a visitor uses it."""

import re

import native
import pytest
from browser import NO_ADAPTER, NO_WEBGPU, Tab, no_context
from demo_page import click, controls, press, view, wait_for
from playwright.sync_api import expect


def test_a_slider_changes_the_picture_and_outlasts_the_backend_and_a_reload(tab: Tab) -> None:
    tab.page.set_viewport_size({"width": 420, "height": 400})
    tab.page.goto("/?scene=oil-slick&time=1")
    wait_for(tab, "oil-slick", "wgpu")
    before = view(tab)
    native.check("page", before, native.picture(before.size, "--backend", "wgpu", "--time", "1"))

    slider = next(control for control in controls(tab) if control.role == "Slider")
    click(tab, slider.left + 0.9 * (slider.right - slider.left), slider.middle)
    row = [control for control in controls(tab) if control.top < slider.middle < control.bottom]
    label, moved = (next(control for control in row if control.role == role) for role in ("Label", "Slider"))
    assert label.text and moved.number != slider.number
    setting = f"{label.text.replace(' ', '_')}={moved.number}"

    for backend, name in [("wgpu", "WebGPU"), ("gles3", "WebGL 2"), ("gles2", "WebGL 1")]:
        press(tab, name)
        wait_for(tab, "oil-slick", backend)
        shown = view(tab)
        assert not native.matches(shown, before)
        native.check(
            f"page-{backend}", shown, native.picture(shown.size, "--backend", backend, "--time", "1", "--set", setting)
        )
    assert tab.page.locator("canvas").count() == 1

    expect(tab.page).to_have_url(re.compile(r"\?scene=oil-slick&backend=gles2&time=1&set=oil\.\w+=[\d.]+$"))
    tab.page.reload()
    wait_for(tab, "oil-slick", "gles2")
    assert view(tab).tobytes() == shown.tobytes()


@pytest.mark.parametrize("tab", [1.5], indirect=True)
@pytest.mark.parametrize("backend", ["wgpu", "gles2"])
def test_the_canvas_follows_the_window_in_physical_pixels(tab: Tab, backend: str) -> None:
    tab.page.set_viewport_size({"width": 400, "height": 100})
    tab.page.goto(f"/?backend={backend}&scene=outline&time=1")
    wait_for(tab, "outline", backend)
    tab.page.set_viewport_size({"width": 510, "height": 120})
    shown = view(tab)
    assert tab.page.locator("canvas").evaluate("canvas => [canvas.width, canvas.height]") == [765, 180]
    native.check(
        f"resized-{backend}",
        shown,
        native.picture((240, 180), "--backend", backend, "--scene", "outline", "--time", "1"),
    )


@pytest.mark.parametrize(
    ("missing", "backend"),
    [([NO_WEBGPU], "gles3"), ([NO_ADAPTER, no_context("webgl2")], "gles2")],
    ids=["no WebGPU", "WebGL 1 alone"],
)
def test_start_up_falls_back(tab: Tab, missing: list[str], backend: str) -> None:
    tab.page.add_init_script("".join(missing))
    tab.page.set_viewport_size({"width": 400, "height": 100})
    tab.page.goto("/")
    wait_for(tab, "oil-slick", backend)


def test_a_browser_with_no_api_is_told_so(tab: Tab) -> None:
    tab.page.add_init_script(NO_WEBGPU + no_context("webgl2") + no_context("webgl"))
    tab.page.goto("/")
    message = tab.page.get_by_role("alert").inner_text()
    assert all(words in message for words in ["neither WebGPU nor WebGL", "no WebGL 2", "no WebGL 1"])
    assert not re.search("gles|wgpu|Vulkan", message)
    assert tab.page.locator("canvas").count() == 0


def test_a_wrong_address_is_explained_as_text(tab: Tab) -> None:
    for query, words in [
        ("backend=<b>metal</b>", "`backend=<b>metal</b>`"),
        ("compare=vulkan", "a browser has WebGPU, WebGL 2 and WebGL 1"),
        ("scene=nowhere", "oil-slick"),
        ("time=soon", "`time=soon`: give a finite number"),
        ("backend=webgl2&scene=outline&set=banana=1", "no parameter `banana`; it has "),
    ]:
        tab.page.goto(f"/?{query}")
        message = tab.page.get_by_role("alert").inner_text()
        assert words in message and "--" not in message
        expect(tab.page.get_by_role("link")).to_have_attribute("href", "?")
