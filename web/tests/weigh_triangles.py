"""The benchmark that `scripts/web-size` runs. Each triangle must also draw."""

import gzip

from browser import SITE, Tab, no_context

MOST_BYTES = 150_000


def read(name: str, file: str = "triangle_bg.wasm") -> bytes:
    return (SITE / name / file).read_bytes()


def check_picture(tab: Tab, name: str) -> None:
    tab.page.goto(f"/{name}/")
    tab.page.wait_for_function("document.querySelector('canvas')?.width == innerWidth")
    shown = tab.canvas()
    for (x, y), colour in [((0.5, 0.13), "R"), ((0.13, 0.88), "G"), ((0.87, 0.88), "B"), ((0.1, 0.1), "")]:
        levels = {band: shown.getchannel(band).getpixel((x * shown.width, y * shown.height)) for band in "RGB"}
        assert "".join(band for band, level in levels.items() if isinstance(level, int) and level > 200) == colour


def test_both_draw(tab: Tab) -> None:
    check_picture(tab, "wgpu")
    check_picture(tab, "tercet")
    tab.page.add_init_script(no_context("webgl2"))
    check_picture(tab, "tercet")


def test_only_wgpu_links_a_shader_translator() -> None:
    assert b"naga" in read("wgpu") and b"naga" not in read("tercet")


def test_size() -> None:
    print("\nBytes     wasm  gzipped  JavaScript, gzipped")
    for name in ["tercet", "wgpu"]:
        wasm, script = read(name), read(name, "triangle.js")
        print(f"{name:6}{len(wasm):10,}{len(gzip.compress(wasm)):9,}{len(gzip.compress(script)):9,}")
    assert len(gzip.compress(read("tercet"))) <= MOST_BYTES
