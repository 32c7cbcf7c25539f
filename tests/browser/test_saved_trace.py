"""A trace saved as one HTML file, opened from disk with the network off."""

from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from support import traces

import neonbook as nb
from neonbook import neon
from neonbook.pictures.readings import READINGS, reading
from neonbook.widgets.stepper import View

REGISTERS = ".nb-lanes > g:nth-child(2)"


@pytest.fixture
def opened(browser, tmp_path):
    page, errors = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: errors.append(error))

    def open_view(view):
        view.save(tmp_path / "trace.html")
        page.goto((tmp_path / "trace.html").as_uri())
        page.locator(".nb-stepper .screen").focus()
        return page

    yield open_view
    page.close()
    assert not errors


def values(page, which=""):
    return page.locator(f"{REGISTERS} g[data-lane]{which} .value").all_text_contents()


def test_stepping_moves_the_line_and_the_lanes(opened):
    page = opened(View(traces.zipped()))
    assert values(page) == ["1", "2", "3", "4"] * 2
    page.keyboard.press("ArrowRight")
    page.get_by_label("Next step").click()
    assert values(page)[8:] == ["1", "-5", "2", "6", "3", "7", "4", "8"]
    assert "vzipq_s32" in page.locator(".current").inner_text()
    page.locator(".source div", has_text="vst1q_s32(out[0]").click()
    assert page.locator(".count").inner_text() == "step 3 / 6"
    page.get_by_label("Play").click()
    page.get_by_text("step 6 / 6").wait_for()


def test_each_key_steps_its_own_way(opened):
    page = opened(View(traces.zipped(), 2))
    keys = {"ArrowLeft": 1, "End": 6, "Home": 0, "ArrowRight": 1}
    for key, step in keys.items():
        page.keyboard.press(key)
        assert page.locator(".count").inner_text() == f"step {step} / 6", key


def test_a_clicked_lane_is_followed_back_through_memory(opened):
    page = opened(View(traces.zipped(), "vaddq_s32"))
    page.locator(f"{REGISTERS} g[data-lane]").nth(9).click()
    assert values(page, ".lit") == ["7", "-5", "2"]
    assert "from a[1,0], a[1,2]" in page.locator(".about").inner_text()
    for _ in range(4):
        page.keyboard.press("Shift+ArrowLeft")
    assert page.locator(".count").inner_text() == "step 1 / 6"
    assert values(page, ".lit") == ["-5", "7"] * 2
    page.keyboard.press("Escape")
    assert values(page, ".lit") == []


def test_the_keyboard_follows_each_lane_as_python_does(opened):
    view = View(traces.through_wider_lanes(), -1)
    page = opened(view)
    for lane in view.flow.made_by(view.step):
        page.keyboard.press("ArrowDown")
        [origin] = [n for id in view.flow.ancestors(lane) if (n := view.flow.lanes[id]).step < 0]
        assert page.locator(".about").inner_text().endswith(f"from {origin.place}")


@pytest.mark.parametrize("dtype", ["int8", "uint16", "float16", "int32", "float32", "uint64"])
def test_the_browser_reads_lanes_as_python_does(opened, dtype):
    edges = np.uint16([0, 0x8000, 0x7C00, 0xFC00, 1, 0x7FC0, 0x0400, 0x3C20]).tobytes()
    data = np.frombuffer(edges + np.random.default_rng(0).bytes(48), dtype)
    load = getattr(neon, f"vld1q_{data.dtype.kind.replace('i', 's')}{8 * data.itemsize}_x4")
    page = opened(View(nb.trace(load, data)))
    for way in READINGS:
        page.get_by_label("Read as").select_option(way)
        assert values(page) == [reading(value.tobytes(), dtype, way) for value in data] * 2


def test_the_buttons_save_the_step(opened):
    page = opened(View(traces.zipped(), 2, lane=1))
    with page.expect_download() as svg:
        page.get_by_role("button", name="SVG").click()
    with page.expect_download() as png:
        page.get_by_role("button", name="PNG").click()
    words = list(ElementTree.parse(svg.value.path()).getroot().itertext())
    assert "-5" in words and any("pair = neon.vzipq_s32" in word for word in words)
    colours = {colour[:3] for _, colour in Image.open(png.value.path()).getcolors(10**6)}
    assert (0xEE, 0x88, 0x66) in colours  # the second row, which is lit
    assert (0x77, 0xAA, 0xDD) not in colours


def test_hostile_text_stays_text(opened):
    page = opened(View(traces.hostile(), lane=0))
    for place in (".current", ".file", ".about"):
        assert traces.HOSTILE[:-2] in page.locator(place).text_content()
    assert len(values(page)) == 8
    assert page.locator("img").count() == 0
    assert page.evaluate("window.hacked") is None
