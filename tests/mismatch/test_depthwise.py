"""Faults are planted here with code of their own, not with the variants that are to find them."""

from itertools import combinations

import numpy as np
import pytest
from support import litert
from support.golden import golden_cases, golden_layer

import neonbook as nb
from neonbook.operators.quantisation import ROUNDINGS, split_multiplier
from neonbook.reference import depthwise as reference
from neonbook.reference.depthwise_recipe import recipe_of, runner
from neonbook.reference.depthwise_variants import run_with, variants

RNG = np.random.default_rng(0)
X = RNG.integers(-128, 128, (1, 40, 36, 21), np.int8)
LAYER = nb.DepthwiseConv2D(
    RNG.integers(-127, 128, (3, 3, 21)),
    RNG.integers(-2000, 9000, 21),
    input_quant=nb.Quant(0.03, -11),
    weight_scales=RNG.uniform(0.002, 0.03, 21),
    output_quant=nb.Quant(0.06, -40),
    stride=2,
    activation=(-3, 6),
)
OURS = LAYER(X)
OPTIONS = {
    "single": {"rounding": "single"},
    "double_up": {"rounding": "double_up"},
    "pad_wrong_side": {"padding": (1, 1, 0, 0)},
    "no_clamp": {"activation": None},
    "no_lower_clamp": {"activation": (-np.inf, 6)},
    "relu6": {"activation": "relu6"},
    "other_clamp": {"activation": (-1.5, 4.2)},
    "no_bias": {"bias": None},
    "no_input_zero_point": {"input_quant": nb.Quant(0.03, 0)},
    "no_output_zero_point": {"output_quant": nb.Quant(0.06, 0)},
    "first_scale": {"weight_scales": LAYER.weight_scales[0]},
    "largest_scale": {"weight_scales": LAYER.weight_scales.max()},
    "flipped": {"weights": LAYER.weights[::-1, ::-1]},
    "transposed": {"weights": LAYER.weights.swapaxes(0, 1)},
}


def found(theirs, layer=LAYER, x=X):
    return [set(cause.variants) for cause in nb.explain_mismatch(layer, x, theirs).causes]


def padded_with_zero(layer, x=X):
    return layer.replace(padding="valid")(np.pad(x, [(0, 0), (0, 1), (0, 1), (0, 0)]))


def nchw(array):
    return array.transpose(0, 3, 1, 2)


def test_equal_outputs_have_no_cause():
    mismatch = nb.explain_mismatch(LAYER, X, OURS.tolist())
    assert (mismatch.causes, mismatch.count, mismatch.first) == ([], 0, None)
    assert str(mismatch) == "All 7,560 values agree."


@pytest.mark.parametrize("name", OPTIONS)
def test_each_fault_is_named_with_options_that_reproduce_it(name):
    theirs = LAYER.replace(**OPTIONS[name])(X)
    mismatch = nb.explain_mismatch(LAYER, X, theirs)
    (cause,) = [cause for cause in mismatch.causes if cause.variants == (name,)]
    assert cause.options.keys() == OPTIONS[name].keys()
    np.testing.assert_array_equal(LAYER.replace(**cause.options)(X), theirs)
    assert "reproduces all 7,560 values" in str(mismatch)
    assert mismatch.first == tuple(np.argwhere(theirs != OURS)[0])


@pytest.mark.parametrize(
    "names",
    [
        pair
        for pair in combinations(OPTIONS, 2)
        if OPTIONS[pair[0]].keys() != OPTIONS[pair[1]].keys()
    ][::2],
    ids="+".join,
)
def test_pairs_of_faults(names):
    theirs = LAYER.replace(**OPTIONS[names[0]], **OPTIONS[names[1]])(X)
    causes = nb.explain_mismatch(LAYER, X, theirs).causes
    assert any(set(cause.variants) <= set(names) for cause in causes)


def test_padding_with_zero_alone_and_with_a_rounding():
    assert found(padded_with_zero(LAYER)) == [{"pad_with_zero"}]
    theirs = padded_with_zero(LAYER.replace(rounding="double_up"))
    (cause,) = nb.explain_mismatch(LAYER, X, theirs).causes
    assert (set(cause.variants), cause.options) == ({"pad_with_zero", "double_up"}, {})


def test_a_multiplier_derived_in_float32():
    layer = LAYER.replace(output_quant=nb.Quant(0.7, 0), activation=None)
    narrow = layer.replace(rescale=split_multiplier(layer.float_multipliers))
    # The two differ on about one sum in a million, so move a channel's bias onto such a sum.
    sums = np.arange(100_000)[:, None]
    ours, theirs = (
        reference.requantise(sums, a.multipliers, a.shifts, "double") for a in (layer, narrow)
    )
    total, channel = np.argwhere(ours != theirs)[0]
    bias = layer.bias + (total - reference.accumulators(layer, X)[0, 5, 5]) * (
        np.arange(21) == channel
    )
    assert {"float32_multiplier"} in found(narrow.replace(bias=bias)(X), layer.replace(bias=bias))


@pytest.mark.parametrize(
    ("theirs", "names"),
    [
        (nchw(OURS), {"nchw_output"}),
        (nchw(OURS).ravel(), {"nchw_output"}),
        (nchw(LAYER.replace(rounding="double_up")(X)), {"nchw_output", "double_up"}),
        (LAYER(X.reshape(nchw(X).shape).transpose(0, 2, 3, 1)), {"nchw_input"}),
        (LAYER(nchw(X).reshape(X.shape)), {"nchw_stored"}),
        (OURS.view(np.uint8), {"output_sign"}),
        (OURS.view(np.uint8).astype(float), {"output_sign"}),
        ((OURS.astype(int) + 128).astype(np.uint8), {"output_offset"}),
        (OURS[0], set()),
    ],
)
def test_layouts_and_types(theirs, names):
    assert found(theirs) == ([names] if names else [])


def test_dumps_that_are_both_channels_first_with_another_rounding():
    theirs = nchw(LAYER.replace(rounding="double_up")(X)).ravel()
    assert found(theirs, x=nchw(X).reshape(X.shape)) == [{"nchw", "double_up"}]


def test_int8_read_as_uint8():
    layer = LAYER.replace(input_quant=nb.Quant(0.03, 11), output_quant=nb.Quant(0.06, 40))
    unsigned = layer(X.view(np.uint8))
    assert found(unsigned.view(np.int8), layer) == [{"all_signs"}]
    assert found(unsigned, layer) == [{"output_sign", "all_signs"}]
    theirs = LAYER.replace(weights=LAYER.weights.view(np.uint8))(X)
    assert found(theirs) == [{"weight_sign"}]


@pytest.mark.parametrize(
    ("where", "words"),
    [
        (np.s_[..., 16:], "only in the channel tail (the last 5 of 21"),
        (np.s_[..., 20:], "only in the channel tail (the last 1 of 21"),
        (np.s_[..., :16], "only in the vector body"),
        (np.s_[:, (np.arange(20) == 19)[:, None] | (np.arange(18) == 17)], "only in the border"),
    ],
)
@pytest.mark.parametrize("elsewhere", [{}, {"rounding": "double_up"}], ids=str)
def test_a_confined_fault(where, words, elsewhere):
    layer = LAYER.replace(**elsewhere)
    theirs = layer(X)
    theirs[where] = layer.replace(bias=None)(X)[where]
    cause = nb.explain_mismatch(LAYER, X, theirs).causes[0]
    assert f"a dropped bias, {words}" in cause.description
    assert not cause.options


@pytest.mark.parametrize("where", [np.s_[..., 16:], np.s_[..., :16]])
def test_a_wrong_clamp_in_one_part_alone(where):
    theirs = OURS.copy()
    theirs[where] = np.minimum(OURS[where], 33)
    (cause,) = nb.explain_mismatch(LAYER, X, theirs).causes
    assert "a wrong clamp: codes from -90 to 33, not -90 to 60, only in the" in cause.description


def test_a_rounding_for_the_body_another_for_the_tail_and_a_second_fault():
    theirs = padded_with_zero(LAYER.replace(rounding="double_up"))
    theirs[..., 16:] = padded_with_zero(LAYER)[..., 16:]
    assert found(theirs, LAYER.replace(rounding="float")) == [
        {"double_up", "double", "pad_with_zero"}
    ]


def test_variants_that_the_data_cannot_tell_apart_are_all_named():
    layer = LAYER.replace(activation="relu", rounding="float")  # which hides negative ties
    mismatch = nb.explain_mismatch(layer, X, layer.replace(rounding="double")(X))
    assert [cause.options for cause in mismatch.causes] == [{"rounding": r} for r in ROUNDINGS[:2]]
    assert "cannot tell them apart" in str(mismatch)


@pytest.mark.parametrize("share", [1e-4, 1e-2, 1])
@pytest.mark.parametrize("options", [{}, {"rounding": "single"}, {"bias": None}], ids=str)
def test_noise_names_nothing(share, options):
    rng, theirs = np.random.default_rng(1), LAYER.replace(**options)(X)
    places = rng.choice(theirs.size, max(1, int(share * theirs.size)), replace=False)
    theirs.ravel()[places] += rng.choice(np.int8([-1, 1]), places.size)
    mismatch = nb.explain_mismatch(LAYER, X, theirs)
    assert mismatch.causes == []
    assert "Found no cause" in str(mismatch)
    assert "reproduces" not in str(mismatch)
    assert options or "do not cluster" in str(mismatch)


@pytest.mark.parametrize(
    ("where", "words"),
    [
        (np.s_[..., 16:], "All of them lie in the channel tail"),
        (np.s_[..., 3], "All of them lie in channel 3"),
        (np.s_[:, 4:7], "All of them lie in rows 4 to 6"),
    ],
)
def test_unexplained_errors_are_located(where, words):
    theirs = OURS.copy()
    theirs[where] = np.random.default_rng(2).integers(-128, 128, theirs[where].shape)
    mismatch = nb.explain_mismatch(LAYER, X, theirs)
    assert not mismatch.causes
    assert words in str(mismatch)


@pytest.mark.parametrize(
    ("kernels", "names"), [("built-in", {"double_up"}), ("xnnpack", {"float"})]
)
def test_literts_outputs(tmp_path, kernels, names):
    rng = np.random.default_rng(0)
    data = litert.pack(litert.depthwise_model(rng, (1, 60, 60, 21)))
    (tmp_path / "m.tflite").write_bytes(data)
    (layer,) = nb.load_depthwise_layers(tmp_path / "m.tflite")
    x = litert.random_input(rng, layer)
    causes = nb.explain_mismatch(layer, x, litert.run(data, x, kernels)).causes
    (cause,) = [cause for cause in causes if set(cause.variants) == names]
    assert ("vector body" in str(cause)) == (kernels == "built-in")


def test_the_compute_librarys_outputs():
    quirks = {"relu6_no_floor": "no_lower_clamp"}
    for case in golden_cases("depthwise"):
        layer = golden_layer(case)
        names = ["original_multiplier", *(quirks[q] for q in case["quirks"] if q in quirks)]
        if case["route"] == "ctor":  # the others were handed their multipliers
            np.testing.assert_array_equal(run_with(layer, case["x"], *names), case["expected"])
        mismatch = nb.explain_mismatch(layer, case["x"], case["expected"])
        assert mismatch.causes or not mismatch.count


@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_no_variant_is_the_reference_and_a_sample_is_the_whole(rounding):
    layer = LAYER.replace(
        rounding=rounding, depth_multiplier=3, dilation=(1, 2), weight_zero_point=3
    )
    x = X[:, :9, :8, :7].repeat(2, 0)
    base = recipe_of(layer, x)
    whole = runner(base, x)
    np.testing.assert_array_equal(whole(()), reference.depthwise(layer, x), strict=True)
    sample = runner(base, x, np.unravel_index(np.arange(whole(()).size), whole(()).shape))
    for variant in variants(layer, x):
        np.testing.assert_array_equal(sample((variant,)), whole((variant,)).ravel())


@pytest.mark.parametrize(
    ("arguments", "error", "words"),
    [
        (([LAYER], X, OURS), TypeError, "layer must be one"),
        ((LAYER, X / 2, OURS), TypeError, "x must be uint8 or int8"),
        ((LAYER, X[:0], OURS[:0]), ValueError, "too small"),
        ((LAYER, X, OURS[:, 1:]), ValueError, "theirs has the shape"),
        ((LAYER, X, OURS / 3), ValueError, "not real numbers"),
        ((LAYER, X, "y.npy"), TypeError, "theirs must be an array"),
        ((LAYER, X, []), ValueError, "theirs is empty"),
    ],
)
def test_bad_arguments(arguments, error, words):
    with pytest.raises(error, match=words):
        nb.explain_mismatch(*arguments)
