"""One server for the whole run, and one browser: Chromium for each pixel ratio, or the one that --browser names."""

import os
import shutil
import threading
from collections.abc import Callable, Iterator
from functools import cache, partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from browser import SITE, Scriptable, Tab
from other_browsers import LAUNCHERS, DrivenTab
from playwright.sync_api import Browser, sync_playwright
from selenium.webdriver.remote.webdriver import WebDriver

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


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addoption("--browser", choices=LAUNCHERS, help="run the WebGL suite and scenes in that browser")


def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """The other browsers have no WebGPU on Linux, and the remaining tests need Playwright."""
    if config.getoption("browser"):
        files = ("test_conformance.py", "test_scenes.py")
        left_out = [item for item in items if item.path.name not in files or "wgpu" in item.name]
        config.hook.pytest_deselected(items=left_out)
        items[:] = [item for item in items if item not in left_out]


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


@pytest.fixture(scope="session")
def other_browser(pytestconfig: pytest.Config) -> Iterator[WebDriver]:
    with LAUNCHERS[pytestconfig.getoption("browser")]() as driver:
        print("Driving {browserName} {browserVersion}".format_map(driver.capabilities))
        yield driver


@pytest.fixture
def tab(address: str, request: pytest.FixtureRequest) -> Iterator[Scriptable]:
    """Its parameter, if it has one, is the device pixel ratio."""
    if request.config.getoption("browser"):
        driven = DrivenTab(request.getfixturevalue("other_browser"), address)
        yield driven
        driven.check_console()
        return
    ratio = getattr(request, "param", 1)
    with request.getfixturevalue("chromium")(ratio).new_context(
        base_url=address, viewport={"width": 420, "height": 480}, device_scale_factor=ratio
    ) as context:
        context.set_default_timeout(120_000)
        tab = Tab(context.new_page())
        yield tab
        tab.check_console()
