"""The parity report, used with a mouse, a keyboard and a finger."""

import json
import re
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest
import report_cases
from browser import TARGET, Tab
from playwright.sync_api import Browser, Locator, Page, expect
from report_cases import HEIGHT, LONG_PATH, MARKUP, PLAIN_CASES, SPARKLE, SPOT, WIDTH

on_a_phone = pytest.mark.parametrize("page", ["phone"], indirect=True)
on_both = pytest.mark.parametrize("page", ["laptop", "phone"], indirect=True)

expect.set_options(timeout=30_000)

MODES = ["Side by side", "Flip", "Slider", "Heat map"]
ROWS = "#matrix tbody tr"
SHADER = """@fragment fn shade(@builtin(position) at: vec4f) -> @location(0) vec4f {
    return vec4f(at.xy / 160.0, 0.3, 1.0);
}"""


@pytest.fixture(scope="module")
def report(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The page for one real shader and the saved cases, alone in a folder so that it can rely on no other file."""
    folder = tmp_path_factory.mktemp("report")
    (folder / "real.wgsl").write_text(f"// {MARKUP}\n{SHADER}")
    report_cases.save(folder / "cases")
    arguments = "parity real.wgsl --backend gles2,vulkan --scenes cases --report out".split()
    done = subprocess.run([TARGET / "debug/tercet", *arguments], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 1, done.stderr
    return (folder / "out/index.html").rename(tmp_path_factory.mktemp("alone") / "index.html")


@pytest.fixture(scope="module")
def tabs(chromium: Callable[[float], Browser]) -> Iterator[dict[str, Tab]]:
    """The tests share them, since opening one takes longer than a test."""
    browser = chromium(1)
    with (
        browser.new_context(viewport={"width": 1280, "height": 800}) as laptop,
        browser.new_context(viewport={"width": 390, "height": 844}, has_touch=True, is_mobile=True) as phone,
    ):
        # It is `colours` that reads a canvas back more than once.
        expected = ["Multiple readback operations"]
        yield {"laptop": Tab(laptop.new_page(), expected=expected), "phone": Tab(phone.new_page(), expected=expected)}


@pytest.fixture
def page(report: Path, tabs: dict[str, Tab], request: pytest.FixtureRequest) -> Iterator[Page]:
    tab = tabs[getattr(request, "param", "laptop")]
    tab.page.goto(report.as_uri())
    settle(tab.page)
    yield tab.page
    tab.check_console()


def settle(page: Page) -> None:
    expect(page.locator("[aria-busy]")).to_have_count(0)


def row(page: Page, file: str) -> Locator:
    return page.locator(ROWS).filter(has=page.get_by_text(file.rsplit("/")[-1], exact=True))


def open_case(page: Page, file: str) -> None:
    row(page, file).click()
    settle(page)


def press_button(page: Page, name: str) -> None:
    page.get_by_role("button", name=name, exact=True).click()


def place(canvas: Locator, x: float, y: float) -> tuple[float, float]:
    """Where the middle of a pixel is on the screen."""
    box, (width, height) = canvas.bounding_box(), canvas.evaluate("canvas => [canvas.width, canvas.height]")
    assert box
    return box["x"] + (x + 0.5) * box["width"] / width, box["y"] + (y + 0.5) * box["height"] / height


def colours(page: Page, x: int, y: int) -> Any:
    """One pixel of each picture."""
    read = "(all, [x, y]) => all.map(canvas => [...canvas.getContext('2d').getImageData(x, y, 1, 1).data.slice(0, 3)])"
    return page.locator(".stage canvas").evaluate_all(read, [x, y])


def values(page: Page) -> dict[str, str]:
    """What the page says of the marked pixel: where it is, and each backend's values."""
    lines = (line.split(" ", 1) for line in page.locator("#readout div").all_text_contents())
    return {"at": page.locator("#readout p b").inner_text(), **dict(lines)}


def cut_off(parts: Locator, *, sideways_only: bool = False) -> Any:
    """The texts of those that are not wholly on the screen, or that something cuts or covers."""
    assert parts.count() > 0
    return parts.evaluate_all(
        """(parts, sidewaysOnly) => parts.filter(part => {
          const { left, right, top, bottom } = part.getBoundingClientRect(), around = part.closest("nav, main");
          if (left < 0 || right > Math.min(around.getBoundingClientRect().right, screen.width)) return true;
          if (sidewaysOnly) return part.scrollWidth > part.clientWidth + 1;
          const isSeen = y => part.parentElement.contains(document.elementFromPoint((left + right) / 2, y));
          return !isSeen(top + 2) || !isSeen(bottom - 2);
        }).map(part => part.outerHTML)""",
        sideways_only,
    )


def swipe(page: Page, start: tuple[float, float], end: tuple[float, float]) -> None:
    session = page.context.new_cdp_session(page)
    for step in range(6):
        x, y = (a + (b - a) * step / 5 for a, b in zip(start, end))
        kind = "touchMove" if step else "touchStart"
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_a_failure_comes_first_and_every_mode_shows_it(page: Page) -> None:
    expect(page).to_have_title("Failed: Tercet parity")
    heads = ["Case", "reference", "source", "gles2", "gles3", "gl3", "wgpu", "vulkan"]
    expect(page.locator("#matrix thead th")).to_have_text(heads)
    expect(page.locator(ROWS).first.locator("td")).to_have_text(["", "baseline", *["match"] * 3, *["differ"] * 2])
    base, other = [12, 8, 100], [20, 8, 100]
    assert colours(page, 3, 2) == [base] * 4 + [other] * 2
    page.mouse.move(*place(page.locator(".stage canvas").first, 3, 2))
    assert {"at": "x 3, y 2", "source": "12 8 100 255", "vulkan": "20 8 100 255"}.items() <= values(page).items()
    expect(page.locator("#readout .differ")).to_have_text(["20", "20"])

    press_button(page, "Flip")
    page.wait_for_function("() => document.querySelector('figcaption').textContent === 'Showing wgpu'")
    press_button(page, "Flip by hand")
    shown = {}
    for _ in range(2):
        shown[page.locator("figcaption b").inner_text()] = colours(page, 3, 2)
        press_button(page, "Flip by hand")
    assert shown == {"source": [base], "wgpu": [other]}

    press_button(page, "Slider")
    assert colours(page, 3, 2) == [base]
    page.mouse.move(*place(page.locator(".stage canvas"), 20, 2))
    page.mouse.down()
    page.mouse.move(*place(page.locator(".stage canvas"), 1, 2))
    page.mouse.up()
    assert colours(page, 3, 2) == [other]

    press_button(page, "Heat map")
    assert colours(page, 3, 2) == [[235, 137, 41]]
    page.get_by_label("Backend", exact=True).select_option("gl3")
    assert colours(page, 3, 2) == [[12, 12, 20]]


def test_users_text_stays_text(page: Page) -> None:
    page.locator(ROWS).filter(has_text="refused").click()
    expect(page.locator("h2")).to_have_text(f"{MARKUP} refused")
    expect(page.locator(".message")).to_have_text(f"gles2: {MARKUP}")
    open_case(page, "real.wgsl")
    expect(page.locator("#listing")).to_contain_text(MARKUP)
    page.get_by_label("Code").select_option("shade glsl100")
    expect(page.locator("#listing")).to_contain_text("#version 100")
    page.get_by_role("searchbox").fill(f"{MARKUP} absent")
    expect(page.locator("#found")).to_contain_text(MARKUP)
    expect(page).to_have_title("Failed: Tercet parity")


@pytest.mark.parametrize("file", [LONG_PATH, "floats.wgsl"], ids=["long messages", "long values"])
def test_a_laptop_shows_the_pictures_with_their_captions_controls_and_values_at_once(page: Page, file: str) -> None:
    open_case(page, file)
    for mode in MODES:
        press_button(page, mode)
        assert (
            cut_off(page.locator("h2, .overview :is(button, select, input, canvas, figcaption, #readout div):visible"))
            == []
        )
        box = page.locator(".stage canvas").first.bounding_box()
        assert box and box["height"] > 120 and box["width"] / box["height"] == pytest.approx(WIDTH / HEIGHT, 0.02)
    assert page.locator("main").evaluate("main => main.scrollTop") == 0


@on_both
def test_no_name_badge_or_column_is_cut(page: Page) -> None:
    expect(row(page, LONG_PATH).locator("th .chip")).to_have_text("1 dead")
    assert cut_off(page.locator(ROWS).first.locator("b, small, .chip")) == []
    assert cut_off(page.locator("#matrix :is(td, th + th, tbody th, tbody div, .chip)"), sideways_only=True) == []
    for file in [LONG_PATH, "floats.wgsl"]:
        open_case(page, file)
        assert cut_off(page.locator("main :is(td, th, button, select, #readout div):visible"), sideways_only=True) == []


def test_the_list_is_one_tab_stop_and_the_arrows_go_through_it(page: Page) -> None:
    for key in ["Tab", "Tab", "End", "Home", "ArrowDown", "ArrowDown", "ArrowUp"]:
        page.keyboard.press(key)
    expect(page.locator(ROWS).nth(1)).to_be_focused()
    settle(page)
    page.keyboard.press("Tab")
    expect(page.get_by_role("button", name="Side by side")).to_be_focused()
    expect(page.locator("h2")).to_have_text("floats.wgsl differ")
    page.keyboard.press("Shift+Tab")
    expect(page.locator(ROWS).nth(1)).to_be_focused()
    assert page.url.endswith("#2")


def test_controls_keep_the_focus_when_they_are_used(page: Page) -> None:
    def use(control: Locator, key: str) -> None:
        page.keyboard.press("Tab")
        expect(control).to_be_focused()
        page.keyboard.press(key)
        settle(page)
        expect(control).to_be_focused()

    open_case(page, "floats.wgsl")
    for mode in MODES:
        use(page.get_by_role("button", name=mode, exact=True), "Enter")
        expect(page.locator("[aria-pressed=true]")).to_have_text(mode)
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("Space")
    page.keyboard.press("Tab")
    use(page.get_by_label("Output"), "Home")
    use(page.get_by_label("Backend", exact=True), "End")
    use(page.get_by_label("Channels"), "End")
    expect(page.locator("figcaption")).to_have_text("source on the left, vulkan on the right")
    assert colours(page, 3, 2) == [[255, 255, 255]]
    use(page.locator(".stage"), "Shift+ArrowLeft")
    assert values(page)["at"] == f"x {WIDTH // 2 - 10}, y {HEIGHT // 2}"
    use(page.get_by_role("slider"), "ArrowRight")
    expect(page.get_by_role("slider")).to_have_value(str(WIDTH // 2 + 1))


def test_the_command_is_copied(page: Page) -> None:
    press_button(page, "Copy the command")
    expect(page.locator("main").get_by_role("status")).to_have_text("Copied.")
    page.get_by_role("searchbox").press("ControlOrMeta+v")
    expect(page.get_by_role("searchbox")).to_have_value(f"tercet parity '{LONG_PATH}' --fragment shade")


@on_a_phone
def test_a_finger_opens_a_case_reads_a_pixel_and_scrolls_over_the_pictures(page: Page) -> None:
    row(page, "floats.wgsl").tap()
    settle(page)
    canvas = page.locator(".stage canvas").first
    page.touchscreen.tap(*place(canvas, 3, 2))
    assert {"at": "x 3, y 2", "source": "3 0 0 1"}.items() <= values(page).items()
    assert cut_off(page.locator("h2, #readout div")) == []

    swipe(page, place(canvas, 30, 10), place(canvas, 70, 10))
    assert {"at": f"x {WIDTH - 1}, y 10", "source": "17.666666 0 0 1"}.items() <= values(page).items()

    before = page.evaluate("scrollY")
    swipe(page, place(canvas, 20, 30), place(canvas, 20, -20))
    page.wait_for_function("before => scrollY > before + 100", arg=before)


def test_a_pixel_that_one_picture_lacks_is_said_to_be_outside_it(page: Page) -> None:
    open_case(page, "smaller.wgsl")
    page.mouse.move(*place(page.locator(".stage canvas").first, 30, 2))
    assert {"gles3": "is only 24 x 18", "gl3": "120 8 100 255"}.items() <= values(page).items()
    press_button(page, "Heat map")
    assert (colours(page, 3, 2), colours(page, 30, 2)) == ([[12, 12, 20]], [[255, 255, 255]])


def test_the_filter_finds_paths_parameters_backends_and_verdicts(page: Page) -> None:
    long_name = LONG_PATH.rsplit("/")[-1]
    for query, names in {
        LONG_PATH: [long_name],
        f"/home/me/game/{LONG_PATH}": [long_name],
        "C:\\Game\\shaders\\plain_07.wgsl": ["plain_07.wgsl"],
        "./shaders/PLAIN_07.wgsl": ["plain_07.wgsl"],
        "look.unused_glow": [long_name],
        "dead": [long_name],
        "not reached": ["fog.wgsl"],
        "fog+shadows": [long_name],
        "vulkan": [long_name, "compute.wgsl"],
        "gles3 differ": ["floats.wgsl", "nan.wgsl", "alpha.wgsl", "smaller.wgsl"],
        "vulkan match nan": ["nan.wgsl"],
        "gl3 plain_07": ["plain_07.wgsl"],
        "gl3 differ": [],
    }.items():
        page.get_by_role("searchbox").fill(query)
        assert page.locator(f"{ROWS}:visible b").all_inner_texts() == names, query
        expect(page.locator("#found")).to_contain_text(f"{len(names)} of " if names else f"No case has “{query}”")

    page.get_by_role("searchbox").clear()
    page.keyboard.type("plain_3")
    page.keyboard.press("Enter")
    page.keyboard.press("End")
    expect(page.locator("h2")).to_contain_text("plain_39.wgsl")


@on_both
def test_a_link_opens_its_case_with_its_row_in_view(page: Page, report: Path) -> None:
    def check(number: int) -> None:
        linked = page.locator(ROWS).nth(number - 1)
        expect(linked).to_have_attribute("aria-current", "true")
        expect(page.locator("h2")).to_contain_text(linked.locator("b").inner_text())
        assert cut_off(linked.locator("b, .chip")) == []

    page.goto(f"{report.as_uri()}?afresh#40")
    check(40)
    page.get_by_role("searchbox").fill("floats")
    page.goto(f"{report.as_uri()}?afresh#20")
    check(20)
    page.goto(f"{report.as_uri()}#4000")
    check(1)


def test_a_case_opens_on_the_output_that_fails_with_its_exact_floats(page: Page) -> None:
    open_case(page, "floats.wgsl")
    expect(page.get_by_label("Output")).to_have_value(SPARKLE)
    exact = {
        "at": "x {}, y {}".format(*SPOT),
        "source": "50 -1 0.005 1",
        "gles3": "2 0 0 1",
        "gles2": "did not draw this",
    }
    assert exact.items() <= values(page).items()
    expect(page.locator("#readout .differ")).to_have_text(["2", "0", "0"])
    source, gles3, *_ = colours(page, *SPOT)
    assert (source, gles3) == ([255, 0, 255], [0, 255, 0]), "each channel is stretched over its range"
    figures = page.locator("#measures tr").filter(has_text="gles3").locator("td + td")
    expect(figures).to_have_text(["0.070", "255", "0.06%", "0.00%", "0.06%", "1.50%", "0.0000"])

    press_button(page, "Heat map")
    far_off, slightly_off, rounded = (colours(page, *at)[0] for at in [SPOT, (1, 1), (2, 1)])
    assert (far_off, slightly_off, rounded) == ([255, 255, 255], [45, 85, 200], [12, 12, 20])

    page.get_by_label("Output").select_option("depth")
    settle(page)
    assert values(page)["source"] == "0.375"


def test_nan_integers_and_alpha_are_shown_where_they_differ(page: Page) -> None:
    open_case(page, "alpha.wgsl")
    assert colours(page, 3, 2)[1:3] == [[255, 255, 255], [0, 0, 0]]
    assert values(page)["gles3"] == "96 72 100 0"
    press_button(page, "Heat map")
    open_case(page, "nan.wgsl")
    assert {"source": "0.1", "gles3": "NaN"}.items() <= values(page).items()
    assert colours(page, *SPOT) == [[255, 255, 255]]
    open_case(page, "compute.wgsl")
    last = {"at": f"x {WIDTH - 1}, y 0", "source": "-2000000000", "wgpu": "-2000000000", "vulkan": "-2000000001"}
    assert values(page) == last
    assert colours(page, WIDTH - 1, 0) == [[255, 255, 255]]
    page.mouse.move(*place(page.locator(".stage canvas"), 7, 0))
    assert values(page)["vulkan"] == "-7"


def test_what_was_not_reached_is_shown_and_looks_unlike_what_is_dead(page: Page) -> None:
    open_case(page, "floats.wgsl")
    expect(page.locator("h2 + small")).to_contain_text("12 sets of inputs compared, 97% of lines reached")
    expect(page.locator("#coverage")).to_contain_text("39 of 40 lines")
    expect(page.locator("#coverage :is(small, pre)")).to_have_text(["lib/fog.wgsl", f"17 x = 1; // {MARKUP}"])

    open_case(page, "fog.wgsl")
    expect(page.locator(".message")).to_contain_text("Not reached: fog.far_colour")
    badges = page.locator("#matrix th .chip")
    expect(badges).to_have_text(["1 dead", "1 not reached"])
    dead, not_reached = badges.evaluate_all("badges => badges.map(badge => getComputedStyle(badge).color)")
    assert dead != not_reached


def test_each_distinct_picture_is_held_once_and_compressed(report: Path) -> None:
    found = re.search(r'<script id="data".*?>(.*?)</script>', report.read_text(), re.DOTALL)
    assert found
    data = json.loads(found[1])
    assert len({json.dumps(each) for each in data["pictures"]}) == len(data["pictures"]) < PLAIN_CASES
    assert len({each["packed"] for each in data["texels"]}) == len(data["texels"])
    assert max(len(each["packed"]) for each in data["texels"]) < WIDTH * HEIGHT
