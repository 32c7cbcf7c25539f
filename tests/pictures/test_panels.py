import base64
import io
import re
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image
from support.traces import HOSTILE

from neonbook.pictures import palette, panels
from neonbook.pictures.plots import Plot


def pixels_of(picture):
    encoded = re.search(r"base64,([^\"]+)", picture.body)[1]
    return np.asarray(Image.open(io.BytesIO(base64.b64decode(encoded))))


def test_an_image_keeps_every_pixel():
    photograph = panels.photograph(40)
    np.testing.assert_array_equal(pixels_of(panels.image(photograph, width=300)), photograph)


def test_other_types_span_black_to_white():
    assert pixels_of(panels.image(np.int8([[-128, 0, 127]]))).tolist() == [[0, 128, 255]]
    assert pixels_of(panels.image([[-9.0, 0.2, 9.0]], limits=(0, 1))).tolist() == [[0, 51, 255]]
    with pytest.raises(ValueError, match="pixels must be"):
        panels.image(np.zeros((2, 2, 2)))


@pytest.mark.parametrize(
    "picture",
    [
        panels.grid([[HOSTILE]], HOSTILE, fills=HOSTILE, boxes=[(0, 0, 1, 1, HOSTILE)]),
        panels.table([HOSTILE], [[HOSTILE]], HOSTILE),
        panels.note(HOSTILE),
    ],
    ids=["grid", "table", "note"],
)
def test_text_stays_text(picture):
    assert HOSTILE[:-2] in "".join(ElementTree.fromstring(picture.svg()).itertext())


def test_a_reused_plot_equals_a_fresh_one():
    def drawn(plot, top):
        with plot.redraw() as axes:
            axes.plot([0, 1], [0, top], label="line")
            axes.set_ylim(0, top)
            axes.legend()
        return pixels_of(plot.picture)

    reused = Plot("lines")
    for top in (1, 5, 1):
        np.testing.assert_array_equal(drawn(reused, top), drawn(Plot("lines"), top))


def test_ink_is_legible_on_every_fill_and_grey_on_either_page():
    def luminance(colour):
        channels = np.frombuffer(bytes.fromhex(colour[1:]), np.uint8) / 255
        return ((channels + 0.055) / 1.055) ** 2.4 @ [0.2126, 0.7152, 0.0722] + 0.05

    for fill in (*palette.ORIGINS, palette.MIXED, palette.CONSTANT):
        assert luminance(fill) / luminance(palette.INK) > 4.5
    assert luminance("#ffffff") / luminance(palette.GREY) > 4
    assert luminance(palette.GREY) / luminance("#111111") > 4


def test_a_saved_picture_keeps_its_fills_exactly():
    fills = [*palette.ORIGINS, *map(palette.blend, palette.ORIGINS), palette.MIXED, "#ffffff"]
    picture = panels.grid(np.arange(8 * 18).reshape(8, 18), fills=fills)
    saved = Image.open(io.BytesIO(picture._repr_mimebundle_()[0]["image/png"])).convert("RGB")
    assert [f"#{bytes(saved.getpixel((14 + 60 * i, 10))).hex()}" for i in range(18)] == fills
