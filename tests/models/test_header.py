import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import neonbook as nb

NAME = 'a"b */ #error ??/ \\ \n%d é7'
RNG = np.random.default_rng(0)
LAYER = nb.DepthwiseConv2D(
    RNG.integers(0, 256, (3, 2, 6), np.uint8),
    RNG.integers(-999, 999, 6),
    input_quant=nb.Quant(0.03, 7),
    weight_scales=RNG.uniform(0.001, 0.01, 6),
    output_quant=nb.Quant(0.06, 40),
    weight_zero_point=120,
    stride=(2, 1),
    dilation=(1, 3),
    depth_multiplier=2,
    activation=(-2, 4),
    name=NAME,
)
X = RNG.integers(-128, 128, (2, 8, 7, 3), np.int8)


@pytest.mark.skipif(not shutil.which("cc"), reason="there is no C compiler called cc")
@pytest.mark.parametrize(("rounding", "x"), [("single", X), ("float", X[0].view(np.uint8))])
def test_a_c_kernel_passes_on_the_header_alone(tmp_path, rounding, x):
    layer = LAYER.replace(rounding=rounding)
    text = nb.export_c_header(layer, x, tmp_path / "vector.h", prefix="dw")
    assert text == (tmp_path / "vector.h").read_text()
    flags = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic", f"-I{tmp_path}"]
    source, program = Path(__file__).with_name("device_test.c"), tmp_path / "test"
    subprocess.run(["cc", *flags, source, "-lm", "-o", program], check=True)
    assert subprocess.check_output(program).decode() == f"0 of {layer(x).size} wrong in {NAME}"


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        ({"layer": [LAYER]}, TypeError, "layer must be"),
        ({"x": X[:0]}, ValueError, "too small"),
        ({"x": X[..., :2]}, ValueError, "x must be"),
        ({"prefix": "3; int"}, ValueError, "prefix must be a C name"),
        ({"path": 3}, TypeError, "path must be"),
    ],
)
def test_bad_arguments_write_nothing(tmp_path, arguments, error, words):
    with pytest.raises(error, match=words):
        nb.export_c_header(**{"layer": LAYER, "x": X, "path": tmp_path / "a.h"} | arguments)
    assert not any(tmp_path.iterdir())
