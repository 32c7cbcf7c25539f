"""A Python kernel, printed as C, compiled and run, gives the same bytes."""

import inspect

import numpy as np
import pytest

from neonbook import neon
from neonbook.arm import compile_c, to_c

ORDER = np.array([15, 3, 200, 1] * 4, np.uint8)
ELSEWHERE = np.zeros(4, np.int32)


def transpose(a, out):
    rows = [neon.vld1q_f32(a[i]) for i in range(4)]
    even, odd = neon.vzipq_f32(rows[0], rows[2]), neon.vzipq_f32(rows[1], rows[3])
    for half in range(2):
        first, second = neon.vzipq_f32(even.val[half], odd.val[half]).val
        neon.vst1q_f32(out[2 * half], first)
        neon.vst1q_f32(out[2 * half + 1], second)


def requantise(acc, multiplier, out, count):
    for i in range(0, count, 4):
        long = neon.vqrdmulhq_n_s32(neon.vld1q_s32(acc[i:]), multiplier)
        neon.vst1_s16(out[i:], neon.vqrshrn_n_s32(long, 3))


def swap_channels(rgb):
    pixels = neon.vld3_u8(rgb)
    neon.vst3_u8(rgb[24:], pixels)
    neon.vst3_u8(rgb, [pixels.val[2], pixels.val[1], neon.vdup_n_u8(255)])


def swap_halves(a):
    neon.vst1_u8(*(a[8:], neon.vld1_u8(a), neon.vst1_u8(a, neon.vld1_u8(a[8:])))[:2])


def tables(a):
    scratch = np.zeros(32, np.uint8)
    neon.vst1q_u8(scratch[3:], neon.vqtbl1q_u8(neon.vld1q_u8(a), neon.vld1q_u8(ORDER)))
    return neon.vaddq_u8(neon.vld1q_u8(scratch), neon.uint8x16_t(range(16)))


def double(a):
    total = neon.vaddlvq_u8(neon.vld1q_u8(a.view(np.uint8)[1:]))
    return neon.vgetq_lane_u32(neon.vdupq_n_u32(total), 1)


def constants(halves, wide):
    v = neon.vfmaq_f16(neon.vdupq_n_f16(0.1), neon.vld1q_f16(halves), neon.vdupq_n_f16(-3))
    neon.vst1q_f16(halves, neon.vminq_f16(v, neon.vdupq_n_f16(np.inf)))
    top = neon.vreinterpretq_s64_u64(neon.vdupq_n_u64(2**64 - 2))
    neon.vst1q_s64(wide, neon.veorq_s64(top, neon.vdupq_n_s64(-(2**63))))


def registers(a, b):
    return neon.vsubq_s16(a, b), neon.vextq_s16(b, a, 3)


def make(shape, dtype, rng):
    return rng.uniform(0, 250, shape).astype(dtype)


CASES = {
    transpose: lambda rng: [make((4, 4), "f4", rng), make((4, 4), "f4", rng)],
    requantise: lambda rng: [make(8, "i4", rng), rng.integers(2**31), make(9, "i2", rng), 8],
    swap_channels: lambda rng: [make(48, "u1", rng)],
    swap_halves: lambda rng: [make(16, "u1", rng)],
    tables: lambda rng: [make(16, "u1", rng)],
    double: lambda rng: [make(5, "f4", rng)],
    constants: lambda rng: [make(8, "f2", rng), make(2, "i8", rng)],
    registers: lambda rng: [neon.int16x8_t(make(8, "i2", rng)) for _ in "ab"],
}


@pytest.mark.parametrize("kernel", CASES)
def test_the_c_gives_the_same_on_other_values(kernel):
    example, untouched = (CASES[kernel](np.random.default_rng(0)) for _ in range(2))
    module = compile_c(to_c(kernel, *example))
    assert module.warnings == ""
    np.testing.assert_equal(example, untouched)

    (compiled,) = (module[name] for name in module)
    ours, theirs = (CASES[kernel](np.random.default_rng(1)) for _ in range(2))
    result = compiled(*theirs[: len(inspect.signature(compiled).parameters)])
    assert np.array_equal(result, np.asarray(kernel(*ours)))
    np.testing.assert_equal(theirs, ours)


def test_it_keeps_names_and_says_what_is_fixed():
    text = to_c(requantise, *CASES[requantise](np.random.default_rng(0)))
    assert "// Fixed at the values given: count." in text
    assert "void requantise(const int32_t *acc, int32_t multiplier, int16_t *out)" in text
    assert "vqrdmulhq_n_s32(vld1q_s32(acc + 4), multiplier);" in text


def test_a_new_array_that_is_returned_becomes_a_parameter():
    def negated(a):
        out = np.empty(4, np.int32)
        neon.vst1q_s32(out, neon.vnegq_s32(neon.vld1q_s32(a)))
        return out

    a, out = np.arange(4, dtype=np.int32), np.zeros(4, np.int32)
    compile_c(to_c(negated, a)).negated(a + 1, out)
    assert out.tolist() == [-1, -2, -3, -4]


def through_numpy(a):
    neon.vst1q_s32(a, neon.vld1q_s32(a + 1))


def through_python(a):
    neon.vst1q_s32(a, neon.vdupq_n_s32(neon.vgetq_lane_s32(neon.vld1q_s32(a), 0) // 2))


def branches(a):
    v = neon.vld1q_s32(a)
    neon.vst1q_s32(a, neon.vnegq_s32(v) if a[0] < 0 else v)


def numpy_tail(a):
    neon.vst1q_s32(a, neon.vnegq_s32(neon.vld1q_s32(a)))
    a[4] = -a[4]


def to_a_global(a):
    neon.vst1q_s32(ELSEWHERE, neon.vld1q_s32(a))


@pytest.mark.parametrize(
    "kernel", [through_numpy, through_python, branches, numpy_tail, to_a_global, np.sum]
)
def test_work_outside_the_intrinsics_is_refused(kernel):
    with pytest.raises(ValueError, match=r"not straight-line|cannot be written as C"):
        to_c(kernel, np.zeros(5, np.int32))


def test_only_a_python_function_can_be_printed():
    for wrong in (3, compile_c("void f(void) {}").f):
        with pytest.raises(TypeError, match="function must be"):
            to_c(wrong)
    with pytest.raises(TypeError, match="a holds several arrays"):
        to_c(branches, [ELSEWHERE])
