"""Lists, and the tensors of other libraries, serve as arrays and as numbers."""

import numpy as np
import pytest

import neonbook as nb


class Tensor:
    def __init__(self, value):
        self.value = value

    def __array__(self, dtype=None, copy=None):
        return np.array(self.value)


def doubling(zero_point, **options):
    quant = nb.Quant(1.0, zero_point)
    return nb.DepthwiseConv2D(
        [[[2]]], input_quant=quant, weight_scales=1.0, output_quant=quant, **options
    )


@pytest.mark.parametrize(
    ("layer", "code", "expected"),
    [
        (doubling(128), 100, np.uint8(72)),
        (doubling(-1), 100, np.int8(127)),
        (doubling(0, dtype=np.int8), 100, np.int8(127)),
        (doubling(0), 200, np.uint8(255)),
        (doubling(0), -100, np.int8(-128)),
    ],
)
def test_a_list_of_codes_takes_the_only_type_that_suits(layer, code, expected):
    for y in (layer([[[code]]]), nb.trace_tile(layer, [[[code]]], at=(0, 0, 0)).result):
        assert (y.dtype, y.item()) == (expected.dtype, expected)


@pytest.mark.parametrize("x", [[[[100]]], [[[300]]], np.int64([[[200]]])])
def test_codes_of_an_unknown_type_are_refused(x):
    with pytest.raises(TypeError, match="say which"):
        doubling(0)(x)


def test_the_advice_for_real_numbers_names_a_type_that_the_layer_takes():
    with pytest.raises(TypeError, match=r"quantise\(x, np.int8\)"):
        doubling(-1)([[[0.5]]])


def test_a_list_is_normalised_as_float32_only_if_no_value_changes():
    y = nb.batch_norm([[3, 0.5, np.nan]], 0, 4, epsilon=0)
    np.testing.assert_array_equal(y, np.float32([[1.5, 0.25, np.nan]]), strict=True)
    assert nb.batch_norm([np.float16([3])], 0, 4).dtype == np.float16
    for value in (0.1, 1e60, 2**24 + 1):
        with pytest.raises(TypeError, match=r"np.float32\(x\)"):
            nb.batch_norm([value], 0, 1)


def test_a_tensor_of_one_element_is_a_number():
    assert nb.Quant(Tensor(0.5), Tensor([3])) == nb.Quant(0.5, 3)
    assert nb.filter2d([[10]], [[1]], scale=Tensor(5)).item() == 2
