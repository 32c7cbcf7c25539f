"""The diagnosis of a depthwise layer's output."""

import warnings
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neonbook.lanes.tiles import trace_tile
from neonbook.mismatch import regions
from neonbook.mismatch.readings import readings
from neonbook.mismatch.report import Cause, Mismatch, cause_of
from neonbook.mismatch.search import EVIDENCE, Search
from neonbook.operators.checks import as_array, shown, whole_numbers
from neonbook.operators.depthwise import DepthwiseConv2D
from neonbook.operators.integers import fits
from neonbook.operators.window import reach
from neonbook.reference.depthwise_recipe import Recipe, recipe_of, runner
from neonbook.reference.depthwise_variants import clamped_to, unsaturated, variants
from neonbook.reference.variant import Variant, distinct


def explain_mismatch(layer: DepthwiseConv2D, x: ArrayLike, theirs: ArrayLike) -> Mismatch:
    """Find the fault, or the pair of faults, that turns `layer(x)` into `theirs`.

    Parameters
    ----------
    layer : DepthwiseConv2D
    x : uint8 or int8, NHWC or HWC
    theirs : array_like of whole numbers
        Another kernel's output for `x`. It may be flat, channels first or of the other sign.

    Returns
    -------
    Mismatch
        Its `causes` each reproduce every value of `theirs`. It prints as a report.

    Examples
    --------
    >>> import numpy as np, neonbook as nb
    >>> rng = np.random.default_rng(0)
    >>> layer = nb.DepthwiseConv2D(
    ...     rng.integers(-9, 10, (3, 3, 8)), input_quant=nb.Quant(0.1, 0),
    ...     weight_scales=0.0625, output_quant=nb.Quant(0.1, 0),
    ... )
    >>> x = rng.integers(-99, 99, (12, 12, 8), np.int8)
    >>> theirs = layer.replace(rounding="double_up")(x)
    >>> [cause.options for cause in nb.explain_mismatch(layer, x, theirs).causes]
    [{'rounding': 'double_up'}]
    """
    if not isinstance(layer, DepthwiseConv2D):
        raise TypeError(
            f"layer must be one nb.DepthwiseConv2D, such as layers[0], not {shown(layer)}"
        )
    x = as_array("x", x)
    ours = layer(x)
    if not (x.size and ours.size):
        raise ValueError(f"x, of shape {x.shape}, is too small to give anything to compare")
    batch, expected = (np.ascontiguousarray(a.reshape(-1, *a.shape[-3:])) for a in (x, ours))
    ways = list(readings(batch, _codes(theirs), expected))
    places = _regions(layer, batch.shape, expected.shape)
    base = recipe_of(layer, batch)
    known = distinct(base, variants(layer, batch))
    searches = []
    for way in ways:
        wrong = way.theirs != expected
        tried = known + _suggested_clamps(layer, base, way.theirs, wrong, places)
        searches.append(Search(partial(runner, base, way.x), tried, places, way.theirs, wrong))

    def reproduces(wanted: np.ndarray, options: dict[str, Any]) -> bool:
        try:
            with warnings.catch_warnings(action="ignore"):
                return np.array_equal(layer.replace(**options)(batch), wanted)
        except ValueError:  # no layer may have these options, though a kernel can act as if it had
            return False

    causes: list[Cause] = []
    on_show = ways[0]
    for faults in range(3):  # the fewest that will do; a guessed reading counts as one
        found = [
            (way, findings)
            for way, search in zip(ways, searches, strict=True)
            if faults >= way.guessed
            for findings in search.find(faults - way.guessed)
        ]
        if found:
            causes = [
                cause_of(findings, partial(reproduces, way.theirs), way.faults)
                for way, findings in found
                if findings or way.faults
            ]
            on_show = next((way for way, _ in found if not way.guessed), on_show)
            break
    return Mismatch(
        ours,
        on_show.theirs.reshape(ours.shape).copy(),
        causes,
        expected.shape,
        places,
        lambda at: trace_tile(layer, batch.reshape(x.shape), at=at),
    )


def _codes(theirs: ArrayLike) -> np.ndarray:
    values = as_array("theirs", theirs)
    if not values.size:
        raise ValueError("theirs is empty; give the other kernel's whole output")
    if values.dtype in (np.int8, np.uint8):
        return values
    if values.dtype.kind == "f" and (values != np.rint(values)).any():
        raise ValueError(
            "theirs must hold the 8-bit codes, not real numbers; "
            "layer.output_quant.quantise(theirs, x.dtype) converts them"
        )
    return whole_numbers("theirs", values, np.int32)


def _regions(
    layer: DepthwiseConv2D, x_shape: tuple[int, ...], y_shape: tuple[int, ...]
) -> list[regions.Region]:
    before = layer.placement(*x_shape[1:3]).padding
    overhangs = []
    for axis in (0, 1):
        starts = np.arange(y_shape[axis + 1]) * layer.stride[axis] - before[axis]
        ends = starts + reach(layer.kernel_size[axis], 1, layer.dilation[axis])
        overhangs.append((starts < 0) | (ends > x_shape[axis + 1]))
    return regions.tails(layer.channels, 3, "channel") + regions.borders(*overhangs)


def _suggested_clamps(
    layer: DepthwiseConv2D,
    base: Recipe,
    theirs: np.ndarray,
    wrong: np.ndarray,
    places: list[regions.Region],
) -> list[Variant]:
    """Offer the clamps that the extremes of `theirs` suggest: overall, and region by region."""
    if not fits(base.stored_as, int(theirs.min()), int(theirs.max())):
        return [unsaturated()]
    zones = [np.array(True), *(mask for place in places for mask in (place.mask, ~place.mask))]
    inside = (np.broadcast_to(zone, theirs.shape) for zone in zones)
    fitted = {_fitted_bounds(base, theirs[zone], wrong[zone]) for zone in inside}
    return [
        replace(clamped_to(layer, base, "a wrong clamp", *bounds), fitted=True)
        for bounds in sorted(fitted - {base.bounds})
    ]


def _fitted_bounds(base: Recipe, theirs: np.ndarray, wrong: np.ndarray) -> tuple[int, int]:
    """Take an extreme of `theirs` for a bound, if wrong values pile up on it."""
    limits, least, most = np.iinfo(base.stored_as), int(theirs.min()), int(theirs.max())
    if least == most:
        return base.bounds
    low = base.bounds[0] if least >= base.bounds[0] else limits.min
    high = base.bounds[1] if most <= base.bounds[1] else limits.max
    piled = [np.count_nonzero(wrong & (theirs == end)) >= EVIDENCE for end in (least, most)]
    return (least if piled[0] else low), (most if piled[1] else high)
