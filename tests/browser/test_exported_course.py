"""The pages of `neonbook export`, opened from disk with the network off."""

from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from playwright.sync_api import expect

from neonbook.cli import main
from neonbook.course.notebooks import shipped_notebooks


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export") / "hand outs"
    assert main(["export", str(folder)]) == 0
    return folder


@pytest.fixture
def page(browser, site):
    page, faults = browser.new_page(offline=True, viewport={"width": 1366, "height": 768}), []
    page.on("pageerror", lambda error: faults.append(error))
    page.on("request", lambda request: request.is_navigation_request() or faults.append(request))
    page.goto((site / "index.html").as_uri())
    yield page
    page.close()
    assert not faults


@pytest.mark.parametrize("number", range(len(shipped_notebooks())))
def test_a_lesson_works_from_disk(page, number):
    page.locator(".lessons a").nth(number).click()
    assert page.url.endswith(f"{shipped_notebooks()[number].stem}.html")
    page.wait_for_function(
        "[...document.querySelectorAll('[data-state]')].every(e => e.querySelector('.count'))"
    )
    for stepper in page.locator(".nb-stepper:visible").all():
        stepper.locator(".screen").press("Home")
        steps = stepper.locator(".count").inner_text().split("/ ")[1]
        stepper.locator(".screen").press("End")
        expect(stepper.locator(".count")).to_have_text(f"step {steps} / {steps}")
    for link in map(urlsplit, page.locator("a[href]").evaluate_all("all => all.map(a => a.href)")):
        assert link.scheme != "file" or Path(unquote(link.path)).is_file()
    assert not page.locator(".output > pre", has_text="Widget").count()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_pages_hold_steppers(site):
    assert "data-neonbook-film=" in (site / "03_transposes.html").read_text("utf-8")
