"""Reading and using the demo's page, whose controls are inside a canvas."""

from typing import NamedTuple

from browser import Tab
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


def find(tab: Tab, text: str) -> Control:
    """The topmost control with this text."""
    return next(control for control in controls(tab) if control.text == text)


def press(tab: Tab, text: str) -> None:
    control = find(tab, text)
    click(tab, control.left + 5, control.middle)


def texts(tab: Tab) -> str:
    return "\n".join(control.text or "" for control in controls(tab))
