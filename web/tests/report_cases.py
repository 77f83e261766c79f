"""Saved cases of every kind that the parity report shows, with pictures whose values are known."""

import base64
import io
import json
import math
import struct
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from PIL import Image

Json = dict[str, Any]
Pixel = Callable[[int, int], Sequence[float]]

WIDTH, HEIGHT = 48, 36
BACKENDS = ["gles2", "gles3", "gl3", "wgpu", "vulkan"]
MARKUP = "</script><img src=x onerror=\"document.title='injected'\"><!-- & '"
LONG_PATH = "shaders/my materials/terrain/rain_soaked_cobblestone_with_puddles_and_moss_detail.wgsl"
SPARKLE = "@location(0) with material.sparkle_strength_at_grazing_angles=1"
# Where the floats differ most.
SPOT = (40, 5)
# Beside the others, so that the list is longer than a screen.
PLAIN_CASES = 45


def png(size: tuple[int, int], rgba: bytes) -> str:
    file = io.BytesIO()
    Image.frombytes("RGBA", size, rgba).save(file, "PNG")
    return base64.b64encode(file.getvalue()).decode()


def picture(pixel: Pixel, width: int = WIDTH, height: int = HEIGHT) -> str:
    return png((width, height), bytes(int(value) for y in range(height) for x in range(width) for value in pixel(x, y)))


def texels(kind: str, pixel: Pixel, height: int = HEIGHT) -> Json:
    channels, layout = len(pixel(0, 0)), {"i32": "<i", "u32": "<I"}.get(kind, "<f")
    words = (struct.pack(layout, value) for y in range(height) for x in range(WIDTH) for value in pixel(x, y))
    return {"kind": kind, "channels": channels, "words": png((WIDTH * channels, height), b"".join(words))}


def ramp(red: int = 0, alpha: int = 255) -> Pixel:
    return lambda x, y: (4 * x + red, 4 * y, 100, alpha)


def output(drawn: str | Json, name: str = "@location(0)", **difference: float) -> Json:
    return {"name": name, "picture": drawn, "flip": 0, "difference": {"mean": 0, "outliers": 0, "max": 0, **difference}}


def run(backend: str, *outputs: Json, verdict: str = "match", reason: str | None = None) -> Json:
    return {
        "backend": backend,
        "adapter": "llvmpipe (LLVM 15.0.6, 256 bits)",
        "verdict": verdict,
        "reason": reason,
        "tolerance": {"mean": 0.5, "outliers": 0.5},
        "outputs": outputs,
    }


def differing(backend: str, *outputs: Json) -> Json:
    line = "differs from source: mean 2.000, 100.00% of pixels off by more than 3, at most 8; FLIP 0.0712"
    reason = "\n".join(f"{each['name']} on {backend} {line}" for each in outputs)
    return run(backend, *outputs, verdict="differ", reason=reason)


def case(file: str, expected: list[Json], *odd_runs: Json, backends: list[str] = BACKENDS, **rest: object) -> Json:
    """The source and the backends drew `expected`, but for those in `odd_runs`."""
    odd = {each["backend"]: each for each in odd_runs}
    return {
        "file": file,
        "variant": "default",
        "fragment": "shade",
        "verdict": odd_runs[0]["verdict"] if odd_runs else "match",
        "baseline": "source",
        "source": run("source", *expected),
        "runs": [odd.get(backend) or run(backend, *expected) for backend in backends],
        "command": f"tercet parity '{file}' --fragment shade",
        "notes": [],
        "inputs": {"look.tint": "1,0.5,0.25"},
        "parameters": [],
        "code": [{"title": "WGSL", "text": "// " + file}, {"title": "shade glsl100", "text": "#version 100"}],
        **rest,
    }


def parameter(name: str, finding: str) -> Json:
    nothing = {"mean": 0, "outliers": 0, "max": 0}
    effect = {"signal": {**nothing, "mean": 12.5 * (finding == "acts")}, "control": nothing}
    return {"name": name, "finding": finding, "effects": dict.fromkeys(BACKENDS, effect)}


def exact_floats(x: int, y: int) -> Sequence[float]:
    return (50, -1, 0.005, 1) if (x, y) == SPOT else (2 + x / 3, 0, 0, 1)


def wrong_floats(x: int, y: int) -> Sequence[float]:
    """In 8 bits they are within a step of `exact_floats`."""
    red, green, blue, alpha = exact_floats(x, y)
    odd = {SPOT: (2, 0, 0, 1), (1, 1): (red, green, 0.0002, alpha), (2, 1): (red * 1.000001, green, blue, alpha)}
    return odd.get((x, y), (red, green, blue, alpha))


def cases() -> list[Json]:
    plain = output(picture(ramp()))
    shifted = output(picture(ramp(red=8)), mean=2, outliers=100, max=8, object=100)
    depth = output(texels("depth", lambda x, y: [x / 64]), "depth")
    floats = output(texels("f32", exact_floats), SPARKLE)
    wrong = output(texels("f32", wrong_floats), SPARKLE, mean=0.07, outliers=0.06, max=255, stray=0.06, imprecise=1.5)
    # Further off on average than `wrong`, yet within the limits.
    rounded = output(picture(ramp(red=1)), mean=0.25, max=1)
    not_a_number = texels("f32", lambda x, y: [math.nan if (x, y) == SPOT else 0.1])

    def counts(last: int, **difference: float) -> Json:
        return output(texels("i32", lambda x, y: [last if x == WIDTH - 1 else -x], height=1), "counts", **difference)

    return [
        case(
            LONG_PATH,
            [plain],
            *(differing(backend, shifted, {**shifted, "name": "@location(1)"}) for backend in ["vulkan", "wgpu"]),
            variant="FOG+SHADOWS",
            notes=["an output is NaN or infinite in places, which WGSL leaves open"] * 4,
            parameters=[parameter("look.gain", "acts"), parameter("look.unused_glow", "dead")],
        ),
        case(
            "floats.wgsl",
            [plain, depth, floats],
            differing("gles3", rounded, depth, wrong),
            run("gles2", plain),
            compared=12,
            coverage={
                "lines": 40,
                "unreached": [{"file": "lib/fog.wgsl", "number": 17, "text": f"x = 1; // {MARKUP}"}],
            },
        ),
        case(
            "nan.wgsl",
            [output(texels("f32", lambda x, y: [0.1]))],
            differing("gles3", output(not_a_number, max=255, stray=1)),
        ),
        case(
            "compute.wgsl",
            [counts(-2_000_000_000)],
            differing("vulkan", counts(-2_000_000_001, mean=1.3, max=255)),
            backends=["wgpu", "vulkan"],
        ),
        case("alpha.wgsl", [plain], differing("gles3", output(picture(ramp(alpha=0)), mean=64, max=255))),
        case("smaller.wgsl", [plain], differing("gles3", output(picture(ramp(), 24, 18), mean=255, max=255))),
        case(MARKUP, [], run("gles2", verdict="refused", reason=MARKUP), source=None, baseline=None),
        case("garden", [plain], backends=["reference", *BACKENDS], source=None, baseline="reference"),
        case("fog.wgsl", [plain], parameters=[parameter("fog.far_colour", "not_reached")]),
        *(case(f"./shaders/plain_{number:02}.wgsl", [plain]) for number in range(PLAIN_CASES)),
    ]


def save(folder: Path) -> None:
    folder.mkdir()
    for number, each in enumerate(cases()):
        (folder / f"{number:02}.case.json").write_text(json.dumps({"version": 1, "case": each}))
