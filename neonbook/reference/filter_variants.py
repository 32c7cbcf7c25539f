"""The ways in which image filters depart from the reference, each modelled once."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from neonbook.operators.arrays import Array
from neonbook.operators.filter_taps import default_scale
from neonbook.reference.filter_originals import taps_as_separated, times_reciprocal
from neonbook.reference.filters import divided, padded, saturated, window_sums
from neonbook.reference.variant import (
    KERNEL_FLIPS,
    Index,
    Runner,
    Variant,
    Variants,
    apply,
    setting,
)


class Recipe(NamedTuple):
    taps: Array
    border: str
    border_value: int
    accumulator: type
    scale: int
    divide: Callable[[Array, int], Array]
    narrow: Callable[[Array, Any], Array]
    dtype: np.dtype


def _nearest_even(sums: Array, scale: int) -> Array:
    return (2 * sums + scale - 1 + (sums // scale) % 2) // (2 * scale)


_DIVISIONS: dict[str, tuple[str, Callable[[Array, int], Array]]] = {
    "round_up": (
        "rounding to nearest, ties going up, rather than truncation",
        lambda sums, scale: (sums + scale // 2) // scale,
    ),
    "round_away": (
        "rounding to nearest, ties going away from zero, rather than truncation",
        lambda sums, scale: divided(sums + np.sign(sums) * (scale // 2), scale),
    ),
    "round_even": (
        "rounding to nearest, ties going to even, rather than truncation",
        _nearest_even,
    ),
    "floor": ("rounding down, as a shift does, rather than toward zero", np.floor_divide),
    "float_reciprocal": ("a truncated product with float32(1 / scale)", times_reciprocal),
}
_BORDERS = {
    "replicate": 'the border "replicate" (aa|abc)',
    "reflect101": 'the border "reflect101" (cb|abc)',
    "symmetric": "a reflected border that repeats the edge (ba|abc)",
    "wrap": "a border that wraps round (bc|abc)",
}
_ONLY_NUMPYS = ("symmetric", "wrap")


def recipe_of(
    kernel: ArrayLike,
    *,
    scale: int = 0,
    border: str = "replicate",
    border_value: int = 0,
    dtype: DTypeLike = np.uint8,
) -> Recipe:
    """Give the choices that `filter2d` makes under these options."""
    taps = np.asarray(kernel, np.int64)
    divisor, value = int(scale or default_scale(taps)), int(border_value)
    return Recipe(taps, border, value, np.int64, divisor, divided, saturated, np.dtype(dtype))


def variants(base: Recipe) -> list[Variant]:
    """List the variants for this filter."""
    return [*_divisions(base), *_kernels(base), *_borders(base), *_overflows()]


def constant_border(value: int) -> Variant:
    options = {"border": "constant", "border_value": value}
    description = f'the border "constant", of {value}'
    return Variant(f"constant_{value}", "border", description, setting(**options), options)


def _divisions(base: Recipe) -> Iterator[Variant]:
    if base.scale > 1:
        for name, (description, divide) in _DIVISIONS.items():
            yield Variant(name, "rounding", description, setting(divide=divide))
        yield Variant("unscaled", "scale", "no division", setting(scale=1), {"scale": 1})


def _kernels(base: Recipe) -> Iterator[Variant]:
    separated = ("a kernel wrongly taken as separable, its first row unchecked", taps_as_separated)
    for name, (description, move) in (KERNEL_FLIPS | {"false_separable": separated}).items():
        taps = move(base.taps)
        if taps.shape == base.taps.shape:
            yield Variant(name, "kernel", description, setting(taps=taps), {"kernel": taps})


def _borders(base: Recipe) -> Iterator[Variant]:
    if base.border == "undefined":
        return
    for name, description in _BORDERS.items():
        options = {} if name in _ONLY_NUMPYS else {"border": name}
        yield Variant(name, "border", description, setting(border=name), options)
    yield constant_border(0)


def _overflows() -> Iterator[Variant]:
    for kind in (np.int16, np.uint16):
        description = f"sums kept in {kind.__name__}, which wraps"
        yield Variant(f"{kind.__name__}_sums", "sums", description, setting(accumulator=kind))
    endings: dict[str, tuple[str, Callable[[Array, Any], Array]]] = {
        "wraps": ("no saturation: the result wraps round", lambda v, t: v.astype(int).astype(t)),
        "absolute": ("the absolute value of the result", lambda v, t: saturated(abs(v), t)),
        "unwritten": ("an output left at 0", lambda v, t: np.zeros(v.shape, t)),
    }
    for name, (description, narrow) in endings.items():
        yield Variant(name, "narrowing", description, setting(narrow=narrow))


def runner(recipe: Recipe, image: Array, at: Index | None = None) -> Runner:
    """Give a function from variants to the output of an ``[H, W, C]`` image.

    That is all of it, as ``[1, H, W, C]``, or the values `at` an index of that.
    """

    @lru_cache(1 if at is None else None)
    def sums(variants: Variants) -> Array:
        taps, border, value = apply(recipe, variants)[:3]
        rows, cols = (_sources(image.shape[i], taps.shape[i], border) for i in (0, 1))
        if at is None:
            pixels = np.where((rows[:, None] | cols)[..., None] < 0, value, image[rows][:, cols])
            return window_sums(pixels, taps)[None]
        down, across = np.indices(taps.shape, sparse=True)
        rows, cols = rows[at[1] + down[..., None]], cols[at[2] + across[..., None]]
        windows = np.where(rows | cols < 0, value, image[rows, cols, at[3]])
        return (windows * taps[..., None]).sum((0, 1))

    def run(variants: Variants) -> Array:
        wide = sums(tuple(v for v in variants if v.step in ("kernel", "border")))
        r = apply(recipe, variants)
        return r.narrow(r.divide(wide.astype(r.accumulator).astype(np.int64), r.scale), r.dtype)

    return run


def _sources(size: int, taps: int, border: Any) -> Array:
    """Give the image's row or column for each of the padded image's; -1 for a constant."""
    if border in _ONLY_NUMPYS:
        return np.pad(np.arange(size), taps // 2, border)
    return padded(np.arange(size), (taps,), border, -1)
