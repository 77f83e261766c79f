"""The demo's page, used as a visitor uses it."""

from typing import NamedTuple

import native
import pytest
from browser import NO_ADAPTER, NO_WEBGPU, Tab, no_context
from PIL import Image

PANEL_WIDTH = 350


class Control(NamedTuple):
    role: str
    text: str | None
    number: float | None
    left: float
    top: float
    right: float
    bottom: float

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2


def frames(tab: Tab, count: int = 2) -> None:
    for _ in range(count):
        tab.run("new Promise(requestAnimationFrame)")


def wait_for(tab: Tab, scene: str, backend: str) -> None:
    """winit makes the window's title the canvas's `alt`."""
    shown = tab.page.locator(f"canvas[alt$=' on {backend}'], [role=alert]")
    assert shown.get_attribute("alt") == f"Tercet: {scene} on {backend}", shown.text_content()


def controls(tab: Tab) -> list[Control]:
    """From the top, as web/src/controls.rs reports them."""
    frames(tab)
    return sorted((Control(*row) for row in tab.run("controls")), key=lambda control: (control.top, control.left))


def click(tab: Tab, x: float, y: float) -> None:
    tab.page.mouse.move(x, y)
    frames(tab, 1)
    tab.page.mouse.down()
    frames(tab, 1)
    tab.page.mouse.up()


def view(tab: Tab) -> Image.Image:
    """The canvas beside the panel."""
    frames(tab)
    shown = tab.canvas()
    return shown.crop((round(PANEL_WIDTH * tab.run("devicePixelRatio")), 0, *shown.size))


def test_a_slider_changes_the_picture_and_outlasts_the_backend(tab: Tab) -> None:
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

    for backend in ["wgpu", "gles3", "gles2"]:
        button = next(control for control in controls(tab) if control.text == backend)
        click(tab, button.left + 5, button.middle)
        wait_for(tab, "oil-slick", backend)
        shown = view(tab)
        assert not native.matches(shown, before)
        native.check(
            f"page-{backend}", shown, native.picture(shown.size, "--backend", backend, "--time", "1", "--set", setting)
        )
    assert tab.page.locator("canvas").count() == 1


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
    assert tab.page.locator("canvas").count() == 0


def test_a_wrong_address_is_explained_as_text(tab: Tab) -> None:
    for query, words in [
        ("backend=<b>metal</b>", "`<b>metal</b>`"),
        ("backend=vulkan", "browsers have no `vulkan`"),
        ("scene=nowhere", "oil-slick"),
        ("time=soon", "time: give a finite number"),
        ("backend=gles3&set=nothing=1", "no parameter `nothing`"),
    ]:
        tab.page.goto(f"/?{query}")
        assert words in tab.page.get_by_role("alert").inner_text()
