"""Each of the demo's scenes, against the picture that the same backend draws natively."""

import base64

import native
import pytest
from browser import BACKENDS, Scriptable, Setup
from PIL import Image, ImageChops

SIZE = (240, 135)
TIME = 1.5


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("scene", native.demo("--scene", "list").split())
def test_scene(tab: Scriptable, scene: str, backend: str) -> None:
    expected = native.picture(SIZE, "--backend", backend, "--scene", scene, "--time", str(TIME))
    Setup(backend).load_tester(tab)
    tab.run("void (window.tester = await Tester.open(...args))", backend, False)
    text = tab.run(
        "btoa(Array.from(await tester.draw_scene(...args), (byte) => String.fromCharCode(byte)).join(''))",
        scene,
        TIME,
        *SIZE,
    )
    shown = Image.frombytes("RGBA", SIZE, base64.b64decode(text))
    native.check(f"{scene}-{backend}", shown, expected)
    assert not native.matches(ImageChops.offset(shown, 1, 0), expected), "the limits would hide a shift of one pixel"
