"""Each of the demo's scenes, against the picture that the same backend draws natively."""

import base64

import native
import pytest
from browser import BACKENDS, Scriptable, Setup
from PIL import Image, ImageChops

SIZE = (240, 135)
TIME = 1.5

# Without this extension, as in WebKitGTK, the scenes get 16 bits of depth. The native driver is then held to the same.
HAS_DEPTH_TEXTURES = "!!document.createElement('canvas').getContext('webgl').getExtension('WEBGL_depth_texture')"
NO_DEPTH_TEXTURES = "-GL_OES_depth_texture,-GL_OES_depth24"


@pytest.mark.parametrize("backend", BACKENDS)
@pytest.mark.parametrize("scene", native.demo("--scene", "list").split())
def test_scene(tab: Scriptable, scene: str, backend: str) -> None:
    Setup(backend).load_tester(tab)
    overrides = NO_DEPTH_TEXTURES if backend == "gles2" and not tab.run(HAS_DEPTH_TEXTURES) else ""
    expected = native.picture(SIZE, "--backend", backend, "--scene", scene, "--time", str(TIME), overrides=overrides)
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
