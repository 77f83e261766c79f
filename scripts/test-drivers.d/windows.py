"""Checks that the demo's window shows the picture that the same backend draws without one, also after resizes."""

import argparse
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from displays import Display, Size, running, weston, xvfb
from PIL import Image, ImageChops

SCENE = ["--scene", "outline", "--time", "1", "--set", "line_color=4,0,0"]
# The width of the demo's panel, which is left of the view.
PANEL = 350
VIEWS = [(160, 130), (231, 170), (131, 150)]
DISPLAYS = ["x11-16", "x11-24", "x11-30", "wayland-headless", "wayland-nested"]
PATIENCE_SECONDS = 30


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
    else:
        with xvfb(int(name.removeprefix("x11-"))) as display:
            yield display


def largest_difference(first: Image.Image, second: Image.Image) -> int:
    return max(ImageChops.difference(first, second).tobytes())


def expect(display: Display, demo: subprocess.Popen[str], expected: Image.Image, evidence: Path) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while True:
        screen = display.capture()
        screen.save(evidence)
        difference = largest_difference(screen.crop((PANEL, 0, *window_size(expected.size))), expected)
        if difference <= display.step:
            print(f"{evidence.stem}: within {difference} of 255")
            return
        if demo.poll() is not None:
            sys.exit(f"{evidence.stem}: the demo ended with status {demo.returncode}")
        if time.monotonic() > deadline:
            sys.exit(f"{evidence}: the view differs by up to {difference} of 255")
        time.sleep(0.3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("demo", help="tercet-demo")
    parser.add_argument("folder", type=Path, help="where the pictures go")
    parser.add_argument("display", choices=DISPLAYS)
    parser.add_argument("backend")
    args = parser.parse_args()
    args.folder.mkdir(parents=True, exist_ok=True)
    command = [args.demo, "--backend", args.backend, *SCENE]

    def draw(view: Size) -> Image.Image:
        file = args.folder / "expected-{}-{}x{}.png".format(args.backend, *view)
        if not file.exists():
            subprocess.run([*command, "--size", "{}x{}".format(*view), "--out", file], check=True)
        picture = Image.open(file).convert("RGB")
        if largest_difference(picture, ImageChops.offset(picture, 1, 0)) < 64:
            sys.exit(f"{file} is too flat to judge a window by")
        return picture

    with open_display(args.display) as display:
        size = "{}x{}".format(*window_size(VIEWS[0]))
        with running([*command, "--size", size], display.environment) as demo:
            for view in VIEWS if display.resize else VIEWS[:1]:
                if display.resize and view != VIEWS[0]:
                    display.resize(window_size(view))
                evidence = args.folder / "{}-{}-{}x{}.png".format(args.display, args.backend, *view)
                expect(display, demo, draw(view), evidence)


if __name__ == "__main__":
    main()
