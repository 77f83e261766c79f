"""The benchmark that `scripts/web-size` runs. Each triangle must also draw."""

import gzip

import pytest
from browser import SITE, Tab, no_context

TERCET = ["gles3", "gles2", "gles3,gles2"]


def read(name: str, file: str = "triangle_bg.wasm") -> bytes:
    return (SITE / name / file).read_bytes()


def check_picture(tab: Tab, name: str) -> None:
    tab.page.goto(f"/{name}/")
    tab.page.wait_for_function("document.querySelector('canvas')?.width == innerWidth")
    shown = tab.canvas()
    for (x, y), colour in [((0.5, 0.13), "R"), ((0.13, 0.88), "G"), ((0.87, 0.88), "B"), ((0.1, 0.1), "")]:
        pixel = (int(x * shown.width), int(y * shown.height))
        levels = {band: shown.getchannel(band).getpixel(pixel) for band in "RGB"}
        assert "".join(band for band, level in levels.items() if isinstance(level, int) and level > 200) == colour


@pytest.mark.parametrize("name", [*TERCET, "wgpu"])
def test_it_draws(tab: Tab, name: str) -> None:
    check_picture(tab, name)


def test_it_falls_back_to_webgl_1(tab: Tab) -> None:
    tab.page.add_init_script(no_context("webgl2"))
    check_picture(tab, "gles3,gles2")


def test_only_wgpu_links_a_shader_translator() -> None:
    assert [name for name in [*TERCET, "wgpu"] if b"naga" in read(name)] == ["wgpu"]


def test_size() -> None:
    print(f"\n{'Bytes':12}{'wasm':>10}{'gzipped':>10}  JavaScript, gzipped")
    for name in [*TERCET, "wgpu"]:
        wasm, script = read(name), read(name, "triangle.js")
        print(f"{name:12}{len(wasm):10,}{len(gzip.compress(wasm)):10,}{len(gzip.compress(script)):12,}")
    assert 3 * len(gzip.compress(read("gles3"))) <= len(gzip.compress(read("wgpu")))
