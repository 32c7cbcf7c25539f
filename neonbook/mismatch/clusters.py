"""Where the wrong values lie and how large they are, in sentences."""

import numpy as np

from neonbook.mismatch.regions import Region
from neonbook.operators.checks import shown

# Errors that fall at random look this concentrated less often than this.
_CHANCE = 1e-4


def sizes(difference: np.ndarray) -> str:
    """Describe the differences, of which at least one is not zero."""
    errors = difference[difference != 0]
    low, high = int(errors.min()), int(errors.max())
    if low == high:
        size = f"{'each ' if errors.size > 1 else ''}by {low:+}"
    else:
        size = "each by ±1" if (low, high) == (-1, 1) else f"by {low:+} to {high:+}"
    verb = "differs" if errors.size == 1 else "differ"
    return f"{errors.size:,} of {difference.size:,} values {verb}, {size}."


def clusters(wrong: np.ndarray, regions: list[Region]) -> list[str]:
    """Name the parts of an ``[N, H, W, C]`` output that hold nearly all of its wrong values."""
    places = [(region.name, region.mask) for region in regions]
    for axis, noun in enumerate(("image", "row", "column", "channel")):
        counts = wrong.sum(axis=tuple(set(range(4)) - {axis}), keepdims=True)
        worst = counts > counts.max() / 4
        name = _listing(noun, np.flatnonzero(worst).tolist())
        # Any few errors lie in some rows or other, so this takes several in each.
        if counts[worst].mean() >= 4:
            places.append((name, worst))
    total, found = int(wrong.sum()), []
    for name, mask in places:
        share, inside = mask.mean(), int((wrong & mask).sum())
        if _log_chance(inside, total, share) < np.log(_CHANCE) and inside >= 0.9 * total:
            amount = "All" if inside == total else f"{inside * 100 // total}%"
            found.append((share, f"{amount} of them lie in {name}: {share:.0%} of the output."))
    return [sentence for _, sentence in sorted(found)[:3]]


def _log_chance(inside: int, total: int, share: float) -> float:
    """Chernoff's bound on `inside` or more of `total` random errors landing in a `share`."""
    seen = inside / total
    if seen <= share or share > 0.9:
        return 0.0
    rest = (total - inside) * np.log((1 - share) / (1 - seen)) if seen < 1 else 0
    return inside * np.log(share / seen) + rest


def _listing(noun: str, numbers: list[int]) -> str:
    if len(numbers) == 1:
        return f"{noun} {numbers[0]}"
    if numbers[-1] - numbers[0] == len(numbers) - 1:
        return f"{noun}s {numbers[0]} to {numbers[-1]}"
    return f"{noun}s {shown(numbers)[1:-1]}"
