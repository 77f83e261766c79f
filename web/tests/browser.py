"""Pages in headless Chromium, and what they show."""

import io
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from PIL import Image
from playwright.sync_api import Browser, ConsoleMessage, Page

TARGET = Path(os.environ["TARGET"])
SITE = TARGET / "site-test"
BACKENDS = ["wgpu", "gles3", "gles2"]

# Scripts that run before a page opens a device, and make the browser a poorer one.
NO_WEBGPU = "delete Navigator.prototype.gpu;"
NO_ADAPTER = "navigator.gpu.requestAdapter = async () => null;"
# Losing a context is how a page frees one, and no part of drawing.
NO_EXTENSIONS = """{
  const { prototype } = WebGLRenderingContext, { getExtension } = prototype;
  prototype.getSupportedExtensions = () => [];
  prototype.getExtension = function (name) {
    return name == "WEBGL_lose_context" ? getExtension.call(this, name) : null;
  };
}"""


def no_context(api: str) -> str:
    return """{
      const { prototype } = HTMLCanvasElement, { getContext } = prototype;
      prototype.getContext = function (api, ...rest) {
        return api == "API" ? null : getContext.call(this, api, ...rest);
      };
    }""".replace("API", api)


class Scriptable(Protocol):
    """What the conformance suite and the scenes need of a page, in any browser."""

    def open_tester(self) -> None: ...

    def run(self, script: str, *arguments: object) -> Any: ...

    def check_console(self) -> None: ...


@dataclass
class Tab:
    """A page that must keep its console free of errors and of warnings, which is how WebGL's errors appear."""

    page: Page
    complaints: list[str] = field(default_factory=list)
    # WebGL 1 has no other way to read pixels.
    expected: list[str] = field(default_factory=lambda: ["GPU stall due to ReadPixels"])

    def __post_init__(self) -> None:
        self.page.on("console", self.hear)
        self.page.on("pageerror", lambda error: self.complaints.append(str(error)))

    def hear(self, message: ConsoleMessage) -> None:
        if message.type in ("error", "warning"):
            self.complaints.append(message.text)

    def check_console(self) -> None:
        heard, self.complaints = self.complaints, []
        if unexpected := [text for text in heard if not any(part in text for part in self.expected)]:
            raise AssertionError("the console says: " + "\n".join(unexpected))

    def open_tester(self) -> None:
        self.page.goto("/tester.html")
        self.page.wait_for_function("'Tester' in window")

    def run(self, script: str, *arguments: object) -> Any:
        """Awaits a JavaScript expression in which `args` are the arguments. What it throws is raised."""
        return self.page.evaluate(
            f"args => Promise.race([(async () => {script})(), new Promise((_, fail) => setTimeout(fail, 120e3, 'hung'))])",
            list(arguments),
        )

    def browser(self) -> Browser:
        assert self.page.context.browser
        return self.page.context.browser

    def canvas(self) -> Image.Image:
        """What the user sees of the last canvas, in physical pixels."""
        box = self.page.locator("canvas").last.bounding_box()
        return Image.open(io.BytesIO(self.page.screenshot(clip=box))).convert("RGBA")


@dataclass(frozen=True)
class Setup:
    """A backend, with all that the browser offers or with as little as its API allows."""

    backend: str
    bare: bool = False

    def __str__(self) -> str:
        return self.backend + "-bare" * self.bare

    def load_tester(self, tab: Scriptable) -> None:
        """Gives the page `Tester`, of web/src/tester.rs, and `addCanvas`, which returns the new canvas's handle."""
        tab.open_tester()
        if self.bare:
            tab.run(NO_EXTENSIONS)


SETUPS = [*map(Setup, BACKENDS), Setup("wgpu", bare=True), Setup("gles2", bare=True)]
