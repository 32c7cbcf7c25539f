"""The ways in which depthwise kernels depart from the reference, each modelled once."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neonbook.operators.activations import activation_bounds
from neonbook.operators.quantisation import ROUNDINGS, Quant, clamp_codes
from neonbook.reference.depthwise_recipe import RULES, Recipe, recipe_of, runner
from neonbook.reference.multiplier_variants import scale_variants
from neonbook.reference.variant import KERNEL_FLIPS, Variant, choose, setting

_NO_BOUNDS = (-(2**31), 2**31 - 1)


def run_with(layer: Any, x: ArrayLike, *names: str) -> np.ndarray:
    """Give what a kernel with the named variants would make of `x`.

    Examples
    --------
    >>> import neonbook as nb
    >>> layer = nb.DepthwiseConv2D(
    ...     [[[1]]], input_quant=nb.Quant(0.05, 100), weight_scales=1.0,
    ...     output_quant=nb.Quant(0.05, 100), activation="relu6",
    ... )
    >>> run_with(layer, np.uint8([[[80], [150], [250]]]), "no_lower_clamp").ravel()
    array([ 80, 150, 220], dtype=uint8)
    """
    x = np.asarray(x)
    layer(x)  # for its checks
    return runner(recipe_of(layer, x), x)(choose(variants(layer, x), names))


def variants(layer: Any, x: np.ndarray) -> list[Variant]:
    """List the variants for this layer and input, in the order in which they apply."""
    base = recipe_of(layer, x)
    kinds = (_roundings, scale_variants, _kernels, _signs, _zero_points, _paddings, _sums, _clamps)
    return [variant for kind in kinds for variant in kind(layer, base)]


def clamped_to(layer: Any, base: Recipe, fault: str, low: int, high: int) -> Variant:
    """Give the variant whose output is clamped to these codes."""
    activation = tuple(layer.output_quant.dequantise([low, high]).tolist())
    description = f"{fault}: codes from {low} to {high}, not {base.bounds[0]} to {base.bounds[1]}"
    changes = setting(bounds=(low, high))
    return Variant("other_clamp", "clamp", description, changes, {"activation": activation})


def other_sign(dtype: np.dtype) -> np.dtype:
    return np.dtype(np.uint8 if dtype == np.int8 else np.int8)


def _roundings(layer: Any, base: Recipe) -> Iterator[Variant]:
    for name, (description, _) in RULES.items():
        bounds = clamp_codes(layer.activation, layer.output_quant, base.stored_as, name)
        options = {"rounding": name} if name in ROUNDINGS else {}
        yield Variant(name, "rounding", description, setting(rounding=name, bounds=bounds), options)
    description = "a left shift that wraps rather than saturates"
    changes = setting(left_shift_wraps=bool(base.shifts.min() < 0))
    yield Variant("left_shift_wraps", "shift", description, changes)


def _kernels(layer: Any, base: Recipe) -> Iterator[Variant]:
    def moved(name: str, description: str, move: Callable) -> Iterator[Variant]:
        weights = move(layer.weights)
        if weights.shape == layer.weights.shape:
            changes = setting(weights=weights.astype(np.int64) - layer.weight_zero_point)
            yield Variant(name, "kernel", description, changes, {"weights": weights})

    for name, (description, flip) in KERNEL_FLIPS.items():
        yield from moved(name, description, flip)
    yield from moved(
        "weights_channels_first",
        "weights stored [KH, KW, C] but read as [C, KH, KW]",
        lambda w: w.reshape(-1, *w.shape[:2]).transpose(1, 2, 0),
    )
    yield from moved(
        "weights_from_channels_first",
        "weights stored [C, KH, KW] but read as [KH, KW, C]",
        lambda w: w.transpose(2, 0, 1).reshape(w.shape),
    )
    sources = np.arange(layer.channels) % (layer.channels // layer.depth_multiplier)
    description = "output channel k made from input channel k mod C, not k / depth multiplier"
    yield Variant("multiplier_order", "sources", description, setting(sources=sources))


def _signs(layer: Any, base: Recipe) -> Iterator[Variant]:
    other = other_sign(base.read_as)
    x_zero, y_zero = (
        np.array([base.input_zero_point, base.output_zero_point]).astype(other).tolist()
    )
    misread = f"{base.read_as} read as {other}"
    changes = setting(read_as=other)
    yield Variant("input_sign", "sign", f"{misread}, in the input", changes)
    changes = setting(read_as=other, input_zero_point=x_zero)
    yield Variant("offset_sign", "sign", f"{misread}, in the input and its zero point", changes)
    if x_zero != base.input_zero_point and any(base.padding):
        changes = setting(read_as=other, pad_code=x_zero)
        yield Variant("padded_sign", "sign", f"{misread}, in the input and its padding", changes)
    bounds = clamp_codes(
        layer.activation, Quant(layer.output_quant.scale, y_zero), other, base.rounding
    )
    zeros = {"input_zero_point": x_zero, "output_zero_point": y_zero}
    changes = setting(read_as=other, saturated_to=other, bounds=bounds, **zeros)
    yield Variant("all_signs", "sign", f"{misread}, in the input and the output", changes)

    kind, zero = layer.weights.dtype, layer.weight_zero_point
    yield Variant(
        "weight_sign",
        "weight sign",
        f"{kind} read as {other_sign(kind)}, in the weights",
        lambda r: {"weights": (r.weights + zero).astype(other_sign(kind)).astype(np.int64) - zero},
    )


def _zero_points(layer: Any, base: Recipe) -> Iterator[Variant]:
    step, zero = "input zero point", base.input_zero_point
    dropped = f"a dropped {step}"
    options = {"input_quant": Quant(layer.input_quant.scale, 0)}
    yield Variant("no_input_zero_point", step, dropped, setting(input_zero_point=0), options)
    if zero and any(base.padding):
        changes = setting(input_zero_point=0, pad_code=zero)
        yield Variant(
            "zero_point_only_pads", step, f"{dropped}, though the padding has it", changes
        )
    changes = setting(input_zero_point=-zero)
    yield Variant("input_zero_point_added", step, f"the {step} added, not subtracted", changes)

    yield Variant(
        "no_weight_zero_point",
        "weight zero point",
        "a dropped weight zero point",
        lambda recipe: {"weights": recipe.weights + layer.weight_zero_point},
        {"weight_zero_point": 0},
    )

    step, quant = "output zero point", Quant(layer.output_quant.scale, 0)
    dropped = f"a dropped {step}"
    bounds = clamp_codes(layer.activation, quant, base.stored_as, base.rounding)
    changes = setting(output_zero_point=0, bounds=bounds)
    yield Variant("no_output_zero_point", step, dropped, changes, {"output_quant": quant})
    changes = setting(output_zero_point=0)
    yield Variant("zero_point_only_clamps", step, f"{dropped}, though the clamp has it", changes)
    changes = setting(output_zero_point=-base.output_zero_point)
    yield Variant("output_zero_point_subtracted", step, f"the {step} subtracted", changes)


def _paddings(layer: Any, base: Recipe) -> Iterator[Variant]:
    description = f"padding with 0, not with the input zero point, {base.input_zero_point}"
    yield Variant("pad_with_zero", "pad value", description, setting(pad_code=0))
    top, left, bottom, right = base.padding
    for name, padding in {
        "pad_wrong_side": (bottom, right, top, left),
        "pad_rows_wrong_side": (bottom, left, top, right),
        "pad_columns_wrong_side": (top, right, bottom, left),
        "pad_all_after": (0, 0, top + bottom, left + right),
        "pad_all_before": (top + bottom, left + right, 0, 0),
    }.items():
        description = (
            f"padding on the wrong side: (top, left, bottom, right) is {padding}, "
            f"not {base.padding}"
        )
        yield Variant(name, "pad side", description, setting(padding=padding), {"padding": padding})


def _sums(layer: Any, base: Recipe) -> Iterator[Variant]:
    changes = setting(bias=np.zeros_like(base.bias))
    yield Variant("no_bias", "bias", "a dropped bias", changes, {"bias": None})
    description = "an accumulator of 16 bits, which wraps"
    yield Variant("int16_sums", "accumulator", description, setting(accumulator=np.int16))


def _clamps(layer: Any, base: Recipe) -> Iterator[Variant]:
    @cache
    def codes(activation: Any, zero_point: int, dtype: np.dtype, rounding: str) -> Any:
        quant = Quant(layer.output_quant.scale, max(zero_point, -128))
        return clamp_codes(activation, quant, dtype, rounding)

    def clamp(name: str, description: str, activation: Any) -> Variant:
        def changes(r: Recipe) -> dict[str, Any]:
            return {"bounds": codes(activation, r.output_zero_point, r.saturated_to, r.rounding)}

        return Variant(name, "clamp", description, changes, {"activation": activation})

    low, high = activation_bounds(layer.activation)
    yield clamp("no_clamp", "a missing clamp: no activation", None)
    yield clamp("no_lower_clamp", "a missing lower clamp", (-np.inf, high))
    yield clamp("no_upper_clamp", "a missing upper clamp", (low, np.inf))
    yield clamp("relu", "a wrong clamp: ReLU", "relu")
    yield clamp("relu6", "a wrong clamp: ReLU6", "relu6")
    bounds = codes(layer.activation, 0, base.saturated_to, base.rounding)
    variant = clamped_to(layer, base, "a clamp that leaves out the zero point", *bounds)
    yield replace(variant, name="clamp_without_zero_point")

    description = "no saturation: the result wraps round in 8 bits"
    yield Variant("wraps", "clamp", description, setting(bounds=_NO_BOUNDS))
    yield Variant("unwritten", "clamp", "an output left at 0", setting(bounds=(0, 0)))


def unsaturated() -> Variant:
    """Give the variant whose output does not fit a byte, and so is no ordinary kernel's."""
    changes = setting(bounds=_NO_BOUNDS, stored_as=np.dtype(np.int32))
    return Variant("wide", "clamp", "no saturation: the result is kept in a wider type", changes)
