"""Inputs for the exercises. None is uniform, since equal lanes would let wrong indexing pass."""

from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import DTypeLike, NDArray

Shape = int | tuple[int, ...]


def distinct(rng: Generator, dtype: DTypeLike, shape: Shape, low: int = 10) -> NDArray[Any]:
    """Small numbers that all differ, so that a reader can follow each by eye."""
    size = int(np.prod(shape))
    return (low + rng.choice(max(size, 90), size, replace=False)).reshape(shape).astype(dtype)


def anything(rng: Generator, dtype: Any, shape: Shape) -> NDArray[Any]:
    """Integers from the type's whole range. About a quarter lie at its ends, or next to them."""
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    values = rng.integers(low, high, shape, endpoint=True)
    edges = rng.choice([low, low + 1, high - 1, high], shape)
    return np.where(rng.random(shape) < 0.25, edges, values).astype(dtype)


def between(
    rng: Generator, dtype: DTypeLike, shape: Shape, low: float, high: float
) -> NDArray[Any]:
    values = rng.uniform(low, high, shape)
    return (np.floor(values) if np.dtype(dtype).kind in "iu" else values).astype(dtype)


def rescaling(rng: Generator, channels: int, shifts: tuple[int, int]) -> dict[str, NDArray[Any]]:
    """A Q31 multiplier for each channel, and a right shift from that range."""
    return {
        "multipliers": between(rng, np.int32, channels, 2**30, 2**31),
        "shifts": between(rng, np.int32, channels, shifts[0], shifts[1] + 1),
    }
