"""Private X and Wayland servers that hold one window, and pictures of what they show."""

import io
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

Size = tuple[int, int]


@dataclass
class Display:
    """A server, on which a window's top left corner is the screen's."""

    # What a client needs to reach this server and no other.
    environment: dict[str, str]
    capture: Callable[[], Image.Image]
    resize: Callable[[Size], None] | None
    # Where the server can tell: moves the demo's window to the corner and gives its title, once it has drawn.
    find_demo: Callable[[], str | None] | None = None
    # The coarsest step between two values of a channel, out of 255, rounded down.
    step: int = 1


@contextmanager
def running(command: list[str], environment: dict[str, str]) -> Iterator[subprocess.Popen[str]]:
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(10)
            except subprocess.TimeoutExpired:
                process.kill()


def output(command: list[str], environment: dict[str, str], folder: str | None = None) -> bytes:
    return subprocess.run(command, env=environment, cwd=folder, check=True, stdout=subprocess.PIPE, timeout=60).stdout


def without_displays() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in ("DISPLAY", "WAYLAND_DISPLAY")}


def x11(name: str, depth: int) -> Display:
    """A running server without a window manager."""
    environment = without_displays() | {"DISPLAY": name, "WINIT_X11_SCALE_FACTOR": "1"}

    def capture() -> Image.Image:
        picture = output(["import", "-silent", "-window", "root", "-depth", "8", "ppm:-"], environment)
        return Image.open(io.BytesIO(picture)).convert("RGB")

    def resize(size: Size) -> None:
        find = ["search", "--onlyvisible", "--name", "--class", "^(Tercet|Weston)"]
        output(["xdotool", *find, "windowsize", *map(str, size)], environment)

    def find_demo() -> str | None:
        command = ["xdotool", "search", "--onlyvisible", "--name", "^Tercet: ", "windowmove", "0", "0", "getwindowname"]
        return subprocess.run(command, env=environment, capture_output=True, text=True).stdout.strip() or None

    return Display(environment, capture, resize, find_demo, step=8 if depth == 16 else 1)


@contextmanager
def xvfb(depth: int) -> Iterator[Display]:
    command = ["Xvfb", "-displayfd", "1", "-nolisten", "tcp", "-noreset", "-screen", "0", f"800x600x{depth}"]
    with running(command, without_displays()) as server:
        assert server.stdout
        yield x11(f":{int(server.stdout.readline())}", depth)


@contextmanager
def weston(size: Size, host: Display | None = None) -> Iterator[Display]:
    """Headless, or in a window of `host`.

    The kiosk shell keeps a client as large as the output, but shows none without a seat, which a headless server lacks.
    """
    with tempfile.TemporaryDirectory() as folder:
        socket = Path(folder, "wayland")
        settings = Path(folder, "weston.ini")
        settings.write_text("[shell]\npanel-position=none\nstartup-animation=none\n[input-method]\npath=\n")
        runtime = {"XDG_RUNTIME_DIR": folder}
        command = [
            "weston",
            f"--backend={'x11' if host else 'headless'}-backend.so",
            f"--shell={'kiosk' if host else 'desktop'}-shell.so",
            "--use-pixman",
            f"--config={settings}",
            "--idle-time=0",
            # Lets any client take a screenshot.
            "--debug",
            f"--log={folder}/log",
            f"--socket={socket.name}",
            f"--width={size[0]}",
            f"--height={size[1]}",
        ]
        with running(command, (host.environment if host else without_displays()) | runtime) as server:
            while not socket.exists():
                if server.poll() is not None:
                    raise RuntimeError("Weston did not start:\n" + Path(folder, "log").read_text())
                time.sleep(0.05)
            environment = without_displays() | runtime | {"WAYLAND_DISPLAY": socket.name}

            def capture() -> Image.Image:
                with tempfile.TemporaryDirectory() as shots:
                    output(["weston-screenshooter"], environment | {"XDG_PICTURES_DIR": shots}, shots)
                    (shot,) = Path(shots).iterdir()
                    return Image.open(shot).convert("RGB")

            yield Display(environment, host.capture if host else capture, host.resize if host else None)
