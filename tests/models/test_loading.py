import sys
import warnings

import numpy as np
import pytest
from support import litert, onnx_models

import neonbook as nb

NASTY = '<script>alert("$x$")</script> */ ??/ \\ \n\x1b[2J é'


def tflite_file(folder, **options):
    model = litert.depthwise_model(np.random.default_rng(0), (1, 4, 4, 2), **options)
    (folder / "m.tflite").write_bytes(litert.pack(model))
    return folder / "m.tflite"


def onnx_file(folder):
    graph = onnx_models.Builder((1, 2, 4, 4))
    weights, bias = np.ones((2, 1, 3, 3), np.float32), np.float32([1, 2])
    graph.relu6(graph.add("Conv", "x", weights, bias, group=2, pads=[1] * 4, strides=[2, 2]))
    x = np.linspace(-1, 1, 32, dtype=np.float32).reshape(1, 2, 4, 4)
    options = {"per_channel": True, "extra_options": {"QDQKeepRemovableActivations": True}}
    return onnx_models.quantise(graph.save(folder / "m.onnx"), x, **options)


@pytest.mark.parametrize(
    ("data", "kind"),
    [
        (b"", "empty"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
        (b"PK\x03\x04 and so on", "zip archive"),
        (b"<!DOCTYPE html>", "web page"),
        (b"\x14\0\0\0ORTM", "ONNX Runtime's own format"),
        (b"\x89PNG\r\n\x1a\n", "some other kind of file"),
    ],
)
def test_a_wrong_file_is_named_for_what_it_is(tmp_path, data, kind):
    (tmp_path / "model.onnx").write_bytes(data)
    with pytest.raises(ValueError, match=f"not a TFLite or ONNX model: it is .*{kind}"):
        nb.load_depthwise_layers(tmp_path / "model.onnx")


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "huge").open("wb") as file:
        file.truncate(2**31 + 1)
    with pytest.raises(ValueError, match="limit is 2 GiB"):
        nb.load_depthwise_layers(tmp_path / "huge")


def test_bad_arguments(tmp_path):
    with pytest.raises(FileNotFoundError):
        nb.load_depthwise_layers(tmp_path / "missing")
    with pytest.raises(TypeError, match="path"):
        nb.load_depthwise_layers(b"TFL3")
    with pytest.raises(ValueError, match="rounding must be one of"):
        nb.load_depthwise_layers(tflite_file(tmp_path), rounding="nearest")
    with pytest.raises(TypeError, match="skip_unsupported"):
        nb.load_depthwise_layers(tflite_file(tmp_path), skip_unsupported="no")


@pytest.mark.parametrize(("write", "library"), [(tflite_file, "tflite"), (onnx_file, "onnx")])
def test_a_missing_extra_names_the_install_command(tmp_path, monkeypatch, write, library):
    path = write(tmp_path)
    monkeypatch.setitem(sys.modules, library, None)
    with pytest.raises(ImportError, match=r'pip install "\.\[models\]"'):
        nb.load_depthwise_layers(path)


@pytest.mark.parametrize("write", [tflite_file, onnx_file])
def test_damaged_files_load_or_are_refused(tmp_path, write):
    path, rng = write(tmp_path), np.random.default_rng(0)
    whole, refused = np.fromfile(path, np.uint8), 0
    for _ in range(600):
        data, count = whole.copy(), rng.integers(1, 4)
        data[rng.integers(0, len(data), count)] = rng.choice([0, 1, 2, 5, 127, 128, 255], count)
        data.tofile(path)
        try:
            with warnings.catch_warnings(action="ignore"):
                repr(nb.load_depthwise_layers(path))
        except ValueError as error:
            assert path.name in str(error)
            refused += 1
    assert 100 < refused < 600


def test_a_damaged_layer_is_called_so_and_can_be_skipped(tmp_path):
    model = litert.depthwise_model(np.random.default_rng(0), name="cut")
    model.buffers[1].data = model.buffers[1].data[:-1]
    (tmp_path / "m.tflite").write_bytes(litert.pack(model))
    with pytest.warns(UserWarning, match="'cut': the file's record of it is damaged"):
        assert nb.load_depthwise_layers(tmp_path / "m.tflite", skip_unsupported=True) == []


def test_tables_show_names_as_text(tmp_path):
    layers = nb.load_depthwise_layers(tflite_file(tmp_path, name=NASTY, activation="RELU6"))
    assert layers[0].name == NASTY
    layers.skipped.append((NASTY, NASTY))
    for page in (layers._repr_html_(), layers[0]._repr_html_()):
        assert "<script" not in page
        assert all(
            word in page for word in ("&lt;script&gt;", "1×4×4×2", "relu6", "mathjax_ignore")
        )
    layers.skipped.clear()
    assert len(repr(layers).splitlines()) == 2
    assert "\x1b" not in repr(layers)
