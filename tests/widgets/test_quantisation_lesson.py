"""The search for sums that separate the roundings."""

import numpy as np
import pytest

import neonbook as nb
from neonbook.operators.quantisation import ROUNDINGS
from neonbook.widgets.quantisation import byte_sums, code_explorer, rounded, rounding_explorer


@pytest.mark.parametrize("multiplier", [0.25, 0.0625, 77 / 256, 3 / 1024])
def test_rows_are_what_the_compiled_layer_stores(multiplier):
    sums = byte_sums(multiplier)[:600]
    for rounding, row in zip(ROUNDINGS, rounded(sums, multiplier), strict=True):
        layer = nb.DepthwiseConv2D(
            np.zeros((1, 1, len(sums)), np.int8),
            sums,
            input_quant=nb.Quant(1.0),
            weight_scales=multiplier,
            output_quant=nb.Quant(1.0),
            rounding=rounding,
        )
        assert np.array_equal(layer(np.zeros((1, 1, len(sums)), np.int8))[0, 0], row)


def test_every_sum_that_fits_a_byte_is_tried_once():
    assert sorted(byte_sums(0.25)) == list(range(-508, 509))


def test_every_multiplier_on_offer_has_disputed_sums_one_apart():
    explorer = rounding_explorer()
    for _, multiplier in explorer.controls["M"].options:
        explorer.set(M=multiplier)
        assert explorer.rows[-1][0].endswith("by at most 1.")


def test_the_wave_can_be_quantised_as_well_as_the_lesson_asks():
    explorer = code_explorer()
    explorer.set(scale=1 / 63, zero_point=64)
    facts = explorer.rows[0][1].body
    assert ">0%<" in facts
    assert ">0.0079<" in facts
