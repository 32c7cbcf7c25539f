import pytest

from neonbook.lanes.search import nearest_names, search
from neonbook_ext.bindings.table import INTRINSICS


@pytest.mark.parametrize(
    "query, best",
    [
        ("vqrdmulhq_s32", "vqrdmulhq_s32"),
        (" VADDQ_F32( ", "vaddq_f32"),
        ("vadd_s8", "vadd_s8"),
        ("zip u16", "vzipq_u16"),
        ("add two float32 vectors", "vaddq_f32"),
        ("saturating addition int16x8_t", "vqaddq_s16"),
        ("multiplication f32", "vmulq_f32"),
        ("fused multiply-add f32", "vfmaq_f32"),
        ("table lookup uint8x16x4_t", "vqtbl4q_u8"),
        ("division f32", "vdivq_f32"),
        ("dot product unsigned", "vdotq_u32"),
        ("popcount unsigned bytes", "vcntq_u8"),
        ("horizontal sum f32", "vaddvq_f32"),
        ("deinterleave 3 channels u8", "vld3q_u8"),
        ("sqrdmulh int32x4_t", "vqrdmulhq_s32"),
    ],
)
def test_the_best_match_comes_first(query, best):
    assert search(query)[0].name == best


def test_a_type_finds_just_the_intrinsics_that_use_it():
    using = {
        name
        for name, it in INTRINSICS.items()
        if " int16x8_t " in f" {it.signature}".replace("(", " ")
    }
    assert {it.name for it in search("int16x8_t")} == using


def test_a_feature_finds_its_intrinsics():
    assert {it.feature for it in search("i8mm")} == {"i8mm"}


def test_no_words_find_everything_and_a_slip_finds_near_names():
    assert len(search(" ")) == len(INTRINSICS)
    assert search("vqrdmullhq_s32") == []
    assert nearest_names("vqrdmullhq_s32")[0] == "vqrdmulhq_s32"
