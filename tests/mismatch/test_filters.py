import cv2
import numpy as np
import pytest
from support.golden import golden_cases

import neonbook as nb

RNG = np.random.default_rng(0)
IMAGE = RNG.integers(0, 256, (30, 37), np.uint8)
KERNEL = np.array([[1, 2, 3, 0, -1], [4, 5, -6, 1, 1], [0, 1, 2, 1, 2]])  # which sums to 16


def found(theirs, image=IMAGE, kernel=KERNEL, **options):
    causes = nb.explain_filter_mismatch(image, kernel, theirs, **options).causes
    return [set(cause.variants) for cause in causes]


@pytest.mark.parametrize("image", [IMAGE, RNG.integers(0, 256, (20, 19, 3), np.uint8)])
@pytest.mark.parametrize(
    ("border", "names"),
    [
        (cv2.BORDER_REPLICATE, set()),
        (cv2.BORDER_DEFAULT, {"reflect101"}),
        (cv2.BORDER_REFLECT, {"symmetric"}),
        (cv2.BORDER_CONSTANT, {"constant_0"}),
    ],
)
def test_opencv_rounds_and_has_borders_of_its_own(image, border, names):
    theirs = cv2.filter2D(image, -1, KERNEL / 16, borderType=border)
    assert found(theirs, image) == [{"round_even"} | names]


@pytest.mark.parametrize(
    "changes",
    [
        {"kernel": KERNEL[::-1, ::-1]},
        {"border": "constant", "border_value": 77},
        {"kernel": KERNEL[:, ::-1], "border": "reflect101"},
        {"scale": 1},
    ],
)
def test_options_reproduce_the_output(changes):
    theirs = nb.filter2d(IMAGE, **{"kernel": KERNEL} | changes)
    (cause,) = nb.explain_filter_mismatch(IMAGE, KERNEL, theirs).causes
    np.testing.assert_equal(cause.options, changes)


def test_rounding_in_the_tail_alone_and_wrapping():
    sums = nb.filter2d(IMAGE, KERNEL, scale=1, dtype=np.int16)
    theirs = nb.filter2d(IMAGE, KERNEL)
    theirs[:, 32:] = ((sums[:, 32:] + 8) // 16).clip(0, 255)
    causes = nb.explain_filter_mismatch(IMAGE, KERNEL, theirs).causes
    assert "only in the column tail (the last 5 of 37" in causes[0].description
    assert {"wraps"} in found(sums.astype(np.uint8), scale=1)
    inner = sums[1:-1, 2:-2] >> 4
    assert found(inner, border="undefined", dtype=np.int16) == [{"floor"}]


@pytest.mark.parametrize("quirk", ["float_reciprocal", "false_separable"])
def test_the_compute_librarys_outputs(quirk):
    cases = [c for c in golden_cases("convolve") if c["quirks"] == [quirk] and c["n_diff_exact"]]
    assert cases
    for case in cases:
        top, bottom, left, right = case["valid"]
        theirs = case["expected"][top:bottom, left:right]
        options = {"scale": case["scale"], "border": case["border"], "dtype": case["out"]}
        names = found(theirs, case["x"], case["kernel"], border_value=case["constant"], **options)
        assert {quirk} in names


def test_agreement_noise_and_bad_shapes():
    theirs = nb.filter2d(IMAGE, KERNEL)
    assert "agree" in str(nb.explain_filter_mismatch(IMAGE, KERNEL, theirs))
    theirs[RNG.random(theirs.shape) < 0.01] ^= 1
    assert found(theirs) == []
    assert found([[100]], np.uint8([[9]]), np.ones((3, 3))) == []  # some constant border gives that
    with pytest.raises(ValueError, match='border="undefined"'):
        found(theirs[1:-1, 2:-2])
    with pytest.raises(ValueError, match="theirs must hold whole numbers"):
        found(theirs / 7)
