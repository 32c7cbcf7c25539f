"""What passes, what is turned away, and what the reader is told."""

import pytest
from support.answers import needs_c, with_body, with_c_body

import neonbook as nb
from neonbook import exercises

LOAD = "va, vb = neon.vld1q_s32(a), neon.vld1q_s32(b)\n"
ADD = "neon.vst1q_s32(out, neon.vaddq_s32(va, vb))"


def check(name, body):
    return exercises.check(with_body(name, body))


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("add_vectors", "out[:] = a + b"),
        ("add_vectors", LOAD + "neon.vaddq_s32(va, vb)\nout[:] = a + b"),
        ("add_vectors", "neon.vst1q_s32(out, neon.vld1q_s32(a + b))"),
        ("add_vectors", "neon.vst1q_s32(out, neon.vld1q_s32((a + b).tolist()))"),
        ("add_vectors", "neon.vst1q_s32(out, neon.int32x4_t(a + b))"),
        ("add_vectors", "out[:] = a + b\nneon.vst1q_s32(out, neon.vld1q_s32(out))"),
        ("add_vectors", LOAD + "vb = neon.vld1q_s32(a + b)\nva = neon.vsubq_s32(va, va)\n" + ADD),
        (
            "add_vectors",
            LOAD + "for i in range(4):\n"
            "    total = neon.vgetq_lane_s32(va, i) + neon.vgetq_lane_s32(vb, i)\n"
            "    va = neon.vsetq_lane_s32(total, va, i)\n"
            "neon.vst1q_s32(out, va)",
        ),
        ("add_arrays", "for i in range(n): out[i] = a[i] + b[i]"),
        ("add_arrays", "out[:] = a + b\nif n >= 4:\n    " + (LOAD + ADD).replace("\n", "; ")),
        ("reverse_bytes", "neon.vst1q_u8(out, neon.vld1q_u8(a[::-1].copy()))"),
        ("transpose_any", "nb.transpose(a, out=out)"),
        (
            "transpose_8x8",
            "for o, r in zip(out, a.T.copy()): neon.vst1q_s16(o, neon.vld1q_s16(r))",
        ),
    ],
)
def test_a_bypass_is_rejected(name, body):
    feedback = check(name, body)
    assert feedback.status == "failed"
    assert "intrinsics must make them" in repr(feedback)


@pytest.mark.parametrize(
    ("name", "body", "count"),
    [
        ("add_vectors", LOAD + "neon.vst1q_s32(out, neon.vsubq_s32(va, neon.vnegq_s32(vb)))", 5),
        (
            "add_vectors",
            LOAD + "spare = np.empty(4, np.int32)\nneon.vst1q_s32(spare, vb)\n"
            "vb = neon.vld1q_s32(spare)\n" + ADD,
            6,
        ),
        (
            "add_vectors",
            LOAD + "total = neon.vaddq_s32(va, vb)\n"
            "for i in range(4): neon.vst1q_lane_s32(out[i:], total, i)",
            7,
        ),
        (
            "lighten_pixels",
            "more = neon.vld1q_u8(np.full(16, amount, np.uint8))\n"
            "v = neon.vminq_u8(neon.vld1q_u8(pixels), neon.vmvnq_u8(more))\n"
            "neon.vst1q_u8(out, neon.vaddq_u8(v, more))",
            6,
        ),
        (
            "reverse_bytes",
            "v = neon.vrev64q_u8(neon.vld1q_u8(a))\nneon.vst1q_u8(out, neon.vextq_u8(v, v, 8))",
            4,
        ),
        (
            "shift_ties_away",
            "v = neon.vld1q_s32(x)\n"
            "size = neon.vreinterpretq_u32_s32(neon.vabsq_s32(v))\n"
            "size = neon.vreinterpretq_s32_u32(neon.vrshlq_u32(size, neon.vdupq_n_s32(-shift)))\n"
            "neon.vst1q_s32(out, neon.vbslq_s32(neon.vcltzq_s32(v), neon.vnegq_s32(size), size))",
            8,
        ),
    ],
)
def test_an_honest_alternative_passes_and_is_counted(name, body, count):
    feedback = check(name, body)
    assert (feedback.status, feedback.count) == ("passed", count)


def test_settings_may_be_prepared_in_numpy_which_can_beat_par():
    feedback = check(
        "fix_rounding",
        "high = neon.vqdmulhq_s32(neon.vld1q_s32(sums), neon.vld1q_s32(multipliers))\n"
        "neon.vst1q_s32(out, neon.vrshlq_s32(high, neon.vld1q_s32(-shifts)))",
    )
    assert "under par" in repr(feedback)


def test_a_token_use_of_the_practised_intrinsic_is_not_enough():
    feedback = check(
        "transpose_with_trn",
        "rows = [neon.vld1q_s32(row) for row in a]\nneon.vtrn1q_s32(rows[0], rows[1])\n"
        "neon.vst4q_s32(out.ravel(), rows)",
    )
    assert feedback.status == "failed"
    assert "practice with `trn`" in repr(feedback)


def test_right_values_over_par_fail_where_par_is_the_task():
    feedback = check(
        "load_once",
        "for i in range(n):\n"
        "    a, b, c = (neon.vld1q_s16(row) for row in x[i : i + 3])\n"
        "    neon.vst1q_s16(out[i], neon.vaddq_s16(a, neon.vaddq_s16(b, c)))",
    )
    assert (feedback.status, feedback.count) == ("failed", 36)


def test_the_first_wrong_lane_is_named_with_its_origin_and_opened_in_the_stepper():
    feedback = check("reverse_bytes", "neon.vst1q_u8(out, neon.vrev64q_u8(neon.vld1q_u8(a)))")
    assert "`out[0]` should be" in repr(feedback)
    assert "Line 2 stored it, made from `a[7]`.\nIt needs `a[15]`." in repr(feedback)
    assert feedback.view().chosen.place == "out[0]"
    assert "✗" in feedback.picture().svg()


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("while True: pass", "loop that never ends"),
        ("while True: neon.vld1q_s32(a)", "loop that never ends"),
        ("add_vectors(a, b, out)", "RecursionError"),
        ("raise SystemExit", "SystemExit"),
        ("vld1q_s32(a)", "Write `neon.vld1q_s32`"),
        ("neon.vst1q_s32(out, ...)", "gap for you to fill"),
        ("a += b", "Only `out` may be written"),
        (LOAD + "neon.vst1q_s32(a, va)", "read-only"),
        (LOAD + "return neon.vaddq_s32(va, vb)", "nothing was written"),
        ("neon.vld1q_s32(a[1:])", "Line 2: `neon.vld1q_s32(a[1:])`"),
    ],
)
def test_a_fault_is_explained_and_not_raised(body, words):
    feedback = check("add_vectors", body)
    assert feedback.status == "failed"
    assert words in repr(feedback)


def test_the_readers_words_stay_text_in_the_page():
    page = next(check("add_vectors", "raise ValueError('<img src=x>')")._parts())._repr_html_()
    assert "&lt;img src=x&gt;" in page


def test_bad_arguments_say_what_to_do():
    assert "add_vectors(a, b, out)" in repr(exercises.check(lambda a, b: a + b, "add_vectors"))
    with pytest.raises(ValueError, match=r'check\(answer, "add_vectors"\)'):
        exercises.check(print, "add_vector")
    with pytest.raises(TypeError, match="must be a function"):
        exercises.check(None)
    with pytest.raises(ValueError, match="number"):
        exercises.hint("add_vectors", 3)


def test_hints_come_one_at_a_time():
    given = [repr(exercises.hint("multiply_wide"))[:11] for _ in range(3)]
    assert given == ["Hint 1 of 3", "Hint 2 of 3", "Hint 3 of 3"]


@needs_c
@pytest.mark.parametrize(
    ("name", "body", "words"),
    [
        ("add_vectors", "vst1q_s32(out, vaddq_s32(vld1q_s32(a), vld1q_s32(b)));", "Passed"),
        (
            "add_arrays",
            "int i = 0;\n"
            "for (; i + 4 <= n; i += 4) vst1q_s32(out + i, vld1q_s32(a + i) + vld1q_s32(b + i));\n"
            "for (; i < n; i++) out[i] = a[i] + b[i];",
            "Passed",
        ),
        (
            "reverse_bytes",
            "uint8x16_t v = vld1q_u8(a), r = v;\n"
            "r = vcombine_u8(vrev64_u8(vget_high_u8(v)), vrev64_u8(vget_low_u8(v)));\n"
            "r = vsetq_lane_u8(vgetq_lane_u8(v, 15), r, 0);\nvst1q_u8(out, r);",
            "Passed",
        ),
        ("add_vectors", "vst1q_s32(out, vld1q_s32(a));", "It needs `b[0]`"),
        ("add_vectors", "vst1q_s32(out + 1, vld1q_s32(a));", "your code stopped"),
        ("add_arrays", "for (int i = 0; i < n; i++) out[i] = a[i] + b[i];", "scalar code"),
        (
            "add_vectors",
            "int32_t sums[4];\nfor (int i = 0; i < 4; i++) sums[i] = a[i] + b[i];\n"
            "vst1q_s32(out, vld1q_s32(sums));",
            "scalar code",
        ),
        (
            "reverse_bytes",
            "uint8_t copy[16];\nfor (int i = 0; i < 16; i++) copy[i] = a[15 - i];\n"
            "vst1q_u8(out, vld1q_u8(copy));",
            "scalar code",
        ),
        (
            "reverse_bytes",
            "uint8_t copy[16];\nvst1q_u8(copy, vld1q_u8(a));\n"
            "for (int i = 0; i < 16; i++) out[i] = copy[15 - i];",
            "scalar code",
        ),
        (
            "pack_for_dot",
            "for (int i = 0; i < 16; i++)\n"
            "    __builtin_memcpy(out + 4 * i, w + i % 4 * 16 + i / 4 * 4, 4);",
            "scalar code",
        ),
    ],
)
def test_c_goes_through_the_same_checks(name, body, words):
    feedback = exercises.check(with_c_body(name, body))
    assert words in repr(feedback)
    assert bool(feedback) == (words == "Passed")


@needs_c
def test_the_depthwise_kernel_passes_in_c():
    body = """
    for (int block = 0; block < channels; block += 8) {
        int c = block + 8 <= channels ? block : channels - 8;
        for (int row = 0; row < rows; row++) for (int col = 0; col < cols; col++) {
            int32x4x2_t acc = vld1q_s32_x2(bias + c);
            for (int k = 0; k < 9; k++) {
                const int8_t *at = x + ((row + k / 3) * (cols + 2) + col + k % 3) * channels + c;
                int16x8_t pixel = vsubl_s8(vld1_s8(at), vdup_n_s8(x_zero));
                int16x8_t tap = vmovl_s8(vld1_s8(w + k * channels + c));
                acc.val[0] = vmlal_s16(acc.val[0], vget_low_s16(pixel), vget_low_s16(tap));
                acc.val[1] = vmlal_high_s16(acc.val[1], pixel, tap);
            }
            for (int h = 0; h < 2; h++) {
                int32x4_t v = vqrdmulhq_s32(acc.val[h], vld1q_s32(multipliers + c + 4 * h));
                v = vqaddq_s32(v, vshrq_n_s32(v, 31));
                acc.val[h] = vrshlq_s32(v, vnegq_s32(vld1q_s32(shifts + c + 4 * h)));
            }
            int16x8_t y = vqmovn_high_s32(vqmovn_s32(acc.val[0]), acc.val[1]);
            y = vqaddq_s16(y, vdupq_n_s16(y_zero));
            vst1_s8(out + (row * cols + col) * channels + c, vqmovn_s16(y));
        }
    }"""
    feedback = exercises.check(with_c_body("depthwise_kernel", body))
    assert feedback.status == "passed", feedback


@needs_c
def test_a_wrong_c_signature_is_shown_beside_the_right_one():
    answer = nb.compile_c("void add_vectors(float *a, float *b, float *out) {}").add_vectors
    assert "add_vectors(const int32_t *a," in repr(exercises.check(answer))


def test_a_store_past_the_end_of_out_fails_a_right_answer():
    beyond = "neon.vst1q_s32(np.lib.stride_tricks.as_strided(out, (8,))[4:], va)"
    feedback = check("add_vectors", f"{LOAD}{ADD}\n{beyond}")
    assert feedback.status == "failed"
    assert "outside `out`" in repr(feedback)
