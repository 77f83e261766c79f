"""One visit to the demo's page, on a phone that has no WebGPU. A page takes seconds to load, so the steps share it."""

import re

import native
from browser import NO_WEBGPU, Tab
from demo_page import controls, find, frames, press, texts, wait_for
from PIL import Image
from playwright.sync_api import expect

WIDTH, HEIGHT = 390, 400
# Above the buttons, which lie over the foot of the scene.
CLEAR = (0, 0, WIDTH, 250)

# It stops at the first such pass, which in software would take minutes.
REFUSE_HUGE_PASSES = """{
  const { prototype } = WebGL2RenderingContext, { viewport } = prototype;
  prototype.viewport = function (x, y, width, height) {
    if (Math.max(width, height) > 2048) throw new Error(`a pass is ${width} by ${height}`);
    viewport.call(this, x, y, width, height);
  };
}"""
# As the browser sees it once the page has had its turn.
NOTE_KEPT_EVENTS = """{
  window.seen = [];
  for (const type of ["keydown", "wheel", "contextmenu"]) addEventListener(type, (event) => seen.push(event), true);
}"""


def scene(tab: Tab) -> Image.Image:
    frames(tab)
    return tab.canvas().crop(CLEAR)


def touch(tab: Tab, *points: tuple[float, float]) -> None:
    """Puts a finger down, moves it through the points, and lifts it."""
    session = tab.page.context.new_cdp_session(tab.page)
    for index, (x, y) in enumerate(points):
        kind = "touchMove" if index else "touchStart"
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
        if len(points) > 1:
            frames(tab, 1)
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def tap(tab: Tab, text: str) -> None:
    control = find(tab, text)
    touch(tab, (control.left + 5, control.middle))


def test_a_visit(tab: Tab) -> None:
    tab.page.add_init_script(NO_WEBGPU + REFUSE_HUGE_PASSES + NOTE_KEPT_EVENTS)
    tab.page.set_viewport_size({"width": WIDTH, "height": HEIGHT})
    tab.page.goto("/?scene=outline&time=1&backend=webgpu&scen=water&<b>x</b>#top")
    wait_for(tab, "outline", "gles3")

    what_the_address_got_wrong_is_said(tab)
    whole = native.picture((WIDTH, HEIGHT), "--backend", "gles3", "--scene", "outline", "--time", "1").crop(CLEAR)
    native.check("phone", scene(tab), whole)
    the_camera_turns_and_resets(tab, whole)
    the_panel_opens_under_the_scene(tab)
    a_missing_api_is_named_until_the_next_choice(tab)
    the_browser_keeps_its_keys(tab)


def what_the_address_got_wrong_is_said(tab: Tab) -> None:
    notice = tab.page.locator("aside")
    expect(notice).to_contain_text("`scen` in the address means nothing here; did you mean `scene`?")
    expect(notice).to_contain_text("`<b>x</b>`")
    notice.get_by_role("button").click()
    expect(notice).to_be_hidden()
    assert "WebGPU is not available" in texts(tab)
    tap(tab, "Dismiss")


def the_camera_turns_and_resets(tab: Tab, whole: Image.Image) -> None:
    touch(tab, (100, 100), (130, 100), (160, 100))
    assert not native.matches(scene(tab), whole)
    tap(tab, "Reset camera")
    native.check("phone-reset", scene(tab), whole)


def the_panel_opens_under_the_scene(tab: Tab) -> None:
    tap(tab, "Show panel")
    shown = [control for control in controls(tab) if control.role in ("Button", "Slider")]
    assert all(control.top > HEIGHT / 2 and control.right <= WIDTH for control in shown)
    assert {"Hide panel", "WebGPU", "WebGL 2", "WebGL 1"} <= {control.text for control in shown}


def a_missing_api_is_named_until_the_next_choice(tab: Tab) -> None:
    press(tab, "WebGPU")
    tab.page.wait_for_function("controls.some(([, text]) => text?.startsWith('WebGPU is not available'))")
    assert not re.search("no backend|gles|wgpu|Metal", texts(tab))
    # The key goes round the APIs that there are.
    for backend in ["gles2", "gles3"]:
        tab.page.keyboard.press("b")
        tab.page.locator(f"canvas[alt$=' on {backend}']").wait_for()
        assert "not available" not in texts(tab)
    expect(tab.page).to_have_url(re.compile(r"\?scene=outline&backend=gles3&time=1#top$"))


def the_browser_keeps_its_keys(tab: Tab) -> None:
    tab.page.mouse.click(100, 100, button="right")
    tab.page.mouse.wheel(0, 10)
    for key in ["F5", "Control+r", "Control+n", "p"]:
        tab.page.keyboard.press(key)
    assert "Show panel" in texts(tab)
    expect(tab.page.locator("canvas")).to_be_focused()
    tab.page.keyboard.press("Tab")
    expect(tab.page.locator("canvas")).not_to_be_focused()
    assert tab.run("seen.filter((event) => event.defaultPrevented).map(({ type }) => type)") == ["contextmenu", "wheel"]
    wait_for(tab, "outline", "gles3")
