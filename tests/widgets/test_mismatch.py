import base64
import io
import re

import numpy as np
import pytest
from PIL import Image

import neonbook as nb
from neonbook.models import save_onnx
from neonbook.pictures.mismatch import error_map
from neonbook.widgets.mismatch import FileExplorer, fault_explorer, first_wrong_value

RNG = np.random.default_rng(0)
X = RNG.integers(-128, 128, (1, 24, 24, 20), np.int8)
LAYER = nb.quantise_depthwise(
    RNG.normal(size=(20, 1, 3, 3)),
    RNG.normal(size=20),
    input_quant=nb.Quant(0.02, -9),
    output_quant=nb.Quant(0.05, -30),
    stride=2,
    activation=(-4, 6),
    name="<b>first</b>",
    input_shape=X.shape,
    dtype=np.int8,
)


def words(explorer):
    return " ".join(
        thing
        for row in explorer.rows
        if isinstance(row, list)
        for thing in row
        if isinstance(thing, str)
    )


@pytest.mark.parametrize("kernel", ["dot", "widening"])
@pytest.mark.parametrize("at", [(0, 0, 0, 0), (0, 5, 7, 11), (0, 11, 10, 18)])
def test_the_stepper_opens_on_the_first_wrong_lane(kernel, at):
    layer = LAYER.replace(kernel=kernel)
    theirs = layer(X)
    theirs[at] ^= 64
    view = first_wrong_value(nb.explain_mismatch(layer, X, theirs))
    assert view.chosen.data == layer(X)[at].tobytes()
    assert view.chosen.index[-1] % 8 == at[-1] % 8


@pytest.mark.parametrize(("shape", "at"), [((9, 50), (4, 37)), ((9, 50, 3), (0, 21, 2))])
def test_the_stepper_opens_on_a_filters_wrong_pixel(shape, at):
    image = RNG.integers(0, 256, shape, np.uint8)
    ours = nb.filter2d(image, np.eye(3))
    theirs = ours.copy()
    theirs[at] ^= 64
    view = first_wrong_value(nb.explain_filter_mismatch(image, np.eye(3), theirs))
    assert view.chosen.data == ours[at].tobytes()


def test_the_stepper_finds_its_pixel_among_equal_ones():
    image = np.full((9, 50), 7, np.uint8)
    theirs = image.copy()
    theirs[4, 37] = 8
    view = first_wrong_value(nb.explain_filter_mismatch(image, np.ones((3, 3)), theirs))
    assert view.chosen.index[-1] % 16 == 37 % 16


def test_a_mismatch_displays_as_a_widget_and_a_still():
    data, _ = nb.explain_mismatch(LAYER, X, LAYER.replace(bias=None)(X))._repr_mimebundle_()
    assert {"image/png", "application/vnd.jupyter.widget-view+json"} <= data.keys()


def test_a_layers_name_stays_text_in_an_exported_page(monkeypatch):
    monkeypatch.setenv("NEONBOOK_STATIC", "1")
    layer = LAYER.replace(name="</script><img src=x>")
    data, _ = nb.explain_mismatch(layer, X, layer.replace(bias=None)(X))._repr_mimebundle_()
    assert "a dropped bias" in data["text/html"]
    assert "<img src=x" not in data["text/html"]


def test_the_map_keeps_a_lone_error_in_its_place():
    difference = np.zeros((1, 960, 480, 3), int)
    difference[0, 955, 12, 2] = -1
    body = error_map(difference).body
    bitmap = Image.open(io.BytesIO(base64.b64decode(re.search('base64,(.*?)"', body)[1])))
    assert np.argwhere(np.array(bitmap)[..., 3]).tolist() == [[95, 2]]
    assert re.findall(r'<rect x="(\d+)" y="([\d.]+)"', body) == [("48", "95.5")]


def test_every_planted_fault_is_found():
    explorer = fault_explorer(LAYER, X)
    for fault in filter(None, dict(explorer.controls["fault"].options).values()):
        explorer.set(fault=fault)
        assert "reproduces all" in words(explorer)
    explorer.set(fault="no_bias", only_in_the_tail=True)
    assert "a dropped bias, only in the channel tail" in words(explorer)
    explorer.set(fault="flipped", second_fault="no_bias", only_in_the_tail=False)
    assert "flipped" in words(explorer) and "bias" in words(explorer)


def test_the_readers_files(tmp_path):
    save_onnx([LAYER], tmp_path / "m.onnx")
    X.tofile(tmp_path / "x.bin")
    np.save(tmp_path / "y.npy", LAYER.replace(bias=None, rounding="float")(X))
    explorer = FileExplorer()
    explorer.model.path.value = str(tmp_path / "m.onnx")
    assert explorer.explorer.rows[0][0] is explorer.layers  # one table, not one for each layer
    explorer.input.path.value = str(tmp_path / "x.bin")
    explorer.output.path.value = str(tmp_path / "y.npy")
    explorer.model.path.value = str(tmp_path / "x.bin")
    assert "not a TFLite or ONNX model" in explorer.model.status.value
    explorer.model.path.value = str(tmp_path / "m.onnx")
    assert [cause.variants for cause in explorer.mismatch.causes] == [("no_bias",)]
    explorer.input.path.value = str(tmp_path / "m.onnx")
    assert "check the layer's number" in words(explorer.explorer)
    assert explorer.mismatch is None
