import numpy as np
import pytest

from neonbook.widgets.explorer import Explanation
from neonbook.widgets.filters import intermediate_explorer, photograph_explorer
from neonbook.widgets.taps_editor import TapsEditor


def test_a_preset_follows_the_size():
    editor = TapsEditor("Sobel")
    assert editor.value == [[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]]
    editor.rows.value, editor.cols.value = 1, 5
    assert editor.value == editor.grid.taps == [[-1, -2, 0, 2, 1]]
    assert editor.preset.value == "Sobel"


def test_typed_taps_survive_a_change_of_size():
    editor = TapsEditor("box", side=1)
    editor.grid.taps = [[7]]
    editor.cols.value = 3
    assert (editor.value, editor.preset.value) == ([[0, 7, 0]], "your own")


@pytest.mark.parametrize(
    ("text", "words"),
    [("1 2", "(1, 2)"), ("0.25 0.5 0.25", "whole numbers"), ("<b>1</b>", "&lt;b&gt;")],
)
def test_text_that_is_no_kernel_is_explained_and_changes_nothing(text, words):
    editor = TapsEditor("box", side=1)
    editor.pasted.value = text
    assert words in editor.status.value
    assert editor.value == [[1]]
    editor.pasted.value = "1 2 3"
    assert (editor.value, editor.status.value) == ([[1, 2, 3]], "")


@pytest.mark.parametrize(
    ("tap", "dtype", "low", "high"),
    [(1, "uint8", 0, 0), (-1, "uint8", 75, 0), (2, "uint8", 0, 25), (32767, "int16", 0, 50)],
)
def test_only_values_beyond_a_limit_count_as_saturated(tap, dtype, low, high):
    explorer = photograph_explorer()
    explorer.set(image=np.uint8([[0, 1, 2, 255]]), taps=[[tap]], scale=1, dtype=dtype)
    assert explorer.rows[-1] == [f"{low:.1f}% of the values saturate low, and {high:.1f}% high."]


def test_an_empty_result_is_explained():
    explorer = photograph_explorer()
    explorer.set(image=np.uint8([[1]]), border="undefined")
    assert isinstance(explorer.rows[0][0], Explanation)


def test_the_intermediate_opens_on_sums_that_wrap():
    explorer = intermediate_explorer()
    assert " 0.0%" not in explorer.rows[-1][0]
    explorer.set(intermediate="uint16")
    assert " 0.0%" in explorer.rows[-1][0]
