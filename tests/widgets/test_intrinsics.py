import ipywidgets
import numpy as np
import pytest

from neonbook import neon
from neonbook.lanes.examples import example_immediate, example_texts, trace_call
from neonbook.widgets.explorer import Explanation
from neonbook.widgets.intrinsics import intrinsic_explorer
from neonbook.widgets.stepper import View
from neonbook_ext.bindings.table import INTRINSICS

MARKUP = '<img src=x onerror="alert(1)">'


def widgets_in(widget, kind):
    found = [widget] if isinstance(widget, kind) and widget.layout.display != "none" else []
    return found + [w for child in getattr(widget, "children", ()) for w in widgets_in(child, kind)]


def page_of(explorer):
    return "".join(panel.value for panel in widgets_in(explorer, ipywidgets.HTML))


def result_of(explorer):
    return np.asarray(explorer.rows[-1].trace.result).tolist()


@pytest.mark.parametrize("group", sorted({it.group for it in INTRINSICS.values()}))
def test_every_intrinsic_is_drawn_and_its_python_gives_the_same(group):
    for it in (it for it in INTRINSICS.values() if it.group == group):
        trace = trace_call(it, example_texts(it), example_immediate(it))
        view = View(trace)
        drawn = view.picture(source=False).body
        assert 'class="arrow"' in drawn, it.name
        assert all(f'data-lane="{lane.id}"' in drawn for lane in view.flow.made_by(0)), it.name
        names = {"np": np, **vars(neon)}
        exec(trace.sources["Python"], names)
        assert names.get("result") == trace.result or "nan" in repr(trace.result), it.name


def test_searching_picking_and_typing():
    explorer = intrinsic_explorer()
    [query, *_], [matches] = (widgets_in(explorer, k) for k in (ipywidgets.Text, ipywidgets.Select))
    query.value = "add uint8x8_t"
    _, a, b = widgets_in(explorer, ipywidgets.Text)
    a.value, b.value = "250", "uint8x8_t([0, 1, 2, 4, 5, 6, 7, 0xff])"
    assert result_of(explorer) == [250, 251, 252, 254, 255, 0, 1, 249]
    matches.value = "vqadd_u8"  # what was typed stays
    assert result_of(explorer) == [250, 251, 252, 254, 255, 255, 255, 255]
    assert "uqadd" in page_of(explorer)


def test_typed_lanes_outlast_a_search_that_passes_through_other_intrinsics():
    explorer = intrinsic_explorer("vadd_u32", "1 2", "30 40")
    query = widgets_in(explorer, ipywidgets.Text)[0]
    for query.value in ("v", "vzzz", "vmul", "vmul_u32"):
        pass
    assert result_of(explorer) == [30, 80]


def test_the_immediate_keeps_to_its_range():
    explorer = intrinsic_explorer("vshr_n_s32", "-7 64")
    [slider] = widgets_in(explorer, ipywidgets.IntSlider)
    assert (slider.min, slider.max) == (1, 32)
    slider.value = 3
    assert result_of(explorer) == [-1, 8]
    widgets_in(explorer, ipywidgets.Text)[0].value = "vget_lane_s64"
    assert (slider.min, slider.max, slider.value) == (0, 0, 0)


def test_the_instruction_and_the_feature_are_named():
    page = page_of(intrinsic_explorer("vdotq_s32"))
    assert "sdot" in page and "+dotprod" in page


@pytest.mark.parametrize(
    "name, text, complaint",
    [
        ("vabs_s32", "", "a takes 2 numbers, or one for every lane, but has 0"),
        ("vabs_s32", "1 2 3", "but has 3"),
        ("vabs_s32", "1.5", "'1.5', which is not a whole number"),
        ("vabs_s8", "128", "goes from -128 to 127"),
        ("vabs_s8", "0x100", "has 8 bits"),
        ("vabs_f16", "1e9", "too large for float16"),
        ("vabs_f32", "1 x", "'x', which is not a number"),
        ("vabs_s64", "9" * 5000, "a holds"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_lanes_are_explained(name, text, complaint):
    [explanation] = intrinsic_explorer(name, text).rows[-1]
    assert isinstance(explanation, Explanation) and complaint in explanation


def test_floats_may_be_special_or_given_as_bits():
    explorer = intrinsic_explorer("vnegq_f32", "−inf 0x3f800000 1e-2 nan")
    assert np.array_equal(result_of(explorer), np.float32([np.inf, -1, -0.01, np.nan]), True)


def test_typed_text_stays_text():
    for explorer in (intrinsic_explorer(MARKUP), intrinsic_explorer("vabs_s32", "<img>")):
        assert "&lt;img" in page_of(explorer) and "<img" not in page_of(explorer)
        assert "<img" not in explorer.picture().svg()


def test_a_misspelt_name_gets_near_ones():
    assert "The nearest names are vqrdmulhq_s32" in page_of(intrinsic_explorer("vqrdmullhq_s32"))
