"""The origin colours, through Chromium's simulation of colour blindness."""

import io
import math
from itertools import combinations

import pytest
from PIL import Image

from neonbook.pictures import palette, panels


@pytest.mark.parametrize("deficiency", ["deuteranopia", "protanopia", "tritanopia"])
def test_origins_stay_apart(browser, deficiency):
    count = len(palette.ORIGINS)
    swatches = panels.grid([""] * count, fills=palette.ORIGINS, cell=(20, 20))
    with browser.new_page() as page:
        page.set_content(swatches.svg())
        session = page.context.new_cdp_session(page)
        session.send("Emulation.setEmulatedVisionDeficiency", {"type": deficiency})
        image = Image.open(io.BytesIO(page.locator("svg").screenshot())).convert("RGB")
    seen = [image.getpixel((12 + 20 * i, 12)) for i in range(count)]
    assert [f"#{bytes(colour).hex()}" for colour in seen] != list(palette.ORIGINS)
    assert min(math.dist(a, b) for a, b in combinations(seen, 2)) > 25
