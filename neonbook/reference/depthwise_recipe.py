"""The depthwise reference with every choice open, so that a variant can change any of them."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from neonbook.operators.quantisation import round_half_away
from neonbook.operators.window import Pair
from neonbook.reference import depthwise as reference
from neonbook.reference.depthwise import Integers, requantise, requantise_float, shift_ties_up
from neonbook.reference.variant import Index, Runner, Variant, Variants, apply


class Recipe(NamedTuple):
    # Up to the accumulator.
    read_as: np.dtype  # how the input's bytes are taken
    input_zero_point: int
    pad_code: int | None  # None for the input zero point
    padding: tuple[int, int, int, int]
    stride: Pair
    dilation: Pair
    sources: Integers  # the input channel of each output channel
    weights: Integers  # less their zero point
    bias: np.ndarray
    accumulator: type
    # From there to an output code.
    weight_scales: np.ndarray
    multipliers: np.ndarray
    shifts: np.ndarray
    float_multipliers: np.ndarray
    rounding: str  # a key of RULES
    left_shift_wraps: bool
    output_zero_point: int
    # The clamp.
    saturated_to: np.dtype
    bounds: Pair  # within that type's range, unless there is no saturation
    stored_as: np.dtype


class Scaling(NamedTuple):
    """What a rounding rule works on."""

    acc: Integers
    multiplier: Integers
    shift: Integers
    float_multiplier: np.ndarray
    zero_point: int

    def product(self) -> np.ndarray:
        return (self.acc.astype(np.float32) * self.float_multiplier).clip(-(2.0**31), 2.0**31)

    def unsigned(self, shift: Callable[[Integers, Integers], Integers]) -> Integers:
        """Shift the exact product's magnitude, so that both signs behave alike."""
        return np.sign(self.acc) * shift(np.abs(self.acc) * self.multiplier, 31 + self.shift)


def _high_half_then_truncate(s: Scaling) -> Integers:
    return requantise(s.acc, s.multiplier, np.minimum(s.shift, 0), "double") >> s.shift.clip(0)


# The layer's own four rules, then those that only other people's kernels have.
RULES: dict[str, tuple[str, Callable[[Scaling], np.ndarray]]] = {
    "double": (
        'rounding "double" (vqrdmulh, then a shift with ties away from zero)',
        lambda s: requantise(*s[:3], "double"),
    ),
    "double_up": (
        'rounding "double_up" (vqrdmulh, then a bare vrshl, whose ties go up)',
        lambda s: requantise(*s[:3], "double_up"),
    ),
    "single": (
        'rounding "single" (one 64-bit product and one shift, ties going up)',
        lambda s: requantise(*s[:3], "single"),
    ),
    "float": (
        'rounding "float" (a float32 product, ties going to even)',
        lambda s: requantise_float(s.acc, s.float_multiplier),
    ),
    "single_away": (
        "one rounding of the exact product, ties going away from zero",
        lambda s: s.unsigned(shift_ties_up),
    ),
    "float_away": (
        "a float32 product, ties going away from zero (roundf)",
        lambda s: round_half_away(s.product()),
    ),
    "float_offset_first": (
        "a float32 product, with the zero point added before it is rounded",
        lambda s: np.rint(s.product() + np.float32(s.zero_point)) - s.zero_point,
    ),
    "truncate": ("no rounding: truncation toward zero", lambda s: s.unsigned(np.right_shift)),
    "float_truncate": ("a float32 product, cast without rounding", lambda s: np.trunc(s.product())),
    "floor": (
        "no rounding: a plain shift of the 64-bit product",
        lambda s: (s.acc * s.multiplier) >> (31 + s.shift),
    ),
    "plain_shift": ("vqrdmulh, then a shift that does not round", _high_half_then_truncate),
}


def recipe_of(layer: Any, x: np.ndarray) -> Recipe:
    """Give the choices that the layer itself makes for `x`."""
    return Recipe(
        read_as=x.dtype,
        input_zero_point=layer.input_quant.zero_point,
        pad_code=None,
        padding=layer.placement(*x.shape[-3:-1]).padding,
        stride=layer.stride,
        dilation=layer.dilation,
        sources=np.arange(layer.channels) // layer.depth_multiplier,
        weights=layer.centred_weights(),
        bias=layer.bias,
        accumulator=np.int32,
        weight_scales=layer.weight_scales,
        multipliers=layer.multipliers,
        shifts=layer.shifts,
        float_multipliers=layer.float_multipliers,
        rounding=layer.rounding,
        left_shift_wraps=False,
        output_zero_point=layer.output_quant.zero_point,
        saturated_to=x.dtype,
        bounds=layer.clamp(x.dtype),
        stored_as=x.dtype,
    )


def runner(recipe: Recipe, x: np.ndarray, at: Index | None = None) -> Runner:
    """Give a function from variants to the output: all of it, or the values `at` an NHWC index.

    Calls share whichever stages their variants leave alone.
    """
    kept = 2 if at is None else None
    channel = slice(None) if at is None else at[-1]

    @cache
    def first_field(variant: Variant) -> int:
        return min(map(Recipe._fields.index, variant.changes(recipe)))

    def up_to(field: str, variants: Variants) -> Variants:
        last = Recipe._fields.index(field)
        return tuple(variant for variant in variants if first_field(variant) <= last)

    @lru_cache(kept)
    def accumulators(variants: Variants) -> Integers:
        return _accumulators(apply(recipe, variants), x, at)

    @lru_cache(kept)
    def unclamped(variants: Variants) -> Integers:
        acc = accumulators(up_to("accumulator", variants))
        return _unclamped(apply(recipe, variants), acc, channel)

    def run(variants: Variants) -> np.ndarray:
        codes, final = unclamped(up_to("output_zero_point", variants)), apply(recipe, variants)
        low, high = final.bounds
        return np.minimum(np.maximum(codes, low), high).astype(final.stored_as)

    return run


def _accumulators(recipe: Recipe, x: np.ndarray, at: Index | None) -> Integers:
    x, zero_point = x.view(recipe.read_as), recipe.input_zero_point
    pad = 0 if recipe.pad_code is None else recipe.pad_code - zero_point
    if at is None:
        centred = x.take(recipe.sources, -1).astype(np.int64) - zero_point
        padded = reference.pad(centred, recipe.padding, pad)
        sums = reference.accumulate(padded, recipe.weights, recipe.stride, recipe.dilation)
        return (sums + recipe.bias).astype(recipe.accumulator).astype(np.int64)
    image, *position, channel = at
    taps = np.indices(recipe.weights.shape[:2], sparse=True)
    rows, cols = (
        position[i] * recipe.stride[i] - recipe.padding[i] + taps[i][..., None] * recipe.dilation[i]
        for i in (0, 1)
    )
    near_rows, near_cols = rows.clip(0, x.shape[1] - 1), cols.clip(0, x.shape[2] - 1)
    centred = x[image, near_rows, near_cols, recipe.sources[channel]].astype(np.int64) - zero_point
    windows = np.where((rows == near_rows) & (cols == near_cols), centred, pad)
    sums = (windows * recipe.weights[..., channel]).sum((0, 1))
    return (sums + recipe.bias[channel]).astype(recipe.accumulator).astype(np.int64)


def _unclamped(recipe: Recipe, acc: Integers, channel: Any) -> Integers:
    multiplier, shift = (a[channel].astype(np.int64) for a in (recipe.multipliers, recipe.shifts))
    if recipe.left_shift_wraps and not recipe.rounding.startswith("float"):
        acc, shift = reference.wrap(acc << (-shift).clip(0)), shift.clip(0)
    zero_point = recipe.output_zero_point
    scaling = Scaling(acc, multiplier, shift, recipe.float_multipliers[channel], zero_point)
    return RULES[recipe.rounding][1](scaling).astype(np.int64, copy=False) + zero_point
