"""The diagnosis of an image filter's output."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from neonbook.lanes.tiles import trace_tile
from neonbook.mismatch import regions
from neonbook.mismatch.report import Mismatch, cause_of
from neonbook.mismatch.search import EVIDENCE, Search
from neonbook.operators.checks import whole_numbers
from neonbook.operators.filters import filter2d
from neonbook.reference.filter_variants import Recipe, constant_border, recipe_of, runner, variants
from neonbook.reference.variant import Variant, distinct


def explain_filter_mismatch(
    image: ArrayLike, kernel: ArrayLike, theirs: ArrayLike, **options: Any
) -> Mismatch:
    """Find the fault, or the pair of faults, that turns `filter2d`'s output into `theirs`.

    Parameters
    ----------
    image, kernel
        As for `filter2d`.
    theirs : array_like of whole numbers
        Another filter's output, in the same shape as ours.
    **options
        `filter2d`'s `scale`, `border`, `border_value` and `dtype`.

    Returns
    -------
    Mismatch
        Its `causes` each reproduce every value of `theirs`; their `options` are `filter2d`'s.

    Examples
    --------
    >>> import numpy as np, neonbook as nb
    >>> image = np.random.default_rng(0).integers(0, 256, (9, 9), np.uint8)
    >>> theirs = nb.filter2d(image, np.ones((5, 5)), border="reflect101")
    >>> nb.explain_filter_mismatch(image, np.ones((5, 5)), theirs).causes[0].options
    {'border': 'reflect101'}
    """
    if "out" in options:
        raise TypeError("out is not an option here; give the other filter's output as theirs")
    ours = filter2d(image, kernel, **options)
    theirs = whole_numbers("theirs", theirs, np.int32).copy()
    if theirs.shape != ours.shape:
        raise ValueError(
            f"theirs has the shape {theirs.shape}, but filter2d gives {ours.shape}; "
            'if theirs leaves out the border, pass border="undefined"'
        )
    if not ours.size:
        raise ValueError("image is too small to give anything to compare")
    image, base = np.array(image, np.uint8), recipe_of(kernel, **options)
    pixels, expected, wanted = np.atleast_3d(image, ours, theirs)
    places = _regions(base, expected.shape)
    wrong = (wanted != expected)[None]
    fitted = _fitted_border(base, pixels, wanted) if np.count_nonzero(wrong) >= EVIDENCE else []
    known = distinct(base, variants(base) + fitted)
    search = Search(partial(runner, base, pixels), known, places, wanted[None], wrong)

    def reproduces(changes: dict[str, Any]) -> bool:
        arguments: dict[str, Any] = {"kernel": kernel, **options, **changes}
        return np.array_equal(filter2d(image, **arguments), theirs)

    found = (search.find(1) or search.find(2)) if wrong.any() else []
    return Mismatch(
        ours,
        theirs,
        [cause_of(findings, reproduces, {}) for findings in found],
        wrong.shape,
        places,
        lambda at: trace_tile(filter2d, image, base.taps, at=at, **options),
    )


def _regions(base: Recipe, shape: tuple[int, ...]) -> list[regions.Region]:
    margins = (0, 0) if base.border == "undefined" else np.array(base.taps.shape) // 2
    overhangs = (
        (np.arange(size) < margin) | (np.arange(size) >= size - margin)
        for size, margin in zip(shape[:2], margins, strict=True)
    )
    return regions.tails(shape[1], 2, "column") + regions.borders(*overhangs)


def _fitted_border(base: Recipe, image: np.ndarray, theirs: np.ndarray) -> list[Variant]:
    """Offer the constant border that brings the edges of the output nearest to theirs."""
    if base.border == "undefined":
        return []
    height, width = theirs.shape[:2]
    down, across = (np.linspace(0, size - 1, 16).astype(int) for size in (height, width))
    zeros = np.zeros(16, int)
    rows = np.concatenate([zeros, zeros + height - 1, down, down])
    cols = np.concatenate([across, across, zeros, zeros + width - 1])
    run, edges = runner(base, image, (0 * rows, rows, cols, 0 * rows)), theirs[rows, cols, 0]
    candidates = map(constant_border, range(1, 256))
    best = min(candidates, key=lambda variant: np.abs(run((variant,)) - edges).sum())
    return [replace(best, fitted=True)]
