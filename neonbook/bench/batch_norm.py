"""Batch normalisation, for neonbook and PyTorch."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

import neonbook as nb
from neonbook.bench.job import Job, Shape, Way, random_array, zeros
from neonbook.operators.arrays import Array
from neonbook.operators.checks import one_of


def batch_norm(
    rng: np.random.Generator, shape: Shape, dtype: str = "float16", activation: str = "relu"
) -> Job:
    """The shape is NHWC, and the activation none, relu or relu6."""
    one_of("activation", activation, ("none", "relu", "relu6"))
    _, _, _, channels = shape
    x = random_array(rng, shape, dtype)
    mean, beta = rng.uniform(-1, 1, (2, channels)).astype(np.float32)
    var, gamma = rng.uniform(0.5, 1.5, (2, channels)).astype(np.float32)

    def pytorch(torch: Any, threads: int) -> Iterator[Way]:
        def channels_last(array: Array) -> Any:
            return torch.from_numpy(array).permute(0, 3, 1, 2)

        def read(y: Any) -> Array:
            return y.permute(0, 2, 3, 1).numpy()

        activate = {
            "none": lambda y: y,
            "relu": torch.relu_,
            "relu6": lambda y: y.clamp_(0, 6),
        }[activation]
        inputs = channels_last(x), *map(torch.from_numpy, (gamma, beta, mean, var))
        out = channels_last(zeros(shape, dtype)), torch.empty(0), torch.empty(0)
        normalise = partial(torch.native_batch_norm, *inputs, False, 0.0, 1e-5)
        yield Way("allocating", lambda: activate(normalise()[0]), read)
        yield Way("out=", lambda: activate(normalise(out=out)[0]), read)

    chosen = None if activation == "none" else activation
    ours = partial(nb.batch_norm, x, mean, var, gamma=gamma, beta=beta, activation=chosen)
    # Results lie below 8, where an ulp is four times eps.
    tolerance = 16 * float(np.finfo(x.dtype).eps)
    return Job(ours, x, zeros(shape, dtype), {"PyTorch": pytorch}, tolerance)
