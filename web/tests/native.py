"""The native demo's pictures, and how far a browser's may be from them."""

import subprocess
import tempfile
from pathlib import Path

from browser import TARGET
from PIL import Image, ImageChops, ImageStat

# The limits for a different rasteriser. docs/web.md gives the reasons.
MOST_MEAN = 0.75
MOST_OUTLIERS = 5.0
OUTLIER_STEP = 3

FAILURES = TARGET / "web-failures"


def demo(*arguments: str) -> str:
    return subprocess.run(
        [TARGET / "debug/tercet-demo", *arguments], check=True, text=True, stdout=subprocess.PIPE
    ).stdout


def picture(size: tuple[int, int], *arguments: str) -> Image.Image:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "picture.png")
        demo("--out", str(file), "--size", "{}x{}".format(*size), *arguments)
        return Image.open(file).convert("RGBA")


def difference(first: Image.Image, second: Image.Image) -> tuple[float, float]:
    """The mean over all channels, out of 255, and the percentage of outlying pixels."""
    assert first.size == second.size
    steps = ImageChops.difference(first, second)
    largest = Image.new("L", steps.size)
    for channel in steps.split():
        largest = ImageChops.lighter(largest, channel)
    outliers = sum(largest.histogram()[OUTLIER_STEP + 1 :])
    return sum(ImageStat.Stat(steps).mean) / 4, 100 * outliers / (steps.width * steps.height)


def matches(first: Image.Image, second: Image.Image) -> bool:
    mean, outliers = difference(first, second)
    return mean <= MOST_MEAN and outliers <= MOST_OUTLIERS


def check(name: str, shown: Image.Image, expected: Image.Image) -> None:
    figures = "{}: mean {:.3f} of 255, {:.2f}% outliers".format(name, *difference(shown, expected))
    print(figures)
    if not matches(shown, expected):
        FAILURES.mkdir(exist_ok=True)
        shown.save(FAILURES / f"{name}-browser.png")
        expected.save(FAILURES / f"{name}-native.png")
        raise AssertionError(f"{figures}; the pictures are in {FAILURES}")
