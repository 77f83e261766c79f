"""Checks that the demo's window shows the picture that the same backend draws without one, also after resizes."""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from displays import Display, Size, running, weston, x11, xvfb
from PIL import Image, ImageChops

SCENE = ["--scene", "outline", "--time", "1", "--set", "line_color=4,0,0"]
# The width of the demo's panel, which is left of the view.
PANEL = 350
VIEWS = [(160, 130), (231, 170), (131, 150)]
DISPLAYS = ["x11-16", "x11-24", "x11-30", "wayland-headless", "wayland-nested", "current"]
PATIENCE_SECONDS = 90


def window_size(view: Size) -> Size:
    return PANEL + view[0], view[1]


@contextmanager
def open_display(name: str) -> Iterator[Display]:
    if name == "wayland-headless":
        with weston(window_size(VIEWS[0])) as display:
            yield display
    elif name == "wayland-nested":
        # Nothing can resize a headless output.
        with xvfb(24) as host, weston(window_size(VIEWS[0]), host) as display:
            yield display
    elif name == "current":
        yield x11(os.environ["DISPLAY"], 24)
    else:
        with xvfb(int(name.removeprefix("x11-"))) as display:
            yield display


def largest_difference(first: Image.Image, second: Image.Image) -> int:
    return max(ImageChops.difference(first, second).tobytes())


def wait(demo: subprocess.Popen[str], what: str, has_happened: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not has_happened():
        if demo.poll() is not None:
            sys.exit(f"the demo ended with status {demo.returncode}")
        if time.monotonic() > deadline:
            sys.exit(f"waited in vain for {what}")
        time.sleep(0.3)


def draw(demo: list[str], backend: str, view: Size, folder: Path) -> Image.Image:
    file = folder / "expected-{}-{}x{}.png".format(backend, *view)
    if not file.exists():
        subprocess.run([*demo, "--backend", backend, "--size", "{}x{}".format(*view), "--out", file], check=True)
    picture = Image.open(file).convert("RGB")
    if largest_difference(picture, ImageChops.offset(picture, 1, 0)) < 64:
        sys.exit(f"{file} is too flat to judge a window by")
    return picture


def expect(display: Display, demo: subprocess.Popen[str], expected: Image.Image, evidence: Path) -> None:
    def is_shown() -> bool:
        screen = display.capture()
        screen.save(evidence)
        return largest_difference(screen.crop((PANEL, 0, *window_size(expected.size))), expected) <= display.step

    wait(demo, f"the view in {evidence} to be within {display.step} of 255 of the offscreen picture", is_shown)
    print(f"{evidence.name} is right")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the pictures go")
    parser.add_argument("display", choices=DISPLAYS)
    parser.add_argument("backend", help="on X11, `default` leaves the choice to Tercet")
    parser.add_argument("demo", nargs="+", help="the command that starts tercet-demo")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    command, backend = [*args.demo, *SCENE], args.backend
    flags = ["--size", "{}x{}".format(*window_size(VIEWS[0]))]
    if backend != "default":
        flags += ["--backend", backend]

    with open_display(args.display) as display, running([*command, *flags], display.environment) as demo:
        if display.find_demo:
            wait(demo, "a window", display.find_demo)
            backend = str(display.find_demo()).split()[-1]
        for view in VIEWS if display.resize else VIEWS[:1]:
            if display.resize and view != VIEWS[0]:
                display.resize(window_size(view))
            evidence = args.folder / "{}-{}-{}x{}.png".format(args.display, backend, *view)
            expect(display, demo, draw(command, backend, view, args.folder), evidence)


if __name__ == "__main__":
    main()
