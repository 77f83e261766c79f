"""Firefox and WebKitGTK on a display, through WebDriver, since Playwright drives only its own builds of them."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from selenium import webdriver
from selenium.webdriver.remote.webdriver import WebDriver
from selenium.webdriver.support.wait import WebDriverWait

TIMEOUT_SECONDS = 120

FIREFOX_PREFERENCES: dict[str, str | int | bool] = {
    # Its block list has the software drivers.
    "webgl.force-enabled": True,
    # geckodriver turns off updates and telemetry. These turn off the rest, and no name is looked up.
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.trr.mode": 5,
    "network.proxy.type": 0,
    "dom.push.connection.enabled": False,
    "extensions.systemAddon.update.enabled": False,
    "media.gmp-manager.updateEnabled": False,
}

# WebDriver cannot read the console, so this hears only the page. GL errors come through the device's validation.
LISTEN = """{
  window.complaints = [];
  console.error = console.warn = (...words) => complaints.push(words.join(" "));
  addEventListener("error", (event) => complaints.push(event.message));
  addEventListener("unhandledrejection", (event) => complaints.push(String(event.reason)));
}"""


def find(*names: str) -> str:
    """With a path for every program, Selenium fetches none."""
    path = next(filter(None, map(shutil.which, names)), None)
    assert path, f"cannot find `{names[0]}`; scripts/test-drivers installs it"
    return path


def firefox() -> WebDriver:
    options = webdriver.FirefoxOptions()
    options.binary_location = find("firefox-esr", "firefox")
    for name, value in FIREFOX_PREFERENCES.items():
        options.set_preference(name, value)
    return webdriver.Firefox(options, webdriver.FirefoxService(find("geckodriver")))


def webkit() -> WebDriver:
    return webdriver.WebKitGTK(service=webdriver.WebKitGTKService(find("WebKitWebDriver")))


LAUNCHERS: dict[str, Callable[[], WebDriver]] = {"firefox": firefox, "webkit": webkit}


@dataclass
class DrivenTab:
    """The browser's one tab, as a `Scriptable`."""

    driver: WebDriver
    address: str

    def open_tester(self) -> None:
        self.driver.set_script_timeout(TIMEOUT_SECONDS)
        self.driver.get(f"{self.address}/tester.html")
        WebDriverWait(self.driver, TIMEOUT_SECONDS, 0.05).until(lambda _: self.run("'Tester' in window"))
        self.run(LISTEN)

    def run(self, script: str, *arguments: object) -> Any:
        outcome = self.driver.execute_async_script(
            f"""const [args, done] = arguments;
            (async () => {script})()
              .then((value) => done({{ value }}), (thrown) => done({{ thrown: String(thrown) }}));""",
            list(arguments),
        )
        if "thrown" in outcome:
            raise AssertionError(outcome["thrown"])
        return outcome.get("value")

    def check_console(self) -> None:
        if heard := self.run("complaints.splice(0)"):
            raise AssertionError("the console says: " + "\n".join(heard))
