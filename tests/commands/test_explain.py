"""`neonbook layers`, `explain` and `header`."""

import numpy as np
import pytest
from support import litert

import neonbook as nb
from neonbook.cli import main

EXPLAIN = "explain m.tflite --layer 0 --input x.bin --output y.bin"


@pytest.fixture
def x(tmp_path, monkeypatch):
    """Write a model, an input, and what LiteRT's built-in kernels make of it."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    data = litert.pack(litert.depthwise_model(rng, (1, 40, 40, 21)))
    (tmp_path / "m.tflite").write_bytes(data)
    x = rng.integers(-128, 128, (1, 40, 40, 21), np.int8)
    for name, array in {"x": x, "y": litert.run(data, x, "built-in")}.items():
        array.tofile(f"{name}.bin")
        np.save(f"{name}.npy", array)
        np.save(f"{name}_nchw.npy", array.transpose(0, 3, 1, 2))
    return x


@pytest.mark.parametrize("ending", [".bin", ".npy", "_nchw.npy"])
def test_explain_names_the_cause(x, capsys, tmp_path, ending):
    assert main([*EXPLAIN.replace(".bin", ending).split(), "--map", "map.png"]) == 0
    report = capsys.readouterr().out
    assert all(words in report for words in ('"double_up"', "vector body", "all 33,600 values"))
    assert (tmp_path / "map.png").read_bytes().startswith(b"\x89PNG")


def test_explain_says_when_it_finds_nothing(x, capsys):
    x.tofile("y.bin")
    assert main(EXPLAIN.replace("0", "layer").split()) == 3
    assert "Found no cause" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ("--layer 1", "no layer '1'"),
        ("--layer -1", "no layer '-1'"),
        ("--input m.tflite", "the layer takes 40×40×21"),
        ("--output m.tflite", "theirs has the shape"),
        ("--output missing", "No such file"),
        ("--size 0 4", "--size must be"),
        ("--rounding up", "rounding must be one of"),
    ],
)
def test_bad_input_gets_a_message(x, capsys, change, words):
    assert main(f"{EXPLAIN} {change}".split()) == 1
    assert words in capsys.readouterr().err


def test_layers_and_header(x, capsys):
    layers = nb.load_depthwise_layers("m.tflite", rounding="single")
    assert main(["layers", "m.tflite"]) == 0
    assert "0  1×40×40×21  int8  3×3" in capsys.readouterr().out
    command = "header m.tflite --layer 0 --input x.bin --prefix a --rounding single"
    assert main(command.split()) == 0
    assert capsys.readouterr().out == nb.export_c_header(layers[0], x, prefix="a")
