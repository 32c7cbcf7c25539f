"""The depthwise lesson, in real JupyterLab with a live kernel."""

import base64
import io
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

expect = pytest.importorskip("playwright.sync_api").expect
NOTEBOOK = Path(__file__).parents[2] / "notebooks" / "08_depthwise.ipynb"


@pytest.fixture(scope="module")
def page(browser, tmp_path_factory):
    from support.lab import PATIENCE, jupyter_lab

    expect.set_options(timeout=PATIENCE * 1000)
    folder = tmp_path_factory.mktemp("lab")
    shutil.copy(NOTEBOOK, folder)
    with jupyter_lab(browser, folder) as lab:
        page = lab.open(NOTEBOOK.name)
        # Before anything runs, each widget's place is held by its picture.
        expect(page.locator(".jp-RenderedImage img").first).to_be_visible()
        assert "model not found" not in page.locator(".jp-Notebook").inner_text()
        lab.run_all(page)
        yield page
        page.close()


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
        expect(explorer.locator(".screen")).to_contain_text(f"uint8[{rows + 2},4,3]")
    expect(explorer.locator(".nb-stepper.stale")).to_have_count(0)


def test_stepping_and_clicking_a_lane(page):
    explorer = page.locator(".nb-explorer", has_text="accumulator").last
    lanes = explorer.locator(".nb-lanes > g:nth-child(2) g[data-lane]")
    explorer.get_by_role("button", name="clear").click()
    page.keyboard.press("End")
    expect(explorer.locator(".current")).to_contain_text("vst1_u8")
    expect(lanes.locator(".value").nth(8)).to_have_text("98")
    lanes.nth(9).click()
    expect(explorer.locator(".about")).to_contain_text("y[0,0,0,1] = 99")
    expect(explorer.locator(".about")).to_contain_text("x[0,0,1]")
    expect(explorer.locator(".about")).not_to_contain_text("x[0,0,0]")
    page.keyboard.press("ArrowLeft")
    expect(explorer.locator(".current")).to_contain_text("vget_low_u8")
    expect(lanes.and_(page.locator(".lit")).locator(".value")).to_have_text(["99", "99"])
