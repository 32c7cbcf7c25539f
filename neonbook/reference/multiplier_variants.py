"""The ways in which kernels get from three scales to a multiplier and a shift."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from neonbook.operators.quantisation import MAX_SHIFT, round_half_away, split_multiplier
from neonbook.reference.depthwise_recipe import Recipe
from neonbook.reference.variant import Variant, setting

Split = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
_FLUSHED = np.float32(1e-5)  # Compute Library 20.08 takes a multiplier up to this for zero


def _original_split(real: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Compute Library 20.08 rounds the exponent, so its fraction lies in 0.35..0.71, not 0.5..1."""
    kept = (real > _FLUSHED) & (real != 1)
    shifts = round_half_away(-1 - np.log2(np.where(kept, real, 0.5))).clip(-MAX_SHIFT)
    return (real * kept * 2 ** (31 + shifts)).astype(np.int32), shifts.astype(np.int32)


def scale_variants(layer: Any, base: Recipe) -> Iterator[Variant]:
    x, y = np.float32(layer.input_quant.scale), np.float32(layer.output_quant.scale)
    scales = base.weight_scales

    def exact(w: np.ndarray) -> np.ndarray:
        return w.astype(np.float64) * float(x) / float(y)

    def narrow(w: np.ndarray) -> np.ndarray:
        return x * w / y

    def derived(
        formula: Callable, w: np.ndarray, split: Split = split_multiplier
    ) -> dict[str, Any]:
        with np.errstate(all="ignore"):
            real = np.nan_to_num(formula(w)).clip(0, 2.0**30)
        multipliers, shifts = split(real)
        as_float = np.where(multipliers, real, 0).astype(np.float32)
        return {"multipliers": multipliers, "shifts": shifts, "float_multipliers": as_float}

    picks = {"first": scales[0], "last": scales[-1], "largest": scales.max()}
    picks |= {"smallest": scales.min(), "mean": scales.mean()}
    for which, scale in picks.items() if len(set(scales)) > 1 else ():
        w = np.full_like(scales, scale)
        fields = derived(exact, w) | {"float_multipliers": derived(narrow, w)["float_multipliers"]}
        description = f"a per-tensor scale: the {which} weight scale, for every channel"
        options = {"weight_scales": float(scale)} | ({"rescale": None} if layer.rescale else {})
        changes = setting(weight_scales=w, **fields)
        yield Variant(f"{which}_scale", "scales", description, changes, options)

    def variant(name: str, how: str, formula: Callable, split: Split = split_multiplier) -> Variant:
        usual = derived(formula, scales, split)

        def changes(recipe: Recipe) -> dict[str, Any]:
            w = recipe.weight_scales
            return usual if w is scales else derived(formula, w, split)

        options = {"rescale": (usual["multipliers"], usual["shifts"])}
        return Variant(name, "multiplier", f"a multiplier {how}", changes, options)

    yield variant("float64_multiplier", "derived in float64", exact)
    yield variant("float32_multiplier", "derived in float32", narrow)
    how = "with input scale × weight scale in float32, and the division in float64"
    yield variant("float32_product", how, lambda w: (x * w).astype(np.float64) / float(y))
    how = "derived in float32, as weight scale × (input scale / output scale)"
    yield variant("float32_ratio", how, lambda w: w * (x / y))
    how = "derived in float64, but kept as float32"
    yield variant("narrowed_multiplier", how, lambda w: exact(w).astype(np.float32))
    how = "derived in float32 with a rounded exponent, as in Compute Library 20.08"
    yield variant("original_multiplier", how, narrow, _original_split)
    how = "of 1e-5 or less flushed to 0"
    yield variant("tiny_multiplier_flushed", how, lambda w: exact(w) * (exact(w) > _FLUSHED))
    how = "of exactly 1 turned into 0"
    yield variant("multiplier_one_is_zero", how, lambda w: exact(w) * (exact(w) != 1))
    how = "half the right size, as from a shift one too far"
    yield variant("halved_multiplier", how, lambda w: exact(w) / 2)
    how = "twice the right size, as from a shift one short"
    yield variant("doubled_multiplier", how, lambda w: exact(w) * 2)
