"""The depthwise lesson and the intrinsic explorer, in real JupyterLab with a live kernel."""

import base64
import io
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

expect = pytest.importorskip("playwright.sync_api").expect
COURSE = Path(__file__).parents[2] / "notebooks"


@pytest.fixture(scope="module")
def lab(browser, tmp_path_factory):
    from support.lab import PATIENCE, jupyter_lab

    expect.set_options(timeout=PATIENCE * 1000)
    folder = tmp_path_factory.mktemp("lab")
    shutil.copytree(COURSE, folder, dirs_exist_ok=True)
    with jupyter_lab(browser, folder) as started:
        yield started


@pytest.fixture(scope="module")
def page(lab):
    with lab.open("08_depthwise.ipynb") as page:
        # Before anything runs, each widget's place is held by its picture.
        expect(page.locator(".jp-RenderedImage img").first).to_be_visible()
        assert "model not found" not in page.locator(".jp-Notebook").inner_text()
        lab.run_all(page)
        yield page


def test_a_control_changes_the_photograph(page):
    explorer = page.locator(".nb-explorer").first
    output = explorer.locator("svg[aria-label^=Output] image")

    def darkest():
        encoded = output.get_attribute("href").partition(",")[2]
        return np.min(Image.open(io.BytesIO(base64.b64decode(encoded))))

    before = output.get_attribute("href")
    assert darkest() == 0
    explorer.get_by_role("button", name="relu", exact=True).click()
    expect(output).not_to_have_attribute("href", before)
    assert darkest() == 128  # mid-grey, which stands for 0


def test_the_keyboard_moves_the_tile_and_the_stepper_follows(page):
    explorer = page.locator(".nb-explorer").first
    handle = explorer.locator(".widget-slider", has_text="tile rows").locator(".noUi-handle")
    for rows in (3, 4):
        handle.press("ArrowRight")
        expect(explorer.locator(".screen")).to_contain_text(f"uint8[{rows + 2},4,16]")
    expect(explorer.locator(".nb-stepper.stale")).to_have_count(0)


def test_stepping_and_clicking_a_lane(page):
    explorer = page.locator(".nb-explorer", has_text="accumulator").last
    lanes = explorer.locator(".nb-lanes > g:nth-child(2) g[data-lane]")
    explorer.get_by_role("button", name="clear").click()
    page.keyboard.press("End")
    expect(explorer.locator(".current")).to_contain_text("vst1_u8")
    expect(lanes.locator(".value").nth(8)).to_have_text("98")
    lanes.nth(9).click()
    expect(explorer.locator(".about")).to_contain_text("y[0,0,1] = 99")
    expect(explorer.locator(".about")).to_contain_text("x[0,0,1]")
    expect(explorer.locator(".about")).not_to_contain_text("x[0,0,0]")
    page.keyboard.press("ArrowLeft")
    expect(explorer.locator(".current")).to_contain_text("vget_low_u8")
    expect(lanes.and_(page.locator(".lit")).locator(".value")).to_have_text(["99", "99"])


def test_a_lane_of_the_tuned_kernel_lights_its_window(page):
    stepper = page.locator(".nb-explorer").first.locator(".nb-stepper")
    expect(stepper.locator(".file")).to_contain_text("depthwise_dot")
    stepper.locator(".screen").press("End")
    stepper.locator(".nb-lanes > g:nth-child(3) g[data-lane]").last.click()  # the end of y
    expect(stepper.locator(".about")).to_contain_text(re.compile(r"y\[\d+,\d+,15\] = "))
    channels = re.findall(r"x\[\d+,\d+,(\d+)\]", stepper.locator(".about").text_content())
    assert len(channels) >= 9 and set(channels) == {"15"}


def test_finding_an_intrinsic_and_typing_its_lanes_in_the_dark(lab):
    with lab.open("12_intrinsics.ipynb", theme="dark") as page:
        lab.run_all(page)
        explorer = page.locator(".nb-explorer").first
        values = explorer.locator(".nb-lanes > g:nth-child(2) .value")
        explorer.get_by_label("search").fill("")
        explorer.get_by_label("search").press_sequentially("multiply widen int32x2_t")
        explorer.get_by_text("int64x2_t vmull_s32(").wait_for()
        explorer.get_by_label("a: int32x2_t").fill("3 -70000")
        explorer.get_by_label("b: int32x2_t").fill("70000")
        expect(values).to_have_text(["3", "-70000", "70000", "70000", "210000", "-4900000000"])
        heading = explorer.locator(".nb-lanes > g:first-child text")
        expect(heading).to_have_css("fill", "rgb(255, 255, 255)")

        explorer.get_by_label("b: int32x2_t").fill("<img/src=x>")
        expect(explorer.locator(".nb-explanation")).to_contain_text("'<img/src=x>'")
        assert explorer.locator("img").count() == 0
