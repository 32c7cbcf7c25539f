"""Each solution passes at par, each stub and a typical slip fail, and lessons hold the stubs."""

import pkgutil
import re
from pathlib import Path

import nbformat
import numpy as np
import pytest
from support.answers import from_source, needs_c

import neonbook as nb
from neonbook import exercises
from neonbook.exercises import ladder
from neonbook.exercises.cells import HEADING, with_exercises
from neonbook.exercises.exercise import load

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
EACH = [pytest.param(name, marks=[needs_c] * load(name).in_c) for name in ladder.NAMES]

# What a learner might write instead of some of the solution: (right, wrong).
SLIPS = {
    "add_vectors": ("(va, vb)", "(va, va)"),
    "lighten_pixels": ("vqaddq", "vaddq"),
    "multiply_wide": ("vget_low_u8(vb)", "vget_high_u8(vb)"),
    "add_arrays": ("n - n % 4", "n"),
    "zip_stereo": ("vst2q_s16", "vst1q_s16_x2"),
    "next_minus_this": ("this, 1)", "this, 7)"),
    "rgb_to_bgr": ("vld3q_u8", "vld1q_u8_x3"),
    "reverse_bytes": ("vqtbl1q_u8(v, indices)", "vrev64q_u8(v)"),
    "transpose_with_trn": ("vtrn1q_s32", "vzip1q_s32"),
    "transpose_8x8": ("r[i], r[i + 2] =", "r[i + 2], r[i] ="),
    "transpose_any": ("out[width:] = a[:, width:].T", "pass"),
    "pack_four_rows": ("4 * i", "i"),
    "pack_three_rows": ("zeros]", "rows[2]]"),
    "pack_for_dot": ('s32(out.ravel().view("int32"), groups)', "s8(out.ravel(), rows)"),
    "blur_121": ("vrshrn", "vshrn"),
    "fix_sharpen": ("vqrshrun_n_s16(neon.vreinterpretq_s16_u16(total)", "vrshrn_n_u16(total"),
    "vertical_taps": ("vqrshrn", "vqshrn"),
    "scale_shift_relu": ("(shifts, v, scale)", "(v, shifts, scale)"),
    "inverse_root": ("range(2)", "range(1)"),
    "normalise_channels": ("vfmsq", "vfmaq"),
    "quantise_floats": ("vcvtnq", "vcvtaq"),
    "multiply_q31": ("vqrdmulhq", "vqdmulhq"),
    "shift_ties_away": ("vqaddq", "vaddq"),
    "requantise_sums": ("vqaddq_s16", "vaddq_s16"),
    "depthwise_sums": ("vsubl_s8(neon.vld1_s8(x[k]), zero)", "vmovl_s8(neon.vld1_s8(x[k]))"),
    "fix_depthwise_tail": ("range(0, channels, 8)", "range(0, channels - 7, 8)"),
    "depthwise_kernel": ("neon.vqaddq_s32(v, neon.vshrq_n_s32(v, 31))", "v"),
    "load_once": ("above, middle = middle, below", "middle = below"),
    "share_weights": ("pixels[i : i + 3]", "pixels[:3]"),
    "dot_products": (
        "vdotq_laneq_s32(sums, neon.vld1q_s8(w[k]), inputs, k)",
        "vdotq_s32(sums, neon.vld1q_s8(w[k]), inputs)",
    ),
    "fix_average": ("vrshrn", "vshrn"),
    "fix_padding": ("[padding, *", "[neon.vld1_s8(x[0]), *"),
    "fix_rounding": ("vrshlq", "vshlq"),
    "difference_in_c": ("vabdq", "vsubq"),
    "fix_overrun_in_c": ("out + start", "out + i"),
    "grey_in_c": ("3 * i", "i"),
}


@pytest.mark.parametrize("name", EACH)
def test_the_solution_as_shown_passes_at_par(name):
    feedback = exercises.check(from_source(name, exercises.solution(name).code))
    assert feedback.status == "passed", feedback
    # Another version of the compiler may choose other instructions.
    assert feedback.count == pytest.approx(feedback.par, rel=0.5 * load(name).in_c, abs=0)


@pytest.mark.parametrize("name", EACH)
def test_the_stub_is_drawn_as_not_tried_and_fails_once_touched(name):
    exercise = load(name)
    stub = exercise.source(exercise.stub)
    touched = stub + (";" if exercise.in_c else "\n    pass")
    assert exercises.check(from_source(name, touched)).status == "failed"
    feedback = exercises.check(from_source(name, stub))
    assert feedback.status == "not tried"
    assert "outlined" in feedback.picture().svg()
    assert feedback.picture().width <= 960


@pytest.mark.parametrize("name", EACH)
def test_a_typical_slip_fails(name):
    right, wrong = SLIPS[name]
    code = exercises.solution(name).code
    assert right in code
    feedback = exercises.check(from_source(name, code.replace(right, wrong)))
    assert feedback.status == "failed"
    assert re.search("values are right[ .]|past the end|has only", repr(feedback)), feedback


@pytest.mark.parametrize("name", ladder.NAMES)
def test_data_is_never_uniform_and_changes_between_draws(name):
    exercise = load(name)
    for case, twin in zip(exercise.draw(), exercise.draw(1), strict=True):
        for array in exercise.data(case):
            assert np.unique(case[array]).size > 1 or case[array].size == 1
            assert not np.array_equal(case[array], twin[array])


@pytest.mark.parametrize("name", ladder.NAMES)
def test_every_intrinsic_that_the_help_names_exists(name):
    exercise = load(name)
    words = " ".join([exercise.task, *exercise.hints, exercise.takeaway])
    assert set(re.findall(r"\bv\w+_[suf]\d+\b", words)) <= set(dir(nb.neon))


def test_the_last_depthwise_spec_is_the_operator():
    exercise = load("depthwise_kernel")
    for case in exercise.draw():
        layer = nb.DepthwiseConv2D(
            case["w"],
            case["bias"],
            input_quant=nb.Quant(1, case["x_zero"]),
            weight_scales=1,
            output_quant=nb.Quant(1, case["y_zero"]),
            padding="valid",
            rescale=(case["multipliers"], case["shifts"]),
        )
        assert np.array_equal(layer(case["x"]), exercise.expected(case))


def test_every_module_is_in_one_lesson():
    assert sorted(ladder.NAMES) == sorted(m.name for m in pkgutil.iter_modules(ladder.__path__))


@pytest.mark.parametrize("lesson", ladder.LESSONS)
def test_the_lesson_ends_with_the_ladders_cells(lesson):
    cells = nbformat.read(NOTEBOOKS / f"{lesson}.ipynb", 4).cells
    assert with_exercises(lesson, cells) == cells, "run `make notebooks`"
    assert sum(cell.source.startswith(HEADING) for cell in cells) == 1
