"""The intrinsics as a reader calls them."""

import ast
import inspect
import pickle

import numpy as np
import pytest
from support.layouts import read_only

from neonbook import neon
from neonbook_ext.bindings.generate import type_stubs
from neonbook_ext.bindings.table import INTRINSICS

INTS = neon.int32x4_t([1, 2, 3, 4])
BYTES = neon.uint8x16_t(range(16))


def ints(count=8):
    return np.arange(count, dtype=np.int32)


def test_a_slice_is_a_pointer_and_asarray_gives_the_lanes():
    v = neon.vld1q_s32(read_only(ints())[4:])
    low = np.asarray(neon.vzipq_s32(v, v).val[0])
    assert (low.dtype, low.tolist()) == (np.int32, [4, 4, 5, 5])


def test_a_store_touches_only_its_own_elements():
    memory = np.full(8, -1, np.int32)
    neon.vst1q_s32(memory[1:], INTS)
    neon.vst1q_lane_s32(memory[7:], INTS, 2)
    assert memory.tolist() == [-1, 1, 2, 3, 4, -1, -1, 3]


def test_an_unaligned_array_and_a_list_serve_for_loads():
    unaligned = np.frombuffer(b"\0" + ints().tobytes(), np.int32, offset=1)
    assert neon.vld1q_s32(unaligned[1:]) == neon.vld1q_s32([1, 2, 3, 4]) == INTS


def test_a_struct_can_be_changed_and_stored():
    pixels = np.arange(24, dtype=np.uint8)
    rgb = neon.vld3_u8(pixels)
    rgb.val[0], rgb.val[2] = rgb.val[2], rgb.val[0]
    neon.vst3_u8(pixels, rgb)
    assert pixels[:6].tolist() == [2, 1, 0, 5, 4, 3]
    assert neon.uint8x8x3_t(*rgb) == neon.uint8x8x3_t(rgb.val) == rgb


def test_a_register_does_not_share_memory():
    memory = ints()
    v = neon.vld1q_s32(memory)
    memory[:] = 0
    np.asarray(v)[:] = 9
    assert v.tolist() == [0, 1, 2, 3]


def test_numbers_go_in_and_come_out_exactly():
    assert neon.vgetq_lane_u64(neon.vdupq_n_u64(2**64 - 1), lane=np.int8(1)) == 2**64 - 1
    assert neon.uint64x2_t([1, 2**64 - 1]).tolist() == [1, 2**64 - 1]
    assert neon.vdupq_n_u8(np.int64(7)) == neon.vdupq_n_u8(7.0)
    signalling = np.array([0x7C01], np.uint16).view(np.float16)[0]
    assert np.asarray(neon.vdup_n_f16(signalling)).view(np.uint16).tolist() == [0x7C01] * 4


def test_arms_estimate_is_what_is_computed():
    assert neon.vrsqrteq_f16(neon.vdupq_n_f16(1)).data[:2] == (0x3BFC).to_bytes(2, "little")


def test_reprs_are_stable():
    assert repr(neon.float32x2_t([0.1, -np.inf])) == "float32x2_t([0.1, -inf])"
    assert repr(neon.vaddq_u8) == "<intrinsic uint8x16_t vaddq_u8(uint8x16_t a, uint8x16_t b)>"


@pytest.mark.parametrize(
    ("name", "args", "error", "message"),
    [
        ("vaddq_s32", (INTS, BYTES), TypeError, "b must be int32x4_t, not uint8x16_t.*_s32_u8"),
        ("vaddq_s32", (INTS, 1), TypeError, "vdupq_n_s32 makes"),
        ("vaddq_s32", (ints(4), INTS), TypeError, "vld1q_s32 loads"),
        ("vadd_s32", (INTS, INTS), TypeError, "vget_low_s32"),
        ("vnegq_s32", (neon.int32x4x2_t(),), TypeError, r"\.val\[i\]"),
        ("vaddq_s32", (INTS,), TypeError, "missing.*'b'.*int32x4_t vaddq_s32"),
        ("vst2q_s32", (ints(), [INTS, BYTES]), TypeError, r"holds \(int32x4_t, uint8x16_t\)"),
        ("vst2q_s32", (ints(), INTS), TypeError, "list of 2 registers"),
        ("vshrq_n_s32", (INTS, 0), ValueError, "n must be a whole number from 1 to 32, not 0"),
        ("vgetq_lane_s32", (INTS, 4), ValueError, "lane must be .* 0 to 3"),
        ("vgetq_lane_s32", (INTS, -1), ValueError, "lane must be"),
        ("vextq_s32", (INTS, INTS, 1.0), TypeError, "n must be"),
        ("vextq_s32", (INTS, INTS, True), TypeError, "n must be"),
        ("vdupq_n_u8", (256,), ValueError, "0 to 255"),
        ("vdupq_n_s64", (2**70,), ValueError, "must be from"),
        ("vdupq_n_u8", (0.5,), ValueError, "whole numbers"),
        ("vdupq_n_f16", (1e6,), ValueError, "too large for float16"),
        ("vdupq_n_u8", ("1",), TypeError, "one number"),
        ("vld1q_s32", (ints()[5:],), IndexError, "only 3 of the 4"),
        ("vld3q_s32", (ints(11),), ValueError, "only 11 of the 12"),
        ("vld1q_s32", (np.arange(4.0),), TypeError, "int32, not of float64"),
        ("vld1q_s32", (ints().astype(">i4"),), TypeError, "not of >i4"),
        ("vld1q_s32", (ints().reshape(2, 4),), ValueError, "one-dimensional"),
        ("vld1q_s32", (ints()[::2],), ValueError, "8 bytes apart"),
        ("vld1q_s32", (ints()[::-1],), ValueError, "-4 bytes apart"),
        ("vld1q_s32", (ints()[2],), TypeError, r"a\[i:\] points"),
        ("vst1q_s32", ([0] * 4, INTS), TypeError, "must be a NumPy array"),
        ("vst1q_s32", (read_only(ints()), INTS), ValueError, "read-only"),
        ("int32x4_t", ([1, 2, 3],), ValueError, "takes 4 numbers"),
        ("int32x4x2_t", ([INTS],), TypeError, "holds 2 of int32x4_t"),
    ],
)
def test_a_mistake_gets_a_clear_error(name, args, error, message):
    with pytest.raises(error, match=message):
        getattr(neon, name)(*args)


def test_a_refused_store_writes_nothing():
    memory = ints(7)
    with pytest.raises(IndexError):
        neon.vst2q_s32(memory, [INTS, INTS])
    assert memory.tolist() == list(range(7))


def test_operators_point_to_intrinsics():
    with pytest.raises(TypeError, match="vaddq_s32"):
        INTS + INTS
    with pytest.raises(TypeError, match="vsetq_lane_s32"):
        INTS[0] = 1


def test_a_missing_name_suggests_near_ones():
    with pytest.raises(AttributeError, match=r"no intrinsic 'vaddq_i32'.*vaddq_s32"):
        _ = neon.vaddq_i32
    with pytest.raises(ImportError, match="vaddq_s32"):
        from neonbook.neon import vaddq_i32  # noqa: F401


def test_the_module_can_be_explored():
    everything = {}
    exec("from neonbook.neon import *", everything)
    assert set(INTRINSICS) < set(dir(neon)) == set(everything) - {"__builtins__"}
    assert str(inspect.signature(neon.vextq_u8)) == "(a, b, n)"
    assert "n: 0 to 15" in inspect.getdoc(neon.vextq_u8)


def test_values_survive_pickling():
    add, v, pair = pickle.loads(pickle.dumps((neon.vaddq_s32, INTS, neon.vzipq_s32(INTS, INTS))))
    assert add(v, pair.val[1]).tolist() == [4, 5, 7, 8]


def test_the_stubs_declare_every_name_with_its_types():
    declared = {getattr(node, "name", None): node for node in ast.parse(type_stubs()).body}
    assert set(declared) - {None} == set(neon.__all__)
    assert ast.unparse(declared["vget_lane_f32"]).startswith(
        "def vget_lane_f32(a: float32x2_t, lane: SupportsIndex) -> float:"
    )
