"""One server, and one Chromium for each pixel ratio, for the whole run."""

import os
import shutil
import threading
from collections.abc import Callable, Iterator
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from browser import SITE, Tab
from playwright.sync_api import Browser, sync_playwright

FLAGS = [
    # All three APIs, without a GPU.
    "--use-angle=swiftshader",
    "--enable-unsafe-swiftshader",
    "--enable-unsafe-webgpu",
    "--use-webgpu-adapter=swiftshader",
    # Without these, presenting to a WebGPU canvas loses the device.
    "--enable-features=Vulkan",
    "--use-vulkan=swiftshader",
    # Software is slow, and the recovery tests end the GPU's process on purpose.
    "--disable-gpu-watchdog",
    "--disable-gpu-process-crash-limit",
    "--disable-domain-blocking-for-3d-apis",
    "--disable-quic",
]


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, format: str, *args: object) -> None:
        pass


@pytest.fixture(scope="session")
def address() -> Iterator[str]:
    shutil.copy(Path(__file__).with_name("tester.html"), SITE)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(QuietHandler, directory=str(SITE))) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="session")
def chromium() -> Iterator[Callable[[float], Browser]]:
    """Gives the browser for a device pixel ratio. An emulated ratio would not reach `ResizeObserver`."""
    path = shutil.which(os.environ.get("CHROMIUM", "chromium"))
    assert path, "cannot find `chromium`; CHROMIUM can name another"
    with sync_playwright() as playwright:

        @cache
        def launch(ratio: float) -> Browser:
            args = [*FLAGS, f"--force-device-scale-factor={ratio}"]
            return playwright.chromium.launch(executable_path=path, args=args)

        yield launch


@pytest.fixture
def tab(chromium: Callable[[float], Browser], address: str, request: pytest.FixtureRequest) -> Iterator[Tab]:
    """Its parameter, if it has one, is the device pixel ratio."""
    ratio = getattr(request, "param", 1)
    with chromium(ratio).new_context(
        base_url=address, viewport={"width": 420, "height": 480}, device_scale_factor=ratio
    ) as context:
        context.set_default_timeout(120_000)
        tab = Tab(context.new_page())
        yield tab
        tab.check_console()
