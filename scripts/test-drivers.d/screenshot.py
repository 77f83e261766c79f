"""Checks the picture of examples/screenshot.rs against the triangle that it describes."""

import sys

from PIL import Image

SIZE = 512
# The largest difference in a channel, out of 255, as between backends.
LIMIT = 3


def weights(column: int, row: int) -> tuple[float, float, float]:
    """The barycentric coordinates of a pixel's centre, which are also its linear colour."""
    x, y = 2 * (column + 0.5) / SIZE - 1, 1 - 2 * (row + 0.5) / SIZE
    top = (y + 0.5) / 1.2
    return top, (1 - top - x / 0.7) / 2, (1 - top + x / 0.7) / 2


def to_srgb(linear: float) -> int:
    return round(255 * (1.055 * float(linear ** (1 / 2.4)) - 0.055))


def main(path: str) -> None:
    picture = Image.open(path).convert("RGBA")
    if picture.size != (SIZE, SIZE):
        sys.exit(f"{path} is {picture.size}, not {SIZE} by {SIZE}")
    data = picture.tobytes()
    for row in range(SIZE):
        for column in range(SIZE):
            colour = weights(column, row)
            # At an edge the rasteriser decides, and sRGB is steep.
            if abs(min(colour)) < 0.01:
                continue
            expected = [*map(to_srgb, colour), 255] if min(colour) > 0 else [0, 0, 0, 255]
            start = 4 * (row * SIZE + column)
            drawn = list(data[start : start + 4])
            if any(abs(a - b) > LIMIT for a, b in zip(drawn, expected)):
                sys.exit(f"{path}: pixel {column}, {row} is {drawn}, not {expected}")


if __name__ == "__main__":
    main(sys.argv[1])
