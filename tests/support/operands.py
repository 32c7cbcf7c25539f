"""Operands on which to try an intrinsic, and a comparison of the results."""

import zlib
from functools import cache

import numpy as np

from neonbook.operators.backends import compiled
from neonbook_ext.bindings.table import INTRINSICS

SLOT = 64  # bytes that hold any operand or result


@cache
def edge_values(dtype):
    """Where an operation is likeliest to go wrong: limits, powers of two, ties, zeros and NaNs."""
    dtype = np.dtype(dtype)
    bits = 8 * dtype.itemsize
    if dtype.kind != "f":
        powers = {0, 1, bits // 2 - 1, bits // 2, bits - 2, bits - 1}
        values = {
            sign * (2**k + d) % 2**bits for k in powers for d in (-1, 0, 1) for sign in (1, -1)
        }
        return np.array(sorted(values), f"uint{bits}").view(dtype)
    info = np.finfo(dtype)
    limits = [info.max, info.max / 2, info.tiny, info.smallest_subnormal, 1 + info.eps, np.inf]
    whole = [2.0**k for k in (info.nmant, bits - 1, bits) if k < info.maxexp]
    values = np.array(
        [0, 0.5, 1, 1.5, 2, 2.5, 3, 0.5 - info.eps / 4, np.nan, *limits, *whole], dtype
    )
    signalling = (np.array([np.inf], dtype).view(f"uint{bits}") + 1).view(dtype)
    return np.concatenate([values, -values, signalling])


def lanes(rng, dtype, shape):
    """A mixture of edge values, random bits and small numbers (shift counts, table indices)."""
    dtype = np.dtype(dtype)
    noise = np.frombuffer(rng.bytes(int(np.prod(shape)) * dtype.itemsize), dtype).reshape(shape)
    small = rng.normal(0, 4, shape) if dtype.kind == "f" else rng.integers(-66, 67, shape)
    # Drawn often enough to meet each other, as the faults of saturation and signed zeros need.
    extremes = [0.0, -0.0] if dtype.kind == "f" else [np.iinfo(dtype).min, np.iinfo(dtype).max]
    chosen = [
        rng.choice(values, shape) for values in (edge_values(dtype), np.array(extremes, dtype))
    ]
    which = rng.choice(4, shape, p=[0.35, 0.25, 0.2, 0.2])
    return np.choose(which, [*chosen, noise, small.astype(dtype)])


def cases(intrinsic, effort=1):
    """Immediates `[n]` and operands `[n, 3, SLOT]`; a pointer's slot is the memory behind it."""
    rng = np.random.default_rng(zlib.crc32(intrinsic.name.encode()))
    types = list(intrinsic.parameters.values())[:3]
    values = intrinsic.immediates or [0]
    moves = intrinsic.group in ("Move", "Load and store", "Permute")
    count = effort * max(16 if moves else 2048 // intrinsic.result.lanes // 2, 4 * len(values))
    every_half = len(types) == 1 and types[0].element == "f16" and not moves
    count = 2**16 // types[0].lanes if every_half else count
    operands = np.zeros((count, 3, SLOT), np.uint8)
    for index, type_ in enumerate(types):
        width = SLOT if type_.form == "source" else type_.size
        made = lanes(rng, type_.dtype, (count, width * 8 // type_.bits))
        if every_half:
            made = rng.permutation(2**16).astype(np.uint16).reshape(count, -1)
        operands[:, index, :width] = made.view(np.uint8)
    return np.resize(values, count).astype(np.int32), operands


def computed(intrinsic, immediates, operands):
    """The results `[n, SLOT]` that the compiled entry gives."""
    compute, index = compiled("intrinsics").compute, list(INTRINSICS).index(intrinsic.name)
    slots = operands.reshape(-1, 3 * SLOT).view(f"V{SLOT}").tolist()
    results = [compute(index, *case, SLOT) for case in zip(slots, immediates.tolist(), strict=True)]
    return np.frombuffer(b"".join(results), np.uint8).reshape(-1, SLOT)


def difference(intrinsic, immediates, operands, ours, theirs):
    """Describe the first case whose results `[n, SLOT]` differ, a computed NaN's payload aside."""
    result = intrinsic.result or intrinsic.parameters["ptr"]
    size = result.size if intrinsic.result else SLOT
    ours, theirs = (np.ascontiguousarray(x[:, :size]).view(result.dtype) for x in (ours, theirs))
    wrong = ours.view(f"uint{result.bits}") != theirs.view(f"uint{result.bits}")
    if intrinsic.group not in ("Move", "Load and store", "Permute", "Logic"):
        wrong &= ~(np.isnan(ours) & np.isnan(theirs))
    if not wrong.any():
        return None
    case, lane = np.argwhere(wrong)[0]
    given = [
        operands[case, index, : type_.size].view(type_.dtype).tolist()
        if type_.form != "immediate"
        else immediates[case].item()
        for index, type_ in enumerate(intrinsic.parameters.values())
    ]
    found, right = ours[case, lane].item(), theirs[case, lane].item()
    return f"{intrinsic.name}{tuple(given)}: lane {lane} is {found}, not {right}"
